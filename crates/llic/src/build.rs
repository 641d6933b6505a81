//! From a source file to a signed image.

use std::fs::File;
use std::path::{Path, PathBuf};

use canontra_engine::{Dialect, IDENTITY_VERSION, SyntaxError, Tier};
use canontra_receipts::SecretKey;
use lli_compiler::{Fault, certify};
use lli_image::{Image, NONE, Program, ReadError, SECTIONS, Seal};

use crate::{Error, Result, Tensors, weights};

/// A file of LLI.
#[derive(Debug)]
pub struct Source {
    path: PathBuf,
    text: String,
}

/// What either compiler makes of a source.
#[derive(Debug, PartialEq, Eq)]
pub struct Compiled {
    /// The program.
    pub program: Program,
    /// The length and hash of each of its sections.
    pub seals: [Seal; SECTIONS.len()],
}

impl Source {
    /// Reads a file.
    pub fn read(path: &Path) -> Result<Source> {
        let size = path.metadata().map_err(Error::at(path))?.len();
        if size > canontra_engine::MOST_BYTES {
            return Err(Error::File(path.to_owned(), std::io::Error::other("the file is larger than 50 MiB")));
        }
        Source::new(path, &std::fs::read(path).map_err(Error::at(path))?)
    }

    /// A source with these bytes, which may have a byte-order mark and any line ends.
    pub fn new(path: impl Into<PathBuf>, bytes: &[u8]) -> Result<Source> {
        let path = path.into();
        match dialect().decode(bytes) {
            Ok(text) => Ok(Source { path, text: text.into_owned() }),
            Err(place) => Err(Error::Source { path, fault: Fault::Syntax, place }),
        }
    }

    /// Its text, with line feeds alone.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Compiles and proves it, with the compiler that is written in Rust.
    pub fn compile(&self) -> Result<Compiled> {
        let program = lli_compiler::compile(&self.text).map_err(|error| self.refuse(error))?;
        Ok(Compiled { seals: certify::seals(&program), program })
    }

    pub(crate) fn refuse(&self, error: lli_compiler::Error) -> Error {
        let first_word = || {
            let start = self.text.split_inclusive('\n').take(error.line as usize - 1).map(str::len).sum();
            self.text.len() - self.text[start..].trim_start_matches([' ', '\t']).len()
        };
        let place = SyntaxError::at(&self.text, error.at.unwrap_or_else(first_word), error.message);
        Error::Source { path: self.path.clone(), fault: error.fault, place }
    }
}

fn dialect() -> Dialect {
    Dialect::named("lli").expect("the engine reads LLI")
}

/// Adds the source's F4 and the weights to a program, and signs it once the verifier has accepted its proof.
pub fn build(
    source: &Source,
    Compiled { program, seals }: Compiled,
    tensors: &Tensors,
    key: &SecretKey,
) -> Result<Image> {
    if program.plan.entry == NONE {
        return Err(Error::Refused(format!("{} has no routine, so there is nothing to build", source.path.display())));
    }
    let refuse = |place| Error::Source { path: source.path.clone(), fault: Fault::Syntax, place };
    let f4 = canontra_engine::fingerprint(&source.text, dialect()).map_err(refuse)?.get(Tier::Composite);
    let weights = weights::load(&program, tensors)?;
    let mut image = certify::certify(program, seals, (IDENTITY_VERSION, f4.0), weights);
    lli_verifier::check(&image)?;
    certify::sign(&mut image, key);
    Ok(image)
}

/// Reads an image, and checks nothing but its form.
pub fn read_image(path: &Path) -> Result<Image> {
    let (metadata, file) = File::open(path).and_then(|file| Ok((file.metadata()?, file))).map_err(Error::at(path))?;
    if !metadata.is_file() {
        return Err(Error::Usage(format!("{}: an image must be a plain file", path.display())));
    }
    Image::read(file, metadata.len()).map_err(|error| match error {
        ReadError::Io(error) => Error::File(path.to_owned(), error),
        error => Error::Refused(format!("{}: {error}", path.display())),
    })
}
