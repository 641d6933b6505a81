//! Python: packages, namespace packages, relative and star imports.
//!
//! Every folder with Python in it is a module, as is every file, and they form one tree. An absolute import
//! is looked for in the folders that `search_path` gives for the importing file.

mod search_path;
mod surface;

use canontra_lang_python::kinds;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use smallvec::{SmallVec, smallvec};

use super::Ecosystem;
use crate::links::{Extraction, FILE, Import, Path, Scope};
use crate::resolve::{ModuleId, Resolver, Target, Targets};
use crate::sources::split;
use crate::{Clients, Export, FileId, Node, Sources, Touched};
use search_path::SearchPaths;
pub use search_path::{is_standard, keeps_search_paths};

/// A fact: a public name that the file defines, or lists as its own.
const DECLARED: u8 = 0;
/// A fact: a name that is public only in that it can be imported.
const IMPORTED: u8 = 1;

const ROOT: ModuleId = 0;

pub(super) fn describe(file: &mut Extraction) {
    let tree = file.tree;
    for node in tree.nodes_where(|kind, _| kind == kinds::STRING) {
        if is_dotted_name(tree.bytes(node)) {
            let path = Path::Text(file.word_of(node));
            let path = file.path(path);
            file.mention(node, path);
        }
    }
    namespaces(file);
    surface::describe(file);
}

/// `module.__dict__` gives all of a module, so the code mentions the module itself.
fn namespaces(file: &mut Extraction) {
    let tree = file.tree;
    for text in ["__dict__", "__getattribute__"].iter().filter_map(|name| tree.texts.find(name.as_bytes())) {
        for node in tree.nodes_where(|kind, _| kind == kinds::ATTRIBUTE).filter(|&node| tree.text(node) == text) {
            let members: Vec<_> =
                tree.subtree(node.next()).take_while(|&it| tree.kind(it) == kinds::ATTRIBUTE).collect();
            let first = members.last().unwrap_or(&node).next();
            let is_imported = tree.kind(first) == kinds::NAME
                && file
                    .links
                    .imports
                    .iter()
                    .any(|import| file.links.word(import.alias).as_bytes() == tree.bytes(first));
            let Some(mut path) = is_imported.then(|| file.root(first, file.owner(node))).flatten() else { continue };
            for &member in members.iter().rev() {
                let member = file.word_of(member);
                path = file.path(Path::Member(path, member));
            }
            file.mention(node, path);
        }
    }
}

fn is_builtin(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> =
        LazyLock::new(|| include_str!("python/builtins.txt").split_whitespace().collect());
    NAMES.contains(name) || name.starts_with("__")
}

/// Whether a string may name a module or something in one: `shop.cart.Cart`, or `shop.cli:main`.
fn is_dotted_name(text: &[u8]) -> bool {
    let is_name = |name: &[u8]| name.first().is_some_and(|first| !first.is_ascii_digit());
    text.iter().all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b':' | 0x80..))
        && text.iter().any(|byte| matches!(byte, b'.' | b':'))
        && text.split(|byte| matches!(byte, b'.' | b':')).all(is_name)
}

#[derive(Debug, Default)]
struct Module {
    parent: Option<ModuleId>,
    /// `name.py` and `name.pyi`.
    plain: SmallVec<[FileId; 2]>,
    /// `name/__init__.py` and its stub.
    initializers: SmallVec<[FileId; 2]>,
}

impl Module {
    /// A package wins over a module of its name. A namespace package has no files.
    fn files(&self) -> &[FileId] {
        if self.initializers.is_empty() { &self.plain } else { &self.initializers }
    }
}

/// The tree of modules.
struct Modules<'a> {
    all: Vec<Module>,
    children: HashMap<(ModuleId, &'a str), ModuleId>,
    by_folder: HashMap<&'a str, ModuleId>,
}

