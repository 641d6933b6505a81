//! How data passes through a call: where each argument comes from, and what takes the result.
//!
//! An argument lists its sources: `p1` is the caller's second parameter, `v0` its first other local, `()`
//! the result of another call, and a name is a global. The values of literals are left out.

use canontra_identity::{Bindings, Outline};
use canontra_ir::{Class, Flow, Link, Node, Text, Tree};

#[derive(Debug, Default)]
pub(super) struct Flows {
    /// By binding: its place among the locals of its symbol that are not parameters.
    places: Vec<u32>,
    counts: Vec<u32>,
    text: Vec<u8>,
}

impl Flows {
    pub fn restart(&mut self, outline: &Outline, bindings: &Bindings) {
        self.counts.clear();
        self.counts.resize(outline.count(), 0);
        self.places.clear();
        self.places.extend(bindings.all().iter().map(|binding| {
            let count = &mut self.counts[binding.symbol.index()];
            std::mem::replace(count, *count + u32::from(binding.is_inner() && binding.class == Class::Variable))
        }));
    }

    pub fn describe(&mut self, tree: &Tree, bindings: &Bindings, call: Node) -> &[u8] {
        self.text.clear();
        self.text.push(b'(');
        for (place, argument) in tree.children(call).skip(1).enumerate() {
            if place > 0 {
                self.text.extend_from_slice(b", ");
            }
            self.argument(tree, bindings, argument);
        }
        self.text.extend_from_slice(") → ".as_bytes());
        self.text.extend_from_slice(tree.kind_name(tree.parent(call)).as_bytes());
        &self.text
    }

    fn argument(&mut self, tree: &Tree, bindings: &Bindings, argument: Node) {
        let (mut node, end) = (argument, tree.end(argument));
        // A node with text and children that is no member passes its value by keyword.
        if tree.text(node) != Text::EMPTY && node.next() < end && tree.role(node).link == Link::None {
            self.text.extend_from_slice(tree.bytes(node));
            self.text.push(b'=');
        }
        let start = self.text.len();
        while node < end {
            let role = tree.role(node);
            let is_source = role.name.is_some() || role.link == Link::Call || role.flow == Flow::Function;
            if is_source {
                if self.text.len() > start {
                    self.text.push(b' ');
                }
                self.source(tree, bindings, node);
            }
            node = if is_source { tree.end(node) } else { node.next() };
        }
        if self.text.len() == start {
            self.text.push(b'_');
        }
    }

    fn source(&mut self, tree: &Tree, bindings: &Bindings, node: Node) {
        let (letter, number) = match bindings.of(node).map(|id| (id, &bindings[id])) {
            Some((_, binding)) if binding.class == Class::Parameter => (b'p', binding.position),
            Some((id, binding)) if binding.is_inner() => (b'v', self.places[id.index()]),
            _ if tree.role(node).name.is_some() => return self.text.extend_from_slice(tree.bytes(node)),
            _ => return self.text.extend_from_slice(b"()"),
        };
        self.text.push(letter);
        self.text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }
}
