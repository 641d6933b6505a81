//! Instructions, and the 32-bit words that hold them.
//!
//! ```text
//! first word      more:1  opcode:7  dst:4  src1:4  src2:4  immediate:12
//! extension word  more:1  part:2  register:1  number:28
//! ```
//!
//! An instruction is a list of *atoms*, in the order of these fields. A field of all ones is empty.

use crate::Op;

/// The registers that hold values: r0 to r14. r15 is the bitmap of `pool`, `claim` and `release`.
pub const REGISTERS: usize = 15;

const MORE: u32 = 1 << 31;
const IS_REGISTER: u32 = 1 << 28;
const NO_REGISTER: u32 = 0xF;
const NO_IMMEDIATE: u32 = 0xFFF;
/// What each register field of the first word holds, and its lowest bit.
const FIELDS: [(Part, u32); 3] = [(Part::Result, 20), (Part::Operand, 16), (Part::Operand, 12)];

crate::numbered! {
    /// What an atom is to its instruction.
    Part {
        Result = 0 "result",
        Operand = 1 "operand",
        /// It picks a row of the operand before it.
        Index = 2 "index",
    }
}

/// Where an atom's content is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// In a register below [`REGISTERS`].
    Register(u8),
    /// In the descriptor with this number, which is below 2²⁸.
    Descriptor(u32),
}

/// A result, an operand or an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Atom {
    /// Which of them it is.
    pub part: Part,
    /// Where its content is.
    pub source: Source,
}

/// An opcode, then its results, then its operands, each followed by its indexes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// What it does.
    pub op: Op,
    /// What it does that to.
    pub atoms: Vec<Atom>,
}

impl Instruction {
    /// Appends its words: the first takes what atoms it can, and each of the rest takes one.
    pub fn encode(&self, code: &mut Vec<u32>) {
        let mut atoms = self.atoms.as_slice();
        let mut word = (self.op as u32) << 24;
        for (wanted, shift) in FIELDS {
            word |= match atoms {
                &[Atom { part, source: Source::Register(register) }, ref rest @ ..] if part == wanted => {
                    atoms = rest;
                    u32::from(register) << shift
                }
                _ => NO_REGISTER << shift,
            };
        }
        word |= match atoms {
            &[Atom { part: Part::Operand, source: Source::Descriptor(number @ ..NO_IMMEDIATE) }, ref rest @ ..] => {
                atoms = rest;
                number
            }
            _ => NO_IMMEDIATE,
        };
        for atom in atoms {
            code.push(word | MORE);
            word = (atom.part as u32) << 29
                | match atom.source {
                    Source::Register(register) => IS_REGISTER | u32::from(register),
                    Source::Descriptor(number) => number,
                };
        }
        code.push(word);
    }

    /// Takes an instruction off the front of some code, if that starts with one.
    pub fn decode(code: &mut &[u32]) -> Option<Instruction> {
        let mut word = *code.split_off_first()?;
        let op = Op::from_number((word & !MORE) >> 24)?;
        let mut atoms = Vec::new();
        for (part, shift) in FIELDS {
            let register = word >> shift & NO_REGISTER;
            if register != NO_REGISTER {
                atoms.push(Atom { part, source: Source::Register(register as u8) });
            }
        }
        if word & NO_IMMEDIATE != NO_IMMEDIATE {
            atoms.push(Atom { part: Part::Operand, source: Source::Descriptor(word & NO_IMMEDIATE) });
        }
        while word & MORE != 0 {
            word = *code.split_off_first()?;
            let source = match (word & IS_REGISTER != 0, word & (IS_REGISTER - 1)) {
                (false, number) => Source::Descriptor(number),
                (true, register @ ..NO_REGISTER) => Source::Register(register as u8),
                (true, _) => return None,
            };
            atoms.push(Atom { part: Part::from_number((word & !MORE) >> 29)?, source });
        }
        Some(Instruction { op, atoms })
    }
}
