//! Canontra's JavaScript and TypeScript front end.
//!
//! A file goes through four steps. `parse` runs oxc. `lower` walks its AST once and builds the tree.
//! `symbols` and `commonjs` then edit the top level of that tree to say what is declared and what is
//! public. Last, `pragma` adds the comments that are code.

pub mod bits;
mod commonjs;
mod depth;
pub mod kinds;
mod lower;
pub mod operators;
mod order;
mod parse;
mod pragma;
mod symbols;

use canontra_ir::{Dialect, Language};
use oxc_span::SourceType;
pub use symbols::WHOLE_MODULE;

static JAVASCRIPT: Language = Language { name: "javascript", kinds: kinds::KINDS, decode: parse::decode };
static TYPESCRIPT: Language = Language { name: "typescript", kinds: kinds::KINDS, decode: parse::decode };

macro_rules! dialect {
    ($language:ident, $name:literal, $source_type:expr) => {
        Dialect {
            name: $name,
            language: &$language,
            suffixes: &[concat!(".", $name)],
            lower: |source, builder| parse::parse_and_lower(source, $source_type, builder),
        }
    };
}

/// The dialects that this front end reads.
pub static DIALECTS: &[Dialect] = &[
    dialect!(JAVASCRIPT, "js", SourceType::unambiguous().with_jsx(true)),
    dialect!(JAVASCRIPT, "jsx", SourceType::unambiguous().with_jsx(true)),
    dialect!(JAVASCRIPT, "mjs", SourceType::mjs().with_jsx(true)),
    dialect!(JAVASCRIPT, "cjs", SourceType::cjs().with_jsx(true)),
    dialect!(TYPESCRIPT, "ts", SourceType::ts()),
    dialect!(TYPESCRIPT, "tsx", SourceType::tsx()),
    dialect!(TYPESCRIPT, "mts", SourceType::ts().with_module(true)),
    dialect!(TYPESCRIPT, "cts", SourceType::ts()),
    dialect!(TYPESCRIPT, "d.ts", SourceType::d_ts()),
    dialect!(TYPESCRIPT, "d.mts", SourceType::d_ts()),
    dialect!(TYPESCRIPT, "d.cts", SourceType::d_ts()),
];
