//! Two versions of a tree, read only as far as they differ.
//!
//! Both are read under the old one's settings, so that a change cannot exclude itself.

use std::path::{Path, PathBuf};

use canontra_graph::Graph;
use rayon::prelude::*;

use crate::cache::Cache;
use crate::listing::changes::{self, Changes, Untouched};
use crate::listing::{Entry, Origin};
use crate::{Error, Listing, Progress, Purpose, Repo, Result, Settings, Snapshot, Version, read};

/// An old and a new version of a tree.
#[derive(Debug)]
pub struct Pair {
    /// The old version's files that may differ, and after [`Pair::complete`] all of them.
    pub old: Snapshot,
    /// The new version's, likewise.
    pub new: Snapshot,
    /// The files that are the same in both, until they are read.
    shared: Vec<Entry>,
    /// More of those, which have not even been looked at.
    untouched: Option<Untouched>,
}

impl Pair {
    /// Two versions of one repository. Against the work tree, what git reports unchanged is unchanged.
    pub fn of_versions(
        repo: &Repo,
        old: &Version,
        new: &Version,
        purpose: Purpose,
        progress: Progress,
    ) -> Result<Pair> {
        if let (Version::Revision(revision), Version::WorkTree) = (old, new) {
            let Changes { old, new, untouched, paths } = Changes::since(&repo.root, &repo.git, revision)?;
            return Pair::read(old, new, Some(untouched), Some(repo), purpose, progress, |_, entry| {
                changes::is_unchanged(&paths, entry)
            });
        }
        // Each mostly waits for git, so they do not share a thread.
        let (old, new) = std::thread::scope(|scope| {
            let old = scope.spawn(|| repo.list(old, None).inspect(Listing::get_ready));
            let new = repo.list(new, Some(&Settings::default()));
            (old.join().expect("listing does not panic"), new)
        });
        Pair::read(old?, new?, None, Some(repo), purpose, progress, |a, b| match (&a.origin, &b.origin) {
            (Origin::Blob { id, is_link, .. }, Origin::Blob { id: other, is_link: also, .. }) => {
                (id, is_link) == (other, also)
            }
            _ => false,
        })
    }

    /// The work trees of two folders, for a comparison.
    pub fn of_folders(old: &Repo, new: &Repo, progress: Progress) -> Result<Pair> {
        let (a, b) = rayon::join(
            || old.list(&Version::WorkTree, None),
            || new.list(&Version::WorkTree, Some(&Settings::default())),
        );
        Pair::read(a?, b?, None, None, Purpose::Identity, progress, |a, b| match (&a.origin, &b.origin) {
            (Origin::Disk { size, .. }, Origin::Disk { size: other, .. }) if size == other => {
                matches!((a.bytes(old.root()), b.bytes(new.root())), (Ok(Some(a)), Ok(Some(b))) if a == b)
            }
            _ => false,
        })
    }

    /// Two files, each as a tree of its own. A name's extension gives the file's language.
    pub fn of_files(old: (&Path, Vec<u8>), new: (&Path, Vec<u8>)) -> Result<Pair> {
        let snapshot = |(name, bytes): (&Path, Vec<u8>)| {
            let name = name
                .file_name()
                .ok_or_else(|| Error::refused(name.as_os_str().as_encoded_bytes(), "it names no file"))?;
            let entries = vec![Entry::new(name.as_encoded_bytes().to_vec(), Origin::Memory(bytes.into()))];
            read::read(Listing { settings: Settings::default(), root: PathBuf::new(), entries }, None, &|_, _| {})
        };
        Ok(Pair { old: snapshot(old)?, new: snapshot(new)?, shared: Vec::new(), untouched: None })
    }

