//! Whether a type is `Send`, `Sync` and `Unpin`, which its private fields decide too.
//!
//! Only the standard library's types are known to lack them. Any other from outside passes on its arguments'.

use canontra_lang_rust::kinds::*;
use foldhash::HashMap;

use super::api::{Api, Key, key};
use super::outside::imported_path;
use super::scope::Item;
use super::syntax::{arguments, head, written_path, written_type, written_types};
use crate::compat::Check;
use crate::compat::side::Definition;
use crate::kinds;

const SEND: u8 = 1;
const SYNC: u8 = 2;
const UNPIN: u8 = 4;
const TRAITS: [(u8, &str); 3] = [(SEND, "Send"), (SYNC, "Sync"), (UNPIN, "Unpin")];

pub fn compare(check: &mut Check, old: &Item, new: &Item) {
    let (before, mut lost) = (lacking(old), lacking(new));
    lost.retain(|name| !before.contains(name));
    if !lost.is_empty() {
        check.report(&kinds::BASE_REMOVED, &new.node, format!("is no longer `{}`", lost.join("` or `")));
    }
}

/// The traits that a type is seen to lack.
pub fn lacking(item: &Item) -> Vec<&'static str> {
    let mut search = Search { api: item.scope.api, types: Vec::new(), places: HashMap::default() };
    search.declared(item.node);
    search.settle();
    let lacks = search.declared(item.node);
    TRAITS.iter().filter(|(bit, _)| lacks & bit != 0).map(|(_, name)| *name).collect()
}

/// The types that one holds and that no earlier search has settled. Each starts out lacking nothing.
struct Search<'a> {
    api: &'a Api<'a>,
    types: Vec<(Definition<'a>, u8)>,
    places: HashMap<Key, usize>,
}

impl<'a> Search<'a> {
    /// What a type is so far known to lack.
    fn declared(&mut self, item: Definition<'a>) -> u8 {
        if let Some(&known) = self.api.lacks.lock().get(&key(item)).or((item.kind() == TRAIT).then_some(&0)) {
            return known;
        }
        let place = *self.places.entry(key(item)).or_insert(self.types.len());
        self.types.extend((place == self.types.len()).then_some((item, 0)));
        self.types[place].1
    }

    /// Types may hold each other, so they are read until nothing changes: first as they are met, then innermost first.
    fn settle(&mut self) {
        let (mut met, mut has_grown) = (0, false);
        while met < self.types.len() {
            has_grown |= self.update(met);
            met += 1;
        }
        while has_grown {
            has_grown = (0..met).rev().fold(false, |has_grown, place| self.update(place) | has_grown);
        }
        self.api.lacks.lock().extend(self.types.iter().map(|&(item, lacks)| (key(item), lacks)));
    }

    /// Returns whether the type lacks more than it did.
    fn update(&mut self, place: usize) -> bool {
        let (item, known) = self.types[place];
        let holders = item.subtree().filter(|part| matches!(part.kind(), FIELD | TYPE_ALIAS));
        let held = holders.filter_map(written_type).fold(0, |lacks, written| lacks | self.written(written));
        self.types[place].1 |= (held & !self.implemented(item, 0)) | self.implemented(item, bit::NEGATIVE);
        self.types[place].1 != known
    }

    /// The traits that a type has an impl of, negative or not.
    fn implemented(&self, item: Definition<'a>, negation: u32) -> u8 {
        let blocks = self
            .api
            .impls_where(item, |title| TRAITS.iter().any(|(_, name)| title.contains(name)))
            .into_iter()
            .filter(|block| block.bits() & bit::NEGATIVE == negation);
        blocks.filter_map(|block| written_types(block).next()).fold(0, |all, path| all | named(path))
    }

    fn written(&mut self, written: Definition<'a>) -> u8 {
        let api = self.api;
        let mut any_of =
            |parts: &mut dyn Iterator<Item = Definition<'a>>| parts.fold(0, |lacks, part| lacks | self.written(part));
        let both_if = |lacks: u8| if lacks == 0 { 0 } else { SEND | SYNC };
        match written.kind() {
            POINTER_TYPE => SEND | SYNC,
            FUNCTION_TYPE => 0,
            DYN_TYPE => (SEND | SYNC) & !self.promised(written, 0),
            REFERENCE_TYPE if written.bits() & bit::MUT == 0 => both_if(any_of(&mut written.children()) & SYNC),
            REFERENCE_TYPE => any_of(&mut written.children()) & !UNPIN,
            TYPE_NAME | PATH | APPLIED => {
                let inner = any_of(&mut arguments(written));
                let is_from =
                    |end| written_path(head(written)).is_some_and(|it| imported_path(api, written, &it).ends_with(end));
                match (self.api.resolve(head(written)).first(), head(written).text()) {
                    (Some(&item), _) => (inner & !UNPIN & !self.implemented(item, 0)) | self.declared(item),
                    (_, "Rc" | "NonNull" | "Ref" | "RefMut") => SEND | SYNC,
                    (_, "Cell" | "RefCell" | "UnsafeCell" | "OnceCell" | "LazyCell") => inner | SYNC,
                    (_, "MutexGuard" | "RwLockReadGuard" | "RwLockWriteGuard") => inner | SEND,
                    (_, "Mutex") => both_if(inner & SEND),
                    (_, "RwLock") => inner | both_if(inner & SEND),
                    (_, "Arc") => both_if(inner & !UNPIN),
                    (_, "Box") => inner & !UNPIN,
                    (_, "PhantomPinned") => UNPIN,
                    (_, "Weak") if is_from("rc::Weak") => SEND | SYNC,
                    (_, "Receiver") if is_from("std::sync::mpsc::Receiver") => inner & SEND | SYNC,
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
