//! Adds to a file's links its table of exports, and what its calls of `require` and `import()` bind.

use std::collections::BTreeSet;

use canontra_engine::Item;
use canontra_ir::{Marks, Node, Tree};
use canontra_lang_javascript::bits;
use canontra_lang_javascript::kinds::*;

use crate::links::{Extraction, FILE, Meaning, Mention, Path, PathIndex, Scope, SymbolIndex};

pub(super) mod fact {
    /// The file has `import` or `export`.
    pub const ES_MODULE: u8 = 0;
    /// The file uses `exports` or `module.exports`.
    pub const COMMONJS: u8 = 1;
    /// Every file sees what the symbol declares: it is a script, or `declare global`.
    pub const GLOBAL: u8 = 2;
    /// The symbol is `declare module`, and the value is that module's name.
    pub const AMBIENT: u8 = 3;
    /// The path in a `/// <reference>`.
    pub const REFERENCE: u8 = 4;
    /// The name of an export that gives a type and withholds its value.
    pub const TYPE_ONLY: u8 = 5;
    /// The file has JSX. The value lists the locals whose names its digests leave out, with spaces between.
    pub const JSX: u8 = 6;
    /// The name in `export as namespace`, by which scripts see the module.
    pub const GLOBAL_NAME: u8 = 7;
    /// A namespace exports the symbol, though the file does not export the namespace. Another namespace may.
    pub const IN_NAMESPACE: u8 = 8;
    /// The specifier in `__exportStar(require("…"), exports)`, which is how `export *` is compiled to CommonJS.
    pub const COMPILED_STAR: u8 = 9;
}

pub(in crate::ecosystems) fn describe(file: &mut Extraction) {
    let tree = file.tree;
    for (import, node) in (0..).zip(file.import_nodes.clone()) {
        describe_import(file, import, node);
    }

    let mut is_module = false;
    let mut own_exports = Vec::new();
    let mut receivers = Vec::new();
    let mut jsx = Vec::new();
    for node in tree.subtree(Node::ROOT) {
        match tree.kind(node) {
            NAME if file.bindings.of(node).is_none() => own_exports.extend(exports_object(tree, node)),
            THIS => receivers.push(node),
            MEMBER if matches!(tree.bytes(node), b"requireActual" | b"importActual") => actual_module(file, node),
            JSX_ELEMENT | JSX_COMPONENT | JSX_FRAGMENT => jsx.push(node),
            EXPORT | EXPORT_ALL => describe_export(file, node),
            // What is public under its own symbol is not used by being exported.
            ANY_NAME if !matches!(tree.kind(tree.parent(node)), MEMBER | IMPORT_ALIAS) => file.settle(node),
            GLOBAL => file.fact(file.owner(node), fact::GLOBAL, b""),
            EXPORT_GLOBAL => file.fact(FILE, fact::GLOBAL_NAME, tree.bytes(node)),
            AMBIENT_MODULE => file.fact(file.owner(node), fact::AMBIENT, tree.bytes(node)),
            COMMENT => {
                referenced_path(tree.bytes(node)).into_iter().for_each(|it| file.fact(FILE, fact::REFERENCE, it))
            }
            _ => {}
        }
        is_module = is_module || makes_module(file, node);
    }

    let mut pending = Vec::new();
    for id in file.outline.symbols() {
        super::inferred::show_sources(file, id, &mut pending);
        let symbol = file.outline.symbol(id);
        if !symbol.public
            && tree.has(symbol.node, Marks::PUBLIC)
            && tree.kind(tree.parent(symbol.node)) == NAMESPACE_BODY
        {
            file.fact(id.0, fact::IN_NAMESPACE, b"");
        }
        if symbol.public && symbol.parent.0 == FILE && !matches!(tree.kind(symbol.node), GLOBAL | AMBIENT_MODULE) {
            let name = file.word_of(symbol.node);
            file.define(Scope::Exports, name, Meaning::Symbol(id.0));
            is_module |= tree.bytes(symbol.node) == b"default";
        }
    }
    if is_module {
        file.fact(FILE, fact::ES_MODULE, b"");
    }
    if !own_exports.is_empty() {
        file.fact(FILE, fact::COMMONJS, b"");
        use_own_exports(file, &own_exports, &receivers);
    } else if !is_module && !file.import_nodes.iter().any(|&node| tree.kind(tree.parent(node)) == CALL) {
        file.fact(FILE, fact::GLOBAL, b"");
    }
    use_factories(file, &jsx);
}

/// `jest.requireActual("a")` gives a module, wherever an import of it would lead.
fn actual_module(file: &mut Extraction, callee: Node) {
    let tree = file.tree;
    if let Some(name) = tree.children(tree.parent(callee)).find(|&it| tree.kind(it) == STRING) {
        let word = file.word(&[super::SPECIFIER.as_bytes(), tree.bytes(name)].concat());
        let path = file.path(Path::Text(word));
        file.mention(callee, path);
    }
}

