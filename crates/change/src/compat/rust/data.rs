//! Structs, enums and unions.

use canontra_lang_rust::kinds::*;
use foldhash::HashMap;

use super::conditions::Condition;
use super::scope::Item;
use super::syntax::{head, written_type, written_types};
use super::{alternatives, attributes, auto_traits, bounds, impls, lifetimes, members, noun, presence, same_type};
use crate::compat::Check;
use crate::compat::side::Definition;
use crate::compat::types::Type;
use crate::kinds;

pub fn compare<'a>(check: &mut Check, old: &Item<'a>, new: &Item<'a>) {
    let (old, new) = &bounds::parameters(check, old, new);
    let (was, is) = (old.node, new.node);
    let is_opaque = was.kind() == STRUCT && !is_constructible(was) && !fields(was).any(is_shown);
    match (was.kind(), is.kind()) {
        (ENUM, ENUM) => variants(check, old, new),
        (before, after) if before == after => record(check, old, new),
        _ if is_opaque => check.report(&kinds::WIDENED, &is, format!("was an opaque struct, and is now {}", noun(is))),
        _ => return check.report(&kinds::KIND_CHANGED, &is, format!("was {}, and is now {}", noun(was), noun(is))),
    }
    layout(check, was, is);
    if !is_unsized(was) && is_unsized(is) {
        check.report(&kinds::BASE_REMOVED, &is, "is no longer `Sized`");
    }
    if was.kind() == STRUCT
        && is_ordered(was)
        && is_ordered(is)
        && is_reordered([was, is].map(|it| fields(it).collect()))
    {
        check.report(
            &kinds::VALUE_CHANGED,
            &is,
            "has its fields in another order, which its derived `PartialOrd` follows",
        );
    }
    if can_be_taken_apart(old) && has_destructor(new) && !has_destructor(old) {
        check.report(&kinds::CAPABILITY_LOST, &is, "now has `Drop`, so clients can no longer move its fields out");
    }
    auto_traits::compare(check, old, new);
    impls::compare(check, old, new);
}

fn is_unsized(owner: Definition) -> bool {
    let last = fields(owner).last().and_then(written_type);
    last.is_some_and(|written| matches!(written.kind(), SLICE_TYPE | DYN_TYPE) || written.text() == "str")
}

fn is_ordered(owner: Definition) -> bool {
    attributes::derives(owner).iter().any(|(path, _)| path.ends_with("PartialOrd"))
}

/// Whether the fields or variants that two versions share stand in another order.
fn is_reordered([olds, news]: [Vec<Definition>; 2]) -> bool {
    let places: HashMap<&str, usize> = news.iter().map(Definition::text).zip(0..).collect();
    !olds.iter().filter_map(|old| places.get(old.text())).is_sorted()
}

/// Whether clients see a field that is not known to be `Copy`.
fn can_be_taken_apart(owner: &Item) -> bool {
    let mut shown = variants_of(owner.node).chain([owner.node]).flat_map(fields).filter(|&field| is_shown(field));
    let is_copied = |written: Definition| {
        matches!(written.kind(), REFERENCE_TYPE | POINTER_TYPE | FUNCTION_TYPE)
            || bounds::holds(&owner.scope.read(written), &Type::Named("Copy".to_owned()), &bounds::Bounds::new())
    };
    shown.any(|field| !written_type(field).is_some_and(is_copied))
}

fn has_destructor(owner: &Item) -> bool {
    let blocks = owner.scope.api.impls_where(owner.node, |title| title.contains("Drop"));
    blocks.into_iter().any(|block| match written_types(block).collect::<Vec<_>>()[..] {
        [implemented, own] => implemented.text() == "Drop" && head(own).text() == owner.node.text(),
        _ => false,
    })
}

