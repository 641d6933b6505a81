//! `graph` and `slice`.

use std::fs::File;

use serde_json::{Value, json};

use crate::folders::SHOP;
use crate::support::{Folder, Run};

const KINDS: [&str; 4] = ["calls", "cfg", "dfg", "deps"];
const LOOP: &str =
    "def f(n):\n    s = 0\n    while n:\n        s += g(n) + g(1)\n    return s\ndef g(n):\n    print(f(n))\n";

/// Names and code with all that a format could mistake for its own syntax.
const ODD: &str =
    "import 'a\"b\\\\\\n<i>&amp;`*x*`\\uFFFE';\nexport default { '\"]\\\\N': (n) => n && x['</text>%%{#'](n) };\n";

/// Each edge of a graph, as `from -label-> to`, sorted.
fn edges(folder: &Folder, arguments: &[&str]) -> Vec<String> {
    let graph = folder.run(&[&["graph", "--format", "json"], arguments].concat()).json();
    let name = |id: &Value| graph["nodes"][id.as_u64().unwrap() as usize]["name"].as_str().unwrap();
    let edge = |edge: &Value| {
        let cycle = if edge["cycle"] == true { " (cycle)" } else { "" };
        format!("{} -{}-> {}{cycle}", name(&edge["from"]), edge["label"].as_str().unwrap(), name(&edge["to"]))
    };
    let mut edges: Vec<String> = graph["edges"].as_array().unwrap().iter().map(edge).collect();
    edges.sort();
    edges
}

#[test]
fn a_file_and_its_tree_give_a_function_s_graphs() {
    let folder = Folder::with([("a.py", LOOP)]);
    assert_eq!(edges(&folder, &["a.py", "--kind", "calls"]), ["f -×2-> g (cycle)", "g --> f (cycle)", "g --> print"]);
    for (path, name) in [("a.py", "f"), (".", "f"), (".", "a.py:f")] {
        assert_eq!(
            edges(&folder, &[path, "--kind", "cfg", "--function", name]),
            ["b1 -false-> b3", "b1 -true-> b2", "b2 -repeat-> b1", "b3 -return-> exit", "entry --> b1"]
        );
        assert_eq!(
            edges(&folder, &[path, "--kind", "dfg", "--function", name]),
            [
                "line 2 -s.1-> φ s.2",
                "line 4 -s.3-> φ s.2",
                "n --> line 3",
                "n --> line 4",
                "φ s.2 --> line 4",
                "φ s.2 --> line 5"
            ]
        );
    }
    assert_eq!(folder.run(&["graph", ".", "--kind", "cfg", "--json"]).json()["groups"], json!(["a.py:f", "a.py:g"]));
    folder.run(&["graph", "a.py", "--kind", "cfg", "--function", "h"]).assert_fails(2, "no function is called `h`");
    folder.run(&["graph", "a.py", "--kind", "deps", "--function", "f"]).assert_fails(2, "takes no --function");
}

#[test]
fn a_block_quotes_its_lines_in_the_file_s_own_encoding() {
    let folder = Folder::with([("a.py", b"# coding: latin-1\r\ndef f(n):\r\n  if n:\r\n    return '\xE9'\r\n")]);
    let graph = folder.run(&["graph", "a.py", "--kind", "cfg", "--function", "f", "--json"]).json();
    assert_eq!(graph["nodes"][1]["code"], json!(["4: return 'é'"]));
}

#[test]
fn a_tree_s_graphs_cross_its_files() {
    let folder = Folder::with(SHOP);
    assert_eq!(
        edges(&folder, &[".", "--kind", "deps"]),
        ["shop/cart.py --> shop/tax.py", "tests/test_cart.py --> shop/cart.py"]
    );
    assert_eq!(edges(&folder, &[".", "--kind", "calls"]), ["Cart.total --> add", "test --> Cart"]);
    assert_eq!(edges(&folder, &[".", "--kind", "calls", "--function", "add"]), ["Cart.total --> add"]);
    folder.write("tests/test_cart.py", "from shop.tax import RATE\ndef test():\n    assert RATE\n");
    assert_eq!(edges(&folder, &[".", "--kind", "dfg"]), ["Cart.total -(p1) → RETURN-> add", "RATE -read-> test"]);
}

#[test]
fn a_file_s_imports_resolve_in_the_tree_round_it() {
    let arguments = ["tests/test_cart.py", "--kind", "deps"];
    let resolved = ["tests/test_cart.py --> json", "tests/test_cart.py --> shop/cart.py"];
    assert_eq!(edges(&Folder::committed(SHOP), &arguments), resolved);
    assert_eq!(edges(&Folder::with(SHOP.into_iter().chain([("pyproject.toml", "")])), &arguments), resolved);
    assert_eq!(edges(&Folder::with(SHOP), &arguments), [resolved[0], "tests/test_cart.py --> shop.cart"]);
}

