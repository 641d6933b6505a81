//! jest, vitest, mocha and `node --test`.

mod named;

use std::sync::Arc;

use canontra_graph::layout::{TestFor, test_marks};
use canontra_graph::links::HintKind;
use canontra_graph::{FileId, ancestors, join, split};
use foldhash::{HashMap, HashSet};

use super::{Found, FoundCheck, FoundTest, Runner, Suite, is_test, relative, strings};
use crate::Command;
use crate::projects::{find_in, nearest_with};
use crate::roles::{self, Family};
use crate::tree::Tree;
use crate::vertex::{ProjectId, Vertex};

const EXTENSIONS: [&str; 9] = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs", "json"];
const RUNNERS: [(&str, Runner); 3] = [("vitest", Runner::Vitest), ("jest", Runner::Jest), ("mocha", Runner::Mocha)];
const ALIAS_SETTINGS: [&str; 6] =
    ["alias", "moduleNameMapper", "modulePaths", "moduleDirectories", "module-resolver", "NODE_PATH"];

/// The runner of one package.
struct Settings<'a> {
    /// Where the runner is started.
    folder: &'a str,
    suite: Arc<Suite>,
    /// Whether they give patterns of their own for test files.
    has_patterns: bool,
    /// Whether they have vitest check types.
    has_type_tests: bool,
    /// What is loaded for every test.
    edges: Vec<Vertex>,
}

pub(super) fn find(tree: &Tree, found: &mut Found) {
    let sources = tree.sources;
    let imported: HashSet<FileId> =
        tree.files_of(Family::JavaScript).flat_map(|file| tree.graph.loads(file)).copied().collect();
    // A folder with a runner's settings is a package to that runner, as in an Nx workspace.
    let is_settings = |&file: &FileId| {
        let path = sources.path(file);
        ["jest.config.", "vitest.config.", "vite.config."].iter().any(|start| split(path).1.starts_with(start))
            && !roles::is_in_test_folder(path)
    };
    let configured: HashSet<&str> = sources.ids().filter(is_settings).map(|file| sources.folder(file)).collect();
    let (mut by_package, mut by_folder) = (HashMap::default(), HashMap::default());
    let (first, mut hooks) = (found.tests.len(), Vec::new());
    for file in tree.files_of(Family::JavaScript) {
        let (path, folder) = (sources.path(file), sources.folder(file));
        let package = *by_folder.entry(folder).or_insert_with(|| {
            let package = nearest_with(sources, file, Family::JavaScript.manifests());
            ancestors(folder)
                .take_while(|outer| outer.len() > package.len())
                .find(|outer| configured.contains(outer))
                .unwrap_or(package)
        });
        let settings: &Settings =
            by_package.entry(package).or_insert_with(|| Settings::read(tree, file, package, found));
        let by_convention = || {
            let (stem, runner) = (roles::stem_and_extension(path).0, settings.suite.runner);
            let is_helper =
                imported.contains(&file) || settings.edges.contains(&Vertex::module(file)) || stem.ends_with(".d");
            let is_marked = |mark| match mark {
                TestFor::All => true,
                TestFor::Jest => runner == Runner::Jest && !is_helper,
                TestFor::Node => matches!(runner, Runner::Mocha | Runner::Node) && !is_helper,
            };
            let may_hold_tests = matches!(runner, Runner::Vitest | Runner::Mocha)
                || settings.has_patterns
                || matches!(stem, "test" | "spec")
                || roles::is_in_test_folder(path);
            let tests_types = settings.has_type_tests && (stem.ends_with(".test-d") || stem.ends_with(".spec-d"));
            test_marks(path).any(is_marked) || tests_types || (may_hold_tests && tree.has_hint(file, HintKind::Test))
        };
        // The hooks in a file with tests are taken to be for those.
        if settings.suite.runner == Runner::Mocha
            && tree.has_hint(file, HintKind::RootHook)
            && !tree.has_hint(file, HintKind::Test)
        {
            hooks.push((settings.suite.clone(), file));
        }
        if is_test(tree, file, by_convention) {
            let snapshot = find_in(sources, folder, &format!("__snapshots__/{}.snap", split(path).1));
            let edges = settings
                .edges
                .iter()
                .copied()
                .chain(snapshot.map(Vertex::Bytes))
                .chain([Vertex::Whole(file)])
                .collect();
            let arguments = vec![vec![relative(settings.folder, path)]];
            found.tests.push(FoundTest { file, suite: settings.suite.clone(), arguments, edges });
        }
    }
    for test in &mut found.tests[first..] {
        let own = hooks.iter().filter(|(suite, _)| *suite == test.suite);
        test.edges.extend(own.map(|&(_, file)| Vertex::Load(file)));
    }
    found.checks.sort_by(|a, b| a.folder.cmp(&b.folder));
    found.checks.dedup_by(|a, b| a.command == b.command);
}

