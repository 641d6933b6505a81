//! What a class has: its bases, its members with inherited ones, and its constructor.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use canontra_graph::Node;
use canontra_ir::{Api, Flow};
use canontra_lang_python::kinds::bits::parameter::KEYWORD_ONLY;
use canontra_lang_python::kinds::*;
use foldhash::HashSet;

use super::records::{self, Form};
use super::signatures::{Parameter, parameters};
use super::subtyping::Types;
use super::{
    Variable, definitions, has_decorator, is_given, is_method, is_stub, keyword, last_name, standard, unaliased,
    value_of,
};
use crate::compat::side::Definition;
use crate::compat::{Check, badness};

/// Bases that give a class no members, and that no client tests for.
pub(super) const MARKERS: [&str; 4] = ["object", "Generic", "Protocol", "ABC"];

/// A class with all that it inherits from the tree.
pub(super) struct Class<'s> {
    /// Itself, then its bases in the tree, in the order that members are looked up.
    pub line: Vec<Definition<'s>>,
    /// Its bases from outside the tree, by their last names.
    pub foreign: Vec<&'s str>,
    pub members: BTreeMap<&'s str, Vec<Definition<'s>>>,
    /// What its methods assign to `self`, sorted by name.
    assigned: OnceCell<Vec<Definition<'s>>>,
}

impl<'s> Class<'s> {
    pub fn of(definition: Definition<'s>) -> Class<'s> {
        let mut class = Class::without_members(definition);
        for &ancestor in &class.line {
            let mut own: BTreeMap<&str, Vec<Definition>> = BTreeMap::new();
            for member in members(ancestor) {
                // `name = other` gives a method another name.
                let named = value_of(member).filter(|value| value.kind() == NAME).and_then(|it| own.get(it.text()));
                let methods = named.filter(|all| all.iter().all(|&one| is_method(one)) && member.is_public()).cloned();
                own.entry(member.text()).or_default().extend(methods.unwrap_or_else(|| vec![member]));
            }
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

    pub fn has_foreign_base(&self) -> bool {
        self.foreign.iter().any(|base| !MARKERS.contains(base))
    }

    pub fn is_protocol(&self) -> bool {
        // Networking libraries have classes of that name too.
        let is_namesake = |base: Definition| {
            let module = base.imported_name().unwrap_or_default();
            base_class(base).is_some() || module.starts_with("asyncio.") || module.contains(".protocol")
        };
        bases(self.definition()).any(|base| last_name(base) == "Protocol" && !is_namesake(base))
    }

    /// Whether it has each member of a protocol, in a form that serves.
    pub fn conforms(&self, check: &Check, protocol: &Class<'s>) -> bool {
        let mut wanted = protocol.members.iter().filter(|(name, _)| **name != "__slots__");
        !protocol.has_foreign_base() && wanted.all(|(name, wanted)| self.serves(check, name, wanted))
    }

    /// Whether it has a member of some name that may stand for a protocol's.
    pub fn serves(&self, check: &Check, name: &str, wanted: &[Definition<'s>]) -> bool {
        let own = self.members.get(name).cloned().unwrap_or_else(|| self.assignments(name));
        !own.is_empty() && badness(&check.trial(|check| definitions(check, &Types::nominal(), wanted, &own))).0 == 0
    }

    pub fn derives(&self, names: &[&str]) -> bool {
        self.foreign.iter().any(|base| names.contains(base))
    }

    /// Each `self.name` that a method assigns, with the annotated ones first.
    pub fn assignments(&self, name: &str) -> Vec<Definition<'s>> {
        let all = self.assigned.get_or_init(|| {
            let mut all: Vec<_> = self.line.iter().flat_map(|&class| assigned_attributes(class)).collect();
            all.sort_by_key(|&one| (one.text(), Variable::of(one).is_some_and(|it| it.annotation.is_none())));
            all
        });
        all[all.partition_point(|one| one.text() < name)..].iter().copied().take_while(|it| it.text() == name).collect()
    }

    pub fn sets(&self, name: &str) -> bool {
        !self.assignments(name).is_empty()
    }

    /// Whether a base from outside the tree may give its instances an attribute.
    pub fn may_inherit(&self, attribute: &str) -> bool {
        self.foreign.iter().any(|base| !MARKERS.contains(base) && standard::may_have(base, attribute))
    }

    /// The parameters of calling it. `None` if a base from outside decides.
    pub fn constructor(&self) -> Option<Vec<Parameter<'s>>> {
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
    pub fn allocator(&self) -> Option<Vec<Parameter<'s>>> {
        let written =
            self.members.get("__new__")?.last().filter(|written| written.kind() != FIELD && !self.is_enum())?;
        Some(parameters(*written)).filter(|all| all.is_empty() || !all.iter().all(Parameter::is_variadic))
    }

    pub fn is_enum(&self) -> bool {
        self.derives(&["Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"])
    }

    /// A class that defines equality and no hash loses the hash that it would inherit.
    pub fn is_hashable(&self) -> bool {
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
    pub fn compares_by(&self, method: &str) -> bool {
        self.has_member(method) || self.line.iter().any(|&class| records::writes(class, method))
    }

    pub fn metaclass(&self) -> Option<Definition<'s>> {
        let helper =
            |class| scope(class).children().find(|&base| last_name(base) == "with_metaclass")?.children().nth(1);
        self.line.iter().find_map(|&class| keyword(scope(class), "metaclass").or_else(|| helper(class)))
    }

    pub fn is_abstract(&self) -> bool {
        self.members.values().any(|all| has_decorator(all[0], "abstractmethod"))
    }

    /// Whether an abstract method may keep it from being instantiated.
    pub fn refuses_abstract(&self) -> bool {
        self.metaclass().is_some() || self.foreign.iter().any(|base| !matches!(*base, "object" | "Generic"))
    }

    /// How many fields it has, if it is a named tuple.
    pub fn tuple_length(&self) -> Option<usize> {
        self.derives(&["NamedTuple"]).then(|| self.constructor())?.map(|fields| fields.len())
    }

    pub fn is_frozen(&self) -> bool {
        let frozen = |decorator| last_name(decorator) == "frozen" || is_given(decorator, "frozen", true);
        records::decorator(self.line[0]).is_some_and(frozen) || self.derives(&["NamedTuple"])
    }
}

/// Each `self.name` that the code under a node assigns.
pub(super) fn assigned_attributes(root: Definition<'_>) -> impl Iterator<Item = Definition<'_>> {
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
    named.resolve().into_iter().flat_map(unaliased).rfind(|found| found.kind() == CLASS)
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
