//! The host of the compiler that is written in LLI.
//!
//! The host only copies the source in and the sections out. [`crate::build`] then treats them as it does the
//! Rust compiler's: it signs nothing that the verifier has not accepted.

mod tables;

use std::ops::ControlFlow;

use bytemuck::pod_read_unaligned;
use canontra_receipts::SecretKey;
use lli_compiler::Fault;
use lli_image::{Digest, Image, Program, SECTIONS, Seal};
use lli_machine::{Cause, Machine, Trap};
use lli_verifier::Verified;

use crate::{Compiled, Error, Result, Source, build};
pub use tables::tables;

/// The compiler's source.
pub const COMPILER: &str = include_str!("../compiler.lli");

/// Far more than the largest source takes.
const MOST_STEPS: u64 = 4_000_000_000;

/// A verified image of the compiler.
#[derive(Debug)]
pub struct Generation(Verified);

/// The compiler's source, as a file.
pub fn source() -> Source {
    Source::new("compiler.lli", COMPILER.as_bytes()).expect("a string is UTF-8")
}

/// Three generations: the Rust compiler builds the first from a source, and each builds the next.
pub fn bootstrap(source: &Source, key: &SecretKey) -> Result<[Generation; 3]> {
    let first = Generation::new(source, source.compile()?, key)?;
    let second = Generation::new(source, first.compile(source)?, key)?;
    let third = Generation::new(source, second.compile(source)?, key)?;
    Ok([first, second, third])
}

impl Generation {
    /// Builds, signs and verifies what some compiler made of the compiler's source.
    pub fn new(source: &Source, compiled: Compiled, key: &SecretKey) -> Result<Generation> {
        Ok(Generation(lli_verifier::verify(build(source, compiled, &tables(), key)?, [key.public()].into())?))
    }

    /// Its image.
    pub fn image(&self) -> &Image {
        self.0.image()
    }

    /// Compiles and proves a source, on the machine.
    pub fn compile(&self, source: &Source) -> Result<Compiled> {
        let (mut machine, text) = (Machine::load(&self.0)?, source.text().as_bytes());
        let room = machine.input("source").ok_or_else(|| lacks("source"))?.1;
        room.get_mut(..text.len()).ok_or_else(|| outgrown("`source`"))?.copy_from_slice(text);
        let length = machine.input("source_length").and_then(|(_, bytes)| bytes.first_chunk_mut());
        *length.ok_or_else(|| lacks("source_length"))? = (text.len() as u32).to_le_bytes();
        machine.run(MOST_STEPS, &mut |_| ControlFlow::Continue(())).map_err(|trap| match trap {
            Trap { cause: Cause::Index { of, .. }, .. } => outgrown(&of),
            trap => trap.into(),
        })?;

        if let Some(fault) = Fault::from_number(output(&machine, "fault")?) {
            let line = output::<u32>(&machine, "line")?.max(1);
            return Err(source.refuse(lli_compiler::Error::new(fault, line, explain(fault))));
        }
        let lengths: [u32; SECTIONS.len()] = output(&machine, "lengths")?;
        let digests: [Digest; SECTIONS.len()] = output(&machine, "digests")?;
        let mut sections = [&[][..]; SECTIONS.len()];
        for ((section, name), length) in sections.iter_mut().zip(SECTIONS).zip(lengths) {
            *section = bytes(&machine, name, length as usize)?;
        }
        let program = Program::from_sections(output(&machine, "plan")?, sections).ok_or_else(|| lacks("lengths"))?;
        Ok(Compiled { program, seals: std::array::from_fn(|at| Seal { length: lengths[at], digest: digests[at] }) })
    }
}

fn output<T: bytemuck::Pod>(machine: &Machine, name: &str) -> Result<T> {
    bytes(machine, name, size_of::<T>()).map(pod_read_unaligned)
}

fn bytes<'m>(machine: &'m Machine, name: &str, length: usize) -> Result<&'m [u8]> {
    machine.output(name).and_then(|(_, bytes)| bytes.get(..length)).ok_or_else(|| lacks(name))
}

fn lacks(name: &str) -> Error {
    Error::Refused(format!("this is not an LLI compiler: it has no fitting `{name}`"))
}

fn outgrown(table: &str) -> Error {
    Error::Refused(format!(
        "the program outgrows the self-hosted compiler's table {table}; the default compiler has no such limit"
    ))
}

/// The machine gives only the kind of an error, and its line.
fn explain(fault: Fault) -> String {
    let what = match fault {
        Fault::Syntax => "this line is not LLI",
        Fault::Contract => "the contract does not hold",
        Fault::Name => "a name here is unknown, or already taken",
        Fault::Shape => "the shapes here do not fit",
        Fault::Registers => "this makes a sixteenth live value",
        Fault::Region => "a region is full",
        Fault::Flow => "a path to this line lacks a value, its shape, or a `ret`",
    };
    format!("{what}; `llic check` says more")
}
