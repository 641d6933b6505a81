//! Blocks as the walk of a function first makes them, and how they become maximal.

use std::ops::Range;

use super::cfg::{Block, BlockId, Cfg, Edge, EdgeKind, Event, slice};

pub(super) const EXIT: BlockId = 0;
const ENTRY: BlockId = 1;

#[derive(Clone, Debug, Default)]
struct RawBlock {
    events: Range<u32>,
    edges: Range<u32>,
    /// Where an exception in the block goes, unless it leaves the function.
    handler: Option<BlockId>,
    /// An edge from a block that may be reached leads here.
    may_be_reached: bool,
    is_started: bool,
    /// The number of edges that lead here from blocks that are reached.
    ways_in: u32,
    /// It is the rest of the only block that leads here.
    merged: bool,
    final_id: BlockId,
}

/// A graph under construction. A block is named first and started later, and only the block that was
/// started last gains events and edges, so those of each block are contiguous.
#[derive(Debug, Default)]
pub(super) struct Raw {
    blocks: Vec<RawBlock>,
    started: Vec<BlockId>,
    events: Vec<Event>,
    edges: Vec<Edge>,
    current: BlockId,
    to_visit: Vec<BlockId>,
    /// The handler of the blocks that are started from now on.
    pub handler: Option<BlockId>,
}

impl Raw {
    pub fn restart(&mut self) {
        self.blocks.clear();
        self.started.clear();
        self.events.clear();
        self.edges.clear();
        self.handler = None;
        self.current = EXIT;
        self.new_blocks(2);
        self.start(ENTRY);
        self.assume_reached(ENTRY);
    }

    #[inline]
    pub fn new_block(&mut self) -> BlockId {
        self.new_blocks(1)
    }

    /// Names blocks with consecutive ids, and returns the first.
    #[inline]
    pub fn new_blocks(&mut self, count: usize) -> BlockId {
        let first = self.blocks.len();
        self.blocks.resize(first + count, RawBlock::default());
        first as BlockId
    }

    #[inline]
    pub fn start(&mut self, id: BlockId) {
        self.close();
        let block = &mut self.blocks[id as usize];
        (block.events.start, block.edges.start) = (self.events.len() as u32, self.edges.len() as u32);
        block.handler = self.handler;
        block.is_started = true;
        if let Some(handler) = self.handler.filter(|_| block.may_be_reached) {
            self.assume_reached(handler);
        }
        self.started.push(id);
        self.current = id;
    }

    #[inline]
    fn close(&mut self) {
        let block = &mut self.blocks[self.current as usize];
        (block.events.end, block.edges.end) = (self.events.len() as u32, self.edges.len() as u32);
    }

    #[inline]
    pub fn event(&mut self, event: Event) {
        self.events.push(event);
    }

    /// Adds an edge from the current block.
    #[inline]
    pub fn edge(&mut self, block: BlockId, kind: EdgeKind) {
        self.blocks[block as usize].may_be_reached |= self.is_live();
        self.edges.push(Edge { block, kind });
    }

    /// Whether the current block may be reached, as far as the walk has seen.
    #[inline]
    pub fn is_live(&self) -> bool {
        self.blocks[self.current as usize].may_be_reached
    }

    pub fn is_started(&self, block: BlockId) -> bool {
        self.blocks[block as usize].is_started
    }

    pub fn assume_reached(&mut self, block: BlockId) {
        self.blocks[block as usize].may_be_reached = true;
    }

    /// Drops the blocks that are never reached, and merges each block into a sole predecessor that leads
    /// nowhere else.
    pub fn finish(&mut self, cfg: &mut Cfg) {
        self.close();
        self.count_ways_in();
        let Raw { blocks, started, events, edges, .. } = self;
        for &id in started.iter() {
            let RawBlock { ways_in, handler, edges: ref own, .. } = blocks[id as usize];
            if let (1.., [only]) = (ways_in, slice(edges, own)) {
                let next = &mut blocks[only.block as usize];
                next.merged = only.block != EXIT && next.ways_in == 1 && next.handler == handler;
            }
        }
        started.retain(|&id| blocks[id as usize].ways_in > 0 && !blocks[id as usize].merged);
        for (final_id, &id) in started.iter().chain(&[EXIT]).enumerate() {
            blocks[id as usize].final_id = final_id as BlockId;
        }

        cfg.blocks.clear();
        cfg.events.clear();
        cfg.successors.clear();
        for &id in started.iter() {
            let (first_event, first_edge) = (cfg.events.len() as u32, cfg.successors.len() as u32);
            let mut block = &blocks[id as usize];
            cfg.events.extend_from_slice(slice(events, &block.events));
            while let [only] = slice(edges, &block.edges)
                && blocks[only.block as usize].merged
            {
                block = &blocks[only.block as usize];
                cfg.events.extend_from_slice(slice(events, &block.events));
            }
            let exception = block.handler.map(|block| Edge { block, kind: EdgeKind::Exception });
            for Edge { block, kind } in slice(edges, &block.edges).iter().copied().chain(exception) {
                cfg.successors.push(Edge { block: blocks[block as usize].final_id, kind });
            }
            let (events, successors) = (first_event..cfg.events.len() as u32, first_edge..cfg.successors.len() as u32);
            cfg.blocks.push(Block { events, successors, ..Block::default() });
        }
        let end = cfg.events.len() as u32;
        cfg.blocks.push(Block { events: end..end, ..Block::default() });
        cfg.link_predecessors();
    }

    fn count_ways_in(&mut self) {
        let Raw { blocks, edges, to_visit, .. } = self;
        to_visit.push(ENTRY);
        while let Some(id) = to_visit.pop() {
            let block = &mut blocks[id as usize];
            block.ways_in += 1;
            if block.ways_in == 1 {
                to_visit.extend(slice(edges, &block.edges).iter().map(|edge| edge.block).chain(block.handler));
            }
        }
    }
}
