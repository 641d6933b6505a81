//! Each ecosystem's runner: which files it takes as tests, what it loads for them, and how it is called.

mod fixtures;
mod go;
mod javascript;
mod python;
mod rust;

use std::sync::Arc;

use canontra_graph::links::HintKind;
use canontra_graph::{FileId, split};
use foldhash::{HashMap, HashSet};

use crate::Command;
use crate::roles::{self, Family};
use crate::tree::{Tree, or_dot};
use crate::vertex::{ProjectId, Vertex};
pub(crate) use javascript::{file_named, modules_named, redirected, stand_ins};

/// A test runner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "these are the runners' own names")]
pub enum Runner {
    Pytest,
    Jest,
    Vitest,
    Mocha,
    Node,
    Go,
    Cargo,
}

/// One runner in one project.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Suite {
    /// The folder that it runs in, from the root, which is `.`.
    pub cwd: String,
    /// The runner, going by the project. It says what a test's arguments are.
    pub runner: Runner,
    /// The program and its first arguments.
    pub argv: Vec<String>,
    /// Whether `argv` is the settings' own.
    pub is_declared: bool,
    /// The variables that the settings declare for it.
    pub variables: Vec<String>,
}

impl Suite {
    fn new(folder: &str, runner: Runner, argv: &[&str]) -> Arc<Suite> {
        let (cwd, argv) = (or_dot(folder).to_owned(), strings(argv));
        Arc::new(Suite { cwd, runner, argv, is_declared: false, variables: Vec::new() })
    }
}

pub(crate) struct FoundTest {
    pub file: FileId,
    pub suite: Arc<Suite>,
    pub arguments: Vec<Vec<String>>,
    /// Its own code, and what its runner loads for it.
    pub edges: Vec<Vertex>,
}

pub(crate) struct FoundCheck {
    pub folder: String,
    pub command: Command,
    pub files: Vec<FileId>,
    pub edges: Vec<Vertex>,
}

/// What the runners make of a tree.
#[derive(Default)]
pub(crate) struct Found {
    /// Sorted by file.
    pub tests: Vec<FoundTest>,
    pub checks: Vec<FoundCheck>,
    /// The source files that are a runner's settings.
    pub settings_files: HashSet<FileId>,
    /// The `conftest.py` files whose fixtures count only for the tests that request them.
    pub fixture_files: HashSet<FileId>,
    /// What several tests share, each with a name.
    pub groups: Vec<(String, Vec<Vertex>)>,
    /// The name of every folder.
    pub folder_names: HashSet<String>,
    /// By project: the words of runner settings that map module names to other places.
    aliases: HashMap<ProjectId, HashSet<String>>,
    /// By project: the other projects that those settings name a folder of.
    alias_targets: HashMap<ProjectId, Vec<ProjectId>>,
    /// By project: the start of a module's name, and a folder that those settings put in its place.
    redirects: HashMap<ProjectId, Vec<(String, String)>>,
}

impl Found {
    fn group(&mut self, name: &str, edges: Vec<Vertex>) -> Vertex {
        self.groups.push((name.to_owned(), edges));
        Vertex::Group(self.groups.len() as u32 - 1)
    }
}

pub(crate) fn find(tree: &Tree) -> Found {
    let mut found = Found::default();
    let folders: HashSet<&str> = tree.sources.ids().map(|file| tree.sources.folder(file)).collect();
    found.folder_names = folders.iter().flat_map(|folder| folder.split('/')).map(str::to_owned).collect();
    python::find(tree, &mut found);
    javascript::find(tree, &mut found);
    go::find(tree, &mut found);
    rust::find(tree, &mut found);
    found.tests.sort_by_key(|test| test.file);

    let is_extension = |&(_, project): &(ProjectId, &crate::projects::Project)| {
        project.manifest("Cargo.toml").is_some_and(|text| text.contains("cdylib"))
    };
    let extensions: Vec<_> = (0..).zip(&tree.projects.all).filter(is_extension).collect();
    let tests: HashSet<FileId> = found.tests.iter().map(|test| test.file).collect();
    for test in &mut found.tests {
        let (path, project) = (tree.sources.path(test.file), tree.projects.of(test.file));
        if let Some(declared) =
            tree.snapshot.settings.runners.iter().find(|runner| runner.files.matches(path.as_bytes()))
        {
            let (argv, variables) = (declared.command.clone(), declared.variables.clone());
            test.suite = Arc::new(Suite { argv, variables, is_declared: true, ..Suite::clone(&test.suite) });
        }
        if !reaches_code(tree, test, &tests) || lends_its_project(tree, test.file) {
            test.edges.push(Vertex::Project(project));
        }
        // A Rust library that is built for another language is imported under a name that no file has.
        if tree.family(test.file) != Some(Family::Rust) {
            let folder = tree.projects.get(project).folder;
            let inside = extensions.iter().filter(|(_, extension)| extension.folder.starts_with(folder));
            test.edges.extend(inside.map(|&(extension, _)| Vertex::Project(extension)));
        }
    }
    found
}

