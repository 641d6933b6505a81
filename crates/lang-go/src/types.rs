//! Types.

use canontra_ir::{Draft, Marks};

use crate::kinds::*;
use crate::lexer::is_exported;
use crate::parser::{Parser, Result, Start};
use crate::token::Token;

impl Parser<'_> {
    pub fn parse_type(&mut self) -> Result {
        let start = self.start();
        if self.at(Token::Name) {
            let name = self.name(NAME)?;
            return self.type_name(start, name);
        }
        self.nested(|parser| parser.type_literal(start))
    }

    /// Parses the rest of `name`, `package.Name` or `Name[Arguments]`.
    pub fn type_name(&mut self, start: Start, name: Draft) -> Result {
        let named = if self.eat(Token::Dot) { self.selector(start)? } else { name };
        if !self.eat(Token::OpenBracket) {
            return Ok(named);
        }
        if self.at(Token::CloseBracket) {
            return self.expected("a type argument");
        }
        self.list(Token::CloseBracket, |parser| parser.parse_type().map(drop))?;
        Ok(self.finish(start, INDEX))
    }

    fn type_literal(&mut self, start: Start) -> Result {
        let token = self.token();
        if !token.starts_type() {
            return self.expected("a type");
        }
        self.lexer.advance();
        match token {
            Token::OpenBracket => self.array_type(start),
            Token::Struct => self.struct_type(start),
            Token::Interface => self.interface_type(start),
            Token::Func => self.signature().map(|_| self.finish(start, FUNCTION_TYPE)),
            Token::Star => self.parse_type().map(|_| self.finish(start, STAR)),
            Token::Map => {
                self.expect(Token::OpenBracket, "`[`")?;
                self.parse_type()?;
                self.expect(Token::CloseBracket, "`]`")?;
                self.parse_type().map(|_| self.finish(start, MAP_TYPE))
            }
            Token::Chan => {
                let directions = if self.eat(Token::Arrow) { SENDS } else { SENDS | RECEIVES };
                self.parse_type().map(|_| self.finish_with(start, CHANNEL_TYPE, directions))
            }
            Token::Arrow => {
                self.expect(Token::Chan, "`chan`")?;
                self.parse_type().map(|_| self.finish_with(start, CHANNEL_TYPE, RECEIVES))
            }
            _ => {
                let inner = self.parse_type()?;
                self.expect(Token::CloseParen, "`)`").map(|()| inner)
            }
        }
    }

    /// Parses what follows the `[` of an array or slice type.
    pub fn array_type(&mut self, start: Start) -> Result {
        if self.eat(Token::CloseBracket) {
            return self.parse_type().map(|_| self.finish(start, SLICE_TYPE));
        }
        if !self.eat(Token::Ellipsis) {
            self.bracketed(Self::expression)?;
        }
        self.array_element(start)
    }

    /// Parses what follows an array's length.
    pub fn array_element(&mut self, start: Start) -> Result {
        self.expect(Token::CloseBracket, "`]`")?;
        self.parse_type().map(|_| self.finish(start, ARRAY_TYPE))
    }

    /// After a name and before `[`: is it `name [N]T`, or the instance `Name[T]`? Returns whether the
    /// name stands apart. Either way, the type is the top pending node.
    pub fn array_or_instance(&mut self, name_start: Start) -> Result<bool> {
        let start = self.start();
        self.lexer.advance();
        if self.at(Token::CloseBracket) {
            return self.array_type(start).map(|_| true);
        }
        self.bracketed(Self::expression)?;
        if self.eat(Token::Comma) {
            self.list(Token::CloseBracket, |parser| parser.expression().map(drop))?;
        } else {
            self.expect(Token::CloseBracket, "`]`")?;
            if self.token().starts_type() {
                self.parse_type()?;
                self.finish(start, ARRAY_TYPE);
                return Ok(true);
            }
        }
        self.finish(name_start, INDEX);
        Ok(false)
    }

    /// Parses a constraint: a type, `~T`, or a union of those.
    pub fn constraint(&mut self) -> Result {
        let start = self.start();
        let first = self.term()?;
        self.union(start, first)
    }

    /// Parses the terms that follow the first, which is pending.
    pub fn union(&mut self, start: Start, first: Draft) -> Result {
        if !self.at(Token::Bar) {
            return Ok(first);
        }
        while self.eat(Token::Bar) {
            self.term()?;
        }
        Ok(self.finish(start, UNION))
    }

    fn term(&mut self) -> Result {
        let start = self.start();
        if self.eat(Token::Tilde) {
            return self.parse_type().map(|_| self.finish_with(start, UNARY, Token::Tilde as u32));
        }
        self.parse_type()
    }

    fn interface_type(&mut self, start: Start) -> Result {
        self.expect(Token::OpenBrace, "`{`")?;
        let mut is_sealed = false;
        while !self.eat(Token::CloseBrace) {
            let element = self.start();
            if self.at(Token::Name) {
                let name = self.name(NAME)?;
                if self.at(Token::OpenParen) {
                    is_sealed |= !self.interface_method(element, name)?;
                } else {
                    let first = self.type_name(element, name)?;
                    self.union(element, first)?;
                }
            } else {
                self.constraint()?;
            }
            self.end_of_statement()?;
        }
        if is_sealed {
            self.tree.leaf(SEALED, self.span_from(start));
        }
        Ok(self.finish(start, INTERFACE_TYPE))
    }

    /// Returns whether the method is exported.
    fn interface_method(&mut self, start: Start, name: Draft) -> Result<bool> {
        self.tree.pop();
        self.signature()?;
        let method = self.finish(start, INTERFACE_METHOD);
        let is_public = is_exported(self.tree.bytes(name));
        self.tree.set_text(method, self.tree.text(name));
        self.tree.mark(method, if is_public { Marks::MOVABLE | Marks::PUBLIC } else { Marks::MOVABLE });
        Ok(is_public)
    }
}
