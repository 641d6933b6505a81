//! A function with no declared result, and a field with no declared type, take their types from code. What that code
//! names is part of their signatures, so that a change to it reaches them.

use canontra_engine::Item;
use canontra_identity::SymbolId;
use canontra_ir::{Flow, Node};
use canontra_lang_javascript::kinds::*;

use crate::links::Extraction;

/// So many nodes are read for one symbol, which also ends a cycle of locals.
const MOST_NODES: usize = 2000;

pub(super) fn show_sources(file: &mut Extraction, symbol: SymbolId, pending: &mut Vec<Node>) {
    let (tree, entry) = (file.tree, file.outline.symbol(symbol));
    pending.clear();
    match entry.item {
        Item::Function | Item::Method => pending.push(entry.node),
        Item::Class => pending.extend(tree.children(entry.node).filter(|&part| tree.kind(part) == FIELD)),
        _ => return,
    }
    for _ in 0..MOST_NODES {
        let Some(node) = pending.pop() else { return };
        let annotation = || tree.children(node).find(|&part| tree.kind(part) == ANNOTATION);
        match tree.kind(node) {
            // The symbol's own signature is known already.
            _ if node == entry.node && annotation().is_some() => {}
            BODY | EXPRESSION_BODY if tree.children(tree.parent(node)).any(|it| tree.kind(it) == ANNOTATION) => {}
            BODY => {
                let mut inner = node.next();
                while inner < tree.end(node) {
                    pending.extend((tree.kind(inner) == RETURN).then_some(inner));
                    let is_done = matches!(tree.role(inner).flow, Flow::Function | Flow::Return);
                    inner = if is_done { tree.end(inner) } else { inner.next() };
                }
            }
            NAME | TYPE_NAME => match file.bindings.of(node).map(|id| &file.bindings[id]) {
                Some(local) if local.is_inner() => {
                    let declaration = tree.parent(local.declaration);
                    pending.extend(matches!(tree.kind(declaration), DECLARATOR | FUNCTION).then_some(declaration));
                }
                Some(_) if let Some(root) = file.root(node, symbol.0) => {
                    let (_, path) = file.extend(node, root);
                    file.show(node, path);
                }
                _ => {}
            },
            DECLARATOR | FIELD if let Some(ty) = annotation() => pending.push(ty),
            JSX_COMPONENT | JSX_ELEMENT | JSX_FRAGMENT | TEMPLATE | AND | OR | COALESCE | INDEX | CHAIN => {}
            CALL | NEW => {
                pending.extend(tree.children(node).filter(|&it| it == node.next() || tree.kind(it) == TYPE_ARGUMENTS))
            }
            _ => pending.extend(tree.children(node)),
        }
    }
}
