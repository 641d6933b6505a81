//! A work tree that is kept up to date as its files change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use foldhash::HashSet;

use crate::listing::{self, Entry, Origin, composed};
use crate::{File, Listing, Repo, Result, Snapshot, Version, read, settings};

/// A snapshot of a work tree that reads again only the files that it is told of.
#[derive(Debug)]
pub struct LiveTree {
    repo: Repo,
    snapshot: Snapshot,
    /// Files that were written and that a listing then left out, such as an ignored log.
    left_out: HashSet<Vec<u8>>,
}

/// A file whose bytes changed. It is missing on one side if it was added or removed.
#[derive(Debug)]
pub struct Change {
    /// Its path from the root.
    pub path: Vec<u8>,
    /// What it was.
    pub old: Option<File>,
    /// Its position in the snapshot's files.
    pub new: Option<usize>,
}

impl LiveTree {
    /// Starts from a snapshot of the repository's work tree.
    pub fn new(repo: Repo, snapshot: Snapshot) -> LiveTree {
        LiveTree { repo, snapshot, left_out: HashSet::default() }
    }

    /// The tree as it was last read.
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// The folder, as an absolute path with no link in it.
    pub fn root(&self) -> &Path {
        self.repo.root()
    }

    /// The folders in which a change matters: those with a file that counts, or where a new one would.
    pub fn folders(&self) -> Result<BTreeSet<PathBuf>> {
        let open = listing::folders(self.root(), &self.repo.git, &self.snapshot.settings)?;
        let on_disk = self.snapshot.files.iter().filter(|file| !matches!(file.entry.origin, Origin::Blob { .. }));
        let paths = on_disk.map(|file| file.entry.stored_path());
        let in_use = paths.flat_map(|path| path.find_iter("/").map(|slash| &path[..=slash]));
        let prefixes: HashSet<&[u8]> = in_use.chain(open.iter().map(Vec::as_slice)).collect();
        Ok(prefixes.into_iter().map(|prefix| self.root().join(prefix.to_path_lossy()).components().collect()).collect())
    }

    /// Whether a change at a location could alter which files and folders count, beyond that one file.
    pub fn is_structural(&self, location: &Path) -> bool {
        location.file_name().is_some_and(|name| name == ".gitignore" || name == settings::FILE_NAME)
            || location.symlink_metadata().is_ok_and(|found| found.is_dir())
    }

    /// Takes in what happened at some locations. If they are all files that it knows, nothing else is looked
    /// at. Otherwise the tree is listed again, and a file is read if it was touched or its stat has changed.
    pub fn update(&mut self, touched: &BTreeSet<PathBuf>) -> Result<Vec<Change>> {
        let paths: HashSet<Vec<u8>> = touched.iter().filter_map(|location| self.repo.path_of(location)).collect();
        let is_structural = touched.iter().any(|location| self.is_structural(location));
        let patched = if is_structural { None } else { self.patched_listing(&paths)? };
        let listing = patched.map_or_else(|| self.repo.list(&Version::WorkTree, None), Ok)?;
        let changes = self.take_in(listing, &paths)?;
        if is_structural {
            self.left_out.clear();
        }
        for path in paths.into_iter().filter(|path| self.snapshot.find(&composed(path)).is_none()) {
            if listing::entry_at(self.repo.root(), &path).is_ok_and(|entry| entry.is_some()) {
                self.left_out.insert(path);
            }
        }
        Ok(changes)
    }

    /// The last listing with the touched files looked at again. `None` if only a new listing can tell.
    fn patched_listing(&self, paths: &HashSet<Vec<u8>>) -> Result<Option<Listing>> {
        let Snapshot { files, settings, root, .. } = &self.snapshot;
        let mut entries: Vec<Option<Entry>> = files.iter().map(|file| Some(file.entry.clone())).collect();
        for path in paths.iter().filter(|path| !self.left_out.contains(*path)) {
            let (found, name) = (listing::entry_at(root, path)?, composed(path));
            match self.snapshot.find(&name).filter(|&known| files[known as usize].entry.stored_path() == path) {
                Some(known) if found.is_some() => entries[known as usize] = found,
                // An editor's scratch file has come and gone.
                None if found.is_none() && !self.has_folder(&name) => {}
                _ => return Ok(None),
            }
        }
        let entries = entries.into_iter().flatten().collect();
        Ok(Some(Listing { settings: settings.clone(), root: root.clone(), entries }))
    }

    fn has_folder(&self, folder: &[u8]) -> bool {
        let (files, prefix) = (&self.snapshot.files, [folder, b"/"].concat());
        let first = files.get(files.partition_point(|file| *file.path() < *prefix));
        first.is_some_and(|file| file.path().starts_with(&prefix))
    }

    /// Reads what may have changed, and only then alters the snapshot, so a failure leaves it as it was.
    fn take_in(&mut self, mut listing: Listing, touched: &HashSet<Vec<u8>>) -> Result<Vec<Change>> {
        let place_in =
            |files: &[File], entry: &Entry| files.binary_search_by(|file| file.entry.order().cmp(&entry.order())).ok();
        let mut is_kept = vec![false; self.snapshot.files.len()];
        listing.entries.retain(|entry| {
            let known = place_in(&self.snapshot.files, entry).filter(|&place| {
                self.snapshot.files[place].entry.origin.looks_like(&entry.origin)
                    && !touched.contains(entry.stored_path())
            });
            known.inspect(|&place| is_kept[place] = true).is_none()
        });
        let Snapshot { files: fresh, settings, .. } = read::read(listing, None, &|_, _| {})?;

        let (files, mut is_kept) = (&mut self.snapshot.files, is_kept.into_iter());
        let stale: Vec<File> = files.extract_if(.., |_| is_kept.next() == Some(false)).collect();
        let added: Vec<Entry> =
            fresh.iter().map(|file| file.entry.clone()).filter(|entry| place_in(&stale, entry).is_none()).collect();
        files.extend(fresh);
        files.sort_by(|a, b| a.entry.order().cmp(&b.entry.order()));
        self.snapshot.settings = settings;

        let added = added.into_iter().map(|entry| Change { new: place_in(files, &entry), old: None, path: entry.path });
        let altered = stale.into_iter().filter_map(|old| {
            let new = place_in(files, &old.entry);
            let is_same = new.is_some_and(|new| (files[new].f0, files[new].status()) == (old.f0, old.status()));
            (!is_same).then(|| Change { path: old.path().to_vec(), old: Some(old), new })
        });
        let mut changes: Vec<Change> = added.chain(altered).collect();
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }
}

impl Origin {
    /// Whether nothing that a listing sees has changed.
    fn looks_like(&self, other: &Origin) -> bool {
        match (self, other) {
            (Origin::Disk { size, stat }, Origin::Disk { size: new_size, stat: new_stat }) => {
                (size, stat) == (new_size, new_stat)
            }
            (Origin::Link(old), Origin::Link(new)) => old == new,
            (Origin::Blob { id: old, .. }, Origin::Blob { id: new, .. })
            | (Origin::Submodule(old), Origin::Submodule(new)) => old == new,
            _ => false,
        }
    }
}
