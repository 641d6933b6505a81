//! Expressions.

use canontra_ir::{Draft, Marks};

use crate::kinds::*;
use crate::literals;
use crate::parser::{Parser, Result, Start};
use crate::structs::without_star;
use crate::token::Token;

impl Parser<'_> {
    #[inline]
    pub fn expression(&mut self) -> Result {
        self.binary(1)
    }

    /// Parses one or more expressions, and returns how many.
    pub fn expressions(&mut self) -> Result<usize> {
        let mut count = 0;
        while count == 0 || self.eat(Token::Comma) {
            self.expression()?;
            count += 1;
        }
        Ok(count)
    }

    #[inline]
    fn binary(&mut self, least: u8) -> Result {
        let start = self.start();
        let left = self.unary()?;
        if self.token().precedence() < least { Ok(left) } else { self.operators(start, left, least) }
    }

    /// Parses the binary operators that follow `left`, down to a precedence.
    pub fn operators(&mut self, start: Start, mut left: Draft, least: u8) -> Result {
        while self.token().precedence() >= least {
            let operator = self.token();
            if let Token::AndAnd | Token::OrOr = operator {
                let kind = if operator == Token::AndAnd { AND } else { OR };
                if self.tree.kind(left) == kind {
                    self.tree.pop();
                    self.tree.push_children(left);
                }
                while self.eat(operator) {
                    self.binary(operator.precedence() + 1)?;
                }
                left = self.finish(start, kind);
            } else {
                self.lexer.advance();
                self.binary(operator.precedence() + 1)?;
                left = self.finish_with(start, BINARY, operator as u32);
            }
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result {
        use Token::*;
        let (start, operator) = (self.start(), self.token());
        if !matches!(operator, Plus | Minus | Not | Caret | Ampersand | Tilde | Arrow | Star) {
            let operand = self.operand()?;
            return self.suffixes(start, operand);
        }
        self.lexer.advance();
        let operand = self.nested(Self::unary)?;
        match operator {
            Star => return Ok(self.finish(start, STAR)),
            Ampersand => self.take_address(operand),
            Arrow if self.tree.kind(operand) == CHANNEL_TYPE && self.parenthesized != Some(operand) => {
                return self.receive_only(operand);
            }
            _ => {}
        }
        Ok(self.finish_with(start, UNARY, operator as u32))
    }

    fn take_address(&mut self, mut place: Draft) {
        while let (SELECTOR | INDEX, Some(whole)) = (self.tree.kind(place), self.tree.first_child(place)) {
            place = whole;
        }
        if self.tree.kind(place) == NAME {
            self.tree.mark(place, Marks::ESCAPES);
        }
    }

    /// `<-chan<- chan T` was read as a receive from `chan<- (chan T)`. Each arrow belongs to the `chan` after it.
    fn receive_only(&mut self, outermost: Draft) -> Result {
        let mut channel = outermost;
        loop {
            let directions = self.tree.bits(channel);
            self.tree.set_bits(channel, RECEIVES);
            let element = self.tree.first_child(channel).filter(|&element| self.tree.kind(element) == CHANNEL_TYPE);
            match (directions, element) {
                (SENDS, Some(element)) => channel = element,
                (SENDS | RECEIVES, _) => return self.fail(self.tree.span(channel).start, "expected `chan` after `<-`"),
                _ => return Ok(outermost),
            }
        }
    }

    #[inline]
    fn operand(&mut self) -> Result {
        match self.token() {
            Token::Name => self.name(NAME),
            Token::Number | Token::Rune | Token::String => self.literal(),
            Token::OpenParen => {
                self.lexer.advance();
                let inner = self.bracketed(Self::expression)?;
                self.expect(Token::CloseParen, "`)`")?;
                self.parenthesized = Some(inner);
                Ok(inner)
            }
            Token::Func => self.function_type_or_literal(),
            token if token.starts_type() => self.parse_type(),
            _ => self.expected("an expression"),
        }
    }

    pub fn literal(&mut self) -> Result {
        let (spelling, span) = (self.lexer.spelling(), self.lexer.span);
        self.scratch.clear();
        let read = match self.token() {
            Token::Number => literals::number(spelling, &mut self.scratch),
            Token::Rune => literals::rune(spelling, &mut self.scratch).map(|()| (RUNE, 0)),
            _ => literals::string(spelling, &mut self.scratch).map(|()| (STRING, 0)),
        };
        let (kind, bits) = read.or_else(|problem| self.fail(span.start, problem))?;
        self.lexer.advance();
        let node = self.tree.word(kind, &self.scratch, span);
        self.tree.set_bits(node, bits);
        Ok(node)
    }

    /// Parses the selectors, indices, arguments and literal values that follow an operand.
    #[inline]
    pub fn suffixes(&mut self, start: Start, mut operand: Draft) -> Result {
        loop {
            operand = match self.token() {
                Token::Dot => self.selector_or_assertion(start)?,
                Token::OpenParen => self.call(start, operand)?,
                Token::OpenBracket => self.index_or_slice(start)?,
                Token::OpenBrace if self.is_literal_type(operand) => {
                    if self.parenthesized == Some(operand) {
                        return self.fail(start.at, "the type of a composite literal cannot stand in parentheses");
                    }
                    self.composite(start, Some(operand), true)?
                }
                _ => return Ok(operand),
            };
        }
    }

    fn is_literal_type(&self, node: Draft) -> bool {
        match self.tree.kind(node) {
            NAME | SELECTOR | INDEX => !self.in_header,
            kind => matches!(kind, ARRAY_TYPE | SLICE_TYPE | STRUCT_TYPE | MAP_TYPE),
        }
    }

    pub fn selector(&mut self, start: Start) -> Result {
        let member = self.word()?;
        Ok(self.tree.wrap_word(start.mark, SELECTOR, member, self.span_from(start)))
    }

    fn selector_or_assertion(&mut self, start: Start) -> Result {
        self.lexer.advance();
        if !self.eat(Token::OpenParen) {
            return self.selector(start);
        }
        let kind = if self.eat(Token::Type) { TYPE_GUARD } else { self.parse_type().map(|_| TYPE_ASSERTION)? };
        self.expect(Token::CloseParen, "`)`")?;
        Ok(self.finish(start, kind))
    }

    fn call(&mut self, start: Start, callee: Draft) -> Result {
        self.lexer.advance();
        let mut spreads = false;
        self.list(Token::CloseParen, |parser| {
            if spreads {
                return parser.expected("`)` after a spread argument");
            }
            parser.expression()?;
            spreads = parser.eat(Token::Ellipsis);
            Ok(())
        })?;
        let call = self.finish_with(start, CALL, spreads.into());
        if self.tree.kind(callee) == NAME && self.tree.bytes(callee) == b"panic" {
            self.panics.push(call);
        }
        Ok(call)
    }

    fn index_or_slice(&mut self, start: Start) -> Result {
        self.lexer.advance();
        let (mut colons, mut present) = (0, 0);
        self.bracketed(|parser| {
            if !parser.at(Token::Colon) {
                parser.expression()?;
                present = 1;
            }
            while colons < 2 && parser.eat(Token::Colon) {
                colons += 1;
                if !matches!(parser.token(), Token::Colon | Token::CloseBracket) {
                    parser.expression()?;
                    present |= 1 << colons;
                }
            }
            while colons == 0 && parser.eat(Token::Comma) && !parser.at(Token::CloseBracket) {
                parser.parse_type()?;
            }
            Ok(())
        })?;
        if colons == 2 && present < 0b110 {
            return self.fail(self.lexer.span.start, "a slice with a capacity needs its high bound and its capacity");
        }
        self.expect(Token::CloseBracket, "`]`")?;
        Ok(if colons == 0 { self.finish(start, INDEX) } else { self.finish_with(start, SLICE, present) })
    }

    /// Parses `{ … }`. `literal_type` is the type as far as the text shows it, here or in the literal outside.
    fn composite(&mut self, start: Start, literal_type: Option<Draft>, is_written: bool) -> Result {
        let kind = literal_type.map(|node| self.tree.kind(node));
        let has_elements = matches!(kind, Some(ARRAY_TYPE | SLICE_TYPE | MAP_TYPE));
        let container = literal_type.filter(|_| has_elements);
        let key_type = container.filter(|_| kind == Some(MAP_TYPE)).and_then(|map| self.tree.first_child(map));
        let element_type = container.and_then(|container| self.tree.children(container).last());
        self.lexer.advance();
        self.list(Token::CloseBrace, |parser| {
            let start = parser.start();
            let first = parser.element(if key_type.is_some() { key_type } else { element_type })?;
            if parser.eat(Token::Colon) {
                if parser.tree.kind(first) == NAME && !has_elements && parser.parenthesized != Some(first) {
                    parser.possible_field_key(first, literal_type);
                }
                parser.element(element_type)?;
                parser.finish(start, KEYED);
            }
            Ok(())
        })?;
        Ok(self.finish_with(start, COMPOSITE, is_written.into()))
    }

    fn element(&mut self, elided_type: Option<Draft>) -> Result {
        if !self.at(Token::OpenBrace) {
            return self.expression();
        }
        // `[]*T{{…}}` elides `&T`.
        let literal_type = elided_type.map(|node| without_star(self.tree, node));
        self.composite(self.start(), literal_type, false)
    }
}
