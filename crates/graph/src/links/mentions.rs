//! Finds a symbol's mention of a dotted path by its names.

use foldhash::HashMap;

use super::{Links, Path, PathIndex, SymbolIndex};

/// A symbol with more mentions than this gets an index of them.
const FEW_MENTIONS: usize = 128;

/// By such a symbol and the names of a path, last first and with spaces between: its first mention of that.
pub(super) type Spelled = HashMap<(SymbolIndex, String), PathIndex>;

impl Links {
    pub(crate) fn mentioned(&self, symbol: SymbolIndex, names: &[&str]) -> Option<PathIndex> {
        let (mentions, wanted) = (self.mentions_of(symbol), names.iter().rev().copied());
        if mentions.len() <= FEW_MENTIONS {
            return mentions.iter().map(|it| it.path).find(|&path| self.names(path).eq(wanted.clone().map(Some)));
        }
        let index = self.spelled.get_or_init(|| {
            let many = self.mentions.iter().rev().filter(|it| self.mentions_of(it.symbol).len() > FEW_MENTIONS);
            let spell = |path| Some(self.names(path).collect::<Option<Vec<_>>>()?.join(" "));
            many.filter_map(|it| Some(((it.symbol, spell(it.path)?), it.path))).collect()
        });
        index.get(&(symbol, Vec::from_iter(wanted).join(" "))).copied()
    }

    /// The steps of a path, last first. One that is no name is `None`.
    fn names(&self, path: PathIndex) -> impl Iterator<Item = Option<&str>> {
        self.steps(path).map(|step| match step {
            Path::Name(_, name) | Path::Member(_, name) => Some(self.word(name)),
            Path::Import(_) | Path::Receiver(_) | Path::Text(_) => None,
        })
    }
}
