//! Receipts, and the signed batches that they travel in.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::keys::Signature;
use crate::{PublicKey, SecretKey};

const DOMAIN: &str = "canontra-receipts 1 batch\n";

/// A digest of all that a verdict depends on.
pub type Key = [u8; 32];

/// What a receipt says of its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It passed.
    Passed,
    /// It failed, which revokes its passes.
    Failed,
    /// Nothing: the receipt only stores a detail that others share.
    Note,
}

/// A verdict on whatever has a key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    /// What it is looked up by.
    #[serde(with = "digits")]
    pub key: Key,
    /// What it says.
    pub verdict: Verdict,
    /// What it is about, for people.
    pub subject: String,
    /// Whatever else its writer wants to keep.
    pub detail: String,
    /// The time of the last failure under this key that its signer knew of, or 0.
    pub(crate) after: u64,
}

impl Receipt {
    /// A receipt that is yet to be signed.
    pub fn new(key: Key, verdict: Verdict, subject: impl Into<String>, detail: impl Into<String>) -> Receipt {
        Receipt { key, verdict, subject: subject.into(), detail: detail.into(), after: 0 }
    }
}

#[derive(Serialize, Deserialize)]
struct Body {
    time: u64,
    receipts: Vec<Receipt>,
}

/// Receipts that were signed together.
#[derive(Debug)]
pub struct Batch {
    /// Who is said to have signed it.
    pub signer: PublicKey,
    /// When, in milliseconds since 1970.
    pub time: u64,
    /// Its receipts.
    pub receipts: Vec<Receipt>,
    /// It also serves as the batch's identity, since Ed25519 is deterministic.
    pub(crate) signature: Signature,
    /// The signer, the signature and the body, as they are stored.
    pub(crate) text: String,
    is_genuine: OnceLock<bool>,
}

impl Batch {
    pub(crate) fn sign(key: &SecretKey, time: u64, receipts: Vec<Receipt>) -> Batch {
        let body = Body { time, receipts };
        let json = serde_json::to_string(&body).expect("a body holds only strings and integers");
        let (signer, signature) = (key.public(), key.sign(&message(&json)));
        let text = format!("{signer} {} {json}", hex::encode(signature));
        Batch { signer, time, receipts: body.receipts, signature, text, is_genuine: true.into() }
    }

    pub(crate) fn parse(text: &str) -> Option<Batch> {
        let (signer, signature, json) = split(text)?;
        let Body { time, receipts } = serde_json::from_str(json).ok()?;
        Some(Batch { signer, time, receipts, signature, text: text.to_owned(), is_genuine: OnceLock::new() })
    }

    /// How many of its receipts say that something passed or failed.
    pub(crate) fn verdicts(&self) -> usize {
        self.receipts.iter().filter(|receipt| receipt.verdict != Verdict::Note).count()
    }

    /// Whether its signature fits. That is slow to find out, so it waits until it is asked.
    pub fn is_genuine(&self) -> bool {
        let verify = |(signer, signature, json): (PublicKey, _, _)| signer.has_signed(&message(json), &signature);
        *self.is_genuine.get_or_init(|| split(&self.text).is_some_and(verify))
    }
}

fn message(json: &str) -> Vec<u8> {
    [DOMAIN, json].concat().into_bytes()
}

/// Splits `key signature rest`.
pub(crate) fn split(text: &str) -> Option<(PublicKey, Signature, &str)> {
    let (key, rest) = digits::field(text)?;
    let (signature, rest) = digits::field(rest)?;
    Some((PublicKey(key), signature, rest))
}

/// Lower-case hex only, so that a value has one spelling and every edit shows.
pub(crate) mod digits {
    pub use hex::serialize;
    use serde::{Deserialize, Deserializer, de::Error};

    const INVALID: u8 = 0xFF;
    const VALUES: [u8; 256] = {
        let (mut values, mut value) = ([INVALID; 256], 0);
        while value < 16 {
            values[b"0123456789abcdef"[value] as usize] = value as u8;
            value += 1;
        }
        values
    };

    /// The bytes that a text starts with, and what follows the space after them.
    pub fn field<const N: usize>(text: &str) -> Option<([u8; N], &str)> {
        let (digits, rest) = text.split_at_checked(2 * N)?;
        Some((decode(digits)?, rest.strip_prefix(' ')?))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<[u8; 32], D::Error> {
        decode(Deserialize::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("not a key"))
    }

    fn decode<const N: usize>(digits: &str) -> Option<[u8; N]> {
        let value = |place: usize| VALUES[digits.as_bytes()[place] as usize];
        let is_valid = digits.len() == 2 * N && (0..2 * N).all(|place| value(place) != INVALID);
        is_valid.then(|| std::array::from_fn(|place| value(2 * place) << 4 | value(2 * place + 1)))
    }
}
