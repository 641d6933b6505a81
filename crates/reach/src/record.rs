//! An old tree's reach graph, as it is stored, and where a new tree's differs.
//!
//! A key differs just when its root leads to a vertex that does. After edits that no other file can see, only a few
//! vertices can, so only those are read again and no key is worked out.

use canontra_engine::Digest;
use canontra_identity::reversed::Reversed;
use foldhash::HashSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::chains::{Chains, Difference};
use crate::edges::Reader;
use crate::keys::Reached;
use crate::tree::Tree;
use crate::vertex::{Numbers, Vertex};

/// The start of a hash. It only explains a selection.
type Mark = [u8; 8];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    /// See [`frame`].
    frame: Digest,
    vertices: Vec<Vertex>,
    /// By vertex: see [`Readings`].
    readings: Vec<Digest>,
    /// By vertex: the marks of its content and of its surroundings.
    marks: Vec<[Mark; 2]>,
    reversed: Reversed,
}

impl Record {
    pub fn of(tree: &Tree, reached: Reached) -> Record {
        let all = (0..reached.vertices.len() as u32).into_par_iter();
        let readings = all.map_init(Readings::default, |readings, vertex| {
            readings.digest(reached.contents[vertex as usize], reached.edges(vertex))
        });
        let (readings, reversed) = rayon::join(|| readings.collect(), || reached.reversed());
        let marks = reached.contents.iter().zip(&reached.surroundings).map(|(a, b)| [a, b].map(mark)).collect();
        Record { frame: frame(tree), vertices: reached.vertices, readings, marks, reversed }
    }

    /// The ways to changes in a new tree, without its whole graph. `None` if that is needed.
    pub fn chains_after_edits(&self, tree: &Tree) -> Option<Chains> {
        let edits = tree.graph.edits.as_ref().filter(|_| frame(tree) == self.frame)?;
        let mut numbers = Numbers::new(tree.sources);
        for vertex in &self.vertices {
            numbers.of(vertex.after(edits)?);
        }
        let all = numbers.vertices.par_iter().enumerate().with_max_len(256);
        let memory = || (Reader::new(tree), Readings::default());
        let differences = all.map_init(memory, |(reader, readings), (number, &vertex)| {
            if vertex.reads_only_its_file() && !vertex.file().is_some_and(|file| edits.touch(file)) {
                return Difference::None;
            }
            let content = reader.read(vertex);
            // No old edge leads to a vertex that is new.
            let edges = reader.edges.drain(..).map(|(words, to)| (words, numbers.find(to).unwrap_or(u32::MAX)));
            match (readings.digest(content, edges) == self.readings[number], mark(&content) == self.marks[number][0]) {
                (true, _) => Difference::None,
                (false, true) => Difference::Edges,
                (false, false) => Difference::Content,
            }
        });
        let differences: Vec<Difference> = differences.collect();
        Some(Chains::new(numbers.vertices, &differences, &self.reversed))
    }

    /// The ways to changes in a new tree's whole graph.
    pub fn chains(&self, reached: &Reached) -> Chains {
        let marks: HashSet<&Mark> = self.marks.iter().flatten().collect();
        let difference = |hashes: (&Digest, &Digest)| match <[_; 2]>::from(hashes).map(|it| marks.contains(&mark(it))) {
            [true, true] => Difference::None,
            [true, false] => Difference::Edges,
            [false, _] => Difference::Content,
        };
        let differences: Vec<Difference> = reached.contents.iter().zip(&reached.surroundings).map(difference).collect();
        Chains::new(reached.vertices.clone(), &differences, &reached.reversed())
    }
}

fn mark(digest: &Digest) -> Mark {
    std::array::from_fn(|index| digest.0[index])
}

/// The hash of what vertices take for granted: each file's role, and what the tests, groups and checks are.
fn frame(tree: &Tree) -> Digest {
    let found = &tree.found;
    let files =
        tree.sources.ids().map(|file| (tree.role(file) as u8) << 1 | u8::from(found.settings_files.contains(&file)));
    let mut bytes: Vec<u8> = files.collect();
    let tests = found.tests.iter().map(|test| tree.sources.path(test.file));
    let groups = found.groups.iter().map(|(name, _)| &name[..]);
    let checks = found.checks.iter().map(|check| &check.folder[..]);
    tests.chain(groups).chain(checks).for_each(|name| bytes.extend(name.bytes().chain([0xFF])));
    bytes.extend([found.tests.len(), found.groups.len()].map(usize::to_le_bytes).as_flattened());
    Digest::of(&bytes)
}

/// Hashes all that reading a vertex gives: its content, and its edges with their targets' numbers.
#[derive(Default)]
struct Readings {
    edges: Vec<(u32, u64)>,
    bytes: Vec<u8>,
}

impl Readings {
    fn digest(&mut self, content: Digest, edges: impl Iterator<Item = (u64, u32)>) -> Digest {
        self.edges.extend(edges.map(|(words, target)| (target, words)));
        self.edges.sort_unstable();
        self.edges.dedup();
        self.bytes.clear();
        self.bytes.extend(content.0);
        for (target, words) in self.edges.drain(..) {
            self.bytes.extend(target.to_le_bytes());
            self.bytes.extend(words.to_le_bytes());
        }
        Digest::of(&self.bytes)
    }
}
