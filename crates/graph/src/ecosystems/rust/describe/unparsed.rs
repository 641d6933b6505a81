//! Reads tokens that are not parsed: a macro's input, or its body.
//!
//! Many macros pass items through, as `cfg_if!` does, so whatever looks like an item is taken for one. Its
//! name means the macro's call.

use canontra_ir::Node;
use canontra_lang_rust::kinds::{self as k, bit};

use super::Reader;
use super::attributes::Attributes;
use super::tokens::{inside, is_group, is_mark, is_word, keyword, read_path, rename};
use crate::ecosystems::rust::facts;
use crate::ecosystems::rust::names::segments;
use crate::links::{Call, Import, Meaning, Path, PathIndex, Scope, Word};

/// A longer path is cut short, which only makes it less exact.
const MOST_SEGMENTS: usize = 16;

/// What a group of tokens stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// Items of the module.
    Items,
    /// The members of a trait.
    Methods,
    /// Part of an item, which reads as Rust does.
    Code,
    /// Anything that a macro likes.
    Arguments,
}

/// What is known of the item that the tokens so far belong to.
struct Pending<'a> {
    attributes: Attributes<'a>,
    visibility: u32,
    keyword: &'a str,
    /// Whether its generic parameters and types, as an `impl`'s header has them, are being read.
    in_header: bool,
}

impl Default for Pending<'_> {
    /// A macro may leave any item out.
    fn default() -> Self {
        let mut attributes = Attributes::default();
        attributes.is_conditional = true;
        Pending { attributes, visibility: 0, keyword: "", in_header: false }
    }
}

