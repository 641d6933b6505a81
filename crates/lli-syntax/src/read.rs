//! Runs the automaton over a text.

use std::ops::Range;

use crate::automaton::{AUTOMATON, Automaton, REFUSED, State};
use crate::lexicon::{Action, keywords};
use crate::{Kind, Role, Token};

/// A file's statements.
#[derive(Debug, Default)]
pub struct Syntax<'t> {
    /// The statements, in order.
    pub statements: Vec<Statement>,
    fields: Vec<Field<'t>>,
}

/// A statement, or a clause of the contract. It has at least one field.
#[derive(Clone, Debug)]
pub struct Statement {
    /// Its kind.
    pub kind: Kind,
    /// Its line, from 1.
    pub line: u32,
    fields: Range<u32>,
}

/// A token that a statement keeps.
#[derive(Clone, Copy, Debug)]
pub struct Field<'t> {
    /// What it is to the statement.
    pub role: Role,
    /// Its text, without quotes.
    pub text: &'t str,
    /// Its value, if it is a number.
    pub literal: Option<Literal>,
    /// Its offset in the file.
    pub at: u32,
}

/// A number. All spellings of one give the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Literal {
    /// A `u32`.
    Integer(u32),
    /// Whether it is negative, its digits without zeros at the end, and the power of ten to multiply them by.
    Float(bool, u32, i32),
}

/// Why a text is not LLI.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The line, from 1.
    pub line: u32,
    /// The offset in the file.
    pub at: usize,
    /// What is wrong.
    pub message: String,
}

impl<'t> Syntax<'t> {
    /// The fields of one of its statements.
    pub fn fields(&self, statement: &Statement) -> &[Field<'t>] {
        &self.fields[statement.fields.start as usize..statement.fields.end as usize]
    }
}

/// The fields that have a role, each with the indexes that follow it.
pub fn groups<'f, 't>(fields: &'f [Field<'t>], role: Role) -> impl Iterator<Item = &'f [Field<'t>]> {
    fields.chunk_by(|_, next| next.role == Role::Index).filter(move |group| group[0].role == role)
}

/// Reads a text of less than 4 GiB, whose lines end in a line feed alone.
pub fn read(text: &str) -> Result<Syntax<'_>, Error> {
    let mut reader = Reader { automaton: &AUTOMATON, text, at: 0, start: 0, line: 1 };
    let (mut syntax, mut state, mut first_field) = (Syntax::default(), AUTOMATON.first_token, 0);
    loop {
        let (token, literal) = reader.token()?;
        let [next, role, retag, kind] = reader.automaton.transition(state, token as u8);
        if next == REFUSED {
            return Err(reader.unexpected(state, token));
        }
        if let Some((role, field)) = Role::from_number(retag.into()).zip(syntax.fields.last_mut()) {
            field.role = role;
        }
        if let Some(role) = Role::from_number(role.into()) {
            let text = reader.spelling().trim_matches('"');
            syntax.fields.push(Field { role, text, literal, at: reader.start as u32 });
        }
        if let Some(kind) = Kind::from_number(kind.into()) {
            let fields = first_field..syntax.fields.len() as u32;
            first_field = fields.end;
            syntax.statements.push(Statement { kind, line: reader.line, fields });
        }
        match token {
            Token::Finish => return Ok(syntax),
            // The last line's end starts no other.
            Token::Newline if reader.at < text.len() => reader.line += 1,
            _ => {}
        }
        state = next;
    }
}

struct Reader<'t> {
    automaton: &'static Automaton,
    text: &'t str,
    at: usize,
    /// Where the token that is being read starts.
    start: usize,
    line: u32,
}

/// A number as far as it has been read.
#[derive(Default)]
struct Number {
    is_negative: bool,
    digits: u32,
    places: u32,
    is_small: bool,
    exponent: u32,
}

impl<'t> Reader<'t> {
    fn token(&mut self) -> Result<(Token, Option<Literal>), Error> {
        self.start = self.at;
        if self.at > self.text.len() {
            return Ok((Token::Finish, None));
        }
        let (mut state, mut number) = (self.automaton.first_byte, Number::default());
        loop {
            // The text is read as if a line feed followed it.
            let byte = self.text.as_bytes().get(self.at).copied().unwrap_or(b'\n');
            let [next, action, argument, _] = self.automaton.transition(state, byte);
            match Action::from_number(action.into()).filter(|_| next != REFUSED) {
                None => return Err(self.stray()),
                Some(Action::Emit) => return self.emit(argument, &number),
                Some(Action::Skip) => self.start = self.at + 1,
                Some(action) => number.add(action, argument.into()).ok_or_else(|| self.too_large())?,
            }
            (state, self.at) = (next, self.at + 1);
        }
    }

