//! Groups of declarations, and those of types.

use canontra_ir::{Draft, Marks, Text};

use crate::kinds::*;
use crate::lexer::is_exported;
use crate::parameters::Entry;
use crate::parser::{Parser, Result, Start};
use crate::token::Token;

impl Parser<'_> {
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

    /// Parses a keyword and its one specification, or its group of them. Each starts with the directives
    /// before it pending, and is given its place in the group.
    pub fn group(&mut self, mut specification: impl FnMut(&mut Self, Start, u32) -> Result<()>) -> Result<()> {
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
}
