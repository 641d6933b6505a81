//! Calls that load a module which no import names.

use canontra_ir::{Marks, Node, Tree};
use canontra_lang_javascript::kinds::*;

use crate::links::Extraction;
use crate::links::hints::HintKind::{self, Anything};

/// Calls whose first argument names a module, as a member of `jest`, `vi`, `require` or `import.meta`.
const TAKE_A_MODULE: [&[u8]; 11] = [
    b"mock",
    b"doMock",
    b"unmock",
    b"unstable_mockModule",
    b"requireActual",
    b"requireMock",
    b"importActual",
    b"importMock",
    b"createMockFromModule",
    b"module",
    b"resolve",
];

#[inline]
pub(super) fn call(file: &mut Extraction, call: Node) {
    let (tree, callee) = (file.tree, call.next());
    if tree.kind(call) == IMPORT_CALL {
        return computed_import(file, call, Some(callee));
    }
    let argument = tree.children(call).skip(1).find(|&part| tree.kind(part) != TYPE_ARGUMENTS);
    match (tree.kind(callee), tree.bytes(callee)) {
        (NAME, b"require") => computed_import(file, call, argument),
        (MEMBER, b"require") if matches!(tree.bytes(callee.next()), b"module" | b"main" | b"parent") => {
            computed_import(file, call, argument)
        }
        (MEMBER, b"glob" | b"context") if is_loader(tree, callee.next()) => computed_import(file, call, argument),
        (MEMBER, name) if let Some(argument) = argument.filter(|_| names_module(tree, callee)) => {
            match tree.kind(argument) {
                STRING => file.hint(call, HintKind::Module, tree.bytes(argument)),
                IMPORT_CALL => {}
                _ if name == b"resolve" => {}
                _ => computed_import(file, call, Some(argument)),
            }
        }
        (NAME | MEMBER, b"createRequire") if !makes_own_require(tree, call) => file.hint(call, Anything, b""),
        (NAME | MEMBER, b"Worker") if argument.is_some_and(|path| !names_script(tree, path)) => {
            file.hint(call, Anything, b"")
        }
        // As in `paths.map(require)`.
        _ if argument.is_some_and(|it| tree.kind(it) == NAME && tree.bytes(it) == b"require") => {
            file.hint(call, HintKind::ComputedImport, b"")
        }
        _ => {}
    }
}

/// Whether a call is the value in `const require = createRequire(import.meta.url)`, whose calls are followed.
fn makes_own_require(tree: &Tree, call: Node) -> bool {
    let (holder, mut parts) = (tree.parent(call), tree.subtree(call).skip(2).map(|part| tree.kind(part)));
    tree.children(holder).nth(1).is_some_and(|name| tree.kind(name) == BIND_LET && tree.bytes(name) == b"require")
        && !tree.has(holder, Marks::PUBLIC)
        && parts.any(|kind| kind == IMPORT_META)
}

/// Whether an expression holds the name of a script in a string, or starts no script at all.
fn names_script(tree: &Tree, path: Node) -> bool {
    let is_script = |text: &[u8]| text.len() > 4 && (text.ends_with(b"js") || text.ends_with(b"ts"));
    tree.kind(path) == OBJECT || tree.subtree(path).any(|it| tree.kind(it) == STRING && is_script(tree.bytes(it)))
}

fn is_loader(tree: &Tree, object: Node) -> bool {
    tree.kind(object) == IMPORT_META || (tree.kind(object) == NAME && tree.bytes(object) == b"require")
}

fn names_module(tree: &Tree, callee: Node) -> bool {
    let object = callee.next();
    TAKE_A_MODULE.contains(&tree.bytes(callee))
        && (is_loader(tree, object) || matches!(tree.bytes(object), b"jest" | b"vi" | b"mock"))
}

fn computed_import(file: &mut Extraction, call: Node, specifier: Option<Node>) {
    let tree = file.tree;
    let Some(mut start) = specifier.filter(|&specifier| tree.kind(specifier) != MODULE_NAME) else { return };
    while matches!(tree.kind(start), TEMPLATE | BINARY) && tree.end(start) > start.next() {
        start = start.next();
    }
    let text = if matches!(tree.kind(start), STRING | TEMPLATE_TEXT) { tree.bytes(start) } else { b"" };
    let fixed = text.split(|byte| b"*{[!".contains(byte)).next().filter(|fixed| fixed.starts_with(b"."));
    file.hint(call, HintKind::ComputedImport, fixed.unwrap_or_default());
}
