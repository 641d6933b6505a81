//! Classes: their bases, their members with inherited ones, and their constructors.

use std::collections::BTreeMap;

use canontra_ir::{Api, Flow};
use canontra_lang_python::kinds::bits::parameter::{KEYWORD_ONLY, ORDINARY};
use canontra_lang_python::kinds::*;

use super::signatures::{Parameter, compare_parameters, parameters};
use super::subtyping::{Types, Variance, standard_name};
use super::{Variable, decorators, definitions, enums, has_decorator, keyword, last_name, unaliased, value_of};
use crate::compat::side::Definition;
use crate::compat::{Check, recounted};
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

/// Bases from outside the tree whose instances have no hash.
const UNHASHABLE: [&str; 16] = [
    "dict",
    "Dict",
    "list",
    "List",
    "set",
    "Set",
    "deque",
    "defaultdict",
    "OrderedDict",
    "UserDict",
    "UserList",
    "Mapping",
    "MutableMapping",
    "MutableSet",
    "TypedDict",
    "BaseModel",
];

/// A class with all that it inherits from the tree.
pub(super) struct Class<'s> {
    /// Itself, then its bases in the tree, nearest first.
    pub line: Vec<Definition<'s>>,
    /// Its bases from outside the tree, by their last names.
    foreign: Vec<&'s str>,
    members: BTreeMap<&'s str, Vec<Definition<'s>>>,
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
        let mut class = Class { line: vec![definition], foreign: Vec::new(), members: BTreeMap::new() };
        let mut next = 0;
        while let Some(&ancestor) = class.line.get(next) {
            next += 1;
            for base in bases(ancestor) {
                match base_class(base) {
                    Some(found) if class.line.iter().any(|known| known.symbol() == found.symbol()) => {}
                    Some(found) => class.line.push(found),
                    None => class.foreign.push(last_name(base)),
                }
            }
        }
        class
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

    pub fn derives(&self, names: &[&str]) -> bool {
        self.foreign.iter().any(|base| names.contains(base))
    }

    /// Whether a method assigns `self.name`.
    fn sets(&self, name: &str) -> bool {
        self.line.iter().flat_map(|&class| assigned_attributes(class)).any(|attribute| attribute.text() == name)
    }

    /// The parameters of calling it. `None` if a base from outside decides.
    fn constructor(&self) -> Option<Vec<Parameter<'s>>> {
        let is_model = self.derives(&["BaseModel", "TypedDict"]) || self.ancestors().any(|name| name == "BaseModel");
        let is_record =
            |class: &Definition| is_model || self.derives(&["NamedTuple"]) || record_decorator(*class).is_some();
        for (place, class) in self.line.iter().enumerate() {
            if let Some(written) =
                members(*class).into_iter().rfind(|member| member.text() == "__init__" && member.kind() != FIELD)
            {
                return Some(parameters(written));
            }
            if is_record(class) {
                let mut all = Vec::new();
                self.line[place..]
                    .iter()
                    .rev()
                    .filter(|class| is_record(class))
                    .for_each(|&class| add_fields(class, is_model, &mut all));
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
            let is_set = |decorator, name, kind| keyword(decorator, name).is_some_and(|value| value.kind() == kind);
            if let Some(decorator) = record_decorator(class).filter(|&decorator| !is_set(decorator, "eq", FALSE)) {
                let is_asked = ["frozen", "unsafe_hash", "hash"].iter().any(|name| is_set(decorator, name, TRUE));
                return Some(is_asked || last_name(decorator) == "frozen");
            }
            // A stub need not list the hash.
            (!class.path().ends_with('i') && own.iter().any(|member| member.text() == "__eq__")).then_some(false)
        };
        self.line.iter().find_map(decides).unwrap_or_else(|| !self.derives(&UNHASHABLE))
    }

    fn is_frozen(&self) -> bool {
        let frozen = |decorator| {
            last_name(decorator) == "frozen" || keyword(decorator, "frozen").is_some_and(|value| value.kind() == TRUE)
        };
        record_decorator(self.line[0]).is_some_and(frozen) || self.derives(&["NamedTuple"])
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

fn record_decorator(class: Definition<'_>) -> Option<Definition<'_>> {
    decorators(class).find(|&decorator| matches!(last_name(decorator), "dataclass" | "define" | "frozen" | "mutable"))
}

/// What holds a class's bases and its body.
pub(super) fn scope(class: Definition<'_>) -> Definition<'_> {
    class.child(TYPE_SCOPE).unwrap_or(class)
}

pub(super) fn bases(class: Definition<'_>) -> impl Iterator<Item = Definition<'_>> {
    scope(class).children().filter(|child| matches!(child.kind(), NAME | ATTRIBUTE | SUBSCRIPT | CALL))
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

/// Adds a record's annotated fields as parameters. One that a base has too keeps the base's place.
fn add_fields<'s>(class: Definition<'s>, by_keyword: bool, all: &mut Vec<Parameter<'s>>) {
    let is = |value: Option<Definition>, kind| value.is_some_and(|value| value.kind() == kind);
    let mut by_keyword =
        by_keyword || record_decorator(class).is_some_and(|decorator| is(keyword(decorator, "kw_only"), TRUE));
    let not_total = keyword(scope(class), "total").filter(|value| value.kind() == FALSE);
    for at in members(class) {
        let Some(Variable { annotation: Some(annotation), value }) = Variable::of(at) else { continue };
        let options = value.filter(|&value| value.kind() == CALL && matches!(last_name(value), "field" | "Field"));
        by_keyword |= last_name(annotation) == "KW_ONLY";
        if matches!(last_name(annotation), "ClassVar" | "KW_ONLY")
            || options.is_some_and(|options| is(keyword(options, "init"), FALSE))
        {
            continue;
        }
        let default = match (options, last_name(annotation)) {
            (Some(options), _) => ["default", "default_factory", "factory"]
                .iter()
                .find_map(|name| keyword(options, name))
                .or_else(|| options.children().nth(1).filter(|first| !matches!(first.kind(), KEYWORD | ELLIPSIS))),
            (_, "Required") => None,
            (_, "NotRequired") => annotation.children().next(),
            _ => value.or(not_total),
        };
        let mode = if by_keyword || options.is_some_and(|options| is(keyword(options, "kw_only"), TRUE)) {
            KEYWORD_ONLY
        } else {
            ORDINARY
        };
        // Its type is compared as a member's.
        let field = Parameter { name: at.text(), mode, default, annotation: None, at };
        match all.iter_mut().find(|known| known.name == field.name) {
            Some(known) => *known = field,
            None => all.push(field),
        }
    }
}

pub(super) fn compare<'s>(check: &mut Check, old: Definition<'s>, new: Definition<'s>) {
    let (before, after) = (Class::of(old), Class::of(new));
    let types = &Types::within([&before, &after]);
    let is_visible = |name: &&str| !name.starts_with('_') && !name.is_empty() && !MARKERS.contains(name);
    let lacks = |class: &Class, name: &str| {
        !class.ancestors().any(|own| types.is_base(&standard_name(own), &standard_name(name)))
    };
    for base in before.ancestors().filter(is_visible).filter(|base| lacks(&after, base)) {
        check.report(&kinds::BASE_REMOVED, &new, format!("no longer derives from `{base}`"));
    }
    for base in after.ancestors().filter(is_visible).filter(|base| lacks(&before, base)) {
        check.report(&kinds::WIDENED, &new, format!("now derives from `{base}`"));
    }
    for (was, is) in bases(old).zip(bases(new)).filter(|(was, is)| was.text() == is.text() && was.dotted().is_some()) {
        if was.resolve().iter().all(|base| base.kind() == CLASS) {
            types.compare(check, &kinds::BASE_REMOVED, "derives from", Variance::Covariant, was, is);
        }
    }
    if before.is_hashable() && !after.is_hashable() {
        check.report(&kinds::CAPABILITY_LOST, &new, "can no longer be hashed, and so be a key or in a set");
    }
    if before.is_enum() {
        enums::compare(check, &before, &after);
    }
    if !has_decorator(old, "final") && has_decorator(new, "final") {
        check.report(&kinds::CAPABILITY_LOST, &new, "can no longer be subclassed");
    }
    if !before.is_frozen() && after.is_frozen() {
        check.report(&kinds::CAPABILITY_LOST, &new, "is now frozen");
    }
    let [was, is] =
        [old, new].map(|class| scope(class).children().filter(|child| child.kind() == TYPE_PARAMETER).count());
    if was != is && was > 0 && is > 0 {
        check.report(&kinds::GENERICS_CHANGED, &new, recounted("type parameter", was, is));
    }
    // A call goes to `__new__` and then to `__init__`. Where a version has only one of them, that decides.
    let allocators = before.allocator().zip(after.allocator());
    let [olds, news] = [&before, &after]
        .map(|class| class.constructor().or_else(|| class.allocator().filter(|_| allocators.is_none())));
    for (name, both) in [("__new__", allocators), ("__init__", olds.zip(news))] {
        let Some((olds, news)) = both else { continue };
        let at = after.members.get(name).map_or(new, |all| all[0]);
        compare_parameters(&mut check.member(name), types, &olds, &news, at);
    }
    compare_members(check, types, &before, &after);
}

fn compare_members<'s>(check: &mut Check, types: &Types<'s>, before: &Class<'s>, after: &Class<'s>) {
    let counts =
        |name: &str, all: &[Definition]| all[0].is_public() && name != "__init__" && !OF_OBJECT.contains(&name);
    for (&name, olds) in before.members.iter().filter(|(name, all)| counts(name, all)) {
        let check = &mut check.member(name);
        let Some(news) = after.members.get(name) else {
            if !after.sets(name) && !overrides(olds[0], after) {
                check.report(&kinds::MEMBER_REMOVED, &olds[0], "was removed");
            }
            continue;
        };
        // In a stub a class may derive from the one round it, and so inherit itself. So what an inner class inherits
        // is compared but for its own inner classes.
        let is_inherited = |member: &Definition| member.parent().map(|it| it.symbol()) != Some(before.line[0].symbol());
        let is_inner = check.symbol.matches('.').count() > 1;
        if !(is_inner && olds.iter().any(|old| old.kind() == CLASS && is_inherited(old))) {
            definitions(check, types, olds, news);
        }
    }
    let initializers = before.members.get("__init__").into_iter().flatten();
    for attribute in initializers.flat_map(|&initializer| assigned_attributes(initializer)) {
        let name = attribute.text();
        let is_elsewhere = before.members.contains_key(name) || after.members.contains_key(name) || after.sets(name);
        if !name.starts_with('_') && !is_elsewhere && !after.has_foreign_base() {
            check.member(name).report(&kinds::MEMBER_REMOVED, &attribute, "is no longer set");
        }
    }
    let is_protocol = bases(after.line[0]).any(|base| last_name(base) == "Protocol");
    for (&name, news) in after.members.iter().filter(|(name, _)| !before.members.contains_key(*name)) {
        let check = &mut check.member(name);
        if has_decorator(news[0], "abstractmethod") || (is_protocol && counts(name, news)) {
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
