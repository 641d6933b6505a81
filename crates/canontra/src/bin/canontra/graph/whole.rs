//! The graphs that cross the files of a tree.

use std::collections::{BTreeMap, BTreeSet};

use canontra::Item;
use canontra_graph::links::{FILE, Path, PathIndex};
use canontra_graph::{FileId, Graph, Reach, Use};

use super::drawing::{Drawing, Node, NodeKind, times};
use crate::output::TOP_LEVEL;

/// The edges of F_R, with its cycles marked and not condensed.
pub fn imports(graph: &Graph, drawing: &mut Drawing) {
    for file in graph.sources.ids().filter(|&file| graph.sources.language(file).is_some()) {
        unit(graph, file, drawing);
    }
    for (from, to) in graph.dependencies() {
        let (from, to) = (unit(graph, from, drawing), unit(graph, to, drawing));
        drawing.edge(from, to, "import", "");
    }
    drawing.mark_cycles();
}

/// What one file imports and embeds, inside the tree and outside it.
pub fn imports_of(graph: &Graph, file: FileId, drawing: &mut Drawing) {
    let from = drawing.node(Node::new(NodeKind::Module, graph.sources.path(file)));
    let loads = graph.loads(file).iter().map(|&to| (graph.unit(to).1, "import"));
    let embeds = graph.embeds(file).iter().map(|&to| (graph.sources.path(to), "embed"));
    for (name, kind) in loads.chain(embeds).collect::<BTreeSet<_>>() {
        let to = drawing.node(Node::new(NodeKind::Module, name));
        drawing.edge(from, to, kind, "");
    }
    for module in graph.external_imports(file) {
        let to = drawing.add(Node::new(NodeKind::External, module));
        drawing.edge(from, to, "import", "");
    }
}

/// Every call that resolves inside the tree, within a file too.
pub fn calls(graph: &Graph, focus: Option<&[canontra_graph::Node]>, drawing: &mut Drawing) {
    let mut counts: BTreeMap<(usize, usize), u32> = BTreeMap::new();
    for file in graph.sources.ids() {
        for call in &graph.sources.links(file).calls {
            for &used in graph.meaning(file, call.path) {
                let from = drawing.node(symbol(graph, canontra_graph::Node { file, symbol: call.symbol }));
                *counts.entry((from, drawing.node(target(graph, file, call.path, used)))).or_default() += 1;
            }
        }
    }
    counts.into_iter().for_each(|((from, to), count)| drawing.edge(from, to, "call", times(count)));
    if let Some(focus) = focus {
        let ids: Vec<usize> = focus.iter().map(|&node| drawing.node(symbol(graph, node))).collect();
        drawing.focus(&ids);
    }
    drawing.mark_cycles();
}

/// The edges of F_WDF: the arguments, results and variables that cross files, each the way the data goes.
pub fn data_flow(graph: &Graph, drawing: &mut Drawing) {
    let mut edges: BTreeSet<(usize, usize, &'static str, &str)> = BTreeSet::new();
    for file in graph.sources.ids() {
        let links = graph.sources.links(file);
        let elsewhere = |path| graph.meaning(file, path).iter().copied().filter(move |used| used.node.file != file);
        let user = |index| symbol(graph, canontra_graph::Node { file, symbol: index });
        for call in &links.calls {
            for used in elsewhere(call.path) {
                let ends = (drawing.node(user(call.symbol)), drawing.node(target(graph, file, call.path, used)));
                edges.insert((ends.0, ends.1, "call", links.word(call.flow)));
            }
        }
        for mention in &links.mentions {
            for used in elsewhere(mention.path).filter(|&used| is_variable(graph, used)) {
                let (user, variable) = (drawing.node(user(mention.symbol)), drawing.node(symbol(graph, used.node)));
                edges.insert(if mention.writes {
                    (user, variable, "write", "write")
                } else {
                    (variable, user, "read", "read")
                });
            }
        }
    }
    edges.into_iter().for_each(|(from, to, kind, label)| drawing.edge(from, to, kind, label));
}

fn is_variable(graph: &Graph, Use { node, reach }: Use) -> bool {
    let item = graph.sources.links(node.file).symbol(node.symbol).item;
    item == Item::Variable || (item == Item::Module && reach == Reach::Within)
}

fn unit(graph: &Graph, file: FileId, drawing: &mut Drawing) -> usize {
    drawing.node(Node::new(NodeKind::Module, graph.unit(file).1))
}

fn symbol(graph: &Graph, canontra_graph::Node { file, symbol }: canontra_graph::Node) -> Node {
    let links = graph.sources.links(file);
    let kind = if links.symbol(symbol).item == Item::Variable { NodeKind::Variable } else { NodeKind::Symbol };
    let (path, line) = (Some(graph.sources.path(file).to_owned()), Some(links.symbol(symbol).line));
    Node { path, line, ..Node::new(kind, if symbol == FILE { TOP_LEVEL } else { links.name(symbol) }) }
}

/// A callee. One that is only known to be inside a symbol, as an inherited method is, is named as the call
/// spells it from that symbol on.
fn target(graph: &Graph, file: FileId, mut path: PathIndex, used: Use) -> Node {
    let (links, holder) = (graph.sources.links(file), symbol(graph, used.node));
    let mut names = Vec::new();
    while used.reach == Reach::Within && graph.meaning(file, path).contains(&used) {
        match links.paths[path as usize] {
            Path::Member(prefix, word) => {
                names.push(links.word(word));
                path = prefix;
            }
            Path::Name(_, word) => {
                names.push(links.word(word));
                break;
            }
            _ => break,
        }
    }
    if names.is_empty() {
        return holder;
    }
    names.extend((used.node.symbol != FILE).then_some(holder.name.as_str()));
    names.reverse();
    Node { name: names.join("."), kind: NodeKind::Symbol, ..holder }
}