/// The test script of a `package.json`, what else in it is a runner's settings, and its dependencies.
fn read_manifest(tree: &Tree, folder: &str) -> [String; 3] {
    let text = find_in(tree.sources, folder, "package.json").and_then(|file| tree.sources.text(file));
    let manifest: serde_json::Value = text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let part = |keys: &[&str]| {
        keys.iter().filter_map(|&key| Some(format!("{key} {} ", manifest.get(key)?))).collect::<String>()
    };
    // A test script may run others, though those that only check style load nothing for the tests.
    let scripts = || manifest["scripts"].as_object().into_iter().flatten();
    let mut run: Vec<_> = scripts().filter(|(name, _)| name.contains("test")).collect();
    let is_run_by = |name: &str, script: &serde_json::Value| {
        let words = || script.as_str().unwrap_or_default().split_whitespace();
        let mut pairs = words().zip(words().skip(1));
        pairs.any(|(command, word)| word == name && ["run", "pnpm", "yarn"].contains(&command))
    };
    while let Some(next) = scripts().find(|(name, _)| {
        !["lint", "format"].iter().any(|word| name.contains(word))
            && run.iter().all(|(other, _)| other != name)
            && run.iter().any(|(_, script)| is_run_by(name, script))
    }) {
        run.push(next);
    }
    let script = run.iter().map(|(_, script)| format!("{script} ")).collect();
    [script, part(&["jest", "mocha"]), part(&["dependencies", "devDependencies"])]
}

