//! Shapes: an element type and its dimensions.

use std::fmt;

/// The most dimensions that a shape may have.
pub const MOST_RANK: usize = 4;

/// Memory is handed out in lines of this many bytes, so that all of it is aligned for SIMD.
pub const LINE_BYTES: usize = 64;

crate::numbered! {
    /// The type of a scalar, or of a tensor's elements.
    Element {
        U32 = 0 "u32",
        F32 = 1 "f32",
        U8 = 2 "u8",
        F16 = 3 "f16",
        Bf16 = 4 "bf16",
    }
}

impl Element {
    /// Its size.
    pub const fn bytes(self) -> usize {
        match self {
            Element::U8 => 1,
            Element::F16 | Element::Bf16 => 2,
            Element::U32 | Element::F32 => 4,
        }
    }
}

/// An element type and up to four dimensions, the outermost first. It has from 1 to 2³² − 1 elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The type of its elements.
    pub element: Element,
    rank: u8,
    dims: [u32; MOST_RANK],
}

impl Shape {
    /// The only shape that a register holds itself. A tensor it holds by a handle.
    pub const INTEGER: Shape = Shape::scalar(Element::U32);

    /// A shape, unless it has too many dimensions, no element, or too many elements.
    pub fn new(element: Element, dims: &[u32]) -> Option<Shape> {
        let count = dims.iter().try_fold(1, |count: u32, &dim| count.checked_mul(dim))?;
        let mut shape = Shape { rank: dims.len() as u8, ..Shape::scalar(element) };
        shape.dims.get_mut(..dims.len())?.copy_from_slice(dims);
        (count > 0).then_some(shape)
    }

    /// A single element.
    pub const fn scalar(element: Element) -> Shape {
        Shape { element, rank: 0, dims: [0; MOST_RANK] }
    }

    /// Its dimensions.
    pub fn dims(&self) -> &[u32] {
        &self.dims[..self.rank as usize]
    }

    /// What an index into it gives, unless it is a scalar.
    pub fn row(&self) -> Option<Shape> {
        Shape::new(self.element, self.dims().get(1..)?)
    }

    /// The number of its elements.
    pub fn count(&self) -> usize {
        self.dims().iter().product::<u32>() as usize
    }

    /// Its size.
    pub fn bytes(&self) -> usize {
        self.count() * self.element.bytes()
    }

    /// The lines that it takes in memory.
    pub fn lines(&self) -> u32 {
        self.bytes().div_ceil(LINE_BYTES) as u32
    }

    /// Whether a value may have it.
    pub fn is_value(&self) -> bool {
        *self == Shape::INTEGER || self.element == Element::F32
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.dims() {
            [] => write!(f, "{}", self.element),
            dims => write!(f, "{}{dims:?}", self.element),
        }
    }
}
