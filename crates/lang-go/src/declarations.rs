//! The file, and its imports, types and functions.

use canontra_ir::{Draft, Marks, Text};

use crate::kinds::*;
use crate::lexer::is_exported;
use crate::parameters::Entry;
use crate::parser::{Parser, Result, Start};
use crate::structs::{base_name, without_star};
use crate::token::Token;

impl Parser<'_> {
    pub fn file(&mut self) -> Result<()> {
        let start = Start { at: 0, ..self.start() };
        self.file_header();
        let clause = self.start();
        self.expect(Token::Package, "`package`")?;
        self.name(PACKAGE_NAME)?;
        let package = self.finish(clause, PACKAGE);
        self.tree.mark(package, Marks::PUBLIC);
        self.end_of_statement()?;
        while self.at(Token::Import) {
            self.imports(start)?;
            self.end_of_statement()?;
        }
        let declarations = self.tree.start();
        while !self.at(Token::End) {
            match self.token() {
                Token::Func => self.function_declaration()?,
                Token::Const | Token::Var | Token::Type => self.general_declaration(true)?,
                Token::Import => return self.fail(self.lexer.span.start, "imports come before all other declarations"),
                _ => return self.expected("a declaration"),
            }
            self.end_of_statement()?;
        }
        self.directives();

        // A line directive renames the file for whatever follows it.
        if self.has_line_directive {
            for declaration in self.tree.pending(declarations).to_vec() {
                self.tree.unmark(declaration, Marks::MOVABLE);
            }
        }
        if !self.declares_panic {
            self.panics.iter().for_each(|&call| self.tree.set_kind(call, PANIC));
        }
        self.settle_structs();
        self.finish(start, FILE);
        Ok(())
    }

    /// Parses a keyword and its one specification, or its group of them. Each starts with the directives
    /// before it pending, and is given its place in the group.
    fn group(&mut self, mut specification: impl FnMut(&mut Self, Start, u32) -> Result<()>) -> Result<()> {
        let start = self.governed_start();
        self.lexer.advance();
        if !self.eat(Token::OpenParen) {
            return specification(self, start, 0);
        }
        let mut place = 0;
        while !self.eat(Token::CloseParen) {
            let start = self.governed_start();
            specification(self, start, place)?;
            self.end_of_statement()?;
            place += 1;
        }
        Ok(())
    }

    fn imports(&mut self, file: Start) -> Result<()> {
        let (keyword, mut cgo, mut count) = (self.lexer.span.start, None, 0);
        self.group(|parser, start, _| {
            count += 1;
            let own_start = parser.lexer.span.start;
            let import = parser.import(start)?;
            if parser.tree.bytes(import) == b"C" {
                // Preambles are joined in order, so these imports stay where they are.
                cgo = (!parser.cgo_preamble(own_start)).then_some(import);
            } else if parser.repeats_blank_import(file, import) {
                parser.tree.pop();
            } else {
                parser.tree.mark(import, Marks::MOVABLE);
            }
            Ok(())
        })?;
        if cgo.is_some() && count == 1 {
            self.cgo_preamble(keyword);
        }
        Ok(())
    }

    fn import(&mut self, start: Start) -> Result {
        let imported = self.start();
        if self.at(Token::Name) {
            self.name(PACKAGE_ITEM)?;
            self.finish(imported, IMPORTED);
        } else if self.eat(Token::Dot) {
            self.tree.word(IMPORTED, "*", self.span_from(imported));
        }
        if !self.at(Token::String) {
            return self.expected("an import path");
        }
        let path = self.literal()?;
        self.tree.pop();
        let import = self.finish(start, IMPORT);
        self.tree.set_text(import, self.tree.text(path));
        Ok(import)
    }

    /// gofmt drops a repeated import. Only a blank one compiles, so only that one is the same as none.
    fn repeats_blank_import(&self, file: Start, import: Draft) -> bool {
        let tree = &*self.tree;
        let is_blank = |node: Draft| {
            let only = tree.first_child(node).filter(|&child| tree.kind(child) == IMPORTED);
            only.and_then(|imported| tree.first_child(imported)).is_some_and(|alias| tree.bytes(alias) == b"_")
        };
        let is_twin = |&other: &Draft| other != import && tree.text(other) == tree.text(import) && is_blank(other);
        is_blank(import) && tree.pending(file.mark).iter().any(is_twin)
    }

    /// Parses `const`, `var` or `type`, in the package block or in a function.
    pub fn general_declaration(&mut self, is_top: bool) -> Result<()> {
        match self.token() {
            Token::Type => self.group(|parser, start, _| parser.type_specification(start, is_top)),
            Token::Var => self.group(|parser, start, _| parser.variable_specification(start, is_top)),
            _ => {
                let mut repeated = Default::default();
                self.group(|parser, start, iota| parser.constant_specification(start, is_top, iota, &mut repeated))
            }
        }
    }

    /// Gives a declaration its name, and says whether it is public.
    pub fn name_declaration(&mut self, declaration: Draft, name: Text) {
        self.tree.set_text(declaration, name);
        if is_exported(self.tree.texts.get(name)) {
            self.tree.mark(declaration, Marks::PUBLIC);
        }
    }

    fn type_specification(&mut self, start: Start, is_top: bool) -> Result<()> {
        let name = self.name(NAME)?;
        match is_top {
            true => self.declare(name, PACKAGE_ITEM),
            false => self.declare_type(name, LOCAL_TYPE),
        }
        let rest = self.start();
        let mut is_alias = false;
        let (defined, is_generic) = match self.array_or_type_parameters(rest)? {
            Some(array) => (array, false),
            None => {
                let is_generic = !self.tree.pending(rest.mark).is_empty();
                is_alias = self.eat(Token::Assign);
                (self.parse_type()?, is_generic)
            }
        };
        if is_generic {
            self.finish(rest, GENERIC);
        }
        let declaration = self.finish_with(start, TYPE_DECLARATION, is_alias.into());
        if is_top {
            self.name_declaration(declaration, self.tree.text(name));
            self.tree.mark(declaration, Marks::MOVABLE);
            self.structs.declared.push((self.tree.text(name), defined));
        }
        Ok(())
    }

    /// After a type's name, `[` starts either an array type, which is returned, or type parameters.
    fn array_or_type_parameters(&mut self, start: Start) -> Result<Option<Draft>> {
        if !self.eat(Token::OpenBracket) {
            return Ok(None);
        }
        if !self.at(Token::Name) {
            return self.array_type(start).map(Some);
        }
        let inner = self.start();
        let name = self.name(NAME)?;
        let first = match self.token() {
            Token::Comma | Token::Tilde => self.type_parameter_entry(name)?,
            token if token.starts_type() && !matches!(token, Token::Star | Token::OpenParen) => {
                self.type_parameter_entry(name)?
            }
            _ => {
                let length = self.bracketed(|parser| {
                    let operand = parser.suffixes(inner, name)?;
                    parser.operators(inner, operand, 1)
                })?;
                match self.as_type_parameter(length) {
                    Some(entry) => entry,
                    None => return self.array_element(start).map(Some),
                }
            }
        };
        self.type_parameters(first).map(|()| None)
    }

    /// `P *C | D` and `P (C)` read as expressions too. They are type parameters when a comma follows, or
    /// when some term can only be a type.
    fn as_type_parameter(&mut self, expression: Draft) -> Option<Entry> {
        let tree = &*self.tree;
        let operands = |node: Draft| match tree.children(node).collect::<Vec<_>>()[..] {
            [left, right] => Some((left, right)),
            _ => None,
        };
        let is_operator = |node: Draft, token: Token| tree.kind(node) == BINARY && tree.bits(node) == token as u32;
        let (mut head, mut terms) = (expression, Vec::new());
        while is_operator(head, Token::Bar) {
            let (left, right) = operands(head)?;
            terms.push(right);
            head = left;
        }
        let is_pointer = is_operator(head, Token::Star);
        let (name, first) = operands(head).filter(|_| is_pointer || (tree.kind(head), tree.bits(head)) == (CALL, 0))?;
        let is_certain = self.at(Token::Comma) || terms.iter().chain([&first]).any(|&term| self.is_surely_type(term));
        if tree.kind(name) != NAME || !is_certain {
            return None;
        }
        self.tree.pop();
        let start = Start { mark: self.tree.start(), at: self.tree.span(first).start };
        self.tree.push(first);
        if is_pointer {
            self.finish(start, STAR);
        }
        if !terms.is_empty() {
            terms.into_iter().rev().for_each(|term| self.tree.push(term));
            self.finish(start, UNION);
        }
        self.tree.pop().map(|constraint| Entry::Both(name, constraint))
    }

    fn is_surely_type(&self, expression: Draft) -> bool {
        let mut parts = vec![expression];
        while let Some(part) = parts.pop() {
            match self.tree.kind(part) {
                BINARY | AND | OR => parts.extend(self.tree.children(part)),
                UNARY if self.tree.bits(part) == Token::Tilde as u32 => return true,
                SLICE_TYPE | ARRAY_TYPE | STRUCT_TYPE | FUNCTION_TYPE | INTERFACE_TYPE | MAP_TYPE | CHANNEL_TYPE => {
                    return true;
                }
                _ => {}
            }
        }
        false
    }

    fn function_declaration(&mut self) -> Result<()> {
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
