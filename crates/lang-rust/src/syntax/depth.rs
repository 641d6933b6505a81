//! Bounds the parser's recursion, which has no limit of its own.
//!
//! The lexer limits how deep delimiters nest. But the parser also recurses on `!!!x`, `A<A<A<…`, `else if`
//! and the like. So this counts each token that could start such a level, until one shows that the level
//! has ended. It may count too many, never too few.

use ra_ap_parser::SyntaxKind::{self, *};

use crate::lexer::Tokens;

/// A level takes under a kilobyte of stack.
const MOST_LEVELS: usize = 150_000;

/// The tokens between two delimiters.
#[derive(Clone, Copy, Default)]
struct Group {
    /// The levels that were open where it started.
    base: usize,
    /// A comma may be inside `<…>` or `|…|`, where it ends nothing.
    commas_nest: bool,
}

/// The first token that may be nested too deeply.
pub fn too_deep(tokens: Tokens) -> Option<u32> {
    if tokens.list.len() <= MOST_LEVELS {
        return None;
    }
    let (mut outer, mut group, mut levels) = (Vec::new(), Group::default(), 0);
    (0..tokens.list.len() as u32).find(|&at| {
        let (kind, before) = (tokens.kind(at), tokens.kind_before(at));
        let is_prefix = !ends_operand(before);
        let ends_statement = match kind {
            SEMICOLON => true,
            COMMA => !group.commas_nest,
            R_ANGLE => before == EQ,
            ELSE_KW | AS_KW | IN_KW => false,
            _ => before == R_CURLY && (kind.is_any_identifier() || matches!(kind, POUND | COMMENT)),
        };
        if ends_statement {
            (levels, group.commas_nest) = (group.base, false);
        }
        match kind {
            L_PAREN | L_BRACK | L_CURLY => {
                outer.push(group);
                group = Group { base: levels, commas_nest: false };
            }
            R_PAREN | R_BRACK | R_CURLY => {
                levels = group.base;
                group = outer.pop().unwrap_or_default();
            }
            L_ANGLE if before.is_literal() || tokens.kind(at + 1).is_literal() && before == L_ANGLE => {}
            L_ANGLE => (levels, group.commas_nest) = (levels + 1, true),
            PIPE if is_prefix => (levels, group.commas_nest) = (levels + 1, true),
            MINUS | STAR | AMP | BANG | DOT => levels += usize::from(is_prefix),
            EQ | AT | R_ANGLE => levels += 1,
            _ => levels += usize::from(kind.is_any_identifier() && !ends_operand(kind)),
        }
        levels > MOST_LEVELS
    })
}

fn ends_operand(kind: SyntaxKind) -> bool {
    kind.is_literal() || matches!(kind, IDENT | SELF_KW | TRUE_KW | FALSE_KW | QUESTION | R_PAREN | R_BRACK)
}
