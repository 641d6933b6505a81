//! Splits a file into tokens, and pairs its delimiters.
//!
//! White space, line comments, ASCII names and punctuation are read here, for speed. The rest goes
//! through the compiler's own lexer. Punctuation comes a character at a time, as the parser wants it,
//! and of the comments only doc comments are tokens.

use std::ops::Range;

use canontra_ir::{MOST_DEPTH, Span, SyntaxError, TOO_DEEP};
use ra_ap_parser::Edition;
use ra_ap_parser::SyntaxKind::{self, *};
use ra_ap_rustc_lexer::{self as rustc, FrontmatterAllowed, LiteralKind, TokenKind};

use crate::literal;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    /// Keywords are those of the newest edition, and a doc comment is a `COMMENT`.
    pub kind: SyntaxKind,
    /// The next token follows with nothing between.
    pub joint: bool,
    /// The token and the next are pieces of what looks like a float, as in `pair.0.1`.
    pub fused: bool,
    pub span: Span,
    /// For an opening delimiter, the position of the closing one. For any other token, its own.
    pub close: u32,
}

/// A file's tokens, the last of which is `EOF`.
#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    pub text: &'a str,
    pub list: &'a [Token],
}

impl<'a> Tokens<'a> {
    pub fn get(self, at: u32) -> &'a Token {
        &self.list[at as usize]
    }

    /// `EOF` beyond either end, so that a caller can look round freely.
    pub fn kind(self, at: u32) -> SyntaxKind {
        self.list.get(at as usize).map_or(EOF, |token| token.kind)
    }

    pub fn kind_before(self, at: u32) -> SyntaxKind {
        self.kind(at.wrapping_sub(1))
    }

    pub fn spelling(self, at: u32) -> &'a str {
        let Span { start, end } = self.get(at).span;
        &self.text[start as usize..end as usize]
    }

    /// The spelling without `r#`.
    pub fn word(self, at: u32) -> &'a str {
        let spelling = self.spelling(at);
        spelling.strip_prefix("r#").unwrap_or(spelling)
    }

    pub fn span(self, first: u32, last: u32) -> Span {
        Span::new(self.get(first).span.start, self.get(last).span.end)
    }

    pub fn opens(self, at: u32) -> bool {
        matches!(self.kind(at), L_PAREN | L_BRACK | L_CURLY)
    }

    /// The tokens between an opening delimiter and its partner.
    pub fn inside(self, open: u32) -> Range<u32> {
        open + 1..self.get(open).close
    }

    /// The position after a token, or after the whole group that it opens.
    pub fn after(self, at: u32) -> u32 {
        self.get(at).close + 1
    }

    /// The tokens of a range, with a group's opening delimiter standing for all of it.
    pub fn trees(self, range: Range<u32>) -> impl Iterator<Item = u32> + use<'a> {
        let within = move |at: u32| (at < range.end).then_some(at);
        std::iter::successors(within(range.start), move |&at| within(self.after(at)))
    }

    /// The parts of a range between its commas. A trailing comma adds no part.
    pub fn split_commas(self, range: Range<u32>) -> impl Iterator<Item = Range<u32>> + use<'a> {
        let mut start = range.start;
        std::iter::from_fn(move || {
            let end = self.trees(start..range.end).find(|&at| self.kind(at) == COMMA).unwrap_or(range.end);
            (start < range.end).then(|| std::mem::replace(&mut start, end + 1)..end)
        })
    }

    /// Whether `::` starts here.
    pub fn is_path_separator(self, at: u32) -> bool {
        self.kind(at) == COLON && self.get(at).joint && self.kind(at + 1) == COLON
    }
}

/// What the lexer learns besides the tokens.
pub struct Header<'a> {
    pub has_shebang: bool,
    pub frontmatter: Option<&'a str>,
    /// The newest edition that allows these tokens.
    pub edition: Edition,
}

