//! `diff`, as a user runs it.

use serde_json::{Value, json};

use crate::support::{Folder, Run};

const CART: &str = "\
import tax

def total(items, rate=1):
    net = sum(items)
    if net > 100:
        net -= 5
    return net * rate

def _label(item):
    return item.name.strip().title() + ' x' + str(item.count)
";

fn repository(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(files.iter().copied());
    folder.git(&["init", "-qb", "main"]);
    folder.commit();
    folder
}

/// Each change as `path symbol kind`, and each cosmetic file as `path cosmetic`.
fn changes(run: &Run) -> Vec<String> {
    let report = run.json();
    let rows = report["files"].as_array().unwrap().iter().flat_map(|file| {
        let word = |value: &Value| value.as_str().unwrap().to_owned();
        let rows = file["changes"].as_array().unwrap().iter().map(move |change| {
            format!("{} {} {}", word(&file["path"]), word(&change["symbol"]), word(&change["kind"]))
        });
        rows.chain((file["level"] == "cosmetic").then(|| format!("{} cosmetic", word(&file["path"]))))
    });
    rows.collect()
}

/// The one change between two versions of a file.
fn only_change(name: &str, old: &str, new: &str) -> Value {
    let (a, b) = (format!("a/{name}"), format!("b/{name}"));
    let report = Folder::with([(&a, old), (&b, new)]).run(&["diff", &a, &b, "--json"]).json();
    let changes = report["files"][0]["changes"].as_array().unwrap();
    assert_eq!(changes.len(), 1, "{report:#}");
    changes[0].clone()
}

fn line_numbers(change: &Value) -> Value {
    json!(
        ["old_lines", "new_lines"].map(|side| change[side]
            .as_array()
            .unwrap()
            .iter()
            .map(|line| &line["line"])
            .collect::<Vec<_>>())
    )
}

#[test]
fn one_operator_among_noise_is_shown_alone() {
    let noisy = "# Totals.\nimport tax\n\n\ndef _label(item):\n    return (\n        item.name.strip().title() + \" x\" + str(item.count)\n    )\n\n\n\
                 def total(\n    items, rate=1\n):\n    due = sum(items)\n    if (due\n        >= 100):\n        due -= 5\n    return due * rate\n";
    let change = only_change("cart.py", CART, noisy);
    assert_eq!(
        (&change["symbol"], &change["tiers"], line_numbers(&change)),
        (&json!("total"), &json!(["f1", "f_cf"]), json!([[5], [16]]))
    );
}

#[test]
fn a_new_local_and_a_wrapped_block_show_only_their_own_lines() {
    let old = "func f(a int) int {\n\tb := a + 1\n\tc := b * 2\n\tprint(b, c)\n\treturn c\n}\n";
    let new = "func f(a int) int {\n\tz := 0\n\tb := a + 1\n\tc := b * 2\n\tif z > 0 {\n\t\tprint(b, c)\n\t}\n\treturn b\n}\n";
    let change = only_change("m.go", &format!("package p\n{old}"), &format!("package p\n{new}"));
    assert_eq!(line_numbers(&change), json!([[6], [3, 6, 9]]));
}

#[test]
fn a_change_that_looks_cosmetic_says_why_it_counts() {
    let cases = [
        ("m.py", "import a\nimport b\n", "import b\nimport a\n", "order that they are imported"),
        ("m.py", "@cli\ndef f():\n    'One.'\n", "@cli\ndef f():\n    'Two.'\n", "docstring counts"),
        (
            "m.py",
            "def f():\n    a = 1\n    return locals()\n",
            "def f():\n    b = 1\n    return locals()\n",
            "name counts",
        ),
        (
            "m.py",
            "@r\ndef f(): pass\n@r\ndef g(): pass\n",
            "@r\ndef g(): pass\n@r\ndef f(): pass\n",
            "order of these definitions",
        ),
        ("m.ts", "f();\n", "// @ts-expect-error\nf();\n", "directive"),
        ("m.go", "package p\n", "//go:build linux\n\npackage p\n", "whether the file is built"),
        ("m.rs", "fn f() { m!(g(1)) }\n", "fn f() { m!(g(1,)) }\n", "macro can see"),
    ];
    for (name, old, new, reason) in cases {
        let change = only_change(name, old, new);
        assert!(change["reason"].as_str().is_some_and(|found| found.contains(reason)), "{change:#}");
    }
}

