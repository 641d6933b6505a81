//! Loops, as strongly connected components.
//!
//! The components of the graph are the outermost loops. Without the edges to its header, the components
//! of a loop are the loops inside it, and so on. So a loop made with `goto` is found like any other.

use super::cfg::{BlockId, Cfg};
use crate::scc::Components;

/// Each level takes a pass over the graph, and jumps can nest loops without end. The edges say it all anyway.
const MOST_DEPTH: u32 = 32;

#[derive(Debug, Default)]
pub(super) struct Buffers {
    components: Components,
    /// By component: its first block, if it has a cycle.
    headers: Vec<Option<BlockId>>,
}

pub(super) fn find(cfg: &mut Cfg, Buffers { components, headers }: &mut Buffers) {
    for depth in 0..MOST_DEPTH {
        let graph = &*cfg;
        let inner_edges = |from: BlockId| {
            let block = &graph.blocks[from as usize];
            let edges = if block.loop_depth == depth { graph.successors(from) } else { &[] };
            edges.iter().map(|edge| edge.block).filter(|&to| {
                graph.blocks[to as usize].loop_header == block.loop_header && Some(to) != block.loop_header
            })
        };
        // Every cycle has an edge that does not lead forward.
        if !graph.ids().any(|from| inner_edges(from).any(|to| to <= from)) {
            return;
        }
        let count = components.find(graph.blocks.len(), inner_edges);
        headers.clear();
        headers.resize(count as usize, None);
        for from in graph.ids().rev().filter(|&from| inner_edges(from).any(|to| components.joins(from, to))) {
            headers[components.component[from as usize] as usize] = Some(from);
        }
        for (block, &component) in cfg.blocks.iter_mut().zip(&components.component) {
            if let Some(header) = headers[component as usize] {
                (block.loop_header, block.loop_depth) = (Some(header), depth + 1);
            }
        }
    }
}
