//! What attributes say about an item, and what they name.

use canontra_ir::{Node, Tree};
use canontra_lang_rust::kinds as k;

use super::Reader;
use super::tokens::{inside, is_mark, read_path, string, text};
use super::unparsed::Position;

/// What an item's attributes say, under any configuration.
#[derive(Default)]
pub struct Attributes<'a> {
    pub paths: Vec<&'a str>,
    /// One of the paths is under no condition.
    pub has_fixed_path: bool,
    pub is_conditional: bool,
    pub is_for_tests: bool,
    pub is_doc_hidden: bool,
    is_deprecated: bool,
    pub is_macro_use: bool,
    pub is_macro_export: bool,
    /// It is a procedural macro. A derive has a name of its own.
    pub procedural: Option<Option<&'a str>>,
}

impl<'a> Attributes<'a> {
    pub fn of(tree: &'a Tree, item: Node) -> Attributes<'a> {
        let mut attributes = Attributes::default();
        attributes.read_children(tree, item);
        attributes
    }

    /// What is hidden because it is deprecated is still API.
    pub fn is_hidden(&self) -> bool {
        self.is_for_tests || (self.is_doc_hidden && !self.is_deprecated)
    }

    pub fn read_children(&mut self, tree: &'a Tree, node: Node) {
        for child in tree.children(node) {
            match tree.kind(child) {
                k::ATTRIBUTE => self.read(tree, &inside(tree, child), tree.kind(node) == k::CFG_ATTRIBUTE),
                k::CFG_ATTRIBUTE => self.read_children(tree, child),
                _ => {}
            }
        }
    }

    pub fn read(&mut self, tree: &'a Tree, meta: &[Node], is_conditional: bool) {
        let [name, rest @ ..] = meta else { return };
        let arguments = || rest.first().map(|&group| inside(tree, group)).unwrap_or_default();
        match text(tree, *name) {
            "path" if let Some(path) = rest.last().and_then(|&value| string(tree, value)) => {
                self.paths.push(path);
                self.has_fixed_path |= !is_conditional;
            }
            "cfg_attr" => {
                arguments()
                    .split(|&token| is_mark(tree, token, ","))
                    .skip(1)
                    .for_each(|meta| self.read(tree, meta, true));
            }
            "cfg" => {
                self.is_conditional = true;
                self.is_for_tests |= !is_conditional
                    && matches!(arguments()[..], [only] if matches!(text(tree, only), "test" | "doctest"));
            }
            "doc" => self.is_doc_hidden |= arguments().iter().any(|&word| text(tree, word) == "hidden"),
            "deprecated" => self.is_deprecated = true,
            "macro_use" => self.is_macro_use = true,
            "macro_export" => self.is_macro_export = true,
            "proc_macro" | "proc_macro_attribute" => self.procedural = Some(None),
            "proc_macro_derive" => self.procedural = Some(arguments().first().map(|&name| text(tree, name))),
            _ => {}
        }
    }
}

impl Reader<'_, '_> {
    /// Reads what stands between an attribute's brackets.
    pub fn attribute(&mut self, meta: &[Node]) {
        let tree = self.tree;
        let (name, rest) = read_path(tree, meta);
        let arguments = rest.first().map(|&group| inside(tree, group)).unwrap_or_default();
        match &*name {
            "derive" => self.derives(&arguments),
            "cfg_attr" => {
                arguments.split(|&token| is_mark(tree, token, ",")).skip(1).for_each(|meta| self.attribute(meta))
            }
            "doc" if let [_, name, _, group] = *rest => {
                self.include(name, self.text(name), &inside(tree, group), false)
            }
            "" | "cfg" | "doc" | "path" | "allow" | "warn" | "deny" | "expect" | "inline" => {}
            _ => {
                let path = self.name_path(meta[0], &format!("{name}!"));
                self.file.mention(meta[0], path);
                for &token in rest.iter().filter(|_| tree.kind(meta[0]) == k::MENTION) {
                    self.attribute_input(token);
                }
            }
        }
    }

    /// A foreign attribute may name things in strings too, as in `#[serde(with = "a::b")]`.
    fn attribute_input(&mut self, input: Node) {
        let tree = self.tree;
        match tree.kind(input) {
            k::GROUP => self.tokens(input, Position::Arguments),
            k::MENTION => _ = self.mention_path(input, self.text(input)),
            _ => {}
        }
        let is_path =
            |text: &&str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | ':'));
        for (token, path) in tree.subtree(input).filter_map(|token| Some((token, string(tree, token).filter(is_path)?)))
        {
            if let Some(path) = self.mention_path(token, path) {
                self.mention_members(token, path);
            }
        }
    }

    /// Mentions the macros that a `derive` lists.
    pub fn derives(&mut self, list: &[Node]) {
        let tree = self.tree;
        for tokens in list.split(|&token| is_mark(tree, token, ",")).filter(|tokens| !tokens.is_empty()) {
            let path = self.name_path(tokens[0], &format!("{}!", read_path(tree, tokens).0));
            self.file.mention(tokens[0], path);
        }
    }
}
