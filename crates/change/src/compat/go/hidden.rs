//! Private types and those in `internal`. Clients cannot name them, and can still get and pass their values.

use std::collections::VecDeque;

use canontra_graph::Node;
use canontra_graph::layout::is_under;
use canontra_lang_go::kinds::*;
use foldhash::HashSet;

use super::types::{defined, is_alias, listed, read, unaliased, underlying};
use crate::compat::Check;
use crate::compat::side::Definition;

/// Hidden types are followed through so many members. Each export that reaches one compares it anew.
const MOST_MEMBERS: usize = 6;

/// What clients can do with the values of a type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    Reads,
    Supplies,
    Both,
}

/// The hidden types that one export has led to.
#[derive(Default)]
pub struct Hidden<'s> {
    /// Each with the symbol that leads to it, nearest first.
    pending: VecDeque<(String, [Definition<'s>; 2], Access)>,
    seen: HashSet<(Node, Node, Access)>,
}

impl<'s> Hidden<'s> {
    /// Whether two types are the same as they are written. If so, the hidden ones in them are yet to be compared.
    pub fn is_same(&mut self, check: &Check, old: Definition<'s>, new: Definition<'s>, access: Access) -> bool {
        let is_same = read(check.api, old) == read(check.api, new);
        self.follow(check, is_same.then_some((old, new)), access);
        is_same
    }

    /// Notes the hidden types in two versions of one type.
    pub fn follow(&mut self, check: &Check, written: Option<(Definition<'s>, Definition<'s>)>, access: Access) {
        let Some((old, new)) = written.filter(|_| check.symbol.matches('.').count() < MOST_MEMBERS) else { return };
        for ((old, access), (new, _)) in reached(old, access).into_iter().zip(reached(new, access)) {
            if is_hidden(&old) && self.seen.insert((old.symbol(), new.symbol(), access)) {
                self.pending.push_back((check.symbol.clone(), [old, new], access));
            }
        }
    }

    pub fn take(&mut self) -> Option<(String, [Definition<'s>; 2], Access)> {
        self.pending.pop_front()
    }
}

pub fn is_hidden(declaration: &Definition) -> bool {
    !declaration.is_public() || is_under(declaration.path(), "internal")
}

/// The tree's types in a type whose values clients can get or pass. They can write no literal of a type that mentions
/// a hidden one, so they supply only the outermost.
fn reached(written: Definition<'_>, access: Access) -> Vec<(Definition<'_>, Access)> {
    let (mut found, mut pending, mut aliases) = (Vec::new(), vec![(written, access)], HashSet::default());
    while let Some((part, access)) = pending.pop() {
        match part.kind() {
            NAME | SELECTOR => match part.resolve().first().map(|&target| unaliased(target)) {
                Some(alias) if is_alias(alias) => {
                    pending.extend(aliases.insert(alias.symbol()).then(|| (defined(alias), access)))
                }
                Some(target) if target.kind() == TYPE_DECLARATION && !is_under(target.path(), "vendor") => {
                    let is_out_of_reach = access == Access::Supplies && underlying(target).kind() == STRUCT_TYPE;
                    found.extend((!is_out_of_reach).then_some((target, access)));
                }
                _ => {}
            },
            VARIADIC => pending.extend(part.children().map(|element| (element, access))),
            _ if access == Access::Supplies => {}
            FUNCTION | FUNCTION_TYPE => {
                pending.extend(listed(part, PARAMETERS).into_iter().map(|it| (it, Access::Supplies)));
                pending.extend(listed(part, RESULTS).into_iter().map(|it| (it, Access::Reads)));
            }
            FIELD if !part.text().starts_with(char::is_uppercase) => {}
            _ => pending.extend(part.children().map(|inner| (inner, Access::Reads))),
        }
    }
    found
}
