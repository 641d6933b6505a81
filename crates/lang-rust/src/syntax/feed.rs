//! Prepares the parser's input.
//!
//! A macro's tokens are fed as a lone `$`, which parses nowhere else, and a whole run of attributes and
//! doc comments as one empty attribute. The lowering reads both from the lexer's tokens.

use std::ops::Range;

use ra_ap_parser::SyntaxKind::{self, *};
use ra_ap_parser::{Edition, Input};

use super::Goal;
use crate::lexer::Tokens;

/// Fills `origins` with the source of each token fed, and one more for the end.
pub fn input(
    tokens: Tokens,
    range: Range<u32>,
    goal: Goal,
    template: bool,
    edition: Edition,
    origins: &mut Vec<u32>,
) -> Input {
    let (before, after): (&[SyntaxKind], &[SyntaxKind]) = match goal {
        Goal::Items if !range.is_empty() && tokens.kind_before(range.end) != SEMICOLON => (&[], &[SEMICOLON]),
        Goal::File | Goal::Items | Goal::LeadingExpression => (&[], &[]),
        Goal::Arguments => (&[L_BRACK], &[R_BRACK]),
        Goal::Statements => (&[L_CURLY], &[R_CURLY]),
        Goal::Arm => (&[MATCH_KW, UNDERSCORE, L_CURLY], &[FAT_ARROW, UNDERSCORE, R_CURLY]),
    };
    origins.clear();
    // The range counts the tokens of nested macros, so it may be far more than is fed.
    let capacity = if goal == Goal::File { range.len() } else { range.len().min(256) } + 8;
    let mut feed = Feed { tokens, edition, input: Input::with_capacity(capacity), origins, recent: [EOF; 3] };
    feed.supply(before, range.start.saturating_sub(1));
    feed.range(range.clone(), template);
    feed.supply(after, range.end);
    feed.origins.push(range.end);
    feed.input
}

struct Feed<'a> {
    tokens: Tokens<'a>,
    edition: Edition,
    input: Input,
    origins: &'a mut Vec<u32>,
    /// The last kinds fed, oldest first.
    recent: [SyntaxKind; 3],
}

impl Feed<'_> {
    fn range(&mut self, range: Range<u32>, template: bool) {
        let tokens = self.tokens;
        let old = self.edition == Edition::Edition2015;
        let mut unnamed = if old { unnamed_parameters(tokens, range.clone()) } else { Vec::new() };
        let mut at = range.start;
        while at < range.end {
            if unnamed.pop_if(|start| *start <= at) == Some(at) {
                self.supply(&[UNDERSCORE, COLON], at);
            }
            if old && starts_bare_object(tokens, at) {
                self.supply(&[DYN_KW], at);
            }
            let token = tokens.get(at);
            match token.kind {
                IDENT => self.identifier(at),
                GEN_KW if self.edition < Edition::Edition2024 => self.identifier(at),
                ASYNC_KW | AWAIT_KW | DYN_KW | TRY_KW if old => self.identifier(at),
                DOLLAR if template && tokens.kind(at + 1).is_any_identifier() => {
                    at += 1;
                    self.push(IDENT, at);
                }
                POUND | COMMENT if attribute(tokens, at).is_some() => at = self.attributes(at),
                L_PAREN | L_BRACK | L_CURLY if matches!(self.recent, [_, IDENT, BANG] | [IDENT, BANG, IDENT]) => {
                    self.supply(&[token.kind, DOLLAR], at);
                    at = token.close;
                    self.push(tokens.kind(at), at);
                }
                kind => {
                    self.push(kind, at);
                    if token.joint && at + 1 < range.end {
                        self.input.was_joint();
                    }
                }
            }
            at += 1;
        }
    }

    #[inline]
    fn push(&mut self, kind: SyntaxKind, origin: u32) {
        self.input.push(kind, self.edition);
        self.note(kind, origin);
    }

    #[inline]
    fn note(&mut self, kind: SyntaxKind, origin: u32) {
        self.origins.push(origin);
        self.recent = [self.recent[1], self.recent[2], kind];
    }

    /// Feeds tokens that the source does not have.
    fn supply(&mut self, kinds: &[SyntaxKind], origin: u32) {
        for &kind in kinds {
            if kind == FAT_ARROW {
                self.push(EQ, origin);
                self.input.was_joint();
                self.push(R_ANGLE, origin);
            } else {
                self.push(kind, origin);
            }
        }
    }

    /// Feeds a name, which its neighbours may make a keyword. Of the `builtin #` forms, only `deref` is fed
    /// as one.
    fn identifier(&mut self, at: u32) {
        let is = |word: &str| self.tokens.spelling(at) == word;
        let keyword = match self.tokens.kind(at + 1) {
            _ if self.tokens.kind(at) == DYN_KW => DYN_KW,
            _ if self.recent[2] == DO_KW && is("yeet") => YEET_KW,
            _ if self.recent[2] == TRY_KW && is("bikeshed") => BIKESHED_KW,
            POUND if is("builtin") && self.tokens.word(at + 2) == "deref" => BUILTIN_KW,
            L_PAREN if self.recent[2] == POUND && is("deref") => DEREF_KW,
            BANG if is("macro_rules") => MACRO_RULES_KW,
            IDENT | DOLLAR if is("union") => UNION_KW,
            TRAIT_KW if is("auto") => AUTO_KW,
            CONST_KW | MUT_KW if is("raw") => RAW_KW,
            FN_KW | STATIC_KW if is("safe") => SAFE_KW,
            FN_KW | TYPE_KW | CONST_KW | IMPL_KW | UNSAFE_KW | ASYNC_KW if is("default") => DEFAULT_KW,
            _ => IDENT,
        };
        self.input.push_ident(keyword, self.edition);
        self.note(IDENT, at);
    }

    /// Feeds a run of outer attributes or of inner ones, and returns its last token.
    fn attributes(&mut self, first: u32) -> u32 {
        let tokens = self.tokens;
        let (inner, mut last) = attribute(tokens, first).expect("the caller saw an attribute");
        while let Some((_, end)) = attribute(tokens, last + 1).filter(|&(next_inner, _)| next_inner == inner) {
            last = end;
        }
        self.supply(if inner { &[POUND, BANG] } else { &[POUND] }, first);
        self.supply(&[L_BRACK, IDENT, R_BRACK], last);
        last
    }
}

