//! Whoever runs a command.

use std::path::PathBuf;

use crate::{Error, Keys, Log, Result};

/// The user's own folder and keys.
#[derive(Debug)]
pub struct User {
    /// Their folder.
    pub folder: PathBuf,
    /// Their keys, with those that the environment gives.
    pub keys: Keys,
}

impl User {
    /// Finds their folder, and reads or makes their keys.
    pub fn load() -> Result<User> {
        let folder = canontra_home::user_folder().ok_or(Error::Homeless)?;
        Ok(User { keys: Keys::of_user(&folder)?, folder })
    }

    /// Their log.
    pub fn log(&self) -> Log<'_> {
        Log::of_user(&self.folder, &self.keys)
    }
}