pub fn fields(owner: Definition<'_>) -> impl Iterator<Item = Definition<'_>> {
    let list = owner.child(NAMED_FIELDS).or(owner.child(NUMBERED_FIELDS));
    list.into_iter()
        .flat_map(|list| list.children())
        .filter(|part| part.kind() == FIELD && !attributes::is_for_tests(*part))
}

fn is_shown(member: Definition) -> bool {
    member.is_public() && !attributes::is_hidden(member)
}

/// Whether clients can write a literal of a struct or a variant, and a pattern with no `..`.
fn is_constructible(owner: Definition) -> bool {
    owner.kind() != UNION && !attributes::has(owner, "non_exhaustive") && fields(owner).all(is_shown)
}

/// When they cannot. A private field may be there only in some configurations.
fn when_closed(owner: &Item) -> Condition {
    let private = || fields(owner.node).filter(|&field| !is_shown(field));
    let is_never_open = owner.node.kind() == UNION || attributes::has(owner.node, "non_exhaustive");
    if is_never_open || private().any(|field| !attributes::has(field, "cfg")) {
        return Condition::always();
    }
    Condition::any(private().map(|field| owner.scope.api.presence(field)))
}

/// Whether the name of a struct or a variant is also a value for clients.
pub fn has_constructor(owner: Definition) -> bool {
    is_constructible(owner) && owner.child(NAMED_FIELDS).is_none()
}

fn shape(owner: Definition) -> &'static str {
    match (owner.child(NAMED_FIELDS), owner.child(NUMBERED_FIELDS)) {
        (Some(_), _) => "named fields",
        (_, Some(_)) => "numbered fields",
        _ => "no fields",
    }
}

/// Compares the fields of two structs, unions or variants.
fn record<'a>(check: &mut Check, old: &Item<'a>, new: &Item<'a>) {
    let (was, is) = (old.node, new.node);
    let both = presence::of(old).and(presence::of(new));
    let [before, after] = [old, new].map(when_closed);
    let was_open = both.overlaps(&!before.clone());
    if shape(was) != shape(is) && has_constructor(was) {
        return check.report(&kinds::KIND_CHANGED, &is, format!("has {}, where it had {}", shape(is), shape(was)));
    }
    if both.clone().and(!before.clone()).overlaps(&after) {
        let cause = if attributes::has(is, "non_exhaustive") {
            "is now `#[non_exhaustive]`"
        } else {
            "has a private field now"
        };
        check.report(&kinds::CAPABILITY_LOST, &is, format!("{cause}, so clients can no longer build it"));
    } else if both.and(before).overlaps(&!after) || (has_constructor(is) && !has_constructor(was)) {
        check.report(&kinds::WIDENED, &is, "can be built in a new way");
    }
    let shown = [old, new]
        .map(|owner| fields(owner.node).filter(|&field| is_shown(field)).map(|field| owner.at(field)).collect());
    let [old_places, new_places] = [was, is].map(|owner| fields(owner).map(|field| field.node).collect::<Vec<_>>());
    listed(
        check,
        shown,
        [old, new],
        was_open.then_some((&kinds::REQUIRED_MEMBER_ADDED, "clients' literals and patterns lack it")),
        |check, was, is| {
            same_type(check, was, is, lifetimes::spelled_out);
            let (before, after) = (old_places.binary_search(&was.node.node), new_places.binary_search(&is.node.node));
            if before != after && old.node.kind() == STRUCT && attributes::representation(old.node).contains("C") {
                check.report(&kinds::MODIFIER_CHANGED, &is.node, "has another place in a `#[repr(C)]` struct");
            }
        },
    );
}

