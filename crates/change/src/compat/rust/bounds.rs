//! Generic parameters and their bounds. A bound means the same inline, in a `where` and in an `impl Trait`.

use std::collections::BTreeMap;

use canontra_lang_rust::kinds::*;

use super::api::{Key, key};
use super::scope::{Item, Scope};
use super::syntax::{self, default, head, written_types};
use super::types::{self, Substitution, applied, contains, is, name, parts, substitute};
use super::{impls, lifetimes};
use crate::compat::Check;
use crate::compat::side::Definition;
use crate::compat::types::Type;
use crate::kinds;

/// Stands for the type that implements a trait.
pub const IMPLEMENTER: Type = Type::Parameter(999);

/// Supertraits are followed this far, which also ends a cycle.
const MOST_DEPTH: u32 = 5;

const SUPERTRAITS: [(&str, &[&str]); 10] = [
    ("Copy", &["Clone"]),
    ("Eq", &["PartialEq"]),
    ("PartialOrd", &["PartialEq"]),
    ("Ord", &["Eq", "PartialOrd", "PartialEq"]),
    ("Fn", &["FnMut", "FnOnce"]),
    ("FnMut", &["FnOnce"]),
    ("error::Error", &["Debug", "Display"]),
    ("ExactSizeIterator", &["Iterator"]),
    ("DoubleEndedIterator", &["Iterator"]),
    ("BufRead", &["Read"]),
];

/// Standard traits that only a sized type can have.
const SIZED: [&str; 3] = ["Clone", "Default", "FromStr"];

