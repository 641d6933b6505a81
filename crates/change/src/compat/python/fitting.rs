//! Which types fit which.

use std::cell::Cell;

use canontra_lang_python::kinds::*;

use super::classes::{Class, base_class, bases};
use super::generics::{VARIABLE_HEAD, variables};
use super::standard;
use super::subtyping::{Types, Variance, head};
use super::written::named;
use crate::compat::types::Type;

/// A type does not fit if it takes more steps to show. A class may name itself in its bases, and each invariant
/// argument is compared both ways.
const MOST_STEPS: u32 = 10_000;

impl Types<'_> {
    /// Whether a value of one type may stand wherever another is wanted.
    pub fn fits(&self, given: &Type, wanted: &Type) -> bool {
        Proof { types: self, steps_left: Cell::new(MOST_STEPS) }.fits(given, wanted)
    }
}

struct Proof<'t, 's> {
    types: &'t Types<'s>,
    steps_left: Cell<u32>,
}

impl Proof<'_, '_> {
    fn fits(&self, given: &Type, wanted: &Type) -> bool {
        let Some(left) = self.steps_left.get().checked_sub(1) else { return false };
        self.steps_left.set(left);
        let (whole, wanted) = (wanted, wanted.members());
        given.members().iter().all(|given| {
            let is_bounded = || matches!(head(given), (VARIABLE_HEAD, [bound, _]) if self.fits(bound, whole));
            wanted.binary_search(given).is_ok() || wanted.iter().any(|it| self.fits_member(given, it)) || is_bounded()
        })
    }

    fn fits_member(&self, given: &Type, wanted: &Type) -> bool {
        let ((name, arguments), (base, limits)) = (head(given), head(wanted));
        // `Any` takes everything. Where it was given, a narrower type is a new demand.
        if given == wanted || matches!(base, "Any" | "object") || matches!(name, "Never" | "NoReturn") {
            return true;
        }
        if let Some(literal) = literal_class(given) {
            return self.types.is_base(literal, base) && limits.is_empty();
        }
        match (name, arguments) {
            ("", _) => return false,
            (VARIABLE_HEAD, _) if base != VARIABLE_HEAD => return false,
            (VARIABLE_HEAD, [bound, name]) => return limits.last() == Some(name) && self.fits(bound, &limits[0]),
            // Calling a class gives an instance. What that call takes is not compared.
            ("type", [instance]) if base == "Callable" => {
                return limits.last().is_none_or(|it| self.fits(instance, it));
            }
            _ if !self.types.is_base(name, base) => return false,
            _ => {}
        }
        let is_open = |list: &[Type]| list.iter().all(|item| head(item).0 == "Any");
        let is_ellipsis = |item: &Type| matches!(item, Type::Node { kind, .. } if *kind == ELLIPSIS.0);
        match (base, arguments, limits) {
            _ if is_open(limits) || (arguments.is_empty() && name == base) => true,
            ("Callable", [takes, gives], [given_arguments, result]) => {
                let takes_them = match (takes, given_arguments) {
                    (Type::Node { parts: takes, .. }, Type::Node { parts: given, .. })
                        if takes.len() == given.len() =>
                    {
                        given.iter().zip(takes).all(|(given, taken)| self.fits(given, taken))
                    }
                    _ => takes == given_arguments,
                };
                (takes_them || is_ellipsis(takes) || is_ellipsis(given_arguments)) && self.fits(gives, result)
            }
            (_, items, [item] | [item, _])
                if name == "tuple" && (base != "tuple" || limits.last().is_some_and(is_ellipsis)) =>
            {
                items.iter().all(|own| is_ellipsis(own) || self.fits(own, item))
            }
            (_, [], [item]) if let Some(own) = standard::item(name) => self.fits(&named(own), item),
            (_, [], _) if self.applied_bases(name).iter().any(|own| self.fits_member(own, wanted)) => true,
            ("IO", [], [item]) if name != "IO" => {
                head(item).0 == if self.types.is_base(name, "TextIO") { "str" } else { "bytes" }
            }
            // A collection with no arguments holds `Any`.
            (_, [], _) if matches!(name, "list" | "set" | "frozenset" | "dict" | "deque") => true,
            _ if arguments.len() < limits.len() || (name == base && arguments.len() != limits.len()) => false,
            _ => arguments.iter().zip(limits).enumerate().all(|(place, (own, limit))| {
                let variance = self.variance(base, place);
                [own, limit].iter().any(|it| head(it).0 == "Any")
                    || ((variance == Variance::Contravariant || self.fits(own, limit))
                        && (variance == Variance::Covariant || self.fits(limit, own)))
            }),
        }
    }

    /// The generic bases from outside the tree that a class of the tree has, with their arguments.
    fn applied_bases(&self, name: &str) -> Vec<Type> {
        let line = self.types.class(name).into_iter().flat_map(|class| Class::without_members(class).line);
        let foreign = line.flat_map(bases).filter(|&base| base.kind() == SUBSCRIPT && base_class(base).is_none());
        foreign.map(|base| self.types.read(base)).filter(|base| !head(base).1.is_empty()).collect()
    }

    fn variance(&self, name: &str, place: usize) -> Variance {
        let Some(class) = self.types.class(name) else { return standard::variance(name, place) };
        variables(class).get(place).and_then(|variable| variable.variance).unwrap_or(Variance::Invariant)
    }
}

fn literal_class(written: &Type) -> Option<&'static str> {
    let Type::Node { kind, .. } = written else { return None };
    let classes = [
        (STRING, "LiteralString"),
        (BYTES, "bytes"),
        (INTEGER, "int"),
        (UNARY, "int"),
        (TRUE, "bool"),
        (FALSE, "bool"),
    ];
    classes.into_iter().find(|(literal, _)| literal.0 == *kind).map(|(_, class)| class)
}
