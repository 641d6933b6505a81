//! Writes one declaration's signature, as written or in the normal form of the type algebra.
//!
//! The algebra's laws: a union is flat, sorted and without repeats, and a union of one type is that
//! type; an optional is a union with null; members and bounds are sorted; type parameters, and
//! parameters that callers cannot name, go by position; a default is only there or not.

use std::ops::Range;

use canontra_ir::{Api, Class, Flow, Link, Marks, Node, Text, Tree};

use super::declarations_under;
use crate::Bindings;
use crate::encode::{Encoder, Numbering, Special, Spelling};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum View {
    /// F2.
    Declarations,
    /// F_T.
    Contract,
}

/// What surrounds the node that is being written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    /// A group's header, whose members are entries of their own.
    Group,
    /// A declaration, whose private members do not show.
    Declaration,
    /// A function's signature, all of which shows.
    Function,
}

pub(super) struct Signature<'a> {
    pub tree: &'a Tree,
    pub bindings: &'a mut Bindings,
    pub view: View,
    pub out: &'a mut Encoder,
    /// A stack of the children that each open node shows.
    pub parts: &'a mut Vec<Node>,
    /// The names that the contract mentions, any of which may be a private type.
    pub mentions: &'a mut Vec<Text>,
    pub locals: &'a mut Numbering,
}

impl Signature<'_> {
    pub fn write(&mut self, declaration: Node) {
        let is_group = matches!(self.tree.role(declaration).api, Api::Declares(item) if item.is_group());
        self.locals.truncate(0);
        self.node(declaration, if is_group { Within::Group } else { Within::Declaration });
    }

    fn node(&mut self, node: Node, within: Within) {
        let role = self.tree.role(node);
        let within = if role.flow == Flow::Function { Within::Function } else { within };
        match (self.view, role.api) {
            (View::Declarations, Api::Default) => self.hash_default(node),
            (View::Contract, Api::Default) => self.out.special(Special::Omitted),
            (View::Contract, Api::Null) => self.out.special(Special::Null),
            (View::Contract, Api::Union | Api::Optional) => self.union(node, within),
            _ if role.name.is_some() => {
                let spelling = self.spell(node);
                self.out.node(self.tree, node, spelling, 0);
            }
            (view, api) => {
                let first = self.parts.len();
                self.push_parts(node, within);
                self.sort_members(first);
                self.out.node(self.tree, node, Spelling::Text, self.parts.len() - first);
                if view == View::Contract && api == Api::Unordered {
                    let (start, members) = self.write_apart(first, within);
                    self.write_sorted(start, members);
                } else {
                    (first..self.parts.len()).for_each(|part| self.node(self.parts[part], within));
                }
                self.parts.truncate(first);
            }
        }
    }

    /// Pushes the children that show.
    fn push_parts(&mut self, parent: Node, within: Within) {
        let tree = self.tree;
        for child in tree.children(parent) {
            let role = tree.role(child);
            if role.api == Api::Body || tree.has(child, Marks::INTERNAL) {
                // A member counts wherever it is defined, under an `if` too.
                if within == Within::Declaration && role.flow != Flow::Function {
                    let members = declarations_under(tree, child).map(|(member, _)| member);
                    self.parts.extend(members.filter(|&member| tree.has(member, Marks::PUBLIC)));
                }
                continue;
            }
            let shows = match (role.api, within) {
                (Api::Declares(_), Within::Group) => false,
                (Api::Declares(_) | Api::Field, Within::Declaration) => tree.has(child, Marks::PUBLIC),
                (Api::Fact, _) => self.view == View::Contract,
                (Api::Transparent, _) if self.view == View::Contract => {
                    self.push_parts(child, within);
                    false
                }
                _ => within != Within::Group || role.link != Link::Import,
            };
            if shows {
                self.parts.push(child);
            }
        }
    }

    /// Puts the members whose order does not matter last, by name. Overloads keep their order.
    fn sort_members(&mut self, first: usize) {
        let (tree, view) = (self.tree, self.view);
        self.parts[first..].sort_by_key(|&part| match tree.role(part).api {
            Api::Declares(_) => Some(tree.bytes(part)),
            Api::Field if view == View::Contract => Some(tree.bytes(part)),
            _ => None,
        });
    }

    fn spell(&mut self, name: Node) -> Spelling {
        if self.view == View::Declarations {
            self.bindings.pin(name);
            return Spelling::Text;
        }
        let Some(id) = self.bindings.of(name) else { return Spelling::Text };
        let binding = &self.bindings[id];
        match binding.class {
            Class::Parameter if !self.tree.has(name, Marks::KEYWORD) => Spelling::Position(binding.position * 2),
            Class::TypeParameter if binding.is_inner() => Spelling::Position(binding.position * 2 + 1),
            // A type variable that the whole file shares has no position but the one it appears in.
            Class::TypeParameter => Spelling::Local(self.locals.number(id)),
            // Only a private type that is reached can hold a local that F2 did not pin.
            _ if binding.renamed => Spelling::Local(self.locals.number(id)),
            _ => {
                self.mentions.push(self.tree.text(name));
                Spelling::Text
            }
        }
    }

    fn hash_default(&mut self, default: Node) {
        let Signature { tree, bindings, out, locals, .. } = self;
        let start = out.bytes.len();
        locals.truncate(0);
        out.subtree(tree, default, |node| Some(locals.spell(bindings, node)));
        out.fold(start);
    }

    fn union(&mut self, union: Node, within: Within) {
        let first = self.parts.len();
        self.parts.push(union);
        let (mut next, mut optional) = (first, false);
        while let Some(&part) = self.parts.get(next) {
            let api = self.tree.role(part).api;
            if matches!(api, Api::Union | Api::Optional) {
                optional |= api == Api::Optional;
                self.parts.swap_remove(next);
                self.push_parts(part, within);
            } else {
                next += 1;
            }
        }
        let (start, mut members) = self.write_apart(first, within);
        self.parts.truncate(first);
        if optional {
            let before = self.out.bytes.len() - start;
            self.out.special(Special::Null);
            members.push(before..self.out.bytes.len() - start);
        }
        let bytes = self.out.bytes.split_off(start);
        members.sort_unstable_by_key(|member| &bytes[member.clone()]);
        members.dedup_by_key(|member| &bytes[member.clone()]);
        if members.len() != 1 {
            self.out.special(Special::Union);
            self.out.count(members.len());
        }
        members.into_iter().for_each(|member| self.out.bytes.extend_from_slice(&bytes[member]));
    }

    /// Writes the parts from `first` on. Returns where they start, and the range of each from there.
    fn write_apart(&mut self, first: usize, within: Within) -> (usize, Vec<Range<usize>>) {
        let start = self.out.bytes.len();
        let ranges = (first..self.parts.len()).map(|part| {
            let before = self.out.bytes.len() - start;
            self.node(self.parts[part], within);
            before..self.out.bytes.len() - start
        });
        (start, ranges.collect())
    }

    fn write_sorted(&mut self, start: usize, mut members: Vec<Range<usize>>) {
        let bytes = self.out.bytes.split_off(start);
        members.sort_unstable_by_key(|member| &bytes[member.clone()]);
        members.into_iter().for_each(|member| self.out.bytes.extend_from_slice(&bytes[member]));
    }
}
