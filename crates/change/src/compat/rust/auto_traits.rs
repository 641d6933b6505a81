//! Whether a type is `Send` and `Sync`, which its private fields decide too.
//!
//! Only the standard library's types are known to lack them. Any other from outside passes on its arguments'.

use canontra_graph::Node;
use canontra_lang_rust::kinds::*;
use foldhash::HashMap;

use super::api::Api;
use super::scope::Item;
use super::syntax::{arguments, head, written_type, written_types};
use crate::compat::Check;
use crate::compat::side::Definition;
use crate::kinds;

const SEND: u8 = 1;
const SYNC: u8 = 2;
const TRAITS: [(u8, &str); 2] = [(SEND, "Send"), (SYNC, "Sync")];

/// Fields are followed through so many types.
const MOST_DEPTH: u32 = 12;

pub fn compare(check: &mut Check, old: &Item, new: &Item) {
    let (before, after) = (lacking(old), lacking(new));
    let lost: Vec<&str> = after.iter().copied().filter(|name| !before.contains(name)).collect();
    if !lost.is_empty() {
        check.report(&kinds::BASE_REMOVED, &new.node, format!("is no longer `{}`", lost.join("` or `")));
    }
}

/// The traits that a type is seen to lack.
pub fn lacking(item: &Item) -> Vec<&'static str> {
    let lacks = Search { api: item.scope.api, known: HashMap::default() }.declared(item.node, 0);
    TRAITS.iter().filter(|(bit, _)| lacks & bit != 0).map(|(_, name)| *name).collect()
}

struct Search<'a> {
    api: &'a Api<'a>,
    known: HashMap<(Node, &'a str), u8>,
}

impl<'a> Search<'a> {
    fn declared(&mut self, item: Definition<'a>, depth: u32) -> u8 {
        let key = (item.symbol(), item.text());
        if let Some(&known) = self.known.get(&key).or((depth > MOST_DEPTH || item.kind() == TRAIT).then_some(&0)) {
            return known;
        }
        self.known.insert(key, 0);
        let holders = item.subtree().filter(|part| matches!(part.kind(), FIELD | TYPE_ALIAS));
        let held = holders.filter_map(written_type).fold(0, |lacks, written| lacks | self.written(written, depth + 1));
        let lacks = (held & !self.implemented(item, bit::UNSAFE)) | self.implemented(item, bit::NEGATIVE);
        self.known.insert(key, lacks);
        lacks
    }

    /// The traits that a type has an impl of, with a modifier.
    fn implemented(&self, item: Definition<'a>, modifier: u32) -> u8 {
        let blocks = self.api.impls(item).into_iter().filter(|block| block.bits() & modifier != 0);
        blocks.filter_map(|block| written_types(block).next()).fold(0, |all, path| all | named(path))
    }

    fn written(&mut self, written: Definition<'a>, depth: u32) -> u8 {
        let mut any_of = |parts: &mut dyn Iterator<Item = Definition<'a>>| {
            parts.fold(0, |lacks, part| lacks | self.written(part, depth))
        };
        let both_if = |lacks: u8| if lacks == 0 { 0 } else { SEND | SYNC };
        match written.kind() {
            POINTER_TYPE => SEND | SYNC,
            FUNCTION_TYPE => 0,
            DYN_TYPE => (SEND | SYNC) & !self.promised(written, 0),
            REFERENCE_TYPE if written.bits() & bit::MUT == 0 => both_if(any_of(&mut written.children()) & SYNC),
            TYPE_NAME | PATH | APPLIED => {
                let inner = any_of(&mut arguments(written));
                match (self.api.resolve(head(written)).first(), head(written).text()) {
                    (Some(&item), _) => (inner & !self.implemented(item, bit::UNSAFE)) | self.declared(item, depth),
                    (_, "Rc" | "NonNull" | "Ref" | "RefMut") => SEND | SYNC,
                    (_, "Cell" | "RefCell" | "UnsafeCell" | "OnceCell" | "LazyCell") => inner | SYNC,
                    (_, "MutexGuard" | "RwLockReadGuard" | "RwLockWriteGuard") => inner | SEND,
                    (_, "Mutex") => both_if(inner & SEND),
                    (_, "Arc") => both_if(inner),
                    (_, "AtomicPtr") => 0,
                    _ => inner,
                }
            }
            _ => any_of(&mut written.children()),
        }
    }

    /// The traits among the bounds of a `dyn` or a trait, and among theirs.
    fn promised(&self, holder: Definition<'a>, depth: u32) -> u8 {
        let bounds = holder.child(BOUNDS).into_iter().flat_map(|list| list.children()).filter(|_| depth < 4);
        bounds.fold(0, |all, bound| {
            self.api
                .resolve(head(bound))
                .into_iter()
                .fold(all | named(bound), |all, item| all | self.promised(item, depth + 1))
        })
    }
}

fn named(path: Definition) -> u8 {
    TRAITS.iter().find(|(_, name)| *name == path.text()).map_or(0, |(bit, _)| *bit)
}
