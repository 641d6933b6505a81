//! An instruction's atoms, grouped into operands and given their shapes.

use lli_image::{Descriptor, Held, Program};
use lli_isa::rules::Sort;
use lli_isa::{Element, Instruction, Op, Part, Shape, Source};

use crate::require;

/// An instruction that has been checked.
#[derive(Clone, Debug)]
pub struct Checked {
    /// The word that it starts at.
    pub address: usize,
    /// What it does.
    pub op: Op,
    /// What it writes: registers, with no indexes.
    pub results: Vec<Access>,
    /// What it takes.
    pub operands: Vec<Access>,
}

/// A result, an operand or an index.
#[derive(Clone, Debug)]
pub struct Access {
    /// What it names.
    pub base: Base,
    /// The shape of that.
    pub whole: Shape,
    /// Its indexes, which have none of their own.
    pub indexes: Vec<Access>,
    /// Its shape after them.
    pub shape: Shape,
}

/// What an atom names.
#[derive(Clone, Copy, Debug)]
pub enum Base {
    /// A register, and what the facts say that it holds.
    Register(usize, Held),
    /// A descriptor.
    Descriptor(Descriptor),
}

impl Checked {
    /// Takes a fact for each register that the instruction names. It does not judge them.
    pub(crate) fn new(
        program: &Program,
        address: usize,
        Instruction { op, atoms }: Instruction,
        uses: &mut &[Held],
    ) -> Result<Checked, String> {
        let room = |part| Vec::with_capacity(atoms.iter().filter(|atom| atom.part == part).count());
        let mut checked = Checked { address, op, results: room(Part::Result), operands: room(Part::Operand) };
        for atom in atoms {
            let access = Access::new(program, atom.source, uses)?;
            match (atom.part, checked.operands.last_mut()) {
                (Part::Result, None) if matches!(access.base, Base::Register(..)) => checked.results.push(access),
                (Part::Operand, _) => checked.operands.push(access),
                (Part::Index, Some(operand)) => {
                    require!(operand.is_data() && access.is_integer(), "an index is no integer, or indexes no data");
                    operand.shape = operand.shape.row().ok_or("an operand has more indexes than dimensions")?;
                    operand.indexes.push(access);
                }
                _ => return Err("the instruction is malformed".to_owned()),
            }
        }
        Ok(checked)
    }

    /// The registers that it reads.
    pub(crate) fn reads(&self) -> impl Iterator<Item = (usize, Held)> {
        let accesses = self.operands.iter().flat_map(|operand| operand.indexes.iter().chain([operand]));
        accesses.filter_map(Access::register)
    }
}

impl Access {
    fn new(program: &Program, source: Source, uses: &mut &[Held]) -> Result<Access, String> {
        let (base, whole) = match source {
            Source::Register(register) => {
                let held = *uses.split_off_first().ok_or("a register has no fact")?;
                (Base::Register(register.into(), held), program.shape(held.shape).filter(Shape::is_value))
            }
            Source::Descriptor(number) => {
                let descriptor =
                    program.descriptor(number).ok_or_else(|| format!("there is no descriptor {number}"))?;
                let shape = match descriptor {
                    Descriptor::Shape(shape) => Some(shape),
                    Descriptor::Float(_) => Some(Shape::scalar(Element::F32)),
                    Descriptor::Memory(memory) => program.shape(memory.shape),
                    Descriptor::Integer(_) | Descriptor::Label { .. } | Descriptor::Routine(_) => Some(Shape::INTEGER),
                };
                (Base::Descriptor(descriptor), shape)
            }
        };
        let whole = whole.ok_or("a register is said to hold what no value can be")?;
        Ok(Access { base, whole, indexes: Vec::new(), shape: whole })
    }

    pub(crate) fn register(&self) -> Option<(usize, Held)> {
        match self.base {
            Base::Register(register, held) => Some((register, held)),
            Base::Descriptor(_) => None,
        }
    }

    /// What sort of operand it is.
    pub fn sort(&self) -> Sort {
        match self.base {
            Base::Descriptor(Descriptor::Memory(memory)) if memory.class.is_writable() => Sort::Place,
            Base::Descriptor(Descriptor::Shape(_)) => Sort::Shape,
            Base::Descriptor(Descriptor::Label { .. }) => Sort::Label,
            Base::Descriptor(Descriptor::Routine(_)) => Sort::Routine,
            Base::Descriptor(_) | Base::Register(..) => Sort::Data,
        }
    }

    /// Whether it is a value, a constant or memory.
    pub fn is_data(&self) -> bool {
        [Sort::Data, Sort::Place].contains(&self.sort())
    }

    /// Whether it reads as a `u32`.
    pub fn is_integer(&self) -> bool {
        self.is_data() && [Shape::INTEGER, Shape::scalar(Element::U8)].contains(&self.shape)
    }
}
