//! What a compiler writes: code, descriptors, and the facts of the proof.

use std::borrow::Cow;
use std::collections::HashMap;

use bytemuck::{Pod, Zeroable, cast_slice, pod_collect_to_vec};
use lli_isa::{REGISTERS, Shape};

use crate::{Class, Descriptor, Memory, Name, Routine};

/// A word that stands for no number.
pub const NONE: u32 = u32::MAX;

/// The names of a program's sections, in the order that they are stored in.
pub const SECTIONS: [&str; 6] = ["code", "descriptors", "names", "values", "uses", "joins"];

/// A compiled program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    /// Where it starts, and the memory that it needs.
    pub plan: Plan,
    /// Its instructions.
    pub code: Vec<u32>,
    /// Its [`Descriptor`]s.
    pub descriptors: Vec<[u32; 8]>,
    /// The text of the names in them.
    pub names: Vec<u8>,
    /// The allocation facts, in the order of their first positions.
    pub values: Vec<Value>,
    /// The shape facts: what each register that the code names holds there, in the order of the code.
    pub uses: Vec<Held>,
    /// What holds at each label.
    pub joins: Vec<Join>,
}

/// The bound facts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Plan {
    /// The number of its [`crate::Layout`].
    pub layout: u32,
    /// The descriptor of `main`, or [`NONE`] if there is no code.
    pub entry: u32,
    /// The lines of weights.
    pub weights: u32,
    /// The lines of KV cache.
    pub cache: u32,
    /// The lines of activations: named memory, and then the frames.
    pub activations: u32,
}

/// Where a value lives, and when. Instruction `n` reads at position `2n` and writes at `2n + 1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Value {
    /// Its register.
    pub register: u32,
    /// The first position of its live range.
    pub first: u32,
    /// The last.
    pub last: u32,
    /// Its buffer's first line, from the start of its routine's frame.
    pub line: u32,
    /// Its buffer's size in lines: 0 for an integer.
    pub lines: u32,
}

/// What a register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Held {
    /// The number of a [`Value`].
    pub value: u32,
    /// The descriptor of the shape that it has.
    pub shape: u32,
}

impl Held {
    /// Nothing that may be read.
    pub const NOTHING: Held = Held { value: NONE, shape: NONE };
}

/// What holds at a label, on every path to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Join {
    /// 0 if there is no such path, and then all the rest is 0 too.
    pub is_reached: u32,
    /// What each register holds.
    pub held: [Held; REGISTERS],
}

impl Program {
    /// The bytes of each of the [`SECTIONS`].
    pub fn sections(&self) -> [&[u8]; SECTIONS.len()] {
        let Program { plan: _, code, descriptors, names, values, uses, joins } = self;
        [cast_slice(code), cast_slice(descriptors), names, cast_slice(values), cast_slice(uses), cast_slice(joins)]
    }

    /// The program that has these sections, if each is a whole number of its records.
    pub fn from_sections(plan: Plan, sections: [&[u8]; SECTIONS.len()]) -> Option<Program> {
        fn records<T: Pod>(bytes: &[u8]) -> Option<Vec<T>> {
            bytes.len().is_multiple_of(size_of::<T>()).then(|| pod_collect_to_vec(bytes))
        }
        let [code, descriptors, names, values, uses, joins] = sections;
        Some(Program {
            plan,
            code: records(code)?,
            descriptors: records(descriptors)?,
            names: names.to_vec(),
            values: records(values)?,
            uses: records(uses)?,
            joins: records(joins)?,
        })
    }

    /// A descriptor, if there is such a one.
    pub fn descriptor(&self, number: u32) -> Option<Descriptor> {
        Descriptor::read(self.descriptors.get(number as usize)?)
    }

    /// A shape, if the descriptor is one.
    pub fn shape(&self, number: u32) -> Option<Shape> {
        match self.descriptor(number)? {
            Descriptor::Shape(shape) => Some(shape),
            _ => None,
        }
    }

    /// A name's text. Names only label things, so a false one is empty and no fault.
    pub fn name(&self, Name { start, length }: Name) -> Cow<'_, str> {
        let bytes = self.names.get(start as usize..).and_then(|rest| rest.get(..length as usize));
        String::from_utf8_lossy(bytes.unwrap_or_default())
    }

    /// Its routines, by the word that each starts at. Of several at one word, the last counts.
    pub fn routines(&self) -> HashMap<usize, Routine> {
        let routine = |words| match Descriptor::read(words)? {
            Descriptor::Routine(routine) => Some((routine.address as usize, routine)),
            _ => None,
        };
        self.descriptors.iter().filter_map(routine).collect()
    }

    /// Its named memory of one class, with the shapes, in the order of declaration.
    pub fn memories(&self, class: Class) -> impl Iterator<Item = (Memory, Shape)> {
        self.descriptors.iter().filter_map(move |words| match Descriptor::read(words)? {
            Descriptor::Memory(memory) if memory.class == class => Some((memory, self.shape(memory.shape)?)),
            _ => None,
        })
    }
}
