//! The Rust front end.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| canontra_fuzz::front_end(&["lib.rs"], input));
