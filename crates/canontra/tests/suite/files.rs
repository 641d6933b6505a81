//! `fp`, `compare` and `completions`, as a user runs them.

use std::fs::File;
use std::process::Stdio;

use canontra::{Digest, Tier};
use serde_json::json;

use crate::support::{Folder, Run};

const CART: &str = "class Cart:\n    def total(self):\n        return 1\n\ndef _helper(): pass\n";

#[test]
fn fp_gives_nine_tiers_and_composes_f4() {
    let document = Folder::with([("a.py", CART)]).run(&["fp", "a.py", "--json"]).json();
    assert_eq!(
        (&document["version"], &document["path"], &document["language"]),
        (&json!(1), &json!("a.py"), &json!("python"))
    );
    let digest =
        |tier: Tier| Digest::clone(&serde_json::from_value(document["fingerprints"][tier.key()].clone()).unwrap());
    assert_eq!(digest(Tier::Source), Digest::of(CART.as_bytes()));
    let parts: Vec<u8> = Tier::ALL[1..8].iter().flat_map(|&tier| digest(tier).0).collect();
    assert_eq!(digest(Tier::Composite), Digest::of(&parts));
}

#[test]
fn fp_lists_symbols_whose_digests_move_alone() {
    let folder = Folder::with([("a.py", CART), ("b.py", &CART.replace("return 1", "return 2"))]);
    let [a, b] =
        ["a.py", "b.py"].map(|path| folder.run(&["fp", path, "--json", "--symbols"]).json()["symbols"].clone());
    let rows = a.as_array().unwrap().iter().zip(b.as_array().unwrap());
    let rows = rows
        .map(|(a, b)| json!([a["name"], a["kind"], a["public"], a["line"], a["end_line"], a["digest"] == b["digest"]]));
    let wanted = json!([
        ["Cart", "class", true, 1, 3, false],
        ["Cart.total", "method", true, 2, 3, false],
        ["_helper", "function", false, 5, 5, true]
    ]);
    assert_eq!(json!(rows.collect::<Vec<_>>()), wanted);
}

#[test]
fn standard_input_and_any_path_give_the_same_digest() {
    let folder = Folder::with([("a.py", CART), ("deep/B.PY", CART)]);
    let wanted = folder.run(&["fp", "a.py", "--hash"]).out;
    assert_eq!(wanted.len(), 65);
    assert_eq!(folder.run(&["fp", "deep/B.PY", "--hash"]).out, wanted);
    let input = File::open(folder.path().join("a.py")).unwrap();
    assert_eq!(Run::of(folder.command(&["fp", "-", "-l", "python", "--hash"]).stdin(input)).out, wanted);
    assert_eq!(
        folder.run(&["fp", "a.py", "--hash", "--tier", "f0"]).out.trim(),
        Digest::of(CART.as_bytes()).to_string()
    );
}

#[test]
fn a_syntax_error_shows_its_place_and_the_other_files_are_still_read() {
    let folder = Folder::with([("bad.go", "package p\n\nfunc f() {\n\tx := (1 +\x1b)\n}\n"), ("a.py", CART)]);
    let run = folder.run(&["fp", "--hash", "bad.go", "a.py"]);
    assert_eq!(run.code, 3);
    assert_eq!(
        run.err,
        "error: bad.go:4:11: this character is not allowed\n 4 |     x := (1 +\\u{1b})\n   |              ^\n"
    );
    assert!(run.out.ends_with("  a.py\n"), "{run:?}");
}

#[test]
fn a_missing_file_and_an_unknown_language_have_their_own_codes() {
    let folder = Folder::with([("notes.txt", "")]);
    assert_eq!(folder.run(&["fp", "missing.py"]).code, 4);
    for arguments in [&["fp", "notes.txt"][..], &["fp", "-l", "cobol", "notes.txt"]] {
        let run = folder.run(arguments);
        assert_eq!(run.code, 2);
        assert!(
            ["python", "javascript", "typescript", "go", "rust"].iter().all(|name| run.err.contains(name)),
            "{run:?}"
        );
    }
}

#[test]
fn compare_exits_by_the_deciding_tier() {
    let folder =
        Folder::with([("a.py", CART), ("b.py", &format!("# A cart.\n{CART}")), ("c.py", &CART.replace('1', "2"))]);
    let code = |arguments: &[&str]| folder.run(&[&["compare", "a.py"], arguments].concat()).code;
    assert_eq!(
        [code(&["b.py"]), code(&["b.py", "--tier", "f0"]), code(&["c.py"]), code(&["c.py", "--tier", "f2"])],
        [0, 1, 1, 0]
    );
    assert_eq!(code(&["b.py", "--tier", "f_r"]), 2);
    assert_eq!(folder.run(&["compare", "a.py", "c.py", "--json"]).json()["changed"], json!(["f0", "f1", "f4"]));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = Folder::with([("a.py", CART)]);
    let arguments = [&["fp"][..], &["a.py"; 500]].concat();
    let mut child = folder.command(&arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_closed_pipe_does_not_hide_a_change() {
    let folder = Folder::with([("a.py", "x = 1\n"), ("b.py", "x = 2\n")]);
    for command in ["compare", "diff"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(&[command, "a.py", "b.py"]).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()), "{command}");
    }
}

#[test]
fn each_shell_gets_completions() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let run = Folder::with([("a.py", "")]).run(&["completions", shell]);
        assert!(run.code == 0 && run.out.contains("symbols"), "{shell}");
    }
}
