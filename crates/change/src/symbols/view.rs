//! One version of a file, as symbols and hashed subtrees.
//!
//! These hashes are short and only find the lines to show. Whether a file changed is decided by its tiers.

use std::hash::{BuildHasher, Hash, Hasher};

use canontra_engine::{Digest, Item};
use canontra_identity::{SymbolId, SymbolTiers};
use canontra_ir::{Api, Marks, Node, Role, Span, Text, Tree};
use foldhash::HashMap;
use foldhash::quality::FixedState;

use crate::Line;
use crate::parsed::Parsed;

const HASHER: FixedState = FixedState::with_seed(0);

/// Of a longer line, only this many characters round the change are shown.
const MOST_COLUMNS: usize = 200;

pub(crate) struct View {
    pub path: String,
    pub file: Parsed,
    /// The file itself, then its symbols, in the order of the tree.
    pub(super) symbols: Vec<Symbol>,
    /// By node. A local's name and number are left out, so that a new local disturbs nothing.
    pub(super) hashes: Vec<u64>,
    /// By node: the binding, if it is a local.
    pub(super) locals: Vec<Option<u32>>,
    /// Whether it passes on every name of some module.
    pub(super) has_public_glob: bool,
}

pub(super) struct Symbol {
    pub name: String,
    pub item: Item,
    pub node: Node,
    pub parent: usize,
    pub public: bool,
    pub has_members: bool,
    pub line: u32,
    pub digest: Digest,
    pub tiers: SymbolTiers,
}

impl Symbol {
    /// The last part of its name.
    pub fn own_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }
}

impl View {
    pub fn new(path: String, f0: Digest, mut file: Parsed) -> View {
        let bindings = file.analysis.bindings();
        let locals =
            file.tree().subtree(Node::ROOT).map(|node| bindings.renamed(node).map(|id| id.index() as u32)).collect();
        let tiers = file.analysis.symbol_tiers();
        let outline = file.analysis.outline();
        let symbols = std::iter::once(SymbolId::FILE).chain(outline.symbols()).zip(tiers).map(|(id, tiers)| {
            let entry = outline.symbol(id);
            Symbol {
                name: String::from_utf8_lossy(outline.name(id)).into_owned(),
                item: entry.item,
                node: entry.node,
                parent: entry.parent.index(),
                public: entry.public,
                has_members: id.index() + 1 < outline.count() && outline.symbol(SymbolId(id.0 + 1)).parent == id,
                line: file.line(entry.node),
                // The file's own code has no digest apart from its symbols, so it is always looked into.
                digest: if id == SymbolId::FILE { f0 } else { file.analysis.digest(id) },
                tiers,
            }
        });
        let is_export = |_, role: &Role| role.api == Api::Declares(Item::Export);
        let has_public_glob = file.tree().nodes_where(is_export).any(|export| file.word(export).ends_with('*'));
        let mut view = View { path, symbols: symbols.collect(), file, hashes: Vec::new(), locals, has_public_glob };
        view.hashes = view.hash_subtrees();
        view
    }

    pub fn line_count(&self) -> u32 {
        self.tree().line(self.file.text.len().saturating_sub(1) as u32)
    }

    pub(super) fn tree(&self) -> &Tree {
        self.file.tree()
    }

    fn hash_subtrees(&self) -> Vec<u64> {
        let mut hashes = vec![0; self.tree().count()];
        for node in (0..hashes.len() as u32).rev().map(Node) {
            let mut hasher = HASHER.build_hasher();
            self.head(node).hash(&mut hasher);
            self.children(node).for_each(|child| hasher.write_u64(hashes[child.index()]));
            hashes[node.index()] = hasher.finish();
        }
        hashes
    }

    /// What a node is, apart from its children.
    pub(super) fn head(&self, node: Node) -> (u8, &[u8], u32, u16) {
        let tree = self.tree();
        let text = if self.locals[node.index()].is_some() { &[] } else { tree.bytes(node) };
        (tree.kind(node).0, text, tree.bits(node), (tree.marks(node) - Marks::HINTS).bits())
    }