const SCALARS: [&str; 14] =
    ["u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "bool", "char"];

/// What scalars and `String` implement.
const COMMON_TRAITS: [&str; 14] = [
    "Clone",
    "Debug",
    "Display",
    "ToString",
    "Default",
    "PartialEq",
    "Eq",
    "PartialOrd",
    "Ord",
    "Hash",
    "Send",
    "Sync",
    "Unpin",
    "'static",
];

/// Each type and a bound on it, with that as it is written. One that only follows from others has no text.
pub type Bounds = BTreeMap<(Type, Type), Option<String>>;

impl<'a> Scope<'a> {
    /// The bounds in a declaration's parameters and `where`.
    pub fn bounds_of(&self, item: Definition) -> Bounds {
        let mut bounds = Bounds::new();
        for (name, parameter) in syntax::parameters(item) {
            let Some(subject) = self.named(name) else { continue };
            if parameter.bits() & bit::CONST != 0 {
                let kind =
                    written_types(parameter).next().map(|kind| ((subject, self.read(kind)), Some(parameter.quote())));
                bounds.extend(kind);
            } else {
                self.add_parameter(&mut bounds, &subject, name, parameter);
            }
        }
        for predicate in item.child(WHERE).into_iter().flat_map(|clause| clause.children()) {
            if let Some(subject) = written_types(predicate).next() {
                self.add_bounds(&mut bounds, &self.read(subject), subject.quote().trim_matches('`'), predicate);
            }
        }
        // One with no parameter in it holds, or the declaration would not compile.
        let is_generic = |part: &Type| matches!(part, Type::Parameter(_)) || lifetimes::is_lifetime(part);
        bounds.retain(|(subject, bound), _| {
            contains(subject, &is_generic) || contains(bound, &|part| matches!(part, Type::Parameter(_)))
        });
        bounds
    }

    /// Adds the bounds of a type parameter, which is `Sized` unless it says otherwise.
    pub fn add_parameter(&self, bounds: &mut Bounds, subject: &Type, written: &str, holder: Definition) {
        if !lifetimes::is_lifetime(subject) {
            bounds.insert((subject.clone(), Type::Named("Sized".to_owned())), Some(format!("`{written}: Sized`")));
        }
        self.add_bounds(bounds, subject, written, holder);
    }

    /// Adds the bounds that a node lists.
    pub fn add_bounds(&self, bounds: &mut Bounds, subject: &Type, written: &str, holder: Definition) {
        let mut depths = BTreeMap::new();
        for bound in holder.child(BOUNDS).into_iter().flat_map(|list| list.children()) {
            if bound.kind() == BOUND && bound.bits() & bit::MAYBE != 0 {
                bounds.remove(&(subject.clone(), Type::Named("Sized".to_owned())));
            } else if bound.kind() != CAPTURES {
                let text = format!("`{written}: {}`", bound.quote().trim_matches('`'));
                bounds.insert(entry(subject, &self.read(bound)), Some(text));
                self.add_implied(bounds, subject, bound, 0, &mut depths);
            }
        }
    }

    /// `depths` has the least depth at which each trait was met. Many ways may lead to one.
    fn add_implied(
        &self,
        bounds: &mut Bounds,
        subject: &Type,
        written: Definition,
        depth: u32,
        depths: &mut BTreeMap<(Type, Vec<Key>), u32>,
    ) {
        let written = written.children().last().filter(|_| written.kind() == BOUND).unwrap_or(written);
        let (bound, traits) = (self.read(written), self.api.resolve(head(written)));
        let least = depths.entry((bound.clone(), traits.iter().map(|&it| key(it)).collect())).or_insert(u32::MAX);
        if *least <= depth {
            return;
        }
        *least = depth;
        let supertraits = SUPERTRAITS.iter().filter(|(known, _)| *known == name(&bound)).flat_map(|(_, all)| *all);
        for implied in supertraits.copied().chain([name(&bound)]).filter(|implied| !implied.is_empty()) {
            let free = parts(&bound).iter().filter(|part| !is(part, CONSTRAINT));
            for given in [parts(&bound).to_vec(), free.cloned().collect()] {
                bounds.entry(entry(subject, &applied(implied.to_owned(), given))).or_default();
            }
        }
        for item in traits.into_iter().filter(|_| depth < MOST_DEPTH) {
            let (mut inner, _) = self.apply(item, parts(&bound).to_vec());
            inner.names.push(("Self", subject.clone()));
            for supertrait in item.child(BOUNDS).into_iter().flat_map(|list| list.children()) {
                inner.add_implied(bounds, subject, supertrait, depth + 1, depths);
            }
        }
    }
}

/// A function's own lifetimes have no lasting names, so they all count as one.
fn entry(subject: &Type, bound: &Type) -> (Type, Type) {
    [subject, bound].map(without_own_lifetimes).into()
}

/// As an argument, such a lifetime may also be left out.
fn without_own_lifetimes(found: &Type) -> Type {
    let is_free = |part: &Type| lifetimes::is_lifetime(part) && lifetimes::is_free(name(part));
    types::map(found, &mut |part| match is(part, APPLIED) {
        true => Some(applied(
            name(part).to_owned(),
            parts(part).iter().filter(|it| !is_free(it)).map(without_own_lifetimes).collect(),
        )),
        false => is_free(part).then(lifetimes::elided),
    })
}

/// The first of some bounds that does not follow from those known, once its parameters have values.
pub fn unmet<'b>(wanted: &'b Bounds, values: &Substitution, known: &Bounds) -> Option<&'b str> {
    let is_unmet =
        |(subject, bound): &(Type, Type)| !holds(&substitute(subject, values), &substitute(bound, values), known);
    wanted.iter().find_map(|(entry, text)| text.as_deref().filter(|_| is_unmet(entry)))
}

/// Finds the values of the parameters from `first` up that stand only in a bound, as in `I: Iterator<Item = T>`.
pub fn settle(wanted: &Bounds, known: &Bounds, first: u32, values: &mut Substitution) {
    let is_open = |found: &Type, values: &Substitution| {
        contains(
            found,
            &|part| matches!(part, Type::Parameter(number) if *number >= first && !values.contains_key(number)),
        )
    };
    let mut count = None;
    while count.replace(values.len()) != Some(values.len()) {
        for (subject, bound) in wanted.keys() {
            if is_open(subject, values) || !is_open(bound, values) {
                continue;
            }
            let subject = substitute(subject, values);
            let settled = known.keys().filter(|(other, _)| *other == subject).find_map(|(_, other)| {
                let mut trial = values.clone();
                types::unify(bound, other, first, &mut trial).then_some(trial)
            });
            values.extend(settled.into_iter().flatten());
        }
    }
}

