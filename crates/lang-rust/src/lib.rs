//! Canontra's Rust front end.
//!
//! `lexer` splits the file into tokens, `syntax` runs rust-analyzer's parser over them, and `lower`
//! turns its result into the tree. The parser never sees the inside of a macro call or an attribute:
//! the lowering decides whether those tokens are code, and has them parsed if they are.

pub mod kinds;
mod lexer;
mod literal;
mod lower;
mod standard;
mod syntax;

use std::cell::RefCell;

use canontra_ir::source::{self, LoneCr};
use canontra_ir::{Builder, Dialect, Language, SyntaxError};

use crate::lexer::{Token, Tokens};
pub use crate::standard::is_prelude_macro;
use crate::syntax::Syntax;

static RUST: Language =
    Language { name: "rust", kinds: kinds::KINDS, decode: |bytes| source::decode(bytes, LoneCr::Stays) };

/// The dialects that this front end reads. One serves every edition.
pub static DIALECTS: &[Dialect] = &[Dialect { name: "rust", language: &RUST, suffixes: &[".rs"], lower }];

thread_local! {
    static BUFFERS: RefCell<(Vec<Token>, Syntax)> = RefCell::default();
}

fn lower(bytes: &[u8], builder: &mut Builder) -> Result<(), SyntaxError> {
    let text = (RUST.decode)(bytes)?;
    builder.index_lines(&text);
    BUFFERS.with_borrow_mut(|(list, syntax)| {
        let header = lexer::lex(&text, list)?;
        let tokens = Tokens { text: &text, list };
        let root = syntax.parse_file(tokens, header.edition)?;
        let shebang = source::shebang(bytes).filter(|_| header.has_shebang);
        lower::lower_file(tokens, syntax, root, [shebang, header.frontmatter.map(str::as_bytes)], builder);
        Ok(())
    })
}
