//! `canontra repo`: the tiers of a tree and of its files.

use std::io::Write;

use canontra_repo::{Content, File, Snapshot};
use serde_json::json;

use crate::arguments::Repo;
use crate::failure::{Failure, Outcome};
use crate::output::{printable_bytes, warn, write_json};

pub fn run(arguments: &Repo, out: &mut impl Write) -> Result<Outcome, Failure> {
    rayon::ThreadPoolBuilder::new()
        .stack_size(canontra::STACK_BYTES)
        .build_global()
        .map_err(|error| Failure::Limit(format!("cannot start threads: {error}")))?;
    let snapshot = Snapshot::read(&arguments.dir)?;
    for File { path, content } in &snapshot.files {
        match content {
            Content::Unparsed(_, error) => warn(format_args!("{}:{error}", printable_bytes(path))),
            Content::Skipped(_) => warn(format_args!("{}: larger than 50 MiB, so not parsed", printable_bytes(path))),
            Content::Parsed(..) | Content::Opaque(_) | Content::Link(_) => {}
        }
    }
    let root = snapshot.root();
    let rows = snapshot.files.iter().map(|File { path, content }| match content {
        Content::Parsed(_, tiers) => (path, "parsed", tiers.f4, json!(tiers)),
        Content::Unparsed(f0, _) => (path, "unparsed", *f0, json!({"f0": f0})),
        Content::Skipped(f0) => (path, "skipped", *f0, json!({"f0": f0})),
        Content::Opaque(f0) | Content::Link(f0) => (path, "opaque", *f0, json!({"f0": f0})),
    });
    if arguments.hash {
        writeln!(out, "{root}")?;
    } else if arguments.json {
        let file = |(path, status, _, tiers): (&Vec<u8>, _, _, _)| json!({"path": String::from_utf8_lossy(path), "status": status, "fingerprints": tiers});
        write_json(out, json!({"root": root, "files": rows.map(file).collect::<Vec<_>>()}))?;
    } else {
        for (path, status, digest, _) in rows {
            writeln!(out, "{digest}  {status:<8}  {}", printable_bytes(path))?;
        }
        writeln!(out, "{root}  root")?;
    }
    Ok(Outcome::Done)
}
