//! Build constraints, in one spelling.
//!
//! gofmt respaces a `//go:build` line, drops its spare parentheses, and adds one that says the same as the
//! `// +build` lines. So both forms are read as expressions, and `+build` lines that agree add nothing.

use std::iter::Peekable;

use canontra_ir::Span;

use crate::kinds::BUILD_CONSTRAINT;
use crate::parser::Parser;

/// The toolchain refuses a longer expression, and this bounds the recursion.
const MOST_TOKENS: usize = 3000;

impl Parser<'_> {
    /// Makes the constraints and directives above the package clause pending.
    pub fn file_header(&mut self) {
        let comments = self.lexer.comments.clone();
        self.next_comment = comments.len();
        let package = self.lexer.span.start;
        // `+build` lines count only in leading line comments that a blank line follows.
        let leading = comments.iter().take_while(|comment| self.comment_text(comment).starts_with("//")).count();
        let is_before_blank = |&place: &usize| {
            let next = comments.get(place + 1).map_or(package, |next| next.span.start);
            self.line_ends_between(comments[place].span.end, next) > Some(1)
        };
        let effective = (0..leading).rfind(is_before_blank).map_or(0, |place| place + 1);

        let (mut modern, mut legacy, mut others) = (Vec::new(), [Vec::new(), Vec::new()], Vec::new());
        for (place, comment) in comments.iter().enumerate() {
            let text = self.comment_text(comment);
            let plus_build = text.strip_prefix("//").and_then(|rest| after_word(rest.trim_start(), "+build"));
            match (after_word(text, "//go:build"), plus_build) {
                _ if !self.line_before(comment.span.start).trim().is_empty() => others.push(*comment),
                (Some(line), _) => modern.push(expression(line).map_or(line.trim().to_owned(), |found| found.text)),
                (_, Some(line)) => legacy[usize::from(place >= effective)].push(legacy_line(line)),
                _ => others.push(*comment),
            }
        }
        let span = Span::new(0, package);
        modern.iter().for_each(|text| self.kept_comment(BUILD_CONSTRAINT, text, 0, span));
        for (lines, ignored) in legacy.into_iter().zip(0..).filter(|(lines, _)| !lines.is_empty()) {
            let text = join("&&", lines).text;
            if !modern.contains(&text) {
                self.kept_comment(BUILD_CONSTRAINT, &text, ignored, span);
            }
        }
        others.into_iter().for_each(|comment| self.directive(comment));
    }
}

fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    text.strip_prefix(word).filter(|rest| rest.is_empty() || rest.starts_with([' ', '\t']))
}

/// An expression in its one spelling, with its outermost operator.
struct Spelled {
    text: String,
    operator: Option<&'static str>,
}

impl Spelled {
    fn atom(text: String) -> Spelled {
        Spelled { text, operator: None }
    }

    fn under(self, outer: &str) -> String {
        if self.operator.is_none_or(|own| own == outer) { self.text } else { format!("({})", self.text) }
    }
}

fn join(operator: &'static str, mut operands: Vec<Spelled>) -> Spelled {
    if operands.len() == 1 {
        return operands.remove(0);
    }
    let operands: Vec<String> = operands.into_iter().map(|operand| operand.under(operator)).collect();
    Spelled { text: operands.join(operator), operator: Some(operator) }
}

/// In a `+build` line, a space means "or" and a comma "and". A tag that is not valid there stays apart
/// from any that is valid in the other form.
fn legacy_line(line: &str) -> Spelled {
    let tag = |tag: &str| {
        let is_valid = tag.strip_prefix('!').unwrap_or(tag).chars().all(is_in_tag);
        Spelled::atom(if is_valid { tag.to_owned() } else { format!("{tag:?}") })
    };
    join("||", line.split_whitespace().map(|option| join("&&", option.split(',').map(tag).collect())).collect())
}

fn is_in_tag(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.')
}

fn expression(line: &str) -> Option<Spelled> {
    let mut tokens = Vec::new();
    let mut rest = line.trim();
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '&' | '|' => 2,
            _ if is_in_tag(first) => rest.find(|c| !is_in_tag(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let (token, tail) = rest.split_at_checked(length).filter(|_| tokens.len() < MOST_TOKENS)?;
        tokens.push(token);
        rest = tail.trim_start_matches([' ', '\t']);
    }
    let mut tokens = tokens.into_iter().peekable();
    operands(&mut tokens, "||").filter(|_| tokens.next().is_none())
}

type Tokens<'a> = Peekable<std::vec::IntoIter<&'a str>>;

fn operands(tokens: &mut Tokens, operator: &'static str) -> Option<Spelled> {
    let mut found = Vec::new();
    while found.is_empty() || tokens.next_if_eq(&operator).is_some() {
        found.push(if operator == "||" { operands(tokens, "&&") } else { operand(tokens) }?);
    }
    Some(join(operator, found))
}

fn operand(tokens: &mut Tokens) -> Option<Spelled> {
    match tokens.next()? {
        "!" if tokens.peek() != Some(&"!") => Some(Spelled::atom(format!("!{}", operand(tokens)?.under("!")))),
        "(" => operands(tokens, "||").filter(|_| tokens.next() == Some(")")),
        tag => tag.starts_with(is_in_tag).then(|| Spelled::atom(tag.to_owned())),
    }
}
