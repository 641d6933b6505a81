//! Reads pytest's settings. TOML and INI are alike as far as this goes: sections, keys, and the words after a key.

use canontra_graph::Sources;
use foldhash::HashMap;

use crate::projects::find_in;
use crate::roles;

/// In the order in which pytest tries them. The last only marks a root.
pub(super) const SETTINGS_FILES: [&str; 8] =
    ["pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py"];

/// Each setting's words.
pub(super) type Options = HashMap<String, Vec<String>>;

/// The options in the first of a folder's files that has a section for pytest, and the text of its entry points.
pub(super) fn read(sources: &Sources, folder: &str) -> (Option<Options>, String) {
    let (mut first, mut entry_points) = (None, String::new());
    for name in SETTINGS_FILES.iter().filter(|name| !name.ends_with(".py")) {
        let Some(text) = find_in(sources, folder, name).and_then(|file| sources.text(file)) else { continue };
        let mut options = name.contains("pytest").then(Options::default);
        let (mut section, mut key) = ("", "");
        for line in text.lines().map(|line| line.split('#').next().unwrap_or_default()) {
            // In INI, a line with a margin goes on with the one before.
            let line = if name.ends_with(".toml") { line.trim_start() } else { line };
            let mut value = line;
            if line.starts_with('[') {
                (section, key) = (line, "");
                if is_for_pytest(section) {
                    options.get_or_insert_default();
                }
                continue;
            } else if let Some((name, rest)) =
                line.split_once(['=', ':']).filter(|_| !line.starts_with([' ', '\t', '"', '\'']))
            {
                (key, value) = (name.trim(), rest);
            }
            if let Some(options) = options.as_mut().filter(|_| is_for_pytest(section)) {
                // A wider pattern of files will do.
                let words = value.replace('?', "*");
                let own = options.entry(key.to_owned()).or_default();
                own.extend(roles::words(&words).map(str::to_owned));
            } else if section.contains("entry") || section.contains("plugins") || key.contains("entry") {
                entry_points.extend([value, " "]);
            }
        }
        first = first.or(options);
    }
    (first, entry_points)
}

fn is_for_pytest(section: &str) -> bool {
    let name = section.trim().trim_matches(['[', ']', ' ']);
    matches!(name, "pytest" | "tool:pytest" | "tool.pytest" | "tool.pytest.ini_options")
}
