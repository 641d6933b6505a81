//! Go's rules, which are those of its compatibility promise.
//!
//! Go has no subtyping among functions, so a signature must stay identical. A struct may gain fields, as
//! unkeyed literals are outside the promise. An interface may gain methods only if it is sealed.

mod hidden;
mod members;
mod packages;
mod platforms;
mod standard;
mod types;
mod values;

use canontra_lang_go::kinds::*;

use super::side::Definition;
use super::types::Type;
use super::{Check, recounted};
use crate::kinds;
use hidden::{Access, Hidden, is_hidden};
use members::{Member, Members};
pub(super) use packages::check_packages;
use types::{
    defined, demands, implies, inner, is_alias, is_comparable, named, read, unaliased, underlying, written_out,
};
use values::Evaluator;

pub(super) fn compare(check: &mut Check, olds: &[Definition], news: &[Definition]) {
    let mut hidden = Hidden::default();
    for (&old, &new) in platforms::pairs(check, olds, news, |declaration| *declaration) {
        declaration(check, &mut hidden, old, new);
    }
    while let Some((symbol, [old, new], access)) = hidden.take() {
        named_type(&mut Check { symbol, findings: check.findings, api: check.api }, &mut hidden, old, new, access);
    }
}

fn declaration<'s>(check: &mut Check, hidden: &mut Hidden<'s>, old: Definition<'s>, new: Definition<'s>) {
    match (old.kind(), new.kind()) {
        (FUNCTION_DECLARATION, FUNCTION_DECLARATION) => function(check, hidden, old, new),
        // Clients may use an alias and its target for each other, if they can write the target.
        (TYPE_DECLARATION, TYPE_DECLARATION)
            if is_alias(old) && !is_hidden(&unaliased(old)) && named(check.api, old) != named(check.api, new) =>
        {
            check.report(&kinds::TYPE_CHANGED, &new, format!("is no longer an alias of {}", defined(old).quote()));
        }
        (TYPE_DECLARATION, TYPE_DECLARATION) => named_type(check, hidden, unaliased(old), unaliased(new), Access::Both),
        (VARIABLE_DECLARATION, VARIABLE_DECLARATION) | (CONSTANT_DECLARATION, CONSTANT_DECLARATION) => {
            value(check, hidden, old, new)
        }
        (FUNCTION_DECLARATION, VARIABLE_DECLARATION)
            if let [Some(was), Some(is)] =
                [old, new].map(|side| Evaluator::new(check.api).typed(side, &check.symbol))
                && was.ty == is.ty =>
        {
            hidden.follow(check, was.written.zip(is.written), Access::Reads);
            check.report(&kinds::WIDENED, &new, "was a function, and is now a variable of the same type");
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

fn type_parameters(check: &mut Check, old: Definition, new: Definition) {
    let [before, after] = [old, new].map(|declaration| {
        let parameters = inner(declaration).children().filter(|child| child.kind() == TYPE_PARAMETER);
        let constraints = parameters.filter_map(|parameter| parameter.children().last());
        constraints.map(|constraint| demands(check.api, constraint)).collect::<Vec<_>>()
    });
    let admits = |olds: &[Vec<Type>], news: &[Vec<Type>]| {
        olds.iter().zip(news).all(|(olds, news)| news.iter().all(|new| olds.iter().any(|old| implies(old, new))))
    };
    if before.len() != after.len() {
        check.report(&kinds::GENERICS_CHANGED, &new, recounted("type parameter", before.len(), after.len()));
    } else if !admits(&before, &after) {
        check.report(&kinds::GENERICS_CHANGED, &new, "has a constraint that may admit less");
    } else if !admits(&after, &before) {
        check.report(&kinds::WIDENED, &new, "has a looser constraint");
    }
}

/// Compares functions, methods, or the methods of interfaces.
fn function<'s>(check: &mut Check, hidden: &mut Hidden<'s>, old: Definition<'s>, new: Definition<'s>) {
    type_parameters(check, old, new);
    for (list, noun, changed, access) in [
        (PARAMETERS, "parameter", &kinds::PARAMETER_TYPE_CHANGED, Access::Supplies),
        (RESULTS, "result", &kinds::RETURN_TYPE_CHANGED, Access::Reads),
    ] {
        let [before, after] = [old, new].map(|side| types::listed(inner(side).child(FUNCTION).unwrap_or(side), list));
        if before.len() != after.len() {
            let kind = match list {
                RESULTS => changed,
                _ if after.len() > before.len() => &kinds::PARAMETER_ADDED,
                _ => &kinds::PARAMETER_REMOVED,
            };
            check.report(kind, &new, recounted(noun, before.len(), after.len()));
            continue;
        }
        for ((was, is), place) in before.into_iter().zip(after).zip(1..) {
            if !hidden.is_same(check, was, is, access) {
                check.report(changed, &is, format!("has as {noun} {place} {}", is.in_place_of(&was)));
            }
        }
    }
}

fn value<'s>(check: &mut Check, hidden: &mut Hidden<'s>, old: Definition<'s>, new: Definition<'s>) {
    if let [Some(was), Some(is)] = [old, new].map(|side| Evaluator::new(check.api).typed(side, &check.symbol)) {
        if was.ty != is.ty {
            return check.report(&kinds::TYPE_CHANGED, &new, is.in_place_of(&was));
        }
        let access = if old.kind() == VARIABLE_DECLARATION { Access::Both } else { Access::Reads };
        hidden.follow(check, was.written.zip(is.written), access);
    }
    // A constant's value is free to change, but for a number that its place in a list gives it.
    let message = match ([old, new].map(values::iota), [old, new].map(|side| Evaluator::new(check.api).number(side))) {
        ([None, None], _) => None,
        (_, [Some(was), Some(is)]) => (was != is).then(|| format!("is {is}, which was {was}")),
        ([Some(was), Some(is)], _) => (was != is).then(|| format!("has `iota` {is}, where it had {was}")),
        _ => None,
    };
    if let Some(message) = message {
        check.report(&kinds::VALUE_CHANGED, &new, message);
    }
}

fn named_type<'s>(
    check: &mut Check,
    hidden: &mut Hidden<'s>,
    old: Definition<'s>,
    new: Definition<'s>,
    access: Access,
) {
    type_parameters(check, old, new);
    let (before, after) = (underlying(old), underlying(new));
    match (before.kind(), after.kind()) {
        (INTERFACE_TYPE, INTERFACE_TYPE) | (STRUCT_TYPE, STRUCT_TYPE) => {}
        _ if old.bits() == new.bits() && hidden.is_same(check, before, after, access) => {}
        _ if old.bits() == new.bits() && written_out(check.api, before) == written_out(check.api, after) => {}
        _ if read(check.api, before) == read(check.api, after) => {
            let message = if new.bits() == 0 { "is no longer an alias" } else { "is an alias now" };
            return check.report(&kinds::TYPE_CHANGED, &new, message);
        }
        _ => return check.report(&kinds::TYPE_CHANGED, &new, format!("is {}", after.in_place_of(&before))),
    }
    let is_interface = before.kind() == INTERFACE_TYPE;
    // Clients pass only constants and literals for such a type, and those have no members.
    if access == Access::Supplies && !is_interface {
        return;
    }
    match [before, after].map(is_comparable) {
        [true, false] => check.report(&kinds::CAPABILITY_LOST, &new, "can no longer be compared or be a map's key"),
        [false, true] => check.report(&kinds::WIDENED, &new, "can now be compared"),
        _ => {}
    }
    let (before, after) = (Members::of(check.api, old), Members::of(check.api, new));
    let (is_read, is_open) = (access != Access::Supplies, is_interface && !before.is_sealed && access != Access::Reads);
    if is_open && after.is_sealed {
        check.report(&kinds::CAPABILITY_LOST, &new, "has a private method now, so clients can no longer implement it");
    }
    let lacks = |own: &Members, other: &Members| other.opaque.iter().any(|embedded| !own.opaque.contains(embedded));
    if (is_read && lacks(&after, &before)) || (is_open && lacks(&before, &after)) {
        check.report(&kinds::BASE_REMOVED, &new, "embeds other types, which cannot be shown to have the same members");
    }
    for (name, olds) in before.exported() {
        let check = &mut check.member(name);
        match after.by_name.get(name) {
            Some(news) if news.is_empty() => {
                check.report(&kinds::MEMBER_REMOVED, &new, "is ambiguous now, as two embedded types have it")
            }
            Some(news) => {
                for (was, is) in platforms::pairs(check, olds, news, |member| member.node) {
                    member(check, hidden, was, is);
                }
            }
            None if is_read => check.report(&kinds::MEMBER_REMOVED, &olds[0].at, "was removed"),
            None => check.report(&kinds::WIDENED, &olds[0].at, "is no longer needed"),
        }
    }
    for (name, news) in after.exported().filter(|(name, _)| before.by_name.get(name).is_none_or(Vec::is_empty)) {
        let (kind, message) = match is_open {
            true => (&kinds::REQUIRED_MEMBER_ADDED, "was added, and clients' implementations lack it"),
            false => (&kinds::MEMBER_ADDED, "was added"),
        };
        check.member(name).report(kind, &news[0].at, message);
    }
}

