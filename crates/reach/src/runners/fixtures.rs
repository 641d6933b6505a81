//! Which fixtures of its `conftest.py` files a test may run.
//!
//! Installed plugins request fixtures too, and their code is not read. So a test takes them all if it requests one
//! that the tree does not show, and every test takes those that look made for a plugin.

use canontra_graph::layout::is_test_file;
use canontra_graph::links::HintKind;
use canontra_graph::{FileId, Node, split};
use foldhash::HashSet;

use crate::roles::{self, Family};
use crate::tree::Tree;
use crate::vertex::Vertex;

/// pytest's own fixtures, and `mocker`. They request none but each other.
const BUILT_IN: &str = "cache capfd capfdbinary caplog capsys capsysbinary capteesys doctest_namespace mocker \
    monkeypatch pytestconfig pytester record_property record_testsuite_property record_xml_attribute recwarn request \
    subtests testdir tmp_path tmp_path_factory tmpdir tmpdir_factory";
/// How the names start of the fixtures that well-known plugins request for a mark, or for every test.
const OF_PLUGINS: [&str; 14] = [
    "aiohttp_",
    "anyio_",
    "base_url",
    "browser",
    "celery_",
    "django_",
    "docker_",
    "event_loop",
    "live_server",
    "loop",
    "record_mode",
    "sensitive_url",
    "transactional_db",
    "vcr",
];
/// Those plugins, and the ones that request no fixture of the tree, each without its `pytest-`. `cache` is
/// pytest's own folder.
const KNOWN_PLUGINS: &str = "aiohttp asyncio base benchmark cache celery codspeed cov django docker env html instafail \
    mock playwright randomly recording repeat rerunfailures selenium subtests sugar timeout vcr xdist";

pub(super) struct Fixtures<'t, 'a> {
    tree: &'t Tree<'a>,
    /// The `conftest.py` files whose fixtures no other file imports.
    pub files: HashSet<FileId>,
    /// What any test may request through a helper or a plugin of the tree. `None` stands for anything.
    shared: Option<Vec<&'a str>>,
    /// Every name that some file requests.
    requested: HashSet<&'a str>,
}

impl<'t, 'a> Fixtures<'t, 'a> {
    /// `plugins` are the modules that pytest is told to load.
    pub fn new(tree: &'t Tree<'a>, plugins: &HashSet<FileId>) -> Self {
        let is_conftest = |file: FileId| split(tree.sources.path(file)).1 == "conftest.py";
        let mut files: HashSet<FileId> =
            tree.named("conftest.py").iter().copied().filter(|file| !plugins.contains(file)).collect();
        let (mut imported, mut requesters) = (plugins.clone(), Vec::new());
        let (mut taken, mut starred) = (HashSet::<&str>::default(), HashSet::<FileId>::default());
        for file in tree.files_of(Family::Python).filter(|_| !tree.named("conftest.py").is_empty()) {
            let links = tree.sources.links(file);
            taken.extend(
                links.imports.iter().filter_map(|it| Some(links.word(it.name?))).filter(|it| it.starts_with("test")),
            );
            starred.extend(tree.graph.loads(file).iter().filter(|_| links.star_imports().next().is_some()));
            for &loaded in tree.graph.loads(file) {
                imported.insert(loaded);
                if is_conftest(loaded) && imports_fixtures(tree, file, loaded) {
                    files.remove(&loaded);
                }
            }
            requesters.extend(tree.has_hint(file, HintKind::Requests).then_some(file));
        }
        let is_helper = |file: &&FileId| imported.contains(file) && !files.contains(file);
        let mut shared = (files.is_empty() || !has_unknown_plugin(tree)).then(Vec::new);
        for &file in requesters.iter().filter(is_helper) {
            let is_known = |name: &str| {
                is_built_in(name) || provides(tree, file, name) || files.iter().any(|&it| provides(tree, it, name))
            };
            // A function that is only named like a test is none until a test file imports it.
            let links = tree.sources.links(file);
            let may_run = |&(symbol, _): &(u32, &str)| {
                let name = links.name(symbol);
                !name.starts_with("test")
                    || taken.contains(name)
                    || starred.contains(&file)
                    || provides(tree, file, name)
            };
            let names = || links.hinted(HintKind::Requests).filter(may_run).map(|(_, name)| name);
            // Other code may call a method `test`, and has no use for a plugin.
            let is_for_tests = roles::is_in_test_folder(tree.sources.path(file))
                || is_test_file(tree.sources.path(file))
                || plugins.contains(&file)
                || tree.graph.outside_imports(file).any(|module| module.starts_with("pytest"));
            shared = shared.filter(|_| !is_for_tests || names().all(is_known));
            shared.iter_mut().for_each(|shared| shared.extend(names()));
        }
        let requested = requesters.iter().flat_map(|&file| requests(tree, file)).collect();
        Fixtures { tree, files, shared, requested }
    }

