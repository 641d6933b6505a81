//! Which types and traits an `impl` belongs to, and which traits a method call may mean.

use canontra_engine::Item;
use foldhash::{HashMap, HashSet};

use super::modules::ModuleIndex;
use super::names::{TRAITS, segments};
use super::{Ecosystem, Rust, View, as_node, facts};
use crate::links::Scope;
use crate::resolve::{Resolver, Target, Targets, append};
use crate::{FileId, Node};

const HEADER: [u8; 3] = [facts::IMPL_TYPE, facts::IMPL_TRAIT, facts::IMPL_ARGUMENT];

impl<'a> Rust<'a> {
    /// Each symbol of a file that is, holds or expands to an `impl`, with each type or trait that it is for.
    pub(super) fn implementations(&self, resolver: &mut Resolver<'a, '_>, file: FileId) -> Vec<(Node, Node)> {
        let (links, names) = (self.sources.links(file), &self.names[&file]);
        let mut attached = Vec::new();
        // By module and path: what a macro's own impls are for, and whether it may have any.
        let mut by_macro: HashMap<(ModuleIndex, &str), (Vec<Node>, bool)> = HashMap::default();
        for &(symbol, path) in names.generators.values().flatten().filter(|(_, path)| !path.is_empty()) {
            let call = Node { file, symbol };
            let (owners, may_implement) = by_macro
                .entry((self.modules.round(call), path))
                .or_insert_with(|| self.implemented(resolver, call, path));
            let keys = if *may_implement { &HEADER[..] } else { &HEADER[..2] };
            attached.extend(self.header(resolver, call, call, keys).iter().chain(&*owners).map(|&owner| (call, owner)));
        }
        // A macro's definition implements nothing until it is called.
        for &symbol in
            names.by_symbol.keys().filter(|&&symbol| !matches!(links.symbol(symbol).item, Item::Macro | Item::Type))
        {
            let block = Node { file, symbol };
            let mut owners = self.header(resolver, block, block, &[facts::IMPL_TYPE]);
            // `impl From<Meters> for f64` is found through `Meters`.
            if owners.is_empty() || links.symbol(symbol).item != Item::Block {
                owners.extend(self.header(resolver, block, block, &[facts::IMPL_ARGUMENT]));
            }
            owners.extend(self.header(resolver, block, block, &[facts::IMPL_TRAIT]));
            attached.extend(owners.into_iter().map(|owner| (block, owner)));
        }
        attached.retain(|(member, owner)| member != owner);
        attached.sort_unstable();
        attached.dedup();
        attached
    }

    /// The types and traits in the impls of the macro that a call expands, and whether it may have any impl.
    fn implemented(&self, resolver: &mut Resolver<'a, '_>, call: Node, path: &'a str) -> (Vec<Node>, bool) {
        let macros = resolver.member(View::Expanded.of(self.modules.round(call)), path);
        let (mut owners, mut may_implement) = (Vec::new(), macros.is_empty());
        for definition in self.rules(&macros).filter(|&definition| self.has_fact(definition, facts::IMPL_TYPE)) {
            may_implement = true;
            for scope in [call, definition] {
                owners.extend(self.header(resolver, definition, scope, &HEADER));
            }
        }
        (owners, may_implement)
    }

    /// The types that some of a symbol's facts name in a scope, and those that their aliases stand for.
    fn header(&self, resolver: &mut Resolver<'a, '_>, holder: Node, scope: Node, keys: &[u8]) -> HashSet<Node> {
        let mut found = HashSet::default();
        let mut pending =
            Vec::from_iter(self.facts(holder).filter(|fact| keys.contains(&fact.0)).map(|fact| (scope, fact.1)));
        while let Some((scope, path)) = pending.pop() {
            let mut names = segments(path);
            let first = names.next().unwrap_or(path);
            let mut start = self.local(resolver, scope, first, None);
            start.extend(self.name(resolver, self.modules[self.modules.round(scope)].scope, first));
            for target in names.fold(start, |targets, name| resolver.members(&targets, name)) {
                let is_type = self.item(target).is_none_or(|item| item == Item::Type);
                if let Some(node) = as_node(target).filter(|&node| is_type && found.insert(node)) {
                    pending
                        .extend(self.facts(node).filter(|fact| fact.0 == facts::ALIAS_OF).map(|fact| (node, fact.1)));
                }
            }
        }
        found
    }

    /// The methods of a name that the traits in scope have. A call of one need name neither trait nor type.
    pub(super) fn trait_methods(&self, resolver: &mut Resolver<'a, '_>, module: ModuleIndex, name: &'a str) -> Targets {
        let mut methods = Targets::new();
        for target in resolver.member(View::Inside.of(module), TRAITS) {
            match target {
                Target::Symbol(node) => {
                    append(&mut methods, resolver.defined(node.file, Scope::Symbol(node.symbol), name))
                }
                _ => methods.push(target),
            }
        }
        methods
    }

    /// The traits that a module declares or imports by name. One whose methods cannot be seen is `Within`.
    pub(super) fn own_traits(&self, resolver: &mut Resolver<'a, '_>, module: ModuleIndex, view: View) -> Targets {
        let Node { file, symbol: scope } = self.modules[module].scope;
        let (links, names) = (self.sources.links(file), &self.names[&file]);
        let declared = links.members(scope).filter(|&symbol| links.symbol(symbol).parent == scope);
        let mut candidates: Vec<Node> = declared.map(|symbol| Node { file, symbol }).collect();
        candidates.extend((!self.sources.is_parsed(file)).then_some(Node::file(file)));
        for &index in names.imports.get(&scope).into_iter().flatten() {
            if view == View::Inside || names.is_shared(scope, links.word(links.imports[index as usize].alias)) {
                candidates.extend(resolver.import(file, index).into_iter().filter_map(as_node));
            }
        }
        candidates.sort_unstable();
        candidates.dedup();
        let mut traits = Targets::new();
        for node in candidates {
            let links = self.sources.links(node.file);
            let is_open = match links.symbol(node.symbol).item {
                Item::Module if !self.sources.is_parsed(node.file) => true,
                Item::Type if links.members(node.symbol).next().is_some() => self.has_fact(node, facts::OPEN_TRAIT),
                Item::Macro if let Some((_, path)) = self.facts(node).find(|fact| fact.0 == facts::GENERATOR) => {
                    let definitions = resolver.member(View::Expanded.of(self.modules.round(node)), path);
                    self.rules(&definitions).chain([node]).any(|node| self.has_fact(node, facts::OPEN_TRAIT))
                }
                _ => continue,
            };
            let scope = Scope::Symbol(node.symbol);
            if is_open {
                traits.push(Target::Within(node));
            } else if links.definitions.binary_search_by_key(&scope, |definition| definition.scope).is_ok() {
                traits.push(Target::Symbol(node));
            }
        }
        traits
    }

    pub(super) fn is_alias(&self, node: Node) -> bool {
        self.has_fact(node, facts::ALIAS_OF)
    }

    fn facts(&self, node: Node) -> impl Iterator<Item = (u8, &'a str)> {
        self.names.get(&node.file).and_then(|names| names.by_symbol.get(&node.symbol)).into_iter().flatten().copied()
    }

    pub(super) fn has_fact(&self, node: Node, key: u8) -> bool {
        self.facts(node).any(|fact| fact.0 == key)
    }
}
