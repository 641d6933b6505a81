//! LLI images. Each is sealed and signed anew, so that a change gets past the hashes, to the verifier and the machine.

#![no_main]

use std::ops::ControlFlow;
use std::sync::LazyLock;

use canontra_receipts::SecretKey;
use lli_compiler::certify;
use lli_image::Image;
use lli_machine::Machine;

// The seed.
const _: &[u8] = include_bytes!("../../crates/llic/tests/version-1.image");

static KEY: LazyLock<SecretKey> = LazyLock::new(|| SecretKey::generate().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(mut image) = Image::read(bytes, bytes.len() as u64) else { return };
    image.certificate.sections = certify::seals(&image.program);
    if lli_verifier::check(&image).is_err() || image.program.plan.cache.max(image.program.plan.activations) > 1 << 12 {
        return;
    }
    let mut image = certify::certify(image.program, image.certificate.sections, (0, [0; 32]), image.weights);
    certify::sign(&mut image, &KEY);
    let verified = lli_verifier::verify(image, [KEY.public()].into()).unwrap();
    // A trap is as good as an end.
    let _ = Machine::load(&verified).unwrap().run(200, &mut |_| ControlFlow::Continue(()));
});
