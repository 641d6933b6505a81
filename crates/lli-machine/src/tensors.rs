//! The tensor unit: hands operands to the kernels, and their results to memory.
//!
//! A kernel writes to the unit's own latch, which is then copied. So a result may take the buffer of an operand.

use std::io;

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use lli_image::Lines;
use lli_isa::{Element, LINE_BYTES, Op};
use lli_verifier::Checked;
use sha2::{Digest, Sha256};

use crate::kernels::{self, Rotation};
use crate::load::{Operand, Step, Target};
use crate::memory::{Memory, Outcome};

pub(crate) struct Unit {
    latch: Lines,
    rotation: Rotation,
}

/// Evaluates an expression with an operand's floats, as a slice of the type that they are stored in.
macro_rules! with_stored {
    ($memory:expr, $operand:expr, $floats:ident => $body:expr) => {{
        let bytes = $memory.read($operand)?;
        match $operand.shape().element {
            Element::F16 => {
                let $floats = cast_slice::<_, f16>(bytes);
                $body
            }
            Element::Bf16 => {
                let $floats = cast_slice::<_, bf16>(bytes);
                $body
            }
            _ => {
                let $floats = cast_slice::<_, f32>(bytes);
                $body
            }
        }
    }};
}

impl Unit {
    pub fn new(instructions: &[Checked]) -> io::Result<Unit> {
        let (mut lines, mut width) = (1, 0);
        for Checked { op, results, operands, .. } in instructions {
            let stored = operands.get(1).filter(|_| *op == Op::Store);
            lines = results.iter().chain(stored).map(|access| access.shape.lines()).fold(lines, u32::max);
            if *op == Op::Rope {
                width = width.max(last(operands[0].shape.dims()));
            }
        }
        Ok(Unit { latch: Lines::zeroed(lines)?, rotation: Rotation::new(width)? })
    }

    pub fn run(&mut self, Step { op, results, operands, .. }: &Step, memory: &mut Memory) -> Outcome<()> {
        match (op, results.first()) {
            (Op::Argmax, Some(target)) => {
                memory.registers[target.register] = kernels::argmax(cast_slice(memory.read(&operands[0])?));
            }
            (Op::Eq | Op::Ne | Op::Lt | Op::Le, Some(target)) => {
                let float = |number: usize| memory.read(&operands[number]).map(pod_read_unaligned::<f32>);
                let (a, b) = (float(0)?, float(1)?);
                memory.registers[target.register] = match op {
                    Op::Eq => a == b,
                    Op::Ne => a != b,
                    Op::Lt => a < b,
                    _ => a <= b,
                }
                .into();
            }
            (_, Some(target)) => {
                self.compute(*op, operands, target, memory)?;
                self.commit(target, memory);
            }
            (Op::Sha256, None) => {
                let (shape, count) = (operands[1].shape(), memory.integer(&operands[2])?);
                if count > 0 {
                    bounded(memory, count - 1, shape.count() as u32, &operands[1])?;
                }
                let digest = Sha256::digest(&memory.read(&operands[1])?[..count as usize * shape.element.bytes()]);
                memory.write(&operands[0])?.iter_mut().zip(digest).for_each(|(byte, new)| *byte = new);
            }
            (_, None) => self.store(&operands[0], &operands[1], memory)?,
        }
        Ok(())
    }

    /// Passes a tensor to or from a routine.
    pub fn copy(&mut self, operand: &Operand, target: &Target, memory: &mut Memory) -> Outcome<()> {
        self.compute(Op::Load, std::slice::from_ref(operand), target, memory)?;
        self.commit(target, memory);
        Ok(())
    }