pub fn lex<'a>(text: &'a str, list: &mut Vec<Token>) -> Result<Header<'a>, SyntaxError> {
    list.clear();
    let shebang = rustc::strip_shebang(text);
    let mut lexer = Lexer { text, at: shebang.unwrap_or(0), list, unclosed: Vec::new(), edition: Edition::Edition2024 };
    let frontmatter = lexer.frontmatter();
    lexer.run()?;
    Ok(Header { has_shebang: shebang.is_some(), frontmatter, edition: lexer.edition })
}

struct Lexer<'a, 'b> {
    text: &'a str,
    at: usize,
    list: &'b mut Vec<Token>,
    unclosed: Vec<u32>,
    edition: Edition,
}

impl<'a> Lexer<'a, '_> {
    /// Skips the manifest that a script holds between two lines of dashes.
    fn frontmatter(&mut self) -> Option<&'a str> {
        let rest = self.text[self.at..].trim_start();
        let fence = &rest[..rest.bytes().take_while(|&byte| byte == b'-').count()];
        let end = (fence.len() >= 3).then(|| rest.find(&format!("\n{fence}")))?? + 1 + fence.len();
        self.at = self.text.len() - rest.len() + end;
        Some(&rest[..end])
    }

    fn run(&mut self) -> Result<(), SyntaxError> {
        let bytes = self.text.as_bytes();
        while let Some(&byte) = bytes.get(self.at) {
            let rest = &bytes[self.at..];
            match byte {
                b' ' | b'\n' | b'\t' => self.at += run_length(rest, |byte| matches!(byte, b' ' | b'\n' | b'\t')),
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                    let length = run_length(rest, |byte| IN_WORD[byte as usize]);
                    match rest.get(length) {
                        Some(b'"' | b'\'' | b'#' | 0x80..) => self.unusual()?,
                        _ => self.word(length),
                    }
                }
                b'0'..=b'9' if self.follows_field_dot() => self.tuple_index(rest),
                b'/' if rest.get(1) == Some(&b'/') => {
                    let length = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
                    match rest {
                        [_, _, b'/', b'/', ..] => self.at += length,
                        [_, _, b'/' | b'!', ..] => self.push(COMMENT, length),
                        _ => self.at += length,
                    }
                }
                b'/' if rest.get(1) == Some(&b'*') => self.unusual()?,
                b'(' => self.open(L_PAREN)?,
                b'[' => self.open(L_BRACK)?,
                b'{' => self.open(L_CURLY)?,
                b')' => self.close(L_PAREN, R_PAREN)?,
                b']' => self.close(L_BRACK, R_BRACK)?,
                b'}' => self.close(L_CURLY, R_CURLY)?,
                b'#' if matches!(rest.get(1), Some(b'"' | b'#')) => {
                    self.edition = self.edition.min(Edition::Edition2021);
                    self.push(POUND, 1);
                }
                _ => match SyntaxKind::from_char(byte.into()) {
                    Some(kind) => self.push(kind, 1),
                    None => self.unusual()?,
                },
            }
        }
        if let Some(&open) = self.unclosed.last() {
            self.at = self.list[open as usize].span.start as usize;
            return Err(self.error(format!("this `{}` is never closed", char::from(bytes[self.at]))));
        }
        self.push(EOF, 0);
        Ok(())
    }

    #[inline]
    fn push(&mut self, kind: SyntaxKind, length: usize) {
        let span = Span::new(self.at as u32, (self.at + length) as u32);
        if let Some(previous) = self.list.last_mut() {
            previous.joint = previous.span.end == span.start;
        }
        self.list.push(Token { kind, joint: false, fused: false, span, close: self.list.len() as u32 });
        self.at += length;
    }

    fn word(&mut self, length: usize) {
        let kind = match &self.text[self.at..self.at + length] {
            "_" => UNDERSCORE,
            word => SyntaxKind::from_keyword(word, Edition::Edition2024).unwrap_or(IDENT),
        };
        self.push(kind, length);
    }

    fn open(&mut self, kind: SyntaxKind) -> Result<(), SyntaxError> {
        if self.unclosed.len() == MOST_DEPTH as usize {
            return Err(self.error(TOO_DEEP));
        }
        self.unclosed.push(self.list.len() as u32);
        self.push(kind, 1);
        Ok(())
    }

    fn close(&mut self, opener: SyntaxKind, kind: SyntaxKind) -> Result<(), SyntaxError> {
        let position = self.list.len() as u32;
        match self.unclosed.pop().map(|open| &mut self.list[open as usize]) {
            Some(open) if open.kind == opener => open.close = position,
            _ => return Err(self.error(format!("unmatched `{}`", &self.text[self.at..=self.at]))),
        }
        self.push(kind, 1);
        Ok(())
    }

    fn follows_field_dot(&self) -> bool {
        matches!(self.list[..], [.., before, Token { kind: DOT, .. }] if !(before.kind == DOT && before.joint))
    }

    fn tuple_index(&mut self, rest: &[u8]) {
        let length = run_length(rest, |byte| IN_WORD[byte as usize]);
        self.push(INT_NUMBER, length);
        if let [.., before, dot, index] = &mut self.list[..] {
            dot.fused = before.fused && dot.joint;
            let starts_member = |&byte: &u8| byte == b'.' || byte == b'_' || byte.is_ascii_alphabetic();
            index.fused = rest.get(length) == Some(&b'.') && !rest.get(length + 1).is_some_and(starts_member);
        }
    }

    /// Reads one token with the compiler's lexer.
    fn unusual(&mut self) -> Result<(), SyntaxError> {
        let rest = &self.text[self.at..];
        let token = rustc::tokenize(rest, FrontmatterAllowed::No).next().expect("some text remains");
        let length = token.len as usize;
        match token.kind {
            TokenKind::Whitespace | TokenKind::BlockComment { doc_style: None, terminated: true } => self.at += length,
            TokenKind::BlockComment { doc_style: Some(_), terminated: true } => self.push(COMMENT, length),
            TokenKind::BlockComment { terminated: false, .. } => return Err(self.error("unterminated comment")),
            TokenKind::Ident => self.word(length),
            TokenKind::RawIdent => self.push(IDENT, length),
            TokenKind::Lifetime { starts_with_number: false } | TokenKind::RawLifetime => {
                self.push(LIFETIME_IDENT, length)
            }
            TokenKind::UnknownPrefix => {
                self.edition = self.edition.min(Edition::Edition2018);
                self.word(length);
            }
            TokenKind::UnknownPrefixLifetime => {
                self.edition = self.edition.min(Edition::Edition2018);
                self.push(LIFETIME_IDENT, length);
            }
            TokenKind::Literal { kind, suffix_start } => {
                literal::check(kind, &rest[..suffix_start as usize]).map_err(|message| self.error(message))?;
                self.push(literal_kind(kind), length);
            }
            _ => return Err(self.error(format!("`{}` is not a token", rest[..length].escape_debug()))),
        }
        Ok(())
    }

    fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError::at(self.text, self.at, message)
    }
}

fn literal_kind(kind: LiteralKind) -> SyntaxKind {
    match kind {
        LiteralKind::Int { .. } => INT_NUMBER,
        LiteralKind::Float { .. } => FLOAT_NUMBER,
        LiteralKind::Char { .. } => CHAR,
        LiteralKind::Byte { .. } => BYTE,
        LiteralKind::Str { .. } | LiteralKind::RawStr { .. } => STRING,
        LiteralKind::ByteStr { .. } | LiteralKind::RawByteStr { .. } => BYTE_STRING,
        LiteralKind::CStr { .. } | LiteralKind::RawCStr { .. } => C_STRING,
    }
}

/// Whether each byte is an ASCII letter, digit or `_`.
static IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

#[inline]
fn run_length(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| !belongs(byte)).unwrap_or(bytes.len())
}
