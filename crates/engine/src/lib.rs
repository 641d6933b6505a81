//! Source in, fingerprints out: Canontra's front ends joined to its analyses.
