//! Classes that clients cannot import, and that a public signature hands them or asks of them.

use canontra_lang_python::kinds::*;
use foldhash::HashSet;

use super::classes::{self, Class};
use super::subtyping::{Types, Variance};
use crate::compat::side::Definition;
use crate::compat::{Check, Finding};
use crate::{Level, kinds};

/// The members of such a class may lead to others, which are followed this far.
const MOST_HOPS: usize = 4;

/// Reports what breaks in those that some types were seen to name.
pub(super) fn compare(check: &mut Check, types: &Types) {
    let mut done = HashSet::default();
    for _ in 0..MOST_HOPS {
        for ([old, new], variance) in types.reached.take() {
            let is_supplied = variance == Variance::Contravariant;
            if old.text() != new.text() || !is_private(old) || !done.insert((old.symbol(), is_supplied)) {
                continue;
            }
            // Clients supply no class of their own, unless it need only have a shape.
            let class = Class::without_members(old);
            let (is_dictionary, is_protocol) = (class.derives(&["TypedDict"]), class.is_protocol());
            if is_supplied && !is_dictionary && !is_protocol {
                continue;
            }
            let matters = |Finding { change, .. }: &Finding| match change.kind {
                _ if change.symbol.ends_with(".__init__") || change.symbol.ends_with(".__new__") => {
                    is_dictionary && is_supplied
                }
                kind if *kind == kinds::REQUIRED_MEMBER_ADDED => is_supplied,
                _ => !(is_protocol && is_supplied),
            };
            let found = check.trial(|check| {
                check.symbol = old.text().to_owned();
                classes::compare(check, types, old, new)
            });
            check
                .findings
                .extend(found.into_iter().filter(|it| it.change.kind.level == Level::Breaking && matters(it)));
        }
    }
}

/// One in a private module may be re-exported all the same. Its findings are then made twice, and reported once.
fn is_private(class: Definition) -> bool {
    class.kind() == CLASS && (!class.is_public() || is_private_module(class.path()))
}

pub(in crate::compat) fn is_private_module(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with('_') && !part.starts_with("__init__."))
}
