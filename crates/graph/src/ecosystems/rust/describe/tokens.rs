//! Small questions about the nodes that stand for tokens.

use canontra_ir::{Kind, Node, Tree};
use canontra_lang_rust::kinds::{self as k, bit};

/// The path that some tokens start with, which may be empty, and the tokens after it.
pub fn read_path<'t>(tree: &Tree, tokens: &'t [Node]) -> (String, &'t [Node]) {
    let is_segment = |token| {
        tree.kind(token) == k::MENTION
            || (tree.kind(token) == k::WORD
                && !matches!(text(tree, token), "as" | "for" | "in" | "use" | "return" | "mut" | "impl"))
    };
    let (mut path, mut rest) = (String::new(), tokens);
    loop {
        rest = match *rest {
            [name, ..] if path.is_empty() && is_segment(name) => {
                path.push_str(text(tree, name));
                &rest[1..]
            }
            [colons, name, ..] if is_mark(tree, colons, "::") && is_segment(name) => {
                path.extend(["::", text(tree, name)]);
                &rest[2..]
            }
            _ => return (path, rest),
        };
    }
}

/// The name after `as`, if some tokens start with that.
pub fn rename<'a>(tree: &'a Tree, tokens: &[Node]) -> Option<&'a str> {
    if let [word, name, ..] = *tokens
        && text(tree, word) == "as"
    {
        Some(text(tree, name))
    } else {
        None
    }
}

/// A node's tokens, less what only stands beside one, and the `$` that a variable's name already has.
pub fn inside(tree: &Tree, node: Node) -> Vec<Node> {
    let is_token = |&token: &Node| !matches!(tree.kind(token), k::CAPTURE | k::DOC) && !is_mark(tree, token, "$");
    tree.children(node).filter(is_token).collect()
}

pub fn text(tree: &Tree, node: Node) -> &str {
    str::from_utf8(tree.bytes(node)).unwrap_or_default()
}

/// A string's value. Escapes stay as they are in a macro's input.
pub fn string(tree: &Tree, token: Node) -> Option<&str> {
    match tree.kind(token) {
        k::STRING => Some(text(tree, token)),
        k::SPELLED => text(tree, token).trim_start_matches('r').trim_matches('#').strip_prefix('"')?.strip_suffix('"'),
        _ => None,
    }
}

/// A token's text, if it may be a keyword.
pub fn keyword(tree: &Tree, token: Node) -> &str {
    if is_word(tree, token) && tree.bits(token) & bit::RAW == 0 { text(tree, token) } else { "" }
}

pub fn is_word(tree: &Tree, token: Node) -> bool {
    matches!(tree.kind(token), k::WORD | k::MENTION)
}

pub fn is_mark(tree: &Tree, token: Node, mark: &str) -> bool {
    has_ascii(tree, token, k::PUNCTUATION, mark.bytes().fold(0, |bits, byte| bits << 8 | u32::from(byte)))
}

pub fn is_group(tree: &Tree, token: Node, opening: u8) -> bool {
    has_ascii(tree, token, k::GROUP, opening.into())
}

fn has_ascii(tree: &Tree, token: Node, kind: Kind, ascii: u32) -> bool {
    tree.kind(token) == kind && tree.bits(token) & (bit::RAW - 1) == ascii
}
