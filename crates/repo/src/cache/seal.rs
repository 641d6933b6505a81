//! The keyed tag that makes a cache the user's own.
//!
//! The key lives in the user's own folder, so a cache that came with a checkout cannot have the right
//! tags. The build is mixed into it, so neither can one that another build of Canontra wrote.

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
        let key = canontra_home::secret(&canontra_home::user_folder()?.join("cache.key")).ok()?;
        Seal::new(&postcard::to_stdvec(&(key, build)).ok()?)
    }

    pub fn new(key: &[u8]) -> Option<Seal> {
        Hmac::new_from_slice(key).ok().map(Seal)
    }

    pub fn tag(&self, parts: [&[u8]; 3]) -> [u8; TAG_BYTES] {
        let full = parts.into_iter().fold(self.0.clone(), Mac::chain_update).finalize().into_bytes();
        std::array::from_fn(|place| full[place])
    }
}
