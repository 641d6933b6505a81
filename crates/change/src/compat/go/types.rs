//! Reads Go's types, so that those of two versions are equal if a client cannot tell them apart.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use canontra_engine::Item;
use canontra_graph::layout::is_under;
use canontra_graph::{Node, go_module_path, split};
use canontra_ir::Kind;
use canontra_lang_go::kinds::*;
use foldhash::HashSet;

use super::standard;
use crate::compat::Api;
use crate::compat::side::{Definition, Side};
use crate::compat::types::Type;

/// Aliases, constants and constraints are followed this far, which also ends a cycle.
const MOST_DEPTH: u32 = 32;
/// The names in one type lead to so many nodes at most. Their number may grow as a power of the depth.
const MOST_STEPS: u32 = 10_000;

pub const BASIC_TYPES: &str = "bool byte complex64 complex128 float32 float64 int int8 int16 int32 int64 rune string \
    uint uint8 uint16 uint32 uint64 uintptr";

/// A type, with aliases and constants seen through and one name for each predeclared type.
pub fn read(api: &Api, written: Definition) -> Type {
    Reader::new(api).read(written, 0)
}

/// The type that a declaration's name stands for.
pub fn named(api: &Api, declaration: Definition) -> Type {
    if is_alias(declaration) { read(api, defined(declaration)) } else { Reader::new(api).declared(declaration, 0) }
}

pub fn composite(kind: Kind, parts: Vec<Type>) -> Type {
    Type::Node { kind: kind.0, text: Vec::new(), bits: 0, parts }
}

/// What a constraint asks of a type: each method, and each union of terms.
pub fn demands(api: &Api, constraint: Definition) -> Vec<Type> {
    Reader::new(api).demands(constraint, 0)
}

/// Reads one type. A depth is the number of names that led to a node.
struct Reader<'a> {
    api: &'a Api<'a>,
    /// How many nodes names have led to.
    steps: Cell<u32>,
}

