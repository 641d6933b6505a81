//! Python's hints.

mod fixtures;
mod imports;
mod refusals;

use canontra_engine::Item;
use canontra_identity::SymbolId;
use canontra_ir::{Api, Link, Node, Tree};
use canontra_lang_python::kinds::*;

use super::HintKind::{self, Anything, OwnModule, ReadsSource};
use super::{Loading, Rules, outside_bodies, outward};
use crate::ecosystems::python::is_standard;
use crate::links::Extraction;

pub(super) static RULES: Rules = Rules {
    is_compiled: false,
    triggers: &[
        ("subprocess", "", Anything),
        ("runpy", "", Anything),
        ("pkgutil", "", Anything),
        ("pexpect", "", Anything),
        ("sh", "", Anything),
        ("os", "system", Anything),
        ("os", "popen", Anything),
        ("os", "execv", Anything),
        ("os", "execvp", Anything),
        ("os", "execvpe", Anything),
        ("os", "posix_spawn", Anything),
        ("", "create_subprocess_exec", Anything),
        ("", "create_subprocess_shell", Anything),
        ("", "spec_from_file_location", Anything),
        ("", "SourceFileLoader", Anything),
        ("", "entry_points", Anything),
        ("", "iter_entry_points", Anything),
        ("", "__subclasses__", Anything),
        ("", "runpytest", Anything),
        ("", "runpytest_subprocess", Anything),
        ("pydoc", "locate", Anything),
        ("hydra", "instantiate", Anything),
        ("", "__doc__", ReadsSource),
        ("", "getdoc", ReadsSource),
        ("inspect", "getsource", ReadsSource),
        ("inspect", "getsourcelines", ReadsSource),
        ("doctest", "", ReadsSource),
        ("pydoc", "", ReadsSource),
        ("", "globals", OwnModule),
        ("", "eval", OwnModule),
        ("", "exec", OwnModule),
        ("sys", "modules", OwnModule),
    ],
    visit: |file| file.each_node(visit),
    loading,
    plain_imports: imports::plain,
};

/// Standard decorators that keep what they are given to themselves.
const INERT_DECORATORS: [&str; 9] =
    ["functools", "contextlib", "typing", "typing_extensions", "abc", "dataclasses", "enum", "warnings", "attrs"];

/// Functions that import what their first argument names.
const IMPORTERS: [&[u8]; 7] = [
    b"import_module",
    b"__import__",
    b"importorskip",
    b"import_string",
    b"import_from_string",
    b"resolve_name",
    b"load_object",
];

#[inline]
fn visit(file: &mut Extraction, node: Node) {
    let tree = file.tree;
    match tree.kind(node) {
        MODULE => {
            refusals::module(file);
            fixtures::describe(file);
        }
        STRING => file.string(node, tree.bytes(node)),
        DOCSTRING if tree.bytes(node).windows(3).any(|start| start == b">>>") => {
            file.hint(node, HintKind::Doctest, b"")
        }
        CALL if IMPORTERS.contains(&tree.bytes(node.next())) => {
            let Some(mut name) = tree.children(node).nth(1) else { return };
            let is_literal = tree.kind(name) == STRING;
            while matches!(tree.kind(name), F_STRING | BINARY) && tree.end(name) > name.next() {
                name = name.next();
            }
            let start = if tree.kind(name) == STRING { tree.bytes(name) } else { b"" };
            let fixed = start
                .split(|byte| b"%{".contains(byte))
                .next()
                .filter(|fixed| !fixed.starts_with(b"."))
                .unwrap_or_default();
            let path: Vec<u8> = fixed.iter().map(|&byte| if byte == b'.' { b'/' } else { byte }).collect();
            if !(is_literal && is_standard(&String::from_utf8_lossy(fixed))) {
                file.hint(node, HintKind::ComputedImport, &path);
            }
        }
        _ => refusals::visit(file, node),
    }
}

