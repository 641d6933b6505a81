//! What a [`Type`] leaves out, and must stay where both versions write it: the trait that an associated type is taken
//! from, so that `T::X` is `<T as A>::X`, and the module of a type from another crate.

use std::collections::BTreeMap;

use canontra_lang_rust::kinds::*;

use super::outside::{imported_path, modules};
use super::scope::Scope;
use super::syntax::written_path;
use super::types::{name, parts};
use crate::compat::Check;
use crate::compat::side::Definition;
use crate::compat::types::Type;
use crate::kinds;

/// One `<T as A>::X` or `T::X`, or one path that leads out of the tree.
pub struct Use<'a> {
    written: Definition<'a>,
    meaning: Type,
    /// Its trait or its modules, as far as they are written.
    from: Vec<Type>,
}

/// Those in some written types, in order.
pub fn uses<'a>(scope: &Scope, written: impl IntoIterator<Item = Definition<'a>>) -> Vec<Use<'a>> {
    let read = |written: Definition<'a>| {
        let owner = written.children().next();
        let from = match owner {
            Some(owner) if owner.kind() == QUALIFIED => Vec::from_iter(named_trait(scope, owner)),
            Some(owner) if owner.kind() == SELF_TYPE || scope.named(owner.text()).is_some() => Vec::new(),
            _ if written.parent()?.kind() == PATH || !scope.api.resolve(written).is_empty() => return None,
            _ => {
                let path = imported_path(scope.api, written, &written_path(written)?);
                let is_direct = path.contains("::") && !scope.api.passed_on.contains_key(&path);
                is_direct.then(|| modules(&path))?.into_iter().map(Type::Named).collect()
            }
        };
        Some(Use { written, meaning: scope.read(written), from })
    };
    let parts = written.into_iter().flat_map(|whole| whole.subtree());
    parts.filter(|part| matches!(part.kind(), PATH | TYPE_NAME)).filter_map(read).collect()
}

/// The `A` of `<T as A>`. `Add<T>` is `Add` there.
fn named_trait(scope: &Scope, qualified: Definition) -> Option<Type> {
    let mut read = qualified.children().map(|part| scope.read(part));
    let (owner, named) = (read.next()?, read.next()?);
    Some(if parts(&named) == [owner] { Type::Named(name(&named).to_owned()) } else { named })
}

pub fn compare(check: &mut Check, olds: &[Use], news: &[Use]) {
    let mut by_meaning: BTreeMap<&Type, [Vec<&Use>; 2]> = BTreeMap::new();
    for (side, all) in [olds, news].into_iter().enumerate() {
        all.iter().for_each(|one| by_meaning.entry(&one.meaning).or_default()[side].push(one));
    }
    for [olds, news] in by_meaning.values().filter(|[olds, news]| olds.len() == news.len()) {
        // A crate may offer a type again in a module that is on the way to it.
        let is_on_way = |one: &Use, other: &Use| one.from.last().is_none_or(|last| other.from.contains(last));
        for (old, new) in olds.iter().zip(news).filter(|(old, new)| !is_on_way(old, new) && !is_on_way(new, old)) {
            check.report(&kinds::TYPE_CHANGED, &new.written, format!("has {}", new.written.in_place_of(&old.written)));
        }
    }
}
