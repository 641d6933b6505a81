//! Who signs, and whose signatures count.

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use ed25519_dalek::{Signer, SigningKey, VerifyingKey};
use hex::FromHex;
use hmac::{Hmac, Mac};
use sha2::Sha256;

use crate::{Error, Result};

/// The variable that may hold the private key that signs receipts.
pub const SIGNING_KEY_VARIABLE: &str = "CANONTRA_SIGNING_KEY";
/// The variable that may hold more public keys to trust.
pub const TRUST_VARIABLE: &str = "CANONTRA_TRUSTED_KEYS";

const KEY_FILE: &str = "signing.key";
const TRUST_FILE: &str = "trusted-keys";

/// An Ed25519 signature.
pub type Signature = [u8; 64];

/// A user's keys, and the keys that they trust.
#[derive(Debug)]
pub struct Keys {
    trust_file: PathBuf,
    own: SecretKey,
    given: Option<SecretKey>,
    trusted: BTreeSet<PublicKey>,
}

impl Keys {
    /// The keys in a folder, with those that the environment gives. An empty variable counts as unset, since
    /// that is how CI systems withhold a secret.
    pub fn of_user(folder: &Path) -> Result<Keys> {
        let variable = |name| std::env::var_os(name).unwrap_or_default().to_string_lossy().trim().to_owned();
        let mut keys = Keys::in_folder(folder)?;
        keys.trusted.extend(parse_list(&variable(TRUST_VARIABLE), TRUST_VARIABLE)?);
        let given = variable(SIGNING_KEY_VARIABLE);
        if given.is_empty() {
            return Ok(keys);
        }
        Ok(keys.signing_with(SecretKey::parse(&given).ok_or(Error::BadKey(SIGNING_KEY_VARIABLE.to_owned()))?))
    }

    /// The keys in a folder. Its private key is made on first use.
    pub fn in_folder(folder: &Path) -> Result<Keys> {
        let (key_file, trust_file) = (folder.join(KEY_FILE), folder.join(TRUST_FILE));
        let own = SecretKey(canontra_home::secret(&key_file).map_err(Error::at(&key_file))?.into());
        let trusted = parse_list(&read_if_there(&trust_file)?, &trust_file.to_string_lossy())?;
        Ok(Keys { trust_file, own, given: None, trusted })
    }

    /// Signs receipts and exports with another key than the folder's, and trusts it.
    pub fn signing_with(self, key: SecretKey) -> Keys {
        Keys { given: Some(key), ..self }
    }

    /// The key that signs receipts and exports.
    pub fn signer(&self) -> &SecretKey {
        self.given.as_ref().unwrap_or(&self.own)
    }

    /// The key that signs the links of the user's log. It is always the folder's, so that the log stays
    /// readable when a given key comes and goes.
    pub(crate) fn keeper(&self) -> &SecretKey {
        &self.own
    }

    /// Every key whose receipts count.
    pub fn trusted(&self) -> BTreeSet<PublicKey> {
        self.trusted.iter().copied().chain([self.own.public(), self.signer().public()]).collect()
    }

    /// Adds a key to the folder's list, or takes it off. The list's other lines stay as they are.
    pub fn set_trust(&mut self, key: PublicKey, is_trusted: bool) -> Result<()> {
        let (text, digits) = (read_if_there(&self.trust_file)?, key.to_string());
        let is_its_line = |line: &str| without_comment(line).trim().eq_ignore_ascii_case(&digits);
        let mut lines: Vec<&str> = text.lines().filter(|line| is_trusted || !is_its_line(line)).collect();
        if is_trusted && !text.lines().any(is_its_line) {
            lines.push(&digits);
        }
        let text = lines.join("\n") + "\n";
        canontra_home::replace(&self.trust_file, text.as_bytes()).map_err(Error::at(&self.trust_file))?;
        self.trusted.remove(&key);
        self.trusted.extend(parse_list(&text, &self.trust_file.to_string_lossy())?);
        Ok(())
    }
}

fn read_if_there(path: &Path) -> Result<String> {
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        read => read.map_err(Error::at(path)),
    }
}

fn parse_list(text: &str, place: &str) -> Result<BTreeSet<PublicKey>> {
    let words = text.lines().flat_map(|line| without_comment(line).split([',', ' ', '\t']));
    words
        .filter(|word| !word.is_empty())
        .map(|word| PublicKey::parse(word).ok_or_else(|| Error::BadKey(place.to_owned())))
        .collect()
}

fn without_comment(line: &str) -> &str {
    line.split_once('#').map_or(line, |(before, _)| before)
}

/// An Ed25519 private key.
#[derive(Debug)]
pub struct SecretKey(SigningKey);

impl SecretKey {
    /// A new key, from the system's generator.
    pub fn generate() -> io::Result<SecretKey> {
        Ok(SecretKey(canontra_home::random()?.into()))
    }

    /// Reads 64 hex digits.
    pub fn parse(digits: &str) -> Option<SecretKey> {
        <[u8; 32]>::from_hex(digits).ok().map(|seed| SecretKey(seed.into()))
    }

    /// The secret itself, in hex.
    pub fn reveal(&self) -> String {
        hex::encode(self.0.as_bytes())
    }

    /// Its public half.
    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key().to_bytes())
    }

    /// A hash that only the holder of this key can compute, so that it gives away no guessable value.
    pub fn keyed_hash(&self, value: &[u8]) -> [u8; 32] {
        keyed_hash(self.0.as_bytes(), value)
    }

    /// Signs a message. Each kind of message must start in its own way, so that none can pass for another.
    pub fn sign(&self, message: &[u8]) -> Signature {
        self.0.sign(message).to_bytes()
    }
}

/// An Ed25519 public key. It prints as 64 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PublicKey(pub(crate) [u8; 32]);

impl PublicKey {
    /// Reads 64 hex digits, if they are a key.
    pub fn parse(digits: &str) -> Option<PublicKey> {
        PublicKey::from_bytes(<[u8; 32]>::from_hex(digits).ok()?)
    }

    /// The key that some bytes are, if they are one.
    pub fn from_bytes(bytes: [u8; 32]) -> Option<PublicKey> {
        let key = VerifyingKey::from_bytes(&bytes).ok()?;
        (!key.is_weak()).then(|| PublicKey(key.to_bytes()))
    }

    /// Its bytes.
    pub fn to_bytes(self) -> [u8; 32] {
        self.0
    }

    /// A hash that differs from signer to signer, and that anyone can compute.
    pub fn keyed_hash(&self, value: &[u8]) -> [u8; 32] {
        keyed_hash(&self.0, value)
    }

    /// Whether a signature is this key's, on a message.
    pub fn has_signed(&self, message: &[u8], signature: &Signature) -> bool {
        VerifyingKey::from_bytes(&self.0).and_then(|key| key.verify_strict(message, &signature.into())).is_ok()
    }
}

impl std::str::FromStr for PublicKey {
    type Err = &'static str;

    fn from_str(digits: &str) -> std::result::Result<PublicKey, &'static str> {
        PublicKey::parse(digits).ok_or("expected an Ed25519 public key, as 64 hex digits")
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

fn keyed_hash(key: &[u8], value: &[u8]) -> [u8; 32] {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(value).finalize().into_bytes().into()
}
