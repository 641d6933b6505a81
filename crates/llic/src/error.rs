//! Why the host fails.

use std::io;
use std::path::{Path, PathBuf};

use canontra_engine::SyntaxError;
use lli_compiler::Fault;

/// A result whose error is an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why the host fails.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The compiler refuses a source.
    #[error("{}:{place}", path.display())]
    Source {
        /// The file.
        path: PathBuf,
        /// The kind of error.
        fault: Fault,
        /// Where it is, and what is wrong.
        place: SyntaxError,
    },
    /// An image, a model or some weights are refused.
    #[error("{0}")]
    Refused(String),
    /// The verifier refuses an image.
    #[error("the image is refused: {0}")]
    Unverified(#[from] lli_verifier::Refusal),
    /// A program stopped before its end.
    #[error(transparent)]
    Trap(#[from] lli_machine::Trap),
    /// What was asked for does not fit the program.
    #[error("{0}")]
    Usage(String),
    /// A file is not in the format that it should be in.
    #[error("{}: {}", .0.display(), .1)]
    Format(PathBuf, String),
    /// A file could not be read or written.
    #[error("{}: {}", .0.display(), .1)]
    File(PathBuf, #[source] io::Error),
    /// The keys or the log cannot be used.
    #[error(transparent)]
    Receipts(#[from] canontra_receipts::Error),
    /// The system failed in some other way.
    #[error(transparent)]
    System(#[from] io::Error),
}

impl Error {
    /// For a failure to read or write a file.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |error| Error::File(path.to_owned(), error)
    }

    pub(crate) fn format<E: ToString>(path: &Path) -> impl FnOnce(E) -> Error {
        move |error| Error::Format(path.to_owned(), error.to_string())
    }
}
