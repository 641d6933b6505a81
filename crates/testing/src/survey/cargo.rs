//! What must be done to a tree before Cargo runs in it.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;
use std::time::SystemTime;

use canontra_graph::FileId;
use canontra_reach::Runner;

use super::{Group, Survey};
use crate::disk::Stamp;
use crate::runners;

impl Survey {
    /// Readies the tree for Cargo. If that changed anything, the survey is out of date.
    pub fn prepare(&self) -> bool {
        self.make_lock_files() | self.touch_backdated_files()
    }

    /// Cargo rebuilds by times alone. A file that was moved or copied here with its old time would be passed over, and
    /// a program built from other code would earn its receipt.
    fn touch_backdated_files(&self) -> bool {
        let groups = self.groups.iter().filter(|group| group.launcher.runner == Runner::Cargo);
        let files: BTreeSet<FileId> = groups.flat_map(|group| &group.files).copied().collect();
        let touch = |(_, place, stamp): &&(String, PathBuf, Option<Stamp>)| {
            stamp.is_some_and(|stamp| stamp.is_backdated())
                && !place.is_symlink()
                && File::open(place).and_then(|file| file.set_modified(SystemTime::now())).is_ok()
        };
        files.into_iter().map(|file| &self.files[file as usize]).filter(touch).count() > 0
    }

    /// Writes the lock files that Cargo would write during a run.
    fn make_lock_files(&self) -> bool {
        let is_locked = |group: &&Group| {
            group.launcher.folder.ancestors().any(|it| it.starts_with(&self.root) && it.join("Cargo.lock").exists())
        };
        let unlocked = self.groups.iter().filter(|group| group.launcher.runner == Runner::Cargo && !is_locked(group));
        unlocked.filter(|group| runners::make_lock_file(&group.launcher)).count() > 0
    }
}
