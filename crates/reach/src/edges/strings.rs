//! What code reaches through a string, a computed import or another process.

use canontra_engine::Item;
use canontra_graph::links::{HintKind, Path};
use canontra_graph::{FileId, Node, ancestors, join, split};

use super::Reader;
use crate::roles::{self, Family};
use crate::runners;
use crate::tree::Role;
use crate::vertex::Vertex;

impl Reader<'_, '_> {
    pub(super) fn hints(&mut self, node: Node) {
        let (tree, links) = (self.tree, self.tree.sources.links(node.file));
        for hint in links.hints_of(node.symbol) {
            let value = links.word(hint.value);
            match hint.kind {
                // A runner's settings list the tests and the code, and so name them without using them.
                HintKind::Path if tree.found.settings_files.contains(&node.file) => {}
                HintKind::Path => self.string(node, value),
                HintKind::Module => {
                    self.all(runners::modules_named(tree, node.file, value).into_iter().map(Vertex::module))
                }
                HintKind::ComputedImport if !value.is_empty() => self.computed_import(node.file, value),
                HintKind::ComputedImport | HintKind::Anything => self.to(Vertex::Project(tree.projects.of(node.file))),
                HintKind::ReadsSource => self.sources_read(node),
                HintKind::ReadsDocstrings => self.docstrings_read(node),
                // It may be its own folder, which takes no string to name.
                HintKind::ListsFolder
                    if tree.sources.folder(node.file) != tree.projects.get(tree.projects.of(node.file)).folder =>
                {
                    self.prose(tree.directly_in(tree.sources.folder(node.file)))
                }
                HintKind::OwnModule => self.to(Vertex::module(node.file)),
                _ => {}
            }
        }
    }

    /// The files whose documentation or text a symbol reads.
    fn sources_read(&mut self, node: Node) {
        let (tree, links) = (self.tree, self.tree.sources.links(node.file));
        let is_test = tree.role(node.file) == Role::Test;
        if is_test {
            self.all(tree.graph.uses(node).into_iter().map(|used| Vertex::Bytes(used.file)));
        }
        // Other code mostly copies a docstring on loading, and then a comment would select its tests.
        let is_function = matches!(links.symbol(node.symbol).item, Item::Function | Item::Method);
        let is_read = |path: u32| {
            is_test
                || (is_function
                    && matches!(links.paths[path as usize], Path::Member(_, it) if links.word(it) == "__doc__"))
        };
        for path in links.mentions_of(node.symbol).iter().map(|mention| mention.path).filter(|&path| is_read(path)) {
            self.all(tree.graph.meaning(node.file, path).iter().map(|used| Vertex::Bytes(used.node.file)));
            // `module.__doc__` is no symbol, so it may be of any module that the file imports.
            if tree.graph.is_dangling(node.file, path) {
                self.all(tree.graph.loads(node.file).iter().map(|&file| Vertex::Bytes(file)));
            }
        }
    }

    /// The files of what a symbol names, and of what its file's variables that it names hold.
    fn docstrings_read(&mut self, node: Node) {
        let (graph, links) = (self.tree.graph, self.tree.sources.links(node.file));
        let named = |symbol| {
            links.mentions_of(symbol).iter().flat_map(|it| graph.meaning(node.file, it.path)).map(|used| used.node)
        };
        let is_variable = |it: &Node| it.file == node.file && links.symbol(it.symbol).item == Item::Variable;
        let held = named(node.symbol).filter(is_variable).flat_map(|variable| named(variable.symbol));
        self.all(named(node.symbol).chain(held).map(|used| Vertex::Bytes(used.file)));
    }

    /// Every module whose path starts with the fixed part of a computed name.
    fn computed_import(&mut self, file: FileId, start: &str) {
        let (tree, sources) = (self.tree, self.tree.sources);
        if tree.family(file) == Some(Family::Python) {
            // The search path is not known here, so the name may start at any folder.
            let matches = |&other: &FileId| {
                let path = sources.path(other);
                path.match_indices(start).any(|(at, _)| at == 0 || path[..at].ends_with('/'))
            };
            return self.all(tree.files_of(Family::Python).filter(matches).map(Vertex::module));
        }
        let (folder, name) = split(start);
        let Some(folder) = join(sources.folder(file), folder) else { return };
        let matches = |&other: &FileId| sources.path(other)[folder.len()..].trim_start_matches('/').starts_with(name);
        self.all(sources.under(&folder).filter(matches).map(Vertex::module));
    }