impl<'a> Reader<'a> {
    fn new(api: &'a Api<'a>) -> Reader<'a> {
        Reader { api, steps: Cell::new(0) }
    }

    /// Counts a node, and says whether a name there may still be followed.
    fn step(&self, depth: u32) -> bool {
        self.steps.update(|steps| steps.saturating_add(u32::from(depth > 0)));
        depth < MOST_DEPTH && self.steps.get() < MOST_STEPS
    }

    fn read(&self, written: Definition, depth: u32) -> Type {
        Type::read(written, &|part| self.rewritten(part, depth))
    }

    fn rewritten(&self, part: Definition, depth: u32) -> Option<Type> {
        let may_follow = self.step(depth);
        let outside =
            || outside_name(part).map(|path| Type::Named(in_other_module(self.api, part, &path).unwrap_or(path)));
        match (part.kind(), part.text(), part.resolve().first()) {
            (NAME, "byte", None) => Some(Type::Named("uint8".to_owned())),
            (NAME, "rune", None) => Some(Type::Named("int32".to_owned())),
            (INTERFACE_TYPE, ..) if part.children().next().is_none() => Some(Type::Named("any".to_owned())),
            (NAME | SELECTOR, _, None) => outside(),
            (SELECTOR, _, Some(target)) if is_under(target.path(), "vendor") => outside(),
            (FUNCTION, ..) => {
                let lists = part.children().filter(|list| list.kind() != BODY);
                Some(composite(FUNCTION_TYPE, lists.map(|list| self.read(list, depth)).collect()))
            }
            (_, _, Some(&target)) => match target.kind() {
                // What is left unread equals nothing in the other version.
                _ if !may_follow => Some(Type::Named(format!("unread {}", part.side.is_old))),
                TYPE_DECLARATION if is_alias(target) => Some(self.read(defined(target), depth + 1)),
                TYPE_DECLARATION => Some(self.declared(target, depth)),
                CONSTANT_DECLARATION => self.constant(target, depth),
                _ => None,
            },
            _ => None,
        }
    }

    /// A type of the tree goes by its package if both versions declare it there. One that moved goes by its name.
    fn declared(&self, declaration: Definition, depth: u32) -> Type {
        let (api, package, name) = (self.api, split(declaration.path()).0, declaration.text());
        let other = if declaration.side.is_old { api.new } else { api.old };
        match other.types_named(name, |path| split(path).0 == package).first() {
            Some(&twin) if !is_alias(twin) => Type::Named(format!("./{package}.{name}")),
            Some(&alias) if declaration.side.is_old => self.read(defined(alias), depth + 1),
            None if declaration.side.is_old && !declaration.is_public() => {
                Type::Named(new_name(api, package, name).unwrap_or(name).to_owned())
            }
            _ => Type::Named(name.to_owned()),
        }
    }

    /// The value of a constant in an array's length.
    fn constant(&self, declaration: Definition, depth: u32) -> Option<Type> {
        let values = declaration.child(CONSTANT_VALUES)?;
        let mut parts: Vec<Type> = values.children().map(|value| self.read(value, depth + 1)).collect();
        match (parts.len(), values.bits()) {
            (1, 0) => parts.pop(),
            (_, bits) => Some(Type::Node { kind: CONSTANT_VALUES.0, text: Vec::new(), bits, parts }),
        }
    }

    fn demands(&self, constraint: Definition, depth: u32) -> Vec<Type> {
        // Clients pass only the package's own types for a sealed interface, whatever its methods.
        let is_open = |body: &Definition| body.kind() == INTERFACE_TYPE && body.child(SEALED).is_none();
        let named = constraint.resolve().first().map(|&target| underlying(target));
        if let Some(body) = Some(named.unwrap_or(constraint)).filter(|body| is_open(body) && self.step(depth)) {
            return body.children().flat_map(|element| self.demands(element, depth + 1)).collect();
        }
        let term = |term| match &self.demands(term, depth)[..] {
            [only] => only.clone(),
            _ => self.read(term, depth),
        };
        let demand = match constraint.kind() {
            UNION => Type::union(constraint.children().map(term)),
            _ => self.read(constraint, depth),
        };
        Vec::from_iter(Some(demand).filter(|demand| *demand != Type::Named("any".to_owned())))
    }
}

/// A tree with no `go.mod` imports its own packages as if from outside. The other version's may say which they are.
fn in_other_module(api: &Api, name: Definition, path: &str) -> Option<String> {
    let other = if name.side.is_old { api.new } else { api.old }.graph.sources;
    let manifest = other.find("go.mod").filter(|_| name.side.graph.sources.find("go.mod").is_none())?;
    let rest =
        path.strip_prefix(&go_module_path(&other.text(manifest)?)).filter(|rest| rest.starts_with(['.', '/']))?;
    Some(format!("./{}", rest.trim_start_matches('/')))
}

/// No client names a private type. When one is gone, it is the one new type that all its exported users now use.
fn new_name<'s>(api: &Api<'s>, package: &str, name: &str) -> Option<&'s str> {
    let [mut before, after] = [api.old, api.new].map(|side| users_of_types(side, package));
    let users = before.remove(name)?;
    let mut heirs = after.iter().filter(|(name, own)| !before.contains_key(*name) && own.is_superset(&users));
    heirs.next().filter(|_| heirs.next().is_none()).map(|(&name, _)| name)
}