/// Compares fields or variants. `addition` is the kind and the reason, if a new one breaks clients.
fn listed<'a>(
    check: &mut Check,
    sides: [Vec<Item<'a>>; 2],
    owners: [&Item; 2],
    addition: Option<(&'static kinds::Kind, &str)>,
    rules: impl Fn(&mut Check, &Item<'a>, &Item<'a>),
) {
    for (name, [before, after]) in members(sides) {
        let check = &mut check.member(name);
        match (before.first(), after.first(), addition) {
            (Some(was), Some(is), _) => {
                attributes::compare(check, was.node, is.node);
                presence::compare_member(check, &before, &after, owners);
                alternatives(check, &before, &after, &rules);
            }
            (Some(was), None, _) => check.report(&kinds::MEMBER_REMOVED, &was.node, "is no longer a public member"),
            (None, Some(is), Some((kind, reason))) => check.report(kind, &is.node, format!("was added, and {reason}")),
            (None, Some(is), None) => check.report(&kinds::MEMBER_ADDED, &is.node, "was added"),
            (None, None, _) => {}
        }
    }
}

fn variants_of(owner: Definition<'_>) -> impl Iterator<Item = Definition<'_>> {
    owner.children().filter(|part| part.kind() == VARIANT && !attributes::is_for_tests(*part))
}

fn variants<'a>(check: &mut Check, old: &Item<'a>, new: &Item<'a>) {
    // A hidden variant is the older way to say `#[non_exhaustive]`.
    let [was_closed, is_closed] =
        [old, new].map(|owner| !attributes::has(owner.node, "non_exhaustive") && variants_of(owner.node).all(is_shown));
    match (was_closed, is_closed) {
        (true, false) => {
            check.report(&kinds::CAPABILITY_LOST, &new.node, "can no longer be matched without a wildcard")
        }
        (false, true) => check.report(&kinds::WIDENED, &new.node, "can now be matched without a wildcard"),
        _ => {}
    }
    let [was_cast, is_cast] = [old, new].map(|owner| {
        variants_of(owner.node).all(|variant| is_constructible(variant) && fields(variant).next().is_none())
    });
    let has_numbers = was_cast || !attributes::representation(old.node).is_empty();
    if was_cast && !is_cast && !was_closed && variants_of(old.node).any(|variant| variant.child(DISCRIMINANT).is_some())
    {
        check.report(&kinds::CAPABILITY_LOST, &new.node, "can no longer be cast to an integer");
    }
    let [before, after] = [old, new].map(|owner| discriminants(owner).into_iter().rev().collect::<HashMap<_, _>>());
    let shown = [old, new].map(|owner| {
        variants_of(owner.node).filter(|&variant| is_shown(variant)).map(|variant| owner.at(variant)).collect()
    });
    listed(
        check,
        shown,
        [old, new],
        was_closed.then_some((&kinds::VARIANT_ADDED, "clients' matches do not cover it")),
        |check, was, is| {
            record(check, was, is);
            let (number, now) = (before.get(was.node.text()), after.get(is.node.text()));
            match number.zip(now).filter(|(number, now)| has_numbers && number != now) {
                Some(((None, number), (None, now))) => check.report(
                    &kinds::VALUE_CHANGED,
                    &is.node,
                    format!("has the discriminant {now}, which was {number}"),
                ),
                Some(_) => check.report(
                    &kinds::VALUE_CHANGED,
                    &is.node,
                    "has a discriminant that cannot be shown to be the same",
                ),
                None => {}
            }
        },
    );
    if !has_numbers && is_ordered(old.node) && is_reordered([old, new].map(|it| variants_of(it.node).collect())) {
        check.report(
            &kinds::VALUE_CHANGED,
            &new.node,
            "has its variants in another order, which its derived `PartialOrd` follows",
        );
    }
}

/// An expression that could not be worked out, if any, and a number to add to it.
type Discriminant = (Option<Type>, i128);

fn discriminants<'a>(owner: &Item<'a>) -> Vec<(&'a str, Discriminant)> {
    let mut last: Discriminant = (None, -1);
    let numbered = variants_of(owner.node).map(|variant| {
        last = match variant.child(DISCRIMINANT).and_then(|written| written.children().next()) {
            Some(value) => {
                owner.scope.number(value).map_or_else(|| (Some(owner.scope.read(value)), 0), |number| (None, number))
            }
            None => (last.0.take(), last.1.wrapping_add(1)),
        };
        (variant.text(), last.clone())
    });
    numbered.collect()
}

/// A promise about the layout may be made but not taken back. Packing and alignment may not change at all.
fn layout(check: &mut Check, old: Definition, new: Definition) {
    let (mut before, mut after) = (attributes::representation(old), attributes::representation(new));
    // Over a private field it promises nothing.
    if old.kind() == STRUCT && !fields(old).any(is_shown) {
        before.remove("transparent");
        after.remove("transparent");
    }
    for lost in before.difference(&after) {
        check.report(&kinds::MODIFIER_CHANGED, &new, format!("is no longer `#[repr({lost})]`"));
    }
    for gained in after.difference(&before) {
        let is_promise = !gained.starts_with("packed") && !gained.starts_with("align");
        let kind = if is_promise { &kinds::WIDENED } else { &kinds::MODIFIER_CHANGED };
        check.report(kind, &new, format!("is now `#[repr({gained})]`"));
    }
}
