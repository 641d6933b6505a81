//! What makes Python refuse a file that parses: its compiler, or a definition that fails as it is made.
//!
//! A suspect need not be an error. It only has to appear, go or change when the error does.

use canontra_ir::{Flow, Node, Tree};
use canontra_lang_python::kinds::*;
use foldhash::HashSet;

use super::{decorators, dotted, evaluated, is_annotation, is_enum, is_inert_decorator, note_names, origin};
use crate::ecosystems::python::is_standard;
use crate::links::Extraction;
use crate::links::hints::HintKind::{Hashed, Suspect, Unhashable};
use crate::links::hints::{outside_bodies, outward};

/// The methods that `total_ordering` needs, or that `dataclass` will not replace.
const GENERATED_METHODS: [&[u8]; 7] =
    [b"__lt__", b"__le__", b"__gt__", b"__ge__", b"__hash__", b"__setattr__", b"__delattr__"];

/// So many nodes of a function are searched for a use that comes before its `global` or `nonlocal`.
const MOST_BEFORE: usize = 2000;

/// What the compiler refuses, wherever it stands.
#[inline]
pub(super) fn visit(file: &mut Extraction, node: Node) {
    let tree = file.tree;
    let function = || outward(tree, node).find(|&outer| tree.role(outer).flow == Flow::Function);
    let is_in_coroutine = || function().is_some_and(|function| tree.bits(function) & bits::ASYNC != 0);
    let is_last =
        |node: Node| tree.end(node) == tree.end(tree.parent(node)) || tree.kind(tree.end(node)) != tree.kind(node);
    let is_refused = match tree.kind(node) {
        BREAK | CONTINUE => return file.jump(node),
        PARAMETER => return file.repeated_parameter(tree.children(node).last().unwrap_or(node)),
        AWAIT => !is_in_coroutine(),
        FOR | WITH => tree.bits(node) & bits::ASYNC != 0 && !is_in_coroutine(),
        RETURN => function().is_none(),
        YIELD_FROM => function().is_none() || is_in_coroutine(),
        YIELD => function().is_none(),
        FUNCTION | METHOD => tree.bits(node) & bits::ASYNC != 0 && yields_and_returns(tree, node),
        IMPORTED => tree.bytes(node) == b"*" && function().is_some(),
        IMPORT => tree.bytes(node) == b"__future__" && function().is_some(),
        // A bare `except`, or a pattern that takes anything, must come last.
        HANDLER => !is_last(node) && tree.children(node).next().is_none_or(|first| !is_expression(tree, first)),
        AS_PATTERN => {
            let case = tree.parent(node);
            let is_alone = tree.children(case).nth(1).is_none_or(|next| !tree.has(next, canontra_ir::Marks::TEST));
            tree.kind(case) == CASE
                && is_alone
                && tree.children(node).all(|part| tree.kind(part) == STORE)
                && !is_last(case)
        }
        _ => false,
    };
    if is_refused {
        file.hint(node, Suspect, tree.kind_name(node).as_bytes());
    }
}

fn is_expression(tree: &Tree, node: Node) -> bool {
    matches!(tree.kind(node), NAME | ATTRIBUTE | TUPLE | CALL | SUBSCRIPT)
}

fn yields_and_returns(tree: &Tree, function: Node) -> bool {
    let has = |kind| tree.subtree(function).any(|node| tree.kind(node) == kind && tree.end(node) > node.next());
    has(YIELD) && has(RETURN)
}

/// Looks at the names of the whole file, and at the expressions that loading it evaluates.
pub(super) fn module(file: &mut Extraction) {
    let (tree, is_postponed) = (file.tree, postpones_annotations(file));
    let is_later = |node: Node| {
        outward(tree, node).any(|outer| {
            tree.kind(outer) == QUOTED_TYPE || (is_postponed && matches!(tree.kind(outer), ANNOTATION | RETURNS))
        })
    };
    file.early_uses(|name, _| is_later(name));
    for node in tree.nodes_where(|kind, _| matches!(kind, GLOBAL | NONLOCAL)) {
        if is_misdeclared(file, node) {
            file.hint(node, Suspect, b"scope");
        }
    }
    for node in outside_bodies(tree, Node::ROOT) {
        match tree.kind(node) {
            SET => tree.children(node).for_each(|element| hashed(file, element)),
            DICT => tree.children(node).step_by(2).for_each(|key| hashed(file, key)),
            VARIABLE if outside_bodies(tree, node).any(|part| is_mutable(tree, part)) => {
                file.hint(node, Unhashable, b"")
            }
            NAME if is_for_checkers(file, node) && !is_later(node) => file.hint(node, Suspect, tree.bytes(node)),
            ATTRIBUTE | SUBSCRIPT | UNION if is_annotation(tree, node) && !is_later(node) => annotation(file, node),
            _ => {}
        }
    }
}

pub(super) fn postpones_annotations(file: &Extraction) -> bool {
    let links = &file.links;
    links.imports.iter().any(|import| {
        links.word(import.module) == "__future__" && import.name.is_some_and(|name| links.word(name) == "annotations")
    })
}

