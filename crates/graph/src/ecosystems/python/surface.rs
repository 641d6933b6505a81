//! What clients can import from a tree's Python packages.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use canontra_engine::Item;
use canontra_ir::{Api, Marks, Node, Text, Tree};
use canontra_lang_python::kinds;
use foldhash::HashSet;

use super::search_path::MANIFESTS;
use super::{DECLARED, IMPORTED, ModuleId, Python, ROOT};
use crate::links::{Extraction, FILE};
use crate::resolve::{Resolver, Target, Targets};
use crate::{Clients, Export, FileId, Touched};

/// Folders beside a project's packages that are not installed.
const NOT_INSTALLED: [&str; 15] = [
    "test",
    "testing",
    "doc",
    "docs",
    "example",
    "examples",
    "demos",
    "samples",
    "docs_src",
    "benchmarks",
    "bench",
    "scripts",
    "tools",
    "build",
    "site-packages",
];

/// Notes the file's public names: those that it means to offer, and those that it merely imports.
pub(super) fn describe(file: &mut Extraction) {
    let tree = file.tree;
    let has_list = file.outline.find(b"__all__").is_some();
    let mut listed: Option<HashSet<Text>> = None;
    let mut node = Node::ROOT.next();
    while node < tree.end(Node::ROOT) {
        let Api::Declares(item) = tree.role(node).api else {
            node = node.next();
            continue;
        };
        if tree.has(node, Marks::PUBLIC) {
            // `__all__` names it in a string, or it is imported as `name as name`.
            let mut is_listed = || {
                let is_listing = |&node: &Node| match tree.kind(node) {
                    kinds::STRING => has_list,
                    kind => {
                        kind == kinds::IMPORTED && tree.bits(node) != 0 && tree.text(node) == tree.text(node.next())
                    }
                };
                let texts = || tree.subtree(Node::ROOT).filter(is_listing).map(|node| tree.text(node)).collect();
                listed.get_or_insert_with(texts).contains(&tree.text(node))
            };
            let is_type_variable = || {
                tree.subtree(node).any(|part| matches!(tree.bytes(part), b"TypeVar" | b"ParamSpec" | b"TypeVarTuple"))
            };
            // `except ImportError: name = None` stands in for an import.
            let is_stand_in = || {
                let handler = tree.parent(node);
                let mut tried = tree.subtree(tree.parent(handler));
                tree.kind(handler) == kinds::HANDLER && tried.any(|part| is_import_of(tree, part, tree.text(node)))
            };
            let is_helper = match item {
                Item::Variable => matches!(tree.bytes(node), b"logger" | b"log") || is_type_variable() || is_stand_in(),
                _ => item == Item::Type && is_type_variable(),
            };
            let is_meant = (item != Item::Export && !is_helper) || is_listed();
            file.fact(FILE, if is_meant { DECLARED } else { IMPORTED }, tree.bytes(node));
        }
        node = tree.end(node);
    }
}

fn is_import_of(tree: &Tree, node: Node, name: Text) -> bool {
    tree.kind(node) == kinds::ITEM_NAME
        && tree.text(node) == name
        && matches!(tree.kind(tree.parent(node)), kinds::IMPORT | kinds::IMPORTED)
}

impl<'a> Python<'a> {
    pub(super) fn exports(
        &self,
        resolver: &mut Resolver<'a, '_>,
        clients: Clients,
        touched: Touched,
    ) -> Vec<Export<Targets>> {
        let mut exports = Vec::new();
        for id in 0..self.modules.all.len() as ModuleId {
            let files = self.modules.get(id).files();
            let has_star = |file| self.sources.links(file).star_imports().next().is_some();
            let is_due = |&file: &FileId| touched.has(file) || (matches!(touched, Touched::These(_)) && has_star(file));
            let Some(&file) = files.first().filter(|_| files.iter().any(is_due)) else { continue };
            let Some(module) = (if clients == Clients::OfFile { Some(String::new()) } else { self.public_name(file) })
            else {
                continue;
            };
            let names = self.public_names(resolver, id, &mut Vec::new());
            for (name, is_promised) in names.into_iter().filter(|(name, _)| touched.has_name(name)) {
                let meaning = resolver.member(id, name);
                exports.push(Export {
                    module: module.clone(),
                    name: name.to_owned(),
                    file,
                    is_promised,
                    meaning,
                    terms: Default::default(),
                });
            }
        }
        exports
    }

