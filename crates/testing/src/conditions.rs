//! All that a result depends on beside the code, as named parts, and how two runs differ in it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bstr::ByteSlice;
use canontra_engine::Digest;
use canontra_receipts::{PublicKey, SecretKey};

/// How many changed parts a reason names.
const MOST_NAMED: usize = 4;

/// The sorts of condition, in the order in which they are named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Platform,
    Interpreter,
    Command,
    Variable,
    Dependency,
    Output,
    Imported,
    Executable,
}

impl Kind {
    const ALL: [Kind; 8] = [
        Kind::Platform,
        Kind::Interpreter,
        Kind::Command,
        Kind::Variable,
        Kind::Dependency,
        Kind::Output,
        Kind::Imported,
        Kind::Executable,
    ];

    /// It starts the stored name of each part.
    fn noun(self) -> &'static str {
        match self {
            Kind::Platform => "platform",
            Kind::Interpreter => "interpreter",
            Kind::Command => "command",
            Kind::Variable => "variable",
            Kind::Dependency => "dependency",
            Kind::Output => "ignored file",
            Kind::Imported => "code that ignored files import",
            Kind::Executable => "executable bit of",
        }
    }

    fn of(name: &str) -> Option<Kind> {
        Kind::ALL.into_iter().find(|kind| name.starts_with(kind.noun()))
    }

    fn may_be_secret(self) -> bool {
        matches!(self, Kind::Command | Kind::Variable)
    }
}

/// The digest of each part's value, by its name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Conditions(BTreeMap<String, Digest>);

/// What a receipt keeps of the conditions: a short keyed hash of each part.
pub(crate) type Marks = BTreeMap<String, String>;

impl Conditions {
    /// Adds a value to a part. A part may have several, such as two copies of a package.
    pub fn add(&mut self, kind: Kind, name: &str, value: impl AsRef<[u8]>) {
        let part = self.0.entry(format!("{} {name}", kind.noun()).trim_end().to_owned()).or_default();
        *part = Digest::of(&[&part.0, value.as_ref()].concat());
    }

    pub fn digest(&self) -> Digest {
        Digest::of(self.0.iter().map(|(name, value)| format!("{name:?} {value}\n")).collect::<String>().as_bytes())
    }

    /// What may be a secret is hashed under the private key, so that a guess cannot be tested against its mark.
    pub fn marks(&self, key: &SecretKey) -> Marks {
        self.marks_by(key.public(), key)
    }

    /// The marks that a signer would have made. Those of secrets are left empty, unless the signer's key is `own`.
    fn marks_by(&self, signer: PublicKey, own: &SecretKey) -> Marks {
        let mark = |name: &str, value: &Digest| match Kind::of(name).is_some_and(Kind::may_be_secret) {
            false => hex::encode(&signer.keyed_hash(&value.0)[..8]),
            true if signer == own.public() => hex::encode(&own.keyed_hash(&value.0)[..8]),
            true => String::new(),
        };
        self.0.iter().map(|(name, value)| (name.clone(), mark(name, value))).collect()
    }

    /// Names the parts that differ from those of an earlier run, such as `variable TZ changed`.
    pub fn changes_since(&self, earlier: &Marks, signer: PublicKey, own: &SecretKey) -> Option<String> {
        let now = self.marks_by(signer, own);
        let names: BTreeSet<_> = earlier.keys().chain(now.keys()).map(|name| (Kind::of(name), name)).collect();
        let change = |(_, name): (_, &String)| match (earlier.get(name), now.get(name)) {
            (None, _) => Some(format!("{name} is new")),
            (_, None) => Some(format!("{name} is gone")),
            (Some(old), Some(new)) => (old != new && !new.is_empty()).then(|| format!("{name} changed")),
        };
        let mut changes: Vec<String> = names.into_iter().filter_map(change).collect();
        if changes.len() > MOST_NAMED + 1 {
            let others = changes.split_off(MOST_NAMED).len();
            changes.push(format!("and {others} more"));
        }
        (!changes.is_empty()).then(|| changes.join(", "))
    }
}

/// A value with the checkout's place taken out of it, so that another checkout has the same.
pub(crate) fn portable(value: &[u8], root: &Path) -> Vec<u8> {
    value.replace(root.as_os_str().as_encoded_bytes(), "\0root")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_signer_can_tell_which_variable_changed() {
        let with = |value: &str| {
            let mut conditions = Conditions::default();
            conditions.add(Kind::Variable, "TOKEN", value);
            conditions.add(Kind::Interpreter, "node", value);
            conditions
        };
        let [signer, other] = ["17", "18"].map(|digits| SecretKey::parse(&digits.repeat(32)).unwrap());
        let changes = |value, own| with(value).changes_since(&with("a").marks(&signer), signer.public(), own);
        assert_eq!(changes("b", &signer).unwrap(), "interpreter node changed, variable TOKEN changed");
        assert_eq!(changes("b", &other).unwrap(), "interpreter node changed");
        assert_eq!([changes("a", &signer), changes("a", &other)], [None, None]);
    }
}
