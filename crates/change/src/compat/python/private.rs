//! Classes that clients cannot import, and that a public signature hands them or asks of them.

use std::collections::BTreeSet;

use canontra_engine::Item;
use canontra_graph::{Node, Sources};
use canontra_lang_python::kinds::*;

use super::class_rules;
use super::classes::Class;
use super::subtyping::{Types, Variance};
use crate::compat::memo::Memo;
use crate::compat::side::Definition;
use crate::compat::{Api, Check, Finding};
use crate::{Level, kinds};

/// Both versions of each that the types compared so far have named, and whether clients supply it there.
#[derive(Default)]
pub(in crate::compat) struct PrivateClasses(Memo<([Node; 2], bool), ()>);

impl PrivateClasses {
    pub(super) fn note(&self, types: &Types) {
        let private =
            types.reached.take().into_iter().filter(|&([old, new], _)| old.text() == new.text() && is_private(old));
        let keys = private.map(|(both, variance)| (both.map(|it| it.symbol()), variance == Variance::Contravariant));
        self.0.lock().extend(keys.map(|key| (key, ())));
    }
}

/// Reports what breaks in those that the exports' signatures have named, and in those that their members name.
pub(in crate::compat) fn compare(api: &Api, findings: &mut Vec<Finding>) {
    let mut done = BTreeSet::new();
    loop {
        let named: BTreeSet<_> =
            api.python.0.lock().drain().map(|(key, ())| key).filter(|&key| done.insert(key)).collect();
        if named.is_empty() {
            return;
        }
        for ([old, new], is_supplied) in named {
            let Some((old, new)) = api.old.definition(old).zip(api.new.definition(new)) else { continue };
            compare_class(&mut Check { symbol: old.text().to_owned(), findings, api }, old, new, is_supplied);
        }
    }
}

fn compare_class<'s>(check: &mut Check, old: Definition<'s>, new: Definition<'s>, is_supplied: bool) {
    // Clients supply no class of their own, unless it need only have a shape.
    let class = Class::without_members(old);
    let (is_dictionary, is_protocol) = (class.derives(&["TypedDict"]), class.is_protocol());
    if is_supplied && !is_dictionary && !is_protocol {
        return;
    }
    let (before, after) = (Class::of(old), Class::of(new));
    let matters = |Finding { change, .. }: &Finding| match change.kind {
        _ if change.symbol.ends_with(".__init__") || change.symbol.ends_with(".__new__") => {
            is_dictionary && is_supplied
        }
        kind if *kind == kinds::REQUIRED_MEMBER_ADDED => is_supplied,
        // What matters is that a class which fitted still does.
        _ if is_protocol && is_supplied => {
            let name = change.symbol.rsplit('.').next().unwrap_or_default();
            before.has_member(name) && after.members.get(name).is_some_and(|it| !before.serves(check, name, it))
        }
        _ => true,
    };
    let types = Types::default();
    let mut found = check.trial(|check| class_rules::compare(check, &types, old, new));
    found.retain(|finding| finding.change.kind.level == Level::Breaking && matters(finding));
    check.findings.extend(found);
    check.api.python.note(&types);
}

/// One in a private module may be re-exported all the same. Its findings are then made twice, and reported once.
fn is_private(class: Definition) -> bool {
    class.kind() == CLASS && (!class.is_public() || is_private_module(class.path()))
}

/// Whether a symbol is a class that is compared where it is exported, and not here. Its file need not be parsed.
pub(in crate::compat) fn is_public_class(sources: &Sources, Node { file, symbol }: Node) -> bool {
    let symbol = sources.links(file).symbol(symbol);
    symbol.item == Item::Class && symbol.public && !is_private_module(sources.path(file))
}

fn is_private_module(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with('_') && !part.starts_with("__init__."))
}
