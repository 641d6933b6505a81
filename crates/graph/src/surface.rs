//! What a client can import from a tree.

use foldhash::{HashMap, HashSet};

use crate::ecosystems::Ecosystem;
use crate::graph::add_uses;
use crate::links::{Import, Path};
use crate::resolve::Resolver;
use crate::{FileId, Graph, Node, Reach, Use, ecosystems};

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
    /// By file, and only in some names. A module that takes one of those by a star import is among the files.
    Named(&'a [bool], &'a HashSet<&'a str>),
}

impl Touched<'_> {
    pub(crate) fn has(self, file: FileId) -> bool {
        match self {
            Touched::All => true,
            Touched::These(files) | Touched::Named(files, _) => files[file as usize],
        }
    }

    pub(crate) fn has_name(self, name: &str) -> bool {
        !matches!(self, Touched::Named(_, names) if !names.contains(name))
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
    /// The modules on the way that pass it on only under conditions, each with the names that its lines give for it.
    pub gates: Vec<(Node, Vec<String>)>,
}

impl<'a> Graph<'a> {
    /// The exports of the ecosystem that a language belongs to, sorted by module and name. It may leave out those that
    /// a change cannot have touched, and then it leaves the same ones out of both versions.
    pub fn surface(&self, language: &str, clients: Clients, touched: Touched) -> Vec<Export> {
        // A file in no language may be a manifest.
        let may_count = |file| self.sources.language(file).is_none_or(|own| ecosystems::are_one(own, language));
        if !self.sources.ids().any(|file| touched.has(file) && may_count(file)) {
            return Vec::new();
        }
        if let Some(answers) = &self.on_demand {
            return answers.surface(clients, touched);
        }
        let Some((ecosystem, _)) = ecosystems::of(self.sources, Some(language)).pop() else { return Vec::new() };
        exports(&*ecosystem, &mut Resolver::new(self.sources, &*ecosystem, &self.attachments), clients, touched)
    }

    /// By a file and a name that it imports: its dotted path outside the tree, if a module of the tree only passes it on.
    pub fn passed_on(&self, language: &str) -> HashMap<(FileId, String), String> {
        let Some((ecosystem, files)) = ecosystems::of(self.sources, Some(language)).pop() else {
            return HashMap::default();
        };
        // Locating a module is slow, and one that gives no file anything of the tree is seldom in it.
        let mut inside: HashMap<&str, i32> = HashMap::default();
        for &file in &files {
            let links = self.sources.links(file);
            links.imports.iter().for_each(|import| *inside.entry(links.word(import.module)).or_default() += 1);
            self.outside_imports(file).for_each(|module| *inside.entry(module).or_default() -= 1);
        }
        let may_pass_on = |module: &str| module.starts_with('.') || inside[module] > 0;
        let imports = files.into_iter().flat_map(|file| {
            let links = self.sources.links(file);
            (0..).zip(&links.paths).filter_map(move |(path, kind)| {
                let Path::Import(import) = *kind else { return None };
                let import = &links.imports[import as usize];
                let is_declared = self.meaning(file, path).iter().any(|used| used.reach == Reach::Exact);
                (!is_declared && may_pass_on(links.word(import.module))).then_some((file, import))
            })
        });
        let origin = |(file, import): (FileId, &'a Import)| {
            Some(((file, self.sources.links(file).word(import.alias).to_owned()), ecosystem.passed_on(file, import)?))
        };
        imports.filter_map(origin).collect()
    }
}

pub(crate) fn exports<'a>(
    ecosystem: &dyn Ecosystem<'a>,
    resolver: &mut Resolver<'a, '_>,
    clients: Clients,
    touched: Touched,
) -> Vec<Export> {
    let found = ecosystem.surface(resolver, clients, touched);
    let exports = found.into_iter().map(|Export { module, name, file, is_promised, meaning: targets, terms }| {
        let mut meaning = Vec::new();
        targets.into_iter().for_each(|target| add_uses(ecosystem, target, &mut meaning));
        Export { module, name, file, is_promised, meaning, terms }
    });
    let mut exports: Vec<Export> = exports.collect();
    exports.sort_by(|a, b| (&a.module, &a.name, a.file).cmp(&(&b.module, &b.name, b.file)));
    exports
}
