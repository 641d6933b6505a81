//! The types of expressions and of functions' results, as far as plain syntax and what it names show them.
//!
//! Nothing here asks for a named type's shape, since making one infers its members from the start. Each step to a
//! declaration goes deeper instead.

use canontra_ir::{Class, Flow, Marks, Node, Tree};
use canontra_lang_javascript::kinds::*;
use canontra_lang_javascript::{bits, operators};

use super::platform;
use super::shapes::{Shape, Slot};
use super::types::{Element, Type, Written, is_untyped, lookup, operands, outside_name};
use super::values::{self, MOST_DEPTH, assigned, follow, initializer, literal};
use crate::compat::side::Definition;

/// With `is_const` a literal keeps its value.
pub(super) fn infer<'s>(scope: &Written<'s>, value: Definition<'s>, is_const: bool) -> Type<'s> {
    let first = operands(value).next().unwrap_or(value);
    let of = |inner: Definition<'s>| infer(scope, inner, is_const);
    match value.kind() {
        _ if let Some(literal) = literal(value) => match literal {
            Type::Literal(keyword, _) if !is_const => Type::Keyword(keyword),
            _ => literal,
        },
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
        AWAIT => match &of(first) {
            Type::Outside(name, arguments) if let ("Promise", [awaited]) = (&**name, &**arguments) => awaited.clone(),
            _ => Type::Inferred,
        },
        NEW if first.dotted().is_some() => match scope.reference(first, value) {
            Type::Outside(name, arguments) if arguments.is_empty() => Type::Outside(name, [Type::Inferred].into()),
            instance => instance,
        },
        CALL => follow(scope, |scope| call(scope, value, is_const)).unwrap_or(Type::Inferred),
        NAME | ANY_NAME | MEMBER => follow(scope, |scope| named(scope, value)).unwrap_or(Type::Inferred),
        _ => Type::Inferred,
    }
}

fn promise(ty: Type) -> Type {
    if ty.is_promise() { ty } else { Type::Outside("Promise".into(), [ty].into()) }
}

fn is_const_assertion(cast: Definition) -> bool {
    cast.child(ANNOTATION).and_then(|ty| ty.child(TYPE_NAME)).is_some_and(|name| name.text() == "const")
}

/// Whether an object literal stands under `as const`.
pub(super) fn is_constant(object: Definition) -> bool {
    let mut outer = object.outward().skip_while(|node| matches!(node.kind(), OBJECT | PROPERTY | ARRAY));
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

/// Only the items of a constant, those of one primitive type, or object literals say what an array may hold.
fn array(items: Vec<Type>, is_const: bool) -> Type {
    if is_const && !items.iter().any(|item| matches!(item, Type::Inferred)) {
        let elements = items.into_iter().map(|ty| Element { ty, is_optional: false, is_rest: false });
        return Type::List { is_readonly: true, elements: elements.collect() };
    }
    Type::array(row(&items).unwrap_or_else(|| primitive(items)), is_const)
}

fn primitive<'s>(types: impl IntoIterator<Item = Type<'s>>) -> Type<'s> {
    Type::union(types).keyword().map_or(Type::Inferred, Type::Keyword)
}

/// What a table of object literals holds: each key that any of them has, which is optional unless they all do.
fn row<'s>(items: &[Type<'s>]) -> Option<Type<'s>> {
    let is_literal = |item: &Type| matches!(item, Type::Object(it) if it.at.kind() == OBJECT && !is_untyped(it.at) && it.at.child(SPREAD).is_none());
    if items.is_empty() || !items.iter().all(is_literal) {
        return None;
    }
    let mut cells: Vec<_> = items.iter().flat_map(|item| Shape::own(item).members).collect();
    cells.sort_by(|(a, _), (b, _)| a.cmp(b));
    let columns = cells.chunk_by(|(a, _), (b, _)| a == b).map(|column| {
        let (name, mut member) = column[0].clone();
        member.slot.ty = primitive(column.iter().map(|(_, cell)| cell.slot.ty.clone()));
        member.slot.is_written = false;
        member.bits = if column.len() < items.len() { bits::OPTIONAL } else { 0 };
        (name, member)
    });
    Some(Type::Computed(Shape { members: columns.collect(), ..Shape::default() }.into()))
}

