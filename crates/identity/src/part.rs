//! Digests of parts of a subtree: a class without its methods, a function without its body.

use canontra_ir::{Node, Tree};

use crate::encode::{Encoder, Numbering};
use crate::{Bindings, Digest};

/// How much of a node goes into a digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The node, and its children as they are chosen in turn.
    Whole,
    /// The node alone.
    Head,
    /// Its children alone, as if they stood in its place.
    Children,
    /// Nothing, not even that it is there.
    Nothing,
}

/// Hashes parts of subtrees, and reuses its memory.
#[derive(Debug, Default)]
pub struct PartHasher {
    out: Encoder,
    locals: Numbering,
    ends: Vec<Node>,
}

impl PartHasher {
    /// The digest of a node with what `choose` keeps of its descendants.
    pub fn digest(
        &mut self,
        tree: &Tree,
        bindings: &Bindings,
        root: Node,
        mut choose: impl FnMut(Node) -> Part,
    ) -> Digest {
        let PartHasher { out, locals, ends } = self;
        out.bytes.clear();
        locals.truncate(0);
        ends.clear();
        let mut node = root;
        while node < tree.end(root) {
            let part = if node == root { Part::Whole } else { choose(node) };
            if let Part::Whole | Part::Head = part {
                // A node's depth stands in for its parent's count of children, which is not known ahead.
                while ends.pop_if(|end| *end <= node).is_some() {}
                out.node(tree, node, locals.spell(bindings, node), ends.len());
                ends.push(tree.end(node));
            }
            node = if let Part::Whole | Part::Children = part { node.next() } else { tree.end(node) };
        }
        out.digest()
    }
}
