//! What the receipts say of each item, and the receipts that a run adds.
//!
//! The marks of a run's conditions are stored once, as a note. Each pass points to its note, so that a later miss
//! can name what changed.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use canontra_engine::Digest;
use canontra_receipts::{Batch, Key, Ledger, PublicKey, Receipt, SecretKey, Standing, Verdict};

use crate::conditions::Marks;
use crate::survey::Known;
use crate::{Fate, Item, Survey};

/// A log's receipts, as they bear on one checkout.
pub struct History<'a> {
    ledger: &'a Ledger,
    signer: &'a SecretKey,
    /// A mark of the checkout's place. It only picks the receipt that a miss is explained by.
    checkout: String,
    /// By subject, oldest first.
    passes: HashMap<&'a str, Vec<(&'a Batch, &'a Receipt)>>,
}

/// Whether an item has to run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// It has a receipt.
    Passed,
    /// Its runner's command is known to find no test in it.
    LeftOut,
    /// It has to.
    Due(Reason),
}

/// Why an item has to run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// Nothing is known of it.
    NoReceipt,
    /// What it reaches has changed since it passed, and perhaps the named conditions too.
    Code(Option<String>),
    /// Only the named conditions have.
    Conditions(String),
    /// It has failed as it is.
    Failed,
    /// Its receipt is a stranger's.
    Untrusted(PublicKey),
    /// The settings say so.
    Always,
    /// Its conditions cannot be told.
    Unknowable(String),
}

impl<'a> History<'a> {
    /// Reads a ledger for the checkout that was surveyed.
    pub fn new(ledger: &'a Ledger, signer: &'a SecretKey, survey: &Survey) -> History<'a> {
        let mut passes: HashMap<&str, Vec<_>> = HashMap::new();
        for (batch, receipt) in ledger.receipts() {
            if receipt.verdict == Verdict::Passed && ledger.trusts(batch) {
                passes.entry(&receipt.subject).or_default().push((batch, receipt));
            }
        }
        passes.values_mut().for_each(|passes| passes.sort_by_key(|(batch, _)| batch.time));
        let checkout = hex::encode(&Digest::of(survey.root.as_os_str().as_encoded_bytes()).0[..4]);
        History { ledger, signer, checkout, passes }
    }

    /// Whether an item has to run, and why.
    pub fn status(&self, item: &Item) -> Status {
        let (Some(key), Ok(conditions)) = (item.key(), &item.conditions) else {
            return Status::Due(Reason::Unknowable(item.conditions.clone().err().unwrap_or_default()));
        };
        Status::Due(match self.ledger.standing(&key) {
            _ if item.test.always => Reason::Always,
            Standing::Passed => return Status::Passed,
            Standing::Failed => Reason::Failed,
            _ if self.note(&key).is_some() => return Status::LeftOut,
            Standing::Untrusted(signer) => Reason::Untrusted(signer),
            Standing::Unknown => self.explain(item, conditions),
        })
    }

    /// Compares with the item's last pass of the same code, or else with its last pass in this checkout.
    fn explain(&self, item: &Item, conditions: &Known) -> Reason {
        let last = |field: usize, wanted: &str| {
            let mut passes = self.passes.get(&*item.subject)?.iter().rev();
            passes.find(|(_, receipt)| receipt.detail.split(' ').nth(field) == Some(wanted))
        };
        let changes = |(batch, receipt): &(&Batch, &Receipt)| {
            let note = self.note(&hex::FromHex::from_hex(receipt.detail.split(' ').nth(2)?).ok()?)?;
            let marks: Marks = serde_json::from_str(&note.detail).ok()?;
            conditions.parts.changes_since(&marks, batch.signer, self.signer)
        };
        if let Some(pass) = last(0, &reach_mark(item)) {
            return Reason::Conditions(changes(pass).unwrap_or_else(|| "a variable or the command changed".to_owned()));
        }
        last(1, &self.checkout).map_or(Reason::NoReceipt, |pass| Reason::Code(changes(pass)))
    }

    fn note(&self, key: &Key) -> Option<&'a Receipt> {
        let counts = |(batch, receipt): &(&Batch, &Receipt)| {
            receipt.verdict == Verdict::Note && self.ledger.trusts(batch) && batch.is_genuine()
        };
        self.ledger.under(key).find(counts).map(|(_, receipt)| receipt)
    }

    /// The receipts for some fates, without those that would say nothing new.
    pub fn receipts<'i>(&self, fates: impl IntoIterator<Item = (&'i Item, Fate)>) -> Vec<Receipt> {
        let (mut receipts, mut notes) = (Vec::new(), BTreeMap::new());
        for (item, fate) in fates {
            let (Some(key), Ok(conditions)) = (item.key(), &item.conditions) else { continue };
            match fate {
                Fate::Failed => receipts.push(Receipt::new(key, Verdict::Failed, &item.subject, "")),
                Fate::Passed if self.ledger.standing(&key) != Standing::Passed => {
                    let note = self.signer.keyed_hash(&[b"conditions", &conditions.digest.0[..]].concat());
                    notes.insert(note, conditions);
                    let detail = format!("{} {} {}", reach_mark(item), self.checkout, hex::encode(note));
                    receipts.push(Receipt::new(key, Verdict::Passed, &item.subject, detail));
                }
                Fate::LeftOut if self.note(&key).is_none() => {
                    receipts.push(Receipt::new(key, Verdict::Note, &item.subject, "left out"));
                }
                _ => {}
            }
        }
        for (key, conditions) in notes.into_iter().filter(|(key, _)| self.note(key).is_none()) {
            let marks = serde_json::to_string(&conditions.parts.marks(self.signer)).unwrap_or_default();
            receipts.push(Receipt::new(key, Verdict::Note, "conditions", marks));
        }
        receipts
    }
}

fn reach_mark(item: &Item) -> String {
    hex::encode(&item.reach.0[..8])
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Reason::NoReceipt => write!(f, "no receipt"),
            Reason::Code(None) => write!(f, "code or data changed"),
            Reason::Code(Some(changes)) => write!(f, "code or data changed, {changes}"),
            Reason::Conditions(changes) => write!(f, "{changes}"),
            Reason::Failed => write!(f, "failed last time"),
            Reason::Untrusted(signer) => write!(f, "the receipt's signer {signer:.12} is not trusted"),
            Reason::Always => write!(f, "`always` in canontra.toml"),
            Reason::Unknowable(cause) => write!(f, "{cause}"),
        }
    }
}
