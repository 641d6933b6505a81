//! F_CG: which symbol calls what, and how often.
//!
//! A callee is a dotted path. One that starts at a symbol of the file, or at a method's receiver, is
//! written with the qualified name. One that starts at a local or at a computed value starts with a
//! placeholder, as only types could say more.

use std::io::Write;
use std::ops::Range;

use canontra_ir::{Class, Item, Link, Node, Tree};

use crate::encode::Encoder;
use crate::scc::Components;
use crate::{Bindings, Outline, SymbolId};

/// A longer path is cut at its start, so that a long chain of members costs linear time.
const MOST_MEMBERS: usize = 16;

/// The calls from one symbol to one callee.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallEdge<'a> {
    /// The qualified name of the caller: empty for the file's own code.
    pub caller: &'a [u8],
    /// The path of the callee.
    pub callee: &'a [u8],
    /// The number of call sites.
    pub count: u32,
    /// Whether the callee leads back to the caller, within the file.
    pub recursive: bool,
}

#[derive(Clone, Debug)]
struct Edge {
    caller: SymbolId,
    /// The caller's place in name order.
    rank: u32,
    callee: Range<usize>,
    /// The callee, if it is a symbol of the file.
    target: Option<SymbolId>,
    count: u32,
}

#[derive(Debug, Default)]
pub(crate) struct CallGraph {
    paths: Vec<u8>,
    edges: Vec<Edge>,
    components: Components,
}

impl CallGraph {
    pub fn write(&mut self, tree: &Tree, outline: &Outline, bindings: &Bindings, out: &mut Encoder) {
        self.build(tree, outline, bindings);
        let mut last_caller = None;
        for CallEdge { caller, callee, count, recursive } in self.edges(outline) {
            let is_new = last_caller.replace(caller) != Some(caller);
            out.byte(u8::from(is_new) | u8::from(recursive) << 1);
            if is_new {
                out.string(caller);
            }
            out.string(callee);
            out.integer(count);
        }
    }

    pub fn edges<'a>(&'a self, outline: &'a Outline) -> impl Iterator<Item = CallEdge<'a>> {
        self.edges.iter().map(|edge| CallEdge {
            caller: outline.name(edge.caller),
            callee: &self.paths[edge.callee.clone()],
            count: edge.count,
            recursive: edge.target.is_some_and(|target| self.components.joins(edge.caller.0, target.0)),
        })
    }

    /// Gives each edge's caller, and bytes that stand for the rest of it.
    pub fn each_digest(&self, mut visit: impl FnMut(SymbolId, &[u8])) {
        for Edge { caller, callee, count, .. } in &self.edges {
            visit(*caller, &[&count.to_be_bytes(), &self.paths[callee.clone()]].concat());
        }
    }

    fn build(&mut self, tree: &Tree, outline: &Outline, bindings: &Bindings) {
        let CallGraph { paths, edges, components } = self;
        paths.clear();
        edges.clear();
        for &(call, owner) in &outline.calls {
            let Some(callee) = tree.children(call).next() else { continue };
            let start = paths.len();
            let is_inside = Path { tree, outline, bindings, owner, out: paths }.write(callee, 0);
            let target = if is_inside { outline.find(&paths[start..]) } else { None };
            let (caller, rank) = (outline.first_namesake(owner), outline.rank(owner));
            edges.push(Edge { caller, rank, callee: start..paths.len(), target, count: 1 });
        }
        let key = |edge: &Edge| (edge.rank, &paths[edge.callee.clone()], edge.target);
        edges.sort_by_key(|edge| edge.rank);
        for from_one_caller in edges.chunk_by_mut(|a, b| a.rank == b.rank) {
            from_one_caller.sort_unstable_by_key(key);
        }
        edges.dedup_by(|repeat, first| {
            let same = key(repeat) == key(first);
            first.count += u32::from(same);
            same
        });

        let inner: Vec<_> = edges.iter().filter_map(|edge| Some((edge.rank, edge.caller, edge.target?))).collect();
        components.find(outline.count(), |symbol| {
            let first = inner.partition_point(|edge| edge.0 < outline.rank(SymbolId(symbol)));
            inner[first..].iter().take_while(move |edge| edge.1.0 == symbol).map(|edge| edge.2.0)
        });
    }
}

/// Writes the path of one callee.
struct Path<'a> {
    tree: &'a Tree,
    outline: &'a Outline,
    bindings: &'a Bindings,
    owner: SymbolId,
    out: &'a mut Vec<u8>,
}

impl Path<'_> {
    /// Returns whether the path starts at something that the file declares.
    fn write(&mut self, node: Node, depth: usize) -> bool {
        let role = self.tree.role(node);
        let inner = self.tree.children(node).next().filter(|_| depth < MOST_MEMBERS);
        match (role.link, inner) {
            (Link::Member, Some(object)) => {
                let is_inside = self.write(object, depth + 1);
                self.out.push(b'.');
                self.out.extend_from_slice(self.tree.bytes(node));
                is_inside
            }
            (Link::Through, Some(inner)) => self.write(inner, depth + 1),
            (Link::This, _) => self.receiver(),
            _ if role.name.is_some() => self.name(node),
            _ => self.placeholder(b"<value>"),
        }
    }

    fn name(&mut self, node: Node) -> bool {
        let Some(binding) = self.bindings.of(node).map(|id| &self.bindings[id]) else {
            self.out.extend_from_slice(self.tree.bytes(node));
            return false;
        };
        if binding.receiver {
            return self.receiver();
        }
        if binding.class == Class::Parameter {
            let _ = write!(self.out, "<parameter {}>", binding.position);
            return false;
        }
        if binding.renamed {
            return self.placeholder(b"<local>");
        }
        // A symbol goes by the name that it is exported under, which may not be its binding's.
        let symbol = self.outline.symbol(binding.symbol).node;
        let names_it = self.tree.text(symbol) == binding.name || self.tree.parent(binding.declaration) == symbol;
        let is_symbol = !binding.is_inner() && binding.symbol != SymbolId::FILE && names_it;
        self.out.extend_from_slice(if is_symbol { self.outline.name(binding.symbol) } else { self.tree.bytes(node) });
        !binding.is_inner()
    }

    /// The type that the calling method belongs to.
    fn receiver(&mut self) -> bool {
        let name = self.outline.name(self.owner);
        let type_name = match self.outline.symbol(self.owner).item {
            Item::Class => Some(name),
            _ => name.iter().rposition(|&byte| byte == b'.').map(|dot| &name[..dot]),
        };
        self.out.extend_from_slice(type_name.unwrap_or(b"<receiver>"));
        type_name.is_some()
    }

    fn placeholder(&mut self, text: &[u8]) -> bool {
        self.out.extend_from_slice(text);
        false
    }
}
