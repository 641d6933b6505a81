//! What all reports share: colours, JSON, and text that is safe to show.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const HEADING: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dimmed();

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

pub fn warn(message: impl Display) {
    let _ = writeln!(anstream::stderr(), "{WARNING}warning:{WARNING:#} {}", printable(&message.to_string()));
}

/// Escapes what a terminal would obey, and what would reorder the line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

pub fn printable_path(path: &Path) -> String {
    printable_bytes(path.as_os_str().as_encoded_bytes())
}

/// As `printable`, with each byte that is not UTF-8 as `\xNN`.
pub fn printable_bytes(bytes: &[u8]) -> String {
    bytes.utf8_chunks().map(|chunk| format!("{}{}", printable(chunk.valid()), chunk.invalid().escape_ascii())).collect()
}
