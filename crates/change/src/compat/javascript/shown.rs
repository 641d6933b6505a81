//! Whether an edit to a symbol's code can change a type that the rules work out for it.
//!
//! `infer` reads only what a body returns and the locals that lead to it, and nothing of a function with a declared
//! result. So most edits to a body need no comparison of the API. All that is not known to be unread is kept here.

use canontra_engine::Dialect;
use canontra_ir::{Flow, Kind, Marks, Node};
use canontra_lang_javascript::kinds::*;
use foldhash::HashSet;

use super::infer::runs_off;
use crate::parsed::Parsed;

/// `None` for a file in another language.
pub(crate) fn shows_change(path: &str, versions: [(&Parsed, Node); 2]) -> Option<bool> {
    let language = Dialect::for_name(path.as_bytes())?.language();
    let [old, new] = versions.map(|(file, symbol)| Shown {
        file,
        is_typed: language == "typescript",
        pending: vec![(symbol, Reading::Value)],
        locals: HashSet::default(),
    });
    matches!(language, "javascript" | "typescript").then(|| old.ne(new))
}

/// How much of an expression is read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    /// All of it, as of a type, a default or a computed key.
    Whole,
    /// What its type shows in.
    Value,
    /// Likewise, but a literal is widened.
    Returned,
}

/// The nodes of a symbol that the rules may read.
struct Shown<'f> {
    file: &'f Parsed,
    is_typed: bool,
    pending: Vec<(Node, Reading)>,
    /// The declarations of the locals that have been read.
    locals: HashSet<Node>,
}

impl<'f> Iterator for Shown<'f> {
    /// A node's kind, text and bits, whether it is public, and how many of its parts follow.
    type Item = (Kind, &'f [u8], u32, bool, usize);

    fn next(&mut self) -> Option<Self::Item> {
        let ((node, outer), tree) = (self.pending.pop()?, self.file.tree());
        let (kind, first) = (tree.kind(node), self.pending.len());
        let has = |holder: Node, wanted: Kind| tree.children(holder).any(|child| tree.kind(child) == wanted);
        let reading = match kind {
            PARAMETER | ANNOTATION | TYPE_PARAMETER | TYPE_ARGUMENTS | TYPE_ALIAS | INTERFACE | ENUM | EXTENDS
            | KEY_EXPRESSION => Reading::Whole,
            BODY | EXPRESSION_BODY => Reading::Returned,
            AS | TYPE_ASSERTION if outer == Reading::Returned => Reading::Value,
            _ => outer,
        };
        let (mut text, mut bits) = (tree.bytes(node), tree.bits(node));
        let read = tree.children(node).take(match kind {
            BODY | EXPRESSION_BODY if has(tree.parent(node), ANNOTATION) => 0,
            BODY => {
                bits = self.body(node);
                0
            }
            _ if reading == Reading::Whole => usize::MAX,
            JSX_COMPONENT | JSX_ELEMENT | JSX_FRAGMENT | TEMPLATE | TAGGED_TEMPLATE | AND | OR | COALESCE | INDEX
            | CHAIN => 0,
            _ => usize::MAX,
        });
        self.pending.extend(
            read.filter(|&part| !tree.has(part, Marks::TEST) || reading == Reading::Whole).map(|part| (part, reading)),
        );
        match kind {
            STRING | NUMBER | BIGINT | BOOLEAN | JSX_ELEMENT if reading == Reading::Returned => (text, bits) = (&[], 0),
            NAME if let Some(declaration) = self.local(node) => {
                self.pending.extend(self.locals.insert(declaration).then_some((declaration, reading)));
            }
            _ => {}
        }
        Some((kind, text, bits, tree.has(node, Marks::PUBLIC), self.pending.len() - first))
    }
}

impl Shown<'_> {
    /// Takes up what a body returns, and in JavaScript its `arguments` and what it assigns to `this`. Returns how it ends.
    fn body(&mut self, body: Node) -> u32 {
        let (tree, mut node) = (self.file.tree(), body);
        while node < tree.end(body) {
            let is_read = match tree.kind(node) {
                RETURN => true,
                NAME => !self.is_typed && tree.bytes(node) == b"arguments",
                MEMBER => {
                    !self.is_typed
                        && tree.kind(node.next()) == THIS
                        && tree.kind(tree.parent(node)) == ASSIGN
                        && tree.parent(node).next() == node
                }
                _ => false,
            };
            self.pending.extend(is_read.then_some((node, Reading::Returned)));
            node = if tree.role(node).flow == Flow::Function { tree.end(node) } else { node.next() };
        }
        runs_off(tree, body).map_or(2, u32::from)
    }

    /// The declaration of a local variable or function.
    fn local(&self, name: Node) -> Option<Node> {
        let (tree, bindings) = (self.file.tree(), self.file.analysis.bindings());
        let binding = Some(&bindings[bindings.of(name)?]).filter(|binding| binding.is_inner())?;
        Some(tree.parent(binding.declaration)).filter(|&it| matches!(tree.kind(it), DECLARATOR | FUNCTION))
    }
}
