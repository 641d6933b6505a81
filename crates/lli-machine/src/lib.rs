//! Runs verified LLI images.
//!
//! Loading takes all the memory that a run needs. The proof has settled shapes and bounds, so a run checks
//! only what is not known before it: indexes, addresses, divisors, the log's room and the step limit.

mod execute;
mod kernels;
mod load;
mod memory;
mod tensors;

use std::borrow::Cow;
use std::io;
use std::ops::ControlFlow;

use lli_image::{Class, Region};
use lli_isa::Shape;
use lli_verifier::Verified;

use load::Step;
use memory::Memory;
use tensors::Unit;

/// A loaded image, with zeros in all of its memory that may be written.
pub struct Machine<'v> {
    verified: &'v Verified,
    steps: Vec<Step>,
    entry: usize,
    memory: Memory<'v>,
    unit: Unit,
}

/// Why a run stopped before its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}, at word {address} in routine `{routine}`")]
pub struct Trap {
    /// What happened.
    pub cause: Cause,
    /// The word of the code that the instruction starts at.
    pub address: usize,
    /// The routine that it is in.
    pub routine: String,
}

/// What a trap is for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    /// An index is too large.
    #[error("index {index} is outside {of}, which has {size} there")]
    Index {
        /// The index.
        index: u32,
        /// What it is an index into.
        of: String,
        /// The size of that dimension.
        size: u32,
    },
    /// An address is in no region.
    #[error("no region has the address {0:#010x}")]
    Address(u32),
    /// A region does not allow this.
    #[error("the {0} may not be {1}")]
    Denied(Region, &'static str),
    /// An integer was divided by zero.
    #[error("division by zero")]
    Zero,
    /// The log has no room left.
    #[error("the log is full")]
    LogFull,
    /// The run took too many steps.
    #[error("the program did not halt within {0} steps")]
    Steps(u64),
}

/// Is told of each word that is appended to the log, and may end the run.
pub type Listener<'l> = &'l mut (dyn FnMut(u32) -> ControlFlow<()> + Send);

impl<'v> Machine<'v> {
    /// Loads an image. It fails only if the system cannot give the memory.
    pub fn load(verified: &'v Verified) -> io::Result<Machine<'v>> {
        let (steps, entry) = load::steps(verified);
        let (memory, unit) = (Memory::new(verified)?, Unit::new(verified.instructions())?);
        Ok(Machine { verified, steps, entry, memory, unit })
    }

    /// The shape and the bytes of an input, for the host to fill.
    pub fn input(&mut self, name: &str) -> Option<(Shape, &mut [u8])> {
        let program = &self.verified.image().program;
        let (named, shape) = program.memories(Class::Input).find(|(named, _)| program.name(named.name) == name)?;
        Some((shape, &mut self.memory.activations[named.bytes(shape)]))
    }

    /// The shape and the bytes of an output.
    pub fn output(&self, name: &str) -> Option<(Shape, &[u8])> {
        self.outputs().find(|(it, ..)| it == name).map(|(_, shape, bytes)| (shape, bytes))
    }

    /// The name, the shape and the bytes of each output.
    pub fn outputs(&self) -> impl Iterator<Item = (Cow<'_, str>, Shape, &[u8])> {
        let (program, activations) = (&self.verified.image().program, &self.memory.activations);
        program.memories(Class::Output).map(|(it, shape)| (program.name(it.name), shape, &activations[it.bytes(shape)]))
    }

    /// What has been appended to the log.
    pub fn log(&self) -> &[u32] {
        self.memory.log()
    }

    /// Runs `main` for at most so many steps, and returns how many it took. Kernels share the threads of
    /// Rayon's current pool, and their results do not depend on how many there are.
    pub fn run(&mut self, most_steps: u64, listener: Listener) -> Result<u64, Trap> {
        // From inside the pool, handing work to another thread costs no sleep and no allocation.
        rayon::scope(|_| self.execute(most_steps, listener)).map_err(|(at, cause)| {
            let routine = self.verified.image().program.name(self.steps[at].routine.name).into_owned();
            Trap { cause: *cause, address: self.verified.instructions()[at].address, routine }
        })
    }
}
