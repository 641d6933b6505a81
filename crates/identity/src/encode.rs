//! The canonical encoding: the bytes that are hashed.
//!
//! An integer is big-endian in base 128, with the high bit set on all but its last byte. A string is
//! its length and then its bytes. A node is its tag, a shape byte, the fields that the shape announces,
//! and its children. No id, span or table order is ever written.

use canontra_ir::{Dialect, Marks, Node, Text, Tree};

use crate::{BindingId, Bindings, Digest, IDENTITY_VERSION};

/// What a digest is of. It starts the hashed bytes, so digests of different things never meet.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Domain {
    Structure = 1,
    Declarations,
    Dependencies,
    Calls,
    ControlFlow,
    DataFlow,
    Contract,
    Symbol,
}

/// A node that no language has. Its shape byte sets it apart from every kind.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Special {
    /// Followed by the digest of a subtree.
    Digest,
    /// A subtree that this tier leaves out.
    Omitted,
    /// Followed by a count and the members.
    Union,
    Null,
}

/// How a node's text is written.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Spelling {
    Text,
    /// A local, by its first appearance.
    Local(u32),
    /// A parameter or type parameter, by its position.
    Position(u32),
}

const TEXT: u8 = 1;
const INDEX: u8 = 2;
const SPECIAL: u8 = TEXT | INDEX;
const BITS: u8 = 4;
const MARKS: u8 = 8;
/// The shape's high four bits count the children. From this many on, an integer adds the rest.
const MANY: usize = 15;

#[derive(Debug, Default)]
pub(crate) struct Encoder {
    pub bytes: Vec<u8>,
}

impl Encoder {
    pub fn restart(&mut self, domain: Domain, dialect: &Dialect) {
        self.bytes.clear();
        self.header(domain, dialect);
    }

    pub fn header(&mut self, domain: Domain, dialect: &Dialect) {
        self.bytes.extend_from_slice(b"CNTR");
        self.byte(domain as u8);
        self.integer(IDENTITY_VERSION);
        self.string(dialect.name.as_bytes());
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&self.bytes)
    }

    /// Replaces the bytes from `start` on with their digest.
    pub fn fold(&mut self, start: usize) -> Digest {
        let digest = Digest::of(&self.bytes[start..]);
        self.bytes.truncate(start);
        self.special(Special::Digest);
        self.bytes.extend_from_slice(&digest.0);
        digest
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    #[inline]
    pub fn integer(&mut self, value: u32) {
        if value >= 0x80 {
            self.high_digits(value >> 7);
        }
        self.byte(value as u8 & 0x7F);
    }

    fn high_digits(&mut self, value: u32) {
        if value >= 0x80 {
            self.high_digits(value >> 7);
        }
        self.byte(value as u8 | 0x80);
    }

    #[inline]
    pub fn count(&mut self, count: usize) {
        self.integer(count as u32);
    }

    #[inline]
    pub fn string(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.bytes.extend_from_slice(bytes);
    }

    pub fn special(&mut self, special: Special) {
        self.bytes.extend_from_slice(&[special as u8, SPECIAL]);
    }

    /// Writes a node without its children, which the caller writes next.
    #[inline(always)]
    pub fn node(&mut self, tree: &Tree, node: Node, spelling: Spelling, children: usize) {
        let (text, bits, marks) = (tree.text(node), tree.bits(node), tree.marks(node) - Marks::HINTS);
        let mut shape = (children.min(MANY) as u8) << 4;
        shape |= match spelling {
            Spelling::Text => u8::from(text != Text::EMPTY) * TEXT,
            Spelling::Local(_) | Spelling::Position(_) => INDEX,
        };
        shape |= (u8::from(bits != 0) * BITS) | (u8::from(!marks.is_empty()) * MARKS);
        self.bytes.extend_from_slice(&[tree.kind(node).0, shape]);
        match spelling {
            Spelling::Text if text == Text::EMPTY => {}
            Spelling::Text => self.string(tree.texts.get(text)),
            Spelling::Local(index) => self.integer(index * 2),
            Spelling::Position(index) => self.integer(index * 2 + 1),
        }
        if bits != 0 {
            self.integer(bits);
        }
        if !marks.is_empty() {
            self.integer(marks.bits().into());
        }
        if children >= MANY {
            self.count(children - MANY);
        }
    }

    /// Writes a subtree. `spell` says how to write each node, or `None` to omit it with its children.
    pub fn subtree(&mut self, tree: &Tree, root: Node, mut spell: impl FnMut(Node) -> Option<Spelling>) {
        let (mut node, end) = (root, tree.end(root));
        while node < end {
            if let Some(spelling) = spell(node) {
                self.node(tree, node, spelling, tree.child_count(node));
                node = node.next();
            } else {
                self.special(Special::Omitted);
                node = tree.end(node);
            }
        }
    }
}

/// Numbers bindings by their first appearance.
#[derive(Debug, Default)]
pub(crate) struct Numbering {
    /// By binding: its place in `order`, which is right only if `order` agrees.
    places: Vec<u32>,
    order: Vec<BindingId>,
}

impl Numbering {
    /// The number of bindings seen.
    pub fn count(&self) -> u32 {
        self.order.len() as u32
    }

    /// Forgets all but the first `count` bindings.
    pub fn truncate(&mut self, count: u32) {
        self.order.truncate(count as usize);
    }

    #[inline]
    pub fn number(&mut self, binding: BindingId) -> u32 {
        if binding.index() >= self.places.len() {
            self.places.resize(binding.index() * 2 + 1, 0);
        }
        let place = &mut self.places[binding.index()];
        if self.order.get(*place as usize) != Some(&binding) {
            *place = self.order.len() as u32;
            self.order.push(binding);
        }
        *place
    }

    /// A local by its number, and any other node by its text.
    #[inline]
    pub fn spell(&mut self, bindings: &Bindings, node: Node) -> Spelling {
        bindings.renamed(node).map_or(Spelling::Text, |id| Spelling::Local(self.number(id)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_are_big_endian_in_base_128() {
        let mut out = Encoder::default();
        for value in [0, 0x7F, 0x80, 0x4001, u32::MAX] {
            out.integer(value);
        }
        assert_eq!(out.bytes, [0, 0x7F, 0x81, 0, 0x81, 0x80, 1, 0x8F, 0xFF, 0xFF, 0xFF, 0x7F]);
    }
}
