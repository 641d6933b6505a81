//! The values of literals. Each function appends the canonical bytes, or says what is wrong.

use canontra_ir::{Kind, number};

use crate::kinds::{FLOAT, IMAGINARY, INTEGER};

type Result<T> = std::result::Result<T, &'static str>;

/// Returns the literal's kind and bits.
pub fn number(literal: &str, out: &mut Vec<u8>) -> Result<(Kind, u32)> {
    let (literal, is_imaginary) = literal.strip_suffix('i').map_or((literal, false), |rest| (rest, true));
    let (radix, digits) = match literal.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &literal[2..]),
        [b'0', b'o' | b'O', ..] => (8, &literal[2..]),
        [b'0', b'b' | b'B', ..] => (2, &literal[2..]),
        _ => (10, literal),
    };
    let exponent_at = digits.find(if radix == 16 { ['p', 'P'] } else { ['e', 'E'] });
    let mantissa = &digits[..exponent_at.unwrap_or(digits.len())];
    if !mantissa.bytes().any(|byte| byte.is_ascii_hexdigit()) {
        return Err("the number has no digits");
    }
    if !separators_are_valid(mantissa, radix != 10) || !separators_are_valid(&digits[mantissa.len()..], false) {
        return Err("`_` must stand between digits");
    }
    if exponent_at.is_some_and(|at| digits[at + 1..].trim_start_matches(['+', '-']).starts_with('_')) {
        return Err("`_` must stand between digits");
    }
    let is_float = exponent_at.is_some() || mantissa.contains('.');
    let written = match radix {
        10 if is_float || is_imaginary => number::decimal(digits, out),
        16 if exponent_at.is_some() => number::hexadecimal(digits, out),
        10 if digits.starts_with('0') => number::integer(digits, 8, out),
        _ => number::integer(digits, radix, out),
    };
    written.ok_or("the number is not valid in its radix")?;
    Ok(match (is_imaginary, is_float) {
        (true, _) => (IMAGINARY, u32::from(radix != 10 && !is_float)),
        (false, true) => (FLOAT, 0),
        (false, false) => (INTEGER, 0),
    })
}

fn separators_are_valid(digits: &str, follows_prefix: bool) -> bool {
    let bytes = digits.as_bytes();
    let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_hexdigit);
    (0..bytes.len())
        .filter(|&at| bytes[at] == b'_')
        .all(|at| at.checked_sub(1).map_or(follows_prefix, is_digit) && is_digit(at + 1))
}

pub fn string(literal: &str, out: &mut Vec<u8>) -> Result<()> {
    let mut rest = &literal[1..literal.len() - 1];
    if literal.starts_with('`') {
        rest.split('\r').for_each(|part| out.extend_from_slice(part.as_bytes()));
        return Ok(());
    }
    while let Some(at) = memchr::memchr(b'\\', rest.as_bytes()) {
        out.extend_from_slice(&rest.as_bytes()[..at]);
        let (escaped, tail) = escape(&rest[at + 1..], '"')?;
        match escaped {
            Escaped::Byte(byte) => out.push(byte),
            Escaped::Character(c) => out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
        rest = tail;
    }
    out.extend_from_slice(rest.as_bytes());
    Ok(())
}

pub fn rune(literal: &str, out: &mut Vec<u8>) -> Result<()> {
    let mut characters = literal[1..literal.len() - 1].chars();
    let (value, rest) = match characters.next() {
        Some('\\') => match escape(characters.as_str(), '\'')? {
            (Escaped::Byte(byte), rest) => (char::from(byte), rest),
            (Escaped::Character(c), rest) => (c, rest),
        },
        Some(c) => (c, characters.as_str()),
        None => return Err("the rune literal is empty"),
    };
    out.extend_from_slice(value.encode_utf8(&mut [0; 4]).as_bytes());
    if rest.is_empty() { Ok(()) } else { Err("a rune literal holds one character") }
}

enum Escaped {
    Byte(u8),
    Character(char),
}

/// Reads the escape that follows a backslash, and returns what follows it.
fn escape(text: &str, quote: char) -> Result<(Escaped, &str)> {
    const INVALID: &str = "the escape sequence is not valid";
    let (start, end, radix) = match text.chars().next().ok_or(INVALID)? {
        '0'..='7' => (0, 3, 8),
        'x' => (1, 3, 16),
        'u' => (1, 5, 16),
        'U' => (1, 9, 16),
        letter => {
            let simple = "abfnrtv\\".find(letter).map(|place| b"\x07\x08\x0C\n\r\t\x0B\\"[place]);
            let byte = simple.or((letter == quote).then_some(quote as u8)).ok_or(INVALID)?;
            return Ok((Escaped::Byte(byte), &text[1..]));
        }
    };
    let digits = text.get(start..end).filter(|digits| !digits.starts_with('+')).ok_or(INVALID)?;
    let value = u32::from_str_radix(digits, radix).map_err(|_| INVALID)?;
    let escaped = if end == 3 {
        u8::try_from(value).ok().map(Escaped::Byte)
    } else {
        char::from_u32(value).map(Escaped::Character)
    };
    Ok((escaped.ok_or(INVALID)?, &text[end..]))
}
