//! Resolves a path only when it is asked for, and so reads only the files that the answer rests on.

use std::sync::OnceLock;

use crate::ecosystems::{self, Ecosystem};
use crate::graph::add_uses;
use crate::links::PathIndex;
use crate::resolve::{Attachments, Resolver};
use crate::surface::exports;
use crate::{Clients, Export, FileId, Graph, Resolution, Sources, Touched, Use};

/// [`Answers`] without its lifetime, which would otherwise keep a graph from being lent for a shorter one.
pub(crate) trait OnDemand: Send + Sync {
    fn meaning(&self, file: FileId, path: PathIndex) -> &[Use];
    fn is_outside(&self, file: FileId, import: u32) -> bool;
    fn surface(&self, clients: Clients, touched: Touched) -> Vec<Export>;
}

struct Answers<'a> {
    sources: &'a Sources<'a>,
    python: Box<dyn Ecosystem<'a> + 'a>,
    /// Python has none.
    attachments: Attachments,
    /// By file and path.
    meanings: Vec<OnceLock<Vec<OnceLock<Vec<Use>>>>>,
}

impl<'a> Graph<'a> {
    /// The graph of a tree's Python files, as far as comparing their signatures needs it: what a path means, whether an
    /// import leads outside, and the surface. Other ecosystems read every file before they can resolve one.
    pub fn of_python_on_demand(sources: &'a Sources<'a>) -> Graph<'a> {
        let mut graph = Graph::starting_from(sources, Resolution::empty(sources));
        let (python, meanings) =
            (ecosystems::of(sources, Some("python")).pop(), sources.ids().map(|_| OnceLock::new()));
        graph.on_demand = python.map(|(python, _)| -> Box<dyn OnDemand> {
            Box::new(Answers { sources, python, attachments: Attachments::default(), meanings: meanings.collect() })
        });
        graph
    }
}

impl<'a> Answers<'a> {
    fn resolver(&self) -> Resolver<'a, '_> {
        Resolver::new(self.sources, &*self.python, &self.attachments)
    }
}

impl OnDemand for Answers<'_> {
    fn meaning(&self, file: FileId, path: PathIndex) -> &[Use] {
        let unanswered = || vec![OnceLock::new(); self.sources.links(file).paths.len()];
        self.meanings[file as usize].get_or_init(unanswered)[path as usize].get_or_init(|| {
            let mut uses = Vec::new();
            self.resolver().whole_path(file, path).into_iter().for_each(|it| add_uses(&*self.python, it, &mut uses));
            uses
        })
    }

    fn is_outside(&self, file: FileId, import: u32) -> bool {
        self.resolver().is_outside(file, import)
    }

    fn surface(&self, clients: Clients, touched: Touched) -> Vec<Export> {
        exports(&*self.python, &mut self.resolver(), clients, touched)
    }
}
