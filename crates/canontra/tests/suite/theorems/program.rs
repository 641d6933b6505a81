//! Random programs that every language can spell, and random ways to spell them.

use proptest::collection::vec;
use proptest::prelude::*;

#[derive(Clone, Debug)]
pub struct Function {
    pub public: bool,
    pub parameters: usize,
    pub body: Vec<Statement>,
}

/// A variable or a function is a number, taken modulo how many are in sight.
#[derive(Clone, Debug)]
pub enum Statement {
    Declare(Expression),
    Assign(usize, Expression),
    Return(Expression),
    If(Expression, Vec<Statement>, Vec<Statement>),
    While(Expression, Vec<Statement>),
}

#[derive(Clone, Debug)]
pub enum Expression {
    Number(u16),
    Variable(usize),
    Binary(usize, Box<Expression>, Box<Expression>),
    Call(usize, Box<Expression>),
}

/// All that may differ between two spellings of one program.
#[derive(Clone, Debug)]
pub struct Style {
    /// Picks the names of locals.
    pub names: usize,
    /// Sort keys for the functions.
    pub order: Vec<u8>,
    pub indent: &'static str,
    pub crlf: bool,
    pub bom: bool,
    /// Each choice of comment, blank line, empty statement, space, radix or parentheses takes the next.
    pub choices: Vec<bool>,
}

pub fn program() -> impl Strategy<Value = Vec<Function>> {
    let function = (any::<bool>(), 1..4usize, vec(statement(), 0..5));
    vec(function.prop_map(|(public, parameters, body)| Function { public, parameters, body }), 1..5)
}

fn statement() -> impl Strategy<Value = Statement> {
    let simple = prop_oneof![
        2 => expression().prop_map(Statement::Declare),
        2 => (0..8usize, expression()).prop_map(|(target, value)| Statement::Assign(target, value)),
        1 => expression().prop_map(Statement::Return),
    ];
    simple.prop_recursive(3, 16, 3, |inner| {
        let block = || vec(inner.clone(), 0..3);
        prop_oneof![
            (expression(), block(), block()).prop_map(|(test, then, otherwise)| Statement::If(test, then, otherwise)),
            (expression(), block()).prop_map(|(test, body)| Statement::While(test, body)),
        ]
    })
}

fn expression() -> impl Strategy<Value = Expression> {
    let leaf = prop_oneof![(0..999u16).prop_map(Expression::Number), (0..8usize).prop_map(Expression::Variable)];
    leaf.prop_recursive(3, 8, 2, |inner| {
        prop_oneof![
            (0..8usize, inner.clone(), inner.clone()).prop_map(|(op, a, b)| Expression::Binary(op, a.into(), b.into())),
            (0..8usize, inner).prop_map(|(callee, argument)| Expression::Call(callee, argument.into())),
        ]
    })
}

pub fn style() -> impl Strategy<Value = Style> {
    let indent = prop_oneof![Just(" "), Just("    "), Just("\t")];
    (0..50usize, vec(any::<u8>(), 4), indent, any::<(bool, bool)>(), vec(prop::bool::weighted(0.25), 1..60))
        .prop_map(|(names, order, indent, (crlf, bom), choices)| Style { names, order, indent, crlf, bom, choices })
}