    fn emit(&self, class: u8, number: &Number) -> Result<(Token, Option<Literal>), Error> {
        let token = Token::from_number(class.into()).expect("the lexicon emits tokens");
        Ok(match token {
            Token::Name => {
                let spelling = self.spelling();
                (keywords().find(|&(word, _)| word == spelling).map_or(token, |(_, keyword)| keyword), None)
            }
            Token::Integer => (token, Some(Literal::Integer(number.digits))),
            Token::Float => (token, Some(number.float().ok_or_else(|| self.too_large())?)),
            _ => (token, None),
        })
    }

    fn spelling(&self) -> &'t str {
        self.text.get(self.start..self.at).unwrap_or_default()
    }

    fn error(&self, message: String) -> Error {
        Error { line: self.line, at: self.start.min(self.text.len()), message }
    }

    fn too_large(&self) -> Error {
        self.error(
            "this number is too large: the digits before a point must fit a u32, and a float be below 1e38".into(),
        )
    }

    fn stray(&self) -> Error {
        let rest = &self.text[self.start..];
        self.error(match rest.chars().next().unwrap_or_default() {
            '"' => "this key has no closing quote, or holds a control character".to_owned(),
            '-' => "only a float may be negative, as in -1.0".to_owned(),
            '0'..='9' => "this is not a number".to_owned(),
            other => format!("{other:?} has no meaning in LLI; a comment starts with ';'"),
        })
    }

    fn unexpected(&self, state: State, found: Token) -> Error {
        let show = |token: Token| if token < Token::Equals { token.to_string() } else { format!("`{token}`") };
        let fits = |token: &Token| self.automaton.transition(state, *token as u8)[0] != REFUSED;
        let expected: Vec<_> =
            Token::ALL.iter().copied().filter(fits).filter(|&t| t != Token::Starred).map(show).collect();
        let (last, others) = expected.split_last().expect("every state accepts a token");
        let expected = if others.is_empty() { last.clone() } else { format!("{} or {last}", others.join(", ")) };
        let found = match found {
            Token::Integer | Token::Float if expected == "a name" => {
                format!("`{0}`; a value gets a number from an op, as in `x = load {0}`", self.spelling())
            }
            Token::Newline | Token::Finish => found.to_string(),
            _ if found >= Token::Verify => format!("the keyword `{found}`"),
            _ => format!("`{}`", self.spelling()),
        };
        self.error(format!("expected {expected}, but found {found}"))
    }
}

impl Number {
    /// Returns `None` if the number grows too large.
    fn add(&mut self, action: Action, digit: u32) -> Option<()> {
        let grown = |value: u32, radix: u32| value.checked_mul(radix)?.checked_add(digit);
        match action {
            Action::Digit => self.digits = grown(self.digits, 10)?,
            Action::HexDigit => self.digits = grown(self.digits, 16)?,
            // Nine digits tell any two floats apart.
            Action::FractionDigit if self.digits < 100_000_000 => {
                (self.digits, self.places) = (self.digits * 10 + digit, self.places + 1);
            }
            Action::ExponentDigit => self.exponent = grown(self.exponent, 10).filter(|&exponent| exponent < 1000)?,
            Action::Negate => self.is_negative = true,
            Action::NegateExponent => self.is_small = true,
            Action::FractionDigit | Action::Skip | Action::Pass | Action::Spell | Action::Emit => {}
        }
        Some(())
    }

    fn float(&self) -> Option<Literal> {
        let Some(magnitude) = self.digits.checked_ilog10() else { return Some(Literal::Float(self.is_negative, 0, 0)) };
        let written = if self.is_small { -(self.exponent as i32) } else { self.exponent as i32 };
        let (mut digits, mut exponent) = (self.digits, written.saturating_sub_unsigned(self.places));
        if exponent + magnitude as i32 >= 38 {
            return None;
        }
        while digits.is_multiple_of(10) {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        Some(Literal::Float(self.is_negative, digits, exponent))
    }
}
