//! Rust: Cargo's packages and targets, the tree of modules under each, and the names in them.
//!
//! `describe` notes `facts` about one file. `cargo` and `modules` are plain tables of a whole tree, and
//! `names`, `globs`, `macros`, `impls`, `includes` and `surface` answer from them. No `cfg` is evaluated and no macro
//! is expanded, so a name means what it would under any configuration.

mod cargo;
mod describe;
mod facts;
mod globs;
mod impls;
mod includes;
mod macros;
mod modules;
mod names;
mod surface;

use foldhash::HashMap;
use rayon::prelude::*;
use smallvec::smallvec;

use super::{BuildTarget, Ecosystem};
use crate::links::{Import, Scope};
use crate::resolve::{ModuleId, Resolver, Target, Targets};
use crate::{Clients, Export, FileId, Node, Sources, Touched};
use cargo::Cargo;
pub use cargo::Kind;
pub(super) use describe::describe;
use globs::Globs;
use macros::Macros;
use modules::{ModuleIndex, Modules};
use names::FileNames;

/// The resolver remembers members by module, so each way of looking at a module has a number of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum View {
    /// Through a path. What it does not seem to have may come from a macro.
    Path,
    /// All that it binds, as it and the modules in it see that.
    Inside,
    /// What a glob elsewhere takes from it.
    Outside,
    /// Handed to a macro, which may take anything from it.
    Whole,
    /// By a macro's path: the macros that a call here may mean.
    Called,
    /// Likewise, with the macros that those call, at any depth.
    Expanded,
    /// Modules whose globs take from each other. The number is the cycle's, not a module's.
    Cycle,
}

impl View {
    const ALL: [View; 7] =
        [View::Path, View::Inside, View::Outside, View::Whole, View::Called, View::Expanded, View::Cycle];

    fn of(self, module: ModuleIndex) -> ModuleId {
        module * View::ALL.len() as u32 + self as u32
    }

    fn split(id: ModuleId) -> (ModuleIndex, View) {
        (id / View::ALL.len() as u32, View::ALL[id as usize % View::ALL.len()])
    }
}

fn as_target(module: ModuleIndex) -> Target {
    Target::Module(View::Path.of(module))
}

fn as_module(target: Target) -> Option<ModuleIndex> {
    if let Target::Module(id) = target { Some(View::split(id).0) } else { None }
}

fn as_node(target: Target) -> Option<Node> {
    if let Target::Symbol(node) | Target::Within(node) = target { Some(node) } else { None }
}

pub(super) struct Rust<'a> {
    sources: &'a Sources<'a>,
    cargo: Cargo<'a>,
    modules: Modules<'a>,
    macros: Macros<'a>,
    globs: Globs,
    names: HashMap<FileId, FileNames<'a>>,
}

impl<'a> Rust<'a> {
    pub fn new(sources: &'a Sources<'a>, files: &[FileId]) -> Rust<'a> {
        let names: Vec<_> = files.par_iter().map(|&file| (file, FileNames::new(sources.links(file)))).collect();
        let mut cargo = Cargo::new(sources);
        let modules = Modules::new(sources, files, &mut cargo);
        let macros = Macros::new(sources, files, &modules);
        let mut rust =
            Rust { sources, cargo, modules, macros, globs: Globs::default(), names: names.into_iter().collect() };
        rust.resolve_globs(files);
        rust
    }
}

