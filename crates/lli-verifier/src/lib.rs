//! Checks an LLI image's signature, hashes and proof.
//!
//! It shares the formats and the table of rules with the compiler, and none of its logic. It believes no
//! fact: a validly signed image with a false proof is refused. What passes has these properties.
//!
//! - Each instruction gets the shapes that a rule, or its callee, asks for.
//! - Each register that is read holds the value that the facts say, on every path. No write in between has
//!   touched that register or that value's buffer.
//! - Named memory and frames lie inside their regions, and apart. Only outputs, caches and scratch are written.
//! - A jump lands on a label of its own routine. A call goes to an earlier routine, with registers and a
//!   frame below the caller's.

mod code;
mod memory;
mod operands;
mod seals;
mod shapes;

use std::collections::BTreeSet;

use canontra_receipts::PublicKey;
use lli_image::Image;

pub use operands::{Access, Base, Checked};

/// Why an image is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The signature does not fit.
    #[error("the certificate is not what was signed")]
    Signature,
    /// The signature fits a stranger's key.
    #[error("its signer is not trusted; if you know the key, pass `--trust {0}`")]
    Untrusted(PublicKey),
    /// A part does not have the hash that was signed.
    #[error("{0} was changed after the image was signed")]
    Altered(String),
    /// A fact about memory or the tables is false.
    #[error("the proof is false: {0}")]
    Tables(String),
    /// A fact about the instruction at a word of the code is false.
    #[error("the proof is false at word {0}: {1}")]
    Code(usize, String),
}

/// An image that has passed every check. The machine loads nothing else.
#[derive(Debug)]
pub struct Verified {
    image: Image,
    instructions: Vec<Checked>,
    trusted: BTreeSet<PublicKey>,
}

impl Verified {
    /// The image.
    pub fn image(&self) -> &Image {
        &self.image
    }

    /// Its instructions, with their proved shapes.
    pub fn instructions(&self) -> &[Checked] {
        &self.instructions
    }

    /// The keys that it was checked against.
    pub fn trusted(&self) -> &BTreeSet<PublicKey> {
        &self.trusted
    }
}

/// Checks the signature against the trusted keys, and then the program's hashes, its proof and its weights.
pub fn verify(image: Image, trusted: BTreeSet<PublicKey>) -> Result<Verified, Refusal> {
    let signer = signer(&image)?;
    if !trusted.contains(&signer) {
        return Err(Refusal::Untrusted(signer));
    }
    let instructions = check(&image)?;
    seals::check_weights(&image)?;
    Ok(Verified { image, instructions, trusted })
}

/// The key that signed an image's certificate.
pub fn signer(image: &Image) -> Result<PublicKey, Refusal> {
    let has_signed = |key: &PublicKey| key.has_signed(image.certificate.bytes(), &image.signature);
    PublicKey::from_bytes(image.signer).filter(has_signed).ok_or(Refusal::Signature)
}

/// Checks a program's hashes and its proof, but not who vouches for it, nor the weights.
pub fn check(image: &Image) -> Result<Vec<Checked>, Refusal> {
    seals::check_program(image)?;
    let named_lines = memory::check(&image.program).map_err(Refusal::Tables)?;
    code::check(&image.program, named_lines)
}

/// Fails with a message unless something holds.
macro_rules! require {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err(format!($($message)+));
        }
    };
}
pub(crate) use require;
