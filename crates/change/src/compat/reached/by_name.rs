//! Finds what a change to Python files reaches, and reads only the files that spell a name on the way.
//!
//! Python gets at another file's definition by its name or by an alias, and an import spells both. So the search
//! starts from the top-level names that the edited files bind in another way. It resolves each path that spells one,
//! and if that now means something else, or something that has been reached, it goes on with the name that offers it.

use canontra_engine::{Dialect, Item};
use canontra_graph::links::PathIndex;
use canontra_graph::{FileId, Graph, Node, Reach, Sources, Use, keeps_python_search_paths, split};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::rebound::rebound;
use super::spellings::{Offer, Spellings, names_in, offers, top_name};
use super::{Reached, is_relinked};
use crate::compat::python;
use crate::compat::side::Side;

/// A search that meets more files or names than this takes longer than reading the whole tree.
const MOST_MET: usize = 256;

/// A file's path, and one of its top-level names.
type Name<'s> = (&'s str, &'s str);

/// How far a change to something goes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    /// To its aliases. It is an exported class that keeps its members, so a subclass would only repeat its findings.
    Aliased,
    /// To its subclasses too. A function that names it is the same to clients.
    Inherited,
    Any,
}

struct Search<'s> {
    graphs: [&'s Graph<'s>; 2],
    spellings: &'s Spellings,
    edited: HashSet<&'s str>,
    reached: HashMap<Name<'s>, Effect>,
    /// By a file that has a name reached: it, and all that pass its names on by star imports.
    givers: HashMap<&'s str, Vec<&'s str>>,
}

/// Searches from the paths of the files that differ. `spellings` are the old version's. `None` if names cannot tell.
pub(in crate::compat) fn search<'s>(
    sides: [&'s Side<'s>; 2],
    spellings: &'s Spellings,
    differing: impl Iterator<Item = &'s str> + Clone,
) -> Option<Reached<'s>> {
    let graphs = sides.map(|side| side.graph);
    differing.clone().all(|path| keeps_python_search_paths(graphs.map(|graph| graph.sources), path)).then_some(())?;
    let edited: HashSet<&str> = differing.filter(|path| is_python(path)).collect();
    let mut found = Vec::new();
    for &path in &edited {
        found.extend(rebound(sides, spellings, path)?.into_iter().map(|(name, effect)| ((path, name), effect)));
    }
    let mut search = Search { graphs, spellings, edited, reached: HashMap::default(), givers: HashMap::default() };
    let mut met = HashSet::default();
    loop {
        let fresh = search.take_in(found);
        if fresh.is_empty() {
            return Some(search.finish());
        }
        (search.reached.len() <= MOST_MET).then_some(())?;
        let paths = search.readers(&fresh);
        met.extend(paths.iter().copied());
        (met.len() <= MOST_MET).then_some(())?;
        let names: HashSet<&str> = fresh.iter().map(|&(_, name)| name).collect();
        found = Vec::from_iter(paths).into_par_iter().flat_map_iter(|path| search.offering(path, &names)).collect();
    }
}

pub(crate) fn is_python(path: &str) -> bool {
    Dialect::for_name(path.as_bytes()).is_some_and(|dialect| dialect.language() == "python")
}