    fn read(
        mut old: Listing,
        mut new: Listing,
        untouched: Option<Untouched>,
        repo: Option<&Repo>,
        purpose: Purpose,
        progress: Progress,
        is_same: impl Fn(&Entry, &Entry) -> bool + Sync,
    ) -> Result<Pair> {
        new.settings = old.settings.clone();
        new.entries.retain(|entry| !old.settings.excludes(&entry.path));
        let twin = |entry: &Entry| {
            let first = old.entries.partition_point(|other| other.path < entry.path);
            let namesakes = old.entries[first..].iter().take_while(|other| other.path == entry.path);
            let found = namesakes.zip(first..).find(|(other, _)| other.stored_path() == entry.stored_path());
            found.filter(|(other, _)| is_same(other, entry)).map(|(_, place)| place)
        };
        let twins: Vec<Option<usize>> = new.entries.par_iter().with_min_len(32).map(twin).collect();
        let mut is_shared = vec![false; old.entries.len()];
        twins.iter().flatten().for_each(|&place| is_shared[place] = true);
        let (mut twins, mut is_shared) = (twins.into_iter(), is_shared.into_iter());
        let shared: Vec<Entry> = new.entries.extract_if(.., |_| twins.next().flatten().is_some()).collect();
        old.entries.retain(|_| is_shared.next() == Some(false));

        let count = old.entries.len() + new.entries.len();
        if count < read::FEW_FILES {
            let (old, new) = rayon::join(|| read::read(old, None, progress), || read::read(new, None, progress));
            return Ok(Pair { old: old?, new: new?, shared, untouched });
        }
        // A small part of a tree is read sooner than the cache is.
        let all = shared.len() + untouched.as_ref().map_or(0, Untouched::count);
        let cache = repo.and_then(Repo::cache).filter(|_| count >= all / 64);
        let [old, new] = read::read_together([old, new], purpose, cache, progress)?;
        Ok(Pair { old, new, shared, untouched })
    }

    /// The paths of the files that are the same in both and have not been read.
    pub fn unread_paths(&self) -> impl Iterator<Item = &[u8]> {
        self.shared.iter().map(|entry| &entry.path[..]).chain(self.untouched.iter().flat_map(Untouched::paths))
    }

    /// Reads the files that are the same in both, once, through the cache of the new one's `repo`.
    pub fn complete(&mut self, repo: Option<&Repo>, progress: Progress) -> Result<()> {
        let (settings, root) = (self.new.settings.clone(), self.new.root.clone());
        let entries = std::mem::take(&mut self.shared);
        let cache = repo.and_then(Repo::cache);
        let listing = match self.untouched.take() {
            Some(untouched) => rayon::join(|| untouched.list(&root, settings, entries), || cache.map(Cache::load)).0?,
            None if entries.is_empty() => return Ok(()),
            None => Listing { settings, root, entries },
        };
        let purpose = if self.new.has_hints { Purpose::All } else { Purpose::Identity };
        let [Snapshot { files: shared, .. }] = read::read_together([listing], purpose, cache, progress)?;
        for (snapshot, files) in [(&mut self.old, shared.clone()), (&mut self.new, shared)] {
            snapshot.files.extend(files);
            snapshot.files.sort_by(|a, b| a.entry.order().cmp(&b.entry.order()));
        }
        Ok(())
    }

    /// Resolves both versions, for as long as `work` runs. The old one's resolution is kept in the cache of `repo`.
    pub fn with_graphs<T>(&self, repo: Option<&Repo>, work: impl FnOnce(&Graph, &Graph) -> T) -> T {
        let resolve = |old: &Snapshot| old.with_graph(|graph| graph.resolution.clone());
        let resolution =
            repo.map_or_else(|| resolve(&self.old), |repo| repo.remembered("resolution", &self.old, resolve));
        self.old.with_sources(|old| {
            self.new.with_sources(|new| {
                let carry = |sources, edited: Option<Vec<_>>| {
                    let graph = edited.and_then(|edited| Graph::after_edits(sources, old, resolution.clone(), &edited));
                    graph.unwrap_or_else(|| Graph::resolve(sources))
                };
                let edited = self.new.edited_since(&self.old);
                let (old, new) = rayon::join(|| carry(old, Some(Vec::new())), || carry(new, edited));
                work(&old, &new)
            })
        })
    }
}
