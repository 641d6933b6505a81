//! The user's own `git`, through plumbing commands only.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;

use bstr::ByteSlice;

use crate::{Error, Result};

/// What a hook or a parent git sets for the repository that it runs in.
const LOCATING_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
];

/// git, as run in one folder.
#[derive(Clone, Debug)]
pub(crate) struct Git {
    folder: PathBuf,
    work_tree: Option<PathBuf>,
}

/// What git says a path is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    File,
    Link,
    Submodule,
}

/// One path of a tree or of the index.
#[derive(Debug)]
pub(crate) struct Row<'a> {
    pub path: &'a [u8],
    /// What git has stored for it, unless it is untracked.
    pub stored: Option<(Mode, &'a str)>,
    /// A sparse checkout leaves it out on purpose.
    pub is_sparse: bool,
}

impl Git {
    pub fn at(folder: &Path) -> Git {
        Git { folder: folder.to_owned(), work_tree: work_tree_of(folder) }
    }

    pub fn work_tree(&self) -> Option<&Path> {
        self.work_tree.as_deref()
    }

    /// Whether its folder is the top of a work tree.
    pub fn is_top(&self) -> bool {
        self.work_tree() == Some(&self.folder)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        // A repository's settings must not make git run a program or reach the network for us.
        command
            .args(["-c", "core.fsmonitor=false", "-c", "protocol.allow=never", "--no-replace-objects"])
            .args(arguments);
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "").env("GIT_OPTIONAL_LOCKS", "0");
        command.current_dir(&self.folder).stdin(Stdio::null());
        // A hook's variables hold only for its own repository, and its paths start at the top of that.
        if self.work_tree.is_some() {
            for name in LOCATING_VARIABLES {
                let Some(value) = std::env::var_os(name) else { continue };
                let is_ours = std::env::current_dir().ok().and_then(|here| work_tree_of(&here)) == self.work_tree;
                match self.work_tree.as_ref().filter(|_| is_ours && name == "GIT_INDEX_FILE") {
                    Some(top) => command.env(name, top.join(value)),
                    None => command.env_remove(name),
                };
            }
        }
        command
    }

    /// What a command prints. `None` if git is not installed.
    fn output(&self, arguments: &[&str]) -> Result<Option<Vec<u8>>> {
        match self.command(arguments).output() {
            Ok(output) if output.status.success() => Ok(Some(output.stdout)),
            Ok(output) => Err(Error::Git(output.stderr.trim().to_str_lossy().replace('\n', " "))),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::Git(error.to_string())),
        }
    }

    fn required_output(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.output(arguments)?
            .ok_or_else(|| Error::Git("it is not installed, and revisions are read through it".to_owned()))
    }

    /// What is tracked, and what is untracked and not ignored, for [`index_rows`]. `None` with no git.
    pub fn work_tree_files(&self) -> Result<Option<Vec<u8>>> {
        self.output(&["ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"])
    }

    /// The index, for [`index_rows`].
    pub fn index(&self) -> Result<Vec<u8>> {
        self.required_output(&["ls-files", "-z", "-t", "--stage"])
    }

    /// The id of a revision's tree, if there is such a revision.
    pub fn tree_of(&self, revision: &str) -> Result<Option<String>> {
        let id = |name: &str| self.one_id(&["rev-parse", "--verify", "--quiet", "--end-of-options", name]);
        // `:/text` and `HEAD:folder` would swallow a suffix, so the name is looked up alone first.
        id(revision)?.map_or(Ok(None), |object| id(&format!("{object}^{{tree}}")))
    }

    /// The best common ancestor of two commits, if they have one.
    pub fn merge_base(&self, a: &str, b: &str) -> Result<Option<String>> {
        self.one_id(&["merge-base", "--end-of-options", a, b])
    }

    /// The id that a command prints, or `None` if it fails without a word, which is how git says there is none.
    fn one_id(&self, arguments: &[&str]) -> Result<Option<String>> {
        match self.required_output(arguments) {
            Err(Error::Git(message)) if message.is_empty() => Ok(None),
            output => Ok(Some(output?.trim().to_str_lossy().into_owned())),
        }
    }

    /// The paths that differ between a revision and the work tree, each ended by a NUL. git undoes what
    /// checkout converted, such as line ends.
    pub fn changed_since(&self, revision: &str) -> Result<Vec<u8>> {
        let options = ["--name-only", "-z", "--no-renames", "--no-ext-diff", "--ignore-submodules=none", "--relative"];
        self.required_output(&[&["diff"], &options[..], &["--end-of-options", revision, "--"]].concat())
    }

    /// The part of a tree that is under the folder, for [`tree_rows`].
    pub fn tree(&self, id: &str) -> Result<Vec<u8>> {
        self.required_output(&["ls-tree", "-z", "-r", id])
    }
}

