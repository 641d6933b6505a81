//! The modules of every crate.
//!
//! A file is one module however many crates or `mod` lines load it, so it may have several parents and
//! several crates. That keeps the table as small as the tree.

use std::ops::{Index, Range};

use canontra_engine::Item;
use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::cargo::{Cargo, CrateIndex, PackageIndex};
use super::facts::{self, ModuleFile};
use super::includes;
use crate::sources::{join, split};
use crate::{FileId, Node, Sources};

pub type ModuleIndex = u32;

#[derive(Debug)]
pub struct Module {
    /// The file or inline module that holds its items.
    pub scope: Node,
    pub parents: SmallVec<[ModuleIndex; 1]>,
    pub children: Vec<ModuleIndex>,
    /// The modules that `include!` makes one with it.
    pub merged: Vec<ModuleIndex>,
    /// Whether its macros stay in scope after it.
    pub is_macro_use: bool,
}

/// A file's place in the tree of modules.
#[derive(Debug, Default)]
pub struct Place {
    /// The files that its `mod` lines and `include!`s load.
    pub loads: Vec<FileId>,
    /// The crates that compile it. There is at least one.
    pub crates: SmallVec<[CrateIndex; 2]>,
    pub packages: SmallVec<[PackageIndex; 2]>,
    /// The crates that it is the root of.
    pub roots: SmallVec<[CrateIndex; 2]>,
    /// Files that stand where its modules would, and that nothing is seen to load.
    strays: Vec<FileId>,
    /// Whether it has been read as `a.rs`, and as `a/mod.rs`.
    is_read: [bool; 2],
}

pub struct Modules<'a> {
    sources: &'a Sources<'a>,
    all: Vec<Module>,
    /// By node: the module that it is, or else stands in.
    by_node: Vec<ModuleIndex>,
    by_name: HashMap<(ModuleIndex, &'a str), SmallVec<[ModuleIndex; 2]>>,
    places: HashMap<FileId, Place>,
}

impl Index<ModuleIndex> for Modules<'_> {
    type Output = Module;

    fn index(&self, module: ModuleIndex) -> &Module {
        &self.all[module as usize]
    }
}

