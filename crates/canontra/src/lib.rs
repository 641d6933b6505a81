//! Fingerprints that see programs, not bytes.
//!
//! Canontra gives a Python, JavaScript, TypeScript, Go, Rust or LLI file nine SHA-256 digests, its *tiers*.
//! Two files with the same composite tier, `f4`, behave the same; the others say what a change touched.
//!
//! ```
//! use canontra::{Dialect, fingerprint};
//!
//! let python = Dialect::named("python").unwrap();
//! let old = fingerprint("def area(w, h): size = w*h; return size", python)?;
//! let tidied = fingerprint("def area(w, h):\n    a = w * h  # in cm²\n    return a\n", python)?;
//! let changed = fingerprint("def area(w, h): return w + h", python)?;
//!
//! assert_eq!(old.f4, tidied.f4);
//! assert_ne!(old.f4, changed.f4);
//! assert_eq!(old.f2, changed.f2); // The public API is as it was.
//! # Ok::<(), canontra::SyntaxError>(())
//! ```
//!
//! A [`Fingerprinter`] reuses its memory from file to file, and also gives a digest for each symbol.
//!
//! ```
//! use canontra::{Dialect, Fingerprinter};
//!
//! let mut fingerprinter = Fingerprinter::new();
//! let go = Dialect::for_path("cart/total.go").unwrap();
//! let file = fingerprinter.analyze("package cart\n\nfunc (c Cart) Total() int { return c.sum }\n", go)?;
//!
//! let symbols = file.symbols();
//! assert_eq!((symbols[0].name.as_str(), symbols[0].line), ("Cart.Total", 3));
//! # Ok::<(), canontra::SyntaxError>(())
//! ```

pub use canontra_engine::{
    Analyzed, Dialect, Digest, Fingerprinter, Fingerprints, IDENTITY_VERSION, Item, MOST_BYTES, STACK_BYTES, Symbol,
    SyntaxError, Tier, fingerprint,
};
