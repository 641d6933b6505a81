//! What loading a file depends on.

use std::collections::BTreeSet;

use canontra_engine::Item;
use canontra_graph::links::{HintKind, Loading, Path};
use canontra_graph::{FileId, Node, ancestors, split};

use super::Reader;
use crate::projects::find_in;
use crate::roles::{self, Family};
use crate::tree::Tree;
use crate::vertex::Vertex;

/// A longer chain of base classes is taken to act on its subclasses.
const MOST_BASES: u32 = 12;
/// A longer chain of variables is taken to end at a list.
const MOST_ALIASES: u32 = 3;

impl Reader<'_, '_> {
    pub(super) fn load(&mut self, file: FileId) {
        let tree = self.tree;
        let project = tree.projects.of(file);
        self.to(Vertex::Data(project));
        for declared in &tree.snapshot.settings.depends {
            if declared.files.matches(tree.sources.path(file).as_bytes()) {
                let others =
                    tree.sources.ids().filter(|&other| declared.on.matches(tree.sources.path(other).as_bytes()));
                self.all(others.flat_map(|other| [Vertex::Bytes(other), Vertex::Whole(other)]));
            }
        }
        let Some(family) = tree.family(file).filter(|_| tree.sources.is_parsed(file)) else {
            self.to(Vertex::Bytes(file));
            self.all(super::stylesheets::included(tree, file).into_iter().map(Vertex::Load));
            let has_scripts = ["vue", "svelte", "astro", "mdx", "marko", "coffee", "html"];
            if tree.family(file).is_some()
                || has_scripts.contains(&roles::stem_and_extension(tree.sources.path(file)).1)
            {
                self.to(Vertex::Project(project));
            }
            return;
        };
        if tree.is_data(file) {
            self.to(Vertex::Bytes(file));
        }
        if family.is_compiled() { self.compile(file, family) } else { self.run(file, family) }
    }

    /// A file whose top level runs.
    fn run(&mut self, file: FileId, family: Family) {
        let (tree, links) = (self.tree, self.tree.sources.links(file));
        self.to(Vertex::Scope(Node::file(file)));
        self.all(tree.graph.loads(file).iter().map(|&loaded| Vertex::Load(loaded)));
        let mut risky = Vec::new();
        for (index, symbol) in (0..).zip(&links.symbols).skip(1) {
            let node = Node { file, symbol: index };
            // Only the requests for a `conftest.py`'s fixtures are followed.
            let is_fixture = || links.hints_of(index).iter().any(|hint| hint.kind == HintKind::Fixture);
            let is_inert = self.wrappers(node)
                && !acts_on_loading(tree, node, MOST_BASES)
                && !(symbol.loading == Loading::OwnCode && family == Family::Python && has_keeper(tree, node))
                && (!is_fixture() || tree.found.fixture_files.contains(&file));
            let loading = if is_inert { symbol.loading } else { Loading::Whole };
            match loading {
                Loading::Inert => {}
                Loading::Whole => {
                    self.digest(symbol.digest);
                    self.to(self.part(node));
                }
                Loading::Outline | Loading::OwnCode => {
                    self.digest(symbol.outline.unwrap_or_default());
                    if loading == Loading::OwnCode {
                        self.code(node);
                    }
                }
            }
            // A name that is looked up on loading must exist. Whether a member of an outside module does is not known.
            let is_evaluated = matches!(symbol.item, Item::Variable | Item::Class);
            for mention in links.mentions_of(index).iter().filter(|mention| is_evaluated || mention.in_signature) {
                let is_unknown = match links.paths[mention.path as usize] {
                    Path::Text(_) => false,
                    Path::Member(..) if family == Family::Python => tree.graph.meaning(file, mention.path).is_empty(),
                    _ => tree.graph.is_dangling(file, mention.path),
                };
                risky.extend(is_unknown.then_some(mention.path));
                if is_unknown && tree.graph.is_dangling(file, mention.path) {
                    self.text("undefined");
                }
            }
        }
        risky.extend(dangling_imports(tree, file));
        risky.extend(self.imported_names(file, family));
        let is_unhashable = |&(symbol, name): &(u32, &str)| {
            let uses = tree.graph.mentioned(Node { file, symbol }, &name.split('.').collect::<Vec<_>>());
            uses.iter().any(|used| is_unhashable(tree, used.node, MOST_ALIASES))
        };
        let suspects = links.hinted(HintKind::Suspect).chain(links.hinted(HintKind::Hashed).filter(is_unhashable));
        let mut suspects: Vec<&str> = suspects.map(|(_, text)| text).collect();
        suspects.sort_unstable();
        suspects.into_iter().for_each(|text| self.text(text));
        links.hinted(HintKind::Evaluated).for_each(|(symbol, name)| self.evaluated(Node { file, symbol }, name));
        self.paths(file, risky);
        if family == Family::Python { self.python_module(file) } else { self.javascript_module(file) }
    }

