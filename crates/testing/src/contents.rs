//! Digests of what lies outside the tree: installed packages and build output.
//!
//! They go by content, since a package can be patched or linked without a new version. Reading `node_modules`
//! is slow, so each digest is remembered under the sizes and times of its files.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use canontra_engine::Digest;
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use crate::disk::{Stamp, is_cache, is_executable};
use crate::{Error, Result};

/// What tools write into a package as they use it, and what only says where or how it was installed.
const INCIDENTAL: [&str; 9] =
    ["__pycache__", ".git", ".cache", ".bin", ".DS_Store", "RECORD", "INSTALLER", "REQUESTED", "direct_url.json"];

/// For each place, the digest of its files' stamps and that of their content.
type Remembered = BTreeMap<PathBuf, (Digest, Digest)>;

pub(crate) struct Contents {
    file: PathBuf,
    remembered: Remembered,
    /// What has been looked at since it was opened, so that no place is walked twice. Young files have no stamps.
    seen: Mutex<Remembered>,
}

impl Contents {
    /// Loads what is remembered for the tree at a root.
    pub fn open(user_folder: &Path, root: &Path) -> Contents {
        let file = user_folder.join("digests").join(Digest::of(root.as_os_str().as_encoded_bytes()).to_string());
        let remembered = std::fs::read(&file).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok());
        Contents { file, remembered: remembered.unwrap_or_default(), seen: Mutex::default() }
    }

    /// It only saves time, so a failure to write it is no error.
    pub fn save(self) {
        let seen = self.seen.into_inner().unwrap_or_default();
        if seen.iter().any(|(place, digests)| self.remembered.get(place) != Some(digests))
            && let Ok(bytes) = postcard::to_stdvec(&seen)
        {
            let _ = canontra_home::replace(&self.file, &bytes);
        }
    }

    /// The digest of a file, or of all that a folder holds.
    pub fn digest(&self, place: &Path) -> Result<Digest> {
        self.try_digest(place).map_err(Error::reading(place))
    }

    fn try_digest(&self, place: &Path) -> io::Result<Digest> {
        let seen = || self.seen.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if let Some(&(_, digest)) = seen().get(place) {
            return Ok(digest);
        }
        let counts = |entry: &DirEntry| {
            let is_incidental = INCIDENTAL.iter().any(|name| entry.file_name() == *name);
            entry.depth() == 0 || !(is_incidental || entry.file_type().is_dir() && is_cache(entry.path()))
        };
        let (mut files, mut stamps, mut is_settled) = (Vec::new(), Vec::new(), true);
        for entry in WalkDir::new(place).sort_by_file_name().into_iter().filter_entry(counts) {
            let entry = entry?;
            let metadata = if entry.depth() == 0 { place.metadata()? } else { entry.metadata()? };
            if metadata.is_file() || metadata.is_symlink() {
                let stamp = Stamp::of(&metadata);
                is_settled &= stamp.is_settled();
                stamps.extend(format!("{:?} {stamp:?}\n", entry.path()).bytes());
                files.push((entry.into_path(), metadata));
            }
        }
        let stamps = Digest::of(&stamps);
        let known = self.remembered.get(place).copied().filter(|known| known.0 == stamps);
        let digest = known.map_or_else(|| read(place, &files), |(_, digest)| Ok(digest))?;
        seen().insert(place.to_owned(), (if is_settled { stamps } else { Digest::default() }, digest));
        Ok(digest)
    }
}

fn read(place: &Path, files: &[(PathBuf, Metadata)]) -> io::Result<Digest> {
    let line = |(path, metadata): &(PathBuf, Metadata)| {
        let content = match metadata.is_symlink() {
            true => Digest::of(path.read_link()?.as_os_str().as_encoded_bytes()),
            false => Digest::of_reader(File::open(path)?)?,
        };
        Ok(format!("{:?} {} {content}\n", path.strip_prefix(place).unwrap_or(path), is_executable(metadata)))
    };
    Ok(Digest::of(files.par_iter().map(line).collect::<io::Result<String>>()?.as_bytes()))
}
