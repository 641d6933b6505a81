//! Lists how the work tree differs from a revision, without a look at the files that git finds unchanged.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;
use canontra_engine::Digest;
use foldhash::HashSet;

use super::{Entry, Listing, entry_at, own_settings, stored, work_tree};
use crate::git::{self, Git, Mode, Objects, Row};
use crate::{Result, Settings, settings};

/// The files of a revision and of the work tree that may differ, under the revision's settings.
pub(crate) struct Changes {
    pub old: Listing,
    pub new: Listing,
    pub untouched: Untouched,
    pub base: Base,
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

/// The revision that the work tree was compared with.
#[derive(Debug)]
pub(crate) struct Base {
    git: Git,
    objects: Arc<Objects>,
    revision: String,
    id: OnceLock<Option<String>>,
    /// The number of its files, which depends on the submodules that are at hand.
    file_count: usize,
    /// How git said that the work tree differs.
    changes: Vec<u8>,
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
        let untouched = Untouched { git: git.clone(), rows };
        let file_count = old.len() + untouched.count();
        let (old, new) = (Listing::new(root, settings.clone(), old)?, Listing::new(root, settings, new)?);
        let base =
            Base { git: git.clone(), objects, revision: revision.to_owned(), id: OnceLock::new(), file_count, changes };
        Ok(Changes { old, new, untouched, base, paths })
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

impl Base {
    /// A digest that stands for its files.
    pub fn digest(&self) -> Option<Digest> {
        Some(Digest::of(format!("{} {}", self.id()?, self.file_count).as_bytes()))
    }

    /// Whether git still says the same, so that the untouched files which were read from disk since are the revision's.
    pub fn still_holds(&self) -> bool {
        self.id().is_some_and(|id| self.git.changes_since(id).is_ok_and(|changes| changes == self.changes))
    }

    fn id(&self) -> Option<&str> {
        self.id.get_or_init(|| self.objects.id_of(&self.revision)).as_deref()
    }
}

impl Untouched {
    pub fn count(&self) -> usize {
        self.rows.find_iter("\0").count()
    }

    /// Each one's row, with the text of that.
    pub fn rows(&self) -> impl Iterator<Item = (Row<'_>, &[u8])> {
        self.rows.split_str("\0").filter_map(|text| Some((git::index_rows(text).next()?, text)))
    }

    /// Lists one, by the text of its row.
    pub fn list_one(&self, root: &Path, settings: &Settings, row: &[u8]) -> Result<Option<Entry>> {
        let mut entries = Vec::new();
        work_tree::list_rows(root, &self.git, row, settings, &mut entries).map(|()| entries.pop())
    }

    /// Lists them, with some others.
    pub fn list(self, root: &Path, settings: Settings, mut entries: Vec<Entry>) -> Result<Listing> {
        work_tree::list_rows(root, &self.git, &self.rows, &settings, &mut entries)?;
        Listing::new(root, settings, entries)
    }
}
