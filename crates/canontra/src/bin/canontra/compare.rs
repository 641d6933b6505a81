//! `canontra compare`: two files, tier by tier.

use std::io::Write;
use std::path::Path;

use canontra::{Dialect, Fingerprinter, Tier};
use serde_json::json;

use crate::arguments::Compare;
use crate::failure::{Failure, Outcome};
use crate::input::Input;
use crate::output::{BAD, GOOD, QUIET, write_json};

pub fn run(arguments: &Compare, out: &mut impl Write) -> Result<Outcome, Failure> {
    let Compare { a, b, json, tier, language } = arguments;
    let mut fingerprinter = Fingerprinter::new();
    // A side with no extension, such as a pipe, is in the language of the other.
    let mut side = |path: &Path, other: &Path| {
        let dialect = language.or_else(|| Dialect::for_path(path)).or_else(|| Dialect::for_path(other));
        Ok::<_, Failure>(Input::read(path, dialect)?.analyze(&mut fingerprinter)?.fingerprints)
    };
    let (old, new) = (side(a, b)?, side(b, a)?);
    let deciding = tier.unwrap_or(Tier::Composite);
    let same = old.get(deciding) == new.get(deciding);
    if *json {
        let changed: Vec<_> = Tier::ALL.into_iter().filter(|&t| old.get(t) != new.get(t)).map(Tier::key).collect();
        let sides =
            [(a, old), (b, new)].map(|(path, tiers)| json!({"path": path.to_string_lossy(), "fingerprints": tiers}));
        write_json(
            out,
            json!({"same": same, "tier": deciding.key(), "changed": changed, "a": sides[0], "b": sides[1]}),
        )?;
    } else {
        for shown in Tier::ALL.into_iter().filter(|&shown| tier.is_none_or(|only| only == shown)) {
            let (style, word) = if old.get(shown) == new.get(shown) { (GOOD, "same") } else { (BAD, "changed") };
            writeln!(out, "{:<5}{QUIET}{:<14}{QUIET:#}{style}{word}{style:#}", shown.key(), shown.name())?;
        }
    }
    Ok(if same { Outcome::Done } else { Outcome::Changed })
}
