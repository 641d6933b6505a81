//! What the parser lets through and the compiler does not.
//!
//! Each of these would lower to the tree of a valid program, so an edit that broke the build would
//! look like no change.

use ra_ap_parser::SyntaxKind::{self, *};

use super::{Id, Syntax};

/// What is wrong with a finished node.
#[inline]
pub fn complaint(syntax: &Syntax, id: Id) -> Option<&'static str> {
    match syntax.kind(id) {
        BIN_EXPR if compares(syntax, id) && compares(syntax, id + 1) => Some("comparisons cannot be chained"),
        RANGE_EXPR if syntax.kind(id + 1) == RANGE_EXPR => Some("ranges cannot be chained"),
        REF_TYPE | PTR_TYPE if ends_in_sum(syntax, id) => Some("a `+` after `&` or `*` needs parentheses"),
        RECORD_EXPR_FIELD if !names_field(syntax, id) => Some("expected a field's name and `:`"),
        LET_STMT if is_lazy_before_else(syntax, id) => Some("`&&` or `||` before `else` needs parentheses"),
        _ => None,
    }
}

fn operator(syntax: &Syntax, id: Id) -> SyntaxKind {
    if syntax.kind(id) == BIN_EXPR { syntax.kind(syntax.get(id + 1).end) } else { EOF }
}

fn compares(syntax: &Syntax, id: Id) -> bool {
    matches!(operator(syntax, id), EQ2 | NEQ | L_ANGLE | R_ANGLE | LTEQ | GTEQ)
}

fn ends_in_sum(syntax: &Syntax, id: Id) -> bool {
    let object = syntax.children(id).find(|&child| matches!(syntax.kind(child), DYN_TRAIT_TYPE | IMPL_TRAIT_TYPE));
    let bounds = object.and_then(|object| syntax.child(object, TYPE_BOUND_LIST));
    bounds.is_some_and(|bounds| syntax.child(bounds, PLUS).is_some())
}

fn names_field(syntax: &Syntax, id: Id) -> bool {
    syntax.children(id).any(|child| match syntax.kind(child) {
        NAME_REF => true,
        PATH_EXPR => syntax.get(child).first == syntax.get(child).last,
        _ => false,
    })
}

fn is_lazy_before_else(syntax: &Syntax, id: Id) -> bool {
    syntax.children(id).any(|child| matches!(operator(syntax, child), AMP2 | PIPE2))
        && syntax.child(id, LET_ELSE).is_some()
}
