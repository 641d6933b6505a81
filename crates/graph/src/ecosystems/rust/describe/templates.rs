//! What a macro's body and a call's input show of the public items that only an expansion has.

use canontra_ir::Node;
use canontra_lang_rust::kinds::{self as k, bit};

use super::Reader;
use super::attributes::Attributes;
use super::tokens::{inside, is_group, is_mark, keyword};
use crate::ecosystems::rust::facts;

const ITEM_KEYWORDS: [&str; 8] = ["fn", "struct", "enum", "union", "trait", "type", "const", "static"];

impl Reader<'_, '_> {
    /// Notes the items that a macro's rules declare `pub` in the module of the call.
    pub fn templates(&mut self, definition: Node) {
        let tree = self.tree;
        let bodies = tree.children(definition).flat_map(|rule| tree.children(rule));
        // A body is items if it parses, and else one group of tokens.
        for part in bodies.filter(|&body| tree.kind(body) == k::TEMPLATE).flat_map(|body| tree.children(body)) {
            match tree.kind(part) {
                k::GROUP => self.template(part),
                kind @ (k::FUNCTION | k::GLOBAL | k::STRUCT | k::UNION | k::ENUM | k::TRAIT | k::TYPE_ALIAS)
                    if tree.bits(part) & (bit::PUB | bit::RESTRICTED) == bit::PUB
                        && !Attributes::of(tree, part).is_hidden() =>
                {
                    self.template_item(part, self.text(part), kind == k::FUNCTION)
                }
                _ => {}
            }
        }
    }

    fn template_item(&mut self, place: Node, name: &str, is_function: bool) {
        let name = match is_function {
            _ if !name.starts_with('$') => name,
            true => "$a",
            false => "$A",
        };
        self.file.fact(self.file.owner(place), facts::TEMPLATE, name.as_bytes());
    }

    fn template(&mut self, group: Node) {
        let (tree, tokens) = (self.tree, inside(self.tree, group));
        for item in tokens.split_inclusive(|&token| is_group(tree, token, b'{') || is_mark(tree, token, ";")) {
            let (mut rest, mut attributes) = (item, Attributes::default());
            while let [first, after @ ..] = rest
                && (tree.kind(*first) == k::PUNCTUATION || tree.kind(*first) == k::GROUP)
            {
                if is_group(tree, *first, b'[') {
                    attributes.read(tree, &inside(tree, *first), false);
                } else if is_group(tree, *first, b'(') {
                    // A repetition holds items too.
                    self.template(*first);
                }
                rest = after;
            }
            let words: Vec<&str> = rest.iter().map(|&token| self.text(token)).take_while(|it| !it.is_empty()).collect();
            let last = words.iter().rposition(|word| ITEM_KEYWORDS.contains(word));
            if let (Some(&"pub"), Some(last), false) = (words.first(), last, attributes.is_hidden())
                && let Some(&name) = words.get(last + 1)
            {
                self.template_item(group, name, words[last] == "fn");
            }
        }
    }

    /// Notes the names that stand alone in an item's call, unless its input is items itself.
    pub fn bare_arguments(&mut self, call: Node) {
        let tree = self.tree;
        let Some(input) = tree.children(call).find(|&child| tree.kind(child) == k::GROUP) else { return };
        let tokens = inside(tree, input);
        if Attributes::of(tree, tree.parent(call)).is_hidden() {
            return;
        }
        self.file.fact(self.file.owner(call), facts::BARE_ARGUMENT, b"");
        if tokens.iter().any(|&token| ITEM_KEYWORDS.contains(&keyword(tree, token))) {
            return;
        }
        for argument in tokens.split(|&token| is_mark(tree, token, ",") || is_mark(tree, token, ";")) {
            let mut words =
                argument.iter().skip_while(|&&token| is_mark(tree, token, "#") || tree.kind(token) == k::GROUP);
            if let Some(&name) = words.next().filter(|&&name| tree.kind(name) == k::MENTION)
                && !words.next().is_some_and(|&next| is_mark(tree, next, "::") || is_mark(tree, next, "!"))
            {
                self.file.fact(self.file.owner(call), facts::BARE_ARGUMENT, tree.bytes(name));
            }
        }
    }

    /// Whether a token is in the input of a macro of this file which exports the macro that it is given.
    pub fn is_exported_by_call(&self, token: Node) -> bool {
        let tree = self.tree;
        let holder = self.file.outline.symbol(canontra_identity::SymbolId(self.file.owner(token))).node;
        let call = tree.children(holder).find(|&child| tree.kind(child) == k::MACRO_CALL);
        let Some(callee) = call.filter(|_| tree.kind(holder) == k::MACRO_ITEM).map(Node::next) else { return false };
        let mut symbols = self.file.outline.symbols().map(|id| self.file.outline.symbol(id).node);
        symbols.any(|rules| {
            let mut bodies = tree.children(rules).filter(|&rule| tree.kind(rule) != k::ATTRIBUTE);
            tree.kind(rules) == k::MACRO_RULES
                && tree.text(rules) == tree.text(callee)
                && bodies.any(|rule| tree.subtree(rule).any(|word| tree.bytes(word) == b"macro_export"))
        })
    }
}