fn call<'s>(scope: &Written<'s>, call: Definition<'s>, is_const: bool) -> Option<Type<'s>> {
    let callee = operands(call).next()?;
    let arguments: Vec<Definition> = operands(call).skip(1).filter(|it| it.kind() != TYPE_ARGUMENTS).collect();
    let argument = |place: usize| Some(infer(scope, *arguments.get(place)?, is_const));
    let written = scope.type_arguments(call);
    let function = match &opened(infer(scope, callee, false), scope.depth) {
        Type::Function(overloads) if let [only] = &**overloads => only.at_depth(scope.depth + 1),
        Type::Inferred | Type::Keyword(STRING_TYPE | NUMBER_TYPE) if callee.kind() != CALL => {
            let name = callee.dotted().map(|_| outside_name(callee)).unwrap_or_default();
            return match &*name {
                "react.forwardRef" if written.len() == 2 => Some(platform::component(written[1].clone())),
                "Object.freeze" | "react.memo" | "react.forwardRef" => argument(0),
                "Object.assign" if !is_untyped(call) => {
                    let parts: Vec<Type> = (0..arguments.len()).filter_map(argument).collect();
                    parts.iter().all(Type::is_object).then(|| Type::Intersection(parts.into()))
                }
                _ if name.starts_with("Promise.") || callee.text() == "then" => Some(promise(Type::Inferred)),
                _ => platform::result(&name, (callee.kind() == MEMBER).then(|| callee.text())).map(Type::Keyword),
            };
        }
        _ => return (callee.text() == "then").then(|| promise(Type::Inferred)),
    };
    // A type argument that is not written is known only if a parameter has just that type.
    let passed = |parameter: Definition| {
        let name = parameter.at(parameter.node.next()).text();
        let is_it = |it: &Definition| {
            it.child(ANNOTATION).and_then(|it| it.child(TYPE_NAME)).is_some_and(|it| it.text() == name)
        };
        let takers = function.at.children().filter(|it| it.kind() == PARAMETER).enumerate().filter(|(_, it)| is_it(it));
        let [(place, taker)] = takers.collect::<Vec<_>>()[..] else { return None };
        argument(place).filter(|_| taker.bits() & bits::REST == 0)
    };
    let inferred = || function.type_parameters().into_iter().map(|it| passed(it).unwrap_or(Type::Inferred)).collect();
    let function = function.apply(&if written.is_empty() { inferred() } else { written.to_vec() });
    Some(match Slot::annotated(&function, function.at).map_or_else(|| result(&function), |slot| slot.ty) {
        Type::Operator(TYPE_PREDICATE, asserts, _) => {
            Type::Keyword(if &*asserts == "0" { BOOLEAN_TYPE } else { VOID_TYPE })
        }
        ty => ty,
    })
}