#[test]
fn every_kind_is_written_in_every_format_even_when_it_is_empty() {
    let folder = Folder::with([("full/a.py", LOOP), ("empty.py", ""), ("none/README", "")]);
    for path in ["full", "full/a.py", "empty.py", "none"] {
        for kind in KINDS {
            for (format, start) in
                [("dot", "digraph {"), ("mermaid", "flowchart "), ("svg", "<svg "), ("json", "{\"version\":1")]
            {
                let run = folder.run(&["graph", path, "--kind", kind, "--format", format]);
                assert!(
                    run.code == 0 && run.out.starts_with(start) && !run.out.contains("NaN"),
                    "{path} {kind} {run:?}"
                );
            }
        }
    }
}

#[test]
fn names_stay_text() {
    let folder = Folder::with([("a.js", ODD)]);
    let written = |format| folder.run(&["graph", "a.js", "--kind", "deps", "--format", format]).out;
    for (format, label) in [
        ("dot", r#"label="a\"b\\\\n<i>&amp;amp;`*x*`�""#),
        ("mermaid", r#"["a#34;b#92;#92;n#60;i#62;#38;amp#59;#96;#42;x#42;#96;�"]"#),
        ("svg", r#">a"b\\n&lt;i&gt;&amp;amp;`*x*`�</text>"#),
    ] {
        assert!(written(format).contains(label), "{}", written(format));
    }
}

#[test]
#[ignore = "needs Graphviz's dot"]
fn graphviz_renders_odd_names() {
    let folder = Folder::with([("a.js", ODD)]);
    for kind in KINDS {
        folder.write("../graph.dot", folder.run(&["graph", "a.js", "--kind", kind]).out);
        let input = File::open(folder.path().join("../graph.dot")).unwrap();
        let run = Run::of(folder.program("dot", &["-Tsvg"]).stdin(input));
        assert!(run.code == 0 && run.err.is_empty(), "{kind}: {run:?}");
        assert!(kind != "deps" || run.out.contains(r"a&quot;b\\n&lt;i&gt;&amp;amp;"), "{run:?}");
    }
}

#[test]
fn a_tangle_is_drawn_the_same_each_time_and_one_too_large_is_refused() {
    let tangle = |count: usize| -> String {
        (0..count)
            .map(|n| format!("def f{n}(): f{n}(); f{}(); f{}()\n", (n + 1) % count, (n * 7 + 3) % count))
            .collect()
    };
    let folder = Folder::with([("small.py", tangle(20)), ("large.py", tangle(1000))]);
    let draw = |path| folder.run(&["graph", path, "--kind", "calls", "--format", "svg"]);
    assert_eq!(draw("small.py").out.matches("marker-end").count(), edges(&folder, &["small.py"]).len());
    assert_eq!(draw("small.py").out, draw("small.py").out);
    draw("large.py").assert_fails(4, "--format dot");
}

#[test]
fn a_slice_has_both_directions_with_their_places() {
    let folder = Folder::committed(SHOP);
    let slice = folder.run(&["slice", "Cart.total", "--json"]).json();
    let rows = |key: &str| -> Value {
        slice[key]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| json!([row["path"], row["name"], row["line"], row["depth"]]))
            .collect()
    };
    assert_eq!(rows("uses"), json!([["shop/tax.py", "add", 2, 1], ["shop/tax.py", "RATE", 1, 2]]));
    assert_eq!(rows("used_by"), json!([["shop/cart.py", "Cart", 2, 1], ["tests/test_cart.py", "test", 3, 2]]));
    assert_eq!(slice["uses"][1]["via"], "shop/tax.py:add");
    for spelling in ["total", "Cart::total", "cart.py:total", "./shop/cart.py::Cart::total"] {
        let from_subfolder =
            Run::of(folder.command(&["slice", spelling, "--json"]).current_dir(folder.path().join("tests")));
        assert_eq!(from_subfolder.json(), slice, "{spelling}");
    }
    assert_eq!(
        folder.run(&["slice", "waive", "--depth", "1"]).out,
        "waive  function, shop/tax.py:4\n\nuses nothing in this tree\n\nused by nothing in this tree\n"
    );
}

#[test]
fn an_unknown_or_ambiguous_symbol_gets_the_names_to_try() {
    let folder = Folder::with(SHOP.into_iter().chain([("more.py", "def add(): pass\n")]));
    folder.run(&["slice", "totla"]).assert_fails(2, "did you mean shop/cart.py:Cart.total?");
    folder.run(&["slice", "add"]).assert_fails(2, "name one of more.py:add, shop/tax.py:add");
    folder.run(&["slice", ""]).assert_fails(2, "no symbol");
    assert_eq!(folder.run(&["slice", "more.py:add"]).code, 0);
}

#[test]
fn a_trait_s_method_is_found_by_its_type() {
    let folder = Folder::with([("lib.rs", "struct Cart;\nimpl fmt::Display for Cart {\n    fn fmt(&self) {}\n}\n")]);
    let symbol = |spelling: &str| folder.run(&["slice", spelling, "--json"]).json()["symbol"].clone();
    let found = symbol("Cart::fmt");
    assert_eq!(found["line"], 3);
    assert_eq!(symbol(&format!("lib.rs:{}", found["name"].as_str().unwrap())), found);
}
