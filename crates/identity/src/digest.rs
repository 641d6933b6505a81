//! Digests, and the nine of them that a file has.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest as _, Sha256};

/// A SHA-256 digest. It is lower-case hex in print and in formats for people, such as JSON.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    /// The SHA-256 of some bytes.
    pub fn of(bytes: &[u8]) -> Digest {
        Digest(Sha256::digest(bytes).into())
    }

    /// Makes this the digest of a sequence with one more item.
    pub(crate) fn absorb(&mut self, item: &[u8]) {
        self.0 = Sha256::new_with_prefix(self.0).chain_update(item).finalize().into();
    }

    /// Makes this the digest of a set with one more item. It is no defence against chosen items, so no tier uses it.
    pub(crate) fn include(&mut self, item: Digest) {
        self.0 = std::array::from_fn(|place| self.0[place].wrapping_add(item.0[place]));
    }

    /// The SHA-256 of all that a reader gives.
    pub fn of_reader(mut reader: impl std::io::Read) -> std::io::Result<Digest> {
        let mut hasher = Sha256::new();
        std::io::copy(&mut reader, &mut hasher)?;
        Ok(Digest(hasher.finalize().into()))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = [0; 64];
        hex::encode_to_slice(self.0, &mut digits).map_err(|_| fmt::Error)?;
        f.pad(str::from_utf8(&digits).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { serializer.collect_str(self) } else { serializer.serialize_bytes(&self.0) }
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Digest, D::Error> {
        if deserializer.is_human_readable() {
            return hex::deserialize(deserializer).map(Digest);
        }
        <&[u8]>::deserialize(deserializer)?.try_into().map(Digest).map_err(serde::de::Error::custom)
    }
}

/// The nine tiers of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprints {
    /// Source: the raw bytes.
    pub f0: Digest,
    /// Structure: the whole normalized tree.
    pub f1: Digest,
    /// Declarations: the public API as it is written.
    pub f2: Digest,
    /// Dependencies: the set of imports.
    pub f3: Digest,
    /// The call graph.
    pub f_cg: Digest,
    /// Control flow.
    pub f_cf: Digest,
    /// Data flow.
    pub f_df: Digest,
    /// The type contract: the public API's structural types.
    pub f_t: Digest,
    /// The composite of all but the source. Equal F4 means equal behaviour.
    pub f4: Digest,
}

impl Fingerprints {
    /// The digest of one tier.
    pub fn get(&self, tier: Tier) -> Digest {
        let Fingerprints { f0, f1, f2, f3, f_cg, f_cf, f_df, f_t, f4 } = *self;
        [f0, f1, f2, f3, f_cg, f_cf, f_df, f_t, f4][tier as usize]
    }
}

/// One of a file's nine tiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// F0.
    Source,
    /// F1.
    Structure,
    /// F2.
    Declarations,
    /// F3.
    Dependencies,
    /// F_CG.
    CallGraph,
    /// F_CF.
    ControlFlow,
    /// F_DF.
    DataFlow,
    /// F_T.
    TypeContract,
    /// F4.
    Composite,
}

impl Tier {
    /// Every tier, in the order of output.
    pub const ALL: [Tier; 9] = [
        Tier::Source,
        Tier::Structure,
        Tier::Declarations,
        Tier::Dependencies,
        Tier::CallGraph,
        Tier::ControlFlow,
        Tier::DataFlow,
        Tier::TypeContract,
        Tier::Composite,
    ];

    /// The key in JSON and on the command line, such as `f_cg`.
    pub fn key(self) -> &'static str {
        self.words().0
    }

    /// The name, such as `call graph`.
    pub fn name(self) -> &'static str {
        self.words().1
    }

    /// The tier with this key.
    pub fn from_key(key: &str) -> Option<Tier> {
        Tier::ALL.into_iter().find(|tier| tier.key().eq_ignore_ascii_case(key))
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Tier::Source => ("f0", "source"),
            Tier::Structure => ("f1", "structure"),
            Tier::Declarations => ("f2", "declarations"),
            Tier::Dependencies => ("f3", "dependencies"),
            Tier::CallGraph => ("f_cg", "call graph"),
            Tier::ControlFlow => ("f_cf", "control flow"),
            Tier::DataFlow => ("f_df", "data flow"),
            Tier::TypeContract => ("f_t", "type contract"),
            Tier::Composite => ("f4", "composite"),
        }
    }
}
