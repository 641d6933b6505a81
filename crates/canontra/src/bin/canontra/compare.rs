//! `canontra compare`: two files or two folders, tier by tier.

use std::io::Write;
use std::path::Path;

use canontra::{Dialect, Digest, Fingerprinter, Tier};
use canontra_repo::{TreeTiers, Version};
use serde_json::{Map, Value, json};

use crate::arguments::Compare;
use crate::failure::{Failure, Outcome};
use crate::input::Input;
use crate::output::{BAD, GOOD, printable_path, write_json, write_tier};
use crate::tree;

/// One tier of both sides.
struct Row {
    key: &'static str,
    name: &'static str,
    digests: [Digest; 2],
}

impl Row {
    fn is_same(&self) -> bool {
        self.digests[0] == self.digests[1]
    }
}

pub fn run(arguments: &Compare, out: &mut impl Write) -> Result<Outcome, Failure> {
    let Compare { a, b, json, tier, language } = arguments;
    let rows = if a.is_dir() || b.is_dir() { folders(a, b)? } else { files(a, b, *language)? };
    // The composite tier comes last.
    let deciding = rows.iter().rfind(|row| tier.as_ref().is_none_or(|key| key.eq_ignore_ascii_case(row.key)));
    let deciding = deciding.ok_or_else(|| {
        let keys: Vec<_> = rows.iter().map(|row| row.key).collect();
        Failure::Usage(format!(
            "the tiers of {} are {}",
            if a.is_dir() { "a folder" } else { "a file" },
            keys.join(", ")
        ))
    })?;
    if *json {
        let changed: Vec<_> = rows.iter().filter(|row| !row.is_same()).map(|row| row.key).collect();
        let side = |path: &Path, side: usize| {
            let tiers: Map<String, Value> =
                rows.iter().map(|row| (row.key.to_owned(), json!(row.digests[side]))).collect();
            json!({"path": path.to_string_lossy(), "fingerprints": tiers})
        };
        let same = deciding.is_same();
        write_json(
            out,
            json!({"same": same, "tier": deciding.key, "changed": changed, "a": side(a, 0), "b": side(b, 1)}),
        )?;
    } else {
        for row in rows.iter().filter(|row| tier.is_none() || row.key == deciding.key) {
            let (style, word) = if row.is_same() { (GOOD, "same") } else { (BAD, "changed") };
            write_tier(out, row.key, row.name, format_args!("{style}{word}{style:#}"))?;
        }
    }
    Ok(if deciding.is_same() { Outcome::Done } else { Outcome::Changed })
}

fn files(a: &Path, b: &Path, language: Option<Dialect>) -> Result<Vec<Row>, Failure> {
    let mut fingerprinter = Fingerprinter::new();
    // A side with no extension, such as a pipe, is in the language of the other.
    let mut side = |path: &Path, other: &Path| {
        let dialect = language.or_else(|| Dialect::for_path(path)).or_else(|| Dialect::for_path(other));
        Ok::<_, Failure>(Input::read(path, dialect)?.analyze(&mut fingerprinter)?.fingerprints)
    };
    let sides = [side(a, b)?, side(b, a)?];
    Ok(Tier::ALL
        .map(|tier| Row { key: tier.key(), name: tier.name(), digests: sides.map(|side| side.get(tier)) })
        .into())
}

/// Both are read under the first one's settings, so that a change cannot exclude itself.
fn folders(a: &Path, b: &Path) -> Result<Vec<Row>, Failure> {
    if let Some(file) = [a, b].into_iter().find(|path| path.is_file()) {
        return Err(Failure::Usage(format!("{} is a file; give two files or two folders", printable_path(file))));
    }
    let old = tree::read(&mut tree::open(a, false)?, &Version::WorkTree, None)?;
    let new = tree::read(&mut tree::open(b, false)?, &Version::WorkTree, Some(&old.settings))?;
    let pairs = old.tiers().digests().into_iter().zip(new.tiers().digests());
    Ok(TreeTiers::NAMES
        .into_iter()
        .zip(pairs)
        .map(|((key, name), pair)| Row { key, name, digests: pair.into() })
        .collect())
}