impl<'a> Settings<'a> {
    /// `file` is any file of the package.
    fn read(tree: &Tree<'a>, file: FileId, package: &'a str, found: &mut Found) -> Settings<'a> {
        let sources = tree.sources;
        let (mut chosen, mut installed, mut edges, mut checks_types) = (None, None, Vec::new(), false);
        let (project, mut has_patterns, mut has_type_tests) = (tree.projects.of(file), false, false);
        // A workspace may keep the runner or its settings at its root.
        for folder in ancestors(package) {
            let [script, mut text, dependencies] = read_manifest(tree, folder);
            let mut names = String::new();
            let own = named::settings_files(tree, folder, &script);
            for &file in &own {
                names.extend([split(sources.path(file)).1, " "]);
                text.extend(sources.text(file));
                found.settings_files.insert(file);
                edges.push(Vertex::module(file));
            }
            let named_in = |text: &str| {
                let has =
                    |name| text.split(|c: char| !c.is_alphanumeric()).any(|word| word.trim_end_matches("rc") == name);
                RUNNERS.iter().find(|&&(name, _)| has(name)).map(|&(_, runner)| runner)
            };
            let runner =
                named_in(&script).or(script.contains("--test").then_some(Runner::Node)).or_else(|| named_in(&names));
            chosen = chosen.or(runner.map(|runner| (folder, runner)));
            installed =
                installed.or(named_in(&dependencies).or_else(|| named_in(&text)).map(|runner| (folder, runner)));
            checks_types |= text.contains("ts-jest")
                || text.contains("typecheck")
                || roles::words(&script).any(|word| word == "tsc");
            has_type_tests |= text.contains("typecheck");
            // Settings are often shared through a base that each package's file imports.
            let bases = named::bases(tree, &own);
            text.extend(bases.iter().filter_map(|&file| sources.text(file)).chain([" ".to_owned(), script]));
            // These plugins import for the code whatever it names.
            let imports_unasked = ["unplugin-auto-import", "unplugin-vue-components", "@nuxt/test-utils"];
            edges.extend(imports_unasked.iter().any(|name| text.contains(name)).then_some(Vertex::Project(project)));
            has_patterns |= text.contains("testMatch") || text.contains("testRegex");
            if ALIAS_SETTINGS.iter().any(|setting| text.contains(setting)) {
                found.aliases.entry(project).or_default().extend(roles::words(&text).map(str::to_owned));
                let first = |word| sources.under(&join(folder, word)?).next();
                let targets = roles::words(&text)
                    .filter(|word| word.contains('/'))
                    .map(|word| word.trim_matches('/'))
                    .filter(|word| !word.ends_with('.'));
                let targets = targets.filter_map(first).map(|file| tree.projects.of(file));
                found.alias_targets.entry(project).or_default().extend(targets);
                found.redirects.entry(project).or_default().extend(named::redirects(tree, folder, &text));
            }
            edges.extend(named::loaded(tree, folder, package, &text));
            // A mock beside the manifest stands for an installed package.
            let mocks = [join(folder, "__mocks__"), join(folder, "src/__mocks__")].into_iter().flatten();
            let is_of_package = |&mock: &FileId| {
                file_named(tree, split(sources.folder(mock)).0, roles::stem_and_extension(sources.path(mock)).0, &[""])
                    .is_none()
            };
            edges.extend(mocks.flat_map(|mocks| sources.under(&mocks)).filter(is_of_package).map(Vertex::module));
        }
        let imports = |name: &str| {
            sources.under(package).any(|file| tree.graph.outside_imports(file).any(|module| module == name))
        };
        let by_imports = || {
            (
                package,
                if imports("vitest") {
                    Runner::Vitest
                } else if imports("@jest/globals") {
                    Runner::Jest
                } else {
                    Runner::Node
                },
            )
        };
        let (folder, runner) = chosen.or(installed).unwrap_or_else(by_imports);
        let argv: &[&str] = match runner {
            Runner::Vitest => &["npx", "--no-install", "vitest", "run"],
            Runner::Jest => &["npx", "--no-install", "jest", "--runTestsByPath"],
            Runner::Mocha => &["npx", "--no-install", "mocha"],
            _ => &["node", "--test"],
        };
        let suite = Suite::new(folder, runner, argv);
        if checks_types && find_in(sources, package, "tsconfig.json").is_some() {
            let cwd = crate::tree::or_dot(package).to_owned();
            let command = Command { cwd: cwd.clone(), argv: strings(&["npx", "--no-install", "tsc", "--noEmit"]) };
            let files: Vec<FileId> =
                sources.under(package).filter(|&file| sources.language(file) == Some("typescript")).collect();
            let by_bytes = files.iter().filter(|&&file| tree.has_hint(file, HintKind::ChecksLayout));
            let edges = by_bytes.map(|&file| Vertex::Bytes(file)).collect();
            found.checks.push(FoundCheck { folder: cwd, command, files, edges });
        }
        // Create React App loads this by its name.
        edges.extend(file_named(tree, package, "src/setupTests", &[""]).map(Vertex::module));
        Settings { folder, suite, has_patterns, has_type_tests, edges }
    }
}

/// The file that a path means with or without its extension, and with one of some endings.
pub(crate) fn file_named(tree: &Tree, folder: &str, relative: &str, endings: &[&str]) -> Option<FileId> {
    let path = join(folder, relative)?;
    let stem =
        path.rsplit_once('.').filter(|(_, extension)| EXTENSIONS.contains(extension)).map_or(&*path, |(stem, _)| stem);
    let mut candidates =
        endings.iter().flat_map(|ending| EXTENSIONS.map(|extension| format!("{stem}{ending}.{extension}")));
    tree.sources.find(&path).or_else(|| candidates.find_map(|path| tree.sources.find(&path)))
}