#[test]
fn symbols_are_followed_through_renames_and_moves() {
    let folder = repository(&[("cart.py", CART), ("old.py", "def _f(): return 1\n"), ("util.py", "")]);
    let (kept, label) = CART.split_at(CART.find("def _label").unwrap());
    folder.write("cart.py", kept.replace("total", "_sum"));
    folder.write("util.py", label);
    folder.git(&["mv", "old.py", "new.py"]);
    let run = folder.run(&["diff", "--json"]);
    assert_eq!(changes(&run), ["cart.py total export-removed", "cart.py _sum renamed", "util.py _label moved"]);
    let moved = run.json()["files"]
        .as_array()
        .unwrap()
        .iter()
        .find(|file| file["status"] == "moved")
        .map(|file| file["old_path"].clone());
    assert_eq!(moved, Some(json!("old.py")));
}

#[test]
fn revisions_the_index_and_the_work_tree_are_compared_as_git_does() {
    let folder = repository(&[("a.py", "def _a(): return 1\n"), ("sub/b.py", "def _b(): return 1\n")]);
    let diff = |arguments: &[&str]| {
        changes(&Run::of(
            folder.command(&[&["diff", "--json"], arguments].concat()).current_dir(folder.path().join("sub")),
        ))
    };
    assert_eq!(diff(&[]), [""; 0]);
    folder.git(&["switch", "-qc", "topic"]);
    folder.write("a.py", "def _a(): return 2\n");
    folder.commit();
    folder.git(&["switch", "-q", "main"]);
    folder.write("main.txt", "");
    folder.commit();
    folder.git(&["switch", "-q", "topic"]);
    folder.write("sub/b.py", "def _b(): return 2\n");
    folder.git(&["add", "-A"]);
    folder.write("sub/b.py", "def _b():\n    return 1\n");

    assert_eq!(diff(&[]), ["sub/b.py cosmetic"]);
    assert_eq!(diff(&["--staged"]), ["sub/b.py _b changed"]);
    assert_eq!(diff(&["--base", "main"]), ["a.py _a changed", "sub/b.py cosmetic"]);
    assert_eq!(diff(&["main...topic"]), ["a.py _a changed"]);
    assert_eq!(diff(&["main", "topic"]), ["a.py _a changed", "main.txt  bytes-changed"]);
    assert_eq!(diff(&["main..topic"]), diff(&["main", "topic"]));
}

#[test]
fn what_the_index_holds_does_not_count_against_the_work_tree() {
    let settings = "exclude = ['left.py']\n";
    let folder =
        repository(&[("canontra.toml", settings), ("a.py", "_a = 1\n"), ("b.py", "_b = 1\n"), ("left.py", "")]);
    folder.write("canontra.toml", "exclude = ['a.py']\n");
    folder.git(&["add", "canontra.toml"]);
    folder.git(&["rm", "-q", "--cached", "b.py"]);
    for (path, text) in [("canontra.toml", settings), ("a.py", "_a = 2\n"), ("left.py", "x = 1\n")] {
        folder.write(path, text);
    }
    assert_eq!(changes(&folder.run(&["diff", "--json"])), ["a.py _a changed"]);
    folder.commit();
    assert_eq!(changes(&folder.run(&["diff", "--json", "HEAD^"])), ["a.py _a changed"]);
    // To `git diff`, this is a commit against its parent.
    folder.run(&["diff", "HEAD^!"]).assert_fails(2, "HEAD^!");
}

#[test]
fn a_submodule_is_compared_file_by_file() {
    let inner = repository(&[("a.py", "_a = 1\n"), ("b.py", "_b = 1\n")]);
    let folder = repository(&[("main.py", "")]);
    folder.git(&["-c", "protocol.file.allow=always", "submodule", "-q", "add", inner.path().to_str().unwrap(), "lib"]);
    folder.commit();
    assert_eq!(changes(&folder.run(&["diff", "--json"])), [""; 0]);
    folder.write("lib/a.py", "_a = 2\n");
    assert_eq!(changes(&folder.run(&["diff", "--json"])), ["lib/a.py _a changed"]);
}

#[test]
fn the_exit_code_follows_the_level() {
    let folder = repository(&[("cart.py", CART)]);
    let codes = |text: String| {
        folder.write("cart.py", text);
        [&[][..], &["--fail-on", "cosmetic"], &["--fail-on", "breaking"]]
            .map(|flags| folder.run(&[&["diff"], flags].concat()).code)
    };
    assert_eq!(codes(format!("{CART}# End.\n")), [0, 1, 0]);
    assert_eq!(codes(CART.replace("100", "99")), [1, 1, 0]);
    assert_eq!(codes(CART.replace("rate=1", "rate")), [1, 1, 1]);
}

