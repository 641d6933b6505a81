//! What the rules read of a symbol: all but its prose and its bodies, save those that declare attributes.
//!
//! Any other body may excuse a finding, as by setting an attribute, but causes none except by yielding.

use canontra_ir::{Api, Kind, Marks, Node, Tree};
use canontra_lang_python::kinds::*;

use super::signatures::yields;
use crate::compat::is_python;
use crate::parsed::Parsed;

/// The methods whose bodies declare attributes.
pub(in crate::compat) const INITIALIZERS: [&str; 2] = ["__init__", "__post_init__"];

/// Whether the rules may tell two versions of a symbol apart. `None` if only its signature can say.
pub(in crate::compat) fn shows_change(path: &str, versions: [(&Parsed, Node); 2]) -> Option<bool> {
    let [old, new] = versions.map(|(file, symbol)| shown(file.tree(), symbol, Depth::Whole));
    match versions.map(|(file, _)| guarded_names(file.tree())) {
        _ if !is_python(path) => None,
        [before, after] if versions[0].1 == Node::ROOT => before.ne(after).then_some(true),
        _ => Some(old.ne(new)),
    }
}

/// Whether two versions of a class differ only inside the signatures and bodies of their methods.
pub(in crate::compat) fn keeps_members(versions: [(&Parsed, Node); 2]) -> bool {
    let [old, new] = versions.map(|(file, class)| shown(file.tree(), class, Depth::Members));
    versions[0].0.tree().kind(versions[0].1) == CLASS && old.eq(new)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    Whole,
    /// Of a method, only its name and decorators.
    Members,
}

/// The names that a file declares for type checkers alone. The rules read that of a symbol's place.
pub(in crate::compat) fn guarded_names(tree: &Tree) -> impl Iterator<Item = &[u8]> {
    let guarded = tree.subtree(Node::ROOT).filter(|&node| is_guard(tree, node)).flat_map(|guard| tree.subtree(guard));
    guarded.filter(|&node| matches!(tree.role(node).api, Api::Declares(_))).map(|node| tree.bytes(node))
}

/// Whether a node is the branch of an `if TYPE_CHECKING:` that has no `else`.
pub(super) fn is_guard(tree: &Tree, node: Node) -> bool {
    let is_flag = |test| matches!(tree.kind(test), NAME | ATTRIBUTE) && tree.bytes(test) == b"TYPE_CHECKING";
    tree.kind(node) == CASE
        && tree.children(node).next().is_some_and(is_flag)
        && tree.children(tree.parent(node)).all(|branch| tree.kind(branch) != ELSE)
}

/// Each node's kind, text and bits, whether it is public, and how many of its parts follow.
fn shown(tree: &Tree, symbol: Node, depth: Depth) -> impl Iterator<Item = (Kind, &[u8], u32, bool, usize)> {
    let mut pending = vec![symbol];
    std::iter::from_fn(move || {
        let (node, before) = (pending.pop()?, pending.len());
        if tree.kind(node) == BODY && !is_of_initializer(tree, node) {
            return Some((BODY, &[][..], yields(tree, tree.parent(node)).into(), false, 0));
        }
        let is_cut = depth == Depth::Members && matches!(tree.kind(node), METHOD | GENERIC_METHOD);
        let is_read = |kind| kind == DECORATOR || !(is_cut || matches!(kind, DOCSTRING | BARE_STRING | COMMENT));
        pending.extend(tree.children(node).filter(|&part| is_read(tree.kind(part))));
        Some((
            tree.kind(node),
            tree.bytes(node),
            tree.bits(node),
            tree.has(node, Marks::PUBLIC),
            pending.len() - before,
        ))
    })
}

fn is_of_initializer(tree: &Tree, body: Node) -> bool {
    let holder = tree.parent(body);
    let function = if tree.kind(holder) == FUNCTION_SCOPE { tree.parent(holder) } else { holder };
    INITIALIZERS.iter().any(|name| tree.bytes(function) == name.as_bytes())
}
