//! Matches a macro's input against a rule.
//!
//! No fragment is parsed. The language allows only a few tokens after each kind, so the first of those ends it.

use std::cell::Cell;

use foldhash::HashMap;
use proc_macro2::{Delimiter, Spacing, TokenTree};

use super::group;

/// Words that start an item, and so no type or expression.
const ITEM_WORDS: [&str; 9] = ["pub", "struct", "enum", "trait", "type", "mod", "use", "static", "where"];

/// What a variable took.
pub enum Capture {
    /// Tokens, and their number at any depth.
    One(Vec<TokenTree>, usize),
    /// What it took in each round of a repetition.
    Many(Vec<Capture>),
}

#[derive(Default)]
pub struct Bindings(HashMap<String, Capture>);

/// `$( body ) separator operator`, and the tokens after it.
pub struct Repetition<'t> {
    pub body: Vec<TokenTree>,
    pub separator: &'t [TokenTree],
    operator: char,
    pub rest: &'t [TokenTree],
}

pub fn bind(matcher: &[TokenTree], input: &[TokenTree]) -> Option<Bindings> {
    let mut bindings = Bindings::default();
    bindings.take(matcher, input)?.is_empty().then_some(bindings)
}

impl Bindings {
    /// What a variable stands for in some rounds of the repetitions round it.
    pub fn get(&self, name: &str, rounds: &[usize]) -> Option<&Capture> {
        rounds.iter().try_fold(self.0.get(name)?, |capture, &round| match capture {
            Capture::Many(all) => all.get(round),
            Capture::One(..) => Some(capture),
        })
    }

    /// How often a repetition of a template is written.
    pub fn rounds(&self, body: &[TokenTree], rounds: &[usize]) -> Option<usize> {
        variables(body).iter().find_map(|name| match self.get(name, rounds)? {
            Capture::Many(all) => Some(all.len()),
            Capture::One(..) => None,
        })
    }

    /// Matches the start of an input, and returns what is left of that.
    fn take<'t>(&mut self, mut matcher: &[TokenTree], mut input: &'t [TokenTree]) -> Option<&'t [TokenTree]> {
        loop {
            (matcher, input) = match (matcher, input) {
                ([], _) => return Some(input),
                _ if let Some(repeated) = repetition(matcher) => (repeated.rest, self.take_rounds(&repeated, input)?),
                ([dollar, name, colon, kind, rest @ ..], _) if is_mark(dollar, '$') && is_mark(colon, ':') => {
                    let kind = kind.to_string();
                    let (taken, left) = input.split_at_checked(fragment_length(&kind, input)?)?;
                    // Other fragments are one token to a macro that they are passed to.
                    let is_bare =
                        matches!(&*kind, "tt" | "ident" | "lifetime") || matches!(taken, [one] if is_fragment(one));
                    let value = if is_bare { taken.to_vec() } else { vec![group(Delimiter::None, taken.to_vec())] };
                    self.0.insert(name.to_string(), Capture::One(value, size(taken)));
                    (rest, left)
                }
                ([wanted, rest @ ..], [given, left @ ..]) if is_like(wanted, given) => {
                    self.take(&tokens(wanted), &tokens(given))?.is_empty().then_some((rest, left))?
                }
                _ => return None,
            }
        }
    }

    fn take_rounds<'t>(&mut self, repeated: &Repetition, mut input: &'t [TokenTree]) -> Option<&'t [TokenTree]> {
        let mut rounds: Vec<Bindings> = Vec::new();
        while rounds.is_empty() || repeated.operator != '?' {
            let mut round = Bindings::default();
            let start = if rounds.is_empty() { Some(input) } else { round.take(repeated.separator, input) };
            let left = start.and_then(|start| round.take(&repeated.body, start));
            let Some(left) = left.filter(|left| left.len() < input.len()) else { break };
            input = left;
            rounds.push(round);
        }
        let mut names = variables(&repeated.body);
        names.dedup();
        for name in names {
            let all = rounds.iter_mut().filter_map(|round| round.0.remove(&name)).collect();
            self.0.insert(name, Capture::Many(all));
        }
        (repeated.operator != '+' || !rounds.is_empty()).then_some(input)
    }
}

