//! The regions, and what a program may do to each.

use std::io;
use std::ops::Range;

use bytemuck::{bytes_of, cast_slice, cast_slice_mut};
use lli_image::{Image, LEVELS, Layout, Lines, Name, Region};
use lli_isa::{LINE_BYTES, REGISTERS, rules};
use lli_verifier::Verified;

use crate::Cause;
use crate::load::{Operand, Place, Start};

/// The words of the register file that one level of routines has.
pub(crate) const WINDOW: usize = REGISTERS + 1;
/// r15 is one register for all levels.
pub(crate) const R15: usize = REGISTERS;

/// The cause is boxed so that what the common path returns stays small.
pub(crate) type Outcome<T> = Result<T, Box<Cause>>;

pub(crate) struct Memory<'v> {
    /// Weights and code. It is only borrowed, so nothing can write to them.
    image: &'v Image,
    rom: Vec<u8>,
    cache: Lines,
    pub activations: Lines,
    log: Lines,
    logged: usize,
    pub registers: [u32; LEVELS as usize * WINDOW],
    /// For each level, the step that called the routine which is running there.
    pub control: [u32; LEVELS as usize],
    receipt: Vec<u8>,
}

impl<'v> Memory<'v> {
    pub fn new(verified: &'v Verified) -> io::Result<Memory<'v>> {
        let (image, rules) = (verified.image(), rules::table());
        let counts = [rules.len() as u32, verified.trusted().len() as u32];
        let mut rom = [cast_slice(&counts), cast_slice(rules.as_flattened())].concat();
        rom.extend(verified.trusted().iter().flat_map(|key| key.to_bytes()));
        Ok(Memory {
            image,
            rom,
            cache: Lines::zeroed(image.program.plan.cache)?,
            activations: Lines::zeroed(image.program.plan.activations)?,
            log: Lines::zeroed(Region::Log.most_lines(Layout::Standard))?,
            logged: 0,
            registers: [0; _],
            control: [0; _],
            receipt: [image.certificate.bytes(), &image.signer, &image.signature].concat(),
        })
    }

    #[inline]
    pub fn integer(&self, operand: &Operand) -> Outcome<u32> {
        match *operand {
            Operand::Constant(value) => Ok(value),
            Operand::Register(word) => Ok(self.registers[word]),
            _ => self.stored_integer(operand),
        }
    }

    fn stored_integer(&self, operand: &Operand) -> Outcome<u32> {
        let bytes = self.read(operand)?;
        Ok(bytes.try_into().map_or(bytes[0].into(), u32::from_le_bytes))
    }

    /// The bytes of an operand.
    #[inline]
    pub fn read<'a>(&'a self, operand: &'a Operand) -> Outcome<&'a [u8]> {
        match operand {
            Operand::Place(place) => Ok(&self.readable(place.region)?[self.locate(place)?]),
            Operand::Float(value) => Ok(bytes_of(value)),
            Operand::Constant(value) => Ok(bytes_of(value)),
            Operand::Register(word) => Ok(bytes_of(&self.registers[*word])),
        }
    }

    /// The bytes of an operand, to be written.
    #[inline]
    pub fn write(&mut self, operand: &Operand) -> Outcome<&mut [u8]> {
        let Operand::Place(place) = operand else { unreachable!("only a place is verified to be written") };
        let bytes = self.locate(place)?;
        match place.region {
            Region::Cache => Ok(&mut self.cache[bytes]),
            Region::Activations => Ok(&mut self.activations[bytes]),
            region => Err(Cause::Denied(region, "written").into()),
        }
    }

    /// Sets each element of a place to an integer, or to its lowest byte.
    pub fn fill(&mut self, place: &Operand, value: u32) -> Outcome<()> {
        match place.shape().element.bytes() {
            1 => self.write(place)?.fill(value as u8),
            _ => cast_slice_mut(self.write(place)?).fill(value),
        }
        Ok(())
    }

    /// The byte at an address.
    pub fn peek(&self, address: u32) -> Outcome<u32> {
        let mut map = self.image.program.plan.map();
        let (region, addresses) = map.find(|(_, it)| it.contains(&address.into())).ok_or(Cause::Address(address))?;
        let offset = (u64::from(address) - addresses.start) as usize;
        Ok(self.readable(region)?.get(offset).map_or(0, |&byte| byte.into()))
    }

    pub fn append(&mut self, word: u32) -> Outcome<()> {
        *cast_slice_mut(&mut self.log).get_mut(self.logged).ok_or(Cause::LogFull)? = word;
        self.logged += 1;
        Ok(())
    }

    pub fn log(&self) -> &[u32] {
        &cast_slice(&self.log)[..self.logged]
    }

    /// Fails unless an index is below a size.
    #[inline]
    pub fn bounded(&self, index: u32, size: u32, name: Option<Name>) -> Outcome<usize> {
        if index < size { Ok(index as usize) } else { Err(self.outside(index, size, name)) }
    }

    #[cold]
    fn outside(&self, index: u32, size: u32, name: Option<Name>) -> Box<Cause> {
        let of = name.map_or("a value".to_owned(), |name| format!("`{}`", self.image.program.name(name)));
        Cause::Index { index, of, size }.into()
    }

    #[inline]
    fn locate(&self, place: &Place) -> Outcome<Range<usize>> {
        let mut start = match place.start {
            Start::Offset(offset) => offset,
            Start::Handle(word) => self.registers[word] as usize * LINE_BYTES,
        };
        for index in &place.indexes {
            start += self.bounded(self.integer(&index.operand)?, index.size, place.name)? * index.stride;
        }
        Ok(start..start + place.bytes)
    }

    /// What a region holds. The rest of it reads as zeros.
    #[inline]
    fn readable(&self, region: Region) -> Outcome<&[u8]> {
        Ok(match region {
            Region::Rom => &self.rom,
            Region::Weights => &self.image.weights,
            Region::Code => return Err(Cause::Denied(region, "read").into()),
            Region::Cache => &self.cache,
            Region::Activations => &self.activations,
            Region::Log => &self.log,
            Region::Registers => cast_slice(&self.registers),
            Region::Control => cast_slice(&self.control),
            Region::Receipt => &self.receipt,
        })
    }
}
