//! The report as SARIF 2.1.0, within what GitHub's code scanning accepts.

use std::io::{self, Write};

use canontra_change::kinds::{self, Kind};
use canontra_change::{Change, FileDiff, Level, Report, Status};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

/// GitHub refuses a run with more.
const MOST_RESULTS: usize = 25_000;

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let mut changes: Vec<(&FileDiff, &Change)> =
        report.files.iter().flat_map(|file| file.changes.iter().map(move |change| (file, change))).collect();
    changes.sort_by_key(|(_, change)| std::cmp::Reverse(change.kind.level));
    let left_out = changes.len().saturating_sub(MOST_RESULTS);
    let run = json!({
        "tool": {"driver": {
            "name": "Canontra",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": kinds::ALL.iter().map(|kind| rule(kind)).collect::<Vec<_>>(),
        }},
        "results": changes.into_iter().take(MOST_RESULTS).map(|(file, change)| result(file, change)).collect::<Vec<_>>(),
        "properties": {"level": report.level(), "bump": report.level().bump(), "resultsLeftOut": left_out},
    });
    let log = json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]});
    serde_json::to_writer(&mut *out, &log)?;
    writeln!(out)
}

fn severity(level: Level) -> &'static str {
    if level == Level::Breaking { "error" } else { "note" }
}

fn rule(&Kind { id, level, summary, description, help }: &Kind) -> Value {
    json!({
        "id": id,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": description},
        "help": {"text": help},
        "defaultConfiguration": {"level": severity(level)},
        "properties": {"tags": [level]},
    })
}

fn result(file: &FileDiff, change: &Change) -> Value {
    let subject = if change.symbol.is_empty() { "This file".to_owned() } else { format!("`{}`", change.symbol) };
    let reason = change.reason.map(|reason| format!("; {reason}")).unwrap_or_default();
    // In a message, brackets make a link and braces a placeholder.
    let text =
        format!("{subject} {}{reason}.", change.message).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    let text = text.replace('{', "{{").replace('}', "}}");
    // A line of the old version may be past the end of the new file.
    let line = if change.is_old_line && file.status != Status::Removed {
        file.line_count.map_or(1, |last| change.line.min(last))
    } else {
        change.line
    };
    let uri = utf8_percent_encode(file.path.trim_start_matches('/').trim_start_matches("./"), ENCODED).to_string();
    json!({
        "ruleId": change.kind.id,
        "ruleIndex": kinds::ALL.iter().position(|&kind| std::ptr::eq(kind, change.kind)),
        "level": severity(change.kind.level),
        "message": {"text": text},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": line, "startColumn": 1, "endLine": line},
        }}],
        "partialFingerprints": {
            "canontra/v1": canontra::Digest::of([&*file.path, &change.symbol, change.kind.id, &change.message].join("\0").as_bytes()),
        },
    })
}
