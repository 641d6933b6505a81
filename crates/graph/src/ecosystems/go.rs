//! Go: packages as folders, under the modules that `go.mod` and `go.work` declare.
//!
//! Build constraints are not evaluated, so a name means its declaration for every platform.

mod embed;
mod modules;

use std::sync::{LazyLock, OnceLock};

use canontra_engine::Item;
use canontra_lang_go::kinds;
use foldhash::{HashMap, HashSet};
use smallvec::smallvec;

use super::Ecosystem;
use crate::links::{Extraction, FILE, Import, Meaning, Scope};
use crate::resolve::{ModuleId, Resolver, Target, Targets};
use crate::{Clients, Export, FileId, Node, Sources, Touched, split};
use modules::GoModules;
pub use modules::go_module_path;

/// A fact: the name in the package clause.
const PACKAGE: u8 = 0;
/// A fact: the patterns of one `//go:embed`.
const EMBED: u8 = 1;
/// A fact: `//go:build ignore` keeps the file out of every build.
const IGNORED: u8 = 2;

const PREDECLARED: &str = "_ any append bool byte cap clear close comparable complex complex64 complex128 copy delete error \
                           false float32 float64 imag int int8 int16 int32 int64 iota len make max min new nil panic print \
                           println real recover rune string true uint uint8 uint16 uint32 uint64 uintptr";

pub(super) fn describe(file: &mut Extraction) {
    let tree = file.tree;
    for node in
        tree.nodes_where(|kind, _| matches!(kind, kinds::PACKAGE_NAME | kinds::DIRECTIVE | kinds::BUILD_CONSTRAINT))
    {
        match tree.kind(node) {
            kinds::PACKAGE_NAME => file.fact(FILE, PACKAGE, tree.bytes(node)),
            kinds::BUILD_CONSTRAINT if tree.bytes(node) == b"ignore" && tree.bits(node) == 0 => {
                file.fact(FILE, IGNORED, b"")
            }
            kinds::DIRECTIVE if let Some(patterns) = tree.bytes(node).strip_prefix(b"//go:embed") => {
                file.fact(file.owner(node), EMBED, patterns);
            }
            _ => {}
        }
    }
}

fn is_predeclared(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| PREDECLARED.split(' ').collect());
    NAMES.contains(name)
}

/// The files of one folder that have one package clause.
struct Package<'a> {
    name: &'a str,
    /// Its folder, for output.
    label: &'a str,
    files: Vec<FileId>,
    tests: Vec<FileId>,
    declarations: OnceLock<HashMap<&'a str, Targets>>,
}

/// A package is two modules: as others import it, and as its tests see it.
fn module(package: usize, with_tests: bool) -> ModuleId {
    package as ModuleId * 2 + ModuleId::from(with_tests)
}

pub(super) struct Go<'a> {
    sources: &'a Sources<'a>,
    modules: GoModules<'a>,
    packages: Vec<Package<'a>>,
    by_folder: HashMap<&'a str, Vec<usize>>,
    by_file: HashMap<FileId, usize>,
    /// By file: its imports that lead into the tree, each with a package that it means.
    imported: Vec<OnceLock<Vec<(&'a Import, ModuleId)>>>,
}

