//! Notes what one file's roles cannot say: visibility, module files, impls, macros and methods.

mod attributes;
mod patterns;
mod templates;
mod tokens;
mod unparsed;

use canontra_engine::Item;
use canontra_identity::SymbolId;
use canontra_ir::{Class, Marks, Node, Tree};
use canontra_lang_rust::kinds::{self as k, bit};

use super::facts::{self, ModuleFile};
use crate::links::{Extraction, FILE, Meaning, Mention, Path, PathIndex, Scope, SymbolIndex};
use attributes::Attributes;
use unparsed::Position;

/// `cfg_attr`s on nested modules multiply the folders that their files may be in.
const MOST_FOLDERS: usize = 16;

pub fn describe(file: &mut Extraction) {
    let tree = file.tree;
    let mut reader = Reader { file, tree, inline: Vec::new(), imports_seen: 0 };
    let mut node = Node::ROOT;
    while node < tree.end(Node::ROOT) {
        while reader.inline.pop_if(|module| node >= module.end).is_some() {}
        let is_done = reader.read(node);
        node = if is_done { tree.end(node) } else { node.next() };
    }
}

/// An inline module round the node being read.
struct Inline {
    end: Node,
    /// Where its modules' files may be, each with a final `/`.
    folders: Vec<String>,
    /// How many of it and the modules just round it are no symbols. Their items count as the next one's.
    depth: usize,
    /// One of those is private, so its items are not the next one's to offer.
    is_private: bool,
}

struct Reader<'r, 'a> {
    file: &'r mut Extraction<'a>,
    tree: &'a Tree,
    inline: Vec<Inline>,
    imports_seen: usize,
}