    fn compute(&mut self, op: Op, operands: &[Operand], target: &Target, memory: &Memory) -> Outcome<()> {
        let out = &mut cast_slice_mut::<_, f32>(&mut self.latch)[..target.buffer.map_or(0, |(_, count)| count)];
        let floats = |number: usize| memory.read(&operands[number]).map(cast_slice::<_, f32>);
        let shape = operands[0].shape();
        let width = last(shape.dims());
        match op {
            Op::Load | Op::Reshape => with_stored!(memory, &operands[0], x => kernels::widen(out, x)),
            Op::Float => out[0] = memory.integer(&operands[0])? as f32,
            Op::Embed => {
                let row = bounded(memory, memory.integer(&operands[1])?, shape.dims()[0], &operands[0])?;
                with_stored!(memory, &operands[0], table => kernels::widen(out, &table[row * width..][..width]));
            }
            Op::Rmsn => with_stored!(memory, &operands[1], w => kernels::rms_norm(out, floats(0)?, w, floats(2)?[0])),
            Op::Qkv | Op::Linear | Op::Outproj => {
                let width =
                    if op == Op::Outproj { width * shape.dims()[shape.dims().len() - 2] as usize } else { width };
                with_stored!(memory, &operands[1], w => kernels::project(out, floats(0)?, w, width));
            }
            Op::Attn => {
                let cached = operands[1].shape();
                let seen = bounded(memory, memory.integer(&operands[3])?, cached.dims()[0], &operands[1])? + 1;
                let (groups, queries) = (cached.dims()[1] as usize, floats(0)?);
                with_stored!(memory, &operands[1], keys => with_stored!(memory, &operands[2], values => {
                    kernels::attend(out, queries, &keys[..seen * groups * width], values, groups, width);
                }));
            }
            Op::Rope => self.rotation.apply(out, floats(0)?, width, memory.integer(&operands[1])?, floats(2)?[0]),
            Op::Silu => kernels::silu(out, floats(0)?),
            Op::Softmax => kernels::softmax(out, floats(0)?, width),
            Op::Transpose => kernels::transpose(out, floats(0)?, shape.dims()[shape.dims().len() - 2] as usize, width),
            Op::Add => with_stored!(memory, &operands[1], y => kernels::combine(out, floats(0)?, y, |a, b| a + b)),
            Op::Sub => with_stored!(memory, &operands[1], y => kernels::combine(out, floats(0)?, y, |a, b| a - b)),
            Op::Mul => with_stored!(memory, &operands[1], y => kernels::combine(out, floats(0)?, y, |a, b| a * b)),
            Op::Div => with_stored!(memory, &operands[1], y => kernels::combine(out, floats(0)?, y, |a, b| a / b)),
            _ => unreachable!("no rule lets `{op}` give a tensor"),
        }
        Ok(())
    }

    fn commit(&self, Target { register, buffer }: &Target, memory: &mut Memory) {
        let (handle, count) = buffer.expect("a tensor has a buffer");
        let bytes = count * size_of::<f32>();
        memory.activations[handle as usize * LINE_BYTES..][..bytes].copy_from_slice(&self.latch[..bytes]);
        memory.registers[*register] = handle;
    }

    fn store(&mut self, place: &Operand, value: &Operand, memory: &mut Memory) -> Outcome<()> {
        let shape = value.shape();
        if shape.dims().is_empty() && shape.element != Element::F32 {
            return memory.fill(place, memory.integer(value)?);
        }
        let latched = &mut self.latch[..shape.bytes()];
        latched.copy_from_slice(memory.read(value)?);
        let element = place.shape().element;
        let (bytes, rest) = memory.write(place)?.split_at_mut(shape.count() * element.bytes());
        match element {
            Element::F16 => cast_slice_mut::<_, f16>(bytes).convert_from_f32_slice(cast_slice(latched)),
            Element::Bf16 => cast_slice_mut::<_, bf16>(bytes).convert_from_f32_slice(cast_slice(latched)),
            _ => bytes.copy_from_slice(latched),
        }
        // One float fills the whole place.
        rest.chunks_exact_mut(bytes.len()).for_each(|next| next.copy_from_slice(bytes));
        Ok(())
    }
}

fn last(dims: &[u32]) -> usize {
    dims.last().map_or(1, |&size| size as usize)
}

fn bounded(memory: &Memory, index: u32, size: u32, operand: &Operand) -> Outcome<usize> {
    memory.bounded(index, size, if let Operand::Place(place) = operand { place.name } else { None })
}
