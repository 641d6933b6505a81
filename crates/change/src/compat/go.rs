//! Go's rules, which are those of its compatibility promise.
//!
//! Go has no subtyping among functions, so a signature must stay identical. A struct may gain fields, as
//! unkeyed literals are outside the promise. An interface may gain methods only if it is sealed.

mod types;

use std::collections::BTreeMap;

use canontra_graph::{FileId, Sources, Touched, ancestors, go_module_path, split};
use canontra_lang_go::kinds::*;

use super::side::Definition;
use super::types::Type;
use super::{Api, Check, Comparison, Finding, badness, recounted};
use crate::{Change, kinds};
use types::{base, demands, implies, inner, is_comparable, read, unaliased, underlying};

/// With a declaration for each platform, each old one must have a new one that fits.
pub(super) fn compare(check: &mut Check, olds: &[Definition], news: &[Definition]) {
    for old in olds {
        // A file that is gone may have been renamed to any that is new.
        let same_file = news.iter().find(|new| new.path() == old.path());
        let mut heirs: Vec<_> =
            news.iter().filter(|new| same_file.is_none() && olds.iter().all(|it| it.path() != new.path())).collect();
        heirs.extend(same_file.or(news.first()).filter(|_| heirs.is_empty()));
        let trials =
            heirs.into_iter().map(|new| check.trial(|check| declaration(check, unaliased(*old), unaliased(*new))));
        let best = trials.min_by_key(|found| badness(found));
        check.findings.extend(best.unwrap_or_default());
    }
}

/// A module's path starts the import path of each of its packages.
pub(super) fn renamed_modules(comparison: &Comparison) -> Vec<Finding> {
    let [old, new] = [comparison.old, comparison.new].map(|side| side.graph.sources);
    let module = |sources: &Sources, path: &str| Some(go_module_path(&sources.text(sources.find(path)?)?));
    let folders: Vec<&str> = old.named("go.mod").map(|file| old.folder(file)).collect();
    let module_folder = |file: FileId| ancestors(old.folder(file)).find(|folder| folders.contains(folder));
    let renamed = |path: &str| {
        let (was, is) = module(old, path).zip(module(new, path)).filter(|(was, is)| was != is)?;
        let exports = comparison.old.graph.surface("go", comparison.clients, Touched::All);
        let message = format!("can no longer be imported, as the module is now `{is}`");
        let change = Change::new(&was, &kinds::EXPORT_REMOVED, 1, message);
        let has_clients = exports.iter().any(|export| module_folder(export.file) == Some(split(path).0));
        has_clients.then(|| Finding { path: path.to_owned(), change })
    };
    let manifests = old.named("go.mod").map(|file| old.path(file));
    manifests.filter(|path| comparison.changed.contains(path)).filter_map(renamed).collect()
}

fn declaration(check: &mut Check, old: Definition, new: Definition) {
    match (old.kind(), new.kind()) {
        (FUNCTION_DECLARATION, FUNCTION_DECLARATION) => function(check, old, new),
        (TYPE_DECLARATION, TYPE_DECLARATION) => named_type(check, old, new),
        (VARIABLE_DECLARATION, VARIABLE_DECLARATION) | (CONSTANT_DECLARATION, CONSTANT_DECLARATION) => {
            value(check, old, new)
        }
        (before, after) => {
            check.report(&kinds::KIND_CHANGED, &new, format!("was a {}, and is now a {}", noun(before), noun(after)))
        }
    }
}

fn noun(kind: canontra_ir::Kind) -> &'static str {
    match kind {
        FUNCTION_DECLARATION => "function",
        TYPE_DECLARATION => "type",
        CONSTANT_DECLARATION => "constant",
        _ => "variable",
    }
}

fn type_parameters(check: &mut Check, old: Definition, new: Definition) {
    let [before, after] = [old, new].map(|declaration| {
        let parameters = inner(declaration).children().filter(|child| child.kind() == TYPE_PARAMETER);
        let constraints = parameters.filter_map(|parameter| parameter.children().last());
        constraints.map(|constraint| demands(check.api, constraint)).collect::<Vec<_>>()
    });
    let admits = |olds: &[Vec<Type>], news: &[Vec<Type>]| {
        olds.iter().zip(news).all(|(olds, news)| news.iter().all(|new| olds.iter().any(|old| implies(old, new))))
    };
    if before.len() != after.len() || !admits(&before, &after) {
        check.report(&kinds::GENERICS_CHANGED, &new, "has other type parameters, or a constraint that may admit less");
    } else if !admits(&after, &before) {
        check.report(&kinds::WIDENED, &new, "has a looser constraint");
    }
}

