//! Interned byte strings: names, and the canonical bytes of literals.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// An interned byte string. Two texts of one [`Interner`] are equal when their bytes are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Text(u32);

impl Text {
    /// The empty string, which is also the text of a node that has none.
    pub const EMPTY: Text = Text(0);

    /// A dense index, below [`Interner::count`], for side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Stores each distinct byte string once.
#[derive(Debug)]
pub struct Interner {
    bytes: Vec<u8>,
    /// Text `n` is `bytes[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<usize>,
    table: HashTable<Text>,
    hasher: RandomState,
}

impl Default for Interner {
    fn default() -> Self {
        Interner { bytes: Vec::new(), bounds: vec![0, 0], table: HashTable::new(), hasher: RandomState::default() }
    }
}

/// Two are equal if they give the same texts the same numbers.
impl PartialEq for Interner {
    fn eq(&self, other: &Interner) -> bool {
        self.bounds == other.bounds && self.bytes == other.bytes
    }
}

impl Interner {
    /// Returns the text with these bytes, adding it if it is new.
    #[inline]
    pub fn intern(&mut self, value: &[u8]) -> Text {
        if value.is_empty() {
            return Text::EMPTY;
        }
        let Interner { bytes, bounds, table, hasher } = self;
        let hash = hasher.hash_one(value);
        if let Some(&text) = table.find(hash, |&text| slice(bytes, bounds, text) == value) {
            return text;
        }
        let text = Text((bounds.len() - 1) as u32);
        bytes.extend_from_slice(value);
        bounds.push(bytes.len());
        table.insert_unique(hash, text, |&text| hasher.hash_one(slice(bytes, bounds, text)));
        text
    }

    /// The text with these bytes, if there is one.
    pub fn find(&self, value: &[u8]) -> Option<Text> {
        self.table.find(self.hasher.hash_one(value), |&text| self.get(text) == value).copied()
    }

    /// The bytes of a text.
    #[inline]
    pub fn get(&self, text: Text) -> &[u8] {
        slice(&self.bytes, &self.bounds, text)
    }

    /// The number of texts, the empty one included.
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Forgets every text and keeps the memory.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.bounds.truncate(2);
        self.table.clear();
    }
}

#[inline]
fn slice<'a>(bytes: &'a [u8], bounds: &[usize], text: Text) -> &'a [u8] {
    &bytes[bounds[text.index()]..bounds[text.index() + 1]]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_bytes_share_a_text() {
        let mut interner = Interner::default();
        let texts: Vec<Text> = (0..1000).map(|n| interner.intern(format!("name{n}").as_bytes())).collect();
        for (n, &text) in texts.iter().enumerate() {
            assert_eq!(interner.intern(format!("name{n}").as_bytes()), text);
            assert_eq!(interner.get(text), format!("name{n}").as_bytes());
        }
        assert_eq!(interner.intern(b""), Text::EMPTY);
        assert_eq!(interner.count(), 1001);
    }
}
