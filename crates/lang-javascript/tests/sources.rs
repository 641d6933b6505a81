//! What the front end makes of broken files and of very long ones.

use canontra_identity::Analysis;
use canontra_ir::{Builder, Dialect, SyntaxError};
use canontra_lang_javascript::DIALECTS;

fn dialect(name: &str) -> &'static Dialect {
    DIALECTS.iter().find(|dialect| dialect.name == name).unwrap()
}

fn error(name: &str, source: &str) -> SyntaxError {
    Analysis::default().run(dialect(name), source.as_bytes()).unwrap_err()
}

#[test]
fn an_error_has_its_place() {
    let error = error("js", "let a = 1;\r\nlet é = ;\r\n");
    assert_eq!((error.line, error.column, error.source_line.as_str()), (2, 9, "let é = ;"));
}

#[test]
fn an_error_names_a_neighbouring_language() {
    assert!(error("js", "// @flow\nlet a: ?number;").message.contains("Flow syntax"));
    assert!(error("mjs", "let a: number;").message.contains("TypeScript or Flow types"));
    assert!(error("ts", "let a = <p>b</p>;").message.contains(".tsx"));
    assert!(!error("js", "let a = (;").message.contains("TypeScript"));
}

#[test]
fn a_suffix_that_fixes_the_goal_is_believed() {
    assert_eq!(error("mjs", "\nreturn;").line, 2);
    assert_eq!(error("cjs", "\nfor await (const a of b);").line, 2);
}

#[test]
fn a_repair_does_not_hide_a_real_error() {
    assert_eq!(error("ts", "type A = {\n  out: {}\n  in: {}\n  ?\n}").line, 4);
}

/// These run on a test's small stack, so recursion over their length would overflow it.
#[test]
fn long_flat_code_takes_no_depth() {
    for link in [" + a", " && a", ".a()", "?.a", "!", " as A", ", a", " + /*#__PURE__*/ a()", "\n// @ts-ignore\n.a"] {
        let source = format!("function f(a) {{ return a{}; }}", link.repeat(100_000));
        let mut builder = Builder::default();
        (dialect("ts").lower)(source.as_bytes(), &mut builder).unwrap();
        assert!(builder.drafts().count() > 100_000, "{link}");
    }
}

#[test]
fn a_pure_comment_that_the_parser_meets_twice_is_only_a_syntax_error() {
    assert_eq!(error("js", "const a = (/*#__PURE__*/a = /*#__PURE__*/\n\x0cconst a = (/*#)();\n").line, 2);
}
