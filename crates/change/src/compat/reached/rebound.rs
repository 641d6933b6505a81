//! The top-level names that two versions of a Python file bind in different ways.

use canontra_engine::Digest;
use canontra_graph::links::{FILE, Scope};
use canontra_graph::{FileId, Node};
use foldhash::HashMap;

use super::spellings::{Spellings, module_name};
use crate::compat::python;
use crate::compat::side::Side;

/// Those of the file at a path. A file that is added or removed binds its module's name too.
/// `None` if the edit may change what other names mean.
pub(super) fn rebound<'s>(sides: [&'s Side<'s>; 2], spellings: &Spellings, path: &'s str) -> Option<Vec<&'s str>> {
    let [old, new] = sides.map(|side| match side.graph.sources.find(path) {
        Some(file) => side.graph.sources.is_parsed(file).then(|| bindings(side, file)),
        None => spellings.importers(path, "*").next().is_none().then(HashMap::default),
    });
    let (old, new) = old.zip(new)?;
    let differing = old.keys().chain(new.keys()).filter(|&name| !name.is_empty() && old.get(name) != new.get(name));
    let module = sides.iter().any(|side| side.graph.sources.find(path).is_none()).then(|| module_name(path));
    Some(differing.copied().chain(module).collect::<Vec<_>>()).filter(|names| !names.contains(&"*"))
}

/// One thing that resolution or the rules read of a name in a file.
#[derive(PartialEq)]
enum Binding<'s> {
    Symbol(Declared<'s>),
    Definition,
    Import { is_at_top: bool, words: [Option<&'s str>; 3] },
    Fact(u8),
    ForCheckers,
}

/// A top-level symbol, which equals another that the rules cannot tell from it.
struct Declared<'s> {
    side: &'s Side<'s>,
    node: Node,
    digest: Digest,
}

impl PartialEq for Declared<'_> {
    fn eq(&self, other: &Self) -> bool {
        let looks_alike = || {
            let (old, new) = (self.side.definition(self.node)?, other.side.definition(other.node)?);
            python::shows_change(old.path(), [(old.file, old.node), (new.file, new.node)]).map(|differs| !differs)
        };
        self.digest == other.digest || looks_alike() == Some(true)
    }
}

fn bindings<'s>(side: &'s Side<'s>, file: FileId) -> HashMap<&'s str, Vec<Binding<'s>>> {
    let links = side.graph.sources.links(file);
    let mut by_name: HashMap<&str, Vec<Binding>> = HashMap::default();
    let mut add = |name, binding| by_name.entry(links.word(name)).or_default().push(binding);
    for (symbol, entry) in (0..).zip(&links.symbols).skip(1).filter(|(_, entry)| entry.parent == FILE) {
        add(entry.name, Binding::Symbol(Declared { side, node: Node { file, symbol }, digest: entry.digest }));
    }
    for definition in links.definitions.iter().filter(|definition| definition.scope == Scope::Symbol(FILE)) {
        add(definition.name, Binding::Definition);
    }
    for import in &links.imports {
        let words = [Some(import.module), import.name, Some(import.alias)].map(|word| Some(links.word(word?)));
        for name in import.name.into_iter().chain([import.alias]) {
            add(name, Binding::Import { is_at_top: import.symbol == FILE, words });
        }
    }
    links.facts.iter().for_each(|fact| add(fact.value, Binding::Fact(fact.key)));
    let guarded = side.definition(Node::file(file)).into_iter().flat_map(|root| python::guarded_names(root.tree()));
    for name in guarded.filter_map(|name| str::from_utf8(name).ok()) {
        by_name.entry(name).or_default().push(Binding::ForCheckers);
    }
    by_name
}
