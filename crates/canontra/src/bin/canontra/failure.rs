//! How a run ends: its exit code, and what it says when it fails.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use canontra::SyntaxError;
use canontra_receipts::Error as ReceiptError;
use canontra_repo::Error;

use crate::output::{BAD, printable, printable_path};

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
            Failure::Receipts(ReceiptError::Refused { .. }) => (Outcome::Changed, String::new()),
            Failure::Usage(_)
            | Failure::Receipts(ReceiptError::BadKey(_))
            | Failure::Tree(Error::Settings(_) | Error::UnknownRevision(_) | Error::NoMergeBase(..)) => {
                (Outcome::BadUsage, String::new())
            }
            Failure::Syntax(_, error) => (Outcome::BadSyntax, excerpt(error)),
            Failure::Read(..)
            | Failure::Tree(_)
            | Failure::Receipts(_)
            | Failure::Limit(_)
            | Failure::Bug
            | Failure::Write(_) => (Outcome::Failed, String::new()),
        };
        let _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {}{place}", printable(&self.to_string()));
        outcome
    }
}

/// The faulty line, with a caret under the place. Of a long line, only the part round the place is shown.
fn excerpt(SyntaxError { line, column, source_line, .. }: &SyntaxError) -> String {
    const REACH: usize = 60;
    let at = *column as usize - 1;
    let shown = |skip: usize, take: usize| {
        printable(&source_line.chars().skip(skip).take(take).collect::<String>().replace('\t', "    ")).into_owned()
    };
    let (before, after) = (shown(at.saturating_sub(REACH), at.min(REACH)), shown(at, REACH));
    let (gutter, indent) = (line.to_string().len(), before.chars().count());
    format!("\n {line} | {before}{after}\n {:gutter$} | {:indent$}{BAD}^{BAD:#}", "", "")
}
