//! Static single assignment: the one definition that each use sees.
//!
//! This follows Braun et al., "Simple and Efficient Construction of Static Single Assignment Form" (2013),
//! on a graph that is already complete, one variable at a time and with a worklist in place of recursion.
//! An exception may leave a block at any point, so an exception edge carries the value at the block's
//! start and each definition in it.

use std::ops::Range;

use super::cfg::{Action, BlockId, Cfg, Edge, EdgeKind, slice};
use crate::BindingId;
use crate::encode::Numbering;

/// What a variable holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Value {
    /// Nothing yet.
    #[default]
    Undefined,
    /// What the event at this position defined.
    Definition(u32),
    /// What the phi at this position merged.
    Phi(u32),
}

/// A merge of the values that reach a block.
#[derive(Clone, Debug)]
pub struct Phi {
    /// The block that it starts.
    pub block: BlockId,
    /// The variable.
    pub variable: BindingId,
    operands: Range<u32>,
}

/// The definitions and uses of one function. Only phis that some use needs exist.
#[derive(Debug, Default)]
pub struct Ssa {
    /// By event: the value that a use sees.
    pub values: Vec<Value>,
    /// The phis, by variable and then by block.
    pub phis: Vec<Phi>,
    pub(super) operands: Vec<(BlockId, Value)>,
}

impl Ssa {
    /// The values that a phi merges, each with the block that it comes from.
    pub fn operands(&self, phi: &Phi) -> &[(BlockId, Value)] {
        slice(&self.operands, &phi.operands)
    }
}

const END: u32 = u32::MAX;

/// What is known of the current variable in one block. It is stale unless `variable` is the current one.
#[derive(Clone, Copy, Debug, Default)]
struct Known {
    variable: Option<BindingId>,
    at_start: Option<Value>,
    last_definition: Option<u32>,
}

#[derive(Clone, Debug)]
struct Candidate {
    block: BlockId,
    operands: Range<u32>,
    /// The one value that it merges, once it is found to be trivial.
    replacement: Option<Value>,
    final_place: u32,
}

#[derive(Debug, Default)]
pub(super) struct Buffers {
    variables: Numbering,
    /// By variable: the binding, and its first and last events.
    chains: Vec<(BindingId, u32, u32)>,
    /// By event: its block, and the next event of its variable.
    links: Vec<(BlockId, u32)>,
    known: Vec<Known>,
    /// Uses with no definition before them in their block.
    exposed: Vec<u32>,
    candidates: Vec<Candidate>,
    operands: Vec<(BlockId, Value)>,
    path: Vec<BlockId>,
    order: Vec<u32>,
}

pub(super) fn build(cfg: &Cfg, buffers: &mut Buffers, ssa: &mut Ssa) {
    ssa.values.clear();
    ssa.values.resize(cfg.events.len(), Value::Undefined);
    ssa.phis.clear();
    ssa.operands.clear();
    buffers.chain_events(cfg);
    buffers.known.clear();
    buffers.known.resize(cfg.blocks.len(), Known::default());
    for place in 0..buffers.chains.len() {
        let (variable, first, _) = buffers.chains[place];
        Variable { cfg, buffers, ssa, variable }.resolve(first);
    }
}

impl Buffers {
    fn chain_events(&mut self, cfg: &Cfg) {
        self.variables.truncate(0);
        self.chains.clear();
        self.links.clear();
        for block in cfg.ids() {
            for event in cfg.events_of(block) {
                let place = self.links.len() as u32;
                self.links.push((block, END));
                if let Action::Use(variable) | Action::Define(variable) = event.action {
                    match self.chains.get_mut(self.variables.number(variable) as usize) {
                        Some((_, _, last)) => self.links[std::mem::replace(last, place) as usize].1 = place,
                        None => self.chains.push((variable, place, place)),
                    }
                }
            }
        }
    }
}

struct Variable<'a> {
    cfg: &'a Cfg,
    buffers: &'a mut Buffers,
    ssa: &'a mut Ssa,
    variable: BindingId,
}

