//! One version's declarations: which of them clients can name, and what a path means.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock};

use canontra_engine::Item as Symbol;
use canontra_graph::{Export, FileId, Graph, Node, Reach, Use};
use canontra_lang_rust::kinds::*;
use foldhash::{HashMap, HashSet};

use super::conditions::Condition;
use super::inputs::Input;
use super::scope::{Item, Scope};
use super::syntax::{arguments, head, parameters, written_path, written_type};
use super::{attributes, presence};
use crate::compat::memo::Memo;
use crate::compat::side::{Definition, Side};
use crate::compat::types::Type;

/// Starts the identity of a type or trait of the tree.
pub const IN_TREE: char = '#';

/// Of the meanings that a path has under different configurations, most rules look at so many.
const MOST_MEANINGS: usize = 4;

/// A symbol and the name of a declaration in it. A macro's call may hold many.
pub type Key = (Node, String);

/// The address of a tree, and a node of it.
pub type Place = (usize, canontra_ir::Node);

pub struct Api<'a> {
    pub side: &'a Side<'a>,
    pub other: &'a Side<'a>,
    /// By a feature's `cfg` option: those of the features that turn it on.
    pub enablers: HashMap<String, Vec<String>>,
    /// The root files of the libraries.
    libraries: HashSet<FileId>,
    /// By its public path: what a library passes on from outside the tree.
    pub passed_on: HashMap<String, String>,
    /// The declarations that clients can name.
    promised: HashSet<Key>,
    /// A public path that a declaration has in both versions.
    paths: HashMap<Key, String>,
    /// By the name of something outside the tree: the identity of what the other version declares under its public path.
    pub adopted: HashMap<String, String>,
    /// By type: the public types that mention it, each with a path in both versions. Some are aliases of it.
    users: HashMap<Node, Vec<(Node, String)>>,
    /// In the new version, by the public path of a type: what that meant in the old.
    former: HashMap<String, Node>,
    /// By macro call: its input, if that reads as items. By macro: the type that it gives, if it only gives one.
    inputs: HashMap<Node, OnceLock<Option<Box<Input>>>>,
    unnamed: Mutex<BTreeSet<Key>>,
    /// Whether each holder of impls is hidden. A file has many children to search.
    hidden: Memo<Place, bool>,
    /// By the address of a long list of meanings: those that are types.
    narrowed: Memo<usize, Arc<[Use]>>,
    pub known: presence::Known,
    /// By a symbol and a macro that it calls: when that passes on its items.
    pub passes: Memo<Key, Condition>,
    /// By a module and a path: a symbol of that module which mentions it.
    pub neighbours: Memo<Key, Option<Node>>,
    /// By type: the auto traits that it lacks.
    pub lacks: Memo<Key, u8>,
    /// By impl: its trait and its type.
    pub headers: Memo<Place, Arc<Type>>,
    /// By the identity of a type: the headers of its impls that have no bounds, and when each is compiled.
    pub own_traits: Memo<String, Arc<[(Type, Condition)]>>,
    /// The files that no `mod` line leads to, and that one does in the other version.
    unloaded: HashSet<FileId>,
}

