//! Compares two versions of a class.

use canontra_lang_python::kinds::*;
use foldhash::HashSet;

use super::classes::{Class, MARKERS, assigned_attributes, base_class, bases, members};
use super::signatures::{Parameter, compare_parameters, parameters};
use super::subtyping::{Types, Variance};
use super::{
    Nature, definitions, enums, has_decorator, is_initializer, is_method, last_name, nature, records, standard,
    value_of,
};
use crate::compat::side::Definition;
use crate::compat::{Check, Finding, badness};
use crate::kinds;

/// Every class has these, so defining one is no new member.
const OF_OBJECT: [&str; 17] = [
    "__repr__",
    "__str__",
    "__eq__",
    "__ne__",
    "__hash__",
    "__new__",
    "__reduce__",
    "__reduce_ex__",
    "__setattr__",
    "__delattr__",
    "__getstate__",
    "__format__",
    "__dir__",
    "__init_subclass__",
    "__slots__",
    "__post_init__",
    "__del__",
];

pub(super) fn compare<'s>(check: &mut Check, outer: &Types<'s>, old: Definition<'s>, new: Definition<'s>) {
    let (before, after) = (Class::of(old), Class::of(new));
    let types = &outer.within(check, [&before, &after]);
    compare_bases(check, types, &before, &after);
    compare_abilities(check, &before, &after);
    compare_constructors(check, types, &before, &after);
    compare_members(check, types, &before, &after);
    if before.is_enum() {
        enums::compare(check, &before, &after);
    }
}

fn compare_bases<'s>(check: &mut Check, types: &Types<'s>, before: &Class<'s>, after: &Class<'s>) {
    let (old, new) = (before.definition(), after.definition());
    let is_visible = |name: &&str| !name.starts_with('_') && !name.is_empty() && !MARKERS.contains(name);
    let lacks = |class: &Class, name: &str| {
        !class.ancestors().any(|own| types.is_base(&standard::name(own), &standard::name(name)))
    };
    for base in before.ancestors().filter(is_visible).filter(|base| lacks(after, base)) {
        check.report(&kinds::BASE_REMOVED, &new, format!("no longer derives from `{base}`"));
    }
    for base in after.ancestors().filter(is_visible).filter(|base| lacks(before, base)) {
        check.report(&kinds::WIDENED, &new, format!("now derives from `{base}`"));
    }
    for (was, is) in bases(old).zip(bases(new)).filter(|&(was, is)| last_name(was) == last_name(is)) {
        let is_foreign_generic = [was.kind(), is.kind()] == [SUBSCRIPT; 2] && base_class(was).is_none();
        if was.kind() == CALL {
            records::compare_made(check, types, was, is);
        } else if is_foreign_generic && is_visible(&last_name(was)) {
            types.compare(check, &kinds::BASE_REMOVED, "derives from", Variance::Covariant, was, is);
        } else if was.dotted().and(is.dotted()).is_some() && was.resolve().iter().all(|base| base.kind() == CLASS) {
            // What it inherits is compared as its own members.
            let reached = types.reached.take();
            types.compare(check, &kinds::BASE_REMOVED, "derives from", Variance::Covariant, was, is);
            types.reached.replace(reached);
        }
    }
}

/// Reports what clients can no longer do with a class or its instances.
fn compare_abilities(check: &mut Check, before: &Class, after: &Class) {
    let lacks = |method: &&str| before.compares_by(method) && !after.compares_by(method) && !after.may_inherit(method);
    let [is_final, is_checkable] =
        ["final", "runtime_checkable"].map(|name| move |class: &Class| has_decorator(class.definition(), name));
    let has_other_metaclass = after.metaclass().is_some() || after.has_foreign_base();
    let losses = [
        (before.is_hashable() && !after.is_hashable(), "can no longer be hashed, and so be a key or in a set"),
        (lacks(&"__eq__") && !after.has_foreign_base(), "is now equal only to itself"),
        (records::ORDERINGS.iter().filter(|it| !before.has_member(it)).any(lacks), "can no longer be ordered"),
        (before.is_protocol() && !after.is_protocol(), "is no longer a protocol, so only its subclasses fit it"),
        (is_checkable(before) && !is_checkable(after) && after.is_protocol(), "can no longer be given to `isinstance`"),
        (
            !before.refuses_abstract() && after.refuses_abstract() && before.is_abstract() && after.is_abstract(),
            "can no longer be instantiated with its abstract methods",
        ),
        (
            before.metaclass().and_then(base_class).is_some_and(gives_members) && !has_other_metaclass,
            "no longer has the members of its metaclass",
        ),
        (
            before.tuple_length().zip(after.tuple_length()).is_some_and(|(was, is)| was < is),
            "is a longer tuple, so it unpacks into more names",
        ),
        (!is_final(before) && is_final(after), "can no longer be subclassed"),
        (!before.is_frozen() && after.is_frozen() && !before.derives(&["tuple"]), "is now frozen"),
    ];
    for (_, message) in losses.into_iter().filter(|(is_lost, _)| *is_lost) {
        check.report(&kinds::CAPABILITY_LOST, &after.definition(), message);
    }
}

