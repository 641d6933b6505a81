//! Reads Go's types, so that those of two versions are equal if a client cannot tell them apart.

use canontra_graph::layout::is_under;
use canontra_graph::split;
use canontra_lang_go::kinds::*;
use foldhash::HashSet;

use crate::compat::Api;
use crate::compat::side::Definition;
use crate::compat::types::Type;

/// Aliases, constants and constraints are followed this far, which also ends a cycle.
const MOST_DEPTH: u32 = 8;

/// A type, with aliases and constants seen through and one name for each predeclared type.
pub fn read(api: &Api, written: Definition) -> Type {
    read_at(api, written, 0)
}

fn read_at(api: &Api, written: Definition, depth: u32) -> Type {
    Type::read(written, &|part| match (part.kind(), part.text(), part.resolve().first()) {
        (NAME, "byte", None) => Some(Type::Named("uint8".to_owned())),
        (NAME, "rune", None) => Some(Type::Named("int32".to_owned())),
        (INTERFACE_TYPE, ..) if part.children().next().is_none() => Some(Type::Named("any".to_owned())),
        (SELECTOR, _, target) if target.is_none_or(|target| is_under(target.path(), "vendor")) => outside(part),
        (_, _, Some(&target)) if depth < MOST_DEPTH => match target.kind() {
            TYPE_DECLARATION if is_alias(target) => Some(read_at(api, defined(target), depth + 1)),
            TYPE_DECLARATION => Some(declared(api, target, depth)),
            CONSTANT_DECLARATION => constant(api, target, depth),
            _ => None,
        },
        _ => None,
    })
}

/// A type of the tree goes by its package if both versions declare it there. One that moved goes by its name.
fn declared(api: &Api, declaration: Definition, depth: u32) -> Type {
    let (package, name) = (split(declaration.path()).0, declaration.text());
    let other = if declaration.side.is_old { api.new } else { api.old };
    match other.types_named(name, |path| split(path).0 == package).first() {
        Some(&twin) if !is_alias(twin) => Type::Named(format!("./{package}.{name}")),
        Some(&alias) if declaration.side.is_old => read_at(api, defined(alias), depth + 1),
        _ => Type::Named(name.to_owned()),
    }
}

/// The value of a constant in an array's length.
fn constant(api: &Api, declaration: Definition, depth: u32) -> Option<Type> {
    let values = declaration.child(CONSTANT_VALUES)?;
    let mut parts: Vec<Type> = values.children().map(|value| read_at(api, value, depth + 2)).collect();
    match (parts.len(), values.bits()) {
        (1, 0) => parts.pop(),
        (_, bits) => Some(Type::Node { kind: CONSTANT_VALUES.0, text: Vec::new(), bits, parts }),
    }
}

/// `package.Name` from another module goes by its import path.
fn outside(selector: Definition) -> Option<Type> {
    let [package, name] = selector.dotted()?.0[..] else { return None };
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
    Some(Type::Named(format!("{path}.{name}")))
}

/// What a constraint asks of a type: each method, and each union of terms.
pub fn demands(api: &Api, constraint: Definition) -> Vec<Type> {
    demands_at(api, constraint, 0)
}

fn demands_at(api: &Api, constraint: Definition, depth: u32) -> Vec<Type> {
    // Clients pass only the package's own types for a sealed interface, whatever its methods.
    let is_open = |body: &Definition| body.kind() == INTERFACE_TYPE && body.child(SEALED).is_none();
    let named = constraint.resolve().first().map(|&target| underlying(target));
    if let Some(body) = Some(named.unwrap_or(constraint)).filter(|body| is_open(body) && depth < MOST_DEPTH) {
        return body.children().flat_map(|element| demands_at(api, element, depth + 2)).collect();
    }
    let term = |term| match &demands_at(api, term, depth)[..] {
        [only] => only.clone(),
        _ => read(api, term),
    };
    let demand = match constraint.kind() {
        UNION => Type::union(constraint.children().map(term)),
        _ => read(api, constraint),
    };
    Vec::from_iter(Some(demand).filter(|demand| *demand != Type::Named("any".to_owned())))
}

/// Whether a type that meets one demand meets another. `~int` takes in `int`.
pub fn implies(met: &Type, wanted: &Type) -> bool {
    let has = |term: &Type| wanted.members().binary_search(term).is_ok();
    let covers = |wider: &Type, term: &Type| matches!(wider, Type::Node { kind, parts, .. } if *kind == UNARY.0 && parts.first() == Some(term));
    met.members().iter().all(|term| has(term) || wanted.members().iter().any(|wider| covers(wider, term)))
}

/// Whether a type holds no slice, map or function. One from another module is taken to hold none.
pub fn is_comparable(written: Definition) -> bool {
    let (mut pending, mut seen) = (vec![written], HashSet::default());
    while let Some(part) = pending.pop() {
        match part.kind() {
            SLICE_TYPE | MAP_TYPE | FUNCTION_TYPE => return false,
            STRUCT_TYPE => pending.extend(part.children().filter_map(|field| field.children().next())),
            ARRAY_TYPE => pending.extend(part.children().last()),
            INDEX => pending.extend(part.children().next()),
            _ => pending.extend(part.resolve().into_iter().filter(|target| seen.insert(target.symbol())).map(defined)),
        }
    }
    true
}

/// The type on the right of a declaration, and for `type A b` that of `b`.
pub fn underlying(declaration: Definition<'_>) -> Definition<'_> {
    let steps =
        std::iter::successors(Some(defined(declaration)), |written| written.resolve().first().copied().map(defined));
    steps.take(MOST_DEPTH as usize).last().unwrap_or(declaration)
}

fn is_alias(declaration: Definition) -> bool {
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
fn defined(declaration: Definition<'_>) -> Definition<'_> {
    inner(declaration).children().last().unwrap_or(declaration)
}

/// The name in `*Name[T]`.
pub fn base(mut written: Definition<'_>) -> Definition<'_> {
    while let (STAR | INDEX, Some(inner)) = (written.kind(), written.children().next()) {
        written = inner;
    }
    written
}