/// The nearest folder, this one included, that has a `.git`.
fn work_tree_of(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().find(|top| top.join(".git/HEAD").is_file() || top.join(".git").is_file()).map(Path::to_owned)
}

/// Reads `H 100644 id 0\tpath` and `? path`.
pub(crate) fn index_rows(output: &[u8]) -> impl Iterator<Item = Row<'_>> {
    output.split_str("\0").filter_map(|row| match row {
        [b'?', b' ', path @ ..] => Some(Row { path, stored: None, is_sparse: false }),
        [tag, b' ', rest @ ..] => stored_row(rest, 1).map(|row| Row { is_sparse: *tag == b'S', ..row }),
        _ => None,
    })
}

/// Reads `100644 blob id\tpath`.
pub(crate) fn tree_rows(output: &[u8]) -> impl Iterator<Item = Row<'_>> {
    output.split_str("\0").filter_map(|row| stored_row(row, 2))
}

fn stored_row(row: &[u8], id_column: usize) -> Option<Row<'_>> {
    let (columns, path) = row.split_at(row.find_byte(b'\t')?);
    let id = columns.split(|&byte| byte == b' ').nth(id_column)?.to_str().ok()?;
    let mode = match &columns[..2] {
        b"12" => Mode::Link,
        b"16" => Mode::Submodule,
        _ => Mode::File,
    };
    Some(Row { path: &path[1..], stored: Some((mode, id)), is_sparse: false })
}

/// A repository's objects, through one `git cat-file` that starts when it is first needed.
#[derive(Debug)]
pub(crate) struct Objects {
    git: Git,
    process: Mutex<Option<(Child, BufReader<ChildStdout>)>>,
}

impl Objects {
    pub fn new(git: Git) -> Objects {
        Objects { git, process: Mutex::new(None) }
    }

    /// Gives a blob's size and bytes to `take`. `None` if the repository lacks it, as a partial clone may.
    pub fn blob<T>(&self, id: &str, take: impl FnOnce(u64, &mut dyn Read) -> io::Result<T>) -> Result<Option<T>> {
        let mut process = self.process.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let result = (|| {
            let (child, output) = match &mut *process {
                Some(running) => running,
                idle => idle.insert(self.start()?),
            };
            child.stdin.as_mut().ok_or(ErrorKind::BrokenPipe)?.write_all(format!("{id}\n").as_bytes())?;
            let mut header = String::new();
            output.read_line(&mut header)?;
            let Some(size) = header.split_whitespace().nth(2).and_then(|size| size.parse().ok()) else {
                return Ok(None);
            };
            let mut content = output.take(size);
            let value = take(size, &mut content)?;
            io::copy(&mut content, &mut io::sink())?;
            // The line end after the content is missing if git died on the way.
            output.read_exact(&mut [0]).map(|()| Some(value))
        })();
        // git gives up at an object that it may not fetch, so it is started again for the next.
        if !matches!(result, Ok(Some(_))) {
            stop(&mut process);
        }
        result.map_err(|error: io::Error| Error::Git(format!("cannot read object {id}: {error}")))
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
        stop(self.process.get_mut().unwrap_or_else(|poisoned| poisoned.into_inner()));
    }
}

fn stop(process: &mut Option<(Child, BufReader<ChildStdout>)>) {
    if let Some((mut child, output)) = process.take() {
        drop(output);
        // Waiting closes its input, which ends it.
        let _ = child.wait();
    }
}
