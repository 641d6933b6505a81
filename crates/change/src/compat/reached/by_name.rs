//! Finds what a change to Python files reaches, and reads only the files that spell a name on the way.
//!
//! Python gets at another file's definition by its name or by an alias, and an import spells both. So the search
//! starts from the top-level names that the edited files bind in another way. It resolves each path that spells one,
//! and if that now means something else, or something that has been reached, it goes on with the name that offers it.
//! It stops at a function that only names a public class or another function.

use canontra_engine::{Dialect, Item};
use canontra_graph::links::SymbolIndex;
use canontra_graph::{Graph, Node, Sources, keeps_python_search_paths};
use foldhash::HashSet;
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

/// Searches from the paths of the files that differ. `spellings` are the old version's. `None` if names cannot tell.
pub(in crate::compat) fn search<'s>(
    sides: [&'s Side<'s>; 2],
    spellings: &'s Spellings,
    differing: impl Iterator<Item = &'s str> + Clone,
) -> Option<Reached<'s>> {
    let (graphs, versions) = (sides.map(|side| side.graph), sides.map(|side| side.graph.sources));
    differing.clone().all(|path| keeps_python_search_paths(versions, path)).then_some(())?;
    let edited: HashSet<&str> = differing.filter(|path| is_python(path)).collect();
    let mut fresh = Vec::new();
    for &path in &edited {
        fresh.extend(rebound(sides, spellings, path)?.into_iter().map(|name| (path, name)));
    }
    let (mut reached, mut met) = (HashSet::default(), HashSet::default());
    loop {
        let names: HashSet<&str> = fresh.into_iter().filter(|&name| reached.insert(name)).map(|it| it.1).collect();
        if names.is_empty() {
            return Some(finish(versions, spellings, &reached));
        }
        (reached.len() <= MOST_MET).then_some(())?;
        let paths: HashSet<&str> = names.iter().flat_map(|name| spellings.files(name)).chain(edited.clone()).collect();
        met.extend(paths.iter().copied());
        (met.len() <= MOST_MET).then_some(())?;
        let of_file = |path: &'s str| {
            let found = offering(graphs, path, edited.contains(path), &names, &reached);
            found.into_iter().map(move |name| (path, name))
        };
        fresh = Vec::from_iter(paths).into_par_iter().flat_map_iter(of_file).collect();
    }
}

/// The names of one file that are reached through a path which spells one of some `names`.
fn offering<'s>(
    graphs: [&Graph<'s>; 2],
    path: &str,
    is_edited: bool,
    names: &HashSet<&str>,
    reached: &HashSet<Name>,
) -> Vec<&'s str> {
    let [old, new] = graphs.map(|graph| graph.sources);
    let spelling = |sources: &Sources<'s>| {
        let links = sources.find(path).map(|file| sources.links(file));
        let spells = |links, offer: &Offer| names_in(links, offer.path).any(|name| names.contains(name));
        links.into_iter().flat_map(move |links| offers(links).filter(move |offer| spells(links, offer)))
    };
    // The paths of an edited file's two versions do not correspond.
    let Some(files) = old.find(path).zip(new.find(path)).filter(|_| !is_edited).map(<[_; 2]>::from) else {
        return spelling(old).chain(spelling(new)).map(|offer| offer.name).collect();
    };
    let is_reached = |offer: &Offer| {
        let passes_on = |sources: &Sources, node: Node| {
            reached.contains(&name_of(sources, node)) && !(offer.is_in_function && goes_by_name(sources, node))
        };
        let means_reached = |side: usize| {
            let graph = graphs[side];
            graph.meaning(files[side], offer.path).iter().any(|used| passes_on(graph.sources, used.node))
        };
        means_reached(0) || means_reached(1) || is_relinked(graphs, files, offer.path)
    };
    spelling(old).filter(is_reached).map(|offer| offer.name).collect()
}

/// Whether a function that names a symbol is the same to its clients, whatever that symbol holds. A public class is
/// compared where it is exported, and a private one where a signature names it.
fn goes_by_name(sources: &Sources, Node { file, symbol }: Node) -> bool {
    let symbol = sources.links(file).symbol(symbol);
    match symbol.item {
        Item::Function | Item::Method => true,
        Item::Class => symbol.public && !python::is_private_module(sources.path(file)),
        _ => false,
    }
}

pub(crate) fn is_python(path: &str) -> bool {
    Dialect::for_name(path.as_bytes()).is_some_and(|dialect| dialect.language() == "python")
}

fn name_of<'s>(sources: &Sources<'s>, node: Node) -> Name<'s> {
    (sources.path(node.file), top_name(sources.links(node.file), node.symbol))
}

/// A star import passes a name on without spelling it, so the files that have one are touched too.
fn finish<'s>(versions: [&Sources<'s>; 2], spellings: &'s Spellings, reached: &HashSet<Name<'s>>) -> Reached<'s> {
    let holders: HashSet<&str> = reached.iter().map(|&(path, _)| path).collect();
    let (mut touched, mut pending) = (holders.clone(), Vec::from_iter(holders.iter().copied()));
    while let Some(path) = pending.pop() {
        pending.extend(spellings.star_importers(path).filter(|&importer| touched.insert(importer)));
    }
    let symbols = versions.map(|sources| {
        let of_file =
            |file| (0..sources.links(file).symbols.len() as SymbolIndex).map(move |symbol| Node { file, symbol });
        let nodes = holders.iter().filter_map(|path| sources.find(path)).flat_map(of_file);
        nodes.filter(|&node| reached.contains(&name_of(sources, node))).collect()
    });
    let files = versions.map(|sources| sources.ids().map(|file| touched.contains(sources.path(file))).collect());
    Reached { symbols, files: Some(files), names: Some(reached.iter().map(|&(_, name)| name).collect()) }
}
