//! The files that a runner's settings name. The settings are often code, so they are read as words.

use canontra_graph::{FileId, join, split};
use foldhash::HashSet;

use super::file_named;
use crate::roles::{self, Family};
use crate::tree::Tree;
use crate::vertex::Vertex;

/// How the names of the files start that a runner reads its settings from.
const SETTINGS_FILES: [&str; 7] =
    ["vitest.", "vite.config.", "jest.", ".mocharc.", "babel.config.", ".babelrc", "postcss.config."];
/// The settings whose values are loaded for every test.
const LOADED: &str = "environment globalSetup globalTeardown preset resolver runner setupFiles setupFilesAfterEnv \
    snapshotSerializers testEnvironment testRunner transform";
/// The settings that list files and load none of them for a test.
const LISTED: &str = "build collectCoverageFrom coverage coveragePathIgnorePatterns coverageThreshold";
/// Settings that import more files than this import the project's own code.
const MOST_BASES: usize = 16;

/// The settings files in a folder, and those that its test script names.
pub(super) fn settings_files(tree: &Tree, folder: &str, script: &str) -> Vec<FileId> {
    let is_settings =
        |&file: &FileId| SETTINGS_FILES.iter().any(|start| split(tree.sources.path(file)).1.starts_with(start));
    let flags = roles::words(script).zip(roles::words(script).skip(1));
    let named = flags.filter(|(flag, _)| matches!(*flag, "--config" | "-c"));
    let named = named.filter_map(|(_, path)| file_named(tree, folder, path, &[""]));
    tree.directly_in(folder).filter(is_settings).chain(named).collect()
}

/// The nearest files that some settings import. A setup file is no settings file, though it is named like one.
pub(super) fn bases(tree: &Tree, settings: &[FileId]) -> Vec<FileId> {
    let is_setup = |file: &FileId| split(tree.sources.path(*file)).1.contains("setup");
    let mut all: Vec<FileId> = settings.iter().copied().filter(|file| !is_setup(file)).collect();
    let own = all.len();
    for next in 0..own + MOST_BASES {
        let Some(&file) = all.get(next) else { break };
        // A manifest names the package's entry points, which no runner loads.
        let is_base = |it: &FileId| !all.contains(it) && !tree.sources.path(*it).ends_with("package.json");
        all.extend(tree.graph.loads(file).iter().copied().filter(is_base).collect::<Vec<_>>());
    }
    all.into_iter().skip(own).take(MOST_BASES).collect()
}

/// What the settings in a folder load for the tests of a package: setup files, environments, plugins, presets.
pub(super) fn loaded(tree: &Tree, folder: &str, package: &str, text: &str) -> Vec<Vertex> {
    let sources = tree.sources;
    let lists = values(text, LISTED).filter(|value| value.trim_start().starts_with(['{', '[']));
    let text = lists.fold(text.to_owned(), |text, list| text.replacen(list, "", 1));
    let paths = roles::words(&text).filter(|word| word.contains(['.', '/']) && !word.contains('*'));
    let named = paths.filter_map(|path| file_named(tree, folder, path.trim_start_matches('/'), &[""]));
    let mut vertices: Vec<Vertex> = named.map(Vertex::module).collect();

    // These may start at the package, at `rootDir`, or at a folder that is joined to them.
    let paths: HashSet<&str> = values(&text, LOADED).flat_map(roles::words).map(|it| it.trim_matches('/')).collect();
    let roots = values(&text, "root rootDir").flat_map(roles::words);
    let inner = roots.chain(paths.iter().copied()).chain(["."]);
    let starts = inner.flat_map(|inner| [folder, package].map(|outer| join(outer, inner))).flatten();
    let starts: HashSet<String> = starts.filter(|start| !sources.under(start).is_empty()).collect();
    for path in paths.into_iter().filter(|path| !path.trim_matches(['.', '/']).is_empty()) {
        let files = starts.iter().filter_map(|start| file_named(tree, start, path, &["", "/index"]));
        vertices.extend(files.map(Vertex::module));
        // A package of the workspace, or a path in one.
        let name = path.match_indices('/').nth(usize::from(path.starts_with('@'))).map_or(path, |it| &path[..it.0]);
        vertices.extend(
            tree.projects.called(name).filter(|_| name.contains(['@', '-']) || name != path).map(Vertex::Project),
        );
    }
    // A list of setup files may be computed from a folder.
    for value in values(&text, LOADED).filter(|value| value.contains("readdir") || value.contains("glob")) {
        let folders = roles::words(value).filter_map(|word| join(folder, word.split('*').next()?.trim_matches('/')));
        let files = folders.filter(|inner| inner != folder).flat_map(|folder| sources.under(&folder));
        vertices.extend(files.filter(|&file| tree.family(file) == Some(Family::JavaScript)).map(Vertex::module));
    }
    vertices
}

/// Each alias that leads to a folder: the start of a module's name, and that folder.
pub(super) fn redirects(tree: &Tree, folder: &str, text: &str) -> Vec<(String, String)> {
    let mut redirects = Vec::new();
    for table in values(text, "alias moduleNameMapper") {
        let mut rest = table.trim_start().get(1..).unwrap_or_default();
        while !rest.is_empty() {
            let (entry, after) = rest.split_at(end_of_value(rest).unwrap_or(rest.len()));
            rest = after.get(1..).unwrap_or_default();
            let words = roles::words(entry).map(|word| word.trim_matches('/'));
            let mut words = words.filter(|word| !matches!(*word, "" | "find" | ".*"));
            let Some(start) = words.next() else { continue };
            let targets = words.filter_map(|word| join(folder, word));
            let targets = targets.filter(|target| !target.is_empty() && !tree.sources.under(target).is_empty());
            redirects.extend(targets.map(|target| (start.to_owned(), target)));
        }
    }
    redirects
}

/// The text of the value after each of some keys, in JavaScript or JSON.
fn values<'a>(text: &'a str, keys: &'a str) -> impl Iterator<Item = &'a str> {
    text.match_indices(':').filter_map(move |(at, _)| {
        let before = text[..at].trim_end().trim_end_matches(['"', '\'']);
        let key = before.rsplit(['"', '\'', ' ', '\t', '\n', '{', ',']).next()?;
        keys.split(' ').find(|&known| known == key)?;
        let rest = &text[at + 1..];
        Some(&rest[..end_of_value(rest)?])
    })
}

/// Where the comma or the bracket is that ends the value which a text starts with.
fn end_of_value(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.find(|c: char| {
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        depth < 0 || (depth == 0 && c == ',')
    })
}
