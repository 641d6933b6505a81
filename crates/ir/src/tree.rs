//! The finished tree: parallel arrays in preorder, so that a subtree is a range of nodes.

use std::fmt::Write;
use std::mem::swap;

use crate::{Builder, Draft, Interner, Kind, KindInfo, Marks, Role, Text};

/// A node of a [`Tree`]: its position in preorder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(pub u32);

impl Node {
    /// The root.
    pub const ROOT: Node = Node(0);

    /// The position, for side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The next node in preorder, which is the first child if there is one.
    #[inline]
    pub fn next(self) -> Node {
        Node(self.0 + 1)
    }
}

/// A range of bytes in the decoded text. Spans are never hashed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

impl Span {
    /// The span from `start` up to `end`.
    #[inline]
    pub const fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }
}

/// Names that are kept throughout a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pins {
    /// Every binding keeps its spelling.
    pub all: bool,
    /// Every binding with one of these names does.
    pub names: Vec<Text>,
}

/// One file's syntax.
#[derive(Debug, Default)]
pub struct Tree {
    table: &'static [KindInfo],
    kinds: Vec<Kind>,
    marks: Vec<Marks>,
    /// One past each node's last descendant, which is its next sibling if it has one.
    ends: Vec<Node>,
    parents: Vec<Node>,
    child_counts: Vec<u32>,
    payloads: Vec<(Text, u32)>,
    spans: Vec<Span>,
    line_starts: Vec<u32>,
    depth: usize,
    /// The file's texts.
    pub texts: Interner,
    /// Names that are kept throughout the file.
    pub pins: Pins,
}

impl Tree {
    /// Replaces this tree with the builder's top pending node, and clears the builder.
    pub fn fill(&mut self, builder: &mut Builder, table: &'static [KindInfo]) {
        self.table = table;
        self.kinds.clear();
        self.marks.clear();
        self.ends.clear();
        self.parents.clear();
        self.payloads.clear();
        self.spans.clear();
        self.depth = 0;

        let mut open: Vec<(Node, Option<Draft>)> = Vec::with_capacity(64);
        let mut next = builder.last();
        loop {
            if let Some(draft) = next {
                let node = Node(self.kinds.len() as u32);
                self.kinds.push(builder.kind(draft));
                self.marks.push(builder.marks(draft));
                self.ends.push(node.next());
                self.parents.push(open.last().map_or(Node::ROOT, |&(parent, _)| parent));
                self.payloads.push((builder.text(draft), builder.bits(draft)));
                self.spans.push(builder.span(draft));
                next = builder.next_sibling(draft);
                if let Some(child) = builder.first_child(draft) {
                    open.push((node, next.replace(child)));
                    self.depth = self.depth.max(open.len());
                }
            } else if let Some((node, sibling)) = open.pop() {
                self.ends[node.index()] = Node(self.kinds.len() as u32);
                next = sibling;
            } else {
                break;
            }
        }
        self.child_counts.clear();
        self.child_counts.resize(self.count(), 0);
        self.parents.iter().skip(1).for_each(|parent| self.child_counts[parent.index()] += 1);
        swap(&mut self.texts, &mut builder.texts);
        swap(&mut self.pins, &mut builder.pins);
        swap(&mut self.line_starts, &mut builder.line_starts);
        builder.clear();
    }

    /// As [`Tree::fill`]. Tells whether the new tree is the old one in all but its spans and lines.
    pub fn refill(&mut self, builder: &mut Builder, table: &'static [KindInfo]) -> bool {
        // Every field is named, so that a new one breaks the build here.
        let content = |tree: &Tree| {
            let Tree {
                kinds,
                marks,
                ends,
                payloads,
                pins,
                table: _,
                texts: _,
                spans: _,
                line_starts: _,
                parents: _,
                child_counts: _,
                depth: _,
            } = tree;
            (kinds.clone(), marks.clone(), ends.clone(), payloads.clone(), pins.clone())
        };
        let before = (std::ptr::eq(self.table, table) && self.texts == builder.texts).then(|| content(self));
        self.fill(builder, table);
        before.is_some_and(|before| before == content(self))
    }

    /// The number of nodes.
    #[inline]
    pub fn count(&self) -> usize {
        self.kinds.len()
    }

    /// The most ancestors that a node has.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// A node and its descendants, in preorder.
    #[inline]
    pub fn subtree(&self, node: Node) -> impl Iterator<Item = Node> + use<> {
        (node.0..self.end(node).0).map(Node)
    }

