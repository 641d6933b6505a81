//! Traits. Clients call them, and unless one is sealed they implement it too.

use canontra_lang_rust::kinds::*;
use foldhash::HashSet;

use super::api::{Api, key};
use super::bounds::{self, Bounds, IMPLEMENTER};
use super::functions::{self, Clients};
use super::scope::{self, Item};
use super::syntax::{self, head, written_type, written_types};
use super::types::{Substitution, name};
use super::{alternatives, attributes, declaration, impls, members, presence};
use crate::compat::Check;
use crate::compat::side::Definition;
use crate::compat::types::Type;
use crate::kinds;

/// Standard traits that no trait object can have.
const NOT_DYN: [&str; 12] =
    ["Sized", "Clone", "Copy", "Default", "PartialEq", "Eq", "PartialOrd", "Ord", "Hash", "From", "Into", "FromStr"];

pub fn compare<'a>(check: &mut Check, old: &Item<'a>, new: &Item<'a>) {
    let (old, new) = &bounds::parameters(check, old, new);
    let (is_open, at) = (!is_sealed(old), new.node);
    match (is_open, !is_sealed(new)) {
        (true, false) => {
            check.report(&kinds::CAPABILITY_LOST, &at, "is now sealed, so clients can no longer implement it")
        }
        (false, true) => check.report(&kinds::WIDENED, &at, "is no longer sealed"),
        _ => {}
    }
    if is_open && (old.node.bits() ^ at.bits()) & bit::UNSAFE != 0 {
        let tense = if at.bits() & bit::UNSAFE != 0 { "now" } else { "no longer" };
        check.report(&kinds::MODIFIER_CHANGED, &at, format!("is {tense} `unsafe` to implement"));
    }
    match [old, new].map(|side| is_dyn_compatible(side.scope.api, side.node)) {
        [true, false] => check.report(&kinds::CAPABILITY_LOST, &at, "can no longer be used with `dyn`"),
        [false, true] => check.report(&kinds::WIDENED, &at, "can now be used with `dyn`"),
        _ => {}
    }
    promises(check, [old, new].map(supertraits), at, is_open);
    // A member may count on the supertraits, and so asks nothing new by naming one.
    let listed = [old, new].map(|side| {
        let mut inner = side.clone();
        inner.scope.bounds = supertraits(side).into_keys().map(|entry| (entry, None)).collect();
        inner.members()
    });
    for (name, [before, after]) in members(listed) {
        let check = &mut check.member(name);
        let is_shown = |item: &&Item| !attributes::is_hidden(item.node);
        match (before.iter().find(is_shown), after.iter().find(is_shown)) {
            (Some(_), Some(_)) => {
                presence::compare_member(check, &before, &after, [old, new]);
                alternatives(check, &before, &after, |check, was, is| member(check, was, is, is_open));
            }
            // Such a name already told clients to keep off.
            (Some(_), None) if name.starts_with("__") && !after.is_empty() => {}
            (Some(was), None) => check.report(&kinds::MEMBER_REMOVED, &was.node, "is no longer a public member"),
            (None, Some(is)) if is_open && is_required(is.node) => check.report(
                &kinds::REQUIRED_MEMBER_ADDED,
                &is.node,
                "was added with no default, and clients' implementations lack it",
            ),
            (None, Some(is)) => check.report(&kinds::MEMBER_ADDED, &is.node, "was added"),
            (None, None) => {}
        }
    }
    compare_inherited(check, old, new);
    impls::compare(check, old, new);
}

/// A bound lets clients call the methods of a supertrait that they cannot name.
fn compare_inherited<'a>(check: &mut Check, old: &Item<'a>, new: &Item<'a>) {
    let methods = |owner: &Item<'a>, is_wanted: &dyn Fn(Definition) -> bool| {
        let api = owner.scope.api;
        let traits = with_supertraits(api, owner.node, |_| true).into_iter();
        let entered =
            traits.filter(|&it| is_wanted(it)).map(|it| bounds::enter(&scope::Scope::new(api).item(it), usize::MAX));
        let is_callable = |it: &Item| it.node.child(SELF_PARAMETER).is_some() && !needs_secret(api, it.node);
        entered.flat_map(|holder| holder.members()).filter(is_callable).collect::<Vec<_>>()
    };
    let is_unnamed = |found: Definition| {
        key(found) != key(old.node) && !old.scope.api.is_promised(found) && !attributes::is_hidden(found)
    };
    let olds = methods(old, &is_unnamed);
    if olds.is_empty() {
        return;
    }
    for (name, [before, after]) in members([olds, methods(new, &|_| true)]) {
        let check = &mut check.member(name);
        match (before.first(), after.first()) {
            (Some(was), None) => check.report(&kinds::MEMBER_REMOVED, &was.node, "no longer comes from a supertrait"),
            _ => alternatives(check, &before, &after, declaration),
        }
    }
}

