//! Rust's rules, which follow the Cargo book's chapter on SemVer.
//!
//! What only spoils type inference, a glob import or a function's use as a pointer is compatible there, and
//! so here. `api` finds declarations, `scope` and `bounds` read them as `types`, and the rest compare those.

mod api;
mod associated;
mod attributes;
mod auto_traits;
mod bounds;
mod build_script;
mod conditions;
mod data;
mod expansion;
mod functions;
mod implied;
mod impls;
mod inputs;
mod lifetimes;
mod macros;
mod outside;
mod package;
mod places;
mod presence;
mod scope;
mod syntax;
mod traits;
mod types;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use canontra_graph::{Export, Node, Reach};
use canontra_lang_rust::kinds::*;
use foldhash::HashSet;

use super::memo::Memo;
use super::side::Definition;
use super::types::Type;
use super::{Check, Comparison, Finding, badness};
use crate::{Change, kinds};
use api::Api;
use conditions::Condition;
use outside::outside_name;
use scope::{Item, Scope};

pub(super) fn check(comparison: &Comparison) -> Vec<Finding> {
    let (mut before, mut after) = comparison.surfaces("rust");
    for path in before.iter_mut().chain(&mut after).filter_map(|export| export.terms.outside.as_mut()) {
        *path = outside_name(path);
    }
    if before.is_empty() && after.is_empty() {
        return Vec::new();
    }
    let (old, new) = (
        Api::new([comparison.old, comparison.new], &before, &after),
        Api::new([comparison.new, comparison.old], &after, &before),
    );
    let mut findings = compare_exports(comparison, (&old, &before), (&new, &after));
    findings.iter_mut().for_each(package::reword_feature);
    findings.extend(package::untied_features(comparison, &before, &after));
    findings.extend(package::needing_std(comparison, &before, &after));
    findings.extend(hidden_or_shown(comparison, &before, &after));
    places::refine(&mut findings, [(&old, &before), (&new, &after)]);

    // A type that clients cannot name is API once a signature hands it to them. Its methods may hand them more.
    let mut done = HashSet::default();
    let api = &super::Api::new(comparison.old, comparison.new, Vec::new());
    loop {
        let (olds, news) = (old.unnamed_types(), new.unnamed_types());
        let names: Vec<&String> =
            olds.keys().filter(|&name| news.contains_key(name) && done.insert(name.clone())).collect();
        if names.is_empty() {
            return findings;
        }
        for name in names {
            let mut check = Check { symbol: name.clone(), findings: &mut findings, api };
            alternatives(&mut check, &olds[name], &news[name], declaration);
        }
    }
}

/// The names that both versions have, and that only one hides.
fn hidden_or_shown(comparison: &Comparison, before: &[Export], after: &[Export]) -> Vec<Finding> {
    let mut by_name: BTreeMap<_, (&Export, [Option<bool>; 2])> = BTreeMap::new();
    for (side, export) in before.iter().map(|old| (0, old)).chain(after.iter().map(|new| (1, new))) {
        let entry = by_name.entry((&export.module, &export.name)).or_insert((export, [None; 2]));
        entry.0 = export;
        *entry.1[side].get_or_insert(false) |= export.is_promised;
    }
    let findings = by_name.into_values().filter_map(|(export, promised)| {
        let (kind, message) = match promised {
            [Some(true), Some(false)] => (&kinds::EXPORT_REMOVED, "is now hidden, and so out of the API"),
            [Some(false), Some(true)] => (&kinds::EXPORT_ADDED, "is no longer hidden"),
            _ => return None,
        };
        let (path, line) = comparison.place(comparison.new, export);
        Some(Finding { path, change: Change::new(&export.name, kind, line, message) })
    });
    findings.collect()
}

/// One name may be a type, a value and a macro at once.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Namespace {
    Type,
    Value,
    Macro,
}

fn namespace(item: Definition) -> Namespace {
    match item.kind() {
        MACRO_RULES | MACRO => Namespace::Macro,
        FUNCTION if macros::is_procedural(item) => Namespace::Macro,
        FUNCTION | METHOD | GLOBAL => Namespace::Value,
        _ => Namespace::Type,
    }
}

fn noun(item: Definition) -> &'static str {
    match item.kind() {
        _ if namespace(item) == Namespace::Macro => "a macro",
        FUNCTION | METHOD => "a function",
        GLOBAL if item.bits() & bit::STATIC != 0 => "a static",
        GLOBAL => "a constant",
        STRUCT => "a struct",
        ENUM => "an enum",
        UNION => "a union",
        TRAIT => "a trait",
        TYPE_ALIAS if syntax::written_type(item).is_none() => "an opaque type",
        TYPE_ALIAS => "a type alias",
        MODULE | FILE => "a module",
        _ => "made by a macro",
    }
}

