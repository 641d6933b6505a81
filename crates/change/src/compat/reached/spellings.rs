//! The names of other modules that each Python file's signatures and imports spell.

use canontra_engine::Item;
use canontra_graph::layout::stem_and_extension;
use canontra_graph::links::{FILE, Meaning, Path, PathIndex, Scope, SymbolIndex};
use canontra_graph::{FileId, Links, Sources, split};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Each file's path and its spellings, with a space on both sides of each. `cart:total` imports a name, or with `*`
/// all, from a module of that last name. `:total` does so from a module that only dots name. `.total` is a member of
/// something, or part of a module's name.
#[derive(Serialize, Deserialize)]
pub(crate) struct Spellings(Vec<(String, String)>);

impl Spellings {
    pub fn of(sources: &Sources) -> Spellings {
        let of_file = |file: FileId| {
            let (links, mut spellings) = (sources.links(file), Vec::new());
            for import in &links.imports {
                let parts = links.word(import.module).rsplit('.');
                let taken = parts.clone().next().zip(import.name);
                spellings.extend(taken.map(|(module, name)| [module, ":", links.word(name)]));
                spellings.extend(parts.map(|part| ["", ".", part]));
            }
            for step in offers(links).flat_map(|offer| links.steps(offer.path)) {
                if let Path::Member(_, name) = step {
                    spellings.push(["", ".", links.word(name)]);
                }
            }
            spellings.sort_unstable();
            spellings.dedup();
            let text = spellings.iter().flat_map(|parts| [" "].iter().chain(parts)).chain(&[" "]).copied().collect();
            (!spellings.is_empty()).then(|| (sources.path(file).to_owned(), text))
        };
        let files = sources.ids().into_par_iter().filter(|&file| sources.language(file) == Some("python"));
        Spellings(files.filter_map(of_file).collect())
    }

    /// The paths of the files that may import a name from the file at a path.
    pub(super) fn importers(&self, path: &str, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.files(format!(" {}:{name} ", module_name(path))).chain(self.files(format!(" :{name} ")))
    }

    /// The paths of the files that may take a name as a member of any module.
    pub(super) fn with_member(&self, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.files(format!(" .{name} "))
    }

    fn files(&self, spelling: String) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(_, text)| text.contains(&spelling)).map(|(path, _)| path.as_str())
    }
}

/// The last name of the module that a file is.
pub(super) fn module_name(path: &str) -> &str {
    match stem_and_extension(path).0 {
        "__init__" => split(split(path).0).1,
        stem => stem,
    }
}

/// A path that a file's API rests on.
#[derive(Clone, Copy)]
pub(super) struct Offer<'l> {
    /// The top-level name that has it in a signature, or is its alias.
    pub name: &'l str,
    pub path: PathIndex,
    /// The kind of symbol that it stands in.
    pub holder: Item,
}

pub(super) fn offers(links: &Links) -> impl Iterator<Item = Offer<'_>> {
    let symbols = 1..links.symbols.len() as SymbolIndex;
    let shown = symbols.flat_map(|symbol| super::shown(links, symbol, false).map(move |path| (symbol, path)));
    let aliases = links.definitions.iter().filter_map(|definition| match (definition.scope, definition.meaning) {
        (Scope::Symbol(FILE), Meaning::Path(path)) => {
            Some(Offer { name: links.word(definition.name), path, holder: Item::Module })
        }
        (Scope::Symbol(class), Meaning::Path(path)) => {
            Some(Offer { name: top_name(links, class), path, holder: Item::Class })
        }
        _ => None,
    });
    let shown =
        shown.map(|(symbol, path)| Offer { name: top_name(links, symbol), path, holder: links.symbol(symbol).item });
    shown.chain(aliases)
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
