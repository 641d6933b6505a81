//! A resolved tree, with all that the edges of the reach graph are read from.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use canontra_engine::Item;
use canontra_graph::links::HintKind;
use canontra_graph::{BuildTarget, FileId, Graph, Node, Sources, TargetKind, ancestors, split};
use canontra_repo::{Content, Snapshot};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::projects::Projects;
use crate::roles::{self, Family};
use crate::runners::{self, Found};
use crate::search_path::{AddedModules, added_modules};
use crate::vertex::{ProjectId, Vertex};

/// What a file is to the tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Source code that counts by its meaning, where it is reached.
    Code,
    /// A test file.
    Test,
    /// A file that counts by its bytes, for the code that imports or embeds it.
    Claimed,
    /// A file that counts by its bytes, for every test of its project.
    Data,
    /// A file that counts by its bytes, for the code that names it.
    Inert,
}

pub(crate) struct Tree<'a> {
    pub snapshot: &'a Snapshot,
    pub graph: &'a Graph<'a>,
    pub sources: &'a Sources<'a>,
    pub projects: Projects<'a>,
    /// The tests and the build checks.
    pub found: Found,
    /// By the last part of a path.
    by_name: HashMap<&'a str, Vec<FileId>>,
    /// By name: the files of each Python module or package that is in no package.
    top_level: HashMap<&'a str, Vec<FileId>>,
    pub added_modules: AddedModules<'a>,
    /// By file: whether its imports lead to a cycle.
    pub leads_to_cycle: OnceLock<Vec<bool>>,
    /// By file.
    roles: Vec<Role>,
    /// By the first file of a package, or the root of a crate.
    units: HashMap<FileId, Vec<FileId>>,
    /// The roots of the Rust crates that no other crate can use.
    programs: HashSet<FileId>,
    /// By node: whether compiled code other than tests mentions it.
    mentioned: Vec<bool>,
    /// By node. Every edge asks this of its target, whose links are far away in memory.
    modules: Vec<bool>,
}