    /// Leads to the functions that defining a symbol calls. Tells whether they all only wrap what they are given.
    fn wrappers(&mut self, node: Node) -> bool {
        let (tree, links) = (self.tree, self.tree.sources.links(node.file));
        links.hints_of(node.symbol).iter().filter(|hint| hint.kind == HintKind::WrappedBy).all(|hint| {
            let call = links.word(hint.value);
            let (name, depth) = call.split_at(call.trim_end_matches("()").len());
            let uses = tree.graph.mentioned(node, &name.split('.').collect::<Vec<_>>());
            self.all(uses.iter().map(|used| Vertex::Symbol(used.node)));
            let is_wrapper = |Node { file, symbol }: Node| {
                let links = tree.sources.links(file);
                let has = |kind, value| {
                    links.hints_of(symbol).iter().any(|it| it.kind == kind && links.word(it.value) == value)
                };
                has(HintKind::Wrapper, depth)
            };
            !uses.is_empty() && uses.iter().all(|used| is_wrapper(used.node))
        })
    }

    /// What a value that is only looked at depends on. A class, or a Python function, just has to stay one.
    fn evaluated(&mut self, node: Node, dotted: &str) {
        let names: Vec<&str> = dotted.split('.').collect();
        for used in self.tree.graph.mentioned(node, &names) {
            let links = self.tree.sources.links(used.node.file);
            let is_itself = links.name(used.node.symbol).rsplit('.').next() == names.last().copied();
            match links.symbol(used.node.symbol).item {
                Item::Class if is_itself || names.len() == 1 => {}
                Item::Function | Item::Method if self.tree.family(node.file) == Some(Family::Python) => {}
                Item::Module => {}
                _ => self.to(Vertex::Symbol(used.node)),
            }
        }
    }

    fn python_module(&mut self, file: FileId) {
        let (tree, sources) = (self.tree, self.tree.sources);
        let mut packages = ancestors(sources.folder(file)).filter_map(|folder| find_in(sources, folder, "__init__.py"));
        self.all(packages.find(|&package| package != file).map(Vertex::Load));
        // Code or a variable may put any folder that is no package on the search path.
        for module in tree.graph.outside_imports(file) {
            self.all(
                tree.top_level_modules(module.split('.').next().unwrap_or(module)).iter().map(|&it| Vertex::module(it)),
            );
        }
        let (links, loads) = (sources.links(file), tree.graph.loads(file));
        let imports = links.imports.iter().take_while(|_| !tree.added_modules.is_empty());
        let names: BTreeSet<&str> = imports.filter_map(|import| links.word(import.module).split('.').next()).collect();
        for name in names {
            for &path in tree.added_modules.get(&(tree.projects.of(file), name)).into_iter().flatten() {
                // The module that the import resolves to is followed by its names already.
                let is_in_it = |&other: &FileId| {
                    sources.path(other).strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
                };
                if !loads.iter().chain([&file]).any(is_in_it) {
                    let files = sources.find(path).map_or_else(|| sources.under(path), |file| file..file + 1);
                    self.to(Vertex::Package(files.start, files.end));
                }
            }
        }
        if links.star_imports().next().is_some() {
            for &loaded in tree.graph.loads(file) {
                let links = sources.links(loaded);
                let lists = (0..links.symbols.len() as u32).filter(|&symbol| links.name(symbol) == "__all__");
                self.all(lists.map(|symbol| Vertex::Symbol(Node { file: loaded, symbol })));
                // A package's list may name submodules, which are then loaded.
                let is_package = sources.path(loaded).ends_with("__init__.py");
                let listed = links.hinted(HintKind::Path).filter(|it| is_package && links.name(it.0) == "__all__");
                let paths = listed.flat_map(|(_, name)| [format!("{name}.py"), format!("{name}/__init__.py")]);
                self.all(paths.filter_map(|path| find_in(sources, sources.folder(loaded), &path)).map(Vertex::Load));
            }
        }
    }

