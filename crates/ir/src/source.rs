//! From a file's bytes to the text that parsers read.

use std::borrow::Cow;

use crate::SyntaxError;

/// The UTF-8 byte-order mark.
pub const BOM: &[u8] = b"\xEF\xBB\xBF";

/// What a carriage return means to a language when no line feed follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoneCr {
    /// It ends a line.
    EndsLine,
    /// It is a character like any other.
    Stays,
}

/// Validates UTF-8, drops a byte-order mark, and ends every line with a line feed alone.
pub fn decode(source: &[u8], lone_cr: LoneCr) -> Result<Cow<'_, str>, SyntaxError> {
    let bytes = source.strip_prefix(BOM).unwrap_or(source);
    match simdutf8::compat::from_utf8(bytes) {
        Ok(text) => Ok(unify_line_ends(text, lone_cr)),
        Err(error) => {
            let at = error.valid_up_to();
            let message = wide_encoding(bytes)
                .map_or_else(|| format!("byte 0x{:02X} is not valid UTF-8", bytes[at]), str::to_owned);
            Err(SyntaxError::at(&String::from_utf8_lossy(bytes), at, message))
        }
    }
}

/// What to say of a text that could not be read, if it starts as UTF-16 or UTF-32 does.
pub fn wide_encoding(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => Some("the file is UTF-32; save it as UTF-8"),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..=0x7F, 0, _, 0, ..] | [0, 1..=0x7F, 0, _, ..] => {
            Some("the file is UTF-16; save it as UTF-8")
        }
        _ => None,
    }
}

/// Ends every line with a line feed alone.
pub fn unify_line_ends(text: &str, lone_cr: LoneCr) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    if memchr::memchr(b'\r', bytes).is_none() {
        return Cow::Borrowed(text);
    }
    let mut unified = String::with_capacity(text.len());
    let mut done = 0;
    for at in memchr::memchr_iter(b'\r', bytes) {
        unified.push_str(&text[done..at]);
        done = at + 1;
        if bytes.get(done) != Some(&b'\n') {
            unified.push(if lone_cr == LoneCr::EndsLine { '\n' } else { '\r' });
        }
    }
    unified.push_str(&text[done..]);
    Cow::Owned(unified)
}

/// The first line of a file that starts with `#!`, as the kernel sees it: a byte-order mark before it or
/// a carriage return at its end stops the script from starting, so both are kept.
pub fn shebang(source: &[u8]) -> Option<&[u8]> {
    let line = &source[..memchr::memchr(b'\n', source).unwrap_or(source.len())];
    line.strip_prefix(BOM).unwrap_or(line).starts_with(b"#!").then_some(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drops_the_mark_and_carriage_returns() {
        let source = b"\xEF\xBB\xBFa\r\nb\rc\r\r\n";
        assert_eq!(decode(source, LoneCr::EndsLine).unwrap(), "a\nb\nc\n\n");
        assert_eq!(decode(source, LoneCr::Stays).unwrap(), "a\nb\rc\r\n");
    }

    #[test]
    fn names_the_bad_byte_and_its_place() {
        let error = decode(b"ok\ncaf\xE9 = 1\n", LoneCr::Stays).unwrap_err();
        assert_eq!(error.to_string(), "2:4: byte 0xE9 is not valid UTF-8");
        assert!(decode(b"\xFF\xFEa\0", LoneCr::Stays).unwrap_err().message.contains("UTF-16"));
    }

    #[test]
    fn shebang_keeps_what_stops_it() {
        assert_eq!(shebang(b"#!/bin/x\r\nrest"), Some(&b"#!/bin/x\r"[..]));
        assert_eq!(shebang(b"\xEF\xBB\xBF#!/bin/x\n"), Some(&b"\xEF\xBB\xBF#!/bin/x"[..]));
        assert_eq!(shebang(b" #!/bin/x\n"), None);
    }
}
