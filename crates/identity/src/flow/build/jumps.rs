//! Jumps and their targets.

use canontra_ir::{Flow, Node, Space};

use super::Walk;
use crate::BindingId;
use crate::flow::cfg::{BlockId, EdgeKind};
use crate::flow::raw::EXIT;

/// An open construct that matters to jumps.
#[derive(Debug)]
pub(super) enum Frame {
    Loop {
        after: BlockId,
        resume: BlockId,
    },
    Switch {
        after: BlockId,
    },
    Label {
        label: Option<BindingId>,
        after: BlockId,
    },
    /// A jump out of it goes to `entry` first, and is made again at the end of that block.
    Finally {
        entry: BlockId,
        postponed: Vec<Jump>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Jump {
    block: BlockId,
    kind: EdgeKind,
    /// The number of frames that stay open.
    depth: usize,
}

impl Walk<'_> {
    /// Adds the edge of a jump statement.
    pub(super) fn jump(&mut self, node: Node, flow: Flow) {
        let is_label = |&child: &Node| self.tree.role(child).name.is_some_and(|name| name.space == Space::LABEL);
        let label = self.tree.children(node).find(is_label).and_then(|name| self.bindings.of(name));
        let depth = self.frames.len();
        let jump = match flow {
            Flow::Throw => return self.throw(),
            Flow::Break => self.break_target(label),
            Flow::Continue => self.continue_target(label),
            Flow::Goto => label.map(|label| Jump { block: self.label_block(label), kind: EdgeKind::Goto, depth }),
            Flow::Fallthrough => self.next_case.map(|block| Jump { block, kind: EdgeKind::Fallthrough, depth }),
            _ => None,
        };
        // A jump with no target is not valid code, and counts as a return.
        self.take(jump.unwrap_or(Jump { block: EXIT, kind: EdgeKind::Return, depth: 0 }));
    }

    pub(super) fn take(&mut self, jump: Jump) {
        for frame in self.frames[jump.depth..].iter_mut().rev() {
            if let Frame::Finally { entry, postponed } = frame {
                if self.raw.is_live() && !postponed.contains(&jump) {
                    postponed.push(jump);
                }
                return self.raw.edge(*entry, jump.kind);
            }
        }
        self.raw.edge(jump.block, jump.kind);
    }

    fn break_target(&self, wanted: Option<BindingId>) -> Option<Jump> {
        self.frames.iter().enumerate().rev().find_map(|(depth, frame)| {
            let block = match *frame {
                Frame::Loop { after, .. } | Frame::Switch { after } if wanted.is_none() => after,
                Frame::Label { label, after } if wanted.is_some() && label == wanted => after,
                _ => return None,
            };
            Some(Jump { block, kind: EdgeKind::Break, depth })
        })
    }

    fn continue_target(&self, wanted: Option<BindingId>) -> Option<Jump> {
        let mut loops = self.frames.iter().enumerate().filter_map(|(depth, frame)| match *frame {
            Frame::Loop { resume, .. } => Some(Jump { block: resume, kind: EdgeKind::Continue, depth }),
            _ => None,
        });
        if wanted.is_none() {
            return loops.next_back();
        }
        let is_wanted = |frame: &Frame| matches!(*frame, Frame::Label { label, .. } if label == wanted);
        let label_depth = self.frames.iter().rposition(is_wanted)?;
        loops.find(|jump| jump.depth > label_depth)
    }

    fn label_block(&mut self, label: BindingId) -> BlockId {
        *self.labels.entry(label).or_insert_with(|| self.raw.new_block())
    }

    pub(super) fn labeled(&mut self, node: Node) {
        let label = self.tree.children(node).next().and_then(|name| self.bindings.of(name));
        if let Some(label) = label {
            let block = self.label_block(label);
            // A label may be declared twice: in turn in JavaScript, or by mistake.
            if !self.raw.is_started(block) {
                self.continue_in(block);
            }
        }
        let after = self.raw.new_block();
        self.frames.push(Frame::Label { label, after });
        self.children(node);
        self.frames.pop();
        self.continue_in(after);
    }

    pub(super) fn may_leave(&mut self, kind: EdgeKind) {
        let next = self.raw.new_block();
        self.raw.edge(next, EdgeKind::Next);
        self.raw.edge(EXIT, kind);
        self.raw.start(next);
    }
}
