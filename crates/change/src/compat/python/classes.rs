//! Classes: their bases, their members with inherited ones, and their constructors.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use canontra_graph::Node;
use canontra_ir::{Api, Flow};
use canontra_lang_python::kinds::bits::parameter::KEYWORD_ONLY;
use canontra_lang_python::kinds::*;
use foldhash::HashSet;

use super::records::{self, Form};
use super::signatures::{Parameter, compare_parameters, parameters};
use super::subtyping::{Types, Variance};
use super::{Variable, definitions, enums, has_decorator, is_given, is_stub, last_name, standard, unaliased, value_of};
use crate::compat::side::Definition;
use crate::compat::{Check, badness};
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

/// Bases that give a class no members, and that no client tests for.
const MARKERS: [&str; 4] = ["object", "Generic", "Protocol", "ABC"];

/// A class with all that it inherits from the tree.
pub(super) struct Class<'s> {
    /// Itself, then its bases in the tree, in the order that members are looked up.
    pub line: Vec<Definition<'s>>,
    /// Its bases from outside the tree, by their last names.
    foreign: Vec<&'s str>,
    members: BTreeMap<&'s str, Vec<Definition<'s>>>,
    /// What its methods assign to `self`, sorted by name.
    assigned: OnceCell<Vec<Definition<'s>>>,
}

impl<'s> Class<'s> {
    pub fn of(definition: Definition<'s>) -> Class<'s> {
        let mut class = Class::without_members(definition);
        for &ancestor in &class.line {
            let mut own: BTreeMap<&str, Vec<Definition>> = BTreeMap::new();
            members(ancestor).into_iter().for_each(|member| own.entry(member.text()).or_default().push(member));
            own.into_iter().for_each(|(name, found)| _ = class.members.entry(name).or_insert(found));
        }
        class
    }

    /// For when only its bases are wanted.
    pub fn without_members(definition: Definition<'s>) -> Class<'s> {
        let mut class =
            Class { line: Vec::new(), foreign: Vec::new(), members: BTreeMap::new(), assigned: OnceCell::new() };
        class.add_line(definition, &mut HashSet::default());
        class.line.reverse();
        class
    }

    /// Adds each class after all its bases, the last of them first. Reversed, that is Python's order of resolution.
    fn add_line(&mut self, class: Definition<'s>, seen: &mut HashSet<Node>) {
        if !seen.insert(class.symbol()) {
            return;
        }
        for base in bases(class).collect::<Vec<_>>().into_iter().rev() {
            match (base_class(base), last_name(base)) {
                (Some(found), _) => self.add_line(found, seen),
                (None, "namedtuple") => self.foreign.push("NamedTuple"),
                (None, name) => self.foreign.push(name),
            }
        }
        self.line.push(class);
    }

    pub fn definition(&self) -> Definition<'s> {
        self.line[0]
    }

    pub fn has_member(&self, name: &str) -> bool {
        self.members.contains_key(name)
    }

    /// The names of all its bases.
    pub fn ancestors(&self) -> impl Iterator<Item = &'s str> {
        self.line[1..].iter().map(Definition::text).chain(self.foreign.iter().copied())
    }

    fn has_foreign_base(&self) -> bool {
        self.foreign.iter().any(|base| !MARKERS.contains(base))
    }

    pub fn is_protocol(&self) -> bool {
        bases(self.definition()).any(|base| last_name(base) == "Protocol")
    }

    /// Whether it has each member of a protocol, in a form that serves.
    pub fn conforms(&self, check: &Check, protocol: &Class<'s>) -> bool {
        let types = Types::nominal();
        let serves = |(name, wanted): (&&str, &Vec<Definition<'s>>)| {
            let own = self.members.get(name).cloned().unwrap_or_else(|| self.assignments(name));
            !own.is_empty() && badness(&check.trial(|check| definitions(check, &types, wanted, &own))).0 == 0
        };
        !protocol.has_foreign_base() && protocol.members.iter().filter(|(name, _)| **name != "__slots__").all(serves)
    }

    pub fn derives(&self, names: &[&str]) -> bool {
        self.foreign.iter().any(|base| names.contains(base))
    }

