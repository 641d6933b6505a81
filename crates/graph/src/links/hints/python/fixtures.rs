//! Which pytest fixtures a file defines, and which it requests.

use canontra_ir::{Marks, Node, Tree};
use canontra_lang_python::kinds::*;

use super::{can_fail, decorators, dotted, origin};
use crate::ecosystems::python::is_standard;
use crate::links::Extraction;
use crate::links::hints::HintKind::{Fixture, Provides, Requests};
use crate::links::hints::outside_bodies;

/// Functions that take the names of fixtures.
const REQUESTERS: [&[u8]; 4] = [b"getfixturevalue", b"usefixtures", b"lazy_fixture", b"getfixture"];
const SCOPES: [&[u8]; 5] = [b"function", b"class", b"module", b"package", b"session"];

pub(super) fn describe(file: &mut Extraction) {
    let (tree, links) = (file.tree, &file.links);
    // Such a plugin makes fixtures and requests by rules of its own.
    let is_plugin =
        |module: &str| module.starts_with("pytest_") && module != "pytest_asyncio" && module != "pytest_mock";
    if links.imports.iter().any(|import| is_plugin(links.word(import.module))) {
        file.hint(Node::ROOT, Requests, b"");
    }
    for node in tree.subtree(Node::ROOT) {
        match tree.kind(node) {
            FUNCTION | METHOD | GENERIC_FUNCTION | GENERIC_METHOD => function(file, node),
            // A test that is assigned has parameters that are written elsewhere.
            VARIABLE | FIELD
                if tree.bytes(node).starts_with(b"test")
                    && tree.subtree(node).any(|part| matches!(tree.kind(part), CALL | LAMBDA | NAME)) =>
            {
                file.hint(node, Requests, b"");
            }
            CALL if REQUESTERS.contains(&tree.bytes(node.next())) => {
                for argument in tree.children(node).skip(1) {
                    file.hint(node, Requests, literal(tree, argument).unwrap_or_default());
                }
            }
            CALL if tree.bytes(node.next()) == b"parametrize" => {
                let names = tree.children(node).nth(1).into_iter().flat_map(|names| tree.subtree(names));
                let is_direct = !tree.children(node).any(|argument| tree.bytes(argument) == b"indirect");
                for names in names.filter_map(|part| literal(tree, part)).filter(|_| is_direct) {
                    names.split(|&byte| byte == b',').for_each(|name| file.hint(node, Provides, name.trim_ascii()));
                }
            }
            // `pytest.fixture(function)`, whose parameters are written elsewhere.
            CALL if tree.bytes(node.next()) == b"fixture" && tree.kind(tree.parent(node)) != DECORATOR => {
                file.hint(node, Requests, b"")
            }
            _ => {}
        }
    }
}

fn literal(tree: &Tree, node: Node) -> Option<&[u8]> {
    (tree.kind(node) == STRING).then(|| tree.bytes(node))
}

/// A test or a fixture requests its parameters.
fn function(file: &mut Extraction, function: Node) {
    let tree = file.tree;
    let is_fixture = decorators(tree, function)
        .any(|decorator| dotted(tree, decorator).last().is_some_and(|it| it.ends_with(b"fixture")));
    if !is_fixture && !tree.bytes(function).starts_with(b"test") {
        return;
    }
    let keeps_parameters = |decorator| {
        let origin = origin(file, decorator);
        origin.starts_with("pytest") || origin == "mock" || is_standard(origin)
    };
    if !decorators(tree, function).all(keeps_parameters) {
        file.hint(function, Requests, b"");
    }
    let is_renamed =
        decorators(tree, function).flat_map(|it| tree.children(it)).any(|argument| tree.bytes(argument) == b"name");
    let on_request = on_request(file, function);
    let mut own = on_request.or((is_fixture && !is_renamed).then(|| tree.bytes(function)));
    for parameter in outside_bodies(tree, function).filter(|&part| tree.kind(part) == PARAMETER) {
        let name = tree.children(parameter).last().unwrap_or(parameter);
        // Fixtures are passed by name.
        if tree.kind(parameter.next()) != DEFAULT && tree.has(name, Marks::KEYWORD) && !tree.has(name, Marks::RECEIVER)
        {
            file.hint(function, Requests, tree.bytes(name));
            // It extends another of its name, which must be provided.
            own = own.filter(|&own| own != tree.bytes(name));
        }
    }
    own.into_iter().for_each(|name| file.hint(function, Provides, name));
    on_request
        .filter(|_| tree.parent(function) == Node::ROOT)
        .into_iter()
        .for_each(|it| file.hint(function, Fixture, it));
}

/// The name of the fixture that a function is, if defining it cannot fail and it is not used unasked.
pub(super) fn on_request<'t>(file: &Extraction<'t>, function: Node) -> Option<&'t [u8]> {
    let tree = file.tree;
    let mut decorators = decorators(tree, function);
    let (Some(decorator), None) = (decorators.next(), decorators.next()) else { return None };
    let is_fixture =
        dotted(tree, decorator).last() == Some(&&b"fixture"[..]) && origin(file, decorator).starts_with("pytest");
    let mut name = tree.bytes(function);
    for argument in tree.children(decorator).skip(1) {
        let value = argument.next();
        match tree.bytes(argument) {
            _ if tree.kind(argument) != KEYWORD => return None,
            b"name" => name = literal(tree, value)?,
            b"scope" if SCOPES.contains(&literal(tree, value)?) => {}
            b"autouse" if tree.kind(value) == FALSE => {}
            b"params" | b"ids"
                if matches!(tree.kind(value), LIST | TUPLE)
                    && !tree.subtree(value).any(|part| can_fail(tree, part)) => {}
            _ => return None,
        }
    }
    let is_reserved = name == b"request" || name.starts_with(b"pytest_");
    (is_fixture && tree.kind(function) != CLASS && !is_reserved).then_some(name)
}
