//! `canontra test`, with the real runners.

mod project;

use std::fs;

use project::{Project, on_path};

use crate::support::{Folder, Run};

#[test]
#[ignore = "needs python with pytest"]
fn pytest_runs_only_what_has_no_receipt() {
    lives_through_changes("pytest");
}

#[test]
#[ignore = "needs node"]
fn node_runs_only_what_has_no_receipt() {
    lives_through_changes("node");
}

#[test]
#[ignore = "needs jest"]
fn jest_runs_only_what_has_no_receipt() {
    lives_through_changes("jest");
}

#[test]
#[ignore = "needs vitest"]
fn vitest_runs_only_what_has_no_receipt() {
    lives_through_changes("vitest");
}

#[test]
#[ignore = "needs go"]
fn go_runs_only_what_has_no_receipt() {
    lives_through_changes("go");
}

#[test]
fn cargo_runs_only_what_has_no_receipt() {
    lives_through_changes("cargo");
}

fn lives_through_changes(runner: &str) {
    let mut project = Project::new(runner);
    let source = project.case.source.clone();
    project.test(&["--dry-run"]).ends(0, "").says("no receipt");
    project.test(&["--no-record"]).ends(0, "ab");
    project.test(&[]).ends(0, "ab");
    project.test(&[]).ends(0, "").says("nothing to run");
    project.edit(&source, "return a + b", "return   (a+b)");
    project.test(&[]).ends(0, "");
    project.edit(&source, "(a+b)", "a + b + 0");
    project.test(&[]).ends(0, "a").says("code or data changed");

    // Neither a narrowed run nor a killed one makes a receipt.
    project.edit(&source, "+ 0", "- 0");
    let narrowed = Vec::from_iter(["--"].into_iter().chain(project.case.narrowed.iter().map(String::as_str)));
    project.test(&narrowed).ends(0, "a").says("narrowed");
    project.test(&[&["--dry-run"], &narrowed[..]].concat()).ends(0, "").does_not_say("skip 1 test");
    project.with_mark("fatal", || project.test(&[])).ends(1, "?");
    project.test(&[]).ends(0, "a");

    // A failure that the key cannot see is found by an audit, and revokes the receipt.
    project
        .with_mark("broken", || project.test(&["--audit"]))
        .ends(1, "ab")
        .says("would have been skipped: 1 test file");
    project.with_mark("broken", || project.test(&[])).ends(1, "a").says("failed last time");
    project.test(&[]).ends(0, "a");

    let mut second = Project::new(runner);
    second.edit(&source, "a + b", "a + b - 0");
    second.set("JOB_ID", "2").set("CI", "true");
    let file = second.beside("team.receipts");
    assert_eq!(project.run(&["receipts", "export", &file]).code, 0);
    assert_eq!(second.run(&["receipts", "import", &file]).code, 0);
    second.test(&[]).ends(0, "").says("nothing to run");

    project.set("APP_MODE", "a secret mode");
    project.test(&[]).ends(0, "ab").says("variable APP_MODE changed");
    assert!(!project.run(&["receipts", "export"]).out.contains("a secret mode"));
    project.edit(&project.case.dependency, "= 1", "= 0 + 1");
    project.test(&[]).ends(0, "ab").says("dependency").says("dep changed");
    project.swap_interpreter();
    project.test(&[]).ends(0, "ab").says(&format!("interpreter {} changed", project.case.interpreter.program));
}

#[test]
#[ignore = "needs go"]
fn go_code_that_no_test_reaches_must_compile() {
    let project = Project::new("go");
    project.folder.write("calc/unused.go", "package calc\n\nfunc unused() int { return 1 }\n");
    project.folder.write("slow/slow_test.go", "//go:build slow\n\npackage slow\n\nfunc slow() int { return \"\" }\n");
    project.test(&[]).ends(0, "ab").says("leaves out slow/slow_test.go");
    project.test(&[]).ends(0, "").says("nothing to run");
    project.test(&["--", "go", "test", "-tags", "slow"]).ends(1, "ab").does_not_say("leaves out");
    project.edit("calc/unused.go", "return 1", "return \"one\"");
    project.test(&[]).ends(1, "").says("failed: 1 build check");
    project.test(&[]).ends(1, "");
}

