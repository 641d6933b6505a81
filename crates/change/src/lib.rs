//! What a change to a tree means: its level, its symbols and its API.

mod compat;
mod diff;
pub mod kinds;
mod parsed;
mod report;
mod suppressions;
mod symbols;

pub use diff::{Scope, diff};
pub use report::{Change, FileDiff, Level, Line, Report, Status};
