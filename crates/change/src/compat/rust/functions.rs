//! Functions and methods.

use canontra_lang_rust::kinds::*;

use super::bounds::{self, Bounds};
use super::lifetimes::{self, Borrows};
use super::scope::Item;
use super::syntax::{self, written_type};
use super::types::{Substitution, contains, is, name, parts, reference, substitute, unify, unit};
use super::{associated, attributes, implied};
use crate::compat::side::Definition;
use crate::compat::types::Type;
use crate::compat::{Check, recounted};
use crate::{Level, kinds};

/// The number of a function's first type parameter. Those of its impl or trait are lower.
const FIRST: u32 = 1000;

/// Owners and what they deref to.
const DEREFS: [(&str, &str); 4] = [("String", "str"), ("PathBuf", "Path"), ("OsString", "OsStr"), ("CString", "CStr")];

/// What clients may do with a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clients {
    Call,
    /// They also write their own, so its signature can vary neither way.
    Implement,
}

struct Signature<'a> {
    node: Definition<'a>,
    /// The receiver and the parameters, with types that have no lifetimes.
    inputs: Vec<(Definition<'a>, Type)>,
    output: Type,
    borrows: Borrows,
    bounds: Bounds,
    associated: Vec<associated::Use<'a>>,
    /// How many type parameters a caller may spell out, and how many there are with the `impl Trait`s.
    named: u32,
    total: u32,
}

impl<'a> Signature<'a> {
    fn of(function: &Item<'a>, result: Option<Definition<'a>>) -> Signature<'a> {
        let Item { node, mut scope } = function.clone();
        let mut next = FIRST;
        let mut fresh = || {
            next += 1;
            Type::Parameter(next - 1)
        };
        for (name, _) in syntax::parameters(node) {
            scope.names.push((name, if name.starts_with('\'') { Type::Named(name.to_owned()) } else { fresh() }));
        }
        let inputs: Vec<Definition> =
            node.children().filter(|part| matches!(part.kind(), SELF_PARAMETER | PARAMETER)).collect();
        let anonymous: Vec<Definition> =
            inputs.iter().flat_map(Definition::subtree).filter(|part| part.kind() == IMPL_TYPE).collect();
        scope.anonymous = anonymous.iter().map(|part| (part.node, fresh())).collect();
        // Clients are handed the arguments of a closure that they supply.
        let header = node.children().filter(|part| part.kind() != BODY).flat_map(|part| part.subtree());
        header.filter(|part| matches!(part.kind(), INPUTS | FUNCTION_TYPE)).for_each(|part| scope.hand_out(part));
        let mut bounds = scope.bounds_of(node);
        for (&part, (_, subject)) in anonymous.iter().zip(&scope.anonymous) {
            scope.add_parameter(&mut bounds, subject, "_", part);
        }
        for (entry, text) in &scope.bounds {
            let known = bounds.entry(entry.clone()).or_default();
            *known = known.take().or(text.clone());
        }
        let input_type = |&input: &Definition| match written_type(input).filter(|last| last.kind() != ARGUMENT) {
            Some(written) => scope.read(written),
            None if input.bits() & bit::BORROWED == 0 => scope.named("Self").unwrap_or(Type::Placeholder),
            None => {
                let lifetime = input.child(LIFETIME).map_or_else(lifetimes::elided, |found| scope.read(found));
                reference(input.bits(), lifetime, scope.named("Self").unwrap_or(Type::Placeholder))
            }
        };
        let (types, input_lifetimes): (Vec<Type>, _) =
            inputs.iter().map(|input| lifetimes::split(&input_type(input))).unzip();
        let (output, output_lifetimes) = lifetimes::split(&result.map_or_else(unit, |written| scope.output(written)));
        let is_self_borrowed =
            node.child(SELF_PARAMETER).is_some() && contains(&types[0], &|part| is(part, REFERENCE_TYPE));
        let is_mutable = types.iter().map(|it| is(it, REFERENCE_TYPE) && !is_shared(it)).collect();
        let borrows = Borrows { inputs: input_lifetimes, output: output_lifetimes, is_mutable, is_self_borrowed };
        let associated = associated::uses(&scope, inputs.iter().copied().chain(returned(node)));
        let (inputs, total) = (inputs.into_iter().zip(types).collect(), next - FIRST);
        Signature { node, inputs, output, borrows, bounds, associated, named: total - anonymous.len() as u32, total }
    }
}

