//! What a client can import from a tree.

use crate::graph::add_uses;
use crate::resolve::Resolver;
use crate::{FileId, Graph, Use, ecosystems};

/// Whose view of the API is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clients {
    /// Those who depend on the tree's packages. Tests, private modules and unpublished entry points do not count.
    OfTree,
    /// Those who import its one file, whatever that is called.
    OfFile,
}

/// The files that a change has touched: by their own text, or through what their signatures or imports name.
#[derive(Clone, Copy, Debug)]
pub enum Touched<'a> {
    /// Any may be.
    All,
    /// By file. Both versions have the same paths.
    These(&'a [bool]),
}

impl Touched<'_> {
    pub(crate) fn has(self, file: FileId) -> bool {
        match self {
            Touched::All => true,
            Touched::These(files) => files[file as usize],
        }
    }
}

/// A name that a client can import.
#[derive(Clone, Debug)]
pub struct Export<Meaning = Vec<Use>> {
    /// The module, as a client writes it.
    pub module: String,
    /// The name in it.
    pub name: String,
    /// The file that gives the name, by defining or re-exporting it.
    pub file: FileId,
    /// Whether it is meant for clients. One that merely can be imported may stand in for one that was.
    pub is_promised: bool,
    /// Its definitions in the tree. With none, it comes from outside.
    pub meaning: Meaning,
    /// What its re-exports do to it.
    pub terms: Terms,
}

impl Export {
    /// The one name of a module that can be imported, and whose names are not listed because none is promised.
    pub const UNLISTED: &str = "(unlisted)";
}

/// What the way to a name shows, and its definitions do not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Terms {
    /// The dotted path of what it stands for, if that is outside the tree and known.
    pub outside: Option<String>,
    /// It gives a type and withholds the value, as TypeScript's `export type` does.
    pub is_type_only: bool,
}

impl Graph<'_> {
    /// The exports of the ecosystem that a language belongs to, sorted by module and name. It may leave out those that
    /// a change cannot have touched, and then it leaves the same ones out of both versions.
    pub fn surface(&self, language: &str, clients: Clients, touched: Touched) -> Vec<Export> {
        let Some((ecosystem, files)) = ecosystems::of(self.sources, Some(language)).pop() else { return Vec::new() };
        let may_be_manifest = |&file: &FileId| self.sources.language(file).is_none();
        if !self.sources.ids().filter(may_be_manifest).chain(files).any(|file| touched.has(file)) {
            return Vec::new();
        }
        let found =
            ecosystem.surface(&mut Resolver::new(self.sources, &*ecosystem, &self.attachments), clients, touched);
        let exports = found.into_iter().map(|Export { module, name, file, is_promised, meaning: targets, terms }| {
            let mut meaning = Vec::new();
            targets.into_iter().for_each(|target| add_uses(&*ecosystem, target, &mut meaning));
            Export { module, name, file, is_promised, meaning, terms }
        });
        let mut exports: Vec<Export> = exports.collect();
        exports.sort_by(|a, b| (&a.module, &a.name, a.file).cmp(&(&b.module, &b.name, b.file)));
        exports
    }
}
