//! The target of a `patch`, where its dotted name is put together from parts.

use canontra_identity::SymbolId;
use canontra_ir::Node;
use canontra_lang_python::kinds::*;

use crate::links::hints::HintKind::{ComputedImport, OwnModule};
use crate::links::{Extraction, FILE, Meaning, Path, Scope};

/// Mentions as much of the target as is known.
pub(super) fn target(file: &mut Extraction, target: Node) {
    let tree = file.tree;
    if !matches!(tree.kind(target), F_STRING | BINARY) {
        return;
    }
    let parts = || tree.subtree(target).filter(|&it| !matches!(tree.kind(it), F_STRING | BINARY | INTERPOLATION));
    let written = || parts().filter(|&it| tree.kind(it) == STRING).flat_map(|it| tree.bytes(it));
    // An HTTP client has a `patch` too.
    if !written().any(|&byte| byte == b'.') || !written().all(|it| it.is_ascii_alphanumeric() || b"_.%".contains(it)) {
        return;
    }
    let known: Vec<&[u8]> = parts().map_while(|part| constant(file, part)).map(|it| tree.bytes(it)).collect();
    let text = known.concat();
    let mut name = text.split(|&byte| byte == b'%').next().unwrap_or_default();
    if known.len() < parts().count() || name.len() < text.len() {
        name = &name[..name.iter().rposition(|&byte| byte == b'.').unwrap_or(0)];
    }
    if !name.is_empty() {
        let path = Path::Text(file.word(name));
        let path = file.path(path);
        file.mention(target, path);
    } else if parts().next().is_some_and(|first| tree.kind(first) == NAME && tree.bytes(first) == b"__name__") {
        file.hint(target, OwnModule, b"");
    } else {
        file.hint(target, ComputedImport, b"");
    }
}

/// The string that a node is, or that the module's one definition of its name gives it.
fn constant(file: &Extraction, node: Node) -> Option<Node> {
    let tree = file.tree;
    if tree.kind(node) != NAME {
        return (tree.kind(node) == STRING).then_some(node);
    }
    file.bindings.of(node).filter(|&id| file.bindings[id].scope == Node::ROOT)?;
    let own = file.links.definitions.iter().filter(|it| it.scope == Scope::Symbol(FILE));
    let mut meanings = own.filter(|it| file.links.word(it.name).as_bytes() == tree.bytes(node)).map(|it| it.meaning);
    let (Some(Meaning::Symbol(symbol)), None) = (meanings.next(), meanings.next()) else { return None };
    let assignment = file.outline.symbol(SymbolId(symbol)).node.next();
    tree.children(assignment).find(|&value| tree.kind(value) == STRING)
}
