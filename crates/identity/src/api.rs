//! F2 and F_T: the public declarations, as written and as structural types.
//!
//! Both are a sorted list of entries, one for each public declaration, under the digest of the headers
//! of the groups round it. `signature` writes one entry in either view.

mod signature;

use std::ops::Range;

use canontra_ir::{Api, Flow, Item, Marks, Node, Text, Tree};

use crate::encode::{Encoder, Numbering};
use crate::{Bindings, Digest};
use signature::{Signature, View};

#[derive(Debug, Default)]
pub(crate) struct Buffers {
    entries: Vec<Entry>,
    encoded: Encoder,
    /// Private types that no public signature has reached yet, sorted by name.
    private_types: Vec<Option<PrivateType>>,
    private_names: Vec<usize>,
    parts: Vec<Node>,
    mentions: Vec<Text>,
    locals: Numbering,
}

#[derive(Debug)]
struct Entry {
    group: Digest,
    declaration: Node,
    bytes: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
struct PrivateType {
    group: Digest,
    declaration: Node,
}

impl Buffers {
    /// Writes F2, and pins the names that it shows.
    pub fn write_declarations(&mut self, tree: &Tree, bindings: &mut Bindings, out: &mut Encoder) {
        self.collect(tree, bindings, View::Declarations);
        self.write_entries(tree, out);
    }

    /// Writes F_T.
    pub fn write_contract(&mut self, tree: &Tree, bindings: &mut Bindings, out: &mut Encoder) {
        self.collect(tree, bindings, View::Contract);
        self.add_reached_types(tree, bindings);
        self.write_entries(tree, out);
    }

    /// The digests of one declaration, as a type and as written.
    pub fn digests(&mut self, tree: &Tree, bindings: &mut Bindings, declaration: Node) -> [Digest; 2] {
        [View::Contract, View::Declarations].map(|view| {
            self.encoded.bytes.clear();
            self.encode(tree, bindings, view, declaration);
            self.encoded.digest()
        })
    }

    fn collect(&mut self, tree: &Tree, bindings: &mut Bindings, view: View) {
        self.entries.clear();
        self.encoded.bytes.clear();
        self.private_types.clear();
        self.mentions.clear();
        let mut groups = vec![(Node::ROOT, Digest::default())];
        while let Some((parent, group)) = groups.pop() {
            let first_inner = groups.len();
            for (declaration, item) in declarations_under(tree, parent) {
                let public = tree.has(declaration, Marks::PUBLIC);
                if item.is_group() {
                    if tree.subtree(declaration).any(|node| tree.has(node, Marks::PUBLIC)) {
                        groups.push((declaration, self.add_group(tree, bindings, view, group, declaration)));
                    }
                } else if public {
                    self.add(tree, bindings, view, group, declaration);
                } else if matches!(item, Item::Class | Item::Type) {
                    self.private_types.push(Some(PrivateType { group, declaration }));
                }
            }
            groups[first_inner..].reverse();
        }
    }

    /// Returns the digest that the group's members are listed under. A public group is an entry too.
    fn add_group(&mut self, tree: &Tree, bindings: &mut Bindings, view: View, outer: Digest, group: Node) -> Digest {
        let header = self.encode(tree, bindings, view, group);
        self.encoded.bytes.extend_from_slice(&outer.0);
        let digest = Digest::of(&self.encoded.bytes[header.start..]);
        if tree.has(group, Marks::PUBLIC) {
            self.entries.push(Entry { group: digest, declaration: Node::ROOT, bytes: 0..0 });
        }
        digest
    }

    fn add(&mut self, tree: &Tree, bindings: &mut Bindings, view: View, group: Digest, declaration: Node) {
        let bytes = self.encode(tree, bindings, view, declaration);
        self.entries.push(Entry { group, declaration, bytes });
    }

    fn encode(&mut self, tree: &Tree, bindings: &mut Bindings, view: View, declaration: Node) -> Range<usize> {
        let Buffers { encoded: out, parts, mentions, locals, .. } = self;
        let start = out.bytes.len();
        Signature { tree, bindings, view, out, parts, mentions, locals }.write(declaration);
        start..out.bytes.len()
    }

    /// Adds the private types that public signatures name, and those that they name in turn.
    fn add_reached_types(&mut self, tree: &Tree, bindings: &mut Bindings) {
        let name = |private: &Option<PrivateType>| private.map_or(0, |private| tree.text(private.declaration).index());
        self.private_types.sort_by_key(name);
        self.private_names.clear();
        self.private_names.extend(self.private_types.iter().map(name));
        while !self.private_names.is_empty()
            && let Some(mention) = self.mentions.pop()
        {
            let mut place = self.private_names.partition_point(|&name| name < mention.index());
            while self.private_names.get(place) == Some(&mention.index())
                && let Some(PrivateType { group, declaration }) = self.private_types[place].take()
            {
                self.add(tree, bindings, View::Contract, group, declaration);
                place += 1;
            }
        }
    }

    fn write_entries(&mut self, tree: &Tree, out: &mut Encoder) {
        let bytes = |entry: &Entry| &self.encoded.bytes[entry.bytes.clone()];
        // The sort is stable, so overloads keep their order.
        self.entries.sort_by(|a, b| (&a.group, tree.bytes(a.declaration)).cmp(&(&b.group, tree.bytes(b.declaration))));
        self.entries.dedup_by(|a, b| a.group == b.group && bytes(a) == bytes(b));
        for members in self.entries.chunk_by(|a, b| a.group == b.group) {
            out.bytes.extend_from_slice(&members[0].group.0);
            out.count(members.len());
            members.iter().for_each(|entry| out.string(bytes(entry)));
        }
    }
}

/// The outermost declarations below a node, outside functions.
fn declarations_under(tree: &Tree, parent: Node) -> impl Iterator<Item = (Node, Item)> {
    let (mut next, end) = (parent.next(), tree.end(parent));
    std::iter::from_fn(move || {
        while next < end {
            let (node, role) = (next, tree.role(next));
            next = tree.end(node);
            match role.api {
                Api::Declares(item) => return Some((node, item)),
                _ if role.flow == Flow::Function => {}
                _ => next = node.next(),
            }
        }
        None
    })
}
