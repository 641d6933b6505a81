//! `cargo test`, which reports in text, target by target. The compiler's `.d` files say what each target holds.

use std::collections::HashSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use serde::Deserialize;

use super::{Job, Probe, Ran, echo, real, strings};
use crate::conditions::{Kind, portable};
use crate::launcher::{self, Launcher};
use crate::{Fate, Result, invocation};

/// What Cargo printed for one test program, or for the documentation.
#[derive(Default)]
struct Section {
    program: Option<PathBuf>,
    /// Whether it has said `running 3 tests`, and not yet how they went.
    is_running: bool,
    /// `None` for a program with no harness, which only has an exit code.
    passed: Option<u32>,
    is_filtered: bool,
    has_failed: bool,
    failed_tests: Vec<String>,
}

#[derive(Default)]
struct Transcript {
    sections: Vec<Section>,
    /// A target that Cargo would not build without more features.
    refused: Option<String>,
}

pub(super) fn test(job: &Job) -> Result<Ran> {
    let mut selection = job.selection.to_vec();
    let (status, sections) = loop {
        let (status, Transcript { sections, refused }) = run(job.launcher, &selection)?;
        // A plain `cargo test` passes over such a target, and so must one that names it.
        let Some(name) = selection.iter().position(|word| Some(word) == refused.as_ref()) else {
            break (status, sections);
        };
        selection.drain(name.saturating_sub(1)..=name);
        if selection.is_empty() {
            return Ok(Ran::new(ExitStatus::default(), job, |_| Fate::LeftOut));
        }
    };
    let workspace = workspace(job.launcher)?;
    let sources = |section: &Section| match &section.program {
        Some(program) => compiled_files(&job.launcher.folder.join(program), &workspace),
        None => Some(job.files.iter().map(|file| real(file)).collect()),
    };
    let sources: Option<Vec<_>> = sections.iter().map(sources).collect();
    let fate = |file: &Path| {
        let Some(sources) = &sources else { return Fate::Unreported };
        let holding = sections.iter().zip(sources).filter(|(_, files)| files.contains(&real(file)));
        let worst = holding.map(|(section, _)| section.fate(file, job, status)).max();
        worst.unwrap_or(match (sections.is_empty(), status.success()) {
            (false, true) => Fate::LeftOut,
            (true, false) => Fate::Failed,
            _ => Fate::Unreported,
        })
    };
    let narrowing = sections.iter().any(|section| section.is_filtered).then_some("a filter");
    Ok(Ran { narrowing, ..Ran::new(status, job, fate) })
}

fn run(launcher: &Launcher, selection: &[String]) -> Result<(ExitStatus, Transcript)> {
    let has_option = launcher.argv.iter().any(|word| word == "--no-fail-fast");
    let options = &strings(["--no-fail-fast"])[..usize::from(!has_option)];
    let mut command = launcher.suite_command(options, selection)?;
    // The lines that name each program depend on these.
    command.env("CARGO_TERM_QUIET", "false").env("CARGO_TERM_VERBOSE", "false").env("CARGO_TERM_COLOR", colour());
    let mut transcript = Transcript::default();
    let status = launcher::read_lines(command, |line| {
        echo(line);
        transcript.read(&anstream::adapter::strip_str(line).to_string());
    })?;
    Ok((status, transcript))
}

fn colour() -> &'static str {
    if std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none() { "always" } else { "never" }
}

impl Transcript {
    fn read(&mut self, line: &str) {
        let between = |start: &str, end: &str| Some(line.strip_prefix(start)?.rsplit_once(end)?.0);
        let program =
            between("     Running ", ")").and_then(|rest| rest.split_once(".rs (")).map(|(_, path)| path.into());
        if program.is_some() || line.starts_with("   Doc-tests ") {
            return self.sections.push(Section { program, ..Section::default() });
        }
        let Some(section) = self.sections.last_mut() else {
            let target = between("error: target `", "` in package").filter(|_| line.contains("requires the features"));
            return self.refused = self.refused.take().or(target.map(str::to_owned));
        };
        if let Some(counts) = line.strip_prefix("test result: ") {
            let count = |label| counts.split([';', '.']).find_map(|part| part.strip_suffix(label)?.trim().parse().ok());
            section.passed = Some(section.passed.unwrap_or(0) + count("passed").unwrap_or(0u32));
            section.is_filtered |= count("filtered out") != Some(0);
            section.has_failed |= !counts.starts_with("ok");
            section.is_running = false;
        }
        section.is_running |= between("running ", " test").is_some_and(|count| count.parse::<u32>().is_ok());
        section.has_failed |= line.contains("error: test failed") || line.contains("error: doctest failed");
        section.failed_tests.extend(between("test ", " ... FAILED").map(str::to_owned));
    }
}

impl Section {
    fn fate(&self, file: &Path, job: &Job, status: ExitStatus) -> Fate {
        if self.has_failed {
            let has_owner = |test: &String| job.files.iter().any(|file| declares(file, test));
            let is_explained = !self.failed_tests.is_empty() && self.failed_tests.iter().all(has_owner);
            let is_blamed = !is_explained || self.failed_tests.iter().any(|test| declares(file, test));
            return if is_blamed { Fate::Failed } else { Fate::Unreported };
        }
        match self.passed {
            _ if self.is_running => Fate::Unreported,
            None if !status.success() => Fate::Unreported,
            Some(0) => Fate::LeftOut,
            _ => Fate::Passed,
        }
    }
}

