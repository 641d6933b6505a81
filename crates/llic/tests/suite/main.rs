//! The tests of LLI, in one program.

mod bootstrap;
mod command;
mod errors;
mod forgery;
mod interpreter;
mod llama;
mod machine;
mod manual;
mod properties;
mod random;
mod stored;
mod support;
