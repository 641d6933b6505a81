//! Code that finds modules and names while it runs.

use canontra_ir::{Flow, Node, Text, Tree};
use canontra_lang_python::kinds::*;

use crate::ecosystems::python::is_standard;
use crate::links::Extraction;
use crate::links::hints::HintKind::{Anything, ComputedImport, OwnModule, ReadsDocstrings, ReadsSource, SearchPath};
use crate::links::hints::outward;

/// Functions that import what their first argument names.
const IMPORTERS: &str =
    "import_module __import__ importorskip import_string import_from_string resolve_name load_object";
/// The other names that [`describe`] looks at.
const OTHERS: &str = "__doc__ __file__ addsitedir delattr exec from_object getdoc getmodule load loads locals modules \
    patch path setattr syspath_prepend vars";

pub(super) fn describe(file: &mut Extraction) {
    let tree = file.tree;
    let texts = |names: &str| names.split(' ').filter_map(|name| tree.texts.find(name.as_bytes())).collect();
    let (mut importers, others): (Vec<Text>, Vec<Text>) = (texts(IMPORTERS), texts(OTHERS));
    let renamed =
        file.import_nodes.iter().filter(|&&it| tree.kind(it) == IMPORTED && importers.contains(&tree.text(it)));
    importers.extend(renamed.map(|&it| tree.text(it.next())).collect::<Vec<_>>());
    if importers.is_empty() && others.is_empty() {
        return;
    }
    let has = |word: &[u8]| tree.texts.find(word).is_some();
    let makes_pickles = has(b"dump") || has(b"dumps");
    for node in tree.nodes_where(|kind, _| matches!(kind, NAME | ATTRIBUTE)) {
        let is_importer = importers.contains(&tree.text(node));
        if !is_importer && !others.contains(&tree.text(node)) {
            continue;
        }
        let (parent, is_member) = (tree.parent(node), tree.kind(node) == ATTRIBUTE);
        let is_applied = |kind| tree.kind(parent) == kind && parent.next() == node;
        let argument = tree.children(parent).nth(1).filter(|_| is_applied(CALL) || is_applied(SUBSCRIPT));
        let is_global = || !is_member && file.bindings.of(node).is_none();
        let is_top_level = || outward(tree, node).all(|outer| tree.role(outer).flow != Flow::Function);
        let has_own_imports = || file.links.imports.iter().any(|import| import.symbol == file.owner(node));
        let is_local = |it: Node| {
            tree.kind(it) == NAME && file.bindings.of(it).is_some_and(|id| file.bindings[id].scope != Node::ROOT)
        };
        match (tree.bytes(node), argument) {
            (_, Some(name)) if is_importer => import(file, name),
            // It is handed to other code, as in `map(import_module, names)`.
            _ if is_importer && tree.kind(parent) == CALL && file.bindings.renamed(node).is_none() => {
                file.hint(node, ComputedImport, b"")
            }
            (b"from_object", Some(name)) if tree.kind(name) == STRING && !tree.bytes(name).contains(&b'.') => {
                import(file, name)
            }
            (b"modules", Some(name)) if is_member && matches!(tree.kind(name), F_STRING | BINARY) && has(b"sys") => {
                import(file, name)
            }
            (b"locals" | b"vars", None) if is_applied(CALL) && is_global() && (is_top_level() || has_own_imports()) => {
                file.hint(node, OwnModule, b"")
            }
            (b"patch" | b"setattr" | b"delattr", Some(target)) => super::patches::target(file, target),
            // Code that asks for its caller's module wants only the name.
            (b"getmodule", Some(_)) if tree.bytes(tree.parent(parent)) != b"__name__" && !reads_frames(tree) => {
                file.hint(node, Anything, b"")
            }
            (b"__doc__", _) if is_member && is_local(node.next()) && !copies_docstring(tree, node) => {
                file.hint(node, ReadsDocstrings, b"")
            }
            (b"getdoc", Some(_)) => file.hint(node, ReadsDocstrings, b""),
            (b"exec", Some(_)) if is_global() && may_hold_imports(file) => file.hint(node, Anything, b""),
            // A pickle names its classes. One that the file makes itself is of values that the code reaches.
            (b"load" | b"loads", Some(_)) if is_member && tree.bytes(node.next()) == b"pickle" && !makes_pickles => {
                file.hint(node, Anything, b"")
            }
            (b"path", _) if is_member && tree.bytes(node.next()) == b"sys" => file.hint(Node::ROOT, SearchPath, b""),
            (b"addsitedir" | b"syspath_prepend", _) => file.hint(Node::ROOT, SearchPath, b""),
            (b"__file__", _) if is_member => file.hint(node, ReadsSource, b""),
            _ => {}
        }
    }
}

fn reads_frames(tree: &Tree) -> bool {
    let mut members = tree.nodes_where(|kind, _| kind == ATTRIBUTE);
    members.any(|member| matches!(tree.bytes(member), b"stack" | b"currentframe" | b"_getframe"))
}

/// Whether a `__doc__` is a side of `wrapper.__doc__ = function.__doc__`.
fn copies_docstring(tree: &Tree, doc: Node) -> bool {
    let parent = tree.parent(doc);
    tree.kind(parent) == ASSIGN && tree.children(parent).all(|side| tree.text(side) == tree.text(doc))
}

/// Notes an import of the module that an expression names.
fn import(file: &mut Extraction, mut name: Node) {
    let tree = file.tree;
    let is_literal = tree.kind(name) == STRING;
    while matches!(tree.kind(name), F_STRING | BINARY) && tree.end(name) > name.next() {
        name = name.next();
    }
    let start = if tree.kind(name) == STRING { tree.bytes(name) } else { b"" };
    let fixed =
        start.split(|byte| b"%{".contains(byte)).next().filter(|fixed| !fixed.starts_with(b".")).unwrap_or_default();
    let path: Vec<u8> = fixed.iter().map(|&byte| if byte == b'.' { b'/' } else { byte }).collect();
    if !(is_literal && is_standard(&String::from_utf8_lossy(fixed))) {
        file.hint(name, ComputedImport, &path);
    }
}

/// Whether text that a file executes may import something: the file reads text, or spells an import in a string.
fn may_hold_imports(file: &Extraction) -> bool {
    let tree = file.tree;
    let spells_import = |string: Node| memchr::memmem::find(tree.bytes(string), b"import ").is_some();
    ["read", "read_text", "read_bytes"].iter().any(|word| tree.texts.find(word.as_bytes()).is_some())
        || tree.nodes_where(|kind, _| kind == STRING).any(spells_import)
}
