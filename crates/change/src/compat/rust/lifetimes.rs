//! Lifetimes, which are compared apart from the types that they stand in.
//!
//! A lifetime is a named type: `'static`, `'_`, `'0` and up for an impl's or a type's, and a function's own by
//! the name that it is given.

use std::collections::BTreeSet;

use canontra_lang_rust::kinds::*;

use super::types::{applied, is, map, name, node, parts};
use crate::compat::types::Type;

pub const STATIC: &str = "'static";
const ELIDED: &str = "'_";

pub fn elided() -> Type {
    Type::Named(ELIDED.to_owned())
}

/// The lifetime of an impl or a type at a position.
pub fn outer(position: usize) -> Type {
    Type::Named(format!("'{position}"))
}

pub fn is_lifetime(found: &Type) -> bool {
    name(found).starts_with('\'')
}

/// Whether each call chooses it.
pub fn is_free(lifetime: &str) -> bool {
    lifetime != STATIC && !lifetime[1..].starts_with(|first: char| first.is_ascii_digit())
}

/// A type without its lifetimes, and those in order. The signature of a function in it stays whole.
pub fn split(found: &Type) -> (Type, Vec<String>) {
    let mut lifetimes = Vec::new();
    (erase(found, false, &mut lifetimes), lifetimes)
}

fn erase(found: &Type, is_borrowed: bool, lifetimes: &mut Vec<String>) -> Type {
    let Type::Node { kind, text, bits, .. } = found else { return found.clone() };
    if is(found, INPUTS) || is(found, RETURNS) || is(found, FUNCTION_TYPE) {
        return found.clone();
    }
    let is_object = is(found, DYN_TYPE) || is(found, IMPL_TYPE);
    let inner = if is_object { parts(found).first().map_or(&[][..], parts) } else { parts(found) };
    let inner = inner.iter().flat_map(|part| if is(part, CAPTURES) { parts(part) } else { std::slice::from_ref(part) });
    let (own, others): (Vec<&Type>, Vec<&Type>) = inner.partition(|part| is_lifetime(part));
    lifetimes.extend(own.iter().map(|lifetime| name(lifetime).to_owned()));
    if is_object && own.is_empty() {
        let implied = lifetimes.last().filter(|_| is_borrowed).map_or(STATIC, String::as_str);
        lifetimes.push(implied.to_owned());
    }
    // What is left of a `use<…>` is type parameters, which are no bounds.
    let others = others.into_iter().filter(|part| !is_object || !matches!(part, Type::Parameter(_)));
    let parts: Vec<Type> = others.map(|part| erase(part, is(found, REFERENCE_TYPE), lifetimes)).collect();
    match () {
        _ if is(found, APPLIED) => applied(name(found).to_owned(), parts),
        _ if is_object => node(canontra_ir::Kind(*kind), "", vec![node(BOUNDS, "", parts)]),
        _ => Type::Node { kind: *kind, text: text.clone(), bits: *bits, parts },
    }
}

/// A field's type, with the lifetimes that may be left out of it written.
pub fn spelled_out(found: Type) -> Type {
    let (erased, lifetimes) = split(&found);
    node(TUPLE_TYPE, "", lifetimes.into_iter().map(Type::Named).chain([erased]).collect())
}

/// An impl's header with a number for each lifetime, and the names that had those.
pub fn number(header: &Type) -> (Type, Vec<(String, Type)>) {
    let mut numbers: Vec<(String, Type)> = Vec::new();
    let numbered = map(header, &mut |part| {
        let lifetime = Some(name(part)).filter(|&lifetime| is_lifetime(part) && lifetime != STATIC)?;
        let known =
            numbers.iter().find(|(known, _)| known == lifetime && lifetime != ELIDED).map(|(_, number)| number.clone());
        numbers.push((lifetime.to_owned(), known.unwrap_or(outer(numbers.len()))));
        numbers.last().map(|(_, number)| number.clone())
    });
    (numbered, numbers)
}

/// The lifetimes in a function's types.
pub struct Borrows {
    pub inputs: Vec<Vec<String>>,
    pub output: Vec<String>,
    /// By input: whether it is a `&mut`, so that the lifetimes inside it cannot be shortened.
    pub is_mutable: Vec<bool>,
    /// The first input is `&self` or the like.
    pub is_self_borrowed: bool,
}

/// How much longer a result's lifetime could be: the inputs and outer lifetimes that bound it.
type Limits = BTreeSet<String>;

impl Borrows {
    /// A foreign type's path may leave its lifetimes out, and then the other version shows how many there are.
    pub fn pad(&mut self, other: &Borrows) {
        let own = self.inputs.iter_mut().chain([&mut self.output]);
        for (own, other) in own.zip(other.inputs.iter().chain([&other.output])) {
            own.resize(own.len().max(other.len()), ELIDED.to_owned());
        }
    }

    /// Whether callers must meet no demand here that they did not in `other`.
    pub fn asks_no_more(&self, other: &Borrows, input: usize) -> bool {
        let (own, others) = (&self.inputs[input], &other.inputs[input]);
        let is_fixed = |place: usize| place > 0 && self.is_mutable[input];
        own.iter().zip(others).enumerate().all(|(place, (own, others))| {
            let is_tied_anew = is_fixed(place) && is_free(own) && !self.sharers(own).is_subset(&other.sharers(others));
            (own == others || is_free(own) || others == STATIC) && !is_tied_anew
        })
    }

    /// The places of the inputs that have a lifetime, if there are several.
    fn sharers(&self, lifetime: &str) -> BTreeSet<(usize, usize)> {
        let all = self
            .inputs
            .iter()
            .enumerate()
            .flat_map(|(input, all)| all.iter().zip(0..).map(move |(it, place)| (it, input, place)));
        let found: BTreeSet<_> =
            all.filter(|it| it.0 == lifetime && lifetime != ELIDED).map(|it| (it.1, it.2)).collect();
        if found.len() > 1 { found } else { BTreeSet::new() }
    }

    /// Whether the result borrows from nothing that it did not in `other`.
    pub fn lasts_as_long(&self, other: &Borrows) -> bool {
        self.output.iter().zip(&other.output).all(|(own, others)| {
            let limits = other.limits(others);
            // The lifetimes in a type outlive any borrow of it.
            let outlives = |limit: &String| {
                self.is_self_borrowed && limits.contains("0.0") && self.inputs[0].iter().skip(1).any(|it| it == limit)
            };
            self.limits(own).difference(&limits).all(outlives)
        })
    }

    fn limits(&self, lifetime: &str) -> Limits {
        let is_source = |input: usize, place: usize, found: &str| match lifetime {
            ELIDED if self.is_self_borrowed => (input, place) == (0, 0),
            ELIDED => true,
            _ => found == lifetime,
        };
        let mut limits = Limits::from_iter((!is_free(lifetime)).then(|| lifetime.to_owned()));
        for (input, lifetimes) in self.inputs.iter().enumerate().filter(|_| is_free(lifetime)) {
            let sources = lifetimes.iter().enumerate().filter(|(place, found)| is_source(input, *place, found));
            limits.extend(
                sources.map(|(place, found)| if is_free(found) { format!("{input}.{place}") } else { found.clone() }),
            );
        }
        limits.remove(STATIC);
        limits
    }
}
