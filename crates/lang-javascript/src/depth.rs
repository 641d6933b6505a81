//! Bounds the parser's recursion, which has no limit of its own.
//!
//! The parser recurses on brackets, but also on `!!!x`, `a = b = …`, `else if` and the like. So a rough scan
//! counts each token that could start such a *level*, until another shows that the level has ended. Only the
//! parser can always tell a regular expression from a division, or JSX from a type; the scan goes by the token
//! before, and decides nothing but whether the file is too deep.

use canontra_ir::{MOST_DEPTH, MOST_LEVELS};
use oxc_span::SourceType;

/// An arrow function nests as a bracket does, so it counts as this many levels.
const ARROW_LEVELS: usize = MOST_LEVELS / MOST_DEPTH as usize - 1;

/// Words that take one operand, and bind more tightly than any binary operator.
const PREFIXES: [&str; 9] = ["await", "delete", "infer", "keyof", "new", "readonly", "typeof", "unique", "void"];

/// Words that go on with a statement, even on a new line.
const CONTINUATIONS: [&str; 10] =
    ["as", "catch", "else", "extends", "finally", "implements", "in", "instanceof", "satisfies", "while"];

/// The offset at which a text is nested too deeply, if it is.
pub fn too_deep(text: &str, dialect: SourceType) -> Option<usize> {
    if is_plainly_shallow(text.as_bytes()) {
        return None;
    }
    let mut scan = Scan { rest: text, dialect, ..Scan::default() };
    while !scan.rest.is_empty() {
        let offset = text.len() - scan.rest.len();
        match scan.group.inside {
            Inside::Code | Inside::Condition | Inside::Substitution => scan.code(),
            Inside::Tag | Inside::TagArguments => scan.tag(),
            Inside::Element => scan.element(),
        }
        if scan.levels > MOST_LEVELS || scan.outer.len() + scan.group.angles > MOST_DEPTH as usize {
            return Some(offset);
        }
    }
    None
}

/// A far quicker look that clears nearly every file: it has too few tokens to overflow the stack, and its
/// brackets, strings and comments included, are shallow. It counts a chunk at a time, which compiles to vectors.
fn is_plainly_shallow(text: &[u8]) -> bool {
    fn count(chunk: &[u8], wanted: impl Fn(u8) -> bool) -> usize {
        chunk.iter().map(|&byte| u8::from(wanted(byte))).fold(0, u8::wrapping_add).into()
    }
    let (mut levels, mut open) = (0, 0usize);
    text.chunks(224).all(|chunk| {
        // Each word that starts a level has one of these letters.
        levels += count(chunk, |byte| byte.is_ascii_punctuation() | (byte == b'e') | (byte == b'i') | (byte == b'o'));
        // At `<` and `?` the parser may guess, and then read all that is inside again.
        let peak = open + count(chunk, |byte| (byte == b'(') | (byte | 0x20 == b'{') | (byte == b'<') | (byte == b'?'));
        open = peak.saturating_sub(count(chunk, |byte| (byte == b')') | (byte | 0x20 == b'}')));
        levels <= MOST_LEVELS && peak <= MOST_DEPTH as usize
    })
}

/// What the innermost bracket holds.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Inside {
    #[default]
    Code,
    /// The parentheses of `if`, `for`, `while` or `with`. A statement follows them, not an operator.
    Condition,
    /// `${…}` in a template.
    Substitution,
    Tag,
    /// `<T>` in `<List<T> />`.
    TagArguments,
    /// The children of a JSX element.
    Element,
}

/// The tokens between two brackets.
#[derive(Clone, Copy, Default)]
struct Group {
    inside: Inside,
    /// The levels that were open where it started.
    base: usize,
    /// Those that a comma does not end, as in `if (a) b, c; else …`.
    floor: usize,
    /// Those that the next binary operator ends.
    prefixes: usize,
    /// How many `<…>` may be open.
    angles: usize,
    /// In `namespace a.b.c`, each dot is a level.
    in_namespace_name: bool,
}

