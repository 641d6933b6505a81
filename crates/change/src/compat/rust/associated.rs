//! Which trait an associated type is taken from.
//!
//! A [`Type`] leaves the trait out, so that `T::X` is `<T as A>::X`. Where both versions name one, it must stay.

use canontra_lang_rust::kinds::*;

use super::scope::Scope;
use super::types::{name, parts};
use crate::compat::Check;
use crate::compat::side::Definition;
use crate::compat::types::Type;
use crate::kinds;

/// One `<T as A>::X` or `T::X`.
pub struct Use<'a> {
    written: Definition<'a>,
    meaning: Type,
    from: Option<Type>,
}

/// The associated types in some written types, in order.
pub fn uses<'a>(scope: &Scope, written: impl IntoIterator<Item = Definition<'a>>) -> Vec<Use<'a>> {
    let paths = written.into_iter().flat_map(|whole| whole.subtree()).filter(|part| part.kind() == PATH);
    let read = |written: Definition<'a>| {
        let owner = written.children().next()?;
        let is_qualified = owner.kind() == QUALIFIED;
        let from = if is_qualified { named_trait(scope, owner) } else { None };
        let is_generic = owner.kind() == SELF_TYPE || scope.named(owner.text()).is_some();
        (is_qualified || is_generic).then(|| Use { written, meaning: scope.read(written), from })
    };
    paths.filter_map(read).collect()
}

/// The `A` of `<T as A>`. `Add<T>` is `Add` there.
fn named_trait(scope: &Scope, qualified: Definition) -> Option<Type> {
    let mut read = qualified.children().map(|part| scope.read(part));
    let (owner, named) = (read.next()?, read.next()?);
    Some(if parts(&named) == [owner] { Type::Named(name(&named).to_owned()) } else { named })
}

pub fn compare(check: &mut Check, olds: &[Use], news: &[Use]) {
    for (old, new) in olds.iter().zip(news).take_while(|(old, new)| old.meaning == new.meaning) {
        if old.from.is_some() && new.from.is_some() && old.from != new.from {
            check.report(&kinds::TYPE_CHANGED, &new.written, format!("has {}", new.written.in_place_of(&old.written)));
        }
    }
}
