//! `canontra repo`: the tiers of a tree and of its files.

use std::borrow::Cow;
use std::io::Write;

use canontra::{Dialect, Digest, Fingerprints};
use canontra_repo::{File, Overview, TreeTiers, Version};
use serde::Serialize;

use crate::arguments::Repo;
use crate::failure::{Failure, Outcome};
use crate::output::{QUIET, printable_bytes, write_json, write_tier};
use crate::tree;

pub fn run(arguments: &Repo, out: &mut impl Write) -> Result<Outcome, Failure> {
    let mut repo = tree::open(&arguments.dir, !arguments.no_cache)?;
    let version = arguments.rev.clone().map_or(Version::WorkTree, Version::Revision);
    if arguments.hash {
        let Overview { tiers, problems } = tree::with_progress(|progress| repo.overview(&version, progress))?;
        repo.save();
        tree::report(&problems);
        writeln!(out, "{}", tiers.f_w4)?;
        return Ok(Outcome::Done);
    }

    let snapshot = tree::with_progress(|progress| repo.read(repo.list(&version, None)?, progress))?;
    repo.save();
    tree::report_all(&snapshot.problems());
    let (tiers, is_data) = snapshot.with_graph(|graph| (snapshot.tiers_of(graph), snapshot.data_files(graph)));
    let files =
        snapshot.files.iter().zip(is_data).map(|(file, is_data)| (file, is_data && file.fingerprints().is_some()));
    if arguments.json {
        write_json(
            out,
            TreeJson {
                fingerprints: tiers,
                files: files.map(|(file, is_data)| FileJson::new(file, is_data)).collect(),
            },
        )?;
        return Ok(Outcome::Done);
    }
    for (file, is_data) in files {
        let digest = file.fingerprints().filter(|_| !is_data).map_or(file.f0, |tiers| tiers.f4);
        let status = if is_data { "data" } else { file.status() };
        writeln!(out, "{digest}  {QUIET}{status:<8}{QUIET:#}  {}", printable_bytes(file.path()))?;
    }
    writeln!(out)?;
    for ((key, name), digest) in TreeTiers::NAMES.into_iter().zip(tiers.digests()) {
        write_tier(out, key, name, digest)?;
    }
    Ok(Outcome::Done)
}

#[derive(Serialize)]
struct TreeJson<'a> {
    fingerprints: TreeTiers,
    files: Vec<FileJson<'a>>,
}

#[derive(Serialize)]
struct FileJson<'a> {
    path: Cow<'a, str>,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    language: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    data: bool,
    fingerprints: TiersJson<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<ErrorJson>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum TiersJson<'a> {
    All(&'a Fingerprints),
    Bytes { f0: Digest },
}

#[derive(Serialize)]
struct ErrorJson {
    message: String,
    line: Option<u32>,
    column: Option<u32>,
}

impl<'a> FileJson<'a> {
    fn new(file: &'a File, data: bool) -> FileJson<'a> {
        let error = file.problem().map(|problem| {
            let (line, column) = problem.place.unzip();
            ErrorJson { message: problem.message, line, column }
        });
        FileJson {
            path: String::from_utf8_lossy(file.path()),
            status: file.status(),
            language: file.dialect().map(Dialect::language),
            data,
            fingerprints: file.fingerprints().map_or(TiersJson::Bytes { f0: file.f0 }, TiersJson::All),
            error,
        }
    }
}
