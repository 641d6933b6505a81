//! F_R, F_WCG and F_WDF: the digests of a tree's graphs.
//!
//! Files and symbols are written by name and edges are sorted by their bytes, so no numbering shows.

use std::cmp::Ordering;

use canontra_engine::{Digest, IDENTITY_VERSION, Item};
use canontra_identity::scc::Components;
use rayon::prelude::*;

use crate::links::{Path, PathIndex, SymbolIndex};
use crate::{FileId, Graph, Reach, Use};

/// The digests of a tree's three graphs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GraphTiers {
    /// The module dependency graph, with its cycles condensed.
    pub f_r: Digest,
    /// The calls that cross files, with their counts.
    pub f_wcg: Digest,
    /// The arguments, results and variables that cross files.
    pub f_wdf: Digest,
}

impl<'a> Graph<'a> {
    /// Hashes the three graphs.
    pub fn tiers(&self) -> GraphTiers {
        let files = self.sources.ids().into_par_iter().with_max_len(32);
        let files = files.map_init(Buffers::default, |buffers, file| self.crossings_from(file, buffers));
        let (files, f_r): (Vec<_>, _) = rayon::join(|| files.collect(), || self.module_tier());
        let combine = |domain: &str, which: usize| {
            let mut out = header(domain);
            for (file, digest) in self.sources.ids().zip(&files).filter_map(|(file, both)| Some((file, both[which]?))) {
                string(&mut out, self.sources.path(file));
                out.extend_from_slice(&digest.0);
            }
            Digest::of(&out)
        };
        GraphTiers { f_r, f_wcg: combine("calls", 0), f_wdf: combine("data", 1) }
    }

    /// Each unit names the first unit of its cycle, and each edge between cycles joins their first units.
    fn module_tier(&self) -> Digest {
        let edges = self.dependencies();
        let mut cycles = Components::default();
        let count = cycles.find(self.sources.ids().len(), |file| {
            let own = edges[edges.partition_point(|edge| edge.0 < file)..].iter();
            own.take_while(move |edge| edge.0 == file).map(|edge| edge.1)
        });
        let mut is_unit: Vec<bool> =
            self.sources.ids().map(|file| self.sources.language(file).is_some() && self.unit(file).0 == file).collect();
        edges.iter().for_each(|edge| is_unit[edge.1 as usize] = true);
        let mut units: Vec<FileId> = self.sources.ids().filter(|&file| is_unit[file as usize]).collect();
        units.sort_by_key(|&file| self.unit(file).1);

        let mut out = header("modules");
        let mut firsts = vec![None; count as usize];
        out.extend_from_slice(&(units.len() as u32).to_be_bytes());
        for (place, &file) in (0u32..).zip(&units) {
            string(&mut out, self.unit(file).1);
            out.extend_from_slice(&firsts[cycles.component[file as usize] as usize].get_or_insert(place).to_be_bytes());
        }
        let first = |file: FileId| firsts[cycles.component[file as usize] as usize].unwrap_or_default();
        let mut condensed: Vec<[u32; 2]> = edges.iter().map(|&(from, to)| [first(from), first(to)]).collect();
        condensed.retain(|[from, to]| from != to);
        condensed.sort_unstable();
        condensed.dedup();
        out.extend(condensed.as_flattened().iter().flat_map(|place| place.to_be_bytes()));
        Digest::of(&out)
    }

    /// The digests of a file's calls and of its data flow, each if it has any.
    fn crossings_from(&self, file: FileId, Buffers { edges, bytes }: &mut Buffers<'a>) -> [Option<Digest>; 2] {
        let links = self.sources.links(file);
        edges.clear();
        // One edge for each call site, so that repeats count.
        for call in &links.calls {
            let crossings = self.crossings(file, call.symbol, call.path, |_| true);
            edges.extend(crossings.map(|ends| Edge { ends, label: links.word(call.flow), is_call: true }));
        }
        let is_variable = |Use { node, reach }: Use| match self.sources.links(node.file).symbol(node.symbol).item {
            Item::Variable => true,
            Item::Module => reach == Reach::Within,
            _ => false,
        };
        for mention in &links.mentions {
            let label = if mention.writes { "write" } else { "read" };
            let crossings = self.crossings(file, mention.symbol, mention.path, is_variable);
            edges.extend(crossings.map(|ends| Edge { ends, label, is_call: false }));
        }
        // The label comes last, so one order serves with and without it.
        edges.sort_unstable_by(Edge::order);
        let calls = edges.iter().filter(|edge| edge.is_call).map(|edge| (edge.ends, ""));
        [digest(calls, bytes), digest(edges.iter().map(|edge| (edge.ends, edge.label)), bytes)]
    }

    /// The ends of an edge to each thing in another file that a path may mean.
    fn crossings(
        &self,
        file: FileId,
        from: SymbolIndex,
        path: PathIndex,
        is_wanted: impl Fn(Use) -> bool,
    ) -> impl Iterator<Item = Ends<'a>> {
        let (sources, links) = (self.sources, self.sources.links(file));
        self.meaning(file, path).iter().filter(move |used| used.node.file != file && is_wanted(**used)).map(
            move |used| {
                // Where the target is only known to hold what is meant, the last name says which part.
                let part = match links.paths[path as usize] {
                    Path::Member(_, word) | Path::Name(_, word) if used.reach == Reach::Within => links.word(word),
                    _ => "",
                };
                [
                    links.name(from),
                    sources.path(used.node.file),
                    sources.links(used.node.file).name(used.node.symbol),
                    part,
                ]
            },
        )
    }
}

/// The symbol that an edge leaves, and the file, the symbol and the part of it that it leads to.
type Ends<'a> = [&'a str; 4];

struct Edge<'a> {
    ends: Ends<'a>,
    label: &'a str,
    is_call: bool,
}

#[derive(Default)]
struct Buffers<'a> {
    edges: Vec<Edge<'a>>,
    bytes: Vec<u8>,
}

impl Edge<'_> {
    /// The order of their bytes, in which each string follows its length.
    fn order(&self, other: &Edge) -> Ordering {
        let order = |a: &str, b: &str| {
            a.len()
                .cmp(&b.len())
                .then_with(|| if a.is_empty() || std::ptr::eq(a, b) { Ordering::Equal } else { a.cmp(b) })
        };
        let first_difference = self.ends.iter().zip(other.ends).map(|(a, b)| order(a, b)).find(|order| order.is_ne());
        first_difference.unwrap_or_else(|| order(self.label, other.label))
    }
}

fn digest<'a>(edges: impl Iterator<Item = (Ends<'a>, &'a str)>, bytes: &mut Vec<u8>) -> Option<Digest> {
    bytes.clear();
    for (ends, label) in edges {
        ends.iter().for_each(|end| string(bytes, end));
        string(bytes, label);
    }
    (!bytes.is_empty()).then(|| Digest::of(bytes))
}

fn header(domain: &str) -> Vec<u8> {
    let mut out = b"CNTR".to_vec();
    string(&mut out, domain);
    out.extend_from_slice(&IDENTITY_VERSION.to_be_bytes());
    out
}

fn string(out: &mut Vec<u8>, text: &str) {
    out.extend_from_slice(&(text.len() as u32).to_be_bytes());
    out.extend_from_slice(text.as_bytes());
}
