//! Exceptions and cleanup.
//!
//! Inside a `try`, each block has one exception edge, and is not split at each call: that would make
//! the graph depend on straight-line statements. `finally` has one copy, with an edge for each way on.

use canontra_ir::{Flow, Node};

use super::branches::{last_test, on_fail, on_pass};
use super::jumps::Frame;
use super::{Walk, children_with};
use crate::flow::cfg::{BlockId, Edge, EdgeKind};
use crate::flow::raw::EXIT;

impl Walk<'_> {
    pub(super) fn throw(&mut self) {
        self.raw.edge(self.raw.handler.unwrap_or(EXIT), EdgeKind::Throw);
    }

    pub(super) fn assert(&mut self, node: Node) {
        let Some(condition) = self.tree.children(node).next() else { return };
        let (failed, after) = (self.raw.new_block(), self.raw.new_block());
        self.test(condition, on_pass(after), on_fail(failed));
        self.raw.start(failed);
        self.case_body(node, Some(condition));
        self.throw();
        self.raw.start(after);
    }

    pub(super) fn with(&mut self, node: Node) {
        let Some(body) = self.tree.children(node).last() else { return };
        self.scan(node.next(), body);
        let (cleanup, after) = (self.raw.new_block(), self.raw.new_block());
        let outer = self.raw.handler.replace(cleanup);
        self.continue_in_new();
        self.run(body);
        self.raw.edge(after, EdgeKind::Next);
        self.raw.handler = outer;
        self.raw.start(cleanup);
        self.throw();
        self.continue_in(after);
    }

    pub(super) fn try_block(&mut self, node: Node) {
        let tree = self.tree;
        let Some(finally) = children_with(tree, node, Flow::Finally).next() else {
            let after = self.raw.new_block();
            self.guarded(node, after);
            return self.raw.start(after);
        };
        let (entry, after) = (self.raw.new_block(), self.raw.new_block());
        let outer = self.raw.handler.replace(entry);
        self.frames.push(Frame::Finally { entry, postponed: Vec::new() });
        let completes = self.guarded(node, entry);
        let frame = self.frames.pop();
        self.raw.handler = outer;

        self.raw.start(entry);
        self.children(finally);
        if completes {
            self.raw.edge(after, EdgeKind::Next);
        }
        if let Some(Frame::Finally { postponed, .. }) = frame {
            postponed.into_iter().for_each(|jump| self.take(jump));
        }
        self.throw();
        self.raw.start(after);
    }

    /// Runs the body, `else` and handlers of a `try`. Returns whether any of them may go on to `done`.
    fn guarded(&mut self, node: Node, done: BlockId) -> bool {
        let tree = self.tree;
        let is_clause = |&child: &Node| matches!(tree.role(child).flow, Flow::Handler | Flow::Else | Flow::Finally);
        let mut handlers = children_with(tree, node, Flow::Handler).peekable();
        let mut dispatch = handlers.peek().map(|_| self.raw.new_block());
        let outer = self.raw.handler;
        self.raw.handler = dispatch.or(outer);
        self.continue_in_new();
        self.scan(node.next(), tree.children(node).find(is_clause).unwrap_or(tree.end(node)));
        self.raw.handler = outer;
        for otherwise in children_with(tree, node, Flow::Else) {
            self.continue_in_new();
            self.children(otherwise);
        }
        let mut completes = self.raw.is_live();
        self.raw.edge(done, EdgeKind::Next);

        while let Some((handler, block)) = handlers.next().zip(dispatch.take()) {
            self.raw.start(block);
            let last = last_test(tree, handler);
            if let Some(last) = last {
                let body = self.raw.new_block();
                dispatch = handlers.peek().map(|_| self.raw.new_block());
                let uncaught = Edge { block: outer.unwrap_or(EXIT), kind: EdgeKind::Throw };
                self.case_tests(handler, last, body, Some(dispatch.map_or(uncaught, on_fail)));
                self.raw.start(body);
            }
            self.case_body(handler, last);
            completes |= self.raw.is_live();
            self.raw.edge(done, EdgeKind::Next);
        }
        completes
    }
}
