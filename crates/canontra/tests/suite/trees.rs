//! The four tiers of a tree, which files count, and `canontra.toml`.

use serde_json::json;

use crate::folders::SHOP;
use crate::support::{Folder, Run};

/// The tiers that `compare` finds changed once some files are written over the shop.
fn changed_by(edits: &[(&str, &str)]) -> serde_json::Value {
    let (old, new) = (Folder::with(SHOP), Folder::with(SHOP.iter().chain(edits).copied()));
    let run = old.run(&["compare", "--json", ".", new.path().to_str().unwrap()]);
    assert_eq!(run.code, i32::from(run.json()["changed"] != json!([])));
    run.json()["changed"].clone()
}

fn cart(old: &str, new: &str) -> serde_json::Value {
    changed_by(&[(SHOP[2].0, &SHOP[2].1.replace(old, new))])
}

#[test]
fn each_kind_of_edit_moves_its_own_tiers() {
    assert_eq!(cart("tax.add(n)\n", "(tax . add(\r\n n,))  # VAT\r\n"), json!([]));
    assert_eq!(cart("tax.add", "tax.waive"), json!(["f_wcg", "f_wdf", "f_w4"]));
    assert_eq!(cart("add(n)", "add(0)"), json!(["f_wdf", "f_w4"]));
    assert_eq!(cart("import tax", "import tax\nimport shop"), json!(["f_r", "f_w4"]));
    assert_eq!(changed_by(&[("uv.lock", "version = 2\n")]), json!(["f_w4"]));
    assert_eq!(changed_by(&[("tests/fixtures/input.py", "x  =  1\n")]), json!(["f_w4"]));
    assert_eq!(changed_by(&[("empty", "")]), json!(["f_w4"]));
}