/// By the name of each type of a package: the package's exported symbols whose signatures mention it.
fn users_of_types<'s>(side: &Side<'s>, package: &str) -> BTreeMap<&'s str, BTreeSet<&'s str>> {
    let (graph, mut users) = (side.graph, BTreeMap::<_, BTreeSet<_>>::new());
    let is_own = |file| graph.sources.folder(file) == package && !graph.sources.path(file).ends_with("_test.go");
    let is_type = |node: &Node| graph.sources.links(node.file).symbol(node.symbol).item == Item::Type;
    let name = |node: Node| graph.sources.links(node.file).name(node.symbol);
    for file in graph.sources.under(package).filter(|&file| is_own(file)) {
        let links = graph.sources.links(file);
        for user in graph.sources.nodes(file) {
            if is_type(&user) {
                users.entry(name(user)).or_default();
            }
            let is_variable = links.symbol(user.symbol).item == Item::Variable;
            let shown = links.mentions_of(user.symbol).iter().filter(|mention| mention.in_signature || is_variable);
            let used = shown.flat_map(|mention| graph.meaning(file, mention.path)).map(|used| used.node);
            for used in used.filter(|used| is_own(used.file) && is_type(used)) {
                let is_exported = name(user).starts_with(char::is_uppercase) && used != user;
                users.entry(name(used)).or_default().extend(is_exported.then(|| name(user)));
            }
        }
    }
    users
}

/// A name from another module goes by its import path.
pub fn outside_name(selector: Definition) -> Option<String> {
    let [package, name] = selector.dotted()?.0[..] else { return dot_imported(selector) };
    let links = selector.side.graph.sources.links(selector.symbol().file);
    // A package's name is not known, but is nearly always the end of its path, or a part of that.
    let distance = |path: &str| {
        let words = path.rsplit('/').enumerate();
        words.filter(|(_, word)| word.contains(package)).map(|(place, word)| (word != package, place)).min()
    };
    let aliased = links.imports.iter().find(|import| links.word(import.alias) == package);
    let plain = links.imports.iter().filter(|import| import.name.is_none()).map(|import| links.word(import.module));
    let guessed = || Some(plain.filter_map(|path| Some((distance(path)?, path))).min()?.1);
    let path = aliased.map(|import| links.word(import.module)).or_else(guessed)?;
    let path = if path == "golang.org/x/net/context" { "context" } else { path };
    Some(format!("{path}.{name}"))
}

/// An exported name that nothing declares comes from its file's dot import. Of several, any may give it.
fn dot_imported(name: Definition) -> Option<String> {
    let is_free = name.kind() == NAME && name.file.analysis.bindings().of(name.node).is_none();
    if !is_free || !name.text().starts_with(char::is_uppercase) || !name.resolve().is_empty() {
        return None;
    }
    let links = name.side.graph.sources.links(name.symbol().file);
    let paths: BTreeSet<&str> = links.star_imports().map(|(_, import)| links.word(import.module)).collect();
    (!paths.is_empty()).then(|| format!("{}.{}", Vec::from_iter(paths).join(" or "), name.text()))
}

/// Whether a type that meets one demand meets another. `~int` takes in `int`.
pub fn implies(met: &Type, wanted: &Type) -> bool {
    let has = |term: &Type| wanted.members().binary_search(term).is_ok();
    let covers = |wider: &Type, term: &Type| matches!(wider, Type::Node { kind, parts, .. } if *kind == UNARY.0 && parts.first() == Some(term));
    if *wanted == Type::Named("comparable".to_owned()) && met.members().iter().all(is_basic) {
        return true;
    }
    met.members().iter().all(|term| has(term) || wanted.members().iter().any(|wider| covers(wider, term)))
}

/// Whether a term of a constraint admits only booleans, numbers and strings.
fn is_basic(term: &Type) -> bool {
    match term {
        Type::Node { kind, parts, .. } => *kind == UNARY.0 && parts.iter().all(is_basic),
        Type::Named(name) => BASIC_TYPES.split(' ').chain(["cmp.Ordered"]).any(|basic| basic == name),
        _ => false,
    }
}