    /// A node's children, less facts: those only follow from other code.
    pub(super) fn children(&self, node: Node) -> impl Iterator<Item = Node> {
        self.tree().children(node).filter(|&child| self.tree().role(child).api != Api::Fact)
    }

    /// The symbol that a node is, if it is one.
    pub(super) fn symbol_at(&self, node: Node) -> Option<usize> {
        let declares = matches!(self.tree().role(node).api, Api::Declares(_));
        declares.then(|| self.symbols.binary_search_by_key(&node, |symbol| symbol.node).ok()).flatten()
    }

    /// A hash of a symbol with its members, whatever it is called and whoever can see it.
    pub(super) fn nameless_hash(&self, symbol: &Symbol) -> u64 {
        let mut hasher = HASHER.build_hasher();
        let mut numbers: HashMap<u32, usize> = HashMap::default();
        let bindings = self.file.analysis.bindings();
        for node in self.tree().subtree(symbol.node) {
            let (kind, text, bits, _) = self.head(node);
            let is_own = node == symbol.node || text == symbol.own_name().as_bytes();
            // A public function's parameters keep their names, and a private one's do not.
            let inner =
                bindings.of(node).filter(|&id| bindings[id].is_inner() && !self.tree().has(node, Marks::KEYWORD));
            let count = numbers.len();
            let number = inner.map(|id| *numbers.entry(id.index() as u32).or_insert(count));
            let text = if is_own || number.is_some() { &[] } else { text };
            (kind, text, bits, number, self.tree().end(node).0 - node.0).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// The lines that some nodes stand on, apart from their children.
    pub(super) fn lines(&self, nodes: &[Node]) -> Vec<Line> {
        let (tree, text) = (self.tree(), &self.file.text);
        let mut places: Vec<(u32, usize)> = Vec::new();
        for &node in nodes {
            let Span { start, .. } = self.own_span(node);
            let breaks = self
                .file
                .slice(self.own_span(node))
                .trim_end()
                .match_indices('\n')
                .map(|(at, _)| start as usize + at + 1);
            places.extend((tree.line(start)..).zip(std::iter::once(start as usize).chain(breaks)));
        }
        places.sort_unstable();
        places.dedup_by_key(|&mut (line, _)| line);
        let show = |(line, at): (u32, usize)| {
            let at = text.floor_char_boundary(at);
            let start = text[..at]
                .char_indices()
                .rev()
                .take(MOST_COLUMNS / 2)
                .take_while(|&(_, c)| c != '\n')
                .last()
                .map_or(at, |(start, _)| start);
            let shown: String = text[start..].chars().take(MOST_COLUMNS).take_while(|&c| c != '\n').collect();
            let cut = |is_whole: bool| if is_whole { "" } else { "…" };
            let (before, after) = (text[..start].chars().next_back(), text[start + shown.len()..].chars().next());
            let text = format!(
                "{}{}{}",
                cut(before.is_none_or(|c| c == '\n')),
                shown.trim_end(),
                cut(after.is_none_or(|c| c == '\n'))
            );
            Line { line, text }
        };
        places.into_iter().map(show).collect()
    }

    /// All of a literal or a name. Of any other node, the point where its own first token is.
    fn own_span(&self, node: Node) -> Span {
        let (tree, span) = (self.tree(), self.tree().span(node));
        let is_declaration = matches!(tree.role(node).api, Api::Declares(_));
        let first = tree.children(node).map(|child| tree.span(child)).min_by_key(|inner| inner.start);
        let at = match first {
            None if tree.text(node) != Text::EMPTY && !is_declaration => return span,
            // An operator or a member follows its first operand.
            Some(first)
                if first.end < span.end
                    && self
                        .file
                        .slice(Span::new(span.start, first.start))
                        .trim_matches(['(', ' ', '\n', '\t'])
                        .is_empty() =>
            {
                let rest = self.file.slice(Span::new(first.end, span.end));
                span.end - rest.trim_start_matches([')', ' ', '\n', '\t']).len().max(1) as u32
            }
            _ => span.start,
        };
        Span::new(at, at)
    }
}
