//! The tree while a front end builds it.

use crate::{Interner, Kind, Marks, Pins, Span, Text};

/// A node under construction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Draft(u32);

/// A height of the builder's pending stack, from [`Builder::start`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark(u32);

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Slot {
    kind: Kind,
    marks: Marks,
    text: Text,
    bits: u32,
    first_child: u32,
    next_sibling: u32,
    span: Span,
}

const _: () = assert!(size_of::<Slot>() == 28);

/// Builds a tree from the leaves up.
///
/// Each new node goes on a stack of *pending* nodes, and [`Builder::wrap`] makes the top ones the
/// children of a new node. Pending nodes can be reordered or dropped, and any node can be edited later.
///
/// ```
/// # use canontra_ir::*;
/// # kinds! { NAME = Role::READ, BINARY }
/// # let (mut builder, span, plus) = (Builder::default(), Span::default(), 1);
/// let start = builder.start();
/// builder.word(NAME, "a", span);
/// builder.word(NAME, "b", span);
/// let sum = builder.wrap(start, BINARY, span);
/// builder.set_bits(sum, plus);
/// assert_eq!(builder.children(sum).count(), 2);
/// ```
#[derive(Debug, Default)]
pub struct Builder {
    slots: Vec<Slot>,
    pending: Vec<Draft>,
    /// The file's texts.
    pub texts: Interner,
    /// Names that are kept throughout the file.
    pub pins: Pins,
    /// Where each line after the first starts.
    pub(crate) line_starts: Vec<u32>,
}

impl Builder {
    /// Forgets the file and keeps the memory.
    pub fn clear(&mut self) {
        self.slots.clear();
        self.pending.clear();
        self.texts.clear();
        self.pins = Pins::default();
        self.line_starts.clear();
    }