impl<'a> Go<'a> {
    pub fn new(sources: &'a Sources<'a>, files: &[FileId]) -> Go<'a> {
        let (packages, by_folder, by_file) = Default::default();
        let imported = sources.ids().map(|_| OnceLock::new()).collect();
        let mut go = Go { sources, modules: GoModules::new(sources), packages, by_folder, by_file, imported };
        // A file that does not parse joins the first package of its folder, so it comes last.
        let (parsed, broken): (Vec<FileId>, _) = files.iter().partition(|&&file| sources.is_parsed(file));
        parsed.into_iter().chain(broken).for_each(|file| go.add_file(file));
        go
    }

    fn add_file(&mut self, file: FileId) {
        let folder = self.sources.folder(file);
        let name = self.sources.links(file).facts(PACKAGE).next().map(|(_, name)| name);
        let neighbours = self.by_folder.entry(folder).or_default();
        let found =
            neighbours.iter().copied().find(|&package| name.is_none_or(|name| name == self.packages[package].name));
        let package = found.unwrap_or_else(|| {
            let (files, tests, declarations) = Default::default();
            let label = if folder.is_empty() { "." } else { folder };
            self.packages.push(Package { name: name.unwrap_or_default(), label, files, tests, declarations });
            neighbours.push(self.packages.len() - 1);
            self.packages.len() - 1
        });
        let is_test = self.is_test(file);
        let Package { files, tests, .. } = &mut self.packages[package];
        if is_test {
            tests.push(file)
        } else {
            files.push(file)
        }
        self.by_file.insert(file, package);
    }

    fn is_test(&self, file: FileId) -> bool {
        self.sources.path(file).ends_with("_test.go")
    }

    /// Whether the toolchain passes over a file.
    fn is_ignored(&self, file: FileId) -> bool {
        split(self.sources.path(file)).1.starts_with(['_', '.'])
            || self.sources.links(file).facts(IGNORED).next().is_some()
    }

    fn imported(&self, file: FileId) -> &[(&'a Import, ModuleId)] {
        let links = self.sources.links(file);
        let find = |import: &'a Import| self.find(file, links.word(import.module)).map(move |module| (import, module));
        self.imported[file as usize].get_or_init(|| links.imports.iter().flat_map(find).collect())
    }

    /// The packages that an import path means. A folder has several only if constraints keep them apart.
    fn find(&self, file: FileId, path: &str) -> impl Iterator<Item = ModuleId> {
        let own = self.sources.folder(file);
        let found = self.modules.folders(own, path).find_map(|folder| self.by_folder.get_key_value(folder.as_str()));
        let with_tests = self.is_test(file) && found.is_some_and(|(&folder, _)| folder == own);
        let can_be_imported = move |&&package: &&usize| {
            (with_tests || self.packages[package].name != "main") && !self.packages[package].files.is_empty()
        };
        found
            .into_iter()
            .flat_map(|(_, packages)| packages)
            .filter(can_be_imported)
            .map(move |&package| module(package, with_tests))
    }

    fn package(&self, module: ModuleId) -> &Package<'a> {
        &self.packages[module as usize / 2]
    }

    fn own_module(&self, file: FileId) -> ModuleId {
        module(self.by_file[&file], self.is_test(file))
    }

    fn declared(&self, module: ModuleId, name: &str) -> Targets {
        let package = self.package(module);
        let mut targets =
            package.declarations(self.sources).get(name).map_or_else(Targets::new, |found| Targets::from_slice(found));
        if module.is_multiple_of(2) {
            targets.retain(|target| !matches!(*target, Target::Symbol(node) if self.is_test(node.file)));
        }
        targets
    }
}

impl<'a> Package<'a> {
    fn declarations(&self, sources: &Sources<'a>) -> &HashMap<&'a str, Targets> {
        self.declarations.get_or_init(|| {
            let (files, mut declarations) = (self.files.iter().chain(&self.tests), HashMap::<_, Targets>::default());
            declarations.reserve(files.clone().map(|&file| sources.links(file).definitions.len()).sum());
            for &file in files {
                let links = sources.links(file);
                for definition in links.definitions.iter().filter(|definition| definition.scope == Scope::Symbol(FILE))
                {
                    if let Meaning::Symbol(symbol) = definition.meaning {
                        let target = Target::Symbol(Node { file, symbol });
                        declarations.entry(links.word(definition.name)).or_default().push(target);
                    }
                }
            }
            declarations
        })
    }
}

impl<'a> Ecosystem<'a> for Go<'a> {
    fn import(&self, _: &mut Resolver<'a, '_>, file: FileId, import: &'a Import) -> Targets {
        let found = self.imported(file).iter().filter(|found| found.0.module == import.module);
        let targets: Targets = found.map(|found| Target::Module(found.1)).collect();
        if targets.is_empty() { smallvec![Target::External] } else { targets }
    }

    fn name(&self, resolver: &mut Resolver<'a, '_>, Node { file, .. }: Node, name: &'a str) -> Targets {
        let mut targets = self.declared(self.own_module(file), name);
        if targets.is_empty() {
            targets = resolver.defined(file, Scope::Symbol(FILE), name);
            for &(import, module) in self.imported(file) {
                if import.name.is_none() && self.package(module).name == name {
                    targets.push(Target::Module(module));
                }
            }
        }
        if targets.is_empty() {
            for (import, _) in self.sources.links(file).star_imports() {
                let packages = resolver.import(file, import);
                targets.extend(resolver.members(&packages, name));
            }
        }
        // The name of a package from outside is not known, but is nearly always a part of its path.
        let links = self.sources.links(file);
        let may_be_package = |import: &Import| import.name.is_none() && links.word(import.module).contains(name);
        let is_external = || is_predeclared(name) || links.imports.iter().any(may_be_package);
        if targets.is_empty() && is_external() { smallvec![Target::External] } else { targets }
    }

