//! The cache never changes an answer.

use std::fs::{self, File};
use std::process::Stdio;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::folders::SHOP;
use crate::support::{Folder, Run};

const CACHE: &str = ".canontra/cache.bin";
const FIRST_PAGE: usize = 16 + 1024;
const PAGE: usize = 4096;

/// Texts of one size, so that only a file's content tells them apart.
const TEXTS: [&str; 5] =
    ["import a;a.f(1)\n", "import b;b.f(2)\n", "def f(n): n + 1\n", "def f(n): n - 1\n", "def f(n): n - (\n"];
const PATHS: [&str; 6] = ["a.py", "b.py", "c.txt", "a.js", "fixtures/a.py", "pkg/b.py"];

#[derive(Clone, Debug)]
enum Edit {
    Write(usize, usize),
    WriteAndRestoreTime(usize, usize),
    Rename(usize, usize),
    Delete(usize),
}

fn edit() -> impl Strategy<Value = Edit> {
    let (path, text) = (|| 0..PATHS.len(), || 0..TEXTS.len());
    prop_oneof![
        (path(), text()).prop_map(|(path, text)| Edit::Write(path, text)),
        (path(), text()).prop_map(|(path, text)| Edit::WriteAndRestoreTime(path, text)),
        (path(), path()).prop_map(|(from, to)| Edit::Rename(from, to)),
        path().prop_map(Edit::Delete),
    ]
}

fn apply(folder: &Folder, edit: &Edit) {
    let location = |path: usize| folder.path().join(PATHS[path]);
    match *edit {
        Edit::Write(path, text) => folder.write(PATHS[path], TEXTS[text]),
        Edit::WriteAndRestoreTime(path, text) if location(path).exists() => {
            let modified = location(path).metadata().unwrap().modified().unwrap();
            folder.write(PATHS[path], TEXTS[text]);
            File::options().write(true).open(location(path)).unwrap().set_modified(modified).unwrap();
        }
        Edit::Rename(from, to) if location(from).exists() => folder.rename(PATHS[from], PATHS[to]),
        Edit::Delete(path) if location(path).exists() => folder.remove(PATHS[path]),
        _ => {}
    }
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_cached_answer_equals_a_fresh_one(in_git: bool, edits in prop::collection::vec(edit(), 10)) {
        let files = PATHS.into_iter().zip(TEXTS.into_iter().cycle());
        let folder = if in_git { Folder::committed(files) } else { Folder::with(files) };
        folder.root(&[]);
        for edit in &edits {
            apply(&folder, edit);
            let (root, files) = (folder.root(&[]), folder.run(&["repo", "--json"]).json());
            let fresh = folder.run(&["repo", "--json", "--no-cache"]).json();
            prop_assert_eq!(root.trim(), &fresh["fingerprints"]["f_w4"]);
            prop_assert_eq!(files, fresh);
        }
    }
}

/// A tree whose cache has many pages, and its root.
fn large() -> (Folder, String) {
    let folder =
        Folder::with((0..150).map(|n| (format!("m{n}.py"), format!("import m{}\ndef f(): return {n}\n", n / 2))));
    let root = folder.root(&["--no-cache"]);
    (folder, root)
}

fn health(folder: &Folder, key: &str) -> u64 {
    folder.run(&["cache", "info", "--json"]).json()["health"][key].as_u64().unwrap()
}

