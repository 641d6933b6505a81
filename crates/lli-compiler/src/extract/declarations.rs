//! What a file declares outside its routines.

use lli_image::{Class, Descriptor, Layout, Memory, Region};
use lli_syntax::{Field, Kind, Role};

use super::{Extractor, Target};
use crate::{Error, Fault};

impl<'t> Extractor<'t> {
    pub(super) fn layout(&mut self, fields: &[Field]) -> Result<(), Error> {
        let unknown = || self.error_at(&fields[0], Fault::Name, "a layout is `standard` or `wide`".to_owned());
        self.tables.layout = Layout::from_word(fields[0].text).ok_or_else(unknown)?;
        self.tables.plan.layout = self.tables.layout as u32;
        Ok(())
    }

    pub(super) fn constant(&mut self, kind: Kind, fields: &[Field<'t>]) -> Result<(), Error> {
        let target = self.target(&fields[1])?;
        match self.descriptor(target) {
            Some(Descriptor::Integer(1..)) => {}
            Some(Descriptor::Integer(0) | Descriptor::Float(_)) if kind == Kind::Const => {}
            _ => {
                let needed = if kind == Kind::Dim { "an integer above 0" } else { "a number" };
                return Err(self.error_at(&fields[1], Fault::Shape, format!("a {kind} must be {needed}")));
            }
        }
        self.declare(&fields[0], target)
    }

    pub(super) fn alias(&mut self, fields: &[Field<'t>]) -> Result<(), Error> {
        let shape = self.shape(&fields[1..])?;
        self.declare(&fields[0], Target::Descriptor(shape))
    }

    pub(super) fn memory(&mut self, kind: Kind, fields: &[Field<'t>]) -> Result<(), Error> {
        let class = Class::from_word(kind.word()).expect("each kind of memory is named after its class");
        let (key, sized) = match fields {
            [_, sized @ .., key] if key.role == Role::Key => (key, sized),
            _ => (&fields[0], &fields[1..]),
        };
        let shape = self.shape(sized)?;
        let (region, lines) = (class.region(), self.tables.shape(shape).lines());
        let planned = match region {
            Region::Weights => &mut self.tables.plan.weights,
            Region::Cache => &mut self.tables.plan.cache,
            _ => &mut self.tables.plan.activations,
        };
        let line = *planned;
        *planned = Error::unless_fits(line + lines, region, self.tables.layout, self.line)?;
        let name = self.tables.name(key.text);
        let memory = self.tables.add(Descriptor::Memory(Memory { name, class, shape, line }));
        self.declare(&fields[0], Target::Descriptor(memory))
    }
}
