//! Tests of the library and the command, as one program so that they link once.

mod adoption;
mod cache;
mod compat;
mod diff;
mod edits;
mod examples;
mod files;
mod flow;
mod folders;
mod fuzzed;
mod git;
mod graphs;
mod impact;
mod limits;
mod manual;
mod pairs;
mod pinned;
mod reached;
mod resolution;
#[cfg(unix)]
mod runs;
mod safety;
mod saved;
mod sockets;
mod support;
mod theorems;
mod trees;
mod watch;
