//! `use` and `extern crate`. Each leaf of a tree becomes an import of its own, with the tree's attributes.

use std::collections::HashSet;

use canontra_ir::{Draft, Marks, Text};
use ra_ap_parser::SyntaxKind::*;

use super::attributes::Effects;
use super::items::{Owner, says_pub};
use super::{Lowering, Open};
use crate::kinds::{self as k, bit};
use crate::syntax::Id;

/// Every leaf copies the attributes and the path above it. Past so many tokens, a tree is kept as it is.
const MOST_COPIED: usize = 1 << 24;

/// What the file's imports leave to settle at its end.
#[derive(Default)]
pub struct Imports {
    /// The path being read. A leading `::` is an empty segment.
    segments: Vec<Text>,
    /// A glob, or an included file, may bring in constants of any name.
    pub has_unknown_names: bool,
    /// Modules in other files can use this one's private imports.
    pub has_module_files: bool,
    /// Each private `a::b::{self}`, and its name.
    self_only: Vec<(Draft, Text)>,
}

/// How a path in a `use` tree ends.
#[derive(Clone, Copy)]
enum Leaf {
    Glob,
    Name { rename: Option<Id> },
}

/// What a leaf imports.
struct Target {
    module: Text,
    /// Empty for the module itself.
    taken: Text,
    /// The last segment, which is the name unless there is an `as`.
    last: Text,
    origin: Origin,
    /// The path ends in `self`.
    self_only: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Standard,
    ThisFile,
    Elsewhere,
}

