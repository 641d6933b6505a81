//! The top-level names that two versions of a Python file bind in different ways.

use canontra_engine::Digest;
use canontra_graph::links::{FILE, Scope};
use canontra_graph::{Clients, FileId, Graph, Node, Touched};
use foldhash::{HashMap, HashSet};

use super::by_name::Effect;
use super::spellings::{Spellings, module_name};
use crate::compat::python;
use crate::compat::side::Side;
use crate::parsed::Parsed;

/// Those of the file at a path, each with its effect. A file that is added or removed binds its module's name too.
/// `None` if the edit may change what other names mean.
pub(super) fn rebound<'s>(
    sides: [&'s Side<'s>; 2],
    spellings: &Spellings,
    path: &'s str,
) -> Option<Vec<(&'s str, Effect)>> {
    let [old, new] = sides.map(|side| match side.graph.sources.find(path) {
        Some(file) => side.graph.sources.is_parsed(file).then(|| bindings(side, file)),
        None => spellings.importers(path, "*").next().is_none().then(HashMap::default),
    });
    let (old, new) = old.zip(new)?;
    let differing = old.keys().chain(new.keys()).filter(|&name| !name.is_empty() && old.get(name) != new.get(name));
    let module = sides.iter().any(|side| side.graph.sources.find(path).is_none()).then(|| module_name(path));
    let names: HashSet<&str> = differing.copied().chain(module).collect();
    (!names.contains("*")).then_some(())?;

    let is_kept = |name: &&str| old.get(name).zip(new.get(name)).is_some_and(|(old, new)| keeps_members(old, new));
    let exported = exported(sides[0].graph, path, &names.iter().copied().filter(is_kept).collect());
    Some(
        names
            .into_iter()
            .map(|name| (name, if exported.contains(name) { Effect::Aliased } else { Effect::Any }))
            .collect(),
    )
}

/// Whether a name is one class in both versions, with the same bases and members.
fn keeps_members<'s>(old: &[Binding<'s>], new: &[Binding<'s>]) -> bool {
    let ([Binding::Symbol(before), old @ ..], [Binding::Symbol(after), new @ ..]) = (old, new) else { return false };
    let is_alone = !old.iter().any(|binding| matches!(binding, Binding::Symbol(_) | Binding::Import { .. }));
    is_alone && old == new && before.with(after).is_some_and(python::keeps_members)
}

/// Those of some names that the file at a path promises to clients.
fn exported(graph: &Graph, path: &str, names: &HashSet<&str>) -> HashSet<String> {
    let files: Vec<bool> =
        graph.sources.ids().map(|file| !names.is_empty() && graph.sources.path(file) == path).collect();
    let exports = graph.surface("python", Clients::OfTree, Touched::Named(&files, names));
    exports.into_iter().filter(|export| export.is_promised).map(|export| export.name).collect()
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

impl<'s> Declared<'s> {
    /// Its tree and another's.
    fn with(&self, other: &Declared<'s>) -> Option<[(&'s Parsed, canontra_ir::Node); 2]> {
        let (own, other) = (self.side.definition(self.node)?, other.side.definition(other.node)?);
        Some([(own.file, own.node), (other.file, other.node)])
    }
}

impl PartialEq for Declared<'_> {
    fn eq(&self, other: &Self) -> bool {
        let path = self.side.graph.sources.path(self.node.file);
        self.digest == other.digest || self.with(other).and_then(|both| python::shows_change(path, both)) == Some(false)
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