    fn member(&self, _: &mut Resolver<'a, '_>, module: ModuleId, name: &'a str) -> Targets {
        let mut targets = self.declared(module, name);
        if targets.is_empty() {
            let broken = self.package(module).files.iter().filter(|&&file| !self.sources.is_parsed(file));
            targets.extend(broken.map(|&file| Target::Within(Node::file(file))));
        }
        targets
    }

    fn parts(&self, module: ModuleId) -> Vec<Node> {
        let Package { files, tests, .. } = self.package(module);
        files.iter().chain(tests.iter().filter(|_| module % 2 == 1)).map(|&file| Node::file(file)).collect()
    }

    fn loads(&self, resolver: &mut Resolver<'a, '_>, file: FileId) -> Vec<FileId> {
        let imports =
            (0..self.sources.links(file).imports.len() as u32).flat_map(|import| resolver.import(file, import));
        let imported =
            imports.filter_map(|target| if let Target::Module(module) = target { Some(module) } else { None });
        let own = self.is_test(file).then(|| self.own_module(file));
        imported.chain(own).filter_map(|module| self.package(module).files.first().copied()).collect()
    }

    fn unit(&self, file: FileId) -> Option<(FileId, &'a str)> {
        let package = self.package(self.own_module(file));
        (!self.is_test(file)).then(|| (package.files[0], package.label))
    }

    fn attachments(&self, _: &mut Resolver<'a, '_>, file: FileId) -> Vec<(Node, Node)> {
        let links = self.sources.links(file);
        let methods =
            (0..).zip(&links.symbols).filter(|(_, symbol)| symbol.item == Item::Method && symbol.parent == FILE);
        let owners = methods.flat_map(|(symbol, _)| {
            let receiver = links.name(symbol).split('.').next().unwrap_or_default();
            self.declared(self.own_module(file), receiver).into_iter().filter_map(move |owner| match owner {
                Target::Symbol(owner) => Some((Node { file, symbol }, owner)),
                _ => None,
            })
        });
        owners.collect()
    }

    fn surface(&self, _: &mut Resolver<'a, '_>, clients: Clients, touched: Touched) -> Vec<Export<Targets>> {
        let is_private = |folder: &str| {
            matches!(folder, "internal" | "testdata" | "vendor") || folder.starts_with(['_', '.']) && folder != "."
        };
        // A file may have left its package for another in its folder.
        let sources = self.sources;
        let folders: HashSet<&str> =
            sources.ids().filter(|&file| touched.has(file)).map(|file| sources.folder(file)).collect();
        let has_new_names = sources.named("go.mod").any(|file| touched.has(file));
        let mut exports = Vec::new();
        for (place, package) in self.packages.iter().enumerate() {
            if !has_new_names && !package.files.iter().any(|&file| folders.contains(sources.folder(file))) {
                continue;
            }
            if package.name == "main" || (clients == Clients::OfTree && package.label.split('/').any(is_private)) {
                continue;
            }
            let qualifier = if package.label == "." { package.name } else { package.label };
            for &name in package.declarations(self.sources).keys().filter(|name| name.starts_with(char::is_uppercase)) {
                let mut meaning = self.declared(module(place, false), name);
                let is_ignored = |target: Target| matches!(target, Target::Symbol(node) if self.is_ignored(node.file));
                meaning.retain(|target| clients == Clients::OfFile || !is_ignored(*target));
                if let Some(&Target::Symbol(Node { file, .. })) = meaning.first() {
                    let module = if clients == Clients::OfFile { package.name } else { qualifier }.to_owned();
                    exports.push(Export {
                        module,
                        name: name.to_owned(),
                        file,
                        is_promised: true,
                        meaning,
                        terms: Default::default(),
                    });
                }
            }
        }
        exports
    }

    fn embeds(&self, file: FileId) -> Vec<FileId> {
        let folder = self.sources.folder(file);
        self.sources
            .links(file)
            .facts(EMBED)
            .flat_map(|(_, patterns)| embed::matches(self.sources, folder, patterns))
            .collect()
    }
}
