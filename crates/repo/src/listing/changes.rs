//! Lists how the work tree differs from a revision, without a look at the files that git finds unchanged.

use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::HashSet;

use super::{Entry, Listing, entry_at, own_settings, stored, work_tree};
use crate::git::{self, Git, Mode, Objects, Row};
use crate::{Result, Settings, settings};

/// The files of a revision and of the work tree that may differ, under the revision's settings.
pub(crate) struct Changes {
    pub old: Listing,
    pub new: Listing,
    pub untouched: Untouched,
    /// The files and submodules that git finds changed.
    pub paths: HashSet<Vec<u8>>,
}

/// The files that git tracks and finds unchanged.
#[derive(Debug)]
pub(crate) struct Untouched {
    git: Git,
    /// As git lists them.
    rows: Vec<u8>,
}

impl Changes {
    pub fn since(root: &Path, git: &Git, revision: &str) -> Result<Changes> {
        let objects = Arc::new(Objects::new(git.clone()));
        // Both mostly wait for git, so they get threads of their own.
        let (changes, files) = std::thread::scope(|scope| {
            let changes = scope.spawn(|| git.changes_since(revision));
            let files = scope.spawn(|| git.work_tree_files());
            objects.get_ready();
            (changes.join().expect("git is only run"), files.join().expect("git is only run"))
        });
        let (changes, files) = (changes?, files?.unwrap_or_default());
        let paths: HashSet<Vec<u8>> = git::change_rows(&changes).map(|row| row.path.to_vec()).collect();

        // The settings are needed at once, and a submodule's folder may hold files that git does not see.
        let (mut rows, mut due, mut alike) = (Vec::with_capacity(files.len()), Vec::new(), Vec::new());
        for text in files.split_inclusive(|&byte| byte == 0) {
            let kept = git::index_rows(text).next().filter(|row| row.stored.is_some() && !paths.contains(row.path));
            let is_due = |row: &Row| is_settings(row.path) || matches!(row.stored, Some((Mode::Submodule, _)));
            if kept.as_ref().is_none_or(is_due) { &mut due } else { &mut rows }.extend_from_slice(text);
            alike.extend(kept.filter(is_due));
        }
        let (mut old, mut new) = (Vec::new(), Vec::from_iter(entry_at(root, settings::FILE_NAME.as_bytes())?));
        // The index may have another version of a file that is unchanged.
        old.extend(new.first().filter(|_| alike.iter().any(|row| is_settings(row.path))).cloned());
        alike.retain(|row| old.is_empty() || !is_settings(row.path));
        stored::add_blobs(root, &objects, b"", git::change_rows(&changes).chain(alike), &mut old)?;
        let settings = own_settings(root, &old)?;
        if git.is_top() || !files.is_empty() {
            work_tree::list_rows(root, git, &due, &settings, &mut new)?;
        } else {
            work_tree::list(root, git, &settings, &Vec::new, &mut new)?;
        }
        let (old, new) = (Listing::new(root, settings.clone(), old)?, Listing::new(root, settings, new)?);
        Ok(Changes { old, new, untouched: Untouched { git: git.clone(), rows }, paths })
    }
}

fn is_settings(path: &[u8]) -> bool {
    path == settings::FILE_NAME.as_bytes()
}

/// Whether git finds a file unchanged that both versions have. It names a submodule, and not the files in it.
pub(crate) fn is_unchanged(paths: &HashSet<Vec<u8>>, entry: &Entry) -> bool {
    let path = entry.stored_path();
    !paths.contains(path) && !path.find_iter("/").any(|slash| paths.contains(&path[..slash]))
}

impl Untouched {
    pub fn count(&self) -> usize {
        self.rows.find_iter("\0").count()
    }

    pub fn paths(&self) -> impl Iterator<Item = &[u8]> {
        git::index_rows(&self.rows).map(|row| row.path)
    }

    /// Lists them, with some others.
    pub fn list(self, root: &Path, settings: Settings, mut entries: Vec<Entry>) -> Result<Listing> {
        work_tree::list_rows(root, &self.git, &self.rows, &settings, &mut entries)?;
        Listing::new(root, settings, entries)
    }
}