#[test]
fn a_change_cannot_hide_itself() {
    let folder = repository(&[
        ("a.py", "_A = 1\n"),
        ("tests/test_a.py", "def test_a(): pass\ndef test_b(): 1\n"),
        ("tests/test_c.py", ""),
    ]);
    folder.write("canontra.toml", "exclude = ['*']\n");
    folder.write("a.py", "_A = 2\n");
    folder.write("tests/test_a.py", "def test_a(): pass\n");
    folder.git(&["rm", "-q", "tests/test_c.py"]);
    let wanted = [
        "a.py _A changed",
        "tests/test_a.py test_b test-removed",
        "canontra.toml  bytes-changed",
        "tests/test_c.py  test-removed",
    ];
    assert_eq!(changes(&folder.run(&["diff", "--json"])), wanted);
}

#[test]
fn what_is_data_or_does_not_parse_is_never_cosmetic() {
    let embedder = "package m\n\nimport _ \"embed\"\n\n//go:embed page.js\nvar page string\n";
    let folder =
        repository(&[("m.go", embedder), ("page.js", "f()\n"), ("fixtures/a.py", "a=1\n"), ("_bad.py", "def (\n")]);
    for (path, text) in [("page.js", "f();\n"), ("fixtures/a.py", "a = 1\n"), ("_bad.py", "def  (\n")] {
        folder.write(path, text);
    }
    let report = folder.run(&["diff", "--json"]).json();
    let notes: Vec<_> = report["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| (file["level"].as_str(), file["note"].as_str()))
        .collect();
    let wanted = [
        "the new version does not parse: 1:6: expected an identifier",
        "it is used as data",
        "another file embeds it, or gives meaning to its spelling",
    ];
    assert_eq!(notes, wanted.map(|note| (Some("internal"), Some(note))));
}

#[test]
fn renaming_the_jsx_factory_of_the_settings_is_not_cosmetic() {
    let component = |local| format!("export function f(p) {{ const {local} = p.x; return <a/> }}\n");
    for (old, new, level) in [("k", "mk", "internal"), ("mk", "k", "internal"), ("j", "k", "cosmetic")] {
        let settings = r#"{"compilerOptions": {"jsxFactory": "mk"}}"#;
        let folder = repository(&[("a.jsx", &component(old)), ("tsconfig.json", settings)]);
        folder.write("a.jsx", component(new));
        assert_eq!(folder.run(&["diff", "--json"]).json()["level"], level, "{old} to {new}");
    }
}

#[test]
fn wrapping_a_line_whose_errors_are_suppressed_is_not_cosmetic() {
    let folder = repository(&[("a.ts", "// @ts-ignore\nf(1, a.b)\ng(1, 2)\n")]);
    for (text, level) in [
        ("// @ts-ignore\nf(1,\n  a.b)\ng(1, 2)\n", "internal"),
        ("// @ts-ignore\nf(1, a\n  .b)\ng(1, 2)\n", "internal"),
        ("// @ts-ignore: why\n\nf( 1, a.b );\ng(1,\n  2)\n", "cosmetic"),
    ] {
        folder.write("a.ts", text);
        assert_eq!(folder.run(&["diff", "--json"]).json()["level"], level, "{text}");
    }
}

#[test]
fn a_file_that_is_imported_as_text_is_never_cosmetic() {
    let folder = repository(&[("a.js", "f()\n"), ("b.js", "import text from './a.js?raw'\nexport default text\n")]);
    folder.write("a.js", "f() // shown\n");
    assert_eq!(folder.run(&["diff", "--json"]).json()["level"], "internal");
}

#[test]
fn a_file_that_checkout_converted_is_unchanged() {
    let folder = repository(&[(".gitattributes", "* text eol=crlf\n"), ("notes.txt", "a\r\nb\r\n")]);
    assert_eq!(folder.run(&["diff", "--json"]).json()["level"], "none");
}

#[test]
fn a_missing_revision_or_merge_base_says_what_to_do() {
    let folder = repository(&[("a.py", "")]);
    folder.git(&["checkout", "-q", "--orphan", "other"]);
    assert_eq!(changes(&folder.run(&["diff", "--json"])), [""; 0], "a branch with no commit yet");
    folder.write("b.txt", "");
    folder.commit();
    for (arguments, advice) in [
        (&["diff", "nope"][..], "`git fetch` it"),
        (&["diff", "--base", "nope"], "`git fetch` it"),
        (&["diff", "--base", "main"], "--unshallow"),
    ] {
        let run = folder.run(arguments);
        assert!(run.code == 2 && run.err.contains(advice), "{run:?}");
    }
    assert_eq!(folder.run(&["diff", "a.py", "missing.py"]).code, 4);
}

/// A repository whose names and lines are markup in every format.
fn markup() -> Folder {
    let name = "<img src=x onerror=alert(1)> `[a](b)` @x \u{1b}[31m%é.js";
    let class = |body: &str| {
        format!(
            "export class A {{\n  '<b>`bold`</b>'(a{body}) {{ return '</td><script>alert(2)</script>```{{0}}'{body}; }}\n}}\n"
        )
    };
    let folder = repository(&[(name, &class("")), ("cart.py", CART), ("same.py", "a=1\n")]);
    folder.write(name, class(", b"));
    folder.write("cart.py", "def total(items, currency, rate=1):\n    return sum(items) * rate\n");
    folder.write("same.py", "a = 1\n");
    folder
}

#[test]
fn names_and_lines_stay_text_in_every_format() {
    let folder = markup();
    for format in ["text", "markdown"] {
        let out = folder.run(&["diff", "--format", format]).out;
        assert!(!out.contains('\u{1b}'));
        insta::with_settings!({snapshot_path => "../reports", prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(format, out);
        });
    }
    let page = folder.run(&["diff", "--format", "html"]).out;
    assert!(page.contains("&lt;script&gt;") && !["<script", "<img", "<b>"].iter().any(|tag| page.contains(tag)));
}

#[test]
#[ignore = "needs chromium"]
fn the_page_shows_markup_as_text_in_a_browser() {
    let folder = markup();
    folder.write("../report.html", folder.run(&["diff", "--format", "html"]).out);
    let mut browser =
        folder.program("chromium", &["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--dump-dom"]);
    browser.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--user-data-dir=../profile",
    ]);
    // Chromium will not start as root with its sandbox.
    browser.args((Run::of(&mut folder.program("id", &["-u"])).out.trim() == "0").then_some("--no-sandbox"));
    let document = Run::of(browser.arg(folder.path().join("../report.html"))).out;
    assert!(document.contains("<code>A.&lt;b&gt;`bold`&lt;/b&gt;</code>"), "{document}");
    assert!(
        document.contains("&lt;img src=x onerror=alert(1)&gt;")
            && !["<script", "<img", "<b>"].iter().any(|tag| document.contains(tag))
    );
}

