//! Functions, methods and function literals.

use canontra_ir::{Draft, Marks, Text};

use crate::kinds::*;
use crate::parser::{Parser, Result, Start};
use crate::structs::{base_name, without_star};
use crate::token::Token;

impl Parser<'_> {
    pub fn function_declaration(&mut self) -> Result<()> {
        let start = self.governed_start();
        self.lexer.advance();
        let receiver = if self.at(Token::OpenParen) { Some(self.receiver()?) } else { None };
        let name = self.name(NAME)?;
        match receiver {
            Some(_) => drop(self.tree.pop()),
            None => self.declare(name, PACKAGE_ITEM),
        }
        let generic = Start { mark: self.tree.start(), at: start.at };
        if receiver.is_none() && self.eat(Token::OpenBracket) {
            let first = self.name(NAME)?;
            let first = self.type_parameter_entry(first)?;
            self.type_parameters(first)?;
        }
        let is_generic = !self.tree.pending(generic.mark).is_empty() || receiver.is_some_and(|r| r.is_generic);
        let function = Start { mark: self.tree.start(), at: start.at };
        receiver.into_iter().for_each(|receiver| self.tree.push(receiver.node));
        let results = self.signature()?;
        let body = if self.at(Token::OpenBrace) { Some(self.body(results)?) } else { None };
        if receiver.is_some() {
            self.pin_receiver_repeats(function);
        }
        self.finish(function, FUNCTION);
        if is_generic {
            self.finish(generic, GENERIC);
        }
        if let Some(body) = body.filter(|_| receiver.is_none() && self.tree.bytes(name).starts_with(b"Example")) {
            self.example_output(self.tree.span(body));
        }

        let declaration =
            self.finish(start, if receiver.is_some() { METHOD_DECLARATION } else { FUNCTION_DECLARATION });
        self.name_declaration(declaration, self.tree.text(name));
        if let Some(Receiver { type_name, .. }) = receiver {
            let qualified = [self.tree.texts.get(type_name), b".", self.tree.bytes(name)].concat();
            let qualified = self.tree.texts.intern(&qualified);
            self.tree.set_text(declaration, qualified);
        }
        if receiver.is_some() || !runs_in_source_order(self.tree.bytes(name)) {
            self.tree.mark(declaration, Marks::MOVABLE);
        }
        Ok(())
    }

    /// Parses a method's receiver, and takes it off the stack.
    fn receiver(&mut self) -> Result<Receiver> {
        let start = self.start();
        self.parameter_list(true)?;
        let node = self.finish(start, RECEIVER);
        self.tree.pop();
        let mut receiver = Receiver { node, type_name: Text::EMPTY, is_generic: false };
        let parts = self.tree.first_child(node).map(|parameter| self.tree.children(parameter).collect::<Vec<_>>());
        if let Some(&[name, receiver_type]) = parts.as_deref() {
            self.tree.mark(name, Marks::RECEIVER);
            let base = base_name(self.tree, receiver_type);
            receiver.type_name = self.tree.text(base);
            // What follows the base in `Box[K, V]` declares type parameters.
            let instance = Some(without_star(self.tree, receiver_type)).filter(|&node| self.tree.kind(node) == INDEX);
            for argument in instance.into_iter().flat_map(|node| self.tree.children(node).skip(1)).collect::<Vec<_>>() {
                if self.tree.kind(argument) == NAME {
                    self.declare_type(argument, TYPE_PARAMETER_NAME);
                    receiver.is_generic = true;
                }
            }
        }
        Ok(receiver)
    }

    fn pin_receiver_repeats(&mut self, function: Start) {
        let tree = &*self.tree;
        let lists = tree.pending(function.mark).iter().filter(|&&part| tree.kind(part) != BODY);
        let names = lists.flat_map(|&list| tree.children(list)).filter_map(|parameter| tree.first_child(parameter));
        self.pin_repeats(&mut names.filter(|&name| tree.text(name) != Text::EMPTY).collect::<Vec<_>>());
    }

    pub fn function_type_or_literal(&mut self) -> Result {
        let start = self.start();
        self.lexer.advance();
        let results = self.nested(Self::signature)?;
        if !self.at(Token::OpenBrace) {
            return Ok(self.finish(start, FUNCTION_TYPE));
        }
        self.body(results).map(|_| self.finish(start, FUNCTION))
    }

    fn body(&mut self, mut results: Vec<Text>) -> Result {
        let (start, has_named_results) = (self.start(), !results.is_empty());
        results.retain(|&name| self.tree.texts.get(name) != b"_");
        let outer = std::mem::replace(&mut self.results, results);
        self.braced_statements()?;
        self.results = outer;
        Ok(self.finish_with(start, BODY, has_named_results.into()))
    }
}

#[derive(Clone, Copy)]
struct Receiver {
    node: Draft,
    type_name: Text,
    is_generic: bool,
}

/// Initializers and tests run in the order in which they are written.
fn runs_in_source_order(name: &[u8]) -> bool {
    name == b"init" || ["Test", "Benchmark", "Fuzz", "Example"].iter().any(|prefix| name.starts_with(prefix.as_bytes()))
}
