//! Times whole processes.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use tempfile::TempDir;

use crate::Result;

pub struct Timer {
    canontra: PathBuf,
    pub runs: u32,
    scratch: TempDir,
}

/// The medians of alternating runs of two commands.
pub struct Race {
    pub ours: f64,
    pub peer: f64,
    pub ratio: f64,
}

impl Timer {
    pub fn new(canontra: &Path, runs: u32) -> Result<Timer> {
        let canontra = canontra.canonicalize().map_err(|error| format!("{}: {error}", canontra.display()))?;
        Ok(Timer { canontra, runs, scratch: TempDir::new()? })
    }

    /// A new folder, which lasts as long as the timer.
    pub fn folder(&self) -> Result<PathBuf> {
        Ok(TempDir::new_in(&self.scratch)?.keep())
    }

    /// What stands for the user's own folder.
    pub fn home(&self) -> PathBuf {
        self.scratch.path().join("home")
    }

    /// Canontra, in a folder.
    pub fn ours(&self, folder: &Path, arguments: &[&str]) -> Command {
        self.command(&self.canontra, folder, arguments)
    }

    pub fn command(&self, program: impl AsRef<Path>, folder: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments).current_dir(folder).env("CANONTRA_HOME", self.home());
        command.stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    /// The median seconds of a command.
    pub fn time(&self, mut command: Command) -> Result<f64> {
        let times = (0..=self.runs).map(|_| seconds(&mut command)).collect::<Result<Vec<_>>>()?;
        Ok(median(times[1..].iter().copied()))
    }

    pub fn race(&self, mut ours: Command, mut peer: Command) -> Result<Race> {
        let times = (0..=self.runs).map(|_| Ok((seconds(&mut ours)?, seconds(&mut peer)?)));
        let times = times.collect::<Result<Vec<_>>>()?;
        let column = |value: fn(&(f64, f64)) -> f64| median(times[1..].iter().map(value));
        Ok(Race { ours: column(|run| run.0), peer: column(|run| run.1), ratio: column(|run| run.0 / run.1) })
    }

    /// The most memory that Canontra takes.
    pub fn peak(&self, folder: &Path, arguments: &[&str]) -> Result<String> {
        let mut command = self.command("time", folder, &["-f", "%M"]);
        let output = command.arg(&self.canontra).args(arguments).stderr(Stdio::piped()).output();
        let output = output.map_err(|error| format!("cannot run GNU time: {error}"))?;
        let kibibytes: f64 = String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default().parse()?;
        Ok(format!("{:.0} MB", kibibytes * 1024.0 / 1e6))
    }
}

/// Exit code 1 is an answer: a diff, or no match.
fn seconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    let status =
        command.status().map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))?;
    match status.code() {
        Some(0 | 1) => Ok(start.elapsed().as_secs_f64()),
        _ => Err(format!("{command:?} ended with {status}").into()),
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

pub fn milliseconds(seconds: f64) -> String {
    format!("{:.*} ms", usize::from(seconds < 0.02), seconds * 1e3)
}

impl Race {
    /// Our time, with its ratio to the peer's.
    pub fn cell(&self) -> String {
        format!("{} ({:.*})", milliseconds(self.ours), if self.ratio < 3.0 { 2 } else { 1 }, self.ratio)
    }
}
