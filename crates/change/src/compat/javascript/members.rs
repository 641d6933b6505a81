//! Compares declarations and object types, member by member.

use canontra_lang_javascript::bits;
use canontra_lang_javascript::kinds::*;
use foldhash::HashMap;

use super::difference::{Difference, Fit, Supplier};
use super::evaluate::Evaluator;
use super::relate::Comparer;
use super::shapes::{CALL_KEY, CONSTRUCTOR_KEY, INDEX_KEYS, Member, PROTOTYPE_KEY, STATIC_PREFIX, Shape, Slot};
use super::types::{Declared, Type, operands};
use crate::compat::side::Definition;
use crate::kinds::{self, Kind};

/// Each modifier that takes something from clients, what a message says when it comes, and when it goes.
const RESTRICTIONS: [(u32, &Kind, &str, &str); 4] = [
    (bits::PRIVATE, &kinds::CAPABILITY_LOST, "is private now", "is no longer private"),
    (bits::PROTECTED, &kinds::MODIFIER_CHANGED, "is protected now", "is no longer protected"),
    (bits::ABSTRACT, &kinds::REQUIRED_MEMBER_ADDED, "is abstract now, and subclasses lack it", "is no longer abstract"),
    (bits::READONLY, &kinds::MODIFIER_CHANGED, "is read-only now", "is no longer read-only"),
];

