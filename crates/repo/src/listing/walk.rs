//! Lists a folder that git does not know.
//!
//! Only ignore files inside the root apply, and only regular ones, so the answer is the same on any
//! machine and wherever the folder lies. Links are listed and never followed, so they cannot loop.

use std::path::Path;

use bstr::ByteSlice;
use canontra_engine::MOST_BYTES;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use super::{Entry, as_prefix, inside, work_tree};
use crate::disk::{self, if_present};
use crate::{Error, Result, Settings};

/// The ignore rules of one folder, and of those round it.
struct Rules<'a> {
    own: Gitignore,
    outer: Option<&'a Rules<'a>>,
}

/// What a walk met.
pub(super) struct Walked {
    entries: Vec<Entry>,
    /// The folders that it entered, as prefixes.
    pub folders: Vec<Vec<u8>>,
}

pub(super) fn list(root: &Path, prefix: &[u8], settings: &Settings, entries: &mut Vec<Entry>) -> Result<()> {
    entries.extend(walk(root, prefix, settings)?.entries);
    Ok(())
}

/// `prefix` is the folder to walk, with its `/`, or is empty.
pub(super) fn walk(root: &Path, prefix: &[u8], settings: &Settings) -> Result<Walked> {
    folder(root, prefix, settings, None)
}

fn folder(root: &Path, prefix: &[u8], settings: &Settings, outer: Option<&Rules>) -> Result<Walked> {
    let location = root.join(prefix.to_path_lossy());
    let children = if_present(location.read_dir().and_then(Iterator::collect)).map_err(Error::reading(&location))?;
    let children: Vec<std::fs::DirEntry> = children.unwrap_or_default();
    let has_rules = children.iter().any(|child| child.file_name() == ".gitignore");
    let own = has_rules.then(|| Rules { own: read_rules(&location), outer });
    let rules = own.as_ref().or(outer);

    let (mut entries, mut folders) = (Vec::new(), Vec::new());
    for child in children.into_iter().filter(|child| child.file_name() != ".git") {
        let metadata = if_present(child.metadata()).map_err(|error| Error::Read(child.path(), error))?;
        let Some(metadata) = metadata.filter(|metadata| !is_ignored(rules, &child, metadata.is_dir())) else {
            continue;
        };
        let path = inside(prefix, child.file_name().as_encoded_bytes());
        if !metadata.is_dir() {
            entries.extend(work_tree::entry(root, path, &metadata)?);
        } else if !settings.excludes_folder(&path) {
            folders.push(as_prefix(&path)?);
        }
    }
    let mut walked = Walked { entries, folders: vec![prefix.to_vec()] };
    for inner in folders.par_iter().map(|prefix| folder(root, prefix, settings, rules)).collect::<Result<Vec<_>>>()? {
        walked.entries.extend(inner.entries);
        walked.folders.extend(inner.folders);
    }
    Ok(walked)
}

/// A rule that cannot be read ignores nothing, so no file is lost.
fn read_rules(folder: &Path) -> Gitignore {
    let bytes = disk::read(&folder.join(".gitignore"), MOST_BYTES).unwrap_or_default();
    let mut builder = GitignoreBuilder::new(folder);
    for line in bytes.to_str_lossy().trim_start_matches('\u{FEFF}').lines() {
        // git has no `{a,b}`.
        let _ = builder.add_line(None, &line.replace('{', "[{]").replace('}', "[}]"));
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

fn is_ignored(rules: Option<&Rules>, child: &std::fs::DirEntry, is_folder: bool) -> bool {
    let verdicts =
        std::iter::successors(rules, |rules| rules.outer).map(|rules| rules.own.matched(child.path(), is_folder));
    verdicts.into_iter().find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
}
