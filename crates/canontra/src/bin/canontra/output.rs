//! What all reports share: colours, JSON, phrases, and text that is safe to show.

use std::borrow::Borrow;
use std::fmt::Display;
use std::io::{self, Write};

pub use canontra_terminal::*;
use serde::Serialize;

/// The version of every JSON document. It rises when a key is removed or changes its meaning.
const JSON_VERSION: u32 = 1;

/// What a file's own code is called, where a symbol would have its name.
pub const TOP_LEVEL: &str = "(top level)";

/// Writes a JSON document on one line, with its version.
pub fn write_json(out: &mut impl Write, body: impl Serialize) -> io::Result<()> {
    #[derive(Serialize)]
    struct Document<T> {
        version: u32,
        identity_version: u32,
        #[serde(flatten)]
        body: T,
    }
    let document = Document { version: JSON_VERSION, identity_version: canontra::IDENTITY_VERSION, body };
    serde_json::to_writer(&mut *out, &document)?;
    writeln!(out)
}

/// Writes one line of a table of tiers.
pub fn write_tier(out: &mut impl Write, key: &str, name: &str, value: impl Display) -> io::Result<()> {
    writeln!(out, "{key:<6}{QUIET}{name:<14}{QUIET:#}{value}")
}

/// Such as `1 file` or `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few names, and how many are left out: `a, b and 3 more`.
pub fn listed<S: Borrow<str>>(names: &[S], most: usize) -> String {
    let (shown, rest) = names.split_at(names.len().min(most));
    let shown = shown.join(", ");
    if rest.is_empty() { shown } else { format!("{shown} and {} more", rest.len()) }
}