impl Lowering<'_> {
    pub(super) fn use_item(&mut self, node: Open) {
        self.out.discard(node.start);
        let tree = self.syntax.child(node.id, USE_TREE).expect("a `use` that parses has its tree");
        let (item, tokens) = (self.syntax.get(node.id), self.tokens);
        let count = |kind| (item.first..item.last).filter(|&at| tokens.kind(at) == kind).count();
        let shared = (self.syntax.get(tree).first - item.first) as usize + count(COLON);
        if shared.saturating_mul(count(COMMA)) > MOST_COPIED {
            self.verbatim(node);
            self.out.pins.all = true;
        } else {
            self.use_tree(node.id, tree);
        }
    }

    fn use_tree(&mut self, item: Id, tree: Id) {
        let depth = self.imports.segments.len();
        let mut node = self.open(tree);
        let path = self.take(&mut node, PATH);
        if self.tokens.kind(self.syntax.get(tree).first) == COLON {
            self.imports.segments.push(Text::EMPTY);
        }
        for part in path.map_or(0..0, |path| self.syntax.descendants(path)) {
            if self.syntax.kind(part) == NAME_REF {
                let segment = self.identifier(part);
                self.imports.segments.push(segment);
            }
        }
        self.take(&mut node, COLON2);
        if let Some(list) = self.take(&mut node, USE_TREE_LIST) {
            let mut list = self.open(list);
            while let Some(branch) = self.until(&mut list, USE_TREE) {
                self.use_tree(item, branch);
            }
        } else {
            let leaf =
                if self.peek(&node) == STAR { Leaf::Glob } else { Leaf::Name { rename: self.take(&mut node, RENAME) } };
            let mut header = self.header(item);
            self.until(&mut header, USE_TREE);
            self.import(header, tree, leaf);
        }
        self.imports.segments.truncate(depth);
    }

    /// Opens an item once more, and lowers its attributes.
    fn header(&mut self, item: Id) -> Open {
        let mut header = self.open(item);
        if let Some(run) = self.take(&mut header, ATTR) {
            header.effects = self.attributes(run);
        }
        header
    }

    pub(super) fn extern_crate(&mut self, mut node: Open) {
        let name = self.until(&mut node, NAME_REF).expect("an `extern crate` that parses has its name");
        let segment = self.identifier(name);
        let rename = self.take(&mut node, RENAME);
        self.imports.segments.push(segment);
        node.bits |= bit::EXTERN;
        self.import(node, name, Leaf::Name { rename });
        self.imports.segments.pop();
    }

    /// Lowers the path in `segments`. The item's attributes and visibility are pending.
    fn import(&mut self, mut item: Open, place: Id, leaf: Leaf) {
        let target = self.target(leaf);
        let (start, span) = (self.out.start(), self.span(place));
        let in_block = self.context.owner == Owner::Block;
        let name = match leaf {
            Leaf::Glob => {
                self.imports.has_unknown_names |= target.origin == Origin::Elsewhere;
                let name = [self.out.texts.get(target.module), b"::*"].concat();
                self.out.texts.intern(&name)
            }
            Leaf::Name { rename } => {
                let name = rename.map_or(target.last, |rename| self.identifier_at(self.syntax.get(rename).last));
                self.named(k::ALIAS, name, span);
                // The standard library's constants are all capitalized. But in a block, only the
                // imported module knows whether the name is a value, and so hides a local.
                if in_block || target.origin != Origin::Standard {
                    self.may_be_constant(name);
                }
                name
            }
        };
        let imported = self.out.wrap(start, k::IMPORTED, span);
        self.out.set_text(imported, target.taken);
        let import = self.out.wrap(start, k::IMPORT, span);
        self.out.set_text(import, target.module);
        if in_block && matches!(leaf, Leaf::Glob) {
            self.out.mark(import, Marks::EXPOSES);
        }

        item.next = item.end;
        let self_only = target.self_only && target.origin != Origin::Standard;
        if self_only && item.bits & bit::PUB != 0 {
            item.bits |= bit::SELF_ONLY;
        }
        if says_pub(item.bits) {
            let export = self.close_named(item, k::REEXPORT, name);
            self.out.mark(export, Marks::PUBLIC);
        }
        // Formatters sort imports even where two share a name, so the node that moves declares nothing.
        let node = self.close(item, k::USE);
        let order = if item.effects.contains(Effects::MACRO_USE) { Marks::BARRIER } else { Marks::MOVABLE };
        self.out.mark(node, order | Marks::INTERNAL);
        if self_only && item.bits & bit::PUB == 0 {
            self.imports.self_only.push((node, name));
        }
    }

    /// Splits the path in `segments` into a module and what is taken from it.
    fn target(&mut self, leaf: Leaf) -> Target {
        let texts = &mut self.out.texts;
        let (path, self_only) = match (&self.imports.segments[..], leaf) {
            (whole @ ([_] | [Text::EMPTY, _]), _) => (whole, false),
            ([rest @ .., last], Leaf::Name { .. }) if texts.get(*last) == b"self" => (rest, true),
            (whole, _) => (whole, false),
        };
        let (module, taken) = match (path, leaf) {
            (_, Leaf::Glob) => (path, texts.intern(b"*")),
            ([] | [_] | [Text::EMPTY, _], _) => (path, Text::EMPTY),
            ([module @ .., last], _) => (module, *last),
        };
        let root = path.iter().find(|&&segment| segment != Text::EMPTY).copied().unwrap_or_default();
        let origin = match str::from_utf8(texts.get(root)) {
            Ok(root) if self.survey.is_standard_crate(root) => Origin::Standard,
            Ok("super") if self.context.in_inline_module && path.len() == 1 => Origin::ThisFile,
            _ => Origin::Elsewhere,
        };
        self.scratch.clear();
        for &segment in module {
            self.scratch.extend_from_slice(texts.get(segment));
            self.scratch.extend_from_slice(b"::");
        }
        let written = self.scratch.strip_suffix(b"::").filter(|written| !written.is_empty()).unwrap_or(&self.scratch);
        Target {
            module: texts.intern(written),
            taken,
            last: path.last().copied().unwrap_or_default(),
            origin,
            self_only,
        }
    }

    /// Applies what is known only once the whole file has been read.
    pub(super) fn settle_imports(&mut self) {
        if self.imports.has_unknown_names {
            for &binding in &self.refutable {
                self.out.mark(binding, Marks::PINNED);
            }
        }
        if self.imports.self_only.is_empty() {
            return;
        }
        // `a::b::{self}` is `a::b` unless something could mean a function, constant or macro named `b`.
        let names: HashSet<Text> = self.imports.self_only.iter().map(|&(_, name)| name).collect();
        let is_value = |kind| matches!(kind, k::NAME | k::MACRO_NAME | k::MENTION | k::VARIABLE | k::DEFINES_VALUE);
        let values = self.out.drafts().filter(|&node| is_value(self.out.kind(node))).map(|node| self.out.text(node));
        let used: HashSet<Text> = values.filter(|text| names.contains(text)).collect();
        for &(node, name) in &self.imports.self_only {
            if self.imports.has_module_files || used.contains(&name) {
                self.out.set_bits(node, bit::SELF_ONLY);
            }
        }
    }
}