impl<'a> Ecosystem<'a> for Rust<'a> {
    fn import(&self, resolver: &mut Resolver<'a, '_>, file: FileId, import: &'a Import) -> Targets {
        self.follow_import(resolver, file, import, |_| {})
    }

    fn name(&self, resolver: &mut Resolver<'a, '_>, scope: Node, name: &'a str) -> Targets {
        let module = self.modules.round(scope);
        if let Some(method) = name.strip_prefix('.') {
            return self.trait_methods(resolver, module, method);
        }
        if name.ends_with('!') {
            return resolver.member(View::Path.of(module), name);
        }
        let mut targets = self.visible(resolver, module, name);
        if self.modules[module].scope != scope {
            targets.extend(resolver.defined(scope.file, Scope::Symbol(scope.symbol), name));
        }
        if targets.is_empty() { self.undeclared(resolver, module, name) } else { targets }
    }

    fn member(&self, resolver: &mut Resolver<'a, '_>, id: ModuleId, name: &'a str) -> Targets {
        let (module, view) = View::split(id);
        match view {
            View::Inside | View::Outside => self.bound(resolver, module, view, name),
            View::Whole => smallvec![Target::Module(id)],
            View::Cycle => self.in_cycle(resolver, module, name),
            View::Called => self.called(resolver, module, name),
            View::Expanded => self.expanded(resolver, module, name),
            View::Path if name.starts_with(['*', '$']) => smallvec![Target::Module(View::Whole.of(module))],
            View::Path if let Some(path) = name.strip_suffix('!') => self.expansion(resolver, module, path),
            View::Path => self.keyword(module, name).unwrap_or_else(|| {
                let targets = resolver.member(View::Inside.of(module), name);
                if targets.is_empty() { self.generated(resolver, module, name) } else { targets }
            }),
        }
    }

    /// A module is no value, so a path that seems to end at one means a function or macro of its name.
    fn parts(&self, id: ModuleId) -> Vec<Node> {
        match View::split(id) {
            (module, View::Whole) => self.modules.below(module).map(|inner| self.modules[inner].scope).collect(),
            _ => Vec::new(),
        }
    }

    fn loads(&self, resolver: &mut Resolver<'a, '_>, file: FileId) -> Vec<FileId> {
        let mut loaded = self.modules.file(file).loads.clone();
        for import in self.sources.links(file).imports.iter().filter(|import| import.name.is_some()) {
            // An import names the last module on its path.
            let mut last = Targets::new();
            self.follow_import(resolver, file, import, |step| {
                if step.iter().copied().any(|target| as_module(target).is_some()) {
                    last = step.into();
                }
            });
            loaded.extend(last.into_iter().filter_map(as_module).map(|module| self.modules[module].scope.file));
        }
        loaded
    }

    fn text(&self, _: &mut Resolver<'a, '_>, file: FileId, pattern: &'a str) -> Targets {
        let mut targets: Targets = self.included(file, pattern).map(|file| Target::Within(Node::file(file))).collect();
        if includes::is_generated(pattern) {
            let scripts = self.packages(file).filter_map(|package| package.build_script);
            let roots = scripts.map(|script| self.modules.round(Node::file(self.cargo.crates[script].root)));
            targets.extend(roots.map(|root| Target::Module(View::Whole.of(root))));
        }
        targets
    }

    fn attachments(&self, resolver: &mut Resolver<'a, '_>, file: FileId) -> Vec<(Node, Node)> {
        self.implementations(resolver, file)
    }

    fn surface(&self, resolver: &mut Resolver<'a, '_>, clients: Clients, _: Touched) -> Vec<Export<Targets>> {
        self.exports(resolver, clients)
    }

    fn roots(&self, file: FileId) -> Vec<FileId> {
        self.modules.file(file).crates.iter().map(|&index| self.cargo.crates[index].root).collect()
    }

    fn targets(&self) -> Vec<BuildTarget<'a>> {
        let Cargo { crates, packages, .. } = &self.cargo;
        let describe = |target: &cargo::Crate| {
            let package = target.package.map(|package| &packages[package]);
            let mut linked: Vec<usize> =
                package.into_iter().flat_map(|package| package.externs.values().flatten().copied()).collect();
            linked.sort_unstable();
            let macros = linked
                .iter()
                .copied()
                .filter(|&library| crates[library].package.is_some_and(|package| packages[package].is_open));
            let built_by =
                macros.chain(package.and_then(|package| package.build_script)).map(|index| crates[index].root);
            BuildTarget {
                kind: target.kind,
                name: target.name.clone(),
                root: target.root,
                package: package.map(|package| package.folder),
                built_by: built_by.filter(|&root| root != target.root).collect(),
                links: linked.iter().map(|&library| crates[library].root).collect(),
            }
        };
        crates.iter().map(describe).collect()
    }

    fn embeds(&self, file: FileId) -> Vec<FileId> {
        let included =
            self.sources.links(file).facts(facts::EMBED).flat_map(|(_, pattern)| self.included(file, pattern));
        included.chain(self.calls_impostor(file).then_some(file)).collect()
    }
}

impl<'a> Rust<'a> {
    /// The packages that compile a file.
    fn packages(&self, file: FileId) -> impl Iterator<Item = &cargo::Package<'a>> {
        self.modules.file(file).packages.iter().map(|&package| &self.cargo.packages[package])
    }

    fn included(&self, file: FileId, pattern: &str) -> impl Iterator<Item = FileId> {
        includes::matches(self.sources, file, self.packages(file).map(|package| package.folder), pattern).into_iter()
    }
}
