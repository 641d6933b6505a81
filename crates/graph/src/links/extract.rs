//! Reads a file's links off its tree, by roles alone. Its ecosystem adds what roles cannot say.

use std::ops::Range;

use canontra_engine::{Analyzed, Dialect, Item};
use canontra_identity::{BindingId, Bindings, Outline, PartHasher, SymbolId};
use canontra_ir::{Access, Api, Class, Interner, Link, Marks, Name, Node, Role, Space, Text, Tree};
use foldhash::HashMap;

use super::flows::Flows;
use super::hints::{self, Loading};
use super::{
    Call, Definition, FILE, Fact, Import, Links, Meaning, Mention, Path, PathIndex, Scope, Starts, Symbol, SymbolIndex,
    Word,
};
use crate::ecosystems;

/// A longer path is cut short, which only makes it less exact.
const MOST_MEMBERS: usize = 16;

/// Extracts the links of one file at a time, and reuses its memory.
#[derive(Debug, Default)]
pub struct Extractor {
    words: Interner,
    /// By text of the tree.
    word_of_text: Vec<Option<Word>>,
    path_indices: HashMap<Path, PathIndex>,
    /// By binding.
    roots: Vec<Root>,
    /// Nodes that an ecosystem has already accounted for.
    settled: Vec<Node>,
    /// Mentions in code that count as part of a signature.
    shown: Vec<(SymbolIndex, PathIndex)>,
    flows: Flows,
    hasher: PartHasher,
    skips_hints: bool,
}

/// The path that a binding's name starts.
#[derive(Clone, Copy, Debug, Default)]
enum Root {
    #[default]
    NotYetKnown,
    /// It is an ordinary local.
    None,
    Path(PathIndex),
}

impl Extractor {
    /// One that leaves out hints, outlines and loading. Its links cannot select tests.
    pub fn without_hints() -> Extractor {
        Extractor { skips_hints: true, ..Extractor::default() }
    }

    /// The links of a file that has just been analysed.
    pub fn extract(&mut self, file: Analyzed<'_>, dialect: Dialect) -> Links {
        let analysis = file.analysis();
        let (tree, outline, bindings) = (analysis.tree(), analysis.outline(), analysis.bindings());
        self.words.clear();
        self.word_of_text.clear();
        self.word_of_text.resize(tree.texts.count(), None);
        self.path_indices.clear();
        self.roots.clear();
        self.roots.resize(bindings.all().len(), Root::NotYetKnown);
        self.settled.clear();
        self.shown.clear();
        self.flows.restart(outline, bindings);

        let mut hasher = std::mem::take(&mut self.hasher);
        let links = Links { word_ends: vec![0], ..Links::default() };
        let mut extraction = Extraction {
            tree,
            outline,
            bindings,
            links,
            import_nodes: Vec::new(),
            body: Node::ROOT..tree.end(Node::ROOT),
            buffers: self,
        };
        let star = extraction.word(b"*");
        debug_assert_eq!(star, Word::STAR);
        extraction.symbols(file);
        extraction.imports();
        ecosystems::describe(dialect, &mut extraction);
        extraction.names();
        if !extraction.buffers.skips_hints {
            hints::add(dialect, &mut extraction, &mut hasher);
        }
        extraction.buffers.hasher = hasher;
        extraction.finish()
    }
}

/// The links of one file, while they are being read.
pub(crate) struct Extraction<'a> {
    pub tree: &'a Tree,
    pub outline: &'a Outline,
    pub bindings: &'a Bindings,
    pub links: Links,
    /// By import: its `Imported` node, or its `Import` node if it has none.
    pub import_nodes: Vec<Node>,
    /// The last body or initializer that the walk entered.
    body: Range<Node>,
    buffers: &'a mut Extractor,
}

