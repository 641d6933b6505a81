//! `cargo test`.

use std::collections::BTreeMap;

use canontra_engine::Item;
use canontra_graph::links::HintKind;
use canontra_graph::{BuildTarget, FileId, Node, TargetKind};

use super::{Found, FoundCheck, FoundTest, Runner, Suite, is_test, strings};
use crate::Command;
use crate::roles::Family;
use crate::tree::{Tree, or_dot};
use crate::vertex::Vertex;

pub(super) fn find(tree: &Tree, found: &mut Found) {
    let mut packages: BTreeMap<&str, Vec<&BuildTarget>> = BTreeMap::new();
    for target in
        tree.graph.targets.iter().filter(|target| target.kind != TargetKind::Loose && !tree.is_data(target.root))
    {
        if let Some(folder) = target.package {
            packages.entry(folder).or_default().push(target);
        }
    }
    let (mut tests, additions) = (BTreeMap::<FileId, FoundTest>::new(), additions(tree));
    for (folder, targets) in packages {
        let suite = Suite::new(folder, Runner::Cargo, &["cargo", "test"]);
        for target in &targets {
            for (file, arguments, edges) in tests_of(tree, target, &targets, &additions, found) {
                let new = || FoundTest { file, suite: suite.clone(), arguments: Vec::new(), edges: Vec::new() };
                let test = tests.entry(file).or_insert_with(new);
                test.arguments.extend((test.suite == suite).then_some(arguments));
                test.edges.extend(edges);
            }
        }
        let mut files: Vec<FileId> = targets.iter().flat_map(|target| tree.unit(target.root)).copied().collect();
        files.sort_unstable();
        files.dedup();
        let mut edges: Vec<Vertex> = targets.iter().map(|target| Vertex::Unit(target.root)).collect();
        // A lint may be about a comment or a name.
        let project = tree.projects.of(targets[0].root);
        let mut manifests = tree.projects.outward(project).filter_map(|project| project.manifest("Cargo.toml"));
        let denies = |text: &str| {
            text.lines()
                .any(|line| !line.contains("unsafe_code") && (line.contains("\"deny\"") || line.contains("\"forbid\"")))
        };
        if manifests.any(denies) || files.iter().any(|&file| tree.has_hint(file, HintKind::ChecksLayout)) {
            edges.extend(files.iter().map(|&file| Vertex::Bytes(file)));
        }
        let has_library = targets.iter().any(|target| target.kind == TargetKind::Library);
        let mut argv = strings(&["cargo", "check", "--lib", "--bins", "--tests", "--examples"]);
        argv.retain(|flag| has_library || flag != "--lib");
        let command = Command { cwd: suite.cwd.clone(), argv };
        found.checks.push(FoundCheck { folder: or_dot(folder).to_owned(), command, files, edges });
    }
    found.tests.extend(tests.into_values());
}

/// By a file of a program: the impls and the macro calls that may add to the types of a library.
fn additions(tree: &Tree) -> BTreeMap<FileId, Vec<Vertex>> {
    let mut additions: BTreeMap<FileId, Vec<Vertex>> = BTreeMap::new();
    for file in tree.files_of(Family::Rust) {
        let symbols = 0..tree.sources.links(file).symbols.len() as u32;
        let attached = symbols.flat_map(|symbol| tree.graph.attached(Node { file, symbol }));
        for &added in attached.filter(|added| added.file != file && tree.is_unseen_from(file, added.file)) {
            additions.entry(added.file).or_default().push(Vertex::Symbol(added));
        }
    }
    additions
}

/// Each file of a target that holds tests, with Cargo's flags for them and what they run.
fn tests_of(
    tree: &Tree,
    target: &BuildTarget,
    package: &[&BuildTarget],
    additions: &BTreeMap<FileId, Vec<Vertex>>,
    found: &mut Found,
) -> Vec<(FileId, Vec<String>, Vec<Vertex>)> {
    let flags = match target.kind {
        TargetKind::Library => strings(&["--lib"]),
        TargetKind::Binary => strings(&["--bin", &target.name]),
        TargetKind::Test => strings(&["--test", &target.name]),
        TargetKind::Example => strings(&["--example", &target.name]),
        TargetKind::Bench | TargetKind::BuildScript | TargetKind::Loose => return Vec::new(),
    };
    let (files, is_integration) = (tree.unit(target.root), target.kind == TargetKind::Test);
    let holds_tests = |file: FileId| {
        (is_integration && file == target.root)
            || tree.has_hint(file, HintKind::Test)
            || !generators(tree, file).is_empty()
    };
    let compiled =
        files.iter().filter(|&&file| is_integration || holds_tests(file) || tree.has_hint(file, HintKind::TestOnly));
    let mut shared: Vec<Vertex> =
        compiled.map(|&file| Vertex::TestCode(file)).chain([Vertex::Unit(target.root)]).collect();
    shared.extend(files.iter().filter_map(|file| additions.get(file)).flatten());
    if is_integration {
        let programs =
            package.iter().filter(|other| other.kind == TargetKind::Binary).flat_map(|program| tree.unit(program.root));
        shared.extend(programs.map(|&file| Vertex::Whole(file)));
    }
    let shared = found.group(tree.sources.path(target.root), shared);
    let mut tests = Vec::new();
    for &file in files {
        if is_test(tree, file, || holds_tests(file)) {
            tests.push((file, flags.clone(), [&[shared][..], &test_symbols(tree, file, is_integration)].concat()));
        }
        if target.kind == TargetKind::Library && tree.has_hint(file, HintKind::Doctest) && is_test(tree, file, || true)
        {
            // The code in documentation is not resolved, so it may use all of the package and its dependencies.
            tests.push((file, strings(&["--doc"]), vec![Vertex::Whole(file), Vertex::Project(tree.projects.of(file))]));
        }
    }
    tests
}

/// The calls of macros that define tests.
fn generators(tree: &Tree, file: FileId) -> Vec<Node> {
    let links = tree.sources.links(file);
    let defines_tests = |node: Node| {
        let links = tree.sources.links(node.file);
        links.symbol(node.symbol).item == Item::Macro
            && links.hints_of(node.symbol).iter().any(|hint| hint.kind == HintKind::Test)
    };
    let macros = (0..).zip(&links.symbols).filter(|(_, symbol)| symbol.item == Item::Macro);
    let calls = macros.flat_map(|(symbol, _)| links.mentions_of(symbol));
    let calls =
        calls.filter(|mention| tree.graph.meaning(file, mention.path).iter().any(|used| defines_tests(used.node)));
    calls.map(|mention| Node { file, symbol: mention.symbol }).collect()
}

fn test_symbols(tree: &Tree, file: FileId, is_integration: bool) -> Vec<Vertex> {
    if is_integration || !tree.has_hint(file, HintKind::TestOnly) {
        return vec![Vertex::Whole(file)];
    }
    let links = tree.sources.links(file);
    let own =
        (1..links.symbols.len() as u32).map(|symbol| Node { file, symbol }).filter(|&node| tree.is_test_code(node));
    let vertex = |node: Node| {
        if links.symbol(node.symbol).item == Item::Module { Vertex::Scope(node) } else { Vertex::Symbol(node) }
    };
    own.chain(generators(tree, file)).map(vertex).chain([Vertex::Scope(Node::file(file))]).collect()
}
