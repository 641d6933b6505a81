//! An index of the tree: its symbols, functions, calls and imports, each with the symbol that holds it.

use std::ops::Range;

use canontra_ir::{Api, Flow, Item, Link, Marks, Node, Role, Tree};

/// A symbol of an [`Outline`], in the order of the tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SymbolId(pub u32);

impl SymbolId {
    /// The file itself, which holds whatever no symbol does. Its name is empty.
    pub const FILE: SymbolId = SymbolId(0);

    /// The position, for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A declaration that stands outside every function.
#[derive(Debug)]
pub struct SymbolEntry {
    /// Its node.
    pub node: Node,
    /// What it declares.
    pub item: Item,
    /// The symbol that it is a member of.
    pub parent: SymbolId,
    /// Whether clients see it.
    pub public: bool,
    name: Range<usize>,
    /// The first symbol with this name, which stands for them all in graphs.
    first_namesake: SymbolId,
    /// That symbol's place in name order.
    rank: u32,
}

/// Where the things that the passes start from are.
#[derive(Debug, Default)]
pub struct Outline {
    symbols: Vec<SymbolEntry>,
    names: Vec<u8>,
    by_name: Vec<SymbolId>,
    /// By node: the innermost symbol that holds it.
    owners: Vec<SymbolId>,
    /// The root and every function, sorted by the name of their symbol.
    pub functions: Vec<(Node, SymbolId)>,
    /// Every call.
    pub calls: Vec<(Node, SymbolId)>,
    /// Every import.
    pub imports: Vec<(Node, SymbolId)>,
}

impl Outline {
    pub(crate) fn fill(&mut self, tree: &Tree) {
        self.symbols.clear();
        self.names.clear();
        self.owners.clear();
        self.owners.resize(tree.count(), SymbolId::FILE);
        self.functions.clear();
        self.calls.clear();
        self.imports.clear();
        self.add_symbol(tree, Node::ROOT, Item::Module, SymbolId::FILE);
        self.functions.push((Node::ROOT, SymbolId::FILE));

        let is_indexed = |role: &Role| {
            matches!(role.api, Api::Declares(_))
                || role.flow == Flow::Function
                || matches!(role.link, Link::Call | Link::Import)
        };
        let mut function_end = Node::ROOT;
        for node in tree.nodes_where(|_, role| is_indexed(role)).filter(|&node| node != Node::ROOT) {
            let (role, mut owner) = (tree.role(node), self.owner(node));
            if let Api::Declares(item) = role.api
                && item != Item::Export
                && node >= function_end
            {
                owner = self.add_symbol(tree, node, item, owner);
                self.owners[node.index()..tree.end(node).index()].fill(owner);
            }
            if role.flow == Flow::Function {
                self.functions.push((node, owner));
                function_end = function_end.max(tree.end(node));
            }
            match role.link {
                Link::Call => self.calls.push((node, owner)),
                Link::Import => self.imports.push((node, owner)),
                _ => {}
            }
        }
        self.sort_by_name();
    }

    fn add_symbol(&mut self, tree: &Tree, node: Node, item: Item, parent: SymbolId) -> SymbolId {
        let id = SymbolId(self.symbols.len() as u32);
        let start = self.names.len();
        let mut public = tree.has(node, Marks::PUBLIC);
        if parent != SymbolId::FILE {
            let outer = self.symbol(parent);
            public &= outer.public || outer.item.is_group();
            self.names.extend_from_within(outer.name.clone());
            if self.names.len() > start {
                self.names.push(b'.');
            }
        }
        if node != Node::ROOT {
            self.names.extend_from_slice(tree.bytes(node));
        }
        let name = start..self.names.len();
        self.symbols.push(SymbolEntry { node, item, parent, public, name, first_namesake: id, rank: 0 });
        id
    }

    fn sort_by_name(&mut self) {
        let Outline { symbols, names, by_name, functions, .. } = self;
        by_name.clear();
        by_name.extend((0..symbols.len() as u32).map(SymbolId));
        by_name.sort_by_key(|id| &names[symbols[id.index()].name.clone()]);
        for place in 1..by_name.len() {
            let (before, id) = (&symbols[by_name[place - 1].index()], by_name[place]);
            let same = names[before.name.clone()] == names[symbols[id.index()].name.clone()];
            let first = if same { (before.first_namesake, before.rank) } else { (id, place as u32) };
            (symbols[id.index()].first_namesake, symbols[id.index()].rank) = first;
        }
        functions.sort_by_key(|(_, owner)| symbols[owner.index()].rank);
    }

    /// Every symbol but the file, in the order of the tree.
    pub fn symbols(&self) -> impl Iterator<Item = SymbolId> + use<> {
        (1..self.symbols.len() as u32).map(SymbolId)
    }

    /// The number of symbols, the file included.
    pub fn count(&self) -> usize {
        self.symbols.len()
    }

    /// One symbol.
    pub fn symbol(&self, id: SymbolId) -> &SymbolEntry {
        &self.symbols[id.index()]
    }

    /// The innermost symbol that holds a node.
    #[inline]
    pub fn owner(&self, node: Node) -> SymbolId {
        self.owners[node.index()]
    }

    /// A symbol's qualified name.
    pub fn name(&self, id: SymbolId) -> &[u8] {
        &self.names[self.symbol(id).name.clone()]
    }

    /// A number that orders symbols by name, and is equal for namesakes.
    pub(crate) fn rank(&self, id: SymbolId) -> u32 {
        self.symbol(id).rank
    }

    /// The first symbol that has this one's name.
    pub(crate) fn first_namesake(&self, id: SymbolId) -> SymbolId {
        self.symbol(id).first_namesake
    }

    /// The first symbol with a qualified name.
    pub fn find(&self, name: &[u8]) -> Option<SymbolId> {
        let place = self.by_name.partition_point(|&id| self.name(id) < name);
        self.by_name.get(place).copied().filter(|&id| self.name(id) == name)
    }
}
