//! What pairs of valid UTF-8 files cannot show: encodings, errors and very long code.

use canontra_ir::{Builder, Tree};
use canontra_lang_python::DIALECTS;

fn lower(source: &[u8]) -> Result<Tree, String> {
    let (mut builder, mut tree) = (Builder::default(), Tree::default());
    (DIALECTS[0].lower)(source, &mut builder).map_err(|error| error.to_string())?;
    tree.fill(&mut builder, DIALECTS[0].language.kinds);
    Ok(tree)
}

fn dump(source: &[u8]) -> String {
    lower(source).unwrap().dump(|_| String::new())
}

#[test]
fn the_coding_line_decides_the_text() {
    let cases: &[(&[u8], &str)] = &[
        (b"# coding: latin-1\n'\x80\xE9'.x", "\u{80}é"),
        (b"# coding: cp1252\n'\x80\xE9'.x", "€é"),
        (b"\r\n# vim: set fileencoding=ISO_8859-15 :\r\n'\xA4'.x", "€"),
        (b"# -*- coding: iso-latin-1-unix -*-\r'\xE9'.x", "é"),
        (b"\xEF\xBB\xBF# coding: UTF-8\n'\xC3\xA9'.x", "é"),
        (b"# coding=gbk\n'\xD6\xD0'.x", "中"),
        (b"# coding: shift_jis\n'\x95\x5C\xB1'.x", "表ｱ"),
        (b"pass\n# coding: latin-1\n'\xC3\xA9'.x", "é"),
    ];
    for (source, value) in cases {
        assert_eq!(dump(source), dump(format!("'{value}'.x").as_bytes()), "{}", source.escape_ascii());
    }
}

#[test]
fn errors_give_the_place_and_the_cause() {
    let cases: &[(&[u8], &str)] = &[
        (b"# coding: rot13\n", "1:11: the encoding `rot13` is not supported"),
        (b"# coding: ascii\nx = '\xE9'", "2:6: byte 0xE9 is not valid `ascii`"),
        (b"# coding: cp1252\nx = '\x81'", "2:6: byte 0x81 is not valid `cp1252`"),
        (b"# coding: koi8-u\nx = '\xAE'", "2:6: byte 0xAE is not valid `koi8-u`"),
        (b"\xEF\xBB\xBF# coding: latin-1\n", "1:11: the file starts with a UTF-8 byte-order mark"),
        (b"x = 1  # \0\n", "1:10: source code cannot contain a null byte"),
        (b"pass\nfrom __future__ import annotations\n", "2:1: a `__future__` import must come before"),
        (b"def f(:\n", "1:7: expected"),
        (b"print 'a'\n", "1:7: the `print` statement is Python 2"),
        (b"exec code\n", "1:6: the `exec` statement is Python 2"),
        (b"x = ur'a'\n", "1:7: the string prefix `ur` is Python 2"),
        (b"x = 10L\n", "1:7: the suffix `L` is Python 2"),
        (b"x = a <> b\n", "1:8: the operator `<>` is Python 2"),
        (b"raise E, 'a'\n", "1:7: `raise Class, value` is Python 2"),
        (b"x = `a`\n", "1:5: a value in backticks is Python 2"),
        (b"x = 0755\n", "1:5: an octal number with no `0o` is Python 2"),
    ];
    for (source, expected) in cases {
        let error = lower(source).unwrap_err();
        assert!(error.starts_with(expected), "{}: {error}", source.escape_ascii());
    }
}

/// A test's thread has a small stack, which recursion over any of these would overflow.
#[test]
fn long_code_needs_no_stack() {
    const LENGTH: usize = 100_000;
    let cases = [
        ("x = a", " + a", ""),
        ("x = a", ".b()[0]", ""),
        ("def f(x: a", " | a", "): pass"),
        ("Alias = a", " | a", ""),
        ("__all__ = []", " + ['a']", ""),
        ("if a: pass", "\nelif a: pass", ""),
        ("x = [", "a,  # type: ignore\n", "]"),
    ];
    for (head, link, tail) in cases {
        let source = format!("{head}{}{tail}\n", link.repeat(LENGTH));
        assert!(lower(source.as_bytes()).unwrap().count() > LENGTH, "{head}");
        assert!(lower(format!("{source})").as_bytes()).is_err(), "{head}");
    }
}
