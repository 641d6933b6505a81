//! A plain import closure of whole files, which selection is measured against.

use std::collections::{BTreeMap, BTreeSet};

use canontra_graph::FileId;
use canontra_repo::Snapshot;
use foldhash::HashSet;

use crate::edges::Reader;
use crate::tree::Tree;
use crate::vertex::Vertex;

/// By test: the files that it would depend on if importing a file used all of it. The fallbacks are the same.
pub fn import_closures(snapshot: &Snapshot) -> BTreeMap<String, BTreeSet<FileId>> {
    snapshot.with_graph(|graph| {
        let tree = Tree::new(snapshot, graph);
        let tests = (0..).zip(&tree.found.tests);
        tests.map(|(index, test)| (tree.sources.path(test.file).to_owned(), closure(&tree, index))).collect()
    })
}

fn closure(tree: &Tree, test: u32) -> BTreeSet<FileId> {
    let (mut reader, mut seen, mut pending) = (Reader::new(tree), HashSet::default(), vec![Vertex::Test(test)]);
    while let Some(vertex) = pending.pop() {
        if seen.insert(vertex) {
            reader.read(vertex);
            pending.extend(reader.edges.drain(..).map(|(_, target)| target));
            if let Vertex::Load(file) = vertex {
                pending.push(Vertex::Whole(file));
            }
        }
    }
    seen.into_iter().filter_map(Vertex::file).collect()
}
