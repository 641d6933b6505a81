//! One version's declarations: which of them clients can name, and what a path means.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, OnceLock};

use canontra_engine::Item as Symbol;
use canontra_graph::{Export, FileId, Node, Reach, Use};
use canontra_lang_rust::kinds::*;
use foldhash::{HashMap, HashSet};

use super::scope::{Item, Scope};
use super::syntax::{ancestors, arguments, head, parameters, written_path, written_type};
use super::{attributes, macros};
use crate::compat::side::{Definition, Side};
use crate::parsed::Parsed;

/// Starts the identity of a type or trait of the tree.
pub const IN_TREE: char = '#';

/// Of the meanings that a path has under different configurations, so many are looked at.
const MOST_MEANINGS: usize = 4;

/// A symbol and the name of a declaration in it. A macro's call may hold many.
type Key = (Node, String);

/// A macro's input as a file, and its items by name.
struct Input {
    file: Parsed,
    items: HashMap<String, Vec<canontra_ir::Node>>,
}

pub struct Api<'a> {
    pub side: &'a Side<'a>,
    /// By a feature's `cfg` option: those of the features that turn it on.
    pub enablers: HashMap<String, Vec<String>>,
    /// The declarations that clients can name.
    promised: HashSet<Key>,
    /// A public path that a declaration has in both versions.
    paths: HashMap<Key, String>,
    /// By the name of something outside the tree: the identity of what the other version declares under its public path.
    pub adopted: HashMap<String, String>,
    /// The public names in C's style, such as `pid_t`, that have a definition for each of many platforms. Each goes
    /// by its name in a signature, and reports its own changes.
    pub platform_aliases: HashSet<String>,
    /// By type: the public types that mention it, each with a path in both versions. Some are aliases of it.
    users: HashMap<Node, Vec<(Node, String)>>,
    /// By macro call: its input, if that reads as items.
    inputs: HashMap<Node, OnceLock<Option<Box<Input>>>>,
    /// By file: the `mod` lines that load it.
    module_lines: HashMap<FileId, Vec<Node>>,
    unnamed: Mutex<BTreeSet<Key>>,
    /// By the address of a tree and a node of it: whether that is hidden. A file has many children to search.
    hidden: Mutex<HashMap<(usize, canontra_ir::Node), bool>>,
    /// By the address of a long list of meanings: the first that are types.
    narrowed: Mutex<HashMap<usize, Vec<Use>>>,
}

