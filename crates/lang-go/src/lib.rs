//! Canontra's Go front end.

use canontra_ir::Dialect;

/// The dialects that this front end reads.
pub static DIALECTS: &[Dialect] = &[];
