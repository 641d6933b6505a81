//! Which annotated types fit which.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use canontra_lang_python::kinds::*;
use foldhash::HashMap;

use super::classes::{Class, base_class, bases};
use super::generics::{Arguments, Solution, VARIABLE_HEAD, substitute, variables};
use super::namesakes::{self, Origin};
use super::standard;
use super::written::named;
use crate::compat::Check;
use crate::compat::side::Definition;
use crate::compat::types::Type;
use crate::kinds::{self, Kind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Variance {
    /// Clients receive the value.
    Covariant,
    /// Clients supply it.
    Contravariant,
    Invariant,
}

/// What the copies of one [`Types`] add to together.
type Shared<T> = Rc<RefCell<T>>;

/// Compares written types, and remembers the bases of the tree's classes that they name.
#[derive(Clone, Default)]
pub(super) struct Types<'s> {
    classes: Shared<HashMap<String, Vec<&'s str>>>,
    /// Those classes, by name and by whether they are old.
    learned: Shared<HashMap<(&'s str, bool), Vec<Definition<'s>>>>,
    /// What the type variables of a class's bases stand for in it.
    pub arguments: Rc<Arguments<'s>>,
    /// What the new version's type variables stand for in the old version's uses.
    pub solved: Solution,
    /// The classes that both versions of a type have named, and how clients meet that type.
    pub reached: Shared<Vec<([Definition<'s>; 2], Variance)>>,
    /// Whether a protocol is met only by inheritance, which ends a recursion.
    is_nominal: bool,
}

impl<'s> Types<'s> {
    pub fn nominal() -> Types<'s> {
        Types { is_nominal: true, ..Types::default() }
    }

    /// For the members of two versions of a class. Reports how its type parameters differ.
    pub fn within(&self, check: &mut Check, classes: [&Class<'s>; 2]) -> Types<'s> {
        let (arguments, reached) = (Rc::new(Arguments::of(classes)), self.reached.clone());
        let mut types = Types { arguments, reached, is_nominal: self.is_nominal, ..Types::default() };
        types.solved = types.compare_variables(check, classes.map(Class::definition));
        types
    }

    /// Reports how two written types differ. The message starts with `phrase`.
    pub fn compare(
        &self,
        check: &mut Check,
        broken: &'static Kind,
        phrase: &str,
        variance: Variance,
        old: Definition<'s>,
        new: Definition<'s>,
    ) {
        let [(before, olds), (after, news)] = [old, new].map(|written| self.read_with_origins(written));
        let after = substitute(&after, &self.solved);
        self.match_classes(check, variance, &olds, &news, before != after);
        let olds: Vec<Origin> = olds.into_iter().filter_map(|origin| origin.in_version(new.side)).collect();
        // A class that only the old type names may have gained the base that the new one names.
        let changed = if before == after { &[] } else { before.members() };
        for member in changed.iter().filter(|member| self.classes.borrow().contains_key(head(member).0)) {
            // One that has moved is in a changed file.
            let moved = new.side.named_in(new.side.changed_files(), head(member).0);
            let stayed = olds.iter().filter_map(|old| if let Origin::Tree(class) = old { Some(*class) } else { None });
            stayed.chain(moved).filter(|found| found.kind() == CLASS).for_each(|class| self.learn(class));
        }
        // Clients may do anything with an `Any` that they are given.
        let known = after.members().iter().filter(|it| variance == Variance::Contravariant || head(it).0 != "Any");
        let (is_narrower, is_wider) = (known.into_iter().all(|it| self.fits(it, &before)), self.fits(&before, &after));
        let message = format!("{phrase} {}", new.in_place_of(&old));
        match (is_narrower && namesakes::fit(&news, &olds), is_wider && namesakes::fit(&olds, &news), variance) {
            (true, true, _) => {}
            (true, _, Variance::Covariant) | (_, true, Variance::Contravariant) => {
                check.report(&kinds::WIDENED, &new, message)
            }
            _ => check.report(broken, &new, format!("{message}, and cannot be shown compatible")),
        }
    }

    /// Notes the classes that both types name. If the types differ, learns which meet the other's protocols.
    fn match_classes(&self, check: &Check, variance: Variance, olds: &[Origin<'s>], news: &[Origin<'s>], differ: bool) {
        let [olds, news] = [olds, news].map(|all| {
            let classes = all.iter().filter_map(|it| if let Origin::Tree(class) = it { Some(*class) } else { None });
            classes.map(|class| (class.text(), class)).collect::<BTreeMap<_, _>>()
        });
        let kept = olds.iter().filter_map(|(name, &old)| Some(([old, *news.get(name)?], variance)));
        self.reached.borrow_mut().extend(kept);
        for (givens, others) in [(&olds, &news), (&news, &olds)].into_iter().filter(|_| differ && !self.is_nominal) {
            let wanted = others.values().filter(|it| !givens.contains_key(it.text()));
            for protocol in wanted.map(|&wanted| Class::of(wanted)).filter(Class::is_protocol) {
                for given in givens.values().filter(|&&given| Class::of(given).conforms(check, &protocol)) {
                    let mut classes = self.classes.borrow_mut();
                    classes.entry(given.text().to_owned()).or_default().push(protocol.definition().text());
                }
            }
        }
    }

    pub fn learn(&self, class: Definition<'s>) {
        let mut learned = self.learned.borrow_mut();
        let namesakes = learned.entry((class.text(), class.side.is_old)).or_default();
        if namesakes.iter().all(|known| known.symbol() != class.symbol()) {
            namesakes.push(class);
            let mut classes = self.classes.borrow_mut();
            classes.entry(class.text().to_owned()).or_default().extend(Class::without_members(class).ancestors());
        }
    }

    /// The class of the tree with a name, as the new version has it if that is known.
    fn class(&self, name: &str) -> Option<Definition<'s>> {
        let learned = self.learned.borrow();
        let namesakes = learned.iter().filter(|((known, _), _)| *known == name);
        namesakes.min_by_key(|((_, is_old), _)| *is_old).map(|(_, all)| all[0])
    }

    /// The generic bases from outside the tree that a class of the tree has, with their arguments.
    fn applied_bases(&self, name: &str) -> Vec<Type> {
        let line = self.class(name).into_iter().flat_map(|class| Class::without_members(class).line);
        let foreign = line.flat_map(bases).filter(|&base| base.kind() == SUBSCRIPT && base_class(base).is_none());
        foreign.map(|base| self.read(base)).filter(|base| !head(base).1.is_empty()).collect()
    }

    fn variance(&self, name: &str, place: usize) -> Variance {
        let Some(class) = self.class(name) else { return standard::variance(name, place) };
        variables(class).get(place).and_then(|variable| variable.variance).unwrap_or(Variance::Invariant)
    }

    /// Whether a value of one type may stand wherever another is wanted.
    pub fn fits(&self, given: &Type, wanted: &Type) -> bool {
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
            return self.is_base(literal, base) && limits.is_empty();
        }
        match (name, arguments) {
            ("", _) => return false,
            (VARIABLE_HEAD, _) if base != VARIABLE_HEAD => return false,
            (VARIABLE_HEAD, [bound, name]) => return limits.last() == Some(name) && self.fits(bound, &limits[0]),
            // Calling a class gives an instance. What that call takes is not compared.
            ("type", [instance]) if base == "Callable" => {
                return limits.last().is_none_or(|it| self.fits(instance, it));
            }
            _ if !self.is_base(name, base) => return false,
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
                head(item).0 == if self.is_base(name, "TextIO") { "str" } else { "bytes" }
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

    /// Whether one class is another or derives from it, by name.
    pub fn is_base(&self, name: &str, base: &str) -> bool {
        let classes = self.classes.borrow();
        let ancestors = classes.get(name).into_iter().flatten().map(|ancestor| standard::name(ancestor));
        standard::is_base(name, base) || ancestors.into_iter().any(|ancestor| standard::is_base(&ancestor, base))
    }
}

pub(super) fn applied(base: Type, arguments: impl IntoIterator<Item = Type>) -> Type {
    Type::Node { kind: SUBSCRIPT.0, text: Vec::new(), bits: 0, parts: [base].into_iter().chain(arguments).collect() }
}

/// A type's class and its arguments. The name is empty if it has none.
pub(super) fn head(written: &Type) -> (&str, &[Type]) {
    match written {
        Type::Named(name) => (name, &[]),
        Type::Node { kind, parts, .. } if *kind == SUBSCRIPT.0 => (head(&parts[0]).0, &parts[1..]),
        _ => ("", &[]),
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
