//! The readers of `canontra.toml` and of each ecosystem's manifests. The first byte picks the file.
#![no_main]

use std::sync::LazyLock;

use canontra_reach::Plan;
use canontra_repo::{Error, Repo, Version};
use tempfile::TempDir;

const NAMES: [&str; 10] = [
    "canontra.toml",
    "Cargo.toml",
    "go.mod",
    "go.work",
    "package.json",
    "pyproject.toml",
    "pytest.ini",
    "setup.cfg",
    "tsconfig.json",
    "pnpm-workspace.yaml",
];

static PROJECT: LazyLock<TempDir> = LazyLock::new(canontra_fuzz::project);

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, content)) = input.split_first() else { return };
    canontra_fuzz::use_one_thread();
    let path = PROJECT.path().join(NAMES[usize::from(choice) % NAMES.len()]);
    std::fs::write(&path, content).unwrap();
    let repo = Repo::open(PROJECT.path()).unwrap();
    match repo.list(&Version::WorkTree, None) {
        Ok(listing) => drop(Plan::of(&repo.read(listing, &|_, _| {}).unwrap())),
        Err(error) => assert!(matches!(error, Error::Settings(_)), "{error}"),
    }
    std::fs::remove_file(path).unwrap();
});
