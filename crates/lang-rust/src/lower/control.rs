//! Blocks, statements, branches and loops.

use canontra_ir::{Kind, Marks, Span};
use ra_ap_parser::SyntaxKind::*;

use super::items::Owner;
use super::patterns::Binder;
use super::rules::is_item;
use super::{Lowering, Open};
use crate::kinds::{self as k, bit};
use crate::syntax::Id;

impl Lowering<'_> {
    /// A block or a loop, which may have a label.
    pub(super) fn labeled(&mut self, mut node: Open) {
        let start = node.start;
        let label = self.take(&mut node, LABEL).map(|label| self.name(label, k::LABEL));
        node.start = self.out.start();
        match self.syntax.kind(node.id) {
            LOOP_EXPR => _ = self.close(node, k::LOOP),
            WHILE_EXPR => {
                self.step(&mut node);
                let condition = self.advance(&mut node);
                self.lower_marked(condition, Marks::TEST);
                self.close(node, k::WHILE);
            }
            FOR_EXPR => {
                self.step(&mut node);
                let pattern = self.advance(&mut node);
                self.step(&mut node);
                let items = self.advance(&mut node);
                // The label is not in scope in what the loop iterates over, as the tree would have it.
                if let Some(label) = label
                    && self
                        .syntax
                        .descendants(items)
                        .any(|id| matches!(self.syntax.kind(id), BREAK_EXPR | CONTINUE_EXPR | MACRO_CALL))
                {
                    self.out.mark(label, Marks::PINNED | Marks::PINS_HIDDEN);
                }
                self.lower_marked(items, Marks::SETUP);
                self.context.binder = Binder::default();
                self.lower_under(pattern, k::NEXT);
                self.close(node, k::FOR);
            }
            _ => self.block(node),
        }
        if label.is_some() {
            self.out.wrap(start, k::LABELED, self.span(node.id));
        }
    }

    fn block(&mut self, mut node: Open) {
        let is_try = self.peek(&node) == TRY_BLOCK_MODIFIER;
        let list = self.until(&mut node, STMT_LIST).expect("a block that parses has its braces");
        // Before these were keywords, `gen { x }` built a struct with a field `x`.
        if is_try || node.bits & bit::GEN != 0 {
            self.context.marks |= Marks::PINNED;
        }
        self.statements(list, true);
        if is_try || node.bits & (bit::ASYNC | bit::GEN) != 0 {
            self.out.wrap(node.start, k::BLOCK, self.span(list));
            self.close(node, if is_try { k::TRY_BLOCK } else { k::COROUTINE });
        } else {
            self.close(node, k::BLOCK);
        }
    }

    /// Lowers statements with no node for their `;`. An expression whose value is not discarded is a `TAIL`.
    /// With `lenient`, so is a last statement that has no value to give, as rustfmt adds and drops its `;`.
    pub(super) fn statements(&mut self, list: Id, lenient: bool) {
        self.context.owner = Owner::Block;
        let mut list = self.open(list);
        while list.next < list.end {
            let statement = self.advance(&mut list);
            let (expression, terminated) = match self.syntax.kind(statement) {
                EXPR_STMT => (statement + 1, self.syntax.get(statement + 1).end < list.next),
                L_CURLY | R_CURLY | SEMICOLON => continue,
                kind if is_item(kind) || matches!(kind, LET_STMT | ATTR) => {
                    self.lower(statement);
                    continue;
                }
                _ => (statement, false),
            };
            while self.take(&mut list, SEMICOLON).is_some() {}
            let is_last = self.peek(&list) == R_CURLY;
            // Without its `;`, a `match` or a block that is not the last must still have the type `()`.
            let is_tail = if terminated {
                is_last && lenient && self.has_no_value(expression)
            } else {
                is_last || !self.is_plainly_unit(expression)
            };
            if is_tail {
                self.lower_under(expression, k::TAIL);
            } else {
                self.lower(expression);
            }
        }
    }

    /// Whether the syntax alone shows that an expression has no value for a `;` to discard.
    fn is_plainly_unit(&self, expression: Id) -> bool {
        let syntax = &*self.syntax;
        let last_of = |id| syntax.children(id).filter(|&part| !matches!(syntax.kind(part), R_CURLY | COMMA)).last();
        let ends_in_unit = |id| last_of(id).is_some_and(|last| self.is_plainly_unit(last));
        match syntax.kind(expression) {
            L_CURLY | SEMICOLON | LET_STMT => true,
            IF_EXPR if syntax.child(expression, ELSE_KW).is_none() => true,
            IF_EXPR => {
                let then = syntax.children(expression).take_while(|&part| syntax.kind(part) != ELSE_KW).last();
                then.is_some_and(|block| self.is_plainly_unit(block)) && ends_in_unit(expression)
            }
            MATCH_ARM_LIST => {
                syntax.children(expression).filter(|&arm| syntax.kind(arm) == MATCH_ARM).all(ends_in_unit)
            }
            BLOCK_EXPR => matches!(syntax.kind(expression + 1), STMT_LIST | UNSAFE_KW) && ends_in_unit(expression),
            // The last statement may be configured out, and leave the value to the one before it.
            STMT_LIST if last_of(expression).is_some_and(|last| self.tokens.kind(syntax.get(last).first) == POUND) => {
                false
            }
            STMT_LIST | MATCH_EXPR | EXPR_STMT => ends_in_unit(expression),
            _ => self.has_no_value(expression),
        }
    }

    fn has_no_value(&self, expression: Id) -> bool {
        let breaks_with_value = |id| {
            self.syntax.kind(id) == BREAK_EXPR
                && self.syntax.children(id).any(|part| !matches!(self.syntax.kind(part), BREAK_KW | LIFETIME | ATTR))
        };
        match self.syntax.kind(expression) {
            RETURN_EXPR | BREAK_EXPR | CONTINUE_EXPR | WHILE_EXPR | FOR_EXPR => true,
            LOOP_EXPR => !self.syntax.descendants(expression).any(breaks_with_value),
            _ => false,
        }
    }

    /// Lowers the body of a closure or an arm, without the braces round a single expression.
    pub(super) fn unbraced(&mut self, body: Id) {
        self.lower(body);
        loop {
            let block = self.last();
            let only = self.out.first_child(block).filter(|&first| self.out.next_sibling(first).is_none());
            let value = only.filter(|&only| self.out.kind(only) == k::TAIL).and_then(|tail| self.out.first_child(tail));
            let is_plain = self.out.kind(block) == k::BLOCK && self.out.bits(block) == 0;
            let Some(value) = value.filter(|&value| is_plain && self.out.kind(value) != k::ATTRIBUTED) else { return };
            self.out.pop();
            self.out.push(value);
        }
    }

    pub(super) fn let_statement(&mut self, mut node: Open) {
        self.until(&mut node, LET_KW);
        let pattern = self.advance(&mut node);
        if self.peek(&node) == COLON {
            node.bits |= bit::TYPED;
        }
        if let Some(otherwise) = self.until(&mut node, LET_ELSE) {
            // The `else` comes first because it does not see the pattern's names.
            self.lower(otherwise);
            let start = self.out.start();
            self.pattern(pattern, Binder::REFUTABLE.under(node.effects));
            self.out.mark(self.last(), Marks::TEST);
            self.out.wrap(start, k::MATCHED, self.span(pattern));
            self.close(node, k::LET_ELSE);
        } else {
            let kind = if node.bits & bit::VALUED != 0 { k::VARIABLE } else { k::UNINITIALIZED };
            self.pattern(pattern, Binder::new(kind).under(node.effects));
            self.close(node, k::LET);
        }
    }

    pub(super) fn let_test(&mut self, mut node: Open) {
        self.step(&mut node);
        let pattern = self.advance(&mut node);
        self.rest(&mut node);
        self.pattern(pattern, Binder::REFUTABLE);
        self.close(node, k::LET_TEST);
    }

    /// A chain of `else if` is one branch.
    pub(super) fn if_chain(&mut self, whole: Open) {
        let mut node = whole;
        loop {
            let start = self.out.start();
            self.step(&mut node);
            let (condition, block) = (self.advance(&mut node), self.advance(&mut node));
            self.lower_marked(condition, Marks::TEST);
            self.lower(block);
            self.out.wrap(start, k::ARM, Span::new(self.span(node.id).start, self.span(block).end));
            if self.take(&mut node, ELSE_KW).is_none() {
                break;
            }
            let otherwise = self.advance(&mut node);
            if self.syntax.kind(otherwise) != IF_EXPR {
                self.lower_under(otherwise, k::ARM);
                break;
            }
            node = self.open(otherwise);
        }
        self.out.wrap(whole.start, k::IF, self.span(whole.id));
    }

    /// The pattern, the guard, the body, and last the attributes, since a case starts with its tests.
    pub(super) fn arm(&mut self, mut node: Open) {
        let attributes = self.out.pending(node.start).len();
        let pattern = self.advance(&mut node);
        self.pattern(pattern, Binder::REFUTABLE);
        self.out.mark(self.last(), Marks::TEST);
        if let Some(guard) = self.take(&mut node, MATCH_GUARD) {
            self.lower_marked(guard, Marks::TEST);
        }
        self.step(&mut node);
        let body = self.advance(&mut node);
        self.unbraced(body);
        self.out.pending_mut(node.start).rotate_left(attributes);
        self.close(node, k::ARM);
    }

    /// `break` or `continue`.
    pub(super) fn jump(&mut self, mut node: Open, kind: Kind) {
        self.step(&mut node);
        if let Some(label) = self.take(&mut node, LIFETIME) {
            self.name(label, k::TARGET);
        }
        self.close(node, kind);
    }
}
