//! Lists the files on disk: in a git work tree, what git tracks and what it does not ignore.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use canontra_engine::Digest;
use foldhash::HashMap;
use rayon::prelude::*;

use super::{Entry, Expected, Origin, as_prefix, check_path, inside, nested_git, stored, walk};
use crate::disk::{Stat, if_present};
use crate::git::{self, Git, Mode, Row};
use crate::{Error, Result, Settings};

/// A thread looks at no fewer paths than this, since neighbours share their folders.
const RUN: usize = 64;

/// What was found at the paths that were expected, by path.
type Early = HashMap<Vec<u8>, Origin>;

/// The `expected` paths are looked at while git runs. Git alone decides which files count.
pub(super) fn list(
    root: &Path,
    git: &Git,
    settings: &Settings,
    expected: Expected,
    entries: &mut Vec<Entry>,
) -> Result<()> {
    if git.work_tree().is_none() {
        return walk::list(root, b"", settings, entries);
    }
    let (output, early) = rayon::join(|| git.work_tree_files(), || look_ahead(root, expected()));
    // A folder that git ignores as a whole was still named by the user.
    match output?.filter(|output| git.is_top() || git::index_rows(output).next().is_some()) {
        Some(output) => add_listed(root, git, b"", &output, &early, settings, entries),
        None => walk::list(root, b"", settings, entries),
    }
}

/// Lists some rows of what git gave for the work tree.
pub(super) fn list_rows(
    root: &Path,
    git: &Git,
    rows: &[u8],
    settings: &Settings,
    entries: &mut Vec<Entry>,
) -> Result<()> {
    add_listed(root, git, b"", rows, &Early::default(), settings, entries)
}

fn look_ahead(root: &Path, paths: Vec<Vec<u8>>) -> Early {
    let found =
        paths.into_par_iter().with_min_len(RUN).map_init(|| Looker::new(root), |looker, path| looker.look(path));
    let found: Vec<_> = found.collect();
    let origin = |found| {
        if let Ok(Found::Entry(Entry { path, stored_path, origin })) = found {
            Some((stored_path.unwrap_or(path), origin))
        } else {
            None
        }
    };
    found.into_iter().filter_map(origin).collect()
}

/// The file or link that is at a path now, whether or not it is ignored.
pub(crate) fn entry_at(root: &Path, path: &[u8]) -> Result<Option<Entry>> {
    Ok(if let Found::Entry(entry) = Looker::new(root).look(path.to_vec())? { Some(entry) } else { None })
}

/// What is on disk at a path that git listed.
enum Found {
    Entry(Entry),
    Folder,
    Nothing,
}

fn add_listed(
    root: &Path,
    git: &Git,
    prefix: &[u8],
    output: &[u8],
    early: &Early,
    settings: &Settings,
    entries: &mut Vec<Entry>,
) -> Result<()> {
    // A repository inside this one that is no submodule is listed as `folder/`.
    let rows = git::index_rows(output).map(|row| Row { path: row.path.strip_suffix(b"/").unwrap_or(row.path), ..row });
    let rows: Vec<Row> = rows.collect();
    let look = |looker: &mut Looker, row: &Row| match early.get(row.path) {
        Some(origin) => Ok(Found::Entry(Entry::new(row.path.to_vec(), origin.clone()))),
        None => looker.look(inside(prefix, row.path)),
    };
    let found: Vec<Result<Found>> = rows.par_iter().with_min_len(RUN).map_init(|| Looker::new(root), look).collect();
    entries.reserve(found.len());

    let mut absent = Vec::new();
    for (row, found) in rows.into_iter().zip(found) {
        let is_submodule = matches!(row.stored, Some((Mode::Submodule, _)));
        match found? {
            Found::Entry(entry) => entries.push(entry),
            Found::Nothing if row.is_sparse => absent.push(row),
            Found::Folder if settings.excludes_folder(&inside(prefix, row.path)) => {}
            Found::Folder if is_submodule || row.stored.is_none() => {
                let (folder, before) = (inside(prefix, row.path), entries.len());
                add_nested(root, &folder, settings, entries)?;
                absent.extend((is_submodule && entries.len() == before).then_some(row));
            }
            Found::Folder | Found::Nothing => {}
        }
    }
    // What a sparse checkout or an empty submodule leaves out is as it was committed.
    stored::add_rows(root, git, prefix, absent.into_iter(), entries)
}

fn add_nested(root: &Path, folder: &[u8], settings: &Settings, entries: &mut Vec<Entry>) -> Result<()> {
    let prefix = as_prefix(folder)?;
    match nested_git(root, folder) {
        Some(git) => {
            let output = git.work_tree_files()?.unwrap_or_default();
            add_listed(root, &git, &prefix, &output, &Early::default(), settings, entries)
        }
        None => walk::list(root, &prefix, settings, entries),
    }
}

/// Looks at one path after another.
struct Looker<'a> {
    root: &'a Path,
    /// The last folder, with its `/`, that was found to have no link in its path.
    real_folder: Vec<u8>,
    location: PathBuf,
}

impl<'a> Looker<'a> {
    fn new(root: &'a Path) -> Looker<'a> {
        Looker { root, real_folder: Vec::new(), location: PathBuf::new() }
    }

    fn look(&mut self, path: Vec<u8>) -> Result<Found> {
        check_path(&path)?;
        // The index may still list files under a folder that a link has replaced.
        for slash in (0..path.len()).filter(|&at| path[at] == b'/') {
            if !self.real_folder.starts_with(&path[..=slash]) {
                if !self.metadata(&path[..slash])?.is_some_and(|folder| folder.is_dir()) {
                    return Ok(Found::Nothing);
                }
                path[..=slash].clone_into(&mut self.real_folder);
            }
        }
        Ok(match self.metadata(&path)? {
            Some(metadata) if metadata.is_dir() => Found::Folder,
            Some(metadata) => entry(self.root, path, &metadata)?.map_or(Found::Nothing, Found::Entry),
            None => Found::Nothing,
        })
    }

    fn metadata(&mut self, path: &[u8]) -> Result<Option<Metadata>> {
        self.root.clone_into(&mut self.location);
        self.location.push(path.to_path_lossy());
        if_present(self.location.symlink_metadata()).map_err(Error::reading(&self.location))
    }
}

/// The entry of a regular file or a link. A FIFO, a socket or a device has no content, and is left out.
pub(super) fn entry(root: &Path, path: Vec<u8>, metadata: &Metadata) -> Result<Option<Entry>> {
    let origin = if metadata.is_file() {
        Origin::Disk { size: metadata.len(), stat: Stat::of(metadata) }
    } else if metadata.is_symlink() {
        let location = root.join(path.to_path_lossy());
        let target = location.read_link().map_err(Error::reading(&location))?;
        Origin::Link(Digest::of(target.as_os_str().as_encoded_bytes()))
    } else {
        return Ok(None);
    };
    Ok(Some(Entry::new(path, origin)))
}