    /// The dotted name that clients import a file by, unless it is private, a test or a script.
    fn public_name(&self, file: FileId) -> Option<String> {
        let path = self.sources.path(file);
        let parts: Vec<&str> = path.rsplit_once('.')?.0.trim_end_matches("__init__").split_terminator('/').collect();
        let is_package = |count: &usize| {
            let folder = parts.get(..*count).and_then(|parts| self.modules.by_folder.get(parts.join("/").as_str()));
            folder.is_some_and(|&folder| !self.modules.get(folder).initializers.is_empty())
        };
        let is_private = |part: &str| {
            let is_test = matches!(part, "tests" | "conftest") || part.starts_with("test_") || part.ends_with("_test");
            part.starts_with(['_', '.']) || is_test
        };
        // The tree is the inside of one package, whose modules go by their relative names.
        if is_package(&0) && !MANIFESTS.iter().any(|name| self.sources.find(name).is_some()) {
            return (!parts.iter().any(|part| is_private(part))).then(|| format!(".{}", parts.join(".")));
        }
        let top = (1..=parts.len()).find(is_package).unwrap_or(parts.len()).checked_sub(1)?;
        let is_hidden = |(place, &part): (usize, &&str)| {
            let is_script = place + 1 == parts.len() && place == top && matches!(part, "setup" | "noxfile" | "manage");
            // What is in `src` is installed, whatever it is called.
            let is_beside = place <= top && !(place == 1 && parts[0] == "src");
            is_private(part) || is_script || (is_beside && NOT_INSTALLED.contains(&part))
        };
        // Folders above the top package may be namespace packages, and then they are part of the name.
        let first = parts[..top]
            .iter()
            .rposition(|&part| part == "src")
            .map_or(if is_package(&(top + 1)) { top } else { 0 }, |src| src + 1);
        (!parts.iter().enumerate().any(is_hidden)).then(|| parts[first..].join("."))
    }

    /// Each name with whether it is promised. A package promises what it imports from its own modules.
    fn public_names(
        &self,
        resolver: &mut Resolver<'a, '_>,
        module: ModuleId,
        seen: &mut Vec<ModuleId>,
    ) -> BTreeMap<&'a str, bool> {
        let mut names = BTreeMap::new();
        if seen.contains(&module) {
            return names;
        }
        seen.push(module);
        let is_package = !self.modules.get(module).initializers.is_empty();
        for &file in self.modules.get(module).files() {
            let links = self.sources.links(file);
            let mut add = |name: &'a str, is_promised: bool| *names.entry(name).or_default() |= is_promised;
            links.facts(DECLARED).for_each(|(_, name)| add(name, true));
            let package =
                || self.public_name(file).unwrap_or_else(|| crate::split(self.sources.folder(file)).1.to_owned());
            let package = LazyCell::new(package);
            let imported: HashSet<&str> = links.facts(IMPORTED).map(|(_, name)| name).collect();
            imported.iter().filter(|&&name| name != "*").for_each(|name| add(name, false));
            for (place, import) in (0..).zip(&links.imports) {
                let (source, alias) = (links.word(import.module), links.word(import.alias));
                if import.name.is_some_and(|name| links.word(name) == "*") && imported.contains("*") {
                    for target in resolver.import(file, place) {
                        let Target::Module(source) = target else { continue };
                        self.public_names(resolver, source, seen)
                            .into_iter()
                            .for_each(|(name, promised)| add(name, promised && is_package));
                    }
                } else if is_package && imported.contains(alias) {
                    let is_inside = |rest: &str| rest.is_empty() || rest.starts_with('.');
                    let top = || self.find(file, source.split('.').next()?);
                    let is_own = is_inside(source.strip_prefix(&*package).unwrap_or(source));
                    add(alias, is_own || top().is_some_and(|found| found.contains(&ROOT)));
                }
            }
        }
        names
    }
}
