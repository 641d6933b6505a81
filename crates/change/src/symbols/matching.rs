//! Pairs the symbols of the old version with those of the new.
//!
//! First by name in one file; then, of the rest, by name across files, which is a move; then by code that
//! is the same but for the name, which is a rename. The last two pair only where there is no other candidate.

use std::hash::Hash;

use canontra_engine::Item;
use foldhash::HashMap;

use super::view::{Symbol, View};

pub(super) const OLD: usize = 0;
pub(super) const NEW: usize = 1;

/// Smaller symbols are too often alike for a rename across files to be believed.
const LEAST_NODES: u32 = 16;

/// A symbol of one version of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct At {
    pub file: usize,
    pub side: usize,
    pub symbol: usize,
}

pub(super) struct Matching<'a> {
    views: &'a [[Option<View>; 2]],
    partners: HashMap<At, At>,
}

impl<'a> Matching<'a> {
    pub fn of(views: &'a [[Option<View>; 2]]) -> Matching<'a> {
        let mut matching = Matching { views, partners: HashMap::default() };
        let name = |symbol: &'a Symbol| (&symbol.name, symbol.item == Item::Block);
        // Among namesakes, such as overloads, those that did not change find each other first.
        matching.pair_by(false, |_, at, symbol| Some((at.file, name(symbol), symbol.digest)));
        matching.pair_by(false, |_, at, symbol| Some((at.file, name(symbol))));
        matching.pair_by(true, |_, _, symbol| (!symbol.item.is_group()).then(|| (name(symbol), symbol.digest)));
        matching.pair_by(true, |view, _, symbol| {
            (!symbol.item.is_group() && size(view, symbol) >= LEAST_NODES && !is_everywhere(symbol))
                .then(|| (name(symbol), symbol.item))
        });
        let can_be_renamed = |symbol: &Symbol| !symbol.item.is_group();
        matching
            .pair_by(true, |view, at, symbol| can_be_renamed(symbol).then(|| (at.file, view.nameless_hash(symbol))));
        matching.pair_by(true, |view, _, symbol| {
            (can_be_renamed(symbol) && size(view, symbol) >= LEAST_NODES).then(|| view.nameless_hash(symbol))
        });
        matching
    }

    /// Pairs the symbols that are still alone and have equal keys, in order.
    fn pair_by<K: Hash + Eq>(&mut self, must_be_unique: bool, key: impl Fn(&'a View, At, &'a Symbol) -> Option<K>) {
        let mut groups: HashMap<K, [Vec<At>; 2]> = HashMap::default();
        for (file, side) in (0..self.views.len()).flat_map(|file| [(file, OLD), (file, NEW)]) {
            for at in self.symbols(file, side).filter(|at| !self.partners.contains_key(at)) {
                if let Some(key) = key(self.view(at), at, self.symbol(at)) {
                    groups.entry(key).or_default()[side].push(at);
                }
            }
        }
        let groups = groups.into_values().filter(|[olds, news]| !must_be_unique || olds.len() + news.len() == 2);
        let mut pairs: Vec<(At, At)> = groups.flat_map(|[olds, news]| olds.into_iter().zip(news)).collect();
        pairs.sort_unstable();
        for (old, new) in pairs {
            if !self.partners.contains_key(&old) && !self.partners.contains_key(&new) {
                self.join(old, new);
            }
        }
    }

    /// Pairs two symbols. If one was renamed, its members go with it.
    fn join(&mut self, old: At, new: At) {
        self.partners.extend([(old, new), (new, old)]);
        if self.symbol(old).name != self.symbol(new).name {
            let members = |at: At| {
                let (view, end) = (self.view(at), self.view(at).tree().end(self.symbol(at).node));
                (at.symbol + 1..view.symbols.len())
                    .take_while(move |&symbol| view.symbols[symbol].node < end)
                    .map(move |symbol| At { symbol, ..at })
            };
            for (old, new) in members(old).zip(members(new)).collect::<Vec<_>>() {
                if !self.partners.contains_key(&old) && !self.partners.contains_key(&new) {
                    self.partners.extend([(old, new), (new, old)]);
                }
            }
        }
    }

    pub fn symbols(&self, file: usize, side: usize) -> impl Iterator<Item = At> + use<> {
        let count = self.views[file][side].as_ref().map_or(0, |view| view.symbols.len());
        (0..count).map(move |symbol| At { file, side, symbol })
    }

    pub fn view(&self, at: At) -> &'a View {
        self.views[at.file][at.side].as_ref().expect("a symbol has a view")
    }

    pub fn symbol(&self, at: At) -> &'a Symbol {
        &self.view(at).symbols[at.symbol]
    }

    pub fn partner(&self, at: At) -> Option<At> {
        self.partners.get(&at).copied()
    }

    /// `None` for a file's own code.
    pub fn parent(&self, at: At) -> Option<At> {
        (at.symbol != 0).then(|| At { symbol: self.symbol(at).parent, ..at })
    }

    /// Whether a symbol has left a file for another, which reports it.
    pub fn has_departures(&self, file: usize) -> bool {
        self.symbols(file, OLD).any(|at| self.partner(at).is_some_and(|partner| partner.file != file))
    }
}

fn size(view: &View, symbol: &Symbol) -> u32 {
    view.tree().end(symbol.node).0 - symbol.node.0
}

/// Names that unrelated files share.
fn is_everywhere(symbol: &Symbol) -> bool {
    matches!(symbol.name.as_str(), "main" | "init" | "default" | "module.exports" | "__all__" | "_")
}
