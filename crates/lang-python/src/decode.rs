//! From a file's bytes to its text, by its coding line (PEP 263).
//!
//! `encoding_rs` follows the web's standard, which reads some bytes otherwise than Python's codecs of
//! the same names. A file that has such bytes is refused.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use canontra_ir::SyntaxError;
use canontra_ir::source::{self, BOM, LoneCr};
use encoding_rs::*;

/// Decodes a file, and ends every line with a line feed.
pub fn decode(source: &[u8]) -> Result<Cow<'_, str>, SyntaxError> {
    let bytes = source.strip_prefix(BOM).unwrap_or(source);
    let Some((at, label)) = coding_line(bytes) else { return source::decode(source, LoneCr::EndsLine) };
    let fail = |at: usize, message: String| {
        let column = String::from_utf8_lossy(&bytes[..at]).len();
        SyntaxError::at(&String::from_utf8_lossy(bytes), column, message)
    };

    let name = normal_name(label);
    if source.starts_with(BOM) && name != "utf_8" {
        return Err(fail(at, format!("the file starts with a UTF-8 byte-order mark but declares `{label}`")));
    }
    let key = name.replace('_', "");
    let is_named = |names: &str| names.split(' ').any(|name| name == key);
    let text = if is_named("utf8 utf u8 cp65001") {
        return source::decode(source, LoneCr::EndsLine);
    } else if is_named("latin1 latin l1 iso88591 iso8859 8859 cp819 ibm819") {
        mem::decode_latin1(bytes)
    } else if let Some(codec) = CODECS.iter().find(|codec| is_named(codec.names)) {
        codec.decode(bytes).map_err(|at| {
            fail(at, format!("byte 0x{:02X} is not valid `{label}`, or not one that Canontra can decode", bytes[at]))
        })?
    } else {
        return Err(fail(at, format!("the encoding `{label}` is not supported; save the file as UTF-8")));
    };
    Ok(Cow::Owned(source::unify_line_ends(&text, LoneCr::EndsLine).into_owned()))
}

/// The encoding that a comment on one of the first two lines names, and the offset of the name.
fn coding_line(bytes: &[u8]) -> Option<(usize, &str)> {
    let mut start = 0;
    for _ in 0..2 {
        let rest = &bytes[start..];
        let line = &rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
        match line.iter().find(|byte| !b" \t\x0C".contains(byte)) {
            Some(b'#') | None => {}
            Some(_) => return None,
        }
        for at in memchr::memmem::find_iter(line, "coding") {
            let [b':' | b'=', after @ ..] = &line[at + "coding".len()..] else { continue };
            let name = &after[after.iter().take_while(|byte| b" \t".contains(byte)).count()..];
            let length = name.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)).count();
            if length > 0 {
                return Some((start + line.len() - name.len(), str::from_utf8(&name[..length]).ok()?));
            }
        }
        let line_end = if rest[line.len()..].starts_with(b"\r\n") { 2 } else { 1 };
        start = bytes.len().min(start + line.len() + line_end);
    }
    None
}

/// An encoding's name in lower case, without what Emacs adds to two of them, as in `utf-8-unix`.
fn normal_name(label: &str) -> String {
    let name = label.to_ascii_lowercase().replace('-', "_");
    let starts_with = |stem: &str| name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('_'));
    if starts_with("utf_8") {
        "utf_8".to_owned()
    } else if ["latin_1", "iso_8859_1", "iso_latin_1"].into_iter().any(starts_with) {
        "latin_1".to_owned()
    } else {
        name
    }
}

/// One of Python's codecs.
struct Codec {
    /// Its names, without hyphens and underscores.
    names: &'static str,
    /// The web's nearest encoding.
    encoding: &'static Encoding,
    /// The codes, of one byte or two, that they do not read alike.
    disputed: &'static [RangeInclusive<u16>],
    /// Python takes no lower byte as the second of a code.
    lowest_second: u8,
}

const fn codec(names: &'static str, encoding: &'static Encoding, disputed: &'static [RangeInclusive<u16>]) -> Codec {
    Codec { names, encoding, disputed, lowest_second: 0x40 }
}

const fn euc(names: &'static str, encoding: &'static Encoding, disputed: &'static [RangeInclusive<u16>]) -> Codec {
    Codec { names, encoding, disputed, lowest_second: 0xA1 }
}

