//! Splits text into tokens, inserts semicolons, and notes the comments.

use canontra_ir::Span;
use memchr::{memchr, memchr3, memmem};
use unicode_general_category::{GeneralCategory, get_general_category};

use crate::token::Token;

/// A comment, with its markers.
#[derive(Clone, Copy, Debug)]
pub struct Comment {
    pub span: Span,
    /// The number of names before it in the file, which places it whatever the layout.
    pub names_before: u32,
}

/// A cursor on one token.
pub struct Lexer<'a> {
    text: &'a str,
    pub token: Token,
    pub span: Span,
    /// The end of the token before, not counting an inserted semicolon.
    pub previous_end: u32,
    /// The operator of `Token::OperateAssign`.
    pub operator: Token,
    /// What is wrong with `Token::Illegal`.
    pub problem: &'static str,
    /// The number of names before the current token.
    pub names_before: u32,
    pub comments: Vec<Comment>,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        let mut lexer = Lexer {
            text,
            token: Token::Semicolon,
            span: Span::default(),
            previous_end: 0,
            operator: Token::Illegal,
            problem: "",
            names_before: 0,
            comments: Vec::new(),
        };
        lexer.advance();
        lexer
    }

    /// The text of the current token. It is empty for an inserted semicolon.
    #[inline]
    pub fn spelling(&self) -> &'a str {
        &self.text[self.span.start as usize..self.span.end as usize]
    }

    /// Moves to the next token.
    pub fn advance(&mut self) {
        let bytes = self.text.as_bytes();
        let mut at = self.span.end as usize;
        if self.span.start != self.span.end {
            self.previous_end = self.span.end;
        }
        self.names_before += u32::from(self.token == Token::Name);
        let (token, length) = loop {
            let rest = &bytes[at..];
            match *rest {
                [b' ' | b'\t' | b'\r', ..] => at += 1,
                [b'\n', ..] | [] if self.token.may_end_statement() => break (Token::Semicolon, 0),
                [b'\n', ..] => at += 1,
                [] => break (Token::End, 0),
                [b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.., ..] => break self.word(at),
                [b'/', b'/' | b'*', ..] => {
                    let Some(length) = comment_length(rest) else { break self.illegal("the comment never ends") };
                    // A comment of several lines acts as a line end. It is read again after the semicolon.
                    if self.token.may_end_statement() && memchr(b'\n', &rest[..length]).is_some() {
                        break (Token::Semicolon, 0);
                    }
                    let span = Span::new(at as u32, (at + length) as u32);
                    self.comments.push(Comment { span, names_before: self.names_before });
                    at += length;
                }
                [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => break (Token::Number, number_length(rest)),
                [b'"', ..] => break self.quoted(rest, Token::String),
                [b'\'', ..] => break self.quoted(rest, Token::Rune),
                [b'`', ..] => match memchr(b'`', &rest[1..]) {
                    Some(inner) => break (Token::String, inner + 2),
                    None => break self.illegal("the raw string never ends"),
                },
                _ => break self.punctuation(rest),
            }
        };
        self.token = token;
        self.span = Span::new(at as u32, (at + length) as u32);
    }

    #[cold]
    fn illegal(&mut self, problem: &'static str) -> (Token, usize) {
        self.problem = problem;
        (Token::Illegal, 0)
    }

    #[inline]
    fn word(&mut self, at: usize) -> (Token, usize) {
        let rest = &self.text.as_bytes()[at..];
        let length = rest.iter().position(|&byte| !IN_WORD[byte as usize]).unwrap_or(rest.len());
        if rest.get(length).is_some_and(|byte| !byte.is_ascii()) {
            return self.unicode_word(at);
        }
        (Token::of_word(&rest[..length]), length)
    }

    #[cold]
    fn unicode_word(&mut self, at: usize) -> (Token, usize) {
        use GeneralCategory::*;
        let rest = &self.text[at..];
        let is_part = |&(offset, c): &(usize, char)| match get_general_category(c) {
            UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter => true,
            DecimalNumber => offset > 0,
            _ => c == '_',
        };
        match rest.char_indices().take_while(is_part).last() {
            Some((offset, last)) => {
                let length = offset + last.len_utf8();
                (Token::of_word(&rest.as_bytes()[..length]), length)
            }
            None => self.illegal("this character is not allowed"),
        }
    }

    fn quoted(&mut self, rest: &[u8], token: Token) -> (Token, usize) {
        let mut at = 1;
        while let Some(offset) = rest.get(at..).and_then(|tail| memchr3(rest[0], b'\\', b'\n', tail)) {
            match rest[at + offset] {
                b'\\' => at += offset + 2,
                b'\n' => break,
                _ => return (token, at + offset + 1),
            }
        }
        self.illegal("the literal does not end on its line")
    }

    #[inline]
    fn punctuation(&mut self, rest: &[u8]) -> (Token, usize) {
        use Token::*;
        let (operator, length) = match *rest {
            [b'(', ..] => return (OpenParen, 1),
            [b')', ..] => return (CloseParen, 1),
            [b'[', ..] => return (OpenBracket, 1),
            [b']', ..] => return (CloseBracket, 1),
            [b'{', ..] => return (OpenBrace, 1),
            [b'}', ..] => return (CloseBrace, 1),
            [b',', ..] => return (Comma, 1),
            [b';', ..] => return (Semicolon, 1),
            [b'~', ..] => return (Tilde, 1),
            [b'.', b'.', b'.', ..] => return (Ellipsis, 3),
            [b'.', ..] => return (Dot, 1),
            [b':', b'=', ..] => return (Define, 2),
            [b':', ..] => return (Colon, 1),
            [b'=', b'=', ..] => return (Equal, 2),
            [b'=', ..] => return (Assign, 1),
            [b'!', b'=', ..] => return (NotEqual, 2),
            [b'!', ..] => return (Not, 1),
            [b'+', b'+', ..] => return (Increment, 2),
            [b'-', b'-', ..] => return (Decrement, 2),
            [b'&', b'&', ..] => return (AndAnd, 2),
            [b'|', b'|', ..] => return (OrOr, 2),
            [b'<', b'<', ..] => (ShiftLeft, 2),
            [b'<', b'-', ..] => return (Arrow, 2),
            [b'<', b'=', ..] => return (LessEqual, 2),
            [b'<', ..] => return (Less, 1),
            [b'>', b'>', ..] => (ShiftRight, 2),
            [b'>', b'=', ..] => return (GreaterEqual, 2),
            [b'>', ..] => return (Greater, 1),
            [b'&', b'^', ..] => (AndNot, 2),
            [b'+', ..] => (Plus, 1),
            [b'-', ..] => (Minus, 1),
            [b'*', ..] => (Star, 1),
            [b'/', ..] => (Slash, 1),
            [b'%', ..] => (Percent, 1),
            [b'&', ..] => (Ampersand, 1),
            [b'|', ..] => (Bar, 1),
            [b'^', ..] => (Caret, 1),
            _ => return self.illegal("this character is not allowed"),
        };
        self.operator = operator;
        if rest.get(length) == Some(&b'=') { (OperateAssign, length + 1) } else { (operator, length) }
    }
}

