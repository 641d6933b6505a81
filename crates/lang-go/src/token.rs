//! Go's tokens.

/// The kind of a token. Operators are hashed by their number, so new ones go last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Token {
    End,
    /// The lexer has a message for it.
    Illegal,
    Name,
    Number,
    Rune,
    String,

    Break,
    Case,
    Chan,
    Const,
    Continue,
    Default,
    Defer,
    Else,
    Fallthrough,
    For,
    Func,
    Go,
    Goto,
    If,
    Import,
    Interface,
    Map,
    Package,
    Range,
    Return,
    Select,
    Struct,
    Switch,
    Type,
    Var,

    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Comma,
    Dot,
    Ellipsis,
    Colon,
    /// Written, or inserted at the end of a line.
    Semicolon,

    Plus,
    Minus,
    Star,
    Slash,
    Percent,
    Ampersand,
    Bar,
    Caret,
    ShiftLeft,
    ShiftRight,
    AndNot,
    AndAnd,
    OrOr,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Not,
    Tilde,
    Arrow,
    Increment,
    Decrement,
    Assign,
    Define,
    /// `+=` and the like. The lexer says which operator.
    OperateAssign,
}

impl Token {
    /// The keyword with this spelling, or `Name`.
    #[inline]
    pub fn of_word(word: &[u8]) -> Token {
        match word {
            b"break" => Token::Break,
            b"case" => Token::Case,
            b"chan" => Token::Chan,
            b"const" => Token::Const,
            b"continue" => Token::Continue,
            b"default" => Token::Default,
            b"defer" => Token::Defer,
            b"else" => Token::Else,
            b"fallthrough" => Token::Fallthrough,
            b"for" => Token::For,
            b"func" => Token::Func,
            b"go" => Token::Go,
            b"goto" => Token::Goto,
            b"if" => Token::If,
            b"import" => Token::Import,
            b"interface" => Token::Interface,
            b"map" => Token::Map,
            b"package" => Token::Package,
            b"range" => Token::Range,
            b"return" => Token::Return,
            b"select" => Token::Select,
            b"struct" => Token::Struct,
            b"switch" => Token::Switch,
            b"type" => Token::Type,
            b"var" => Token::Var,
            _ => Token::Name,
        }
    }

    /// Whether a line end after it ends the statement.
    #[inline]
    pub fn may_end_statement(self) -> bool {
        use Token::*;
        matches!(self, Name | Number | Rune | String | Break | Continue | Fallthrough | Return)
            || matches!(self, Increment | Decrement | CloseParen | CloseBracket | CloseBrace)
    }

    /// How tightly it binds as a binary operator: 0 if it is none.
    #[inline]
    pub fn precedence(self) -> u8 {
        use Token::*;
        match self {
            OrOr => 1,
            AndAnd => 2,
            Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual => 3,
            Plus | Minus | Bar | Caret => 4,
            Star | Slash | Percent | ShiftLeft | ShiftRight | Ampersand | AndNot => 5,
            _ => 0,
        }
    }

    /// Whether a type can start with it.
    pub fn starts_type(self) -> bool {
        use Token::*;
        matches!(self, Name | OpenBracket | Struct | Star | Func | Interface | Map | Chan | Arrow | OpenParen)
    }
}