#[test]
fn sarif_has_what_code_scanning_needs() {
    let log = markup().run(&["diff", "--format", "sarif"]).json();
    let (rules, results) =
        (log["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap(), log["runs"][0]["results"].as_array().unwrap());
    assert!(
        rules.iter().all(|rule| ["shortDescription", "fullDescription", "help"]
            .iter()
            .all(|key| rule[key]["text"].is_string()))
    );
    assert!(results.iter().any(|result| result["ruleId"] == "removed"));
    for result in results {
        assert_eq!(rules[result["ruleIndex"].as_u64().unwrap() as usize]["id"], result["ruleId"]);
        let place = &result["locations"][0]["physicalLocation"];
        let uri = place["artifactLocation"]["uri"].as_str().unwrap();
        assert!(uri == "cart.py" || uri.starts_with("%3Cimg%20src") && uri.ends_with("%25%C3%A9.js"), "{uri}");
        assert!((1..=2).contains(&place["region"]["startLine"].as_u64().unwrap()), "{result:#}");
    }
}

#[test]
fn long_reports_keep_to_the_limits_of_their_readers() {
    let functions = |value: u32| (0..25_010).map(|n| format!("def _f{n}(): return {value}\n")).collect::<String>();
    let folder = Folder::with([("a.py", functions(1)), ("b.py", functions(2) + "def last(): pass\n")]);
    let run = &folder.run(&["diff", "a.py", "b.py", "--format", "sarif"]).json()["runs"][0];
    assert_eq!(
        (run["results"].as_array().unwrap().len(), &run["results"][0]["ruleId"]),
        (25_000, &json!("export-added"))
    );
    assert!(folder.run(&["diff", "a.py", "b.py", "--format", "markdown"]).out.len() < 65_536);
}

#[test]
fn paths_narrow_the_report_as_they_do_in_git() {
    let folder = Folder::committed([("a/x.py", "x = 1\n"), ("a/gone.py", "y = 1\n"), ("ab/x.py", "x = 1\n")]);
    folder.write("a/x.py", "x = 1  # one\n");
    folder.write("ab/x.py", "x = 2\n");
    folder.remove("a/gone.py");
    let reported = |arguments: &[&str]| {
        let report = folder.run(&[&["diff", "--json"], arguments].concat()).json();
        report["files"].as_array().unwrap().iter().map(|file| file["path"].to_string()).collect::<String>()
    };
    assert_eq!(reported(&["a"]), r#""a/gone.py""a/x.py""#);
    assert_eq!(reported(&["HEAD", "./ab/x.py"]), r#""ab/x.py""#);
    assert_eq!(reported(&["HEAD", "--", "ab/../a/gone.py", "ab/"]), r#""a/gone.py""ab/x.py""#);
    assert_eq!(folder.run(&["diff", "a/x.py"]).code, 0, "the level is that of the files reported");
    folder.run(&["diff", "--", "b"]).assert_fails(2, "b is no file or folder");
}