impl<'a> Api<'a> {
    pub fn new(side: &'a Side<'a>, exports: &[Export], other_version: &[Export]) -> Api<'a> {
        let (graph, sources) = (side.graph, side.graph.sources);
        let (promised, paths, users, inputs, module_lines, unnamed, narrowed) = Default::default();
        // Both versions are judged by the features that clients will now get.
        let enablers = enablers(if side.is_old { other_version } else { exports });
        let adopted = adopted(exports, other_version);
        let varies = |export: &&Export| export.meaning.len() > MOST_MEANINGS && export.name.ends_with("_t");
        let platform_aliases = exports.iter().chain(other_version).filter(varies).map(|it| it.name.clone()).collect();
        let mut api = Api {
            hidden: Mutex::default(),
            platform_aliases,
            side,
            enablers,
            promised,
            paths,
            adopted,
            users,
            inputs,
            module_lines,
            unnamed,
            narrowed,
        };
        let others: HashSet<_> = other_version.iter().map(|export| (&export.module, &export.name)).collect();
        for (export, used) in exports.iter().flat_map(|export| export.meaning.iter().map(move |used| (export, used))) {
            let (links, node) = (sources.links(used.node.file), used.node);
            let key = (
                node,
                last(if used.reach == Reach::Exact { links.name(node.symbol) } else { &export.name }).to_owned(),
            );
            api.promised.extend(export.is_promised.then(|| key.clone()));
            if !others.contains(&(&export.module, &export.name)) || api.paths.contains_key(&key) {
                continue;
            }
            let path = format!("{}::{}", export.module, export.name);
            for mention in
                links.mentions_of(node.symbol).iter().filter(|_| links.symbol(node.symbol).item == Symbol::Type)
            {
                for target in graph.meaning(node.file, mention.path) {
                    api.users.entry(target.node).or_default().push((node, path.clone()));
                }
            }
            api.paths.insert(key, path);
        }
        for node in graph.nodes().filter(|node| sources.language(node.file) == Some("rust")) {
            let (links, name) = (sources.links(node.file), sources.links(node.file).name(node.symbol));
            match links.symbol(node.symbol).item {
                Symbol::Macro if name.ends_with('!') => _ = api.inputs.insert(node, OnceLock::new()),
                Symbol::Module if links.members(node.symbol).next().is_none() => {
                    let stem =
                        |file| sources.path(file).trim_end_matches(".rs").trim_end_matches("/mod").rsplit('/').next();
                    for &file in graph.loads(node.file).iter().filter(|&&file| stem(file) == Some(last(name))) {
                        api.module_lines.entry(file).or_default().push(node);
                    }
                }
                _ => {}
            }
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

    fn declarations(&'a self, used: &Use, name: &str) -> Vec<Definition<'a>> {
        let Some(symbol) = self.side.definition(used.node) else { return Vec::new() };
        match (used.reach, symbol.kind()) {
            (_, MACRO_ITEM) => {
                let Some(input) = self.parsed_input(used.node) else { return Vec::new() };
                let nodes = input.items.get(name).into_iter().flatten();
                nodes.map(|&node| symbol.reparsed(&input.file).at(node)).collect()
            }
            (Reach::Exact, _) => vec![symbol],
            (_, MODULE) if symbol.text() == name => vec![symbol],
            _ => Vec::new(),
        }
    }

    /// The root of the items that a macro's call is given, if they parse.
    pub fn input(&'a self, call: Definition<'a>) -> Option<Definition<'a>> {
        let is_symbol = |symbol: Definition| std::ptr::eq(symbol.file, call.file) && symbol.node == call.node;
        let is_call = call.kind() == MACRO_ITEM && self.side.definition(call.symbol()).is_some_and(is_symbol);
        is_call.then(|| Some(call.reparsed(&self.parsed_input(call.symbol())?.file)))?
    }

    fn parsed_input(&'a self, symbol: Node) -> Option<&'a Input> {
        let parse = || {
            let call = self.side.definition(symbol)?;
            let file = macros::parse_input(call, self.side.graph.sources.dialect(symbol.file)?)?;
            let is_item = |item: &Definition| {
                matches!(item.kind(), FUNCTION | GLOBAL | STRUCT | ENUM | UNION | TRAIT | TYPE_ALIAS | MACRO_RULES)
                    && ancestors(*item).skip(1).all(|outer| !matches!(outer.kind(), IMPL | TRAIT | BODY))
            };
            let mut items: HashMap<String, Vec<_>> = HashMap::default();
            for item in call.reparsed(&file).subtree().filter(is_item) {
                items.entry(item.text().to_owned()).or_default().push(item.node);
            }
            Some(Box::new(Input { file, items }))
        };
        self.inputs.get(&symbol)?.get_or_init(parse).as_deref()
    }

    /// The types and traits of the tree that a path may mean.
    pub fn resolve(&'a self, path: Definition) -> Vec<Definition<'a>> {
        let Some(written) = written_path(path) else { return Vec::new() };
        let mut names: Vec<&str> = written.trim_start_matches(':').split("::").collect();
        let name = names[names.len() - 1];
        if written.starts_with(':') {
            names[0] = &written[..names[0].len() + 2];
        }
        let is_type = |item: &Definition| matches!(item.kind(), STRUCT | ENUM | UNION | TRAIT | TYPE_ALIAS);
        let types = |used: &Use| self.declarations(used, name).into_iter().filter(is_type);
        let meaning = self.side.graph.mentioned(path.symbol(), &names);
        if meaning.len() <= MOST_MEANINGS {
            return meaning.iter().flat_map(types).collect();
        }
        // In a crate that is made of macro calls, a name may come from any of thousands.
        let key = meaning.as_ptr().addr();
        let known = self.narrowed.lock().expect("no rule panics").get(&key).cloned();
        let narrowed = known.unwrap_or_else(|| {
            let found: Vec<Use> =
                meaning.iter().filter(|used| types(used).next().is_some()).take(MOST_MEANINGS).copied().collect();
            self.narrowed.lock().expect("no rule panics").insert(key, found.clone());
            found
        });
        narrowed.iter().flat_map(types).collect()
    }

    /// What a type or trait goes by in both versions, however it is moved, or renamed behind its public path.
    pub fn identity(&'a self, item: Definition) -> String {
        let through_alias = || {
            let is_alias = |user| {
                let target = self.side.definition(user).and_then(|alias| self.renamed(alias));
                target.is_some_and(|target| key(target) == key(item))
            };
            self.users.get(&item.symbol())?.iter().find(|(user, _)| is_alias(*user)).map(|(_, path)| path)
        };
        format!("{IN_TREE}{}", self.paths.get(&key(item)).or_else(through_alias).map_or(item.text(), String::as_str))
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
        let mut holders = self.side.graph.attached(item.symbol()).to_vec();
        holders.extend(self.inputs.contains_key(&item.symbol()).then(|| item.symbol()));
        let holders = holders.into_iter().filter_map(|node| self.side.definition(node));
        let blocks = holders.flat_map(|holder| match holder.kind() {
            IMPL => vec![holder],
            GLOBAL | MACRO_ITEM => {
                self.input(holder).unwrap_or(holder).subtree().filter(|part| part.kind() == IMPL).collect()
            }
            _ => Vec::new(),
        });
        let is_hidden = |outer: Definition| {
            let key = (std::ptr::from_ref(outer.file).addr(), outer.node);
            *self.hidden.lock().expect("no rule panics").entry(key).or_insert_with(|| attributes::is_hidden(outer))
        };
        blocks.filter(|&block| !ancestors(block).any(is_hidden)).collect()
    }

    /// The `mod` lines that load a file.
    pub fn module_lines(&'a self, file: FileId) -> impl Iterator<Item = Definition<'a>> {
        self.module_lines.get(&file).into_iter().flatten().filter_map(|&line| self.side.definition(line))
    }

    /// Notes that clients are handed a type, which matters if they cannot name it.
    pub fn hand_out(&self, item: Definition) {
        if item.is_public() && item.kind() != TYPE_ALIAS && !self.is_promised(item) && !attributes::is_hidden(item) {
            self.unnamed.lock().expect("no rule panics").insert(key(item));
        }
    }

    /// The types that were handed out so far and that clients cannot name.
    pub fn unnamed_types(&'a self) -> BTreeMap<String, Vec<Item<'a>>> {
        let mut types: BTreeMap<String, Vec<Item>> = BTreeMap::new();
        for (node, name) in self.unnamed.lock().expect("no rule panics").iter() {
            let found = self.declarations(&Use { node: *node, reach: Reach::Exact }, name);
            types.entry(name.clone()).or_default().extend(found.into_iter().map(|item| Scope::new(self).item(item)));
        }
        types
    }
}

/// An item that moves to another crate is reported once, and not in each signature that names it.
fn adopted(exports: &[Export], other_version: &[Export]) -> HashMap<String, String> {
    let declared = other_version.iter().filter(|export| !export.meaning.is_empty());
    let declared: HashSet<_> = declared.map(|export| (&export.module, &export.name)).collect();
    let mut adopted = HashMap::default();
    for export in exports.iter().filter(|export| declared.contains(&(&export.module, &export.name))) {
        // A path through the crate itself gives the bare name.
        for name in export.terms.outside.iter().flat_map(|outside| [outside, &export.name]) {
            adopted.entry(name.clone()).or_insert_with(|| format!("{IN_TREE}{}::{}", export.module, export.name));
        }
    }
    adopted
}

fn enablers(exports: &[Export]) -> HashMap<String, Vec<String>> {
    let option = |feature: &str| format!("feature={feature:?}");
    let mut enablers: HashMap<String, Vec<String>> = HashMap::default();
    for (feature, enabled) in exports.iter().filter_map(|export| export.name.split_once(" enables ")) {
        enablers.entry(option(enabled)).or_default().push(option(feature));
    }
    enablers
}

fn key(item: Definition) -> Key {
    (item.symbol(), item.text().to_owned())
}

fn last(name: &str) -> &str {
    name.rsplit(['.', ':']).next().unwrap_or(name)
}
