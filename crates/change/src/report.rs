//! What a diff found, for any format to show.

use canontra_engine::Tier;
use serde::{Serialize, Serializer};

use crate::kinds::Kind;

/// How much a change matters. Each level is above the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// The same bytes.
    #[default]
    None,
    /// Other bytes, and the same program.
    Cosmetic,
    /// Behaviour may differ, and the public API does not.
    Internal,
    /// The API grew or widened.
    Compatible,
    /// A client may stop working.
    Breaking,
}

impl Level {
    /// Every level, from the lowest.
    pub const ALL: [Level; 5] = [Level::None, Level::Cosmetic, Level::Internal, Level::Compatible, Level::Breaking];

    /// The word for it in output and on the command line.
    pub fn name(self) -> &'static str {
        ["none", "cosmetic", "internal", "compatible", "breaking"][self as usize]
    }

    /// The part of a semantic version that a release with such a change raises.
    pub fn bump(self) -> &'static str {
        ["none", "none", "patch", "minor", "major"][self as usize]
    }
}

impl Serialize for Level {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The difference between two versions of a tree.
#[derive(Debug, Default)]
pub struct Report {
    /// The files that differ, or whose API does: by level from the highest, changed symbols first, then by path.
    pub files: Vec<FileDiff>,
}

impl Report {
    /// The highest level of its files.
    pub fn level(&self) -> Level {
        self.files.iter().map(|file| file.level).max().unwrap_or_default()
    }

    /// Its files of one level.
    pub fn at(&self, level: Level) -> impl Iterator<Item = &FileDiff> {
        self.files.iter().filter(move |file| file.level == level)
    }
}

/// What became of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Only the new version has it.
    Added,
    /// Only the old version has it.
    Removed,
    /// It has another path.
    Moved,
    /// It has other bytes.
    Modified,
    /// It is as it was, and its API is not, through something that it imports.
    Unchanged,
}

impl Status {
    /// The word for it in output.
    pub fn name(self) -> &'static str {
        ["added", "removed", "moved", "modified", "unchanged"][self as usize]
    }
}

/// The difference in one file.
#[derive(Debug)]
pub struct FileDiff {
    /// Its path in the new version, or in the old if it was removed.
    pub path: String,
    /// Its path in the old version, if that was another.
    pub old_path: Option<String>,
    /// What became of it.
    pub status: Status,
    /// The highest level of its changes.
    pub level: Level,
    /// The tiers that moved, where both versions were parsed.
    pub tiers: Vec<Tier>,
    /// Why it counts by its bytes, if it does.
    pub note: Option<String>,
    /// The number of lines of the new version, if it was looked into.
    pub line_count: Option<u32>,
    /// What changed in it: the highest level first, then by line.
    pub changes: Vec<Change>,
}

/// One change to a symbol or to the API.
#[derive(Clone, Debug)]
pub struct Change {
    /// The qualified name. It is empty for a file's own code.
    pub symbol: String,
    /// What happened, which gives its level.
    pub kind: &'static Kind,
    /// Where, from 1.
    pub line: u32,
    /// Whether `line` is in the old version, since the new one has no such place.
    pub is_old_line: bool,
    /// What happened, as a phrase that follows the symbol's name. Code in it stands in backticks.
    pub message: String,
    /// Why it counts, if it looks cosmetic.
    pub reason: Option<&'static str>,
    /// The tiers that it moved.
    pub tiers: Vec<Tier>,
    /// The old version's lines that differ in more than layout.
    pub old_lines: Vec<Line>,
    /// The new version's.
    pub new_lines: Vec<Line>,
}

impl Change {
    pub(crate) fn new(symbol: impl Into<String>, kind: &'static Kind, line: u32, message: impl Into<String>) -> Change {
        let (tiers, old_lines, new_lines) = Default::default();
        Change {
            symbol: symbol.into(),
            kind,
            line,
            is_old_line: false,
            message: message.into(),
            reason: None,
            tiers,
            old_lines,
            new_lines,
        }
    }

    pub(crate) fn in_old_version(self) -> Change {
        Change { is_old_line: true, ..self }
    }
}

/// A line of source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Line {
    /// Its number, from 1.
    pub line: u32,
    /// Its text. A very long line is cut to the part round the change.
    pub text: String,
}

impl FileDiff {
    /// Its old path if that is another, and its path.
    pub fn paths(&self) -> impl Iterator<Item = &str> + Clone {
        self.old_path.iter().chain([&self.path]).map(String::as_str)
    }
}
