//! Attributes and doc comments, read from the lexer's tokens.

use std::ops::Range;

use canontra_ir::{Draft, Mark, Marks, Span};
use ra_ap_parser::SyntaxKind::*;

use super::Lowering;
use super::docs::{CodeFinder, Tidier};
use super::tokens::Fidelity;
use crate::kinds::{self as k, bit};
use crate::lexer::Tokens;
use crate::syntax::Id;
use crate::{literal, standard};

bitflags::bitflags! {
    /// What attributes do to the thing that they are on.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Effects: u8 {
        /// It may be configured out.
        const CFG = 1;
        /// A macro from outside the standard library reads it.
        const FOREIGN = 1 << 1;
        /// It brings macros into the scope of what follows.
        const MACRO_USE = 1 << 2;
        const MACRO_EXPORT = 1 << 3;
        /// Its place among its siblings shows in the program.
        const ORDERED = 1 << 4;
        /// Some of its documentation is not written out here, and may hold code.
        const COMPUTED_DOC = 1 << 5;
    }
}

/// One of a run of attributes.
enum Attribute {
    /// The token of a doc comment.
    Comment(u32),
    /// The tokens of `#` and `[`.
    Brackets { pound: u32, open: u32 },
}

fn run_of(tokens: Tokens<'_>, range: Range<u32>) -> impl Iterator<Item = Attribute> {
    tokens.trees(range).filter_map(move |at| match tokens.kind(at) {
        COMMENT => Some(Attribute::Comment(at)),
        L_BRACK => Some(Attribute::Brackets { pound: at - 1 - u32::from(tokens.kind(at - 1) == BANG), open: at }),
        _ => None,
    })
}

/// The string's token, if the attribute is `doc = "…"`.
fn doc_string(tokens: Tokens, meta: Range<u32>) -> Option<u32> {
    let at = meta.start;
    (meta.len() == 3 && tokens.spelling(at) == "doc" && tokens.kind(at + 1) == EQ && tokens.kind(at + 2) == STRING)
        .then_some(at + 2)
}

/// The arguments, if the attribute is `name(…)`.
fn arguments(tokens: Tokens, meta: Range<u32>, name: &str) -> Option<Range<u32>> {
    let open = meta.start + 1;
    (tokens.kind(open) == L_PAREN && tokens.after(open) == meta.end && tokens.spelling(meta.start) == name)
        .then(|| tokens.inside(open))
}

