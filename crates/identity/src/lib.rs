//! Canontra's language-neutral analyses and the nine fingerprints.
