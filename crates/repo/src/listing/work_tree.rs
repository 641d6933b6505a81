//! Lists the files on disk: in a git work tree, what git tracks and what it does not ignore.

use std::fs::Metadata;
use std::path::Path;

use bstr::ByteSlice;
use canontra_engine::Digest;
use rayon::prelude::*;

use super::{Entry, Origin, as_prefix, check_path, inside, nested_git, stored, walk};
use crate::disk::{Stat, if_present};
use crate::git::{self, Git, Mode, Row};
use crate::{Error, Result, Settings};

pub(super) fn list(root: &Path, git: &Git, settings: &Settings, entries: &mut Vec<Entry>) -> Result<()> {
    let output = if git.work_tree().is_some() { git.work_tree_files()? } else { None };
    // A folder that git ignores as a whole was still named by the user.
    match output.filter(|output| git.is_top() || git::index_rows(output).next().is_some()) {
        Some(output) => add_listed(root, git, b"", &output, settings, entries),
        None => walk::list(root, b"", settings, entries),
    }
}

/// The file or link that is at a path now, whether or not it is ignored.
pub(crate) fn entry_at(root: &Path, path: &[u8]) -> Result<Option<Entry>> {
    Ok(if let Found::Entry(entry) = look(root, path.to_vec(), &mut Vec::new())? { Some(entry) } else { None })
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
    settings: &Settings,
    entries: &mut Vec<Entry>,
) -> Result<()> {
    // A repository inside this one that is no submodule is listed as `folder/`.
    let rows = git::index_rows(output).map(|row| Row { path: row.path.strip_suffix(b"/").unwrap_or(row.path), ..row });
    let rows: Vec<Row> = rows.collect();
    let runs = rows.par_chunks(rows.len().div_ceil(rayon::current_num_threads() * 4).max(64)).map(|rows| {
        let mut real_folder = Vec::new();
        rows.iter().map(|row| look(root, inside(prefix, row.path), &mut real_folder)).collect::<Result<Vec<Found>>>()
    });
    let found = runs.collect::<Result<Vec<_>>>()?;

    let mut absent = Vec::new();
    for (row, found) in rows.into_iter().zip(found.into_iter().flatten()) {
        let is_submodule = matches!(row.stored, Some((Mode::Submodule, _)));
        match found {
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
        Some(git) => add_listed(root, &git, &prefix, &git.work_tree_files()?.unwrap_or_default(), settings, entries),
        None => walk::list(root, &prefix, settings, entries),
    }
}

/// `real_folder` is the last folder, with its `/`, that was found to have no link in its path.
fn look(root: &Path, path: Vec<u8>, real_folder: &mut Vec<u8>) -> Result<Found> {
    check_path(&path)?;
    // The index may still list files under a folder that a link has replaced.
    for slash in path.find_iter("/") {
        if !real_folder.starts_with(&path[..=slash]) {
            if !metadata(root, &path[..slash])?.is_some_and(|folder| folder.is_dir()) {
                return Ok(Found::Nothing);
            }
            path[..=slash].clone_into(real_folder);
        }
    }
    Ok(match metadata(root, &path)? {
        Some(metadata) if metadata.is_dir() => Found::Folder,
        Some(metadata) => entry(root, path, &metadata)?.map_or(Found::Nothing, Found::Entry),
        None => Found::Nothing,
    })
}

fn metadata(root: &Path, path: &[u8]) -> Result<Option<Metadata>> {
    let location = root.join(path.to_path_lossy());
    if_present(location.symlink_metadata()).map_err(Error::reading(&location))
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
