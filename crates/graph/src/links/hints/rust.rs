//! Rust's hints.

use canontra_identity::SymbolId;
use canontra_ir::{Link, Node, Tree};
use canontra_lang_rust::kinds::*;
use foldhash::HashSet;

use super::HintKind::{self, Anything};
use super::{Loading, Rules, outside_bodies};
use crate::links::{Extraction, Path, Scope};

pub(super) static RULES: Rules = Rules {
    is_compiled: true,
    triggers: &[
        ("process", "Command", Anything),
        ("std::process", "Command", Anything),
        ("tokio::process", "Command", Anything),
        ("assert_cmd", "", Anything),
        ("assert_cmd", "assert_cmd", Anything),
        ("", "cargo_bin", Anything),
        ("", "trybuild", Anything),
        ("", "TestCases", Anything),
        ("", "escargot", Anything),
        ("", "duct", Anything),
        ("", "xshell", Anything),
    ],
    listers: "WalkDir WalkBuilder glob read_dir",
    visit: |file| file.each_node(visit),
    loading,
    left_out: |_| Vec::new(),
};

/// Attributes and macros that put an item to use though nothing names it.
const REGISTER: [&[u8]; 12] = [
    b"ctor",
    b"dtor",
    b"no_mangle",
    b"export_name",
    b"link_section",
    b"used",
    b"global_allocator",
    b"panic_handler",
    b"distributed_slice",
    b"typetag",
    b"submit!",
    b"submit",
];

#[inline]
fn visit(file: &mut Extraction, node: Node) {
    let tree = file.tree;
    match tree.kind(node) {
        FILE => repeated_items(file),
        STRING => file.string(node, tree.bytes(node)),
        SPELLED => {
            if let Some(text) = tree.bytes(node).strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")) {
                file.string(node, text);
            }
        }
        DOC if is_example(tree.bytes(node)) => file.hint(node, HintKind::Doctest, b""),
        MACRO_ITEM if matches!(tree.bytes(node), b"doctest!" | b"doc_comment!") => {
            file.hint(node, HintKind::Doctest, b"")
        }
        ATTRIBUTE | CFG_ATTRIBUTE => attribute(file, node),
        // An attribute among a macro's tokens.
        GROUP
            if tree.bits(node) == u32::from(b'[')
                && tree.kind(Node(node.0 - 1)) == PUNCTUATION
                && tree.bits(Node(node.0 - 1)) == u32::from(b'#') =>
        {
            attribute(file, node);
        }
        _ => {}
    }
}

/// Notes each item whose name its module has already. That compiles only under different conditions.
fn repeated_items(file: &mut Extraction) {
    let (outline, mut seen) = (file.outline, HashSet::default());
    for id in outline.symbols() {
        let (symbol, tree) = (outline.symbol(id), file.tree);
        let is_item = matches!(tree.kind(symbol.node), FUNCTION | STRUCT | ENUM | TRAIT | TYPE_ALIAS | GLOBAL);
        if is_item && !seen.insert((symbol.parent.0, tree.kind(symbol.node) == FUNCTION, tree.text(symbol.node))) {
            file.hint(symbol.node, HintKind::Suspect, tree.bytes(symbol.node));
        }
    }
}

/// Whether the value of a constant or a static may stop the build: it asserts, or may not be as long as its type says.
fn may_fail(tree: &Tree, global: Node) -> bool {
    let child = |kind| tree.children(global).find(|&child| tree.kind(child) == kind);
    let Some(value) = child(INITIALIZER).map(Node::next) else { return false };
    let length = child(ARRAY_TYPE).and_then(|array| tree.children(array).last());
    let may_differ = |length: Node| {
        let count = tree.children(value).count().to_be_bytes();
        tree.kind(length) != INTEGER || !count.iter().skip_while(|&&byte| byte == 0).eq(tree.bytes(length))
    };
    outside_bodies(tree, value).any(|part| matches!(tree.kind(part), ASSERT | PANIC))
        || (tree.kind(value) == ARRAY && tree.bits(value) & bit::REPEAT == 0 && length.is_some_and(may_differ))
}

/// A kept doc comment has a code block, unless only a macro may read it.
fn is_example(line: &[u8]) -> bool {
    line.windows(3).any(|mark| mark == b"```" || mark == b"~~~") || line.windows(5).any(|indent| indent == b"     ")
}

fn attribute(file: &mut Extraction, node: Node) {
    let tree = file.tree;
    let has = |word: &[u8]| tree.subtree(node).any(|part| tree.bytes(part) == word);
    // rstest calls the fixture that a parameter is named after.
    if matches!(name(tree, node), b"rstest" | b"fixture") {
        let parameters = tree.children(tree.parent(node)).filter(|&part| tree.kind(part) == PARAMETER);
        for name in parameters.flat_map(|it| tree.children(it)).filter(|&part| tree.kind(part) == ARGUMENT) {
            let path = Path::Name(Scope::Symbol(file.links.module_of(file.owner(node))), file.word_of(name));
            let path = file.path(path);
            file.mention(name, path);
        }
    }
    match name(tree, node) {
        b"deny" | b"forbid" if !has(b"unsafe_code") || tree.subtree(node).count() > 4 => {
            file.hint(node, HintKind::ChecksLayout, b"")
        }
        // A compiled template calls the filters and the functions that are in scope.
        b"template" => file.hint(node, HintKind::OwnModule, b""),
        b"doc" if has(b"include_str") || tree.subtree(node).any(|part| is_example(tree.bytes(part))) => {
            file.hint(node, HintKind::Doctest, b"")
        }
        b"cfg"
            if has(b"test")
                && !has(b"not")
                && !has(b"any")
                && file.outline.symbol(SymbolId(file.owner(node))).node == tree.parent(node) =>
        {
            file.hint(node, HintKind::TestOnly, b"");
        }
        name if name.ends_with(b"test") || name.starts_with(b"test_") || name == b"quickcheck" => {
            file.hint(node, HintKind::Test, b"")
        }
        _ => {}
    }
}

/// The last name of an attribute's path.
fn name(tree: &Tree, attribute: Node) -> &[u8] {
    let is_in_path = |&part: &Node| match tree.kind(part) {
        PUNCTUATION => tree.bits(part) != u32::from(b'='),
        kind => kind != GROUP && kind != STRING,
    };
    let path = tree.children(attribute).take_while(is_in_path);
    path.map(|part| tree.bytes(part)).filter(|text| !text.is_empty()).last().unwrap_or_default()
}

fn loading(file: &mut Extraction, id: SymbolId) -> Loading {
    let (tree, node) = (file.tree, file.outline.symbol(id).node);
    let attributes = tree.children(node).filter(|&child| matches!(tree.kind(child), ATTRIBUTE | CFG_ATTRIBUTE));
    let mut words =
        attributes.flat_map(|attribute| tree.subtree(attribute)).chain((tree.kind(node) == MACRO_ITEM).then_some(node));
    if words.any(|word| REGISTER.contains(&tree.bytes(word))) || (tree.kind(node) == GLOBAL && may_fail(tree, node)) {
        Loading::Whole
    } else if tree.kind(node) == MODULE && tree.children(node).any(|child| tree.role(child).link == Link::Import) {
        // The attributes of a `mod` line decide whether its file is compiled.
        Loading::Outline
    } else {
        Loading::Inert
    }
}
