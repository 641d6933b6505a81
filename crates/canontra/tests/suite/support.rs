//! Case files, scratch folders, and running the command in them.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

/// The cases in the files of `tests/cases/<kind>` whose names start with a prefix.
pub fn cases<T: DeserializeOwned>(kind: &str, prefix: &str) -> Vec<T> {
    #[derive(Deserialize)]
    struct File<T> {
        case: Vec<T>,
    }
    let mut cases = Vec::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(kind).read_dir().unwrap() {
        let entry = entry.unwrap();
        if entry.file_name().to_string_lossy().starts_with(prefix) {
            cases.extend(toml::from_str::<File<T>>(&std::fs::read_to_string(entry.path()).unwrap()).unwrap().case);
        }
    }
    assert!(!cases.is_empty(), "no {kind} cases for {prefix:?}");
    cases
}

/// A scratch tree, with a user's folder of its own beside it.
pub struct Folder {
    scratch: TempDir,
    root: PathBuf,
}

/// How a run of the command ended.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn with<P: AsRef<Path>, T: AsRef<[u8]>>(files: impl IntoIterator<Item = (P, T)>) -> Folder {
        let scratch = TempDir::new().unwrap();
        let folder = Folder { root: scratch.path().join("tree"), scratch };
        std::fs::create_dir(&folder.root).unwrap();
        files.into_iter().for_each(|(path, text)| folder.write(path, text));
        folder
    }

    pub fn path(&self) -> &Path {
        &self.root
    }

    pub fn write(&self, path: impl AsRef<Path>, text: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    /// A program that will run in the tree, and see none of the user's or a hook's settings.
    pub fn program(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.root).env_clear().envs(
            std::env::vars_os()
                .filter(|(name, _)| ["PATH", "SYSTEMROOT"].iter().any(|kept| name.eq_ignore_ascii_case(kept))),
        );
        command
            .env("HOME", self.scratch.path().join("home"))
            .env("CANONTRA_HOME", self.scratch.path().join("home/canontra"));
        command.env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.program(env!("CARGO_BIN_EXE_canontra"), arguments)
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run { code: output.status.code().expect("no signal"), out: text(&output.stdout), err: text(&output.stderr) }
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }
}
