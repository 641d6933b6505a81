//! The code of the tree that ignored code may use.
//!
//! Bundles can be large and nothing caches them, so they are searched as text, and not parsed.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use bstr::ByteSlice;
use canontra_engine::Dialect;
use canontra_graph::layout::stem_and_extension;
use canontra_graph::{FileId, Graph, split};
use walkdir::WalkDir;

use super::words;

/// How far after its keyword a module's name may stand. A Go import lists many.
const REACH: usize = 2000;

/// `places` are the ignored files and folders, each with its path from the root.
pub(super) fn of(places: &[(String, PathBuf)], graph: &Graph) -> Vec<FileId> {
    let sources = graph.sources;
    let (mut names, mut pending) = (HashSet::<(&str, String)>::new(), Vec::new());
    for (path, place) in places {
        for entry in WalkDir::new(place).into_iter().flatten() {
            let Some(dialect) = Dialect::for_name(entry.file_name().as_encoded_bytes()) else { continue };
            let (family, text) = (family(dialect.language()), std::fs::read(entry.path()).unwrap_or_default());
            let named = modules_in(&text, family);
            // Some code needs no name to use its neighbours: Go's package, Rust's crate, Python's `from . import`.
            let folder = match family {
                "rust" => Some(split(path).0.rsplit_once("src").map_or(split(path).0, |(package, _)| package)),
                _ => (family == "go" || named.contains("")).then_some(split(path).0),
            };
            let neighbours = folder.into_iter().flat_map(|folder| sources.under(folder.trim_end_matches('/')));
            pending.extend(neighbours.filter(|&file| sources.language(file).map(self::family) == Some(family)));
            names.extend(named.into_iter().map(|name| (family, name)));
        }
    }
    for file in sources.ids().filter(|_| !names.is_empty()) {
        let Some(family) = sources.language(file).map(family) else { continue };
        let path = sources.path(file);
        let mut parts = split(path).0.split('/').chain([stem_and_extension(path).0]).filter(|part| !part.is_empty());
        pending.extend(parts.any(|part| names.contains(&(family, part.to_owned()))).then_some(file));
    }
    // A module passes on what it imports.
    let mut imported = BTreeSet::new();
    while let Some(file) = pending.pop() {
        if imported.insert(file) {
            pending.extend(graph.loads(file));
        }
    }
    imported.into_iter().collect()
}

fn family(language: &'static str) -> &'static str {
    if language == "typescript" { "javascript" } else { language }
}

/// The words in what follows each keyword of an import. One that is only dots gives the empty word.
fn modules_in(text: &[u8], family: &str) -> HashSet<String> {
    let mut names = HashSet::new();
    for keyword in ["import", "from", "require"] {
        for start in text.find_iter(keyword).map(|at| at + keyword.len()) {
            let rest = &text[start..text.len().min(start + REACH)];
            let ends: &[u8] = if family == "go" && rest.trim_start().starts_with(b"(") { b")" } else { b"\n;" };
            let statement = rest[..rest.find_byteset(ends).unwrap_or(rest.len())].to_str_lossy();
            // Only Python names a module outside quotes.
            let modules: Vec<&str> = match family {
                "python" => statement.split(" import ").take(1).collect(),
                _ => statement.split(['"', '\'', '`']).skip(1).step_by(2).collect(),
            };
            for module in modules {
                names.extend(words(module).map(str::to_owned));
                names.extend((module.contains('.') && words(module).next().is_none()).then(String::new));
            }
        }
    }
    names
}
