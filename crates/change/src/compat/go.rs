//! Go's rules, which are those of its compatibility promise.
//!
//! Go has no subtyping among functions, so a signature must stay identical. A struct may gain fields, as
//! unkeyed literals are outside the promise. An interface may gain methods only if it is sealed.

use std::collections::BTreeMap;

use canontra_lang_go::kinds::*;

use super::Check;
use super::side::Definition;
use super::types::Type;
use crate::kinds;

/// Aliases and embedded types are followed this far, which also ends a cycle.
const MOST_DEPTH: u32 = 8;

/// With a declaration for each platform, each old one must have a new one that fits.
pub(super) fn compare(check: &mut Check, olds: &[Definition], news: &[Definition]) {
    for old in olds {
        let same_file = news.iter().find(|new| new.path() == old.path());
        if let Some(new) = same_file.or(news.first()) {
            declaration(check, unaliased(*old), unaliased(*new));
        }
    }
}

fn declaration(check: &mut Check, old: Definition, new: Definition) {
    match (old.kind(), new.kind()) {
        (FUNCTION_DECLARATION, FUNCTION_DECLARATION) => function(check, old, new),
        (TYPE_DECLARATION, TYPE_DECLARATION) => named_type(check, old, new),
        (VARIABLE_DECLARATION, VARIABLE_DECLARATION) | (CONSTANT_DECLARATION, CONSTANT_DECLARATION) => {
            value(check, old, new)
        }
        (before, after) => {
            check.report(&kinds::KIND_CHANGED, &new, format!("was a {}, and is now a {}", noun(before), noun(after)))
        }
    }
}

fn noun(kind: canontra_ir::Kind) -> &'static str {
    match kind {
        FUNCTION_DECLARATION => "function",
        TYPE_DECLARATION => "type",
        CONSTANT_DECLARATION => "constant",
        _ => "variable",
    }
}

/// A type, with aliases seen through and one name for each predeclared type.
fn read(node: Definition) -> Type {
    fn at_depth(node: Definition, depth: u32) -> Type {
        Type::read(node, &|part| match (part.kind(), part.text(), part.resolve().first()) {
            (NAME, "byte", None) => Some(Type::Named("uint8".to_owned())),
            (NAME, "rune", None) => Some(Type::Named("int32".to_owned())),
            (INTERFACE_TYPE, ..) if part.children().next().is_none() => Some(Type::Named("any".to_owned())),
            (_, _, Some(&target)) if is_alias(target) && depth < MOST_DEPTH => {
                Some(at_depth(defined(target), depth + 1))
            }
            _ => None,
        })
    }
    at_depth(node, 0)
}

fn is_alias(declaration: Definition) -> bool {
    declaration.kind() == TYPE_DECLARATION && declaration.bits() == 1 && declaration.child(GENERIC).is_none()
}

/// The declaration that an alias stands for, if that is in the tree.
fn unaliased<'s>(declaration: Definition<'s>) -> Definition<'s> {
    let target = |&alias: &Definition<'s>| is_alias(alias).then(|| defined(alias).resolve().first().copied()).flatten();
    std::iter::successors(Some(declaration), target).take(MOST_DEPTH as usize).last().unwrap_or(declaration)
}

