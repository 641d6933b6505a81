//! Starts a suite's programs, in its folder and with its variables and no others.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use canontra_reach::{Runner, Suite};
use serde::de::DeserializeOwned;

use crate::variables::Variables;
use crate::{Error, Result, invocation};

/// Variables through which a runner takes more arguments.
const OPTION_VARIABLES: [(&str, Runner); 3] =
    [("PYTEST_ADDOPTS", Runner::Pytest), ("NODE_OPTIONS", Runner::Node), ("GOFLAGS", Runner::Go)];

#[derive(Debug)]
pub(crate) struct Launcher {
    pub runner: Runner,
    pub root: PathBuf,
    pub folder: PathBuf,
    pub argv: Vec<String>,
    /// Where the runner's own arguments begin, if the command is known to start it.
    pub start: Option<usize>,
    pub variables: Variables,
}

impl Launcher {
    pub fn new(root: &Path, suite: &Suite, variables: Variables) -> Launcher {
        let (runner, mut argv) = (suite.runner, suite.argv.clone());
        let mut start = invocation::runner_of(&argv).filter(|found| found.0 == runner).map(|found| found.1);
        if start.is_none() && invocation::is_package_script(&argv) {
            let dashes = argv.iter().position(|word| word == "--");
            if dashes.is_none() && invocation::program_name(&argv[0]) == "npm" {
                argv.push("--".to_owned());
            }
            start = Some(dashes.map_or(argv.len(), |dashes| dashes + 1));
        }
        // Cargo names the programs that it runs only at its usual verbosity.
        if let (Runner::Cargo, Some(own)) = (runner, start) {
            let end = argv.iter().skip(own).position(|word| word == "--").map_or(argv.len(), |end| own + end);
            argv.extract_if(own..end, |word| ["-q", "--quiet", "-v", "--verbose"].contains(&&**word)).for_each(drop);
        }
        let folder = root.join(&suite.cwd).components().collect();
        Launcher { runner, root: root.to_owned(), folder, argv, start, variables }
    }

    /// The argument that narrows a run, if one does.
    pub fn narrowing(&self) -> Option<&str> {
        let own = self.argv.iter().skip(self.start.unwrap_or(1)).map(String::as_str);
        let variables = OPTION_VARIABLES.iter().filter(|(_, runner)| *runner == self.runner);
        let more = variables.filter_map(|(name, _)| self.variable(name)?.to_str()).flat_map(str::split_whitespace);
        invocation::narrowing(self.runner, &own.chain(more).collect::<Vec<_>>())
    }

    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables.hashed.get(name).or(self.variables.locating.get(name)).map(|value| value.as_os_str())
    }

    /// The suite's command with more options, and with the arguments that select tests.
    pub fn suite_command(&self, options: &[String], selection: &[String]) -> Result<Command> {
        let start = self.start.unwrap_or(self.argv.len());
        // What follows these is for the test program.
        let own = self.argv[start..].iter().take_while(|word| !["--", "-args"].contains(&word.as_str())).count();
        let (head, tail) = self.argv.split_at(start + own);
        self.command(&[head, options, selection, tail].concat())
    }

    pub fn command(&self, argv: &[impl AsRef<OsStr>]) -> Result<Command> {
        let [program, arguments @ ..] = argv else { return Err(Error::Command("a runner's command is empty".into())) };
        let mut command = Command::new(self.locate(program.as_ref())?);
        command.args(arguments).current_dir(&self.folder).env_clear();
        command.envs(&self.variables.locating).envs(&self.variables.hashed).env("PWD", &self.folder);
        Ok(command)
    }

    pub fn locate(&self, program: &OsStr) -> Result<PathBuf> {
        let missing = |_| Error::Program(program.display().to_string(), "it is not on the PATH".to_owned());
        which::which_in(program, self.variable("PATH"), &self.folder).map_err(missing)
    }

    /// What a program prints when it is asked something.
    pub fn ask(&self, argv: &[impl AsRef<OsStr>]) -> Result<String> {
        let mut command = self.command(argv)?;
        let output = command.stdin(Stdio::null()).output().map_err(|error| failure(&command, error))?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            false => Err(failure(&command, String::from_utf8_lossy(&output.stderr).trim().replace('\n', " "))),
        }
    }

    /// As `ask`, for a program that answers in JSON.
    pub fn ask_for<T: DeserializeOwned>(&self, argv: &[impl AsRef<OsStr>]) -> Result<T> {
        // A wrapper may have its own say first.
        let answer = self.ask(argv)?;
        let parsed = serde_json::from_str(&answer[answer.find('{').unwrap_or(0)..]);
        parsed.map_err(|error| Error::Program(argv[0].as_ref().display().to_string(), format!("odd answer: {error}")))
    }
}

/// Runs a command with the user's terminal.
pub(crate) fn wait_for(mut command: Command) -> Result<ExitStatus> {
    command.status().map_err(|error| failure(&command, error))
}

/// Runs a command, and hands over each line that it prints to either stream, in order.
pub(crate) fn read_lines(mut command: Command, mut take: impl FnMut(&str)) -> Result<ExitStatus> {
    let name = command.get_program().display().to_string();
    let run = || -> io::Result<ExitStatus> {
        let (reader, writer) = io::pipe()?;
        let mut child = command.stdout(writer.try_clone()?).stderr(writer).spawn()?;
        // The pipe ends only once the command has let go of it too.
        drop(command);
        for line in BufReader::new(reader).split(b'\n') {
            take(&String::from_utf8_lossy(&line?));
        }
        child.wait()
    };
    run().map_err(|error| Error::Program(name, error.to_string()))
}

fn failure(command: &Command, cause: impl ToString) -> Error {
    Error::Program(command.get_program().display().to_string(), cause.to_string())
}

/// A scratch folder that holds one of our scripts, and that script's path.
pub(crate) fn scratch_with(name: &str, text: &str) -> Result<(tempfile::TempDir, PathBuf)> {
    let folder = tempfile::tempdir().map_err(Error::reading(&std::env::temp_dir()))?;
    let path = folder.path().join(name);
    std::fs::write(&path, text).map_err(Error::reading(&path))?;
    Ok((folder, path))
}