/// Whether a type is known to meet a bound.
pub fn holds(subject: &Type, bound: &Type, known: &Bounds) -> bool {
    let is_known = |bound: &Type| known.contains_key(&(subject.clone(), bound.clone()));
    if is_known(bound)
        || *subject == types::DEFAULT
        || (lifetimes::is_lifetime(bound) && is_known(&Type::Named(lifetimes::STATIC.to_owned())))
    {
        return true;
    }
    let target = parts(subject).last().filter(|_| is(subject, REFERENCE_TYPE)).unwrap_or(subject);
    let is_text = matches!(name(target), "str" | "String");
    let element =
        parts(target).first().filter(|_| name(target) == "Vec" || is(target, SLICE_TYPE) || is(target, ARRAY_TYPE));
    match (name(bound), parts(bound)) {
        _ if is(subject, DYN_TYPE) && parts(subject).iter().flat_map(parts).any(|own| own == bound) => true,
        ("Fn" | "FnMut" | "FnOnce", [inputs, result @ ..])
            if matches!(subject, Type::Node { bits: 0, .. }) && is(subject, FUNCTION_TYPE) =>
        {
            parts(inputs).iter().chain(result).eq(parts(subject))
        }
        ("Sized", _) if SIZED.iter().any(|&other| is_known(&Type::Named(other.to_owned()))) => true,
        ("Sized", _) => {
            !matches!(subject, Type::Parameter(_))
                && !matches!(name(subject), "str" | "Path")
                && !is(subject, SLICE_TYPE)
                && !is(subject, DYN_TYPE)
        }
        ("Into" | "Borrow", [other]) if other == subject => true,
        ("Borrow", [other]) => other == target,
        ("Into", [other]) => match (name(other), parts(other)) {
            ("Option" | "Box" | "Rc" | "Arc", [inner]) if inner == subject => true,
            ("Vec", [item]) => {
                (is_text && name(item) == "u8") || (Some(item) == element && SCALARS.contains(&name(item)))
            }
            ("PathBuf", _) => is_text || matches!(name(target), "Path" | "PathBuf"),
            (wider, _) => is_lossless(name(subject), wider) || (is_text && matches!(wider, "String" | "Cow")),
        },
        ("AsRef", [other]) if is(other, SLICE_TYPE) => {
            parts(other).first() == element || (is_text && parts(other) == [Type::Named("u8".to_owned())])
        }
        ("AsRef", [other]) => match name(other) {
            "str" => is_text,
            "Path" | "OsStr" => is_text || matches!(name(target), "Path" | "PathBuf" | "OsStr" | "OsString"),
            _ => false,
        },
        ("IntoIterator", [item]) => {
            let yielded = parts(item).first();
            let borrowed =
                yielded.filter(|yielded| is(yielded, REFERENCE_TYPE)).and_then(|yielded| parts(yielded).last());
            let as_iterator = applied("Iterator".to_owned(), vec![item.clone()]);
            is_known(&as_iterator)
                || (element.is_some() && element == if target == subject { yielded } else { borrowed })
        }
        ("Copy", []) => SCALARS.contains(&name(subject)),
        ("Display" | "Debug" | "ToString", []) if is_text || name(target) == "Backtrace" => true,
        ("Display" | "Debug", []) if target != subject => holds(target, bound, known),
        (common, []) => {
            COMMON_TRAITS.contains(&common) && (SCALARS.contains(&name(subject)) || name(subject) == "String")
        }
        _ => false,
    }
}

/// Whether one integer type of a fixed width holds every value of another.
fn is_lossless(from: &str, to: &str) -> bool {
    let width = |name: &str| name.strip_prefix(['u', 'i'])?.parse::<u32>().ok();
    width(from).zip(width(to)).is_some_and(|(own, other)| own < other && (from.starts_with('u') || to.starts_with('i')))
}

