//! The tests whose keys differ between two trees, and why.

use std::collections::VecDeque;

use canontra_engine::Digest;
use canontra_graph::{Graph, Resolution};
use canontra_repo::Snapshot;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::keys::Reached;
use crate::tree::Tree;
use crate::vertex::Vertex;
use crate::{BuildCheck, Plan, Test};

const UNREACHED: u32 = u32::MAX;

/// What a comparison needs of the old tree. The default is a tree with nothing in it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Baseline {
    /// The keys of its tests and build checks, sorted.
    keys: Vec<Digest>,
    /// The paths of its tests, sorted.
    tests: Vec<String>,
    /// The starts of its vertices' hashes. They only explain a selection.
    marks: Vec<[u8; 8]>,
    resolution: Resolution,
}

/// What a change reaches.
#[derive(Debug)]
pub struct Impact {
    /// The tests that it reaches, sorted by path.
    pub tests: Vec<Selected>,
    /// The build checks that it reaches.
    pub checks: Vec<BuildCheck>,
    /// How many test files the new tree has.
    pub total: usize,
    /// The old tree's test files that the new one lacks.
    pub vanished: Vec<String>,
}

/// A test that a change reaches.
#[derive(Debug)]
pub struct Selected {
    /// The test.
    pub test: Test,
    /// A shortest chain from it to a change.
    pub via: Vec<String>,
}

impl Baseline {
    /// The baseline of a tree.
    pub fn of(snapshot: &Snapshot) -> Baseline {
        snapshot.with_graph(|graph| {
            let (plan, reached) = Plan::with_graph(&Tree::new(snapshot, graph));
            let mut keys: Vec<Digest> = plan.tests.iter().map(|test| test.key).collect();
            keys.extend(plan.checks.iter().map(|check| check.key));
            keys.sort_unstable();
            let marks = reached.contents.iter().chain(&reached.surroundings).map(mark).collect();
            let tests = plan.tests.into_iter().map(|test| test.path).collect();
            Baseline { keys, tests, marks, resolution: graph.resolution.clone() }
        })
    }
}

fn mark(digest: &Digest) -> [u8; 8] {
    std::array::from_fn(|index| digest.0[index])
}

/// What the change between two trees reaches. The baseline is the old one's.
pub fn impact(old: &Snapshot, mut baseline: Baseline, new: &Snapshot) -> Impact {
    new.with_graph_after(old, std::mem::take(&mut baseline.resolution), |graph| compare(&baseline, new, graph))
}

/// Every test and build check of a tree, as if it were all new.
pub fn everything(snapshot: &Snapshot) -> Impact {
    snapshot.with_graph(|graph| compare(&Baseline::default(), snapshot, graph))
}

fn compare(old: &Baseline, snapshot: &Snapshot, graph: &Graph) -> Impact {
    let (tree, marks) = rayon::join(|| Tree::new(snapshot, graph), || old.marks.iter().copied().collect());
    let reached = Plan::reach(&tree);
    let (Plan { tests, mut checks, .. }, next) =
        rayon::join(|| Plan::from_graph(&tree, &reached), || ways_to_changes(&marks, &reached));
    let is_new = |key: &Digest| old.keys.binary_search(key).is_err();
    checks.retain(|check| is_new(&check.key));
    let is_gone = |path: &&String| tests.binary_search_by(|test| test.path.cmp(path)).is_err();
    let (total, vanished) = (tests.len(), old.tests.iter().filter(is_gone).cloned().collect());
    let selected: Vec<(u32, Test)> = (0..).zip(tests).filter(|(_, test)| test.always || is_new(&test.key)).collect();
    let explain = |(vertex, test): (u32, Test)| {
        let step = |&vertex: &u32| Some(next[vertex as usize]).filter(|&next| next != vertex && next != UNREACHED);
        let labels = std::iter::successors(Some(vertex), step)
            .filter_map(|vertex| tree.label(reached.vertices[vertex as usize]));
        let mut via: Vec<String> = Vec::new();
        for label in labels {
            // A file or a class says nothing that the symbol after it does not.
            via.pop_if(|last| {
                label.strip_prefix(&**last).is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '.']))
            });
            via.push(label);
        }
        Selected { test, via }
    };
    Impact { tests: selected.into_iter().map(explain).collect(), checks, total, vanished }
}

/// By vertex: the next one on a shortest way to a change. A change leads to itself.
fn ways_to_changes(marks: &HashSet<[u8; 8]>, reached: &Reached) -> Vec<u32> {
    let count = reached.vertices.len() as u32;
    let is_new = |hashes: &[Digest], vertex: u32| !marks.contains(&mark(&hashes[vertex as usize]));
    let symbol =
        |vertex: u32| if let Vertex::Symbol(node) = reached.vertices[vertex as usize] { Some(node) } else { None };
    // A class changes with its methods, which follow it in its file and say more.
    let is_leaf = |vertex: u32| match reached.vertices[vertex as usize] {
        Vertex::Symbol(node) => !reached.successors(vertex).any(|other| {
            symbol(other).is_some_and(|later| later.file == node.file && later.symbol > node.symbol)
                && is_new(&reached.contents, other)
        }),
        vertex => matches!(vertex, Vertex::Bytes(_) | Vertex::Scope(_)),
    };
    let reversed = reached.reversed();
    let mut next = vec![UNREACHED; count as usize];
    // A changed symbol or file explains more than a changed set of edges does, as when a file is deleted.
    for (hashes, only_leaves) in [(&reached.contents, true), (&reached.contents, false), (&reached.surroundings, false)]
    {
        let is_change = |&vertex: &u32| {
            next[vertex as usize] == UNREACHED && is_new(hashes, vertex) && (!only_leaves || is_leaf(vertex))
        };
        let mut queue: VecDeque<u32> = (0..count).filter(is_change).collect();
        queue.iter().for_each(|&vertex| next[vertex as usize] = vertex);
        while let Some(vertex) = queue.pop_front() {
            for from in reversed.predecessors(vertex) {
                if next[from as usize] == UNREACHED {
                    next[from as usize] = vertex;
                    queue.push_back(from);
                }
            }
        }
    }
    next
}
