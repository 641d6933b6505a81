//! Reads blobs out of a repository.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use bstr::ByteSlice;
use foldhash::HashSet;

use super::Git;
use crate::{Error, Result};

/// After so many objects, each thread asks a process of its own, since one that waits its turn leaves a core idle.
const FEW_OBJECTS: usize = 32;
const MOST_PROCESSES: usize = 8;

/// A `git cat-file` and its output, if it is running.
type Process = Option<(Child, BufReader<ChildStdout>)>;

/// A repository's objects, through processes that start when they are first needed.
#[derive(Debug)]
pub(crate) struct Objects {
    git: Git,
    processes: [Mutex<Process>; MOST_PROCESSES],
    asked: AtomicUsize,
    /// The id of every object at hand, once one has been found missing.
    present: OnceLock<HashSet<Vec<u8>>>,
}

impl Objects {
    pub fn new(git: Git) -> Objects {
        Objects { git, processes: Default::default(), asked: 0.into(), present: OnceLock::new() }
    }

    /// Starts git ahead of the first read, which reports a failure to do so.
    pub fn get_ready(&self) {
        if let Ok(idle @ None) = self.processes[0].lock().as_deref_mut() {
            *idle = self.start().ok();
        }
    }

    /// Gives a blob's size and bytes to `take`. `None` if the repository lacks it, as a partial clone may.
    pub fn blob<T>(&self, id: &str, take: impl FnOnce(u64, &mut dyn Read) -> io::Result<T>) -> Result<Option<T>> {
        if self.present.get().is_some_and(|present| !present.contains(id.as_bytes())) {
            return Ok(None);
        }
        let found = self.object(id, |_, size, content| take(size, content))?;
        // A partial clone may lack thousands, and a new process for each would take minutes.
        if found.is_none() && self.present.get().is_none() {
            let all = ["cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)"];
            let _ = self.present.set(self.git.required_output(&all)?.split_str("\n").map(<[u8]>::to_vec).collect());
        }
        Ok(found)
    }

    /// The id of the object that a revision names.
    pub fn id_of(&self, revision: &str) -> Option<String> {
        (!revision.contains('\n')).then_some(())?;
        self.object(revision, |id, _, _| Ok(id.to_owned())).ok()?
    }

    /// Gives an object's id, size and bytes to `take`.
    fn object<T>(&self, name: &str, take: impl FnOnce(&str, u64, &mut dyn Read) -> io::Result<T>) -> Result<Option<T>> {
        let thread = rayon::current_thread_index().filter(|_| self.asked.fetch_add(1, Relaxed) >= FEW_OBJECTS);
        let process = &self.processes[thread.unwrap_or(0) % MOST_PROCESSES];
        let mut process = process.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let result = (|| {
            let (child, output) = match &mut *process {
                Some(running) => running,
                idle => idle.insert(self.start()?),
            };
            child.stdin.as_mut().ok_or(ErrorKind::BrokenPipe)?.write_all(format!("{name}\n").as_bytes())?;
            let mut header = String::new();
            output.read_line(&mut header)?;
            let columns: Vec<&str> = header.split_whitespace().collect();
            let [id, _, size] = columns[..] else { return Ok(None) };
            let Ok(size) = size.parse() else { return Ok(None) };
            let mut content = output.take(size);
            let value = take(id, size, &mut content)?;
            io::copy(&mut content, &mut io::sink())?;
            // The line end after the content is missing if git died on the way.
            output.read_exact(&mut [0]).map(|()| Some(value))
        })();
        // git gives up at an object that it may not fetch, so it is started again for the next.
        if !matches!(result, Ok(Some(_))) {
            stop(&mut process);
        }
        result.map_err(|error: io::Error| Error::Git(format!("cannot read object {name}: {error}")))
    }

    fn start(&self) -> io::Result<(Child, BufReader<ChildStdout>)> {
        let mut command = self.git.command(&["cat-file", "--batch"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let output = child.stdout.take().ok_or(ErrorKind::BrokenPipe)?;
        Ok((child, BufReader::with_capacity(1 << 16, output)))
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        for process in &mut self.processes {
            stop(process.get_mut().unwrap_or_else(|poisoned| poisoned.into_inner()));
        }
    }
}

fn stop(process: &mut Process) {
    if let Some((mut child, output)) = process.take() {
        drop(output);
        // Waiting closes its input, which ends it.
        let _ = child.wait();
    }
}
