//! Why a change that looks cosmetic counts.

use canontra_ir::{Api, Link, Node};

use super::lines::Difference;
use super::view::View;

/// By the name of a kind: why such a node is kept, though it looks like a comment or like layout.
const KEPT: [(&[&str], &str); 9] = [
    (
        &["DOCSTRING"],
        "this docstring counts: it holds a doctest, or a decorator, a base class or the module may read it",
    ),
    (&["DOC"], "this doc comment counts: it holds a doctest, or a macro may read it"),
    (&["SHEBANG", "HEADER"], "the first line chooses what runs the file, and its line end is part of it"),
    (&["SCRIPT_METADATA"], "script runners install what this block names"),
    (
        &["COMMENT", "DIRECTIVE"],
        "this is a directive: a compiler, type checker, bundler or test runner acts on it, and on its place",
    ),
    (&["BUILD_CONSTRAINT"], "this comment decides whether the file is built"),
    (&["CGO_PREAMBLE"], "the comment above `import \"C\"` is C source"),
    (&["EXAMPLE_OUTPUT"], "`go test` compares the example's output with this comment"),
    (&["PUNCTUATION", "SPELLED"], "a macro can see these tokens as they are written, a trailing comma too"),
];

/// A reason, if all of the difference has one.
pub(super) fn explain(old: &View, new: &View, difference: &Difference) -> Option<&'static str> {
    let nodes = || difference.old.iter().map(|&node| (old, node)).chain(difference.new.iter().map(|&node| (new, node)));
    let (view, first) = nodes().next()?;
    if let Some(reason) = kept(view, first).filter(|_| nodes().all(|(view, node)| kept(view, node).is_some())) {
        return Some(reason);
    }
    let is_inner = |(view, node): (&View, Node)| {
        let bindings = view.file.analysis.bindings();
        bindings.of(node).filter(|&id| bindings[id].is_inner()).map(|id| bindings[id].declaration == node)
    };
    let declarations: Option<Vec<bool>> = nodes().map(is_inner).collect();
    if difference.old.len() == difference.new.len()
        && declarations.is_some_and(|declarations| declarations.contains(&true))
    {
        return Some("this name counts: callers, reflection, a macro or a key of the same name may see it");
    }

    let heads = |view: &'_ View, nodes: &[Node]| {
        let mut hashes: Vec<u64> = nodes.iter().map(|node| view.hashes[node.index()]).collect();
        hashes.sort_unstable();
        hashes
    };
    let is_member = |(view, node): (&View, Node)| view.symbol_at(node).is_some_and(|symbol| symbol != 0);
    let is_reordered = heads(old, &difference.old) == heads(new, &difference.new);
    if nodes().all(|(view, node)| is_in_import(view, node))
        && old.file.analysis.imports() == new.file.analysis.imports()
    {
        Some("the same imports stand in another order or grouping, and modules run in the order that they are imported")
    } else if nodes().all(is_member) && is_reordered {
        Some("the order of these definitions counts: defining them runs code, or they run or are looked up in order")
    } else {
        None
    }
}

fn kept(view: &View, node: Node) -> Option<&'static str> {
    KEPT.iter().find(|(kinds, _)| kinds.contains(&view.tree().kind_name(node))).map(|&(_, reason)| reason)
}

/// Whether a node is an import, a part of one, or a re-export that one makes.
fn is_in_import(view: &View, node: Node) -> bool {
    let tree = view.tree();
    let mut outward = std::iter::successors(Some(node), |&inner| Some(tree.parent(inner))).take(3);
    outward.any(|outer| {
        tree.role(outer).link == Link::Import || tree.role(outer).api == Api::Declares(canontra_engine::Item::Export)
    })
}
