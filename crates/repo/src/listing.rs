//! Which files a version of a tree has, and where each one's content is.

pub(crate) mod changes;
mod stored;
mod walk;
mod work_tree;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use canontra_engine::{Digest, MOST_BYTES};
use unicode_normalization::UnicodeNormalization;

use crate::disk::{self, Stat};
use crate::git::{Git, Objects};
use crate::{Error, Result, Settings, cache, settings};
pub(crate) use work_tree::entry_at;

/// The deepest that a file may lie below the root.
const MOST_FOLDERS: usize = 64;

/// One state of a tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Version {
    /// The files on disk.
    WorkTree,
    /// No files, as before the first commit.
    Empty,
    /// What is staged.
    Index,
    /// A commit or a tree, by any name that git knows.
    Revision(String),
}

/// The files of one version, not yet read.
#[derive(Debug)]
pub struct Listing {
    /// The settings that it was listed under.
    pub settings: Settings,
    pub(crate) root: PathBuf,
    /// Sorted by path.
    pub(crate) entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    /// From the root, with `/`, in NFC.
    pub path: Vec<u8>,
    /// The path as it is stored, where that is not in NFC.
    stored_path: Option<Vec<u8>>,
    pub origin: Origin,
}

/// Where a file's content is.
#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Disk {
        size: u64,
        stat: Option<Stat>,
    },
    /// A link on disk, with the digest of its target's text.
    Link(Digest),
    Blob {
        objects: Arc<Objects>,
        id: String,
        is_link: bool,
    },
    /// A file that has been read already.
    Memory(Arc<[u8]>),
    /// A submodule whose files are not here, with the id of its commit.
    Submodule(String),
}

/// Gives the stored paths that a work tree is likely to have. They only save time.
pub(crate) type Expected<'a> = &'a (dyn Fn() -> Vec<Vec<u8>> + Sync);

pub(crate) fn list(
    root: &Path,
    git: &Git,
    version: &Version,
    settings: Option<&Settings>,
    expected: Expected,
) -> Result<Listing> {
    let mut entries = Vec::new();
    match version {
        Version::Empty => {}
        // The settings count even if they are ignored, and they say which folders need not be entered.
        Version::WorkTree => entries.extend(entry_at(root, settings::FILE_NAME.as_bytes())?),
        Version::Index => stored::list_index(root, git, &mut entries)?,
        Version::Revision(revision) => stored::list_revision(root, git, revision, &mut entries)?,
    }
    let settings = settings.cloned().map_or_else(|| own_settings(root, &entries), Ok)?;
    if *version == Version::WorkTree {
        work_tree::list(root, git, &settings, expected, &mut entries)?;
    }
    Listing::new(root, settings, entries)
}

fn own_settings(root: &Path, entries: &[Entry]) -> Result<Settings> {
    let Some(entry) = entries.iter().find(|entry| entry.path == settings::FILE_NAME.as_bytes()) else {
        return Ok(Settings::default());
    };
    let is_odd = || Error::refused(&entry.path, "it must be a regular file of at most 50 MiB, and not a link");
    Settings::parse(&entry.bytes(root)?.ok_or_else(is_odd)?)
}

/// The folders in which a new file would count, each with its `/`. The root is the empty path.
pub(crate) fn folders(root: &Path, git: &Git, settings: &Settings) -> Result<Vec<Vec<u8>>> {
    let mut folders = walk::walk(root, b"", settings)?.folders;
    folders.retain(|folder| !folder.split_str("/").any(|name| name == cache::FOLDER.as_bytes()));
    if git.work_tree().is_some() {
        // git has rules that the walk does not see. If they cover the root, the user's naming it wins.
        let ignored: foldhash::HashSet<_> = git.ignored(&folders)?.into_iter().collect();
        if git.is_top() || !ignored.contains(&b""[..]) {
            folders.retain(|folder| folder.is_empty() || !ignored.contains(folder));
        }
    }
    Ok(folders)
}

impl Listing {
    fn new(root: &Path, settings: Settings, mut entries: Vec<Entry>) -> Result<Listing> {
        // Two names may be one in NFC. Both count.
        entries.sort_by(|a, b| a.order().cmp(&b.order()));
        entries.dedup_by(|a, b| a.order() == b.order());
        entries.retain(|entry| counts(&entry.path, &settings));
        entries.iter().try_for_each(|entry| check_depth(&entry.path))?;
        Ok(Listing { settings, root: root.to_owned(), entries })
    }

    /// The path of each file, in order.
    pub fn paths(&self) -> impl Iterator<Item = &[u8]> {
        self.entries.iter().map(|entry| &entry.path[..])
    }

    /// Starts the git process that its blobs will be read through, if it has any.
    pub(crate) fn get_ready(&self) {
        if let Some(Entry { origin: Origin::Blob { objects, .. }, .. }) = self.entries.first() {
            objects.get_ready();
        }
    }

