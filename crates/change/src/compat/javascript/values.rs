//! The types of declared values.

use std::cell::Cell;

use canontra_lang_javascript::kinds::*;
use canontra_lang_javascript::{bits, operators};

use super::assigned::assigned_members;
use super::evaluate::enum_member;
use super::infer::{destructured, infer};
use super::shapes::Slot;
use super::types::{Type, Written, holders, is_binding, lookup, operands, outside_name};
use crate::compat::side::Definition;
use crate::compat::types::Type as Syntax;

/// A value is followed through this many names and calls, which also ends a cycle.
pub(super) const MOST_DEPTH: u32 = 8;
/// One name or call leads to this many others at most. Their number may grow as a power of the depth.
const MOST_STEPS: u32 = 500;

/// An expression is followed through so many constants, which also ends a cycle.
const MOST_CONSTANTS: u32 = 2;
/// A constant with more nodes than this goes by its name.
const MOST_NODES: usize = 200;

/// The value among some declarations of one name, if there is one.
pub(super) fn declared<'s>(parts: &[Definition<'s>], depth: u32) -> Option<Slot<'s>> {
    let first = *parts.iter().find(|part| super::is_value(part))?;
    let parts: Vec<Definition> = parts.iter().copied().filter(|part| part.path() == first.path()).collect();
    let has_members =
        parts.iter().any(|part| matches!(part.kind(), CLASS | CLASS_VARIABLE | ENUM | NAMESPACE | PRIVATE_NAMESPACE))
            || !assigned_members(first).is_empty();
    Some(if has_members { Slot::written(Type::Value(parts.into()), first) } else { bare(&parts, depth)? })
}

/// The function or variable among some declarations, without the members that are declared apart from it.
pub(super) fn bare<'s>(parts: &[Definition<'s>], depth: u32) -> Option<Slot<'s>> {
    let functions = parts.iter().filter(|part| matches!(part.kind(), FUNCTION | FUNCTION_SIGNATURE));
    let functions: Vec<Written> = functions.map(|&part| Written::reached(part, depth)).collect();
    if let Some(first) = functions.first().map(|function| function.at) {
        return Some(Slot::written(overloads(functions), first));
    }
    let variable = *parts.iter().find(|part| matches!(part.kind(), VARIABLE | FUNCTION_VARIABLE | IMPORT_ALIAS))?;
    Some(holder(&Written::reached(variable, depth), false))
}

/// A function's type. Where it has overloads, clients do not see the signature of its body.
pub(super) fn overloads<'s>(mut signatures: Vec<Written<'s>>) -> Type<'s> {
    if signatures.iter().any(|signature| signature.at.child(BODY).is_none()) {
        signatures.retain(|signature| signature.at.child(BODY).is_none());
    }
    Type::Function(signatures.into())
}

/// The type of a variable, a field or a property. With `is_const` a literal keeps its value.
pub(super) fn holder<'s>(holder: &Written<'s>, is_const: bool) -> Slot<'s> {
    Slot::annotated(holder, holder.at).unwrap_or_else(|| {
        let value = initializer(holder.at);
        let inferred = value.map(|value| infer(holder, value, is_const));
        let ty = inferred.or_else(|| (holder.at.kind() == VARIABLE).then(|| destructured(holder, holder.at))?);
        let ty = ty.unwrap_or(Type::Inferred);
        Slot { ty, at: Some(value.unwrap_or(holder.at)), is_written: false }
    })
}

/// The value of a variable, a field, a property or an assignment.
pub(super) fn initializer(holder: Definition) -> Option<Definition> {
    let is_value =
        |part: &Definition| !is_binding(part) && !matches!(part.kind(), ANNOTATION | KEY_EXPRESSION | DECORATOR);
    operands(holder).filter(is_value).last()
}

/// The class or function that a variable holds, or else the declaration itself.
pub(super) fn class_or_self<'s>(declaration: Definition<'s>) -> Definition<'s> {
    let inner = |node: &Definition<'s>| match node.kind() {
        CLASS_VARIABLE | FUNCTION_VARIABLE | NAMED_FUNCTION | AS | SATISFIES | TYPE_ASSERTION | NON_NULL => {
            initializer(*node)
        }
        ASSIGN => assigned(*node),
        _ => None,
    };
    std::iter::successors(Some(declaration), inner).last().unwrap_or(declaration)
}

pub(super) fn assigned(assignment: Definition) -> Option<Definition> {
    operands(assignment).nth(usize::from(assignment.bits() & bits::TARGET_FIRST != 0))
}

