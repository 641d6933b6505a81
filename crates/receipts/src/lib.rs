//! Signed receipts in a hash-chained, write-once log.
//!
//! A [`Receipt`] says that whatever has a certain key passed or failed. What the key stands for is the
//! caller's business. Receipts are signed in batches, and a batch keeps its signature from log to log. A
//! [`Log`] chains batches, and its keeper signs each link, so nobody else can edit, reorder or drop one.
//! `docs/receipts.md` gives the format.
//!
//! ```
//! use canontra_receipts::{Keys, Log, Receipt, Standing, Verdict};
//!
//! let folder = tempfile::tempdir()?;
//! let keys = Keys::in_folder(folder.path())?;
//! let log = Log::at(folder.path().join("receipts"), &keys);
//! log.record(vec![Receipt::new([7; 32], Verdict::Passed, "a proof", "")])?;
//!
//! let ledger = log.read()?;
//! assert_eq!(ledger.standing(&[7; 32]), Standing::Passed);
//! assert_eq!(ledger.standing(&[8; 32]), Standing::Unknown);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod chain;
mod error;
mod keys;
mod ledger;
mod log;
mod user;

pub use batch::{Batch, Key, Receipt, Verdict};
pub use error::{Error, Fault, Result};
pub use keys::{Keys, PublicKey, SIGNING_KEY_VARIABLE, SecretKey, Signature, TRUST_VARIABLE};
pub use ledger::{Ledger, Standing};
pub use log::{Imported, Log, SEGMENT_BYTES};
pub use user::User;
