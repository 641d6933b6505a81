//! Patterns, and what the names in them do.

use canontra_ir::{Kind, Marks};
use ra_ap_parser::SyntaxKind::*;

use super::attributes::Effects;
use super::{Lowering, Open};
use crate::kinds::{self as k, bit};
use crate::syntax::Id;

/// How the names in a pattern are lowered.
#[derive(Clone, Copy)]
pub struct Binder {
    kind: Kind,
    marks: Marks,
    /// The pattern can fail, so a name in it could as well be a constant.
    refutable: bool,
}

impl Binder {
    pub const REFUTABLE: Binder = Binder { refutable: true, ..Binder::new(k::VARIABLE) };

    pub const fn new(kind: Kind) -> Binder {
        Binder { kind, marks: Marks::empty(), refutable: false }
    }

    /// When a binding is configured out, its name means the one that it would have hidden.
    pub fn under(mut self, effects: Effects) -> Binder {
        if effects.contains(Effects::CFG) {
            self.marks |= Marks::PINNED | Marks::PINS_HIDDEN;
        }
        self
    }
}

impl Default for Binder {
    fn default() -> Self {
        Binder::new(k::VARIABLE)
    }
}

/// Whether a name is written as constants and variants are, or in a script that does not say.
pub fn is_capitalized(name: &[u8]) -> bool {
    match name.iter().position(|&byte| byte != b'_') {
        Some(at) if name[at].is_ascii() => name[at].is_ascii_uppercase(),
        Some(at) => !String::from_utf8_lossy(&name[at..]).starts_with(char::is_lowercase),
        None => false,
    }
}

impl Lowering<'_> {
    pub(super) fn pattern(&mut self, pattern: Id, binder: Binder) {
        self.context.binder = binder;
        self.lower(pattern);
    }

    pub(super) fn binding(&mut self, mut node: Open) {
        let name = self.until(&mut node, NAME).expect("a binding that parses has its name");
        let Binder { mut kind, mut marks, refutable } = self.context.binder;
        let mut bits = std::mem::take(&mut node.bits);
        let text = self.identifier(name);
        let is_bare = bits == 0 && node.next == node.end;
        if is_capitalized(self.out.texts.get(text)) {
            marks |= Marks::PINNED;
            kind = if is_bare && kind != k::WORD { k::NAME } else { kind };
        }
        if kind == k::ARGUMENT && bits == bit::MUT {
            self.mutable_parameter(node.id);
            bits = 0;
        }
        let binding = self.named(kind, text, self.span(name));
        self.out.set_bits(binding, bits);
        self.out.mark(binding, marks);
        if refutable && is_bare {
            self.refutable.push(binding);
        }
        if node.next < node.end {
            self.close(node, k::AT_PATTERN);
        }
    }

    /// The first alternative binds the names, and the others assign to them.
    pub(super) fn alternatives(&mut self, mut node: Open) {
        self.take(&mut node, PIPE);
        loop {
            self.step(&mut node);
            self.dissolve(k::ALTERNATIVES);
            if self.take(&mut node, PIPE).is_none() {
                break;
            }
            if self.context.binder.kind != k::ARGUMENT {
                self.context.binder.kind = k::ASSIGNED;
            }
        }
        self.close_or_unwrap(node, k::ALTERNATIVES);
    }

    /// A name at either end is a constant.
    pub(super) fn range_pattern(&mut self, node: Open) {
        self.context.binder = Binder { marks: Marks::PINNED, ..Binder::new(k::NAME) };
        self.close(node, k::RANGE_PATTERN);
    }

    /// The parser takes `(..5)` for a tuple.
    pub(super) fn tuple_pattern(&mut self, node: Open) {
        let only_groups =
            matches!(self.syntax.kind(node.id + 2), RANGE_PAT | OR_PAT) && self.syntax.child(node.id, COMMA).is_none();
        if only_groups { self.parentheses(node) } else { _ = self.close(node, k::TUPLE_PATTERN) }
    }
}
