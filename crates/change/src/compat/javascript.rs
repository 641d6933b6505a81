//! The rules of TypeScript, and of JavaScript as TypeScript in which no type is written.
//!
//! Whether a change to a type breaks depends on who supplies its values. What clients pass in must still fit the
//! new type, and what the library gives out must still fit the old one. `usage` works that out for each
//! exported type. A change to one is reported once, at that type; any other type is compared where it is used.

mod assigned;
mod difference;
mod evaluate;
mod generics;
mod infer;
mod members;
mod optional;
mod platform;
mod relate;
mod shapes;
mod shown;
mod signatures;
mod types;
mod unions;
mod usage;
mod values;
mod variants;

use canontra_lang_javascript::bits;
use canontra_lang_javascript::kinds::*;

use super::Check;
use super::side::Definition;
use crate::kinds;
use difference::{Difference, Supplier};
use evaluate::enum_members;
use relate::Comparer;
use shapes::{Shape, Slot};
pub(crate) use shown::shows_change;
use types::{Declared, best_typed};
pub(super) use usage::Usage;
pub(super) use variants::check_variants;

/// A module may have a variant for each condition, and each old one must have a new one that fits.
pub(super) fn compare(check: &mut Check, olds: &[Definition], news: &[Definition]) {
    let usage = check.api.javascript.get_or_init(|| Usage::of(check.api));
    let [olds, news] = [olds, news].map(|all| best_typed(all.to_vec()));
    let [olds, news] = [&olds, &news].map(|all| all.chunk_by(|a, b| a.path() == b.path()).collect::<Vec<_>>());
    for old in olds {
        let new = news.iter().find(|new| new[0].path() == old[0].path()).or(news.first());
        let new = new.copied().unwrap_or_default();
        for Difference { kind, at, member, message } in export(usage, old, new) {
            match member {
                Some(name) => check.member(&name).report(kind, &at, message),
                None => check.report(kind, &at, message),
            }
        }
    }
}

/// A name may be a type, a value or both. The members of a namespace are exports of their own.
fn export<'s>(usage: &'s Usage, old: &[Definition<'s>], new: &[Definition<'s>]) -> Vec<Difference<'s>> {
    let at = *new.first().unwrap_or(&old[0]);
    let [before, after] = [old, new].map(Declared::of);
    let [was, is] = [old, new].map(exported_value);
    if (before.is_some() && after.is_none()) || (was.is_some() && is.is_none()) {
        let message = format!("was {}, and is now {}", noun(old), noun(new));
        return vec![Difference::new(&kinds::KIND_CHANGED, at, message)];
    }
    let mut comparer = Comparer::new(usage, at);
    let mut differences = Vec::new();
    if let (Some(before), Some(after)) = (&before, &after) {
        let suppliers = usage.suppliers(before);
        if before.kind() == ENUM && after.kind() == ENUM {
            return enumeration(before, after, suppliers.is_some_and(|it| it.library));
        }
        for by in suppliers.unwrap_or(usage::BOTH).each() {
            differences.extend(comparer.declarations(before, after, by));
        }
        if before.is_class() && after.is_class() {
            return without_repeats(differences);
        }
    }
    if let (Some(was), Some(is)) = (&was, &is) {
        differences.extend(comparer.values(was, is));
    }
    let grew = (before.is_none() && after.is_some()) || (was.is_none() && is.is_some());
    if grew && noun(old) != noun(new) {
        differences.push(Difference::new(&kinds::WIDENED, at, format!("was {}, and is now {}", noun(old), noun(new))));
    }
    without_repeats(differences)
}

pub(super) fn is_value(declaration: &Definition) -> bool {
    !matches!(declaration.kind(), INTERFACE | TYPE_ALIAS)
}

fn exported_value<'s>(parts: &[Definition<'s>]) -> Option<Slot<'s>> {
    let parts: Vec<Definition> =
        parts.iter().copied().filter(|part| !matches!(part.kind(), NAMESPACE | PRIVATE_NAMESPACE)).collect();
    values::declared(&parts, 0)
}

fn noun(parts: &[Definition]) -> &'static str {
    match parts.first().map(Definition::kind) {
        Some(CLASS | CLASS_VARIABLE) => "a class",
        Some(INTERFACE) => "an interface",
        Some(TYPE_ALIAS) => "a type",
        Some(ENUM) => "an enum",
        Some(NAMESPACE | PRIVATE_NAMESPACE) => "a namespace",
        Some(FUNCTION | FUNCTION_SIGNATURE | FUNCTION_VARIABLE) => "a function",
        Some(_) => "a variable",
        None => "something that cannot be shown to fit",
    }
}

/// A type that goes both ways is compared twice. What breaks one way is not also called compatible.
fn without_repeats(mut differences: Vec<Difference>) -> Vec<Difference> {
    let broken: Vec<_> = differences.iter().filter(|it| it.breaks()).map(|it| it.member.clone()).collect();
    differences.retain(|it| it.breaks() || !broken.contains(&it.member));
    differences
}

/// A new member breaks only those who receive the enum, and so must handle every case.
fn enumeration<'s>(old: &Declared<'s>, new: &Declared<'s>, is_output: bool) -> Vec<Difference<'s>> {
    let [before, after] = [old, new].map(|side| enum_members(&side.parts));
    let mut differences = Vec::new();
    match [old, new].map(|side| side.parts[0].bits() & bits::CONST != 0) {
        [false, true] => differences.push(Difference::new(
            &kinds::MODIFIER_CHANGED,
            new.parts[0],
            "is `const` now, so it has no object at run time",
        )),
        [true, false] => differences.push(Difference::new(&kinds::WIDENED, new.parts[0], "is no longer `const`")),
        _ => {}
    }
    for (&name, was) in &before {
        let difference = match after.get(name) {
            None => Difference::new(&kinds::MEMBER_REMOVED, was.at, "was removed"),
            Some(is) if is.value == was.value => continue,
            Some(is) => {
                Difference::new(&kinds::VALUE_CHANGED, is.at, format!("is {}, which was {}", is.value, was.value))
            }
        };
        differences.push(difference.of_member(name));
    }
    for (&name, is) in after.iter().filter(|(name, _)| !before.contains_key(*name)) {
        let difference = match is_output {
            true => {
                Difference::new(&kinds::VARIANT_ADDED, is.at, "was added, and clients that receive it must handle it")
            }
            false => Difference::new(&kinds::MEMBER_ADDED, is.at, "was added"),
        };
        differences.push(difference.of_member(name));
    }
    differences
}

impl<'s> Comparer<'s> {
    /// An exported value. Functions and objects are compared part by part, for the sake of the messages.
    fn values(&mut self, was: &Slot<'s>, is: &Slot<'s>) -> Vec<Difference<'s>> {
        if was.ty.is_anonymous_object() && is.ty.is_anonymous_object() {
            let [before, after] = [was, is].map(|slot| Shape::of(&slot.ty).instance());
            return self.shapes(&before, &after, Supplier::Library);
        }
        self.slots([was, is], self.at, Supplier::Library, (&kinds::TYPE_CHANGED, "is")).into_iter().collect()
    }
}
