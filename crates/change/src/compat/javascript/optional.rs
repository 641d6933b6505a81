//! Whether a JavaScript function copes with a parameter that is left out, though it has no default.

use std::cell::Cell;

use canontra_engine::Item;
use canontra_graph::Node;
use canontra_ir::Marks;
use canontra_lang_javascript::kinds::*;
use canontra_lang_javascript::{bits, operators};

use super::types::is_untyped;
use crate::compat::side::Definition;

/// A parameter is followed into so many calls in all, which also ends a cycle.
const MOST_CALLS: u32 = 200;

/// Whether the body starts its use of a parameter by giving it a value, or only tests it and hands it to functions
/// that can do without it.
pub(super) fn is_tolerated(parameter: Definition) -> bool {
    is_tolerated_within(parameter, &Cell::new(MOST_CALLS))
}

fn is_tolerated_within<'s>(parameter: Definition<'s>, calls: &Cell<u32>) -> bool {
    let (Some(name), Some(function)) = (parameter.child(BIND_PARAMETER), parameter.parent()) else { return false };
    let bindings = name.file.analysis.bindings();
    let is_it = |node: &Definition| bindings.of(node.node) == bindings.of(name.node);
    let uses: Vec<Definition> = function.subtree().filter(|node| node.node != name.node && is_it(node)).collect();
    let outward = |node: Definition<'s>| node.outward().take_while(|it: &Definition| it.node != function.node);
    let is_there = |test: Definition| {
        let is_of_it =
            is_it(&first(test)) || (first(test).quote().starts_with("`typeof") && is_it(&first(first(test))));
        is_it(&test)
            || (is_it(&first(test)) && compares(test, ["!==undefined", "!=undefined", "!=null", "!==void0"]))
            || (is_of_it && equals_literal(test))
    };
    let is_safe = |&used: &Definition<'s>| {
        outward(used).any(|outer| match outer.kind() {
            OR | COALESCE | CHAIN_LINK => outer.node.next() == used.node,
            SPREAD => outer.node.next() == used.node && outer.parent().is_some_and(|it| it.kind() == OBJECT),
            AND => is_there(first(outer)),
            CASE => {
                let throws = || outer.parent().is_some_and(|choice| choice.subtree().any(|it| it.kind() == THROW));
                is_there(first(outer)) && outer.tree().has(first(outer).node, Marks::TEST) && !throws()
            }
            _ => false,
        })
    };
    let Some(&earliest) = uses.first().filter(|_| is_untyped(parameter)) else { return false };
    let statement = outward(earliest).find(|outer| {
        outer
            .parent()
            .is_some_and(|body| body.kind() == BODY && body.parent().is_some_and(|it| it.node == function.node))
    });
    statement.is_some_and(|statement| fills_in(statement, &is_it))
        || uses.iter().all(|used| is_safe(used) || is_handed_on(*used, calls))
}

/// Whether a name is an argument that every function which may be called can do without.
fn is_handed_on(argument: Definition, calls: &Cell<u32>) -> bool {
    let Some(call) = argument.parent().filter(|call| call.kind() == CALL) else { return false };
    let mut arguments = call.children().skip(1).take_while(|it| it.kind() != SPREAD);
    let Some(place) = arguments.position(|it| it.node == argument.node) else { return false };
    let does_without = |callee: &Definition| {
        let function = callee.child(ARROW).or(callee.child(FUNCTION_EXPRESSION)).unwrap_or(*callee);
        let parameter = function.children().filter(|it| it.kind() == PARAMETER).nth(place);
        calls.update(|left| left.saturating_sub(1));
        parameter.filter(|_| calls.get() > 0).is_some_and(|it| {
            it.bits() & bits::REST == 0 && (it.child(DEFAULT).is_some() || is_tolerated_within(it, calls))
        })
    };
    let callees = callees(first(call));
    !callees.is_empty() && callees.iter().all(does_without)
}

/// A method of an unknown object may be any of its name, in this file or one that it imports.
fn callees(callee: Definition<'_>) -> Vec<Definition<'_>> {
    let (known, graph, file) = (callee.resolve(), callee.side.graph, callee.symbol().file);
    if !known.is_empty() || callee.kind() != MEMBER {
        return known;
    }
    let methods = graph.loads(file).iter().copied().chain([file]).flat_map(|file| {
        let links = graph.sources.links(file);
        let is_it =
            move |&symbol: &u32| links.symbol(symbol).item == Item::Method && links.own_name(symbol) == callee.text();
        (0..links.symbols.len() as u32).filter(is_it).map(move |symbol| Node { file, symbol })
    });
    methods.filter_map(|method| callee.side.definition(method)).collect()
}

/// Whether a statement is `a = a || …`, `a ??= …`, or `if (a === undefined) a = …` and its like.
fn fills_in(statement: Definition, is_it: &dyn Fn(&Definition) -> bool) -> bool {
    let assigns =
        |node: &Definition| node.kind() == ASSIGN && node.children().last().is_some_and(|target| is_it(&target));
    let value = first(statement);
    match statement.kind() {
        ASSIGN => assigns(&statement) && matches!(value.kind(), OR | COALESCE) && is_it(&first(value)),
        OR_ASSIGN | COALESCE_ASSIGN => is_it(&value),
        IF => {
            let test = first(value);
            let is_missing = match test.kind() {
                UNARY => test.bits() == operators::NOT,
                BINARY => compares(test, ["===undefined", "==undefined", "==null", "===void0"]),
                _ => false,
            };
            let mut then = value
                .children()
                .skip(1)
                .flat_map(|part| [part].into_iter().chain(part.children().filter(move |_| part.kind() == BLOCK)));
            is_missing && is_it(&first(test)) && then.any(|part| assigns(&part))
        }
        _ => false,
    }
}

/// Whether a test is its first operand followed by one of some comparisons.
fn compares(test: Definition, endings: [&str; 4]) -> bool {
    let spelled = test.quote().replace([' ', '`'], "");
    test.kind() == BINARY && spelled.strip_prefix(first(test).text()).is_some_and(|rest| endings.contains(&rest))
}

/// Whether a test is `… === "a"` or its like, which nothing passes that is missing.
fn equals_literal(test: Definition) -> bool {
    let is_present = |it: Definition| matches!(it.kind(), STRING | NUMBER | BOOLEAN) && it.text() != "undefined";
    test.kind() == BINARY && test.quote().contains("===") && test.children().last().is_some_and(is_present)
}

fn first(node: Definition<'_>) -> Definition<'_> {
    node.children().next().unwrap_or(node)
}
