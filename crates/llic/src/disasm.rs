//! Instructions as text, beside their proved shapes.

use lli_image::{Descriptor, Program};
use lli_isa::Op;
use lli_verifier::{Access, Base, Checked};

/// One line for each instruction: its address, its text, its shapes and its words.
pub fn listing<'a>(program: &'a Program, instructions: &'a [Checked]) -> impl Iterator<Item = String> {
    let ends = instructions.iter().skip(1).map(|next| next.address).chain([program.code.len()]);
    let routines = program.routines();
    instructions.iter().zip(ends).map(move |(instruction, end)| {
        let name = routines.get(&instruction.address).map(|routine| program.name(routine.name)).unwrap_or_default();
        let words: Vec<_> = program.code[instruction.address..end].iter().map(|word| format!("{word:08x}")).collect();
        let (text, shapes) = (text(program, instruction, &name), shapes(instruction));
        format!("{:>6}  {text:<44} ; {shapes:<40} {}", instruction.address, words.join(" "))
    })
}

/// An instruction, as the source would spell it if its values were named after their registers.
fn text(program: &Program, Checked { op, results, operands, .. }: &Checked, routine: &str) -> String {
    let (results, operands) = (list(program, results), list(program, operands));
    match op {
        Op::Enter => {
            let returned = if operands.is_empty() { operands } else { format!(" -> ({operands})") };
            format!("routine {routine}({results}){returned}")
        }
        Op::Label => format!("{operands}:"),
        Op::End => "end".to_owned(),
        _ if results.is_empty() => format!("  {op} {operands}").trim_end().to_owned(),
        _ => format!("  {results} = {op} {operands}").trim_end().to_owned(),
    }
}

fn list(program: &Program, accesses: &[Access]) -> String {
    let one = |access: &Access| {
        let base = match access.base {
            Base::Register(register, _) => format!("r{register}"),
            Base::Descriptor(Descriptor::Shape(shape)) => shape.to_string(),
            Base::Descriptor(Descriptor::Integer(value)) => value.to_string(),
            Base::Descriptor(Descriptor::Float(decimal)) => format!("{:?}", decimal.value()),
            Base::Descriptor(Descriptor::Memory(memory)) => program.name(memory.name).into_owned(),
            Base::Descriptor(Descriptor::Routine(routine)) => program.name(routine.name).into_owned(),
            Base::Descriptor(Descriptor::Label { address, .. }) => format!("at_{address}"),
        };
        if access.indexes.is_empty() { base } else { format!("{base}[{}]", list(program, &access.indexes)) }
    };
    accesses.iter().map(one).collect::<Vec<_>>().join(", ")
}

fn shapes(Checked { results, operands, .. }: &Checked) -> String {
    let list = |accesses: &[Access]| {
        let data = accesses.iter().filter(|access| access.is_data());
        data.map(|access| access.shape.to_string()).collect::<Vec<_>>().join(", ")
    };
    match (list(operands), list(results)) {
        (taken, given) if taken.is_empty() || given.is_empty() => format!("{taken}{given}"),
        (taken, given) => format!("{taken} -> {given}"),
    }
}