impl<'a> Reader<'_, 'a> {
    pub fn tokens(&mut self, group: Node, position: Position) {
        let (tree, all) = (self.tree, inside(self.tree, group));
        let (mut rest, mut item) = (&all[..], Pending::default());
        while let [token, after @ ..] = rest {
            let (token, next) = (*token, after.first().copied());
            let name = next.filter(|&next| is_word(tree, next));
            let starts_item = item.keyword.is_empty() || (item.keyword == "const" && self.text(token) == "fn");
            rest = match (keyword(tree, token), name) {
                _ if is_mark(tree, token, "#") && next.is_some_and(|next| is_group(tree, next, b'[')) => {
                    let meta = inside(tree, after[0]);
                    item.attributes.read(tree, &meta, false);
                    self.attribute(&meta);
                    &after[1..]
                }
                _ if is_mark(tree, token, ";") => {
                    item = Pending::default();
                    after
                }
                _ if tree.kind(token) == k::GROUP => {
                    self.group(token, position, &mut item);
                    after
                }
                ("pub", _) => {
                    let is_restricted = next.is_some_and(|next| is_group(tree, next, b'('));
                    item.visibility =
                        bit::PUB | if is_restricted || position != Position::Items { bit::RESTRICTED } else { 0 };
                    &after[usize::from(is_restricted)..]
                }
                ("use", _) if starts_item => {
                    let end = after.iter().position(|&token| is_mark(tree, token, ";")).unwrap_or(after.len());
                    self.use_tree(token, &after[..end], "", &item);
                    &after[end..]
                }
                ("extern", Some(word)) if self.text(word) == "crate" && after.len() > 1 => {
                    let alias = rename(tree, &after[2..]).unwrap_or(self.text(after[1]));
                    let path = self.extern_crate(self.text(after[1]), alias);
                    self.add_import(token, &path, "", alias, &item);
                    &after[2..]
                }
                ("mod", Some(name)) => {
                    let body = after.get(1).copied().filter(|&body| is_group(tree, body, b'{'));
                    self.token_module(name, body, position, &std::mem::take(&mut item));
                    &after[1 + usize::from(body.is_some())..]
                }
                ("macro_rules", _) if let Some(&name) = after.iter().take(3).find(|&&name| is_word(tree, name)) => {
                    self.define_macro(token, self.text(name), &item.attributes);
                    item.keyword = "macro_rules";
                    &after[2.min(after.len())..]
                }
                ("impl", _) if starts_item => {
                    (item.keyword, item.in_header) = ("impl", true);
                    self.file.fact(self.file.owner(token), facts::IMPL_TYPE, b"$");
                    after
                }
                ("where", _) => {
                    item.in_header = false;
                    after
                }
                (word @ ("fn" | "struct" | "enum" | "union" | "trait" | "type" | "const" | "static"), _)
                    if starts_item && (word != "union" || name.is_some()) =>
                {
                    item.keyword = word;
                    self.declaration(token, after, position, &item)
                }
                _ if is_mark(tree, token, ".") && name.is_some() => {
                    self.method(after[0]);
                    &after[1..]
                }
                _ => self.path(rest, position, &item),
            };
        }
    }

    fn group(&mut self, group: Node, position: Position, item: &mut Pending) {
        let inner = match (item.keyword, position) {
            ("", Position::Methods) | ("macro_rules", _) => Position::Arguments,
            ("", _) => position,
            ("trait", Position::Items) => Position::Methods,
            _ => Position::Code,
        };
        let is_body = is_group(self.tree, group, b'{');
        if item.in_header && !is_body {
            return self.header_group(group);
        }
        self.tokens(group, inner);
        if is_body {
            *item = Pending::default();
        }
    }

    /// The types in `impl Trait for (A, [B])`.
    fn header_group(&mut self, group: Node) {
        let (all, header) = (inside(self.tree, group), Pending { in_header: true, ..Pending::default() });
        let mut rest = &all[..];
        while let [token, ..] = *rest {
            if self.tree.kind(token) == k::GROUP {
                self.header_group(token);
            }
            rest = self.path(rest, Position::Code, &header);
        }
    }

    /// Defines the name after an item's keyword, and returns the tokens that are left.
    fn declaration<'t>(&mut self, keyword: Node, after: &'t [Node], position: Position, item: &Pending) -> &'t [Node] {
        let (tree, symbol, module) = (self.tree, self.file.owner(keyword), self.module_round(keyword));
        if item.keyword == "trait" && position != Position::Items {
            self.file.fact(symbol, facts::OPEN_TRAIT, b"");
        }
        let after = &after[after.iter().take_while(|&&word| matches!(self.text(word), "mut" | "ref")).count()..];
        // In `const safe fn`, the name is still to come.
        if after.get(1).is_some_and(|&next| self.text(next) == "fn") {
            return &after[1..];
        }
        let Some(&name) = after.first().filter(|&&name| tree.kind(name) == k::MENTION) else { return after };
        let word = self.file.word_of(name);
        match position {
            Position::Items => {
                self.file.define(Scope::Symbol(module), word, Meaning::Within(symbol));
                self.visibility(module, self.text(name), item.visibility, &item.attributes);
            }
            Position::Methods => self.file.define(Scope::Symbol(symbol), word, Meaning::Within(symbol)),
            Position::Code | Position::Arguments => {}
        }
        &after[1..]
    }

    fn token_module(&mut self, name: Node, body: Option<Node>, position: Position, item: &Pending) {
        let (module, text) = (self.module_round(name), self.text(name));
        self.module_visibility(module, text, item.visibility, &item.attributes);
        self.macro_use(name, &item.attributes, if body.is_some() { "" } else { text });
        let Some(body) = body else { return self.module_file(name, text, &item.attributes) };
        if position == Position::Items {
            let (word, outer) = (self.file.word_of(name), self.name_path(name, "self"));
            self.file.define(Scope::Symbol(module), word, Meaning::Path(outer));
        }
        self.enter(body, text, item.visibility, &item.attributes, false);
        self.tokens(body, position);
        self.leave();
    }

    /// `prefix` is the path before the braces round the tree.
    fn use_tree(&mut self, place: Node, tokens: &[Node], prefix: &str, item: &Pending) {
        let tree = self.tree;
        let (mut path, rest) = read_path(tree, tokens);
        if !prefix.is_empty() {
            path = if path.is_empty() || path == "self" { prefix.to_owned() } else { format!("{prefix}::{path}") };
        }
        match rest.iter().copied().find(|&token| !is_mark(tree, token, "::")) {
            Some(list) if is_group(tree, list, b'{') => {
                for branch in inside(tree, list).split(|&token| is_mark(tree, token, ",")).filter(|b| !b.is_empty()) {
                    self.use_tree(place, branch, &path, item);
                }
            }
            Some(star) if is_mark(tree, star, "*") => self.add_import(place, &self.lifted(&path), "*", "", item),
            _ if path.is_empty() => {}
            _ => {
                let (module, name) = path.rsplit_once("::").filter(|split| !split.0.is_empty()).unwrap_or((&path, ""));
                let alias = rename(tree, rest).unwrap_or(path.rsplit("::").next().unwrap_or(&path));
                self.add_import(place, &self.lifted(module), name, alias, item);
            }
        }
    }

    /// Tokens have no scopes, so the name is the module's, wherever among them its import stands.
    fn add_import(&mut self, place: Node, path: &str, name: &str, alias: &str, item: &Pending) {
        let (symbol, module) = (self.file.owner(place), self.module_round(place));
        let [path_word, name_word, alias_word] = [path, name, alias].map(|text| self.file.word(text.as_bytes()));
        let import = self.file.path(Path::Import(self.file.links.imports.len() as u32));
        self.file.links.imports.push(Import { symbol, module: path_word, name: Some(name_word), alias: alias_word });
        self.file.import_nodes.push(place);
        if name == "*" {
            self.visibility(module, &format!("{path}::*"), item.visibility, &item.attributes);
        } else {
            self.file.define(Scope::Symbol(module), alias_word, Meaning::Path(import));
            self.visibility(module, alias, item.visibility, &item.attributes);
        }
        // A macro may do more with a path than import it.
        self.file.mention(place, import);
    }

    /// Mentions the path that some tokens start with, if they do, and returns the tokens that are left.
    fn path<'t>(&mut self, tokens: &'t [Node], position: Position, item: &Pending) -> &'t [Node] {
        let tree = self.tree;
        let (written, rest) = read_path(tree, tokens);
        if written.is_empty() {
            return &tokens[1..];
        }
        let (first, last) = (tokens[0], tokens[tokens.len() - rest.len() - 1]);
        let is_lone = first == last;
        if is_lone && (tree.kind(first) == k::WORD || written == "self" || written.starts_with(['\'', '$'])) {
            return rest;
        }
        let (written, symbol) = (self.lifted(&written), self.file.owner(first));
        if let [bang, group, ..] = *rest
            && is_mark(tree, bang, "!")
            && tree.kind(group) == k::GROUP
        {
            let path = self.name_path(first, &format!("{written}!"));
            self.file.mention(first, path);
            self.include(
                first,
                self.text(last),
                &inside(tree, group),
                position == Position::Items && item.keyword.is_empty(),
            );
            return rest;
        }
        let is_argument = position != Position::Code && item.keyword.is_empty();
        if item.in_header {
            self.file.fact(symbol, facts::IMPL_TYPE, written.as_bytes());
        } else if is_argument && position == Position::Items && self.text(last).starts_with(char::is_uppercase) {
            self.file.fact(symbol, facts::IMPL_ARGUMENT, written.as_bytes());
        }
        if !is_lone {
            self.method(last);
        }
        let Some(path) = self.mention_path(first, &written) else { return rest };
        if rest.first().is_some_and(|&next| is_group(tree, next, b'(')) {
            self.file.links.calls.push(Call { symbol, path, flow: Word::default() });
        } else if is_argument && self.text(last).starts_with(char::is_lowercase) {
            self.mention_members(first, path);
        }
        rest
    }

    /// Mentions a path that starts at a token, unless it is a local.
    pub fn mention_path(&mut self, first: Node, written: &str) -> Option<PathIndex> {
        let mut names = segments(written);
        let head = names.next()?;
        let is_bound = self.tree.kind(first) == k::MENTION && head == self.text(first) && head != "self";
        let mut path = match is_bound.then(|| self.file.root(first, self.file.owner(first))) {
            Some(Some(root)) => root,
            Some(None) if head == written => return None,
            _ => self.name_path(first, head),
        };
        for name in names.take(MOST_SEGMENTS) {
            let name = self.file.word(name.as_bytes());
            path = self.file.path(Path::Member(path, name));
        }
        self.file.mention(first, path);
        Some(path)
    }

    /// Mentions all that is in a path, should it be a module.
    pub fn mention_members(&mut self, place: Node, path: PathIndex) {
        let all = Path::Member(path, self.file.word(b"*"));
        let all = self.file.path(all);
        self.file.mention(place, all);
    }
}