/// The repetition that some tokens start with.
pub fn repetition(tokens: &[TokenTree]) -> Option<Repetition<'_>> {
    let [dollar, TokenTree::Group(body), after @ ..] = tokens else { return None };
    let operator = |token: &TokenTree| ['*', '+', '?'].into_iter().find(|&mark| is_mark(token, mark));
    let mut place =
        after.iter().take(4).position(|token| operator(token).is_some()).filter(|_| is_mark(dollar, '$'))?;
    // In `$(…)+*` the first is the separator.
    place += usize::from(place == 0 && after.get(1).is_some_and(|next| is_mark(next, '*') || is_mark(next, '+')));
    let (separator, rest) = (&after[..place], &after[place + 1..]);
    Some(Repetition { body: body.stream().into_iter().collect(), separator, operator: operator(&after[place])?, rest })
}

/// How many tokens a fragment takes from the start of an input.
fn fragment_length(kind: &str, input: &[TokenTree]) -> Option<usize> {
    let is_word = |words: &[&str]| matches!(input, [TokenTree::Ident(word), ..] if words.iter().any(|it| word == it));
    let starts_with = |marks: &str| input.first().is_some_and(|first| marks.chars().any(|mark| is_mark(first, mark)));
    let length = match (kind, input) {
        ("vis", [_, TokenTree::Group(scope), ..]) if is_word(&["pub"]) && is_restriction(scope) => 2,
        ("vis", [first, ..]) if is_fragment(first) => return Some(usize::from(is_visibility(first))),
        ("vis", _) => return Some(usize::from(is_word(&["pub"]))),
        ("tt" | "lifetime", _) if starts_with("'") => 2,
        ("tt", [first, second, ..]) if is_operator(first, second) => 2,
        ("tt", _) => 1,
        ("ident", [TokenTree::Ident(word), ..]) if word != "_" => 1,
        ("literal", [_, TokenTree::Literal(_), ..]) if starts_with("-") => 2,
        ("literal", [first, ..]) if matches!(first, TokenTree::Literal(_)) || is_word(&["true", "false"]) => 1,
        ("literal", [first, ..]) if is_fragment(first) => 1,
        ("block", [first, ..]) if super::is_block(first) => 1,
        ("item", [first, ..]) if is_fragment(first) && !is_visibility(first) => 1,
        ("item", _) => {
            let end = input.iter().position(|token| is_mark(token, ';') || super::is_block(token))?;
            end + 1 + usize::from(!is_mark(&input[end], ';') && input.get(end + 1).is_some_and(|it| is_mark(it, ';')))
        }
        _ if is_word(&ITEM_WORDS) || starts_with("@#=+/%^") => 0,
        ("ty" | "path", [TokenTree::Literal(_), ..]) => 0,
        ("ty" | "path", _) => type_length(input),
        ("expr" | "expr_2021", _) if is_word(&["impl", "fn"]) => 0,
        ("expr" | "expr_2021" | "stmt" | "meta" | "pat" | "pat_param", _) => value_length(input),
        _ => 0,
    };
    (length > 0).then_some(length)
}

/// The place of the first token outside angle brackets that passes a test. `opens` says which `<` is a bracket.
fn length_until(
    input: &[TokenTree],
    opens: impl Fn(&[TokenTree]) -> bool,
    ends: impl Fn(&[TokenTree], &TokenTree) -> bool,
) -> usize {
    let depth = Cell::new(0);
    let is_end = |&place: &usize| {
        let (before, token) = (&input[..place], &input[place]);
        let is_arrow = before.last().is_some_and(|last| is_mark(last, '-'));
        match depth.get() {
            open if is_mark(token, '<') && (open > 0 || opens(before)) => depth.set(open + 1),
            _ if is_mark(token, '>') && is_arrow => {}
            0 => return ends(before, token),
            open => depth.set(open - u32::from(is_mark(token, '>'))),
        }
        false
    };
    (0..input.len()).find(is_end).unwrap_or(input.len())
}