    /// What a test file runs of the `conftest.py` files above it. `always` are the fixtures in pytest's settings.
    /// `None` if that may be all.
    pub fn of(&self, test: FileId, conftests: &[FileId], always: &[String]) -> Option<Vec<Vertex>> {
        let (tree, sources) = (self.tree, self.tree.sources);
        let (mut vertices, mut unused) = (Vec::new(), Vec::new());
        let mut pending: Vec<&str> = requests(tree, test).collect();
        // A string may be given to a function that requests it.
        let mut named: HashSet<&str> = sources.links(test).hinted(HintKind::Path).map(|hint| hint.1).collect();
        named.extend(self.shared.as_ref()?.iter().copied().chain(always.iter().map(String::as_str)));
        for &file in conftests {
            let links = sources.links(file);
            let own: Vec<_> = links.hinted(HintKind::Fixture).filter(|_| self.files.contains(&file)).collect();
            let is_outside = |&(symbol, _): &(u32, &str)| own.iter().all(|&(fixture, _)| fixture != symbol);
            pending.extend(links.hinted(HintKind::Requests).filter(is_outside).map(|hint| hint.1));
            named.extend(links.hinted(HintKind::Path).map(|hint| hint.1));
            unused.extend(own.iter().map(|&(symbol, name)| (Node { file, symbol }, name)));
            let is_for_pytest = |name: &str| name.starts_with("pytest") || name.starts_with("collect_ignore");
            let hooks = tree.graph.members(Node::file(file)).filter(|hook| is_for_pytest(links.name(hook.symbol)));
            vertices.extend(hooks.map(Vertex::Symbol).chain([Vertex::Scope(Node::file(file))]));
        }
        let is_wanted = |&(_, name): &(Node, &str)| {
            named.contains(name)
                || !self.requested.contains(name)
                || is_built_in(name)
                || OF_PLUGINS.iter().any(|start| name.starts_with(start))
        };
        pending.extend(unused.iter().filter(|fixture| is_wanted(fixture)).map(|&(_, name)| name));
        let mut seen = HashSet::default();
        while let Some(name) = pending.pop() {
            if !seen.insert(name) {
                continue;
            }
            if !is_built_in(name) && !conftests.iter().chain([&test]).any(|&file| provides(tree, file, name)) {
                return None;
            }
            for (node, _) in unused.extract_if(.., |&mut (_, own)| own == name) {
                vertices.push(Vertex::Symbol(node));
                pending.extend(requested_by(tree, node));
            }
        }
        Some(vertices)
    }
}

/// A plugin may request any fixture, for every test.
fn has_unknown_plugin(tree: &Tree) -> bool {
    let lists_packages = |&file: &FileId| {
        let path = tree.sources.path(file);
        matches!(split(path).1, "pyproject.toml" | "setup.cfg" | "setup.py" | "tox.ini" | "noxfile.py" | "Pipfile")
            || (path.ends_with(".txt") || path.ends_with(".in")) && path.contains("requirements")
    };
    let is_unknown = |rest: &str| {
        let name = rest.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        !KNOWN_PLUGINS.split(' ').any(|known| known == name)
    };
    let mut texts = tree.sources.ids().filter(lists_packages).filter_map(|file| tree.sources.text(file));
    texts.any(|text| text.to_ascii_lowercase().replace('_', "-").split("pytest-").skip(1).any(is_unknown))
}

fn is_built_in(name: &str) -> bool {
    BUILT_IN.split(' ').any(|known| known == name)
}

fn provides(tree: &Tree, file: FileId, name: &str) -> bool {
    tree.sources.links(file).hinted(HintKind::Provides).any(|(_, own)| own == name)
}

fn requests<'a>(tree: &Tree<'a>, file: FileId) -> impl Iterator<Item = &'a str> {
    tree.sources.links(file).hinted(HintKind::Requests).map(|(_, name)| name)
}

fn requested_by<'a>(tree: &Tree<'a>, fixture: Node) -> impl Iterator<Item = &'a str> {
    let links = tree.sources.links(fixture.file);
    links
        .hints_of(fixture.symbol)
        .iter()
        .filter(|hint| hint.kind == HintKind::Requests)
        .map(|hint| links.word(hint.value))
}

fn imports_fixtures(tree: &Tree, file: FileId, conftest: FileId) -> bool {
    let (links, other) = (tree.sources.links(file), tree.sources.links(conftest));
    let is_fixture = |name: &str| other.hinted(HintKind::Fixture).any(|(symbol, _)| other.name(symbol) == name);
    // With the module itself, any of them may be assigned to a name.
    let is_taken = |name: &str| matches!(name, "*" | "" | "conftest") || is_fixture(name);
    links.imports.iter().any(|import| {
        let name = import.name.map_or("", |name| links.word(name));
        (links.word(import.module).ends_with("conftest") || name == "conftest") && is_taken(name)
    })
}
