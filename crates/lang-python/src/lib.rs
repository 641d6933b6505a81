//! Canontra's Python front end.
//!
//! Ruff's parser reads the file, and one walk of its syntax tree lowers it. What depends on the whole
//! file is then settled by editing the drafts: which names are the standard ones, which annotations
//! are unions, which docstrings stay, and which locals the program can see by name.

mod comments;
mod decode;
mod definition;
mod docstring;
mod exports;
mod expression;
mod handed;
mod imports;
pub mod kinds;
mod literal;
mod lower;
mod names;
mod order;
mod origins;
mod parse;
mod pattern;
mod reflection;
mod statement;
mod types;

use canontra_ir::{Builder, Dialect, Language, SyntaxError};

use crate::lower::{FileKind, Lowerer};

static PYTHON: Language = Language { name: "python", kinds: kinds::KINDS, decode: decode::decode };

/// The dialects that this front end reads.
pub static DIALECTS: &[Dialect] = &[
    Dialect {
        name: "python",
        language: &PYTHON,
        suffixes: &[".py"],
        lower: |source, builder| lower(source, FileKind::Program, builder),
    },
    Dialect {
        name: "python-stub",
        language: &PYTHON,
        suffixes: &[".pyi"],
        lower: |source, builder| lower(source, FileKind::Stub, builder),
    },
];

fn lower(source: &[u8], file_kind: FileKind, builder: &mut Builder) -> Result<(), SyntaxError> {
    let text = decode::decode(source)?;
    let parsed = parse::parse(&text)?;
    builder.index_lines(&text);
    let mut lowerer = Lowerer::new(&text, parsed.tokens(), file_kind, builder);
    lowerer.module(source, parsed.syntax());
    let (longest_chain, error) = (lowerer.longest_chain, lowerer.error);
    parse::discard(parsed, longest_chain);
    error.map_or(Ok(()), Err)
}
