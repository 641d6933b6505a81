//! The read-only table that an instruction's immediate indexes.

use std::ops::Range;

use lli_isa::{Element, LINE_BYTES, Shape};

use crate::Region;

lli_isa::numbered! {
    /// The first of a descriptor's eight words.
    DescriptorKind {
        Shape = 1 "shape",
        Integer = 2 "integer",
        Float = 3 "float",
        Memory = 4 "memory",
        Label = 5 "label",
        Routine = 6 "routine",
    }
}

lli_isa::numbered! {
    /// What named memory is for.
    Class {
        Input = 0 "input",
        Weight = 1 "weight",
        Output = 2 "output",
        Cache = 3 "cache",
        Scratch = 4 "scratch",
    }
}

impl Class {
    /// Where such memory lies.
    pub fn region(self) -> Region {
        match self {
            Class::Weight => Region::Weights,
            Class::Cache => Region::Cache,
            Class::Input | Class::Output | Class::Scratch => Region::Activations,
        }
    }

    /// Whether a program may write to it.
    pub fn is_writable(self) -> bool {
        self >= Class::Output
    }
}

/// An operand that is not a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Descriptor {
    /// A shape.
    Shape(Shape),
    /// A constant `u32`.
    Integer(u32),
    /// A constant `f32`.
    Float(Decimal),
    /// Named memory.
    Memory(Memory),
    /// A target of jumps.
    Label {
        /// The word that its `label` instruction starts at.
        address: u32,
        /// The number of the fact that says what holds there.
        join: u32,
    },
    /// A target of calls.
    Routine(Routine),
}

/// A float as it was written, so that a compiler needs no floating point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Decimal {
    /// Its sign.
    pub is_negative: bool,
    /// Its digits.
    pub digits: u32,
    /// The power of ten that they are multiplied by.
    pub exponent: i32,
}

impl Decimal {
    /// The nearest `f32`.
    pub fn value(self) -> f32 {
        let sign = if self.is_negative { "-" } else { "" };
        format!("{sign}{}e{}", self.digits, self.exponent).parse().expect("this is how a float is written")
    }
}

/// A stretch of [`crate::Program::names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    /// Its first byte.
    pub start: u32,
    /// Its length in bytes.
    pub length: u32,
}

/// An input, output, weight, cache or scratch variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    /// Its name. A weight's is its key in the file of weights.
    pub name: Name,
    /// What it is for.
    pub class: Class,
    /// The descriptor of its shape.
    pub shape: u32,
    /// Its first line, from the start of its region.
    pub line: u32,
}

impl Memory {
    /// Its bytes, from the start of its region.
    pub fn bytes(&self, shape: Shape) -> Range<usize> {
        let start = self.line as usize * LINE_BYTES;
        start..start + shape.bytes()
    }
}

/// A routine and its static frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Routine {
    /// Its name.
    pub name: Name,
    /// The word that its `enter` instruction starts at.
    pub address: u32,
    /// Its window of the register file. It calls only routines of lower levels.
    pub level: u32,
    /// Its frame's first line among the activations, above the frames of all that it calls.
    pub frame: u32,
    /// Its frame's size in lines.
    pub lines: u32,
}

impl Descriptor {
    /// As it is stored.
    pub fn words(&self) -> [u32; 8] {
        let words = |kind: DescriptorKind, head: &[u32], tail: &[u32]| {
            let mut words = [kind as u32].into_iter().chain(head.iter().chain(tail).copied());
            std::array::from_fn(|_| words.next().unwrap_or(0))
        };
        match *self {
            Descriptor::Shape(shape) => {
                words(DescriptorKind::Shape, &[shape.element as u32, shape.dims().len() as u32], shape.dims())
            }
            Descriptor::Integer(value) => words(DescriptorKind::Integer, &[value], &[]),
            Descriptor::Float(Decimal { is_negative, digits, exponent }) => {
                words(DescriptorKind::Float, &[is_negative.into(), digits, exponent as u32], &[])
            }
            Descriptor::Memory(Memory { name, class, shape, line }) => {
                words(DescriptorKind::Memory, &[name.start, name.length], &[class as u32, shape, line])
            }
            Descriptor::Label { address, join } => words(DescriptorKind::Label, &[address, join], &[]),
            Descriptor::Routine(Routine { name, address, level, frame, lines }) => {
                words(DescriptorKind::Routine, &[name.start, name.length], &[address, level, frame, lines])
            }
        }
    }

    /// The descriptor that some words are, if they are one.
    pub fn read(words: &[u32; 8]) -> Option<Descriptor> {
        let &[kind, a, b, c, d, e, f, _] = words;
        let name = Name { start: a, length: b };
        let descriptor = match DescriptorKind::from_number(kind)? {
            DescriptorKind::Shape => {
                Descriptor::Shape(Shape::new(Element::from_number(a)?, [c, d, e, f].get(..b as usize)?)?)
            }
            DescriptorKind::Integer => Descriptor::Integer(a),
            DescriptorKind::Float => Descriptor::Float(Decimal { is_negative: a != 0, digits: b, exponent: c as i32 }),
            DescriptorKind::Memory => {
                Descriptor::Memory(Memory { name, class: Class::from_number(c)?, shape: d, line: e })
            }
            DescriptorKind::Label => Descriptor::Label { address: a, join: b },
            DescriptorKind::Routine => Descriptor::Routine(Routine { name, address: c, level: d, frame: e, lines: f }),
        };
        (descriptor.words() == *words).then_some(descriptor)
    }
}