    /// Each `self.name` that a method assigns, with the annotated ones first.
    fn assignments(&self, name: &str) -> Vec<Definition<'s>> {
        let all = self.assigned.get_or_init(|| {
            let mut all: Vec<_> = self.line.iter().flat_map(|&class| assigned_attributes(class)).collect();
            all.sort_by_key(|&one| (one.text(), Variable::of(one).is_some_and(|it| it.annotation.is_none())));
            all
        });
        all[all.partition_point(|one| one.text() < name)..].iter().copied().take_while(|it| it.text() == name).collect()
    }

    fn sets(&self, name: &str) -> bool {
        !self.assignments(name).is_empty()
    }

    /// Whether a base from outside the tree may give its instances an attribute.
    fn may_inherit(&self, attribute: &str) -> bool {
        self.foreign.iter().any(|base| !MARKERS.contains(base) && standard::may_have(base, attribute))
    }

    /// The parameters of calling it. `None` if a base from outside decides.
    fn constructor(&self) -> Option<Vec<Parameter<'s>>> {
        let is_model = self.ancestors().any(|name| matches!(name, "BaseModel" | "BaseSettings"));
        let form = match () {
            _ if self.derives(&["TypedDict"]) => Form::Dictionary,
            _ if is_model => Form::Model,
            _ => Form::Data,
        };
        let is_record = |class: &Definition| {
            form != Form::Data || self.derives(&["NamedTuple"]) || records::decorator(*class).is_some()
        };
        for (place, class) in self.line.iter().enumerate() {
            if let Some(written) =
                members(*class).into_iter().rfind(|member| member.text() == "__init__" && member.kind() != FIELD)
            {
                return Some(parameters(written));
            }
            // A call that makes the base decides, and is compared as a base.
            if bases(*class).any(records::is_made) {
                return None;
            }
            if is_record(class) && !records::decorator(*class).is_some_and(|it| is_given(it, "init", false)) {
                let mut all = Vec::new();
                self.line[place..]
                    .iter()
                    .rev()
                    .filter(|class| is_record(class))
                    .for_each(|&class| records::add_fields(class, form, &mut all));
                all.sort_by_key(|field| field.mode == KEYWORD_ONLY);
                return Some(all);
            }
        }
        (!self.has_foreign_base() && !self.members.contains_key("__new__")).then(Vec::new)
    }

    /// The parameters of its `__new__`, unless that passes on whatever it is given.
    fn allocator(&self) -> Option<Vec<Parameter<'s>>> {
        let written =
            self.members.get("__new__")?.last().filter(|written| written.kind() != FIELD && !self.is_enum())?;
        Some(parameters(*written)).filter(|all| all.is_empty() || !all.iter().all(Parameter::is_variadic))
    }

    fn is_enum(&self) -> bool {
        self.derives(&["Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"])
    }

    /// A class that defines equality and no hash loses the hash that it would inherit.
    fn is_hashable(&self) -> bool {
        let decides = |&class: &Definition| {
            let own = members(class);
            if let Some(&hash) = own.iter().rfind(|member| member.text() == "__hash__") {
                return Some(hash.kind() != FIELD || value_of(hash).is_some_and(|value| value.kind() != NONE));
            }
            if let Some(decorator) = records::decorator(class).filter(|_| records::writes(class, "__eq__")) {
                let is_asked = ["frozen", "unsafe_hash", "hash"].iter().any(|name| is_given(decorator, name, true));
                return Some(is_asked || last_name(decorator) == "frozen");
            }
            // A stub need not list the hash.
            (!is_stub(class) && own.iter().any(|member| member.text() == "__eq__")).then_some(false)
        };
        self.line.iter().find_map(decides).unwrap_or_else(|| !self.derives(&standard::UNHASHABLE))
    }

    /// Whether it has a method that compares instances, of its own or from a decorator.
    fn compares_by(&self, method: &str) -> bool {
        self.has_member(method) || self.line.iter().any(|&class| records::writes(class, method))
    }

    fn is_frozen(&self) -> bool {
        let frozen = |decorator| last_name(decorator) == "frozen" || is_given(decorator, "frozen", true);
        records::decorator(self.line[0]).is_some_and(frozen) || self.derives(&["NamedTuple"])
    }
}