    /// Notes the lines of the decoded text that spans are offsets into. Every front end calls it.
    pub fn index_lines(&mut self, text: &str) {
        self.line_starts.clear();
        self.line_starts.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32 + 1));
    }

    /// Marks where the children of a coming node start.
    #[inline]
    pub fn start(&self) -> Mark {
        Mark(self.pending.len() as u32)
    }

    /// Adds a node with no text and no children.
    #[inline]
    pub fn leaf(&mut self, kind: Kind, span: Span) -> Draft {
        self.add(kind, Text::EMPTY, NONE, span)
    }

    /// Adds a node with text and no children: a name or a literal.
    #[inline]
    pub fn word(&mut self, kind: Kind, text: impl AsRef<[u8]>, span: Span) -> Draft {
        let text = self.texts.intern(text.as_ref());
        self.add(kind, text, NONE, span)
    }

    /// Adds a node whose children are the nodes pending since `start`.
    #[inline]
    pub fn wrap(&mut self, start: Mark, kind: Kind, span: Span) -> Draft {
        let first_child = link(&mut self.slots, &self.pending[start.0 as usize..]);
        self.pending.truncate(start.0 as usize);
        self.add(kind, Text::EMPTY, first_child, span)
    }

    /// As [`Builder::wrap`], with text.
    #[inline]
    pub fn wrap_word(&mut self, start: Mark, kind: Kind, text: impl AsRef<[u8]>, span: Span) -> Draft {
        let node = self.wrap(start, kind, span);
        self.slot(node).text = self.texts.intern(text.as_ref());
        node
    }

    #[inline]
    fn add(&mut self, kind: Kind, text: Text, first_child: u32, span: Span) -> Draft {
        let node = Draft(self.slots.len() as u32);
        self.slots.push(Slot { kind, marks: Marks::empty(), text, bits: 0, first_child, next_sibling: NONE, span });
        self.pending.push(node);
        node
    }

    /// The nodes pending since `start`.
    #[inline]
    pub fn pending(&self, start: Mark) -> &[Draft] {
        &self.pending[start.0 as usize..]
    }

    /// The nodes pending since `start`, to reorder.
    #[inline]
    pub fn pending_mut(&mut self, start: Mark) -> &mut [Draft] {
        &mut self.pending[start.0 as usize..]
    }

    /// The top pending node.
    #[inline]
    pub fn last(&self) -> Option<Draft> {
        self.pending.last().copied()
    }

    /// Takes the top node off the stack. Unless it is pushed again, it is no part of the tree.
    #[inline]
    pub fn pop(&mut self) -> Option<Draft> {
        self.pending.pop()
    }

    /// Makes a node pending again. A node must end up under one parent only.
    #[inline]
    pub fn push(&mut self, node: Draft) {
        self.pending.push(node);
    }

    /// Makes a node's children pending in its stead. The node must be off the stack, and is then dropped.
    pub fn push_children(&mut self, node: Draft) {
        self.pending.extend(siblings(&self.slots, self.slots[node.0 as usize].first_child));
    }

    /// Makes a copy of a subtree pending. Returns it, and its number of nodes.
    pub fn copy(&mut self, node: Draft) -> (Draft, usize) {
        let root = self.slots.len();
        self.slots.push(Slot { next_sibling: NONE, ..self.slots[node.0 as usize] });
        // Each copy still links to originals, until its turn comes.
        let mut next = root;
        while let Some(&Slot { first_child, next_sibling, .. }) = self.slots.get(next) {
            let [first_child, next_sibling] = [first_child, next_sibling].map(|original| {
                existing(original).map_or(NONE, |_| {
                    self.slots.push(self.slots[original as usize]);
                    self.slots.len() as u32 - 1
                })
            });
            self.slots[next] = Slot { first_child, next_sibling, ..self.slots[next] };
            next += 1;
        }
        self.pending.push(Draft(root as u32));
        (Draft(root as u32), next - root)
    }

    /// Drops the nodes pending since `start`.
    #[inline]
    pub fn discard(&mut self, start: Mark) {
        self.pending.truncate(start.0 as usize);
    }

    /// A node's children.
    #[inline]
    pub fn children(&self, node: Draft) -> impl Iterator<Item = Draft> + Clone + '_ {
        siblings(&self.slots, self.slots[node.0 as usize].first_child)
    }

    /// A node's first child.
    #[inline]
    pub fn first_child(&self, node: Draft) -> Option<Draft> {
        existing(self.slots[node.0 as usize].first_child)
    }

    /// The next child of a node's parent.
    #[inline]
    pub fn next_sibling(&self, node: Draft) -> Option<Draft> {
        existing(self.slots[node.0 as usize].next_sibling)
    }

    /// Replaces a node's children.
    pub fn set_children(&mut self, node: Draft, children: &[Draft]) {
        self.slot(node).first_child = link(&mut self.slots, children);
    }

    /// Every node made so far, dropped ones too, oldest first.
    pub fn drafts(&self) -> impl Iterator<Item = Draft> + use<> {
        (0..self.slots.len() as u32).map(Draft)
    }

    /// A node's kind.
    #[inline]
    pub fn kind(&self, node: Draft) -> Kind {
        self.slots[node.0 as usize].kind
    }

    /// A node's text.
    #[inline]
    pub fn text(&self, node: Draft) -> Text {
        self.slots[node.0 as usize].text
    }

    /// The bytes of a node's text.
    #[inline]
    pub fn bytes(&self, node: Draft) -> &[u8] {
        self.texts.get(self.text(node))
    }

    /// A node's modifier bits.
    #[inline]
    pub fn bits(&self, node: Draft) -> u32 {
        self.slots[node.0 as usize].bits
    }

    /// A node's marks.
    #[inline]
    pub fn marks(&self, node: Draft) -> Marks {
        self.slots[node.0 as usize].marks
    }

    /// A node's span.
    #[inline]
    pub fn span(&self, node: Draft) -> Span {
        self.slots[node.0 as usize].span
    }

    /// Changes a node's kind.
    #[inline]
    pub fn set_kind(&mut self, node: Draft, kind: Kind) {
        self.slot(node).kind = kind;
    }

    /// Changes a node's text.
    #[inline]
    pub fn set_text(&mut self, node: Draft, text: Text) {
        self.slot(node).text = text;
    }

    /// Sets a node's modifier bits, whose meaning is the language's: an operator, `async`, which
    /// optional children are there.
    #[inline]
    pub fn set_bits(&mut self, node: Draft, bits: u32) {
        self.slot(node).bits = bits;
    }

    /// Adds marks to a node.
    #[inline]
    pub fn mark(&mut self, node: Draft, marks: Marks) {
        self.slot(node).marks |= marks;
    }

    /// Takes marks off a node.
    #[inline]
    pub fn unmark(&mut self, node: Draft, marks: Marks) {
        self.slot(node).marks -= marks;
    }

    #[inline]
    fn slot(&mut self, node: Draft) -> &mut Slot {
        &mut self.slots[node.0 as usize]
    }
}

/// Chains nodes as siblings and returns the first.
#[inline]
fn link(slots: &mut [Slot], nodes: &[Draft]) -> u32 {
    nodes.iter().rev().fold(NONE, |next, node| {
        slots[node.0 as usize].next_sibling = next;
        node.0
    })
}

#[inline]
fn existing(index: u32) -> Option<Draft> {
    (index != NONE).then_some(Draft(index))
}

#[inline]
fn siblings(slots: &[Slot], first: u32) -> impl Iterator<Item = Draft> + Clone + '_ {
    std::iter::successors(existing(first), |node| existing(slots[node.0 as usize].next_sibling))
}
