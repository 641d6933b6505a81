//! Conditions, branches and loops.

use canontra_ir::{Flow, Marks, Node, Tree};

use super::jumps::Frame;
use super::{Walk, children_with};
use crate::flow::cfg::{BlockId, Edge, EdgeKind};

pub(super) fn on_pass(block: BlockId) -> Edge {
    Edge { block, kind: EdgeKind::True }
}

pub(super) fn on_fail(block: BlockId) -> Edge {
    Edge { block, kind: EdgeKind::False }
}

fn skip_to(block: BlockId) -> Edge {
    Edge { block, kind: EdgeKind::ShortCircuit }
}

pub(super) fn last_test(tree: &Tree, case: Node) -> Option<Node> {
    tree.children(case).filter(|&child| tree.has(child, Marks::TEST)).last()
}

impl Walk<'_> {
    /// Evaluates a condition and ends the current block with its two edges.
    pub(super) fn test(&mut self, node: Node, pass: Edge, fail: Edge) {
        if matches!(self.tree.role(node).flow, Flow::And | Flow::Or)
            && let Some(last) = self.leading_operands(node, pass.block, fail.block)
        {
            return self.test(last, pass, fail);
        }
        self.run(node);
        self.note_test(node);
        self.raw.edge(pass.block, pass.kind);
        self.raw.edge(fail.block, fail.kind);
    }

    /// Tests each operand of a short circuit but the last, and returns that.
    fn leading_operands(&mut self, node: Node, passed: BlockId, failed: BlockId) -> Option<Node> {
        let flow = self.tree.role(node).flow;
        self.tree.children(node).reduce(|operand, following| {
            let next = self.raw.new_block();
            match flow {
                Flow::And => self.test(operand, on_pass(next), skip_to(failed)),
                Flow::Or => self.test(operand, skip_to(passed), on_fail(next)),
                _ => self.test(operand, skip_to(passed), Edge { block: next, kind: EdgeKind::Missing }),
            }
            self.raw.start(next);
            following
        })
    }

    pub(super) fn short_circuit(&mut self, node: Node) {
        let after = self.raw.new_block();
        if let Some(last) = self.leading_operands(node, after, after) {
            self.run(last);
        }
        self.continue_in(after);
    }

    pub(super) fn chain(&mut self, node: Node) {
        let after = self.raw.new_block();
        let outer = self.chain_end.replace(after);
        self.children(node);
        self.chain_end = outer;
        self.continue_in(after);
    }

    pub(super) fn chain_link(&mut self, node: Node) {
        if let Some(end) = self.chain_end {
            let next = self.raw.new_block();
            self.note_test(node);
            self.raw.edge(next, EdgeKind::True);
            self.raw.edge(end, EdgeKind::ShortCircuit);
            self.raw.start(next);
        }
    }

    /// Runs a case up to its last test. With no `fail`, the case is known to apply.
    pub(super) fn case_tests(&mut self, case: Node, last: Node, body: BlockId, fail: Option<Edge>) {
        for child in self.tree.children(case).take_while(|&child| child <= last) {
            match (self.tree.has(child, Marks::TEST), fail) {
                (false, _) => self.run(child),
                (true, None) => {
                    self.run(child);
                    self.note_test(child);
                }
                (true, Some(fail)) if child == last => self.test(child, on_pass(body), fail),
                (true, Some(fail)) => {
                    let next = self.raw.new_block();
                    self.test(child, on_pass(next), fail);
                    self.raw.start(next);
                }
            }
        }
        if fail.is_none() {
            self.raw.edge(body, EdgeKind::Next);
        }
    }

    /// Runs what follows a case's last test.
    pub(super) fn case_body(&mut self, case: Node, last_test: Option<Node>) {
        self.scan(last_test.map_or(case.next(), |test| self.tree.end(test)), self.tree.end(case));
    }

    pub(super) fn branch(&mut self, node: Node, falls_through: bool, breakable: bool, exhaustive: bool) {
        let tree = self.tree;
        let (mut count, mut default, mut last_tested) = (0, None, None);
        for child in tree.children(node) {
            if tree.role(child).flow != Flow::Case {
                self.run(child);
                if !tree.has(child, Marks::INTERNAL) {
                    self.note_test(child);
                }
                continue;
            }
            match last_test(tree, child) {
                Some(_) => last_tested = Some(child),
                None => default = default.or(Some(count)),
            }
            count += 1;
        }
        let bodies = self.raw.new_blocks(count as usize + 1);
        let after = bodies + count;
        let unmatched = default.map(|place| bodies + place).or((!exhaustive).then_some(after));
        if breakable {
            self.frames.push(Frame::Switch { after });
        }

        // The block of the next test. The first test goes on in the block of the subject, if it can.
        let mut testing = None;
        if last_tested.is_none() {
            unmatched.into_iter().for_each(|block| self.raw.edge(block, EdgeKind::Next));
        } else if default == Some(0) {
            let block = self.raw.new_block();
            self.raw.edge(block, EdgeKind::Next);
            testing = Some(block);
        }
        let outer_case = self.next_case;
        for (case, body) in children_with(tree, node, Flow::Case).zip(bodies..) {
            let last = last_test(tree, case);
            if let Some(last) = last {
                testing.into_iter().for_each(|block| self.raw.start(block));
                testing = if last_tested == Some(case) { unmatched } else { Some(self.raw.new_block()) };
                self.case_tests(case, last, body, testing.map(on_fail));
            }
            self.raw.start(body);
            if breakable {
                self.next_case = Some(body + 1);
            }
            self.case_body(case, last);
            match falls_through && body + 1 != after {
                true => self.raw.edge(body + 1, EdgeKind::Fallthrough),
                false => self.raw.edge(after, EdgeKind::Next),
            }
        }
        self.next_case = outer_case;
        if breakable {
            self.frames.pop();
        }
        self.raw.start(after);
    }

    pub(super) fn repeat(&mut self, node: Node) {
        let tree = self.tree;
        let setup = || tree.children(node).filter(|&child| tree.has(child, Marks::SETUP));
        setup().for_each(|child| self.run(child));
        let top = self.continue_in_new();
        let after = self.raw.new_block();
        let otherwise = children_with(tree, node, Flow::Else).next().map(|child| (child, self.raw.new_block()));
        let done = on_fail(otherwise.map_or(after, |(_, block)| block));
        let step = tree.children(node).find(|&child| tree.has(child, Marks::STEP));
        let resume = if step.is_some() { self.raw.new_block() } else { top };

        self.frames.push(Frame::Loop { after, resume });
        for child in tree.children(node).filter(|&child| !tree.has(child, Marks::SETUP)) {
            if step == Some(child) {
                self.continue_in(resume);
            }
            match tree.role(child).flow {
                Flow::Else => {}
                Flow::Next => {
                    let body = self.raw.new_block();
                    setup().for_each(|source| self.note_test(source));
                    self.raw.edge(body, EdgeKind::True);
                    self.raw.edge(done.block, done.kind);
                    self.raw.start(body);
                    self.children(child);
                }
                _ if tree.has(child, Marks::TEST) => {
                    let body = self.raw.new_block();
                    self.test(child, on_pass(body), done);
                    self.raw.start(body);
                }
                _ => self.run(child),
            }
        }
        self.frames.pop();
        self.raw.edge(top, EdgeKind::Repeat);
        if let Some((child, block)) = otherwise {
            self.raw.start(block);
            self.children(child);
            self.raw.edge(after, EdgeKind::Next);
        }
        self.raw.start(after);
    }
}
