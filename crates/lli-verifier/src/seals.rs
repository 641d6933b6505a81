//! The hashes that tie an image to its certificate.

use lli_image::{Class, Image, SECTIONS, Seal};
use lli_isa::LINE_BYTES;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::Refusal;

pub(crate) fn check_program(Image { certificate, program, .. }: &Image) -> Result<(), Refusal> {
    if program.plan != certificate.plan {
        return Err(Refusal::Altered("the memory plan".to_owned()));
    }
    let mut sections = SECTIONS.iter().zip(program.sections()).zip(&certificate.sections);
    match sections.find(|((_, bytes), seal)| !fits(seal, bytes)) {
        Some(((name, _), _)) => Err(Refusal::Altered(format!("the {name} section"))),
        None => Ok(()),
    }
}

/// That the weights leave no line of their region out is for `memory` to check.
pub(crate) fn check_weights(image: &Image) -> Result<(), Refusal> {
    let weights: Vec<_> = image.program.memories(Class::Weight).collect();
    let is_whole = image.weights.len() == image.certificate.plan.weights as usize * LINE_BYTES;
    if !fits(&image.certificate.manifest, image.manifest.as_flattened()) || !is_whole {
        return Err(Refusal::Altered("the weight manifest".to_owned()));
    }
    if weights.len() != image.manifest.len() {
        return Err(Refusal::Tables("the manifest does not list each weight once".to_owned()));
    }
    let altered = weights.par_iter().zip(&image.manifest).with_max_len(1).find_first(|((memory, shape), digest)| {
        let start = memory.line as usize * LINE_BYTES;
        let lines = image.weights.get(start..start + shape.lines() as usize * LINE_BYTES);
        lines.is_none_or(|lines| Sha256::digest(lines)[..] != digest[..])
    });
    match altered {
        Some(((memory, _), _)) => Err(Refusal::Altered(format!("the weight `{}`", image.program.name(memory.name)))),
        None => Ok(()),
    }
}

fn fits(seal: &Seal, bytes: &[u8]) -> bool {
    seal.length as usize == bytes.len() && Sha256::digest(bytes)[..] == seal.digest
}
