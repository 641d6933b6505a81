//! A function's control flow graph.

use std::ops::Range;

use canontra_ir::Node;

use crate::BindingId;

/// A block's position in its graph. The entry is first, the exit last, and the rest in source order.
pub type BlockId = u32;

/// Why control passes along an edge. The order of the variants is part of the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeKind {
    /// The block simply ends.
    Next,
    /// The test passed, or the loop has another item.
    True,
    /// The test failed, or the loop has no more.
    False,
    /// The test settled an `&&`, `||`, `??` or optional chain, so the rest of it is skipped.
    ShortCircuit,
    /// The value before `??` is missing.
    Missing,
    /// The loop's body ended, and the loop repeats.
    Repeat,
    /// `break`.
    Break,
    /// `continue`.
    Continue,
    /// `goto`.
    Goto,
    /// One case runs on into the next.
    Fallthrough,
    /// The function returns.
    Return,
    /// An exception is raised on purpose, or raised again.
    Throw,
    /// Anything in the block may raise an exception. Control may leave before any of its definitions.
    Exception,
    /// `?` returns an error.
    Propagate,
    /// A deferred call runs when the function ends.
    Defer,
}

/// An edge, seen from one of its ends.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The block at the other end.
    pub block: BlockId,
    /// Why control passes.
    pub kind: EdgeKind,
}

/// What an event does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Uses a variable that is in SSA.
    Use(BindingId),
    /// Defines one.
    Define(BindingId),
    /// Reads a variable that other code can change: a captured, address-taken or top-level one.
    Load(BindingId),
    /// Writes one.
    Store(BindingId),
    /// The node's value decides which edge is taken.
    Test,
    /// A node with no children runs. It is noted only for drawings, so that a block can show its lines.
    Run,
}

/// Something that happens in a block.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// The name, or the root of the condition.
    pub node: Node,
    /// What happens.
    pub action: Action,
}

/// A maximal run of code with one way in.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Its events, as positions in [`Cfg::events`].
    pub events: Range<u32>,
    pub(super) successors: Range<u32>,
    pub(super) predecessors: Range<u32>,
    /// The first block of the innermost loop that holds it.
    pub loop_header: Option<BlockId>,
    /// The number of loops that hold it.
    pub loop_depth: u32,
}

/// The blocks that can be reached from a function's entry, and its exit.
#[derive(Debug, Default)]
pub struct Cfg {
    /// The blocks.
    pub blocks: Vec<Block>,
    /// The events of all blocks, in order.
    pub events: Vec<Event>,
    pub(super) successors: Vec<Edge>,
    pub(super) predecessors: Vec<Edge>,
}

impl Cfg {
    /// Every block's id.
    pub fn ids(&self) -> Range<BlockId> {
        0..self.blocks.len() as BlockId
    }

    /// A block's events.
    #[inline]
    pub fn events_of(&self, block: BlockId) -> &[Event] {
        slice(&self.events, &self.blocks[block as usize].events)
    }

    /// The edges that leave a block. After a test, the edge for a pass comes first.
    #[inline]
    pub fn successors(&self, block: BlockId) -> &[Edge] {
        slice(&self.successors, &self.blocks[block as usize].successors)
    }

    /// The edges that enter a block.
    #[inline]
    pub fn predecessors(&self, block: BlockId) -> &[Edge] {
        slice(&self.predecessors, &self.blocks[block as usize].predecessors)
    }

    /// Derives the predecessors from the successors.
    pub(super) fn link_predecessors(&mut self) {
        let Cfg { blocks, successors, predecessors, .. } = self;
        for edge in successors.iter() {
            blocks[edge.block as usize].predecessors.end += 1;
        }
        let mut start = 0;
        for block in blocks.iter_mut() {
            let count = block.predecessors.end;
            block.predecessors = start..start;
            start += count;
        }
        predecessors.clone_from(successors);
        for from in 0..blocks.len() {
            for &Edge { block, kind } in slice(successors, &blocks[from].successors) {
                let end = &mut blocks[block as usize].predecessors.end;
                predecessors[*end as usize] = Edge { block: from as BlockId, kind };
                *end += 1;
            }
        }
    }
}

#[inline]
pub(super) fn slice<'a, T>(items: &'a [T], range: &Range<u32>) -> &'a [T] {
    &items[range.start as usize..range.end as usize]
}