    /// A digest that changes whenever a file that was settled does. `None` if the platform cannot tell.
    pub(crate) fn digest(&self) -> Option<Digest> {
        let mut bytes = Vec::with_capacity(self.entries.len() * 100);
        for Entry { path, origin, .. } in &self.entries {
            bytes = match origin {
                Origin::Disk { stat, .. } => postcard::to_extend(&(0u8, path, (*stat)?), bytes),
                Origin::Link(target) => postcard::to_extend(&(1u8, path, target), bytes),
                Origin::Blob { id, is_link, .. } => postcard::to_extend(&(2u8, path, id, is_link), bytes),
                Origin::Memory(_) => return None,
                Origin::Submodule(id) => postcard::to_extend(&(3u8, path, id), bytes),
            }
            .ok()?;
        }
        Some(Digest::of(&bytes))
    }
}

impl Entry {
    pub fn new(stored_path: Vec<u8>, origin: Origin) -> Entry {
        if stored_path.is_ascii() {
            return Entry { path: stored_path, stored_path: None, origin };
        }
        let path = composed(&stored_path);
        Entry { stored_path: (path != stored_path).then_some(stored_path), path, origin }
    }

    /// What a listing is sorted by.
    pub fn order(&self) -> (&[u8], Option<&[u8]>) {
        (&self.path, self.stored_path.as_deref())
    }

    pub fn stored_path(&self) -> &[u8] {
        self.stored_path.as_ref().unwrap_or(&self.path)
    }

    pub fn location(&self, root: &Path) -> PathBuf {
        root.join(self.stored_path().to_path_lossy())
    }

    /// The bytes of a regular file that is not over the size limit.
    pub fn bytes(&self, root: &Path) -> Result<Option<Vec<u8>>> {
        match &self.origin {
            Origin::Disk { size: ..=MOST_BYTES, .. } => {
                let location = self.location(root);
                disk::read(&location, MOST_BYTES).map(Some).map_err(Error::reading(&location))
            }
            Origin::Blob { objects, id, is_link: false } => {
                let found = objects.blob(id, |size, content| {
                    let mut bytes = Vec::new();
                    (size <= MOST_BYTES).then(|| content.read_to_end(&mut bytes).map(|_| bytes)).transpose()
                })?;
                Ok(found.flatten())
            }
            Origin::Memory(bytes) => Ok(Some(bytes.to_vec())),
            _ => Ok(None),
        }
    }

    /// The text of a symbolic link.
    pub fn link_target(&self, root: &Path) -> Option<String> {
        match &self.origin {
            Origin::Link(_) => self.location(root).read_link().ok()?.into_os_string().into_string().ok(),
            Origin::Blob { objects, id, is_link: true } => {
                objects.blob(id, |_, content| std::io::read_to_string(content)).ok().flatten()
            }
            _ => None,
        }
    }
}

/// Whether the file at a path is part of its tree.
pub(crate) fn counts(path: &[u8], settings: &Settings) -> bool {
    !cache::owns(path) && !settings.excludes(path)
}

/// A path in NFC, as a tree has it.
pub fn composed(path: &[u8]) -> Vec<u8> {
    let chunks = path.utf8_chunks();
    chunks.flat_map(|chunk| [chunk.valid().nfc().collect::<String>().as_bytes(), chunk.invalid()].concat()).collect()
}

/// git does not write such paths, but a forged index or tree can hold them.
fn check_path(path: &[u8]) -> Result<()> {
    let is_odd =
        |part: &[u8]| matches!(part, b"" | b"." | b"..") || (cfg!(windows) && part.find_byteset(b"\\:").is_some());
    if path.contains(&0) || path.split(|&byte| byte == b'/').any(is_odd) {
        return Err(Error::refused(path, "the path has a NUL, or could lead outside the root"));
    }
    Ok(())
}

fn check_depth(path: &[u8]) -> Result<()> {
    if path.len() > MOST_FOLDERS && path.iter().filter(|&&byte| byte == b'/').count() > MOST_FOLDERS {
        return Err(Error::refused(path, "folders are nested more than 64 deep"));
    }
    Ok(())
}

/// A path inside a folder that is given with its `/`, or is empty.
fn inside(prefix: &[u8], path: &[u8]) -> Vec<u8> {
    [prefix, path].concat()
}

/// A folder as a prefix for paths inside it.
fn as_prefix(folder: &[u8]) -> Result<Vec<u8>> {
    let prefix = [folder, b"/"].concat();
    check_depth(&prefix).map(|()| prefix)
}

/// git in a folder of the tree, if that is the top of a repository of its own and no link leads to it.
fn nested_git(root: &Path, folder: &[u8]) -> Option<Git> {
    let location = root.join(folder.to_path_lossy());
    Some(Git::at(&location)).filter(|git| git.is_top() && location.canonicalize().is_ok_and(|real| real == location))
}
