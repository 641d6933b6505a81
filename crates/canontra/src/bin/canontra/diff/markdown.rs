//! The report as a pull request comment.
//!
//! Everything that comes from the code stands in a code span or a fenced block, where it cannot be a link, a
//! mention or markup.

use std::fmt::Write as _;
use std::io::{self, Write};

use canontra_change::{FileDiff, Level, Report};

use super::wording::{Entry, entries, fate, files_that_matter, quoted, spans, summary};
use crate::output::{counted, printable};

/// GitHub refuses a comment of more than 65,536 characters.
const MOST_BYTES: usize = 60_000;
const MOST_LINES: usize = 20;
const MOST_ENTRIES: usize = 40;
const MOST_COSMETIC: usize = 30;

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let mut text = format!("### Canontra: {}\n\n{}.\n", report.level().name(), summary(report));
    let mut left_out = 0;
    for section in files_that_matter(report).map(file) {
        if left_out == 0 && text.len() + section.len() < MOST_BYTES { text += &section } else { left_out += 1 }
    }
    if left_out > 0 {
        let _ = writeln!(
            text,
            "\n{} did not fit. Run `canontra diff` for the whole report.",
            counted(left_out, "more file")
        );
    }
    let cosmetic: Vec<&FileDiff> = report.at(Level::Cosmetic).collect();
    if !cosmetic.is_empty() {
        let _ = writeln!(text, "\n<details><summary>{}</summary>\n", counted(cosmetic.len(), "cosmetic file"));
        for file in cosmetic.iter().take(MOST_COSMETIC) {
            let _ = writeln!(text, "- {}", code(&format!("{:.150}", file.path)));
        }
        text += if cosmetic.len() > MOST_COSMETIC { "- …\n\n</details>\n" } else { "\n</details>\n" };
    }
    out.write_all(text.as_bytes())
}

fn file(file: &FileDiff) -> String {
    let mut text = format!("\n#### {}: {}\n\n", code(&file.path), file.level.name());
    if let Some(fate) = fate(file) {
        let _ = writeln!(text, "{}\n", prose(&fate));
    }
    let entries = entries(file);
    entries.iter().take(MOST_ENTRIES).for_each(|entry| write_entry(entry, &mut text));
    if entries.len() > MOST_ENTRIES {
        let _ = writeln!(text, "- and {}", counted(entries.len() - MOST_ENTRIES, "more symbol"));
    }
    text
}

fn write_entry(entry: &Entry, text: &mut String) {
    for change in entry.messages() {
        let level = change.kind.level.name();
        let level = if change.kind.level == Level::Breaking { format!("**{level}**") } else { level.to_owned() };
        let _ = writeln!(text, "- {level}: {} {} (line {})", code(entry.name()), prose(&change.message), change.line);
    }
    for reason in entry.reasons() {
        let _ = writeln!(text, "  - {}", prose(reason));
    }
    let mut lines: Vec<String> = entry.lines().map(|(sign, line)| format!("  {sign} {}", quoted(line))).collect();
    if lines.len() > MOST_LINES {
        let rest = format!("  … and {}", counted(lines.len() - MOST_LINES, "more line"));
        lines.splice(MOST_LINES.., [rest]);
    }
    if !lines.is_empty() {
        let body = lines.join("\n");
        let fence = "`".repeat(longest_backticks(&body).max(2) + 1);
        let _ = writeln!(text, "  {fence}diff\n{body}\n  {fence}");
    }
}

fn code(text: &str) -> String {
    let (text, ticks) = (printable(text), "`".repeat(longest_backticks(text) + 1));
    let space = if text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']) { " " } else { "" };
    format!("{ticks}{space}{text}{space}{ticks}")
}

/// Our own words are plain. A name with a backtick in it can leave other text outside code, so any word with
/// more than plain punctuation goes into code too.
fn prose(message: &str) -> String {
    let plain = |word: &str| {
        let is_plain =
            word.trim_end_matches([',', ';', ':', '.']).chars().all(|c| c.is_alphanumeric() || matches!(c, '\'' | '-'));
        if is_plain { word.to_owned() } else { code(word) }
    };
    let parts = spans(message).map(|(text, is_code)| match is_code {
        true => code(text),
        false => text.split(' ').map(plain).collect::<Vec<_>>().join(" "),
    });
    // Two code spans that touch would read as one with a longer delimiter.
    parts
        .reduce(|before, span| {
            if before.ends_with('`') && span.starts_with('`') { format!("{before} {span}") } else { before + &span }
        })
        .unwrap_or_default()
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
