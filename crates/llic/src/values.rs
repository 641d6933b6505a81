//! A run's inputs and outputs, as JSON or safetensors.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use half::{bf16, f16};
use lli_image::{Class, Program};
use lli_isa::{Element, Shape};
use lli_machine::Machine;
use serde_json::{Value, json};

use crate::tensors::{is_json, read_json};
use crate::{Error, Result, Tensors};

/// Fills inputs from a file: a JSON object, or safetensors. Returns their names.
pub fn read_inputs(path: &Path, machine: &mut Machine) -> Result<BTreeSet<String>> {
    let unknown = |name: &str| Error::Usage(format!("{}: the program has no input `{name}`", path.display()));
    let unfit =
        |name: &str, shape, why| Error::Usage(format!("{}: `{name}` must be {shape}, but {why}", path.display()));
    if is_json(path) {
        let inputs: BTreeMap<String, Value> = read_json(path)?;
        for (name, value) in &inputs {
            let (shape, bytes) = machine.input(name).ok_or_else(|| unknown(name))?;
            from_json(value, shape, bytes).map_err(|why| unfit(name, shape, why))?;
        }
        return Ok(inputs.into_keys().collect());
    }
    let inputs = Tensors::open(path).map_err(|error| match error {
        Error::Format(path, why) => Error::Format(path, why + "; a file of JSON must be named .json"),
        error => error,
    });
    let inputs = inputs?.by_key;
    for (name, tensor) in &inputs {
        match machine.input(name).ok_or_else(|| unknown(name))? {
            (shape, bytes) if tensor.fits(shape) => tensor.read(bytes)?,
            (shape, _) => return Err(unfit(name, shape, format!("it is {tensor}"))),
        }
    }
    Ok(inputs.into_keys().collect())
}

/// Fails unless each of a program's inputs has been given.
pub fn require_inputs(program: &Program, given: &BTreeSet<String>) -> Result<()> {
    let inputs = program.memories(Class::Input).map(|(memory, shape)| (program.name(memory.name), shape));
    let missing: Vec<_> =
        inputs.filter(|(name, _)| !given.contains(&**name)).map(|(n, s)| format!("`{n}`, a {s}")).collect();
    match missing.is_empty() {
        true => Ok(()),
        false => Err(Error::Usage(format!("the program needs {}; use --input or --prompt", missing.join("; ")))),
    }
}

/// The outputs and the log, as the file with this name should hold them. With none, it is JSON.
pub fn write_outputs(path: Option<&Path>, machine: &Machine) -> Vec<u8> {
    if path.and_then(Path::extension).is_some_and(|extension| extension.eq_ignore_ascii_case("safetensors")) {
        let mut tensors = Tensors::default();
        machine.outputs().for_each(|(name, shape, bytes)| tensors.insert(name, shape, bytes));
        if let Some(shape) = Shape::new(Element::U32, &[machine.log().len() as u32]) {
            tensors.insert("lli.log", shape, bytemuck::cast_slice(machine.log()));
        }
        return tensors.to_safetensors();
    }
    let outputs: BTreeMap<_, _> = machine.outputs().map(|(name, shape, bytes)| (name, to_json(shape, bytes))).collect();
    format!("{}\n", json!({ "version": 1, "outputs": outputs, "log": machine.log() })).into_bytes()
}

fn from_json(value: &Value, shape: Shape, bytes: &mut [u8]) -> std::result::Result<(), String> {
    match (value, shape.row()) {
        (Value::String(text), Some(row)) if row == Shape::scalar(Element::U8) => {
            let start = bytes.get_mut(..text.len()).ok_or_else(|| format!("the text has {} bytes", text.len()))?;
            start.copy_from_slice(text.as_bytes());
        }
        (Value::Array(items), Some(row)) if items.len() == shape.dims()[0] as usize => {
            let mut rows = items.iter().zip(bytes.chunks_exact_mut(row.bytes()));
            rows.try_for_each(|(item, bytes)| from_json(item, row, bytes))?;
        }
        (Value::Array(items), _) => return Err(format!("a list of {} stands for a {shape}", items.len())),
        (_, row) => {
            let scalar = row.is_none().then(|| scalar_bytes(value, shape.element)).flatten();
            bytes.copy_from_slice(&scalar.ok_or_else(|| format!("{:.40} is not a {shape}", value.to_string()))?);
        }
    }
    Ok(())
}

fn scalar_bytes(value: &Value, element: Element) -> Option<Vec<u8>> {
    let (number, is_finite) = (value.as_f64()?, |float: f32| float.is_finite().then_some(()));
    let (half, brain, single) = (f16::from_f64(number), bf16::from_f64(number), number as f32);
    Some(match element {
        Element::U8 => vec![u8::try_from(value.as_u64()?).ok()?],
        Element::U32 => u32::try_from(value.as_u64()?).ok()?.to_le_bytes().into(),
        Element::F16 => is_finite(half.into()).map(|()| half.to_le_bytes().into())?,
        Element::Bf16 => is_finite(brain.into()).map(|()| brain.to_le_bytes().into())?,
        Element::F32 => is_finite(single).map(|()| single.to_le_bytes().into())?,
    })
}

fn to_json(shape: Shape, bytes: &[u8]) -> Value {
    use bytemuck::pod_read_unaligned as read;
    // The shortest digits that give the f32 back, and not those of the f64 that it equals. JSON has no NaN.
    let float = |x: f32| x.to_string().parse::<f64>().map_or(Value::Null, Value::from);
    match (shape.row(), shape.element) {
        (Some(row), _) => bytes.chunks_exact(row.bytes()).map(|bytes| to_json(row, bytes)).collect(),
        (None, Element::U8) => bytes[0].into(),
        (None, Element::U32) => read::<u32>(bytes).into(),
        (None, Element::F16) => float(read::<f16>(bytes).into()),
        (None, Element::Bf16) => float(read::<bf16>(bytes).into()),
        (None, Element::F32) => float(read(bytes)),
    }
}