/// Whether a file seems to hold a test, given as `module::name` or as `src/lib.rs - item (line 3)`.
fn declares(file: &Path, test: &str) -> bool {
    let first = test.split(' ').next().unwrap_or(test);
    let function = format!("fn {}(", first.rsplit("::").next().unwrap_or(first));
    file.ends_with(first) || std::fs::read_to_string(file).is_ok_and(|text| text.contains(&function))
}

pub(super) fn check(job: &Job) -> Result<Ran> {
    #[derive(Deserialize)]
    struct Message {
        #[serde(default)]
        filenames: Vec<PathBuf>,
    }
    let mut command =
        job.launcher.suite_command(&strings(["--message-format=json-render-diagnostics"]), job.selection)?;
    command.env("CARGO_TERM_COLOR", colour());
    let mut artifacts = Vec::new();
    let status = launcher::read_lines(command, |line| match serde_json::from_str::<Message>(line) {
        Ok(message) => artifacts.extend(message.filenames),
        Err(_) => echo(line),
    })?;
    if !status.success() {
        return Ok(Ran::new(status, job, |_| Fate::Unreported));
    }
    let workspace = workspace(job.launcher)?;
    let compiled: HashSet<_> = artifacts.iter().filter_map(|file| compiled_files(file, &workspace)).flatten().collect();
    // A build script's list is named otherwise, and benchmarks are no part of a check.
    let is_apart = |file: &Path| file.ends_with("build.rs") || file.starts_with(job.launcher.folder.join("benches"));
    let is_left_out = |file: &Path| !compiled.is_empty() && !compiled.contains(&real(file)) && !is_apart(file);
    Ok(Ran::new(status, job, |file| if is_left_out(file) { Fate::LeftOut } else { Fate::Unreported }))
}

/// The files that went into a program or a library.
fn compiled_files(artifact: &Path, workspace: &Path) -> Option<HashSet<PathBuf>> {
    let stem = artifact.file_stem()?.to_str()?;
    let read = |stem: &str| std::fs::read_to_string(artifact.with_file_name(format!("{stem}.d"))).ok();
    let rules = read(stem).or_else(|| read(stem.strip_prefix("lib")?))?;
    let files = rules.lines().filter_map(|line| line.strip_suffix(':'));
    Some(files.map(|file| real(&workspace.join(file.replace("\\ ", " ")))).collect())
}

#[derive(Deserialize)]
struct Metadata {
    workspace_root: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    path: Option<PathBuf>,
}

/// Cargo or the compiler, with the toolchain that the suite's command asks for.
fn tool<'a>(launcher: &'a Launcher, program: &'a str, arguments: &[&'a str]) -> Vec<&'a str> {
    let words = || launcher.argv.iter().map(String::as_str);
    let program = words().find(|word| invocation::program_name(word) == program).unwrap_or(program);
    [program].into_iter().chain(words().find(|word| word.starts_with('+'))).chain(arguments.iter().copied()).collect()
}

fn metadata(launcher: &Launcher) -> Result<Metadata> {
    launcher.ask_for(&tool(launcher, "cargo", &["metadata", "--no-deps", "--format-version=1"]))
}

fn workspace(launcher: &Launcher) -> Result<PathBuf> {
    Ok(metadata(launcher)?.workspace_root)
}

/// Cargo would write a missing lock file during the run, and so change its inputs. Says whether it wrote one.
pub(crate) fn make_lock_file(launcher: &Launcher) -> bool {
    workspace(launcher).is_ok_and(|workspace| !workspace.join("Cargo.lock").exists())
        && launcher.ask(&tool(launcher, "cargo", &["generate-lockfile"])).is_ok()
}

pub(super) fn probe(probe: &mut Probe) -> Result<()> {
    let launcher = probe.launcher;
    let compiler = launcher.variable("RUSTC").and_then(|name| name.to_str()).unwrap_or("rustc");
    probe.conditions.add(Kind::Interpreter, "rustc", launcher.ask(&tool(launcher, compiler, &["-vV"]))?);
    probe.conditions.add(Kind::Interpreter, "cargo", launcher.ask(&tool(launcher, "cargo", &["-V"]))?);

    // The lock file may be ignored, and the settings may lie outside the tree.
    let Metadata { workspace_root, packages } = metadata(launcher)?;
    let table = |path: PathBuf| toml::from_str::<toml::Table>(&std::fs::read_to_string(path).ok()?).ok();
    let lock = table(workspace_root.join("Cargo.lock")).unwrap_or_default();
    for package in lock.get("package").and_then(toml::Value::as_array).into_iter().flatten() {
        let name = package.get("name").and_then(toml::Value::as_str).unwrap_or_default();
        probe.conditions.add(Kind::Dependency, name, package.to_string());
    }
    let own = launcher.variable("CARGO_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let mut folders: Vec<PathBuf> = launcher.folder.ancestors().map(|folder| folder.join(".cargo")).collect();
    folders.retain(|folder| Some(folder) != own.as_ref());
    let files = folders.iter().chain(&own).flat_map(|folder| ["config", "config.toml"].map(|name| folder.join(name)));
    for mut settings in files.filter_map(table) {
        settings.retain(|section, _| {
            ["build", "env", "patch", "paths", "profile", "target", "unstable"].contains(&section)
        });
        if !settings.is_empty() {
            probe.conditions.add(
                Kind::Variable,
                "in Cargo's config.toml",
                portable(settings.to_string().as_bytes(), &launcher.root),
            );
        }
    }
    for Dependency { name, path } in packages.into_iter().flat_map(|package| package.dependencies) {
        if let Some(folder) = path.filter(|folder| !real(folder).starts_with(&launcher.root)) {
            probe.conditions.add(Kind::Dependency, &name, probe.contents.digest(&folder)?.0);
        }
    }
    Ok(())
}
