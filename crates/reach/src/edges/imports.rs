//! The imported names that a module's outline leaves out. One that is sure to be there is inert.

use canontra_engine::Item;
use canontra_graph::links::{FILE, HintKind, Import, Path, PathIndex, Word};
use canontra_graph::{FileId, Reach, Use, ancestors};

use super::Reader;
use crate::projects::find_in;
use crate::roles::{Family, stem_and_extension};
use crate::tree::Tree;

impl Reader<'_, '_> {
    /// Hashes what is loaded for those names, in order, and gives the ones whose import may fail.
    pub(super) fn imported_names(&mut self, file: FileId, family: Family) -> Vec<PathIndex> {
        let (tree, links) = (self.tree, self.tree.sources.links(file));
        let hints = links.hints_of(FILE).iter().filter(|hint| hint.kind == HintKind::NamesLeftOut);
        let modules: Vec<Word> = hints.map(|hint| hint.value).collect();
        let (mut unsure, mut loaded) = (Vec::new(), Vec::new());
        for (path, &entry) in (0..).zip(&links.paths).take_while(|_| !modules.is_empty()) {
            let Path::Import(index) = entry else { continue };
            let import = &links.imports[index as usize];
            if import.symbol != FILE || modules.binary_search(&import.module).is_err() {
                continue;
            }
            let uses = tree.graph.meaning(file, path);
            let is_sure = !uses.is_empty() && uses.iter().all(|used| is_there(tree, file, family, import, used));
            unsure.extend((!is_sure).then_some(path));
            // `from . import a, b` may load the two in order, and TypeScript drops an import that has only types.
            let submodule = import.name.filter(|_| !is_sure && family == Family::Python);
            loaded.push((index, import.module, submodule, is_sure && family == Family::JavaScript));
        }
        loaded.sort_unstable();
        for statement in loaded.chunk_by(|a, b| a.1 == b.1) {
            self.text(links.word(statement[0].1));
            statement.iter().filter_map(|it| it.2).for_each(|submodule| self.text(links.word(submodule)));
            self.bytes.push(statement.iter().any(|it| it.3).into());
        }
        unsure
    }
}

/// Whether a definition is bound under the imported name by the time that a file imports it.
fn is_there(tree: &Tree, file: FileId, family: Family, import: &Import, &Use { node, reach }: &Use) -> bool {
    let (own, links, path) = (tree.sources.links(file), tree.sources.links(node.file), tree.sources.path(node.file));
    if reach != Reach::Exact || !matches!(links.symbol(node.symbol).item, Item::Function | Item::Class | Item::Variable)
    {
        return false;
    }
    if family == Family::JavaScript {
        // Node finds only some of the names that a CommonJS module exports.
        let extension = stem_and_extension(path).1;
        return matches!(extension, "ts" | "tsx") || extension == stem_and_extension(tree.sources.path(file)).1;
    }
    let may_be_unbound = |symbol| links.hints_of(symbol).iter().any(|hint| hint.kind == HintKind::MayBeUnbound);
    // A module between the two may import it only for a type checker.
    let module = path.strip_suffix("/__init__.py").or(path.strip_suffix(".py")).unwrap_or_default();
    let mut parts = module.rsplit('/');
    let written = own.word(import.module).trim_start_matches('.');
    written.rsplit('.').all(|name| parts.next() == Some(name))
        && !may_be_unbound(FILE)
        && !may_be_unbound(node.symbol)
        && !tree.leads_to_cycle.get_or_init(|| leading_to_cycles(tree))[node.file as usize]
}

/// By file: whether loading a Python module may come to a cycle of imports, in which a module is seen half made.
fn leading_to_cycles(tree: &Tree) -> Vec<bool> {
    let sources = tree.sources;
    let (mut waiting, mut importers) = (vec![0; sources.ids().len()], vec![Vec::new(); sources.ids().len()]);
    let mut packages = vec![Vec::new(); sources.ids().len()];
    for file in tree.files_of(Family::Python) {
        packages[file as usize]
            .extend(ancestors(sources.folder(file)).filter_map(|it| find_in(sources, it, "__init__.py")));
    }
    for file in tree.files_of(Family::Python) {
        for loaded in tree.graph.loads(file) {
            // The packages round a file have been started before it.
            let started = packages[*loaded as usize].iter().filter(|it| !packages[file as usize].contains(it));
            for &other in started.chain([loaded]).filter(|&&other| other != file) {
                waiting[file as usize] += 1;
                importers[other as usize].push(file);
            }
        }
    }
    let mut done: Vec<FileId> = sources.ids().filter(|&file| waiting[file as usize] == 0).collect();
    while let Some(file) = done.pop() {
        for &importer in &importers[file as usize] {
            waiting[importer as usize] -= 1;
            done.extend((waiting[importer as usize] == 0).then_some(importer));
        }
    }
    waiting.into_iter().map(|count| count > 0).collect()
}
