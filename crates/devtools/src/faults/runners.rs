//! Runs a project's whole suite with its own runners, and reads which test files failed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};

use canontra_graph::{join, split};
use canontra_reach::{Plan, Runner, Suite, Test};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Options;
use crate::Result;

/// What went wrong in a run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// The file and the name of each test that failed.
    pub failed: BTreeSet<(String, String)>,
    /// The folders of the packages that did not compile.
    pub unbuilt: BTreeSet<String>,
    /// Whether a runner failed and named no test.
    pub stopped: bool,
}

pub struct Runs<'a> {
    root: &'a Path,
    plan: &'a Plan,
    options: &'a Options,
    /// The tests that fail with no fault.
    broken: BTreeSet<(String, String)>,
    /// By commit, fault and command. A run that timed out has no outcome.
    results: BTreeMap<String, Option<Outcome>>,
    commit: String,
}

impl<'a> Runs<'a> {
    /// Runs the suite with no fault.
    pub fn new(root: &'a Path, plan: &'a Plan, options: &'a Options) -> Result<Runs<'a>> {
        let kept = options.results.as_ref().filter(|path| path.exists());
        let results =
            kept.map_or(Ok(BTreeMap::new()), |path| Result::Ok(serde_json::from_slice(&std::fs::read(path)?)?))?;
        let commit = super::git(root, &["rev-parse", "--short", "HEAD"])?.trim().to_owned();
        let mut runs = Runs { root, plan, options, broken: BTreeSet::new(), results, commit };
        let clean = runs.whole("")?.ok_or("the suite times out with no fault")?;
        if clean.stopped || !clean.unbuilt.is_empty() {
            return Err("the suite does not run with no fault: are its dependencies installed?".into());
        }
        println!("{} tests fail with no fault, and are not counted", clean.failed.len());
        runs.broken = clean.failed;
        Ok(runs)
    }

    /// The runners are given no paths, so they find tests that the plan lacks.
    pub fn whole(&mut self, fault: &str) -> Result<Option<Outcome>> {
        let mut all = Outcome::default();
        for suite in self.plan.tests.iter().map(|test| &*test.suite).collect::<BTreeSet<_>>() {
            let mut argv = suite.argv.clone();
            argv.retain(|word| word != "--runTestsByPath");
            argv.extend((suite.runner == Runner::Go).then(|| "./...".to_owned()));
            let Some(outcome) = self.run(fault, suite, argv)? else { return Ok(None) };
            all.failed.extend(outcome.failed);
            all.unbuilt.extend(outcome.unbuilt);
            all.stopped |= outcome.stopped;
        }
        Ok(Some(all))
    }

    /// Whether some tests pass.
    pub fn pass<'t>(&mut self, fault: &str, tests: impl Iterator<Item = &'t Test> + Clone) -> Result<bool> {
        for suite in tests.clone().map(|test| &test.suite).collect::<BTreeSet<_>>() {
            for command in canontra_reach::commands(tests.clone().filter(|test| test.suite == *suite)) {
                if self.run(fault, suite, command.argv)?.is_none_or(|it| it.stopped || !it.failed.is_empty()) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn run(&mut self, fault: &str, suite: &Suite, mut argv: Vec<String>) -> Result<Option<Outcome>> {
        argv.extend(flags(suite.runner).iter().map(|&flag| flag.to_owned()));
        argv.extend_from_slice(&self.options.arguments);
        let key = format!("{} {fault}: {} {}", self.commit, suite.cwd, argv.join(" "));
        if !self.results.contains_key(&key) {
            let outcome = self.execute(suite, &argv, !fault.is_empty())?;
            self.results.insert(key.clone(), outcome);
            if let Some(path) = &self.options.results {
                std::fs::write(path, serde_json::to_vec(&self.results)?)?;
            }
        }
        let mut outcome = self.results[&key].clone();
        outcome.iter_mut().for_each(|outcome| outcome.failed.retain(|test| !self.broken.contains(test)));
        Ok(outcome)
    }

    fn execute(&self, suite: &Suite, argv: &[String], has_fault: bool) -> Result<Option<Outcome>> {
        let mut log = tempfile::tempfile()?;
        // `timeout` ends the runner's children too.
        let status = Command::new("timeout")
            .args(["--kill-after=5", &self.options.timeout.to_string()])
            .args(argv)
            .current_dir(self.root.join(&suite.cwd))
            .envs([("CI", "1"), ("NO_COLOR", "1"), ("CARGO_NET_OFFLINE", "true"), ("GOPROXY", "off")])
            // Python could take a fault's bytecode for that of the next one.
            .env("PYTHONDONTWRITEBYTECODE", if has_fault { "1" } else { "" })
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?)
            .status()
            .map_err(|error| format!("cannot start `timeout`: {error}"))?;
        match status.code() {
            Some(124 | 137) | None => return Ok(None),
            Some(126 | 127) => return Err(format!("cannot start `{}`", argv[0]).into()),
            Some(_) => {}
        }
        let mut bytes = Vec::new();
        log.rewind()?;
        log.read_to_end(&mut bytes)?;
        let (text, mut outcome) = (String::from_utf8_lossy(&bytes), Outcome::default());
        match suite.runner {
            Runner::Pytest => read_pytest(&text, &mut outcome),
            Runner::Jest | Runner::Vitest | Runner::Mocha => read_json(&text, &mut outcome),
            // It names the file that called `test`, which may be a helper.
            Runner::Node => {}
            Runner::Go => self.read_go(suite, &text, &mut outcome)?,
            Runner::Cargo => self.read_cargo(suite, &text, &mut outcome),
        }
        let from_root = |(file, name): (String, String)| match Path::new(&file).strip_prefix(self.root) {
            Ok(path) => (path.display().to_string(), name),
            Err(_) => (join(suite.cwd.trim_start_matches('.'), &file).unwrap_or(file), name),
        };
        outcome.failed = outcome.failed.into_iter().map(from_root).collect();
        outcome.stopped |= !status.success() && outcome.failed.is_empty() && outcome.unbuilt.is_empty();
        Ok(Some(outcome))
    }

    fn read_go(&self, suite: &Suite, text: &str, outcome: &mut Outcome) -> Result {
        let cwd = self.root.join(&suite.cwd);
        let manifest = std::fs::read_to_string(cwd.join("go.mod"))?;
        let module = manifest.lines().find_map(|line| line.strip_prefix("module ")).unwrap_or_default().trim();
        let folder = |package: &str| {
            let package =
                package.split(' ').next().unwrap_or(package).trim_end_matches(".test").trim_end_matches("_test");
            join(suite.cwd.trim_start_matches('.'), package.strip_prefix(module)?.trim_start_matches('/'))
        };
        // A test that starts and does not end is the one that crashed.
        let mut unfinished: BTreeSet<(String, String)> = BTreeSet::new();
        let mut failed_folders = BTreeSet::new();
        for event in text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
            let Some(package) = event["Package"].as_str().and_then(folder) else { continue };
            match (event["Action"].as_str(), event["Test"].as_str(), event["FailedBuild"].as_str()) {
                (Some("fail"), _, Some(cause)) => {
                    let cause = folder(cause).filter(|cause| self.root.join(cause).is_dir()).unwrap_or(package);
                    outcome.unbuilt.insert(if cause.is_empty() { ".".to_owned() } else { cause })
                }
                (Some("fail"), None, _) => failed_folders.insert(package),
                (Some("run"), Some(name), _) => unfinished.insert((package, name.to_owned())),
                (Some("pass" | "skip"), Some(name), _) => unfinished.remove(&(package, name.to_owned())),
                _ => false,
            };
        }
        for package in failed_folders {
            let names: Vec<&String> = unfinished.iter().filter(|it| it.0 == package).map(|it| &it.1).collect();
            for test in self.plan.tests.iter().filter(|test| split(&test.path).0 == package) {
                let file = self.root.join(&test.path);
                let source = std::fs::read_to_string(&file)?;
                let own = names.iter().filter(|name| source.contains(&format!("func {name}("))).map(|name| &name[..]);
                // A package that fails before its first test fails in every file.
                let own = own.chain(names.is_empty().then_some(""));
                outcome.failed.extend(own.map(|name| (file.display().to_string(), name.to_owned())));
            }
        }
        Ok(())
    }

    fn read_cargo(&self, suite: &Suite, text: &str, outcome: &mut Outcome) {
        let (mut target, mut has_overflowed) = ("", false);
        for line in text.lines().map(str::trim) {
            // A test's thread has its name.
            let overflowed = line.split('\'').nth(1).filter(|_| line.ends_with("has overflowed its stack"));
            has_overflowed |= overflowed.is_some();
            let failed = line.strip_prefix("test ").and_then(|rest| rest.strip_suffix(" ... FAILED")).or(overflowed);
            if let Some(rest) = line.strip_prefix("Running ") {
                target = rest.trim_start_matches("unittests ").split(" (").next().unwrap_or(rest);
            } else if line.starts_with("error: could not compile") {
                outcome.unbuilt.insert(suite.cwd.clone());
            } else if line.contains("process didn't exit successfully") && line.contains("signal") {
                outcome.stopped |= !has_overflowed;
            } else if let Some(name) = failed.map(|name| name.trim_end_matches(" - should panic")) {
                let file = match name.split_once(" - ") {
                    Some((documented, _)) => documented.to_owned(),
                    None => module_file(&self.root.join(&suite.cwd), target, name),
                };
                outcome.failed.insert((file, name.to_owned()));
            }
        }
    }
}

/// What makes a runner go on after a failure, use no earlier result, and name what failed.
fn flags(runner: Runner) -> &'static [&'static str] {
    match runner {
        Runner::Pytest => &["-q", "-rfE", "--tb=no", "--continue-on-collection-errors", "-p", "no:cacheprovider"],
        Runner::Jest => &["--json", "--ci"],
        Runner::Vitest | Runner::Mocha => &["--reporter=json"],
        Runner::Node => &[],
        Runner::Go => &["-json", "-count=1"],
        Runner::Cargo => &["--no-fail-fast"],
    }
}

