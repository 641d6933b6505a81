//! Operators, calls and literals.

use canontra_ir::{Draft, Marks};
use ra_ap_parser::SyntaxKind::{self, *};

use super::patterns::Binder;
use super::tokens::ascii_bits;
use super::{Lowering, Open};
use crate::kinds::{self as k, bit};
use crate::literal;
use crate::syntax::Id;

/// Whether an expression of this kind starts with its operand.
fn is_link(kind: SyntaxKind) -> bool {
    matches!(
        kind,
        BIN_EXPR | CALL_EXPR | METHOD_CALL_EXPR | FIELD_EXPR | INDEX_EXPR | TRY_EXPR | AWAIT_EXPR | CAST_EXPR
    )
}

impl Lowering<'_> {
    /// Lowers binary and postfix operators. Each is its parent's first child, so a chain of them is a range
    /// of elements, and its length costs no depth.
    pub(super) fn chain(&mut self, top: Open) {
        let mut operand = top.next;
        while is_link(self.syntax.kind(operand)) && self.syntax.kind(operand + 1) != ATTR {
            operand += 1;
        }
        self.lower(operand);
        for id in (top.next..operand).rev() {
            let parent = if id == top.next { top.id } else { id - 1 };
            let node = Open { next: self.syntax.get(id + 1).end, start: top.start, ..self.open(id) };
            self.link(node, (self.syntax.kind(parent) == BIN_EXPR).then(|| self.syntax.kind(node.end)));
        }
        self.link(Open { next: self.syntax.get(top.next).end, ..top }, None);
    }

    /// Lowers what follows a pending operand. `following` is the binary operator that takes the result.
    fn link(&mut self, mut node: Open, following: Option<SyntaxKind>) {
        let kind = match self.syntax.kind(node.id) {
            BIN_EXPR => return self.binary(node, following),
            FIELD_EXPR => {
                let name = self.until(&mut node, NAME_REF).expect("a field that parses has its name");
                return self.member(node, k::DOT_FIELD, name);
            }
            METHOD_CALL_EXPR => {
                let name = self.until(&mut node, NAME_REF).expect("a call that parses has its name");
                self.member(node, k::DOT_METHOD, name);
                if let Some(arguments) = self.take(&mut node, GENERIC_ARG_LIST) {
                    self.close_or_unwrap(Open { start: node.start, ..self.open(arguments) }, k::APPLIED);
                }
                k::CALL
            }
            CALL_EXPR => k::CALL,
            INDEX_EXPR => k::INDEX,
            TRY_EXPR => k::PROPAGATE,
            AWAIT_EXPR => k::AWAIT,
            _ => k::CAST,
        };
        self.close(node, kind);
    }

    fn binary(&mut self, mut node: Open, following: Option<SyntaxKind>) {
        let token = self.advance(&mut node);
        let operator = self.syntax.kind(token);
        match operator {
            AMP2 | PIPE2 => {
                let kind = if operator == AMP2 { k::AND } else { k::OR };
                if self.out.pending(node.start).len() == 1 {
                    self.dissolve(kind);
                }
                self.rest(&mut node);
                if following != Some(operator) {
                    self.close(node, kind);
                }
            }
            EQ | PLUSEQ | MINUSEQ | STAREQ | SLASHEQ | PERCENTEQ | AMPEQ | PIPEEQ | CARETEQ | SHLEQ | SHREQ => {
                let place = self.last();
                if operator == EQ {
                    self.assign(place);
                } else if self.out.kind(place) == k::NAME {
                    self.out.set_kind(place, k::UPDATED);
                }
                node.bits = self.operator_bits(token);
                self.rest(&mut node);
                self.out.pending_mut(node.start).reverse();
                self.close(node, k::ASSIGN);
            }
            _ => {
                node.bits = self.operator_bits(token);
                self.close(node, k::BINARY);
            }
        }
    }

    /// Turns the names in an assignment's target into writes.
    fn assign(&mut self, place: Draft) {
        let mut part = match self.out.kind(place) {
            k::NAME => return self.out.set_kind(place, k::ASSIGNED),
            k::TUPLE | k::ARRAY | k::ENTRY | k::RECORD | k::PARENTHESES => self.out.first_child(place),
            k::CALL => self.out.children(place).nth(1),
            _ => None,
        };
        while let Some(inner) = part {
            self.assign(inner);
            part = self.out.next_sibling(inner);
        }
    }

    fn operator_bits(&self, token: Id) -> u32 {
        let span = self.span(token);
        ascii_bits(&self.tokens.text.as_bytes()[span.start as usize..span.end as usize])
    }

    pub(super) fn unary(&mut self, mut node: Open) {
        let operator = self.advance(&mut node);
        node.bits = self.operator_bits(operator);
        self.close(node, k::UNARY);
    }

    /// A variable can change through a unique or raw borrow.
    pub(super) fn borrow(&mut self, mut node: Open) {
        self.rest(&mut node);
        let operand = self.last();
        if node.bits & (bit::MUT | bit::RAW) != 0 && self.out.kind(operand) == k::NAME {
            self.out.mark(operand, Marks::ESCAPES);
        }
        self.close(node, k::BORROW);
    }

    pub(super) fn array(&mut self, mut node: Open) {
        if self.until(&mut node, SEMICOLON).is_some() {
            node.bits |= bit::REPEAT;
        }
        self.close(node, k::ARRAY);
    }

    /// A field of a struct's literal or pattern. `Point { x }` is lowered as `Point { x: x }`.
    pub(super) fn entry(&mut self, mut node: Open) {
        self.context.binder = self.context.binder.under(node.effects);
        let label = self.take(&mut node, NAME_REF).unwrap_or(node.id);
        let name = self.identifier_at(self.syntax.get(label).last);
        self.close_named(node, k::ENTRY, name);
    }

    /// Parentheses only group, unless a macro sees them or they stop `..` from meaning "the rest". Of
    /// several pairs rustfmt leaves one.
    pub(super) fn parentheses(&mut self, mut node: Open) {
        self.rest(&mut node);
        let inner = self.last();
        let is_rest = self.out.kind(inner) == k::RANGE && self.out.children(inner).count() == 1;
        if (self.context.is_macro_input() || is_rest) && self.out.kind(inner) != k::PARENTHESES {
            self.close(node, k::PARENTHESES);
        }
    }

    pub(super) fn closure(&mut self, mut node: Open) {
        self.context.binder = Binder::new(k::ARGUMENT);
        if let Some(parameters) = self.until(&mut node, PARAM_LIST) {
            self.lower(parameters);
        }
        if self.peek(&node) == RET_TYPE {
            self.step(&mut node);
        }
        let (start, body) = (self.out.start(), self.advance(&mut node));
        self.unbraced(body);
        self.out.wrap(start, k::BODY, self.span(body));
        self.close(node, k::CLOSURE);
    }

    pub(super) fn literal(&mut self, node: Open) {
        let token = self.syntax.get(node.next).first;
        match self.tokens.kind(token) {
            TRUE_KW | FALSE_KW => _ = self.out.word(k::BOOLEAN, self.tokens.spelling(token), self.span(node.next)),
            _ if self.context.watched => _ = self.spelled(token),
            _ => _ = self.literal_at(token),
        }
    }

    /// Lowers a literal by its value.
    pub(super) fn literal_at(&mut self, token: u32) -> Draft {
        self.scratch.clear();
        let Some((kind, bits)) =
            literal::value(self.tokens.kind(token), self.tokens.spelling(token), &mut self.scratch)
        else {
            return self.spelled(token);
        };
        let node = self.out.word(kind, &self.scratch, self.tokens.get(token).span);
        self.out.set_bits(node, bits);
        node
    }
}