fn member<'s>(check: &mut Check, hidden: &mut Hidden<'s>, was: &Member<'s>, is: &Member<'s>) {
    match (was.field_type(), is.field_type()) {
        (Some(before), Some(after)) if hidden.is_same(check, before, after, Access::Both) => {}
        (Some(before), Some(after)) => {
            check.report(&kinds::TYPE_CHANGED, &is.at, format!("is {}", after.in_place_of(&before)))
        }
        (None, None) => function(check, hidden, was.node, is.node),
        (Some(_), None) => check.report(&kinds::KIND_CHANGED, &is.at, "was a field, and is now a method"),
        (None, Some(_)) => check.report(&kinds::KIND_CHANGED, &is.at, "was a method, and is now a field"),
    }
    if was.arguments.iter().zip(&is.arguments).any(|(before, after)| before != after) {
        check.report(&kinds::TYPE_CHANGED, &is.at, "comes from an embedded type that has other type arguments now");
    }
    match (was.needs_pointer, is.needs_pointer) {
        (false, true) => {
            check.report(&kinds::MODIFIER_CHANGED, &is.at, "has a pointer receiver now, so values of the type lose it")
        }
        (true, false) => check.report(&kinds::WIDENED, &is.at, "has a value receiver now"),
        _ => {}
    }
}
