//! Items, their fields and their parameters.

use canontra_ir::{Draft, Kind, Marks, Text};
use ra_ap_parser::SyntaxKind::*;

use super::attributes::Effects;
use super::patterns::{Binder, is_capitalized};
use super::tokens::Fidelity;
use super::{Lowering, Open};
use crate::kinds::{self as k, bit};
use crate::syntax::Id;

/// What an item or field stands in.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Owner {
    #[default]
    Module,
    Block,
    Impl,
    /// A trait, or an `impl` of one. Its items are public without saying so.
    Trait,
    /// Its fields are public without saying so.
    Variant,
}

/// Whether modifier bits say `pub`, with no restriction.
pub fn says_pub(bits: u32) -> bool {
    bits & (bit::PUB | bit::RESTRICTED) == bit::PUB
}

impl Lowering<'_> {
    pub(super) fn function(&mut self, mut node: Open) {
        let name = self.item_name(&mut node, k::DEFINES_VALUE);
        let owner = self.context.owner;
        self.context.binder = Binder::new(k::ARGUMENT);
        if let Some(body) = self.until(&mut node, BLOCK_EXPR) {
            node.bits |= bit::VALUED;
            self.lower_under(body, k::BODY);
        }
        let kind = if matches!(owner, Owner::Impl | Owner::Trait) { k::METHOD } else { k::FUNCTION };
        self.declare(node, kind, name);
    }

    pub(super) fn parameter(&mut self, node: Open) {
        self.context.binder = self.context.binder.under(node.effects);
        self.close(node, k::PARAMETER);
    }

    pub(super) fn self_parameter(&mut self, mut node: Open) {
        if self.take(&mut node, MUT_KW).is_some() {
            self.mutable_parameter(node.id);
        }
        if let Some(name) = self.until(&mut node, NAME) {
            let receiver = self.name(name, k::ARGUMENT);
            self.out.mark(receiver, Marks::RECEIVER | Marks::PINNED);
        }
        self.close(node, k::SELF_PARAMETER);
    }

    pub(super) fn mutable_parameter(&mut self, id: Id) {
        let keyword = self.out.leaf(k::MUTABLE, self.span(id));
        self.out.mark(keyword, Marks::INTERNAL);
    }

    /// A bare `extern` is `extern "C"`.
    pub(super) fn abi(&mut self, node: Open) {
        let start = self.out.start();
        match self.syntax.child(node.id, STRING) {
            Some(name) => _ = self.literal_at(self.syntax.get(name).first),
            None => _ = self.out.word(k::STRING, "C", self.span(node.id)),
        }
        self.out.wrap(start, k::ABI, self.span(node.id));
    }

    /// An item that is only its name and its parts.
    pub(super) fn simple_item(&mut self, mut node: Open, kind: Kind, defines: Kind) {
        let name = self.item_name(&mut node, defines);
        self.declare(node, kind, name);
    }

    pub(super) fn structure(&mut self, mut node: Open) {
        let name = self.item_name(&mut node, k::DEFINES_STRUCT);
        self.may_be_constant(name);
        self.declare(node, k::STRUCT, name);
    }

    pub(super) fn fields(&mut self, mut list: Open, kind: Kind) {
        self.rest(&mut list);
        let mut any_private = false;
        for position in 0..self.out.pending(list.start).len() {
            let field = self.out.pending(list.start)[position];
            any_private |= !self.out.marks(field).contains(Marks::PUBLIC);
            if kind == k::NUMBERED_FIELDS {
                let name = self.out.texts.intern(position.to_string().as_bytes());
                self.out.set_text(field, name);
            }
        }
        if any_private {
            self.out.leaf(k::NOT_CONSTRUCTIBLE, self.span(list.id));
        }
        self.close(list, kind);
    }

    pub(super) fn field(&mut self, mut node: Open) {
        let name = self.member_name(&mut node);
        let field = self.close_member(node, k::FIELD, name);
        if says_pub(self.out.bits(field)) || self.context.owner == Owner::Variant {
            self.out.mark(field, Marks::PUBLIC);
        }
    }

    pub(super) fn variant(&mut self, mut node: Open) {
        self.context.owner = Owner::Variant;
        let name = self.member_name(&mut node);
        self.may_be_constant(name);
        let variant = self.close_member(node, k::VARIANT, name);
        self.out.mark(variant, Marks::PUBLIC);
    }

    fn member_name(&mut self, node: &mut Open) -> Text {
        let name = self.syntax.child(node.id, NAME).and_then(|_| self.until(node, NAME));
        name.map_or(Text::EMPTY, |name| self.identifier(name))
    }

    fn close_member(&mut self, mut node: Open, kind: Kind, name: Text) -> Draft {
        if let Some(value) = self.until(&mut node, CONST_ARG) {
            self.lower_under(value, k::DISCRIMINANT);
        }
        self.close_named(node, kind, name)
    }

    /// A `const` or a `static`.
    pub(super) fn global(&mut self, mut node: Open) {
        let name = match self.syntax.child(node.id, NAME) {
            Some(_) => self.item_name(&mut node, k::DEFINES_VALUE),
            None => self.out.texts.intern(b"_"),
        };
        self.may_be_constant(name);
        if self.until(&mut node, EQ).is_some() {
            node.bits |= bit::VALUED;
            let value = self.advance(&mut node);
            let initializer = self.lower_under(value, k::INITIALIZER);
            self.out.mark(initializer, Marks::INTERNAL);
        }
        self.declare(node, k::GLOBAL, name);
    }

    pub(super) fn trait_item(&mut self, mut node: Open) {
        let name = self.item_name(&mut node, k::DEFINES_TYPE);
        self.rest_owned_by(&mut node, Owner::Trait);
        self.declare(node, k::TRAIT, name);
    }

    /// The block is named `Type` or `<Type as Trait>`, without generic arguments.
    pub(super) fn implementation(&mut self, mut node: Open) {
        let of_trait = self.syntax.child(node.id, FOR_KW).is_some();
        self.rest_owned_by(&mut node, if of_trait { Owner::Trait } else { Owner::Impl });
        let parts = self.out.pending(node.start);
        let generics = parts.iter().copied().find(|&part| self.out.kind(part) == k::GENERICS);
        let mut types = parts.iter().rev().filter(|&&part| !matches!(self.out.kind(part), k::MEMBERS | k::WHERE));
        let mut title = || types.next().map_or(&b"_"[..], |&part| self.type_title(part, generics));
        let name = if of_trait { [b"<", title(), b" as ", title(), b">"].concat() } else { title().to_vec() };
        let name = self.out.texts.intern(&name);
        let block = self.declare(node, k::IMPL, name);
        if of_trait {
            self.out.mark(block, Marks::PUBLIC);
        }
    }

    /// The name that a type is built on. `_` stands for a type parameter, whose spelling is not API.
    fn type_title(&self, mut node: Draft, generics: Option<Draft>) -> &[u8] {
        loop {
            let inner = match self.out.kind(node) {
                k::PATH => return self.out.bytes(node),
                k::TYPE_NAME => {
                    let parameters = generics.into_iter().flat_map(|list| self.out.children(list));
                    let mut parts = parameters.flat_map(|parameter| self.out.children(parameter));
                    let declares =
                        |part| self.out.kind(part) == k::GENERIC_NAME && self.out.text(part) == self.out.text(node);
                    return if parts.any(declares) { b"_" } else { self.out.bytes(node) };
                }
                k::REFERENCE_TYPE | k::POINTER_TYPE => self.out.children(node).last(),
                k::APPLIED | k::DYN_TYPE | k::BOUNDS | k::PARENTHESES => self.out.first_child(node),
                _ => None,
            };
            let Some(inner) = inner else { return b"_" };
            node = inner;
        }
    }

    pub(super) fn extern_block(&mut self, node: Open) {
        let name = self.out.texts.intern(b"extern");
        self.declare(node, k::EXTERN_BLOCK, name);
    }

    pub(super) fn module(&mut self, mut node: Open) {
        let name = self.item_name(&mut node, k::DEFINES_TYPE);
        // A module's file, or its inner attributes, may say `#![macro_use]`.
        let may_export_macros = match self.syntax.child(node.id, ITEM_LIST) {
            Some(items) => {
                self.syntax.child(items, ATTR).is_some_and(|run| self.effects(run).contains(Effects::MACRO_USE))
            }
            None => {
                let path = [b"self::", self.out.texts.get(name)].concat();
                self.out.word(k::MODULE_FILE, path, self.span(node.id));
                self.imports.has_module_files = true;
                true
            }
        };
        node.effects |= if may_export_macros { Effects::MACRO_USE } else { Effects::ORDERED };
        // The locals round a module are not in scope in it, as the tree would have it.
        if self.context.owner == Owner::Block {
            self.context.marks |= Marks::PINNED;
        }
        self.context.in_inline_module = true;
        self.rest_owned_by(&mut node, Owner::Module);
        self.declare(node, k::MODULE, name);
    }

    /// A `macro` item keeps its tokens.
    pub(super) fn macro_item(&mut self, mut node: Open) {
        let name = self.item_name(&mut node, k::DEFINES_MACRO);
        while let Some(tree) = self.until(&mut node, TOKEN_TREE) {
            let open = self.syntax.get(tree).first;
            self.token_trees(open..self.tokens.after(open), Fidelity::Exact);
        }
        node.effects |= Effects::MACRO_USE;
        self.declare(node, k::MACRO, name);
    }

    fn rest_owned_by(&mut self, node: &mut Open, owner: Owner) {
        let outer = std::mem::replace(&mut self.context.owner, owner);
        self.rest(node);
        self.context.owner = outer;
    }

    /// Lowers what stands before an item's name, and binds the name unless it belongs to a type.
    pub(super) fn item_name(&mut self, node: &mut Open, defines: Kind) -> Text {
        let name = self.until(node, NAME).expect("an item that parses has its name");
        if matches!(self.context.owner, Owner::Impl | Owner::Trait) {
            return self.identifier(name);
        }
        let binding = self.name(name, defines);
        if !matches!(self.syntax.kind(node.id), MODULE | MACRO_RULES | MACRO_DEF) {
            // The item's own node is the scope of its parameters.
            self.out.mark(binding, Marks::OUTER);
        }
        let text = self.out.text(binding);
        // Whether it hides a local can depend on a `cfg`, or on where its macro is called.
        if self.context.owner == Owner::Block {
            self.may_be_constant(text);
        }
        text
    }

    /// Keeps every local of this name, since a pattern that seems to bind it may compare with an item.
    pub(super) fn may_be_constant(&mut self, name: Text) {
        if !is_capitalized(self.out.texts.get(name)) {
            self.out.pins.names.push(name);
        }
    }

    /// Makes an item's node, and says who sees it and whether it may move.
    pub(super) fn declare(&mut self, node: Open, kind: Kind, name: Text) -> Draft {
        let item = self.close_named(node, kind, name);
        let owner = self.context.owner;
        if says_pub(self.out.bits(item)) || owner == Owner::Trait || node.effects.contains(Effects::MACRO_EXPORT) {
            self.out.mark(item, Marks::PUBLIC);
        }
        // Any foreign macro may define macros, whose scope is the text after them.
        if node.effects.intersects(Effects::MACRO_USE | Effects::FOREIGN) {
            self.out.mark(item, Marks::BARRIER);
        } else if !node.effects.contains(Effects::ORDERED) && owner != Owner::Block && !self.context.is_macro_input() {
            self.out.mark(item, Marks::MOVABLE);
        }
        item
    }
}