/// Whether a node is the file's own `import` or `export`.
#[inline]
fn makes_module(file: &Extraction, node: Node) -> bool {
    let tree = file.tree;
    match tree.kind(node) {
        IMPORT | IMPORT_REQUIRE | EXPORT_LIST | EXPORT_OF_SYMBOL => file.owner(node) == FILE,
        // CommonJS's have a target.
        EXPORT => tree.parent(node) == Node::ROOT && tree.children(node).count() == 1,
        KEYWORD => tree.bits(node) == bits::EXPORT && file.owner(tree.parent(tree.parent(node))) == FILE,
        _ => false,
    }
}

/// Follows what an import gives, where the roles of the tree bind no name to it.
fn describe_import(file: &mut Extraction, import: u32, node: Node) {
    let tree = file.tree;
    let (parent, outer) = (tree.parent(node), tree.parent(tree.parent(node)));
    let root = |file: &mut Extraction| file.path(Path::Import(import));
    match (tree.kind(parent), tree.kind(outer)) {
        (IMPORT | IMPORT_REQUIRE, EXPORT) => {
            let path = root(file);
            define_export(file, outer, Meaning::Path(path));
        }
        (CALL, _) => {
            let is_helper = matches!(tree.bytes(outer.next()), b"__exportStar" | b"__export");
            if is_helper && tree.kind(outer) == CALL && tree.parent(outer) == Node::ROOT {
                file.fact(FILE, fact::COMPILED_STAR, tree.bytes(node));
            }
            follow_value(file, parent, import)
        }
        (IMPORT_CALL, AWAIT) => follow_value(file, outer, import),
        // The promise may give the module to any code.
        (IMPORT_CALL, _) => {
            let path = root(file);
            file.mention(node, path);
        }
        (IMPORT_TYPE, _) => {
            let mut path = root(file);
            for name in tree.bytes(parent).split(|&byte| byte == b'.').filter(|name| !name.is_empty()).take(4) {
                let name = file.word(name);
                path = file.path(Path::Member(path, name));
            }
            file.links.mentions.push(Mention { symbol: file.owner(node), path, writes: false, in_signature: true });
        }
        _ => {}
    }
}

/// Follows a module that `value` evaluates to into the variables or the export that take it.
fn follow_value(file: &mut Extraction, value: Node, import: u32) {
    let tree = file.tree;
    let root = file.path(Path::Import(import));
    let (end, path) = file.extend(value, root);
    let holder = tree.parent(end);
    let accounted_for = match tree.kind(holder) {
        DECLARATOR | VARIABLE => tree.children(holder).nth(1).is_some_and(|pattern| bind(file, holder, pattern, path)),
        EXPORT | EXPORT_ALL => define_export(file, holder, Meaning::Path(path)),
        // A statement only loads the module.
        MODULE | BODY | BLOCK => end == value,
        _ => false,
    };
    if !accounted_for {
        file.follow(value, root, file.owner(value));
    }
}

/// Makes the names of a pattern stand for a path or its members. Returns whether they are all that it takes.
fn bind(file: &mut Extraction, declarator: Node, pattern: Node, path: PathIndex) -> bool {
    let tree = file.tree;
    // Taking a member of an export fails if that is missing, whether or not the name is used.
    if let Path::Member(export, _) = file.links.paths[path as usize]
        && matches!(file.links.paths[export as usize], Path::Member(..))
    {
        file.mention(declarator, export);
    }
    match tree.kind(pattern) {
        BIND_LET | BIND_VAR => {
            file.alias(pattern, path);
            let symbol = tree.parent(pattern);
            if tree.has(symbol, Marks::PUBLIC) {
                define_export(file, symbol, Meaning::Path(path));
            }
            true
        }
        // At the top level each name has a symbol round it.
        VARIABLE => bind(file, declarator, pattern.next(), path),
        OBJECT_PATTERN => tree.children(pattern).all(|property| {
            let member = file.word_of(property);
            let member = file.path(Path::Member(path, member));
            tree.kind(property) == PATTERN_PROPERTY && bind(file, declarator, property.next(), member)
        }),
        _ => false,
    }
}

/// An export that is no symbol: another name for a path.
fn describe_export(file: &mut Extraction, export: Node) {
    let tree = file.tree;
    let value = tree.children(export).filter(|&child| !matches!(tree.kind(child), COMMENT | KEYWORD)).last();
    let mut first = value.unwrap_or(export);
    while tree.kind(first) == MEMBER {
        first = first.next();
    }
    let owner = file.owner(export);
    let specifier = file.bindings.of(first).map(|id| tree.parent(file.bindings[id].declaration));
    let import = specifier.into_iter().flat_map(|specifier| [specifier, tree.parent(specifier)]);
    if import.chain([export]).any(|node| tree.bits(node) & bits::TYPE_ONLY != 0) {
        file.fact(owner, fact::TYPE_ONLY, tree.bytes(export));
    }
    match tree.kind(first) {
        IMPORT | IMPORT_REQUIRE => {}
        CALL if tree.children(first).any(|child| tree.kind(child) == MODULE_NAME) => {}
        NAME if let Some(object) = exports_object(tree, first)
            && file.bindings.of(first).is_none() =>
        {
            let root = own_exports_path(file);
            let (_, path) = file.extend(object, root);
            define_export(file, export, Meaning::Path(path));
        }
        NAME | ANY_NAME if let Some(root) = file.root(first, owner) => {
            let (_, path) = file.extend(first, root);
            if define_export(file, export, Meaning::Path(path)) {
                file.settle(first);
            }
        }
        _ => _ = define_export(file, export, Meaning::Within(owner)),
    }
}

