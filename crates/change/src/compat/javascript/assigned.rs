//! The members that statements add to a function or a class after it is declared.

use canontra_lang_javascript::kinds::*;

use super::shapes::PROTOTYPE_KEY;
use super::types::{is_binding, is_untyped, operands};
use crate::compat::side::Definition;

/// What `A.f = …` and `A.prototype.m = …` add to a declaration, each with its path from there.
pub(super) fn assigned_members<'s>(owner: Definition<'s>) -> Vec<(&'s str, Definition<'s>)> {
    // A member that only names another value is no symbol, so it is not attached.
    let statements = is_untyped(owner).then(|| owner.statements(EXPORT, |it| it.text(), &format!("{}.", owner.text())));
    let members = statements.into_iter().flatten().chain(owner.attached());
    let members = members.filter_map(|at| Some((at.text().strip_prefix(owner.text())?.strip_prefix('.')?, at)));
    // In TypeScript such a statement is no symbol either, and adds only to a function with no declared type.
    let is_open = || {
        !is_untyped(owner)
            && (owner.kind() == FUNCTION || (owner.kind() == FUNCTION_VARIABLE && owner.child(ANNOTATION).is_none()))
    };
    let own_name = bound_name(owner);
    let assignments = is_open().then(|| owner.statements(ASSIGN, assigned_object, own_name)).into_iter().flatten();
    let added = assignments.filter_map(|at| Some((member_of(own_name, at.children().next()?)?, at)));
    members.chain(added.filter(|(name, _)| !matches!(*name, PROTOTYPE_KEY | "displayName" | "propTypes"))).collect()
}

/// What `Object.assign(A.prototype, …)`, `Object.setPrototypeOf(A.prototype, …)` and `inherits(A, …)` give the
/// instances of a declaration.
pub(super) fn assigned_prototypes(owner: Definition<'_>) -> impl Iterator<Item = Definition<'_>> {
    let own_name = bound_name(owner);
    let is_for_owner = move |call: &Definition| {
        operands(*call).nth(1).is_some_and(|target| match helper(*call) {
            "assign" | "setPrototypeOf" => member_of(own_name, target) == Some(PROTOTYPE_KEY),
            "inherits" => is_name(target, own_name),
            _ => false,
        })
    };
    let calls = is_untyped(owner).then(|| owner.statements(CALL, |_| "", "")).into_iter().flatten();
    calls.filter(is_for_owner).flat_map(|call| operands(call).skip(2))
}

/// The `a` of `a.b = …`.
fn assigned_object(assignment: Definition<'_>) -> &str {
    assignment.children().next().and_then(|target| target.children().next()).map_or("", |object| object.text())
}

/// The last name of what is called, or the module in `require("inherits")(…)`.
pub(super) fn helper(call: Definition<'_>) -> &str {
    operands(call).next().map_or("", |callee| callee.child(MODULE_NAME).unwrap_or(callee).text())
}

fn bound_name(declaration: Definition<'_>) -> &str {
    declaration.children().find(is_binding).map_or("", |name| name.text())
}

fn is_name(node: Definition, name: &str) -> bool {
    node.kind() == NAME && node.text() == name
}

/// The `b` of `a.b`, for one name `a`.
fn member_of<'s>(object: &str, path: Definition<'s>) -> Option<&'s str> {
    (path.kind() == MEMBER && is_name(path.children().next()?, object)).then(|| path.text())
}

/// Whether a declaration is a function that serves as a class.
pub(super) fn is_constructor_function(declaration: Definition) -> bool {
    matches!(declaration.kind(), FUNCTION | FUNCTION_VARIABLE)
        && (assigned_members(declaration).iter().any(|(path, _)| path.starts_with(PROTOTYPE_KEY))
            || assigned_prototypes(declaration).next().is_some())
}
