//! `canontra fp`: the tiers of files.

use std::io::Write;

use canontra::{Digest, Fingerprinter, Fingerprints, Symbol, Tier};
use serde::{Serialize, Serializer};

use crate::arguments::Fp;
use crate::failure::{Failure, Outcome};
use crate::input::Input;
use crate::output::{HEADING, QUIET, printable, printable_path, write_json, write_tier};

/// A bad file is reported and the rest are still read. The worst failure gives the exit code.
pub fn run(arguments: &Fp, out: &mut impl Write) -> Result<Outcome, Failure> {
    let mut fingerprinter = Fingerprinter::new();
    let mut outcome = Outcome::Done;
    for path in &arguments.files {
        match Input::read(path, arguments.language).and_then(|input| print(arguments, &input, &mut fingerprinter, out))
        {
            Ok(()) => {}
            Err(failure @ Failure::Write(_)) => return Err(failure),
            Err(failure) => {
                out.flush()?;
                outcome = outcome.max(failure.report());
            }
        }
    }
    Ok(outcome)
}

fn print(
    arguments: &Fp,
    input: &Input,
    fingerprinter: &mut Fingerprinter,
    out: &mut impl Write,
) -> Result<(), Failure> {
    let file = input.analyze(fingerprinter)?;
    let symbols = arguments.symbols.then(|| file.symbols());
    let tiers = Tiers { fingerprints: &file.fingerprints, only: arguments.tier };
    let (path, language) = (printable_path(input.path), input.dialect.language());
    if arguments.json {
        let symbols = symbols.as_ref().map(|symbols| symbols.iter().map(SymbolJson::from).collect());
        write_json(out, FileJson { path: &input.path.to_string_lossy(), language, fingerprints: tiers, symbols })?;
    } else if arguments.hash {
        let digest = file.fingerprints.get(arguments.tier.unwrap_or(Tier::Composite));
        if arguments.files.len() == 1 { writeln!(out, "{digest}") } else { writeln!(out, "{digest}  {path}") }?;
    } else {
        writeln!(out, "{HEADING}{path}{HEADING:#} ({language})")?;
        for (tier, digest) in tiers.each() {
            write_tier(out, tier.key(), tier.name(), digest)?;
        }
        for Symbol { name, kind, line, digest, .. } in symbols.iter().flatten() {
            writeln!(out, "{QUIET}{:<9}{line:>9}{QUIET:#}  {digest}  {}", kind.name(), printable(name))?;
        }
    }
    Ok(())
}

/// All tiers, or the one that was asked for.
#[derive(Clone, Copy)]
struct Tiers<'a> {
    fingerprints: &'a Fingerprints,
    only: Option<Tier>,
}

impl Tiers<'_> {
    fn each(self) -> impl Iterator<Item = (Tier, Digest)> {
        let wanted = Tier::ALL.into_iter().filter(move |&tier| self.only.is_none_or(|only| only == tier));
        wanted.map(move |tier| (tier, self.fingerprints.get(tier)))
    }
}

impl Serialize for Tiers<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.each().map(|(tier, digest)| (tier.key(), digest)))
    }
}

#[derive(Serialize)]
struct FileJson<'a> {
    path: &'a str,
    language: &'a str,
    fingerprints: Tiers<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    symbols: Option<Vec<SymbolJson<'a>>>,
}

#[derive(Serialize)]
struct SymbolJson<'a> {
    name: &'a str,
    kind: &'a str,
    public: bool,
    line: u32,
    end_line: u32,
    digest: Digest,
}

impl<'a> From<&'a Symbol> for SymbolJson<'a> {
    fn from(&Symbol { ref name, kind, public, line, end_line, digest }: &'a Symbol) -> Self {
        SymbolJson { name, kind: kind.name(), public, line, end_line, digest }
    }
}
