//! Tokens that are not read as code: the input of unknown macros, and attributes.

use std::ops::Range;

use canontra_ir::{Draft, Marks};
use ra_ap_parser::SyntaxKind::{self, *};

use super::{Lowering, Open, format};
use crate::kinds::{self as k, bit};
use crate::lexer::Tokens;
use crate::literal;

/// How much of the tokens' spelling their reader can see.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fidelity {
    /// The compiler reads them: strings count by value, a trailing comma is optional, no name is a local.
    Meta,
    /// A macro reads them: every token counts as it is spelled, and any name may be a local.
    Exact,
    /// They become text, so the spaces between them count too.
    Spaced,
}

/// An operator's modifier bits.
pub fn ascii_bits(operator: &[u8]) -> u32 {
    operator.iter().fold(0, |bits, &byte| bits << 8 | u32::from(byte))
}

impl Lowering<'_> {
    /// Keeps all of an element's tokens.
    pub(super) fn verbatim(&mut self, node: Open) {
        let element = self.syntax.get(node.id);
        self.token_trees(element.first..element.last + 1, Fidelity::Exact);
    }

    /// Keeps the tokens between two delimiters, which no macro can see themselves.
    pub(super) fn token_group(&mut self, open: u32, fidelity: Fidelity) -> Draft {
        let start = self.out.start();
        self.token_trees(self.tokens.inside(open), fidelity);
        self.out.wrap(start, k::GROUP, self.tokens.span(open, self.tokens.get(open).close))
    }

    pub(super) fn token_trees(&mut self, range: Range<u32>, fidelity: Fidelity) {
        let tokens = self.tokens;
        // The braces after a `fn` are a body, and so no part of any API that the macro declares.
        let mut in_signature = false;
        let mut at = range.start;
        while at < range.end {
            let token = tokens.get(at);
            let (mut last, mut bits) = (token.close, if token.fused { bit::FUSED } else { 0 });
            in_signature = (in_signature || token.kind == FN_KW) && token.kind != SEMICOLON;
            let node = match token.kind {
                L_PAREN | L_BRACK | L_CURLY => {
                    bits = ascii_bits(tokens.spelling(at).as_bytes());
                    let group = self.token_group(at, fidelity.max(self.fidelity_inside(at)));
                    if token.kind == L_CURLY && std::mem::take(&mut in_signature) {
                        self.out.mark(group, Marks::INTERNAL);
                    }
                    group
                }
                COMMA if fidelity == Fidelity::Meta && at + 1 == range.end && at > range.start => break,
                COMMENT => {
                    let doc = self.out.word(k::DOC, tokens.spelling(at), token.span);
                    self.out.mark(doc, Marks::INTERNAL);
                    doc
                }
                STRING if fidelity == Fidelity::Meta => self.literal_at(at),
                STRING if fidelity == Fidelity::Spaced => self.out.word(k::SPELLED, tokens.spelling(at), token.span),
                STRING | BYTE_STRING | C_STRING | CHAR | BYTE | INT_NUMBER | FLOAT_NUMBER => self.spelled(at),
                kind if is_punctuation(kind) => {
                    last = at + glued_length(tokens, at).min(range.end - at) - 1;
                    let span = tokens.span(at, last);
                    bits |= ascii_bits(&tokens.text.as_bytes()[span.start as usize..span.end as usize]);
                    self.out.leaf(k::PUNCTUATION, span)
                }
                _ => {
                    bits = if tokens.spelling(at).contains('#') { bit::RAW } else { 0 };
                    self.word_token(at, fidelity)
                }
            };
            if token.kind == STRING && fidelity != Fidelity::Meta {
                self.possible_captures(at);
            }
            if fidelity == Fidelity::Spaced && last + 1 < range.end && prints_space(tokens, last) {
                bits |= bit::SPACED;
            }
            self.out.set_bits(node, bits);
            at = last + 1;
        }
    }

    /// The least fidelity for a group, which is more when it is a macro's input.
    pub(super) fn fidelity_inside(&self, open: u32) -> Fidelity {
        let tokens = self.tokens;
        if open < 2 || tokens.kind(open - 1) != BANG {
            Fidelity::Meta
        } else if self.survey.stringifies(tokens.word(open - 2)) {
            Fidelity::Spaced
        } else {
            Fidelity::Exact
        }
    }

    /// An identifier, a lifetime or a keyword.
    fn word_token(&mut self, at: u32, fidelity: Fidelity) -> Draft {
        let may_be_name = matches!(
            self.tokens.kind(at),
            IDENT | LIFETIME_IDENT | SELF_KW | ASYNC_KW | AWAIT_KW | DYN_KW | GEN_KW | TRY_KW
        );
        if fidelity == Fidelity::Meta || !may_be_name {
            return self.name_at(at, k::WORD);
        }
        let mention = self.name_at(at, k::MENTION);
        self.out.mark(mention, Marks::PINNED | Marks::PINS_HIDDEN);
        // An item that a macro defines is not hygienic.
        if matches!(self.tokens.kind_before(at), CONST_KW | STATIC_KW | STRUCT_KW | FN_KW) {
            self.may_be_constant(self.out.text(mention));
        }
        mention
    }

    /// A literal as it is spelled, less the indentation after a `\` that ends a line, which rustfmt changes.
    pub(super) fn spelled(&mut self, token: u32) -> Draft {
        let (spelling, span) = (self.tokens.spelling(token), self.tokens.get(token).span);
        if literal::is_raw(spelling) || !spelling.contains('\n') {
            return self.out.word(k::SPELLED, spelling, span);
        }
        self.scratch.clear();
        let mut continued = false;
        for line in spelling.split_inclusive('\n') {
            let line = if continued { line.trim_start_matches([' ', '\t']) } else { line };
            self.scratch.extend_from_slice(line.as_bytes());
            continued = line.bytes().rev().skip(1).take_while(|&byte| byte == b'\\').count() % 2 == 1;
        }
        self.out.word(k::SPELLED, &self.scratch, span)
    }

    /// Keeps the locals that a macro might find named in a string.
    pub(super) fn possible_captures(&mut self, token: u32) {
        self.scratch.clear();
        literal::value(STRING, self.tokens.spelling(token), &mut self.scratch);
        let span = self.tokens.get(token).span;
        let Ok(text) = str::from_utf8(&self.scratch) else { return };
        format::for_possible_names(text, |name| {
            let capture = self.out.word(k::CAPTURE, name, span);
            self.out.mark(capture, Marks::PINNED | Marks::PINS_HIDDEN);
        });
    }
}

