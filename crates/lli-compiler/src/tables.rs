//! The descriptor table, its names and the memory plan, while the stages fill them in.

use hashbrown::HashMap;
use lli_image::{Descriptor, Layout, NONE, Name, Plan, Routine};
use lli_isa::{Element, Shape};

/// What the code refers to.
#[derive(Debug)]
pub struct Tables {
    /// The descriptors. The first are the scalar shapes, each at its element type's number.
    pub descriptors: Vec<Descriptor>,
    /// The text of their names.
    pub names: Vec<u8>,
    /// The entry, and the sizes of the regions.
    pub plan: Plan,
    /// The layout, which the plan holds as a number.
    pub layout: Layout,
    constants: HashMap<Descriptor, u32>,
}

impl Tables {
    pub(crate) fn new() -> Tables {
        let plan = Plan { entry: NONE, ..Plan::default() };
        let (descriptors, names, constants) = Default::default();
        let mut tables = Tables { descriptors, names, plan, layout: Layout::Standard, constants };
        for &element in Element::ALL {
            tables.intern(Descriptor::Shape(Shape::scalar(element)));
        }
        tables
    }

    /// The number of a shape or a constant. Equal ones have one number.
    pub(crate) fn intern(&mut self, descriptor: Descriptor) -> u32 {
        *self.constants.entry(descriptor).or_insert_with(|| {
            self.descriptors.push(descriptor);
            self.descriptors.len() as u32 - 1
        })
    }

    pub(crate) fn add(&mut self, descriptor: Descriptor) -> u32 {
        self.descriptors.push(descriptor);
        self.descriptors.len() as u32 - 1
    }

    pub(crate) fn name(&mut self, text: &str) -> Name {
        let start = self.names.len() as u32;
        self.names.extend(text.bytes());
        Name { start, length: text.len() as u32 }
    }

    pub(crate) fn get(&self, number: u32) -> Descriptor {
        self.descriptors[number as usize]
    }

    pub(crate) fn shape(&self, number: u32) -> Shape {
        let Descriptor::Shape(shape) = self.get(number) else { unreachable!("descriptor {number} is a shape") };
        shape
    }

    pub(crate) fn routine(&mut self, number: u32) -> &mut Routine {
        let Descriptor::Routine(routine) = &mut self.descriptors[number as usize] else {
            unreachable!("descriptor {number} is a routine")
        };
        routine
    }

    /// The number of a label, among the labels.
    pub(crate) fn join(&self, number: u32) -> usize {
        let Descriptor::Label { join, .. } = self.get(number) else { unreachable!("descriptor {number} is a label") };
        join as usize
    }
}
