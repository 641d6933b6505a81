//! The identity of a tree of files.

mod merkle;
mod walk;

use std::cmp::Reverse;
use std::io;
use std::path::{Path, PathBuf};

use canontra_engine::{Dialect, Digest, Fingerprinter, Fingerprints, MOST_BYTES, SyntaxError};
use rayon::prelude::*;

use walk::Found;

/// A file or folder that could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {source}", path.display())]
pub struct Error {
    /// Its path.
    pub path: PathBuf,
    /// The cause.
    pub source: io::Error,
}

/// Every file of a tree.
#[derive(Debug)]
pub struct Snapshot {
    /// The files, sorted by path.
    pub files: Vec<File>,
}

/// One file of a tree.
#[derive(Debug)]
pub struct File {
    /// Its path from the root, with `/`, in NFC.
    pub path: Vec<u8>,
    /// What is known of it.
    pub content: Content,
}

/// What is known of a file.
#[derive(Debug)]
pub enum Content {
    /// Source code.
    Parsed(Dialect, Box<Fingerprints>),
    /// Source code with a syntax error.
    Unparsed(Digest, SyntaxError),
    /// Source code that is too large to parse.
    Skipped(Digest),
    /// Anything else.
    Opaque(Digest),
    /// A symbolic link, by the digest of its target's text.
    Link(Digest),
}

impl Snapshot {
    /// Reads and fingerprints a tree on the current thread pool.
    pub fn read(root: &Path) -> Result<Snapshot, Error> {
        let mut found = walk::files(root)?;
        // The largest files start first, so that no worker ends alone with one.
        found.sort_by_key(|file| Reverse(file.size));
        let files = found.into_iter().par_bridge().map_init(Fingerprinter::new, |fingerprinter, file| {
            let content = read(fingerprinter, &file).map_err(|source| Error { path: file.location, source })?;
            Ok(File { path: file.path, content })
        });
        let mut files = files.collect::<Result<Vec<File>, Error>>()?;
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Snapshot { files })
    }

    /// The Merkle root of the files.
    pub fn root(&self) -> Digest {
        merkle::root(&self.files)
    }
}

fn read(fingerprinter: &mut Fingerprinter, file: &Found) -> io::Result<Content> {
    if file.is_link {
        return Ok(Content::Link(Digest::of(file.location.read_link()?.as_os_str().as_encoded_bytes())));
    }
    let bytes_digest = || Digest::of_reader(std::fs::File::open(&file.location)?);
    let Some(dialect) = Dialect::for_name(&file.path) else { return bytes_digest().map(Content::Opaque) };
    if file.size > MOST_BYTES {
        return bytes_digest().map(Content::Skipped);
    }
    let source = std::fs::read(&file.location)?;
    Ok(match fingerprinter.analyze(&source, dialect) {
        Ok(analyzed) => Content::Parsed(dialect, Box::new(analyzed.fingerprints)),
        Err(error) => Content::Unparsed(Digest::of(&source), error),
    })
}
