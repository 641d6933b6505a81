//! A graph's edges, the other way round.

use serde::{Deserialize, Serialize};

/// Each vertex's predecessors.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reversed {
    /// By vertex: where its predecessors end.
    ends: Vec<u32>,
    sources: Vec<u32>,
}

impl Reversed {
    /// Those of the graph on the vertices below `count`.
    pub fn of<I: Iterator<Item = u32>>(count: u32, successors: impl Fn(u32) -> I) -> Reversed {
        let (mut last_from, mut edges) = (vec![u32::MAX; count as usize], Vec::new());
        let mut ends = vec![0; count as usize];
        for from in 0..count {
            for to in successors(from).filter(|&to| std::mem::replace(&mut last_from[to as usize], from) != from) {
                ends[to as usize] += 1;
                edges.push((from, to));
            }
        }
        // Each count becomes a start, which moves on to the end as its places are filled.
        ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut sources = vec![0; edges.len()];
        for (from, to) in edges {
            sources[ends[to as usize] as usize] = from;
            ends[to as usize] += 1;
        }
        Reversed { ends, sources }
    }

    /// The vertices with an edge to one, each once and in order.
    pub fn predecessors(&self, vertex: u32) -> impl Iterator<Item = u32> {
        let start = vertex.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        self.sources[start as usize..self.ends[vertex as usize] as usize].iter().copied()
    }
}
