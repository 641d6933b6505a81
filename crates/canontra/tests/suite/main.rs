//! Tests of the library and the command, as one program so that they link once.

mod examples;
mod flow;
mod pairs;
