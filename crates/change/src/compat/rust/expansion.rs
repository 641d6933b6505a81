//! Expands a call of one of the tree's `macro_rules!`, as far as its items' signatures need.
//!
//! Hygiene plays no part, since it concerns only locals, and the bodies of functions are dropped.

mod matching;

use canontra_graph::Node;
use canontra_lang_rust::kinds::*;
use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, Span, TokenTree};

use super::inputs::{input, range};
use crate::compat::side::Definition;
use matching::{Bindings, Capture, is_mark, repetition, tokens};

/// The compiler's own limit on calls within calls.
const MOST_DEPTH: u32 = 128;

/// An expansion gives up once it has written this many tokens.
const MOST_TOKENS: usize = 400_000;

/// It also gives up once its rules have been tried on this many.
const MOST_MATCHED: usize = 4_000_000;

/// Stands round items as a macro that only passes them on, so that a `cfg` before it holds for them all.
const WRAPPER: &str = "expanded_items";

pub struct Expansion {
    /// One call of a macro that only passes on its items.
    pub text: String,
    /// The definitions that wrote it.
    pub macros: Vec<Node>,
}

/// `None` if the macro is not the tree's, has several definitions, or has no rule for the input.
pub fn expand(call: Definition) -> Option<Expansion> {
    let name = call.text().trim_end_matches('!').rsplit(':').next()?;
    let mut expander = Expander { known: Vec::new(), used: Vec::new(), tokens_left: MOST_TOKENS, matched: 0 };
    expander.learn(call);
    expander.rules(name)?;
    let [TokenTree::Group(given)] = &lex(input(call)?)?[..] else { return None };
    let items = expander.call(name, given, 0)?;
    let text = wrapped(items).into_iter().collect::<proc_macro2::TokenStream>().to_string();
    // Messages quote it.
    let tidy = [(" < ", "<"), (" >", ">"), (" ,", ","), ("& ", "&"), (" : ", ": "), (" <&", "<&")];
    let text = tidy.iter().fold(text, |text, (loose, tight)| text.replace(loose, tight)).replace(":: ", "::");
    Some(Expansion { text, macros: expander.used.into_iter().map(|(rules, _)| rules.symbol()).collect() })
}

/// Each rule's matcher and template.
type Rules = std::rc::Rc<[[Vec<TokenTree>; 2]]>;

struct Expander<'a> {
    /// The macros that the call and those used so far name.
    known: Vec<Definition<'a>>,
    used: Vec<(Definition<'a>, Rules)>,
    tokens_left: usize,
    matched: usize,
}

impl<'a> Expander<'a> {
    fn learn(&mut self, user: Definition<'a>) {
        let sources = user.side.graph.sources;
        let is_macro = |node: &Node| sources.links(node.file).symbol(node.symbol).item == canontra_engine::Item::Macro;
        for node in user.side.graph.uses(user.symbol()).into_iter().filter(is_macro) {
            let is_new = self.known.iter().all(|known| known.symbol() != node);
            self.known.extend(user.side.definition(node).filter(|found| is_new && found.kind() == MACRO_RULES));
        }
    }

    fn rules(&mut self, name: &str) -> Option<Rules> {
        if let Some((_, rules)) = self.used.iter().find(|(used, _)| used.text() == name) {
            return Some(rules.clone());
        }
        let [&definition] = self.known.iter().filter(|known| known.text() == name).collect::<Vec<_>>()[..] else {
            return None;
        };
        let body = lex(definition)?.iter().rev().map(tokens).find(|inside| !inside.is_empty())?;
        let parts: Vec<_> = body.iter().filter(|part| matches!(part, TokenTree::Group(_))).map(tokens).collect();
        let rules: Rules = parts.as_chunks().0.into();
        self.learn(definition);
        self.used.push((definition, rules.clone()));
        Some(rules)
    }

    fn call(&mut self, name: &str, given: &Group, depth: u32) -> Option<Vec<TokenTree>> {
        let (rules, given) = (self.rules(name).filter(|_| depth < MOST_DEPTH)?, Vec::from_iter(given.stream()));
        let mut tried = rules.iter().take_while(|_| {
            self.matched += given.len();
            self.matched <= MOST_MATCHED
        });
        let (bindings, template) =
            tried.find_map(|[matcher, template]| Some((matching::bind(matcher, &given)?, template)))?;
        let written = self.transcribe(template, &bindings, &[])?;
        self.finish(&written, depth + 1)
    }

