//! Why a program is refused.

use lli_image::{Layout, Region};
use lli_isa::LINE_BYTES;

lli_isa::numbered! {
    /// The kind of an error, on which both compilers agree.
    Fault {
        Syntax = 1 "syntax",
        Contract = 2 "contract",
        Name = 3 "name",
        Shape = 4 "shape",
        Registers = 5 "registers",
        Region = 6 "region",
        Flow = 7 "flow",
    }
}

/// Why a program is refused, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}: {message}")]
pub struct Error {
    /// Its kind.
    pub fault: Fault,
    /// The line, from 1.
    pub line: u32,
    /// The offset in the text of the word at fault, if it is one word.
    pub at: Option<usize>,
    /// What is wrong.
    pub message: String,
}

impl Error {
    /// An error that is about a whole line.
    pub fn new(fault: Fault, line: u32, message: impl Into<String>) -> Error {
        Error { fault, line, at: None, message: message.into() }
    }

    /// Fails if a region cannot hold so many lines.
    pub(crate) fn unless_fits(lines: u32, region: Region, layout: Layout, line: u32) -> Result<u32, Error> {
        let most = region.most_lines(layout);
        if lines <= most {
            return Ok(lines);
        }
        let [needed, most] = [lines, most].map(|lines| lines as usize * LINE_BYTES);
        let hint = if lines <= region.most_lines(Layout::Wide) { "; start the file with `layout wide`" } else { "" };
        let message = format!("the {region} is full: by here it needs {needed} bytes, and it holds {most}{hint}");
        Err(Error::new(Fault::Region, line, message))
    }
}
