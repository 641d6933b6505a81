//! pytest, which reports through a plugin of ours.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Job, Probe, Ran, Report, real};
use crate::conditions::{Kind, portable};
use crate::disk::entries;
use crate::invocation::program_name;
use crate::launcher::{self, Launcher, scratch_with};
use crate::{Error, Result};

const NO_TESTS_COLLECTED: i32 = 5;

pub(super) fn test(job: &Job) -> Result<Ran> {
    let (scratch, _) = scratch_with("canontra_report.py", include_str!("../reporters/canontra_report.py"))?;
    let mut command = job.launcher.suite_command(&[], job.selection)?;
    let separator = if cfg!(windows) { ";" } else { ":" };
    for (name, ours, separator) in
        [("PYTHONPATH", scratch.path().as_os_str(), separator), ("PYTEST_PLUGINS", "canontra_report".as_ref(), ",")]
    {
        let theirs = job.launcher.variable(name).filter(|value| !value.is_empty());
        command.env(name, theirs.map_or(ours.to_owned(), |theirs| [ours, theirs].join(separator.as_ref())));
    }
    // Python tells stale bytecode by size and whole seconds, so it would miss the next quick edit of a young file.
    if job.has_young_files {
        command.env("PYTHONDONTWRITEBYTECODE", "1");
    }
    let status = launcher::wait_for(command)?;
    let is_success = matches!(status.code(), Some(0 | NO_TESTS_COLLECTED));
    let mut report = Report::read(&scratch.path().join("report.json"));
    // Any other code means that pytest was interrupted or broke.
    if !is_success && status.code() != Some(1) {
        report.files.retain(|row| row.failed > 0);
    }
    Ok(report.judge(status, is_success, job))
}

pub(super) fn probe(probe: &mut Probe) -> Result<()> {
    #[derive(Deserialize)]
    struct Interpreter {
        version: String,
        prefix: PathBuf,
        folders: Vec<PathBuf>,
    }
    let (_scratch, script) = scratch_with("interpreter.py", include_str!("../reporters/interpreter.py"))?;
    let argv = [interpreter_of(probe.launcher)?, vec![script.into()]].concat();
    let Interpreter { version, prefix, folders } = probe.launcher.ask_for(&argv)?;
    probe.conditions.add(Kind::Interpreter, "python", version);
    probe.interpreter = Some(real(&prefix));
    for folder in folders {
        let holds_packages = folder.ends_with("site-packages") || folder.ends_with("dist-packages");
        if holds_packages || !folder.starts_with(&probe.launcher.root) {
            add_installed(probe, &folder)?;
        }
    }
    Ok(())
}

/// The command that starts the Python which the suite's pytest would run in. The plugin checks this guess.
fn interpreter_of(launcher: &Launcher) -> Result<Vec<OsString>> {
    let words = |words: &[String]| words.iter().map(OsString::from).collect::<Vec<_>>();
    let before = &launcher.argv[..launcher.start.map_or(0, |start| start - 1)];
    let is_python = |word: &String| ["python", "pypy"].iter().any(|name| program_name(word).starts_with(name));
    if let Some(python) = launcher.argv.iter().take(before.len().max(1)).position(is_python) {
        return Ok(words(&launcher.argv[..=python]));
    }
    // Such as `uv run` or `poetry run`.
    if before.last().is_some_and(|word| word != "-m" && before.iter().any(|word| word == "run")) {
        return Ok([words(before), vec!["python".into()]].concat());
    }
    let pytest = launcher.locate("pytest".as_ref());
    let program = if launcher.start == Some(1) { launcher.locate(launcher.argv[0].as_ref()) } else { pytest };
    let mut candidates = Vec::new();
    if let Ok(program) = program {
        candidates.extend(named_in_first_line(&program));
        candidates.extend(["python", "python3"].map(|name| program.with_file_name(name)));
    }
    let found = candidates.iter().find_map(|python| launcher.locate(python.as_os_str()).ok());
    let python =
        found.map_or_else(|| launcher.locate("python3".as_ref()).or(launcher.locate("python".as_ref())), Ok)?;
    Ok(vec![python.into()])
}

fn named_in_first_line(script: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    File::open(script).ok()?.take(512).read_to_end(&mut start).ok()?;
    let line = String::from_utf8_lossy(start.strip_prefix(b"#!")?).lines().next()?.to_owned();
    line.split_whitespace().find(|word| program_name(word).starts_with("python")).map(PathBuf::from)
}

/// Adds each package in a folder of the search path, under the name that it is imported or installed by.
fn add_installed(probe: &mut Probe, folder: &Path) -> Result<()> {
    let root = &probe.launcher.root;
    // An archive on the search path.
    let all = if folder.is_file() { vec![("archive".to_owned(), folder.to_owned())] } else { entries(folder)? };
    for (name, path) in all {
        if name == "__pycache__" || name.starts_with('.') || !path.exists() || root.starts_with(&path) {
            continue;
        }
        let package = name.trim_start_matches("__editable__.").split(['-', '.']).next().unwrap_or(&name).to_lowercase();
        // What an editable install leaves here holds the checkout's path.
        if name.ends_with(".pth") || name.ends_with(".egg-link") || name.starts_with("__editable__") && path.is_file() {
            let text = std::fs::read(&path).map_err(Error::reading(&path))?;
            probe.conditions.add(Kind::Dependency, &package, portable(&text, root));
            continue;
        }
        let source = editable_source(&path).filter(|source| !source.starts_with(root) && !root.starts_with(source));
        for place in [path].into_iter().chain(source) {
            probe.conditions.add(Kind::Dependency, &package, probe.contents.digest(&place)?.0);
        }
    }
    Ok(())
}

/// The folder that a distribution was installed from, if it is still read from there.
fn editable_source(metadata: &Path) -> Option<PathBuf> {
    let origin: serde_json::Value =
        serde_json::from_slice(&std::fs::read(metadata.join("direct_url.json")).ok()?).ok()?;
    let url = origin["url"].as_str().filter(|_| origin["dir_info"]["editable"] == true)?;
    Path::new(&*percent_encoding::percent_decode_str(url.strip_prefix("file://")?).decode_utf8().ok()?)
        .canonicalize()
        .ok()
}