impl Extraction<'_> {
    /// The word for some bytes.
    pub fn word(&mut self, bytes: &[u8]) -> Word {
        let index = self.buffers.words.intern(bytes).index();
        if index == self.links.word_ends.len() {
            match str::from_utf8(bytes) {
                Ok(text) => self.links.text.push_str(text),
                Err(_) => self.links.text.push_str(&String::from_utf8_lossy(bytes)),
            }
            self.links.word_ends.push(self.links.text.len() as u32);
        }
        Word(index as u32)
    }

    /// The word for a node's text.
    #[inline]
    pub fn word_of(&mut self, node: Node) -> Word {
        self.word_of_text(self.tree.text(node))
    }

    #[inline]
    fn word_of_text(&mut self, text: Text) -> Word {
        self.buffers.word_of_text[text.index()].unwrap_or_else(|| {
            let word = self.word(self.tree.texts.get(text));
            self.buffers.word_of_text[text.index()] = Some(word);
            word
        })
    }

    /// The innermost symbol round a node.
    pub fn owner(&self, node: Node) -> SymbolIndex {
        self.outline.owner(node).0
    }

    /// The index of a path, which is added if it is new.
    #[inline]
    pub fn path(&mut self, path: Path) -> PathIndex {
        *self.buffers.path_indices.entry(path).or_insert_with(|| {
            self.links.paths.push(path);
            self.links.paths.len() as PathIndex - 1
        })
    }

    pub fn define(&mut self, scope: Scope, name: Word, meaning: Meaning) {
        self.links.definitions.push(Definition { scope, name, meaning });
    }

    /// Says that the name which a node declares stands for a path, in a function too.
    pub fn alias(&mut self, name: Node, path: PathIndex) {
        let Some(id) = self.bindings.of(name) else { return };
        let (scope, word) = (self.scope_of(id), self.word_of(name));
        self.define(scope, word, Meaning::Path(path));
        self.buffers.roots[id.index()] = Root::Path(self.path(Path::Name(scope, word)));
        self.settle(name);
    }

    /// Says that a name or import is accounted for, so that it is no definition and no mention.
    pub fn settle(&mut self, node: Node) {
        self.buffers.settled.push(node);
    }

    /// Says that the mention of a path at a node is part of its symbol's signature, though it stands in code.
    pub fn show(&mut self, node: Node, path: PathIndex) {
        self.buffers.shown.push((self.owner(node), path));
    }

    pub fn mention(&mut self, node: Node, path: PathIndex) {
        self.links.mentions.push(Mention { symbol: self.owner(node), path, writes: false, in_signature: false });
    }

    pub fn fact(&mut self, symbol: SymbolIndex, key: u8, value: &[u8]) {
        let value = self.word(value);
        self.links.facts.push(Fact { symbol, key, value });
    }

    fn symbols(&mut self, file: Analyzed<'_>) {
        for id in std::iter::once(SymbolId::FILE).chain(self.outline.symbols()) {
            let entry = self.outline.symbol(id);
            let symbol = Symbol {
                name: self.word(self.outline.name(id)),
                parent: entry.parent.0,
                item: entry.item,
                public: entry.public,
                line: self.tree.line(self.tree.span(entry.node).start),
                digest: if id == SymbolId::FILE { file.fingerprints.f1 } else { file.analysis().digest(id) },
                outline: None,
                loading: Loading::Inert,
            };
            self.links.symbols.push(symbol);
            // A member may have no binding. A top-level name is defined by its own.
            if entry.parent != SymbolId::FILE && entry.item != Item::Block {
                let name = self.word_of(entry.node);
                self.define(Scope::Symbol(entry.parent.0), name, Meaning::Symbol(id.0));
            }
        }
    }

    fn imports(&mut self) {
        let tree = self.tree;
        for &(import, SymbolId(symbol)) in &self.outline.imports {
            let mut names = tree.children(import).filter(|&child| tree.role(child).link == Link::Imported).peekable();
            let whole = names.peek().is_none().then_some(import);
            for node in names.chain(whole) {
                let declares = |&child: &Node| tree.role(child).name.is_some_and(|name| name.binds.is_some());
                let alias = tree.children(node).find(declares);
                let entry = Import {
                    symbol,
                    module: self.word_of(import),
                    name: (node != import).then(|| self.word_of(node)),
                    alias: alias.map(|alias| self.word_of(alias)).unwrap_or_default(),
                };
                if let Some(alias) = alias {
                    let path = self.path(Path::Import(self.links.imports.len() as u32));
                    self.alias(alias, path);
                    // A name that only `global` declares means the function that assigns it.
                    if symbol != FILE && self.bindings.of(alias).is_none() {
                        self.mention(alias, path);
                    }
                }
                self.links.imports.push(entry);
                self.import_nodes.push(node);
            }
        }
    }

    /// Finds the definitions, mentions and calls.
    fn names(&mut self) {
        let (tree, outline) = (self.tree, self.outline);
        let mut settled = std::mem::take(&mut self.buffers.settled);
        settled.sort_unstable_by(|a, b| b.cmp(a));
        let matters = |_, role: &Role| role.name.is_some() || role.link == Link::This || role.api == Api::Body;
        for node in tree.nodes_marked_or(Marks::INTERNAL, matters) {
            let role = tree.role(node);
            let is_body = role.api == Api::Body || tree.has(node, Marks::INTERNAL);
            let owner = outline.owner(node);
            // A member has a signature of its own, even under an `if`.
            if self.body.start <= outline.symbol(owner).node {
                self.body = Range::default();
            }
            if is_body && !self.body.contains(&node) {
                self.body = node..tree.end(node);
            }
            while settled.pop_if(|last| *last < node).is_some() {}
            match role.name {
                _ if settled.last() == Some(&node) => {}
                Some(name) if name.binds.is_some() => self.declaration(node, name, owner.0),
                Some(name) if name.space == Space::LABEL => {}
                None if role.link != Link::This => {}
                _ => self.reference(node, owner.0),
            }
        }
        self.buffers.settled = settled;
    }

    fn declaration(&mut self, node: Node, name: Name, owner: SymbolIndex) {
        let id = self.bindings.of(node);
        if id.is_some_and(|id| self.bindings[id].is_inner()) {
            return;
        }
        let (scope, word) = (id.map_or(Scope::Symbol(FILE), |id| self.scope_of(id)), self.word_of(node));
        let holder = self.links.symbol(owner);
        let is_own_name = owner != FILE && scope == Scope::Symbol(holder.parent) && !self.is_in_function(node, owner);
        // A name that only `global` declares is defined by whichever function assigns it.
        if is_own_name || id.is_none() || scope == Scope::Symbol(owner) {
            self.define(scope, word, if is_own_name { Meaning::Symbol(owner) } else { Meaning::Within(owner) });
        }
        if !is_own_name && matches!(name.access, Access::Write | Access::Update) && scope != Scope::Symbol(owner) {
            let path = self.path(Path::Name(scope, word));
            self.links.mentions.push(Mention { symbol: owner, path, writes: true, in_signature: false });
        }
    }

    /// Whether a node stands in the body of a function of its symbol.
    fn is_in_function(&self, node: Node, owner: SymbolIndex) -> bool {
        let symbol = self.outline.symbol(SymbolId(owner)).node;
        let mut outward = std::iter::successors(Some(node), |&inner| (inner > symbol).then(|| self.tree.parent(inner)));
        outward.any(|outer| self.tree.role(outer).api == Api::Body)
    }

    fn scope_of(&self, id: BindingId) -> Scope {
        let binding = &self.bindings[id];
        if binding.is_inner() { Scope::Binding(id.index() as u32) } else { Scope::Symbol(self.owner(binding.scope)) }
    }

    #[inline]
    fn reference(&mut self, node: Node, owner: SymbolIndex) {
        let binding = self.bindings.of(node).map(|id| &self.bindings[id]);
        if binding.map_or(self.tree.role(node).name.is_none(), |binding| binding.receiver) {
            // What else is taken from a receiver is its own data.
            let end = self.end_of_path(node);
            if end != node && self.callee_of(end).is_some() {
                let parent = self.links.symbol(owner).parent;
                let is_member =
                    self.links.symbol(owner).item != Item::Class && self.links.symbol(parent).item != Item::Module;
                let root = self.path(Path::Receiver(if is_member { parent } else { owner }));
                self.follow(node, root, owner);
            }
        } else if let Some(root) = self.root(node, owner) {
            self.follow(node, root, owner);
        }
    }

    /// The path that a name starts, unless it is an ordinary local.
    #[inline]
    pub fn root(&mut self, name: Node, owner: SymbolIndex) -> Option<PathIndex> {
        let Some(id) = self.bindings.of(name) else {
            let path = Path::Name(Scope::Symbol(self.links.module_of(owner)), self.word_of(name));
            return Some(self.path(path));
        };
        if let Root::NotYetKnown = self.buffers.roots[id.index()] {
            let binding = &self.bindings[id];
            // A class that a block or its own scope declares may still be a symbol.
            let is_symbol =
                binding.class == Class::Item && binding.function == Node::ROOT && binding.symbol != SymbolId::FILE;
            self.buffers.roots[id.index()] = if binding.is_inner() && !is_symbol {
                Root::None
            } else {
                let (scope, word) = (self.scope_of(id), self.word_of(name));
                if binding.is_inner() {
                    self.define(scope, word, Meaning::Symbol(binding.symbol.0));
                }
                Root::Path(self.path(Path::Name(scope, word)))
            };
        }
        match self.buffers.roots[id.index()] {
            Root::Path(path) => Some(path),
            Root::None | Root::NotYetKnown => None,
        }
    }

    /// Records the mention of the whole path that starts at a node, and the call if it is called.
    pub fn follow(&mut self, node: Node, root: PathIndex, owner: SymbolIndex) {
        let (end, path) = self.extend(node, root);
        let writes = end == node
            && self.tree.role(node).name.is_some_and(|name| matches!(name.access, Access::Write | Access::Update));
        self.links.mentions.push(Mention { symbol: owner, path, writes, in_signature: !self.body.contains(&node) });
        if let Some(call) = self.callee_of(end) {
            let mut flows = std::mem::take(&mut self.buffers.flows);
            let flow = self.word(flows.describe(self.tree, self.bindings, call));
            self.buffers.flows = flows;
            self.links.calls.push(Call { symbol: owner, path, flow });
        }
    }

    /// The whole path that starts at a node, and the node that it ends at.
    #[inline]
    pub fn extend(&mut self, mut node: Node, mut path: PathIndex) -> (Node, PathIndex) {
        let end = self.end_of_path(node);
        while node != end {
            node = self.tree.parent(node);
            if self.tree.role(node).link == Link::Member {
                let member = self.word_of(node);
                path = self.path(Path::Member(path, member));
            }
        }
        (end, path)
    }

    /// The outermost node of the path that starts at a node.
    #[inline]
    fn end_of_path(&self, mut node: Node) -> Node {
        for _ in 0..MOST_MEMBERS {
            let parent = self.tree.parent(node);
            if parent.next() != node || !matches!(self.tree.role(parent).link, Link::Member | Link::Through) {
                break;
            }
            node = parent;
        }
        node
    }

    /// The call that a node is the callee of.
    #[inline]
    fn callee_of(&self, node: Node) -> Option<Node> {
        Some(self.tree.parent(node)).filter(|&call| call.next() == node && self.tree.role(call).link == Link::Call)
    }

    fn finish(self) -> Links {
        let mut links = self.links;
        let mut definitions = std::mem::take(&mut links.definitions);
        definitions
            .sort_unstable_by_key(|definition| (definition.scope, links.word(definition.name), definition.meaning));
        definitions.dedup_by_key(|definition| (definition.scope, definition.name, definition.meaning));
        links.definitions = definitions;
        // One integer is compared much sooner than four fields are.
        links.mentions.sort_unstable_by_key(|&Mention { symbol, path, writes, in_signature }| {
            u128::from(symbol) << 64 | u128::from(path) << 2 | u128::from(writes) << 1 | u128::from(in_signature)
        });
        links.mentions.dedup();
        for &(symbol, path) in &self.buffers.shown {
            let shown = Mention { symbol, path, writes: false, in_signature: true };
            if let Err(place @ 1..) = links.mentions.binary_search(&shown)
                && links.mentions[place - 1] == (Mention { in_signature: false, ..shown })
            {
                links.mentions[place - 1] = shown;
            }
        }
        links.mentions.shrink_to_fit();
        links.calls.sort_by_key(|call| call.symbol);
        let starts = |symbol| Starts {
            mentions: links.mentions.partition_point(|mention| mention.symbol < symbol) as u32,
            hints: links.hints.partition_point(|hint| hint.symbol < symbol) as u32,
        };
        links.starts = (0..=links.symbols.len() as SymbolIndex).map(starts).collect();
        links
    }
}
