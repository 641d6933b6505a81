//! The imports that lead out of a tree. No tier needs them, so they are worked out only when asked for.

use crate::links::{Import, Word};
use crate::resolve::{Attachments, Resolver, Target};
use crate::{FileId, Graph, ecosystems};

impl Graph<'_> {
    /// The modules that a file imports and the tree does not hold, as they are written, sorted.
    pub fn external_imports(&self, file: FileId) -> Vec<String> {
        let links = self.sources.links(file);
        // A name may lead outside through a module of the tree, so each module is also asked for as a whole.
        let wholes: Vec<Import> =
            links.imports.iter().map(|import| Import { name: Some(Word::default()), ..*import }).collect();
        let (parts, attachments) = (ecosystems::of(self.sources, self.sources.language(file)), Attachments::default());
        let Some((ecosystem, _)) = parts.iter().find(|(_, files)| files.contains(&file)) else { return Vec::new() };
        let mut resolver = Resolver::new(self.sources, &**ecosystem, &attachments);
        let mut modules = Vec::new();
        for (import, whole) in links.imports.iter().zip(&wholes) {
            let targets = [import, whole].map(|import| ecosystem.import(&mut resolver, file, import));
            if targets.iter().flatten().all(|&target| target == Target::External) {
                let module = Some(links.word(import.module)).filter(|module| !module.is_empty());
                modules.extend(module.or(import.name.map(|name| links.word(name))).map(str::to_owned));
            }
        }
        modules.sort_unstable();
        modules.dedup();
        modules
    }
}
