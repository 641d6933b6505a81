//! `canontra key`: a key for another tool's cache.

use std::io::Write;
use std::path::PathBuf;
use std::time::SystemTime;

use canontra_repo::Version;

use crate::failure::{Failure, Outcome};
use crate::output::printable_path;
use crate::tree;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Files or folders
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Count each file by its bytes, for a linter or a formatter
    #[arg(long)]
    exact: bool,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<Outcome, Failure> {
    let key = std::panic::catch_unwind(|| key(arguments));
    let key = key.unwrap_or_else(|_| Err(Failure::Limit("Canontra failed, which is a bug".to_owned())));
    match &key {
        Ok(key) => writeln!(out, "{key}")?,
        // Some callers ignore the exit code, and would take the same silence twice for a hit.
        Err(_) => {
            let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
            writeln!(out, "failed-{}-{}", now.as_nanos(), std::process::id())?;
            out.flush()?;
        }
    }
    key.map(|_| Outcome::Done)
}

fn key(arguments: &Arguments) -> Result<canontra::Digest, Failure> {
    let mut repo = tree::open_enclosing(!arguments.no_cache)?;
    let snapshot = tree::read(&mut repo, &Version::WorkTree, None)?;
    let mut files = Vec::new();
    for path in &arguments.paths {
        let location = path.canonicalize().map_err(Failure::reading(path))?;
        let wanted = canontra_repo::composed(&repo.path_of(&location).unwrap_or_default());
        let is_inside =
            |listed: &[u8]| location == repo.root() || (!wanted.is_empty() && tree::is_within(listed, &wanted));
        let before = files.len();
        files.extend((0..).zip(&snapshot.files).filter(|(_, file)| is_inside(file.path())).map(|(id, _)| id));
        if files.len() == before {
            let path = printable_path(path);
            return Err(Failure::Usage(format!("{path} matches no file of the tree: it is empty, ignored or outside")));
        }
    }
    Ok(canontra_reach::key(&snapshot, &files, arguments.exact))
}
