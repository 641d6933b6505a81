//! Stage 1: text to statements.
//!
//! The automaton is a crate of its own, since `canontra` reads LLI with it too.

use lli_syntax::Syntax;

use crate::{Error, Fault};

/// Reads a text whose lines end in a line feed alone.
pub fn parse(text: &str) -> Result<Syntax<'_>, Error> {
    lli_syntax::read(text)
        .map_err(|error| Error { at: Some(error.at), ..Error::new(Fault::Syntax, error.line, error.message) })
}
