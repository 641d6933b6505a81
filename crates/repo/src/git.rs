//! The user's own `git`, through plumbing commands only.

mod objects;
mod process;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bstr::ByteSlice;

use crate::{Error, Result, disk};
pub(crate) use objects::Objects;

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
        if let Some(top) = &self.work_tree {
            for name in LOCATING_VARIABLES {
                let Some(value) = std::env::var_os(name) else { continue };
                let is_ours = std::env::current_dir().ok().and_then(|here| work_tree_of(&here)) == self.work_tree;
                if is_ours && name == "GIT_INDEX_FILE" {
                    command.env(name, top.join(value));
                } else {
                    command.env_remove(name);
                }
            }
            // `core.worktree` could lead git to list a folder outside the root, and so to hide new files in it.
            command.env("GIT_WORK_TREE", top).env("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1");
        }
        command
    }

    /// What a command prints. `None` if git is not installed.
    fn output(&self, arguments: &[&str]) -> Result<Option<Vec<u8>>> {
        match process::output(self.command(arguments), b"", self.work_tree())? {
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

    /// Those of some paths that git's rules ignore.
    pub fn ignored(&self, paths: &[Vec<u8>]) -> Result<Vec<Vec<u8>>> {
        // Without the `./`, a name that starts with a colon would be read as a pathspec.
        let input: Vec<u8> = paths.iter().flat_map(|path| [b"./", &path[..], b"\0"].concat()).collect();
        let command = self.command(&["check-ignore", "--no-index", "-z", "--stdin"]);
        let output =
            process::output(command, &input, self.work_tree())?.map(|output| output.stdout).unwrap_or_default();
        Ok(output.split_str("\0").filter_map(|path| Some(path.strip_prefix(b"./")?.to_vec())).collect())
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

    /// Commits that have no parent here, as the oldest of a shallow clone, are left out.
    pub fn history(&self, count: usize) -> Result<Vec<[String; 3]>> {
        let count = format!("--max-count={count}");
        let output = self.required_output(&[
            "rev-list",
            "--first-parent",
            "--no-commit-header",
            "--format=%H%x09%P%x09%s",
            &count,
            "HEAD",
            "--",
        ])?;
        let commit = |line: &str| {
            let mut columns = line.splitn(3, '\t');
            Some([columns.next()?, columns.next()?.split_whitespace().next()?, columns.next()?].map(str::to_owned))
        };
        Ok(output.to_str_lossy().lines().filter_map(commit).collect())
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

    /// How the work tree differs from a revision, for [`change_rows`]. git undoes what checkout converted, such
    /// as line ends.
    pub fn changes_since(&self, revision: &str) -> Result<Vec<u8>> {
        // To `git diff`, `a..b` and `a^!` are two revisions, and `a:b` may be a file.
        let is_plain = !revision.contains(['^', ':']) && !revision.contains("..");
        let tree = if is_plain { revision.to_owned() } else { self.required_tree(revision)? };
        let format = ["diff", "--raw", "--no-abbrev", "-z", "--no-renames", "--no-ext-diff", "--relative"];
        let arguments = [&format[..], &["--ignore-submodules=none", "--end-of-options", &tree, "--"]].concat();
        self.required_output(&arguments).or_else(|error| self.required_tree(revision).and(Err(error)))
    }

    /// The part of a tree that is under the folder, for [`tree_rows`].
    pub fn tree(&self, revision: &str) -> Result<Vec<u8>> {
        self.required_output(&["ls-tree", "-z", "-r", "--end-of-options", revision])
            .or_else(|error| self.required_tree(revision).and(Err(error)))
    }

    fn required_tree(&self, revision: &str) -> Result<String> {
        self.tree_of(revision)?.ok_or_else(|| Error::UnknownRevision(revision.to_owned()))
    }
}

/// The nearest folder, this one included, that has a `.git`. A submodule or a linked work tree that was
/// copied away from its repository is a plain folder.
fn work_tree_of(folder: &Path) -> Option<PathBuf> {
    let has_repository = |top: &Path| top.join(".git/HEAD").is_file();
    let top = folder.ancestors().find(|top| has_repository(top) || top.join(".git").is_file())?;
    let points_to_repository = || {
        let pointer = disk::read(&top.join(".git").canonicalize().ok()?, 1 << 16).ok()?;
        Some(top.join(pointer.strip_prefix(b"gitdir:")?.trim().to_path_lossy()).join("HEAD").is_file())
    };
    (has_repository(top) || points_to_repository()?).then(|| top.to_owned())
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

/// Reads `:100644 100644 id id M\0path`. What is stored is the revision's side, which a new file lacks.
pub(crate) fn change_rows(output: &[u8]) -> impl Iterator<Item = Row<'_>> {
    let mut fields = output.split_str("\0");
    std::iter::from_fn(move || {
        let (columns, path) = (fields.next()?.strip_prefix(b":")?, fields.next()?);
        Some(Row { path, stored: stored(columns, 2).filter(|_| !columns.starts_with(b"000000")), is_sparse: false })
    })
}

fn stored_row(row: &[u8], id_column: usize) -> Option<Row<'_>> {
    let (columns, path) = row.split_at(row.find_byte(b'\t')?);
    // Inside a submodule that is not checked out, git lists the folder itself.
    Some(Row { path: &path[1..], stored: Some(stored(columns, id_column)?), is_sparse: false })
        .filter(|row| row.path != b"./")
}

fn stored(columns: &[u8], id_column: usize) -> Option<(Mode, &str)> {
    let id = columns.split(|&byte| byte == b' ').nth(id_column)?.to_str().ok()?;
    let mode = match &columns[..2] {
        b"12" => Mode::Link,
        b"16" => Mode::Submodule,
        _ => Mode::File,
    };
    Some((mode, id))
}
