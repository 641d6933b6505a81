//! Runs the parser, explains its errors, and frees its tree.

use std::cell::RefCell;

use canontra_ir::{SyntaxError, TOO_DEEP};
use ruff_python_ast::token::{Token, TokenKind};
use ruff_python_ast::visitor::transformer::{Transformer, walk_body, walk_expr};
use ruff_python_ast::{Expr, ExprNoneLiteral, ModModule, PythonVersion};
use ruff_python_parser::{Mode, ParseError, ParseErrorType, ParseOptions, Parsed, parse_unchecked};
use ruff_text_size::Ranged;

/// CPython's parser gives up before this depth too.
const DEEPEST_NESTING: u16 = 6000;

/// Chains up to this length are dropped by recursion.
const SHORT_CHAIN: usize = 100;

/// Parses a module in the newest syntax.
pub fn parse(text: &str) -> Result<Parsed<ModModule>, SyntaxError> {
    if let Some(at) = memchr::memchr(0, text.as_bytes()) {
        return Err(SyntaxError::at(text, at, "source code cannot contain a null byte"));
    }
    let options = ParseOptions::from(Mode::Module)
        .with_target_version(PythonVersion::PY314)
        .with_max_recursion_depth(DEEPEST_NESTING);
    let parsed = parse_unchecked(text, options).try_into_module().expect("the mode asks for a module");
    let Some(error) = parsed.errors().first() else { return Ok(parsed) };
    let error = explain(text, parsed.tokens(), error);
    discard(parsed, usize::MAX);
    Err(error)
}

#[cold]
fn explain(text: &str, tokens: &[Token], error: &ParseError) -> SyntaxError {
    let at = error.location.start().to_usize();
    let message = match python_2_syntax(text, tokens, error) {
        Some(syntax) => format!("{syntax} is Python 2, which is not supported"),
        None if error.error == ParseErrorType::RecursionLimitExceeded => TOO_DEEP.to_owned(),
        None => {
            let mut message = error.error.to_string();
            let is_acronym = message.chars().nth(1).is_some_and(char::is_uppercase);
            if let Some(initial) = message.get_mut(..1).filter(|_| !is_acronym) {
                initial.make_ascii_lowercase();
            }
            message
        }
    };
    SyntaxError::at(text, at, message)
}

/// Names the construct of Python 2 that stands where an error is, if one does.
fn python_2_syntax(text: &str, tokens: &[Token], error: &ParseError) -> Option<&'static str> {
    let (before, after) = tokens.split_at(tokens.partition_point(|token| token.start() < error.location.start()));
    let rest = text.get(error.location.start().to_usize()..)?;
    let previous =
        before.last().map(|token| (token.kind(), &text[token.range()], token.end() == error.location.start()));
    let is_old_octal = |digits: &str| {
        digits.starts_with('0') && digits.trim_start_matches('0').starts_with(|c: char| c.is_ascii_digit())
    };
    let starts_string = after.first().is_some_and(|token| token.kind() == TokenKind::String);
    let is_run_on = error.error == ParseErrorType::SimpleStatementsOnSameLine;
    match previous {
        Some((TokenKind::Name, "print", _)) if is_run_on => Some("the `print` statement"),
        Some((TokenKind::Name, "exec", _)) if is_run_on => Some("the `exec` statement"),
        Some((TokenKind::Name, "ur" | "UR", true)) if starts_string => Some("the string prefix `ur`"),
        Some((TokenKind::Int, _, true)) if rest.starts_with(['L', 'l']) => Some("the suffix `L`"),
        Some((TokenKind::Less, _, true)) if rest.starts_with('>') => Some("the operator `<>`"),
        Some((TokenKind::Raise, _, _)) if error.error == ParseErrorType::UnparenthesizedTupleExpression => {
            Some("`raise Class, value`")
        }
        _ if rest.starts_with('(') && is_in_parameters(before) => Some("a tuple as a parameter"),
        _ if rest.starts_with('`') => Some("a value in backticks"),
        _ if is_old_octal(rest) => Some("an octal number with no `0o`"),
        _ => None,
    }
}

/// Whether some tokens end where a parameter of a `def` may start.
fn is_in_parameters(before: &[Token]) -> bool {
    let mut kinds = before.iter().rev().map(Token::kind);
    let is_plain = |kind: &TokenKind| matches!(kind, TokenKind::Name | TokenKind::Comma | TokenKind::Lpar);
    before.last().is_some_and(|last| matches!(last.kind(), TokenKind::Lpar | TokenKind::Comma))
        && kinds.find(|kind| !is_plain(kind)) == Some(TokenKind::Def)
}

/// Frees a syntax tree. The parser builds `a + b + …` and `a.b().c()…` by a loop, as deep as they are
/// long, but dropping them recurses, so a tree with a long chain is taken apart first.
pub fn discard(parsed: Parsed<ModModule>, longest_chain: usize) {
    if longest_chain <= SHORT_CHAIN {
        return;
    }
    let mut body = parsed.into_suite();
    let detached = Detached::default();
    walk_body(&detached, &mut body);
    while let Some(mut expression) = detached.pop() {
        walk_expr(&detached, &mut expression);
    }
}

/// Takes each expression that it visits out of its parent.
#[derive(Default)]
struct Detached(RefCell<Vec<Expr>>);

impl Detached {
    fn pop(&self) -> Option<Expr> {
        self.0.borrow_mut().pop()
    }
}

impl Transformer for Detached {
    fn visit_expr(&self, expression: &mut Expr) {
        self.0.borrow_mut().push(std::mem::replace(expression, ExprNoneLiteral::default().into()));
    }
}