/// Whether a type holds no slice, map or function.
pub fn is_comparable(written: Definition) -> bool {
    // Each part has the instance of a generic type that it is inside of, if there is one.
    let (mut pending, mut seen) = (vec![(written, None::<Definition>)], HashSet::default());
    while let Some((part, instance)) = pending.pop() {
        if !seen.insert((part.symbol(), part.node, instance.map(|it| (it.symbol(), it.node)))) {
            continue;
        }
        let held: Vec<Definition> = match part.kind() {
            SLICE_TYPE | MAP_TYPE | FUNCTION_TYPE => return false,
            NAME | SELECTOR if outside_name(part).is_some_and(|path| !standard::is_comparable(&path)) => return false,
            STRUCT_TYPE => part.children().filter_map(|field| field.children().next()).collect(),
            ARRAY_TYPE => part.children().last().into_iter().collect(),
            NAME if let (Some(instance), Type::Parameter(place)) = (instance, Type::of(part)) => {
                pending.extend(instance.children().nth(place as usize + 1).map(|argument| (argument, None)));
                continue;
            }
            NAME | SELECTOR | INDEX => {
                let instance = (part.kind() == INDEX).then_some(part);
                pending.extend(base(part).resolve().into_iter().map(|target| (defined(target), instance)));
                continue;
            }
            _ => continue,
        };
        pending.extend(held.into_iter().map(|inner| (inner, instance)));
    }
    true
}

/// The type on the right of a declaration, and for `type A b` that of `b`.
pub fn underlying(declaration: Definition<'_>) -> Definition<'_> {
    let steps =
        std::iter::successors(Some(defined(declaration)), |written| written.resolve().first().copied().map(defined));
    steps.take(MOST_DEPTH as usize).last().unwrap_or(declaration)
}

/// An underlying type as `read` gives it, but for an instance of a generic type, which is written out.
pub fn written_out(api: &Api, written: Definition) -> Type {
    fn substituted(ty: Type, arguments: &[Type]) -> Type {
        match ty {
            Type::Parameter(place) => arguments.get(place as usize).cloned().unwrap_or(ty),
            Type::Node { kind, text, bits, parts } => {
                Type::Node { kind, text, bits, parts: parts.into_iter().map(|it| substituted(it, arguments)).collect() }
            }
            _ => ty,
        }
    }
    let generic = base(written).resolve().first().map(|&it| underlying(it)).filter(|_| written.kind() == INDEX);
    // The members of a struct or an interface are compared one by one.
    match generic.filter(|body| !matches!(body.kind(), STRUCT_TYPE | INTERFACE_TYPE)) {
        Some(body) => substituted(read(api, body), &Vec::from_iter(written.children().skip(1).map(|it| read(api, it)))),
        None => read(api, written),
    }
}

pub fn is_alias(declaration: Definition) -> bool {
    declaration.kind() == TYPE_DECLARATION && declaration.bits() == 1 && declaration.child(GENERIC).is_none()
}

/// The declaration that an alias stands for, if that is in the tree.
pub fn unaliased<'s>(declaration: Definition<'s>) -> Definition<'s> {
    let target = |&alias: &Definition<'s>| is_alias(alias).then(|| defined(alias).resolve().first().copied()).flatten();
    std::iter::successors(Some(declaration), target).take(MOST_DEPTH as usize).last().unwrap_or(declaration)
}

/// What holds a declaration's type parameters and the rest of it.
pub fn inner(declaration: Definition<'_>) -> Definition<'_> {
    declaration.child(GENERIC).unwrap_or(declaration)
}

/// The type on the right of a type declaration.
pub fn defined(declaration: Definition<'_>) -> Definition<'_> {
    inner(declaration).children().last().unwrap_or(declaration)
}

/// The types in a function's `PARAMETERS` or `RESULTS`.
pub fn listed(function: Definition<'_>, list: Kind) -> Vec<Definition<'_>> {
    let entries = function.child(list).into_iter().flat_map(|list| list.children());
    entries.filter_map(|entry| entry.children().last()).collect()
}

/// The name in `*Name[T]`.
pub fn base(mut written: Definition<'_>) -> Definition<'_> {
    while let (STAR | INDEX, Some(inner)) = (written.kind(), written.children().next()) {
        written = inner;
    }
    written
}
