//! What a file is for, going by its path.

pub(crate) use canontra_graph::layout::{MANIFESTS, is_under, stem_and_extension};
use canontra_graph::split;

const TEST_FOLDERS: [&str; 9] =
    ["test", "tests", "__tests__", "spec", "testdata", "test_data", "fixtures", "__fixtures__", "__snapshots__"];
const PROSE_EXTENSIONS: [&str; 4] = ["md", "markdown", "rst", "adoc"];
const PROSE_NAMES: [&str; 12] = [
    "license",
    "licence",
    "unlicense",
    "copying",
    "copyright",
    "notice",
    "authors",
    "contributors",
    "readme",
    "changelog",
    "changes",
    "codeowners",
];
const EDITOR_FOLDERS: [&str; 5] = [".vscode", ".idea", ".zed", ".github", ".devcontainer"];
const EDITOR_FILES: [&str; 4] = [".editorconfig", ".mailmap", ".git-blame-ignore-revs", ".gitignore"];
/// The stems of the settings of hooks, linters and hosted services that no test runner starts.
const SERVICE_FILES: [&str; 6] = [".pre-commit-config", ".readthedocs", ".golangci", ".codecov", "codecov", "renovate"];

/// The ecosystem of a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Family {
    Python,
    JavaScript,
    Go,
    Rust,
}

impl Family {
    /// A language that no test runner loads has none, and its files count as data.
    pub fn of(language: &str) -> Option<Family> {
        Some(match language {
            "python" => Family::Python,
            "go" => Family::Go,
            "rust" => Family::Rust,
            "javascript" | "typescript" => Family::JavaScript,
            _ => return None,
        })
    }

    pub fn manifests(self) -> &'static [&'static str] {
        match self {
            Family::Python => &MANIFESTS[..3],
            Family::JavaScript => &MANIFESTS[3..4],
            Family::Go => &MANIFESTS[4..5],
            Family::Rust => &MANIFESTS[5..],
        }
    }

    pub fn is_compiled(self) -> bool {
        matches!(self, Family::Go | Family::Rust)
    }
}

pub(crate) fn is_in_test_folder(path: &str) -> bool {
    split(path).0.split('/').any(|name| TEST_FOLDERS.contains(&name))
}

/// Whether a file that is not source code is one that no test reads unless code names it.
pub(crate) fn is_inert(path: &str, text: impl FnOnce() -> Option<String>) -> bool {
    // One template may include another.
    if is_in_test_folder(path) || is_under(path, "templates") {
        return false;
    }
    if path.starts_with(".github/workflows/") || path.starts_with(".github/actions/") {
        // `ubuntu-latest` has the letters, but not the word.
        let runs_tests = |word: &str| {
            word.starts_with("test")
                || ["pytest", "jest", "vitest", "nextest", "tox", "nox", "make", "check"].contains(&word)
        };
        return text()
            .is_some_and(|text| !text.contains("ci/") && !text.split(|c: char| !c.is_alphanumeric()).any(runs_tests));
    }
    let name = split(path).1.to_ascii_lowercase();
    let (stem, extension) = stem_and_extension(&name);
    let is_prose_name = stem.split(['-', '_']).next().is_some_and(|start| PROSE_NAMES.contains(&start));
    PROSE_EXTENSIONS.contains(&extension)
        || (is_prose_name && matches!(extension, "" | "txt"))
        || EDITOR_FILES.contains(&&*name)
        || (SERVICE_FILES.contains(&stem) && matches!(extension, "yaml" | "yml" | "json" | "json5" | "toml"))
        || EDITOR_FOLDERS.iter().any(|folder| is_under(path, folder))
}

/// The words of a settings file that could be names or paths.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_-./*@".contains(c)).filter(|word| !word.is_empty())
}
