//! The types of values: what is written, and else as much as plain syntax shows.

use canontra_ir::{Class, Flow, Node};
use canontra_lang_javascript::kinds::*;
use canontra_lang_javascript::{bits, operators};

use super::evaluate::enum_member;
use super::shapes::{Slot, assigned_members};
use super::types::{Declared, Element, Type, Written, holders, is_binding, is_untyped, lookup, operands};
use crate::compat::side::Definition;

/// A value is followed through this many names, which also ends a cycle.
const MOST_DEPTH: u32 = 6;

/// The value among some declarations of one name, if there is one.
pub(super) fn declared<'s>(parts: &[Definition<'s>], depth: u32) -> Option<Slot<'s>> {
    let first = *parts.iter().find(|part| super::is_value(part))?;
    let parts: Vec<Definition> = parts.iter().copied().filter(|part| part.path() == first.path()).collect();
    let has_members = parts.iter().any(|part| matches!(part.kind(), CLASS | CLASS_VARIABLE | ENUM | NAMESPACE))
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
        let ty = value.map_or(Type::Inferred, |value| infer(holder, value, is_const));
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

fn assigned(assignment: Definition) -> Option<Definition> {
    operands(assignment).nth(usize::from(assignment.bits() & bits::TARGET_FIRST != 0))
}

/// The type that `typeof` gives for a dotted path, if that leads into the tree.
pub(super) fn queried<'s>(scope: &Written<'s>, path: Definition<'s>) -> Option<Type<'s>> {
    if scope.depth >= MOST_DEPTH {
        return None;
    }
    let parts = lookup(path);
    match parts[..] {
        [constant] if constant.bits() & bits::CONST != 0 && constant.child(ANNOTATION).is_none() => {
            initializer(constant).and_then(literal)
        }
        _ => None,
    }
    .or_else(|| Some(declared(&parts, scope.depth + 1)?.ty))
    .or_else(|| enum_member(path))
    .or_else(|| {
        // `typeof a.b` is `(typeof a)["b"]`.
        let object = declared(&holders(path), scope.depth + 1)?.ty;
        let (names, _) = path.dotted()?;
        Some(names[1..].iter().fold(object, |object, &name| {
            Type::Operator(INDEXED_TYPE, "0".into(), [object, Type::Literal(STRING_TYPE, name.into())].into())
        }))
    })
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

/// The type of an expression, where its syntax shows one.
pub(super) fn infer<'s>(scope: &Written<'s>, value: Definition<'s>, is_const: bool) -> Type<'s> {
    let first = operands(value).next().unwrap_or(value);
    let of = |inner: Definition<'s>| infer(scope, inner, is_const);
    match value.kind() {
        _ if let Some(literal) = literal(value) => {
            if is_const {
                literal
            } else {
                widened(literal)
            }
        }
        TEMPLATE => Type::Keyword(STRING_TYPE),
        REGEX => Type::Outside("RegExp".into(), [].into()),
        UNARY if value.bits() == operators::NOT => Type::Keyword(BOOLEAN_TYPE),
        BINARY => chain(scope, value),
        ARROW | FUNCTION_EXPRESSION => Type::Function([scope.to(value)].into()),
        OBJECT => Type::Object(scope.to(value)),
        ARRAY => array(operands(value).map(of).collect(), is_const),
        AS | TYPE_ASSERTION if is_const_assertion(value) => infer(scope, first, true),
        AS | TYPE_ASSERTION => scope.under(value, ANNOTATION).unwrap_or(Type::Inferred),
        SATISFIES => value.subtree().find(|inner| inner.kind() != SATISFIES).map_or(Type::Inferred, of),
        INITIALIZER | DEFAULT => of(first),
        NAMED_FUNCTION => initializer(value).map_or(Type::Inferred, of),
        ASSIGN => assigned(value).map_or(Type::Inferred, of),
        CONDITIONAL => Type::union(operands(value).filter_map(|case| operands(case).last()).map(of)),
        THIS if !is_untyped(value) => scope.this(),
        NEW if first.dotted().is_some() => match scope.reference(first, value) {
            Type::Outside(name, arguments) if arguments.is_empty() => Type::Outside(name, [Type::Inferred].into()),
            instance => instance,
        },
        CALL => match first.dotted().as_ref().map(|(names, _)| &names[..]) {
            Some(["Object", "freeze"]) => operands(value).nth(1).map_or(Type::Inferred, of),
            Some(["Promise", _]) => promise(Type::Inferred),
            _ if first.kind() == MEMBER && first.text() == "then" => promise(Type::Inferred),
            _ => Type::Inferred,
        },
        NAME | ANY_NAME | MEMBER if scope.depth < MOST_DEPTH => named(scope, value),
        _ => Type::Inferred,
    }
}

fn widened(ty: Type) -> Type {
    if let Type::Literal(keyword, _) = ty { Type::Keyword(keyword) } else { ty }
}

pub(super) fn promise(ty: Type) -> Type {
    if ty.is_promise() { ty } else { Type::Outside("Promise".into(), [ty].into()) }
}

fn is_const_assertion(cast: Definition) -> bool {
    cast.child(ANNOTATION).and_then(|ty| ty.child(TYPE_NAME)).is_some_and(|name| name.text() == "const")
}

/// Whether an object literal stands under `as const`.
pub(super) fn is_constant(object: Definition) -> bool {
    let outward = std::iter::successors(Some(object), Definition::parent);
    let mut outer = outward.skip_while(|node| matches!(node.kind(), OBJECT | PROPERTY | ARRAY));
    outer.next().is_some_and(is_const_assertion)
}

/// `a + b + …` is as deep as it is long, so it is worked out by a loop, innermost first.
fn chain<'s>(scope: &Written<'s>, whole: Definition<'s>) -> Type<'s> {
    let links: Vec<Definition> = whole.subtree().take_while(|part| part.kind() == BINARY).collect();
    let of = |operand: Option<Definition<'s>>| operand.map_or(Type::Inferred, |operand| infer(scope, operand, false));
    let first = of(links.last().and_then(|&innermost| operands(innermost).next()));
    links.into_iter().rev().fold(first, |left, link| binary(link.bits(), [left, of(operands(link).nth(1))]))
}

fn binary<'s>(operator: u32, operands: [Type; 2]) -> Type<'s> {
    let count = |keyword| operands.iter().filter(|operand| operand.keyword() == Some(keyword)).count();
    match operator {
        _ if operators::TESTS.contains(&operator) => Type::Keyword(BOOLEAN_TYPE),
        operators::ADDITION if count(STRING_TYPE) > 0 => Type::Keyword(STRING_TYPE),
        operators::ADDITION if count(NUMBER_TYPE) < 2 => Type::Inferred,
        _ if count(NUMBER_TYPE) > 0 => Type::Keyword(NUMBER_TYPE),
        _ => Type::Inferred,
    }
}

/// Only the items of a constant, or those of one primitive type, say what an array may hold.
fn array(items: Vec<Type>, is_const: bool) -> Type {
    if is_const && !items.iter().any(|item| matches!(item, Type::Inferred)) {
        let elements = items.into_iter().map(|ty| Element { ty, is_optional: false, is_rest: false });
        return Type::List { is_readonly: true, elements: elements.collect() };
    }
    let keyword = Type::union(items).keyword();
    Type::array(keyword.map_or(Type::Inferred, Type::Keyword), is_const)
}

fn named<'s>(scope: &Written<'s>, name: Definition<'s>) -> Type<'s> {
    let bindings = name.file.analysis.bindings();
    let Some(binding) = bindings.of(name.node).map(|id| &bindings[id]) else {
        return declared(&lookup(name), scope.depth + 1).map_or(Type::Inferred, |slot| slot.ty);
    };
    let declaration = name.at(name.tree().parent(binding.declaration));
    if !binding.is_inner() {
        let parts = Some(lookup(name)).filter(|parts| !parts.is_empty()).unwrap_or(vec![declaration]);
        return declared(&parts, scope.depth + 1).map_or(Type::Inferred, |slot| slot.ty);
    }
    // A test may have narrowed any other type.
    let is_fixed = |ty: &Type| match ty {
        Type::Keyword(keyword) => *keyword != UNKNOWN_TYPE,
        Type::Declared(declared) => Declared::kind(declared) != TYPE_ALIAS,
        _ => matches!(ty, Type::List { .. } | Type::Variable(..)),
    };
    let is_plain = binding.class == Class::Parameter && declaration.bits() & bits::OPTIONAL == 0;
    scope.under(declaration, ANNOTATION).filter(|ty| is_plain && is_fixed(ty)).unwrap_or(Type::Inferred)
}

/// What a function with no annotation gives. Of JavaScript's results, only being a promise counts.
pub(super) fn result<'s>(function: &Written<'s>) -> Type<'s> {
    let ty = match function.at.bits() & bits::GENERATOR {
        0 => Some(returned(function)).filter(|ty| ty.is_promise() || !is_untyped(function.at)),
        _ => return Type::Inferred,
    };
    let ty = ty.unwrap_or(Type::Inferred);
    if function.at.bits() & bits::ASYNC == 0 { ty } else { promise(ty) }
}

