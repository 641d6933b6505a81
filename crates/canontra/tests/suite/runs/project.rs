//! A checkout of one of the projects in `tests/cases/runs`.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use serde::Deserialize;

use crate::support::{Folder, Run, cases};

#[derive(Deserialize)]
pub struct Case {
    runner: String,
    pub source: String,
    pub narrowed: Vec<String>,
    pub dependency: String,
    pub interpreter: Interpreter,
    files: BTreeMap<String, String>,
}

/// How to make an interpreter give another version: the first argument that asks for it, and a script for sed.
#[derive(Deserialize)]
pub struct Interpreter {
    pub program: String,
    asked: String,
    edit: String,
}

pub struct Project {
    pub case: Case,
    pub folder: Folder,
    variables: BTreeMap<&'static str, String>,
}

/// A run, with the names of the tests that really ran.
#[derive(Debug)]
pub struct Watched {
    run: Run,
    ran: String,
}

impl Project {
    pub fn new(runner: &str) -> Project {
        let case: Case = cases::<Case>("runs", "").into_iter().find(|case| case.runner == runner).unwrap();
        let mut project = Project { folder: Folder::with(&case.files), case, variables: BTreeMap::new() };
        let [bin, marks] = ["bin", "marks"].map(|name| project.beside(name));
        [&bin, &marks].into_iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        project
            .case
            .files
            .keys()
            .filter(|path| path.starts_with("../bin"))
            .for_each(|path| project.make_executable(path));
        if ["jest", "vitest"].contains(&runner) {
            project.install(runner);
        }
        // The toolchains and their caches are the user's.
        for name in ["HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "GOCACHE", "GOTOOLCHAIN"] {
            project.variables.extend(std::env::var(name).map(|value| (name, value)));
        }
        project.set("PATH", &format!("{bin}:{}", std::env::var("PATH").unwrap())).set("TMPDIR", &marks);
        project.set("APP_MODE", "test").set("JOB_ID", "1").set("CANONTRA_SIGNING_KEY", &"17".repeat(32));
        if runner == "pytest" {
            project.set("PYTHONPATH", "../site");
        }
        for arguments in ["init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm first"] {
            assert_eq!(Run::of(&mut project.folder.program("git", &Vec::from_iter(arguments.split(' ')))).code, 0);
        }
        project
    }

    /// A path beside the checkout.
    pub fn beside(&self, name: &str) -> String {
        self.folder.path().with_file_name(name).to_str().unwrap().to_owned()
    }

    /// Links the npm package of a program on the path into the checkout.
    pub fn install(&self, program: &str) {
        let (real, modules) = (on_path(program).canonicalize().unwrap(), self.folder.path().join("node_modules"));
        fs::create_dir_all(modules.join(".bin")).unwrap();
        symlink(&real, modules.join(".bin").join(program)).unwrap();
        let package =
            real.ancestors().find(|folder| folder.parent().is_some_and(|outer| outer.ends_with("node_modules")));
        symlink(package.unwrap(), modules.join(program)).unwrap();
    }

    pub fn set(&mut self, name: &'static str, value: &str) -> &mut Project {
        self.variables.insert(name, value.to_owned());
        self
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.folder.path().join(path)).unwrap();
        assert!(text.contains(old), "{path} lacks {old}");
        self.folder.write(path, text.replacen(old, new, 1));
    }

    pub fn make_executable(&self, path: &str) {
        fs::set_permissions(self.folder.path().join(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn swap_interpreter(&self) {
        let Interpreter { program, asked, edit } = &self.case.interpreter;
        let (real, path) = (on_path(program).display().to_string(), format!("../bin/{program}"));
        let script =
            format!("#!/bin/sh\ncase $1 in {asked}) '{real}' \"$@\" | sed '{edit}';; *) exec '{real}' \"$@\";; esac\n");
        self.folder.write(&path, script);
        self.make_executable(&path);
    }

    pub fn with_mark(&self, name: &str, work: impl FnOnce() -> Watched) -> Watched {
        fs::write(self.mark(name), "").unwrap();
        let watched = work();
        fs::remove_file(self.mark(name)).unwrap();
        watched
    }

    fn mark(&self, name: &str) -> String {
        self.beside(&format!("marks/{name}"))
    }

    pub fn test(&self, arguments: &[&str]) -> Watched {
        self.watch(env!("CARGO_BIN_EXE_canontra"), &[&["test"], arguments].concat())
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.watch(env!("CARGO_BIN_EXE_canontra"), arguments).run
    }

    pub fn watch(&self, program: &str, arguments: &[&str]) -> Watched {
        let run = Run::of(self.folder.program(program, arguments).envs(&self.variables));
        Watched { run, ran: ["a", "b"].into_iter().filter(|name| fs::remove_file(self.mark(name)).is_ok()).collect() }
    }
}

impl Watched {
    /// Checks the exit code and, unless they are given as `?`, the tests that ran.
    #[track_caller]
    pub fn ends(self, code: i32, ran: &str) -> Watched {
        let Run { out, err, .. } = &self.run;
        assert_eq!((self.run.code, if ran == "?" { ran } else { &self.ran }), (code, ran), "{out}{err}");
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Watched {
        assert!(self.output().contains(text), "{text:?} is not in:\n{}", self.output());
        self
    }

    #[track_caller]
    pub fn does_not_say(self, text: &str) -> Watched {
        assert!(!self.output().contains(text), "{text:?} is in:\n{}", self.output());
        self
    }

    fn output(&self) -> String {
        format!("{}{}", self.run.out, self.run.err)
    }
}

pub fn on_path(program: &str) -> PathBuf {
    let found = std::env::split_paths(&std::env::var_os("PATH").unwrap())
        .map(|folder| folder.join(program))
        .find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("{program} is not on the path"))
}