#[rustfmt::skip]
static CODECS: &[Codec] = &[
    // These are read only as far as they are ASCII.
    codec("ascii usascii us 646 cp437 cp850 cp852 big5 cp950", WINDOWS_1252, &[0x80..=0xFF]),
    codec("iso88592 latin2 l2", ISO_8859_2, &[]),
    codec("iso88593 latin3 l3", ISO_8859_3, &[]),
    codec("iso88594 latin4 l4", ISO_8859_4, &[]),
    codec("iso88595 cyrillic", ISO_8859_5, &[]),
    codec("iso88596 arabic", ISO_8859_6, &[]),
    codec("iso88597 greek", ISO_8859_7, &[]),
    codec("iso88598 hebrew", ISO_8859_8, &[]),
    codec("iso88599 latin5 l5", WINDOWS_1254, &[0x80..=0x9F]),
    codec("iso885910 latin6 l6", ISO_8859_10, &[]),
    codec("iso885911 thai", WINDOWS_874, &[0x80..=0x9F]),
    codec("iso885913 latin7 l7", ISO_8859_13, &[]),
    codec("iso885914 latin8 l8", ISO_8859_14, &[]),
    codec("iso885915 latin9 l9", ISO_8859_15, &[]),
    codec("iso885916 latin10 l10", ISO_8859_16, &[]),
    codec("cp874", WINDOWS_874, &[]),
    codec("cp1250 windows1250", WINDOWS_1250, &[]),
    codec("cp1251 windows1251", WINDOWS_1251, &[]),
    codec("cp1252 windows1252", WINDOWS_1252, &[]),
    codec("cp1253 windows1253", WINDOWS_1253, &[]),
    codec("cp1254 windows1254", WINDOWS_1254, &[]),
    codec("cp1255 windows1255", WINDOWS_1255, &[0xCA..=0xCA]),
    codec("cp1256 windows1256", WINDOWS_1256, &[]),
    codec("cp1257 windows1257", WINDOWS_1257, &[]),
    codec("cp1258 windows1258", WINDOWS_1258, &[]),
    codec("cp866 ibm866", IBM866, &[]),
    codec("koi8r", KOI8_R, &[]),
    codec("koi8u", KOI8_U, &[0xAE..=0xAE, 0xBE..=0xBE]),
    codec("macroman macintosh", MACINTOSH, &[]),
    codec("maccyrillic", X_MAC_CYRILLIC, &[]),
    codec("cp932 ms932", SHIFT_JIS, &[]),
    codec("shiftjis sjis", SHIFT_JIS, &[
        0x8000..=0x80FF, 0x8160..=0x8161, 0x817C..=0x817C, 0x8191..=0x8192, 0x81CA..=0x81CA, 0x8740..=0x87FF,
        0xED00..=0xFFFF,
    ]),
    euc("eucjp ujis", EUC_JP, &[
        0x8F00..=0x8FFF, 0xA1C1..=0xA1C2, 0xA1DD..=0xA1DD, 0xA1F1..=0xA1F2, 0xA2CC..=0xA2CC, 0xADA1..=0xADFF,
        0xF900..=0xFFFF,
    ]),
    codec("cp949 ms949 uhc", EUC_KR, &[]),
    euc("euckr korean", EUC_KR, &[0x8000..=0xA0FF, 0xA4D4..=0xA4D4]),
    codec("gbk cp936 ms936 gb18030", GBK, &[
        0x8000..=0x80FF, 0xA2E3..=0xA2E3, 0xA3A0..=0xA3A0, 0xA6D9..=0xA6F3, 0xA8BC..=0xA8BF, 0xA989..=0xA995,
        0xFE50..=0xFFFF,
    ]),
    euc("gb2312 euccn chinese", GBK, &[
        0x8000..=0xA0FF, 0xA1A4..=0xA1A4, 0xA1AA..=0xA1AA, 0xA2A1..=0xA2AA, 0xA2E3..=0xA2E3, 0xA6D9..=0xA6FF,
        0xA8BB..=0xA8C0,
    ]),
];

impl Codec {
    /// The text, or the offset of the first code that Python may read otherwise.
    fn decode<'a>(&self, bytes: &'a [u8]) -> Result<Cow<'a, str>, usize> {
        let mut at = Encoding::ascii_valid_up_to(bytes);
        while let Some(&first) = bytes.get(at) {
            let is_half_width_kana = self.encoding == SHIFT_JIS && (0xA1..=0xDF).contains(&first);
            let length = if self.encoding.is_single_byte() || is_half_width_kana { 1 } else { 2 };
            if !bytes.get(at..at + length).is_some_and(|code| self.agrees_on(code)) {
                return Err(at);
            }
            at += length;
            at += Encoding::ascii_valid_up_to(&bytes[at..]);
        }
        Ok(self.encoding.decode_without_bom_handling(bytes).0)
    }

    fn agrees_on(&self, code: &[u8]) -> bool {
        let number = code.iter().fold(0, |number, &byte| number << 8 | u16::from(byte));
        let text = self.encoding.decode_without_bom_handling_and_without_replacement(code);
        // The web fills the holes of a code page with control characters, and those of GBK with private ones.
        let is_filler = |character: char| match self.encoding.name() {
            "GBK" => ('\u{E000}'..='\u{F8FF}').contains(&character),
            name => name.starts_with("windows") && character.is_control(),
        };
        code[1..].iter().all(|&second| second >= self.lowest_second)
            && !self.disputed.iter().any(|range| range.contains(&number))
            && text.is_some_and(|text| text.chars().count() == 1 && !text.contains(is_filler))
    }
}