impl<'a> Api<'a> {
    pub fn new([side, other]: [&'a Side<'a>; 2], exports: &[Export], other_version: &[Export]) -> Api<'a> {
        let (graph, sources) = (side.graph, side.graph.sources);
        let is_macro = |node: &Node| sources.links(node.file).symbol(node.symbol).item == Symbol::Macro;
        let outside = |export: &Export| Some((public_path(export), export.terms.outside.clone()?));
        let mut api = Api {
            side,
            other,
            // Both versions are judged by the features that clients will now get.
            enablers: enablers(if side.is_old { other_version } else { exports }),
            libraries: exports.iter().flat_map(|export| graph.roots(export.file)).copied().collect(),
            passed_on: exports.iter().filter_map(outside).collect(),
            adopted: adopted(exports, other_version),
            inputs: graph.nodes().filter(is_macro).map(|node| (node, OnceLock::new())).collect(),
            promised: HashSet::default(),
            paths: HashMap::default(),
            users: HashMap::default(),
            former: HashMap::default(),
            unnamed: Mutex::default(),
            hidden: Memo::default(),
            narrowed: Memo::default(),
            known: presence::Known::default(),
            passes: Memo::default(),
            neighbours: Memo::default(),
            lacks: Memo::default(),
            headers: Memo::default(),
            own_traits: Memo::default(),
            unloaded: unloaded(graph, other.graph),
        };
        let others: HashMap<_, _> = other_version.iter().map(|it| ((&it.module, &it.name), &it.meaning)).collect();
        for (export, used) in exports.iter().flat_map(|export| export.meaning.iter().map(move |used| (export, used))) {
            let (links, node) = (sources.links(used.node.file), used.node);
            let key = (
                node,
                last(if used.reach == Reach::Exact { links.name(node.symbol) } else { &export.name }).to_owned(),
            );
            api.promised.extend(export.is_promised.then(|| key.clone()));
            let twin = others.get(&(&export.module, &export.name)).filter(|_| !api.paths.contains_key(&key));
            let (Some(twin), path) = (twin, public_path(export)) else { continue };
            let is_type = links.symbol(node.symbol).item == Symbol::Type;
            api.former.extend(twin.first().filter(|_| is_type && !side.is_old).map(|old| (path.clone(), old.node)));
            for mention in links.mentions_of(node.symbol).iter().filter(|_| is_type) {
                for target in graph.meaning(node.file, mention.path) {
                    api.users.entry(target.node).or_default().push((node, path.clone()));
                }
            }
            api.paths.insert(key, path);
        }
        api
    }

    /// An export's public declarations. A macro's call stands for what it declares unseen.
    pub fn exported(&'a self, export: &Export) -> Vec<Definition<'a>> {
        let mut found = Vec::new();
        for used in &export.meaning {
            let declared = self.declarations(used, last(&export.name));
            let call = self.side.definition(used.node).filter(|call| call.kind() == MACRO_ITEM);
            found.extend(call.filter(|&call| declared.is_empty() && self.input(call).is_none()));
            found.extend(declared.into_iter().filter(|item| item.is_public() || item.kind() == FILE));
        }
        // A module's file is under the conditions of its `mod` line, and stands for it.
        let has_file = found.iter().any(|item| item.kind() == FILE);
        found.retain(|item| !(attributes::is_for_tests(*item) || (has_file && item.child(MODULE_FILE).is_some())));
        found
    }

    pub fn declarations(&'a self, used: &Use, name: &str) -> Vec<Definition<'a>> {
        let Some(symbol) = self.side.definition(used.node) else { return Vec::new() };
        match (used.reach, symbol.kind()) {
            (_, MACRO_ITEM) => {
                let Some(input) = self.parsed_input(used.node) else { return Vec::new() };
                let nodes = input.items.get(name).into_iter().flatten();
                nodes.map(|&node| symbol.reparsed(&input.file).at(node)).collect()
            }
            (Reach::Exact, _) => vec![symbol],
            (_, MODULE) if symbol.text() == name && symbol.child(MODULE_ITEMS).is_none() => vec![symbol],
            _ => Vec::new(),
        }
    }

    /// The root of the items that a macro's call is given, if they parse.
    pub fn input(&'a self, call: Definition<'a>) -> Option<Definition<'a>> {
        let is_symbol = |symbol: Definition| std::ptr::eq(symbol.file, call.file) && symbol.node == call.node;
        let is_call = call.kind() == MACRO_ITEM && self.side.definition(call.symbol()).is_some_and(is_symbol);
        is_call.then(|| Some(call.reparsed(&self.parsed_input(call.symbol())?.file)))?
    }

    /// The input of a symbol, if that has been parsed.
    pub fn read_input(&self, symbol: Node) -> Option<&Input> {
        self.inputs.get(&symbol)?.get()?.as_deref()
    }

    fn parsed_input(&'a self, symbol: Node) -> Option<&'a Input> {
        let parse =
            || Input::parse(self.side.definition(symbol)?, self.side.graph.sources.dialect(symbol.file)?).map(Box::new);
        self.inputs.get(&symbol)?.get_or_init(parse).as_deref()
    }

    /// The first few of the types and traits of the tree that a path may mean.
    pub fn resolve(&'a self, path: Definition) -> Vec<Definition<'a>> {
        self.meanings(path, MOST_MEANINGS)
    }

    /// The types and traits of the tree that a path or a macro's call may mean, up to some number of symbols.
    pub fn meanings(&'a self, path: Definition, most: usize) -> Vec<Definition<'a>> {
        if let (MACRO_CALL, Some(name)) = (path.kind(), path.child(MACRO_NAME)) {
            let macros =
                self.called(path.symbol(), name.text()).iter().filter_map(|used| self.side.definition(used.node));
            let macros = macros.filter(|rules| rules.kind() == MACRO_RULES && rules.text() == name.text());
            return macros.map(|rules| self.as_alias(rules)).collect::<Option<_>>().unwrap_or_default();
        }
        let Some(written) = written_path(path) else { return Vec::new() };
        let mut names: Vec<&str> = written.trim_start_matches(':').split("::").collect();
        let name = names[names.len() - 1];
        if written.starts_with(':') {
            names[0] = &written[..names[0].len() + 2];
        }
        let is_type = |item: &Definition| matches!(item.kind(), STRUCT | ENUM | UNION | TRAIT | TYPE_ALIAS);
        let types = |used: &Use| self.declarations(used, name).into_iter().filter(is_type);
        let expansion = self.read_input(path.symbol()).filter(|input| !input.macros.is_empty());
        if names.len() == 1 && expansion.is_some_and(|input| input.items.contains_key(name)) {
            return types(&Use { node: path.symbol(), reach: Reach::Exact }).collect();
        }
        let meaning = self.mentioned(path, &names);
        if meaning.len() <= MOST_MEANINGS {
            return meaning.iter().flat_map(types).collect();
        }
        // In a crate that is made of macro calls, a name may come from any of thousands.
        let narrow = || meaning.iter().filter(|used| types(used).next().is_some()).copied().collect();
        self.narrowed.get_or(meaning.as_ptr().addr(), narrow).iter().take(most).flat_map(types).collect()
    }

    /// The alias that a macro is, if it only gives a type.
    fn as_alias(&'a self, rules: Definition<'a>) -> Option<Definition<'a>> {
        rules.reparsed(&self.parsed_input(rules.symbol())?.file).child(TYPE_ALIAS)
    }

    /// What a type or trait goes by in both versions, however it is moved, or renamed behind its public path.
    pub fn identity(&'a self, item: Definition) -> String {
        let was_alias = |path: &String| {
            self.former
                .get(path)
                .and_then(|&old| self.other.definition(old))
                .is_some_and(|old| old.kind() == TYPE_ALIAS)
        };
        let through_alias = || {
            let names_it = |user| {
                let target = self.side.definition(user).and_then(|alias| self.renamed(alias));
                target.is_some_and(|target| key(target) == key(item))
            };
            let aliases = self.users.get(&item.symbol())?.iter().filter(|(user, _)| names_it(*user));
            aliases.map(|(_, path)| path).min_by_key(|path| was_alias(path))
        };
        // A type and its alias may have traded names.
        let path = match self.paths.get(&key(item)) {
            Some(own) if was_alias(own) => through_alias().filter(|path| !was_alias(path)).or(Some(own)),
            own => own.or_else(through_alias),
        };
        format!("{IN_TREE}{}", path.map_or(item.text(), String::as_str))
    }

    /// The public types that go by an identity.
    pub fn identified(&'a self, identity: &str) -> Vec<Definition<'a>> {
        let Some(wanted) = identity.strip_prefix(IN_TREE) else { return Vec::new() };
        let keys = self.paths.iter().filter(|(_, path)| *path == wanted);
        keys.flat_map(|((node, name), _)| self.declarations(&Use { node: *node, reach: Reach::Exact }, name)).collect()
    }

    /// The type that an alias is only another name for.
    pub fn renamed(&'a self, alias: Definition) -> Option<Definition<'a>> {
        let written = written_type(alias).filter(|_| alias.kind() == TYPE_ALIAS)?;
        let passed = arguments(written).map(|argument| argument.text());
        let target = *self.resolve(head(written)).first()?;
        let is_plain = passed.eq(parameters(alias).map(|(name, _)| name))
            && parameters(target).count() == parameters(alias).count();
        (is_plain && matches!(target.kind(), STRUCT | ENUM | UNION)).then_some(target)
    }

    pub fn is_promised(&self, item: Definition) -> bool {
        self.promised.contains(&key(item))
    }

    /// The impls of a type or trait, those in a macro's input and in a constant's value too.
    pub fn impls(&'a self, item: Definition<'a>) -> Vec<Definition<'a>> {
        self.impls_where(item, |_| true)
    }

    /// Likewise, but of the blocks that are symbols, only those whose titles pass a test. The rest need no parsing.
    pub fn impls_where(&'a self, item: Definition<'a>, is_wanted: impl Fn(&str) -> bool) -> Vec<Definition<'a>> {
        let mut holders = self.attached(item);
        holders.retain(|node| {
            let links = self.side.graph.sources.links(node.file);
            links.symbol(node.symbol).item != Symbol::Block || is_wanted(links.name(node.symbol))
        });
        holders.extend(self.inputs.contains_key(&item.symbol()).then(|| item.symbol()));
        let holders = holders.into_iter().filter_map(|node| self.side.definition(node));
        let blocks = holders.flat_map(|holder| match holder.kind() {
            IMPL => vec![holder],
            MACRO_ITEM if let Some(input) = self.parsed_input(holder.symbol()) => {
                input.impls.iter().map(|&block| holder.reparsed(&input.file).at(block)).collect()
            }
            GLOBAL | MACRO_ITEM => holder.subtree().filter(|part| part.kind() == IMPL).collect(),
            _ => Vec::new(),
        });
        let is_hidden = |outer: Definition| self.hidden.get_or(place(outer), || attributes::is_hidden(outer));
        blocks.filter(|&block| !block.outward().any(is_hidden)).collect()
    }

    /// The blocks and calls that may hold impls for a type or trait, less those of tests and other programs.
    pub fn attached(&self, item: Definition) -> Vec<Node> {
        let graph = self.side.graph;
        let is_in_library = |node: &Node| {
            let roots = graph.roots(node.file);
            roots.is_empty()
                || roots
                    .iter()
                    .any(|root| self.libraries.contains(root) || graph.roots(item.symbol().file).contains(root))
        };
        let is_loaded = |node: &Node| !self.unloaded.contains(&node.file);
        graph.attached(item.symbol()).iter().copied().filter(is_loaded).filter(is_in_library).collect()
    }

    /// Whether clients can name a declaration in both versions, so that it reports its own changes.
    pub fn is_kept(&self, item: Definition) -> bool {
        self.is_promised(item) && self.paths.contains_key(&key(item))
    }

    /// Has a type that clients cannot name compared in its own right.
    pub fn add_unnamed(&self, item: Definition) {
        self.unnamed.lock().expect("no rule panics").insert(key(item));
    }

    /// Notes that clients are handed a type, which matters if they cannot name it.
    pub fn hand_out(&self, item: Definition) {
        if item.is_public() && item.kind() != TYPE_ALIAS && !self.is_promised(item) && !attributes::is_hidden(item) {
            self.add_unnamed(item);
        }
    }

    /// The types that were handed out so far and that clients cannot name.
    pub fn unnamed_types(&'a self) -> BTreeMap<String, Vec<Item<'a>>> {
        let mut types: BTreeMap<String, Vec<Item>> = BTreeMap::new();
        for (node, name) in self.unnamed.lock().expect("no rule panics").iter() {
            let found = self.declarations(&Use { node: *node, reach: Reach::Exact }, name);
            types.entry(name.clone()).or_default().extend(
                found
                    .into_iter()
                    .map(|item| {
                        Some(item)
                            .filter(|it| it.kind() == MACRO_RULES)
                            .and_then(|it| self.as_alias(it))
                            .unwrap_or(item)
                    })
                    .map(|item| Scope::new(self).item(item)),
            );
        }
        types
    }
}

/// An item that moves to another crate is reported once, and not in each signature that names it.
fn adopted(exports: &[Export], other_version: &[Export]) -> HashMap<String, String> {
    let declared = other_version.iter().filter(|export| export.terms.outside.is_none() && !export.meaning.is_empty());
    let declared: HashSet<_> = declared.map(|export| (&export.module, &export.name)).collect();
    let mut adopted = HashMap::default();
    for export in exports.iter().filter(|export| declared.contains(&(&export.module, &export.name))) {
        // A path through the crate itself gives the bare name.
        for name in export.terms.outside.iter().flat_map(|outside| [outside, &export.name]) {
            adopted.entry(name.clone()).or_insert_with(|| format!("{IN_TREE}{}", public_path(export)));
        }
    }
    adopted
}

/// A file that neither version is seen to load may be loaded unseen, and so counts in both.
fn unloaded(own: &Graph, other: &Graph) -> HashSet<FileId> {
    let [here, there] = [own, other].map(|graph| {
        let mut pending: Vec<FileId> = graph.sources.ids().filter(|&file| graph.roots(file).contains(&file)).collect();
        let mut loaded = HashSet::from_iter(pending.iter().copied());
        while let Some(file) = pending.pop() {
            pending.extend(graph.loads(file).iter().filter(|&&next| loaded.insert(next)));
        }
        loaded
    });
    let twins = there.into_iter().filter_map(|file| own.sources.find(other.sources.path(file)));
    twins.filter(|file| !here.contains(file)).collect()
}

fn enablers(exports: &[Export]) -> HashMap<String, Vec<String>> {
    let option = |feature: &str| format!("feature={feature:?}");
    let mut enablers: HashMap<String, Vec<String>> = HashMap::default();
    for (feature, enabled) in exports.iter().filter_map(|export| export.name.split_once(" enables ")) {
        enablers.entry(option(enabled)).or_default().push(option(feature));
    }
    enablers
}

fn public_path(export: &Export) -> String {
    format!("{}::{}", export.module, export.name)
}

pub fn place(node: Definition) -> Place {
    (std::ptr::from_ref(node.file).addr(), node.node)
}

pub fn key(item: Definition) -> Key {
    (item.symbol(), item.text().to_owned())
}

fn last(name: &str) -> &str {
    name.rsplit(['.', ':']).next().unwrap_or(name)
}
