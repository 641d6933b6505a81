//! What `canontra test` says before and after the runners have their say.

use std::collections::BTreeMap;
use std::io::{Result, Write};

use anstyle::Style;
use canontra_reach::Command;
use canontra_testing::{Fate, Item, Results, Status, Survey};
use serde_json::json;

use super::{Arguments, Choice};
use crate::output::{BAD, GOOD, HEADING, QUIET, WARNING, counted, printable, warn, write_json};

/// How many files a list names, and how many words of a command are shown, unless all are asked for.
const MOST_SHOWN: usize = 12;

pub fn plan(arguments: &Arguments, survey: &Survey, choices: &[Choice], out: &mut impl Write) -> Result<()> {
    if survey.of_other_runners > 0 {
        warn(format_args!("test files that belong to other runners, and are not run: {}", survey.of_other_runners));
    }
    let describe = |choice: &Choice| match choice {
        Choice::Known(Status::Due(reason)) => (true, reason.to_string()),
        _ if arguments.runs_all() => (true, if arguments.audit { "--audit" } else { "--force" }.to_owned()),
        Choice::Known(Status::Passed) => (false, "passed before".to_owned()),
        Choice::Known(Status::LeftOut) => (false, "left out by the runner's command".to_owned()),
        Choice::Unreached => (false, format!("not reached since {}", arguments.base.as_deref().unwrap_or_default())),
    };
    let described = || survey.items.iter().zip(choices.iter().map(describe));
    if arguments.json {
        let rows = |of_checks: bool| {
            let row =
                |(item, (runs, reason)): (&Item, _)| json!({"path": item.test.path, "runs": runs, "reason": reason});
            Vec::from_iter(described().filter(|(item, _)| item.is_check == of_checks).map(row))
        };
        return write_json(out, json!({"tests": rows(false), "checks": rows(true)}));
    }
    let mut groups: BTreeMap<(bool, String), Vec<&Item>> = BTreeMap::new();
    described().for_each(|(item, description)| groups.entry(description).or_default().push(item));
    for ((runs, reason), items) in &groups {
        let (verb, style) = if *runs { ("run", HEADING) } else { ("skip", GOOD) };
        writeln!(out, "{style}{verb} {}{style:#}: {}", count(items), printable(reason))?;
        if *runs || arguments.verbose {
            list(items, arguments.verbose || arguments.dry_run, out)?;
        }
    }
    if survey.items.is_empty() {
        writeln!(out, "no tests were found")?;
    } else if groups.keys().all(|(runs, _)| !runs) {
        writeln!(out, "nothing to run")?;
    }
    out.flush()
}

pub fn command(Command { cwd, argv }: &Command, out: &mut impl Write) -> Result<()> {
    let (shown, rest) = argv.split_at(argv.len().min(MOST_SHOWN));
    let line = format!("{cwd}$ {}{}", shown.join(" "), if rest.is_empty() { "" } else { " …" });
    writeln!(out, "{QUIET}{}{QUIET:#}", printable(line.strip_prefix(".$").map_or(&line, |_| &line[1..])))?;
    out.flush()
}

pub fn results(
    arguments: &Arguments,
    survey: &Survey,
    choices: &[Choice],
    results: &Results,
    out: &mut impl Write,
) -> Result<()> {
    let with = |wanted: Fate| results.fates.iter().filter(move |(_, fate)| **fate == wanted).map(|(&number, _)| number);
    let mut section = |style: Style, label: &str, numbers: Vec<usize>| {
        let items = Vec::from_iter(numbers.iter().map(|&number| &survey.items[number]));
        if !items.is_empty() {
            writeln!(out, "{style}{label}{style:#}: {}", count(&items))?;
        }
        if style == GOOD { Ok(()) } else { list(&items, arguments.verbose || style == BAD, out) }
    };
    section(GOOD, "passed", with(Fate::Passed).collect())?;
    section(WARNING, "left out by the runner's command", with(Fate::LeftOut).collect())?;
    section(WARNING, "no receipt, as every test was skipped", with(Fate::Skipped).collect())?;
    section(WARNING, "no receipt, as the runner reported no pass", with(Fate::Unreported).collect())?;
    section(BAD, "failed", with(Fate::Failed).collect())?;
    if results.has_failed {
        let hint = "if a test lacks an environment variable, list it under `variables` in canontra.toml";
        writeln!(anstream::stderr(), "{QUIET}{hint}{QUIET:#}")?;
    }
    if arguments.audit {
        let missed = Vec::from_iter(with(Fate::Failed).filter(|&number| !choices[number].is_due()));
        match missed.is_empty() {
            true => writeln!(out, "audit: no reported failure would have been skipped")?,
            false => section(BAD, "audit: failed, and would have been skipped", missed)?,
        }
    }
    out.flush()
}

fn count(items: &[&Item]) -> String {
    let checks = items.iter().filter(|item| item.is_check).count();
    let parts =
        [(items.len() - checks, "test file"), (checks, "build check")].into_iter().filter(|(count, _)| *count > 0);
    parts.map(|(count, noun)| counted(count, noun)).collect::<Vec<_>>().join(" and ")
}

fn list(items: &[&Item], is_whole: bool, out: &mut impl Write) -> Result<()> {
    let (shown, rest) = items.split_at(if is_whole { items.len() } else { items.len().min(MOST_SHOWN) });
    shown.iter().try_for_each(|item| writeln!(out, "  {}", printable(&item.subject)))?;
    if rest.is_empty() { Ok(()) } else { writeln!(out, "  {QUIET}and {} more{QUIET:#}", rest.len()) }
}
