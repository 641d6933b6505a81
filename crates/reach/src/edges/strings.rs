//! What code reaches through a string, a computed import or another process.

use canontra_graph::links::HintKind;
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
                HintKind::Path => self.string(node.file, value),
                HintKind::Module => {
                    self.all(runners::modules_named(tree, node.file, value).into_iter().map(Vertex::module))
                }
                HintKind::ComputedImport if !value.is_empty() => self.computed_import(node.file, value),
                HintKind::ComputedImport | HintKind::Anything => self.to(Vertex::Project(tree.projects.of(node.file))),
                // Other code mostly copies a docstring, and then a comment would select its tests.
                HintKind::ReadsSource if tree.role(node.file) == Role::Test => {
                    self.all(tree.graph.uses(node).into_iter().map(|used| Vertex::Bytes(used.file)))
                }
                HintKind::OwnModule => self.to(Vertex::module(node.file)),
                _ => {}
            }
        }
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
    fn string(&mut self, file: FileId, text: &str) {
        let (tree, sources) = (self.tree, self.tree.sources);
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

        let extension =
            name.rsplit_once('.').filter(|(stem, _)| stem.is_empty() || stem.contains(['*', '}'])).map(|it| it.1);
        let has_extension = |other: FileId| {
            let (stem, own) = roles::stem_and_extension(sources.path(other));
            // Alone, `.*` is a regular expression, or else a pattern of hidden files.
            (text != ".*" || stem.is_empty() || stem.starts_with('.'))
                && extension
                    .is_none_or(|wanted| wanted.split(['{', ',', '}']).any(|wanted| wanted == own || wanted == "*"))
        };
        if fixed.trim_matches(['.', '/']).is_empty() || (!is_pattern && extension.is_some() && name == text) {
            if extension.is_some() {
                let files = tree.projects.get(project).files.iter().copied();
                self.listed(files, is_pattern && tree.role(file) == Role::Test, has_extension);
            }
            return;
        }
        // A single word is a folder's name far less often than it is a logger's or a route's.
        let is_sure = tree.role(file) == Role::Test && (is_pattern || text.contains('/'));
        // Most strings name nothing, and this test is much cheaper than a search.
        let first = fixed.split(['/']).find(|part| !matches!(*part, "." | ".." | ""));
        if first.is_some_and(|first| tree.found.folder_names.contains(first)) {
            for folder in ancestors(sources.folder(file)).filter_map(|outer| join(outer, fixed)) {
                self.listed(sources.under(&folder), is_sure, |other| !is_pattern || has_extension(other));
            }
        }
    }

    /// The files that code may come upon in a folder. Source code counts only if the code is sure to list that.
    fn listed(&mut self, files: impl Iterator<Item = FileId>, is_sure: bool, matches: impl Fn(FileId) -> bool) {
        let tree = self.tree;
        let counts = |file| is_sure || !matches!(tree.role(file), Role::Code | Role::Test);
        self.all(files.filter(|&file| counts(file) && matches(file)).map(Vertex::Bytes));
    }
}
