//! Where an absolute import is looked for.
//!
//! `sys.path` is not written down anywhere, so it is pieced together as tools do it: the folder that holds
//! the file's own top package, then the source folders of each project round the file, then the root. A
//! name found in none of those may be any top-level package or project of the tree, as in a monorepo.

use foldhash::{HashMap, HashSet};
use toml::{Table, Value};

use super::{Found, ModuleId, Modules, ROOT};
use crate::Sources;
use crate::layout::stem_and_extension;
use crate::sources::{ancestors, join, split};

pub(super) const MANIFESTS: [&str; 5] = ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini"];

/// The keys of `pyproject.toml` that hold source folders, at any depth below them.
const FOLDER_KEYS: [&[&str]; 9] = [
    &["tool", "pytest", "ini_options", "pythonpath"],
    &["tool", "pytest", "pythonpath"],
    &["tool", "setuptools", "packages", "find", "where"],
    &["tool", "setuptools", "package-dir", ""],
    &["tool", "poetry", "packages", "from"],
    &["tool", "hatch", "build", "targets", "wheel", "sources"],
    &["tool", "maturin", "python-source"],
    &["tool", "pdm", "build", "package-dir"],
    &["tool", "uv", "build-backend", "module-root"],
];

pub(super) struct SearchPaths<'a> {
    /// By folder: where its files look, in order.
    by_folder: HashMap<&'a str, Vec<ModuleId>>,
    /// By name: the tree's top-level packages, and the modules in its projects' source folders.
    elsewhere: HashMap<&'a str, Found>,
    /// Every project's source folders, its own folder among them.
    source_folders: HashSet<ModuleId>,
    /// The source folders called `src`. Any folder in one is a package, with or without `__init__.py`.
    library_folders: HashSet<ModuleId>,
}

impl<'a> SearchPaths<'a> {
    pub fn new(sources: &Sources<'a>, modules: &Modules<'a>) -> SearchPaths<'a> {
        let is_package = |module: ModuleId| !modules.get(module).initializers.is_empty();
        let mut projects: HashMap<&str, Vec<ModuleId>> = HashMap::default();
        for &folder in modules.by_folder.keys() {
            let manifest = |name: &str| sources.find(&join(folder, name)?);
            if folder.is_empty() || MANIFESTS.iter().any(|name| manifest(name).is_some()) {
                let text = |name: &str| sources.text(manifest(name)?);
                let mut declared = text("pyproject.toml").map(|text| declared_folders(&text)).unwrap_or_default();
                declared.extend(
                    ["pytest.ini", "tox.ini", "setup.cfg"]
                        .iter()
                        .filter_map(|name| text(name))
                        .flat_map(|text| ini_folders(&text)),
                );
                let folders = declared.iter().map(String::as_str).chain([".", "src"]);
                let found =
                    folders.filter_map(|relative| modules.by_folder.get(join(folder, relative)?.as_str()).copied());
                projects.insert(folder, found.collect());
            }
        }

        let search_path = |folder: &'a str| {
            let outward = || ancestors(folder).map(|outer| modules.by_folder[outer]);
            let above_top = outward().filter(|&module| is_package(module)).last().map(|top| modules.get(top).parent);
            let nearest = outward().find(|&module| !is_package(module));
            let own = above_top.unwrap_or(nearest);
            let of_projects = ancestors(folder).filter_map(|outer| projects.get(outer)).flatten().copied();
            own.into_iter()
                .chain(of_projects)
                .chain(nearest.filter(|&nearest| Some(nearest) != own && nearest != ROOT))
                .collect()
        };
        let by_folder = modules.by_folder.keys().map(|&folder| (folder, search_path(folder))).collect();

        let source_folders: HashSet<ModuleId> = projects.values().flatten().copied().collect();
        let in_package =
            |module: ModuleId| std::iter::successors(Some(module), |&inner| modules.get(inner).parent).any(is_package);
        let mut elsewhere: HashMap<&str, Found> = HashMap::default();
        for (&(parent, name), &module) in &modules.children {
            if source_folders.contains(&parent) || (is_package(module) && !in_package(parent)) {
                elsewhere.entry(name).or_default().push(module);
            }
        }
        if let Some(name) = is_package(ROOT).then(|| root_name(sources, modules)).flatten() {
            elsewhere.entry(name).or_default().push(ROOT);
        }
        elsewhere.values_mut().for_each(|found| found.sort_unstable());
        let library_folders = projects.keys().filter_map(|folder| modules.child(modules.by_folder[folder], "src"));
        SearchPaths { by_folder, elsewhere, library_folders: library_folders.collect(), source_folders }
    }

    /// The modules that a top-level name may mean for the files of a folder.
    pub fn top_level(&self, modules: &Modules, folder: &str, name: &str) -> Found {
        let (mut portions, mut beside) = (Found::new(), None);
        for (place, &root) in self.by_folder[folder].iter().enumerate() {
            // A package's own folder is on the path only if it is run as a script, which no library name survives.
            let is_doubtful = || {
                let outward = || std::iter::successors(Some(root), |&inner| modules.get(inner).parent);
                let in_package = place > 0 && outward().any(|outer| !modules.get(outer).initializers.is_empty());
                let in_namespace = || outward().skip(1).any(|outer| self.library_folders.contains(&outer));
                in_package || (!self.source_folders.contains(&root) && in_namespace())
            };
            match modules.child(root, name) {
                Some(_) if is_standard(name) && is_doubtful() => {}
                Some(module) if !modules.get(module).files().is_empty() => {
                    // The file's own folder may be a script's or a namespace package, so the search goes on.
                    if place > 0 || self.source_folders.contains(&root) {
                        return beside.into_iter().filter(|&beside| beside != module).chain([module]).collect();
                    }
                    beside = Some(module);
                }
                Some(portion) if !portions.contains(&portion) => portions.push(portion),
                _ => {}
            }
        }
        if let Some(beside) = beside {
            return portions.into_iter().filter(|_| !is_standard(name)).chain([beside]).collect();
        }
        let others = self.elsewhere.get(name).map_or(&[][..], |found| found);
        if (portions.is_empty() && others.is_empty()) || is_standard(name) {
            return Found::new();
        }
        portions.extend(others.iter().copied().filter(|other| !portions.contains(other)).collect::<Found>());
        portions
    }
}

