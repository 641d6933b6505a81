//! The files that `include!`, `include_str!` and `include_bytes!` name.
//!
//! A *pattern* is such a path, with a mark for each part that is not written out.

use crate::sources::join;
use crate::{FileId, Sources};

/// Stands for `env!("CARGO_MANIFEST_DIR")`.
pub const PACKAGE_FOLDER: char = '\u{1}';
/// Stands for `env!("OUT_DIR")`, where a build script writes.
pub const OUTPUT_FOLDER: char = '\u{2}';
/// Stands for anything else, such as a macro's variable.
pub const UNKNOWN: char = '\u{3}';

pub fn is_generated(pattern: &str) -> bool {
    pattern.starts_with(OUTPUT_FOLDER)
}

/// The files that a pattern in a file may mean, given the folders of the packages that compile it.
pub fn matches<'a>(
    sources: &Sources<'a>,
    file: FileId,
    packages: impl Iterator<Item = &'a str>,
    pattern: &str,
) -> Vec<FileId> {
    match pattern.strip_prefix(PACKAGE_FOLDER) {
        Some(rest) => packages.flat_map(|folder| matches_in(sources, folder, rest.trim_start_matches('/'))).collect(),
        None if is_generated(pattern) => Vec::new(),
        None => matches_in(sources, sources.folder(file), pattern),
    }
}

fn matches_in(sources: &Sources, folder: &str, pattern: &str) -> Vec<FileId> {
    let Some((start, _)) = pattern.split_once(UNKNOWN) else {
        return Vec::from_iter(join(folder, pattern).and_then(|path| sources.find(&path)));
    };
    let end = pattern.rsplit(UNKNOWN).next().unwrap_or_default();
    let Some(folder) = join(folder, &start[..start.rfind('/').map_or(0, |slash| slash + 1)]) else { return Vec::new() };
    // With no folder or ending to go by, the code beside the file would all count as data.
    let takes_code = start.contains('/') || !end.is_empty();
    let fits = |&file: &FileId| sources.path(file).ends_with(end) && (takes_code || sources.language(file).is_none());
    sources.under(&folder).filter(fits).collect()
}