impl<'a> Reader<'_, 'a> {
    /// Returns whether it has read the node's children too.
    fn read(&mut self, node: Node) -> bool {
        let tree = self.tree;
        match tree.kind(node) {
            k::GROUP | k::ATTRIBUTE | k::DERIVED | k::MATCHER => {
                self.token_holder(node);
                return true;
            }
            k::FILE => {
                let attributes = Attributes::of(tree, node);
                self.macro_use(node, &attributes, "");
                self.hidden_item(FILE, &attributes);
            }
            k::MODULE => self.module(node),
            k::MODULE_FILE => self.imports_seen += 1,
            k::IMPORT => self.import(node),
            k::IMPL => self.implementation(node),
            k::FUNCTION | k::METHOD | k::GLOBAL | k::STRUCT | k::UNION | k::ENUM | k::TRAIT | k::TYPE_ALIAS => {
                self.item(node);
            }
            k::MACRO_RULES | k::MACRO => self.macro_definition(node),
            k::MACRO_CALL => self.macro_call(node),
            k::VARIANT if self.symbol_at(tree.parent(node)).is_some() => {
                let (symbol, name) = (self.file.owner(node), self.file.word_of(node));
                self.file.define(Scope::Symbol(symbol), name, Meaning::Within(symbol));
            }
            k::DOT_METHOD => self.method(node),
            k::PATH if tree.kind(tree.parent(node)) != k::PATH => self.method(node),
            k::ROOT => self.restart(tree.parent(node), &format!("::{}", self.text(tree.parent(node)))),
            k::TYPE_NAME if self.depth() > 0 && tree.bytes(node) == b"super" => {
                let is_super = |&outer: &Node| tree.bytes(outer) == b"super";
                let supers = std::iter::successors(Some(node), |&inner| Some(tree.parent(inner)).filter(is_super));
                self.file.settle(node);
                self.restart(supers.take(self.depth()).last().unwrap_or(node), "self");
            }
            k::LIFETIME => self.file.settle(node),
            _ => {}
        }
        false
    }

    fn text(&self, node: Node) -> &'a str {
        tokens::text(self.tree, node)
    }

    /// The symbol that a node is, unless it stands in a function or a macro's body.
    fn symbol_at(&self, node: Node) -> Option<SymbolIndex> {
        Some(self.file.owner(node)).filter(|&symbol| self.file.outline.symbol(SymbolId(symbol)).node == node)
    }

    /// The innermost module that is a symbol.
    fn module_round(&self, node: Node) -> SymbolIndex {
        self.file.links.module_of(self.file.owner(node))
    }

    fn depth(&self) -> usize {
        self.inline.last().map_or(0, |module| module.depth)
    }

    /// The path of one name, looked up in the module round a node.
    fn name_path(&mut self, node: Node, name: &str) -> PathIndex {
        let path = Path::Name(Scope::Symbol(self.module_round(node)), self.file.word(name.as_bytes()));
        self.file.path(path)
    }

    /// Mentions the path that goes on from a node, as if the node were a name.
    fn restart(&mut self, node: Node, name: &str) {
        let (root, owner) = (self.name_path(node, name), self.file.owner(node));
        self.file.follow(node, root, owner);
    }

    fn method(&mut self, node: Node) {
        let path = self.name_path(node, &[".", self.text(node)].concat());
        self.file.mention(node, path);
    }

    /// Notes who sees a name that a module binds, and whether it is always there.
    fn visibility(&mut self, module: SymbolIndex, name: &str, bits: u32, attributes: &Attributes) {
        if bits & bit::PUB != 0 {
            let key = match () {
                _ if !self.is_offered(bits) || attributes.is_for_tests => facts::RESTRICTED,
                _ if attributes.is_hidden() => facts::HIDDEN,
                _ => facts::PUBLIC,
            };
            self.file.fact(module, key, name.as_bytes());
        }
        if attributes.is_conditional {
            self.file.fact(module, facts::CONDITIONAL, name.as_bytes());
        }
    }

    /// Whether an item with some modifiers is public in the innermost module that is a symbol.
    fn is_offered(&self, bits: u32) -> bool {
        bits & (bit::PUB | bit::RESTRICTED) == bit::PUB && !self.inline.last().is_some_and(|module| module.is_private)
    }

    fn hidden_item(&mut self, symbol: SymbolIndex, attributes: &Attributes) {
        if attributes.is_hidden() {
            self.file.fact(symbol, facts::HIDDEN_ITEM, b"");
        } else if attributes.is_doc_hidden {
            self.file.fact(symbol, facts::RETIRED_ITEM, b"");
        }
    }

    fn module_visibility(&mut self, parent: SymbolIndex, name: &str, bits: u32, attributes: &Attributes) {
        self.visibility(parent, name, bits, attributes);
        if self.is_offered(bits) {
            self.file.fact(parent, facts::PUBLIC_MODULE, name.as_bytes());
        }
    }

    fn item(&mut self, node: Node) {
        let (tree, name) = (self.tree, self.text(node));
        let Some(symbol) = self.symbol_at(node) else {
            return if tree.kind(node) == k::TRAIT {
                self.file.fact(self.file.owner(node), facts::OPEN_TRAIT, b"")
            };
        };
        let (parent, module) = (self.file.links.symbol(symbol).parent, self.module_round(node));
        let holder = tree.kind(self.file.outline.symbol(SymbolId(parent)).node);
        if parent != module {
            // A member means nothing without the header of its block, and the type that `Self` is.
            let receiver = self.file.path(Path::Receiver(parent));
            self.file.mention(node, receiver);
        }
        if matches!(holder, k::EXTERN_BLOCK | k::MACRO_ITEM) {
            let name = self.file.word_of(node);
            self.file.define(Scope::Symbol(module), name, Meaning::Symbol(symbol));
        } else if parent != module {
            return;
        }
        let mut attributes = Attributes::of(tree, node);
        attributes.is_conditional |= parent != module;
        // Clients see the macro, and not its function.
        let restriction = if attributes.procedural.is_some() { bit::RESTRICTED } else { 0 };
        self.visibility(module, name, tree.bits(node) | restriction, &attributes);
        self.hidden_item(symbol, &attributes);
        if let Some(derived) = attributes.procedural {
            self.file.fact(symbol, facts::EXPORTED_MACRO, derived.unwrap_or(name).as_bytes());
        }
        match tree.kind(node) {
            k::STRUCT | k::UNION | k::ENUM if tree.has(node, Marks::BARRIER) => {
                self.file.fact(symbol, facts::GENERATOR, b"")
            }
            k::TYPE_ALIAS => {
                for path in tree.children(node).last().map(|aliased| self.type_paths(aliased)).unwrap_or_default() {
                    self.file.fact(symbol, facts::ALIAS_OF, path.as_bytes());
                }
            }
            _ => {}
        }
    }

    fn module(&mut self, node: Node) {
        let (tree, name) = (self.tree, self.text(node));
        let (mut attributes, outer) = (Attributes::of(tree, node), tree.parent(node));
        let items = tree.children(node).find(|&child| tree.kind(child) == k::MODULE_ITEMS);
        items.into_iter().for_each(|items| attributes.read_children(tree, items));
        self.module_visibility(self.module_round(outer), name, tree.bits(node), &attributes);
        self.macro_use(outer, &attributes, name);
        match items {
            Some(_) => self.enter(node, name, tree.bits(node), &attributes, self.symbol_at(node).is_some()),
            None => self.module_file(outer, name, &attributes),
        }
    }

    fn macro_use(&mut self, place: Node, attributes: &Attributes, name: &str) {
        if attributes.is_macro_use {
            self.file.fact(self.module_round(place), facts::MACRO_USE, name.as_bytes());
        }
    }

    /// The paths that a module's attributes and name give its file or folder, and whether each is exact.
    fn places(&self, name: &str, attributes: &Attributes) -> Vec<(String, bool)> {
        let outer = |top: &str| self.inline.last().map_or(vec![top.to_owned()], |module| module.folders.clone());
        let mut places = Vec::new();
        for path in &attributes.paths {
            places.extend(outer("").into_iter().map(|folder| (folder + path, true)));
        }
        if !attributes.has_fixed_path {
            places.extend(outer(facts::OWN_FOLDER).into_iter().map(|folder| (folder + name, false)));
        }
        places
    }

    fn module_file(&mut self, place: Node, name: &str, attributes: &Attributes) {
        for (path, is_exact) in self.places(name, attributes) {
            let line = ModuleFile { name, depth: self.depth(), is_exact, path: &path };
            self.file.fact(self.module_round(place), facts::MODULE_FILE, line.write().as_bytes());
        }
    }

    /// Starts an inline module, which ends with a node.
    fn enter(&mut self, node: Node, name: &str, bits: u32, attributes: &Attributes, is_symbol: bool) {
        let folders = self.places(name, attributes).into_iter().take(MOST_FOLDERS).map(|place| place.0 + "/").collect();
        let depth = if is_symbol { 0 } else { self.depth() + 1 };
        let is_private = !is_symbol && (!self.is_offered(bits) || attributes.is_hidden());
        self.inline.push(Inline { end: self.tree.end(node), folders, depth, is_private });
    }

    fn leave(&mut self) {
        self.inline.pop();
    }

    /// A path as the innermost module that is a symbol would write it.
    fn lifted(&self, path: &str) -> String {
        let mut rest = path;
        for _ in 0..self.depth() {
            let Some(after) = rest.strip_prefix("super").filter(|after| after.is_empty() || after.starts_with("::"))
            else {
                break;
            };
            rest = after.trim_start_matches(':');
        }
        match rest {
            _ if rest.len() == path.len() => path.to_owned(),
            "" => "self".to_owned(),
            _ => format!("self::{rest}"),
        }
    }

    fn import(&mut self, node: Node) {
        let (tree, index) = (self.tree, self.imports_seen);
        self.imports_seen += 1;
        let (item, module, written) = (tree.parent(node), self.module_round(node), self.text(node));
        let alias = tree.subtree(node).find(|&part| tree.kind(part) == k::ALIAS).map(|alias| self.text(alias));
        let is_extern = tree.bits(item) & bit::EXTERN != 0;
        if is_extern || self.depth() > 0 {
            let path =
                if is_extern { self.extern_crate(written, alias.unwrap_or(written)) } else { self.lifted(written) };
            self.file.links.imports[index].module = self.file.word(path.as_bytes());
        }
        if self.file.owner(node) == module {
            let name = alias.map_or_else(|| format!("{written}::*"), str::to_owned);
            self.visibility(module, &name, tree.bits(item), &Attributes::of(tree, item));
        } else {
            // The body of a macro that is called here may be all that names it.
            let import = self.file.path(Path::Import(index as u32));
            self.file.mention(node, import);
        }
    }

    /// Notes an `extern crate`, and returns the path that it imports.
    fn extern_crate(&mut self, name: &str, alias: &str) -> String {
        self.file.fact(FILE, facts::EXTERN_CRATE, alias.as_bytes());
        if name == "self" { "crate".to_owned() } else { format!("::{name}") }
    }

    fn implementation(&mut self, node: Node) {
        let tree = self.tree;
        let is_type = |&part: &Node| {
            !matches!(
                tree.kind(part),
                k::ATTRIBUTE | k::CFG_ATTRIBUTE | k::DERIVE | k::DOC | k::GENERICS | k::WHERE | k::MEMBERS
            )
        };
        let header: Vec<Node> = tree.children(node).filter(is_type).collect();
        // An impl that names a function's own type can matter only through that function.
        let is_local = |name: Node| {
            let binding = self.file.bindings.of(name).map(|id| &self.file.bindings[id]);
            binding.is_some_and(|found| found.is_inner() && found.class == Class::Item && !self.is_imported(name))
        };
        let symbol = self.file.owner(node);
        let in_function = matches!(self.file.links.symbol(symbol).item, Item::Function | Item::Method);
        if in_function && header.iter().flat_map(|&part| tree.subtree(part)).any(is_local) {
            return;
        }
        for (&part, key) in header.iter().rev().zip([facts::IMPL_TYPE, facts::IMPL_TRAIT]) {
            for (place, path) in self.type_paths(part).into_iter().enumerate() {
                self.file.fact(symbol, if place == 0 { key } else { facts::IMPL_ARGUMENT }, path.as_bytes());
            }
        }
    }

    fn is_imported(&self, name: Node) -> bool {
        let links = &self.file.links;
        links.imports.iter().any(|import| links.word(import.alias) == self.text(name))
    }

    /// The paths in a type, outermost first. A type parameter is `$`, as it could be anything.
    fn type_paths(&self, root: Node) -> Vec<String> {
        let tree = self.tree;
        let starts = tree.subtree(root).filter(|&node| matches!(tree.kind(node), k::TYPE_NAME | k::ROOT));
        let is_parameter =
            |node| self.file.bindings.of(node).is_some_and(|id| self.file.bindings[id].class == Class::TypeParameter);
        starts.map(|node| if is_parameter(node) { "$".to_owned() } else { self.written_path(node) }).collect()
    }

    /// The path that starts at a node, as text.
    fn written_path(&self, start: Node) -> String {
        let tree = self.tree;
        let outward = std::iter::successors(Some(start), |&node| {
            Some(tree.parent(node)).filter(|&outer| tree.kind(outer) == k::PATH)
        });
        self.lifted(&outward.map(|node| self.text(node)).collect::<Vec<_>>().join("::"))
    }

    fn macro_definition(&mut self, node: Node) {
        let (name, attributes) = (self.text(node), Attributes::of(self.tree, node));
        self.visibility(self.module_round(node), name, self.tree.bits(node), &attributes);
        self.define_macro(node, name, &attributes);
        self.templates(node);
    }

    fn define_macro(&mut self, place: Node, name: &str, attributes: &Attributes) {
        let symbol = self.file.owner(place);
        if attributes.is_macro_export || self.is_exported_by_call(place) {
            self.file.fact(symbol, facts::EXPORTED_MACRO, name.as_bytes());
            self.hidden_item(symbol, attributes);
        }
        if self.file.links.symbol(symbol).item == Item::Macro {
            self.file.fact(symbol, facts::MACRO, name.as_bytes());
        }
    }

    fn macro_call(&mut self, call: Node) {
        let (tree, callee) = (self.tree, call.next());
        let Some(start) = tree.subtree(callee).find(|&node| tree.kind(node) != k::PATH) else { return };
        let (path, owner) = (self.written_path(start), self.file.owner(call));
        let expansion = self.name_path(call, &[&path, "!"].concat());
        let is_local = |id| self.file.bindings[id].is_inner();
        if start == callee && !self.file.bindings.of(start).is_some_and(is_local) {
            self.file.settle(start);
            self.file.follow(start, expansion, owner);
        } else {
            self.file.mention(call, expansion);
        }
        let is_item = tree.kind(tree.parent(call)) == k::MACRO_ITEM && self.symbol_at(tree.parent(call)).is_some();
        if is_item {
            // The macro writes the signatures of the call's items.
            self.file.links.mentions.push(Mention {
                symbol: owner,
                path: expansion,
                writes: false,
                in_signature: true,
            });
            self.macro_item(call, owner, &path);
        }
        let arguments: Vec<Node> = tree.children(call).skip(1).collect();
        self.include(call, self.text(callee), &arguments, is_item);
    }

    fn macro_item(&mut self, call: Node, symbol: SymbolIndex, path: &str) {
        let parent = self.file.links.symbol(symbol).parent;
        match self.tree.kind(self.file.outline.symbol(SymbolId(parent)).node) {
            k::TRAIT => self.file.fact(parent, facts::OPEN_TRAIT, b""),
            k::IMPL => {}
            _ => {
                self.bare_arguments(call);
                return self.file.fact(symbol, facts::GENERATOR, path.as_bytes());
            }
        }
        let receiver = self.file.path(Path::Receiver(parent));
        self.file.mention(call, receiver);
    }

    fn token_holder(&mut self, node: Node) {
        let tree = self.tree;
        for token in tree.subtree(node).filter(|&token| tree.kind(token) == k::MENTION) {
            self.file.settle(token);
        }
        match tree.kind(node) {
            k::MATCHER => {}
            k::ATTRIBUTE => self.attribute(&tokens::inside(tree, node)),
            k::DERIVED => self.derives(&tokens::inside(tree, node)),
            _ => {
                let holder = self.file.outline.symbol(SymbolId(self.file.owner(node)));
                let is_item = tree.kind(holder.node) == k::MACRO_ITEM && tree.parent(tree.parent(node)) == holder.node;
                let in_type = matches!(self.file.links.symbol(holder.parent.0).item, Item::Type)
                    || tree.kind(self.file.outline.symbol(holder.parent).node) == k::IMPL;
                self.tokens(node, if is_item && !in_type { Position::Items } else { Position::Arguments });
            }
        }
    }
}