fn loading(file: &mut Extraction, id: SymbolId) -> Loading {
    let (tree, node) = (file.tree, file.outline.symbol(id).node);
    let item = file.outline.symbol(id).item;
    let is_active = |&decorator: &Node| !is_inert_decorator(file, decorator);
    let is_fixture = tree.parent(node) == Node::ROOT && fixtures::on_request(file, node).is_some();
    let active: Vec<Node> = decorators(tree, node).filter(|_| !is_fixture).filter(is_active).collect();
    refusals::definition(file, node);
    for &decorator in &active {
        let (is_call, mut parts) = (tree.kind(decorator) == CALL, tree.subtree(decorator).skip(1));
        if item == Item::Class || parts.any(|part| tree.kind(part) != ATTRIBUTE && can_fail(tree, part)) {
            return Loading::Whole;
        }
        let name = [&dotted(tree, decorator).join(&b'.')[..], if is_call { b"()" } else { b"" }].concat();
        file.hint(node, HintKind::WrappedBy, &name);
        tree.children(decorator).skip(1).for_each(|argument| evaluated(file, argument));
    }
    if let Some(result) = wrapper_result(file, node) {
        file.hint(node, HintKind::Wrapper, b"");
        if wrapper_result(file, result).is_some() {
            file.hint(node, HintKind::Wrapper, b"()");
        }
    }
    match item {
        Item::Class => class(file, id),
        Item::Variable if outside_bodies(tree, node).any(|part| can_fail(tree, part)) => Loading::Whole,
        Item::Function | Item::Method => {
            let mut loading = if active.is_empty() { Loading::Inert } else { Loading::Outline };
            for default in outside_bodies(tree, node).filter(|&part| tree.kind(part) == DEFAULT) {
                if outside_bodies(tree, default).any(|part| tree.kind(part) == CALL) {
                    return Loading::Whole;
                }
                if outside_bodies(tree, default).any(|part| can_fail(tree, part)) {
                    evaluated(file, default);
                    loading = Loading::Outline;
                }
            }
            loading
        }
        _ => Loading::Inert,
    }
}

fn evaluated(file: &mut Extraction, expression: Node) {
    note_names(file, expression, HintKind::Evaluated);
}

/// Notes each dotted name in an expression.
fn note_names(file: &mut Extraction, expression: Node, kind: HintKind) {
    let tree = file.tree;
    let is_whole_path =
        |&part: &Node| matches!(tree.kind(part), NAME | ATTRIBUTE) && tree.kind(tree.parent(part)) != ATTRIBUTE;
    for path in outside_bodies(tree, expression).filter(is_whole_path) {
        file.hint(path, kind, &dotted(tree, path).join(&b'.'));
    }
}

/// The function that a function returns, if it does nothing but define that one and return it.
fn wrapper_result(file: &Extraction, function: Node) -> Option<Node> {
    let tree = file.tree;
    let child = |node: Node, kind| tree.children(node).find(|&child| tree.kind(child) == kind);
    let body = child(function, BODY).filter(|_| tree.kind(function) == FUNCTION)?;
    let mut statements = tree.children(body).filter(|&it| !matches!(tree.kind(it), DOCSTRING | COMMENT));
    let (inner, last) = (statements.next()?, statements.next()?);
    let is_defined = tree.kind(inner) == FUNCTION && tree.kind(last) == RETURN && statements.next().is_none();
    if !is_defined || child(function, DECORATOR).is_some_and(|it| !is_inert_decorator(file, it.next())) {
        return None;
    }
    // `functools.wraps` and `typing.cast` neither call nor keep what they are given.
    let is_harmless = |part: Node| match tree.kind(part) {
        DECORATOR => dotted(tree, part.next()).last() == Some(&&b"wraps"[..]),
        CALL | ATTRIBUTE => {
            let is_known = matches!(dotted(tree, part).last(), Some(&(b"wraps" | b"cast" | b"update_wrapper")));
            (is_known && INERT_DECORATORS.contains(&origin(file, part))) || !can_fail(tree, part)
        }
        _ => !can_fail(tree, part),
    };
    let binding = child(inner, ITEM_NAME).and_then(|name| file.bindings.of(name))?;
    // It is the value, or the argument that one of those calls gives back.
    let value = child(last, CALL).map_or(tree.children(last).next(), |call| {
        tree.children(call).nth(if dotted(tree, call).ends_with(&[b"cast"]) { 2 } else { 1 })
    });
    let is_returned = value.is_some_and(|value| tree.kind(value) == NAME && file.bindings.of(value) == Some(binding));
    (is_returned && outside_bodies(tree, inner).chain(tree.subtree(last)).all(is_harmless)).then_some(inner)
}

/// Whether evaluating a node runs code, or rests on another value being of some type.
fn can_fail(tree: &Tree, node: Node) -> bool {
    match tree.kind(node) {
        CALL | AWAIT | FOR | STARRED | DOUBLE_STARRED => true,
        ATTRIBUTE | SUBSCRIPT => !is_annotation(tree, node),
        BINARY if !is_safe_on_literals(tree, node) => !is_annotation(tree, node),
        BINARY | UNARY | COMPARE | INTERPOLATION => tree.children(node).any(|operand| tree.kind(operand) == NAME),
        _ => false,
    }
}

fn is_annotation(tree: &Tree, node: Node) -> bool {
    outward(tree, node).take(8).any(|outer| matches!(tree.kind(outer), ANNOTATION | RETURNS))
}