fn returned(function: Definition<'_>) -> Option<Definition<'_>> {
    function.child(RETURNS)?.children().next()
}

/// The `T` of a function that returns `impl Future<Output = T>`, and whether that has more bounds.
fn awaited(function: Definition<'_>) -> Option<(Definition<'_>, bool)> {
    let bounds =
        returned(function).filter(|it| it.kind() == IMPL_TYPE && function.bits() & bit::ASYNC == 0)?.child(BOUNDS)?;
    let future = bounds.children().find(|&bound| syntax::head(bound).text() == "Future")?;
    Some((future.child(CONSTRAINT)?.children().last()?, bounds.children().count() > 1))
}

pub fn compare(check: &mut Check, old: &Item, new: &Item, clients: Clients) {
    let mut findings = check.trial(|check| {
        // An `async fn` may be written out.
        let future = awaited(new.node).filter(|_| old.node.bits() & bit::ASYNC != 0);
        modifiers(check, old.node, new.node, new.node.bits() | future.map_or(0, |_| bit::ASYNC));
        if let Some((_, true)) = future {
            check.report(&kinds::WIDENED, &new.node, "promises more of its future");
        }
        // A new impl may be for more types than the old one was.
        let mut values = Substitution::default();
        let headers = old.scope.header.as_ref().zip(new.scope.header.as_ref());
        if headers.is_some_and(|(was, is)| !unify(is, was, 0, &mut values)) {
            return check.report(&kinds::GENERICS_CHANGED, &new.node, "is no longer there for the same type arguments");
        }
        if headers.is_some_and(|(was, is)| was != is) {
            check.report(&kinds::WIDENED, &new.node, "is now there for more type arguments");
        }
        let result = future.map(|(output, _)| output).or(returned(new.node));
        let (mut before, after) = (Signature::of(old, returned(old.node)), Signature::of(new, result));
        associated::compare(check, &before.associated, &after.associated);
        if before.bounds.keys().ne(after.bounds.keys()) {
            implied::add_implemented(new, &after.bounds, &mut before.bounds);
            let retyped = before.inputs.iter().zip(&after.inputs).filter(|(was, is)| was.1 != is.1);
            retyped.for_each(|(was, _)| implied::add_own_traits(new, &was.1, &mut before.bounds));
        }
        signatures(check, before, after, values);
    });
    for finding in findings
        .iter_mut()
        .filter(|finding| clients == Clients::Implement && finding.change.kind.level < Level::Breaking)
    {
        finding.change.kind = &kinds::TYPE_CHANGED;
        finding.change.message += ", so clients' implementations no longer match";
    }
    check.findings.extend(findings);
}

fn modifiers(check: &mut Check, old: Definition, new: Definition, new_bits: u32) {
    let (gained, lost) = (new_bits & !old.bits(), old.bits() & !new_bits);
    // Each modifier, and whether callers can bear its coming and its going.
    for (modifier, word, may_come, may_go) in [
        (bit::CONST, "const", true, false),
        (bit::UNSAFE, "unsafe", false, true),
        (bit::SAFE, "safe", true, false),
        (bit::ASYNC, "async", false, false),
    ] {
        for (bits, tense, is_compatible) in [(gained, "now", may_come), (lost, "no longer", may_go)] {
            if bits & modifier != 0 {
                let kind = if is_compatible { &kinds::WIDENED } else { &kinds::MODIFIER_CHANGED };
                check.report(kind, &new, format!("is {tense} `{word}`"));
            }
        }
    }
    let [was, is] = [old, new]
        .map(|function| function.child(ABI).and_then(|abi| abi.children().next()).map_or("Rust", |abi| abi.text()));
    if was != is {
        check.report(&kinds::MODIFIER_CHANGED, &new, format!("has the ABI `{is}`, which was `{was}`"));
    }
    attributes::compare_linking(check, old, new);
}

/// `values` has what the new version's parameters must be for a call to be an old one.
fn signatures(check: &mut Check, mut old: Signature, mut new: Signature, mut values: Substitution) {
    let at = new.node;
    match [&old, &new].map(|side| side.node.child(SELF_PARAMETER).is_some()) {
        [true, false] => return check.report(&kinds::PARAMETER_REMOVED, &at, "no longer takes `self`"),
        [false, true] if old.inputs.len() == new.inputs.len() => {
            check.report(&kinds::WIDENED, &at, "can now be called as a method")
        }
        _ => {}
    }
    if old.inputs.len() != new.inputs.len() {
        let kind =
            if new.inputs.len() > old.inputs.len() { &kinds::PARAMETER_ADDED } else { &kinds::PARAMETER_REMOVED };
        return check.report(kind, &at, recounted("parameter", old.inputs.len(), new.inputs.len()));
    }
    if old.named != 0 && old.named != new.named {
        let message = recounted("named type parameter", old.named as usize, new.named as usize);
        return check.report(&kinds::GENERICS_CHANGED, &at, message);
    }
    values.extend((FIRST..FIRST + old.named).map(|number| (number, Type::Parameter(number))));
    // The concrete types that are known to serve for an `impl Trait` hide no lifetime.
    if [&old, &new].map(|side| contains(&side.output, &|part| is(part, IMPL_TYPE))) == [true, false] {
        let count = new.borrows.output.len().max(old.borrows.output.len());
        new.borrows.output.resize(count, lifetimes::STATIC.to_owned());
    }
    old.borrows.pad(&new.borrows);
    new.borrows.pad(&old.borrows);
    let reported = check.findings.len();
    for (place, ((was, before), (is, after))) in old.inputs.iter().zip(&new.inputs).enumerate() {
        let fits = unify(after, before, FIRST, &mut values) || substitute(after, &values) == *before;
        let (kind, verb) = match () {
            _ if !(fits || coerces(before, after)) || !new.borrows.asks_no_more(&old.borrows, place) => {
                (&kinds::PARAMETER_TYPE_CHANGED, "takes")
            }
            _ if before != after || !old.borrows.asks_no_more(&new.borrows, place) => {
                (&kinds::WIDENED, "accepts more with")
            }
            _ => continue,
        };
        check.report(kind, is, format!("{verb} {}", is.in_place_of(was)));
    }
    result(check, &old, &new, &values);
    if check.findings[reported..].iter().any(|finding| finding.change.kind.level == Level::Breaking) {
        return;
    }
    bounds::settle(&new.bounds, &old.bounds, FIRST, &mut values);
    if (FIRST..FIRST + new.total).any(|number| !values.contains_key(&number)) {
        check.report(&kinds::GENERICS_CHANGED, &at, "has a new type parameter that its arguments do not settle");
    } else if values.iter().all(|(&number, value)| *value == Type::Parameter(number)) {
        bounds::compare(check, &old.bounds, &new.bounds, at);
        if old.named != new.named && check.findings.len() == reported {
            check.report(&kinds::WIDENED, &at, "has type parameters that callers can spell out now");
        }
    } else if let Some(bound) = bounds::unmet(&new.bounds, &values, &old.bounds) {
        check.report(
            &kinds::GENERICS_CHANGED,
            &at,
            format!("requires {bound}, which old arguments cannot be shown to meet"),
        );
    }
}

fn result(check: &mut Check, old: &Signature, new: &Signature, values: &Substitution) {
    let (before, after) = (&old.output, &substitute(&new.output, values));
    let kind = match () {
        _ if !serves(after, before, &old.bounds) || !new.borrows.lasts_as_long(&old.borrows) => {
            &kinds::RETURN_TYPE_CHANGED
        }
        _ if before != after || !old.borrows.lasts_as_long(&new.borrows) => &kinds::WIDENED,
        _ => return,
    };
    let message = match (returned(old.node), returned(new.node)) {
        (Some(was), Some(is)) if before == after && was.quote() == is.quote() => {
            format!("returns {}, which borrows from other arguments now", is.quote())
        }
        (Some(was), Some(is)) => format!("returns {}", is.in_place_of(&was)),
        (None, Some(is)) => format!("returns {}, where it returned nothing", is.quote()),
        (was, None) => format!("no longer returns {}", was.map(|was| was.quote()).unwrap_or_default()),
    };
    check.report(kind, &new.node, message);
}

/// Whether a result gives all that another did: the same type, or one with all the traits of an `impl Trait`.
fn serves(after: &Type, before: &Type, known: &Bounds) -> bool {
    match (parts(after), parts(before)) {
        _ if after == before => true,
        (_, cases) if is(before, ALTERNATIVES) => cases.iter().all(|case| serves(after, &parts(case)[0], known)),
        ([inner], [other]) if is_shared(after) && is_shared(before) => serves(inner, other, known),
        ([traits], [others]) if is(after, IMPL_TYPE) && is(before, IMPL_TYPE) => {
            bounds::implies(parts(traits), parts(others))
        }
        (_, [traits]) if is(before, IMPL_TYPE) && !is(after, IMPL_TYPE) => {
            parts(traits).iter().all(|bound| bounds::holds(after, bound, known))
        }
        _ => false,
    }
}

fn is_shared(found: &Type) -> bool {
    matches!(found, Type::Node { bits: 0, .. }) && is(found, REFERENCE_TYPE)
}

/// Whether the compiler turns an argument of one pointer type into another.
fn coerces(from: &Type, to: &Type) -> bool {
    let (Type::Node { bits: had, .. }, Type::Node { bits: wanted, .. }) = (from, to) else { return false };
    let ([source], [target]) = (parts(from), parts(to)) else { return false };
    let is_pointer = |found: &Type| matches!(name(found), "Box" | "Rc" | "Arc");
    if is_pointer(from) && name(from) == name(to) {
        return drops_auto_traits(source, target);
    }
    let is_list = name(source) == "Vec" || is(source, ARRAY_TYPE);
    is(from, REFERENCE_TYPE)
        && is(to, REFERENCE_TYPE)
        && wanted & !had == 0
        && (source == target
            || drops_auto_traits(source, target)
            || DEREFS.contains(&(name(source), name(target)))
            || (is_list && is(target, SLICE_TYPE) && parts(source).first() == parts(target).first())
            || (name(source) == "Box" && parts(source).first() == Some(target)))
}

/// Whether one `dyn` type is another less `Send` or `Sync`.
fn drops_auto_traits(source: &Type, target: &Type) -> bool {
    let ([had], [wanted]) = (parts(source), parts(target)) else { return false };
    is(source, DYN_TYPE)
        && is(target, DYN_TYPE)
        && parts(wanted).iter().all(|bound| parts(had).contains(bound))
        && parts(had).iter().all(|bound| parts(wanted).contains(bound) || matches!(name(bound), "Send" | "Sync"))
}