fn read_pytest(text: &str, outcome: &mut Outcome) {
    for line in text.lines().filter_map(|line| line.strip_prefix("FAILED ").or(line.strip_prefix("ERROR "))) {
        let test = line.split(" - ").next().unwrap_or(line);
        let (file, name) = test.split_once("::").unwrap_or((test, ""));
        outcome.failed.insert((file.to_owned(), name.to_owned()));
    }
}

/// The report of jest, vitest or mocha, among whatever the tests print.
fn read_json(text: &str, outcome: &mut Outcome) {
    let starts = ["{\"num", "{\n  \"stats\""].into_iter().filter_map(|start| text.find(start));
    let mut reports = starts.filter_map(|at| serde_json::Deserializer::from_str(&text[at..]).into_iter().next()?.ok());
    let report: Value = reports.next().unwrap_or_default();
    let mut add = |file: &Value, name: &Value| {
        outcome.failed.extend(file.as_str().map(|file| (file.to_owned(), name.as_str().unwrap_or_default().to_owned())))
    };
    let list = |list: &Value| list.as_array().cloned().unwrap_or_default();
    list(&report["failures"]).iter().for_each(|test| add(&test["file"], &test["fullTitle"]));
    for file in list(&report["testResults"]).iter().filter(|file| file["status"] == "failed") {
        let mut tests = list(&file["assertionResults"]);
        tests.retain(|test| test["status"] == "failed");
        tests.resize(tests.len().max(1), Value::Null);
        tests.iter().for_each(|test| add(&file["name"], &test["fullName"]));
    }
}

/// The file of the innermost module of a Rust test's name that has one.
fn module_file(package: &Path, target: &str, name: &str) -> String {
    let module = Path::new(split(target).0).join(name.replace("::", "/"));
    let modules = module.ancestors().skip(1).take(name.matches("::").count());
    let mut files = modules.flat_map(|module| [module.with_extension("rs"), module.join("mod.rs")]);
    files.find(|file| package.join(file).is_file()).map_or(target.to_owned(), |file| file.display().to_string())
}
