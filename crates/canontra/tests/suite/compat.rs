//! Two versions of a module or a tree, and what its clients see. The cases are model-labelled.

use std::collections::BTreeMap;
use std::path::Path;

use canontra_change::{Level, Report, Scope, diff};
use canontra_repo::{Pair, Repo};
use serde::Deserialize;

use crate::support::{Folder, cases};

/// Either `file`, `a` and `b`, or `before` with what the change writes and deletes.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    name: String,
    why: String,
    verdict: String,
    /// If given, every change to the API, each as `symbol kind`.
    findings: Option<Vec<String>>,
    file: String,
    a: String,
    b: String,
    before: BTreeMap<String, String>,
    after: BTreeMap<String, String>,
    delete: Vec<String>,
}

impl Case {
    fn report(&self) -> Report {
        if self.before.is_empty() {
            let side = |text: &str| (Path::new(&self.file), text.as_bytes().to_vec());
            return diff(&mut Pair::of_files(side(&self.a), side(&self.b)).unwrap(), Scope::Files, &|_, _| {}).unwrap();
        }
        let kept = self.before.iter().filter(|(path, _)| !self.delete.contains(path));
        let folders = [Folder::with(&self.before), Folder::with(kept.chain(&self.after))];
        let [old, new] = folders.each_ref().map(|folder| Repo::open(folder.path()).unwrap());
        diff(&mut Pair::of_folders(&old, &new, &|_, _| {}).unwrap(), Scope::Trees(None), &|_, _| {}).unwrap()
    }

    fn fault(&self) -> Option<String> {
        let report = self.report();
        let verdict = if report.level() <= Level::Internal { "unchanged" } else { report.level().name() };
        let changes =
            report.files.iter().flat_map(|file| &file.changes).filter(|change| change.kind.level > Level::Internal);
        let mut found: Vec<String> = changes.map(|change| format!("{} {}", change.symbol, change.kind.id)).collect();
        let mut wanted = self.findings.clone().unwrap_or_else(|| found.clone());
        found.sort();
        wanted.sort();
        (verdict != self.verdict || found != wanted)
            .then(|| format!("{}: {verdict} with {found:?}, not {} ({})", self.name, self.verdict, self.why))
    }
}

fn check(language: &str) {
    // The rules recurse on nested types, so they get the stack that the command gives them.
    let pool = rayon::ThreadPoolBuilder::new().stack_size(canontra::STACK_BYTES).build().unwrap();
    let faults: Vec<String> = pool.install(|| cases("compat", language).iter().filter_map(Case::fault).collect());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn typescript() {
    check("typescript");
}

#[test]
fn go() {
    check("go");
}

#[test]
fn python() {
    check("python");
}

#[test]
fn rust() {
    check("rust");
}

#[test]
fn lli() {
    check("lli");
}
