//! What a front end offers.

use std::borrow::Cow;
use std::fmt;

use crate::{Builder, KindInfo};

/// How deep brackets and blocks may nest in every language. Long flat code has no limit.
pub const MOST_DEPTH: u32 = 1000;

/// How deep a parser may recurse with no bracket, as on `!!!x`. Ten thousand `else if`s fit.
pub const MOST_LEVELS: usize = 50_000;

/// What a file that passes a limit on nesting is told.
pub const TOO_DEEP: &str = "the code is nested more than 1,000 deep";

/// A language and its front end.
#[derive(Debug)]
pub struct Language {
    /// The lower-case name, as in `--language` and in JSON.
    pub name: &'static str,
    /// Its kinds, by tag.
    pub kinds: &'static [KindInfo],
    /// From a file's bytes to the text that spans are offsets into.
    pub decode: fn(source: &[u8]) -> Result<Cow<'_, str>, SyntaxError>,
}

/// One way to read a language's files. The same bytes have different digests in different dialects.
pub struct Dialect {
    /// The name, which is hashed into every tier.
    pub name: &'static str,
    /// The language.
    pub language: &'static Language,
    /// How the names of its files end, in lower case, with the dot. The longest match wins.
    pub suffixes: &'static [&'static str],
    /// Decodes and parses a file. Leaves exactly one pending node in the builder, the root, whose
    /// scope is [`Scope::Module`](crate::Scope::Module).
    pub lower: fn(source: &[u8], builder: &mut Builder) -> Result<(), SyntaxError>,
}

impl fmt::Debug for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// Why a file is not a program, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize, serde::Deserialize)]
#[error("{line}:{column}: {message}")]
pub struct SyntaxError {
    /// What is wrong.
    pub message: String,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// The text of that line.
    pub source_line: String,
}

impl SyntaxError {
    /// An error at a byte offset of the decoded text.
    #[cold]
    pub fn at(text: &str, offset: usize, message: impl Into<String>) -> SyntaxError {
        // A fault at the very end belongs to the last line, not to the empty one after it.
        let offset = text.floor_char_boundary(offset.min(text.strip_suffix('\n').unwrap_or(text).len()));
        let start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
        SyntaxError {
            message: message.into(),
            line: memchr::memchr_iter(b'\n', &text.as_bytes()[..start]).count() as u32 + 1,
            column: text[start..offset].chars().count() as u32 + 1,
            source_line: text[start..].lines().next().unwrap_or_default().to_owned(),
        }
    }
}
