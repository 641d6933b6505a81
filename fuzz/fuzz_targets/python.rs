//! The Python front end.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| canontra_fuzz::front_end(&["m.py", "test_m.py", "m.pyi"], input));
