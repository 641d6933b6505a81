//! The facts that need no code: bounds of regions, and that no two live values overlap.

use lli_image::{Descriptor, LEVELS, Layout, Program, Region, Value};
use lli_isa::REGISTERS;

use crate::require;

/// Returns the lines of activations that named memory takes.
pub(crate) fn check(program: &Program) -> Result<u32, String> {
    let plan = program.plan;
    let layout = Layout::from_number(plan.layout).ok_or("the layout is unknown")?;
    for &region in Region::ALL {
        require!(plan.lines(region) <= region.most_lines(layout), "the {region} is larger than its layout allows");
    }
    require!(size_of_val(&*program.code) <= Region::Code.standard_bytes(), "the code is larger than its region");

    let (mut ends, mut highest) = ([0u64; Region::ALL.len()], 0);
    for number in 0..program.descriptors.len() as u32 {
        match program.descriptor(number).ok_or_else(|| format!("descriptor {number} is malformed"))? {
            Descriptor::Memory(memory) => {
                let (name, region) = (program.name(memory.name), memory.class.region());
                let shape = program.shape(memory.shape).ok_or_else(|| format!("`{name}` has no shape"))?;
                let end = &mut ends[region as usize];
                require!(u64::from(memory.line) == *end, "`{name}` does not start where the memory before it ends");
                *end += u64::from(shape.lines());
                require!(*end <= plan.lines(region).into(), "`{name}` does not fit the {region}");
            }
            Descriptor::Routine(routine) => {
                require!(routine.level < LEVELS, "routine {number} has no window in the register file");
                highest = highest.max(u64::from(routine.frame) + u64::from(routine.lines));
            }
            Descriptor::Shape(_) | Descriptor::Integer(_) | Descriptor::Float(_) | Descriptor::Label { .. } => {}
        }
    }
    require!(ends[Region::Weights as usize] == u64::from(plan.weights), "the weights do not fill their region");
    require!(highest <= plan.activations.into(), "a frame does not fit the {}", Region::Activations);
    check_ranges(&program.values)?;
    Ok(ends[Region::Activations as usize] as u32)
}

fn check_ranges(values: &[Value]) -> Result<(), String> {
    require!(values.is_sorted_by_key(|value| value.first), "the values are out of order");
    let mut latest: [Option<(usize, &Value)>; REGISTERS] = [None; REGISTERS];
    for (number, value) in values.iter().enumerate() {
        require!((value.register as usize) < REGISTERS && value.first <= value.last, "value {number} is malformed");
        for (other, live) in latest.iter().flatten().filter(|(_, other)| other.last >= value.first) {
            require!(live.register != value.register, "value {number} clobbers value {other} in r{}", value.register);
            require!(!overlap(live, value), "value {number} clobbers value {other} in memory");
        }
        latest[value.register as usize] = Some((number, value));
    }
    Ok(())
}

/// Whether two buffers of one frame share a line.
pub(crate) fn overlap(a: &Value, b: &Value) -> bool {
    u64::from(a.line.max(b.line)) < end(a).min(end(b))
}

pub(crate) fn end(value: &Value) -> u64 {
    u64::from(value.line) + u64::from(value.lines)
}