/// A type with its outermost aliases replaced.
fn opened(ty: Type<'_>, depth: u32) -> Type<'_> {
    match &ty {
        Type::Declared(alias) if alias.kind() == TYPE_ALIAS && depth < MOST_DEPTH => {
            let (body, target) = (alias.open_at(alias.parts[0], depth + 1), operands(alias.parts[0]).last());
            target.map_or(Type::Inferred, |target| opened(body.read(target), depth + 1))
        }
        _ => ty,
    }
}

/// The type of a name or a member.
fn named<'s>(scope: &Written<'s>, name: Definition<'s>) -> Option<Type<'s>> {
    let bindings = name.file.analysis.bindings();
    let binding = bindings.of(name.node).map(|id| &bindings[id]);
    let declaration = binding.map(|binding| name.at(name.tree().parent(binding.declaration)));
    let ty = match (binding.filter(|binding| binding.is_inner()), declaration) {
        (Some(binding), Some(declaration)) => local(&scope.to(declaration), binding.class)?,
        _ => {
            let parts = Some(lookup(name)).filter(|parts| !parts.is_empty()).unwrap_or(Vec::from_iter(declaration));
            match values::declared(&parts, scope.depth) {
                Some(slot) => return Some(slot.ty),
                None => member(scope, operands(name).next()?, name.text())?,
            }
        }
    };
    let is_fixed = match &ty {
        Type::Function(_) => true,
        // JavaScript's objects gain members and change types as they are used.
        _ if is_untyped(name) => return ty.is_promise().then_some(ty),
        Type::Keyword(keyword) => *keyword != UNKNOWN_TYPE,
        Type::Declared(declared) => declared.kind() != TYPE_ALIAS,
        _ => matches!(ty, Type::List { .. } | Type::Variable(..) | Type::Object(_)) || ty.is_promise(),
    };
    (is_fixed || !may_be_narrowed(name)).then_some(ty)
}

fn local<'s>(declaration: &Written<'s>, class: Class) -> Option<Type<'s>> {
    let at = declaration.at;
    match at.kind() {
        FUNCTION => {
            let is_overloaded = at.parent()?.children().any(|it| it.kind() == FUNCTION_SIGNATURE);
            (!is_overloaded).then(|| Type::Function([declaration.clone()].into()))
        }
        PARAMETER if class == Class::Parameter => {
            let ty = declaration.under(at, ANNOTATION)?;
            Some(if at.bits() & bits::OPTIONAL == 0 { ty } else { ty.or_undefined() })
        }
        // A union is narrowed to the value that it starts with.
        DECLARATOR => Some(values::holder(declaration, false).ty)
            .filter(|ty| at.child(ANNOTATION).is_none() || opened(ty.clone(), declaration.depth).members().len() == 1),
        _ => None,
    }
}

/// Whether a test or an assignment comes before a use, in the outermost function round it.
fn may_be_narrowed(used: Definition) -> bool {
    let tree = used.tree();
    let Some(function) = used.outward().filter(|it| tree.role(it.node).flow == Flow::Function).last() else {
        return false;
    };
    let mut earlier = function.subtree().take_while(|it| it.node < used.node);
    earlier.any(|it| tree.has(it.node, Marks::TEST) || matches!(it.kind(), AND | OR | COALESCE | ASSIGN))
}

/// The type of `object.name`.
fn member<'s>(scope: &Written<'s>, object: Definition<'s>, name: &str) -> Option<Type<'s>> {
    if object.kind() != THIS {
        return member_of(infer(scope, object, false), name, scope.depth);
    }
    let is_owner = |it: &Definition| it.kind() != ARROW && it.tree().role(it.node).flow == Flow::Function;
    declared_in(&[scope.to(object.outward().find(is_owner)?.parent().filter(|it| it.kind() == CLASS)?)], name)
}

/// The type of what a part of an object pattern takes, in a declaration.
pub(super) fn destructured<'s>(scope: &Written<'s>, part: Definition<'s>) -> Option<Type<'s>> {
    let outer = part.parent()?;
    match outer.kind() {
        DECLARATOR => scope.under(outer, ANNOTATION).or_else(|| Some(infer(scope, operands(outer).next()?, false))),
        PATTERN_PROPERTY if outer.child(KEY_EXPRESSION).is_none() => {
            member_of(destructured(scope, outer.parent()?)?, outer.text(), scope.depth + 1)
        }
        _ => None,
    }
}

/// The type of a member that a type declares itself, even a private one.
pub(super) fn member_of<'s>(object: Type<'s>, name: &str, depth: u32) -> Option<Type<'s>> {
    match opened(object, depth) {
        Type::Keyword(STRING_TYPE) | Type::List { .. } if name == "length" => Some(Type::Keyword(NUMBER_TYPE)),
        Type::Object(body) => declared_in(&[body.at_depth(depth)], name),
        Type::Declared(owner) => {
            declared_in(&Vec::from_iter(owner.parts.iter().map(|&part| owner.open_at(part, depth))), name)
        }
        _ => None,
    }
}

