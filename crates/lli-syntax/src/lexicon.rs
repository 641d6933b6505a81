//! The states that read bytes. A transition is the next state, an [`Action`], and the action's argument.

use crate::automaton::{Automaton, State};

lli_isa::numbered! {
    /// A class of token.
    Token {
        Name = 1 "a name",
        /// A name that ends in `*`, which only a shape may have.
        Starred = 2 "a starred name",
        Integer = 3 "an integer",
        Float = 4 "a float",
        Text = 5 "a quoted key",
        Newline = 6 "the end of the line",
        Finish = 7 "the end of the file",
        Equals = 8 "=",
        Colon = 9 ":",
        Comma = 10 ",",
        Dot = 11 ".",
        OpenBracket = 12 "[",
        CloseBracket = 13 "]",
        Open = 14 "(",
        Close = 15 ")",
        Arrow = 16 "->",
        Forall = 17 "∀",
        Implies = 18 "⇒",
        Hole = 19 "·",
        True = 20 "⊤",
        Verify = 21 "verify",
        Layout = 22 "layout",
        Dim = 23 "dim",
        Const = 24 "const",
        Shape = 25 "shape",
        Input = 26 "input",
        Weight = 27 "weight",
        Output = 28 "output",
        Cache = 29 "cache",
        Scratch = 30 "scratch",
        Routine = 31 "routine",
        End = 32 "end",
    }
}

lli_isa::numbered! {
    /// What the reader does with a byte.
    Action {
        /// Leaves it out of any token.
        Skip = 0 "skip",
        /// Counts it to the token, and no more.
        Pass = 1 "pass",
        /// Adds it to the token's text.
        Spell = 2 "spell",
        /// Adds the argument as a decimal digit.
        Digit = 3 "digit",
        HexDigit = 4 "hex_digit",
        FractionDigit = 5 "fraction_digit",
        ExponentDigit = 6 "exponent_digit",
        Negate = 7 "negate",
        NegateExponent = 8 "negate_exponent",
        /// Leaves it unread, and ends a token of the argument's class.
        Emit = 9 "emit",
    }
}

/// The names that are tokens of their own.
pub fn keywords() -> impl Iterator<Item = (&'static str, Token)> {
    let words = Token::ALL.iter().filter(|&&token| token >= Token::Verify).map(|&token| (token.word(), token));
    words.chain([("forall", Token::Forall), ("_", Token::Hole), ("true", Token::True)])
}

/// Adds the states, and returns the first.
pub(crate) fn add(automaton: &mut Automaton) -> State {
    let start = automaton.state();
    let mut lexicon = Lexicon { automaton, start };
    lexicon.blanks();
    lexicon.signs();
    lexicon.names();
    lexicon.numbers();
    start
}

struct Lexicon<'a> {
    automaton: &'a mut Automaton,
    start: State,
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

impl Lexicon<'_> {
    fn blanks(&mut self) {
        let comment = self.automaton.state();
        self.on(self.start, *b" \t", self.start, Action::Skip);
        self.on(self.start, *b";", comment, Action::Skip);
        self.on(comment, 0..=255, comment, Action::Skip);
        let newline = self.ending(Token::Newline);
        for state in [self.start, comment] {
            self.on(state, *b"\n", newline, Action::Pass);
        }
    }

    fn signs(&mut self) {
        let signs = Token::ALL.iter().filter(|token| (Token::Equals..=Token::True).contains(token));
        for (sign, token) in signs.map(|&token| (token.word(), token)).chain([("=>", Token::Implies)]) {
            let (&last, prefix) = sign.as_bytes().split_last().expect("no sign is empty");
            let state = prefix.iter().fold(self.start, |state, &byte| self.after(state, byte));
            let end = self.ending(token);
            self.on(state, [last], end, Action::Pass);
        }
    }

    fn names(&mut self) {
        let (name, starred) = (self.ending(Token::Name), self.ending(Token::Starred));
        self.on(self.start, (b'A'..=b'z').filter(is_in_name), name, Action::Spell);
        self.on(name, (0..=255).filter(is_in_name), name, Action::Spell);
        self.on(name, *b"*", starred, Action::Spell);

        let (inside, closed) = (self.after(self.start, b'"'), self.ending(Token::Text));
        self.on(inside, (b' '..=255).filter(|byte| !byte.is_ascii_control()), inside, Action::Spell);
        self.on(inside, *b"\"", closed, Action::Pass);
    }

    fn numbers(&mut self) {
        let [zero, whole, hex] = [Token::Integer; 3].map(|token| self.number_ending(token));
        let [fraction, exponent] = [Token::Float; 2].map(|token| self.number_ending(token));
        let [radix, negative, point, marker, signed] = self.automaton.states();
        self.digits(self.start, whole, Action::Digit);
        self.on(self.start, *b"0", zero, Action::Digit);
        self.on(zero, *b"xX", radix, Action::Pass);
        self.digits(radix, hex, Action::HexDigit);
        self.digits(hex, hex, Action::HexDigit);
        self.on(hex, *b"_", hex, Action::Pass);

        // Integers have no sign, so what follows a minus must turn out to be a float.
        let minus = self.after(self.start, b'-');
        self.on(self.start, *b"-", minus, Action::Negate);
        self.digits(minus, negative, Action::Digit);
        for (state, next) in [(zero, whole), (whole, whole), (negative, negative)] {
            self.digits(state, next, Action::Digit);
            self.on(state, *b"_", next, Action::Pass);
            self.on(state, *b".", point, Action::Pass);
            self.on(state, *b"eE", marker, Action::Pass);
        }
        self.digits(point, fraction, Action::FractionDigit);
        self.digits(fraction, fraction, Action::FractionDigit);
        self.on(fraction, *b"eE", marker, Action::Pass);
        self.on(marker, *b"+", signed, Action::Pass);
        self.on(marker, *b"-", signed, Action::NegateExponent);
        for state in [marker, signed, exponent] {
            self.digits(state, exponent, Action::ExponentDigit);
        }
    }

    /// A new state, in which any byte ends a token.
    fn ending(&mut self, token: Token) -> State {
        self.ending_at(0..=255, token)
    }

    /// A letter may not follow a number, lest `2x` be read as two tokens.
    fn number_ending(&mut self, token: Token) -> State {
        self.ending_at((0..=255).filter(|byte| !is_in_name(byte)), token)
    }

    fn ending_at(&mut self, bytes: impl Iterator<Item = u8>, token: Token) -> State {
        let state = self.automaton.state();
        bytes.for_each(|byte| self.automaton.set(state, byte, [self.start, Action::Emit as u8, token as u8, 0]));
        state
    }

    /// The state that a byte leads to, which is new if the byte was refused.
    fn after(&mut self, state: State, byte: u8) -> State {
        if self.automaton.transition(state, byte)[0] == crate::automaton::REFUSED {
            let next = self.automaton.state();
            self.on(state, [byte], next, Action::Pass);
        }
        self.automaton.transition(state, byte)[0]
    }

    fn on(&mut self, state: State, bytes: impl IntoIterator<Item = u8>, next: State, action: Action) {
        bytes.into_iter().for_each(|byte| self.automaton.set(state, byte, [next, action as u8, 0, 0]));
    }

    fn digits(&mut self, state: State, next: State, action: Action) {
        let radix = if action == Action::HexDigit { 16 } else { 10 };
        for byte in 0..=127 {
            if let Some(digit) = char::from(byte).to_digit(radix) {
                self.automaton.set(state, byte, [next, action as u8, digit as u8, 0]);
            }
        }
    }
}
