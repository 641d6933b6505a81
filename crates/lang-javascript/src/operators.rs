//! The bits of the operators that show an expression's type.

use oxc_ast::ast::{BinaryOperator, UnaryOperator};

/// `-a`.
pub const NEGATION: u32 = UnaryOperator::UnaryNegation as u32;
/// `!a`.
pub const NOT: u32 = UnaryOperator::LogicalNot as u32;
/// `a + b`.
pub const ADDITION: u32 = BinaryOperator::Addition as u32;
/// The binary operators that give a boolean.
pub const TESTS: [u32; 10] = [
    BinaryOperator::Equality as u32,
    BinaryOperator::Inequality as u32,
    BinaryOperator::StrictEquality as u32,
    BinaryOperator::StrictInequality as u32,
    BinaryOperator::LessThan as u32,
    BinaryOperator::LessEqualThan as u32,
    BinaryOperator::GreaterThan as u32,
    BinaryOperator::GreaterEqualThan as u32,
    BinaryOperator::In as u32,
    BinaryOperator::Instanceof as u32,
];
