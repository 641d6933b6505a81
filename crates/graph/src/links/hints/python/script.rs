//! The code under `if __name__ == "__main__":`, which an import does not run.

use canontra_ir::{Node, Text, Tree};
use canontra_lang_python::kinds::*;
use foldhash::HashSet;

use crate::links::hints::HintKind::MainOnly;
use crate::links::{Extraction, FILE};

/// Notes the names that the module's own code uses only there.
pub(super) fn describe(file: &mut Extraction) {
    let tree = file.tree;
    if guards(tree).next().is_none() {
        return;
    }
    let names =
        |statement| tree.subtree(statement).filter(|&it| tree.role(it).name.is_some() && file.owner(it) == FILE);
    let others = tree.children(Node::ROOT).filter(|&it| tree.kind(it) != IMPORT && !is_guard(tree, it));
    let used: HashSet<Text> = others.flat_map(names).map(|name| tree.text(name)).collect();
    let own: Vec<Node> = guards(tree).flat_map(names).filter(|&name| !used.contains(&tree.text(name))).collect();
    file.hint(Node::ROOT, MainOnly, b"");
    own.into_iter().for_each(|name| file.hint(name, MainOnly, tree.bytes(name)));
}

pub(super) fn guards(tree: &Tree) -> impl Iterator<Item = Node> {
    tree.children(Node::ROOT).filter(|&statement| is_guard(tree, statement))
}

/// Whether a node is such a statement, at the top level and with no `else`.
pub(super) fn is_guard(tree: &Tree, node: Node) -> bool {
    let (case, test) = (node.next(), node.next().next());
    let operands = || tree.children(test).map(|operand| (tree.kind(operand), tree.bytes(operand)));
    tree.kind(node) == IF
        && tree.parent(node) == Node::ROOT
        && tree.end(case) == tree.end(node)
        && tree.kind(test) == COMPARE
        && tree.bits(test) == bits::EQUAL
        && operands().eq([(NAME, &b"__name__"[..]), (STRING, b"__main__")])
}