/// What holds a declaration's type parameters and the rest of it.
fn inner(declaration: Definition<'_>) -> Definition<'_> {
    declaration.child(GENERIC).unwrap_or(declaration)
}

/// The type on the right of a type declaration.
fn defined(declaration: Definition<'_>) -> Definition<'_> {
    inner(declaration).children().last().unwrap_or(declaration)
}

fn type_parameters(check: &mut Check, old: Definition, new: Definition) {
    let constraints = |declaration: Definition<'_>| -> Vec<Type> {
        let parameters = inner(declaration).children().filter(|child| child.kind() == TYPE_PARAMETER);
        parameters.filter_map(|parameter| parameter.children().last()).map(read).collect()
    };
    let (before, after) = (constraints(old), constraints(new));
    let admits = |(before, after): (&Type, &Type)| {
        *after == Type::Named("any".to_owned()) || before.members().iter().all(|term| after.members().contains(term))
    };
    if before.len() != after.len() || !before.iter().zip(&after).all(admits) {
        check.report(&kinds::GENERICS_CHANGED, &new, "has other type parameters, or a constraint that may admit less");
    } else if before != after {
        check.report(&kinds::WIDENED, &new, "has a looser constraint");
    }
}

/// Compares functions, methods, or the methods of interfaces.
fn function(check: &mut Check, old: Definition, new: Definition) {
    type_parameters(check, old, new);
    for (list, noun, changed) in
        [(PARAMETERS, "parameter", &kinds::PARAMETER_TYPE_CHANGED), (RESULTS, "result", &kinds::RETURN_TYPE_CHANGED)]
    {
        let [before, after] = [old, new].map(|side| {
            let entries =
                inner(side).child(FUNCTION).unwrap_or(side).child(list).into_iter().flat_map(|list| list.children());
            entries.filter_map(|entry| entry.children().last()).collect::<Vec<_>>()
        });
        if before.len() != after.len() {
            let grew = after.len() > before.len();
            let kind = if list == RESULTS {
                changed
            } else if grew {
                &kinds::PARAMETER_ADDED
            } else {
                &kinds::PARAMETER_REMOVED
            };
            check.report(kind, &new, format!("has {} {noun}s, where it had {}", after.len(), before.len()));
            continue;
        }
        if list == RESULTS {
            before.iter().zip(&after).for_each(|(&was, &is)| hidden_type(check, was, is));
        }
        for ((was, is), place) in
            before.into_iter().zip(after).zip(1..).filter(|((was, is), _)| read(*was) != read(*is))
        {
            check.report(changed, &is, format!("has as {noun} {place} {}", is.in_place_of(&was)));
        }
    }
}

/// A client cannot name a private type or one from `internal`, and can still use the members of its values.
fn hidden_type(check: &mut Check, old: Definition, new: Definition) {
    let is_hidden =
        |target: &Definition| !target.is_public() || target.path().split('/').any(|folder| folder == "internal");
    let [before, after] = [old, new].map(|written| base(written).resolve().into_iter().find(is_hidden));
    // Only the first level is followed, as such types often return themselves.
    if let Some((before, after)) = before.zip(after).filter(|_| check.symbol.matches('.').count() < 2) {
        named_type(check, unaliased(before), unaliased(after));
    }
}

/// The name in `*Name[T]`.
fn base(mut written: Definition<'_>) -> Definition<'_> {
    while let (STAR | INDEX, Some(inner)) = (written.kind(), written.children().next()) {
        written = inner;
    }
    written
}

fn value(check: &mut Check, old: Definition, new: Definition) {
    let [before, after] = [old, new].map(value_type);
    if before.is_some() != after.is_some() && old.kind() == VARIABLE_DECLARATION {
        return;
    }
    let literal = |side: Definition| side.child(INFERRED_TYPE).map(|fact| fact.bits());
    if before != after || literal(old).zip(literal(new)).is_some_and(|(was, is)| was != is) {
        return check.report(&kinds::TYPE_CHANGED, &new, "has another type");
    }
    // A constant's value is free to change, but for a number that its place in a list gives it.
    let [was, is] = [old, new].map(|side| side.child(CONSTANT_VALUES).map_or(0, |values| values.bits()));
    if was != is && was != 0 && is != 0 {
        check.report(&kinds::VALUE_CHANGED, &new, format!("has `iota` {}, where it had {}", is - 1, was - 1));
    }
}

/// A variable's or a constant's type, as far as its declaration shows it.
fn value_type(declaration: Definition) -> Option<Type> {
    if let Some(declared) = declaration.child(DECLARED_TYPE) {
        return declared.children().next().map(read);
    }
    let value = declaration.child(INITIAL_VALUES).or(declaration.child(CONSTANT_VALUES))?.children().next()?;
    let is_variable = declaration.kind() == VARIABLE_DECLARATION;
    let default = match value.kind() {
        COMPOSITE => return value.children().next().map(read),
        CALL => {
            return value
                .children()
                .next()
                .filter(|callee| callee.resolve().iter().any(|d| d.kind() == TYPE_DECLARATION))
                .map(read);
        }
        _ if !is_variable => return None,
        INTEGER => "int",
        FLOAT => "float64",
        RUNE => "int32",
        STRING => "string",
        _ => return None,
    };
    Some(Type::Named(default.to_owned()))
}

fn named_type(check: &mut Check, old: Definition, new: Definition) {
    type_parameters(check, old, new);
    let (before, after) = (defined(old), defined(new));
    match (before.kind(), after.kind()) {
        (INTERFACE_TYPE, INTERFACE_TYPE) => {}
        (STRUCT_TYPE, STRUCT_TYPE) => match [before, after].map(|side| side.child(NOT_COMPARABLE).is_some()) {
            [false, true] => check.report(&kinds::CAPABILITY_LOST, &new, "can no longer be compared or be a map's key"),
            [true, false] => check.report(&kinds::WIDENED, &new, "can now be compared"),
            _ => {}
        },
        _ if old.bits() == new.bits() && read(before) == read(after) => {}
        _ => {
            return check.report(&kinds::TYPE_CHANGED, &new, format!("is {}", after.in_place_of(&before)));
        }
    }
    let (before, after) = (Members::of(old), Members::of(new));
    let is_open = defined(old).kind() == INTERFACE_TYPE && !before.is_sealed;
    if is_open && after.is_sealed {
        check.report(&kinds::CAPABILITY_LOST, &new, "has a private method now, so clients can no longer implement it");
    }
    if before.opaque.iter().any(|embedded| !after.opaque.contains(embedded))
        || (is_open && before.opaque != after.opaque)
    {
        check.report(&kinds::BASE_REMOVED, &new, "embeds other types, which cannot be shown to have the same members");
    }
    for (name, was) in &before.by_name {
        match after.by_name.get(name) {
            Some(is) => member(&mut check.member(name), was, is),
            None => check.member(name).report(&kinds::MEMBER_REMOVED, &was.node, "was removed"),
        }
    }
    for (name, is) in after.by_name.iter().filter(|(name, _)| !before.by_name.contains_key(*name)) {
        match is_open {
            true => check.member(name).report(
                &kinds::REQUIRED_MEMBER_ADDED,
                &is.node,
                "was added, and clients' implementations lack it",
            ),
            false => check.member(name).report(&kinds::MEMBER_ADDED, &is.node, "was added"),
        }
    }
}

fn member(check: &mut Check, was: &Member, is: &Member) {
    let is_field = |member: &Member| matches!(member.node.kind(), FIELD | EMBEDDED_FIELD);
    match (was.node.children().next().filter(|_| is_field(was)), is.node.children().next().filter(|_| is_field(is))) {
        (Some(before), Some(after)) if read(before) == read(after) => {}
        (Some(before), Some(after)) => {
            check.report(&kinds::TYPE_CHANGED, &is.node, format!("is {}", after.in_place_of(&before)))
        }
        (None, None) => function(check, was.node, is.node),
        _ => check.report(&kinds::KIND_CHANGED, &is.node, "changed between a field and a method"),
    }
    match (was.needs_pointer, is.needs_pointer) {
        (false, true) => check.report(
            &kinds::MODIFIER_CHANGED,
            &is.node,
            "has a pointer receiver now, so values of the type lose it",
        ),
        (true, false) => check.report(&kinds::WIDENED, &is.node, "has a value receiver now"),
        _ => {}
    }
}

struct Member<'s> {
    node: Definition<'s>,
    /// It is a method of the pointer type only.
    needs_pointer: bool,
}

/// The exported fields and methods of a type, promoted ones included.
#[derive(Default)]
struct Members<'s> {
    by_name: BTreeMap<&'s str, Member<'s>>,
    /// Embedded types from outside the tree, and the terms of a constraint.
    opaque: Vec<Type>,
    is_sealed: bool,
}

