//! Walks one function's tree into raw blocks.
//!
//! Straight-line code is a scan of the nodes in order; only a control construct recurses.

mod branches;
mod exceptions;
mod jumps;

use std::collections::HashMap;

use canontra_ir::{Access, Api, Flow, Marks, Node, Scope, Text, Tree};

use super::cfg::{Action, BlockId, EdgeKind, Event};
use super::raw::{EXIT, Raw};
use crate::{BindingId, Bindings};
use jumps::Frame;

#[derive(Debug, Default)]
pub(super) struct Buffers {
    raw: Raw,
    frames: Vec<Frame>,
    run_outside: Vec<Node>,
    /// Whether to add `Action::Run` events.
    pub notes_runs: bool,
}

pub(super) fn build<'a>(tree: &Tree, bindings: &Bindings, function: Node, buffers: &'a mut Buffers) -> &'a mut Raw {
    let Buffers { raw, frames, run_outside, notes_runs } = buffers;
    raw.restart();
    run_outside.clear();
    if function != Node::ROOT {
        run_outside.extend(outer_parts(tree, function));
    }
    let labels = HashMap::new();
    let mut walk = Walk {
        tree,
        bindings,
        raw,
        frames,
        run_outside,
        notes_runs: *notes_runs,
        labels,
        chain_end: None,
        next_case: None,
    };
    walk.children(function);
    raw.edge(EXIT, EdgeKind::Return);
    raw
}

/// The parts of a function's header that run where it is defined.
fn outer_parts(tree: &Tree, function: Node) -> impl Iterator<Item = Node> {
    let (mut next, end) = (function.next(), tree.end(function));
    std::iter::from_fn(move || {
        while next < end && tree.role(next).api != Api::Body {
            let node = next;
            let is_outer = tree.has(node, Marks::OUTER);
            let role = tree.role(node);
            // A generic function's parameters may have a scope of their own, inside that of its types.
            let is_apart = role.flow == Flow::Function || role.scope.is_some_and(|scope| scope != Scope::Function);
            next = if is_outer || is_apart { tree.end(node) } else { node.next() };
            if is_outer {
                return Some(node);
            }
        }
        None
    })
}

struct Walk<'a> {
    tree: &'a Tree,
    bindings: &'a Bindings,
    raw: &'a mut Raw,
    /// What a jump can target or must pass through, innermost last.
    frames: &'a mut Vec<Frame>,
    /// This function's `outer_parts`, in order.
    run_outside: &'a [Node],
    notes_runs: bool,
    /// The block that each label starts.
    labels: HashMap<BindingId, BlockId>,
    chain_end: Option<BlockId>,
    next_case: Option<BlockId>,
}

impl Walk<'_> {
    fn run(&mut self, node: Node) {
        self.scan(node, self.tree.end(node));
    }

    fn children(&mut self, node: Node) {
        self.scan(node.next(), self.tree.end(node));
    }

    fn scan(&mut self, mut node: Node, end: Node) {
        let tree = self.tree;
        while node < end {
            let role = tree.role(node);
            if self.notes_runs && tree.end(node) == node.next() {
                self.raw.event(Event { node, action: Action::Run });
            }
            if tree.has(node, Marks::OUTER) && self.run_outside.binary_search(&node).is_ok() {
                node = tree.end(node);
            } else if role.flow == Flow::Plain {
                if let Some(name) = role.name {
                    self.access(node, name.access);
                }
                node = node.next();
            } else {
                self.construct(node, role.flow);
                node = tree.end(node);
            }
        }
    }

    #[inline]
    fn access(&mut self, node: Node, access: Access) {
        let Some(id) = self.bindings.of(node) else { return };
        let binding = &self.bindings[id];
        if binding.name == Text::EMPTY {
            return;
        }
        let (read, write) = if binding.is_variable() && binding.is_inner() && !binding.escapes {
            (Action::Use(id), Action::Define(id))
        } else if binding.is_variable() {
            (Action::Load(id), Action::Store(id))
        } else {
            return;
        };
        if matches!(access, Access::Read | Access::Update) {
            self.raw.event(Event { node, action: read });
        }
        if matches!(access, Access::Write | Access::Update) {
            self.raw.event(Event { node, action: write });
        }
    }

    fn construct(&mut self, node: Node, flow: Flow) {
        match flow {
            Flow::Inert => {}
            Flow::Function => outer_parts(self.tree, node).for_each(|part| self.run(part)),
            Flow::Branch { falls_through, breakable, exhaustive } => {
                self.branch(node, falls_through, breakable, exhaustive);
            }
            Flow::And | Flow::Or | Flow::Coalesce => self.short_circuit(node),
            Flow::Chain => self.chain(node),
            Flow::ChainLink | Flow::Propagate => self.postfix(node),
            Flow::Loop => self.repeat(node),
            Flow::Try => self.try_block(node),
            Flow::With => self.with(node),
            Flow::Assert => self.assert(node),
            Flow::Labeled => self.labeled(node),
            Flow::Return | Flow::Throw | Flow::Break | Flow::Continue | Flow::Goto | Flow::Fallthrough => {
                self.children(node);
                self.jump(node, flow);
                let unreached = self.raw.new_block();
                self.raw.start(unreached);
            }
            Flow::Defer => {
                self.children(node);
                self.may_leave(EdgeKind::Defer);
            }
            // Their parents give these their meaning.
            Flow::Plain | Flow::Case | Flow::Next | Flow::Else | Flow::Handler | Flow::Finally => self.children(node),
        }
    }

    /// Runs `a?.b?.c` or `a()?.b()?`, which is as deep as it is long. A first child is the next node, so a loop
    /// goes down the first operands and back up.
    fn postfix(&mut self, node: Node) {
        let tree = self.tree;
        let leads_on = |&inner: &Node| {
            matches!(tree.role(inner).flow, Flow::Plain | Flow::ChainLink | Flow::Propagate)
                && tree.end(inner) != inner.next()
                && !tree.has(inner, Marks::OUTER)
        };
        let mut done = tree.subtree(node).skip(1).take_while(leads_on).last().unwrap_or(node).next();
        for link in (node.0..done.0).rev().map(Node) {
            self.scan(done, tree.end(link));
            done = tree.end(link);
            match tree.role(link).flow {
                Flow::ChainLink => self.chain_link(link),
                Flow::Propagate => self.may_leave(EdgeKind::Propagate),
                _ => {}
            }
        }
    }

    /// Ends the current block with a plain edge to another, and starts that.
    fn continue_in(&mut self, block: BlockId) {
        self.raw.edge(block, EdgeKind::Next);
        self.raw.start(block);
    }

    fn continue_in_new(&mut self) -> BlockId {
        let block = self.raw.new_block();
        self.continue_in(block);
        block
    }

    fn note_test(&mut self, node: Node) {
        self.raw.event(Event { node, action: Action::Test });
    }
}

fn children_with(tree: &Tree, parent: Node, flow: Flow) -> impl Iterator<Item = Node> + Clone {
    tree.children(parent).filter(move |&child| tree.role(child).flow == flow)
}