    fn javascript_module(&mut self, file: FileId) {
        let (tree, sources) = (self.tree, self.tree.sources);
        let (folder, name) = split(sources.path(file));
        let mocks = format!("{folder}/__mocks__");
        let stem = roles::stem_and_extension(name).0;
        let is_mock = |&mock: &FileId| roles::stem_and_extension(sources.path(mock)).0 == stem;
        self.all(sources.under(mocks.trim_start_matches('/')).filter(is_mock).map(Vertex::module));
        let project = tree.projects.of(file);
        for module in tree.graph.outside_imports(file) {
            self.all(crate::runners::stand_ins(tree, project, module));
        }
        self.all(crate::runners::redirected(tree, file).map(Vertex::module));
    }

    /// Hashes a set of paths.
    pub(super) fn paths(&mut self, file: FileId, mut paths: Vec<u32>) {
        paths.sort_unstable();
        paths.dedup();
        let links = self.tree.sources.links(file);
        let spell = |path: u32| match links.paths[path as usize] {
            Path::Import(import) => {
                let import = &links.imports[import as usize];
                format!("{} {}", links.word(import.module), import.name.map_or("", |name| links.word(name)))
            }
            _ => links.spell(path),
        };
        let mut spelled: Vec<String> = paths.into_iter().map(spell).collect();
        spelled.sort_unstable();
        spelled.dedup();
        spelled.iter().for_each(|path| self.text(path));
    }
}

pub(super) fn dangling_imports(tree: &Tree, file: FileId) -> impl Iterator<Item = u32> {
    let imports = (0..).zip(&tree.sources.links(file).paths).filter(|(_, path)| matches!(path, Path::Import(_)));
    imports.map(|(path, _)| path).filter(move |&path| tree.graph.is_dangling(file, path))
}

/// Whether a variable holds a mutable collection, or another variable that does.
fn is_unhashable(tree: &Tree, node: Node, depth: u32) -> bool {
    let links = tree.sources.links(node.file);
    let mut others = links.mentions_of(node.symbol).iter().flat_map(|it| tree.graph.meaning(node.file, it.path));
    links.symbol(node.symbol).item == Item::Variable
        && (depth == 0
            || links.hints_of(node.symbol).iter().any(|hint| hint.kind == HintKind::Unhashable)
            || others.any(|other| is_unhashable(tree, other.node, depth - 1)))
}

/// Whether a class's body makes a descriptor that may register the class.
fn has_keeper(tree: &Tree, class: Node) -> bool {
    fn keeps_owner(tree: &Tree, class: Node, depth: u32) -> bool {
        let links = tree.sources.links(class.file);
        links.hints_of(class.symbol).iter().any(|hint| match hint.kind {
            HintKind::Base if depth > 0 => {
                let bases = tree.graph.mentioned(class, &links.word(hint.value).split('.').collect::<Vec<_>>());
                bases.iter().any(|base| base.node != class && keeps_owner(tree, base.node, depth - 1))
            }
            kind => kind == HintKind::KeepsOwner,
        })
    }
    let mentions = tree.sources.links(class.file).mentions_of(class.symbol).iter();
    mentions.flat_map(|it| tree.graph.meaning(class.file, it.path)).any(|used| keeps_owner(tree, used.node, MOST_BASES))
}

/// Whether a class has a base that may register it or inspect it.
fn acts_on_loading(tree: &Tree, class: Node, depth: u32) -> bool {
    let links = tree.sources.links(class.file);
    let mut bases = links.hints_of(class.symbol).iter().filter(|hint| hint.kind == HintKind::Base);
    bases.any(|base| {
        let names: Vec<&str> = links.word(base.value).split('.').collect();
        let uses = tree.graph.mentioned(class, &names);
        depth == 0
            || uses.is_empty()
            || uses.iter().any(|used| {
                let links = tree.sources.links(used.node.file);
                links.symbol(used.node.symbol).item != Item::Class
                    || links.hints_of(used.node.symbol).iter().any(|hint| hint.kind == HintKind::SubclassHook)
                    || (used.node != class && acts_on_loading(tree, used.node, depth - 1))
            })
    })
}
