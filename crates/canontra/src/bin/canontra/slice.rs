//! `canontra slice`: what a symbol uses, and what uses it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{IsTerminal, Write};
use std::path::Path;

use canontra_graph::links::FILE;
use canontra_graph::{Graph, Node};
use canontra_repo::Version;
use rayon::prelude::*;
use serde::Serialize;

use crate::arguments::Slice;
use crate::failure::{Failure, Outcome};
use crate::output::{HEADING, QUIET, printable, write_json};
use crate::{lookup, tree};

#[derive(Serialize)]
struct Report<'a> {
    symbol: Place<'a>,
    uses: Vec<Reached<'a>>,
    used_by: Vec<Reached<'a>>,
}

/// A symbol, or a file's own code, whose name is empty.
#[derive(Serialize)]
struct Place<'a> {
    path: &'a str,
    name: &'a str,
    kind: &'static str,
    line: u32,
}

#[derive(Serialize)]
struct Reached<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    /// The length of the shortest chain to it.
    depth: u32,
    /// The step before it on that chain.
    via: String,
}

pub fn run(arguments: &Slice, out: &mut impl Write) -> Result<Outcome, Failure> {
    let (here, use_cache) = (Path::new("."), !arguments.no_cache);
    let round = if arguments.dir.is_none() { tree::round(here, use_cache)? } else { None };
    let root = arguments.dir.as_deref().unwrap_or(here);
    let snapshot = match round {
        Some((snapshot, _)) => snapshot,
        None => tree::read(&mut tree::open(root, use_cache)?, &Version::WorkTree, None)?,
    };
    snapshot.with_graph(|graph| {
        let start = lookup::in_tree(graph, &arguments.symbol)?;
        let most_depth = arguments.depth.map_or(u32::MAX, u32::from);
        let users = users(graph);
        let report = Report {
            symbol: Place::of(graph, start[0]),
            uses: reach(graph, &start, most_depth, |node| graph.uses(node)),
            used_by: reach(graph, &start, most_depth, |node| users.get(&node).cloned().unwrap_or_default()),
        };
        if arguments.json { write_json(out, report) } else { print(&report, out) }?;
        Ok(Outcome::Done)
    })
}

fn users(graph: &Graph) -> HashMap<Node, Vec<Node>> {
    let nodes: Vec<Node> = graph.nodes().collect();
    let uses: Vec<Vec<Node>> = nodes.par_iter().map(|&node| graph.uses(node)).collect();
    let mut users: HashMap<Node, Vec<Node>> = HashMap::new();
    for (node, uses) in nodes.into_iter().zip(uses) {
        uses.into_iter().for_each(|used| users.entry(used).or_default().push(node));
    }
    users
}

/// Walks breadth first, so the nearest come first.
fn reach<'a>(graph: &Graph<'a>, start: &[Node], most_depth: u32, next: impl Fn(Node) -> Vec<Node>) -> Vec<Reached<'a>> {
    let mut seen: HashSet<Node> = start.iter().copied().collect();
    let (mut frontier, mut reached) = (start.to_vec(), Vec::new());
    for depth in 1..=most_depth {
        let steps = frontier.iter().flat_map(|&from| next(from).into_iter().map(move |to| (to, from)));
        let steps: BTreeMap<Node, Node> = steps.filter(|&(to, _)| seen.insert(to)).collect();
        if steps.is_empty() {
            break;
        }
        let describe = |(&to, &from)| Reached { place: Place::of(graph, to), depth, via: graph.label(from) };
        reached.extend(steps.iter().map(describe));
        frontier = steps.into_keys().collect();
    }
    reached.sort_by_key(|reached| (reached.depth, reached.place.path, reached.place.line));
    reached
}

impl<'a> Place<'a> {
    fn of(graph: &Graph<'a>, Node { file, symbol }: Node) -> Place<'a> {
        let links = graph.sources.links(file);
        let kind = if symbol == FILE { "file" } else { links.symbol(symbol).item.name() };
        Place { path: graph.sources.path(file), name: links.name(symbol), kind, line: links.symbol(symbol).line }
    }

    fn location(&self) -> String {
        format!("{}:{}", printable(self.path), self.line)
    }

    fn title(&self) -> String {
        printable(if self.name.is_empty() { "(top level)" } else { self.name }).into_owned()
    }
}

fn print(Report { symbol, uses, used_by }: &Report, out: &mut impl Write) -> std::io::Result<()> {
    // In a large tree, a symbol may lead to tens of thousands.
    let most_rows = if std::io::stdout().is_terminal() { 100 } else { usize::MAX };
    writeln!(out, "{HEADING}{}{HEADING:#}  {}, {}", symbol.title(), symbol.kind, symbol.location())?;
    for (verb, reached) in [("uses", uses), ("used by", used_by)] {
        let (direct, further) = reached.split_at(reached.partition_point(|reached| reached.depth == 1));
        if direct.is_empty() {
            writeln!(out, "\n{HEADING}{verb}{HEADING:#} nothing in this tree")?;
        }
        for (how, rows) in [("directly", direct), ("through those", further)] {
            let Some(width) = rows.iter().map(|row| row.place.location().chars().count()).max() else { continue };
            writeln!(out, "\n{HEADING}{verb}{HEADING:#}, {how} ({})", rows.len())?;
            for Reached { place, depth, via } in rows.iter().take(most_rows) {
                write!(out, "  {:width$}  {}", place.location(), place.title(), width = width.min(56))?;
                if *depth > 1 {
                    write!(out, "  {QUIET}via {}{QUIET:#}", printable(via))?;
                }
                writeln!(out)?;
            }
            if rows.len() > most_rows {
                writeln!(out, "  {QUIET}and {} more; a pipe or --json gets them all{QUIET:#}", rows.len() - most_rows)?;
            }
        }
    }
    Ok(())
}
