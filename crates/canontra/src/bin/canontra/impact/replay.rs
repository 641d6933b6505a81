//! `canontra impact --replay`: what recent commits would have skipped.

use std::collections::BTreeMap;
use std::io::Write;

use canontra_repo::{Repo, Version};
use serde::Serialize;

use crate::failure::{Failure, Outcome};
use crate::output::{HEADING, QUIET, printable, write_json};

#[derive(Serialize)]
struct Replay {
    commits: Vec<Commit>,
    /// Test files, summed over the commits.
    selected: usize,
    total: usize,
    /// By file: in how many full runs it was the nearest change to the most tests.
    full_runs: BTreeMap<String, usize>,
}

#[derive(Serialize)]
struct Commit {
    id: String,
    subject: String,
    selected: usize,
    total: usize,
}

pub fn run(repo: &mut Repo, count: usize, json: bool, out: &mut impl Write) -> Result<Outcome, Failure> {
    let mut replay = Replay { commits: Vec::new(), selected: 0, total: 0, full_runs: BTreeMap::new() };
    for [id, parent, subject] in repo.history(count)? {
        let impact = super::between(repo, &Version::Revision(parent), &Version::Revision(id.clone()), false)?;
        let (selected, total) = (impact.tests.len(), impact.total);
        if selected == total {
            let others =
                impact.tests.iter().filter_map(|it| it.via.last().filter(|last| !last.starts_with(&it.test.path)));
            let mut causes: BTreeMap<&str, usize> = BTreeMap::new();
            others.for_each(|last| *causes.entry(last.split(':').next().unwrap_or(last)).or_default() += 1);
            if let Some((cause, _)) = causes.into_iter().max_by_key(|&(_, tests)| tests) {
                *replay.full_runs.entry(cause.to_owned()).or_default() += 1;
            }
        }
        (replay.selected, replay.total) = (replay.selected + selected, replay.total + total);
        replay.commits.push(Commit { id, subject, selected, total });
    }
    if json { write_json(out, &replay) } else { write_text(&replay, out) }?;
    Ok(Outcome::Done)
}

fn write_text(Replay { commits, selected, total, full_runs }: &Replay, out: &mut impl Write) -> std::io::Result<()> {
    for Commit { id, subject, selected, total } in commits {
        writeln!(out, "{QUIET}{id:.10}{QUIET:#} {selected:>5} of {total:<5} {}", printable(subject))?;
    }
    let (skipped, count) = (total - selected, commits.len());
    let share = (skipped * 100).checked_div(*total).unwrap_or_default();
    writeln!(out, "{HEADING}{count} commits would have skipped {skipped} of {total} test files ({share}%){HEADING:#}")?;
    let mut causes: Vec<_> = full_runs.iter().collect();
    causes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    if !causes.is_empty() {
        writeln!(out, "Full runs were forced by:")?;
    }
    causes.iter().take(10).try_for_each(|(path, count)| writeln!(out, "{count:>6}  {}", printable(path)))
}
