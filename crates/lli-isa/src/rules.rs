//! The shape rules: what each op takes and gives.
//!
//! `call`, `ret`, `enter` and `end` have none, since a routine declares its own shapes.

use std::fmt;

use crate::Element::{self, Bf16, F16, F32, U8, U32};
use crate::{MOST_RANK, Op};

crate::numbered! {
    /// What sort of thing an operand is. The numbers are bits: a place is data too.
    Sort {
        Data = 1 "data",
        /// Data that may be written.
        Place = 3 "place",
        Label = 4 "label",
        Routine = 8 "routine",
        Shape = 16 "shape",
    }
}

crate::numbered! {
    /// What may stand before the named dimensions of a pattern.
    Leading {
        Nothing = 0 "nothing",
        /// Any dimensions, but the same in all patterns of the rule that say so.
        Shared = 1 "shared",
        Any = 2 "any",
    }
}

crate::numbered! {
    /// What a rule asks beyond its patterns.
    Condition {
        Nothing = 0 "nothing",
        /// `g` divides `h`.
        Groups = 1 "groups",
        /// `k` is even.
        Pairs = 2 "pairs",
        /// The first two operands have equally many elements.
        SameCount = 3 "same_count",
    }
}

/// The operands that may stand in one place.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    /// Their sort.
    pub sort: Sort,
    /// Their element types. A result has the first.
    pub elements: &'static [Element],
    /// Their first dimensions.
    pub leading: Leading,
    /// Their last dimensions. A lower-case letter stands for one size throughout a rule.
    pub dims: &'static [u8],
}

/// One way to use an op.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// The op.
    pub op: Op,
    /// What it takes.
    pub operands: &'static [Pattern],
    /// What it gives.
    pub result: Option<Pattern>,
    /// What else must hold.
    pub condition: Condition,
}

/// `.` stands for shared leading dimensions, and `*` for any.
const fn pattern(elements: &'static [Element], dims: &'static str) -> Pattern {
    let (leading, dims) = match dims.as_bytes() {
        [b'.', dims @ ..] => (Leading::Shared, dims),
        [b'*', dims @ ..] => (Leading::Any, dims),
        dims => (Leading::Nothing, dims),
    };
    Pattern { sort: Sort::Data, elements, leading, dims }
}

const fn tensor(dims: &'static str) -> Pattern {
    pattern(&[F32], dims)
}

/// Floats in any of the types that they are stored in.
const fn stored(dims: &'static str) -> Pattern {
    pattern(&[F32, F16, Bf16], dims)
}

const fn integers(dims: &'static str) -> Pattern {
    pattern(&[U32, U8], dims)
}

const fn place(pattern: Pattern) -> Pattern {
    Pattern { sort: Sort::Place, ..pattern }
}

const INTEGER: Pattern = integers("");
const LABEL: Pattern = Pattern { sort: Sort::Label, ..INTEGER };

macro_rules! rules {
    ($($($op:ident)|+ : $operands:tt => $result:expr, $condition:ident;)*) => {
        &[$($(Rule { op: Op::$op, operands: &$operands, result: $result, condition: Condition::$condition },)+)*]
    };
}

/// Every rule. Of an op's rules, the first that fits applies.
pub static RULES: &[Rule] = rules! {
    Add | Mul | Sub | Div | Rem | And | Or | Xor | Shl | Shr | Min | Max | Eq | Ne | Lt | Le:
        [INTEGER, INTEGER] => Some(INTEGER), Nothing;
    Add | Mul | Sub | Div: [tensor("."), stored(".")] => Some(tensor(".")), Nothing;
    Add | Mul | Sub | Div: [tensor(".d"), stored("d")] => Some(tensor(".d")), Nothing;
    Add | Mul | Sub | Div: [tensor("."), stored("")] => Some(tensor(".")), Nothing;
    Add | Mul | Sub | Div: [tensor(""), stored(".")] => Some(tensor(".")), Nothing;
    Eq | Ne | Lt | Le: [tensor(""), tensor("")] => Some(INTEGER), Nothing;
    Float: [INTEGER] => Some(tensor("")), Nothing;

    Rmsn: [tensor(".d"), stored("d"), tensor("")] => Some(tensor(".d")), Nothing;
    Qkv: [tensor(".d"), stored("hkd")] => Some(tensor(".hk")), Nothing;
    Attn: [tensor("hk"), stored("tgk"), stored("tgk"), INTEGER] => Some(tensor("hk")), Groups;
    Outproj: [tensor(".hk"), stored("dhk")] => Some(tensor(".d")), Nothing;
    Linear: [tensor(".d"), stored("nd")] => Some(tensor(".n")), Nothing;
    Silu: [tensor(".")] => Some(tensor(".")), Nothing;
    Rope: [tensor(".k"), INTEGER, tensor("")] => Some(tensor(".k")), Pairs;
    Transpose: [tensor(".mn")] => Some(tensor(".nm")), Nothing;
    Reshape: [tensor("*"), Pattern { sort: Sort::Shape, ..tensor(".") }] => Some(tensor(".")), SameCount;
    Softmax: [tensor(".d")] => Some(tensor(".d")), Nothing;
    Embed: [stored("nd"), INTEGER] => Some(tensor("d")), Nothing;
    Argmax: [tensor("n")] => Some(INTEGER), Nothing;

    Load: [INTEGER] => Some(INTEGER), Nothing;
    Load: [stored(".")] => Some(tensor(".")), Nothing;
    Store: [place(integers("*")), INTEGER] => None, Nothing;
    Store: [place(pattern(&[U32], ".")), pattern(&[U32], ".")] => None, Nothing;
    Store: [place(pattern(&[U8], ".")), pattern(&[U8], ".")] => None, Nothing;
    Store: [place(stored(".")), tensor(".")] => None, Nothing;
    Store: [place(stored("*")), tensor("")] => None, Nothing;
    Bump: [place(INTEGER), INTEGER] => Some(INTEGER), Nothing;
    Bump: [place(INTEGER), INTEGER] => None, Nothing;
    Sha256: [place(pattern(&[U8], "n")), integers("*"), INTEGER] => None, Nothing;
    Peek: [INTEGER] => Some(INTEGER), Nothing;
    Claim: [] => Some(INTEGER), Nothing;
    Append | Pool | Release: [INTEGER] => None, Nothing;

    Jmp | Label: [LABEL] => None, Nothing;
    Jz | Jnz: [INTEGER, LABEL] => None, Nothing;
    Jeq | Jne | Jlt | Jle | Jgt | Jge: [INTEGER, INTEGER, LABEL] => None, Nothing;
    Halt: [] => None, Nothing;
};

