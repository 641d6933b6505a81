//! Fingerprints that see programs, not bytes.
