//! The report as one page that needs nothing else, and runs no script.

use std::io::{self, Write};

use canontra_change::{FileDiff, Level, Report};

use super::wording::{Entry, entries, fate, files_that_matter, quoted, spans, summary};
use crate::output::{counted, printable};

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let level = report.level().name();
    writeln!(
        out,
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>Canontra: {level}</title>\n<style>\n{}</style>\n<h1>Canontra {}</h1>\n<p>{}.</p>",
        include_str!("page.css"),
        badge(report.level()),
        escape(&summary(report))
    )?;
    files_that_matter(report).try_for_each(|file| write_file(file, out))?;
    let cosmetic: Vec<String> =
        report.at(Level::Cosmetic).map(|file| format!("<li><code>{}</code></li>", escape(&file.path))).collect();
    if !cosmetic.is_empty() {
        let (badge, count) = (badge(Level::Cosmetic), counted(cosmetic.len(), "file"));
        writeln!(out, "<details><summary>{badge} {count}</summary>\n<ul>\n{}\n</ul></details>", cosmetic.join("\n"))?;
    }
    writeln!(out, "</html>")
}

fn write_file(file: &FileDiff, out: &mut impl Write) -> io::Result<()> {
    let fate = fate(file).map(|fate| prose(&fate)).unwrap_or_default();
    writeln!(
        out,
        "<details open><summary>{} <code>{}</code> <small>{fate}</small></summary>",
        badge(file.level),
        escape(&file.path)
    )?;
    entries(file).iter().try_for_each(|entry| write_entry(entry, out))?;
    writeln!(out, "</details>")
}

fn write_entry(entry: &Entry, out: &mut impl Write) -> io::Result<()> {
    let (name, tiers) = (escape(entry.name()), entry.tiers());
    let tiers = if tiers.is_empty() { tiers } else { format!(" · {tiers}") };
    writeln!(out, "<section><h2><code>{name}</code> <small>line {}{tiers}</small></h2>", entry.line)?;
    for change in entry.messages() {
        writeln!(out, "<p>{} {}</p>", badge(change.kind.level), prose(&change.message))?;
    }
    entry.reasons().try_for_each(|reason| writeln!(out, "<p><small>{}</small></p>", prose(reason)))?;
    if entry.lines().next().is_some() {
        writeln!(out, "<table>")?;
        for (sign, line) in entry.lines() {
            let (class, text) = (if sign == '-' { "old" } else { "new" }, escape(&quoted(line)));
            writeln!(out, "<tr class=\"{class}\"><th>{}</th><td>{sign} {text}</td></tr>", line.line)?;
        }
        writeln!(out, "</table>")?;
    }
    writeln!(out, "</section>")
}

fn badge(level: Level) -> String {
    format!("<span class=\"level {0}\">{0}</span>", level.name())
}

fn prose(message: &str) -> String {
    spans(message)
        .map(|(text, is_code)| if is_code { format!("<code>{}</code>", escape(text)) } else { escape(text) })
        .collect()
}

fn escape(text: &str) -> String {
    html_escape::encode_text(&printable(text)).into_owned()
}