    /// A node's children.
    #[inline]
    pub fn children(&self, node: Node) -> Children<'_> {
        Children { ends: &self.ends, next: node.next(), end: self.end(node) }
    }

    /// The number of a node's children.
    #[inline]
    pub fn child_count(&self, node: Node) -> usize {
        self.child_counts[node.index()] as usize
    }

    /// The nodes of some kinds, in preorder. This is much faster than a walk that asks each node for its role.
    pub fn nodes_where(&self, is_wanted: impl Fn(Kind, &Role) -> bool) -> impl Iterator<Item = Node> {
        self.nodes_marked_or(Marks::empty(), is_wanted)
    }

    /// As [`Tree::nodes_where`], with the nodes that have any of some marks.
    pub fn nodes_marked_or(&self, marks: Marks, is_wanted: impl Fn(Kind, &Role) -> bool) -> impl Iterator<Item = Node> {
        let mut wanted = [false; 256];
        (0..=u8::MAX).zip(self.table).for_each(|(tag, info)| wanted[tag as usize] = is_wanted(Kind(tag), &info.role));
        let runs = self.kinds.chunks(64).zip(self.marks.chunks(64)).map(move |(kinds, own_marks)| {
            let nodes = kinds.iter().zip(own_marks);
            nodes.rfold(0, |bits, (kind, own)| bits << 1 | u64::from(wanted[kind.0 as usize] | own.intersects(marks)))
        });
        places_of_ones(runs).map(Node)
    }

    /// The first node after a node's subtree.
    #[inline]
    pub fn end(&self, node: Node) -> Node {
        self.ends[node.index()]
    }

    /// A node's parent. The root is its own.
    #[inline]
    pub fn parent(&self, node: Node) -> Node {
        self.parents[node.index()]
    }

    /// A node's kind.
    #[inline]
    pub fn kind(&self, node: Node) -> Kind {
        self.kinds[node.index()]
    }

    /// The name of a node's kind.
    pub fn kind_name(&self, node: Node) -> &'static str {
        self.table[self.kind(node).0 as usize].name
    }

    /// The role of a node's kind.
    #[inline]
    pub fn role(&self, node: Node) -> &'static Role {
        &self.table[self.kind(node).0 as usize].role
    }

    /// A node's marks.
    #[inline]
    pub fn marks(&self, node: Node) -> Marks {
        self.marks[node.index()]
    }

    /// Whether a node has any of the marks.
    #[inline]
    pub fn has(&self, node: Node, marks: Marks) -> bool {
        self.marks(node).intersects(marks)
    }

    /// A node's text.
    #[inline]
    pub fn text(&self, node: Node) -> Text {
        self.payloads[node.index()].0
    }

    /// The bytes of a node's text.
    #[inline]
    pub fn bytes(&self, node: Node) -> &[u8] {
        self.texts.get(self.text(node))
    }

    /// A node's modifier bits.
    #[inline]
    pub fn bits(&self, node: Node) -> u32 {
        self.payloads[node.index()].1
    }

    /// A node's span.
    #[inline]
    pub fn span(&self, node: Node) -> Span {
        self.spans[node.index()]
    }

    /// The line, from 1, that holds a byte offset.
    pub fn line(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32 + 1
    }

    /// The tree as indented text. `note` adds to each node's line.
    pub fn dump(&self, note: impl Fn(Node) -> String) -> String {
        let mut out = String::new();
        let mut open: Vec<Node> = Vec::new();
        for node in self.subtree(Node::ROOT) {
            while open.pop_if(|end| *end <= node).is_some() {}
            let _ = write!(out, "{}{}", "  ".repeat(open.len()), self.kind_name(node));
            if self.text(node) != Text::EMPTY {
                let _ = write!(out, " \"{}\"", self.bytes(node).escape_ascii());
            }
            if self.bits(node) != 0 {
                let _ = write!(out, " {:#x}", self.bits(node));
            }
            for (name, _) in self.marks(node).iter_names() {
                let _ = write!(out, " +{}", name.to_lowercase());
            }
            let _ = writeln!(out, "{}", note(node));
            open.push(self.end(node));
        }
        out
    }
}

/// The positions of the ones among some runs of 64 bits. A search by bits has no branch for what it passes over.
#[inline]
fn places_of_ones(mut runs: impl Iterator<Item = u64>) -> impl Iterator<Item = u32> {
    let (mut bits, mut end) = (0u64, 0);
    std::iter::from_fn(move || {
        while bits == 0 {
            (bits, end) = (runs.next()?, end + 64);
        }
        let place = end - 64 + bits.trailing_zeros();
        bits &= bits - 1;
        Some(place)
    })
}

/// The children of a node, in order.
#[derive(Clone, Debug)]
pub struct Children<'a> {
    ends: &'a [Node],
    next: Node,
    end: Node,
}

impl Iterator for Children<'_> {
    type Item = Node;

    #[inline]
    fn next(&mut self) -> Option<Node> {
        let node = self.next;
        (node < self.end).then(|| {
            self.next = self.ends[node.index()];
            node
        })
    }
}
