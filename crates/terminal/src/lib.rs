//! What `canontra` and `llic` share on a terminal: colours, errors, and text that is safe to show.

mod pipe;

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use anstyle::{AnsiColor, Style};
use canontra_ir::SyntaxError;

pub use pipe::Pipe;

/// An error, or a breaking change.
pub const BAD: Style = AnsiColor::Red.on_default().bold();
/// A pass, or an addition.
pub const GOOD: Style = AnsiColor::Green.on_default();
/// What needs a look.
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
/// A heading.
pub const HEADING: Style = Style::new().bold();
/// What may be passed over.
pub const QUIET: Style = Style::new().dimmed();

/// Writes an error to standard error, with its place in the source if it has one.
pub fn complain(message: impl Display, place: Option<&SyntaxError>) {
    let (message, place) = (message.to_string(), place.map(excerpt).unwrap_or_default());
    let _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {}{place}", printable(&message));
}

/// The faulty line, with a caret under the place. Of a long line, only the part round the place is shown.
fn excerpt(SyntaxError { line, column, source_line, .. }: &SyntaxError) -> String {
    const REACH: usize = 60;
    let at = *column as usize - 1;
    let shown = |skip: usize, take: usize| {
        printable(&source_line.chars().skip(skip).take(take).collect::<String>().replace('\t', "    ")).into_owned()
    };
    let (before, after) = (shown(at.saturating_sub(REACH), at.min(REACH)), shown(at, REACH));
    let (gutter, indent) = (line.to_string().len(), before.chars().count());
    format!("\n {line} | {before}{after}\n {:gutter$} | {:indent$}{BAD}^{BAD:#}", "", "")
}

/// Writes a warning to standard error.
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

/// As `printable`, for a path.
pub fn printable_path(path: &Path) -> String {
    printable_bytes(path.as_os_str().as_encoded_bytes())
}

/// As `printable`, with each byte that is not UTF-8 as `\xNN`.
pub fn printable_bytes(bytes: &[u8]) -> String {
    bytes.utf8_chunks().map(|chunk| format!("{}{}", printable(chunk.valid()), chunk.invalid().escape_ascii())).collect()
}