    /// The files that a string may name: by a path, a folder, a pattern or an extension.
    fn string(&mut self, node: Node, text: &str) {
        let (tree, sources, file) = (self.tree, self.tree.sources, node.file);
        if text.contains(['%', '$', '[', ']']) {
            return as_pattern(text).into_iter().for_each(|pattern| self.string(node, &pattern));
        }
        let text = text.trim_matches('/');
        let (project, name) = (tree.projects.of(file), split(text).1);
        let fixed = text.find(['*', '{']).map_or(text, |at| split(&text[..at]).0);
        let is_pattern = fixed.len() < text.len();

        // A path may be put together from parts, so its end is enough.
        let end = text.trim_start_matches(['.', '/']);
        for &other in tree.named(name) {
            let is_near = || {
                tree.projects
                    .outward(project)
                    .any(|outer| outer.folder == tree.projects.get(tree.projects.of(other)).folder)
            };
            let is_named =
                sources.path(other).ends_with(end) && (end != name || is_near() || tree.role(file) == Role::Test);
            if is_named || join(sources.folder(file), text).is_some_and(|path| path == sources.path(other)) {
                self.all([Vertex::Bytes(other), Vertex::Whole(other)]);
            }
        }
        match tree.family(file) {
            // A loader takes a module's path without its extension, or with the one that it is compiled to.
            Some(Family::JavaScript) if text.starts_with('.') && end != text && !end.is_empty() && name != text => {
                self.all(runners::file_named(tree, sources.folder(file), text, &[""]).map(Vertex::module))
            }
            // `importlib.resources` takes a package for its folder.
            Some(Family::Python) if name == text && !is_pattern => {
                let package = text.rsplit_once('.').filter(|(_, last)| tree.found.folder_names.contains(*last));
                let path = package.map(|_| text.replace('.', "/"));
                let folders = ancestors(sources.folder(file)).filter_map(|outer| join(outer, path.as_ref()?));
                folders.for_each(|folder| self.prose(tree.directly_in(&folder)));
            }
            _ => {}
        }

        let extension =
            name.rsplit_once('.').filter(|(stem, _)| stem.is_empty() || stem.contains(['*', '}'])).map(|it| it.1);
        let has_extension = |other: FileId| {
            let (stem, own) = roles::stem_and_extension(sources.path(other));
            // Alone, `.*` is a regular expression, or else a pattern of hidden files.
            (text != ".*" || stem.is_empty() || stem.starts_with('.'))
                && extension
                    .is_none_or(|wanted| wanted.split(['{', ',', '}']).any(|wanted| wanted == own || wanted == "*"))
        };
        let is_test = tree.role(file) == Role::Test;
        if fixed.trim_matches(['.', '/']).is_empty() || (!is_pattern && extension.is_some() && name == text) {
            if extension.is_some() {
                let files = tree.projects.get(project).files.iter().copied().filter(|&other| has_extension(other));
                let is_sure = is_test && (is_pattern || self.lists_folder(node));
                self.listed(files, |other| is_sure.then_some(Vertex::Bytes(other)));
            } else if let Some(start) = text.strip_suffix('*').filter(|start| start.len() > 2) {
                let files = tree.directly_in(tree.projects.get(project).folder);
                self.prose(files.filter(|&other| split(sources.path(other)).1.starts_with(start)));
            }
            return;
        }
        // Most strings name nothing, and this test is much cheaper than a search.
        let first = fixed.split(['/']).find(|part| !matches!(*part, "." | ".." | ""));
        if !first.is_some_and(|first| tree.found.folder_names.contains(first)) {
            return;
        }
        // A single word is a folder's name far less often than it is a logger's or a route's.
        let is_listed = self.lists_folder(node);
        let is_sure = is_test && (is_pattern || is_listed || text.contains('/'));
        for folder in ancestors(sources.folder(file)).filter_map(|outer| join(outer, fixed)) {
            // Other code lists source files to load them, and seldom the folder that it is in.
            let is_loaded =
                (is_listed && !sources.under(&folder).contains(&file)) || (text.contains('*') && extension.is_some());
            let files = sources.under(&folder).filter(|&other| !is_pattern || has_extension(other));
            self.listed(files, |other| match is_sure {
                true => Some(Vertex::Bytes(other)),
                false => (is_loaded && tree.role(other) == Role::Code && tree.projects.of(other) == project)
                    .then_some(Vertex::Whole(other)),
            });
        }
    }

    /// Whether a symbol lists a folder, or is a value in a file that does.
    fn lists_folder(&self, Node { file, symbol }: Node) -> bool {
        let links = self.tree.sources.links(file);
        match links.symbol(symbol).item {
            Item::Variable => self.tree.has_hint(file, HintKind::ListsFolder),
            _ => links.hints_of(symbol).iter().any(|hint| hint.kind == HintKind::ListsFolder),
        }
    }

    /// The files that code may come upon in a folder. `source` says how a source file counts, if it does.
    fn listed(&mut self, files: impl Iterator<Item = FileId>, source: impl Fn(FileId) -> Option<Vertex>) {
        let tree = self.tree;
        self.all(files.filter_map(|file| match tree.role(file) {
            Role::Code | Role::Test => source(file),
            _ => Some(Vertex::Bytes(file)),
        }));
    }

    /// Those of some files that count only where they are named.
    fn prose(&mut self, files: impl Iterator<Item = FileId>) {
        let tree = self.tree;
        self.all(files.filter(|&file| tree.role(file) == Role::Inert).map(Vertex::Bytes));
    }
}

/// A path with `%s` or `[a-z]` in it as a pattern, or one that starts with `$VARIABLE/` without that.
fn as_pattern(text: &str) -> Option<String> {
    let text = if text.starts_with('$') { text.split_once('/')?.1 } else { text };
    if let Some((start, rest)) = text.split_once('[') {
        let (_, end) = rest.split_once(']').filter(|(_, end)| end.contains('.'))?;
        // A web framework's `[slug].md` is a file's very name, which the pattern matches too.
        return Some(format!("{start}*{end}"));
    }
    let mut parts = text.split('%');
    let start = parts.next()?.to_owned();
    let pattern = parts.fold(start, |pattern, part| {
        pattern + "{}" + part.trim_start_matches(|c: char| c.is_ascii_digit()).get(1..).unwrap_or_default()
    });
    let is_path = pattern.contains('/') || pattern.ends_with(|c: char| c.is_ascii_alphabetic());
    (is_path && !pattern.contains(['$', ']'])).then_some(pattern)
}