impl<'a> Modules<'a> {
    fn new(sources: &Sources<'a>, files: &[FileId]) -> Modules<'a> {
        let mut modules =
            Modules { all: vec![Module::default()], children: HashMap::default(), by_folder: HashMap::default() };
        modules.by_folder.insert("", ROOT);
        for &file in files {
            let (folder, name) = split(sources.path(file));
            let package = modules.add_folder(folder);
            match name.rsplit_once('.').map_or(name, |(stem, _)| stem) {
                "__init__" => modules.all[package as usize].initializers.push(file),
                stem => {
                    let module = modules.add_child(package, stem);
                    modules.all[module as usize].plain.push(file);
                }
            }
        }
        modules
    }

    fn add_folder(&mut self, folder: &'a str) -> ModuleId {
        if let Some(&module) = self.by_folder.get(folder) {
            return module;
        }
        let (outer, name) = split(folder);
        let outer = self.add_folder(outer);
        let module = self.add_child(outer, name);
        self.by_folder.insert(folder, module);
        module
    }

    fn add_child(&mut self, parent: ModuleId, name: &'a str) -> ModuleId {
        *self.children.entry((parent, name)).or_insert_with(|| {
            self.all.push(Module { parent: Some(parent), ..Module::default() });
            self.all.len() as ModuleId - 1
        })
    }

    fn child(&self, parent: ModuleId, name: &str) -> Option<ModuleId> {
        self.children.get(&(parent, name)).copied()
    }

    fn get(&self, module: ModuleId) -> &Module {
        &self.all[module as usize]
    }
}

type Found = SmallVec<[ModuleId; 2]>;

pub(super) struct Python<'a> {
    sources: &'a Sources<'a>,
    modules: Modules<'a>,
    search_paths: SearchPaths<'a>,
}

impl<'a> Python<'a> {
    pub fn new(sources: &'a Sources<'a>, files: &[FileId]) -> Python<'a> {
        let modules = Modules::new(sources, files);
        Python { sources, search_paths: SearchPaths::new(sources, &modules), modules }
    }

    /// The modules that `a.b` or `..a.b` may mean in a file. `None` if it leads outside the tree.
    fn find(&self, file: FileId, dotted: &str) -> Option<Found> {
        let (folder, absolute) = (self.sources.folder(file), dotted.trim_start_matches('.'));
        let mut names = absolute.split('.').filter(|name| !name.is_empty());
        let mut found: Found = match dotted.len() - absolute.len() {
            0 => self.search_paths.top_level(&self.modules, folder, names.next()?),
            dots => smallvec![
                (1..dots).try_fold(self.modules.by_folder[folder], |inner, _| self.modules.get(inner).parent)?
            ],
        };
        if found.is_empty() {
            return None;
        }
        for name in names {
            // Other portions of a namespace package may be installed from elsewhere.
            let is_open = found.iter().any(|&module| self.modules.get(module).files().is_empty());
            found = found.iter().filter_map(|&package| self.modules.child(package, name)).collect();
            if found.is_empty() {
                return (!is_open).then_some(found);
            }
        }
        Some(found)
    }

    fn targets(&self, file: FileId, dotted: &str) -> Targets {
        self.find(file, dotted)
            .map_or(smallvec![Target::External], |found| found.into_iter().map(Target::Module).collect())
    }

    /// What a file's own statements and its star imports bind a name to.
    fn bound(&self, resolver: &mut Resolver<'a, '_>, file: FileId, name: &'a str) -> Targets {
        let mut targets = resolver.defined(file, Scope::Symbol(FILE), name);
        let mut may_be_external = false;
        for (import, _) in self.sources.links(file).star_imports() {
            for source in resolver.import(file, import) {
                match source {
                    Target::Module(module) if self.star_gives(module, name) => {
                        targets.extend(resolver.member(module, name))
                    }
                    Target::External => may_be_external = true,
                    _ => {}
                }
            }
        }
        if targets.is_empty() && may_be_external { smallvec![Target::External] } else { targets }
    }

    fn star_gives(&self, module: ModuleId, name: &str) -> bool {
        let lists = |&file: &FileId| self.sources.links(file).facts(DECLARED).any(|(_, listed)| listed == name);
        !name.starts_with('_') || self.modules.get(module).files().iter().any(lists)
    }
}