/// Reports a bound that clients must now meet, and else one that they need not.
pub fn compare(check: &mut Check, old: &Bounds, new: &Bounds, at: Definition) {
    if let Some(bound) = unmet(new, &Substitution::default(), old) {
        check.report(&kinds::GENERICS_CHANGED, &at, format!("now requires {bound}"));
    } else if let Some(bound) = unmet(old, &Substitution::default(), new) {
        check.report(&kinds::WIDENED, &at, format!("no longer requires {bound}"));
    }
}

/// Compares the parameters of two types, traits or aliases, and returns each with its parameters in scope.
/// A new parameter stands for its default there, as it does in clients' code.
pub fn parameters<'a>(check: &mut Check, old: &Item<'a>, new: &Item<'a>) -> (Item<'a>, Item<'a>) {
    let [before, after] = [old, new].map(|item| syntax::parameters(item.node).collect::<Vec<_>>());
    let [was, is] = [old, new].map(|item| enter(item, before.len()));
    let sort = |(name, parameter): &(&str, Definition)| (name.starts_with('\''), parameter.bits() & bit::CONST);
    let added = after.get(before.len()..).unwrap_or_default();
    if !before.iter().map(sort).eq(after.iter().take(before.len()).map(sort))
        || added.iter().any(|added| default(added.1).is_none())
    {
        let [was, is] = [old, new].map(|item| item.node.child(GENERICS).map_or("none".to_owned(), |list| list.quote()));
        check.report(&kinds::GENERICS_CHANGED, &new.node, format!("has as parameters {is}, where it had {was}"));
        return (enter(old, usize::MAX), enter(new, usize::MAX));
    }
    for (name, _) in added {
        check.report(&kinds::WIDENED, &new.node, format!("has a new parameter `{name}`, with a default"));
    }
    for ((_, before), (name, after)) in before.iter().zip(&after) {
        match (default(*before).map(|value| was.scope.read(value)), default(*after).map(|value| is.scope.read(value))) {
            (before, after) if before == after => {}
            (None, _) => check.report(&kinds::WIDENED, &new.node, format!("has a default for `{name}` now")),
            _ => {
                check.report(&kinds::DEFAULT_CHANGED, &new.node, format!("no longer has the same default for `{name}`"))
            }
        }
    }
    let [before, after] = [&was, &is].map(|item| {
        let mut bounds = item.scope.bounds_of(item.node);
        // A trait's bounds on `Self` are its supertraits.
        bounds.retain(|(subject, _), _| *subject != IMPLEMENTER || item.node.kind() != TRAIT);
        bounds
    });
    compare(check, &before, &after, new.node);
    (was, is)
}

/// A declaration with its first parameters numbered, and the rest at their defaults.
pub fn enter<'a>(item: &Item<'a>, count: usize) -> Item<'a> {
    let (mut inner, first) = (item.clone(), item.scope.names.len());
    let mut given = Vec::new();
    if item.node.kind() == TRAIT {
        inner.scope.names.push(("Self", IMPLEMENTER));
    }
    for (place, (name, parameter)) in syntax::parameters(item.node).enumerate() {
        // An associated type's parameters come after those of its trait or impl.
        let number = if first == 0 { place } else { impls::MOST_PARAMETERS + place };
        let meaning = match default(parameter).filter(|_| place >= count) {
            Some(default) => inner.scope.read(default),
            None if name.starts_with('\'') => lifetimes::outer(number),
            None => Type::Parameter(number as u32),
        };
        given.push(meaning.clone());
        inner.scope.names.push((name, meaning));
    }
    if matches!(item.node.kind(), STRUCT | ENUM | UNION) {
        let own = applied(item.scope.api.identity(item.node), item.scope.apply(item.node, given).1);
        inner.scope.names.push(("Self", own));
    }
    inner
}

/// Whether a type with some traits has all of some others.
pub fn implies(traits: &[Type], others: &[Type]) -> bool {
    let gives = |own: &Type, other: &Type| {
        let is_supertrait = SUPERTRAITS.iter().any(|(known, all)| *known == name(own) && all.contains(&name(other)));
        own == other || (is_supertrait && parts(own) == parts(other))
    };
    others.iter().all(|other| traits.iter().any(|own| gives(own, other)))
}