impl Variable<'_> {
    fn resolve(&mut self, first: u32) {
        self.buffers.exposed.clear();
        let (mut event, mut defined_past_entry) = (first, false);
        while event != END {
            let (block, next) = self.buffers.links[event as usize];
            let defines = self.cfg.events[event as usize].action == Action::Define(self.variable);
            let known = self.known(block);
            let before = known.last_definition;
            if defines {
                known.last_definition = Some(event);
                defined_past_entry |= block != 0;
            } else if before.is_none() {
                self.buffers.exposed.push(event);
            }
            // A definition notes the one that it follows in its block, for exception edges.
            self.ssa.values[event as usize] = before.map_or(Value::Undefined, Value::Definition);
            event = next;
        }
        if defined_past_entry {
            return self.resolve_across_blocks();
        }
        // Nothing leads back to the entry and it has no handler, so its last definition reaches everywhere.
        let value = self.known(0).last_definition.map_or(Value::Undefined, Value::Definition);
        for &event in self.buffers.exposed.iter().filter(|&&event| self.buffers.links[event as usize].0 != 0) {
            self.ssa.values[event as usize] = value;
        }
    }

    fn resolve_across_blocks(&mut self) {
        self.buffers.candidates.clear();
        self.buffers.operands.clear();
        for place in 0..self.buffers.exposed.len() {
            let event = self.buffers.exposed[place] as usize;
            self.ssa.values[event] = self.value_at_start(self.buffers.links[event].0);
        }
        if self.buffers.candidates.is_empty() {
            return;
        }
        // Filling one phi may add more.
        let mut next = 0;
        while next < self.buffers.candidates.len() {
            self.fill_operands(next);
            next += 1;
        }
        self.remove_trivial_phis();
        self.keep_phis();
    }

    #[inline]
    fn known(&mut self, block: BlockId) -> &mut Known {
        let known = &mut self.buffers.known[block as usize];
        if known.variable != Some(self.variable) {
            *known = Known { variable: Some(self.variable), ..Known::default() };
        }
        known
    }

    /// Follows sole predecessors to a definition, or to a join, where it makes a phi with no operands yet.
    fn value_at_start(&mut self, mut block: BlockId) -> Value {
        let value = loop {
            if let Some(value) = self.known(block).at_start {
                break value;
            }
            self.buffers.path.push(block);
            match *self.cfg.predecessors(block) {
                [] => break Value::Undefined,
                [only] => match self.known(only.block).last_definition {
                    None => block = only.block,
                    Some(event) if only.kind != EdgeKind::Exception => break Value::Definition(event),
                    Some(_) => break self.add_candidate(block),
                },
                _ => break self.add_candidate(block),
            }
        };
        while let Some(block) = self.buffers.path.pop() {
            self.known(block).at_start = Some(value);
        }
        value
    }

    fn add_candidate(&mut self, block: BlockId) -> Value {
        self.buffers.candidates.push(Candidate { block, operands: 0..0, replacement: None, final_place: 0 });
        Value::Phi(self.buffers.candidates.len() as u32 - 1)
    }

    fn fill_operands(&mut self, candidate: usize) {
        let start = self.buffers.operands.len();
        for &Edge { block, kind } in self.cfg.predecessors(self.buffers.candidates[candidate].block) {
            let first = self.buffers.operands.len();
            let mut value = self.known(block).last_definition.map_or(Value::Undefined, Value::Definition);
            while let Value::Definition(event) = value {
                self.buffers.operands.push((block, value));
                if kind != EdgeKind::Exception {
                    break;
                }
                value = self.ssa.values[event as usize];
            }
            if value == Value::Undefined {
                let at_start = self.value_at_start(block);
                self.buffers.operands.push((block, at_start));
            }
            self.buffers.operands[first..].reverse();
        }
        self.buffers.candidates[candidate].operands = start as u32..self.buffers.operands.len() as u32;
    }

    /// Replaces each phi that merges only one value, besides itself, with that value.
    fn remove_trivial_phis(&mut self) {
        let Buffers { candidates, operands, order, .. } = &mut *self.buffers;
        order.clear();
        order.extend(0..candidates.len() as u32);
        // In source order most operands are settled before they are needed, so few rounds are.
        order.sort_unstable_by_key(|&place| candidates[place as usize].block);
        loop {
            let before = order.len();
            order.retain(|&place| {
                let mut merged = slice(operands, &candidates[place as usize].operands)
                    .iter()
                    .map(|&(_, value)| settled(candidates, value))
                    .filter(|&value| value != Value::Phi(place));
                let first = merged.next().unwrap_or_default();
                let is_trivial = merged.all(|value| value == first);
                if is_trivial {
                    candidates[place as usize].replacement = Some(first);
                }
                !is_trivial
            });
            if order.len() == before {
                return;
            }
        }
    }

    fn keep_phis(&mut self) {
        let Buffers { candidates, operands, order, exposed, .. } = &mut *self.buffers;
        for (&place, final_place) in order.iter().zip(self.ssa.phis.len() as u32..) {
            candidates[place as usize].final_place = final_place;
        }
        let mut finish = |value: Value| match settled(candidates, value) {
            Value::Phi(place) => Value::Phi(candidates[place as usize].final_place),
            value => value,
        };
        for &event in exposed.iter() {
            self.ssa.values[event as usize] = finish(self.ssa.values[event as usize]);
        }
        for (_, value) in operands.iter_mut() {
            *value = finish(*value);
        }
        for &place in order.iter() {
            let Candidate { block, operands: ref own, .. } = candidates[place as usize];
            let start = self.ssa.operands.len() as u32;
            self.ssa.operands.extend_from_slice(slice(operands, own));
            self.ssa.phis.push(Phi { block, variable: self.variable, operands: start..self.ssa.operands.len() as u32 });
        }
    }
}

/// What a value stands for once trivial phis are replaced. Shortens the chain that it follows.
fn settled(candidates: &mut [Candidate], value: Value) -> Value {
    let replacement = |candidates: &[Candidate], value| match value {
        Value::Phi(place) => candidates[place as usize].replacement,
        _ => None,
    };
    let last = std::iter::successors(Some(value), |&value| replacement(candidates, value)).last().unwrap_or(value);
    let mut link = value;
    while let (Value::Phi(place), Some(next)) = (link, replacement(candidates, link)) {
        candidates[place as usize].replacement = Some(last);
        link = next;
    }
    last
}
