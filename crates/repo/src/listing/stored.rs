//! Lists what git has stored: a revision, or the index.

use std::path::Path;
use std::sync::Arc;

use super::{Entry, Origin, as_prefix, check_path, inside, nested_git};
use crate::Result;
use crate::git::{self, Git, Mode, Objects, Row};

pub(super) fn list_revision(root: &Path, git: &Git, revision: &str, entries: &mut Vec<Entry>) -> Result<()> {
    add_rows(root, git, b"", git::tree_rows(&git.tree(revision)?), entries)
}

pub(super) fn list_index(root: &Path, git: &Git, entries: &mut Vec<Entry>) -> Result<()> {
    add_rows(root, git, b"", git::index_rows(&git.index()?), entries)
}

pub(super) fn add_rows<'a>(
    root: &Path,
    git: &Git,
    prefix: &[u8],
    rows: impl Iterator<Item = Row<'a>>,
    entries: &mut Vec<Entry>,
) -> Result<()> {
    add_blobs(root, &Arc::new(Objects::new(git.clone())), prefix, rows, entries)
}

/// A submodule is listed file by file if its commit is at hand, as its checkout would be.
pub(super) fn add_blobs<'a>(
    root: &Path,
    objects: &Arc<Objects>,
    prefix: &[u8],
    rows: impl Iterator<Item = Row<'a>>,
    entries: &mut Vec<Entry>,
) -> Result<()> {
    for Row { path, stored, .. } in rows {
        let Some((mode, id)) = stored else { continue };
        check_path(path)?;
        let (path, id) = (inside(prefix, path), id.to_owned());
        if mode != Mode::Submodule {
            entries.push(Entry::new(path, Origin::Blob { objects: objects.clone(), id, is_link: mode == Mode::Link }));
        } else if let Some(inner) = nested_git(root, &path)
            && let Some(tree) = inner.tree_of(&id)?
        {
            add_rows(root, &inner, &as_prefix(&path)?, git::tree_rows(&inner.tree(&tree)?), entries)?;
        } else {
            entries.push(Entry::new(path, Origin::Submodule(id)));
        }
    }
    Ok(())
}