impl<'a> Tree<'a> {
    pub fn new(snapshot: &'a Snapshot, graph: &'a Graph<'a>) -> Tree<'a> {
        assert!(snapshot.has_hints, "the tree was not read for test selection");
        let sources = graph.sources;
        let is_program = |target: &&BuildTarget| !matches!(target.kind, TargetKind::Library | TargetKind::Loose);
        let projects = Projects::new(sources, &snapshot.settings);
        let mut tree = Tree {
            snapshot,
            graph,
            sources,
            added_modules: added_modules(sources, &projects),
            projects,
            found: Found::default(),
            by_name: HashMap::default(),
            top_level: top_level_modules(sources),
            leads_to_cycle: OnceLock::new(),
            roles: Vec::new(),
            units: HashMap::default(),
            programs: graph.targets.iter().filter(is_program).map(|target| target.root).collect(),
            mentioned: Vec::new(),
            modules: Vec::with_capacity(sources.node_count()),
        };
        for file in sources.ids() {
            tree.modules.extend(sources.links(file).symbols.iter().map(|symbol| symbol.item == Item::Module));
            tree.by_name.entry(split(sources.path(file)).1).or_default().push(file);
            let package = (tree.family(file) == Some(Family::Go)).then(|| graph.unit(file).0);
            for &unit in graph.roots(file).iter().chain(&package) {
                tree.units.entry(unit).or_default().push(file);
            }
        }
        tree.found = runners::find(&tree);
        tree.roles = tree.find_roles();
        tree.mentioned = tree.find_mentioned();
        tree
    }

    pub fn family(&self, file: FileId) -> Option<Family> {
        self.sources.language(file).and_then(Family::of)
    }

    pub fn files_of(&self, family: Family) -> impl Iterator<Item = FileId> {
        self.sources.ids().filter(move |&file| self.family(file) == Some(family))
    }

    pub fn role(&self, file: FileId) -> Role {
        self.roles[file as usize]
    }

    /// The files with one name, in any folder.
    pub fn named(&self, name: &str) -> &[FileId] {
        self.by_name.get(name).map_or(&[], |files| files)
    }

    pub fn top_level_modules(&self, name: &str) -> &[FileId] {
        self.top_level.get(name).map_or(&[], |files| files)
    }

    /// The files of a Go package or a Rust crate.
    pub fn unit(&self, first: FileId) -> &[FileId] {
        self.units.get(&first).map_or(&[], |files| files)
    }

    /// Whether a Rust file is only in programs that use another's crate. What it adds to that crate's types is
    /// seen by the programs' own tests alone.
    pub fn is_unseen_from(&self, file: FileId, other: FileId) -> bool {
        let (own, others) = (self.graph.roots(file), self.graph.roots(other));
        !others.is_empty() && others.iter().all(|root| self.programs.contains(root) && !own.contains(root))
    }

    /// The files in a folder itself.
    pub fn directly_in(&self, folder: &str) -> impl Iterator<Item = FileId> {
        self.sources.under(folder).filter(move |&file| self.sources.folder(file).len() == folder.len())
    }

    pub fn has_hint(&self, file: FileId, kind: HintKind) -> bool {
        self.sources.links(file).hinted(kind).next().is_some()
    }

    /// Whether the settings or its folder make a source file data.
    pub fn is_data(&self, file: FileId) -> bool {
        self.snapshot.settings.is_data(self.sources.path(file).as_bytes())
    }

    pub fn is_module(&self, node: Node) -> bool {
        self.modules[self.sources.number(node)]
    }

    pub fn is_link(&self, file: FileId) -> bool {
        matches!(self.snapshot.files[file as usize].content, Content::Link)
    }

    /// Whether a symbol of a compiled language is compiled only for tests.
    pub fn is_test_code(&self, Node { file, symbol }: Node) -> bool {
        if self.family(file) == Some(Family::Go) {
            return self.role(file) == Role::Test;
        }
        let links = self.sources.links(file);
        let is_marked =
            |symbol| links.hints_of(symbol).iter().any(|hint| matches!(hint.kind, HintKind::Test | HintKind::TestOnly));
        let outward = std::iter::successors(Some(symbol), |&inner| Some(links.symbol(inner).parent));
        outward.take_while(|&symbol| symbol != 0).any(is_marked)
    }

    /// Whether a change to a symbol's signature can stop a library or a program from compiling.
    pub fn is_mentioned(&self, node: Node) -> bool {
        self.mentioned[self.sources.number(node)]
    }

    fn find_mentioned(&self) -> Vec<bool> {
        let Tree { sources, graph, .. } = *self;
        let kinds = [TargetKind::Test, TargetKind::Example, TargetKind::Bench];
        let apart: HashSet<FileId> =
            graph.targets.iter().filter(|target| kinds.contains(&target.kind)).map(|target| target.root).collect();
        let counts = |&file: &FileId| {
            let roots = graph.roots(file);
            self.family(file).is_some_and(Family::is_compiled)
                && (roots.is_empty() || roots.iter().any(|root| !apart.contains(root)))
        };
        let mentioned: Vec<AtomicBool> = (0..sources.node_count()).map(|_| false.into()).collect();
        sources.ids().into_par_iter().with_max_len(64).filter(counts).for_each(|file| {
            let links = sources.links(file);
            for node in sources.nodes(file).filter(|&node| !self.is_test_code(node)) {
                let uses = links.mentions_of(node.symbol).iter().flat_map(|mention| graph.meaning(file, mention.path));
                for used in uses.filter(|used| used.node != node) {
                    mentioned[sources.number(used.node)].store(true, Relaxed);
                }
            }
        });
        mentioned.into_iter().map(AtomicBool::into_inner).collect()
    }

    fn find_roles(&self) -> Vec<Role> {
        let Tree { sources, graph, .. } = *self;
        let tests: HashSet<FileId> = self.found.tests.iter().map(|test| test.file).collect();
        let tested: HashSet<(ProjectId, Option<Family>)> =
            tests.iter().map(|&file| (self.projects.of(file), self.family(file))).collect();
        let loose: HashSet<FileId> =
            graph.targets.iter().filter(|target| target.kind == TargetKind::Loose).map(|target| target.root).collect();
        // Source code that no build and no test loads may still be read: a sample, a script in another language.
        let stands_alone = |file: FileId, family: Family| {
            let (path, project) = (sources.path(file), self.projects.of(file));
            let is_native = tested.contains(&(project, Some(family)))
                || self.projects.outward(project).any(|project| project.has_manifest_of(family));
            let is_built = match family {
                Family::Go => true,
                Family::Rust => graph.roots(file).iter().any(|root| !loose.contains(root)),
                Family::Python => split(path).1 == "__init__.py",
                Family::JavaScript => roles::is_under(path, "__mocks__"),
            };
            is_native && !self.is_data(file) && (is_built || !roles::is_in_test_folder(path))
        };
        let edges =
            self.found.tests.iter().map(|test| &test.edges).chain(self.found.groups.iter().map(|group| &group.1));
        let by_runners = edges.flatten().filter_map(|vertex| vertex.file());
        let mut pending: Vec<FileId> = sources
            .ids()
            .filter(|&file| tests.contains(&file) || self.family(file).is_some_and(|family| stands_alone(file, family)))
            .chain(by_runners)
            .collect();
        let mut is_loaded = vec![false; sources.ids().len()];
        while let Some(file) = pending.pop() {
            if !std::mem::replace(&mut is_loaded[file as usize], true) {
                pending.extend(graph.loads(file).iter().chain(graph.embeds(file)));
            }
        }
        let role = |file: FileId| {
            let (path, is_loaded) = (sources.path(file), is_loaded[file as usize]);
            // Runners and installers read what lies beside a manifest, whoever else does.
            let is_setting = sources.folder(file) == self.projects.get(self.projects.of(file)).folder;
            let is_source = self.family(file).is_some();
            if tests.contains(&file) {
                Role::Test
            } else if is_setting && split(path).1 == "setup.py" {
                Role::Data
            } else if is_source && is_loaded && !self.is_data(file) {
                Role::Code
            } else if path != "canontra.toml"
                && self
                    .snapshot
                    .settings
                    .inert
                    .verdict(path.as_bytes())
                    .unwrap_or_else(|| !is_source && roles::is_inert(path, || sources.text(file)))
            {
                Role::Inert
            } else if is_loaded && !is_setting {
                Role::Claimed
            } else {
                Role::Data
            }
        };
        sources.ids().map(role).collect()
    }

    /// A vertex as a step of a chain. Those that only gather others have none.
    pub fn label(&self, vertex: Vertex) -> Option<String> {
        match vertex {
            Vertex::Symbol(node) | Vertex::Scope(node) | Vertex::Module(node) => Some(self.graph.label(node)),
            Vertex::Load(file) | Vertex::TestCode(file) | Vertex::Whole(file) | Vertex::Bytes(file) => {
                Some(self.sources.path(file).to_owned())
            }
            Vertex::Test(test) => Some(self.sources.path(self.found.tests[test as usize].file).to_owned()),
            Vertex::Project(project) => Some(format!("{}/**", or_dot(self.projects.get(project).folder))),
            Vertex::Clashes(file, _) => Some(or_dot(self.sources.folder(file)).to_owned()),
            Vertex::Meanings(..)
            | Vertex::Package(..)
            | Vertex::Unit(_)
            | Vertex::Data(_)
            | Vertex::Group(_)
            | Vertex::Build(_) => None,
        }
    }
}

fn top_level_modules<'a>(sources: &Sources<'a>) -> HashMap<&'a str, Vec<FileId>> {
    let packages: HashSet<&str> = sources.named("__init__.py").map(|file| sources.folder(file)).collect();
    let mut modules: HashMap<&str, Vec<FileId>> = HashMap::default();
    for file in sources.ids().filter(|&file| sources.language(file) == Some("python")) {
        let outermost = ancestors(sources.folder(file)).take_while(|folder| packages.contains(folder)).last();
        let name = outermost.map_or(roles::stem_and_extension(sources.path(file)).0, |folder| split(folder).1);
        if !name.is_empty() && !canontra_graph::is_python_standard(name) {
            modules.entry(name).or_default().push(file);
        }
    }
    modules
}

/// A folder as a command or a reader takes it.
pub(crate) fn or_dot(folder: &str) -> &str {
    if folder.is_empty() { "." } else { folder }
}