impl<'s> Members<'s> {
    /// A shallower member hides a deeper one, so embedded types are taken level by level.
    fn of(declaration: Definition<'s>) -> Members<'s> {
        let mut members = Members::default();
        let mut level = vec![(declaration, false)];
        let mut seen = vec![declaration.symbol()];
        while !level.is_empty() {
            let embedded = level.into_iter().flat_map(|(declaration, by_pointer)| members.add(declaration, by_pointer));
            level = embedded.collect();
            level.retain(|(inner, _)| !seen.contains(&inner.symbol()));
            seen.extend(level.iter().map(|(inner, _)| inner.symbol()));
        }
        members.opaque.sort();
        members
    }

    /// Adds one type's own members, and returns the types of the tree that it embeds.
    fn add(&mut self, declaration: Definition<'s>, by_pointer: bool) -> Vec<(Definition<'s>, bool)> {
        let (body, mut embedded) = (defined(declaration), Vec::new());
        let methods = declaration.attached().into_iter().filter(|method| !method.path().ends_with("_test.go"));
        for part in methods.chain(body.children().filter(|_| matches!(body.kind(), STRUCT_TYPE | INTERFACE_TYPE))) {
            let name = part.text().rsplit('.').next().unwrap_or_default();
            let is_member = matches!(part.kind(), FIELD | EMBEDDED_FIELD | METHOD_DECLARATION | INTERFACE_METHOD);
            if is_member && name.starts_with(char::is_uppercase) {
                let receiver = inner(part)
                    .child(FUNCTION)
                    .and_then(|function| function.child(RECEIVER)?.children().next()?.children().last());
                let needs_pointer = !by_pointer && receiver.is_some_and(|receiver| receiver.kind() == STAR);
                self.by_name.entry(name).or_insert(Member { node: part, needs_pointer });
            }
            self.is_sealed |= part.kind() == SEALED;
            let written = match part.kind() {
                EMBEDDED_FIELD => part.children().next(),
                SEALED | HAS_PRIVATE_FIELDS | NOT_COMPARABLE => None,
                _ => (!is_member).then_some(part),
            };
            let Some(written) = written else { continue };
            match base(written).resolve().first() {
                Some(&target) => embedded.push((unaliased(target), by_pointer || written.kind() == STAR)),
                None => self.opaque.push(read(written)),
            }
        }
        embedded
    }
}