impl Lowering<'_> {
    /// Lowers a run of attributes. If one is a foreign macro, the rest of their owner is its input.
    pub(super) fn attributes(&mut self, run: Id) -> Effects {
        let tokens = self.tokens;
        let effects = self.effects(run);
        if effects.contains(Effects::FOREIGN) {
            self.context.watched = true;
            self.context.marks |= Marks::PINNED;
        }
        let keeps_docs = self.context.watched || effects.contains(Effects::COMPUTED_DOC) || self.has_doctest(run);
        let mut tidier = Tidier::default();
        // Where the derives start that are not under a node yet. Adjacent ones are one list.
        let mut derives = None;
        for attribute in run_of(tokens, self.run_tokens(run)) {
            match attribute {
                Attribute::Comment(_) if !keeps_docs => {}
                Attribute::Brackets { open, .. }
                    if !keeps_docs && doc_string(tokens, tokens.inside(open)).is_some() => {}
                Attribute::Brackets { pound, open }
                    if open == pound + 1
                        && let Some(list) = arguments(tokens, tokens.inside(open), "derive") =>
                {
                    derives.get_or_insert(self.out.start());
                    for path in tokens.split_commas(list) {
                        let start = self.out.start();
                        self.token_trees(path, Fidelity::Meta);
                        self.out.wrap(start, k::DERIVED, tokens.get(pound).span);
                    }
                }
                Attribute::Brackets { pound, open } => {
                    self.close_derives(derives.take(), run);
                    self.attribute(pound, open);
                }
                Attribute::Comment(at) => {
                    self.close_derives(derives.take(), run);
                    let comment = tokens.spelling(at);
                    let text =
                        if self.context.watched { comment.as_bytes() } else { tidier.tidy(comment, &mut self.scratch) };
                    let doc = self.out.word(k::DOC, text, tokens.get(at).span);
                    self.out.mark(doc, Marks::INTERNAL);
                }
            }
        }
        self.close_derives(derives, run);
        effects
    }

    fn close_derives(&mut self, start: Option<Mark>, run: Id) {
        if let Some(start) = start.filter(|&start| start != self.out.start()) {
            self.out.wrap(start, k::DERIVE, self.span(run));
        }
    }

    fn run_tokens(&self, run: Id) -> Range<u32> {
        let element = self.syntax.get(run);
        element.first..element.last + 1
    }

    fn attribute(&mut self, pound: u32, open: u32) {
        let tokens = self.tokens;
        let node = self.meta(tokens.inside(open), tokens.span(pound, tokens.get(open).close));
        self.out.set_bits(node, if tokens.kind(pound + 1) == BANG { bit::INNER } else { 0 });
        let name = tokens.spelling(open + 1);
        if standard::is_lint(name) || (name == "doc" && tokens.kind(open + 2) == EQ) {
            self.out.mark(node, Marks::INTERNAL);
        }
    }

    /// Lowers what stands between an attribute's brackets, or is listed in a `cfg_attr`.
    fn meta(&mut self, meta: Range<u32>, span: Span) -> Draft {
        let (tokens, start) = (self.tokens, self.out.start());
        if let Some(list) = arguments(tokens, meta.clone(), "cfg_attr") {
            let mut parts = tokens.split_commas(list);
            self.token_trees(parts.next().unwrap_or_default(), Fidelity::Meta);
            parts.for_each(|part| _ = self.meta(part, span));
            return self.out.wrap(start, k::CFG_ATTRIBUTE, span);
        }
        let is_derive = arguments(tokens, meta.clone(), "derive").is_some();
        let is_macro_input = !is_derive && self.meta_effects(meta.clone()).contains(Effects::FOREIGN);
        self.token_trees(meta, if is_macro_input { Fidelity::Exact } else { Fidelity::Meta });
        self.out.wrap(start, k::ATTRIBUTE, span)
    }

    pub(super) fn effects(&self, run: Id) -> Effects {
        let tokens = self.tokens;
        run_of(tokens, self.run_tokens(run)).fold(Effects::empty(), |effects, attribute| match attribute {
            Attribute::Brackets { open, .. } if doc_string(tokens, tokens.inside(open)).is_none() => {
                effects | self.meta_effects(tokens.inside(open))
            }
            Attribute::Brackets { .. } | Attribute::Comment(_) => effects,
        })
    }

    fn meta_effects(&self, meta: Range<u32>) -> Effects {
        let tokens = self.tokens;
        let name = tokens.word(meta.start);
        if let Some(inner) = arguments(tokens, meta.clone(), "unsafe") {
            return self.meta_effects(inner);
        }
        if let Some(list) = arguments(tokens, meta.clone(), "cfg_attr") {
            return tokens.split_commas(list).skip(1).map(|inner| self.meta_effects(inner)).collect();
        }
        let is_tool = matches!(name, "rustfmt" | "clippy" | "rust_analyzer" | "diagnostic");
        if !self.survey.is_standard_attribute(name) || tokens.is_path_separator(meta.start + 1) != is_tool {
            return Effects::FOREIGN | Effects::CFG;
        }
        match name {
            "cfg" => Effects::CFG,
            "macro_use" | "macro_escape" => Effects::MACRO_USE,
            "macro_export" => Effects::MACRO_EXPORT,
            "link" | "link_section" | "used" => Effects::ORDERED,
            "doc" if tokens.kind(meta.start + 1) == EQ => Effects::COMPUTED_DOC,
            "derive" => {
                let is_standard = |path| self.survey.is_standard_derive(tokens, path);
                let all_standard =
                    arguments(tokens, meta, name).is_some_and(|list| tokens.split_commas(list).all(is_standard));
                if all_standard { Effects::empty() } else { Effects::FOREIGN }
            }
            _ => Effects::empty(),
        }
    }

    /// Whether the documentation in a run has a code block.
    fn has_doctest(&mut self, run: Id) -> bool {
        let tokens = self.tokens;
        let mut finder = CodeFinder::default();
        run_of(tokens, self.run_tokens(run)).any(|attribute| {
            match attribute {
                Attribute::Comment(at) => finder.read_comment(tokens.spelling(at)),
                Attribute::Brackets { open, .. } => {
                    if let Some(at) = doc_string(tokens, tokens.inside(open)) {
                        self.scratch.clear();
                        literal::value(STRING, tokens.spelling(at), &mut self.scratch);
                        finder.read_attribute(&self.scratch);
                    }
                }
            }
            finder.found()
        })
    }
}