/// Whether a member is hidden, or has in it a type or trait that clients cannot name.
fn needs_secret<'a>(api: &'a Api<'a>, member: Definition<'a>) -> bool {
    attributes::is_hidden(member) || member.subtree().flat_map(|it| api.resolve(it)).any(|it| is_secret(api, it))
}

fn is_secret(api: &Api, item: Definition) -> bool {
    item.kind() != TYPE_ALIAS && !api.is_promised(item)
}

fn is_required(member: Definition) -> bool {
    member.bits() & bit::VALUED == 0
}

fn member<'a>(check: &mut Check, old: &Item<'a>, new: &Item<'a>, is_open: bool) {
    match (is_required(old.node), is_required(new.node)) {
        (false, true) if is_open => check.report(&kinds::REQUIRED_MEMBER_ADDED, &new.node, "no longer has a default"),
        (true, false) if is_open => check.report(&kinds::WIDENED, &new.node, "has a default now"),
        _ => {}
    }
    match (old.node.kind(), new.node.kind()) {
        (METHOD | FUNCTION, METHOD | FUNCTION) if is_open => {
            attributes::compare(check, old.node, new.node);
            functions::compare(check, old, new, Clients::Implement);
        }
        (TYPE_ALIAS, TYPE_ALIAS) => {
            let (old, new) = &bounds::parameters(check, old, new);
            let promised = [old, new].map(|side| {
                let mut bounds = Bounds::new();
                side.scope.add_parameter(&mut bounds, &Type::Parameter(u32::MAX), side.node.text(), side.node);
                bounds
            });
            promises(check, promised, new.node, is_open);
        }
        _ => declaration(check, old, new),
    }
}

/// Compares bounds that callers rely on and that implementations must meet.
fn promises(check: &mut Check, [before, after]: [Bounds; 2], at: Definition, is_open: bool) {
    if let Some(bound) = bounds::unmet(&before, &Substitution::default(), &after) {
        check.report(&kinds::BASE_REMOVED, &at, format!("no longer promises {bound}"));
    }
    if let Some(bound) = bounds::unmet(&after, &Substitution::default(), &before) {
        let kind = if is_open { &kinds::GENERICS_CHANGED } else { &kinds::WIDENED };
        check.report(kind, &at, format!("now requires {bound} of its implementations"));
    }
}

/// A trait's supertraits. One that clients cannot name matters only for those that it implies.
fn supertraits(item: &Item) -> Bounds {
    let (api, mut bounds) = (item.scope.api, item.scope.bounds_of(item.node));
    bounds.retain(|(subject, _), _| *subject == IMPLEMENTER);
    item.scope.add_bounds(&mut bounds, &IMPLEMENTER, "Self", item.node);
    for unnamed in self_bounds(item.node).flat_map(|bound| api.resolve(bound)).filter(|&found| !api.is_promised(found))
    {
        bounds.retain(|(_, bound), _| name(bound) != api.identity(unnamed));
        bounds::enter(&scope::Scope::new(api).item(unnamed), usize::MAX).scope.add_bounds(
            &mut bounds,
            &IMPLEMENTER,
            "Self",
            unnamed,
        );
    }
    bounds
}

