//! The format of LLI images: descriptors, facts, the certificate and the memory map.
//!
//! Reading an image believes nothing in it. `docs/lli/images.md` is this crate's manual.

mod descriptor;
mod image;
mod layout;
mod lines;
mod program;

pub use descriptor::{Class, Decimal, Descriptor, DescriptorKind, Memory, Name, Routine};
pub use image::{Certificate, Digest, Image, ReadError, Seal, VERSION};
pub use layout::{LEVELS, Layout, Region};
pub use lines::Lines;
pub use program::{Held, Join, NONE, Plan, Program, SECTIONS, Value};

// Words are cast to bytes and back as they lie in memory.
const _: () = assert!(cfg!(target_endian = "little"), "LLI needs a little-endian processor");
