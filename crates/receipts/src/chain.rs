//! The lines of a log or of an exported file, each tied to all before it.
//!
//! An entry is `head keeper signature payload`, where `head` hashes every earlier line and the signature covers
//! the head and the payload. So the last signature vouches for the whole chain, and a reader checks only that.

use std::path::Path;

use sha2::{Digest, Sha256};

use crate::batch::{digits, split};
use crate::{Batch, Error, Fault, Keys, PublicKey, Result, SecretKey};

const MAGIC: &str = "canontra-receipts ";
const HEADER: &str = "canontra-receipts 1";
const DOMAIN: &[u8] = b"canontra-receipts 1 link\n";
/// The payload that closes a full segment or an exported file.
const SEAL: &str = "sealed";

/// A chain, as far as it has been read or written.
#[derive(Default)]
pub(crate) struct Chain {
    head: [u8; 32],
    /// The batches that were read.
    pub batches: Vec<Batch>,
}

/// How a file of the chain ends.
#[derive(Clone, Copy, Default)]
pub(crate) struct End {
    /// The length of its whole lines. What follows them is an append that was cut off.
    pub length: usize,
    pub lines: usize,
    pub is_sealed: bool,
}

/// Which signatures a reader checks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Check {
    /// That of each file's last link.
    Last,
    /// Those of all links and batches.
    All,
}

impl Chain {
    /// Reads the next file of the chain. Its last link must have a trusted signer.
    pub fn read(&mut self, file: &Path, bytes: &[u8], keys: &Keys, check: Check) -> Result<End> {
        let refuse = |line, fault| Error::Refused { file: file.to_owned(), line, fault };
        let (mut end, mut last) = (End::default(), None);
        for stop in memchr::memchr_iter(b'\n', bytes) {
            let line = &bytes[end.length..stop];
            (end.length, end.lines) = (stop + 1, end.lines + 1);
            if end.lines == 1 {
                check_header(line).map_err(|fault| refuse(1, fault))?;
            } else {
                let link = Link::parse(line).filter(|_| !end.is_sealed).ok_or(Fault::Malformed);
                let link = link.and_then(|link| self.follow(link, check)).map_err(|fault| refuse(end.lines, fault))?;
                end.is_sealed = link.payload == SEAL;
                last = Some(link);
            }
            self.absorb(line);
        }
        match last {
            Some(link) if !link.is_genuine() => Err(refuse(end.lines, Fault::Forged)),
            Some(link) if !keys.trusted().contains(&link.keeper) => {
                Err(refuse(end.lines, Fault::Untrusted(link.keeper)))
            }
            _ if !could_be_cut_off(&bytes[end.length..], end) => {
                Err(refuse(end.lines + 1, if end.lines == 0 { Fault::NotReceipts } else { Fault::Malformed }))
            }
            _ => Ok(end),
        }
    }

    fn follow<'a>(&mut self, link: Link<'a>, check: Check) -> std::result::Result<Link<'a>, Fault> {
        if link.head != self.head {
            return Err(Fault::Broken);
        }
        let batch = (link.payload != SEAL).then(|| Batch::parse(link.payload).ok_or(Fault::Malformed)).transpose()?;
        if check == Check::All && !(link.is_genuine() && batch.iter().all(Batch::is_genuine)) {
            return Err(Fault::Forged);
        }
        self.batches.extend(batch);
        Ok(link)
    }

    /// Writes the first line of a file.
    pub fn start(&mut self, out: &mut Vec<u8>) {
        self.write(HEADER, out);
    }

    /// Writes an entry.
    pub fn add(&mut self, batch: &Batch, keeper: &SecretKey, out: &mut Vec<u8>) {
        self.link(&batch.text, keeper, out);
    }

    /// Writes the last line of a file.
    pub fn seal(&mut self, keeper: &SecretKey, out: &mut Vec<u8>) {
        self.link(SEAL, keeper, out);
    }

    fn link(&mut self, payload: &str, keeper: &SecretKey, out: &mut Vec<u8>) {
        let signature = hex::encode(keeper.sign(&message(&self.head, payload)));
        self.write(&format!("{} {} {signature} {payload}", hex::encode(self.head), keeper.public()), out);
    }

    fn write(&mut self, line: &str, out: &mut Vec<u8>) {
        self.absorb(line.as_bytes());
        out.extend_from_slice(line.as_bytes());
        out.push(b'\n');
    }

    fn absorb(&mut self, line: &[u8]) {
        self.head = Sha256::new_with_prefix(self.head).chain_update(line).finalize().into();
    }
}

fn check_header(line: &[u8]) -> std::result::Result<(), Fault> {
    match line.strip_prefix(MAGIC.as_bytes()) {
        _ if line == HEADER.as_bytes() => Ok(()),
        Some(version) if version.iter().all(u8::is_ascii_digit) => Err(Fault::Version),
        _ => Err(Fault::NotReceipts),
    }
}

/// Whether a kill could have left these bytes after the whole lines. It could not have left a whole entry with
/// something else in the place of its line end.
fn could_be_cut_off(rest: &[u8], end: End) -> bool {
    match rest.split_last() {
        None => true,
        Some(_) if end.lines == 0 => HEADER.as_bytes().starts_with(rest),
        Some((_, line)) => !end.is_sealed && !Link::parse(line).is_some_and(|link| link.is_genuine()),
    }
}

struct Link<'a> {
    head: [u8; 32],
    keeper: PublicKey,
    signature: [u8; 64],
    payload: &'a str,
}

impl<'a> Link<'a> {
    fn parse(line: &'a [u8]) -> Option<Link<'a>> {
        let (head, rest) = digits::field(str::from_utf8(line).ok()?)?;
        let (keeper, signature, payload) = split(rest)?;
        Some(Link { head, keeper, signature, payload })
    }

    fn is_genuine(&self) -> bool {
        self.keeper.has_signed(&message(&self.head, self.payload), &self.signature)
    }
}

fn message(head: &[u8; 32], payload: &str) -> Vec<u8> {
    [DOMAIN, head, payload.as_bytes()].concat()
}
