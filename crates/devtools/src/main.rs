//! Benchmarks, dumps and verifiers for people who work on Canontra.

mod bench;
mod dump;
mod faults;
mod graph;
mod verify;

use std::error::Error;
use std::path::{Path, PathBuf};

use canontra_engine::{Analyzed, Dialect, Fingerprinter, STACK_BYTES};
use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Benchmarks, dumps and verifiers for people who work on Canontra.
#[derive(Parser)]
enum Command {
    /// Print a file's normalized tree, with its bindings
    Tree { file: PathBuf },
    /// Print the control flow graph and SSA form of each function
    Flow { file: PathBuf },
    /// Print a file's symbols, imports and call graph
    Api { file: PathBuf },
    /// Print a line of JSON for each file, with each name's offset, binding and scope
    Bindings { paths: Vec<PathBuf> },
    /// Print what each file of a tree imports, and what each symbol uses
    Graph { root: PathBuf },
    /// Print a tree's import edges as JSON: by file, the files or Go packages that it imports
    Imports { root: PathBuf },
    /// Print a tree's Rust crates as JSON: by root, the files that each compiles or embeds
    Crates { root: PathBuf },
    /// Parse every source file, and check its tree, graphs and SSA form
    Verify { paths: Vec<PathBuf> },
    /// Time the commands beside ast-grep and `git status`, and print the tables of docs/benchmarks.md
    Bench(bench::Options),
    /// Inject faults in a git checkout, run its suite, and check that each failing test file was selected
    Faults(faults::Options),
}

fn main() -> Result {
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| match Command::parse() {
        Command::Tree { file } => with_file(&file, dump::tree),
        Command::Flow { file } => with_file(&file, dump::flow),
        Command::Api { file } => with_file(&file, dump::api),
        Command::Bindings { paths } => dump::bindings(&sources(&paths)?),
        Command::Graph { root } => graph::show(&root, graph::uses),
        Command::Imports { root } => graph::show(&root, graph::imports),
        Command::Crates { root } => graph::show(&root, graph::crates),
        Command::Verify { paths } => verify::run(&sources(&paths)?),
        Command::Bench(options) => bench::run(&options),
        Command::Faults(options) => faults::run(&options),
    })?;
    worker.join().map_err(|_| "the worker panicked")?
}

fn with_file(path: &Path, show: fn(Analyzed, &[u8]) -> String) -> Result {
    let dialect = Dialect::for_path(path).ok_or("unknown language")?;
    let source = std::fs::read(path)?;
    let text = show(Fingerprinter::new().analyze(&source, dialect)?, &source);
    Ok(std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes())?)
}

/// The source files among and under some paths, whatever ignore files say.
fn sources(paths: &[PathBuf]) -> Result<Vec<(PathBuf, Dialect)>> {
    let files = paths.iter().map(|root| files(root)).collect::<Result<Vec<_>>>()?.into_iter().flatten();
    Ok(files.filter_map(|path| Dialect::for_path(&path).map(|dialect| (path, dialect))).collect())
}

fn files(root: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in ignore::WalkBuilder::new(root).standard_filters(false).sort_by_file_name(Ord::cmp).build() {
        found.extend(Some(entry?.into_path()).filter(|path| path.is_file()));
    }
    Ok(found)
}

fn git(root: &Path, arguments: &[&str]) -> Result<String> {
    let output = std::process::Command::new("git").current_dir(root).args(arguments).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).trim().into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
