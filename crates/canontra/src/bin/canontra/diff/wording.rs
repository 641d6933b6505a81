//! The phrases and the grouping that the formats for people share.

use canontra_change::{Change, FileDiff, Level, Line, Report, Status, kinds};

use crate::output::{TOP_LEVEL, counted, printable};

/// The report in one sentence, less its level.
pub fn summary(report: &Report) -> String {
    let counts =
        Level::ALL.into_iter().rev().map(|level| (report.at(level).count(), level)).filter(|&(count, _)| count > 0);
    let counts: Vec<String> = counts.map(|(count, level)| format!("{count} {}", level.name())).collect();
    match report.level() {
        Level::None => "no file differs".to_owned(),
        Level::Cosmetic => format!("{} in layout, comments or the names of locals only", differ(report.files.len())),
        level => {
            format!("{} ({}); suggested version bump: {}", differ(report.files.len()), counts.join(", "), level.bump())
        }
    }
}

fn differ(files: usize) -> String {
    format!("{} differ{}", counted(files, "file"), if files == 1 { "s" } else { "" })
}

/// The files that are more than cosmetic.
pub fn files_that_matter(report: &Report) -> impl Iterator<Item = &FileDiff> {
    report.files.iter().filter(|file| file.level > Level::Cosmetic)
}

/// What became of a file, where that is more than an edit. Code in it stands in backticks.
pub fn fate(file: &FileDiff) -> Option<String> {
    let status = match (file.status, &file.old_path) {
        (Status::Moved, Some(old)) => Some(format!("moved from `{old}`")),
        (Status::Modified, _) => None,
        (Status::Unchanged, _) => Some("changed through what it imports".to_owned()),
        (status, _) => Some(status.name().to_owned()),
    };
    let note = file.note.as_ref().map(|note| format!("by its bytes: {note}"));
    status.into_iter().chain(note).reduce(|status, note| format!("{status}; {note}"))
}

/// All that happened to one symbol.
pub struct Entry<'a> {
    pub symbol: &'a str,
    pub level: Level,
    pub line: u32,
    pub changes: Vec<&'a Change>,
}

impl Entry<'_> {
    pub fn name(&self) -> &str {
        if self.symbol.is_empty() { TOP_LEVEL } else { self.symbol }
    }

    /// What to say of it. "Changed", "added" and "removed" go unsaid beside a finding that says more.
    pub fn messages(&self) -> impl Iterator<Item = &Change> {
        let is_plain = |change: &Change| [&kinds::CHANGED, &kinds::ADDED, &kinds::REMOVED].contains(&change.kind);
        self.changes.iter().copied().filter(move |change| self.level == Level::Internal || !is_plain(change))
    }

    /// The tiers that moved, apart from the structure, which always does.
    pub fn tiers(&self) -> String {
        let moved = self.changes.iter().flat_map(|change| change.tiers.iter().skip(1));
        moved.map(|tier| tier.name()).collect::<Vec<_>>().join(", ")
    }

    pub fn reasons(&self) -> impl Iterator<Item = &str> {
        self.changes.iter().filter_map(|change| change.reason)
    }

    /// The old lines with `-`, then the new with `+`.
    pub fn lines(&self) -> impl Iterator<Item = (char, &Line)> {
        self.changes.iter().flat_map(|change| {
            let old = change.old_lines.iter().map(|line| ('-', line));
            old.chain(change.new_lines.iter().map(|line| ('+', line)))
        })
    }
}

/// A file's changes by symbol, the highest level first. That it counts by its bytes is part of its fate.
pub fn entries(file: &FileDiff) -> Vec<Entry<'_>> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut places = std::collections::HashMap::new();
    for change in file.changes.iter().filter(|change| change.kind != &kinds::BYTES_CHANGED) {
        let place = *places.entry(&change.symbol).or_insert_with(|| {
            entries.push(Entry {
                symbol: &change.symbol,
                level: change.kind.level,
                line: change.line,
                changes: Vec::new(),
            });
            entries.len() - 1
        });
        entries[place].changes.push(change);
    }
    entries
}

/// A line of source as it is shown, with spaces for its tabs.
pub fn quoted(line: &Line) -> String {
    printable(&line.text.replace('\t', "    ")).into_owned()
}

/// The parts of a message, each with whether it is code.
pub fn spans(message: &str) -> impl Iterator<Item = (&str, bool)> {
    message.split('`').zip([false, true].into_iter().cycle()).filter(|(text, _)| !text.is_empty())
}