impl<'s> Search<'s> {
    /// Returns the names that are new, or have more effect than was known.
    fn take_in(&mut self, found: Vec<(Name<'s>, Effect)>) -> HashSet<Name<'s>> {
        let mut fresh = HashSet::default();
        for (name, effect) in found {
            if self.reached.get(&name).is_none_or(|&known| known < effect) {
                self.reached.insert(name, effect);
                self.givers.entry(name.0).or_insert_with(|| givers(self.spellings, name.0));
                fresh.insert(name);
            }
        }
        fresh
    }

    /// The paths of the files that may use one of some names.
    fn readers(&self, names: &HashSet<Name<'s>>) -> HashSet<&'s str> {
        let mut paths = self.edited.clone();
        for &(path, name) in names {
            // A file that comes or goes is itself a name of its package.
            let is_module = self.graphs.iter().any(|graph| graph.sources.find(path).is_none());
            let package = is_module.then(|| format!("{}/__init__.py", split(path).0));
            let givers = self.givers[path].iter().copied();
            paths.extend(givers.clone().chain(package.as_deref()).flat_map(|it| self.spellings.importers(it, name)));
            paths.extend(givers.chain(self.spellings.with_member(name)));
        }
        paths
    }

    /// The names of one file that are reached through a path which spells one of some `names`.
    fn offering(&self, path: &'s str, names: &HashSet<&str>) -> Vec<(Name<'s>, Effect)> {
        // All the names of a file that comes or goes are reached already.
        let [Some(old), Some(new)] = self.graphs.map(|graph| graph.sources.find(path)) else { return Vec::new() };
        let [olds, news] = [(0, old), (1, new)].map(|(side, file)| {
            let links = self.graphs[side].sources.links(file);
            let spelling = offers(links).filter(|offer| names_in(links, offer.path).any(|name| names.contains(name)));
            spelling.map(|offer| ((offer.name, links.spell(offer.path)), offer)).collect::<Vec<_>>()
        });
        // An edit renumbers a file's paths. One that has no twin belongs to a name that is reached already.
        let mut twins: HashMap<_, HashSet<PathIndex>> = HashMap::default();
        news.iter().for_each(|(key, offer)| _ = twins.entry(key).or_default().insert(offer.path));
        let passed_on = |(key, offer): &(_, Offer<'s>)| {
            let of_twin = |&twin| self.effect_through(path, [(old, offer.path), (new, twin)]);
            let effect = twins.get(key)?.iter().filter_map(of_twin).max()?;
            let least = match offer.holder {
                Item::Function | Item::Method => Effect::Any,
                Item::Class => Effect::Inherited,
                _ => Effect::Aliased,
            };
            (effect >= least).then_some(((path, offer.name), effect))
        };
        olds.iter().filter_map(passed_on).collect()
    }

    /// What both versions of a path in a file pass on.
    fn effect_through(&self, path: &'s str, versions: [(FileId, PathIndex); 2]) -> Option<Effect> {
        if is_relinked(self.graphs, versions) {
            return Some(Effect::Any);
        }
        let uses = self.graphs.into_iter().zip(versions).flat_map(|(graph, (file, index))| {
            graph.meaning(file, index).iter().map(|&used| self.effect_of(graph.sources, used))
        });
        // What is outside the tree goes by its import.
        let first = names_in(self.graphs[0].sources.links(versions[0].0), versions[0].1).last();
        uses.max().unwrap_or_else(|| self.reached.get(&(path, first?)).copied())
    }

    /// What a use of something passes on. A public class is compared where it is exported, and a private one where a
    /// signature names it.
    fn effect_of(&self, sources: &Sources<'s>, Use { node, reach }: Use) -> Option<Effect> {
        let effect = *self.reached.get(&name_of(sources, node))?;
        Some(match sources.links(node.file).symbol(node.symbol).item {
            Item::Function | Item::Method => Effect::Inherited,
            Item::Class if python::is_public_class(sources, node) && reach == Reach::Exact => {
                effect.min(Effect::Inherited)
            }
            Item::Class => Effect::Any,
            _ => effect,
        })
    }

    fn finish(self) -> Reached<'s> {
        let versions = self.graphs.map(|graph| graph.sources);
        let symbols = versions.map(|sources| {
            let nodes = self.givers.keys().filter_map(|path| sources.find(path)).flat_map(|file| sources.nodes(file));
            nodes.filter(|&node| self.reached.contains_key(&name_of(sources, node))).collect()
        });
        let touched: HashSet<&str> = self.givers.into_values().flatten().collect();
        let files = versions.map(|sources| sources.ids().map(|file| touched.contains(sources.path(file))).collect());
        Reached { symbols, files: Some(files), names: Some(self.reached.into_keys().map(|(_, name)| name).collect()) }
    }
}

fn name_of<'s>(sources: &Sources<'s>, node: Node) -> Name<'s> {
    (sources.path(node.file), top_name(sources.links(node.file), node.symbol))
}

fn givers<'s>(spellings: &'s Spellings, path: &'s str) -> Vec<&'s str> {
    let (mut all, mut next) = (vec![path], 0);
    let mut seen = HashSet::from_iter([path]);
    while let Some(&giver) = all.get(next) {
        all.extend(spellings.importers(giver, "*").filter(|&importer| seen.insert(importer)));
        next += 1;
    }
    all
}
