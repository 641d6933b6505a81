//! Paths, generics and types.

use canontra_ir::Kind;
use ra_ap_parser::SyntaxKind::*;

use super::patterns::Binder;
use super::{Lowering, Open};
use crate::kinds::{self as k, bit};
use crate::syntax::Id;

impl Lowering<'_> {
    /// `lone` is the kind for a path of one segment. A longer one starts with a type or a module.
    pub(super) fn path(&mut self, path: Id, lone: Kind) {
        let whole = self.syntax.get(path);
        if whole.first == whole.last {
            return self.path_head(path, lone);
        }
        let start = self.out.start();
        // Each qualifier is the first child of the path that extends it.
        let shortest = (path..).find(|&id| self.syntax.kind(id + 1) != PATH).unwrap_or(path);
        for id in (path..=shortest).rev() {
            let segment = if id == shortest { id + 1 } else { self.syntax.get(id + 1).end + 1 };
            let mut node = Open { id, start, ..self.open(segment) };
            if self.take(&mut node, COLON2).is_some() {
                self.out.leaf(k::ROOT, self.span(segment + 1));
            }
            match self.take(&mut node, NAME_REF) {
                Some(name) if self.out.start() == start => {
                    self.path_head(name, if id == path { lone } else { k::TYPE_NAME })
                }
                Some(name) => self.member(node, k::PATH, name),
                None => {}
            }
            self.close_or_unwrap(node, k::APPLIED);
        }
    }

    pub(super) fn path_head(&mut self, name: Id, kind: Kind) {
        let token = self.syntax.get(name).first;
        let is_self = self.tokens.kind(token) == SELF_TYPE_KW && self.tokens.kind_before(token) != DOLLAR;
        self.name_at(token, if is_self { k::SELF_TYPE } else { kind });
    }

    /// Takes the member `name` of the node that is pending.
    pub(super) fn member(&mut self, node: Open, kind: Kind, name: Id) {
        let text = self.identifier(name);
        let span = self.tokens.span(self.syntax.get(node.id).first, self.syntax.get(name).last);
        let member = self.out.wrap(node.start, kind, span);
        self.out.set_text(member, text);
    }

    pub(super) fn type_parameter(&mut self, mut node: Open) {
        let marker = if self.syntax.kind(node.id) == LIFETIME_PARAM { LIFETIME } else { NAME };
        if let Some(name) = self.until(&mut node, marker) {
            self.name(name, k::GENERIC_NAME);
        }
        self.close(node, k::TYPE_PARAMETER);
    }

    pub(super) fn bound(&mut self, mut node: Open) {
        if self.syntax.child(node.id, L_BRACK).is_some() {
            node.bits |= bit::CONDITIONAL;
        }
        self.close_or_unwrap(node, k::BOUND);
    }

    pub(super) fn constraint(&mut self, mut node: Open) {
        let name = self.advance(&mut node);
        let name = self.identifier(name);
        self.close_named(node, k::CONSTRAINT, name);
    }

    pub(super) fn function_type(&mut self, node: Open) {
        self.context.binder = Binder::new(k::WORD);
        self.close(node, k::FUNCTION_TYPE);
    }
}