#[derive(Default)]
struct Scan<'a> {
    rest: &'a str,
    dialect: SourceType,
    outer: Vec<Group>,
    group: Group,
    levels: usize,
    previous: &'a str,
    after_operand: bool,
}

impl<'a> Scan<'a> {
    /// Reads one token of code.
    fn code(&mut self) {
        let on_new_line = self.skip_trivia();
        let token = self.take(token_length(self.rest));
        let is_property = matches!(self.previous, "." | "?.");
        let is_word = token.starts_with(is_word_part);
        let may_start = self.after_operand && (on_new_line || self.previous == "}");
        let starts = self.previous == ";" || (may_start && (is_word || token.starts_with(['"', '\''])));
        if (starts && !CONTINUATIONS.contains(&token)) || (token == "case" && !is_property) {
            self.levels = self.group.base;
            self.group = Group { inside: self.group.inside, base: self.levels, floor: self.levels, ..Group::default() };
        }
        self.after_operand = if is_word { is_property || self.word(token) } else { self.punctuation(token) };
        self.previous = if is_word && is_property { "" } else { token };
    }

    /// Returns whether the word is an operand.
    fn word(&mut self, word: &str) -> bool {
        self.group.in_namespace_name |= matches!(self.previous, "namespace" | "module");
        match word {
            "if" | "do" | "for" | "while" | "with" => {
                self.nest();
                self.group.floor = self.levels;
            }
            "yield" | "extends" | "in" | "is" => self.nest(),
            "case" | "class" | "default" | "else" | "function" | "instanceof" | "return" | "throw" => {}
            "as" | "of" | "satisfies" => return !self.after_operand,
            _ if PREFIXES.contains(&word) => self.prefix(),
            _ => return true,
        }
        false
    }

    /// Returns whether the token, with any literal that it starts, ends an operand.
    fn punctuation(&mut self, token: &str) -> bool {
        match token {
            "(" if matches!(self.previous, "if" | "for" | "while" | "with") => self.open(Inside::Condition),
            "(" | "[" | "{" => self.open(Inside::Code),
            ")" | "]" | "}" => {
                return match self.close() {
                    Inside::Substitution => self.template(),
                    inside => inside != Inside::Condition,
                };
            }
            "`" => return self.template(),
            "\"" | "'" | "/" if token != "/" || !self.after_operand || self.previous == "}" => {
                self.take(literal_length(self.rest, token.as_bytes()[0]));
                return true;
            }
            "<" if self.dialect.is_jsx() && !self.after_operand => self.open(Inside::Tag),
            "<" if self.dialect.is_typescript() => {
                self.group.angles += 1;
                self.prefix();
            }
            ">" if self.group.angles > 0 => {
                self.group.angles -= 1;
                return true;
            }
            "," if self.group.angles == 0 => (self.levels, self.group.prefixes) = (self.group.floor, 0),
            "." if self.group.in_namespace_name => self.nest(),
            "," | ";" | "." | "?." => {}
            "!" | "++" | "--" if self.after_operand => return true,
            "=>" => (self.levels, self.group.prefixes) = (self.levels + ARROW_LEVELS, 0),
            "=" | "?" | ":" | "**" | "@" | "\\" => self.nest(),
            _ if self.after_operand => {
                self.levels -= std::mem::take(&mut self.group.prefixes);
                // No type has these, so each `<` so far was a comparison.
                if matches!(token, "&&" | "||" | "+") {
                    self.group.angles = 0;
                }
            }
            _ => self.prefix(),
        }
        false
    }

    /// Reads a template's text. Returns whether that is the end of the template.
    fn template(&mut self) -> bool {
        while let Some(at) = memchr::memchr3(b'`', b'$', b'\\', self.rest.as_bytes()) {
            match self.take(at + 1).as_bytes()[at] {
                b'`' => return true,
                b'\\' => _ = self.take(1),
                _ if self.eat("{") => {
                    self.open(Inside::Substitution);
                    return false;
                }
                _ => {}
            }
        }
        self.rest = "";
        true
    }

