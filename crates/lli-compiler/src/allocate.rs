//! Stage 3: requirements to registers, buffers and frames.
//!
//! One forward pass gives each value the lowest free register, and the lowest stretch of its routine's frame
//! that no live value has. Nothing is spilled.

mod ranges;

use lli_image::{LEVELS, Region, Value};
use lli_isa::{Op, REGISTERS};

use crate::extract::{Requirement, Requirements};
use crate::{Error, Fault, Tables};
use ranges::Range;

/// Where everything lives.
#[derive(Debug, Default)]
pub struct Allocation {
    /// The values, in the order in which they start.
    pub values: Vec<Value>,
    /// For each of [`Requirements::needs`] that names a value, its number.
    pub value_of: Vec<u32>,
}

/// Allocates routine by routine, and writes each one's level and frame to its descriptor.
pub fn allocate(requirements: &Requirements, tables: &mut Tables) -> Result<Allocation, Error> {
    let ranges = ranges::find(requirements, tables);
    let named_lines = tables.plan.activations;
    let mut allocator =
        Allocator { requirements, tables, values: Vec::new(), free: (1 << REGISTERS) - 1, holders: [None; REGISTERS] };
    let (mut value_of, mut current) = (vec![0; requirements.needs.len()], vec![0; requirements.locals.len()]);
    let mut header = 0;
    for (position, requirement) in (1..).step_by(2).zip(&requirements.instructions) {
        allocator.release_before(position);
        // Operands come first, since a result may start a new value under an operand's name.
        for (at, _, local) in requirements.values(requirement) {
            value_of[at] = current[local];
        }
        for (at, _, local) in requirements.values(requirement) {
            if let Some(range) = ranges[at] {
                current[local] = allocator.place(requirement, local, position, range)?;
                value_of[at] = current[local];
            }
        }
        match requirement.op {
            Op::Enter => {
                (header, allocator.tables.routine(requirement.routine).frame) = (requirement.line, named_lines)
            }
            Op::Call => allocator.stack_above_callee(requirement),
            Op::End => allocator.close_frame(requirement.routine, header)?,
            _ => {}
        }
    }
    Ok(Allocation { values: allocator.values, value_of })
}

struct Allocator<'a> {
    requirements: &'a Requirements<'a>,
    tables: &'a mut Tables,
    values: Vec<Value>,
    /// A bit for each free register.
    free: u16,
    /// The value in each register, and its local.
    holders: [Option<(Value, usize)>; REGISTERS],
}

impl Allocator<'_> {
    fn release_before(&mut self, position: u32) {
        for holder in &mut self.holders {
            if let Some((value, _)) = holder.take_if(|(value, _)| value.last < position) {
                self.free |= 1 << value.register;
            }
        }
    }

    fn place(&mut self, requirement: &Requirement, local: usize, first: u32, range: Range) -> Result<u32, Error> {
        if self.free == 0 {
            return Err(self.out_of_registers(requirement.line, local));
        }
        let (register, Range { last, lines }) = (self.free.trailing_zeros(), range);
        self.free &= !(1 << register);

        let mut line = 0;
        let live = || self.holders.iter().flatten().map(|(value, _)| value);
        while let Some(other) = live().find(|other| other.line.max(line) < (other.line + other.lines).min(line + lines))
        {
            line = other.line + other.lines;
        }
        let end = Error::unless_fits(line + lines, Region::Activations, self.tables.layout, requirement.line)?;
        let routine = self.tables.routine(requirement.routine);
        routine.lines = routine.lines.max(end);

        let value = Value { register, first, last, line, lines };
        self.holders[register as usize] = Some((value, local));
        self.values.push(value);
        Ok(self.values.len() as u32 - 1)
    }

    fn out_of_registers(&self, line: u32, local: usize) -> Error {
        let name = |local: usize| self.requirements.locals[local].name;
        let live: Vec<_> = self.holders.iter().flatten().map(|&(_, local)| name(local)).collect();
        let (name, live) = (name(local), live.join(", "));
        let message = format!(
            "`{name}` would be a sixteenth live value, beside {live}; keep some in scratch memory, or split the routine"
        );
        Error::new(Fault::Registers, line, message)
    }

    /// A routine's registers and frame lie above those of all that it calls, so a call disturbs neither.
    fn stack_above_callee(&mut self, call: &Requirement) {
        let needs = &self.requirements.needs;
        let operand = call.needs.clone().find(|&at| needs[at].part == lli_isa::Part::Operand);
        let callee = *self.tables.routine(self.requirements.descriptor(operand.expect("a call names its routine")));
        let caller = self.tables.routine(call.routine);
        caller.level = caller.level.max(callee.level + 1);
        caller.frame = caller.frame.max(callee.frame + callee.lines);
    }

    fn close_frame(&mut self, routine: u32, line: u32) -> Result<(), Error> {
        let routine = *self.tables.routine(routine);
        if routine.level >= LEVELS {
            let message = format!("the register file is full: calls from here nest more than {LEVELS} deep");
            return Err(Error::new(Fault::Region, line, message));
        }
        let end = Error::unless_fits(routine.frame + routine.lines, Region::Activations, self.tables.layout, line)?;
        self.tables.plan.activations = self.tables.plan.activations.max(end);
        Ok(())
    }
}
