//! The tests and build checks of one tree, with their keys.

use std::collections::BTreeSet;
use std::sync::Arc;

use canontra_engine::Digest;
use canontra_graph::FileId;
use canontra_repo::Snapshot;

use crate::keys::Reached;
use crate::tree::{Role, Tree};
use crate::vertex::Vertex;
use crate::{Command, Suite};

/// What a tree has to run.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The test files, sorted by path.
    pub tests: Vec<Test>,
    /// The build checks.
    pub checks: Vec<BuildCheck>,
    /// The reach key of each test, and then of each check.
    pub keys: Vec<Digest>,
}

/// One test file.
#[derive(Clone, Debug)]
pub struct Test {
    /// Its path from the root.
    pub path: String,
    /// How it is run.
    pub suite: Arc<Suite>,
    /// What its runner is given for it: a path, a Go package, or Cargo's flags for each target that holds it.
    pub arguments: Vec<Vec<String>>,
    /// Whether the settings say that it runs every time.
    pub always: bool,
}

/// A command that fails if some code does not compile, though no test reaches it.
#[derive(Clone, Debug)]
pub struct BuildCheck {
    /// The folder of the package, crate or project that it checks.
    pub folder: String,
    /// The files that it checks.
    pub files: Vec<FileId>,
    /// The command.
    pub command: Command,
}

impl Plan {
    /// Finds a tree's tests, and works out their keys.
    pub fn of(snapshot: &Snapshot) -> Plan {
        snapshot.with_graph(|graph| Plan::with_graph(&Tree::new(snapshot, graph)).0)
    }

    pub(crate) fn with_graph(tree: &Tree) -> (Plan, Reached) {
        let (reached, tests, checks) = (Plan::reach(tree), tests(tree), checks(tree));
        (Plan { keys: reached.keys(tests.len() + checks.len()), tests, checks }, reached)
    }

    /// All that a tree's tests and build checks reach.
    pub(crate) fn reach(tree: &Tree) -> Reached {
        let (tests, checks) = (0..tree.found.tests.len() as u32, 0..tree.found.checks.len() as u32);
        Reached::new(tree, tests.map(Vertex::Test).chain(checks.map(Vertex::Build)).collect())
    }
}

pub(crate) fn tests(tree: &Tree) -> Vec<Test> {
    let tests = tree.found.tests.iter().map(|test| {
        let path = tree.sources.path(test.file);
        let always = tree.snapshot.settings.always.matches(path.as_bytes());
        Test { path: path.to_owned(), suite: test.suite.clone(), arguments: test.arguments.clone(), always }
    });
    tests.collect()
}

pub(crate) fn checks(tree: &Tree) -> Vec<BuildCheck> {
    let checks = tree.found.checks.iter().map(|check| BuildCheck {
        folder: check.folder.clone(),
        files: check.files.clone(),
        command: check.command.clone(),
    });
    checks.collect()
}

/// One key for some files and all that they reach. With `exact`, each of those counts by its bytes.
pub fn key(snapshot: &Snapshot, files: &[FileId], exact: bool) -> Digest {
    snapshot.with_graph(|graph| {
        let tree = Tree::new(snapshot, graph);
        let files: BTreeSet<FileId> = files.iter().copied().collect();
        let mut roots = Vec::new();
        for &file in &files {
            roots.push(Vertex::Whole(file));
            roots.extend((!matches!(tree.role(file), Role::Code | Role::Test)).then_some(Vertex::Bytes(file)));
        }
        let tests = (0..).zip(&tree.found.tests).filter(|(_, test)| files.contains(&test.file));
        roots.extend(tests.map(|(test, _)| Vertex::Test(test)));
        let checks =
            (0..).zip(&tree.found.checks).filter(|(_, check)| check.files.iter().any(|file| files.contains(file)));
        roots.extend(checks.map(|(check, _)| Vertex::Build(check)));
        // A folder's build sees the types and the exports of all that it imports, used or not.
        let imported: BTreeSet<FileId> = files.iter().flat_map(|&file| graph.loads(file)).copied().collect();
        roots.extend(imported.difference(&files).filter(|_| exact).map(|&file| Vertex::module(file)));

        let count = roots.len();
        let reached = Reached::new(&tree, roots);
        let mut parts: Vec<[u8; 32]> = reached.keys(count).iter().map(|key| key.0).collect();
        if exact {
            let all: BTreeSet<FileId> = reached.vertices.iter().filter_map(|vertex| vertex.file()).collect();
            parts.extend(all.into_iter().map(|file| snapshot.files[file as usize].f0.0));
        }
        Digest::of(parts.as_flattened())
    })
}
