//! Which macro a call means, and what its body names at the call.

use canontra_engine::Item;
use foldhash::{HashMap, HashSet};

use super::cargo::CrateIndex;
use super::modules::{ModuleIndex, Modules};
use super::names::segments;
use super::{Ecosystem, Rust, View, as_module, as_node, facts};
use crate::links::{FILE, Path, PathIndex, Scope};
use crate::resolve::{Resolver, Target, Targets};
use crate::{FileId, Node, Sources};

/// The name of a macro that could have any: another macro's variable, or one in a file that does not parse.
const ANY: &str = "$";

/// The macros of each crate, by name.
#[derive(Default)]
pub struct Macros<'a> {
    textual: HashMap<(CrateIndex, &'a str), Vec<Node>>,
    exported: HashMap<(CrateIndex, &'a str), Vec<Node>>,
    /// The exported ones, among which are the functions of procedural macros.
    nodes: HashSet<Node>,
    /// Those that have the name of a standard macro.
    impostors: Vec<(&'a str, Node)>,
}

impl<'a> Macros<'a> {
    pub fn new(sources: &'a Sources<'a>, files: &[FileId], modules: &Modules) -> Macros<'a> {
        let mut macros = Macros::default();
        for &file in files {
            let (links, crates) = (sources.links(file), &modules.file(file).crates);
            let add = |table: &mut HashMap<_, Vec<Node>>, symbol, name: &'a str| {
                let name = if name.starts_with(ANY) { ANY } else { name };
                crates.iter().for_each(|&index| table.entry((index, name)).or_default().push(Node { file, symbol }));
            };
            for (symbol, name) in links.facts(facts::MACRO).chain((!sources.is_parsed(file)).then_some((FILE, ANY))) {
                add(&mut macros.textual, symbol, name);
                macros
                    .impostors
                    .extend(canontra_lang_rust::is_prelude_macro(name).then_some((name, Node { file, symbol })));
            }
            for (symbol, name) in links.facts(facts::EXPORTED_MACRO) {
                add(&mut macros.exported, symbol, name);
                macros.nodes.insert(Node { file, symbol });
            }
        }
        macros
    }
}

impl<'a> Rust<'a> {
    /// The macros that a call in a module may mean, and all that their bodies name there: only `$crate`
    /// and locals are looked up where a macro is defined.
    pub(super) fn expansion(&self, resolver: &mut Resolver<'a, '_>, module: ModuleIndex, path: &'a str) -> Targets {
        let (scope, macros) = (self.modules[module].scope, resolver.member(View::Expanded.of(module), path));
        let mut targets = resolver.member(View::Called.of(module), path);
        for definition in self.rules(&macros).filter(|&node| self.modules.round(node) != module) {
            for mention in self.sources.links(definition.file).mentions_of(definition.symbol) {
                targets.extend(self.as_if_in(resolver, scope, definition.file, mention.path));
            }
        }
        targets
    }

    /// What one of a file's paths would mean in another scope.
    fn as_if_in(&self, resolver: &mut Resolver<'a, '_>, scope: Node, file: FileId, path: PathIndex) -> Targets {
        let links = self.sources.links(file);
        match links.paths[path as usize] {
            Path::Name(Scope::Symbol(_), name) => {
                let (module, name) = (self.modules.round(scope), links.word(name));
                match name.strip_suffix('!') {
                    _ if name.starts_with('$') => Targets::new(),
                    Some(path) => resolver.member(View::Called.of(module), path),
                    None if let Some(method) = name.strip_prefix('.') => self.trait_methods(resolver, module, method),
                    None => self.visible(resolver, module, name),
                }
            }
            Path::Member(prefix, member) => {
                let prefix = self.as_if_in(resolver, scope, file, prefix);
                resolver.members(&prefix, links.word(member))
            }
            Path::Text(pattern) => self.text(resolver, scope.file, links.word(pattern)),
            Path::Name(..) | Path::Import(_) | Path::Receiver(_) => Targets::new(),
        }
    }

    /// The macros that a path may mean in a module.
    pub(super) fn called(&self, resolver: &mut Resolver<'a, '_>, module: ModuleIndex, path: &'a str) -> Targets {
        let file = self.modules[module].scope.file;
        let mut names = segments(path);
        let first = self.visible(resolver, module, names.next().unwrap_or(path));
        let mut targets = names.fold(first, |targets, name| resolver.members(&targets, name));
        targets.retain(|target| self.may_be_macro(*target));
        if !path.contains("::") {
            targets.extend(self.textual_macros(resolver, file, path));
            let makers = if targets.is_empty() { self.textual_macros(resolver, file, ANY) } else { Targets::new() };
            if !makers.is_empty() {
                targets.extend(makers.into_iter().filter_map(as_node).map(Target::Within));
                targets.extend(self.generated(resolver, module, path));
            }
        }
        targets
    }

