//! The user's own folder, and the secrets in it. What a checkout must not be able to supply is kept here.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// `$CANONTRA_HOME`, or `canontra` in the XDG state folder. A relative path is not used, as it could lie
/// inside a checkout.
pub fn user_folder() -> Option<PathBuf> {
    let absolute = |name: &str| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    // Not `home_dir`: with no `HOME` it asks the system's user database, which may open a socket.
    let home = || absolute("HOME").or_else(|| absolute("USERPROFILE"));
    let state = || absolute("XDG_STATE_HOME").or_else(|| Some(home()?.join(".local/state")));
    absolute("CANONTRA_HOME").or_else(|| Some(state()?.join("canontra")))
}

/// Reads a secret, or makes it, readable by the user alone. Runs that race to make it all get the same one.
pub fn secret(path: &Path) -> io::Result<[u8; 32]> {
    if !path.try_exists()? {
        let mut scratch = scratch_beside(path)?;
        scratch.write_all(&random()?)?;
        scratch.as_file().sync_all()?;
        match scratch.persist_noclobber(path) {
            Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => return Err(failure.error),
            _ => {}
        }
    }
    std::fs::read(path)?.try_into().map_err(|_| io::Error::new(ErrorKind::InvalidData, "a key must be 32 bytes long"))
}

/// 32 bytes from the system's generator.
pub fn random() -> io::Result<[u8; 32]> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(bytes)
}

/// Writes a file, readable by the user alone, so that no reader sees a part of it.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut scratch = scratch_beside(path)?;
    scratch.write_all(bytes)?;
    scratch.persist(path)?;
    Ok(())
}

fn scratch_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().ok_or(ErrorKind::IsADirectory)?;
    std::fs::create_dir_all(folder)?;
    tempfile::NamedTempFile::new_in(folder)
}