#[test]
fn damage_anywhere_changes_no_answer() {
    let (folder, root) = large();
    folder.root(&[]);
    let (good, records) = (fs::read(folder.path().join(CACHE)).unwrap(), health(&folder, "records"));
    let flipped = |at: usize| {
        let mut bytes = good.clone();
        bytes[at] ^= 0x40;
        bytes
    };
    let second = FIRST_PAGE + PAGE;
    let places = [0, 7, 12, 16, 700, second, second + 4, second + 21, second + 2000, good.len() - 1];
    let cuts = [5, 600, FIRST_PAGE, second + 9, good.len() - PAGE].map(|end| good[..end].to_vec());
    for damaged in places.map(flipped).into_iter().chain(cuts) {
        folder.write(CACHE, damaged);
        assert_eq!(folder.run(&["cache", "verify"]).code, 1);
        assert_eq!(folder.root(&[]), root);
        assert_eq!(folder.run(&["repo", "--json"]).json()["fingerprints"]["f_w4"], root.trim());
        assert_eq!(folder.run(&["cache", "verify"]).code, 0, "a run that reads the cache repairs it");
    }
    folder.write(CACHE, flipped(second + 2000));
    let lost = records - health(&folder, "records");
    assert_eq!(health(&folder, "damaged"), 1);
    assert!(lost > 0 && lost <= 2 * records / health(&folder, "pages"), "{lost} of {records}");
}

#[test]
fn two_writers_and_killed_ones_change_no_answer() {
    let (folder, _) = large();
    for round in 0..10 {
        folder.write("m1.py", format!("x = {round}\n"));
        let start = || folder.command(&["repo", "--hash"]).stdout(Stdio::piped()).spawn().unwrap();
        let (mut victim, writers) = (start(), [start(), start()]);
        std::thread::sleep(std::time::Duration::from_millis(round * 2));
        victim.kill().unwrap();
        victim.wait().unwrap();
        let answers = writers.map(|writer| String::from_utf8(writer.wait_with_output().unwrap().stdout).unwrap());
        let wanted = folder.root(&["--no-cache"]);
        assert_eq!((answers, folder.root(&[])), ([wanted.clone(), wanted.clone()], wanted));
    }
    assert_eq!(folder.run(&["cache", "verify"]).code, 0);
}

#[cfg(unix)]
#[test]
fn a_writer_that_dies_half_way_leaves_the_old_cache_whole() {
    let (folder, _) = large();
    folder.root(&[]);
    let before = fs::read(folder.path().join(CACHE)).unwrap();
    folder.write("m1.py", "x = 1\n");
    // The limit on a file's size kills it in the middle of its write.
    let limited = ["-c", "ulimit -c 0; ulimit -f 16; exec \"$0\" repo --hash", env!("CARGO_BIN_EXE_canontra")];
    assert_eq!(folder.program("sh", &limited).output().unwrap().status.code(), None);
    assert_eq!(fs::read(folder.path().join(CACHE)).unwrap(), before);
    assert_eq!((folder.root(&[]), folder.listed(&[]).len()), (folder.root(&["--no-cache"]), 150));
    folder.run(&["cache", "clean"]);
    assert!(!folder.path().join(".canontra").exists());
}

#[test]
fn a_cache_that_came_with_the_repository_is_not_believed() {
    let folder = Folder::committed(SHOP);
    let wanted = folder.root(&["--no-cache"]);
    Run::of(folder.command(&["repo", "--rev", "HEAD"]).env("CANONTRA_HOME", folder.path().with_file_name("stranger")));
    folder.git(&["add", "--force", CACHE]);
    folder.commit();
    assert!(health(&folder, "pages") > 0);
    assert_eq!((health(&folder, "records"), health(&folder, "foreign")), (0, health(&folder, "pages")));
    assert_eq!([folder.root(&["--rev", "HEAD"]), folder.root(&[])], [wanted.clone(), wanted]);
}

#[test]
fn pruning_keeps_only_what_the_work_tree_needs() {
    let (folder, _) = large();
    folder.root(&[]);
    (2..150).for_each(|n| folder.remove(&format!("m{n}.py")));
    assert!(health(&folder, "records") >= 150);
    assert_eq!(folder.run(&["cache", "prune"]).code, 0);
    assert!((2..=4).contains(&health(&folder, "records")));
    assert_eq!(folder.root(&[]), folder.root(&["--no-cache"]));
    assert_eq!(folder.run(&["cache", "clean"]).out, "no cache\n");
}
