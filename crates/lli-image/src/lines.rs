//! The memory behind a region.

use std::io;
use std::ops::{Deref, DerefMut};

use lli_isa::LINE_BYTES;
use memmap2::MmapMut;

/// Zeroed, aligned memory. It is the process's own, so that no change to a file shows through after a check.
#[derive(Debug)]
pub struct Lines(MmapMut);

impl Lines {
    /// So many lines of zeros.
    pub fn zeroed(lines: u32) -> io::Result<Lines> {
        let bytes = lines as usize * LINE_BYTES;
        let refused = |error: io::Error| io::Error::new(error.kind(), format!("cannot get {bytes} bytes: {error}"));
        Ok(Lines(MmapMut::map_anon(bytes).map_err(refused)?))
    }

    /// As [`Lines::zeroed`], for memory that will be read from end to end, again and again.
    pub fn for_streaming(lines: u32) -> io::Result<Lines> {
        let lines = Lines::zeroed(lines)?;
        // Only advice: without huge pages all is slower, and no less right.
        #[cfg(target_os = "linux")]
        let _ = lines.0.advise(memmap2::Advice::HugePage);
        Ok(lines)
    }
}

impl Deref for Lines {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Lines {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}
