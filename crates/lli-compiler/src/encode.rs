//! Stage 4: requirements and their registers to 32-bit words.

use lli_image::{Descriptor, Region};
use lli_isa::{Atom, Instruction, LINE_BYTES, Op, Source};

use crate::allocate::Allocation;
use crate::extract::{Requirements, Target};
use crate::{Error, Tables};

/// The code.
#[derive(Debug, Default)]
pub struct Code {
    /// Its words.
    pub words: Vec<u32>,
    /// The word that each instruction starts at.
    pub addresses: Vec<usize>,
}

/// Encodes each instruction, and writes the addresses of labels and routines to their descriptors. Code holds
/// no address itself, so nothing needs patching.
pub fn encode(requirements: &Requirements, allocation: &Allocation, tables: &mut Tables) -> Result<Code, Error> {
    let mut code = Code::default();
    for requirement in &requirements.instructions {
        let address = code.words.len() as u32;
        code.addresses.push(code.words.len());
        match requirement.op {
            Op::Enter => tables.routine(requirement.routine).address = address,
            Op::Label => {
                let label = requirements.descriptor(requirement.needs.start);
                tables.descriptors[label as usize] = Descriptor::Label { address, join: tables.join(label) as u32 };
            }
            _ => {}
        }
        let atom = |at: usize| {
            let source = match requirements.needs[at].target {
                Target::Local(_) => {
                    Source::Register(allocation.values[allocation.value_of[at] as usize].register as u8)
                }
                Target::Descriptor(number) => Source::Descriptor(number),
            };
            Atom { part: requirements.needs[at].part, source }
        };
        Instruction { op: requirement.op, atoms: requirement.needs.clone().map(atom).collect() }
            .encode(&mut code.words);
        let lines = size_of_val(code.words.as_slice()).div_ceil(LINE_BYTES) as u32;
        Error::unless_fits(lines, Region::Code, tables.layout, requirement.line)?;
    }
    Ok(code)
}
