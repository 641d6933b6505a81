//! Go's hints.

use canontra_identity::SymbolId;
use canontra_ir::{Link, Node};
use canontra_lang_go::kinds::*;

use super::HintKind::{Alias, Anything, Constrained};
use super::{Loading, Rules, outside_bodies, outward};
use crate::links::Extraction;

pub(super) static RULES: Rules = Rules {
    is_compiled: true,
    triggers: &[
        ("os/exec", "", Anything),
        ("plugin", "", Anything),
        ("go/build", "", Anything),
        ("golang.org/x/tools/go/packages", "", Anything),
        ("github.com/rogpeppe/go-internal/testscript", "", Anything),
        ("os", "StartProcess", Anything),
    ],
    visit: |file| file.each_node(visit),
    loading,
    plain_imports: |_| Vec::new(),
};

#[inline]
fn visit(file: &mut Extraction, node: Node) {
    match file.tree.kind(node) {
        STRING => file.string(node, file.tree.bytes(node)),
        TYPE_DECLARATION if file.tree.bits(node) & 1 == 1 => file.hint(node, Alias, b""),
        BUILD_CONSTRAINT => file.hint(node, Constrained, b""),
        // The other end of the link is named only in the directive.
        DIRECTIVE if file.tree.bytes(node).starts_with(b"//go:linkname") => file.hint(node, Anything, b""),
        _ => {}
    }
}

fn loading(file: &mut Extraction, id: SymbolId) -> Loading {
    let (tree, node) = (file.tree, file.outline.symbol(id).node);
    let is_called_from_outside = |directive: Node| {
        tree.kind(directive) == DIRECTIVE
            && [&b"//export"[..], b"//go:linkname"].iter().any(|name| tree.bytes(directive).starts_with(name))
    };
    let can_panic = |part: Node| {
        let is_computed = || outward(tree, part).any(|outer| tree.kind(outer) == INITIAL_VALUES);
        match tree.kind(part) {
            INDEX | SLICE | TYPE_ASSERTION => is_computed(),
            BINARY => DIVISIONS.contains(&tree.bits(part)) && is_computed(),
            STAR => matches!(tree.kind(tree.parent(part)), INITIAL_VALUES | BINARY),
            _ => tree.role(part).link == Link::Call,
        }
    };
    let runs = match tree.kind(node) {
        FUNCTION_DECLARATION => {
            matches!(tree.bytes(node), b"init" | b"TestMain") || tree.children(node).any(is_called_from_outside)
        }
        VARIABLE_DECLARATION => outside_bodies(tree, node).any(can_panic),
        _ => false,
    };
    if runs { Loading::Whole } else { Loading::Inert }
}
