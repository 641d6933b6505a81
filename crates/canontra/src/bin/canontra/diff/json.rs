//! The report as JSON.

use std::io::{self, Write};

use canontra::Tier;
use canontra_change::{Change, FileDiff, Level, Line, Report};
use serde::Serialize;

use crate::output::write_json;

#[derive(Serialize)]
struct ReportJson<'a> {
    level: Level,
    bump: &'static str,
    files: Vec<FileJson<'a>>,
}

#[derive(Serialize)]
struct FileJson<'a> {
    path: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_path: Option<&'a str>,
    status: &'static str,
    level: Level,
    tiers: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'a str>,
    changes: Vec<ChangeJson<'a>>,
}

#[derive(Serialize)]
struct ChangeJson<'a> {
    symbol: &'a str,
    kind: &'static str,
    level: Level,
    line: u32,
    side: &'static str,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
    tiers: Vec<&'static str>,
    old_lines: &'a [Line],
    new_lines: &'a [Line],
}

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let level = report.level();
    write_json(out, ReportJson { level, bump: level.bump(), files: report.files.iter().map(file).collect() })
}

fn file(FileDiff { path, old_path, status, level, tiers, note, changes, line_count: _ }: &FileDiff) -> FileJson<'_> {
    let (old_path, note, changes) = (old_path.as_deref(), note.as_deref(), changes.iter().map(change).collect());
    FileJson { path, old_path, status: status.name(), level: *level, tiers: keys(tiers), note, changes }
}

fn change(change: &Change) -> ChangeJson<'_> {
    let &Change { ref symbol, kind, line, is_old_line, ref message, reason, ref tiers, ref old_lines, ref new_lines } =
        change;
    let side = if is_old_line { "old" } else { "new" };
    ChangeJson {
        symbol,
        kind: kind.id,
        level: kind.level,
        line,
        side,
        message,
        reason,
        tiers: keys(tiers),
        old_lines,
        new_lines,
    }
}

fn keys(tiers: &[Tier]) -> Vec<&'static str> {
    tiers.iter().map(|tier| tier.key()).collect()
}
