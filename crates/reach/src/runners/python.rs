//! pytest.

use std::sync::Arc;

use canontra_graph::layout::is_test_file;
use canontra_graph::links::HintKind;
use canontra_graph::{FileId, ancestors, join, split};
use foldhash::{HashMap, HashSet};

use super::fixtures::Fixtures;
use super::{Found, FoundTest, Runner, Suite, is_test, relative};
use crate::projects::{find_in, nearest_with};
use crate::roles::{self, Family};
use crate::tree::Tree;
use crate::vertex::Vertex;

const SETTINGS_FILES: [&str; 7] =
    ["pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py"];

/// The modules and packages of an app that Django loads by their names alone.
const DJANGO_NAMES: [&str; 11] = [
    "settings",
    "urls",
    "models",
    "apps",
    "admin",
    "signals",
    "migrations",
    "management",
    "templatetags",
    "wsgi",
    "asgi",
];

/// pytest's settings in one folder.
struct Settings {
    suite: Arc<Suite>,
    /// Each setting's words.
    options: HashMap<String, Vec<String>>,
    /// What is loaded for every test.
    edges: Vec<Vertex>,
}

pub(super) fn find(tree: &Tree, found: &mut Found) {
    let sources = tree.sources;
    let mut by_root: HashMap<&str, Settings> = HashMap::default();
    let mut by_folder: HashMap<&str, (&str, Vec<FileId>, Vec<Vertex>)> = HashMap::default();
    let (first, mut listed) = (found.tests.len(), HashSet::default());
    for file in tree.files_of(Family::Python) {
        let (path, folder) = (sources.path(file), sources.folder(file));
        let (root, _, brought) = by_folder.entry(folder).or_insert_with(|| {
            let conftests: Vec<FileId> =
                ancestors(folder).filter_map(|outer| find_in(sources, outer, "conftest.py")).collect();
            let brought =
                conftests.iter().flat_map(|&file| [plugins(tree, file), imported_for_pytest(tree, file, true)]);
            let brought = brought.flatten().collect();
            (nearest_with(sources, file, &SETTINGS_FILES), conftests, brought)
        });
        let settings = by_root.entry(root).or_insert_with(|| Settings::read(tree, root, found));
        let has_doctests = settings.has_flag("--doctest-modules") && tree.has_hint(file, HintKind::Doctest);
        let is_collected = || (has_doctests || settings.names_test(path)) && settings.searches(root, path);
        if is_test(tree, file, is_collected) {
            let mut edges = [&[Vertex::Whole(file)], &brought[..], &settings.edges].concat();
            edges.extend(plugins(tree, file));
            listed.extend(
                edges[1..].iter().filter(|edge| matches!(edge, Vertex::Whole(_))).filter_map(|edge| edge.file()),
            );
            // The code in a docstring is not resolved.
            edges.extend(has_doctests.then(|| Vertex::Project(tree.projects.of(file))));
            // A test class that a file imports is collected there again.
            let links = sources.links(file);
            let is_collectable = |name: &str| {
                name == "*" || name.starts_with("test") || name.contains("Test") || name.contains("fixture")
            };
            let mut names = links.imports.iter().filter_map(|import| import.name).map(|name| links.word(name));
            let imports_tests = names.any(is_collectable);
            edges.extend(imported_for_pytest(tree, file, imports_tests));
            found.tests.push(FoundTest {
                file,
                suite: settings.suite.clone(),
                arguments: vec![vec![relative(root, path)]],
                edges,
            });
        }
    }
    listed.extend(found.groups.iter().flat_map(|(_, edges)| edges).filter_map(|edge| edge.file()));
    let fixtures = Fixtures::new(tree, &listed);
    for test in &mut found.tests[first..] {
        let (root, conftests, _) = &by_folder[sources.folder(test.file)];
        let settings = &by_root[root];
        // Only functions with the usual names are known to request their parameters.
        let is_usual = settings.option("python_functions").iter().all(|pattern| pattern.starts_with("test"));
        let used = is_usual.then(|| fixtures.of(test.file, conftests, settings.option("usefixtures"))).flatten();
        test.edges.extend(used.unwrap_or_else(|| conftests.iter().map(|&file| Vertex::Whole(file)).collect()));
    }
    found.fixture_files = fixtures.files;
    find_text_doctests(tree, &by_root, found);
}

