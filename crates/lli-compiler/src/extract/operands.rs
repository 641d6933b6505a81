//! From the words of an operand to what it names, and its shape.

use lli_image::{Decimal, Descriptor};
use lli_isa::rules::Sort;
use lli_isa::{Element, Part, Shape};
use lli_syntax::{Field, Literal};

use super::{Extractor, Need, Target};
use crate::{Error, Fault};

/// An operand, with its indexes applied.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operand {
    pub sort: Sort,
    pub shape: Shape,
}

impl Operand {
    pub fn is_integer(&self) -> bool {
        self.is_data() && self.shape.dims().is_empty() && matches!(self.shape.element, Element::U32 | Element::U8)
    }

    pub fn is_data(&self) -> bool {
        matches!(self.sort, Sort::Data | Sort::Place)
    }
}

impl Extractor<'_> {
    /// Adds the needs of a word and its indexes.
    pub(super) fn operand(&mut self, group: &[Field]) -> Result<Operand, Error> {
        let mut target = self.target(&group[0])?;
        if let Some(Descriptor::Shape(_)) = self.descriptor(target) {
            target = Target::Descriptor(self.shape(group)?);
            return Ok(self.need(Part::Operand, target));
        }
        let mut operand = self.need(Part::Operand, target);
        for field in &group[1..] {
            let target = self.target(field)?;
            let (name, index) = (group[0].text, self.need(Part::Index, target));
            let message = match (operand.shape.row(), self.descriptor(target)) {
                (None, _) => format!("`{name}` has no dimension left for this index"),
                _ if !index.is_integer() => format!("an index must be an integer, but `{}` is {index}", field.text),
                (_, Some(Descriptor::Integer(at))) if at >= operand.shape.dims()[0] => {
                    format!("index {at} is outside `{name}`, which is {} here", operand.shape)
                }
                (Some(row), _) => {
                    operand.shape = row;
                    continue;
                }
            };
            return Err(self.error_at(field, Fault::Shape, message));
        }
        Ok(operand)
    }

    pub(super) fn need(&mut self, part: Part, target: Target) -> Operand {
        const U32: u32 = Element::U32 as u32;
        let (sort, shape) = match target {
            Target::Local(local) => (Sort::Data, self.requirements.locals[local].shape),
            Target::Descriptor(number) => match self.tables.get(number) {
                Descriptor::Shape(_) => (Sort::Shape, number),
                Descriptor::Integer(_) => (Sort::Data, U32),
                Descriptor::Float(_) => (Sort::Data, Element::F32 as u32),
                Descriptor::Memory(memory) if memory.class.is_writable() => (Sort::Place, memory.shape),
                Descriptor::Memory(memory) => (Sort::Data, memory.shape),
                Descriptor::Label { .. } => (Sort::Label, U32),
                Descriptor::Routine(_) => (Sort::Routine, U32),
            },
        };
        self.requirements.needs.push(Need { part, target, shape });
        Operand { sort, shape: self.tables.shape(shape) }
    }

    /// The descriptor of `Name` or `element[dims]`.
    pub(super) fn shape(&mut self, group: &[Field]) -> Result<u32, Error> {
        let hint =
            |error: Error| Error { message: error.message + "; elements are u8, u32, f16, bf16 or f32", ..error };
        let target = self.target(&group[0]).map_err(hint)?;
        let base = match self.descriptor(target) {
            Some(Descriptor::Shape(base)) if group.len() == 1 || base.dims().is_empty() => base,
            _ => {
                let needed = if group.len() == 1 { "a shape" } else { "an element type" };
                return Err(self.error_at(&group[0], Fault::Shape, format!("`{}` is not {needed}", group[0].text)));
            }
        };
        let mut dims = base.dims().to_vec();
        for field in &group[1..] {
            let target = self.target(field)?;
            let Some(Descriptor::Integer(size)) = self.descriptor(target) else {
                return Err(self.error_at(field, Fault::Shape, "a dimension must be a constant integer".to_owned()));
            };
            dims.push(size);
        }
        self.intern_shape(base.element, &dims)
    }

    pub(super) fn intern_shape(&mut self, element: Element, dims: &[u32]) -> Result<u32, Error> {
        let limits = "a shape has at most 4 dimensions, and from 1 to 4294967295 elements";
        let shape = Shape::new(element, dims)
            .ok_or_else(|| self.error(Fault::Shape, format!("{element}{dims:?}: {limits}")))?;
        Ok(self.tables.intern(Descriptor::Shape(shape)))
    }

    /// What a name or a number stands for.
    pub(super) fn target(&mut self, field: &Field) -> Result<Target, Error> {
        let constant = match field.literal {
            Some(Literal::Integer(value)) => Descriptor::Integer(value),
            Some(Literal::Float(is_negative, digits, exponent)) => {
                Descriptor::Float(Decimal { is_negative, digits, exponent })
            }
            None => {
                let unknown = || format!("no line above declares or assigns `{}`", field.text);
                return self
                    .meanings
                    .get(field.text)
                    .copied()
                    .ok_or_else(|| self.error_at(field, Fault::Name, unknown()));
            }
        };
        Ok(Target::Descriptor(self.tables.intern(constant)))
    }

    pub(super) fn descriptor(&self, target: Target) -> Option<Descriptor> {
        match target {
            Target::Local(_) => None,
            Target::Descriptor(number) => Some(self.tables.get(number)),
        }
    }
}

impl std::fmt::Display for Operand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.sort {
            Sort::Data | Sort::Place => write!(f, "{}", self.shape),
            Sort::Shape => write!(f, "the shape {}", self.shape),
            Sort::Label | Sort::Routine => write!(f, "a {}", self.sort),
        }
    }
}
