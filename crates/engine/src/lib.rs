//! Source in, fingerprints out: Canontra's front ends joined to its analyses.

mod causes;
mod dialect;

use canontra_identity::Analysis;

pub use canontra_identity::{Digest, Fingerprints, IDENTITY_VERSION, Symbol, Tier};
pub use canontra_ir::{Item, SyntaxError};
pub use dialect::Dialect;

/// The largest file that is parsed, in bytes: 50 MiB.
pub const MOST_BYTES: u64 = 50 << 20;

/// The stack that the most deeply nested code needs. A thread's stack takes memory only as far as it is used.
pub const STACK_BYTES: usize = if cfg!(debug_assertions) { 384 << 20 } else { 128 << 20 };

/// Computes the nine tiers of one file, on a thread with enough stack for any code. For many files, a
/// [`Fingerprinter`] is faster.
pub fn fingerprint(source: impl AsRef<[u8]>, dialect: Dialect) -> Result<Fingerprints, SyntaxError> {
    let source = source.as_ref();
    let work = || Ok(Fingerprinter::new().analyze(source, dialect)?.fingerprints);
    std::thread::scope(|scope| match std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work) {
        Ok(worker) => worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        // There may be no threads, as in WebAssembly.
        Err(_) => work(),
    })
}

/// Fingerprints one file at a time, and reuses its memory. Give each thread its own, and for code from
/// strangers a stack of [`STACK_BYTES`].
#[derive(Debug, Default)]
pub struct Fingerprinter {
    analysis: Analysis,
}

impl Fingerprinter {
    /// A fingerprinter that holds no memory yet.
    pub fn new() -> Fingerprinter {
        Fingerprinter::default()
    }

    /// Analyses a file, given as the bytes that are stored: a byte-order mark, CRLF and Python's coding
    /// line are understood.
    pub fn analyze(&mut self, source: impl AsRef<[u8]>, dialect: Dialect) -> Result<Analyzed<'_>, SyntaxError> {
        let source = source.as_ref();
        if source.len() as u64 > MOST_BYTES {
            return Err(SyntaxError::at("", 0, "the file is larger than 50 MiB"));
        }
        let fingerprints = self.analysis.run(dialect.0, source).map_err(|error| causes::explain(error, source))?;
        Ok(Analyzed { fingerprints, analysis: &self.analysis })
    }

    /// The tree and graphs of the file that was analysed last, for Canontra's own crates.
    #[doc(hidden)]
    pub fn into_analysis(self) -> Analysis {
        self.analysis
    }
}

/// What is known of the file that was analysed last.
#[derive(Clone, Copy, Debug)]
pub struct Analyzed<'a> {
    /// Its nine tiers.
    pub fingerprints: Fingerprints,
    analysis: &'a Analysis,
}

impl<'a> Analyzed<'a> {
    /// Its top-level symbols and methods, in source order.
    pub fn symbols(&self) -> Vec<Symbol> {
        self.analysis.symbols()
    }

    /// Its tree and graphs, for Canontra's own crates. These change between releases.
    #[doc(hidden)]
    pub fn analysis(&self) -> &'a Analysis {
        self.analysis
    }
}
