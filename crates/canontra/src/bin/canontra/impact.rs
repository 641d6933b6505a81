//! `canontra impact`: the tests that a change can reach.

mod replay;

use std::io::Write;

use canontra_reach::{Baseline, Command, Impact, Selected};
use canontra_repo::cache::Cache;
use canontra_repo::{Error, Pair, Purpose, Repo, Version};
use serde::Serialize;

use crate::failure::{Failure, Outcome};
use crate::output::{HEADING, QUIET, printable, warn, write_json};
use crate::tree;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The same as --base
    #[arg(value_name = "REV", conflicts_with_all = ["base", "replay"])]
    revision: Option<String>,
    /// Compare the work tree with where it left this revision [default: HEAD]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Keep the Ith of N parts, counting from 1
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// Show what each of the last N commits would have skipped
    #[arg(long, value_name = "N", conflicts_with_all = ["base", "shard"])]
    replay: Option<usize>,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    tests: Vec<Chain<'a>>,
    total: usize,
    commands: Vec<Command>,
    vanished: &'a [String],
    /// Why every test is selected, if there was nothing to compare with.
    fallback: Option<String>,
}

#[derive(Serialize)]
struct Chain<'a> {
    path: &'a str,
    via: &'a [String],
}

fn shard(text: &str) -> Result<(usize, usize), String> {
    let parts = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    parts.filter(|&(index, count)| (1..=count).contains(&index)).ok_or("write it as 2/4, counting from 1".to_owned())
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<Outcome, Failure> {
    let mut repo = tree::open_enclosing(!arguments.no_cache)?;
    if let Some(count) = arguments.replay {
        return replay::run(&mut repo, count, arguments.json, out);
    }
    let (impact, fallback) =
        since(&mut repo, arguments.base.as_deref().or(arguments.revision.as_deref()).unwrap_or("HEAD"))?;
    let Impact { mut tests, mut checks, total, vanished } = impact;
    if let Some((index, count)) = arguments.shard {
        // Tests that one argument runs together stay together.
        let mut units: Vec<_> = tests.iter().map(|it| (it.test.suite.clone(), it.test.arguments[0].clone())).collect();
        units.sort_unstable();
        units.dedup();
        tests.retain(|Selected { test, .. }| {
            units.partition_point(|(suite, first)| (suite, first) < (&test.suite, &test.arguments[0])) % count
                == index - 1
        });
        checks = checks.into_iter().skip(index - 1).step_by(count).collect();
    }
    let mut commands = canontra_reach::commands(tests.iter().map(|selected| &selected.test));
    commands.extend(checks.into_iter().map(|check| check.command));
    let tests = tests.iter().map(|Selected { test, via }| Chain { path: &test.path, via }).collect();
    let report = Report { tests, total, commands, vanished: &vanished, fallback };
    if arguments.json { write_json(out, &report) } else { write_text(&report, out) }?;
    Ok(Outcome::Done)
}

/// What the work tree's changes reach. If the base is missing, that is everything, and the reason comes with it.
pub fn since(repo: &mut Repo, base: &str) -> Result<(Impact, Option<String>), Failure> {
    let old = if base == "HEAD" { Ok(base.to_owned()) } else { repo.merge_base(base, "HEAD") };
    let missing = match old.and_then(|old| between(repo, &Version::Revision(old), &Version::WorkTree, true)) {
        Ok(impact) => return Ok((impact, None)),
        Err(error @ (Error::UnknownRevision(_) | Error::NoMergeBase(..))) => error.to_string(),
        Err(Error::Git(_)) if repo.work_tree().is_none() => "this folder is not in a git repository".to_owned(),
        Err(error) => return Err(error.into()),
    };
    warn(format_args!("every test is selected: {missing}"));
    let mut impact = canontra_reach::everything(&tree::read(repo, &Version::WorkTree, None)?);
    impact.tests.iter_mut().for_each(|Selected { test, via }| *via = vec![test.path.clone()]);
    Ok((impact, Some(missing)))
}

fn between(repo: &mut Repo, old: &Version, new: &Version, reports_problems: bool) -> Result<Impact, Error> {
    let pair = tree::with_progress(|progress| {
        // The cache is checked while git lists the files.
        let (pair, _) =
            rayon::join(|| Pair::of_versions(repo, old, new, Purpose::All, progress), || repo.cache().map(Cache::load));
        let mut pair = pair?;
        if reports_problems {
            tree::report(&pair.new.problems());
        }
        pair.complete(Some(repo), progress).map(|()| pair)
    })?;
    let impact = canontra_reach::impact(&pair.old, repo.remembered("baseline", &pair.old, Baseline::of), &pair.new);
    repo.save();
    tree::discard(pair);
    Ok(impact)
}

fn write_text(report: &Report, out: &mut impl Write) -> std::io::Result<()> {
    for Chain { path, via } in &report.tests {
        let steps = via
            .iter()
            .filter(|step| step != path)
            .map(|step| step.strip_prefix(path).and_then(|rest| rest.strip_prefix(':')).unwrap_or(step));
        let chain: String = steps.map(|step| format!(" → {}", printable(step))).collect();
        writeln!(out, "{}{QUIET}{chain}{QUIET:#}", printable(path))?;
    }
    for path in report.vanished {
        writeln!(out, "{} {QUIET}is no longer a test{QUIET:#}", printable(path))?;
    }
    writeln!(out, "{HEADING}{} of {} test files are reached{HEADING:#}", report.tests.len(), report.total)?;
    for Command { cwd, argv } in &report.commands {
        let quote = |word: &str| printable(&shlex::try_quote(word).unwrap_or_default()).into_owned();
        let line = argv.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
        match &**cwd {
            "." => writeln!(out, "  {line}")?,
            _ => writeln!(out, "  (cd {} && {line})", quote(&format!("./{cwd}")))?,
        }
    }
    Ok(())
}
