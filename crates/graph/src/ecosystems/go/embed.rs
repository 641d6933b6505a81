//! The files that a `//go:embed` names.

use globset::GlobBuilder;

use super::modules::words;
use crate::sources::{ancestors, join};
use crate::{FileId, Sources};

/// A pattern that matches a folder takes all that is in it. Hidden files are included, to be safe.
pub(super) fn matches(sources: &Sources, folder: &str, patterns: &str) -> Vec<FileId> {
    let mut found = Vec::new();
    for pattern in words(patterns).map(|pattern| pattern.strip_prefix("all:").unwrap_or(pattern)) {
        if !pattern.contains(['*', '?', '[', '\\']) {
            let Some(path) = join(folder, pattern) else { continue };
            found.extend(sources.find(&path).into_iter().chain(sources.under(&path)));
            continue;
        }
        // Go has no `{a,b}`.
        let literal_braces = pattern.replace('{', "\\{").replace('}', "\\}");
        let glob = GlobBuilder::new(&literal_braces).literal_separator(true).backslash_escape(true).build();
        let matcher = glob.map(|glob| glob.compile_matcher()).ok();
        found.extend(sources.under(folder).filter(|&file| {
            let relative = sources.path(file)[folder.len()..].trim_start_matches('/');
            matcher.as_ref().is_none_or(|matcher| ancestors(relative).any(|path| matcher.is_match(path)))
        }));
    }
    found
}
