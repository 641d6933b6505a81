//! `canontra watch`: prints what each save changed.
//!
//! Folders are watched one by one, so that an ignored one costs no watches and sends no events.

mod report;

use std::collections::BTreeSet;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use canontra_repo::{LiveTree, Version, cache};
use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::arguments::Watch;
use crate::failure::{Failure, Outcome};
use crate::output::{printable_path, warn};
use crate::tree;
use report::Reporter;

/// A save is over when nothing has happened for this long.
const QUIET_TIME: Duration = Duration::from_millis(40);
/// Writes that never pause are still reported this often.
const MOST_WAIT: Duration = Duration::from_millis(500);

pub fn run(arguments: &Watch, out: &mut impl Write) -> Result<Outcome, Failure> {
    let mut repo = tree::open(&arguments.dir, !arguments.no_cache)?;
    let snapshot = tree::read(&mut repo, &Version::WorkTree, None)?;
    let mut tree = LiveTree::new(repo, snapshot);
    let mut reporter = Reporter::new(tree.snapshot(), arguments.json);
    let mut folders = Folders::new()?;
    folders.follow(&tree)?;
    let count = tree.snapshot().files.len();
    let _ = writeln!(anstream::stderr(), "watching {count} files in {}; Ctrl-C stops", printable_path(tree.root()));

    // The root stands for whatever changed while the tree was first read.
    let mut touched = BTreeSet::from([tree.root().to_owned()]);
    loop {
        let is_structural = touched.iter().any(|location| tree.is_structural(location));
        match tree.update(&touched) {
            Ok(changes) => {
                touched.clear();
                reporter.report(changes, tree.snapshot(), out)?;
            }
            // Half-written settings or an unreadable file: the same places are tried again with the next save.
            Err(failure) => warn(failure),
        }
        if !tree.root().is_dir() {
            return Err(Failure::Read(tree.root().to_owned(), ErrorKind::NotFound.into()));
        }
        if is_structural && folders.follow(&tree).inspect_err(|failure| warn(failure)).unwrap_or(false) {
            // What was written to a folder before its watch began sent no event.
            touched.insert(tree.root().to_owned());
        } else {
            folders.wait(tree.root(), &mut touched);
        }
    }
}

/// The watched folders, and their events.
struct Folders {
    watcher: RecommendedWatcher,
    watched: BTreeSet<PathBuf>,
    events: Receiver<notify::Result<Event>>,
}

impl Folders {
    fn new() -> Result<Folders, Failure> {
        let (sender, events) = mpsc::channel();
        // Our own reads must not wake us.
        let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let watcher = RecommendedWatcher::new(sender, config).map_err(cannot_watch)?;
        Ok(Folders { watcher, watched: BTreeSet::new(), events })
    }

    /// Watches exactly the tree's folders. Returns whether any of them is new.
    fn follow(&mut self, tree: &LiveTree) -> Result<bool, Failure> {
        let wanted = tree.folders()?;
        for gone in self.watched.extract_if(.., |folder| !wanted.contains(folder)) {
            let _ = self.watcher.unwatch(&gone);
        }
        let before = self.watched.len();
        for folder in wanted {
            // A folder of the last snapshot may be gone, or have become a link that leads outside.
            if !self.watched.contains(&folder) && folder.canonicalize().is_ok_and(|real| real == folder) {
                match self.watcher.watch(&folder, RecursiveMode::NonRecursive) {
                    Ok(()) => _ = self.watched.insert(folder),
                    Err(error) if folder.is_dir() => return Err(cannot_watch(error)),
                    Err(_) => {}
                }
            }
        }
        Ok(self.watched.len() > before)
    }

    /// Waits for a save, and adds the locations that it touched.
    fn wait(&mut self, root: &Path, touched: &mut BTreeSet<PathBuf>) {
        let mut first: Option<Instant> = None;
        while first.is_none_or(|first| first.elapsed() < MOST_WAIT) {
            let event =
                if first.is_some() { self.events.recv_timeout(QUIET_TIME).ok() } else { self.events.recv().ok() };
            let locations = match event {
                Some(Ok(event)) if !event.need_rescan() => event.paths,
                // Events were lost, so anything may have changed.
                Some(_) => vec![root.to_owned()],
                None => return,
            };
            for location in locations {
                if location == root || !location.ends_with(cache::FOLDER) && !location.ends_with(".git") {
                    first.get_or_insert_with(Instant::now);
                    self.forget(&location);
                    touched.insert(location);
                }
            }
        }
    }

    /// A folder that was touched may now be another one of the same name, which needs watches of its own.
    fn forget(&mut self, location: &Path) {
        if self.watched.contains(location) {
            for folder in self.watched.extract_if(.., |folder| folder.starts_with(location)) {
                let _ = self.watcher.unwatch(&folder);
            }
        }
    }
}

fn cannot_watch(error: notify::Error) -> Failure {
    let hint = match error.kind {
        notify::ErrorKind::MaxFilesWatch => "; raise fs.inotify.max_user_watches, or exclude folders in canontra.toml",
        _ => "",
    };
    Failure::Limit(format!("cannot watch for changes: {error}{hint}"))
}
