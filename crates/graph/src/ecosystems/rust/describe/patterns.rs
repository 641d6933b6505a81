//! Reads the path that a macro of the `include!` family is given.

use canontra_ir::{Node, Tree};
use canontra_lang_rust::kinds as k;

use super::Reader;
use super::tokens::{inside, is_mark, string, text};
use crate::ecosystems::rust::{facts, includes};
use crate::links::Path;

impl Reader<'_, '_> {
    /// Notes the file that a macro's call reads, if it is one of the `include!` family.
    pub fn include(&mut self, place: Node, name: &str, arguments: &[Node], is_item: bool) {
        if !matches!(name, "include" | "include_str" | "include_bytes") {
            return;
        }
        let (mut pattern, symbol) = (String::new(), self.file.owner(place));
        write_pattern(self.tree, arguments, &mut pattern);
        if name != "include" {
            self.file.fact(symbol, facts::EMBED, pattern.as_bytes());
        } else if is_item {
            self.file.fact(symbol, facts::INCLUDE, pattern.as_bytes());
        }
        // Code that cannot be read as items may name anything here.
        let is_seen = is_item && pattern.ends_with(".rs") && !includes::is_generated(&pattern);
        if name == "include" && !is_seen {
            let module = self.name_path(place, "self");
            self.mention_members(place, module);
        }
        let path = Path::Text(self.file.word(pattern.as_bytes()));
        let path = self.file.path(path);
        self.file.mention(place, path);
    }
}

/// Spells the path that an `include!` is given, whether that is code or tokens.
fn write_pattern(tree: &Tree, arguments: &[Node], pattern: &mut String) {
    for argument in arguments.split(|&token| is_mark(tree, token, ",")).filter(|tokens| !tokens.is_empty()) {
        let (name, inner) = match *argument {
            [only] if let Some(text) = string(tree, only) => {
                pattern.push_str(text);
                continue;
            }
            [call] if tree.kind(call) == k::MACRO_CALL => (text(tree, call.next()), inside(tree, call).split_off(1)),
            [.., name, bang, group] if is_mark(tree, bang, "!") => (text(tree, name), vec![group]),
            _ => ("", Vec::new()),
        };
        let inner = match *inner {
            [group] if tree.kind(group) == k::GROUP => inside(tree, group),
            _ => inner,
        };
        match (name, inner.first().and_then(|&variable| string(tree, variable))) {
            ("concat", _) => write_pattern(tree, &inner, pattern),
            ("env", Some("CARGO_MANIFEST_DIR")) => pattern.push(includes::PACKAGE_FOLDER),
            ("env", Some("OUT_DIR")) => pattern.push(includes::OUTPUT_FOLDER),
            _ => pattern.push(includes::UNKNOWN),
        }
    }
}
