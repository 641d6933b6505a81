//! From checked instructions to steps that are quick to run.

use lli_image::{Descriptor, Name, Program, Region, Routine};
use lli_isa::{LINE_BYTES, Op, Shape};
use lli_verifier::{Access, Base, Checked, Verified};

use crate::memory::WINDOW;

pub(crate) struct Step {
    pub op: Op,
    /// Whether the tensor unit runs it.
    pub is_tensor: bool,
    pub routine: Routine,
    pub results: Box<[Target]>,
    pub operands: Box<[Operand]>,
}

/// Where a result goes.
pub(crate) struct Target {
    /// Its word of the register file.
    pub register: usize,
    /// For a tensor, its handle, which is its buffer's first line, and the number of its elements.
    pub buffer: Option<(u32, usize)>,
}

pub(crate) enum Operand {
    /// An integer, or the step that a label or a routine starts at.
    Constant(u32),
    Float(f32),
    /// An integer in this word of the register file.
    Register(usize),
    Place(Box<Place>),
}

/// A part of named memory, or of a tensor value.
pub(crate) struct Place {
    pub region: Region,
    pub start: Start,
    pub indexes: Vec<Index>,
    pub shape: Shape,
    pub bytes: usize,
    pub name: Option<Name>,
}

pub(crate) enum Start {
    Offset(usize),
    /// The handle in this word of the register file.
    Handle(usize),
}

pub(crate) struct Index {
    pub operand: Operand,
    pub size: u32,
    pub stride: usize,
}

/// The steps, one for each instruction, and the first of `main`.
pub(crate) fn steps(verified: &Verified) -> (Vec<Step>, usize) {
    let (program, instructions) = (&verified.image().program, verified.instructions());
    let routines = program.routines();
    let Some(Descriptor::Routine(main)) = program.descriptor(program.plan.entry) else {
        unreachable!("the entry is verified")
    };
    let mut loader = Loader { program, instructions, routine: main };
    let steps = instructions.iter().map(|instruction| {
        if instruction.op == Op::Enter {
            loader.routine = routines[&instruction.address];
        }
        loader.step(instruction)
    });
    (steps.collect(), loader.step_at(main.address) as usize)
}

struct Loader<'v> {
    program: &'v Program,
    instructions: &'v [Checked],
    routine: Routine,
}

impl Loader<'_> {
    fn step(&self, Checked { op, results, operands, .. }: &Checked) -> Step {
        let is_control = matches!(op, Op::Call | Op::Ret | Op::Enter | Op::End);
        let mut accesses = operands.iter().chain(results);
        Step {
            op: *op,
            is_tensor: !is_control && accesses.any(|access| access.is_data() && !access.is_integer()),
            routine: self.routine,
            results: results.iter().map(|result| self.target(result)).collect(),
            operands: operands.iter().map(|operand| self.operand(operand)).collect(),
        }
    }

    fn target(&self, access: &Access) -> Target {
        let Base::Register(register, held) = access.base else { unreachable!("a verified result is a register") };
        let handle = self.routine.frame + self.program.values[held.value as usize].line;
        let buffer = (access.shape != Shape::INTEGER).then_some((handle, access.shape.count()));
        Target { register: self.word(register), buffer }
    }

    fn operand(&self, access: &Access) -> Operand {
        let (region, start, name) = match access.base {
            Base::Register(register, _) if access.whole == Shape::INTEGER => {
                return Operand::Register(self.word(register));
            }
            Base::Register(register, _) => (Region::Activations, Start::Handle(self.word(register)), None),
            Base::Descriptor(Descriptor::Memory(memory)) => {
                (memory.class.region(), Start::Offset(memory.line as usize * LINE_BYTES), Some(memory.name))
            }
            Base::Descriptor(Descriptor::Integer(value)) => return Operand::Constant(value),
            Base::Descriptor(Descriptor::Float(decimal)) => return Operand::Float(decimal.value()),
            Base::Descriptor(Descriptor::Label { address, .. } | Descriptor::Routine(Routine { address, .. })) => {
                return Operand::Constant(self.step_at(address));
            }
            // The result has the same shape, so nothing reads this.
            Base::Descriptor(Descriptor::Shape(_)) => return Operand::Constant(0),
        };
        let mut bytes = access.whole.bytes();
        let index = |(index, &size): (&Access, &u32)| {
            bytes /= size as usize;
            Index { operand: self.operand(index), size, stride: bytes }
        };
        let indexes = access.indexes.iter().zip(access.whole.dims()).map(index).collect();
        Operand::Place(Box::new(Place { region, start, indexes, shape: access.shape, bytes, name }))
    }

    fn word(&self, register: usize) -> usize {
        self.routine.level as usize * WINDOW + register
    }

    fn step_at(&self, address: u32) -> u32 {
        self.instructions.partition_point(|instruction| instruction.address < address as usize) as u32
    }
}

impl Operand {
    pub fn shape(&self) -> Shape {
        match self {
            Operand::Place(place) => place.shape,
            Operand::Float(_) => Shape::scalar(lli_isa::Element::F32),
            Operand::Constant(_) | Operand::Register(_) => Shape::INTEGER,
        }
    }
}
