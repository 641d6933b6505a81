//! Stage 6: a proved program and its weights to a signed image.

use canontra_receipts::{Receipt, SecretKey, Verdict};
use lli_image::{Certificate, Class, Digest, Image, Lines, Program, SECTIONS, Seal};
use lli_isa::LINE_BYTES;
use rayon::prelude::*;
use sha2::{Digest as _, Sha256};

/// The length and SHA-256 of each of a program's sections.
pub fn seals(program: &Program) -> [Seal; SECTIONS.len()] {
    program.sections().map(seal)
}

fn seal(bytes: &[u8]) -> Seal {
    Seal { length: bytes.len() as u32, digest: Sha256::digest(bytes).into() }
}

/// Makes the manifest and the certificate. The source is given as its identity version and its F4.
pub fn certify(program: Program, seals: [Seal; SECTIONS.len()], source: (u32, Digest), weights: Lines) -> Image {
    let extents: Vec<_> = program.memories(Class::Weight).map(|(memory, shape)| (memory.line, shape.lines())).collect();
    let digest = |&(line, lines): &(u32, u32)| {
        Digest::from(Sha256::digest(&weights[line as usize * LINE_BYTES..][..lines as usize * LINE_BYTES]))
    };
    let manifest: Vec<Digest> = extents.par_iter().with_max_len(1).map(digest).collect();
    let certificate = Certificate::new(source, program.plan, seals, seal(manifest.as_flattened()));
    Image { certificate, signer: [0; 32], signature: [0; 64], program, manifest, weights }
}

/// Signs an image. Call it only on one whose proof the verifier has accepted.
pub fn sign(image: &mut Image, key: &SecretKey) {
    image.signer = key.public().to_bytes();
    image.signature = key.sign(image.certificate.bytes());
}

/// The entry for the receipt log. Its key is the image's id.
pub fn receipt(image: &Image, file: &str) -> Receipt {
    Receipt::new(id(image), Verdict::Passed, format!("llic build {file}"), "")
}

/// The SHA-256 of the certificate, which pins the whole image, whoever signed it.
pub fn id(image: &Image) -> Digest {
    Sha256::digest(image.certificate.bytes()).into()
}