impl<'a> Ecosystem<'a> for Python<'a> {
    fn import(&self, resolver: &mut Resolver<'a, '_>, file: FileId, import: &'a Import) -> Targets {
        let links = self.sources.links(file);
        let module = links.word(import.module);
        match import.name.map(|name| links.word(name)) {
            // `import a.b` binds `a`.
            None => self.targets(file, module.split('.').next().unwrap_or(module)),
            Some("" | "*") => self.targets(file, module),
            Some(name) => resolver.members(&self.targets(file, module), name),
        }
    }

    fn name(&self, resolver: &mut Resolver<'a, '_>, scope: Node, name: &'a str) -> Targets {
        // A class body that binds a name may still read the module's first.
        let mut targets = self.bound(resolver, scope.file, name);
        if scope.symbol != FILE {
            targets.extend(resolver.defined(scope.file, Scope::Symbol(scope.symbol), name));
        }
        if targets.is_empty() && is_builtin(name) { smallvec![Target::External] } else { targets }
    }

    fn member(&self, resolver: &mut Resolver<'a, '_>, module: ModuleId, name: &'a str) -> Targets {
        let files = self.modules.get(module).files();
        let mut targets: Targets = files.iter().flat_map(|&file| self.bound(resolver, file, name)).collect();
        // A package's own name hides a submodule, unless the package imports that under the name too.
        let imports_it = |&file: &FileId| {
            let links = self.sources.links(file);
            let mut imports = links.imports.iter().filter(|it| it.name.is_some_and(|own| links.word(own) == name));
            imports.any(|it| self.find(file, links.word(it.module)).is_some_and(|found| found.contains(&module)))
        };
        if let Some(child) = self.modules.child(module, name)
            && (targets.iter().all(|&target| target == Target::External) || files.iter().any(imports_it))
        {
            targets.push(Target::Module(child));
        }
        for &file in files.iter().filter(|_| targets.is_empty()).collect::<Vec<_>>() {
            if !self.sources.is_parsed(file) {
                targets.push(Target::Within(Node::file(file)));
            }
            // A module's `__getattr__` computes what it lacks.
            let computed = resolver.defined(file, Scope::Symbol(FILE), "__getattr__").into_iter();
            targets.extend(
                computed.map(|target| if let Target::Symbol(node) = target { Target::Within(node) } else { target }),
            );
        }
        targets
    }

    fn parts(&self, module: ModuleId) -> Vec<Node> {
        self.modules.get(module).files().iter().map(|&file| Node::file(file)).collect()
    }

    fn loads(&self, _: &mut Resolver<'a, '_>, file: FileId) -> Vec<FileId> {
        let links = self.sources.links(file);
        let mut loaded = Vec::new();
        for import in &links.imports {
            for module in self.find(file, links.word(import.module)).unwrap_or_default() {
                let submodule = import.name.and_then(|name| self.modules.child(module, links.word(name)));
                let submodule = submodule.filter(|&submodule| !self.modules.get(submodule).files().is_empty());
                loaded.extend(self.modules.get(submodule.unwrap_or(module)).files());
            }
        }
        loaded
    }

    fn surface(&self, resolver: &mut Resolver<'a, '_>, clients: Clients, touched: Touched) -> Vec<Export<Targets>> {
        self.exports(resolver, clients, touched)
    }

    fn text(&self, resolver: &mut Resolver<'a, '_>, file: FileId, text: &'a str) -> Targets {
        let mut names = text.split(['.', ':']);
        let mut targets = self.targets(file, names.next().unwrap_or(text));
        for name in names {
            // A path that is imported takes a submodule even where its package hides that by a name.
            let submodules = targets.iter().filter_map(|&target| match target {
                Target::Module(module) => self.modules.child(module, name).map(Target::Module),
                _ => None,
            });
            targets = submodules.chain(resolver.members(&targets, name)).collect();
            targets.dedup();
        }
        targets
    }
}
