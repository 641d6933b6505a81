//! `go test`, which reports in JSON, package by package.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use serde::Deserialize;

use super::{Job, Probe, Ran, echo, real, strings, unreported};
use crate::conditions::{Kind, portable};
use crate::launcher::{self, Launcher};
use crate::{Fate, Result, invocation};

/// The settings that shape a build. `go env` also knows those that `go env -w` has stored.
const SETTINGS: [&str; 11] = [
    "GOOS",
    "GOARCH",
    "GOAMD64",
    "GOARM",
    "GOARM64",
    "GOFLAGS",
    "GOEXPERIMENT",
    "GODEBUG",
    "CGO_ENABLED",
    "CGO_CFLAGS",
    "CGO_LDFLAGS",
];

/// A package, as `go list` gives it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Package {
    dir: PathBuf,
    import_path: String,
    r#match: Vec<String>,
    ignored_go_files: Vec<String>,
    test_go_files: Vec<String>,
    x_test_go_files: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    output: String,
}

/// The last word on each test by its package and name. The package's own has no name.
type Ends = HashMap<(String, String), String>;

pub(super) fn test(job: &Job) -> Result<Ran> {
    let packages = list(job)?;
    // `go test` fails on a package whose files are all left out.
    let has_no_tests = |package: &&Package| {
        package.test_go_files.is_empty() && package.x_test_go_files.is_empty() && !package.ignored_go_files.is_empty()
    };
    let idle: HashSet<&String> = packages.iter().filter(has_no_tests).flat_map(|package| &package.r#match).collect();
    let selection: Vec<String> = job.selection.iter().filter(|pattern| !idle.contains(pattern)).cloned().collect();
    let (status, ends) = if selection.is_empty() { Default::default() } else { run(job.launcher, &selection)? };
    let fate = |file: &Path| match packages.iter().find(|package| file.parent() == Some(&package.dir)) {
        Some(package) if package.leaves_out(file) => Fate::LeftOut,
        Some(package) => fate(file, package, &ends),
        None => Fate::Unreported,
    };
    Ok(Ran::new(status, job, fate))
}

pub(super) fn check(job: &Job) -> Result<Ran> {
    let (ran, packages) = (unreported(job)?, list(job).unwrap_or_default());
    let is_left_out = |file: &Path| packages.iter().any(|package| package.leaves_out(file));
    Ok(Ran::new(ran.status, job, |file| if is_left_out(file) { Fate::LeftOut } else { Fate::Unreported }))
}

/// Runs `go test`, and shows what it would without `-json`.
fn run(launcher: &Launcher, selection: &[String]) -> Result<(ExitStatus, Ends)> {
    // Go's own cache would answer for a run that is meant to be real.
    let is_counted = launcher.argv.iter().any(|word| word.starts_with("-count"));
    let options = &strings(["-json", "-count=1"])[..if is_counted { 1 } else { 2 }];
    let is_verbose = launcher.argv.iter().any(|word| word == "-v");
    let (mut ends, mut held) = (Ends::new(), BTreeMap::<(String, String), String>::new());
    let status = launcher::read_lines(launcher.suite_command(options, selection)?, |line| {
        let Ok(Event { action, package, test, output }) = serde_json::from_str(line) else { return echo(line) };
        let (is_subtest, id) = (test.contains('/'), (package, test.split('/').next().unwrap_or_default().to_owned()));
        match &*action {
            "output" | "build-output" if is_verbose || id.1.is_empty() && output != "PASS\n" => echo(&output),
            "output" if !id.1.is_empty() && !output.starts_with("=== ") => {
                held.entry(id).or_default().push_str(&output)
            }
            "pass" | "fail" | "skip" if !is_subtest => {
                held.remove(&id).filter(|_| action == "fail").inspect(|output| echo(output));
                ends.insert(id, action);
            }
            _ => {}
        }
    })?;
    // These tests never ended, as on a timeout.
    held.values().for_each(|output| echo(output));
    Ok((status, ends))
}

fn fate(file: &Path, package: &Package, ends: &Ends) -> Fate {
    let end = |test: &str| ends.get(&(package.import_path.clone(), test.to_owned())).map(String::as_str);
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let functions = text.split("func ").skip(1).filter_map(|rest| rest.split_once('(')).map(|(name, _)| name.trim());
    let own: Vec<&str> = functions.filter(|name| !name.is_empty()).filter_map(end).collect();
    let has_culprit =
        || ends.iter().any(|((of, test), end)| *of == package.import_path && !test.is_empty() && end == "fail");
    match end("") {
        Some("pass") if !own.is_empty() && !own.contains(&"pass") => Fate::Skipped,
        Some("pass") => Fate::Passed,
        // A panic ends a package's run, so the files beside a culprit may not have had their turn.
        Some("fail") if own.contains(&"fail") || !has_culprit() => Fate::Failed,
        _ => Fate::Unreported,
    }
}

/// The packages of a job's files, under its command's tags.
fn list(job: &Job) -> Result<Vec<Package>> {
    let fields = "-json=Dir,ImportPath,Match,IgnoredGoFiles,TestGoFiles,XTestGoFiles";
    let mut argv = strings([program(job.launcher), "list", "-e", fields]).to_vec();
    argv.extend(invocation::build_options(job.launcher.runner, &job.launcher.argv));
    argv.extend(job.selection.iter().map(|pattern| pattern.trim_end_matches("/...").to_owned()));
    let answer = job.launcher.ask(&argv)?;
    let packages = serde_json::Deserializer::from_str(&answer).into_iter().map_while(|package| package.ok());
    Ok(packages.map(|package: Package| Package { dir: real(&package.dir), ..package }).collect())
}

impl Package {
    fn leaves_out(&self, file: &Path) -> bool {
        file.parent() == Some(&self.dir) && self.ignored_go_files.iter().any(|name| file.ends_with(name))
    }
}

fn program(launcher: &Launcher) -> &str {
    launcher.argv.iter().find(|word| invocation::program_name(word) == "go").map_or("go", |word| word)
}

/// `go.sum` pins the modules that are downloaded, which leaves those in folders outside the tree.
pub(super) fn probe(probe: &mut Probe) -> Result<()> {
    let (launcher, go) = (probe.launcher, program(probe.launcher));
    let settings: HashMap<String, String> =
        launcher.ask_for(&[&[go, "env", "-json", "GOVERSION", "GOMOD", "GOWORK"], &SETTINGS[..]].concat())?;
    let setting = |name: &str| settings.get(name).map_or("", String::as_str);
    probe.conditions.add(Kind::Interpreter, "go", setting("GOVERSION"));
    for name in SETTINGS {
        probe.conditions.add(Kind::Variable, name, portable(setting(name).as_bytes(), &launcher.root));
    }
    for manifest in ["GOMOD", "GOWORK"].map(|name| Path::new(setting(name))).into_iter().filter(|path| path.is_file()) {
        let text = std::fs::read_to_string(manifest).unwrap_or_default();
        // `go.work` is often ignored.
        probe.conditions.add(Kind::Dependency, &manifest.file_name().unwrap_or_default().to_string_lossy(), &text);
        let words = text.lines().filter_map(|line| line.split("//").next()?.split_whitespace().next_back());
        for word in words.map(|word| word.trim_matches('"')).filter(|word| word.starts_with(['.', '/'])) {
            let folder = real(&manifest.with_file_name("").join(word));
            if folder.join("go.mod").is_file() && !folder.starts_with(&launcher.root) {
                probe.conditions.add(Kind::Dependency, word, probe.contents.digest(&folder)?.0);
            }
        }
    }
    Ok(())
}