fn gives_members(metaclass: Definition) -> bool {
    let is_used = |name: &str| !OF_OBJECT.contains(&name) && !matches!(name, "__init__" | "__prepare__" | "__call__");
    members(metaclass).iter().any(|member| member.is_public() && is_used(member.text()))
}

fn compare_constructors<'s>(check: &mut Check, types: &Types<'s>, before: &Class<'s>, after: &Class<'s>) {
    let overloaded = |class: &Class<'s>| {
        class.members.get("__init__").filter(|all| all.iter().any(|&one| has_decorator(one, "overload"))).cloned()
    };
    if let Some((olds, news)) = overloaded(before).zip(overloaded(after)) {
        return definitions(&mut check.member("__init__"), types, &olds, &news);
    }
    // A call goes to `__new__` and then to `__init__`. Where a version has only one of them, that decides.
    let allocators = before.allocator().zip(after.allocator());
    let [olds, news] =
        [before, after].map(|class| class.constructor().or_else(|| class.allocator().filter(|_| allocators.is_none())));
    // An exception with no constructor of its own may be raised with no arguments.
    let is_exception = before.foreign.iter().any(|base| standard::is_base(base, "BaseException"));
    let demanded = news.iter().flatten().filter(|new| new.default.is_none() && !new.is_variadic());
    for new in demanded.filter(|_| olds.is_none() && is_exception) {
        check.member("__init__").report(&kinds::PARAMETER_ADDED, &new.at, format!("now requires `{}`", new.name));
    }
    // Clients' subclasses call this one.
    let [was, is] = [before, after].map(|class| match class.members.get("__init_subclass__") {
        Some(all) => Some(parameters(all[0])).filter(|_| is_method(all[0])),
        None => (!class.has_foreign_base()).then(Vec::new),
    });
    let named = |all: Vec<Parameter<'s>>| all.into_iter().filter(|it| !it.is_variadic()).collect::<Vec<_>>();
    let hooks = was.map(named).zip(is.map(named));
    for (name, both) in [("__new__", allocators), ("__init__", olds.zip(news)), ("__init_subclass__", hooks)] {
        let Some((olds, news)) = both else { continue };
        let at = after.members.get(name).map_or(after.definition(), |all| all[0]);
        compare_parameters(&mut check.member(name), types, &olds, &news, at, None);
    }
}

