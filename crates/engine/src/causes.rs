//! Names the cause of a syntax error that comes from how a file was saved, in any language.

use canontra_ir::SyntaxError;

/// Characters that word processors and web pages bring in, which do not show or look like ASCII.
const LOOK_ALIKES: [(&[char], &str); 4] = [
    (&['\u{A0}', '\u{202F}'], "a no-break space"),
    (&['\u{AD}', '\u{200B}', '\u{200C}', '\u{200D}', '\u{2060}', '\u{FEFF}'], "an invisible character"),
    (&['‘', '’', '“', '”'], "a typographic quote"),
    (&['–', '—', '−'], "a typographic dash"),
];

#[cold]
pub(crate) fn explain(mut error: SyntaxError, source: &[u8]) -> SyntaxError {
    let at_fault = error.source_line.chars().nth(error.column as usize - 1).unwrap_or_default();
    if let Some(message) = canontra_ir::source::wide_encoding(source) {
        error.message = message.to_owned();
    } else if source.starts_with(b"version https://git-lfs.") {
        error.message = "the file is a Git LFS pointer; `git lfs pull` fetches its content".to_owned();
    } else if ["<<<<<<< ", "=======", ">>>>>>> "].iter().any(|marker| error.source_line.starts_with(marker)) {
        error.message = "the file has an unresolved merge conflict".to_owned();
    } else if let Some((_, name)) = LOOK_ALIKES.iter().find(|(characters, _)| characters.contains(&at_fault)) {
        error.message = format!("{name} (U+{:04X}) is not allowed here", u32::from(at_fault));
    }
    error
}
