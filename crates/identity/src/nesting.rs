//! The limit on nested scopes and control flow, whose analysis recurses and takes time for each level.

use canontra_ir::{Flow, MOST_DEPTH, Node, Tree};

/// One level of source, such as a loop with a scope and a block, may be this many of the tree.
const MOST_NESTED: usize = 4 * MOST_DEPTH as usize;

/// The first node that is nested too deeply. A sum or a chain of calls is as deep as it is long, and does not count.
pub(crate) fn too_deep(tree: &Tree) -> Option<Node> {
    if tree.depth() <= MOST_NESTED {
        return None;
    }
    let mut ends = Vec::new();
    tree.subtree(Node::ROOT).find(|&node| {
        let role = tree.role(node);
        while ends.pop_if(|end| *end <= node).is_some() {}
        if role.scope.is_some() || !matches!(role.flow, Flow::Plain | Flow::Inert | Flow::ChainLink | Flow::Propagate) {
            ends.push(tree.end(node));
        }
        ends.len() > MOST_NESTED
    })
}
