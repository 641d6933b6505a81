//! Checks literals, and finds their values.

use canontra_ir::{Kind, number};
use ra_ap_parser::SyntaxKind;
use ra_ap_rustc_lexer::{Base, LiteralKind};
use rustc_literal_escaper::{self as escaper, EscapeError, MixedUnit, Mode};

use crate::kinds as k;

/// A number's suffix is stored as its position here.
const SUFFIXES: [&str; 17] = [
    "", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize", "f16", "f32", "f64",
    "f128",
];

/// Says what is wrong with a literal, given without its suffix.
pub fn check(kind: LiteralKind, spelling: &str) -> Result<(), &'static str> {
    let (terminated, mode) = match kind {
        LiteralKind::Int { empty_int: true, .. } => return Err("this number has no digits"),
        LiteralKind::Int { base: base @ (Base::Binary | Base::Octal), .. }
            if spelling[2..].chars().any(|c| c != '_' && !c.is_digit(base as u32)) =>
        {
            return Err("a digit is too large for this number's base");
        }
        LiteralKind::Float { empty_exponent: true, .. } => return Err("this exponent has no digits"),
        LiteralKind::Int { .. } | LiteralKind::Float { base: Base::Decimal, .. } => return Ok(()),
        LiteralKind::Float { .. } => return Err("a float must be decimal"),
        LiteralKind::Char { terminated } => (terminated, Mode::Char),
        LiteralKind::Byte { terminated } => (terminated, Mode::Byte),
        LiteralKind::Str { terminated } => (terminated, Mode::Str),
        LiteralKind::ByteStr { terminated } => (terminated, Mode::ByteStr),
        LiteralKind::CStr { terminated } => (terminated, Mode::CStr),
        LiteralKind::RawStr { n_hashes } => (n_hashes.is_some(), Mode::RawStr),
        LiteralKind::RawByteStr { n_hashes } => (n_hashes.is_some(), Mode::RawByteStr),
        LiteralKind::RawCStr { n_hashes } => (n_hashes.is_some(), Mode::RawCStr),
    };
    let content = content(spelling).filter(|_| terminated).ok_or("unterminated literal")?;
    let mut outcome = Ok(());
    if mode != Mode::Str || memchr::memchr2(b'\\', b'\r', content.as_bytes()).is_some() {
        escaper::check_for_errors(content, mode, |_, error| {
            if error.is_fatal() {
                outcome = Err(describe(error));
            }
        });
    }
    outcome
}

fn describe(error: EscapeError) -> &'static str {
    match error {
        EscapeError::ZeroChars | EscapeError::MoreThanOneChar => "this literal must hold exactly one character",
        EscapeError::BareCarriageReturn | EscapeError::BareCarriageReturnInRawString | EscapeError::EscapeOnlyChar => {
            "this literal holds a character that must be escaped"
        }
        EscapeError::NonAsciiCharInByte => "a byte literal must be ASCII",
        EscapeError::NulInCStr => "a C string cannot hold a zero byte",
        _ => "this literal has an invalid escape",
    }
}

/// What stands between the quotes. `None` if there is a suffix.
fn content(spelling: &str) -> Option<&str> {
    let quoted = spelling.trim_start_matches(['b', 'c', 'r', '#']).trim_end_matches('#');
    let quote = quoted.chars().next()?;
    quoted.strip_prefix(quote)?.strip_suffix(quote)
}

/// Whether the literal is a raw string of any kind.
pub fn is_raw(spelling: &str) -> bool {
    matches!(spelling.as_bytes(), [b'r', ..] | [b'b' | b'c', b'r', ..])
}

/// Appends the canonical bytes of a checked literal, and returns its kind and bits. `None` for a suffix
/// that only a macro would accept.
pub fn value(token: SyntaxKind, spelling: &str, out: &mut Vec<u8>) -> Option<(Kind, u32)> {
    let kind = match token {
        SyntaxKind::INT_NUMBER | SyntaxKind::FLOAT_NUMBER => return number(token, spelling, out),
        SyntaxKind::CHAR => k::CHAR,
        SyntaxKind::BYTE => k::BYTE,
        SyntaxKind::STRING => k::STRING,
        SyntaxKind::BYTE_STRING => k::BYTE_STRING,
        SyntaxKind::C_STRING => k::C_STRING,
        _ => return None,
    };
    let content = content(spelling)?;
    let push_char = |out: &mut Vec<u8>, c: char| out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
    // An error here is only a warning about skipped white space: the lexer refused the others.
    match kind {
        _ if is_raw(spelling) || memchr::memchr(b'\\', content.as_bytes()).is_none() => {
            out.extend_from_slice(content.as_bytes())
        }
        k::CHAR | k::STRING => escaper::unescape_str(content, |_, c| c.into_iter().for_each(|c| push_char(out, c))),
        k::BYTE | k::BYTE_STRING => escaper::unescape_byte_str(content, |_, byte| out.extend(byte)),
        _ => escaper::unescape_c_str(content, |_, unit| match unit {
            Ok(MixedUnit::Char(c)) => push_char(out, c.get()),
            Ok(MixedUnit::HighByte(byte)) => out.push(byte.get()),
            Err(_) => {}
        }),
    }
    Some((kind, 0))
}

fn number(token: SyntaxKind, spelling: &str, out: &mut Vec<u8>) -> Option<(Kind, u32)> {
    let (radix, body) = match spelling.split_at_checked(2) {
        Some(("0x", body)) => (16, body),
        Some(("0o", body)) => (8, body),
        Some(("0b", body)) => (2, body),
        _ => (10, spelling),
    };
    let starts_suffix = |c| c == 'i' || c == 'u' || (c == 'f' && radix == 10);
    let (digits, suffix) = body.split_at(body.find(starts_suffix).unwrap_or(body.len()));
    let bits = SUFFIXES.iter().position(|&known| known == suffix)? as u32;
    if token == SyntaxKind::FLOAT_NUMBER || suffix.starts_with('f') {
        number::decimal(digits, out).map(|()| (k::FLOAT, bits))
    } else {
        number::integer(digits, radix, out).map(|()| (k::INTEGER, bits))
    }
}