fn compare_members<'s>(check: &mut Check, types: &Types<'s>, before: &Class<'s>, after: &Class<'s>) {
    let counts = |name: &str, all: &[Definition]| {
        (all[0].is_public() || all[0].text() != name) && name != "__init__" && !OF_OBJECT.contains(&name)
    };
    for (&name, olds) in before.members.iter().filter(|(name, all)| counts(name, all)) {
        let check = &mut check.member(name);
        // In a stub a class may derive from the one round it, and so inherit itself. So what an inner class inherits
        // is compared but for its own inner classes.
        let is_inherited = |member: &Definition| member.parent().map(|it| it.symbol()) != Some(before.line[0].symbol());
        if check.symbol.matches('.').count() > 1
            && olds.iter().any(|old| old.kind() == CLASS && is_inherited(old))
            && after.has_member(name)
        {
            continue;
        }
        match after.members.get(name) {
            Some(news) if before.is_protocol() && after.is_protocol() => compare_demand(check, types, olds, news),
            Some(news) => definitions(check, types, olds, news),
            None if after.sets(name) => definitions(check, types, olds, &after.assignments(name)),
            None if overrides(olds[0], after) || after.compares_by(name) => {}
            None => check.report(&kinds::MEMBER_REMOVED, &olds[0], "was removed"),
        }
    }
    let initializers = before.line.iter().flat_map(|&class| members(class)).filter(|&it| is_initializer(it));
    let mut seen = HashSet::default();
    for attribute in initializers.flat_map(assigned_attributes).filter(|attribute| seen.insert(attribute.text())) {
        let name = attribute.text();
        if name.starts_with('_') || before.members.contains_key(name) {
            continue;
        }
        let (check, olds) = (&mut check.member(name), before.assignments(name));
        match after.members.get(name) {
            Some(news) if nature(news[0]) == Nature::Function && !after.sets(name) && holds_argument(attribute) => {
                check.report(&kinds::KIND_CHANGED, &news[0], "is a function, and was an attribute")
            }
            Some(news) => definitions(check, types, &olds, news),
            None if after.sets(name) => definitions(check, types, &olds, &after.assignments(name)),
            None if after.may_inherit(name) => {}
            None => check.report(&kinds::MEMBER_REMOVED, &attribute, "is no longer set"),
        }
    }
    for (&name, news) in after.members.iter().filter(|(name, _)| !before.members.contains_key(*name)) {
        let check = &mut check.member(name);
        if has_decorator(news[0], "abstractmethod") || (after.is_protocol() && counts(name, news)) {
            check.report(&kinds::REQUIRED_MEMBER_ADDED, &news[0], "was added, and clients' implementations lack it");
        } else if counts(name, news) && !before.sets(name) && !overrides(news[0], before) {
            check.report(&kinds::MEMBER_ADDED, &news[0], "was added");
        }
    }
}

/// Whether a `self.name` is set to a parameter, and so gives clients back what they passed.
fn holds_argument(attribute: Definition) -> bool {
    let listed = attribute.outward().find(|&outer| is_initializer(outer)).map(parameters).unwrap_or_default();
    value_of(attribute).is_some_and(|value| value.kind() == NAME && listed.iter().any(|it| it.name == value.text()))
}

/// Compares a member of a protocol. Clients write their own, which must take all that it does.
fn compare_demand<'s>(check: &mut Check, types: &Types<'s>, olds: &[Definition<'s>], news: &[Definition<'s>]) {
    let mut found = check.trial(|check| definitions(check, types, olds, news));
    let is_stricter = badness(&found).0 == 0 && !found.is_empty() && has_stricter_types(check, types, olds, news);
    for Finding { change, .. } in &mut found {
        if *change.kind == kinds::OPTIONAL_PARAMETER_ADDED {
            change.kind = &kinds::REQUIRED_MEMBER_ADDED;
            change.message += ", which clients' implementations do not";
        } else if is_stricter {
            change.kind = &kinds::REQUIRED_MEMBER_ADDED;
            change.message += ", so clients' implementations no longer fit";
        }
    }
    check.findings.extend(found);
}

/// Whether an old member of a protocol cannot stand for the new one, as when its result was wider. Anything fits `Any`.
fn has_stricter_types<'s>(check: &Check, types: &Types<'s>, olds: &[Definition<'s>], news: &[Definition<'s>]) -> bool {
    let [old_anys, new_anys] = [olds, news].map(|all| {
        let annotations = all.iter().flat_map(|member| member.child(FUNCTION_SCOPE).unwrap_or(*member).children());
        annotations
            .filter(|part| part.kind() != BODY)
            .flat_map(|it| it.subtree())
            .filter(|it| it.text() == "Any")
            .count()
    });
    let typed = [&kinds::PARAMETER_TYPE_CHANGED, &kinds::RETURN_TYPE_CHANGED, &kinds::TYPE_CHANGED];
    let reversed = || check.trial(|check| definitions(check, &Types::default(), news, olds));
    new_anys <= old_anys && types.keeps_variables() && reversed().iter().any(|it| typed.contains(&it.change.kind))
}

/// Whether a method shows that it overrides one of a base from outside the tree, which the class also has.
fn overrides(method: Definition, class: &Class) -> bool {
    let calls_super = method.subtree().any(|node| {
        node.kind() == ATTRIBUTE && node.text() == method.text() && last_name(node.at(node.node.next())) == "super"
    });
    (calls_super || has_decorator(method, "override")) && class.has_foreign_base()
}
