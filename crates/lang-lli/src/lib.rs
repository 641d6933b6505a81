//! Canontra's LLI front end. It reads a file with the compiler's own automaton, and checks no shapes.

mod interface;
pub mod kinds;
mod lower;

use canontra_ir::source::{LoneCr, decode};
use canontra_ir::{Builder, Dialect, Language, SyntaxError};
pub use lli_syntax::Kind as Statement;

static LLI: Language = Language { name: "lli", kinds: kinds::KINDS, decode: |source| decode(source, LoneCr::EndsLine) };

/// The dialects that this front end reads.
pub static DIALECTS: &[Dialect] = &[Dialect { name: "lli", language: &LLI, suffixes: &[".lli"], lower }];

fn lower(source: &[u8], builder: &mut Builder) -> Result<(), SyntaxError> {
    let text = (LLI.decode)(source)?;
    builder.index_lines(&text);
    let syntax = lli_syntax::read(&text).map_err(|error| SyntaxError::at(&text, error.at, error.message))?;
    lower::file(&syntax, builder);
    Ok(())
}
