//! The certifying compiler for LLI: a model goes in, and one signed, proved image comes out.
//!
//! This crate is the host. It joins the compiler, the verifier and the machine to files and keys.
//!
//! ```
//! use canontra_receipts::SecretKey;
//! use llic::{Source, Tensors};
//!
//! let source = Source::new("answer.lli", b"output y : u32\nroutine main()\n  x = mul 6, 7\n  store y, x\nend\n")?;
//! let key = SecretKey::generate()?;
//! let image = llic::build(&source, source.compile()?, &Tensors::default(), &key)?;
//!
//! let verified = lli_verifier::verify(image, [key.public()].into())?;
//! let mut machine = lli_machine::Machine::load(&verified)?;
//! machine.run(100, &mut |_| std::ops::ControlFlow::Continue(()))?;
//! assert_eq!(machine.output("y").unwrap().1, 42u32.to_le_bytes());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod build;
pub mod disasm;
mod error;
pub mod llama;
pub mod self_hosted;
mod tensors;
pub mod text;
pub mod values;
mod weights;

pub use build::{Compiled, Source, build, read_image};
pub use error::{Error, Result};
pub use tensors::Tensors;
