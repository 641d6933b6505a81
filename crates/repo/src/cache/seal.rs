//! The keyed tag that makes a cache the user's own.
//!
//! The key lives in the user's own folder, so a cache that came with a checkout cannot have the right
//! tags. The build is mixed into it, so neither can one that another build of Canontra wrote.

use std::io::Write;
use std::path::PathBuf;

use canontra_engine::IDENTITY_VERSION;
use hmac::{Hmac, Mac};
use sha2::Sha256;

pub(super) const TAG_BYTES: usize = 16;

#[derive(Debug)]
pub(super) struct Seal(Hmac<Sha256>);

impl Seal {
    pub fn of_user() -> Option<Seal> {
        let program = std::env::current_exe().ok()?.metadata().ok()?;
        let build = (env!("CARGO_PKG_VERSION"), IDENTITY_VERSION, program.len(), program.modified().ok()?);
        Seal::new(&postcard::to_stdvec(&(user_key()?, build)).ok()?)
    }

    pub fn new(key: &[u8]) -> Option<Seal> {
        Hmac::new_from_slice(key).ok().map(Seal)
    }

    pub fn tag(&self, parts: [&[u8]; 3]) -> [u8; TAG_BYTES] {
        let full = parts.into_iter().fold(self.0.clone(), Mac::chain_update).finalize().into_bytes();
        std::array::from_fn(|place| full[place])
    }
}

/// The user's own folder: `$CANONTRA_HOME`, or `canontra` in the XDG state folder. A relative path is not
/// used, as it could lie inside a checkout.
fn user_folder() -> Option<PathBuf> {
    let absolute = |name: &str| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let state = || absolute("XDG_STATE_HOME").or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    absolute("CANONTRA_HOME").or_else(|| Some(state()?.join("canontra"))).filter(|path| path.is_absolute())
}

/// Reads the key, or makes it, readable by the user alone.
fn user_key() -> Option<[u8; 32]> {
    let folder = user_folder()?;
    let path = folder.join("cache.key");
    let read = || std::fs::read(&path).ok()?.try_into().ok();
    read().or_else(|| {
        let mut key = [0; 32];
        getrandom::fill(&mut key).ok()?;
        std::fs::create_dir_all(&folder).ok()?;
        let mut scratch = tempfile::NamedTempFile::new_in(&folder).ok()?;
        scratch.write_all(&key).ok()?;
        // If two runs race, the loser's cache is a miss once.
        scratch.persist(&path).ok().map(|_| key)
    })
}