fn type_length(input: &[TokenTree]) -> usize {
    let ends = |before: &[TokenTree], token: &TokenTree| {
        // After a name or a bracket, as against `&`, `mut` or `'a`.
        let is_whole = match before {
            [.., quote, _] if is_mark(quote, '\'') => false,
            [.., TokenTree::Ident(word)] => word != "mut" && word != "const",
            [.., dash, last] if is_mark(last, '>') => !is_mark(dash, '-'),
            _ => matches!(before, [.., TokenTree::Group(_)]),
        };
        match token {
            TokenTree::Punct(mark) if mark.as_char() == ':' => {
                let after = input.get(before.len() + 1);
                !after.is_some_and(|next| is_operator(token, next))
                    && !before.last().is_some_and(|it| is_operator(it, token))
            }
            TokenTree::Punct(mark) => ",;=>|".contains(mark.as_char()),
            TokenTree::Ident(word) => word == "as" || word == "where" || (word == "for" && is_whole),
            TokenTree::Group(inner) if inner.delimiter() == Delimiter::Brace => {
                !before.last().is_some_and(|it| is_mark(it, '!'))
            }
            TokenTree::Group(inner) => inner.delimiter() == Delimiter::Bracket && is_whole,
            TokenTree::Literal(_) => is_whole && before.last().is_none_or(|last| last.to_string() != "extern"),
        }
    };
    length_until(input, |_| true, ends)
}

fn value_length(input: &[TokenTree]) -> usize {
    let ends = |before: &[TokenTree], token: &TokenTree| {
        let is_arrow = is_mark(token, '=') && input.get(before.len() + 1).is_some_and(|next| is_mark(next, '>'));
        is_arrow || is_mark(token, ',') || is_mark(token, ';')
    };
    length_until(input, |before| before.last().is_none_or(|last| is_mark(last, ':')), ends)
}

/// The names after each `$`, at any depth and sorted.
fn variables(body: &[TokenTree]) -> Vec<String> {
    let own = body.windows(2).filter(|pair| is_mark(&pair[0], '$') && matches!(pair[1], TokenTree::Ident(_)));
    let mut names: Vec<String> = own.map(|pair| pair[1].to_string()).collect();
    names.extend(body.iter().flat_map(|token| variables(&tokens(token))));
    names.sort_unstable();
    names
}

fn size(all: &[TokenTree]) -> usize {
    all.iter().map(|token| 1 + size(&tokens(token))).sum()
}

/// What is inside a token, if it is a group.
pub fn tokens(token: &TokenTree) -> Vec<TokenTree> {
    if let TokenTree::Group(inner) = token { inner.stream().into_iter().collect() } else { Vec::new() }
}

pub fn is_mark(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(mark) if mark.as_char() == wanted)
}

/// Whether two marks are one token to the compiler.
fn is_operator(first: &TokenTree, second: &TokenTree) -> bool {
    let (TokenTree::Punct(first), TokenTree::Punct(second)) = (first, second) else { return false };
    let both = String::from_iter([first.as_char(), second.as_char()]);
    first.spacing() == Spacing::Joint
        && ":: -> => == != <= >= && || << >> += -= *= /= %= ^= &= |= ..".split(' ').any(|it| it == both)
}

/// Whether a token is what another macro's variable took.
fn is_fragment(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(inner) if inner.delimiter() == Delimiter::None)
}

fn is_visibility(fragment: &TokenTree) -> bool {
    let inside = tokens(fragment);
    fragment_length("vis", &inside) == Some(inside.len())
}

/// The parentheses of `pub(crate)`, and not those of a tuple's type.
fn is_restriction(scope: &proc_macro2::Group) -> bool {
    let first = scope.stream().into_iter().next();
    first.is_some_and(|first| matches!(&*first.to_string(), "crate" | "super" | "self" | "in"))
}

fn is_like(wanted: &TokenTree, given: &TokenTree) -> bool {
    match (wanted, given) {
        (TokenTree::Group(wanted), TokenTree::Group(given)) => wanted.delimiter() == given.delimiter(),
        (TokenTree::Group(_), _) | (_, TokenTree::Group(_)) => false,
        _ => wanted.to_string() == given.to_string(),
    }
}