fn returned<'s>(function: &Written<'s>) -> Type<'s> {
    let Some(body) = function.at.child(BODY).or(function.at.child(EXPRESSION_BODY)) else { return Type::Inferred };
    let exits: Vec<Definition> =
        own_code(body).filter(|node| matches!(node.kind(), RETURN | EXPRESSION_BODY)).collect();
    let values: Vec<Definition> = exits.iter().filter_map(|&exit| operands(exit).next()).collect();
    let last = operands(body).last().map(|statement| statement.kind());
    if values.is_empty() && last != Some(THROW) {
        return Type::Keyword(VOID_TYPE);
    }
    if values.is_empty() || values.len() < exits.len() || (body.kind() == BODY && !matches!(last, Some(RETURN | THROW)))
    {
        return Type::Inferred;
    }
    Type::union(values.into_iter().map(|value| match value.kind() {
        NULL => Type::Keyword(NULL_TYPE),
        NAME if value.text() == "undefined" => Type::Keyword(UNDEFINED_TYPE),
        _ => infer(function, value, false),
    }))
}

/// The nodes of a function's body, less those of the functions in it.
pub(super) fn own_code<'s>(body: Definition<'s>) -> impl Iterator<Item = Definition<'s>> {
    let tree = body.tree();
    let next = move |&node: &Node| {
        let next = if tree.role(node).flow == Flow::Function { tree.end(node) } else { node.next() };
        (next < tree.end(body.node)).then_some(next)
    };
    std::iter::successors(Some(body.node), next).map(move |node| body.at(node))
}
