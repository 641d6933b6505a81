//! Code and data that lie in the work tree and are no part of it, because git ignores them or the settings exclude
//! them.
//!
//! No import is resolved into such a file, so it counts wherever its name is written. Nor are its own imports, so a
//! test that uses any counts on all that are in use, and on the code of the tree that they may import.

mod imports;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use canontra_graph::layout::stem_and_extension;
use canontra_graph::links::HintKind;
use canontra_graph::{FileId, Graph, Sources, ancestors, split};
use canontra_repo::Settings;
use walkdir::WalkDir;

use crate::Result;
use crate::disk::{entries, is_cache, is_executable};

const CODE: [&str; 18] = [
    "py", "so", "pyd", "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "json", "node", "wasm", "go", "rs", "dll",
    "dylib",
];
/// Folders of installed packages, which are counted apart, and of reports.
const NOT_OUTPUT: [&str; 4] = ["node_modules", "__pycache__", "coverage", "htmlcov"];
/// The extensions of what programs write as they run, and seldom read.
const LEFTOVERS: [&str; 6] = ["log", "pid", "pyc", "tmp", "egg-info", "tsbuildinfo"];

/// The ignored files that are in use.
#[derive(Default)]
pub(crate) struct Outputs {
    /// Each file or folder, with its path from the root.
    pub places: Vec<(String, PathBuf)>,
    /// The files that name any of it.
    pub users: BTreeSet<FileId>,
    /// The files of the tree that it may use.
    pub imported: Vec<FileId>,
}

pub(crate) fn find(root: &Path, graph: &Graph, settings: &Settings) -> Result<Outputs> {
    let sources = graph.sources;
    let folders: BTreeSet<&str> = sources.ids().flat_map(|file| ancestors(sources.folder(file))).collect();
    let (mut unlisted, mut data) = (Vec::new(), Vec::new());
    for &folder in &folders {
        for (name, place) in entries(&root.join(folder))? {
            let path = format!("{folder}/{name}").trim_start_matches('/').to_owned();
            if sources.find(&path).is_some() || folders.contains(&*path) {
                continue;
            }
            if is_loadable(&name, &place) {
                unlisted.push((path, place));
            } else if may_be_read(&name, &place) && !settings.inert.matches(path.as_bytes()) {
                data.push((path, place));
            }
        }
    }
    let namers = if unlisted.is_empty() { HashMap::new() } else { namers(sources) };
    let (mut users, mut used) = (BTreeSet::new(), HashSet::new());
    // Generated files often import their neighbours, so the files of a folder go together.
    let company = |path: &str, place: &Path| if place.is_file() { split(path).0.to_owned() } else { path.to_owned() };
    for (path, place) in &unlisted {
        let own = users_of(path, sources, &namers);
        if !own.is_empty() {
            users.extend(own);
            used.insert((company(path, place), place.extension().map(ToOwned::to_owned)));
        }
    }
    unlisted.retain(|(path, place)| used.contains(&(company(path, place), place.extension().map(ToOwned::to_owned))));
    let imported = imports::of(&unlisted, graph);
    let strings = if data.is_empty() { HashMap::new() } else { strings(sources) };
    data.retain(|(path, _)| {
        let readers = readers_of(path, &strings);
        users.extend(&readers);
        !readers.is_empty()
    });
    Ok(Outputs { places: [unlisted, data].concat(), users, imported })
}

fn may_be_read(name: &str, place: &Path) -> bool {
    let is_ours = [".git", ".canontra", ".coverage", ".DS_Store"].contains(&name);
    !is_ours && !NOT_OUTPUT.contains(&name) && !LEFTOVERS.contains(&stem_and_extension(name).1) && !is_cache(place)
}

/// The files with a string that names some data, the folder that it is in, or a pattern of its extension.
fn readers_of(path: &str, strings: &HashMap<&str, Vec<FileId>>) -> Vec<FileId> {
    let (folder, name) = split(path);
    let mut parts = vec![name.to_owned()];
    if !name.starts_with('.') {
        parts.extend([format!("*.{}", stem_and_extension(name).1), split(folder).1.to_owned()]);
    }
    parts.iter().filter_map(|part| strings.get(&**part)).flatten().copied().collect()
}

