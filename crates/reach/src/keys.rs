//! The reach graph of some roots, and their keys.

use canontra_engine::Digest;
use canontra_identity::scc::Components;
use foldhash::HashMap;
use rayon::prelude::*;

use crate::edges::Reader;
use crate::tree::Tree;
use crate::vertex::Vertex;

/// All that some roots reach. The roots are its first vertices.
pub(crate) struct Reached {
    pub vertices: Vec<Vertex>,
    /// By vertex: the hash of its name and its own content.
    pub contents: Vec<Digest>,
    /// By vertex: the hash of its content, and of each edge with its target's content.
    pub surroundings: Vec<Digest>,
    /// By vertex: where its edges end.
    ends: Vec<u32>,
    edges: Vec<(u64, u32)>,
}

/// Each vertex's incoming edges, as a list that runs through one table.
pub(crate) struct Reversed {
    /// By vertex: its last edge. A place past the table's end stands for none.
    last: Vec<u32>,
    /// Each edge's source, and the edge before it with the same target.
    edges: Vec<(u32, u32)>,
}

impl Reversed {
    pub fn predecessors(&self, vertex: u32) -> impl Iterator<Item = u32> {
        let edge = |place: u32| self.edges.get(place as usize);
        std::iter::successors(edge(self.last[vertex as usize]), move |&&(_, earlier)| edge(earlier))
            .map(|&(from, _)| from)
    }
}

impl Reached {
    /// `roots` must be distinct.
    pub fn new(tree: &Tree, roots: Vec<Vertex>) -> Reached {
        let mut numbers: HashMap<Vertex, u32> = roots.iter().copied().zip(0..).collect();
        let (contents, surroundings, ends, edges) = Default::default();
        let mut reached = Reached { vertices: roots, contents, surroundings, ends, edges };
        while reached.contents.len() < reached.vertices.len() {
            let read = |vertices: &[Vertex]| {
                let mut reader = Reader::new(tree);
                let read: Vec<_> = vertices.iter().map(|&vertex| (reader.read(vertex), reader.edges.len())).collect();
                (read, reader.edges)
            };
            let runs: Vec<_> = reached.vertices[reached.contents.len()..].par_chunks(256).map(read).collect();
            for (read, edges) in runs {
                let start = reached.edges.len();
                reached.contents.extend(read.iter().map(|&(content, _)| content));
                reached.ends.extend(read.iter().map(|&(_, end)| (start + end) as u32));
                reached.edges.extend(edges.into_iter().map(|(words, target)| {
                    let number = numbers.entry(target).or_insert_with(|| {
                        reached.vertices.push(target);
                        reached.vertices.len() as u32 - 1
                    });
                    (words, *number)
                }));
            }
        }
        let surrounding = |records: &mut Vec<[u8; 40]>, vertex: u32| {
            let record = |words: u64, target: u32| {
                let mut record = [0; 40];
                record[..32].copy_from_slice(&reached.contents[target as usize].0);
                record[32..].copy_from_slice(&words.to_le_bytes());
                record
            };
            records.clear();
            records.extend(reached.edges_of(vertex).iter().map(|&(words, target)| record(words, target)));
            records.sort_unstable();
            records.dedup();
            records.push(record(0, vertex));
            Digest::of(records.as_flattened())
        };
        let all = (0..reached.vertices.len() as u32).into_par_iter().with_min_len(1024);
        reached.surroundings = all.map_init(Vec::new, surrounding).collect();
        reached
    }

    fn edges_of(&self, vertex: u32) -> &[(u64, u32)] {
        let start = vertex.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.edges[start as usize..self.ends[vertex as usize] as usize]
    }

    pub fn successors(&self, vertex: u32) -> impl Iterator<Item = u32> {
        self.edges_of(vertex).iter().map(|&(_, target)| target)
    }

    /// The same edges, the other way round.
    pub fn reversed(&self) -> Reversed {
        let mut reversed = Reversed { last: vec![u32::MAX; self.vertices.len()], edges: Vec::new() };
        for from in 0..self.vertices.len() as u32 {
            for to in self.successors(from) {
                let earlier = std::mem::replace(&mut reversed.last[to as usize], reversed.edges.len() as u32);
                reversed.edges.push((from, earlier));
            }
        }
        reversed
    }

    /// The reach key of each of the first vertices. A cycle hashes all its members, so all keys take one pass.
    pub fn keys(&self, count: usize) -> Vec<Digest> {
        let mut components = Components::default();
        components.find(self.vertices.len(), |vertex| self.successors(vertex));
        let component = |vertex: u32| components.component[vertex as usize] as usize;
        let mut order: Vec<u32> = (0..self.vertices.len() as u32).collect();
        order.sort_unstable_by_key(|&vertex| component(vertex));
        let (mut keys, mut parts, mut below) = (Vec::<Digest>::new(), Vec::new(), Vec::new());
        for members in order.chunk_by(|&a, &b| component(a) == component(b)) {
            below.extend(members.iter().flat_map(|&member| self.successors(member)).map(component));
            below.retain(|&other| other != keys.len());
            below.sort_unstable();
            below.dedup();
            parts.clear();
            parts.extend(members.iter().map(|&member| self.surroundings[member as usize].0));
            parts.extend(below.drain(..).map(|other| keys[other].0));
            parts.sort_unstable();
            keys.push(Digest::of(parts.as_flattened()));
        }
        let key = |root: usize| Digest::of([self.contents[root].0, keys[component(root as u32)].0].as_flattened());
        (0..count).map(key).collect()
    }
}
