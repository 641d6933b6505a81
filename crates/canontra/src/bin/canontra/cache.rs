//! `canontra cache`: inspects and tidies a tree's cache.

use std::io::Write;

use canontra_repo::Version;
use canontra_repo::cache::{self, Health};
use serde_json::json;

use crate::arguments::{Cache, CacheAction};
use crate::failure::{Failure, Outcome};
use crate::output::{printable_path, write_json};
use crate::tree;

pub fn run(Cache { action, dir, json }: &Cache, out: &mut impl Write) -> Result<Outcome, Failure> {
    let mut repo = tree::open(dir, true)?;
    let mut agrees = None;
    match action {
        CacheAction::Info => {}
        CacheAction::Clean => cache::clean(repo.root()).map_err(Failure::reading(&dir.join(cache::FOLDER)))?,
        CacheAction::Prune => tree::with_progress(|progress| repo.prune_cache(progress))?,
        CacheAction::Verify => {
            let answer = |repo: &canontra_repo::Repo| {
                tree::with_progress(|progress| repo.overview(&Version::WorkTree, progress))
            };
            agrees = Some(answer(&repo)? == answer(&tree::open(dir, false)?)?);
        }
    }
    let path = repo.cache().map(cache::Cache::path);
    let health @ Health { bytes, records, pages, damaged, foreign } =
        repo.cache().map(cache::Cache::health).unwrap_or_default();
    if *json {
        let path = path.as_ref().map(|path| path.to_string_lossy());
        write_json(out, json!({"path": path, "health": health, "agrees": agrees}))?;
    } else if let Some(path) = path.filter(|_| bytes > 0) {
        writeln!(out, "{}: {bytes} bytes, {records} records in {pages} pages", printable_path(&path))?;
        if damaged > 0 {
            writeln!(out, "{damaged} damaged; their records will be computed again")?;
        }
        if foreign > 0 {
            writeln!(out, "{foreign} pages are from another user or another build, and are ignored")?;
        }
        match agrees {
            Some(true) => writeln!(out, "the cached answer equals a fresh one")?,
            Some(false) => writeln!(out, "the cached answer differs from a fresh one; run `canontra cache clean`")?,
            None => {}
        }
    } else {
        writeln!(out, "no cache")?;
    }
    Ok(if agrees.is_some_and(|agrees| !agrees || damaged + foreign > 0) { Outcome::Changed } else { Outcome::Done })
}
