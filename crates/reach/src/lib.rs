//! Which tests a change can reach.
//!
//! A test's *reach key* hashes all that the test may run or read. A [`Plan`] holds the keys of one tree,
//! and [`impact`] compares those of two.

mod chains;
mod closure;
mod commands;
mod edges;
mod impact;
mod keys;
mod plan;
mod projects;
mod record;
mod roles;
mod runners;
mod search_path;
mod trace;
mod tree;
mod vertex;

pub use closure::import_closures;
pub use commands::{Command, commands};
pub use impact::{Baseline, Impact, Selected, everything, impact};
pub use plan::{BuildCheck, Plan, Test, key};
pub use runners::{Runner, Suite};
pub use trace::Trace;