impl<'a> Modules<'a> {
    /// Follows every target's `mod` lines, then finds a place or a loose crate for each file that is left.
    pub fn new(sources: &'a Sources<'a>, files: &[FileId], cargo: &mut Cargo<'a>) -> Modules<'a> {
        let (all, by_name, places) = Default::default();
        let mut modules = Modules { sources, all, by_node: vec![0; sources.node_count()], by_name, places };
        files.iter().for_each(|&file| modules.add_file(file));
        for root in cargo.crates.iter().map(|target| target.root) {
            modules.read_from(cargo, root, true);
        }
        modules.place_the_rest(cargo, files);
        for (index, target) in cargo.crates.iter().enumerate() {
            modules.place(target.root).roots.push(index);
            let mut pending = vec![target.root];
            while let Some(file) = pending.pop() {
                let place = modules.place(file);
                if place.crates.last() != Some(&index) {
                    place.crates.push(index);
                    let package = target.package.filter(|package| !place.packages.contains(package));
                    place.packages.extend(package);
                    pending.extend(place.loads.iter().chain(&place.strays));
                }
            }
        }
        modules
    }

    pub fn indices(&self) -> Range<ModuleIndex> {
        0..self.all.len() as ModuleIndex
    }

    pub fn file(&self, file: FileId) -> &Place {
        &self.places[&file]
    }

    /// The module that a symbol is, or else stands in.
    #[inline]
    pub fn round(&self, node: Node) -> ModuleIndex {
        self.by_node[self.sources.number(node)]
    }

    /// A module's children of one name, of which each configuration has one.
    pub fn children(&self, module: ModuleIndex, name: &'a str) -> &[ModuleIndex] {
        self.by_name.get(&(module, name)).map_or(&[], |found| found)
    }

    /// A module and all that are in it, at any depth.
    pub fn below(&self, module: ModuleIndex) -> impl Iterator<Item = ModuleIndex> {
        let (mut pending, mut seen) = (vec![module], HashSet::from_iter([module]));
        std::iter::from_fn(move || {
            let module = pending.pop()?;
            pending.extend(self[module].children.iter().chain(&self[module].merged).filter(|&&next| seen.insert(next)));
            Some(module)
        })
    }

    /// Whether a module may be another or stand in it, and so see its private names.
    pub fn is_inside(&self, inner: ModuleIndex, outer: ModuleIndex) -> bool {
        let mut found: SmallVec<[ModuleIndex; 8]> = smallvec::smallvec![inner];
        let mut next = 0;
        while let Some(&module) = found.get(next) {
            // A module with very many parents is not worth the search.
            if self[module].scope == self[outer].scope || found.len() > 64 {
                return true;
            }
            found.extend(self[module].parents.iter().copied());
            next += 1;
        }
        false
    }

    fn place(&mut self, file: FileId) -> &mut Place {
        self.places.entry(file).or_default()
    }

    fn add(&mut self, scope: Node) -> ModuleIndex {
        let (parents, children, merged) = Default::default();
        self.all.push(Module { scope, parents, children, merged, is_macro_use: false });
        self.all.len() as ModuleIndex - 1
    }

    fn add_file(&mut self, file: FileId) {
        let links = self.sources.links(file);
        self.place(file);
        for (symbol, entry) in (0..).zip(&links.symbols) {
            let (node, parent) = (Node { file, symbol }, Node { file, symbol: entry.parent });
            let module = if entry.item == Item::Module { self.add(node) } else { self.round(parent) };
            self.by_node[self.sources.number(node)] = module;
        }
        // A `mod name;` is a symbol too, but its file stands for it.
        let outlined: HashSet<_> =
            links.imports.iter().filter(|import| import.name.is_none()).map(|i| i.symbol).collect();
        for (symbol, entry) in (0..).zip(&links.symbols).skip(1) {
            if entry.item == Item::Module && !outlined.contains(&symbol) {
                let parent = self.round(Node { file, symbol: entry.parent });
                self.link(parent, links.own_name(symbol), self.round(Node { file, symbol }), 0);
            }
        }
    }

    /// `depth` inline modules that are no symbols stand between the two. Their items count as the parent's.
    fn link(&mut self, mut parent: ModuleIndex, name: &'a str, child: ModuleIndex, depth: usize) {
        let namesakes = self.by_name.entry((parent, name)).or_default();
        if namesakes.contains(&child) {
            return;
        }
        namesakes.push(child);
        self.all[parent as usize].children.push(child);
        for _ in 0..depth {
            let between = self.add(self[parent].scope);
            self.all[between as usize].parents.push(parent);
            parent = between;
        }
        self.all[child as usize].parents.push(parent);
    }

    /// Loads the modules of a file, and theirs. Those of a file that owns its folder stand beside it.
    fn read_from(&mut self, cargo: &Cargo, file: FileId, owns_folder: bool) {
        let sources = self.sources;
        let mut pending = vec![(file, owns_folder)];
        while let Some((file, owns_folder)) = pending.pop() {
            if std::mem::replace(&mut self.place(file).is_read[usize::from(owns_folder)], true) {
                continue;
            }
            let (links, first) = (sources.links(file), pending.len());
            for (symbol, line) in links.facts(facts::MODULE_FILE) {
                let Some(line) = ModuleFile::read(line) else { continue };
                for (child, owns_folder) in self.find(file, owns_folder, &line) {
                    self.link(self.round(Node { file, symbol }), line.name, self.round(Node::file(child)), line.depth);
                    pending.push((child, owns_folder));
                }
            }
            for (symbol, pattern) in links.facts(facts::INCLUDE) {
                let package = cargo.package_round(sources.folder(file)).map(|package| cargo.packages[package].folder);
                for other in includes::matches(sources, file, package.into_iter(), pattern) {
                    if self.places.contains_key(&other) {
                        self.merge(self.round(Node { file, symbol }), self.round(Node::file(other)));
                        pending.push((other, true));
                    }
                }
            }
            self.place(file).loads.extend(pending[first..].iter().map(|&(loaded, _)| loaded));
            for (symbol, name) in links.facts(facts::MACRO_USE) {
                let module = self.round(Node { file, symbol });
                for module in if name.is_empty() { vec![module] } else { self.children(module, name).to_vec() } {
                    self.all[module as usize].is_macro_use = true;
                }
            }
        }
    }

    /// The files at one place of a `mod` line, and whether each owns its folder.
    fn find(&self, file: FileId, owns_folder: bool, line: &ModuleFile) -> Vec<(FileId, bool)> {
        let (folder, name) = split(self.sources.path(file));
        let own = if owns_folder { String::new() } else { format!("{}/", name.trim_end_matches(".rs")) };
        let Some(path) = join(folder, &line.path.replacen(facts::OWN_FOLDER, &own, 1)) else { return Vec::new() };
        let endings: &[_] = if line.is_exact { &[("", true)] } else { &[(".rs", false), ("/mod.rs", true)] };
        let found =
            endings.iter().filter_map(|&(ending, owns)| Some((self.sources.find(&(path.clone() + ending))?, owns)));
        found.filter(|(file, _)| self.places.contains_key(file)).collect()
    }

    fn merge(&mut self, host: ModuleIndex, included: ModuleIndex) {
        let parents = self[host].parents.clone();
        self.all[host as usize].merged.push(included);
        self.all[included as usize].merged.push(host);
        self.all[included as usize].parents.extend(parents);
    }

    fn is_read(&self, file: FileId) -> bool {
        self.file(file).is_read != [false; 2]
    }

    /// A macro may load a file unseen, so one that stands where a module would is taken for that module.
    fn place_the_rest(&mut self, cargo: &mut Cargo<'a>, files: &[FileId]) {
        let sources = self.sources;
        let mut rest: Vec<FileId> = files.iter().copied().filter(|&file| !self.is_read(file)).collect();
        let lines = rest.iter().flat_map(|&file| sources.links(file).facts(facts::MODULE_FILE));
        let named: HashSet<&str> = lines
            .filter_map(|(_, line)| {
                Some(module_name(ModuleFile::read(line)?.path).1.trim_start_matches(facts::OWN_FOLDER))
            })
            .collect();
        // Whatever may load a file comes before it.
        rest.sort_by_cached_key(|&file| {
            let (folder, name) = module_name(sources.path(file));
            let depth = folder.split('/').filter(|part| !part.is_empty()).count();
            (depth, !matches!(name, "lib" | "main"), named.contains(name))
        });
        for file in rest {
            if self.is_read(file) {
                continue;
            }
            let (name, owners) = (module_name(sources.path(file)).1, self.folder_owners(file));
            for &owner in &owners {
                let (parent, child) = (self.round(Node::file(owner)), self.round(Node::file(file)));
                if sources.links(owner).facts(facts::GENERATOR).any(|(_, called)| !called.is_empty()) {
                    self.link(parent, name, child, 0);
                    self.place(owner).loads.push(file);
                } else {
                    self.all[child as usize].parents.push(parent);
                    self.place(owner).strays.push(file);
                }
            }
            if owners.is_empty() {
                cargo.add_loose(sources, file);
                self.read_from(cargo, file, true);
            }
            self.read_from(cargo, file, split(sources.path(file)).1 == "mod.rs");
        }
    }

    /// The files, of those read so far, whose `mod` lines could load a file with no `#[path]`.
    fn folder_owners(&self, file: FileId) -> Vec<FileId> {
        let (folder, name) = module_name(self.sources.path(file));
        let inner = ["mod.rs", "lib.rs", "main.rs"].into_iter().filter_map(|name| join(folder, name));
        let found = inner.chain([format!("{folder}.rs")]).filter_map(|path| self.sources.find(&path));
        let is_owner = |owner: &FileId| self.places.contains_key(owner) && self.is_read(*owner);
        found.filter(|_| !matches!(name, "lib" | "main" | "build")).filter(is_owner).collect()
    }
}

/// The folder and name of the module at `folder/name.rs` or `folder/name/mod.rs`.
fn module_name(path: &str) -> (&str, &str) {
    split(path.strip_suffix("/mod.rs").or(path.strip_suffix(".rs")).unwrap_or(path))
}
