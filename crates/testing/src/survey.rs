//! All that a work tree has to run, with the key that a pass would be recorded under.

mod cargo;
mod items;
mod scene;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use canontra_engine::{Digest, IDENTITY_VERSION};
use canontra_graph::FileId;
use canontra_reach::{Suite, Test, Trace};
use canontra_receipts::Key;
use canontra_repo::Snapshot;
use rayon::prelude::*;

use crate::conditions::Conditions;
use crate::contents::Contents;
use crate::disk::Stamp;
use crate::launcher::Launcher;
use crate::{Result, outputs};
use scene::Scene;

/// The tests and build checks of a work tree, at one moment.
pub struct Survey {
    /// The test files by path, and then the build checks.
    pub items: Vec<Item>,
    /// How many test files are not among them, because the user's command starts another runner.
    pub of_other_runners: usize,
    pub(crate) groups: Vec<Group>,
    pub(crate) root: PathBuf,
    /// By file: its path from the root, its place, and its stamp if it is there.
    pub(crate) files: Vec<(String, PathBuf, Option<Stamp>)>,
}

/// A test file or a build check.
pub struct Item {
    /// The test's path, or what the check is called.
    pub subject: String,
    /// Whether it is a build check.
    pub is_check: bool,
    /// How it is run. A check is a test of its folder here.
    pub test: Test,
    /// Its reach key.
    pub reach: Digest,
    /// The test file, or the files that are checked.
    pub(crate) files: Vec<FileId>,
    pub(crate) group: usize,
    /// What it runs under, or why that cannot be told.
    pub(crate) conditions: std::result::Result<Arc<Known>, String>,
}

/// Conditions with their digest.
pub(crate) struct Known {
    pub parts: Conditions,
    pub digest: Digest,
}

/// What the items of one suite share.
pub(crate) struct Group {
    pub launcher: Launcher,
    /// The files that any of them reaches.
    pub files: BTreeSet<FileId>,
    pub interpreter: Option<PathBuf>,
}

impl Survey {
    /// Surveys a snapshot of the work tree at `root`. `command`, unless it is empty, replaces its runner's own.
    pub fn of(root: &Path, snapshot: &Snapshot, command: &[String], user_folder: &Path) -> Result<Survey> {
        snapshot.with_graph(|graph| {
            let (plan, trace) = Trace::of(snapshot, graph);
            let (sources, total) = (graph.sources, plan.tests.len());
            let mut items = items::of(plan, sources, command)?;
            let of_other_runners = total - items.values().filter(|item| !item.is_check).count();
            let outputs = outputs::find(root, graph, &snapshot.settings)?;
            let imported =
                (!outputs.imported.is_empty()).then(|| canontra_reach::key(snapshot, &outputs.imported, false));
            let uses_outputs = trace.reaching(&outputs.users);
            let mut suites: BTreeMap<Arc<Suite>, Vec<usize>> = BTreeMap::new();
            items.iter().for_each(|(&number, item)| suites.entry(item.test.suite.clone()).or_default().push(number));

            let place = |file: &canontra_repo::File| root.join(file.path().to_path_lossy());
            let places: Vec<PathBuf> = snapshot.files.iter().map(place).collect();
            let contents = Contents::open(user_folder, root);
            let scene =
                Scene { root, snapshot, sources, places: &places, contents: &contents, outputs: &outputs, imported };
            let study =
                |(suite, roots): (&Arc<Suite>, &Vec<usize>)| scene.study(suite, trace.files(roots.iter().copied()));
            let (groups, conditions): (Vec<_>, Vec<_>) = suites.par_iter().map(study).unzip();
            contents.save();
            for (group, (roots, conditions)) in suites.values().zip(conditions).enumerate() {
                for number in roots {
                    let chosen = conditions.clone().map(|both| both[usize::from(uses_outputs[*number])].clone());
                    items.entry(*number).and_modify(|item| (item.group, item.conditions) = (group, chosen));
                }
            }
            let files = sources.ids().zip(places).map(|(file, place)| {
                let stamp = place.symlink_metadata().ok().map(|metadata| Stamp::of(&metadata));
                (sources.path(file).to_owned(), place, stamp)
            });
            let (items, files) = (items.into_values().collect(), files.collect());
            Ok(Survey { items, of_other_runners, groups, root: root.to_owned(), files })
        })
    }
}

impl Item {
    /// The key of its receipt, if its conditions are known.
    pub fn key(&self) -> Option<Key> {
        let (Test { arguments, suite, .. }, conditions) = (&self.test, self.conditions.as_ref().ok()?.digest);
        let parts = ("canontra test 1", IDENTITY_VERSION, &self.subject, self.reach, &suite.cwd, arguments, conditions);
        Some(Digest::of(&postcard::to_stdvec(&parts).ok()?).0)
    }
}