#[test]
fn the_root_is_the_same_however_it_is_computed() {
    let (folder, plain) = (Folder::committed(SHOP), Folder::with(SHOP));
    let wanted = plain.root(&["--no-cache"]);
    assert!(!plain.path().join(".canontra").exists());
    for threads in ["1", "8"] {
        folder.run(&["cache", "clean"]);
        for more in [&[][..], &[], &["--rev", "HEAD"], &["--rev", "HEAD"], &["--no-cache"]] {
            let mut command = folder.command(&[&["repo", "--hash"], more].concat());
            assert_eq!(Run::of(command.env("RAYON_NUM_THREADS", threads)).digest(), wanted);
        }
    }
    assert_eq!(folder.run(&["repo", "--json"]).json()["fingerprints"]["f_w4"], wanted.trim());
    assert_eq!(folder.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_file_that_does_not_parse_is_reported_and_counts_by_its_bytes() {
    let folder = Folder::with([("bad.py", "def f(:\n")]);
    let runs = [(); 2].map(|()| folder.run(&["repo", "--hash"]));
    assert!(runs.iter().all(|run| run.code == 0 && run.err.starts_with("warning: bad.py:1:")), "{runs:?}");
    assert_eq!(folder.run(&["repo", "--json"]).json()["files"][0]["status"], "unparsed");
    folder.write("bad.py", "def f(: \n");
    assert_ne!(folder.root(&[]), runs[0].out);
}

#[test]
fn a_plain_folder_follows_its_ignore_files_as_git_does() {
    let folder = Folder::with([
        (".gitignore", "\u{FEFF}*.log\r\n!keep.log\r\n/build/\r\n{a,b}.txt\r\n"),
        ("sub/.gitignore", "!inner.log\nsecret\n"),
        (".hidden.py", ""),
        ("a.log", ""),
        ("a.txt", ""),
        ("keep.log", ""),
        ("build/out.py", ""),
        ("sub/build/in.py", ""),
        ("sub/inner.log", ""),
        ("sub/secret/key", ""),
    ]);
    let wanted =
        [".gitignore", ".hidden.py", "a.txt", "keep.log", "sub/.gitignore", "sub/build/in.py", "sub/inner.log"];
    assert_eq!(folder.listed(&[]), wanted);
    folder.git(&["init"]);
    assert_eq!(folder.listed(&[]), wanted);
}

#[test]
fn settings_exclude_files_and_mark_data() {
    let settings = "\u{FEFF}exclude = [\"./gen\", \"*.toml\", \"cafe\u{301}\"]\r\ndata = [\"samples/\"]\r\n";
    let files = [("canontra.toml", settings), ("gen/a.py", ""), ("lib/gen/b.py", ""), ("samples/c.py", "x = 1\n")];
    let folder = Folder::committed(files.into_iter().chain([("other.toml", ""), ("caf\u{e9}/menu", "")]));
    for version in [&[][..], &["--rev", "HEAD"]] {
        assert_eq!(folder.listed(version), ["canontra.toml", "lib/gen/b.py", "samples/c.py"]);
    }
    let before = folder.root(&[]);
    folder.write("gen/a.py", "x = 1\n");
    assert_eq!(folder.root(&[]), before);
    folder.write("samples/c.py", "x=1\n");
    assert_ne!(folder.root(&[]), before);
}

#[test]
fn an_excluded_folder_is_not_entered_unless_part_of_it_is_taken_back() {
    let deep = format!("gen/{}a", "d/".repeat(70));
    let folder = Folder::with([("canontra.toml", "exclude = [\"gen\"]"), (&deep, ""), ("gen/keep.py", "")]);
    assert_eq!(folder.listed(&[]), ["canontra.toml"]);
    folder.remove("gen/d");
    folder.write("canontra.toml", "exclude = [\"gen\", \"!gen/keep.py\"]");
    assert_eq!(folder.listed(&[]), ["canontra.toml", "gen/keep.py"]);
}

#[test]
fn bad_settings_are_an_error_that_names_the_fault() {
    for (text, message) in [
        ("data = []\nexlude = []", "line 2: unknown field `exlude`"),
        ("exclude = \"gen\"", "line 1: invalid type"),
        ("exclude = [\"{a\"]", "{a"),
    ] {
        Folder::with([("canontra.toml", text)]).run(&["repo"]).assert_fails(2, message);
    }
}

#[test]
fn a_change_cannot_hide_itself_through_the_settings() {
    let hidden = changed_by(&[("canontra.toml", "exclude = [\"*\"]"), (SHOP[2].0, &SHOP[2].1.replace("add", "waive"))]);
    assert_eq!(hidden, json!(["f_wcg", "f_wdf", "f_w4"]));
    let ignored = Folder::committed([(".gitignore", "canontra.toml\n"), ("canontra.toml", "")]);
    assert_eq!(ignored.listed(&[]), [".gitignore", "canontra.toml"]);
}

#[test]
fn a_name_counts_in_nfc_and_keeps_its_case() {
    let root = |name: &str| Folder::with([(name, "x = 1\n")]).root(&[]);
    assert_eq!(root("caf\u{e9} au lait.py"), root("cafe\u{301} au lait.py"));
    assert_ne!(root("a.py"), root("A.py"));
}

#[cfg(target_os = "linux")]
#[test]
fn odd_names_count_and_cannot_steer_a_terminal() {
    use std::os::unix::ffi::OsStrExt;
    let names = [&b"a\xFF.py"[..], b"a\xFE.py", b"new\nline \"\t.py", b"\x1b[2J", b"-x", b":(top)*", b"back\\slash"];
    let folder = Folder::with(names.map(|name| (std::ffi::OsStr::from_bytes(name), "x = 1\n")));
    let walked = folder.root(&[]);
    folder.git(&["init"]);
    folder.commit();
    assert_eq!([folder.root(&[]), folder.root(&["--rev", "HEAD"])], [walked.clone(), walked]);
    assert_eq!(folder.listed(&[]).len(), names.len());
    let text = folder.run(&["repo"]).out;
    assert!(text.contains(r"a\xff.py") && text.contains(r"\u{1b}[2J") && text.contains(r"new\nline"), "{text}");
}

#[test]
fn only_repo_names_every_one_of_many_unparsed_files() {
    let folder = Folder::with((0..20).map(|index| (format!("bad{index}.py"), "(")));
    assert_eq!(folder.run(&["repo"]).err.lines().count(), 20);
    let warnings = folder.run(&["key", "."]).err;
    assert!(warnings.lines().count() == 6 && warnings.contains("15 more files"), "{warnings}");
}
