//! What the commands that read a tree share: the threads, the progress bar and the warnings.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use canontra_repo::{Problem, Progress, Repo, Settings, Snapshot, Version};
use indicatif::{ProgressBar, ProgressStyle};

use crate::failure::Failure;
use crate::memory;
use crate::output::{printable_bytes, warn};

/// A run that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

/// Opens a tree.
pub fn open(root: &Path, use_cache: bool) -> Result<Repo, Failure> {
    start_threads()?;
    let repo = Repo::open(root)?;
    Ok(if use_cache { repo.with_cache() } else { repo })
}

/// Opens the whole git work tree that the current folder is in.
pub fn open_enclosing(use_cache: bool) -> Result<Repo, Failure> {
    let here = Repo::open(Path::new("."))?;
    open(here.work_tree().unwrap_or(here.root()), use_cache)
}

/// Makes a pool with a thread for each core, or as many as `RAYON_NUM_THREADS` says, if they fit. The calling
/// thread is one of them.
pub fn start_threads() -> Result<(), Failure> {
    static STARTED: OnceLock<Result<(), String>> = OnceLock::new();
    let start = || {
        memory::use_huge_pages();
        let pool = rayon::ThreadPoolBuilder::new().stack_size(canontra::STACK_BYTES).use_current_thread();
        pool.num_threads(memory::threads_that_fit().unwrap_or(0)).build_global()
    };
    let started = STARTED.get_or_init(|| start().map_err(|error| format!("cannot start threads: {error}")));
    started.clone().map_err(Failure::Limit)
}

/// Reads one version of a tree, reports the files that could not be parsed, and saves the cache.
pub fn read(repo: &mut Repo, version: &Version, settings: Option<&Settings>) -> Result<Snapshot, Failure> {
    let snapshot = with_progress(|progress| repo.read(repo.list(version, settings)?, progress))?;
    repo.save();
    report(&snapshot.problems());
    Ok(snapshot)
}

/// The tree that a file or folder is part of: its git work tree, unless git ignores it, or else the nearest
/// folder with a manifest. Also gives its path in that tree, which is empty for the root.
pub fn round(location: &Path, use_cache: bool) -> Result<Option<(Snapshot, Vec<u8>)>, Failure> {
    let Ok(location) = location.canonicalize() else { return Ok(None) };
    let Some(folder) = location.ancestors().find(|folder| folder.is_dir()) else { return Ok(None) };
    let marks = || canontra_graph::layout::MANIFESTS.into_iter().chain(["canontra.toml"]);
    let project = folder.ancestors().find(|outer| marks().any(|name| outer.join(name).exists()));
    for root in Repo::open(folder)?.work_tree().into_iter().chain(project) {
        let mut repo = open(root, use_cache)?;
        let path = canontra_repo::composed(&repo.path_of(&location).unwrap_or_default());
        let listing = repo.list(&Version::WorkTree, None)?;
        if path.is_empty() || listing.paths().any(|listed| is_within(listed, &path)) {
            let snapshot = with_progress(|progress| repo.read(listing, progress))?;
            repo.save();
            report(&snapshot.problems());
            return Ok(Some((snapshot, path)));
        }
    }
    Ok(None)
}

/// Whether a file of a tree is at a path, or in the folder there.
pub fn is_within(file: &[u8], path: &[u8]) -> bool {
    matches!(file.strip_prefix(path), Some([] | [b'/', ..]))
}

/// Runs some work, with a bar on a terminal once it has taken a while.
pub fn with_progress<T>(work: impl FnOnce(Progress) -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work(&|_, _| {});
    }
    let (start, bar) = (Instant::now(), OnceLock::new());
    let result = work(&|done, total| {
        if start.elapsed() > PATIENCE {
            let style = || {
                ProgressStyle::with_template("reading {wide_bar} {percent:>3}%").unwrap_or(ProgressStyle::default_bar())
            };
            bar.get_or_init(|| ProgressBar::new(total).with_style(style())).set_position(done);
        }
    });
    bar.get().inspect(|bar| bar.finish_and_clear());
    result
}

/// Frees something large on another thread, so that the answer need not wait for that.
pub fn discard(value: impl Send + 'static) {
    rayon::spawn(move || drop(value));
}

/// Names the first few files that could not be parsed. A parser's own fixtures may be hundreds.
pub fn report(problems: &[Problem]) {
    const MOST_NAMED: usize = 5;
    if problems.len() <= MOST_NAMED + 1 {
        return report_all(problems);
    }
    report_all(&problems[..MOST_NAMED]);
    warn(format_args!("{} more files count by their bytes; `canontra repo` names them", problems.len() - MOST_NAMED));
}

pub fn report_all(problems: &[Problem]) {
    for Problem { path, place, message } in problems {
        let place = place.map(|(line, column)| format!(":{line}:{column}")).unwrap_or_default();
        warn(format_args!("{}{place}: {message}", printable_bytes(path)));
    }
}