/// For each part of a string like a path, the files that have it.
fn strings<'a>(sources: &Sources<'a>) -> HashMap<&'a str, Vec<FileId>> {
    let mut strings: HashMap<&str, Vec<FileId>> = HashMap::new();
    for file in sources.ids() {
        let parts = sources.links(file).hinted(HintKind::Path).flat_map(|(_, text)| text.split('/'));
        parts.filter(|part| !part.is_empty()).for_each(|part| strings.entry(part).or_default().push(file));
    }
    strings
}

fn is_loadable(name: &str, place: &Path) -> bool {
    let is_code = |entry: walkdir::DirEntry| {
        let has_extension = CODE.iter().any(|code| entry.path().extension().is_some_and(|own| own == *code));
        has_extension || entry.metadata().is_ok_and(|metadata| metadata.is_file() && is_executable(&metadata))
    };
    if name.starts_with('.') {
        return is_settings(name) && place.is_file();
    }
    !NOT_OUTPUT.contains(&name) && !is_cache(place) && WalkDir::new(place).into_iter().flatten().any(is_code)
}

/// Whether runners load a file of this name unasked.
fn is_settings(name: &str) -> bool {
    name.starts_with(".env") || [".pnp.cjs", "conftest.py"].contains(&name)
}

fn users_of(path: &str, sources: &Sources, namers: &HashMap<&str, Vec<FileId>>) -> Vec<FileId> {
    let (folder, name) = split(path);
    let naming = |word: &str| namers.get(word).into_iter().flatten().copied();
    if is_settings(name) {
        return sources.under(folder).collect();
    }
    let mut users: Vec<FileId> = naming(name.split('.').next().unwrap_or(name)).collect();
    // A Go package is all that its folder holds, and a Rust module is declared beside its file or above it.
    let beside = |folder: &str, language| {
        let is_beside = |&file: &FileId| sources.folder(file) == folder && sources.language(file) == Some(language);
        sources.under(folder).filter(is_beside).collect::<Vec<_>>()
    };
    match name.rsplit_once('.') {
        Some((_, "go")) => users.extend(beside(folder, "go")),
        Some((_, "rs")) => {
            users.extend([folder, split(folder).0].into_iter().flat_map(|folder| beside(folder, "rust")))
        }
        _ => {}
    }
    // A package's name leads to the files that its manifest gives.
    let manifest =
        sources.find(format!("{folder}/package.json").trim_start_matches('/')).and_then(|file| sources.text(file));
    let manifest: serde_json::Value = manifest.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let leads_there = |key: &str| words(&manifest[key].to_string()).any(|word| Some(word) == words(name).next());
    if ["main", "module", "exports", "bin"].into_iter().any(leads_there) {
        users.extend(manifest["name"].as_str().and_then(|name| words(name).last()).into_iter().flat_map(naming));
        // As in `require("..")`.
        users.extend(naming("").filter(|file| sources.under(folder).contains(file)));
    }
    users.extend(naming("#").filter(|_| leads_there("imports")));
    users
}

/// For each word in an import or in a string like a path, the files that have it. An import of only dots has the
/// empty word, and one of a package's own `imports` has `#`.
fn namers<'a>(sources: &Sources<'a>) -> HashMap<&'a str, Vec<FileId>> {
    let mut namers: HashMap<&str, Vec<FileId>> = HashMap::new();
    for file in sources.ids() {
        let links = sources.links(file);
        let modules = || links.imports.iter().map(|import| links.word(import.module));
        let names = links.imports.iter().filter_map(|import| Some(links.word(import.name?)));
        let strings =
            [HintKind::Path, HintKind::Module].into_iter().flat_map(|kind| links.hinted(kind).map(|hint| hint.1));
        let mut all: HashSet<&str> = modules().chain(names).chain(strings).flat_map(words).collect();
        all.extend(modules().filter(|module| words(module).next().is_none()).map(|_| ""));
        all.extend(modules().filter(|module| module.starts_with('#')).map(|_| "#"));
        all.into_iter().for_each(|word| namers.entry(word).or_default().push(file));
    }
    namers
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).filter(|word| !word.is_empty())
}