    /// Reads one token of a JSX tag.
    fn tag(&mut self) {
        self.skip_trivia();
        let token = self.take(word_length(self.rest));
        match token {
            "{" => self.open(Inside::Code),
            "<" => self.open(if self.previous == "=" { Inside::Tag } else { Inside::TagArguments }),
            "\"" | "'" => self.skip_past(token),
            ">" if self.group.inside == Inside::Tag => self.group.inside = Inside::Element,
            ">" => _ = self.close(),
            "/" => {
                self.skip_trivia();
                self.eat(">");
                self.close();
            }
            // These were the type parameters of a function.
            "," | "extends" if self.group.inside == Inside::Tag => _ = self.close(),
            _ => {}
        }
        (self.previous, self.after_operand) = (token, token == "/");
    }

    /// Reads the text of a JSX element, and the token after it.
    fn element(&mut self) {
        self.take(self.rest.find(['{', '}', '<', '>']).unwrap_or(self.rest.len()));
        (self.previous, self.after_operand) = ("", false);
        if self.eat("{") {
            self.open(Inside::Code);
        } else if self.eat("</") {
            self.skip_past(">");
            self.close();
            self.after_operand = true;
        } else if self.eat("<") {
            self.open(Inside::Tag);
        } else {
            // JSX text cannot hold this, so the tag was a type's: `<T>(value: T) => T`.
            self.close();
        }
    }

    fn nest(&mut self) {
        (self.levels, self.group.prefixes) = (self.levels + 1, 0);
    }

    fn prefix(&mut self) {
        (self.levels, self.group.prefixes) = (self.levels + 1, self.group.prefixes + 1);
    }

    fn open(&mut self, inside: Inside) {
        self.outer.push(self.group);
        self.group = Group { inside, base: self.levels, floor: self.levels, ..Group::default() };
    }

    fn close(&mut self) -> Inside {
        let Group { inside, base, .. } = self.group;
        (self.levels, self.group) = (base, self.outer.pop().unwrap_or_default());
        inside
    }

    /// Skips spaces and comments. Returns whether a line ended among them.
    fn skip_trivia(&mut self) -> bool {
        let start = self.rest;
        loop {
            self.rest = self.rest.trim_start();
            if self.eat("//") {
                self.skip_past("\n");
            } else if self.eat("/*") {
                self.skip_past("*/");
            } else {
                return start[..start.len() - self.rest.len()].bytes().any(|byte| byte == b'\n');
            }
        }
    }

    fn skip_past(&mut self, end: &str) {
        self.rest = self.rest.split_once(end).map_or("", |(_, rest)| rest);
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.ceil_char_boundary(length));
        taken
    }
}

fn is_word_part(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$' | '#')
}

/// The length of the word or operator that a text starts with. `+=` is `+` and `=`, and `>>` is two tokens.
fn token_length(text: &str) -> usize {
    match text.as_bytes() {
        [b'=' | b'!', b'=', b'=', ..] | [b'.', b'.', b'.', ..] => 3,
        [b'=' | b'!' | b'<', b'=', ..] | [b'=', b'>', ..] | [b'?', b'.', ..] => 2,
        [first @ (b'+' | b'-' | b'*' | b'&' | b'|' | b'?' | b'<'), second, ..] if first == second => 2,
        _ => word_length(text),
    }
}

/// The length of the word that a text starts with, or else 1.
fn word_length(text: &str) -> usize {
    text.find(|next| !is_word_part(next)).unwrap_or(text.len()).max(1)
}

/// The length of the rest of a string or a regular expression. It ends with its line at the latest.
fn literal_length(text: &str, end: u8) -> usize {
    let (mut bytes, mut in_class) = (text.bytes().enumerate(), false);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\n' => return at,
            b'\\' => _ = bytes.next(),
            b'[' | b']' if end == b'/' => in_class = byte == b'[',
            _ if byte == end && !in_class => return at + 1,
            _ => {}
        }
    }
    text.len()
}
