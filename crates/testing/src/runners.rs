//! For each runner: what it depends on outside the tree, and how to learn from it what passed.

mod cargo;
mod go;
mod javascript;
mod pytest;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use canontra_reach::Runner;
use serde::Deserialize;

use crate::conditions::Conditions;
use crate::contents::Contents;
use crate::launcher::{self, Launcher};
use crate::{Fate, Result};
pub(crate) use cargo::make_lock_file;

/// Finds out a suite's interpreter and installed dependencies, without starting its runner.
pub(crate) struct Probe<'a> {
    pub launcher: &'a Launcher,
    pub contents: &'a Contents,
    /// The folders that hold a file which the suite reaches, and those round them.
    pub folders: BTreeSet<PathBuf>,
    pub conditions: Conditions,
    /// Where the interpreter that answered is installed, if the runner could have another.
    pub interpreter: Option<PathBuf>,
}

/// One command to run.
pub(crate) struct Job<'a> {
    pub launcher: &'a Launcher,
    /// The arguments that select its tests.
    pub selection: &'a [String],
    /// Where those tests are, or the files of a build check.
    pub files: &'a [PathBuf],
    /// Whether a file that it reaches was written in the last moments.
    pub has_young_files: bool,
}

/// How a command ended.
pub(crate) struct Ran {
    pub status: ExitStatus,
    pub is_success: bool,
    /// The fate of each of the job's files.
    pub fates: Vec<Fate>,
    /// What showed the run to be narrowed, if its command line did not.
    pub narrowing: Option<&'static str>,
    pub interpreter: Option<PathBuf>,
}

pub(crate) fn probe(probe: &mut Probe) -> Result<()> {
    match probe.launcher.runner {
        Runner::Pytest => pytest::probe(probe),
        Runner::Jest | Runner::Vitest | Runner::Mocha | Runner::Node => javascript::probe(probe),
        Runner::Go => go::probe(probe),
        Runner::Cargo => cargo::probe(probe),
    }
}

pub(crate) fn test(job: &Job) -> Result<Ran> {
    match (job.launcher.runner, job.launcher.start) {
        // Its plugin is named in a variable, which passes through any wrapper.
        (Runner::Pytest, _) => pytest::test(job),
        (Runner::Jest, Some(_)) => javascript::jest(job),
        (Runner::Vitest, Some(_)) => javascript::vitest(job),
        (Runner::Node, Some(_)) => javascript::node(job),
        (Runner::Go, Some(_)) => go::test(job),
        (Runner::Cargo, Some(_)) => cargo::test(job),
        (Runner::Mocha, _) | (_, None) => unreported(job),
    }
}

/// Runs a build check. Its status is its verdict, and the fates only say which files it left out.
pub(crate) fn check(job: &Job) -> Result<Ran> {
    match job.launcher.runner {
        Runner::Go => go::check(job),
        Runner::Cargo => cargo::check(job),
        _ => unreported(job),
    }
}

fn unreported(job: &Job) -> Result<Ran> {
    let status = launcher::wait_for(job.launcher.suite_command(&[], job.selection)?)?;
    Ok(Ran::new(status, job, |_| Fate::Unreported))
}

impl Ran {
    fn new(status: ExitStatus, job: &Job, fate: impl Fn(&Path) -> Fate) -> Ran {
        let fates = job.files.iter().map(|file| fate(file)).collect();
        Ran { status, is_success: status.success(), fates, narrowing: None, interpreter: None }
    }
}

/// What our reporters write.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Report {
    /// A file may have several rows.
    files: Vec<Row>,
    /// Errors that the runner put down to no file.
    stray_errors: u32,
    /// Whether the runner came to its end, so that a file with no row is one in which it finds no test.
    is_whole: bool,
    /// Whether the runner chose tests by what it remembers of earlier runs.
    is_narrowed: bool,
    interpreter: Option<PathBuf>,
}

/// How many of a file's tests came to each end.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Row {
    path: PathBuf,
    passed: u32,
    failed: u32,
    skipped: u32,
    unfinished: u32,
}

impl Report {
    /// A runner that died leaves no report, or part of one.
    fn read(path: &Path) -> Report {
        std::fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    fn judge(self, status: ExitStatus, is_success: bool, job: &Job) -> Ran {
        // If the run failed and no file is to blame, then any may be.
        let is_unexplained = self.stray_errors > 0 || !is_success && self.files.iter().all(|row| row.failed == 0);
        let mut totals: HashMap<PathBuf, Row> = HashMap::new();
        for row in self.files {
            let total = totals.entry(real(&row.path)).or_default();
            total.passed += row.passed;
            total.failed += row.failed;
            total.skipped += row.skipped;
            total.unfinished += row.unfinished;
        }
        // A row for no file that was asked for may be one of them under another name.
        let rows_found = job.files.iter().filter(|file| totals.contains_key(&real(file))).count();
        let is_whole = self.is_whole && is_success && rows_found == totals.len();
        let narrowing = self.is_narrowed.then_some("the runner's settings");
        let fate = |file: &Path| match totals.get(&real(file)) {
            Some(Row { failed: 1.., .. }) => Fate::Failed,
            None if is_whole => Fate::LeftOut,
            None | Some(Row { unfinished: 1.., .. }) => Fate::Unreported,
            Some(_) if is_unexplained => Fate::Failed,
            Some(Row { passed: 1.., .. }) => Fate::Passed,
            Some(_) => Fate::Skipped,
        };
        Ran { is_success, narrowing, interpreter: self.interpreter, ..Ran::new(status, job, fate) }
    }
}

/// A path with no link in it, so that two spellings compare equal.
pub(crate) fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn strings<const N: usize>(words: [&str; N]) -> [String; N] {
    words.map(str::to_owned)
}

/// Shows what a runner printed. The run goes on if nobody is reading, since its exit code still counts.
fn echo(text: &str) {
    use std::io::Write;
    let _ = writeln!(std::io::stdout(), "{}", text.strip_suffix('\n').unwrap_or(text));
}
