//! Canontra's Go front end: a recursive descent parser that builds the flat tree directly.
//!
//! It accepts the grammar that `go/parser` does. Types and expressions share their kinds, since the
//! grammar often cannot tell them apart.

mod comments;
mod constraints;
mod declarations;
mod expressions;
mod file;
mod functions;
pub mod kinds;
mod lexer;
mod literals;
mod parameters;
mod parser;
mod statements;
mod structs;
mod token;
mod types;
mod values;

use canontra_ir::source::{LoneCr, decode};
use canontra_ir::{Builder, Dialect, Language, SyntaxError};
pub use token::Token;

static GO: Language = Language { name: "go", kinds: kinds::KINDS, decode: |source| decode(source, LoneCr::Stays) };

/// The dialects that this front end reads.
pub static DIALECTS: &[Dialect] = &[Dialect { name: "go", language: &GO, suffixes: &[".go"], lower }];

fn lower(source: &[u8], builder: &mut Builder) -> Result<(), SyntaxError> {
    let text = (GO.decode)(source)?;
    builder.index_lines(&text);
    // Go forbids these two everywhere, in comments and strings too.
    if let Some(at) = memchr::memchr(0, text.as_bytes()) {
        return Err(SyntaxError::at(&text, at, "a NUL character is not allowed"));
    }
    if let Some(at) = memchr::memmem::find(text.as_bytes(), canontra_ir::source::BOM) {
        return Err(SyntaxError::at(&text, at, "a byte-order mark is allowed only at the start"));
    }
    parser::Parser::new(&text, builder).file().map_err(|fault| SyntaxError::at(&text, fault.at as usize, fault.message))
}