/// The text files that pytest runs as doctests.
fn find_text_doctests(tree: &Tree, by_root: &HashMap<&str, Settings>, found: &mut Found) {
    let sources = tree.sources;
    for file in sources.ids().filter(|&file| tree.family(file).is_none()) {
        let (path, mut folders) = (sources.path(file), ancestors(sources.folder(file)));
        let Some((root, settings)) = folders.find_map(|folder| by_root.get_key_value(folder)) else { continue };
        let has_doctests = || sources.text(file).is_some_and(|text| text.contains(">>>"));
        if settings.names_doctest(split(path).1) && settings.searches(root, path) && has_doctests() {
            let edges = [&[Vertex::Bytes(file), Vertex::Project(tree.projects.of(file))], &settings.edges[..]].concat();
            let arguments = vec![vec![relative(root, path)]];
            found.tests.push(FoundTest { file, suite: settings.suite.clone(), arguments, edges });
        }
    }
}

/// A hook, a fixture or a test counts once it is imported, though nothing mentions it.
fn imported_for_pytest(tree: &Tree, file: FileId, may_be_tests: bool) -> Vec<Vertex> {
    let links = tree.sources.links(file);
    let is_for_pytest = |name: &str| name.starts_with("pytest_") || name.starts_with("test") || name.contains("Test");
    let mut vertices = Vec::new();
    for &loaded in tree.graph.loads(file).iter().filter(|_| may_be_tests) {
        let other = tree.sources.links(loaded);
        let is_imported = |name: &str| {
            links.imports.iter().filter_map(|import| import.name).any(|word| [name, "*"].contains(&links.word(word)))
        };
        let symbols = (1..other.symbols.len() as u32)
            .filter(|&symbol| is_for_pytest(other.name(symbol)) && is_imported(other.name(symbol)));
        vertices.extend(symbols.map(|symbol| Vertex::Symbol(canontra_graph::Node { file: loaded, symbol })));
    }
    vertices
}

/// The modules that a file lists in `pytest_plugins`.
fn plugins(tree: &Tree, file: FileId) -> Vec<Vertex> {
    let links = tree.sources.links(file);
    let listed = links.hinted(HintKind::Path).filter(|&(symbol, _)| links.name(symbol) == "pytest_plugins");
    listed.flat_map(|(_, name)| modules(tree, name)).collect()
}

/// The modules that a dotted name may mean, from any folder.
fn modules(tree: &Tree, dotted: &str) -> Vec<Vertex> {
    let stem = dotted.replace('.', "/");
    let mut found = Vec::new();
    for path in [format!("{stem}.py"), format!("{stem}/__init__.py")] {
        let is_it = |&&file: &&FileId| {
            tree.sources.path(file).strip_suffix(&path).is_some_and(|start| start.is_empty() || start.ends_with('/'))
        };
        found.extend(tree.named(split(&path).1).iter().filter(is_it).map(|&file| Vertex::Whole(file)));
    }
    found
}

/// Whether a name matches a pattern in which `*` stands for anything.
fn matches(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        None => pattern == name,
        Some((start, rest)) => name
            .strip_prefix(start)
            .is_some_and(|name| (0..=name.len()).any(|skip| name.get(skip..).is_some_and(|end| matches(rest, end)))),
    }
}