/// Whether a `global` or `nonlocal` name is a parameter, was used already, or is nothing that a function has.
fn is_misdeclared(file: &Extraction, name: Node) -> bool {
    let tree = file.tree;
    let function = |node| outward(tree, node).find(|&outer| tree.role(outer).flow == Flow::Function);
    let is_earlier = |node: Node| {
        tree.text(node) == tree.text(name)
            && matches!(tree.kind(node), NAME | STORE | UPDATE | DECLARE | PARAMETER_NAME)
            && function(node) == function(name)
    };
    let is_unbound = || {
        file.bindings.of(name).is_none_or(|id| !file.bindings[id].is_inner() || file.bindings[id].declaration == name)
    };
    (tree.kind(name) == NONLOCAL && is_unbound())
        || function(name).is_some_and(|function| (function.0..name.0).take(MOST_BEFORE).map(Node).any(is_earlier))
}

/// Whether a name is bound under `if TYPE_CHECKING`, and is read outside that.
fn is_for_checkers(file: &Extraction, name: Node) -> bool {
    let tree = file.tree;
    let is_guard = |&case: &Node| tree.kind(case) == CASE && tree.bytes(case.next()) == b"TYPE_CHECKING";
    let guard = |node| outward(tree, node).find(is_guard);
    file.bindings.of(name).is_some_and(|id| guard(file.bindings[id].declaration).is_some()) && guard(name).is_none()
}

/// A part of an annotation that is evaluated.
fn annotation(file: &mut Extraction, node: Node) {
    let tree = file.tree;
    match tree.kind(node) {
        UNION if tree.children(node).any(|side| tree.kind(side) == QUOTED_TYPE) => file.hint(node, Suspect, b"union"),
        UNION => {}
        _ if is_standard(origin(file, node)) => {}
        // Not every class takes a subscript.
        SUBSCRIPT => file.hint(node, Suspect, &dotted(tree, node).join(&b'.')),
        _ => evaluated(file, node),
    }
}

fn hashed(file: &mut Extraction, value: Node) {
    if outside_bodies(file.tree, value).any(|part| is_mutable(file.tree, part)) {
        file.hint(value, Suspect, b"unhashable");
    }
    note_names(file, value, Hashed);
}

fn is_mutable(tree: &Tree, node: Node) -> bool {
    matches!(tree.kind(node), LIST | DICT | SET | LIST_COMPREHENSION | DICT_COMPREHENSION | SET_COMPREHENSION)
}

/// What standard decorators and bases demand of a function or a class.
pub(super) fn definition(file: &mut Extraction, node: Node) {
    let tree = file.tree;
    let decorators: Vec<Node> = decorators(tree, node).filter(|&it| is_inert_decorator(file, it)).collect();
    for &decorator in decorators.iter().filter(|&&it| tree.kind(it) == CALL) {
        tree.children(decorator).skip(1).for_each(|argument| evaluated(file, argument));
    }
    // `abstractmethod` cannot mark a property or a class method.
    if decorators.split_last().is_some_and(|(_, outer)| outer.iter().any(|&it| tree.bytes(it) == b"abstractmethod")) {
        file.hint(node, Suspect, b"abstractmethod");
    }
    if tree.kind(node) == CLASS {
        class(file, node, !decorators.is_empty());
    }
}

fn class(file: &mut Extraction, class: Node, is_decorated: bool) {
    let tree = file.tree;
    let Some(body) = tree.subtree(class).find(|&part| tree.kind(part) == CLASS_BODY) else { return };
    let members = || tree.children(body).filter(|&it| matches!(tree.kind(it), FIELD | METHOD | GENERIC_METHOD));
    let value = |field| tree.children(Node::next(field)).find(|&part| tree.kind(part) == DEFAULT).map(Node::next);
    let slots = members().filter(|&member| tree.bytes(member) == b"__slots__").flat_map(|field| tree.subtree(field));
    let slots: HashSet<_> = slots.filter(|&part| tree.kind(part) == STRING).map(|name| tree.text(name)).collect();
    let is_enum = tree.children(class).filter_map(|base| dotted(tree, base).pop()).any(is_enum);
    let mut properties = HashSet::default();
    for member in members() {
        let (name, value) = (tree.bytes(member), value(member).filter(|_| tree.kind(member) == FIELD));
        let is_bound = value.is_some() || tree.kind(member) != FIELD;
        let lacks_property = |accessor: Node| {
            matches!(tree.bytes(accessor), b"setter" | b"getter" | b"deleter")
                && !properties.contains(&tree.text(accessor.next()))
        };
        if (is_bound && slots.contains(&tree.text(member)))
            || (is_decorated && GENERATED_METHODS.contains(&name))
            || decorators(tree, member).any(lacks_property)
        {
            file.hint(member, Suspect, &[tree.bytes(class), name].join(&b'.'));
        }
        properties.extend(decorators(tree, member).any(|it| tree.bytes(it) == b"property").then(|| tree.text(member)));
        match value {
            // A dataclass refuses a default that cannot be hashed.
            Some(value) if is_decorated => hashed(file, value),
            // An enum gives each value to the type that it is mixed with.
            Some(value) if is_enum => {
                file.hint(member, Suspect, &[tree.bytes(class), tree.kind_name(value).as_bytes()].join(&b' '))
            }
            _ => {}
        }
    }
}
