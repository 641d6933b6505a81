//! The bounds that old arguments meet because of the tree's impls.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use canontra_lang_rust::kinds::*;

use super::bounds::{self, Bounds};
use super::impls::{MOST_PARAMETERS, of_type, target};
use super::scope::{Item, Scope};
use super::syntax::{self, head, written_types};
use super::types::{Substitution, applied, name, parts, unify};
use super::{lifetimes, presence};
use crate::compat::types::Type;

/// Adds to some known bounds what the tree's impls give of those that a function or an impl asks for: the impls for
/// one type, and those for any type that meets bounds of their own.
pub fn add_implemented(asking: &Item, wanted: &Bounds, known: &mut Bounds) {
    const FIRST: u32 = MOST_PARAMETERS as u32 / 2;
    let api = asking.scope.api;
    let header =
        asking.node.children().filter(|part| !matches!(part.kind(), BODY | MEMBERS)).flat_map(|it| it.subtree());
    let asked = header.filter(|part| part.kind() == BOUNDS).flat_map(|list| list.children());
    // `Into<T>` comes from the impls of `From` for `T`.
    let owners =
        asked.map(|bound| syntax::arguments(bound).next().filter(|_| head(bound).text() == "Into").unwrap_or(bound));
    let blocks = owners.flat_map(|owner| api.resolve(head(owner))).flat_map(|item| api.impls(item));
    for block in
        blocks.filter(|&block| block.bits() & bit::NEGATIVE == 0 && presence::of(asking).implies(&api.presence(block)))
    {
        let mut scope = Scope::new(api);
        let parameters = syntax::parameters(block).filter(|(name, _)| !name.starts_with('\''));
        scope.names.extend(parameters.zip(FIRST..).map(|((name, _), number)| (name, Type::Parameter(number))));
        let written: Vec<Type> = written_types(block).map(|part| lifetimes::split(&scope.read(part)).0).collect();
        let (subject, bound) = match &written[..] {
            [implemented, own] if let ("From", [source]) = (name(implemented), parts(implemented)) => {
                (source.clone(), applied("Into".to_owned(), vec![own.clone()]))
            }
            [implemented, own] => (own.clone(), implemented.clone()),
            _ => continue,
        };
        // The impl's own lifetimes can be as short as is needed.
        let conditions = LazyCell::new(|| {
            scope.bounds_of(block).into_iter().filter(|((_, bound), _)| *bound != lifetimes::elided()).collect()
        });
        let subjects: BTreeSet<&Type> =
            known.keys().map(|(subject, _)| subject).chain(scope.names.is_empty().then_some(&subject)).collect();
        let mut found = Vec::new();
        for (candidate, asked) in subjects
            .into_iter()
            .flat_map(|it| wanted.keys().map(|(_, asked)| asked).chain([&bound]).map(move |asked| (it, asked)))
        {
            let mut values = Substitution::default();
            let is_it = unify(&subject, candidate, FIRST, &mut values) && unify(&bound, asked, FIRST, &mut values);
            if is_it && bounds::unmet(&conditions, &values, known).is_none() {
                found.push((candidate.clone(), asked.clone()));
            }
        }
        found.into_iter().for_each(|entry| _ = known.entry(entry).or_default());
    }
}

/// Adds to some known bounds the traits that a public type of the tree always has.
pub fn add_own_traits(asking: &Item, found: &Type, known: &mut Bounds) {
    let (api, own) = (asking.scope.api, target(found));
    let unconditional = api.own_traits.get_or(name(own).to_owned(), || {
        let blocks = of_type(api, own).into_iter().filter(|block| block.bounds.is_empty());
        blocks.map(|block| (block.header, block.condition)).collect()
    });
    let when = presence::of(asking);
    for (header, _) in unconditional.iter().filter(|(_, condition)| when.implies(condition)) {
        if let [own, implemented] = parts(header) {
            known.entry((own.clone(), implemented.clone())).or_default();
        }
    }
}
