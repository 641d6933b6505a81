//! What the tests share.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use canontra_receipts::SecretKey;
use lli_compiler::Fault;
use lli_image::Image;
use lli_machine::{Machine, Trap};
use lli_verifier::{Refusal, Verified};
use llic::self_hosted::{self, Generation};
use llic::{Compiled, Error, Source, Tensors};

pub static KEY: LazyLock<SecretKey> = LazyLock::new(|| SecretKey::parse(&"07".repeat(32)).unwrap());

/// The compiler that is written in LLI.
pub static GENERATION_1: LazyLock<Generation> = LazyLock::new(|| {
    let source = self_hosted::source();
    Generation::new(&source, source.compile().unwrap(), &KEY).unwrap()
});

pub fn source(text: &str) -> Source {
    Source::new("test.lli", text.as_bytes()).unwrap()
}

/// A program with these declarations, whose `main` has these lines. A `|` stands for a line's end.
pub fn program(declarations: &str, main: &str) -> String {
    format!("{declarations}\nroutine main()\n{main}\nend\n").replace('|', "\n")
}

/// Compiles with both compilers, which must agree on the bytes, or on the fault and its line.
pub fn compile_twice(text: &str) -> Result<Compiled, (Fault, u32, String)> {
    let brief = |error| match error {
        Error::Source { fault, place, .. } => (fault, place.line, place.message),
        error => panic!("{error}, for:\n{text}"),
    };
    let source = source(text);
    match (source.compile().map_err(brief), GENERATION_1.compile(&source).map_err(brief)) {
        (Ok(ours), Ok(its)) if ours == its => Ok(ours),
        (Err(ours), Err(its)) if (ours.0, ours.1) == (its.0, its.1) => Err(ours),
        (ours, its) => panic!("in Rust: {:?}\nin LLI: {:?}\nfor:\n{text}", ours.err(), its.err()),
    }
}

pub fn image(text: &str, weights: &Tensors) -> Image {
    let source = source(text);
    let built = source.compile().and_then(|compiled| llic::build(&source, compiled, weights, &KEY));
    built.unwrap_or_else(|error| panic!("{error}, for:\n{text}"))
}

pub fn verify(image: Image) -> Result<Verified, Refusal> {
    lli_verifier::verify(image, [KEY.public()].into())
}

pub fn bytes(image: &Image) -> Vec<u8> {
    image.pieces().collect::<Vec<_>>().concat()
}

pub fn run(machine: &mut Machine, steps: u64) -> Result<u64, Trap> {
    machine.run(steps, &mut |_| ControlFlow::Continue(()))
}

pub fn examples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/lli")
}

/// A user with a folder of their own.
pub struct User(tempfile::TempDir);

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl User {
    pub fn new() -> User {
        User(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The arguments are split at spaces, and a `~` in one stands for a space.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_llic"));
        command.args(arguments.split(' ').map(|word| word.replace('~', " "))).current_dir(self.0.path());
        command.env("CANONTRA_HOME", self.path("home")).env_remove("CANONTRA_SIGNING_KEY");
        command.env_remove("CANONTRA_TRUSTED_KEYS");
        command
    }

    /// The exit code of a run whose reader has left.
    pub fn unread(&self, arguments: &str) -> i32 {
        let (_, writer) = std::io::pipe().unwrap();
        self.command(arguments).stdout(writer).output().unwrap().status.code().unwrap()
    }

    pub fn llic(&self, arguments: &str) -> Ran {
        let output = self.command(arguments).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { code: output.status.code().unwrap(), out, err }
    }

    #[track_caller]
    pub fn succeeds(&self, arguments: &str) -> String {
        let ran = self.llic(arguments);
        assert_eq!(ran.code, 0, "llic {arguments}: {}", ran.err);
        ran.out
    }

    #[track_caller]
    pub fn fails(&self, arguments: &str, code: i32, message: &str) {
        let ran = self.llic(arguments);
        assert!(ran.code == code && ran.err.contains(message), "llic {arguments}: {} {}", ran.code, ran.err);
    }
}
