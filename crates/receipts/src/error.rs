//! Why keys or receipts cannot be used.

use std::io;
use std::path::{Path, PathBuf};

use crate::PublicKey;

/// A result whose error is an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why keys or receipts cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {}", .0.display(), .1)]
    Io(PathBuf, #[source] io::Error),
    /// The user has no folder to keep them in.
    #[error("there is no home folder; set CANONTRA_HOME to an absolute path")]
    Homeless,
    /// What should be a key is not. Only its place is told, since the text may be a secret.
    #[error("{0}: expected an Ed25519 key, as 64 hex digits")]
    BadKey(String),
    /// A log or an exported file is not to be believed.
    #[error("{}:{line}: {fault}", file.display())]
    Refused {
        /// The segment, or the exported file.
        file: PathBuf,
        /// The line, from 1.
        line: usize,
        /// What is wrong there.
        fault: Fault,
    },
}

/// What is wrong with a line of a log or of an exported file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// It does not start as such a file does.
    #[error("this is not a file of receipts")]
    NotReceipts,
    /// It has a version that this build does not know.
    #[error("these receipts are in another version of the format; upgrade Canontra to read them")]
    Version,
    /// The line is not an entry.
    #[error("this entry is damaged")]
    Malformed,
    /// The line does not hold the hash of those before it.
    #[error("the chain is broken: an entry at or before this one was edited, moved or dropped")]
    Broken,
    /// A signature does not fit.
    #[error("this entry is not what was signed")]
    Forged,
    /// The chain was signed by a stranger.
    #[error("its signer is not trusted; if you know the key, run `canontra receipts trust {0}`")]
    Untrusted(PublicKey),
    /// The file stops where it may not.
    #[error("the file was cut short")]
    CutShort,
}

impl Error {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Error + use<'_> {
        move |error| Error::Io(path.to_owned(), error)
    }
}