/// The type of a member that just one of some bodies' parts declares.
fn declared_in<'s>(bodies: &[Written<'s>], name: &str) -> Option<Type<'s>> {
    let mut found =
        bodies.iter().flat_map(|body| operands(body.at).filter(|it| it.text() == name).map(|it| body.to(it)));
    let member = found.next().filter(|_| found.next().is_none())?;
    let ty = match member.at.kind() {
        FIELD | PROPERTY_SIGNATURE | PROPERTY => values::holder(&member, is_constant(member.at)).ty,
        METHOD | METHOD_SIGNATURE | ANONYMOUS_SIGNATURE | OBJECT_METHOD
            if member.at.bits() & (bits::GETTER | bits::SETTER) == 0 =>
        {
            Type::Function([member.clone()].into())
        }
        _ => return None,
    };
    Some(if member.at.bits() & bits::OPTIONAL == 0 { ty } else { ty.or_undefined() })
}

/// What a function with no annotation gives. Of JavaScript's results, only a promise or a plain object counts.
pub(super) fn result<'s>(function: &Written<'s>) -> Type<'s> {
    if function.at.bits() & bits::GENERATOR != 0 {
        return Type::Inferred;
    }
    let is_plain = |ty: &Type| matches!(ty, Type::Object(object) if object.at.child(SPREAD).is_none());
    let counts = |ty: &Type| !is_untyped(function.at) || ty.is_promise() || is_plain(ty);
    let ty = returned(function).filter(counts).unwrap_or(Type::Inferred);
    if function.at.bits() & bits::ASYNC == 0 { ty } else { promise(ty) }
}

fn returned<'s>(function: &Written<'s>) -> Option<Type<'s>> {
    let body = function.at.child(BODY).or(function.at.child(EXPRESSION_BODY))?;
    let exits = own_code(body).filter(|node| matches!(node.kind(), RETURN | EXPRESSION_BODY));
    let mut values: Vec<Option<Definition>> = exits.map(|exit| operands(exit).next()).collect();
    let runs_off = runs_off(body.tree(), body.node);
    if values.iter().all(Option::is_none) {
        return (runs_off != Some(false) || !values.is_empty()).then_some(Type::Keyword(VOID_TYPE));
    }
    values.extend(runs_off?.then_some(None));
    let of = |value: Option<Definition<'s>>| match value.filter(|it| it.kind() != NAME || it.text() != "undefined") {
        None => Some(Type::Keyword(UNDEFINED_TYPE)),
        Some(value) if value.kind() == NULL => Some(Type::Keyword(NULL_TYPE)),
        Some(value) => Some(infer(function, value, false)).filter(|ty| !matches!(ty, Type::Inferred)),
    };
    Some(Type::union(values.into_iter().map(of).collect::<Option<Vec<_>>>()?))
}

/// Whether control can run off a statement's end. Only a compiler knows that of a switch, a loop or a call.
pub(super) fn runs_off(tree: &Tree, statement: Node) -> Option<bool> {
    let parts =
        || tree.children(statement).filter(|&it| !matches!(tree.kind(it), COMMENT | KEYWORD | FUNCTION | FINALLY));
    match tree.kind(statement) {
        RETURN | THROW | EXPRESSION_BODY => Some(false),
        BODY | BLOCK | CASE | CATCH => parts().last().map_or(Some(true), |last| runs_off(tree, last)),
        IF if parts().last().is_some_and(|case| tree.has(case.next(), Marks::TEST)) => Some(true),
        IF | TRY => parts().map(|part| runs_off(tree, part)).try_fold(false, |any, one| Some(any | one?)),
        SWITCH | WHILE | DO_WHILE | FOR | LABELED | CALL | AWAIT => None,
        _ => Some(true),
    }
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
