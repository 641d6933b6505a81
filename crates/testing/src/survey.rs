//! All that a work tree has to run, with the key that a pass would be recorded under.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use bstr::ByteSlice;
use canontra_engine::{Digest, IDENTITY_VERSION};
use canontra_graph::{FileId, Sources};
use canontra_reach::{BuildCheck, Plan, Runner, Suite, Test, Trace};
use canontra_receipts::Key;
use canontra_repo::Snapshot;
use rayon::prelude::*;

use crate::conditions::{Conditions, Kind, portable};
use crate::contents::Contents;
use crate::disk::{Stamp, is_executable};
use crate::launcher::Launcher;
use crate::outputs::{self, Outputs};
use crate::runners::{self, Probe};
use crate::variables::{self, Variables};
use crate::{Error, Result, invocation};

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
            let mut items = items(plan, sources, command)?;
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

impl Item {
    /// The key of its receipt, if its conditions are known.
    pub fn key(&self) -> Option<Key> {
        let (Test { arguments, suite, .. }, conditions) = (&self.test, self.conditions.as_ref().ok()?.digest);
        let parts = ("canontra test 1", IDENTITY_VERSION, &self.subject, self.reach, &suite.cwd, arguments, conditions);
        Some(Digest::of(&postcard::to_stdvec(&parts).ok()?).0)
    }
}

/// The items that a command is for, by their numbers as roots of the trace.
fn items(plan: Plan, sources: &Sources, command: &[String]) -> Result<BTreeMap<usize, Item>> {
    let runner = (!command.is_empty()).then(|| runner_for(command, &plan)).transpose()?;
    let new = |number: usize, subject, is_check, test, files| Item {
        subject,
        is_check,
        test,
        reach: plan.keys[number],
        files,
        group: 0,
        conditions: Err(String::new()),
    };
    let (mut items, count) = (BTreeMap::new(), plan.tests.len());
    let mut suites: BTreeSet<Arc<Suite>> = BTreeSet::new();
    for (number, mut test) in plan.tests.into_iter().enumerate() {
        match runner {
            Some(runner) if runner != test.suite.runner => continue,
            Some(_) => test.suite = Arc::new(Suite { argv: command.to_vec(), ..Suite::clone(&test.suite) }),
            None => {}
        }
        suites.insert(test.suite.clone());
        let files = Vec::from_iter(sources.find(&test.path));
        items.insert(number, new(number, test.path.clone(), false, test, files));
    }
    for (number, BuildCheck { folder, files, command: own }) in (count..).zip(plan.checks) {
        let checker = match own.argv[0].as_str() {
            "go" => Runner::Go,
            "cargo" => Runner::Cargo,
            _ => runner.filter(|runner| is_javascript(*runner)).unwrap_or(Runner::Node),
        };
        if runner.is_some_and(|runner| runner != checker) {
            continue;
        }
        // A check compiles what its neighbours' tests do. Its last argument stands apart, so that Go's go together.
        let tested = suites.iter().find(|suite| suite.runner == checker && suite.cwd == own.cwd);
        let mut argv = own.argv;
        let arguments = vec![argv.split_off(argv.len() - 1)];
        argv.extend(invocation::build_options(checker, tested.map_or(command, |suite| &suite.argv)));
        let variables = tested.map(|suite| suite.variables.clone()).unwrap_or_default();
        let suite = Arc::new(Suite { cwd: own.cwd, runner: checker, argv, is_declared: false, variables });
        let subject =
            format!("build check of {folder} ({})", if is_javascript(checker) { "tsc" } else { &suite.argv[0] });
        items.insert(number, new(number, subject, true, Test { path: folder, suite, arguments, always: false }, files));
    }
    Ok(items)
}

/// The runner that the user's command starts. If the command does not show it, the tree must have just one.
fn runner_for(command: &[String], plan: &Plan) -> Result<Runner> {
    let mut runners: BTreeSet<Runner> = plan.tests.iter().map(|test| test.suite.runner).collect();
    runners.retain(|&runner| is_javascript(runner) || !invocation::is_package_script(command));
    let problem = match (invocation::runner_of(command), runners.first()) {
        (Some((runner, _)), _) if runners.contains(&runner) || !plan.checks.is_empty() && runners.is_empty() => {
            return Ok(runner);
        }
        (None, Some(&runner)) if runners.len() == 1 => return Ok(runner),
        (None, Some(_)) => "this tree has several runners, and nothing shows which is meant by",
        _ => "this tree has no tests for",
    };
    Err(Error::Command(format!("{problem} `{}`; see `runners` in canontra.toml", command.join(" "))))
}

fn is_javascript(runner: Runner) -> bool {
    matches!(runner, Runner::Jest | Runner::Vitest | Runner::Mocha | Runner::Node)
}

/// What the conditions of every suite are read from.
struct Scene<'a> {
    root: &'a Path,
    snapshot: &'a Snapshot,
    sources: &'a Sources<'a>,
    places: &'a [PathBuf],
    contents: &'a Contents,
    outputs: &'a Outputs,
    /// The reach key of what the outputs may import.
    imported: Option<Digest>,
}

impl Scene<'_> {
    /// A suite's group, and its conditions without and with the build output.
    fn study(&self, suite: &Suite, files: BTreeSet<FileId>) -> (Group, std::result::Result<[Arc<Known>; 2], String>) {
        let named = files.iter().flat_map(|&file| variables::named_in(self.sources, file)).collect();
        let declared = [&self.snapshot.settings.variables[..], &suite.variables].concat();
        let launcher =
            Launcher::new(self.root, suite, Variables::choose(std::env::vars_os(), suite.runner, &named, &declared));

        let places = files.iter().filter_map(|&file| self.places[file as usize].parent()).chain([&*launcher.folder]);
        let folders = BTreeSet::from_iter(places).into_iter().flat_map(Path::ancestors).map(Path::to_owned).collect();
        let conditions = self.plain_conditions(&launcher, &files);
        let mut probe = Probe { launcher: &launcher, contents: self.contents, folders, conditions, interpreter: None };
        let both = runners::probe(&mut probe).and_then(|()| {
            let mut with_outputs = probe.conditions.clone();
            for (path, place) in self.outputs.places.iter().filter(|_| !self.outputs.users.is_disjoint(&files)) {
                with_outputs.add(Kind::Output, path, self.contents.digest(place)?.0);
            }
            if let Some(key) = self.imported {
                with_outputs.add(Kind::Imported, "", key.0);
            }
            Ok([probe.conditions, with_outputs].map(|parts| Arc::new(Known { digest: parts.digest(), parts })))
        });
        let interpreter = probe.interpreter;
        (Group { launcher, files, interpreter }, both.map_err(|error| error.to_string()))
    }

    /// Those that no program need be asked for.
    fn plain_conditions(&self, launcher: &Launcher, files: &BTreeSet<FileId>) -> Conditions {
        let mut conditions = Conditions::default();
        conditions.add(Kind::Platform, "", [std::env::consts::OS, std::env::consts::ARCH].join(" "));
        for word in &launcher.argv {
            conditions.add(Kind::Command, "", portable(word.as_bytes(), self.root));
        }
        for (name, value) in &launcher.variables.hashed {
            conditions.add(Kind::Variable, name, portable(value.as_encoded_bytes(), self.root));
        }
        for &file in files {
            if self.places[file as usize].metadata().is_ok_and(|metadata| is_executable(&metadata)) {
                conditions.add(Kind::Executable, self.sources.path(file), "");
            }
        }
        conditions
    }
}
