//! How a run ends: its exit code, and what it says when it fails.

use std::io;
use std::path::{Path, PathBuf};

use canontra::SyntaxError;
use canontra_receipts::Error as ReceiptError;
use canontra_repo::Error;

use crate::output::{complain, printable_path};

/// The exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Done = 0,
    Changed = 1,
    BadUsage = 2,
    BadSyntax = 3,
    Failed = 4,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Usage(String),
    #[error("{}:{}", printable_path(.0), .1)]
    Syntax(PathBuf, SyntaxError),
    #[error("{}: {}", printable_path(.0), .1)]
    Read(PathBuf, io::Error),
    #[error(transparent)]
    Tree(#[from] Error),
    #[error(transparent)]
    Receipts(#[from] ReceiptError),
    #[error("{0}")]
    Limit(String),
    #[error("this is a bug in Canontra")]
    Bug,
    #[error("cannot write the output: {0}")]
    Write(#[from] io::Error),
}

impl Failure {
    pub fn reading(path: &Path) -> impl FnOnce(io::Error) -> Failure {
        move |error| Failure::Read(path.to_owned(), error)
    }

    /// Says what went wrong on standard error, and returns the exit code.
    pub fn report(&self) -> Outcome {
        let (outcome, place) = match self {
            // The reader has all that it wants.
            Failure::Write(error) if error.kind() == io::ErrorKind::BrokenPipe => return Outcome::Done,
            Failure::Receipts(ReceiptError::Refused { .. }) => (Outcome::Changed, None),
            Failure::Usage(_)
            | Failure::Receipts(ReceiptError::BadKey(_) | ReceiptError::Homeless)
            | Failure::Tree(Error::Settings(_) | Error::UnknownRevision(_) | Error::NoMergeBase(..)) => {
                (Outcome::BadUsage, None)
            }
            Failure::Syntax(_, error) => (Outcome::BadSyntax, Some(error)),
            Failure::Read(..)
            | Failure::Tree(_)
            | Failure::Receipts(_)
            | Failure::Limit(_)
            | Failure::Bug
            | Failure::Write(_) => (Outcome::Failed, None),
        };
        complain(self, place);
        outcome
    }
}