impl Settings {
    fn read(tree: &Tree, root: &str, found: &mut Found) -> Settings {
        let sources = tree.sources;
        let mut settings = Settings {
            suite: Suite::new(root, Runner::Pytest, &["pytest"]),
            options: HashMap::default(),
            edges: Vec::new(),
        };
        let mut entry_points = String::new();
        for name in &SETTINGS_FILES[..6] {
            let Some(text) = find_in(sources, root, name).and_then(|file| sources.text(file)) else { continue };
            // TOML and INI are alike as far as this reads them: sections, keys, and the words after a key.
            let (mut section, mut key) = ("", "");
            for line in text.lines().map(|line| line.split('#').next().unwrap_or_default()) {
                let mut value = line;
                if line.starts_with('[') {
                    (section, key) = (line, "");
                    continue;
                } else if let Some((name, rest)) =
                    line.split_once('=').filter(|_| !line.starts_with([' ', '\t', '"', '\'']))
                {
                    (key, value) = (name.trim(), rest);
                }
                if section.contains("pytest") && !section.contains("pytest11") {
                    settings.options.entry(key.to_owned()).or_default().extend(roles::words(value).map(str::to_owned));
                } else if section.contains("entry") || section.contains("plugins") || key.contains("entry") {
                    entry_points.extend([value, " "]);
                }
            }
        }
        let plugins = settings.values_of("-p");
        let mut edges: Vec<Vertex> =
            plugins.chain(roles::words(&entry_points)).flat_map(|name| modules(tree, name)).collect();
        let named = settings.options.values().flatten().filter_map(|word| find_in(sources, root, word));
        edges.extend(named.filter(|&file| tree.family(file).is_none()).map(Vertex::Bytes));
        if find_in(sources, root, "manage.py").is_some()
            || sources.under(root).any(|file| {
                tree.family(file) == Some(Family::Python)
                    && tree.graph.outside_imports(file).any(|module| module.starts_with("django."))
            })
        {
            let is_conventional = |&file: &FileId| {
                let path = sources.path(file).trim_end_matches(".py");
                tree.family(file) == Some(Family::Python)
                    && path.split('/').any(|name| DJANGO_NAMES.iter().any(|known| name.ends_with(known)))
            };
            edges.extend(sources.under(root).filter(is_conventional).map(Vertex::Whole));
        }
        settings.edges.push(found.group(root, edges));
        settings
    }

    fn option(&self, name: &str) -> &[String] {
        self.options.get(name).map_or(&[], |words| words)
    }

    fn has_flag(&self, flag: &str) -> bool {
        self.option("addopts").iter().any(|word| word == flag)
    }

    /// The word after each use of a flag.
    fn values_of(&self, flag: &str) -> impl Iterator<Item = &str> {
        self.option("addopts").windows(2).filter(move |pair| pair[0] == flag).map(|pair| &pair[1][..])
    }

    fn names_doctest(&self, name: &str) -> bool {
        match self.has_flag("--doctest-glob") {
            true => self.values_of("--doctest-glob").any(|pattern| matches(pattern, name)),
            false => {
                matches("test*.txt", name) && !self.option("addopts").windows(2).any(|pair| pair == ["no", "doctest"])
            }
        }
    }

    fn names_test(&self, path: &str) -> bool {
        let name = split(path).1;
        match self.option("python_files") {
            [] => is_test_file(path),
            patterns => {
                name != "conftest.py"
                    && patterns.iter().any(|pattern| {
                        matches(pattern, name) || matches(&format!("*{pattern}"), path) && pattern.contains('/')
                    })
            }
        }
    }

    /// Whether pytest looks where a file is, when it is given no path.
    fn searches(&self, root: &str, path: &str) -> bool {
        let holds = |folder: &String| {
            join(root, folder).is_some_and(|folder| {
                folder.is_empty() || matches(&folder, path) || matches(&format!("{folder}/*"), path)
            })
        };
        let folders = self.option("testpaths");
        folders.is_empty() || folders.iter().any(holds)
    }
}