fn is_punctuation(kind: SyntaxKind) -> bool {
    kind.is_punct() && !matches!(kind, UNDERSCORE | L_PAREN | R_PAREN | L_BRACK | R_BRACK | L_CURLY | R_CURLY)
}

/// How many characters the compiler joins into the token that starts here.
fn glued_length(tokens: Tokens, at: u32) -> u32 {
    match tokens.text.as_bytes()[tokens.get(at).span.start as usize..] {
        [b'.', b'.', b'.' | b'=', ..] | [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => 3,
        [b'=' | b'!' | b'<' | b'>' | b'+' | b'-' | b'*' | b'/' | b'%' | b'^' | b'&' | b'|', b'=', ..]
        | [b'=' | b'-', b'>', ..]
        | [b'<', b'-', ..] => 2,
        [first @ (b'.' | b':' | b'<' | b'>' | b'&' | b'|'), second, ..] if first == second => 2,
        _ => 1,
    }
}

/// Whether `stringify!` puts a space between this token and the next. It does where the source has one,
/// except in the places where nobody would.
fn prints_space(tokens: Tokens, at: u32) -> bool {
    let (left, right) = (tokens.kind(at), tokens.kind(at + 1));
    let is_single = |kind| matches!(kind, COMMA | SEMICOLON | DOT) && glued_length(tokens, at + 1) == 1;
    let never = (is_single(right) && !is_punctuation(left)) || (left == IDENT && right == L_PAREN);
    !tokens.get(at).joint && !never
}