/// Compares each name once, though a prelude may give it again.
fn compare_exports<'a>(
    comparison: &Comparison,
    (old, before): (&'a Api<'a>, &[Export]),
    (new, after): (&'a Api<'a>, &[Export]),
) -> Vec<Finding> {
    let compared: Memo<_, Arc<OnceLock<Vec<Finding>>>> = Memo::default();
    comparison.run(before, after, &|check, olds, news| {
        let key = [(old, olds), (new, news)].map(|(api, all)| Vec::from_iter(all.iter().map(|it| essence(api, it))));
        let slot = compared.lock().entry(key).or_default().clone();
        let found = slot.get_or_init(|| check.trial(|check| export(check, (old, olds), (new, news))));
        check.findings.extend(found.iter().map(|it| Finding { path: it.path.clone(), change: it.change.clone() }));
    })
}

/// What the rules read of an export. Its module counts only if a condition or another crate is on the way.
fn essence<'a>(api: &'a Api<'a>, export: &Export) -> (String, Vec<(Node, bool)>, Option<String>) {
    let is_plain = export.terms.outside.is_none() && api.way(export) == Condition::always();
    let meaning = export.meaning.iter().map(|used| (used.node, used.reach == Reach::Exact)).collect();
    (export.name.clone(), meaning, (!is_plain).then(|| export.module.clone()))
}

fn export<'a>(check: &mut Check, old: (&'a Api<'a>, &[&Export]), new: (&'a Api<'a>, &[&Export])) {
    let [olds, news] = [old, new].map(|(api, exports)| {
        let items = exports.iter().flat_map(|export| {
            let mut scope = Scope::new(api);
            scope.way = api.way(export);
            // Of another crate's item, only the way to it can be compared.
            let outside = export.terms.outside.as_ref().and_then(|_| api.side.definition(Node::file(export.file)));
            api.exported(export).into_iter().chain(outside).map(move |node| scope.item(node))
        });
        items.collect::<Vec<_>>()
    });
    for space in [Namespace::Type, Namespace::Value, Namespace::Macro] {
        let [before, after] = [&olds, &news]
            .map(|all| all.iter().filter(|item| namespace(item.node) == space).cloned().collect::<Vec<_>>());
        match (before.first(), after.first()) {
            (Some(_), Some(_)) => {
                if is_ambiguous(&after) && before.len() == 1 {
                    check.report(&kinds::EXPORT_REMOVED, &after[1].node, "is now ambiguous, as two globs give it");
                }
                presence::compare(check, &before, &after);
                alternatives(check, &before, &after, declaration);
            }
            (Some(was), None) if let Some(is) = news.first() => {
                check.report(&kinds::KIND_CHANGED, &is.node, format!("is no longer {}", noun(was.node)))
            }
            (None, Some(is)) if !olds.is_empty() && news.len() > olds.len() => {
                check.report(&kinds::EXPORT_ADDED, &is.node, format!("is now also {}", noun(is.node)))
            }
            _ => {}
        }
    }
}

/// Whether the declarations of one name are of several modules, and under no condition.
fn is_ambiguous(items: &[Item]) -> bool {
    let is_plain = |item: &Item| {
        matches!(item.node.kind(), FUNCTION | GLOBAL | STRUCT | ENUM | TRAIT | TYPE_ALIAS)
            && item.scope.api.read_input(item.node.symbol()).is_none()
            && presence::of(item) == Condition::always()
    };
    matches!(items, [first, second] if api::key(first.node) != api::key(second.node)) && items.iter().all(is_plain)
}

/// With a declaration for each configuration, each old one is compared with the new ones that take its place: that
/// which fits it best, and then others for the configurations that are left.
fn alternatives<'a>(
    check: &mut Check,
    olds: &[Item<'a>],
    news: &[Item<'a>],
    rules: impl Fn(&mut Check, &Item<'a>, &Item<'a>),
) {
    let news: Vec<_> = news.iter().map(|new| (new, presence::of(new))).collect();
    for old in olds {
        let mut left = presence::of(old);
        let is_twin = |(new, when): &(&Item, Condition)| new.node.path() == old.node.path() && *when == left;
        let has_twin = news.iter().any(is_twin);
        let heirs = news.iter().filter(|new| if has_twin { is_twin(new) } else { new.1.overlaps(&left) });
        let mut trials: Vec<_> = heirs
            .map(|(new, when)| (new.node.path() != old.node.path(), trial(check, old, new, &rules), when))
            .collect();
        trials.sort_by_key(|(has_moved, found, _)| (*has_moved, badness(found)));
        for (place, (_, found, when)) in trials.into_iter().enumerate() {
            if place == 0 || (!has_twin && when.overlaps(&left)) {
                check.findings.extend(found);
                left = left.and(!when.clone());
            }
        }
    }
}

/// Types that differ as they are written may yet be the same wherever both declarations are compiled.
fn trial<'a>(
    check: &Check,
    old: &Item<'a>,
    new: &Item<'a>,
    rules: &impl Fn(&mut Check, &Item<'a>, &Item<'a>),
) -> Vec<Finding> {
    let as_written = check.trial(|check| rules(check, old, new));
    if as_written.is_empty() || !matches!(old.node.kind(), FIELD | GLOBAL | TYPE_ALIAS | FUNCTION | METHOD) {
        return as_written;
    }
    let platform = presence::of(old).and(presence::of(new));
    let [mut old, mut new] = [old.clone(), new.clone()];
    (old.scope.platform, new.scope.platform) = (Some(platform.clone()), Some(platform));
    std::cmp::min_by_key(as_written, check.trial(|check| rules(check, &old, &new)), |found| badness(found))
}

