//! pytest.

mod options;

use std::sync::Arc;

use canontra_engine::Item;
use canontra_graph::layout::is_test_file;
use canontra_graph::links::{FILE, HintKind, Loading, Path, Word};
use canontra_graph::{FileId, Node, ancestors, join, split};
use foldhash::{HashMap, HashSet};

use super::fixtures::Fixtures;
use super::{Found, FoundTest, Runner, Suite, is_test, relative};
use crate::projects::{Project, find_in, nearest_with};
use crate::roles::{self, Family};
use crate::tree::Tree;
use crate::vertex::Vertex;
use options::{Options, SETTINGS_FILES};

const DJANGO_SETTINGS: &str = "DJANGO_SETTINGS_MODULE";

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
    options: Options,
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
        let (root, conftests, brought) = by_folder.entry(folder).or_insert_with(|| {
            let conftests: Vec<FileId> =
                ancestors(folder).filter_map(|outer| find_in(sources, outer, "conftest.py")).collect();
            let brought =
                conftests.iter().flat_map(|&file| [plugins(tree, file), imported_for_pytest(tree, file, false)]);
            // A package of tests may set itself up.
            let packages = ancestors(folder).filter_map(|outer| find_in(sources, outer, "__init__.py"));
            let brought = brought.flatten().chain(packages.flat_map(|file| called_by_pytest(tree, file))).collect();
            (nearest_with(sources, file, &SETTINGS_FILES), conftests, brought)
        });
        let settings = by_root.entry(root).or_insert_with(|| Settings::read(tree, root, found));
        let has_doctests = settings.has_flag("--doctest-modules") && tree.has_hint(file, HintKind::Doctest);
        let is_collected = || (has_doctests || settings.names_test(path)) && settings.searches(root, path);
        // pytest looks into a folder of fixtures too, unless it is told not to.
        let is_among_fixtures = || {
            folder.ends_with("/fixtures")
                && !settings.may_ignore(tree, conftests)
                && !tree.snapshot.settings.is_declared_data(path.as_bytes())
        };
        let is_undeclared = || tree.snapshot.settings.tests.verdict(path.as_bytes()).is_none();
        if is_test(tree, file, is_collected) || (is_among_fixtures() && is_collected() && is_undeclared()) {
            let mut edges = [&[Vertex::Whole(file)], &brought[..], &settings.edges].concat();
            edges.extend(plugins(tree, file));
            listed.extend(
                edges[1..].iter().filter(|edge| matches!(edge, Vertex::Whole(_))).filter_map(|edge| edge.file()),
            );
            // The code in a docstring is not resolved.
            edges.extend(has_doctests.then(|| Vertex::Project(tree.projects.of(file))));
            edges.extend(imported_for_pytest(tree, file, true));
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

/// A hook or a test counts once it is imported, though nothing mentions it. In a test file any class may be one.
fn imported_for_pytest(tree: &Tree, file: FileId, is_test: bool) -> Vec<Vertex> {
    let links = tree.sources.links(file);
    let mut vertices = Vec::new();
    let names = links.mentions.iter().filter(|it| it.symbol != FILE).map(|it| links.first_step(it.path));
    let mentioned: HashSet<Word> =
        names.filter_map(|step| if let Path::Name(_, name) = step { Some(name) } else { None }).collect();
    for (path, step) in (0..).zip(&links.paths) {
        let Path::Import(import) = *step else { continue };
        let alias = links.imports[import as usize].alias;
        if is_test && mentioned.contains(&alias) {
            continue;
        }
        let is_named = is_for_pytest(links.word(alias));
        let is_class = |node: &Node| tree.sources.links(node.file).symbol(node.symbol).item == Item::Class;
        let nodes = tree.graph.meaning(file, path).iter().map(|used| used.node).filter(|&node| !tree.is_module(node));
        vertices.extend(nodes.filter(|node| is_named || (is_test && is_class(node))).map(Vertex::Symbol));
    }
    for &loaded in tree.graph.loads(file).iter().filter(|_| links.star_imports().next().is_some()) {
        vertices.extend(called_by_pytest(tree, loaded));
        let is_for_tests = is_test && roles::is_in_test_folder(tree.sources.path(loaded));
        vertices.extend(is_for_tests.then(|| Vertex::module(loaded)));
    }
    vertices
}

fn is_for_pytest(name: &str) -> bool {
    let starts = ["pytest", "test", "setup_", "teardown_", "setUp", "tearDown"];
    starts.iter().any(|start| name.starts_with(start)) || name.contains("Test")
}

/// The symbols of a file that pytest finds by their names.
fn called_by_pytest(tree: &Tree, file: FileId) -> impl Iterator<Item = Vertex> {
    let links = tree.sources.links(file);
    tree.graph.members(Node::file(file)).filter(|node| is_for_pytest(links.name(node.symbol))).map(Vertex::Symbol)
}

/// The modules that a file lists in `pytest_plugins`. A list that is computed may hold any.
fn plugins(tree: &Tree, file: FileId) -> Vec<Vertex> {
    let links = tree.sources.links(file);
    let listed = links.hinted(HintKind::Path).filter(|&(symbol, _)| links.name(symbol) == "pytest_plugins");
    let is_computed =
        links.symbols.iter().any(|it| it.loading == Loading::Whole && links.word(it.name) == "pytest_plugins");
    let any = is_computed.then(|| Vertex::Project(tree.projects.of(file)));
    listed.flat_map(|(_, name)| modules(tree, name)).chain(any).collect()
}

/// The text that lists pytest's plugins in the manifests of the project in a folder, and of those that it needs.
fn installed_plugins(tree: &Tree, root: &str) -> Vec<String> {
    let listed = |project: &Project| -> Vec<String> {
        let lists = project.manifests.iter().filter_map(|(_, text)| text.split_once("pytest11"));
        // The list ends at a blank line or at the next section.
        let is_in_list = |line: &&str| !line.trim().is_empty() && !line.starts_with('[');
        lists.flat_map(|(_, rest)| rest.lines().take_while(is_in_list)).map(|line| format!(" {line}")).collect()
    };
    let (projects, mut lines) = (&tree.projects, Vec::new());
    let Some(own) = (0..).zip(&projects.all).find(|(_, project)| project.folder == root).map(|it| it.0) else {
        return lines;
    };
    for (id, list) in (0..).zip(projects.all.iter().map(listed)).filter(|(_, list)| !list.is_empty()) {
        if id == own || projects.needed_by(own).contains(&id) {
            lines.extend(list);
        }
    }
    lines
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
        let (mut options, mut entry_points) = options::read(sources, root);
        entry_points.extend(installed_plugins(tree, root));
        // A member of a workspace that has no settings runs under the workspace's, but on its own paths.
        if options.is_none() {
            options = ancestors(root).skip(1).find_map(|outer| options::read(sources, outer).0);
            options.iter_mut().for_each(|options| _ = options.remove("testpaths"));
        }
        let mut options = options.unwrap_or_default();
        let exists = |path: &String| {
            let is_there = |path: String| sources.find(&path).is_some() || !sources.under(&path).is_empty();
            path.contains('*') || join(root, path).is_some_and(is_there)
        };
        options.retain(|key, paths| key != "testpaths" || paths.iter().any(exists));
        let mut settings =
            Settings { suite: Suite::new(root, Runner::Pytest, &["pytest"]), options, edges: Vec::new() };

        let joined = settings.option("addopts").iter().filter_map(|word| word.strip_prefix("-p"));
        let plugins = settings.values_of("-p").chain(joined).chain(roles::words(&entry_points));
        let mut edges: Vec<Vertex> = plugins.flat_map(|name| modules(tree, name)).collect();
        edges.extend(find_in(sources, root, "sitecustomize.py").map(Vertex::Load));
        // Django's settings are read by computed names, and are often imported from a base.
        let in_environment = settings.option("env").iter().skip_while(|word| *word != DJANGO_SETTINGS).skip(1).take(1);
        let django = settings.option(DJANGO_SETTINGS).iter().chain(in_environment).map(String::as_str);
        let django = django.chain(settings.values_of("--ds")).flat_map(|name| modules(tree, name));
        edges.extend(django.filter_map(Vertex::file).map(Vertex::module));
        // A filter's class of warnings must exist.
        for (module, class) in settings.option("filterwarnings").iter().filter_map(|word| word.rsplit_once('.')) {
            for file in modules(tree, module).into_iter().filter_map(Vertex::file) {
                let is_it = |node: &Node| sources.links(file).name(node.symbol) == class;
                edges.extend(tree.graph.members(Node::file(file)).filter(is_it).map(Vertex::Symbol));
                edges.push(Vertex::Load(file));
            }
        }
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

    /// Whether the settings or a `conftest.py` keep pytest out of some folder.
    fn may_ignore(&self, tree: &Tree, conftests: &[FileId]) -> bool {
        let ignores = |&file: &FileId| {
            let links = tree.sources.links(file);
            links
                .symbols
                .iter()
                .any(|it| ["collect_ignore", "ignore_collect"].iter().any(|name| links.word(it.name).contains(name)))
        };
        self.option("addopts").iter().any(|word| word.starts_with("--ignore"))
            || !self.option("norecursedirs").is_empty()
            || conftests.iter().any(ignores)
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
