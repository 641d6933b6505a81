//! The names that each Python file's signatures and imports spell.

use canontra_engine::Item;
use canontra_graph::links::{FILE, Meaning, Path, PathIndex, Scope, SymbolIndex};
use canontra_graph::{FileId, Links, Sources, split};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Each file's path, and its names with a space on both sides of each. A star import is the last name of its module
/// and a `*`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Spellings(Vec<(String, String)>);

impl Spellings {
    pub fn of(sources: &Sources) -> Spellings {
        let of_file = |file: FileId| {
            let links = sources.links(file);
            let mut names: Vec<&str> = offers(links).flat_map(|offer| names_in(links, offer.path)).collect();
            let modules = links.star_imports().filter_map(|(_, import)| links.word(import.module).rsplit('.').next());
            let stars: Vec<String> = modules.map(|module| format!("{module}*")).collect();
            names.extend(stars.iter().map(String::as_str));
            names.sort_unstable();
            names.dedup();
            (!names.is_empty()).then(|| (sources.path(file).to_owned(), format!(" {} ", names.join(" "))))
        };
        let files = sources.ids().into_par_iter().filter(|&file| sources.language(file) == Some("python"));
        Spellings(files.filter_map(of_file).collect())
    }

    /// The paths of the files that spell a name.
    pub(super) fn files(&self, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        let word = format!(" {name} ");
        self.0.iter().filter(move |(_, names)| names.contains(&word)).map(|(path, _)| path.as_str())
    }

    /// The paths of the files that may take every name of the file at a path.
    pub(super) fn star_importers(&self, path: &str) -> impl Iterator<Item = &str> + use<'_> {
        // `from . import *` does not name its module.
        self.files(&format!("{}*", module_name(path))).chain(self.files("*"))
    }
}

/// The last name of the module that a file is.
pub(super) fn module_name(path: &str) -> &str {
    let (folder, name) = split(path);
    match name.rsplit_once('.').map_or(name, |(stem, _)| stem) {
        "__init__" => split(folder).1,
        stem => stem,
    }
}

/// A path that a file's API rests on.
#[derive(Clone, Copy)]
pub(super) struct Offer<'l> {
    /// The top-level name that has it in a signature, or is its alias.
    pub name: &'l str,
    pub path: PathIndex,
    pub is_in_function: bool,
}

pub(super) fn offers(links: &Links) -> impl Iterator<Item = Offer<'_>> {
    let symbols = 1..links.symbols.len() as SymbolIndex;
    let shown = symbols.flat_map(|symbol| super::shown(links, symbol, false).map(move |path| (symbol, path)));
    let aliases = links.definitions.iter().filter_map(|definition| match (definition.scope, definition.meaning) {
        (Scope::Symbol(FILE), Meaning::Path(path)) => Some((links.word(definition.name), path)),
        (Scope::Symbol(class), Meaning::Path(path)) => Some((top_name(links, class), path)),
        _ => None,
    });
    let shown = shown.map(|(symbol, path)| Offer {
        name: top_name(links, symbol),
        path,
        is_in_function: matches!(links.symbol(symbol).item, Item::Function | Item::Method),
    });
    shown.chain(aliases.map(|(name, path)| Offer { name, path, is_in_function: false }))
}

/// The name of the top-level symbol that a symbol is, or is in.
pub(super) fn top_name(links: &Links, symbol: SymbolIndex) -> &str {
    links.name(symbol).split('.').next().unwrap_or_default()
}

/// The names in a path. The rules follow no receiver and no string.
pub(super) fn names_in(links: &Links, path: PathIndex) -> impl Iterator<Item = &str> {
    let words = links.steps(path).flat_map(|step| match step {
        Path::Name(_, name) | Path::Member(_, name) => [Some(name), None],
        Path::Import(import) => [Some(links.imports[import as usize].module), links.imports[import as usize].name],
        Path::Receiver(_) | Path::Text(_) => [None, None],
    });
    words.flatten().flat_map(|word| links.word(word).split('.')).filter(|name| !name.is_empty())
}
