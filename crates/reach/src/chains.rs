//! The shortest way from each vertex to a change.

use std::collections::VecDeque;

use canontra_identity::reversed::Reversed;

use crate::tree::Tree;
use crate::vertex::Vertex;

const UNREACHED: u32 = u32::MAX;

/// How a vertex itself differs from the old tree's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Difference {
    None,
    Edges,
    Content,
}

pub(crate) struct Chains {
    vertices: Vec<Vertex>,
    /// By vertex: the next one on its way. A change leads to itself.
    next: Vec<u32>,
}

impl Chains {
    pub fn new(vertices: Vec<Vertex>, differences: &[Difference], reversed: &Reversed) -> Chains {
        let with = |wanted| (0..).zip(differences).filter(move |&(_, &it)| it == wanted).map(|(vertex, _)| vertex);
        let symbol = |vertex: u32| if let Vertex::Symbol(node) = vertices[vertex as usize] { Some(node) } else { None };
        // A class changes with its methods, which follow it in its file and say more.
        let mut is_leaf: Vec<bool> =
            vertices.iter().map(|it| matches!(it, Vertex::Symbol(_) | Vertex::Bytes(_) | Vertex::Scope(_))).collect();
        for (vertex, later) in with(Difference::Content).filter_map(|vertex| Some((vertex, symbol(vertex)?))) {
            for from in reversed.predecessors(vertex) {
                is_leaf[from as usize] &= symbol(from).is_none_or(|it| it.file != later.file || it >= later);
            }
        }
        let mut next = vec![UNREACHED; vertices.len()];
        // A changed symbol or file explains more than a changed set of edges does, as when a file is deleted.
        for (difference, only_leaves) in
            [(Difference::Content, true), (Difference::Content, false), (Difference::Edges, false)]
        {
            let is_start =
                |&vertex: &u32| next[vertex as usize] == UNREACHED && (!only_leaves || is_leaf[vertex as usize]);
            let mut queue: VecDeque<u32> = with(difference).filter(is_start).collect();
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
        Chains { vertices, next }
    }

    pub fn reaches_change(&self, vertex: usize) -> bool {
        self.next[vertex] != UNREACHED
    }

    /// The steps from a vertex to its nearest change.
    pub fn via(&self, vertex: usize, tree: &Tree) -> Vec<String> {
        let step = |&at: &usize| Some(self.next[at] as usize).filter(|&next| next != at && self.reaches_change(at));
        let mut via: Vec<String> = Vec::new();
        for label in std::iter::successors(Some(vertex), step).filter_map(|at| tree.label(self.vertices[at])) {
            // A file or a class says nothing that the symbol after it does not.
            via.pop_if(|last| {
                label.strip_prefix(&**last).is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '.']))
            });
            via.push(label);
        }
        via
    }
}