impl<'s> Comparer<'s> {
    /// Compares two versions of a class, an interface or an alias, for any type arguments.
    pub fn declarations(&mut self, old: &Declared<'s>, new: &Declared<'s>, by: Supplier) -> Vec<Difference<'s>> {
        let at = new.parts[0];
        let ([before, after], mut differences) = self.generics(&old.header(), &new.header(), Supplier::Library);
        let [was, is] = [old.with(before), new.with(after)].map(|side| aliased(&side));
        let [before, after] = [&was, &is].map(|slot| Evaluator::new().evaluate(&slot.ty));
        let is_alias_of_name =
            |slot: &Slot, declared: &Declared| declared.kind() == TYPE_ALIAS && !slot.ty.is_anonymous_object();
        let is_by_name =
            is_alias_of_name(&was, old) && is_alias_of_name(&is, new) && !matches!(was.ty, Type::Intersection(_));
        if is_by_name || !before.is_object() || !after.is_object() {
            differences.extend(self.slots([&was, &is], at, by, (&kinds::TYPE_CHANGED, "is")));
        } else if old.is_class() && new.is_class() {
            differences.extend(self.classes(old, new, Shape::of(&before), Shape::of(&after)));
        } else {
            let [before, after] = [before, after].map(|ty| Shape::of(&ty).instance());
            differences.extend(self.shapes(&before, &after, by));
            // Clients may assign to a value of a type that they can name, whoever made it.
            if by == Supplier::Client && self.usage.is_one_export(old, new) {
                let as_output = self.shapes(&before, &after, Supplier::Library);
                differences.extend(as_output.into_iter().filter(|it| it.kind == &kinds::MODIFIER_CHANGED));
            }
        }
        differences
    }

    fn classes(
        &mut self,
        old: &Declared<'s>,
        new: &Declared<'s>,
        mut before: Shape<'s>,
        mut after: Shape<'s>,
    ) -> Vec<Difference<'s>> {
        let at = new.parts[0];
        // With a private constructor there are no subclasses.
        if before.members.get(CONSTRUCTOR_KEY).is_some_and(|constructor| constructor.is(bits::PRIVATE)) {
            for shape in [&mut before, &mut after] {
                shape.members.retain(|_, member| !member.is(bits::PROTECTED));
            }
        }
        let mut differences = self.shapes(&before, &after, Supplier::Library);
        match [old, new].map(|class| class.header().at.bits() & bits::ABSTRACT != 0) {
            [false, true] => differences.push(Difference::new(&kinds::CAPABILITY_LOST, at, "is abstract now")),
            [true, false] => differences.push(Difference::new(&kinds::WIDENED, at, "is no longer abstract")),
            _ => {}
        }
        // Members are compared above, but `instanceof` sees a base class itself.
        let usage = self.usage;
        let [olds, news] =
            [&before, &after].map(|shape| shape.bases.iter().filter_map(exported_class(usage)).collect::<Vec<_>>());
        for base in olds.iter().filter(|base| !news.iter().any(|new| usage.is_one_export(base, new))) {
            differences.push(Difference::new(&kinds::BASE_REMOVED, at, format!("no longer extends `{}`", base.name())));
        }
        for base in news.iter().filter(|base| !olds.iter().any(|old| usage.is_one_export(old, base))) {
            differences.push(Difference::new(&kinds::WIDENED, at, format!("extends `{}` now", base.name())));
        }
        differences
    }

    /// Whether one type fits another, when either is an object.
    pub fn objects(&mut self, source: &Type<'s>, target: &Type<'s>, by: Supplier) -> Fit {
        let [from, to] = [source, target].map(|ty| Shape::of(ty).instance());
        let (old, new) = by.orient(&from, &to);
        if matches!(source.keyword(), Some(NULL_TYPE | UNDEFINED_TYPE | VOID_TYPE | UNKNOWN_TYPE)) {
            return Fit::Broken(None);
        }
        // `instanceof` tells exported classes apart, whatever their members.
        let class = exported_class(self.usage);
        let is_nominal = class(target).is_some() && (is_sealed(target) || class(source).is_some());
        let fit = if is_nominal { Fit::Broken(None) } else { Fit::of(&self.shapes(old, new, by)) };
        if fit.holds() {
            return fit;
        }
        let is_anything = to.members.is_empty() && to.opaque.is_empty() && !is_sealed(target);
        let is_derived = source.is_object()
            && from.bases.iter().any(|base| match target.is_object() {
                true => self.by_name(base, target, by).is_some_and(|fit| fit.holds()),
                false => !base.is_object() && self.fits(base, target, by).holds(),
            });
        // A literal may not have members that its parameter lacks, but a value of a named type may.
        let has_spare_members = by == Supplier::Client && self.usage.is_exported(source) && !is_nominal && {
            let mut needed = from.clone();
            needed.members.retain(|name, member| to.members.contains_key(name) || member.is(bits::OPTIONAL));
            !needed.members.is_empty() && Fit::of(&self.shapes(&needed, &to, by)).holds()
        };
        if (is_anything && !source.is_object()) || is_derived || has_spare_members { Fit::Loose } else { fit }
    }

    /// The differences between two versions of an object's members.
    pub fn shapes(&mut self, old: &Shape<'s>, new: &Shape<'s>, by: Supplier) -> Vec<Difference<'s>> {
        let (at, mut differences) = (self.at, self.opaque_bases(old, new, by));
        let index = new.members.get(INDEX_KEYS[0].1);
        let gone =
            if new.opaque.len() > old.opaque.len() { "cannot be shown to exist any more" } else { "was removed" };
        // What is missing is cheap to find, and may settle the matter.
        let (kept, missing): (Vec<_>, Vec<_>) =
            old.members.iter().partition(|(name, _)| new.members.contains_key(*name));
        for (name, was) in missing.into_iter().chain(kept) {
            if self.is_nested() && differences.iter().any(Difference::breaks) {
                return differences;
            }
            let found = match (new.members.get(name), index.filter(|_| by == Supplier::Client)) {
                (Some(is), _) => self.member(was, is, is.at.unwrap_or(at), by),
                _ if name == PROTOTYPE_KEY && was.at.is_none() => Vec::new(),
                (_, Some(index)) if self.compare(&was.slot.ty, &index.slot.ty, by).holds() => Vec::new(),
                _ => vec![Difference::new(&kinds::MEMBER_REMOVED, was.at.unwrap_or(at), gone)],
            };
            // Clients are not meant to use an internal member, but must supply one that is required.
            let is_needed = by == Supplier::Client && new.members.get(name).is_some_and(|is| !is.is(bits::OPTIONAL));
            if !found.is_empty() && (is_needed || !was.is_internal()) {
                differences.extend(found.into_iter().map(|difference| named(difference, name)));
            }
        }
        let added = new.members.iter().filter(|(name, _)| !old.members.contains_key(*name));
        for (name, is) in added.filter(|(name, is)| *name != PROTOTYPE_KEY || is.at.is_some()) {
            let is_index = INDEX_KEYS.iter().any(|(_, key)| key == name);
            let is_required = is.is(bits::ABSTRACT) || (by == Supplier::Client && !is.is(bits::OPTIONAL) && !is_index);
            let mut admits_old = || old.members.values().all(|was| self.compare(&was.slot.ty, &is.slot.ty, by).holds());
            let (kind, message) = match is_required || (is_index && by == Supplier::Client && !admits_old()) {
                true => (&kinds::REQUIRED_MEMBER_ADDED, "was added, and what clients supply lacks it"),
                false => (&kinds::MEMBER_ADDED, "was added"),
            };
            differences.push(named(Difference::new(kind, is.at.unwrap_or(at), message), name));
        }
        differences
    }

    /// Bases whose members are not known must stay, and clients cannot be asked for new ones.
    fn opaque_bases(&mut self, old: &Shape<'s>, new: &Shape<'s>, by: Supplier) -> Vec<Difference<'s>> {
        let mut pairs = old.opaque.iter().zip(&new.opaque);
        if old.opaque.len() == new.opaque.len() && pairs.all(|(old, new)| self.compare(old, new, by) == Fit::Same) {
            return Vec::new();
        }
        let kept = self.worst_of_best(&old.opaque, &new.opaque, |comparer, old, new| comparer.compare(old, new, by));
        let added = self.worst_of_best(&new.opaque, &old.opaque, |comparer, new, old| comparer.compare(old, new, by));
        let (kind, message) = match (kept, added) {
            (Fit::Same, Fit::Same) => return Vec::new(),
            (Fit::Broken(_), _) => (&kinds::BASE_REMOVED, "has lost a base, or one cannot be shown compatible"),
            (_, Fit::Broken(_)) if by == Supplier::Client => {
                (&kinds::REQUIRED_MEMBER_ADDED, "has a new base, which clients' values may not fit")
            }
            _ => (&kinds::WIDENED, "has a new or changed base"),
        };
        vec![Difference::new(kind, self.at, message)]
    }

    /// How well each known base fits the one of some others that it fits best. Its namesakes are tried first.
    fn worst_of_best(
        &mut self,
        bases: &[Type<'s>],
        others: &[Type<'s>],
        compare: impl Fn(&mut Self, &Type<'s>, &Type<'s>) -> Fit,
    ) -> Fit {
        let mut by_name: HashMap<&str, Vec<&Type>> = HashMap::default();
        others.iter().for_each(|other| by_name.entry(other.name()).or_default().push(other));
        let mut worst = Fit::Same;
        for base in bases.iter().filter(|base| !matches!(base, Type::Inferred)) {
            let mut namesakes = by_name.get(base.name()).into_iter().flatten();
            if worst.holds() && !namesakes.any(|other| compare(self, base, other) == Fit::Same) {
                worst =
                    worst.max(others.iter().map(|other| compare(self, base, other)).min().unwrap_or(Fit::Broken(None)));
            }
        }
        worst
    }

    fn member(&mut self, was: &Member<'s>, is: &Member<'s>, at: Definition<'s>, by: Supplier) -> Vec<Difference<'s>> {
        let mut differences = Vec::new();
        for (bit, kind, comes, goes) in RESTRICTIONS.into_iter().filter(|&(bit, ..)| was.is(bit) != is.is(bit)) {
            let breaks = is.is(bit) && by == Supplier::Library && !was.is(bits::PRIVATE);
            let message = if is.is(bit) { comes } else { goes };
            differences.push(Difference::new(if breaks { kind } else { &kinds::WIDENED }, at, message));
        }
        if was.is(bits::PRIVATE) || is.is(bits::PRIVATE) {
            return differences;
        }
        differences.extend(match (was.is(bits::OPTIONAL), is.is(bits::OPTIONAL), by) {
            (false, true, Supplier::Library) => {
                Some(Difference::new(&kinds::TYPE_CHANGED, at, "is optional now, so readers may not find it"))
            }
            (true, false, Supplier::Client) => {
                Some(Difference::new(&kinds::REQUIRED_MEMBER_ADDED, at, "is required now"))
            }
            (false, true, _) => Some(Difference::new(&kinds::WIDENED, at, "is optional now")),
            (true, false, _) => Some(Difference::new(&kinds::WIDENED, at, "is always there now")),
            _ => None,
        });
        // Subclasses supply what is abstract.
        let by_subclass = (was.is(bits::ABSTRACT) && is.is(bits::ABSTRACT)).then_some(by.other());
        for by in [by].into_iter().chain(by_subclass) {
            differences.extend(self.member_types(was, is, at, by));
        }
        if let (Some(before), Some(after), false) =
            (&was.accepts, &is.accepts, differences.iter().any(Difference::breaks))
            && by == Supplier::Library
        {
            let assigned = self.slots([before, after], at, Supplier::Client, (&kinds::TYPE_CHANGED, "can be set to"));
            differences.extend(assigned.filter(|it| it.breaks() || differences.is_empty()));
        }
        differences
    }

    fn member_types(
        &mut self,
        was: &Member<'s>,
        is: &Member<'s>,
        at: Definition<'s>,
        by: Supplier,
    ) -> Vec<Difference<'s>> {
        if let (Type::Function(olds), Type::Function(news)) = (&was.slot.ty, &is.slot.ty) {
            return self.overloads(olds, news, by);
        }
        let is_optional = was.is(bits::OPTIONAL) || is.is(bits::OPTIONAL);
        let [before, after] = [was, is].map(|member| Slot {
            ty: if is_optional { member.slot.ty.or_undefined() } else { member.slot.ty.clone() },
            ..member.slot.clone()
        });
        self.slots([&before, &after], at, by, (&kinds::TYPE_CHANGED, "is")).into_iter().collect()
    }
}

/// What an alias stands for, or else the declared type itself.
fn aliased<'s>(declared: &Declared<'s>) -> Slot<'s> {
    let first = declared.parts[0];
    match operands(first).last() {
        Some(target) if declared.kind() == TYPE_ALIAS => Slot::written(declared.open(first).read(target), target),
        _ => Slot::written(Type::Declared(declared.clone()), first),
    }
}

/// Whether a type is a class with private members, which only its own instances fit.
fn is_sealed(ty: &Type) -> bool {
    matches!(ty, Type::Declared(class) if class.header().at.child(SEALED).is_some())
}

fn exported_class<'u>(usage: &'u super::Usage) -> impl for<'t, 's> Fn(&'t Type<'s>) -> Option<&'t Declared<'s>> + 'u {
    |ty| match ty {
        Type::Declared(class) if class.is_class() && usage.is_exported(ty) => Some(class),
        _ => None,
    }
}

fn named<'s>(difference: Difference<'s>, key: &str) -> Difference<'s> {
    match key {
        CALL_KEY if difference.kind == &kinds::MEMBER_REMOVED => {
            Difference::new(&kinds::KIND_CHANGED, difference.at, "can no longer be called as a function")
        }
        CALL_KEY => difference,
        _ => difference.of_member(key.trim_start_matches(STATIC_PREFIX)),
    }
}
