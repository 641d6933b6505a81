//! What all reports share: colours, JSON, and text that is safe to show.

use std::fmt::Display;
use std::io::{self, Write};

pub use canontra_terminal::*;
use serde::Serialize;

/// The version of every JSON document. It rises when a key is removed or changes its meaning.
const JSON_VERSION: u32 = 1;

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
