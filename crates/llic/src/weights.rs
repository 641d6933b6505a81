//! Fills the weight region from named tensors.

use lli_image::{Class, Lines, Program};
use lli_isa::Shape;

use crate::tensors::Tensor;
use crate::{Error, Result, Tensors};

/// A key that starts so names a file beside the weights, whose bytes are the weight.
pub(crate) const FILE: &str = "file:";

pub(crate) fn load(program: &Program, tensors: &Tensors) -> Result<Lines> {
    let mut region = Lines::for_streaming(program.plan.weights)?;
    each_part(program, tensors, |tensor, bytes| tensor.read(&mut region[bytes]))?;
    Ok(region)
}

/// Finds each tensor that a program's weights are made of, checks its shape, and gives its place in the region.
pub(crate) fn each_part(
    program: &Program,
    tensors: &Tensors,
    mut visit: impl FnMut(&Tensor, std::ops::Range<usize>) -> Result<()>,
) -> Result<()> {
    for (memory, whole) in program.memories(Class::Weight) {
        let (pattern, start) = (program.name(memory.name), memory.bytes(whole).start);
        // A star in a key counts through the first dimension.
        let row = whole.row().filter(|_| pattern.contains('*'));
        let (shape, count) = row.map_or((whole, 1), |row| (row, whole.dims()[0] as usize));
        for number in 0..count {
            let key = if row.is_some() { pattern.replace('*', &number.to_string()) } else { pattern.to_string() };
            let file = key.strip_prefix(FILE).map(|name| Tensor::of_file(tensors.beside(name)?)).transpose()?;
            let tensor = file.as_ref().or(tensors.by_key.get(&key)).ok_or_else(|| missing(&key, shape, tensors))?;
            if !tensor.fits(shape) {
                return Err(Error::Refused(format!("the weight `{key}` must be {shape}, but it is {tensor}")));
            }
            visit(tensor, start + number * shape.bytes()..start + (number + 1) * shape.bytes())?;
        }
    }
    Ok(())
}

fn missing(key: &str, shape: Shape, tensors: &Tensors) -> Error {
    let hint = if tensors.by_key.is_empty() { "; name a safetensors file with --weights" } else { "" };
    Error::Refused(format!("the weight `{key}`, a {shape}, is missing{hint}"))
}