/// If an attribute or doc comment starts here: whether it is an inner one, and its last token.
fn attribute(tokens: Tokens, at: u32) -> Option<(bool, u32)> {
    match tokens.kind(at) {
        COMMENT => Some((tokens.spelling(at).as_bytes()[2] == b'!', at)),
        POUND => {
            let inner = tokens.kind(at + 1) == BANG;
            let open = at + 1 + u32::from(inner);
            let starts_path = |kind| matches!(kind, IDENT | COLON | DOLLAR) || kind.is_any_identifier();
            (tokens.kind(open) == L_BRACK && starts_path(tokens.kind(open + 1)))
                .then(|| (inner, tokens.get(open).close))
        }
        _ => None,
    }
}

/// Whether this is the `(` of `Box<(A) + B>`, which the parser reads only after a `dyn`. After any other name
/// it could be a comparison.
fn starts_bare_object(tokens: Tokens, at: u32) -> bool {
    tokens.kind(at) == L_PAREN
        && at >= 2
        && (tokens.kind(at - 1), tokens.kind(tokens.after(at))) == (L_ANGLE, PLUS)
        && matches!(tokens.spelling(at - 2), "Box" | "Rc" | "Arc")
}

/// Where each parameter starts that is only a type, last first. Edition 2015 allows that in traits.
fn unnamed_parameters(tokens: Tokens, range: Range<u32>) -> Vec<u32> {
    let mut starts = Vec::new();
    for keyword in range.clone().filter(|&at| tokens.kind(at) == TRAIT_KW) {
        let ends_header = |&at: &u32| matches!(tokens.kind(at), L_CURLY | SEMICOLON | TRAIT_KW);
        let Some(body) = outside_angles(tokens, keyword + 1..range.end).find(ends_header) else { continue };
        let mut in_header = false;
        for at in outside_angles(tokens, tokens.inside(body)) {
            if tokens.kind(at) == FN_KW && tokens.kind(at + 1) != L_PAREN {
                in_header = true;
            } else if tokens.kind(at) == L_PAREN && std::mem::take(&mut in_header) {
                note_unnamed(tokens, tokens.inside(at), &mut starts);
            }
        }
    }
    starts.sort_unstable_by(|a, b| b.cmp(a));
    starts
}

fn note_unnamed(tokens: Tokens, list: Range<u32>, starts: &mut Vec<u32>) {
    let (mut start, mut named) = (list.start, false);
    for at in outside_angles(tokens, list.clone()).chain([list.end]) {
        match tokens.kind(at) {
            COLON => named |= !tokens.is_path_separator(at) && !tokens.is_path_separator(at - 1),
            SELF_KW => named |= !tokens.is_path_separator(at + 1),
            COMMA | R_PAREN => {
                if !named && start < at {
                    starts.push(start);
                }
                (start, named) = (at + 1, false);
            }
            _ => {}
        }
    }
}

/// The token trees of a range that are not between `<` and `>`.
fn outside_angles(tokens: Tokens<'_>, range: Range<u32>) -> impl Iterator<Item = u32> {
    let mut depth = 0u32;
    tokens.trees(range).filter(move |&at| {
        match tokens.kind(at) {
            L_ANGLE => depth += 1,
            R_ANGLE if tokens.kind_before(at) != MINUS => depth = depth.saturating_sub(1),
            SEMICOLON => depth = 0,
            _ => {}
        }
        depth == 0
    })
}
