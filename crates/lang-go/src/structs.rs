//! Struct types, and what the file's own type declarations tell about them.

use std::collections::{HashMap, HashSet};

use canontra_ir::{Builder, Draft, Marks, Text};

use crate::kinds::*;
use crate::lexer::is_exported;
use crate::parser::{Parser, Result, Start};
use crate::token::Token;

/// What can be settled only when the whole file has been read.
#[derive(Default)]
pub struct Structs {
    /// The type that each package-level type name stands for, in source order.
    pub declared: Vec<(Text, Draft)>,
    /// The names of local types and type parameters, which may hide those.
    pub hiding: HashSet<Text>,
    /// Keys of literals, each with the name of its literal's type.
    keys: Vec<(Draft, Text)>,
}

impl Parser<'_> {
    /// Parses what follows `struct`.
    pub fn struct_type(&mut self, start: Start) -> Result {
        self.expect(Token::OpenBrace, "`{`")?;
        while !self.eat(Token::CloseBrace) {
            self.fields()?;
            self.end_of_statement()?;
        }
        let is_hidden = |&field: &Draft| !is_exported(self.tree.bytes(field));
        if self.tree.pending(start.mark).iter().any(is_hidden) {
            self.tree.leaf(HAS_PRIVATE_FIELDS, self.span_from(start));
        }
        Ok(self.finish(start, STRUCT_TYPE))
    }

    /// Parses one line of fields, as a node for each.
    fn fields(&mut self) -> Result<()> {
        let start = self.start();
        let is_pointer = self.eat(Token::Star);
        let first = self.name(NAME)?;
        let has_names = match self.token() {
            Token::OpenBracket if !is_pointer => self.array_or_instance(start)?,
            token
                if is_pointer || matches!(token, Token::Dot | Token::String | Token::Semicolon | Token::CloseBrace) =>
            {
                self.type_name(start, first).map(|_| false)?
            }
            _ => {
                while self.eat(Token::Comma) {
                    self.name(NAME)?;
                }
                self.parse_type().map(|_| true)?
            }
        };
        if is_pointer {
            self.finish(start, STAR);
        }
        let mut names = self.take(start.mark);
        let Some(field_type) = names.pop() else { return Ok(()) };
        if !has_names {
            names.push(base_name(self.tree, field_type));
        }
        let tag = if self.at(Token::String) { self.literal().map(|_| self.tree.pop())? } else { None };
        for (place, name) in names.into_iter().enumerate() {
            let start = Start { mark: self.tree.start(), at: start.at };
            for part in [Some(field_type), tag].into_iter().flatten() {
                self.share(part, place)?;
            }
            let field = self.finish(start, if has_names { FIELD } else { EMBEDDED_FIELD });
            self.tree.set_text(field, self.tree.text(name));
            // A private embedded type still promotes its public members.
            if !has_names || is_exported(self.tree.bytes(name)) {
                self.tree.mark(field, Marks::PUBLIC);
            }
        }
        Ok(())
    }

    /// In `T{key: …}`, `key` is a field if `T` is a struct, and a variable otherwise. Until `T` is known,
    /// a local of that name keeps its spelling.
    pub fn possible_field_key(&mut self, key: Draft, literal_type: Option<Draft>) {
        if literal_type.is_some_and(|node| self.tree.kind(node) == STRUCT_TYPE) {
            return self.tree.set_kind(key, FIELD_KEY);
        }
        self.tree.set_kind(key, KEY_NAME);
        self.tree.mark(key, Marks::PINNED);
        let name =
            literal_type.map(|node| without_arguments(self.tree, node)).filter(|&node| self.tree.kind(node) == NAME);
        self.structs.keys.extend(name.map(|name| (key, self.tree.text(name))));
    }

    /// Settles keys and comparability from the types that the file declares.
    pub fn settle_structs(&mut self) {
        let Structs { declared, hiding, keys } = &self.structs;
        let types: HashMap<Text, Draft> = declared.iter().copied().filter(|(name, _)| !hiding.contains(name)).collect();
        for (key, type_name) in keys {
            match types.get(type_name).map(|&node| self.tree.kind(node)) {
                Some(STRUCT_TYPE) => self.tree.set_kind(*key, FIELD_KEY),
                Some(MAP_TYPE | SLICE_TYPE | ARRAY_TYPE) => {
                    self.tree.set_kind(*key, NAME);
                    self.tree.unmark(*key, Marks::PINNED);
                }
                _ => {}
            }
        }
        for node in incomparable_structs(self.tree, &types) {
            let fact = self.tree.leaf(NOT_COMPARABLE, self.tree.span(node));
            self.tree.pop();
            let children: Vec<Draft> = self.tree.children(node).chain([fact]).collect();
            self.tree.set_children(node, &children);
        }
    }
}

/// The declared structs that hold a slice, map or function, directly or through other declared types.
/// A type from another file is taken to be comparable.
fn incomparable_structs(tree: &Builder, types: &HashMap<Text, Draft>) -> Vec<Draft> {
    let mut holders: HashMap<Text, Vec<Text>> = HashMap::new();
    let mut found = Vec::new();
    for (&name, &root) in types {
        let mut parts = vec![root];
        while let Some(part) = parts.pop() {
            match tree.kind(part) {
                SLICE_TYPE | MAP_TYPE | FUNCTION_TYPE => found.push(name),
                STRUCT_TYPE => parts.extend(tree.children(part).filter_map(|field| tree.first_child(field))),
                ARRAY_TYPE => parts.extend(tree.children(part).last()),
                INDEX => parts.extend(tree.first_child(part)),
                NAME if types.contains_key(&tree.text(part)) => holders.entry(tree.text(part)).or_default().push(name),
                _ => {}
            }
        }
    }
    let mut incomparable = HashSet::new();
    while let Some(name) = found.pop() {
        if incomparable.insert(name) {
            found.extend(holders.remove(&name).unwrap_or_default());
        }
    }
    incomparable.iter().map(|name| types[name]).filter(|&node| tree.kind(node) == STRUCT_TYPE).collect()
}

fn without_arguments(tree: &Builder, node: Draft) -> Draft {
    tree.first_child(node).filter(|_| tree.kind(node) == INDEX).unwrap_or(node)
}

/// The type that a pointer type points to, or any other type itself.
pub fn without_star(tree: &Builder, node: Draft) -> Draft {
    tree.first_child(node).filter(|_| tree.kind(node) == STAR).unwrap_or(node)
}

/// The node whose text names a type such as `*package.Name[T]`.
pub fn base_name(tree: &Builder, node: Draft) -> Draft {
    without_arguments(tree, without_star(tree, node))
}
