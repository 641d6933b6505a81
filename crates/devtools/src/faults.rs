//! Fault injection: every test file that a fault fails must have been selected.

mod edits;
mod runners;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use canontra_engine::STACK_BYTES;
use canontra_reach::{Baseline, Impact, Plan};
use canontra_repo::{Repo, Snapshot, Version};

use crate::{Result, git};
use edits::{Fault, Faults, Kind};
use runners::Runs;

/// The search ends after this many faults for each one that is wanted.
const MOST_TRIES: usize = 5;

#[derive(clap::Args)]
pub struct Options {
    /// A git checkout with no changes, whose dependencies are installed. It is edited in place and restored
    project: PathBuf,
    /// How many faults must each fail some test
    #[arg(long, default_value_t = 50)]
    count: usize,
    /// The same seed gives the same faults
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Seconds after which a run of the suite is given up
    #[arg(long, default_value_t = 120)]
    timeout: u32,
    /// Keep the suite's results in this file, and run nothing that it already holds
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// More arguments for the runner
    #[arg(last = true)]
    arguments: Vec<String>,
}

/// What became of one fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    /// It failed some tests, and all were selected.
    Caught,
    /// It stopped some code from compiling, and a build check or a test of that code was selected.
    CaughtByBuild,
    Missed,
    Harmless,
    TimedOut,
}

/// One fault, with the numbers of test files that failed, that were selected, and that the closure selects.
struct Trial {
    kind: Kind,
    verdict: Verdict,
    counts: [usize; 3],
}

pub fn run(options: &Options) -> Result {
    rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global()?;
    let root = options.project.canonicalize()?;
    if !git(&root, &["status", "--porcelain", "--untracked-files=no"])?.is_empty() {
        return Err(format!("{} has changes: commit or stash them", root.display()).into());
    }
    let clean = read(&root)?;
    let (plan, closures) = (Plan::of(&clean), canontra_reach::import_closures(&clean));
    if plan.tests.is_empty() {
        return Err(format!("{} has no tests", root.display()).into());
    }
    let mut runs = Runs::new(&root, &plan, options)?;
    let (mut trials, mut failing) = (Vec::new(), 0);
    for fault in Faults::new(&clean, &plan, options.seed)?.take(options.count.saturating_mul(MOST_TRIES)) {
        if failing == options.count {
            break;
        }
        let baseline = Baseline::of(&clean);
        let judged = fault.apply(&root).and_then(|()| {
            let impact = canontra_reach::impact(&clean, baseline, &read(&root)?);
            Ok((judge(&mut runs, &plan, &fault, &impact)?, impact.tests.len()))
        });
        git(&root, &["checkout", "--", "."])?;
        let ((verdict, failed), selected) = judged?;
        let by_closure = closures.values().filter(|files| files.contains(&fault.file)).count();
        println!("{verdict:?}: {failed} failed, {selected} selected, {by_closure} by imports: {}", fault.name);
        failing += usize::from(verdict == Verdict::Caught || (verdict == Verdict::Missed && failed > 0));
        trials.push(Trial { kind: fault.kind, verdict, counts: [failed, selected, by_closure] });
    }
    report(&trials, plan.tests.len());
    if trials.iter().any(|trial| trial.verdict == Verdict::Missed) { Err("a test was missed".into()) } else { Ok(()) }
}

/// Runs the suite with a fault in place. Gives the verdict, and how many test files failed.
fn judge(runs: &mut Runs, plan: &Plan, fault: &Fault, impact: &Impact) -> Result<(Verdict, usize)> {
    let Some(outcome) = runs.whole(&fault.name)? else { return Ok((Verdict::TimedOut, 0)) };
    let selected: BTreeSet<&str> = impact.tests.iter().map(|it| &it.test.path[..]).collect();
    let failed: BTreeSet<&str> = outcome.failed.iter().map(|(file, _)| &file[..]).collect();
    let mut missed: Vec<&str> = failed.difference(&selected).copied().collect();
    let is_built = |folder: &str| {
        let is_in = |path: &&str| Path::new(".").join(path).parent() == Some(&Path::new(".").join(folder));
        impact.checks.iter().any(|check| check.folder == folder) || selected.iter().any(is_in)
    };
    missed.extend(outcome.unbuilt.iter().map(|folder| &folder[..]).filter(|folder| !is_built(folder)));
    // A runner that stops on loading names no test, so each one that was left out must pass without the others.
    let left_out = plan.tests.iter().filter(|test| !selected.contains(&test.path[..]));
    if outcome.stopped && !runs.pass(&fault.name, left_out)? {
        missed.push("some test that was left out");
    }
    missed.iter().for_each(|path| println!("  missed: {path}"));
    let needless = impact.tests.iter().rfind(|it| !failed.contains(&it.test.path[..]));
    if let Some(selected) = needless.filter(|_| !failed.is_empty()) {
        println!("  selected, and passes: {}", selected.via.join(" → "));
    }
    let failed = failed.len().max(outcome.stopped.into());
    let verdict = match (&missed[..], failed, outcome.unbuilt.len()) {
        ([], 0, 0) => Verdict::Harmless,
        ([], 0, _) => Verdict::CaughtByBuild,
        ([], ..) => Verdict::Caught,
        _ => Verdict::Missed,
    };
    Ok((verdict, failed))
}

fn report(trials: &[Trial], tests: usize) {
    let mut verdicts: BTreeMap<Verdict, usize> = BTreeMap::new();
    trials.iter().for_each(|trial| *verdicts.entry(trial.verdict).or_default() += 1);
    println!("\n{} faults, {tests} test files: {verdicts:?}\n", trials.len());
    println!("| kind | faults that fail a test | missed | files that fail | selected | import closure |");
    println!("| --- | ---: | ---: | ---: | ---: | ---: |");
    let kinds: BTreeSet<Kind> = trials.iter().map(|trial| trial.kind).collect();
    for kind in kinds.into_iter().map(Some).chain([None]) {
        let is_counted = |trial: &&Trial| trial.counts[0] > 0 && kind.is_none_or(|kind| kind == trial.kind);
        let group: Vec<&Trial> = trials.iter().filter(is_counted).collect();
        let missed = group.iter().filter(|trial| trial.verdict == Verdict::Missed).count();
        let [failed, selected, closure] = [0, 1, 2].map(|column| {
            let sum: usize = group.iter().map(|trial| trial.counts[column]).sum();
            100.0 * sum as f64 / (group.len() * tests).max(1) as f64
        });
        let name = kind.map_or("all".to_owned(), |kind| format!("{kind:?}").to_lowercase());
        println!("| {name} | {} | {missed} | {failed:.1}% | {selected:.1}% | {closure:.1}% |", group.len());
    }
}

fn read(root: &Path) -> Result<Snapshot> {
    let repo = Repo::open(root)?;
    Ok(repo.read(repo.list(&Version::WorkTree, None)?, &|_, _| {})?)
}
