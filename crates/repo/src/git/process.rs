//! Runs git to its end, unless it is stuck on a FIFO.
//!
//! git opens `.gitignore` and its own files without a look at what they are, and would wait for ever on a
//! FIFO. Searching for one costs a walk, so that is done only once git has been slow.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(2);

/// The inner error is a failure to run the command at all.
pub(super) fn output(mut command: Command, input: &[u8], work_tree: Option<&Path>) -> Result<io::Result<Output>> {
    let mut child = match command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn() {
        Ok(child) => child,
        Err(error) => return Ok(Err(error)),
    };
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (running, ended) = mpsc::channel::<()>();
    let (fifo, stdout, stderr) = std::thread::scope(|scope| {
        if let Some(mut stdin) = stdin.filter(|_| !input.is_empty()) {
            scope.spawn(move || stdin.write_all(input));
        }
        let stderr = scope.spawn(|| read_all(stderr));
        let child = &mut child;
        let guard = scope.spawn(move || {
            let is_slow = ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout);
            let is_running = || ended.try_recv() == Err(mpsc::TryRecvError::Empty);
            let fifo = work_tree.filter(|_| is_slow).and_then(|top| find_fifo(top, is_running));
            fifo.inspect(|_| drop(child.kill()))
        });
        let stdout = read_all(stdout);
        drop(running);
        (guard.join().ok().flatten(), stdout, stderr.join().ok().and_then(io::Result::ok).unwrap_or_default())
    });
    let status = child.wait();
    match fifo {
        Some(fifo) => Err(Error::refused(fifo.as_os_str().as_encoded_bytes(), "git would wait for ever on this FIFO")),
        None => Ok(status.and_then(|status| Ok(Output { status, stdout: stdout?, stderr }))),
    }
}

fn read_all(pipe: Option<impl Read>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.map(|mut pipe| pipe.read_to_end(&mut bytes)).transpose().map(|_| bytes)
}

/// A FIFO that git would open, as a path from the top.
fn find_fifo(top: &Path, is_running: impl Fn() -> bool) -> Option<PathBuf> {
    let entries = ignore::WalkBuilder::new(top).standard_filters(false).build().take_while(|_| is_running());
    let fifos = entries.flatten().filter(|entry| entry.file_type().is_some_and(is_fifo));
    let mut paths = fifos.filter_map(|entry| Some(entry.path().strip_prefix(top).ok()?.to_owned()));
    paths.find(|path| path.iter().any(|part| part == ".gitignore" || part == ".git"))
}

#[cfg(unix)]
fn is_fifo(kind: std::fs::FileType) -> bool {
    std::os::unix::fs::FileTypeExt::is_fifo(&kind)
}

#[cfg(not(unix))]
fn is_fifo(_: std::fs::FileType) -> bool {
    false
}
