//! Finds a file's definitions by scope and name, which is what resolution does most.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{Definition, Links, Scope};

#[derive(Debug)]
pub(super) struct Index {
    /// Where the definitions of each name in each scope start and end.
    runs: HashTable<[u32; 2]>,
    hasher: RandomState,
}

impl Index {
    pub fn of(links: &Links) -> Index {
        let (mut runs, hasher) = (HashTable::with_capacity(links.definitions.len()), RandomState::default());
        let hash = |&[start, _]: &[u32; 2]| hasher.hash_one(key(links, &links.definitions[start as usize]));
        let mut start = 0;
        for namesakes in links.definitions.chunk_by(|a, b| key(links, a) == key(links, b)) {
            let run = [start, start + namesakes.len() as u32];
            runs.insert_unique(hash(&run), run, hash);
            start = run[1];
        }
        Index { runs, hasher }
    }

    pub fn find<'a>(&self, links: &'a Links, scope: Scope, name: &str) -> &'a [Definition] {
        let is_it = |&[start, _]: &[u32; 2]| key(links, &links.definitions[start as usize]) == (scope, name);
        let run = self.runs.find(self.hasher.hash_one((scope, name)), is_it);
        run.map_or(&[], |&[start, end]| &links.definitions[start as usize..end as usize])
    }
}

fn key<'a>(links: &'a Links, definition: &Definition) -> (Scope, &'a str) {
    (definition.scope, links.word(definition.name))
}
