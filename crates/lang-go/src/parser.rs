//! The parser's state, and the steps that all its rules share.
//!
//! A rule that parses one construct leaves one pending node in the builder, and returns it.

use canontra_ir::{Builder, Draft, Kind, MOST_DEPTH, Mark, Marks, Span, TOO_DEEP, Text};

use crate::lexer::Lexer;
use crate::structs::Structs;
use crate::token::Token;

/// Sharing a type among names, or repeating a constant's value, copies nodes. This bounds the total.
const MOST_COPIED_NODES: usize = 4_000_000;

/// A syntax error.
#[derive(Debug)]
pub struct Fault {
    pub at: u32,
    pub message: String,
}

pub type Result<T = Draft> = std::result::Result<T, Box<Fault>>;

/// Where a node will start, in the builder and in the text.
#[derive(Clone, Copy)]
pub struct Start {
    pub mark: Mark,
    pub at: u32,
}

pub struct Parser<'a> {
    pub text: &'a str,
    pub lexer: Lexer<'a>,
    pub tree: &'a mut Builder,
    /// In the header of `if`, `for` or `switch`, outside brackets, `Name {` does not start a literal.
    pub in_header: bool,
    /// The expression that most recently stood in parentheses.
    pub parenthesized: Option<Draft>,
    /// The names of the current function's results.
    pub results: Vec<Text>,
    /// The first comment that has not been looked at for a directive.
    pub next_comment: usize,
    pub has_line_directive: bool,
    pub structs: Structs,
    pub panics: Vec<Draft>,
    pub declares_panic: bool,
    pub scratch: Vec<u8>,
    depth: u32,
    copied: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, tree: &'a mut Builder) -> Parser<'a> {
        Parser {
            text,
            lexer: Lexer::new(text),
            tree,
            in_header: false,
            parenthesized: None,
            results: Vec::new(),
            next_comment: 0,
            has_line_directive: false,
            structs: Structs::default(),
            panics: Vec::new(),
            declares_panic: false,
            scratch: Vec::new(),
            depth: 0,
            copied: 0,
        }
    }

    #[inline]
    pub fn token(&self) -> Token {
        self.lexer.token
    }

    #[inline]
    pub fn at(&self, token: Token) -> bool {
        self.lexer.token == token
    }

    #[inline]
    pub fn eat(&mut self, token: Token) -> bool {
        let found = self.at(token);
        if found {
            self.lexer.advance();
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, token: Token, wanted: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { self.expected(wanted) }
    }

    /// A semicolon may be left out before a closing bracket.
    pub fn end_of_statement(&mut self) -> Result<()> {
        match self.token() {
            Token::CloseParen | Token::CloseBrace => Ok(()),
            _ => self.expect(Token::Semicolon, "`;` or the end of the line"),
        }
    }

    #[cold]
    pub fn expected<T>(&self, wanted: &str) -> Result<T> {
        let found = match (self.token(), self.lexer.spelling()) {
            (Token::Illegal, _) => return self.fail(self.lexer.span.start, self.lexer.problem),
            (Token::End, _) => "the end of the file".to_owned(),
            (_, "") => "the end of the line".to_owned(),
            (Token::String, _) => "a string".to_owned(),
            (_, spelling) => format!("`{spelling:.40}`"),
        };
        self.fail(self.lexer.span.start, format!("expected {wanted}, found {found}"))
    }

    #[cold]
    pub fn fail<T>(&self, at: u32, message: impl Into<String>) -> Result<T> {
        Err(Box::new(Fault { at, message: message.into() }))
    }

    #[inline]
    pub fn start(&self) -> Start {
        Start { mark: self.tree.start(), at: self.lexer.span.start }
    }

    #[inline]
    pub fn span_from(&self, start: Start) -> Span {
        Span::new(start.at, self.lexer.previous_end.max(start.at))
    }

    #[inline]
    pub fn finish(&mut self, start: Start, kind: Kind) -> Draft {
        self.tree.wrap(start.mark, kind, self.span_from(start))
    }

    #[inline]
    pub fn finish_with(&mut self, start: Start, kind: Kind, bits: u32) -> Draft {
        let node = self.finish(start, kind);
        self.tree.set_bits(node, bits);
        node
    }

    /// Consumes a name, and returns its spelling.
    #[inline]
    pub fn word(&mut self) -> Result<&'a str> {
        let spelling = self.lexer.spelling();
        self.expect(Token::Name, "a name")?;
        Ok(spelling)
    }

    /// Consumes a name as a node.
    #[inline]
    pub fn name(&mut self, kind: Kind) -> Result {
        let span = self.lexer.span;
        let spelling = self.word()?;
        Ok(self.tree.word(kind, spelling, span))
    }

    /// Turns a name into a declaration.
    pub fn declare(&mut self, name: Draft, kind: Kind) {
        self.declares_panic |= self.tree.bytes(name) == b"panic";
        self.tree.set_kind(name, kind);
    }

    /// Parses items separated by commas, with a trailing one allowed, and the bracket that closes them.
    #[inline]
    pub fn list(&mut self, close: Token, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.bracketed(|parser| {
            while !parser.at(close) {
                item(parser)?;
                if !parser.eat(Token::Comma) {
                    break;
                }
            }
            Ok(())
        })?;
        let wanted = match close {
            Token::CloseParen => "`,` or `)`",
            Token::CloseBracket => "`,` or `]`",
            _ => "`,` or `}`",
        };
        self.expect(close, wanted)
    }

    /// Runs a rule for what stands in brackets, where a composite literal is always allowed.
    #[inline]
    pub fn bracketed<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.in_header, false);
        let result = self.nested(rule);
        self.in_header = outer;
        result
    }

    /// Runs a rule one level deeper. Every cycle of rules passes through here.
    #[inline]
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MOST_DEPTH {
            return self.fail(self.lexer.span.start, TOO_DEEP);
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// Makes a copy of a subtree pending.
    pub fn copy(&mut self, node: Draft) -> Result {
        let (copy, size) = self.tree.copy(node);
        self.copied += size;
        if self.copied > MOST_COPIED_NODES {
            return self.fail(self.tree.span(node).start, "this is repeated too often to be analysed");
        }
        Ok(copy)
    }

    /// Makes a node pending for one of the names that share it: itself for the first, and a copy after that.
    pub fn share(&mut self, node: Draft, place: usize) -> Result {
        if place > 0 {
            return self.copy(node);
        }
        self.tree.push(node);
        Ok(node)
    }

    pub fn marked(&mut self, node: Draft, marks: Marks) -> Draft {
        self.tree.mark(node, marks);
        node
    }

    /// Takes the nodes pending since a mark off the stack.
    pub fn take(&mut self, mark: Mark) -> Vec<Draft> {
        let nodes = self.tree.pending(mark).to_vec();
        self.tree.discard(mark);
        nodes
    }
}
