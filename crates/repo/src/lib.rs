//! The identity of a tree of files.
//!
//! A [`Repo`] lists one [`Version`] of its tree and reads it into a [`Snapshot`], through the cache. The
//! snapshot resolves into a graph, and has the tree's four tiers.

pub mod cache;
mod disk;
mod error;
mod git;
mod listing;
mod live;
mod merkle;
mod pair;
mod read;
mod settings;
mod snapshot;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use cache::{Cache, Key};
pub use error::{Error, Result};
use git::Git;
pub use listing::{Listing, Version, composed};
pub use live::{Change, LiveTree};
pub use pair::Pair;
pub use read::Purpose;
pub use settings::{Dependency, Patterns, Runner, Settings};
pub use snapshot::{Content, File, Problem, Snapshot, TreeTiers};

/// Told how many of how many bytes have been read. It is called from every worker.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// A folder, with its git repository and its cache if it has them.
#[derive(Debug)]
pub struct Repo {
    root: PathBuf,
    git: Git,
    cache: Option<Cache>,
}

/// A tree's tiers and the files that could not be parsed: all that a warm run needs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overview {
    /// The four tiers.
    pub tiers: TreeTiers,
    /// The source files that count by their bytes, and why.
    pub problems: Vec<Problem>,
}

impl Repo {
    /// Opens a folder, with no cache. Nothing outside it is read or written, but for git's own files.
    pub fn open(root: &Path) -> Result<Repo> {
        let failed = Error::reading(root);
        let root = root.canonicalize().and_then(|root| root.read_dir().map(|_| root)).map_err(failed)?;
        Ok(Repo { git: Git::at(&root), root, cache: None })
    }

    /// Uses the cache in the folder, if it can be used.
    pub fn with_cache(mut self) -> Repo {
        self.cache = Cache::open(&self.root);
        self
    }

    /// The folder, as an absolute path with no link in it.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A location inside the folder as a path from it, with `/`. [`composed`] gives the tree's name for that.
    pub fn path_of(&self, location: &Path) -> Option<Vec<u8>> {
        let parts: Vec<&[u8]> = location.strip_prefix(&self.root).ok()?.iter().map(OsStr::as_encoded_bytes).collect();
        Some(parts.join(&b'/')).filter(|path| !path.is_empty())
    }

    /// The top of the git work tree that the folder is in.
    pub fn work_tree(&self) -> Option<&Path> {
        self.git.work_tree()
    }

    /// The cache, if it is in use.
    pub fn cache(&self) -> Option<&Cache> {
        self.cache.as_ref()
    }

    /// Keeps in the cache only what the work tree needs.
    pub fn prune_cache(&mut self, progress: Progress) -> Result<()> {
        self.read(self.list(&Version::WorkTree, None)?, progress)?;
        let Some(cache) = &mut self.cache else { return Ok(()) };
        cache.prune().map_err(|error| Error::Read(cache.path(), error))
    }

    /// Lists the files of a version. Its own `canontra.toml` applies, unless `settings` are given.
    pub fn list(&self, version: &Version, settings: Option<&Settings>) -> Result<Listing> {
        listing::list(&self.root, &self.git, version, settings, &Vec::new)
    }

    /// Whether git knows a revision by a name.
    pub fn has_revision(&self, name: &str) -> Result<bool> {
        Ok(self.git.tree_of(name)?.is_some())
    }

    /// The last commits on the first-parent line of `HEAD`, newest first: each one's id, parent and subject.
    pub fn history(&self, count: usize) -> Result<Vec<[String; 3]>> {
        self.git.history(count)
    }

    /// The last commit that two revisions share.
    pub fn merge_base(&self, a: &str, b: &str) -> Result<String> {
        let found = self.git.merge_base(a, b);
        if let Ok(Some(commit)) = found {
            return Ok(commit);
        }
        for name in [a, b] {
            if !self.has_revision(name)? {
                return Err(Error::UnknownRevision(name.to_owned()));
            }
        }
        found.and(Err(Error::NoMergeBase(a.to_owned(), b.to_owned())))
    }

    /// Reads and fingerprints the listed files, on the current thread pool.
    pub fn read(&self, listing: Listing, progress: Progress) -> Result<Snapshot> {
        read::read(listing, self.cache(), progress)
    }

    /// The tiers of a version. If no file has changed since they were stored, no file is read.
    pub fn overview(&self, version: &Version, progress: Progress) -> Result<Overview> {
        let last_paths = || self.cache().and_then(|cache| cache.get(Key::last_paths())).unwrap_or_default();
        let listing = listing::list(&self.root, &self.git, version, None, &last_paths)?;
        let key = self.cache().and(listing.digest()).map(|listing| Key::about("overview", listing));
        if let Some(overview) = self.cache().zip(key).and_then(|(cache, key)| cache.get(key)) {
            return Ok(overview);
        }
        let [snapshot] = read::read_together([listing], Purpose::Identity, self.cache(), progress)?;
        let overview = Overview { tiers: snapshot.tiers(), problems: snapshot.problems() };
        if let Some((cache, key)) = self.cache().zip(key).filter(|_| snapshot.is_settled) {
            cache.put(key, &overview);
            if *version == Version::WorkTree {
                cache.put(
                    Key::last_paths(),
                    &Vec::from_iter(snapshot.files.iter().map(|file| file.entry.stored_path())),
                );
            }
        }
        rayon::spawn(move || drop(snapshot));
        Ok(overview)
    }

    /// What `work` makes of a snapshot's files, from the cache if it has been asked of the same files before.
    pub fn remembered<T: Serialize + DeserializeOwned>(
        &self,
        topic: &str,
        snapshot: &Snapshot,
        work: impl FnOnce(&Snapshot) -> T,
    ) -> T {
        let Some(cache) = self.cache() else { return work(snapshot) };
        let key = Key::about(topic, snapshot.digest());
        cache.get(key).unwrap_or_else(|| {
            let value = work(snapshot);
            cache.put(key, &value);
            value
        })
    }

    /// Stores what has been learned. The cache only saves time, so a failure to write it is no error.
    pub fn save(&mut self) {
        if let Some(cache) = &mut self.cache {
            let _ = cache.save();
        }
    }
}
