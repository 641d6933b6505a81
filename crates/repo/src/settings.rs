//! `canontra.toml`.

use std::path::Path;

use bstr::ByteSlice;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use crate::{Error, Result};

pub(crate) const FILE_NAME: &str = "canontra.toml";

/// Source files in folders of these names are data: tests read their bytes.
const DATA_FOLDERS: [&[u8]; 3] = [b"testdata", b"fixtures", b"__fixtures__"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    exclude: Vec<String>,
    data: Vec<String>,
}

/// A tree's settings. With no file, all have their defaults.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    exclude: Patterns,
    data: Patterns,
}

impl Settings {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Settings> {
        let Written { exclude, data } = toml::from_slice(bytes).map_err(|error| {
            let line = error.span().map(|span| bytes[..span.start].find_iter("\n").count() + 1);
            Error::Settings(line.map_or(String::new(), |line| format!("line {line}: ")) + error.message())
        })?;
        Ok(Settings { exclude: Patterns::new(&exclude)?, data: Patterns::new(&data)? })
    }

    /// Whether a file is no part of the tree. The settings cannot leave themselves out.
    pub fn excludes(&self, path: &[u8]) -> bool {
        self.exclude.matches(path) && path != FILE_NAME.as_bytes()
    }

    /// Whether all that a folder could hold is excluded, so that it need not be entered.
    pub(crate) fn excludes_folder(&self, folder: &[u8]) -> bool {
        self.exclude.0.as_ref().is_some_and(|patterns| {
            patterns.num_whitelists() == 0
                && patterns.matched_path_or_any_parents(folder.to_path_lossy(), true).is_ignore()
        })
    }

    /// Whether a source file counts by its bytes, going by its path.
    pub fn is_data(&self, path: &[u8]) -> bool {
        path.rsplit(|&byte| byte == b'/').skip(1).any(|folder| DATA_FOLDERS.contains(&folder))
            || self.data.matches(path)
    }
}

/// Patterns in the syntax of `.gitignore`.
#[derive(Clone, Debug, Default)]
struct Patterns(Option<Gitignore>);

impl Patterns {
    fn new(lines: &[String]) -> Result<Patterns> {
        if lines.is_empty() {
            return Ok(Patterns(None));
        }
        let invalid = |error: ignore::Error| Error::Settings(error.to_string());
        let mut builder = GitignoreBuilder::new(Path::new(""));
        for line in lines {
            // Paths are compared in NFC, and `./a` is what `.gitignore` spells `/a`.
            let line: String = line.nfc().collect();
            let line = line.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(&line);
            builder.add_line(None, line).map_err(invalid)?;
        }
        Ok(Patterns(Some(builder.build().map_err(invalid)?)))
    }

    fn matches(&self, path: &[u8]) -> bool {
        self.0
            .as_ref()
            .is_some_and(|patterns| patterns.matched_path_or_any_parents(path.to_path_lossy(), false).is_ignore())
    }
}