/// The members of two versions of a type or trait, by name.
type Members<'a> = BTreeMap<&'a str, [Vec<Item<'a>>; 2]>;

fn members<'a>(sides: [Vec<Item<'a>>; 2]) -> Members<'a> {
    let mut by_name = Members::new();
    for (side, items) in sides.into_iter().enumerate() {
        items.into_iter().for_each(|item| by_name.entry(item.node.text()).or_default()[side].push(item));
    }
    by_name
}

fn declaration<'a>(check: &mut Check, old: &Item<'a>, new: &Item<'a>) {
    attributes::compare(check, old.node, new.node);
    let (was, is) = (old.node, new.node);
    match (was.kind(), is.kind()) {
        (MODULE | FILE, MODULE | FILE) => {}
        (MACRO_ITEM, MACRO_ITEM) => macros::generated(check, old, new),
        _ if namespace(was) == Namespace::Macro => macros::compare(check, was, is),
        (FUNCTION | METHOD, FUNCTION | METHOD) => functions::compare(check, old, new, functions::Clients::Call),
        (GLOBAL, GLOBAL) => global(check, old, new),
        (TRAIT, TRAIT) => traits::compare(check, old, new),
        (STRUCT | ENUM | UNION, STRUCT | ENUM | UNION) => data::compare(check, old, new),
        (TYPE_ALIAS, TYPE_ALIAS) => alias(check, old, new),
        (STRUCT | ENUM | UNION, TYPE_ALIAS) if let Some(target) = new.scope.api.renamed(is) => {
            data::compare(check, old, &new.at(target));
            if was.kind() == STRUCT && data::has_constructor(was) {
                check.report(&kinds::CAPABILITY_LOST, &is, "is now an alias, which cannot be called as a constructor");
            }
        }
        (TYPE_ALIAS, STRUCT | ENUM | UNION) if let Some(target) = old.scope.api.renamed(was) => {
            match old.scope.api.identity(target) == new.scope.api.identity(is) {
                true => data::compare(check, &old.at(target), new),
                false => check.report(&kinds::KIND_CHANGED, &is, "was an alias, and is now a type of its own"),
            }
        }
        _ => check.report(&kinds::KIND_CHANGED, &is, format!("was {}, and is now {}", noun(was), noun(is))),
    }
}

/// A `const` or a `static`. Its value is free to change.
fn global(check: &mut Check, old: &Item, new: &Item) {
    let [was, is] = [old, new].map(|item| item.node.bits() & (bit::STATIC | bit::MUT | bit::UNSAFE));
    if (was ^ is) & bit::STATIC != 0 {
        check.report(&kinds::KIND_CHANGED, &new.node, format!("was {}, and is now {}", noun(old.node), noun(new.node)));
    } else if was != is {
        check.report(&kinds::MODIFIER_CHANGED, &new.node, "changed whether it is `mut` or `unsafe`");
    }
    same_type(check, old, new, |found| lifetimes::split(&found).0);
}

fn alias(check: &mut Check, old: &Item, new: &Item) {
    let (old, new) = bounds::parameters(check, old, new);
    same_type(check, &old, &new, |found| found);
}

/// Compares the types of two fields, constants or aliases. Clients may read and write those, so none may vary.
fn same_type(check: &mut Check, old: &Item, new: &Item, normalize: fn(Type) -> Type) {
    let (Some(was), Some(is)) = (syntax::written_type(old.node), syntax::written_type(new.node)) else { return };
    if normalize(old.scope.output(was)) != normalize(new.scope.output(is)) {
        check.report(&kinds::TYPE_CHANGED, &new.node, format!("is {}", is.in_place_of(&was)));
    } else {
        associated::compare(check, &associated::uses(&old.scope, [was]), &associated::uses(&new.scope, [is]));
    }
}
