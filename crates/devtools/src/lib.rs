//! Benchmarks, dumps and verifiers for people who work on Canontra.
