//! Control flow and integers.

use std::ops::ControlFlow::{self, Break, Continue};

use lli_image::NONE;
use lli_isa::Op;

use crate::load::{Operand, Step, Target};
use crate::memory::{Memory, Outcome, R15};
use crate::tensors::Unit;
use crate::{Cause, Listener, Machine};

impl Machine<'_> {
    /// Returns the number of steps, or the step that trapped and why.
    pub(crate) fn execute(&mut self, most_steps: u64, listener: Listener) -> Result<u64, (usize, Box<Cause>)> {
        let Machine { steps, entry, memory, unit, .. } = self;
        memory.control[steps[*entry].routine.level as usize] = NONE;
        let (mut run, mut at) = (Run { steps, memory, unit, listener }, *entry);
        for taken in 1..=most_steps {
            match run.step(at).map_err(|cause| (at, cause))? {
                Continue(next) => at = next,
                Break(()) => return Ok(taken),
            }
        }
        Err((at, Cause::Steps(most_steps).into()))
    }
}

struct Run<'r, 'v> {
    steps: &'r [Step],
    memory: &'r mut Memory<'v>,
    unit: &'r mut Unit,
    listener: Listener<'r>,
}

impl Run<'_, '_> {
    /// Runs one step, and returns the next.
    #[inline]
    fn step(&mut self, at: usize) -> Outcome<ControlFlow<(), usize>> {
        let step = &self.steps[at];
        if step.is_tensor {
            return self.unit.run(step, self.memory).map(|()| Continue(at + 1));
        }
        let memory = &mut *self.memory;
        let operand = |number: usize| memory.integer(&step.operands[number]);
        let jump_if =
            |is_taken: bool| Ok(Continue(if is_taken { operand(step.operands.len() - 1)? as usize } else { at } + 1));
        let result = match step.op {
            Op::Jmp => return jump_if(true),
            Op::Jz => return jump_if(operand(0)? == 0),
            Op::Jnz => return jump_if(operand(0)? != 0),
            Op::Jeq => return jump_if(operand(0)? == operand(1)?),
            Op::Jne => return jump_if(operand(0)? != operand(1)?),
            Op::Jlt => return jump_if(operand(0)? < operand(1)?),
            Op::Jle => return jump_if(operand(0)? <= operand(1)?),
            Op::Jgt => return jump_if(operand(0)? > operand(1)?),
            Op::Jge => return jump_if(operand(0)? >= operand(1)?),
            Op::Label | Op::Enter => return Ok(Continue(at + 1)),
            Op::Halt => return Ok(Break(())),
            Op::Call => {
                let enter = operand(0)? as usize;
                memory.control[self.steps[enter].routine.level as usize] = at as u32;
                return self.pass(&step.operands[1..], enter);
            }
            Op::Ret | Op::End => {
                return match memory.control[step.routine.level as usize] {
                    NONE => Ok(Break(())),
                    call => self.pass(&step.operands, call as usize),
                };
            }
            Op::Append => {
                let word = operand(0)?;
                memory.append(word)?;
                return Ok((self.listener)(word).map_continue(|()| at + 1));
            }
            Op::Load => operand(0)?,
            Op::Peek => memory.peek(operand(0)?)?,
            Op::Store => {
                let value = operand(1)?;
                memory.fill(&step.operands[0], value).map(|()| value)?
            }
            Op::Bump => {
                let (old, more) = (operand(0)?, operand(1)?);
                memory.fill(&step.operands[0], old.wrapping_add(more)).map(|()| old)?
            }
            Op::Pool | Op::Claim | Op::Release => {
                let given = if step.op == Op::Claim { 0 } else { operand(0)? };
                update_pool(step.op, &mut memory.registers[R15], given)
            }
            op => arithmetic(op, operand(0)?, operand(1)?).ok_or(Cause::Zero)?,
        };
        if let Some(target) = step.results.first() {
            memory.registers[target.register] = result;
        }
        Ok(Continue(at + 1))
    }

    /// Copies operands to the results of an `enter` or a `call`, and goes on after it.
    fn pass(&mut self, operands: &[Operand], to: usize) -> Outcome<ControlFlow<(), usize>> {
        for (operand, target @ Target { register, buffer }) in operands.iter().zip(&self.steps[to].results) {
            match buffer {
                None => self.memory.registers[*register] = self.memory.integer(operand)?,
                Some(_) => self.unit.copy(operand, target, self.memory)?,
            }
        }
        Ok(Continue(to + 1))
    }
}

/// Updates the sixteen bits of r15, and returns the lowest that was set, or 16.
fn update_pool(op: Op, r15: &mut u32, given: u32) -> u32 {
    let lowest = (*r15 as u16).trailing_zeros();
    *r15 = match op {
        Op::Pool => given,
        Op::Claim => *r15 & !(1 << lowest),
        _ => *r15 | 1u32.unbounded_shl(given),
    } & 0xFFFF;
    lowest
}

#[inline]
fn arithmetic(op: Op, a: u32, b: u32) -> Option<u32> {
    Some(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::Div => a.checked_div(b)?,
        Op::Rem => a.checked_rem(b)?,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a.unbounded_shl(b),
        Op::Shr => a.unbounded_shr(b),
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::Lt => (a < b).into(),
        Op::Le => (a <= b).into(),
        _ => unreachable!("no rule gives `{op}` only integers"),
    })
}
