//! `canontra receipts`: inspects the user's log, carries it between machines, and says whom to trust.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use canontra_receipts::{
    Batch, Error, Keys, Ledger, Log, PublicKey, Receipt, SIGNING_KEY_VARIABLE, SecretKey, Standing, TRUST_VARIABLE,
    User, Verdict,
};
use clap::Subcommand;
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::output::{QUIET, printable, printable_path, warn, write_json};

#[derive(Debug, Subcommand)]
pub enum Action {
    /// Print the receipts, oldest first
    List {
        /// Only those whose subject holds this text
        filter: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Check the chain and every signature; exit 1 on a fault
    Verify,
    /// Write all receipts to one file
    Export {
        /// The file, or - for standard output
        #[arg(default_value = "-")]
        file: PathBuf,
    },
    /// Merge exported files into the log; exit 1 if one is refused
    Import {
        /// The files, or - for standard input
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Trust a public key, or with none, list the trusted keys
    Trust {
        /// The public key, as 64 hex digits
        key: Option<PublicKey>,
        /// Stop trusting it
        #[arg(long, requires = "key")]
        remove: bool,
    },
    /// Print a new pair of keys for a team, as variables for CI
    Keygen,
}

pub fn run(action: &Action, out: &mut impl Write) -> Result<Outcome, Failure> {
    let user = User::load;
    match action {
        Action::List { filter, json } => list(&user()?.log().read()?, filter.as_deref().unwrap_or(""), *json, out)?,
        Action::Verify => verify(&user()?.log().verify()?, out)?,
        Action::Export { file } => export(&user()?.log(), file, out)?,
        Action::Import { files } => return import(&user()?.log(), files, out),
        Action::Trust { key: None, .. } => list_trusted(&user()?.keys, out)?,
        Action::Trust { key: Some(key), remove } => {
            let mut keys = user()?.keys;
            keys.set_trust(*key, !remove)?;
            if *remove && keys.trusted().contains(key) {
                warn(format_args!("the key is still trusted, as your own or through {TRUST_VARIABLE}"));
            }
        }
        Action::Keygen => {
            let key = SecretKey::generate().map_err(|error| Failure::Limit(format!("cannot make a key: {error}")))?;
            writeln!(out, "{SIGNING_KEY_VARIABLE}={}\n{TRUST_VARIABLE}={}", key.reveal(), key.public())?;
        }
    }
    Ok(Outcome::Done)
}

fn list(ledger: &Ledger, filter: &str, as_json: bool, out: &mut impl Write) -> Result<(), Failure> {
    let status = |batch: &Batch, receipt: &Receipt| match receipt.verdict {
        Verdict::Failed => "failed",
        _ if !ledger.trusts(batch) => "untrusted",
        _ if ledger.standing(&receipt.key) == Standing::Passed => "passed",
        _ => "revoked",
    };
    let shown = verdicts(ledger).filter(|(_, receipt)| receipt.subject.contains(filter));
    if as_json {
        let row = |(batch, receipt): (&Batch, &Receipt)| {
            json!({
                "subject": receipt.subject, "status": status(batch, receipt), "key": hex::encode(receipt.key),
                "signer": batch.signer.to_string(), "time": time(batch),
            })
        };
        return Ok(write_json(out, json!({ "receipts": shown.map(row).collect::<Vec<_>>() }))?);
    }
    for (batch, receipt) in shown {
        let (key, subject) = (hex::encode(receipt.key), printable(&receipt.subject));
        let (time, signer, status) = (time(batch), batch.signer, status(batch, receipt));
        writeln!(out, "{QUIET}{time}  key {key:.12}  by {signer:.12}{QUIET:#}  {status:<9}  {subject}")?;
    }
    Ok(())
}

fn verdicts(ledger: &Ledger) -> impl Iterator<Item = (&Batch, &Receipt)> {
    ledger.receipts().filter(|(_, receipt)| receipt.verdict != Verdict::Note)
}

fn time(batch: &Batch) -> String {
    const END_OF_YEAR_9999: u64 = 253_402_300_799;
    let since_1970 = Duration::from_secs((batch.time / 1000).min(END_OF_YEAR_9999));
    humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + since_1970).to_string()
}

fn verify(ledger: &Ledger, out: &mut impl Write) -> Result<(), Failure> {
    warn_of_untrusted(verdicts(ledger).filter(|(batch, _)| !ledger.trusts(batch)).count());
    Ok(writeln!(out, "the chain and all signatures are sound; receipts: {}", verdicts(ledger).count())?)
}

fn export(log: &Log, file: &Path, out: &mut impl Write) -> Result<(), Failure> {
    let (bytes, count) = log.export()?;
    if file == "-" {
        return Ok(out.write_all(&bytes)?);
    }
    let folder = file.parent().unwrap_or(file);
    std::fs::create_dir_all(folder).and_then(|()| std::fs::write(file, bytes)).map_err(Failure::reading(file))?;
    Ok(writeln!(out, "{}: {count} exported", printable_path(file))?)
}

/// One refused file does not keep out the others.
fn import(log: &Log, files: &[PathBuf], out: &mut impl Write) -> Result<Outcome, Failure> {
    let mut outcome = Outcome::Done;
    for file in files {
        match read(file).and_then(|bytes| log.import(file, &bytes)) {
            Ok(imported) => {
                warn_of_untrusted(imported.untrusted);
                writeln!(out, "{}: {} added, {} known already", printable_path(file), imported.added, imported.known)?;
            }
            Err(error) => outcome = outcome.max(Failure::from(error).report()),
        }
    }
    Ok(outcome)
}

fn read(file: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let read = if file == "-" { std::io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { std::fs::read(file) };
    read.map_err(|error| Error::Io(file.to_owned(), error))
}

fn warn_of_untrusted(count: usize) {
    if count > 0 {
        warn(format_args!("receipts that do not count, as their signers are not trusted: {count}"));
    }
}

fn list_trusted(keys: &Keys, out: &mut impl Write) -> Result<(), Failure> {
    let signer = keys.signer().public();
    writeln!(out, "{signer}  # yours")?;
    Ok(keys.trusted().iter().filter(|&&key| key != signer).try_for_each(|key| writeln!(out, "{key}"))?)
}
