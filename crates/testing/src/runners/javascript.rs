//! Jest, which reports in JSON, and Vitest and `node --test`, which do through reporters of ours.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Deserialize;

use super::{Job, Probe, Ran, Report, Row, real, strings};
use crate::Result;
use crate::conditions::{Kind, portable};
use crate::disk::entries;
use crate::invocation::program_name;
use crate::launcher::{self, scratch_with};

/// The hidden folders of `node_modules` that hold code. The others are caches and the installer's notes.
const HIDDEN_PACKAGES: [&str; 4] = [".pnpm", ".store", ".bun", ".prisma"];

pub(super) fn jest(job: &Job) -> Result<Ran> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Results {
        test_results: Vec<File>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct File {
        name: PathBuf,
        status: String,
        assertion_results: Vec<Assertion>,
    }
    #[derive(Deserialize)]
    struct Assertion {
        status: String,
    }
    let (_scratch, path) = scratch_with("report.json", "")?;
    let output = format!("--outputFile={}", path.display());
    let status = run_as_in_ci(job, strings(["--json", &output, "--passWithNoTests", "--runTestsByPath"]))?;
    let results = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Results>(&bytes).ok());
    let row = |File { name, status, assertion_results }| Row {
        path: name,
        failed: (status == "failed").into(),
        passed: assertion_results.iter().any(|test| test.status == "passed").into(),
        ..Row::default()
    };
    let is_whole = results.is_some();
    let files = results.into_iter().flat_map(|results| results.test_results).map(row).collect();
    Ok(Report { files, is_whole, ..Report::default() }.judge(status, status.success(), job))
}

pub(super) fn vitest(job: &Job) -> Result<Ran> {
    let (scratch, reporter) = scratch_with("vitest.mjs", include_str!("../reporters/vitest.mjs"))?;
    let ours = format!("--reporter={}", reporter.display());
    let shown = if has_option(job, "--reporter") { "" } else { "--reporter=default" };
    // It takes CI to show colours.
    let colour = if std::io::stdout().is_terminal() { "" } else { "--no-color" };
    let status = run_as_in_ci(job, strings([shown, &ours, colour, "--passWithNoTests"]))?;
    Ok(Report::read(&scratch.path().join("report.json")).judge(status, status.success(), job))
}

/// Outside CI these runners watch, write missing snapshots and allow `.only`, so a pass there would not hold in CI.
fn run_as_in_ci<const N: usize>(job: &Job, options: [String; N]) -> Result<std::process::ExitStatus> {
    let options: Vec<String> =
        options.into_iter().filter(|new| !new.is_empty() && !job.launcher.argv.contains(new)).collect();
    let mut command = job.launcher.suite_command(&options, job.selection)?;
    if job.launcher.variable("CI").is_none() {
        command.env("CI", "true");
    }
    launcher::wait_for(command)
}

pub(super) fn node(job: &Job) -> Result<Ran> {
    const IN_URL: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'%').add(b'?');
    let (scratch, reporter) = scratch_with("node.mjs", include_str!("../reporters/node.mjs"))?;
    let report = scratch.path().join("report.json");
    // Reporters and destinations go in pairs, and the user's may lack either.
    let mut options = Vec::new();
    if !has_option(job, "--test-reporter") {
        options.push(format!("--test-reporter={}", if std::io::stdout().is_terminal() { "spec" } else { "tap" }));
    }
    if !has_option(job, "--test-reporter-destination") {
        options.push("--test-reporter-destination=stdout".to_owned());
    }
    options.push(format!("--test-reporter=file://{}", utf8_percent_encode(&reporter.to_string_lossy(), IN_URL)));
    options.push(format!("--test-reporter-destination={}", report.display()));
    let status = launcher::wait_for(job.launcher.suite_command(&options, job.selection)?)?;
    Ok(Report::read(&report).judge(status, status.success(), job))
}

fn has_option(job: &Job, name: &str) -> bool {
    job.launcher.argv.iter().any(|word| word.split('=').next() == Some(name))
}

pub(super) fn probe(probe: &mut Probe) -> Result<()> {
    let launcher = probe.launcher;
    let node = launcher.argv.first().map(String::as_str).filter(|word| program_name(word) == "node");
    probe.conditions.add(Kind::Interpreter, "node", launcher.ask(&[node.unwrap_or("node"), "--version"])?);
    let mut stores: Vec<PathBuf> = probe.folders.iter().map(|folder| folder.join("node_modules")).collect();
    stores.extend(launcher.variable("NODE_PATH").into_iter().flat_map(std::env::split_paths));
    stores.iter().try_for_each(|store| add_installed(probe, &launcher.folder.join(store), ""))?;
    // The runner itself may be installed for the whole machine.
    if launcher.start == Some(1) {
        let program = real(&launcher.locate(launcher.argv[0].as_ref())?);
        let package = program.ancestors().find(|folder| folder.parent().is_some_and(|it| it.ends_with("node_modules")));
        if let Some(package) = package.filter(|package| !package.starts_with(&launcher.root)) {
            probe.conditions.add(Kind::Dependency, program_name(&launcher.argv[0]), probe.contents.digest(package)?.0);
        }
    }
    Ok(())
}

fn add_installed(probe: &mut Probe, store: &Path, scope: &str) -> Result<()> {
    let root = &probe.launcher.root;
    for (name, path) in entries(store)? {
        let target = real(&path);
        if name.starts_with('.') && !HIDDEN_PACKAGES.contains(&&*name) || !target.exists() {
            continue;
        }
        let package = format!("{scope}{name}");
        let is_installed = target.components().any(|part| part.as_os_str() == "node_modules");
        if scope.is_empty() && name.starts_with('@') {
            add_installed(probe, &path, &format!("{name}/"))?;
        } else if [".pnpm", ".store", ".bun"].contains(&&*name) {
            // These hold a folder for each version of a package, which the names beside them link to.
            for (name, path) in entries(&path)?.into_iter().filter(|(_, path)| path.is_dir()) {
                probe.conditions.add(Kind::Dependency, &name, probe.contents.digest(&path)?.0);
            }
        } else if target.starts_with(root) && !is_installed {
            // A package of the workspace, whose files are in the tree.
            probe.conditions.add(Kind::Dependency, &package, portable(target.as_os_str().as_encoded_bytes(), root));
        } else {
            probe.conditions.add(Kind::Dependency, &package, probe.contents.digest(&target)?.0);
        }
    }
    Ok(())
}
