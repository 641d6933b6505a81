//! Two versions of a tree, read only as far as they differ.
//!
//! Both are read under the old one's settings, so that a change cannot exclude itself.

mod on_demand;

use std::path::{Path, PathBuf};

use canontra_engine::Digest;
use canontra_graph::{Graph, Resolution, Sources};
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cache::{Cache, Key};
use crate::listing::changes::{self, Base, Changes, Untouched};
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
    old_name: Option<OldName>,
}

/// What stands for all of the old version's files, before they are read.
#[derive(Debug)]
enum OldName {
    Listing(Digest),
    Base(Base),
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
            let Changes { old, new, untouched, base, paths } = Changes::since(&repo.root, &repo.git, revision)?;
            let is_same = |_: &Entry, entry: &Entry| changes::is_unchanged(&paths, entry);
            let pair = Pair::read(old, new, Some(untouched), Some(repo), purpose, progress, is_same)?;
            return Ok(Pair { old_name: Some(OldName::Base(base)), ..pair });
        }
        // Each mostly waits for git, so they do not share a thread.
        let (old, new) = std::thread::scope(|scope| {
            let old = scope.spawn(|| repo.list(old, None).inspect(Listing::get_ready));
            let new = repo.list(new, Some(&Settings::default()));
            (old.join().expect("listing does not panic"), new)
        });
        let is_same = |a: &Entry, b: &Entry| match (&a.origin, &b.origin) {
            (Origin::Blob { id, is_link, .. }, Origin::Blob { id: other, is_link: also, .. }) => {
                (id, is_link) == (other, also)
            }
            _ => false,
        };
        let old = old?;
        let old_name = old.digest().map(OldName::Listing);
        Ok(Pair { old_name, ..Pair::read(old, new?, None, Some(repo), purpose, progress, is_same)? })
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
        Ok(Pair { old: snapshot(old)?, new: snapshot(new)?, shared: Vec::new(), untouched: None, old_name: None })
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
            return Ok(Pair { old: old?, new: new?, shared, untouched, old_name: None });
        }
        // A small part of a tree is read sooner than the cache is.
        let all = shared.len() + untouched.as_ref().map_or(0, Untouched::count);
        let cache = repo.and_then(Repo::cache).filter(|_| count >= all / 64);
        let [old, new] = read::read_together([old, new], purpose, cache, progress)?;
        Ok(Pair { old, new, shared, untouched, old_name: None })
    }

    /// The paths of the files that are the same in both and have not been read.
    pub fn unread_paths(&self) -> impl Iterator<Item = &[u8]> {
        let untouched = self.untouched.iter().flat_map(Untouched::rows).map(|(row, _)| row.path);
        self.shared.iter().map(|entry| &entry.path[..]).chain(untouched)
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
        let [Snapshot { files: shared, is_settled, .. }] = read::read_together([listing], purpose, cache, progress)?;
        for (snapshot, files) in [(&mut self.old, shared.clone()), (&mut self.new, shared)] {
            snapshot.is_settled &= is_settled;
            snapshot.files.extend(files);
            snapshot.files.sort_by(|a, b| a.entry.order().cmp(&b.entry.order()));
        }
        Ok(())
    }

    /// What `work` makes of all the old version's files. Unless the cache of `repo` has that, the pair is completed.
    pub fn remembered_of_old<T: Serialize + DeserializeOwned>(
        &mut self,
        topic: &str,
        repo: Option<&Repo>,
        progress: Progress,
        work: impl FnOnce(&Sources) -> T,
    ) -> Result<T> {
        let place = repo.and_then(Repo::cache).and_then(|cache| {
            let files = match self.old_name.as_ref()? {
                OldName::Listing(digest) => *digest,
                OldName::Base(base) => base.digest()?,
            };
            Some((cache, Key::about(topic, files)))
        });
        if let Some(value) = place.and_then(|(cache, key)| cache.get(key)) {
            return Ok(value);
        }
        self.complete(repo, progress)?;
        let has_moved = || matches!(&self.old_name, Some(OldName::Base(base)) if !base.still_holds());
        let value = self.old.with_sources(work);
        if let Some((cache, key)) = place.filter(|_| self.old.is_settled && !has_moved()) {
            cache.put(key, &value);
        }
        Ok(value)
    }

    /// Resolves both versions, for as long as `work` runs. The old one's resolution is kept in the cache of `repo`.
    pub fn with_graphs<T>(&self, repo: Option<&Repo>, work: impl FnOnce(&Graph, &Graph) -> T) -> T {
        let place = repo.and_then(Repo::cache).map(|cache| (cache, Key::about("resolution", self.old.digest())));
        self.old.with_sources(|old| {
            self.new.with_sources(|new| {
                let carry = |sources, resolution, edited: Option<Vec<_>>| {
                    let graph = edited.and_then(|edited| Graph::after_edits(sources, old, resolution, &edited));
                    graph.unwrap_or_else(|| Graph::resolve(sources))
                };
                let carry_new = |resolution| carry(new, resolution, self.new.edited_since(&self.old));
                let (old, new) = match place.and_then(|(cache, key)| cache.get::<Resolution>(key)) {
                    Some(stored) => {
                        let copy = stored.clone();
                        rayon::join(|| carry(old, copy, Some(Vec::new())), || carry_new(stored))
                    }
                    None => {
                        let old = Graph::resolve(old);
                        place.inspect(|(cache, key)| cache.put(*key, &old.resolution));
                        let new = carry_new(old.resolution.clone());
                        (old, new)
                    }
                };
                work(&old, &new)
            })
        })
    }
}
