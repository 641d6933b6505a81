//! LLI's grammar, as a table-driven automaton.
//!
//! One table holds two sets of states. The first reads bytes and gives tokens ([`lexicon`]). The second
//! reads those, tags each with its role, and ends statements ([`grammar`]). [`read`] only follows the
//! table, and so does the compiler that is written in LLI.

pub mod automaton;
pub mod grammar;
pub mod lexicon;
mod read;

pub use grammar::{Kind, Role};
pub use lexicon::Token;
pub use read::{Error, Field, Literal, Statement, Syntax, groups, read};