    /// Writes out a template. `rounds` has the round that each repetition round it is in.
    fn transcribe(&mut self, template: &[TokenTree], bindings: &Bindings, rounds: &[usize]) -> Option<Vec<TokenTree>> {
        let (mut written, mut rest) = (Vec::new(), template);
        while let [token, after @ ..] = rest {
            self.tokens_left = self.tokens_left.checked_sub(1)?;
            let variable = after.first().filter(|next| is_mark(token, '$') && matches!(next, TokenTree::Ident(_)));
            if let Some(repeated) = repetition(rest) {
                for round in 0..bindings.rounds(&repeated.body, rounds)? {
                    written.extend(repeated.separator.iter().filter(|_| round > 0).cloned());
                    written.extend(self.transcribe(&repeated.body, bindings, &[rounds, &[round]].concat())?);
                }
                rest = repeated.rest;
            } else if let Some(name) = variable {
                match bindings.get(&name.to_string(), rounds) {
                    Some(Capture::One(value, size)) => {
                        self.tokens_left = self.tokens_left.checked_sub(*size)?;
                        written.extend(value.iter().cloned())
                    }
                    None if name.to_string() == "crate" => written.push(name.clone()),
                    None => written.extend([token.clone(), name.clone()]),
                    Some(Capture::Many(_)) => return None,
                }
                rest = &after[1..];
            } else {
                written.push(match token {
                    TokenTree::Group(inner) => {
                        group(inner.delimiter(), self.transcribe(&tokens(token), bindings, rounds)?)
                    }
                    _ => token.clone(),
                });
                rest = after;
            }
        }
        Some(written)
    }

    /// Empties the bodies of functions, and expands the calls that are left.
    fn finish(&mut self, written: &[TokenTree], depth: u32) -> Option<Vec<TokenTree>> {
        let (mut done, mut rest, mut is_function) = (Vec::<TokenTree>::new(), written, false);
        while let [token, after @ ..] = rest {
            rest = after;
            match (token, after) {
                (TokenTree::Ident(word), [bang, name, rules, after @ ..]) if word == "macro_rules" => {
                    done.extend([token, bang, name, rules].map(TokenTree::clone));
                    rest = after;
                }
                (TokenTree::Ident(name), [bang, TokenTree::Group(given), after @ ..])
                    if is_mark(bang, '!') && self.rules(&name.to_string()).is_some() =>
                {
                    while let [.., TokenTree::Ident(_), first, second] = &done[..]
                        && is_mark(first, ':')
                        && is_mark(second, ':')
                    {
                        done.truncate(done.len() - 3);
                    }
                    let has_attribute = matches!(&done[..], [.., hash, TokenTree::Group(_)] if is_mark(hash, '#'));
                    let is_item = has_attribute || done.last().is_none_or(|last| is_mark(last, ';') || is_block(last));
                    let items = self.call(&name.to_string(), given, depth)?;
                    done.extend(if has_attribute { wrapped(items) } else { items });
                    rest = &after[usize::from(is_item && after.first().is_some_and(|next| is_mark(next, ';')))..];
                }
                _ if is_function && is_block(token) => done.push(group(Delimiter::Brace, Vec::new())),
                (TokenTree::Group(inner), _) => {
                    done.push(group(inner.delimiter(), self.finish(&tokens(token), depth)?))
                }
                _ => done.push(token.clone()),
            }
            is_function = match (token, after.first()) {
                (TokenTree::Ident(word), Some(TokenTree::Ident(_))) if word == "fn" => true,
                _ => is_function && !is_block(token) && !is_mark(token, ';'),
            };
        }
        Some(done)
    }
}

fn lex(node: Definition) -> Option<Vec<TokenTree>> {
    Some(node.file.text.get(range(node))?.parse::<proc_macro2::TokenStream>().ok()?.into_iter().collect())
}

fn group(delimiter: Delimiter, inside: Vec<TokenTree>) -> TokenTree {
    Group::new(delimiter, inside.into_iter().collect()).into()
}

fn wrapped(items: Vec<TokenTree>) -> Vec<TokenTree> {
    let name = Ident::new(WRAPPER, Span::call_site());
    vec![name.into(), Punct::new('!', Spacing::Alone).into(), group(Delimiter::Brace, items)]
}

/// Whether a token is a group in braces, or a fragment that ends in one.
fn is_block(token: &TokenTree) -> bool {
    let TokenTree::Group(inner) = token else { return false };
    inner.delimiter() == Delimiter::Brace
        || (inner.delimiter() == Delimiter::None && tokens(token).last().is_some_and(is_block))
}
