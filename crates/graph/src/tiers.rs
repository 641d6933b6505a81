//! F_R, F_WCG and F_WDF: the digests of a tree's graphs.
//!
//! Files and symbols are written by name and edges are sorted by their bytes, so no numbering shows.

use std::ops::Range;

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

impl Graph<'_> {
    /// Hashes the three graphs.
    pub fn tiers(&self) -> GraphTiers {
        let files: Vec<_> = self
            .sources
            .ids()
            .into_par_iter()
            .map_init(Edges::default, |edges, file| [self.calls_from(file, edges), self.flows_from(file, edges)])
            .collect();
        let combine = |domain: &str, which: usize| {
            let mut out = header(domain);
            for (file, digest) in self.sources.ids().zip(&files).filter_map(|(file, both)| Some((file, both[which]?))) {
                string(&mut out, self.sources.path(file));
                out.extend_from_slice(&digest.0);
            }
            Digest::of(&out)
        };
        GraphTiers { f_r: self.module_tier(), f_wcg: combine("calls", 0), f_wdf: combine("data", 1) }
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

    /// One edge for each call site, so that repeats count.
    fn calls_from(&self, file: FileId, edges: &mut Edges) -> Option<Digest> {
        for call in &self.sources.links(file).calls {
            self.add_crossings(file, call.symbol, call.path, "", |_| true, edges);
        }
        edges.digest()
    }

    fn flows_from(&self, file: FileId, edges: &mut Edges) -> Option<Digest> {
        let links = self.sources.links(file);
        for call in &links.calls {
            self.add_crossings(file, call.symbol, call.path, links.word(call.flow), |_| true, edges);
        }
        let is_variable = |Use { node, reach }: Use| match self.sources.links(node.file).symbol(node.symbol).item {
            Item::Variable => true,
            Item::Module => reach == Reach::Within,
            _ => false,
        };
        for mention in &links.mentions {
            let access = if mention.writes { "write" } else { "read" };
            self.add_crossings(file, mention.symbol, mention.path, access, is_variable, edges);
        }
        edges.digest()
    }

    /// Adds an edge to each thing in another file that a path may mean.
    fn add_crossings(
        &self,
        file: FileId,
        from: SymbolIndex,
        path: PathIndex,
        label: &str,
        is_wanted: impl Fn(Use) -> bool,
        edges: &mut Edges,
    ) {
        let links = self.sources.links(file);
        for &used in self.meaning(file, path).iter().filter(|used| used.node.file != file && is_wanted(**used)) {
            // Where the target is only known to hold what is meant, the last name says which part.
            let part = match links.paths[path as usize] {
                Path::Member(_, word) | Path::Name(_, word) if used.reach == Reach::Within => links.word(word),
                _ => "",
            };
            let target = self.sources.links(used.node.file).name(used.node.symbol);
            edges.add(&[links.name(from), self.sources.path(used.node.file), target, part, label]);
        }
    }
}

/// A multiset of edges.
#[derive(Default)]
struct Edges {
    bytes: Vec<u8>,
    ranges: Vec<Range<usize>>,
    sorted: Vec<u8>,
}

impl Edges {
    fn add(&mut self, fields: &[&str]) {
        let start = self.bytes.len();
        fields.iter().for_each(|field| string(&mut self.bytes, field));
        self.ranges.push(start..self.bytes.len());
    }

    /// Hashes the edges, if there are any, and forgets them.
    fn digest(&mut self) -> Option<Digest> {
        let Edges { bytes, ranges, sorted } = self;
        ranges.sort_unstable_by_key(|range| &bytes[range.clone()]);
        sorted.clear();
        ranges.drain(..).for_each(|range| sorted.extend_from_slice(&bytes[range]));
        bytes.clear();
        (!sorted.is_empty()).then(|| Digest::of(sorted))
    }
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
