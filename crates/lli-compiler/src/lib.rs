//! The six stages of the LLI compiler.
//!
//! ```text
//! text ─ parse ─▶ statements ─ extract ─▶ requirements ─ allocate ─▶ registers and buffers
//!      ─ encode ─▶ code ─ prove ─▶ facts ─ certify ─▶ image
//! ```
//!
//! `crates/llic/compiler.lli` has the same stages in LLI. A change to what one of them writes belongs in both.

pub mod allocate;
pub mod certify;
pub mod encode;
mod error;
pub mod extract;
pub mod parse;
pub mod prove;
mod tables;

use lli_image::Program;

pub use error::{Error, Fault};
pub use tables::Tables;

/// Runs the five stages that need neither weights nor a key.
pub fn compile(text: &str) -> Result<Program, Error> {
    let syntax = parse::parse(text)?;
    let (requirements, mut tables) = extract::extract(&syntax)?;
    let allocation = allocate::allocate(&requirements, &mut tables)?;
    let code = encode::encode(&requirements, &allocation, &mut tables)?;
    let facts = prove::prove(&code, &requirements, &allocation, &tables)?;
    Ok(Program {
        plan: tables.plan,
        code: code.words,
        descriptors: tables.descriptors.iter().map(|descriptor| descriptor.words()).collect(),
        names: tables.names,
        values: allocation.values,
        uses: facts.uses,
        joins: facts.joins,
    })
}
