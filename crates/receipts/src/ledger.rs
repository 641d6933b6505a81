//! What a log's receipts add up to.
//!
//! A pass outlives only the failures that its signer knew of. That rule reads neither the order of the log
//! nor one machine's clock against another's, so imports may come in any order.

use std::collections::{BTreeSet, HashMap};

use crate::{Batch, Key, PublicKey, Receipt, Verdict};

/// The receipts of a log, ready for look-ups.
#[derive(Debug, Default)]
pub struct Ledger {
    batches: Vec<Batch>,
    trusted: BTreeSet<PublicKey>,
    /// For each key, the positions of the batch and of the receipt in it.
    places: HashMap<Key, Vec<(usize, usize)>>,
}

/// What is known of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// A trusted key signed a pass, and no failure has revoked it.
    Passed,
    /// It has failed, and no trusted key says that it has passed since.
    Failed,
    /// Only a key that is not trusted says that it passed.
    Untrusted(PublicKey),
    /// Nothing.
    Unknown,
}

impl Ledger {
    pub(crate) fn new(batches: Vec<Batch>, trusted: BTreeSet<PublicKey>) -> Ledger {
        let count = batches.iter().map(|batch| batch.receipts.len()).sum();
        let mut places: HashMap<Key, Vec<_>> = HashMap::with_capacity(count);
        for (outer, batch) in batches.iter().enumerate() {
            for (inner, receipt) in batch.receipts.iter().enumerate() {
                places.entry(receipt.key).or_default().push((outer, inner));
            }
        }
        Ledger { batches, trusted, places }
    }

    /// What is known of a key. Only the signature that decides it is checked.
    pub fn standing(&self, key: &Key) -> Standing {
        let failed = self.last_failure(key);
        let passes = || {
            let stands = move |receipt: &Receipt| receipt.verdict == Verdict::Passed && receipt.after >= failed;
            self.under(key).filter(move |(_, receipt)| stands(receipt)).map(|(batch, _)| batch)
        };
        if passes().any(|batch| self.trusts(batch) && batch.is_genuine()) {
            return Standing::Passed;
        }
        match passes().find(|batch| !self.trusts(batch)) {
            _ if failed > 0 => Standing::Failed,
            Some(batch) => Standing::Untrusted(batch.signer),
            None => Standing::Unknown,
        }
    }

    /// The receipts under a key, each with its batch.
    pub fn under(&self, key: &Key) -> impl Iterator<Item = (&Batch, &Receipt)> + use<'_> {
        let places = self.places.get(key).into_iter().flatten();
        places.map(|&(outer, inner)| (&self.batches[outer], &self.batches[outer].receipts[inner]))
    }

    /// Every receipt with its batch, in the log's order.
    pub fn receipts(&self) -> impl Iterator<Item = (&Batch, &Receipt)> {
        self.batches.iter().flat_map(|batch| batch.receipts.iter().map(move |receipt| (batch, receipt)))
    }

    /// Whether a batch's signer is trusted.
    pub fn trusts(&self, batch: &Batch) -> bool {
        self.trusted.contains(&batch.signer)
    }

    /// The time of a key's last failure, or 0. Anyone's counts: at worst, something is checked again.
    pub(crate) fn last_failure(&self, key: &Key) -> u64 {
        let failures = self.under(key).filter(|(_, receipt)| receipt.verdict == Verdict::Failed);
        // A failure is later than those that its signer knew of, whatever its clock said.
        failures.map(|(batch, receipt)| batch.time.max(receipt.after.saturating_add(1))).max().unwrap_or(0)
    }
}