/// Whether a test, its helpers or its runner's files import any code that is not test code.
fn reaches_code(tree: &Tree, test: &FoundTest, tests: &HashSet<FileId>) -> bool {
    let is_code = |file: FileId| {
        let path = tree.sources.path(file);
        let is_inline = tree.family(file) == Some(Family::Rust);
        tree.family(file).is_some() && !roles::is_in_test_folder(path) && (is_inline || !tests.contains(&file))
    };
    if is_code(test.file) {
        return true;
    }
    let mut pending = vec![test.file];
    pending.extend(
        test.edges
            .iter()
            .filter_map(|edge| edge.file())
            .filter(|&file| tree.sources.path(file).ends_with("conftest.py")),
    );
    let mut seen: HashSet<FileId> = pending.iter().copied().collect();
    while let Some(file) = pending.pop() {
        let links = tree.sources.links(file);
        let named =
            links.mentions.iter().flat_map(|mention| tree.graph.meaning(file, mention.path)).map(|used| used.node.file);
        for other in tree.graph.loads(file).iter().copied().chain(named).filter(|&other| seen.insert(other)) {
            if is_code(other) {
                return true;
            }
            pending.push(other);
        }
    }
    false
}

/// Whether a test uses code of another project that may run anything, and so may be told to run the test's own.
fn lends_its_project(tree: &Tree, test: FileId) -> bool {
    if tree.projects.all.len() == 1 || tree.family(test).is_none_or(Family::is_compiled) {
        return false;
    }
    let links = tree.sources.links(test);
    let used = (0..links.paths.len() as u32).flat_map(|path| tree.graph.meaning(test, path)).map(|used| used.node.file);
    let foreign: HashSet<FileId> = used.filter(|&file| tree.projects.of(file) != tree.projects.of(test)).collect();
    foreign.into_iter().map(|file| tree.sources.links(file)).any(|links| {
        links.hints.iter().any(|hint| {
            matches!(hint.kind, HintKind::Anything | HintKind::ComputedImport) && links.word(hint.value).is_empty()
        })
    })
}

/// Whether a file that is named like a test is a sample for other tests to read. A folder called `fixtures` may just
/// as well be a package with tests of its own.
fn is_sample(tree: &Tree, file: FileId) -> bool {
    let path = tree.sources.path(file);
    let is_in_package = || {
        let (outer, name) = split(tree.sources.folder(file));
        name == "fixtures"
            && (!roles::is_in_test_folder(&format!("{outer}/")) || tree.family(file) == Some(Family::Go))
            && !tree.snapshot.settings.is_declared_data(path.as_bytes())
    };
    tree.is_data(file) && !is_in_package()
}

/// Whether a source file is a test. The settings overrule its runner's convention.
fn is_test(tree: &Tree, file: FileId, by_convention: impl FnOnce() -> bool) -> bool {
    let verdict = tree.snapshot.settings.tests.verdict(tree.sources.path(file).as_bytes());
    verdict.unwrap_or_else(|| by_convention() && !is_sample(tree, file))
}

/// A path from a folder that holds it, written so that no program takes it for an option.
fn relative(folder: &str, path: &str) -> String {
    let path = path[folder.len()..].trim_start_matches('/');
    if path.starts_with(['-', '@']) { format!("./{path}") } else { path.to_owned() }
}

fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}
