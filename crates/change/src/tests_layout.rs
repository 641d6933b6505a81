//! Which files are tests, by each ecosystem's conventions.

use canontra_graph::split;

/// Whether a path is that of a file which a test runner picks up by its name.
pub(crate) fn is_test_file(path: &str) -> bool {
    let (folder, name) = split(path);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_under = |wanted: &str| folder.split('/').any(|part| part == wanted);
    match extension.to_ascii_lowercase().as_str() {
        "py" => stem.starts_with("test_") || stem.ends_with("_test") || stem == "tests",
        "go" => stem.ends_with("_test"),
        "rs" => is_under("tests"),
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => {
            [".test", ".spec", "-test", "_test"].iter().any(|suffix| stem.ends_with(suffix))
                || stem.starts_with("test-")
                || stem == "test"
                || is_under("__tests__")
                || is_under("test")
        }
        _ => false,
    }
}

/// Whether a function or method is a test, going by its qualified name and its file.
pub(crate) fn is_test_symbol(path: &str, name: &str) -> bool {
    let own = name.rsplit('.').next().unwrap_or(name);
    match path.to_ascii_lowercase().ends_with(".rs") {
        true => is_test_file(path) || name.split('.').any(|part| part == "tests" || part == "test"),
        false => is_test_file(path) && ["test", "Test", "Example", "Fuzz"].iter().any(|prefix| own.starts_with(prefix)),
    }
}
