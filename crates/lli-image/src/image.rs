//! The file: a certificate, its signature, the program's sections, the weight manifest and the weights.

use std::io::{self, Read};

use bytemuck::{Pod, Zeroable, bytes_of, bytes_of_mut, cast_slice, pod_collect_to_vec};
use lli_isa::LINE_BYTES;

use crate::{Lines, Plan, Program, SECTIONS};

/// The version of the format.
pub const VERSION: u32 = 1;

/// No text that the same keys sign for another purpose starts so.
const MAGIC: [u8; 8] = *b"\x89LLI\r\n\x1A\n";

/// A SHA-256.
pub type Digest = [u8; 32];

/// What pins a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Seal {
    /// Its length in bytes.
    pub length: u32,
    /// Its SHA-256.
    pub digest: Digest,
}

/// What is signed. It pins every other byte of the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Certificate {
    magic: [u8; 8],
    version: u32,
    /// The version of the rules that gave [`Certificate::source`].
    pub identity_version: u32,
    /// The source's F4.
    pub source: Digest,
    /// The bound facts.
    pub plan: Plan,
    /// The program's sections.
    pub sections: [Seal; SECTIONS.len()],
    /// The weight manifest.
    pub manifest: Seal,
}

impl Certificate {
    /// A certificate in this version of the format.
    pub fn new(source: (u32, Digest), plan: Plan, sections: [Seal; SECTIONS.len()], manifest: Seal) -> Certificate {
        let (identity_version, source) = source;
        Certificate { magic: MAGIC, version: VERSION, identity_version, source, plan, sections, manifest }
    }

    /// The bytes that are signed.
    pub fn bytes(&self) -> &[u8] {
        bytes_of(self)
    }
}

/// A program, its weights and its certificate.
#[derive(Debug)]
pub struct Image {
    /// What is signed.
    pub certificate: Certificate,
    /// The Ed25519 public key that is said to have signed it.
    pub signer: [u8; 32],
    /// The signature.
    pub signature: [u8; 64],
    /// The program.
    pub program: Program,
    /// For each weight, the SHA-256 of its lines.
    pub manifest: Vec<Digest>,
    /// The weight region.
    pub weights: Lines,
}

/// Why a file could not be read as an image.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// It does not start as one.
    #[error("this is not an LLI image")]
    NotAnImage,
    /// It has a version that this build does not know.
    #[error("the image has format version {0}, and this build reads only {VERSION}; upgrade llic to read it")]
    Version(u32),
    /// Its parts do not add up.
    #[error("the image is damaged or cut short: its size is not what its certificate says")]
    Size,
    /// The system failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Image {
    const HEAD_BYTES: u64 = size_of::<Certificate>() as u64 + 32 + 64;

    /// Reads a file of so many bytes. It takes no more memory than that, whatever the file claims.
    pub fn read(mut file: impl Read, bytes: u64) -> Result<Image, ReadError> {
        let (mut certificate, mut signer, mut signature) = (Certificate::zeroed(), [0; 32], [0; 64]);
        io::copy(&mut (&mut file).take(size_of::<Certificate>() as u64), &mut bytes_of_mut(&mut certificate))?;
        if certificate.magic != MAGIC {
            return Err(ReadError::NotAnImage);
        }
        if certificate.version != VERSION {
            return Err(ReadError::Version(certificate.version));
        }
        let seals = || certificate.sections.iter().chain([&certificate.manifest]);
        let sealed_bytes: u64 = seals().map(|seal| u64::from(seal.length)).sum();
        if bytes != Image::HEAD_BYTES + sealed_bytes + u64::from(certificate.plan.weights) * LINE_BYTES as u64 {
            return Err(ReadError::Size);
        }
        file.read_exact(&mut signer)?;
        file.read_exact(&mut signature)?;
        let mut sealed = vec![0; sealed_bytes as usize];
        file.read_exact(&mut sealed)?;
        let mut rest = sealed.as_slice();
        let sections = certificate.sections.map(|seal| rest.split_off(..seal.length as usize).unwrap_or_default());
        let program = Program::from_sections(certificate.plan, sections).ok_or(ReadError::Size)?;
        if !rest.len().is_multiple_of(size_of::<Digest>()) {
            return Err(ReadError::Size);
        }
        let mut weights = Lines::for_streaming(certificate.plan.weights)?;
        file.read_exact(&mut weights)?;
        Ok(Image { certificate, signer, signature, program, manifest: pod_collect_to_vec(rest), weights })
    }

    /// The file's bytes, piece by piece.
    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        let head = [self.certificate.bytes(), &self.signer, &self.signature];
        head.into_iter().chain(self.program.sections()).chain([cast_slice(&self.manifest), &*self.weights])
    }
}
