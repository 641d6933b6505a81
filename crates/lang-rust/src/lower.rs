//! Lowers the parser's elements to the tree.
//!
//! Every element goes through the table in [`rules`], unless the method for its parent takes it first.
//! So each token is dropped by a rule, becomes a modifier bit, or stays as a node.

mod attributes;
mod control;
mod docs;
mod expressions;
mod format;
mod imports;
mod items;
mod macros;
mod patterns;
mod rules;
mod tokens;
mod types;

use canontra_ir::{Builder, Draft, Kind, Mark, Marks, Span, Text};
use ra_ap_parser::Edition;
use ra_ap_parser::SyntaxKind::{self, *};
use unicode_normalization::UnicodeNormalization;

use self::attributes::Effects;
use self::imports::Imports;
use self::items::Owner;
use self::patterns::Binder;
use self::rules::{Rule, holds_attributes, rule};
use crate::kinds as k;
use crate::lexer::Tokens;
use crate::standard::Survey;
use crate::syntax::{Id, Syntax};

/// Lowers a parsed file. `headers` are its shebang and its frontmatter.
pub fn lower_file(tokens: Tokens, syntax: &mut Syntax, root: Id, headers: [Option<&[u8]>; 2], out: &mut Builder) {
    let mut lowering = Lowering {
        tokens,
        syntax,
        out,
        survey: Survey::new(tokens),
        context: Context::default(),
        imports: Imports::default(),
        refutable: Vec::new(),
        scratch: Vec::new(),
    };
    let mut file = lowering.open(root);
    for header in headers.into_iter().flatten() {
        let node = lowering.out.word(k::HEADER, header, Span::default());
        lowering.out.mark(node, Marks::INTERNAL);
    }
    lowering.rest(&mut file);
    lowering.settle_imports();
    // `gen` and `r#gen` lower alike, as any two local names do, but only one compiles in every edition.
    let age = Edition::Edition2024 as u32 - lowering.syntax.edition as u32;
    let node = out.wrap(file.start, k::FILE, Span::new(0, tokens.text.len() as u32));
    out.set_bits(node, age);
}

struct Lowering<'a> {
    tokens: Tokens<'a>,
    syntax: &'a mut Syntax,
    out: &'a mut Builder,
    survey: Survey<'a>,
    context: Context,
    imports: Imports,
    /// The names bound by patterns that can fail, each of which a glob import could make a constant.
    refutable: Vec<Draft>,
    scratch: Vec<u8>,
}

/// What an element inherits from those round it. A method may change it for the rest of its element.
#[derive(Clone, Copy, Default)]
struct Context {
    owner: Owner,
    binder: Binder,
    /// Marks for every name.
    marks: Marks,
    /// An attribute macro or a derive from outside the standard library will read these tokens.
    watched: bool,
    /// This is the body of a `macro_rules!` rule.
    template: bool,
    in_inline_module: bool,
}

impl Context {
    /// Whether a macro can tell apart what would otherwise be the same code.
    fn is_macro_input(self) -> bool {
        self.watched || self.template
    }
}

/// An element that is being lowered.
#[derive(Clone, Copy)]
struct Open {
    id: Id,
    /// Its first child that is not lowered yet.
    next: Id,
    end: Id,
    /// Where its lowered children start.
    start: Mark,
    bits: u32,
    /// What its attributes do.
    effects: Effects,
}

