//! Python's hints.

mod dynamic;
mod fixtures;
mod imports;
mod patches;
mod refusals;
mod script;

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
        ("os", "execl", Anything),
        ("os", "execlp", Anything),
        ("os", "execve", Anything),
        ("os", "spawnl", Anything),
        ("os", "spawnlp", Anything),
        ("os", "spawnv", Anything),
        ("os", "spawnvp", Anything),
        ("plumbum", "", Anything),
        ("", "script_runner", Anything),
        ("", "create_subprocess_exec", Anything),
        ("", "create_subprocess_shell", Anything),
        ("", "spec_from_file_location", Anything),
        ("", "SourceFileLoader", Anything),
        ("", "entry_points", Anything),
        ("", "iter_entry_points", Anything),
        ("", "__subclasses__", Anything),
        ("", "__globals__", Anything),
        ("", "runpytest", Anything),
        ("", "runpytest_subprocess", Anything),
        ("", "exec_module", Anything),
        ("", "load_setuptools_entrypoints", Anything),
        ("stevedore", "", Anything),
        ("", "autodiscover_tasks", Anything),
        ("", "autodiscover_modules", Anything),
        ("alembic", "command", Anything),
        ("alembic.command", "", Anything),
        ("alembic.config", "", Anything),
        ("flask_migrate", "upgrade", Anything),
        // These run code that a data file names or holds.
        ("", "fileConfig", Anything),
        ("", "from_pyfile", Anything),
        ("json", "dictConfig", Anything),
        ("tomllib", "dictConfig", Anything),
        ("yaml", "dictConfig", Anything),
        ("yaml", "unsafe_load", Anything),
        ("doctest", "", Anything),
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
        ("duckdb", "", OwnModule),
    ],
    listers: "glob iglob iterdir listdir rglob scandir walk",
    visit: |file| file.each_node(visit),
    loading,
    left_out: |file| {
        let mut nodes = imports::plain(file);
        nodes.extend(imports::own(file));
        nodes.extend(script::guards(file.tree));
        nodes.sort_unstable();
        nodes
    },
};

/// Standard decorators that keep what they are given to themselves.
const INERT_DECORATORS: [&str; 9] =
    ["functools", "contextlib", "typing", "typing_extensions", "abc", "dataclasses", "enum", "warnings", "attrs"];

#[inline]
fn visit(file: &mut Extraction, node: Node) {
    let tree = file.tree;
    match tree.kind(node) {
        MODULE => {
            refusals::module(file);
            fixtures::describe(file);
            dynamic::describe(file);
            script::describe(file);
        }
        DELETE => file.hint(node, HintKind::MayBeUnbound, b""),
        STRING => file.string(node, tree.bytes(node)),
        DOCSTRING if tree.bytes(node).windows(3).any(|start| start == b">>>") => {
            file.hint(node, HintKind::Doctest, b"")
        }
        _ => refusals::visit(file, node),
    }
}

fn loading(file: &mut Extraction, id: SymbolId) -> Loading {
    let (tree, node) = (file.tree, file.outline.symbol(id).node);
    let item = file.outline.symbol(id).item;
    let is_declared = item == Item::Variable && tree.subtree(node).any(|part| tree.kind(part) == DECLARE);
    if is_declared || (tree.parent(node) != Node::ROOT && file.outline.symbol(id).parent == SymbolId::FILE) {
        file.hint(node, HintKind::MayBeUnbound, b"");
    }
    let is_active = |&decorator: &Node| !is_inert_decorator(file, decorator);
    let is_fixture = tree.parent(node) == Node::ROOT && fixtures::on_request(file, node).is_some();
    let active: Vec<Node> = decorators(tree, node).filter(|_| !is_fixture).filter(is_active).collect();
    if tree.parent(node) != Node::ROOT && outward(tree, node).any(|outer| script::is_guard(tree, outer)) {
        return Loading::Inert;
    }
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
    if item != Item::Variable && !is_fixture && head_calls(file, node) {
        return Loading::Whole;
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

/// Whether a definition calls something in an annotation that is evaluated, or among a decorator's arguments.
fn head_calls(file: &Extraction, definition: Node) -> bool {
    let tree = file.tree;
    let calls = |part: Node| tree.subtree(part).any(|it| tree.kind(it) == CALL);
    tree.children(definition).any(|part| match tree.kind(part) {
        DECORATOR => tree.children(part.next()).any(calls),
        PARAMETER | RETURNS => calls(part) && !refusals::postpones_annotations(file),
        _ => false,
    })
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
        CALL | AWAIT | FOR | STARRED | DOUBLE_STARRED | AUGMENTED_ASSIGN | ASSERT | RAISE | DELETE | WITH => true,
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
            NAME if is_plain_exception(file, holder, part) => {}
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
    let is_descriptor = |&it: &_| file.links.name(it).ends_with(".__set_name__");
    let hook = file.links.members(id.0).find(is_descriptor).map(|it| file.outline.symbol(SymbolId(it)).node);
    if hook.is_some_and(|hook| keeps_owner(file, hook)) {
        file.hint(class, HintKind::KeepsOwner, b"");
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

/// Whether a `__set_name__` does more with the class that it is given than look at its attributes.
fn keeps_owner(file: &Extraction, hook: Node) -> bool {
    let tree = file.tree;
    let parameter = tree.children(hook).filter(|&part| tree.kind(part) == PARAMETER).nth(1);
    let owner = parameter.and_then(|it| tree.subtree(it).find_map(|name| file.bindings.of(name)));
    let is_kept = |it: Node| tree.kind(it) == NAME && tree.kind(tree.parent(it)) != ATTRIBUTE;
    owner.is_none() || tree.subtree(hook).any(|it| is_kept(it) && file.bindings.of(it) == owner)
}

/// Whether a class's one base is an exception that every version has, so that defining it cannot fail.
fn is_plain_exception(file: &Extraction, class: Node, base: Node) -> bool {
    let tree = file.tree;
    let common = "Exception KeyError LookupError OSError RuntimeError TypeError ValueError";
    common.split(' ').any(|name| name.as_bytes() == tree.bytes(base))
        && origin(file, base) == "builtins"
        && tree.children(class).all(|part| part == base || matches!(tree.kind(part), CLASS_BODY | ITEM_NAME))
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
    // Outside a class, a decorator with such a name is something else.
    let is_on_method = matches!(file.tree.kind(file.tree.parent(file.tree.parent(decorator))), METHOD | GENERIC_METHOD);
    (is_plain && is_on_method) || INERT_DECORATORS.contains(&origin(file, decorator))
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
