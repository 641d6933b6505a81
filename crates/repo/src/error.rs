//! Why a tree has no identity.

use std::io;
use std::path::{Path, PathBuf};

/// A result whose error is an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why a tree could not be read. A syntax error in one of its files is no such reason.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or folder could not be read, so any digest might hide a change.
    #[error("{}: {}", .0.display(), .1)]
    Read(PathBuf, #[source] io::Error),
    /// A path breaks a limit, or would lead outside the root.
    #[error("{path}: {reason}")]
    Refused {
        /// The path, from the root.
        path: String,
        /// The rule that it breaks.
        reason: &'static str,
    },
    /// `canontra.toml` is not valid.
    #[error("canontra.toml: {0}")]
    Settings(String),
    /// No revision has this name.
    #[error("`{0}` is no revision of this repository; in a shallow clone, `git fetch` it first")]
    UnknownRevision(String),
    /// Two revisions have no commit in common, as far as this clone goes back.
    #[error(
        "`{0}` and `{1}` have no merge base here; in a shallow clone, run `git fetch --unshallow` \
         (in GitHub Actions, check out with `fetch-depth: 0`)"
    )]
    NoMergeBase(String, String),
    /// git could not be run, or failed.
    #[error("git: {0}")]
    Git(String),
}

impl Error {
    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Error + use<'_> {
        move |error| Error::Read(path.to_owned(), error)
    }

    pub(crate) fn refused(path: &[u8], reason: &'static str) -> Error {
        Error::Refused { path: String::from_utf8_lossy(path).into_owned(), reason }
    }
}