/// The paths of the bounds that a trait or a method puts on `Self`.
fn self_bounds(item: Definition<'_>) -> impl Iterator<Item = Definition<'_>> {
    let predicates = item.child(WHERE).into_iter().flat_map(|clause| clause.children());
    let holders = predicates
        .filter(|predicate| predicate.child(SELF_TYPE).is_some())
        .chain(Some(item).filter(|item| item.kind() == TRAIT));
    holders.filter_map(|holder| holder.child(BOUNDS)).flat_map(|list| list.children()).map(head)
}

/// Whether an implementation would have to name something that clients cannot, or is there for every type already.
pub fn is_sealed(item: &Item) -> bool {
    let is_plain = item.node.child(GENERICS).is_none();
    let covers_all = |&block: &Definition| {
        let [(name, _)] = syntax::parameters(block).collect::<Vec<_>>()[..] else { return false };
        let mut scope = scope::Scope::new(item.scope.api);
        scope.names.push((name, IMPLEMENTER));
        let written: Vec<Type> = written_types(block).map(|part| scope.read(part)).collect();
        written == [Type::Named(item.scope.api.identity(item.node)), IMPLEMENTER]
            && presence::of(item).implies(&item.scope.api.presence(block))
            && bounds::unmet(&scope.bounds_of(block), &Substitution::default(), &supertraits(item)).is_none()
    };
    is_closed(item.scope.api, item.node) || (is_plain && item.scope.api.impls(item.node).iter().any(covers_all))
}

/// A trait, and those of its supertraits at any depth that pass a test and are reached through such.
fn with_supertraits<'a>(
    api: &'a Api<'a>,
    item: Definition<'a>,
    is_followed: impl Fn(Definition<'a>) -> bool,
) -> Vec<Definition<'a>> {
    let (mut all, mut seen, mut next) = (vec![item], HashSet::from_iter([key(item)]), 0);
    while let Some(&current) = all.get(next) {
        let found = self_bounds(current).flat_map(|bound| api.resolve(bound));
        all.extend(found.filter(|&it| seen.insert(key(it)) && is_followed(it)));
        next += 1;
    }
    all
}

/// Whether a trait or a supertrait asks for something that clients cannot name.
fn is_closed<'a>(api: &'a Api<'a>, item: Definition<'a>) -> bool {
    let seals = |found: Definition<'a>| {
        let members = scope::Scope::new(api).item(found).members();
        is_secret(api, found) || members.iter().any(|it| is_required(it.node) && needs_secret(api, it.node))
    };
    // A blanket impl lets clients meet a supertrait that they cannot name.
    let is_blanket = |block: &Definition| {
        let own = written_type(*block).map(|own| own.text());
        syntax::parameters(*block).any(|(name, _)| Some(name) == own)
    };
    with_supertraits(api, item, |found| !api.impls(found).iter().any(is_blanket)).into_iter().any(seals)
}

fn is_dyn_compatible<'a>(api: &'a Api<'a>, item: Definition<'a>) -> bool {
    with_supertraits(api, item, |_| true).into_iter().all(|found| allows_dyn(api, found))
}

/// Whether a trait's own members and its supertraits from outside the tree let it be a trait object.
fn allows_dyn<'a>(api: &'a Api<'a>, item: Definition<'a>) -> bool {
    let allows = |bound: Definition| !NOT_DYN.contains(&bound.text()) || !api.resolve(bound).is_empty();
    let is_dispatched = |member: Definition| {
        let types = member.children().filter(|part| matches!(part.kind(), PARAMETER | RETURNS)).flat_map(written_types);
        let is_in_path = |part: Definition| part.parent().is_some_and(|outer| matches!(outer.kind(), PATH | QUALIFIED));
        let is_static = |part: Definition| part.kind() == IMPL_TYPE || (part.kind() == SELF_TYPE && !is_in_path(part));
        member.child(SELF_PARAMETER).is_some()
            && (member.bits() & bit::ASYNC == 0 || attributes::has(item, "async_trait"))
            && syntax::parameters(member).all(|(name, _)| name.starts_with('\''))
            && !types.flat_map(|written| written.subtree()).any(is_static)
    };
    let fits = |member: Definition| match member.kind() {
        _ if self_bounds(member).any(|bound| bound.text() == "Sized") => true,
        GLOBAL => false,
        TYPE_ALIAS => member.child(GENERICS).is_none(),
        _ => is_dispatched(member),
    };
    self_bounds(item).all(allows) && scope::Scope::new(api).item(item).members().iter().all(|member| fits(member.node))
}
