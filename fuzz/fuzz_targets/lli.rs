//! LLI source, through all tiers and all stages. What the compiler accepts, the verifier must.

#![no_main]

use canontra_engine::{Dialect, fingerprint};
use lli_compiler::certify;
use lli_image::{Lines, NONE};

// The seeds.
const _: &[&str] = &[
    include_str!("../../crates/canontra/tests/pinned/total.lli"),
    include_str!("../../examples/lli/attention.lli"),
    include_str!("../../examples/lli/digest.lli"),
    include_str!("../../examples/lli/layer.lli"),
    include_str!("../../examples/lli/primes.lli"),
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let dialect = Dialect::named("lli").unwrap();
    let is_read = fingerprint(bytes, dialect).is_ok();
    let Ok(text) = dialect.decode(bytes) else { return };
    let Ok(program) = lli_compiler::compile(&text) else { return };
    assert!(is_read);
    if program.plan.entry != NONE && program.plan.weights < 1 << 10 {
        let (seals, weights) = (certify::seals(&program), Lines::zeroed(program.plan.weights).unwrap());
        lli_verifier::check(&certify::certify(program, seals, (0, [0; 32]), weights)).unwrap();
    }
});
