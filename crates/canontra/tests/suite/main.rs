//! Tests of the library and the command, as one program so that they link once.

mod compat;
mod diff;
mod examples;
mod files;
mod flow;
mod pairs;
mod resolution;
mod support;
mod theorems;