/// The rules of one op.
pub fn of(op: Op) -> impl Iterator<Item = &'static Rule> + Clone {
    RULES.iter().filter(move |rule| rule.op == op)
}

/// The rows and the words of a pattern in [`table`].
pub const PATTERN_WORDS: usize = 4 + MOST_RANK;
/// The rows of a rule in [`table`]: its header, its result, and four operands.
pub const RULE_ROWS: usize = 6;

/// The rules as words, for the boot ROM and for programs. A rule's header is its opcode, its numbers of
/// results and of operands, and its condition. A pattern is its sort, a bit for each element type (or a
/// result's one type), what leads, the number of its letters, and the letters, from 0 for `a`.
pub fn table() -> Vec<[[u32; PATTERN_WORDS]; RULE_ROWS]> {
    let row = |words: &mut dyn Iterator<Item = u32>| std::array::from_fn(|_| words.next().unwrap_or(0));
    let bits = |pattern: &Pattern| pattern.elements.iter().map(|&element| 1 << element as u32).sum();
    let pattern = |pattern: &Pattern, elements: u32| {
        let head = [pattern.sort as u32, elements, pattern.leading as u32, pattern.dims.len() as u32];
        row(&mut head.into_iter().chain(pattern.dims.iter().map(|&letter| u32::from(letter - b'a'))))
    };
    let rule = |rule: &Rule| {
        let head = [rule.op as u32, rule.result.is_some().into(), rule.operands.len() as u32, rule.condition as u32];
        std::array::from_fn(|at| match at {
            0 => row(&mut head.into_iter()),
            1 => rule.result.map(|result| pattern(&result, result.elements[0] as u32)).unwrap_or_default(),
            _ => rule.operands.get(at - 2).map(|operand| pattern(operand, bits(operand))).unwrap_or_default(),
        })
    };
    RULES.iter().map(rule).collect()
}

impl Pattern {
    /// Writes it with some text for its leading dimensions, if it has any, and for each letter.
    pub fn describe(&self, leading: Option<&[u32]>, letter: impl Fn(u8) -> Option<u32>) -> String {
        let element = match self.elements {
            _ if self.sort == Sort::Label => return "label".to_owned(),
            [F32, _, ..] => "float",
            [U32, _, ..] => "integer",
            elements => elements[0].word(),
        };
        let mut dims = match (self.leading, leading) {
            (Leading::Nothing, _) => Vec::new(),
            (Leading::Shared, Some(sizes)) => sizes.iter().map(u32::to_string).collect(),
            (Leading::Shared, None) => vec!["..".to_owned()],
            (Leading::Any, _) => vec!["*".to_owned()],
        };
        dims.extend(self.dims.iter().map(|&name| letter(name).map_or(char::from(name).into(), |n| n.to_string())));
        let sort = if self.sort == Sort::Data { String::new() } else { format!("{} ", self.sort) };
        if dims.is_empty() { format!("{sort}{element}") } else { format!("{sort}{element}[{}]", dims.join(", ")) }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = |pattern: &Pattern| pattern.describe(None, |_| None);
        if let Some(result) = &self.result {
            write!(f, "{} = ", plain(&Pattern { elements: &result.elements[..1], ..*result }))?;
        }
        let operands: Vec<_> = self.operands.iter().map(plain).collect();
        f.write_str(format!("{} {}", self.op, operands.join(", ")).trim_end())
    }
}
