//! The reach graph of some roots, and their keys.

use std::ops::Range;

use canontra_engine::Digest;
use canontra_identity::reversed::Reversed;
use canontra_identity::scc::Components;
use rayon::prelude::*;

use crate::edges::{Edge, Reader};
use crate::tree::Tree;
use crate::vertex::{Numbers, Vertex};

/// How many vertices each thread reads before their edges are numbered and their memory is used again.
const BATCH: usize = 1024;

/// All that some roots reach. The roots are its first vertices.
#[derive(Default)]
pub(crate) struct Reached {
    pub vertices: Vec<Vertex>,
    /// By vertex: the hash of its name and its own content.
    pub contents: Vec<Digest>,
    /// By vertex: the hash of its content, and of each edge with its target's content.
    pub surroundings: Vec<Digest>,
    /// By vertex: where its edges end.
    ends: Vec<u32>,
    /// By edge: the hash of the words that make it.
    words: Vec<u64>,
    /// By edge.
    targets: Vec<u32>,
    cycles: Components,
}

/// Some vertices that have been read.
struct Run {
    /// The hash of each one's content, and where its edges end.
    vertices: Vec<(Digest, usize)>,
    edges: Vec<Edge>,
}

impl Run {
    fn read(tree: &Tree, vertices: &[Vertex]) -> Run {
        let mut reader = Reader::new(tree);
        let vertices = vertices.iter().map(|&vertex| (reader.read(vertex), reader.edges.len())).collect();
        Run { vertices, edges: reader.edges }
    }
}

impl Reached {
    /// `roots` must be distinct.
    pub fn new(tree: &Tree, roots: Vec<Vertex>) -> Reached {
        let mut reached = Reached::default();
        reached.explore(tree, roots);
        let all = (0..reached.vertices.len() as u32).into_par_iter().with_max_len(128);
        let surroundings = all.map_init(Records::default, |records, vertex| reached.surrounding(vertex, records));
        let mut cycles = Components::default();
        let find_cycles = || cycles.find(reached.vertices.len(), |vertex| reached.successors(vertex));
        let (_, surroundings) = rayon::join(find_cycles, || surroundings.collect());
        Reached { surroundings, cycles, ..reached }
    }

    /// Reads the vertices breadth first, a batch at a time. The edges of one are numbered while the next is read.
    fn explore(&mut self, tree: &Tree, roots: Vec<Vertex>) {
        let mut numbers = Numbers::new(tree.sources);
        roots.into_iter().for_each(|root| _ = numbers.of(root));
        let (mut taken, mut runs) = (0, Vec::new());
        while taken < numbers.vertices.len() || !runs.is_empty() {
            let batch: Vec<Vertex> =
                numbers.vertices[taken..].iter().copied().take(BATCH * rayon::current_num_threads()).collect();
            taken += batch.len();
            let parts = batch.par_chunks((batch.len() / 64).clamp(1, 64)).with_max_len(1);
            let add = || runs.into_iter().for_each(|run| self.add(run, &mut numbers));
            (_, runs) = rayon::join(add, || parts.map(|vertices| Run::read(tree, vertices)).collect());
        }
        self.vertices = numbers.vertices;
    }

    fn add(&mut self, Run { vertices, edges }: Run, numbers: &mut Numbers) {
        let start = self.targets.len();
        self.contents.extend(vertices.iter().map(|&(content, _)| content));
        self.ends.extend(vertices.iter().map(|&(_, end)| (start + end) as u32));
        self.words.extend(edges.iter().map(|&(words, _)| words));
        self.targets.extend(edges.iter().map(|&(_, target)| numbers.of(target)));
    }

    fn surrounding(&self, vertex: u32, records: &mut Records<40>) -> Digest {
        let record = |words: u64, target: u32| {
            let mut record = [0; 40];
            record[..32].copy_from_slice(&self.contents[target as usize].0);
            record[32..].copy_from_slice(&words.to_le_bytes());
            record
        };
        records.unsorted.extend(self.edges(vertex).map(|(words, target)| record(words, target)));
        let records = records.take_sorted();
        records.dedup();
        records.push(record(0, vertex));
        Digest::of(records.as_flattened())
    }

    fn edges_of(&self, vertex: u32) -> Range<usize> {
        let start = vertex.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        start as usize..self.ends[vertex as usize] as usize
    }

    /// The hash of the words that make each of a vertex's edges, and its target.
    pub fn edges(&self, vertex: u32) -> impl Iterator<Item = (u64, u32)> {
        self.edges_of(vertex).map(|edge| (self.words[edge], self.targets[edge]))
    }

    pub fn successors(&self, vertex: u32) -> impl Iterator<Item = u32> {
        self.targets[self.edges_of(vertex)].iter().copied()
    }

    /// The same edges, the other way round.
    pub fn reversed(&self) -> Reversed {
        Reversed::of(self.vertices.len() as u32, |vertex| self.successors(vertex))
    }

    /// The reach key of each of the first vertices. A cycle hashes all its members, so all keys take one pass.
    pub fn keys(&self, count: usize) -> Vec<Digest> {
        let component = |vertex: u32| self.cycles.component[vertex as usize] as usize;
        // By component: the last one that was found to lead to it.
        let mut last_above = vec![usize::MAX; self.vertices.len()];
        let (mut keys, mut parts) = (Vec::<Digest>::with_capacity(self.vertices.len()), Records::default());
        for members in self.cycles.order.chunk_by(|&a, &b| component(a) == component(b)) {
            let own = keys.len();
            for &member in members {
                parts.unsorted.push(self.surroundings[member as usize].0);
                for below in self.successors(member).map(component) {
                    if below != own && std::mem::replace(&mut last_above[below], own) != own {
                        parts.unsorted.push(keys[below].0);
                    }
                }
            }
            keys.push(Digest::of(parts.take_sorted().as_flattened()));
        }
        let key = |root: usize| Digest::of([self.contents[root].0, keys[component(root as u32)].0].as_flattened());
        (0..count).map(key).collect()
    }
}

/// Records that each start with a digest. `N` is a multiple of eight.
#[derive(Default)]
struct Records<const N: usize> {
    unsorted: Vec<[u8; N]>,
    order: Vec<u64>,
    sorted: Vec<[u8; N]>,
}

impl<const N: usize> Records<N> {
    /// Takes those that were added, sorted. Their first bytes nearly always decide, and integers sort much faster.
    fn take_sorted(&mut self) -> &mut Vec<[u8; N]> {
        let Records { unsorted, order, sorted } = self;
        let head = |record: &[u8; N]| u32::from_be_bytes(std::array::from_fn(|place| record[place]));
        order.extend((0..).zip(&*unsorted).map(|(place, record)| u64::from(head(record)) << 32 | place));
        order.sort_unstable();
        sorted.clear();
        sorted.extend(order.drain(..).map(|entry| unsorted[entry as u32 as usize]));
        unsorted.clear();
        for ties in sorted.chunk_by_mut(|a, b| head(a) == head(b)).filter(|ties| ties.len() > 1) {
            ties.sort_unstable_by(|a, b| integers(a).cmp(integers(b)));
        }
        sorted
    }
}

fn integers(record: &[u8]) -> impl Iterator<Item = u64> {
    record.as_chunks().0.iter().map(|&bytes| u64::from_be_bytes(bytes))
}