/// The ASCII bytes that a name may hold.
static IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

fn comment_length(rest: &[u8]) -> Option<usize> {
    match rest[1] {
        b'/' => Some(memchr(b'\n', rest).unwrap_or(rest.len())),
        _ => memmem::find(&rest[2..], b"*/").map(|inner| inner + 4),
    }
}

/// The extent of a number. Whether its digits are valid is settled when its value is read.
fn number_length(rest: &[u8]) -> usize {
    let has = |at: usize, options: &[u8]| rest.get(at).is_some_and(|byte| options.contains(&byte.to_ascii_lowercase()));
    let digits = |at: usize, hexadecimal: bool| {
        let is_digit =
            |byte: &&u8| byte.is_ascii_digit() || **byte == b'_' || (hexadecimal && byte.is_ascii_hexdigit());
        at + rest[at..].iter().take_while(is_digit).count()
    };
    let is_prefixed = rest[0] == b'0' && has(1, b"xob");
    let hexadecimal = is_prefixed && has(1, b"x");
    let mut at = digits(if is_prefixed { 2 } else { 0 }, hexadecimal);
    if has(at, b".") {
        at = digits(at + 1, hexadecimal);
    }
    if has(at, b"ep") {
        at = digits(at + 1 + usize::from(has(at + 1, b"+-")), false);
    }
    at + usize::from(rest.get(at) == Some(&b'i'))
}

/// Whether a name is exported.
pub fn is_exported(name: &[u8]) -> bool {
    let first = name.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
    first.is_some_and(|c| get_general_category(c) == GeneralCategory::UppercaseLetter)
}
