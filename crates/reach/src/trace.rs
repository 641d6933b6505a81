//! Which files the tests reach, for what a reach key leaves out: variables, file modes, ignored files.

use std::collections::BTreeSet;

use canontra_graph::{FileId, Graph};
use canontra_repo::Snapshot;

use crate::Plan;
use crate::keys::Reached;
use crate::tree::Tree;

/// The reach graph of a plan. Its *roots* are numbered as the plan's tests, followed by its checks.
pub struct Trace {
    reached: Reached,
    roots: usize,
}

impl Trace {
    /// A tree's plan, with its graph.
    pub fn of(snapshot: &Snapshot, graph: &Graph<'_>) -> (Plan, Trace) {
        let (plan, reached) = Plan::with_graph(&Tree::new(snapshot, graph));
        let roots = plan.tests.len() + plan.checks.len();
        (plan, Trace { reached, roots })
    }

    /// The files that any of some roots reach.
    pub fn files(&self, roots: impl IntoIterator<Item = usize>) -> BTreeSet<FileId> {
        let starts = roots.into_iter().map(|root| root as u32).collect();
        let seen = self.spread(starts, |vertex| self.reached.successors(vertex));
        self.reached.vertices.iter().zip(seen).filter(|(_, seen)| *seen).filter_map(|(it, _)| it.file()).collect()
    }

    /// By root: whether it reaches any of some files.
    pub fn reaching(&self, files: &BTreeSet<FileId>) -> Vec<bool> {
        if files.is_empty() {
            return vec![false; self.roots];
        }
        let starts =
            (0..).zip(&self.reached.vertices).filter(|(_, it)| it.file().is_some_and(|file| files.contains(&file)));
        let reversed = self.reached.reversed();
        self.spread(starts.map(|(number, _)| number).collect(), |vertex| reversed.predecessors(vertex))[..self.roots]
            .to_vec()
    }

    fn spread<I: Iterator<Item = u32>>(&self, mut pending: Vec<u32>, next: impl Fn(u32) -> I) -> Vec<bool> {
        let mut seen = vec![false; self.reached.vertices.len()];
        while let Some(vertex) = pending.pop() {
            if !std::mem::replace(&mut seen[vertex as usize], true) {
                pending.extend(next(vertex));
            }
        }
        seen
    }
}