/// The files that a module's name may mean, where it is given to a runner and not imported.
pub(crate) fn modules_named(tree: &Tree, file: FileId, name: &str) -> Vec<FileId> {
    let endings = ["", "/index"];
    if name.starts_with('.') {
        return Vec::from_iter(file_named(tree, tree.sources.folder(file), name, &endings));
    }
    // The first part may be an alias of any folder round the file, or of its `src`.
    let Some((_, rest)) = name.split_once('/') else { return Vec::new() };
    let paths = [name.to_owned(), rest.to_owned(), format!("src/{rest}")];
    ancestors(tree.sources.folder(file))
        .flat_map(|folder| paths.iter().filter_map(move |path| file_named(tree, folder, path, &endings)))
        .collect()
}

/// The files that a runner's aliases give a file, in place of those that its imports resolve to.
pub(crate) fn redirected<'t>(tree: &'t Tree, file: FileId) -> impl Iterator<Item = FileId> + 't {
    let links = tree.sources.links(file);
    let redirects = tree.found.redirects.get(&tree.projects.of(file)).into_iter().flatten();
    let files = redirects.flat_map(move |(start, folder)| {
        let rests = links.imports.iter().filter_map(move |import| links.word(import.module).strip_prefix(start));
        let rests = rests.filter(|rest| rest.is_empty() || rest.starts_with('/'));
        rests.filter_map(move |rest| file_named(tree, "", &format!("{folder}{rest}"), &["", "/index"]))
    });
    files.filter(move |other| !tree.graph.loads(file).contains(other))
}

/// What in the tree may stand for a module that seems to be outside it.
pub(crate) fn stand_ins(tree: &Tree, project: ProjectId, module: &str) -> Vec<Vertex> {
    let (found, sources, mut vertices) = (&tree.found, tree.sources, Vec::new());
    // A plugin makes a virtual module, which may import anything.
    if found.may_be_alias(tree, project, module) || module.starts_with("virtual:") {
        let others = found.alias_targets.get(&project).into_iter().flatten();
        vertices.extend(others.chain([&project]).map(|&project| Vertex::Project(project)));
    }
    // Jest takes a package's mock from any folder.
    if found.folder_names.contains("__mocks__") {
        let module = module.trim_start_matches("node:");
        for path in EXTENSIONS.map(|extension| format!("__mocks__/{module}.{extension}")) {
            let mocks = tree.named(split(&path).1).iter().filter(|&&file| sources.path(file).ends_with(&path));
            vertices.extend(mocks.map(|&file| Vertex::module(file)));
        }
    }
    // The package `config` loads the modules in the folder of its name.
    if let Some(folder) = join(tree.projects.get(project).folder, module).filter(|_| module == "config") {
        vertices.extend(sources.under(&folder).map(Vertex::module));
    }
    vertices
}

impl Found {
    /// Whether a runner's settings may turn an import that leads outside the tree into one that leads inside.
    fn may_be_alias(&self, tree: &Tree, project: ProjectId, module: &str) -> bool {
        let Some(words) =
            self.aliases.get(&project).filter(|_| !module.starts_with('.') && !module.starts_with("node:"))
        else {
            return false;
        };
        let package =
            module.match_indices('/').nth(usize::from(module.starts_with('@'))).map_or(module, |(at, _)| &module[..at]);
        let quoted = format!("\"{package}\"");
        let is_installed = tree
            .projects
            .outward(project)
            .filter_map(|project| project.manifest("package.json"))
            .any(|text| text.contains(&quoted));
        let is_tool = package.starts_with("vite") || package.contains("jest");
        let is_own_name = || {
            package.starts_with(['@', '~', '#', '$'])
                || self.folder_names.contains(package)
                || EXTENSIONS.iter().any(|extension| !tree.named(&format!("{package}.{extension}")).is_empty())
        };
        !is_tool
            && !NODE_MODULES.contains(&package)
            && if is_installed { words.contains(package) } else { words.contains(package) || is_own_name() }
    }
}

/// Those of Node's own modules that settings files import, or that folders are often named like.
const NODE_MODULES: [&str; 12] =
    ["path", "url", "fs", "os", "util", "process", "module", "events", "stream", "http", "assert", "crypto"];