/// Whether a change to the file at a path is sure to leave every import but those of that module looking where it did.
pub fn keeps_search_paths([old, new]: [&Sources; 2], path: &str) -> bool {
    let ((folder, name), (stem, _)) = (split(path), stem_and_extension(path));
    let is_python = |sources: &Sources, file| sources.language(file) == Some("python");
    // The version that lacks the file still has its folder as a module, and no other file for its module.
    let does_without = |sources: &Sources| {
        let mut neighbours = sources.under(folder).filter(|&file| is_python(sources, file)).peekable();
        let is_namesake = |file| sources.folder(file) == folder && stem_and_extension(sources.path(file)).0 == stem;
        stem != "__init__" && neighbours.peek().is_some() && !neighbours.any(is_namesake)
    };
    let keeps = |sources: &Sources, other: &Sources| {
        // The name of a root that is a package rests on every file's imports.
        let is_package = sources.ids().any(|file| sources.path(file).starts_with("__init__."));
        let is_module = sources.find(path).is_some_and(|file| is_python(sources, file));
        !is_package && (!is_module || other.find(path).is_some() || does_without(other))
    };
    !MANIFESTS.contains(&name) && keeps(old, new) && keeps(new, old)
}

/// What a root that is itself a package is imported as. No result may depend on the checkout's path, so it is the
/// name under which the most of the root's modules are imported, if more of those exist than do not.
fn root_name<'a>(sources: &Sources<'a>, modules: &Modules<'a>) -> Option<&'a str> {
    let files = modules.all.iter().flat_map(|module| module.files()).map(|&file| sources.links(file));
    let dotted = files.flat_map(|links| links.imports.iter().map(|import| links.word(import.module).split('.')));
    let starts: HashSet<(&str, &str)> = dotted.filter_map(|mut names| names.next().zip(names.next())).collect();
    let mut votes: HashMap<&str, i32> = HashMap::default();
    for (name, inner) in starts.into_iter().filter(|(name, _)| !name.is_empty() && !is_standard(name)) {
        *votes.entry(name).or_default() += if modules.child(ROOT, inner).is_some() { 1 } else { -1 };
    }
    votes.into_iter().filter(|&(_, count)| count > 0).max_by_key(|&(name, count)| (count, name)).map(|(name, _)| name)
}

fn declared_folders(pyproject: &str) -> Vec<String> {
    fn collect(value: &Value, keys: &[&str], found: &mut Vec<String>) {
        match (value, keys) {
            (Value::Array(items), _) => items.iter().for_each(|item| collect(item, keys, found)),
            (Value::String(folders), []) => found.extend(folders.split_whitespace().map(str::to_owned)),
            (Value::Table(table), [key, rest @ ..]) => {
                table.get(*key).into_iter().for_each(|inner| collect(inner, rest, found))
            }
            _ => {}
        }
    }
    let (root, mut found) = (Value::Table(pyproject.parse::<Table>().unwrap_or_default()), Vec::new());
    FOLDER_KEYS.iter().for_each(|keys| collect(&root, keys, &mut found));
    found
}

/// The values of pytest's `pythonpath` and setuptools' `where`, which may go on over indented lines.
fn ini_folders(ini: &str) -> Vec<String> {
    let (mut found, mut is_wanted) = (Vec::new(), false);
    for line in ini.lines() {
        let mut value = line;
        if !line.starts_with([' ', '\t']) {
            let (key, rest) = line.split_once('=').unwrap_or_default();
            (is_wanted, value) = (matches!(key.trim(), "pythonpath" | "where"), rest);
        }
        found.extend(value.split_whitespace().filter(|_| is_wanted).map(str::to_owned));
    }
    found
}

/// Whether a top-level name is that of a module of the standard library.
pub fn is_standard(name: &str) -> bool {
    static NAMES: std::sync::LazyLock<HashSet<&str>> =
        std::sync::LazyLock::new(|| include_str!("standard_library.txt").split_whitespace().collect());
    NAMES.contains(name)
}