/// Whether an operator is one of those that constants are often written with, on operands that suit it.
fn is_safe_on_literals(tree: &Tree, binary: Node) -> bool {
    let kind = |operand: Node| {
        // Each operator of a long sum would look through all those before it.
        let mut parts = tree.subtree(operand).take(200).map(|part| tree.kind(part));
        parts.find(|&kind| kind != BINARY && kind != UNARY).unwrap_or(BINARY)
    };
    let right = tree.end(binary.next());
    let is_positive = tree.kind(right) == INTEGER && !tree.bytes(right).is_empty();
    match (kind(binary.next()), tree.bits(binary), kind(right)) {
        (INTEGER | FLOAT, bits::ADD | bits::SUBTRACT | bits::MULTIPLY, INTEGER | FLOAT) => true,
        (INTEGER, operator, INTEGER) => is_positive && operator != bits::MATRIX_MULTIPLY,
        (STRING | BYTES | LIST | TUPLE, bits::MULTIPLY, INTEGER) => true,
        (left @ (STRING | BYTES | LIST | TUPLE), bits::ADD, right) => left == right,
        _ => false,
    }
}

fn class(file: &mut Extraction, id: SymbolId) -> Loading {
    let (tree, class) = (file.tree, file.outline.symbol(id).node);
    let holder = tree.children(class).find(|&child| tree.kind(child) == TYPE_SCOPE).unwrap_or(class);
    let mut loading = Loading::Inert;
    for part in tree.children(holder).chain(tree.children(class)) {
        match tree.kind(part) {
            DECORATOR => loading = loading.max(Loading::Outline),
            KEYWORD if tree.bytes(part) == b"total" || is_standard(origin(file, part.next())) => {}
            KEYWORD | CALL | STARRED => {
                file.hint(class, HintKind::SubclassHook, b"");
                return Loading::Whole;
            }
            NAME | ATTRIBUTE | SUBSCRIPT => {
                loading = loading.max(Loading::Outline);
                if !is_standard(origin(file, part)) {
                    file.hint(class, HintKind::Base, &dotted(tree, part).join(&b'.'));
                }
            }
            _ => {}
        }
    }
    let members: Vec<_> = file
        .links
        .members(id.0)
        .map(|member| (file.links.symbol(member).loading, file.links.name(member).ends_with(".__init_subclass__")))
        .collect();
    if members.iter().any(|&(_, is_hook)| is_hook) {
        file.hint(class, HintKind::SubclassHook, b"");
    }
    // An enum makes its members when it is defined, and `unique` compares them.
    let names = || outside_bodies(tree, class).map(|part| tree.bytes(part));
    let is_active_enum = tree.children(holder).filter_map(|base| dotted(tree, base).pop()).any(is_enum)
        && names().any(|name| matches!(name, b"unique" | b"verify" | b"__init__" | b"__new__"));
    if is_active_enum || members.iter().any(|&(loading, _)| loading == Loading::Whole) {
        return Loading::Whole;
    }
    let statements =
        tree.children(holder).filter(|&part| tree.kind(part) == CLASS_BODY).flat_map(|body| tree.children(body));
    let mut own = statements.filter(|&statement| !matches!(tree.role(statement).api, Api::Declares(Item::Method)));
    if own.any(|statement| outside_bodies(tree, statement).any(|part| can_fail(tree, part))) {
        Loading::OwnCode
    } else {
        loading
    }
}

fn is_enum(base: &[u8]) -> bool {
    base.ends_with(b"Enum") || base.ends_with(b"Flag")
}

/// The expression of each decorator of a function or a class.
fn decorators(tree: &Tree, definition: Node) -> impl Iterator<Item = Node> {
    tree.children(definition).filter(|&child| tree.kind(child) == DECORATOR).map(Node::next)
}

fn is_inert_decorator(file: &Extraction, decorator: Node) -> bool {
    let names = dotted(file.tree, decorator);
    let last = names.last().copied().unwrap_or_default();
    let is_plain = last.ends_with(b"property")
        || matches!(last, b"setter" | b"getter" | b"deleter" | b"staticmethod" | b"classmethod");
    is_plain || INERT_DECORATORS.contains(&origin(file, decorator))
}

/// The names of the path that a node is, or that it calls or subscripts.
fn dotted(tree: &Tree, mut node: Node) -> Vec<&[u8]> {
    let mut names = Vec::new();
    while matches!(tree.kind(node), CALL | SUBSCRIPT | ATTRIBUTE) {
        names.extend((tree.role(node).link == Link::Member).then(|| tree.bytes(node)));
        node = node.next();
    }
    names.extend((tree.kind(node) == NAME).then(|| tree.bytes(node)));
    names.reverse();
    names
}

/// The top-level package that a path's first name is imported from. It is empty for one of the file's own.
fn origin<'f>(file: &'f Extraction, mut node: Node) -> &'f str {
    let (tree, links) = (file.tree, &file.links);
    while matches!(tree.kind(node), CALL | SUBSCRIPT | ATTRIBUTE) {
        node = node.next();
    }
    let import = links.imports.iter().find(|import| links.word(import.alias).as_bytes() == tree.bytes(node));
    match import {
        Some(import) => links.word(import.module).split('.').next().unwrap_or_default(),
        None if file.bindings.of(node).is_none() && links.star_imports().next().is_none() => "builtins",
        None => "",
    }
}
