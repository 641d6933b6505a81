//! Bounds the parser's recursion, which has no limit of its own.
//!
//! The lexer limits how deep delimiters nest. But the parser also recurses on `!!!x`, `A<A<A<…`, `else if`
//! and the like. So this counts each token that could start such a level, until one shows that the level
//! has ended. It may count too many, never too few.

use canontra_ir::MOST_LEVELS;
use ra_ap_parser::SyntaxKind::{self, *};

use crate::lexer::Tokens;

/// The tokens between two delimiters.
#[derive(Clone, Copy, Default)]
struct Group {
    /// The levels that were open where it started.
    base: usize,
    /// How many `<…>` may be open. A comma inside one ends nothing.
    angles: usize,
    /// Nor may one once a closure has started.
    in_closure: bool,
}

/// The first token that may be nested too deeply.
pub fn too_deep(tokens: Tokens) -> Option<u32> {
    if tokens.list.len() <= MOST_LEVELS {
        return None;
    }
    let (mut outer, mut group, mut levels) = (Vec::new(), Group::default(), 0);
    (0..tokens.list.len() as u32).find(|&at| {
        let (kind, before) = (tokens.kind(at), tokens.kind_before(at));
        let ends_statement = match kind {
            SEMICOLON => true,
            COMMA => group.angles == 0 && !group.in_closure,
            R_ANGLE => before == EQ,
            ELSE_KW | AS_KW | IN_KW => false,
            _ => before == R_CURLY && (kind.is_any_identifier() || matches!(kind, POUND | COMMENT)),
        };
        if ends_statement {
            levels = group.base;
            group = Group { base: levels, ..Group::default() };
        }
        // The token before the operator, if this is the second half of one such as `&&`.
        let is_doubled = at > 0 && before == kind && tokens.get(at - 1).joint;
        let operand = if is_doubled { tokens.kind_before(at - 1) } else { before };
        match kind {
            L_PAREN | L_BRACK | L_CURLY => {
                outer.push(group);
                group = Group { base: levels, ..Group::default() };
            }
            R_PAREN | R_BRACK | R_CURLY => {
                levels = group.base;
                group = outer.pop().unwrap_or_default();
            }
            L_ANGLE if operand.is_literal() => {}
            L_ANGLE => (levels, group.angles) = (levels + 1, group.angles + 1),
            R_ANGLE if before == MINUS => levels += 1,
            R_ANGLE => group.angles = group.angles.saturating_sub(1),
            // In `|a||b| c`, what looks like `||` ends one closure's parameters and starts the next's.
            PIPE if !ends_operand(operand) || group.in_closure => (levels, group.in_closure) = (levels + 1, true),
            AMP => levels += usize::from(!ends_operand(operand)),
            MINUS | STAR | BANG | DOT => levels += usize::from(!ends_operand(before)),
            EQ if matches!(before, EQ | BANG) || tokens.kind(at + 1) == EQ => {}
            EQ | AT => levels += 1,
            AS_KW => {}
            _ => levels += usize::from(kind.is_any_identifier() && !ends_operand(kind)),
        }
        levels > MOST_LEVELS
    })
}

fn ends_operand(kind: SyntaxKind) -> bool {
    kind.is_literal() || matches!(kind, IDENT | AWAIT_KW | SELF_KW | TRUE_KW | FALSE_KW | QUESTION | R_PAREN | R_BRACK)
}
