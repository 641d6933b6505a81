//! Compares two versions of an annotation, and keeps what that shows of the classes in it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use canontra_lang_python::kinds::*;
use foldhash::HashMap;

use super::classes::Class;
use super::generics::{Arguments, Solution, substitute};
use super::namesakes::{self, Origin};
use super::readings::Readings;
use super::standard;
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
    pub readings: Shared<Readings<'s>>,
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
        if self.is_untouched(old, new) {
            return;
        }
        let (was, is) = (self.reading(old), self.reading(new));
        let ((before, olds), (after, news)) = (&*was, &*is);
        let after = &substitute(after, &self.solved);
        // Clients are handed the arguments of a callback that they supply.
        let has_callback = variance == Variance::Contravariant && takes_arguments(before);
        self.note_classes(olds, news, [variance].into_iter().chain(has_callback.then_some(Variance::Covariant)));
        if before != after && !self.is_nominal {
            self.learn_protocols(check, olds, news);
            self.learn_protocols(check, news, olds);
        }
        let olds: Vec<Origin> = olds.iter().cloned().filter_map(|origin| origin.in_version(new.side)).collect();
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
        let (is_narrower, is_wider) = (known.into_iter().all(|it| self.fits(it, before)), self.fits(before, after));
        let message = || format!("{phrase} {}", new.in_place_of(&old));
        match (is_narrower && namesakes::fit(news, &olds), is_wider && namesakes::fit(&olds, news), variance) {
            (true, true, _) => {}
            (true, _, Variance::Covariant) | (_, true, Variance::Contravariant) => {
                check.report(&kinds::WIDENED, &new, message())
            }
            _ => check.report(broken, &new, message() + ", and cannot be shown compatible"),
        }
    }

    /// Notes the classes that both versions of a type name, with each way in which clients meet them.
    fn note_classes(&self, olds: &[Origin<'s>], news: &[Origin<'s>], variances: impl Iterator<Item = Variance>) {
        let [olds, news] = [olds, news].map(classes_by_name);
        for variance in variances {
            let kept = olds.iter().filter_map(|(name, &old)| Some(([old, *news.get(name)?], variance)));
            self.reached.borrow_mut().extend(kept);
        }
    }

    /// Learns which classes of one type meet the protocols that only another names.
    fn learn_protocols(&self, check: &Check, givens: &[Origin<'s>], others: &[Origin<'s>]) {
        let [givens, others] = [givens, others].map(classes_by_name);
        let wanted = others.values().filter(|it| !givens.contains_key(it.text()));
        for protocol in wanted.map(|&wanted| Class::of(wanted)).filter(Class::is_protocol) {
            for given in givens.values().filter(|&&given| Class::of(given).conforms(check, &protocol)) {
                let mut classes = self.classes.borrow_mut();
                classes.entry(given.text().to_owned()).or_default().push(protocol.definition().text());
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
    pub fn class(&self, name: &str) -> Option<Definition<'s>> {
        let learned = self.learned.borrow();
        let namesakes = learned.iter().filter(|((known, _), _)| *known == name);
        namesakes.min_by_key(|((_, is_old), _)| *is_old).map(|(_, all)| all[0])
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

fn classes_by_name<'s>(origins: &[Origin<'s>]) -> BTreeMap<&'s str, Definition<'s>> {
    let classes = origins.iter().filter_map(|it| if let Origin::Tree(class) = it { Some(*class) } else { None });
    classes.map(|class| (class.text(), class)).collect()
}

/// Whether a type has a callable with listed arguments in it.
fn takes_arguments(found: &Type) -> bool {
    found.members().iter().map(head).any(|(name, arguments)| match (name, arguments) {
        ("Callable", [Type::Node { parts, .. }, _]) if !parts.is_empty() => true,
        _ => arguments.iter().any(takes_arguments),
    })
}