#[test]
fn rust_code_that_no_test_reaches_must_compile() {
    let project = Project::new("cargo");
    project.edit(
        "src/lib.rs",
        "pub mod calc;",
        "pub mod calc;\npub mod unused;\n#[cfg(feature = \"extra\")]\npub mod extra;",
    );
    project.edit("Cargo.toml", "[features]", "[[test]]\nname = \"c\"\nrequired-features = [\"extra\"]\n\n[features]");
    project.folder.write("tests/c.rs", "#[test]\nfn c() {\n    panic!();\n}\n");
    project.folder.write("src/extra.rs", "pub fn extra() {}\n");
    project.folder.write("src/unused.rs", "pub fn unused() -> i32 {\n    1\n}\n");
    project.test(&[]).ends(0, "ab").says("leaves out src/extra.rs").does_not_say("leaves out src/unused.rs");
    project.test(&[]).ends(0, "").says("nothing to run");
    project
        .test(&["--", "cargo", "test", "-q", "--all-features"])
        .ends(1, "ab")
        .says("passed: 2 test files")
        .does_not_say("leaves out");
    project.edit("src/unused.rs", "1", "\"one\"");
    project.test(&[]).ends(1, "?").says("failed: 1 build check");
    project.test(&[]).ends(1, "?");
}

#[test]
#[ignore = "needs python with pytest"]
fn only_a_whole_file_that_ran_gets_a_receipt() {
    let project = Project::new("pytest");
    let write = |name: &str, body: &str| {
        let first = "import pytest, other\ndef test_first(): pass\n";
        project.folder.write(format!("tests/test_{name}.py"), format!("{first}def test_second(): {body}\n"));
    };
    project.folder.write("tests/test_skipped.py", "import pytest, other\npytest.importorskip('absent')\n");
    write("exits", "pytest.exit('enough', returncode=0)");
    project.test(&[]).ends(0, "ab").says("passed: 2 test files");
    write("exits", "assert False");
    write("later", "pass");
    project.test(&["--", "pytest", "-x"]).ends(1, "ab").says("passed: 2 test files").says("failed: 1 test file");
    project.test(&["--", "pytest", "-x"]).ends(1, "").says("skip 2 test files");

    project.edit("pytest.ini", "pythonpath", "addopts = --last-failed\npythonpath");
    write("exits", "pass");
    project.test(&[]).ends(0, "?").says("narrowed");
}

#[test]
#[ignore = "needs python with pytest"]
fn an_input_that_is_edited_and_put_back_voids_a_pass() {
    let project = Project::new("pytest");
    project.edit(
        "tests/test_a.py",
        "    assert add",
        "    (it := Path(add.__code__.co_filename)).write_text(it.read_text())\n    assert add",
    );
    project.test(&[]).ends(0, "ab").says("calc.py changed during the run");
    project.test(&[]).ends(0, "ab");
}