/// Compares functions, methods, or the methods of interfaces.
fn function(check: &mut Check, old: Definition, new: Definition) {
    let api = check.api;
    type_parameters(check, old, new);
    for (list, noun, changed) in
        [(PARAMETERS, "parameter", &kinds::PARAMETER_TYPE_CHANGED), (RESULTS, "result", &kinds::RETURN_TYPE_CHANGED)]
    {
        let [before, after] = [old, new].map(|side| {
            let entries =
                inner(side).child(FUNCTION).unwrap_or(side).child(list).into_iter().flat_map(|list| list.children());
            entries.filter_map(|entry| entry.children().last()).collect::<Vec<_>>()
        });
        if before.len() != after.len() {
            let grew = after.len() > before.len();
            let kind = if list == RESULTS {
                changed
            } else if grew {
                &kinds::PARAMETER_ADDED
            } else {
                &kinds::PARAMETER_REMOVED
            };
            check.report(kind, &new, recounted(noun, before.len(), after.len()));
            continue;
        }
        if list == RESULTS {
            before.iter().zip(&after).for_each(|(&was, &is)| hidden_type(check, was, is));
        }
        for ((was, is), place) in
            before.into_iter().zip(after).zip(1..).filter(|((was, is), _)| read(api, *was) != read(api, *is))
        {
            check.report(changed, &is, format!("has as {noun} {place} {}", is.in_place_of(&was)));
        }
    }
}

/// A client cannot name a private type or one from `internal`, and can still use the members of its values.
fn hidden_type(check: &mut Check, old: Definition, new: Definition) {
    let is_hidden =
        |target: &Definition| !target.is_public() || target.path().split('/').any(|folder| folder == "internal");
    let [before, after] = [old, new].map(|written| base(written).resolve().into_iter().find(is_hidden));
    // Only the first level is followed, as such types often return themselves.
    if let Some((before, after)) = before.zip(after).filter(|_| check.symbol.matches('.').count() < 2) {
        named_type(check, unaliased(before), unaliased(after));
    }
}

fn value(check: &mut Check, old: Definition, new: Definition) {
    let [before, after] = [old, new].map(|side| value_type(check.api, side));
    if before.is_some() != after.is_some() && old.kind() == VARIABLE_DECLARATION {
        return;
    }
    let literal = |side: Definition| side.child(INFERRED_TYPE).map(|fact| fact.bits());
    if before != after || literal(old).zip(literal(new)).is_some_and(|(was, is)| was != is) {
        return check.report(&kinds::TYPE_CHANGED, &new, "has another type");
    }
    // A constant's value is free to change, but for a number that its place in a list gives it.
    let [was, is] = [old, new].map(|side| side.child(CONSTANT_VALUES).map_or(0, |values| values.bits()));
    if was != is && was != 0 && is != 0 {
        check.report(&kinds::VALUE_CHANGED, &new, format!("has `iota` {}, where it had {}", is - 1, was - 1));
    }
}

/// A variable's or a constant's type, as far as its declaration shows it.
fn value_type(api: &Api, declaration: Definition) -> Option<Type> {
    let read = |written| read(api, written);
    if let Some(declared) = declaration.child(DECLARED_TYPE) {
        return declared.children().next().map(read);
    }
    let value = declaration.child(INITIAL_VALUES).or(declaration.child(CONSTANT_VALUES))?.children().next()?;
    let is_variable = declaration.kind() == VARIABLE_DECLARATION;
    let default = match value.kind() {
        COMPOSITE => return value.children().next().map(read),
        CALL => {
            return value
                .children()
                .next()
                .filter(|callee| callee.resolve().iter().any(|d| d.kind() == TYPE_DECLARATION))
                .map(read);
        }
        _ if !is_variable => return None,
        INTEGER => "int",
        FLOAT => "float64",
        RUNE => "int32",
        STRING => "string",
        _ => return None,
    };
    Some(Type::Named(default.to_owned()))
}

fn named_type(check: &mut Check, old: Definition, new: Definition) {
    type_parameters(check, old, new);
    let (before, after) = (underlying(old), underlying(new));
    match (before.kind(), after.kind()) {
        (INTERFACE_TYPE, INTERFACE_TYPE) | (STRUCT_TYPE, STRUCT_TYPE) => {}
        _ if old.bits() == new.bits() && read(check.api, before) == read(check.api, after) => {}
        _ => {
            return check.report(&kinds::TYPE_CHANGED, &new, format!("is {}", after.in_place_of(&before)));
        }
    }
    match [before, after].map(is_comparable) {
        [true, false] => check.report(&kinds::CAPABILITY_LOST, &new, "can no longer be compared or be a map's key"),
        [false, true] => check.report(&kinds::WIDENED, &new, "can now be compared"),
        _ => {}
    }
    let is_interface = before.kind() == INTERFACE_TYPE;
    let (before, after) = (Members::of(check.api, old), Members::of(check.api, new));
    let is_open = is_interface && !before.is_sealed;
    if is_open && after.is_sealed {
        check.report(&kinds::CAPABILITY_LOST, &new, "has a private method now, so clients can no longer implement it");
    }
    if before.opaque.iter().any(|embedded| !after.opaque.contains(embedded))
        || (is_open && before.opaque != after.opaque)
    {
        check.report(&kinds::BASE_REMOVED, &new, "embeds other types, which cannot be shown to have the same members");
    }
    for (name, was) in &before.by_name {
        match after.by_name.get(name) {
            Some(is) => member(&mut check.member(name), was, is),
            None => check.member(name).report(&kinds::MEMBER_REMOVED, &was.node, "was removed"),
        }
    }
    for (name, is) in after.by_name.iter().filter(|(name, _)| !before.by_name.contains_key(*name)) {
        match is_open {
            true => check.member(name).report(
                &kinds::REQUIRED_MEMBER_ADDED,
                &is.node,
                "was added, and clients' implementations lack it",
            ),
            false => check.member(name).report(&kinds::MEMBER_ADDED, &is.node, "was added"),
        }
    }
}

