//! The types of variables and constants, as far as their values show them, and the numbers of constants.

use canontra_lang_go::Token;
use canontra_lang_go::kinds::*;

use super::standard;
use super::types::{BASIC_TYPES, composite, listed, outside_name, read};
use crate::compat::Api;
use crate::compat::side::Definition;
use crate::compat::types::Type;

/// One evaluation looks at this many nodes at most, which also ends a cycle.
const MOST_STEPS: u32 = 500;

/// The kinds of untyped constant, each with the type that it gives a variable. Of two operands', the later wins.
const UNTYPED: [(&str, &str); 6] = [
    ("untyped bool", "bool"),
    ("untyped string", "string"),
    ("untyped int", "int"),
    ("untyped rune", "int32"),
    ("untyped float", "float64"),
    ("untyped complex", "complex128"),
];

pub struct Typed<'s> {
    /// What comes from another module stands for its own type.
    pub ty: Type,
    /// Where the type is written, less the `*` that `&` or `new` adds.
    pub written: Option<Definition<'s>>,
    /// What a message calls it.
    label: String,
}

impl<'s> Typed<'s> {
    fn named(name: &str) -> Typed<'s> {
        Typed { ty: Type::Named(name.to_owned()), written: None, label: format!("the type `{name}`") }
    }

    fn pointer(self) -> Typed<'s> {
        Typed { ty: composite(STAR, vec![self.ty]), label: format!("a pointer to {}", self.label), ..self }
    }

    /// Its place in `UNTYPED`.
    fn rank(&self) -> Option<usize> {
        UNTYPED.iter().position(|(name, _)| matches!(&self.ty, Type::Named(own) if own == name))
    }

    pub fn in_place_of(&self, old: &Typed) -> String {
        match self.label == old.label {
            true => format!("has {}, which means something else now", self.label),
            false => format!("has {}, where it had {}", self.label, old.label),
        }
    }
}

/// The `iota` of a constant that uses it.
pub fn iota(declaration: Definition) -> Option<u32> {
    declaration.child(CONSTANT_VALUES)?.bits().checked_sub(1)
}

pub struct Evaluator<'a> {
    api: &'a Api<'a>,
    steps: u32,
    /// Whether it is inside a constant's value, where no name is a function.
    in_constant: bool,
}

