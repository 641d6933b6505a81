//! What a file is for, going by its path and each ecosystem's conventions.

use crate::split;

/// The files that make their folder a project: Python's three, then those of JavaScript, Go and Rust.
pub const MANIFESTS: [&str; 6] = ["pyproject.toml", "setup.py", "setup.cfg", "package.json", "go.mod", "Cargo.toml"];

/// Which runners take a file for a test, unless their settings say otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestFor {
    /// Every runner of its language.
    All,
    /// Jest alone.
    Jest,
    /// Mocha and `node --test`.
    Node,
}

/// Each way in which a path marks its file as a test.
pub fn test_marks(path: &str) -> impl Iterator<Item = TestFor> + use<> {
    let (stem, extension) = stem_and_extension(path);
    let is_script = matches!(extension, "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts");
    let is_for_all = match extension {
        "py" => stem.starts_with("test_") || stem.ends_with("_test") || stem == "tests",
        "go" => stem.ends_with("_test"),
        "rs" => is_under(path, "tests"),
        _ => is_script && (stem.ends_with(".test") || stem.ends_with(".spec")),
    };
    let is_for_node = || {
        is_under(path, "test")
            || stem == "test"
            || stem.starts_with("test-")
            || stem.ends_with("-test")
            || stem.ends_with("_test")
    };
    let marks = [
        is_for_all.then_some(TestFor::All),
        (is_script && is_under(path, "__tests__")).then_some(TestFor::Jest),
        (is_script && is_for_node()).then_some(TestFor::Node),
    ];
    marks.into_iter().flatten()
}

/// Whether some runner takes a file for a test by its path.
pub fn is_test_file(path: &str) -> bool {
    test_marks(path).next().is_some()
}

/// A path's last part, as its stem and its extension.
pub fn stem_and_extension(path: &str) -> (&str, &str) {
    let name = split(path).1;
    name.rsplit_once('.').unwrap_or((name, ""))
}

/// Whether one of the folders round a file has a name.
pub fn is_under(path: &str, folder_name: &str) -> bool {
    split(path).0.split('/').any(|name| name == folder_name)
}
