//! The tests whose keys differ between two trees, and why.

use canontra_engine::Digest;
use canontra_graph::{Graph, Resolution};
use canontra_repo::Snapshot;
use serde::{Deserialize, Serialize};

use crate::record::Record;
use crate::tree::Tree;
use crate::{BuildCheck, Plan, Test, plan};

/// What a comparison needs of the old tree. The default is a tree with nothing in it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Baseline {
    /// The keys of its tests and build checks, sorted.
    keys: Vec<Digest>,
    /// The paths of its tests, sorted.
    tests: Vec<String>,
    record: Record,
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
            let tree = Tree::new(snapshot, graph);
            let (Plan { tests, mut keys, .. }, reached) = Plan::with_graph(&tree);
            keys.sort_unstable();
            let tests = tests.into_iter().map(|test| test.path).collect();
            Baseline { keys, tests, record: Record::of(&tree, reached), resolution: graph.resolution.clone() }
        })
    }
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
    let tree = Tree::new(snapshot, graph);
    let (tests, checks) = (plan::tests(&tree), plan::checks(&tree));
    let (total, roots) = (tests.len(), tests.len() + checks.len());
    let (is_changed, chains): (Vec<bool>, _) = match old.record.chains_after_edits(&tree) {
        Some(chains) => ((0..roots).map(|root| chains.reaches_change(root)).collect(), chains),
        None => {
            let reached = Plan::reach(&tree);
            let is_new = |key: &Digest| old.keys.binary_search(key).is_err();
            rayon::join(|| reached.keys(roots).iter().map(is_new).collect(), || old.record.chains(&reached))
        }
    };
    let is_gone = |path: &&String| tests.binary_search_by(|test| test.path.cmp(path)).is_err();
    let vanished = old.tests.iter().filter(is_gone).cloned().collect();
    let tests = tests.into_iter().enumerate().filter(|(root, test)| test.always || is_changed[*root]);
    let checks = checks.into_iter().zip(&is_changed[total..]).filter(|&(_, &is_changed)| is_changed);
    Impact {
        tests: tests.map(|(root, test)| Selected { test, via: chains.via(root, &tree) }).collect(),
        checks: checks.map(|(check, _)| check).collect(),
        total,
        vanished,
    }
}