    /// The macros that a file can call by a bare name without importing them.
    pub(super) fn textual_macros(&self, resolver: &mut Resolver<'a, '_>, file: FileId, name: &'a str) -> Targets {
        let crates = self.modules.file(file).crates.iter();
        let mut found: Vec<Node> =
            crates.filter_map(|&index| self.macros.textual.get(&(index, name))).flatten().copied().collect();
        // One that is not in scope here may be where a macro of this file is called.
        let is_in_scope = |&node: &Node| self.is_in_scope(node, file);
        if found.iter().any(is_in_scope) {
            found.retain(is_in_scope);
        }
        let mut targets: Targets = found.into_iter().map(Target::Symbol).collect();
        for root in self.root_modules(file).filter(|_| name != ANY) {
            for &alias in &self.names[&self.modules[root].scope.file].extern_crates {
                let crates = resolver.defined(self.modules[root].scope.file, Scope::Symbol(FILE), alias);
                for library in crates.into_iter().filter_map(as_module) {
                    let members = resolver.member(View::Outside.of(library), name);
                    targets.extend(members.into_iter().filter(|&member| self.may_be_macro(member)));
                }
            }
        }
        targets
    }

    fn is_in_scope(&self, rules: Node, file: FileId) -> bool {
        let home = self.modules.round(rules);
        rules.file == file
            || self.modules[home].is_macro_use
            || !self.modules[home].merged.is_empty()
            || self.modules.is_inside(self.modules.round(Node::file(file)), home)
    }

    /// Whether a file calls what it takes for a standard macro, and another file of its crate defines. Its digests then
    /// leave out names and commas that the macro may see.
    pub(super) fn calls_impostor(&self, file: FileId) -> bool {
        let (links, crates) = (self.sources.links(file), &self.modules.file(file).crates);
        self.macros.impostors.iter().any(|&(name, rules)| {
            let is_call =
                |path: &Path| matches!(*path, Path::Name(_, word) if links.word(word).strip_suffix('!') == Some(name));
            rules.file != file
                && self.modules.file(rules.file).crates.iter().any(|index| crates.contains(index))
                && self.is_in_scope(rules, file)
                && links.paths.iter().any(is_call)
        })
    }

    /// The macros of a name that a crate's root has from anywhere in the crate.
    pub(super) fn exported_macros(&self, module: ModuleIndex, name: &'a str) -> impl Iterator<Item = Node> {
        let scope = self.modules[module].scope;
        let crates = self.modules.file(scope.file).roots.iter().filter(move |_| scope.symbol == FILE);
        crates.filter_map(move |&index| self.macros.exported.get(&(index, name))).flatten().copied()
    }

    /// The macros that a call may expand, at any depth. A loop, since the resolver remembers no recursive answer.
    pub(super) fn expanded(&self, resolver: &mut Resolver<'a, '_>, module: ModuleIndex, path: &'a str) -> Targets {
        let mut pending: Vec<Node> = self.rules(&resolver.member(View::Called.of(module), path)).collect();
        let mut found: HashSet<Node> = pending.iter().copied().collect();
        while let Some(definition) = pending.pop() {
            let links = self.sources.links(definition.file);
            for mention in links.mentions_of(definition.symbol) {
                let Path::Name(_, name) = links.paths[mention.path as usize] else { continue };
                let Some(path) = links.word(name).strip_suffix('!') else { continue };
                let place = if path.starts_with('$') { self.modules.round(definition) } else { module };
                let inner = resolver.member(View::Called.of(place), path);
                pending.extend(self.rules(&inner).filter(|&node| found.insert(node)));
            }
        }
        found.into_iter().map(Target::Symbol).collect()
    }

    /// The symbols among some targets that hold a macro's rules.
    pub(super) fn rules(&self, targets: &[Target]) -> impl Iterator<Item = Node> {
        targets.iter().copied().filter_map(as_node).filter(|&node| self.is_rules(node))
    }

    fn is_rules(&self, node: Node) -> bool {
        self.item(Target::Symbol(node)) == Some(Item::Macro)
    }

    fn may_be_macro(&self, target: Target) -> bool {
        match target {
            Target::Symbol(node) => self.is_rules(node) || self.macros.nodes.contains(&node),
            Target::Within(node) => self.item(Target::Symbol(node)) != Some(Item::Type),
            Target::External => true,
            Target::Module(_) => false,
        }
    }
}
