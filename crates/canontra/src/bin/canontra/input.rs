//! Reads the files that the user names.

use std::io::Read;
use std::path::Path;

use canontra::{Analyzed, Dialect, Fingerprinter, MOST_BYTES};

use crate::failure::Failure;
use crate::output::printable_path;

/// A source file that has been read.
pub struct Input<'a> {
    pub path: &'a Path,
    pub dialect: Dialect,
    pub bytes: Vec<u8>,
}

impl<'a> Input<'a> {
    /// Reads a file, or standard input for `-`. Without `language`, its extension says what it is.
    pub fn read(path: &'a Path, language: Option<Dialect>) -> Result<Input<'a>, Failure> {
        let name = printable_path(path);
        let mut bytes = Vec::new();
        let reader: Box<dyn Read> = if path == Path::new("-") {
            Box::new(std::io::stdin())
        } else {
            let metadata = path.metadata().map_err(Failure::reading(path))?;
            if metadata.is_dir() {
                return Err(Failure::Usage(format!("{name} is a folder; `canontra repo` fingerprints a tree")));
            }
            bytes.reserve(metadata.len().min(MOST_BYTES) as usize + 1);
            Box::new(std::fs::File::open(path).map_err(Failure::reading(path))?)
        };
        let dialect = language.or_else(|| Dialect::for_path(path)).ok_or_else(|| {
            Failure::Usage(format!(
                "cannot tell the language of {name}; name it with --language: {}",
                known_languages()
            ))
        })?;
        reader.take(MOST_BYTES + 1).read_to_end(&mut bytes).map_err(Failure::reading(path))?;
        if bytes.len() as u64 > MOST_BYTES {
            return Err(Failure::Limit(format!("{name} is larger than 50 MiB, the most that is parsed")));
        }
        Ok(Input { path, dialect, bytes })
    }

    pub fn analyze<'f>(&self, fingerprinter: &'f mut Fingerprinter) -> Result<Analyzed<'f>, Failure> {
        fingerprinter.analyze(&self.bytes, self.dialect).map_err(|error| Failure::Syntax(self.path.to_owned(), error))
    }
}

/// Each language with its extensions, as a phrase.
pub fn known_languages() -> String {
    let mut languages: Vec<(&str, Vec<&str>)> = Vec::new();
    for dialect in Dialect::all() {
        match languages.iter_mut().find(|(name, _)| *name == dialect.language()) {
            Some((_, suffixes)) => suffixes.extend(dialect.suffixes()),
            None => languages.push((dialect.language(), dialect.suffixes().to_vec())),
        }
    }
    let phrases: Vec<_> = languages.iter().map(|(name, suffixes)| format!("{name} ({})", suffixes.join(" "))).collect();
    format!("the known languages are {}", phrases.join(", "))
}
