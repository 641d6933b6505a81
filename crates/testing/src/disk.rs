//! What the file system says of a file or a folder, short of its content.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::{Error, Result};

/// A file this young could change again within one tick of its file system's clock.
const SETTLING: Duration = Duration::from_secs(2);

/// What changes whenever a file is written, even if it is then put back as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    size: u64,
    modified: SystemTime,
    changed: SystemTime,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Stamp {
        let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            SystemTime::UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32)
        };
        #[cfg(not(unix))]
        let changed = modified;
        Stamp { size: metadata.len(), modified, changed }
    }

    /// Whether it may have been put in place later than its time says, by more than an editor takes to save it.
    pub fn is_backdated(&self) -> bool {
        self.changed.duration_since(self.modified).is_ok_and(|gap| gap > Duration::from_millis(50))
    }

    pub fn is_settled(&self) -> bool {
        self.changed.elapsed().is_ok_and(|age| age > SETTLING)
    }
}

/// Whether a folder is a build cache, such as Cargo's `target`, or a virtual environment.
pub(crate) fn is_cache(folder: &Path) -> bool {
    ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| folder.join(mark).exists())
}

/// Whether its owner may run a file. That is the one bit that git keeps.
#[cfg_attr(not(unix), expect(unused_variables))]
pub(crate) fn is_executable(metadata: &Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0;
    #[cfg(not(unix))]
    false
}

/// The names and paths of what a folder holds. A folder that is not there holds nothing.
pub(crate) fn entries(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let named = |entry: std::fs::DirEntry| (entry.file_name().to_string_lossy().into_owned(), entry.path());
    let all = folder.read_dir().and_then(|entries| entries.map(|entry| entry.map(named)).collect());
    let mut all: Vec<_> = all.map_err(Error::reading(folder))?;
    all.sort();
    Ok(all)
}
