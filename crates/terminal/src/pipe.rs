//! Standard output, whose reader may leave early, as `head` does.

use std::io::{self, Write};

/// A writer that can outlast its reader.
#[derive(Debug)]
pub struct Pipe<W> {
    /// Where it writes.
    pub out: W,
    /// Whether the run has more to give than its text: an exit code that is an answer, or a file. Then it goes on
    /// unread, since ending it would say "all is well".
    pub must_finish: bool,
}

impl<W> Pipe<W> {
    fn unless_unread<T>(&self, result: io::Result<T>, instead: T) -> io::Result<T> {
        match result {
            Err(error) if self.must_finish && error.kind() == io::ErrorKind::BrokenPipe => Ok(instead),
            result => result,
        }
    }
}

impl<W: Write> Write for Pipe<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes);
        self.unless_unread(written, bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.out.flush();
        self.unless_unread(flushed, ())
    }
}