#[test]
#[ignore = "needs jest and vitest"]
fn a_file_that_the_runner_passes_over_is_not_offered_again() {
    for (runner, path, settings) in [
        ("jest", "package.json", r#"{"scripts": {"test": "jest"}, "jest": {"testPathIgnorePatterns": ["b.test"]}}"#),
        ("vitest", "vitest.config.js", "export default { test: { exclude: ['b.test.ts', 'node_modules'] } };"),
    ] {
        let project = Project::new(runner);
        project.folder.write(path, settings);
        project.test(&[]).ends(0, "a").says("left out by the runner's command: 1 test file");
        project.test(&[]).ends(0, "").says("nothing to run");
    }
}

#[test]
#[ignore = "needs vitest"]
fn an_error_outside_any_test_voids_every_pass() {
    let project = Project::new("vitest");
    project.edit("b.test.ts", "test(\"one\"", "Promise.reject(new Error());\ntest(\"one\"");
    project.with_mark("broken", || project.test(&[])).ends(1, "ab");
    project.test(&[]).ends(1, "ab");
}

#[test]
#[ignore = "needs node"]
fn ignored_output_and_executable_bits_count() {
    let project = Project::new("node");
    project.folder.write(".gitignore", "node_modules\ndist\nunused\n");
    project.folder.write("dist/add.mjs", "export const add = (a, b) => a + b;\n");
    project.folder.write("calc.mjs", "export { add } from './dist/add.mjs';\n");
    project.test(&[]).ends(0, "ab");
    project.folder.write("unused/bundle.js", "");
    project.test(&[]).ends(0, "");
    project.edit("dist/add.mjs", "a + b", "b + a");
    project.test(&[]).ends(0, "a").says("ignored file dist changed");
    project.make_executable("other.mjs");
    project.test(&[]).ends(0, "ab").says("executable bit of other.mjs");
}

#[test]
#[ignore = "needs node"]
fn ignored_data_and_what_ignored_code_imports_count() {
    let project = Project::new("node");
    project.folder.write(".gitignore", "node_modules\ngenerated\n*.csv\n*.log\n");
    project.folder.write("base.mjs", "export const sum = (a, b) => a + b;\n");
    project.folder.write("generated/add.mjs", "export { sum as add } from '../base.mjs';\n");
    project
        .folder
        .write("calc.mjs", "export { add } from './generated/add.mjs';\nconsole.log('rates.csv', 'a.log');\n");
    project.folder.write("rates.csv", "1\n");
    project.test(&[]).ends(0, "ab");
    project.folder.write("unnamed.csv", "1\n");
    project.folder.write("a.log", "1\n");
    project.edit("base.mjs", "a + b", "(a + b)");
    project.test(&[]).ends(0, "");
    project.edit("base.mjs", "a + b", "b + a");
    project.test(&[]).ends(0, "a").says("code that ignored files import changed");
    project.edit("rates.csv", "1", "2");
    project.test(&[]).ends(0, "a").says("ignored file rates.csv changed");
}

#[test]
fn cargo_builds_a_file_that_comes_with_an_old_time() {
    let project = Project::new("cargo");
    project.test(&[]).ends(0, "ab");
    project.edit("src/calc.rs", "a + b", "a - b");
    let file = fs::File::open(project.folder.path().join("src/calc.rs")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    project.test(&[]).ends(1, "?").says("failed: 1 test file");
}

#[test]
#[ignore = "needs node"]
fn a_variable_counts_wherever_the_tests_name_it() {
    let mut project = Project::new("node");
    project.edit("package.json", "node --test", "node --test ${FROM_SCRIPT}");
    project.folder.write("other.mjs", "export const one = () => 'FROM_CONSTANT'.length - 12;\n");
    project.folder.write("release.mjs", "console.log(process.env.UNREACHED);\n");
    project.folder.write("canontra.toml", "variables = ['DECLARED_*']\n");
    project.test(&[]).ends(0, "ab");
    project.set("UNREACHED", "1").test(&[]).ends(0, "");
    for name in ["FROM_SCRIPT", "FROM_CONSTANT", "DECLARED_TOO"] {
        project.set(name, "1").test(&[]).ends(0, "ab").says(&format!("variable {name} is new"));
    }
}

#[test]
fn a_base_stands_in_for_receipts_and_a_damaged_log_is_not_used() {
    let project = Project::new("cargo");
    project.edit("src/calc.rs", "a + b", "b + a");
    project.test(&["--base", "HEAD"]).ends(0, "a").says("not reached since HEAD");
    let plan = project.run(&["test", "--dry-run", "--json"]).json();
    assert_eq!(plan["tests"][0], serde_json::json!({"path": "src/other.rs", "runs": true, "reason": "no receipt"}));
    assert_eq!(plan["tests"][1]["runs"], false);
    assert!(project.run(&["receipts", "list", "a.rs"]).out.ends_with("passed     tests/a.rs\n"));
    assert_eq!(project.run(&["receipts", "verify"]).code, 0);

    project.edit("../home/canontra/receipts/00000001.log", "tests/a.rs", "tests/b.rs");
    assert_eq!(project.run(&["receipts", "verify"]).code, 1);
    project.test(&[]).ends(0, "ab").says("no receipt is used");
}

#[test]
fn a_stranger_s_receipts_count_once_their_key_is_trusted() {
    let (stranger, mut user) = (Project::new("cargo"), Project::new("cargo"));
    stranger.test(&[]).ends(0, "ab");
    let file = user.beside("team.receipts");
    stranger.run(&["receipts", "export", &file]);
    user.set("CANONTRA_SIGNING_KEY", "");
    let refused = user.run(&["receipts", "import", &file]);
    assert!(refused.code == 1 && refused.err.contains("not trusted"), "{refused:?}");

    let key = stranger.run(&["receipts", "trust"]).out[..64].to_owned();
    assert_eq!([user.run(&["receipts", "trust", &key]).code, user.run(&["receipts", "import", &file]).code], [0, 0]);
    user.test(&[]).ends(0, "");
    user.run(&["receipts", "trust", "--remove", &key]);
    user.test(&["--dry-run"]).ends(0, "").says("is not trusted");
    user.set("CANONTRA_TRUSTED_KEYS", &key).test(&[]).ends(0, "");
}

#[test]
fn bad_settings_are_named() {
    let folder = Folder::with([("tests/test_a.py", "def test_a(): pass\n")]);
    let inside = folder.path().join("keys");
    for (variable, code, message) in [
        (("CANONTRA_HOME", inside.to_str().unwrap()), 2, "is inside the checkout"),
        (("CANONTRA_SIGNING_KEY", "hunter2"), 2, "CANONTRA_SIGNING_KEY: expected an Ed25519 key"),
        (("PATH", "/nowhere"), 4, "cannot run `pytest`"),
    ] {
        let run = Run::of(folder.command(&["test"]).env(variable.0, variable.1));
        assert!(run.code == code && run.err.contains(message) && !run.err.contains("hunter2"), "{run:?}");
    }
    assert!(folder.run(&["test", "--", "go", "test"]).err.contains("no tests for `go test`"));
}

#[test]
#[ignore = "needs nx"]
fn nx_hits_after_a_comment_and_misses_after_a_change_of_logic() {
    let manual = include_str!("../../../../docs/ci.md");
    let settings = manual.split("```json\n").nth(1).and_then(|block| block.split("```").next()).unwrap();
    let mut project = Project::new("node");
    project.install("nx");
    for file in ["calc.mjs", "a.test.mjs"] {
        project.folder.write(format!("packages/cart/{file}"), fs::read(project.folder.path().join(file)).unwrap());
    }
    project.folder.write("packages/cart/project.json", settings);
    project.folder.write("nx.json", r#"{"neverConnectToCloud": true, "analytics": false}"#);
    project.folder.write(".gitignore", "node_modules\n.nx\n");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_canontra"), project.beside("bin/canontra")).unwrap();
    project.set("NX_DAEMON", "false").set("NX_NO_CLOUD", "true").set("NX_ISOLATE_PLUGINS", "false");
    let nx = || project.watch(on_path("nx").to_str().unwrap(), &["run", "cart:test"]);
    nx().ends(0, "a");
    project.edit("packages/cart/calc.mjs", "export", "// The sum.\nexport");
    nx().ends(0, "").says("cache");
    project.edit("packages/cart/calc.mjs", "a + b", "a + b + 0");
    nx().ends(0, "a");
}