/// Takes a step from a name or a call to what it means, unless too many have been taken.
pub(super) fn follow<'s>(scope: &Written<'s>, step: impl FnOnce(&Written<'s>) -> Option<Type<'s>>) -> Option<Type<'s>> {
    thread_local! {
        /// How many steps the outermost one has led to. A scope cannot hold this, as it outlives that step in types.
        static TAKEN: Cell<u32> = const { Cell::new(0) };
    }
    let taken = TAKEN.get();
    if scope.depth >= MOST_DEPTH || taken >= MOST_STEPS {
        return None;
    }
    TAKEN.set(taken + 1);
    let ty = step(&scope.deeper());
    if taken == 0 {
        TAKEN.set(0);
    }
    ty
}

/// The type that `typeof` gives for a dotted path, if that leads into the tree.
pub(super) fn queried<'s>(scope: &Written<'s>, path: Definition<'s>) -> Option<Type<'s>> {
    follow(scope, |scope| {
        let parts = lookup(path);
        let whole = constant(&parts).or_else(|| Some(declared(&parts, scope.depth)?.ty));
        whole.or_else(|| enum_member(path)).or_else(|| {
            // `typeof a.b` is `(typeof a)["b"]`.
            let object = declared(&holders(path), scope.depth)?.ty;
            let (names, _) = path.dotted()?;
            Some(names[1..].iter().fold(object, |object, &name| {
                Type::Operator(INDEXED_TYPE, "0".into(), [object, Type::Literal(STRING_TYPE, name.into())].into())
            }))
        })
    })
}

/// `typeof schema`, as the argument of another package's type such as `z.infer`. Only that package knows what the calls
/// that build the schema come to, so it fits only the same calls.
pub(super) fn schema(query: Definition<'_>) -> Option<Type<'_>> {
    let reader = operands(query.parent().filter(|it| it.kind() == TYPE_ARGUMENTS)?.parent()?).next()?;
    let [constant] = lookup(operands(query).next()?)[..] else { return None };
    let calls = initializer(constant).filter(|it| it.kind() == CALL && constant.child(ANNOTATION).is_none())?;
    let is_outside = |name: Definition| lookup(name).is_empty() && outside_name(name).contains('.');
    let is_schema = reader.dotted().is_some() && is_outside(reader) && !outside_name(reader).starts_with("react.");
    is_schema.then(|| Type::Operator(CALL, format!("{:?}", inlined(calls)).into(), [].into()))
}

/// An expression with the tree's constants replaced by their values.
pub(super) fn inlined(value: Definition) -> Syntax {
    inlined_within(value, MOST_CONSTANTS)
}

fn inlined_within(value: Definition, depth: u32) -> Syntax {
    Syntax::read(value, &|part| {
        let [constant] = part.resolve()[..] else { return None };
        let is_constant = constant.kind() == VARIABLE && constant.bits() & bits::CONST != 0;
        let is_small = depth > 0 && constant.subtree().nth(MOST_NODES).is_none();
        Some(inlined_within(initializer(constant).filter(|_| is_constant && is_small)?, depth - 1))
    })
}

/// The literal that a constant with no annotation holds.
pub(super) fn constant<'s>(parts: &[Definition]) -> Option<Type<'s>> {
    let [only] = *parts else { return None };
    initializer(only).filter(|_| only.bits() & bits::CONST != 0 && only.child(ANNOTATION).is_none()).and_then(literal)
}

/// The type that has only this value, if the node is a literal.
pub(super) fn literal<'s>(node: Definition) -> Option<Type<'s>> {
    let bytes = node.tree().bytes(node.node);
    let (keyword, value) = match node.kind() {
        STRING => (STRING_TYPE, String::from_utf8_lossy(bytes).into_owned()),
        NUMBER => (NUMBER_TYPE, f64::from_be_bytes(bytes.try_into().ok()?).to_string()),
        BIGINT => (BIGINT_TYPE, node.text().to_owned()),
        BOOLEAN => (BOOLEAN_TYPE, (node.bits() != 0).to_string()),
        UNARY if node.bits() == operators::NEGATION => match literal(operands(node).next()?)? {
            Type::Literal(keyword @ (NUMBER_TYPE | BIGINT_TYPE), value) => (keyword, format!("-{value}")),
            _ => return None,
        },
        _ => return None,
    };
    Some(Type::Literal(keyword, value.into()))
}
