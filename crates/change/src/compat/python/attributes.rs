//! Variables, fields, properties and type aliases.

use canontra_lang_python::kinds::*;

use super::classes::base_class;
use super::subtyping::{Types, Variance};
use super::{Variable, has_decorator, is_property, keyword, last_name, named_by, records, signatures, value_of};
use crate::compat::Check;
use crate::compat::side::Definition;
use crate::kinds;

/// A part of a property: its decorator, and its place and keyword in a call of `property`.
type Accessor = (&'static str, usize, &'static str);
const GETTER: Accessor = ("getter", 0, "fget");
const SETTER: Accessor = ("setter", 1, "fset");
const DELETER: Accessor = ("deleter", 2, "fdel");

pub(super) fn compare<'s>(check: &mut Check, types: &Types<'s>, olds: &[Definition<'s>], news: &[Definition<'s>]) {
    let (old, new) = (olds[0], news[0]);
    let is_same_sort = old.kind() == new.kind() || (is_property(old) && is_property(new));
    match (can_be_set(olds), can_be_set(news)) {
        (true, false) => check.report(&kinds::CAPABILITY_LOST, &new, "can no longer be assigned to"),
        (false, true) if is_same_sort => check.report(&kinds::WIDENED, &new, "can now be assigned to"),
        _ => {}
    }
    if accessor(olds, DELETER).is_some() && accessor(news, DELETER).is_none() && is_same_sort {
        check.report(&kinds::CAPABILITY_LOST, &new, "can no longer be deleted");
    }
    let assigned = |all| signatures::parameters(function(accessor(all, SETTER)?)?).first()?.annotation;
    let setters = assigned(olds).zip(assigned(news));
    if let Some((before, after)) = setters {
        types.compare(check, &kinds::TYPE_CHANGED, "is assigned", Variance::Contravariant, before, after);
    }
    if let Some((was, is)) = value_of(old).zip(value_of(new)).filter(|(was, is)| [was.kind(), is.kind()] == [CALL; 2]) {
        records::compare_made(check, types, was, is);
        let class = |call: Definition<'s>| base_class(call.children().next()?).filter(|_| old.kind() == VARIABLE);
        types.reached.borrow_mut().extend(class(was).zip(class(is)).map(|both| (both.into(), Variance::Covariant)));
    }
    let is_alias = |one: Definition| matches!(one.kind(), TYPE_ALIAS | TYPE_STATEMENT);
    let written = |all: &[Definition<'s>]| {
        all.iter().find_map(|&one| match Variable::of(one) {
            Some(Variable { annotation: None, .. }) if is_property(one) => {
                signatures::returns(function(accessor(&[one], GETTER)?)?)
            }
            Some(variable) if is_alias(old) || is_alias(new) => variable.value.filter(|value| value.kind() != CALL),
            Some(variable) => variable.annotation,
            None => signatures::returns(one),
        })
    };
    // Where an alias is a result, that function is compared too.
    let variance = match (is_alias(old), can_be_set(olds) && setters.is_none()) {
        (true, _) => Variance::Contravariant,
        (_, true) => Variance::Invariant,
        _ => Variance::Covariant,
    };
    if let Some((before, after)) = written(olds).zip(written(news)) {
        let (types, _) = types.solving(is_alias(old).then_some((before, after)));
        types.compare(check, &kinds::TYPE_CHANGED, "has type", variance, before, after);
    }
}

/// The method that is a part of a property, or the argument that gives it.
fn accessor<'s>(all: &[Definition<'s>], (decorator, place, name): Accessor) -> Option<Definition<'s>> {
    all.iter().find_map(|&one| match value_of(one).filter(|_| is_property(one)) {
        Some(call) => {
            let mut positional = call.children().skip(1).filter(|argument| argument.kind() != KEYWORD);
            positional.nth(place).or_else(|| keyword(call, name)).filter(|argument| argument.kind() != NONE)
        }
        None => has_decorator(one, decorator).then_some(one),
    })
}

fn function(accessor: Definition<'_>) -> Option<Definition<'_>> {
    if matches!(accessor.kind(), NAME | ATTRIBUTE) { named_by(accessor) } else { Some(accessor) }
}

fn can_be_set(all: &[Definition]) -> bool {
    let is_fixed = |one| {
        let annotation = Variable::of(one).and_then(|variable| variable.annotation);
        annotation.is_some_and(|annotation| matches!(last_name(annotation), "Final" | "ReadOnly"))
    };
    let is_assigned = all.iter().any(|&one| matches!(one.kind(), FIELD | ATTRIBUTE) && !is_property(one));
    (is_assigned && !all.iter().copied().any(is_fixed))
        || accessor(all, SETTER).is_some()
        || all.iter().any(|&one| has_decorator(one, "cached_property"))
}
