//! Whether a JavaScript function copes with a parameter that is left out, though it has no default.

use canontra_ir::Marks;
use canontra_lang_javascript::kinds::*;
use canontra_lang_javascript::operators;

use super::types::is_untyped;
use crate::compat::side::Definition;

/// Whether the body starts its use of a parameter by giving it a value, or uses it only after testing it.
pub(super) fn is_tolerated<'s>(parameter: Definition<'s>) -> bool {
    let (Some(name), Some(function)) = (parameter.child(BIND_PARAMETER), parameter.parent()) else { return false };
    let bindings = name.file.analysis.bindings();
    let is_it = |node: &Definition| bindings.of(node.node) == bindings.of(name.node);
    let uses: Vec<Definition> = function.subtree().filter(|node| node.node != name.node && is_it(node)).collect();
    let outward = |node: Definition<'s>| {
        std::iter::successors(Some(node), Definition::parent).take_while(|it: &Definition| it.node != function.node)
    };
    let is_safe = |&used: &Definition<'s>| {
        outward(used).any(|outer| match outer.kind() {
            OR | COALESCE | CHAIN_LINK => outer.node.next() == used.node,
            AND => is_it(&first(outer)),
            CASE => {
                let throws = || outer.parent().is_some_and(|choice| choice.subtree().any(|it| it.kind() == THROW));
                is_it(&first(outer)) && outer.tree().has(first(outer).node, Marks::TEST) && !throws()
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
    statement.is_some_and(|statement| fills_in(statement, &is_it)) || uses.iter().all(is_safe)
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
                BINARY => {
                    let spelled = test.quote().replace([' ', '`'], "");
                    matches!(
                        spelled.trim_start_matches(first(test).text()),
                        "===undefined" | "==undefined" | "==null" | "===void0"
                    )
                }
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

fn first(node: Definition<'_>) -> Definition<'_> {
    node.children().next().unwrap_or(node)
}