impl Lowering<'_> {
    /// Lowers an element by its rule, and returns the modifier bits that it gives its parent.
    fn lower(&mut self, id: Id) -> u32 {
        let kind = self.syntax.kind(id);
        let rule = rule(kind);
        match rule {
            Rule::Drop => return 0,
            Rule::Flag(bits) => return bits,
            Rule::Splice(_) | Rule::Wrap(_) | Rule::Method(_) => {}
        }
        let outer = self.context;
        let mut node = self.open(id);
        let start = node.start;
        if let Some(run) = self.take(&mut node, ATTR) {
            node.effects = self.attributes(run);
            if !holds_attributes(kind) {
                node.start = self.out.start();
            }
        }
        let mut bits = 0;
        match rule {
            Rule::Splice(flag) => {
                self.rest(&mut node);
                bits = node.bits | flag;
            }
            Rule::Wrap(kind) => _ = self.close(node, kind),
            Rule::Method(method) => method(self, node),
            Rule::Drop | Rule::Flag(_) => {}
        }
        if node.start != start {
            self.out.wrap(start, k::ATTRIBUTED, self.span(id));
        }
        self.context = outer;
        bits
    }

    /// Lowers an element that gives one node, and marks it.
    fn lower_marked(&mut self, id: Id, marks: Marks) {
        self.lower(id);
        self.out.mark(self.last(), marks);
    }

    /// Lowers an element under a node of its own.
    fn lower_under(&mut self, id: Id, kind: Kind) -> Draft {
        let start = self.out.start();
        self.lower(id);
        self.out.wrap(start, kind, self.span(id))
    }

    fn open(&self, id: Id) -> Open {
        let end = self.syntax.get(id).end;
        Open { id, next: id + 1, end, start: self.out.start(), bits: 0, effects: Effects::empty() }
    }

    /// The kind of the next child, or `EOF`.
    fn peek(&self, node: &Open) -> SyntaxKind {
        if node.next < node.end { self.syntax.kind(node.next) } else { EOF }
    }

    /// Takes the next child, which the grammar says is there.
    fn advance(&self, node: &mut Open) -> Id {
        debug_assert!(node.next < node.end);
        let child = node.next;
        node.next = self.syntax.get(child).end;
        child
    }

    /// Takes the next child if it is of this kind.
    fn take(&self, node: &mut Open, kind: SyntaxKind) -> Option<Id> {
        (self.peek(node) == kind).then(|| self.advance(node))
    }

    /// Lowers the next child by its rule.
    fn step(&mut self, node: &mut Open) {
        let child = self.advance(node);
        node.bits |= self.lower(child);
    }

    /// Lowers children up to the first of this kind, and takes that one.
    fn until(&mut self, node: &mut Open, kind: SyntaxKind) -> Option<Id> {
        while node.next < node.end && self.syntax.kind(node.next) != kind {
            self.step(node);
        }
        self.take(node, kind)
    }

    /// Lowers the remaining children.
    fn rest(&mut self, node: &mut Open) {
        while node.next < node.end {
            self.step(node);
        }
    }

    /// Lowers the remaining children, and makes the node.
    fn close(&mut self, mut node: Open, kind: Kind) -> Draft {
        self.rest(&mut node);
        let draft = self.out.wrap(node.start, kind, self.span(node.id));
        self.out.set_bits(draft, node.bits);
        draft
    }

    fn close_named(&mut self, node: Open, kind: Kind, name: Text) -> Draft {
        let draft = self.close(node, kind);
        self.out.set_text(draft, name);
        draft
    }

    /// As `close`, but an empty list is no node.
    fn close_list(&mut self, mut node: Open, kind: Kind) {
        self.rest(&mut node);
        if self.out.start() != node.start {
            self.close(node, kind);
        }
    }

    /// As `close`, but a lone child with no modifier stands in the node's place.
    fn close_or_unwrap(&mut self, mut node: Open, kind: Kind) {
        self.rest(&mut node);
        if node.bits != 0 || self.out.pending(node.start).len() != 1 {
            self.close(node, kind);
        }
    }

    /// Replaces the last node by its children, if it is of this kind.
    fn dissolve(&mut self, kind: Kind) {
        let node = self.last();
        if self.out.kind(node) == kind {
            self.out.pop();
            self.out.push_children(node);
        }
    }

    fn last(&self) -> Draft {
        self.out.last().expect("a node was just lowered")
    }

    fn span(&self, id: Id) -> Span {
        let element = self.syntax.get(id);
        self.tokens.span(element.first, element.last)
    }

    /// Adds a name for an element of one token.
    fn name(&mut self, id: Id, kind: Kind) -> Draft {
        self.name_at(self.syntax.get(id).first, kind)
    }

    fn name_at(&mut self, token: u32, kind: Kind) -> Draft {
        let text = self.identifier_at(token);
        self.named(kind, text, self.tokens.get(token).span)
    }

    fn named(&mut self, kind: Kind, text: Text, span: Span) -> Draft {
        let node = self.out.leaf(kind, span);
        self.out.set_text(node, text);
        self.out.mark(node, self.context.marks);
        node
    }

    /// The name that an element of one token spells.
    fn identifier(&mut self, id: Id) -> Text {
        self.identifier_at(self.syntax.get(id).first)
    }

    /// A name as the compiler compares it: in NFC, without `r#`. A macro's variable has its `$`.
    fn identifier_at(&mut self, token: u32) -> Text {
        let word = self.tokens.word(token);
        let is_variable = self.context.template && self.tokens.kind_before(token) == DOLLAR;
        if !is_variable && word.is_ascii() && !word.starts_with("'r#") {
            return self.out.texts.intern(word.as_bytes());
        }
        let sigil = if is_variable { "$" } else { "" };
        let name: String = sigil.chars().chain(word.replace("'r#", "'").nfc()).collect();
        self.out.texts.intern(name.as_bytes())
    }
}