fn member(check: &mut Check, was: &Member, is: &Member) {
    let is_field = |member: &Member| matches!(member.node.kind(), FIELD | EMBEDDED_FIELD);
    match (was.node.children().next().filter(|_| is_field(was)), is.node.children().next().filter(|_| is_field(is))) {
        (Some(before), Some(after)) if read(check.api, before) == read(check.api, after) => {}
        (Some(before), Some(after)) => {
            check.report(&kinds::TYPE_CHANGED, &is.node, format!("is {}", after.in_place_of(&before)))
        }
        (None, None) => function(check, was.node, is.node),
        _ => check.report(&kinds::KIND_CHANGED, &is.node, "changed between a field and a method"),
    }
    match (was.needs_pointer, is.needs_pointer) {
        (false, true) => check.report(
            &kinds::MODIFIER_CHANGED,
            &is.node,
            "has a pointer receiver now, so values of the type lose it",
        ),
        (true, false) => check.report(&kinds::WIDENED, &is.node, "has a value receiver now"),
        _ => {}
    }
}

struct Member<'s> {
    node: Definition<'s>,
    /// It is a method of the pointer type only.
    needs_pointer: bool,
}

/// The exported fields and methods of a type, promoted ones included.
#[derive(Default)]
struct Members<'s> {
    by_name: BTreeMap<&'s str, Member<'s>>,
    /// Embedded types from outside the tree, and the terms of a constraint.
    opaque: Vec<Type>,
    is_sealed: bool,
}

impl<'s> Members<'s> {
    /// A shallower member hides a deeper one, so embedded types are taken level by level.
    fn of(api: &Api, declaration: Definition<'s>) -> Members<'s> {
        let mut members = Members::default();
        let mut level = vec![(declaration, false)];
        let mut seen = vec![declaration.symbol()];
        while !level.is_empty() {
            let embedded =
                level.into_iter().flat_map(|(declaration, by_pointer)| members.add(api, declaration, by_pointer));
            level = embedded.collect();
            level.retain(|(inner, _)| !seen.contains(&inner.symbol()));
            seen.extend(level.iter().map(|(inner, _)| inner.symbol()));
        }
        members.opaque.sort();
        members
    }

    /// Adds one type's own members, and returns the types of the tree that it embeds.
    fn add(&mut self, api: &Api, declaration: Definition<'s>, by_pointer: bool) -> Vec<(Definition<'s>, bool)> {
        let (body, mut embedded) = (underlying(declaration), Vec::new());
        let methods = declaration.attached().into_iter().filter(|method| !method.path().ends_with("_test.go"));
        for part in methods.chain(body.children().filter(|_| matches!(body.kind(), STRUCT_TYPE | INTERFACE_TYPE))) {
            let name = part.text().rsplit('.').next().unwrap_or_default();
            let is_member = matches!(part.kind(), FIELD | EMBEDDED_FIELD | METHOD_DECLARATION | INTERFACE_METHOD);
            if is_member && name.starts_with(char::is_uppercase) {
                let receiver = inner(part)
                    .child(FUNCTION)
                    .and_then(|function| function.child(RECEIVER)?.children().next()?.children().last());
                let needs_pointer = !by_pointer && receiver.is_some_and(|receiver| receiver.kind() == STAR);
                self.by_name.entry(name).or_insert(Member { node: part, needs_pointer });
            }
            self.is_sealed |= part.kind() == SEALED;
            let written = match part.kind() {
                EMBEDDED_FIELD => part.children().next(),
                SEALED | HAS_PRIVATE_FIELDS | NOT_COMPARABLE => None,
                _ => (!is_member).then_some(part),
            };
            let Some(written) = written else { continue };
            match base(written).resolve().first() {
                Some(&target) => embedded.push((unaliased(target), by_pointer || written.kind() == STAR)),
                None => self.opaque.extend(demands(api, written)),
            }
        }
        embedded
    }
}
