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
    tests: Vec<String>,
    always: Vec<String>,
    inert: Vec<String>,
    variables: Vec<String>,
    depends: Vec<WrittenDependency>,
    runners: Vec<WrittenRunner>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenDependency {
    files: Vec<String>,
    on: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRunner {
    files: Vec<String>,
    command: Vec<String>,
    #[serde(default)]
    variables: Vec<String>,
}

/// Files that depend on others in a way that their code does not show.
#[derive(Clone, Debug)]
pub struct Dependency {
    /// The files that depend.
    pub files: Patterns,
    /// The files that they depend on.
    pub on: Patterns,
}

/// The command that runs some tests.
#[derive(Clone, Debug)]
pub struct Runner {
    /// The tests.
    pub files: Patterns,
    /// The program and its first arguments.
    pub command: Vec<String>,
    /// Variables that it reads.
    pub variables: Vec<String>,
}

/// A tree's settings. With no file, all have their defaults.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    exclude: Patterns,
    data: Patterns,
    /// Files that are tests, or with `!` are not, whatever their names.
    pub tests: Patterns,
    /// Tests that run every time.
    pub always: Patterns,
    /// Files that reach no test unless code names them.
    pub inert: Patterns,
    /// Variables that all tests may read.
    pub variables: Vec<String>,
    /// Declared dependencies.
    pub depends: Vec<Dependency>,
    /// Declared runners. The first that matches a test runs it.
    pub runners: Vec<Runner>,
}

impl Settings {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Settings> {
        if let Some(message) = canontra_ir::source::wide_encoding(bytes) {
            return Err(Error::Settings(message.to_owned()));
        }
        let Written { exclude, data, tests, always, inert, variables, depends, runners } = toml::from_slice(bytes)
            .map_err(|error| {
                let line = error.span().map(|span| bytes[..span.start].find_iter("\n").count() + 1);
                Error::Settings(line.map_or(String::new(), |line| format!("line {line}: ")) + error.message())
            })?;
        let dependency =
            |WrittenDependency { files, on }| Ok(Dependency { files: Patterns::new(&files)?, on: Patterns::new(&on)? });
        let runner = |WrittenRunner { files, command, variables }| match command.is_empty() {
            true => Err(Error::Settings("a runner's `command` is empty".to_owned())),
            false => Ok(Runner { files: Patterns::new(&files)?, command, variables }),
        };
        Ok(Settings {
            exclude: Patterns::new(&exclude)?,
            data: Patterns::new(&data)?,
            tests: Patterns::new(&tests)?,
            always: Patterns::new(&always)?,
            inert: Patterns::new(&inert)?,
            variables,
            depends: depends.into_iter().map(dependency).collect::<Result<_>>()?,
            runners: runners.into_iter().map(runner).collect::<Result<_>>()?,
        })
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
            || self.is_declared_data(path)
    }

    /// Whether the settings themselves say so.
    pub fn is_declared_data(&self, path: &[u8]) -> bool {
        self.data.matches(path)
    }
}

/// Patterns in the syntax of `.gitignore`.
#[derive(Clone, Debug, Default)]
pub struct Patterns(Option<Gitignore>);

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

    /// What the last pattern that matches a path says: `false` if it starts with `!`.
    pub fn verdict(&self, path: &[u8]) -> Option<bool> {
        let found = self.0.as_ref()?.matched_path_or_any_parents(path.to_path_lossy(), false);
        (!found.is_none()).then(|| found.is_ignore())
    }

    /// Whether the patterns take a path.
    pub fn matches(&self, path: &[u8]) -> bool {
        self.verdict(path) == Some(true)
    }
}
