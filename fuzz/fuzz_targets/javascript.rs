//! The JavaScript and TypeScript front end.
#![no_main]

const NAMES: [&str; 6] = ["m.js", "m.ts", "m.tsx", "m.d.ts", "m.test.mjs", "m.cjs"];

libfuzzer_sys::fuzz_target!(|input: &[u8]| canontra_fuzz::front_end(&NAMES, input));