/// Each `self.name` that the code under a node assigns.
fn assigned_attributes(root: Definition<'_>) -> impl Iterator<Item = Definition<'_>> {
    let tree = root.tree();
    root.subtree().filter(move |attribute| {
        let (node, parent) = (attribute.node, tree.parent(attribute.node));
        let is_target = match tree.kind(parent) {
            ASSIGN => node != parent.next(),
            TUPLE => tree.kind(tree.parent(parent)) == ASSIGN && parent != tree.parent(parent).next(),
            kind => {
                kind == ANNOTATED_ASSIGN && tree.end(node) < tree.end(parent) && tree.kind(tree.end(node)) == ANNOTATION
            }
        };
        attribute.kind() == ATTRIBUTE && is_target && attribute.at(node.next()).text() == "self"
    })
}

/// What holds a class's bases and its body.
pub(super) fn scope(class: Definition<'_>) -> Definition<'_> {
    class.child(TYPE_SCOPE).unwrap_or(class)
}

pub(super) fn bases(class: Definition<'_>) -> impl Iterator<Item = Definition<'_>> {
    // `with_metaclass(Meta, Base)` is how code for Python 2 as well gives a metaclass.
    let written = scope(class).children().flat_map(|base| match (base.kind(), last_name(base)) {
        (CALL, "with_metaclass") => base.children().skip(2).collect(),
        _ => vec![base],
    });
    written.filter(|base| matches!(base.kind(), NAME | ATTRIBUTE | SUBSCRIPT | CALL))
}

/// The class of the tree that a base is.
pub(super) fn base_class(base: Definition<'_>) -> Option<Definition<'_>> {
    let named = if base.kind() == SUBSCRIPT { base.children().next()? } else { base };
    named.resolve().into_iter().flat_map(|found| unaliased(found, 0)).rfind(|found| found.kind() == CLASS)
}

/// A class's own members in order, under conditions too.
pub(super) fn members(class: Definition<'_>) -> Vec<Definition<'_>> {
    let (mut found, mut pending) = (Vec::new(), Vec::from_iter(scope(class).child(CLASS_BODY)));
    while let Some(node) = pending.pop() {
        let role = node.tree().role(node.node);
        if matches!(role.api, Api::Declares(_) | Api::Field) {
            found.push(node);
        } else if role.flow != Flow::Function {
            pending.extend(node.children());
        }
    }
    found.sort_by_key(|member| member.node);
    found
}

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
    let is_final = |class: &Class| has_decorator(class.definition(), "final");
    let losses = [
        (before.is_hashable() && !after.is_hashable(), "can no longer be hashed, and so be a key or in a set"),
        (lacks(&"__eq__") && !after.has_foreign_base(), "is now equal only to itself"),
        (records::ORDERINGS.iter().filter(|it| !before.has_member(it)).any(lacks), "can no longer be ordered"),
        (!is_final(before) && is_final(after), "can no longer be subclassed"),
        (!before.is_frozen() && after.is_frozen() && !before.derives(&["tuple"]), "is now frozen"),
    ];
    for (_, message) in losses.into_iter().filter(|(is_lost, _)| *is_lost) {
        check.report(&kinds::CAPABILITY_LOST, &after.definition(), message);
    }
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
    // An exception with no constructor of its own is raised with a message.
    let is_exception = before.foreign.iter().any(|base| standard::is_base(base, "BaseException"));
    let demanded = news.iter().flatten().filter(|new| new.default.is_none() && !new.is_variadic());
    for (_, new) in demanded.enumerate().filter(|(place, new)| *place > 0 || !new.by_position()) {
        if olds.is_none() && is_exception {
            check.member("__init__").report(&kinds::PARAMETER_ADDED, &new.at, format!("now requires `{}`", new.name));
        }
    }
    for (name, both) in [("__new__", allocators), ("__init__", olds.zip(news))] {
        let Some((olds, news)) = both else { continue };
        let at = after.members.get(name).map_or(after.definition(), |all| all[0]);
        compare_parameters(&mut check.member(name), types, &olds, &news, at, None);
    }
}

fn compare_members<'s>(check: &mut Check, types: &Types<'s>, before: &Class<'s>, after: &Class<'s>) {
    let counts =
        |name: &str, all: &[Definition]| all[0].is_public() && name != "__init__" && !OF_OBJECT.contains(&name);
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
            Some(news) => definitions(check, types, olds, news),
            None if after.sets(name) => definitions(check, types, olds, &after.assignments(name)),
            None if overrides(olds[0], after) || after.compares_by(name) => {}
            None => check.report(&kinds::MEMBER_REMOVED, &olds[0], "was removed"),
        }
    }
    let initializers = before.line.iter().flat_map(|&class| members(class)).filter(|it| it.text() == "__init__");
    let mut seen = HashSet::default();
    for attribute in initializers.flat_map(assigned_attributes).filter(|attribute| seen.insert(attribute.text())) {
        let name = attribute.text();
        if name.starts_with('_') || before.members.contains_key(name) {
            continue;
        }
        let (check, olds) = (&mut check.member(name), before.assignments(name));
        match after.members.get(name) {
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

/// Whether a method shows that it overrides one of a base from outside the tree, which the class also has.
fn overrides(method: Definition, class: &Class) -> bool {
    let calls_super = method.subtree().any(|node| {
        node.kind() == ATTRIBUTE && node.text() == method.text() && last_name(node.at(node.node.next())) == "super"
    });
    (calls_super || has_decorator(method, "override")) && class.has_foreign_base()
}
