//! Finds the files of a tree.

use std::io;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use unicode_normalization::UnicodeNormalization;

use crate::Error;

pub(crate) struct Found {
    pub path: Vec<u8>,
    pub location: PathBuf,
    pub size: u64,
    pub is_link: bool,
}

pub(crate) fn files(root: &Path) -> Result<Vec<Found>, Error> {
    root.read_dir().map_err(|source| Error { path: root.to_owned(), source })?;
    let failed = |error| Error { path: root.to_owned(), source: io::Error::other(error) };
    let walk = WalkBuilder::new(root)
        .hidden(false)
        .require_git(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .build();
    let mut found = Vec::new();
    for entry in walk {
        let entry = entry.map_err(failed)?;
        if entry.file_type().is_some_and(|kind| kind.is_file() || kind.is_symlink()) && entry.depth() > 0 {
            let names =
                entry.path().strip_prefix(root).unwrap_or(entry.path()).iter().map(|name| match name.to_str() {
                    Some(text) => text.nfc().collect::<String>().into_bytes(),
                    None => name.as_encoded_bytes().to_vec(),
                });
            let path = names.collect::<Vec<_>>().join(&b'/');
            let (size, is_link) = (entry.metadata().map_err(failed)?.len(), entry.path_is_symlink());
            found.push(Found { path, size, is_link, location: entry.into_path() });
        }
    }
    Ok(found)
}
