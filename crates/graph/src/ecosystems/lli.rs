//! LLI: each file is a whole program, and imports nothing.

use super::Ecosystem;
use crate::links::{FILE, Import, Scope};
use crate::resolve::{ModuleId, Resolver, Target, Targets};
use crate::{Clients, Export, FileId, Node, Sources, Touched};

pub(super) struct Lli<'a> {
    pub sources: &'a Sources<'a>,
    pub files: Vec<FileId>,
}

impl<'a> Ecosystem<'a> for Lli<'a> {
    fn import(&self, _: &mut Resolver<'a, '_>, _: FileId, _: &'a Import) -> Targets {
        Targets::new()
    }

    /// What the file does not declare is an element type, or nothing.
    fn name(&self, resolver: &mut Resolver<'a, '_>, Node { file, .. }: Node, name: &'a str) -> Targets {
        let mut targets = resolver.defined(file, Scope::Symbol(FILE), name);
        targets.extend(targets.is_empty().then_some(Target::External));
        targets
    }

    fn member(&self, _: &mut Resolver<'a, '_>, _: ModuleId, _: &'a str) -> Targets {
        Targets::new()
    }

    fn parts(&self, _: ModuleId) -> Vec<Node> {
        Vec::new()
    }

    fn loads(&self, _: &mut Resolver<'a, '_>, _: FileId) -> Vec<FileId> {
        Vec::new()
    }

    /// A host uses a program as a whole, so each file has one export, which means all of its symbols.
    fn surface(&self, _: &mut Resolver<'a, '_>, clients: Clients, _: Touched) -> Vec<Export<Targets>> {
        let export = |&file: &FileId| Export {
            module: if clients == Clients::OfFile { "" } else { self.sources.path(file) }.to_owned(),
            name: "program".to_owned(),
            file,
            is_promised: true,
            meaning: (0..self.sources.links(file).symbols.len() as u32)
                .map(|symbol| Target::Symbol(Node { file, symbol }))
                .collect(),
            terms: Default::default(),
        };
        self.files.iter().map(export).collect()
    }
}
