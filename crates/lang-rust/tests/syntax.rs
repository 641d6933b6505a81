//! What the front end accepts, and what it says about the rest.

use canontra_ir::Builder;
use canontra_lang_rust::DIALECTS;

fn lower(source: String) -> Result<(), String> {
    let run =
        move || (DIALECTS[0].lower)(source.as_bytes(), &mut Builder::default()).map_err(|error| error.to_string());
    std::thread::Builder::new().stack_size(256 << 20).spawn(run).unwrap().join().unwrap()
}

#[test]
fn accepts_every_edition() {
    for source in [
        "",
        "#!/bin/x\n---\n[dependencies]\n---\nfn main() {}",
        "trait T { fn f(&self, u8, &mut Vec<(u8, u8)>, a: u8); }",
        "fn f(dyn: u8, x: Box<dyn T>) { let async = try!(dyn.await); }",
        "fn f() { let gen = async { x.await }; }",
        "unsafe extern \"C\" { pub safe fn f(a: u8, ...); }",
        "fn f() { m!(prefix\"text\" k#a 1st); }",
        "fn f() { println!(=> not code); let union = default(raw, safe); t.0.1.len(); }",
    ] {
        assert_eq!(lower(source.to_owned()), Ok(()), "{source}");
    }
}

#[test]
fn says_where_and_why() {
    for (source, error) in [
        ("fn f() {\n    let a = 1\n    a\n}", "3:5: expected `;`"),
        ("fn f() { (] }", "1:11: unmatched `]`"),
        ("fn f() {\n", "1:8: this `{` is never closed"),
        ("fn f(u8) {}", "1:8: missing type for function parameter"),
        ("m!(\"\\q\");", "1:4: this literal has an invalid escape"),
        ("const S: &str = \"a;", "1:17: unterminated literal"),
        ("const B: u8 = b'é';", "1:15: a byte literal must be ASCII"),
        ("const N: u8 = 0b12;", "1:15: a digit is too large for this number's base"),
        ("/* /* */", "1:1: unterminated comment"),
        ("fn f() { a \\ b }", "1:12: `\\\\` is not a token"),
        ("fn f() { a == b == c }", "1:10: comparisons cannot be chained"),
        ("type T = &dyn A + B;", "1:10: a `+` after `&` or `*` needs parentheses"),
        ("fn f() { S { a + 1 } }", "1:14: expected a field's name and `:`"),
        ("fn f() { let true = a && b else { return }; }", "1:10: `&&` or `||` before `else` needs parentheses"),
    ] {
        assert_eq!(lower(source.to_owned()), Err(error.to_owned()), "{source}");
    }
}

#[test]
fn long_flat_code_is_not_deep() {
    for (first, next, count) in [
        ("a", " + a", 100_000),
        ("a == 1", " || a == 2 && b", 100_000),
        ("a", ".f(-1)", 100_000),
        ("if a {}", " else if a < 1 {}", 10_000),
    ] {
        assert_eq!(lower(format!("fn f() {{ {first}{} }}", next.repeat(count))), Ok(()), "{next}");
    }
}

#[test]
fn refuses_code_that_would_overflow_the_stack() {
    for level in ["(", "!", "&", "|a, b|", "a = ", "return ", "a as A<B, "] {
        let closers = if level == "(" { ")".repeat(200_000) } else { String::new() };
        let error = lower(format!("fn f() {{ {}a{closers} }}", level.repeat(200_000))).unwrap_err();
        assert!(error.contains("nested"), "{level}: {error}");
    }
}
