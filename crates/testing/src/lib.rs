//! Runs the tests that have no receipt.
//!
//! A [`Survey`] gives each test file and build check of a work tree a key, from its reach key and the conditions
//! that it would run under. A [`History`] says which keys have passed, and why the others have not. [`run`] starts
//! the runners and reads their reports, and a second survey shows whether the inputs held still meanwhile.

mod conditions;
mod contents;
mod disk;
mod history;
mod invocation;
mod launcher;
mod outputs;
mod run;
mod runners;
mod survey;
mod variables;

use std::io;
use std::path::{Path, PathBuf};

pub use history::{History, Reason, Status};
pub use run::{Fate, Results, run};
pub use survey::{Item, Survey};

/// A result whose error is an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why tests could not be surveyed or started. A test that fails is no such reason.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {}", .0.display(), .1)]
    File(PathBuf, #[source] io::Error),
    /// A program could not be started, or did not answer a question.
    #[error("cannot run `{0}`: {1}")]
    Program(String, String),
    /// The user's command fits no test.
    #[error("{0}")]
    Command(String),
}

impl Error {
    fn reading(path: &Path) -> impl FnOnce(io::Error) -> Error + use<'_> {
        move |error| Error::File(path.to_owned(), error)
    }
}
