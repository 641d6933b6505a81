//! The report for a terminal: what matters most comes first, and the verdict last.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use canontra_change::{FileDiff, Level, Report, Status};

use super::wording::{Entry, entries, fate, files_that_matter, quoted, summary};
use crate::output::{BAD, GOOD, HEADING, QUIET, WARNING, counted, listed, printable};

const MOST_LINES: usize = 12;
const MOST_NAMES: usize = 3;
/// Of a file that was added or removed, only this many symbols are listed.
const MOST_ENTRIES: usize = 8;

pub fn write(report: &Report, verbose: bool, out: &mut impl Write) -> io::Result<()> {
    let limit = |most: usize| if verbose { usize::MAX } else { most };
    for file in files_that_matter(report) {
        write_file(file, &limit, out)?;
    }
    let cosmetic: Vec<_> = report.at(Level::Cosmetic).map(|file| printable(&file.path)).collect();
    if !cosmetic.is_empty() {
        writeln!(out, "{QUIET}cosmetic: {}{QUIET:#}\n", listed(&cosmetic[..], limit(MOST_NAMES)))?;
    }
    let (level, style) = (report.level(), style(report.level()).bold());
    writeln!(out, "{style}{}{style:#}: {}", level.name(), summary(report))
}

fn style(level: Level) -> Style {
    match level {
        Level::Breaking => BAD,
        Level::Compatible => AnsiColor::Cyan.on_default(),
        Level::Internal => WARNING,
        Level::Cosmetic | Level::None => GOOD,
    }
}

fn write_file(file: &FileDiff, limit: &dyn Fn(usize) -> usize, out: &mut impl Write) -> io::Result<()> {
    let (style, fate) =
        (style(file.level), fate(file).map(|fate| format!(" ({})", printable(&fate))).unwrap_or_default());
    writeln!(out, "{HEADING}{}{HEADING:#}  {style}{}{style:#}{fate}", printable(&file.path), file.level.name())?;
    let entries = entries(file);
    let most = if matches!(file.status, Status::Added | Status::Removed) { limit(MOST_ENTRIES) } else { usize::MAX };
    for entry in entries.iter().take(most) {
        write_entry(entry, limit(MOST_LINES), out)?;
    }
    if entries.len() > most {
        writeln!(out, "  {QUIET}and {}{QUIET:#}", counted(entries.len() - most, "more symbol"))?;
    }
    writeln!(out)
}

fn write_entry(entry: &Entry, most_lines: usize, out: &mut impl Write) -> io::Result<()> {
    let mut tiers = entry.tiers();
    for change in entry.messages() {
        let (style, level) = (style(change.kind.level), change.kind.level.name());
        write!(
            out,
            "  {style}{level:<10}{style:#}  {HEADING}{}{HEADING:#} {}",
            printable(entry.name()),
            printable(&change.message)
        )?;
        match std::mem::take(&mut tiers) {
            tiers if tiers.is_empty() => writeln!(out)?,
            tiers => writeln!(out, " {QUIET}[{tiers}]{QUIET:#}")?,
        }
    }
    for reason in entry.reasons() {
        writeln!(out, "{:14}{QUIET}{reason}{QUIET:#}", "")?;
    }
    for (sign, style) in [('-', AnsiColor::Red.on_default()), ('+', GOOD)] {
        let lines: Vec<_> = entry.lines().filter(|line| line.0 == sign).collect();
        for (_, line) in lines.iter().take(most_lines / 2) {
            writeln!(out, "{QUIET}{:>12}{QUIET:#}  {style}{sign} {}{style:#}", line.line, quoted(line))?;
        }
        if lines.len() > most_lines / 2 {
            writeln!(
                out,
                "{:14}{QUIET}{sign} and {}{QUIET:#}",
                "",
                counted(lines.len() - most_lines / 2, "more line")
            )?;
        }
    }
    Ok(())
}