/// Defines the name that a node exports. Returns whether that is in the file's table, and not a symbol's.
fn define_export(file: &mut Extraction, export: Node, meaning: Meaning) -> bool {
    let (owner, name) = (file.owner(file.tree.parent(export)), file.word_of(export));
    file.define(if owner == FILE { Scope::Exports } else { Scope::Symbol(owner) }, name, meaning);
    // A namespace or object that is used whole uses what it passes on.
    if let Meaning::Path(path) = meaning
        && owner != FILE
    {
        file.mention(export, path);
    }
    owner == FILE
}

/// The `exports` or `module.exports` that starts at an undeclared name.
#[inline]
fn exports_object(tree: &Tree, name: Node) -> Option<Node> {
    let parent = tree.parent(name);
    match tree.bytes(name) {
        b"exports" => Some(name),
        b"module" => (tree.kind(parent) == MEMBER && tree.bytes(parent) == b"exports").then_some(parent),
        _ => None,
    }
}

/// A CommonJS module reaches its own exports through `exports`, and through `this` in one of them.
fn use_own_exports(file: &mut Extraction, objects: &[Node], receivers: &[Node]) {
    let tree = file.tree;
    let root = own_exports_path(file);
    let is_exported_function = |file: &Extraction, owner: SymbolIndex| {
        let symbol = file.links.symbol(owner);
        symbol.public && symbol.item == Item::Function && !file.links.name(owner).contains('.')
    };
    for &node in objects.iter().chain(receivers) {
        let (owner, is_receiver) = (file.owner(node), tree.kind(node) == THIS);
        if is_receiver && !is_exported_function(file, owner) {
            continue;
        }
        let (end, _) = file.extend(node, root);
        // `exports.a.b = c` changes `a`, so that still uses it.
        let defines = is_assigned(tree, end) && (end == node || end == tree.parent(node));
        if !defines && (!is_receiver || end != node || matches!(tree.kind(tree.parent(node)), INDEX | DECLARATOR)) {
            file.follow(node, root, owner);
        }
    }
}

fn own_exports_path(file: &mut Extraction) -> PathIndex {
    let word = file.word(b"exports");
    file.path(Path::Text(word))
}

/// Whether a member is the target of an assignment, which may have become a symbol or an export.
fn is_assigned(tree: &Tree, member: Node) -> bool {
    let parent = tree.parent(member);
    let is_first_of_several = parent.next() == member && tree.end(member) != tree.end(parent);
    is_first_of_several
        && match tree.kind(parent) {
            ASSIGN => tree.bits(parent) & bits::TARGET_FIRST != 0,
            // A declarator has its keyword in its bits, and its value first.
            VARIABLE | FUNCTION_VARIABLE | CLASS_VARIABLE | EXPORT => {
                tree.bits(parent) == 0 && tree.has(member, Marks::INTERNAL)
            }
            _ => false,
        }
}

/// Each element uses the JSX factory, which the project's settings name, or else the front end has pinned.
fn use_factories(file: &mut Extraction, elements: &[Node]) {
    if elements.is_empty() {
        return;
    }
    let (tree, bindings) = (file.tree, file.bindings);
    let locals: BTreeSet<&[u8]> =
        bindings.all().iter().filter(|it| it.renamed).map(|it| tree.texts.get(it.name)).collect();
    file.fact(FILE, fact::JSX, &Vec::from_iter(locals).join(&b' '));
    let word = file.word(super::jsx::FACTORY.as_bytes());
    let of_settings = file.path(Path::Text(word));
    elements.iter().for_each(|&element| file.mention(element, of_settings));
    let factories = bindings.all().iter().filter(|it| it.scope == Node::ROOT && tree.pins.names.contains(&it.name));
    for factory in factories {
        if let Some(path) = file.root(factory.declaration, FILE) {
            elements.iter().for_each(|&element| file.mention(element, path));
        }
    }
}

/// The path in `<reference path="…"/>`, which has lost its spacing.
fn referenced_path(comment: &[u8]) -> Option<&[u8]> {
    let (_, rest) = str::from_utf8(comment).ok()?.strip_prefix("<reference ")?.split_once("path=")?;
    Some(rest.split(['"', '\'']).nth(1)?.as_bytes())
}