impl<'a> Evaluator<'a> {
    pub fn new(api: &'a Api<'a>) -> Evaluator<'a> {
        Evaluator { api, steps: MOST_STEPS, in_constant: false }
    }

    /// The type of one of the names that a function, a variable or a constant declares.
    pub fn typed<'s>(&mut self, declaration: Definition<'s>, name: &str) -> Option<Typed<'s>> {
        let declared = declaration.child(DECLARED_TYPE).and_then(|declared| declared.children().next());
        if let Some(written) = declared.or(declaration.child(FUNCTION)) {
            return Some(self.written(written));
        }
        if let Some(values) = declaration.child(CONSTANT_VALUES) {
            let (value, outer) = (values.children().next()?, std::mem::replace(&mut self.in_constant, true));
            let typed = self.expression(value, 0);
            self.in_constant = outer;
            return typed;
        }
        let mut names = declaration.children().filter(|child| matches!(child.kind(), PACKAGE_VARIABLE | BLANK));
        let place = names.position(|declared| declared.text() == name)?;
        let typed = self.expression(declaration.child(INITIAL_VALUES)?.children().next()?, place)?;
        Some(typed.rank().map_or(typed, |rank| Typed::named(UNTYPED[rank].1)))
    }

    fn written<'s>(&self, written: Definition<'s>) -> Typed<'s> {
        let label = format!("the type {}{}", if written.kind() == FUNCTION { "of " } else { "" }, written.quote());
        Typed { ty: read(self.api, written), written: Some(written), label }
    }

    /// The type of one of an expression's values.
    fn expression<'s>(&mut self, value: Definition<'s>, place: usize) -> Option<Typed<'s>> {
        self.steps = self.steps.checked_sub(1)?;
        let (first, last) = (value.children().next(), value.children().last());
        let is_among = |tokens: &[Token]| tokens.iter().any(|&token| token as u32 == value.bits());
        let is_test = || (Token::Equal as u32..=Token::GreaterEqual as u32).contains(&value.bits());
        let untyped = match value.kind() {
            CALL => return self.call(value, place),
            _ if place > 0 => return None,
            INTEGER => "int",
            FLOAT => "float",
            IMAGINARY => "complex",
            RUNE => "rune",
            STRING => "string",
            AND | OR => "bool",
            BINARY if is_test() => "bool",
            BINARY if is_among(&[Token::ShiftLeft, Token::ShiftRight]) => return self.expression(first?, 0),
            BINARY => {
                let [left, right] = [self.expression(first?, 0)?, self.expression(last?, 0)?];
                let weight = |operand: &Typed| operand.rank().unwrap_or(UNTYPED.len());
                return Some(if weight(&right) > weight(&left) { right } else { left });
            }
            UNARY if is_among(&[Token::Ampersand]) => return Some(self.expression(first?, 0)?.pointer()),
            UNARY if value.bits() != RECEIVE => return self.expression(first?, 0),
            COMPOSITE => return Some(self.written(first?)),
            FUNCTION => return Some(self.written(value)),
            TYPE_ASSERTION => return Some(self.written(last?)),
            NAME | SELECTOR => match (value.resolve().first(), value.text()) {
                (Some(&target), name) => return self.typed(target, name),
                (_, "true" | "false") => "bool",
                (_, "iota") => "int",
                _ if let Some(function) = standard::function(value) => return Some(self.written(function)),
                _ => {
                    let path = outside_name(value)?;
                    let stand_in = format!("type of {}", if self.in_constant { family(&path) } else { &path });
                    return Some(outside(value, standard::type_of_value(&path), &stand_in));
                }
            },
            _ => return None,
        };
        Some(Typed::named(&format!("untyped {untyped}")))
    }

    fn call<'s>(&mut self, call: Definition<'s>, place: usize) -> Option<Typed<'s>> {
        let (callee, argument) = (call.children().next()?, call.children().nth(1));
        let function = match (callee.kind(), callee.text(), callee.resolve().first()) {
            (FUNCTION, ..) => callee,
            (_, _, Some(target)) if target.kind() != TYPE_DECLARATION => target.child(FUNCTION)?,
            (NAME, "new", None) => return Some(self.written(argument?).pointer()),
            (NAME, "make", None) => return Some(self.written(argument?)),
            (NAME, "len" | "cap", None) => return Some(Typed::named("int")),
            (NAME, name, None) if BASIC_TYPES.split(' ').chain(["any", "error"]).all(|basic| basic != name) => {
                return None;
            }
            // It may be a conversion, so its path stands for the type.
            (SELECTOR, _, None) => {
                return outside_name(callee).map(|path| outside(call, standard::type_of_result(&path), &path));
            }
            (INDEX | CALL, ..) => return None,
            _ => return Some(self.written(callee)),
        };
        listed(function, RESULTS).get(place).map(|&result| self.written(result))
    }

    /// A constant's value, if it is an integer that plain arithmetic gives.
    pub fn number(&mut self, declaration: Definition) -> Option<i128> {
        self.integer(declaration.child(CONSTANT_VALUES)?.children().next()?, iota(declaration))
    }

    fn integer(&mut self, value: Definition, iota: Option<u32>) -> Option<i128> {
        self.steps = self.steps.checked_sub(1)?;
        let is = |token: Token| value.bits() == token as u32;
        match (value.kind(), &value.children().collect::<Vec<_>>()[..]) {
            (INTEGER, _) => {
                let mut bytes = value.tree().bytes(value.node).iter();
                bytes.try_fold(0, |number: i128, &byte| Some(number.checked_mul(256)? + i128::from(byte)))
            }
            (NAME, _) if value.text() == "iota" => iota.map(i128::from),
            (NAME | SELECTOR, _) => self.number(*value.resolve().first()?),
            (CALL, &[callee, operand]) if callee.text() != "Sizeof" => self.integer(operand, iota),
            (UNARY, &[operand]) if is(Token::Minus) => self.integer(operand, iota)?.checked_neg(),
            (BINARY, &[left, right]) => match (self.integer(left, iota)?, self.integer(right, iota)?) {
                (left, right) if is(Token::Plus) => left.checked_add(right),
                (left, right) if is(Token::Minus) => left.checked_sub(right),
                (left, right) if is(Token::Star) => left.checked_mul(right),
                (left, right) if is(Token::Bar) => Some(left | right),
                (left, right) if is(Token::ShiftLeft) => left.checked_mul(2i128.checked_pow(right.try_into().ok()?)?),
                _ => None,
            },
            _ => None,
        }
    }
}

/// Constants such as `keys.KeyUp` and `keys.KeyDown`, whose names start with the same word, are taken to share a type.
fn family(path: &str) -> &str {
    let name = path.rfind('.').map_or(0, |dot| dot + 1);
    let mut letters = path[name..].char_indices().skip_while(|(_, letter)| letter.is_uppercase());
    letters.find(|(_, letter)| letter.is_uppercase()).map_or(path, |(end, _)| &path[..name + end])
}

/// The type of a value from another module, or else a name that stands in for it.
fn outside<'s>(value: Definition, known: Option<&str>, stand_in: &str) -> Typed<'s> {
    known.map_or_else(
        || Typed { label: format!("the type of {}", value.quote()), ..Typed::named(stand_in) },
        Typed::named,
    )
}
