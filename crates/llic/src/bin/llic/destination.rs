//! A file that a command writes.

use std::io::Write;
use std::path::{Path, PathBuf};

use llic::{Error, Result};
use tempfile::NamedTempFile;

/// It is written beside its place and then renamed, so that a failure leaves what was there.
pub struct Destination {
    path: PathBuf,
    /// A device or a pipe has none.
    scratch: Option<NamedTempFile>,
}

impl Destination {
    /// Refuses to replace a file that the command reads, or one of a model's files in a folder that it reads.
    pub fn new<'p>(path: &Path, inputs: impl IntoIterator<Item = &'p Path>) -> Result<Destination> {
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let is_of_model = ["json", "safetensors"].iter().any(|&it| path.extension() == Some(it.as_ref()));
        let reads_it = |input: &Path| {
            let inside = path.file_name().filter(|_| is_of_model).map(|name| input.join(name));
            [input].into_iter().chain(inside.as_deref()).any(|it| it.canonicalize().is_ok_and(|it| it == real))
        };
        if inputs.into_iter().any(reads_it) {
            return Err(Error::Usage(format!("{} is also an input, and would be lost", path.display())));
        }
        if path.exists() && !path.is_file() || path.starts_with("/dev") {
            return Ok(Destination { path: path.to_owned(), scratch: None });
        }
        // Made so, the file has the usual permissions, and not those of a secret.
        let create = |scratch: &Path| std::fs::File::create_new(scratch);
        let scratch =
            tempfile::Builder::new().make_in(real.parent().unwrap_or(&real), create).map_err(Error::at(path))?;
        Ok(Destination { path: real, scratch: Some(scratch) })
    }

    pub fn write<'b>(self, pieces: impl IntoIterator<Item = &'b [u8]>) -> Result<()> {
        let write = |file: &mut dyn Write| pieces.into_iter().try_for_each(|piece| file.write_all(piece));
        let written = match self.scratch {
            Some(mut scratch) => {
                write(&mut scratch).and_then(|()| scratch.persist(&self.path).map(drop).map_err(Into::into))
            }
            None => std::fs::File::create(&self.path).and_then(|mut file| write(&mut file)),
        };
        written.map_err(Error::at(&self.path))
    }
}
