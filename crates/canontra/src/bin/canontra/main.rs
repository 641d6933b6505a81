//! The `canontra` command.

mod arguments;
mod cache;
mod compare;
mod diff;
mod failure;
mod fp;
mod graph;
mod impact;
mod input;
mod key;
mod lookup;
mod man;
mod memory;
mod output;
mod receipts;
mod repo;
mod slice;
mod test;
mod tree;
mod watch;

use std::io::{BufWriter, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use arguments::{Arguments, Command};
use failure::{Failure, Outcome};

fn main() -> ExitCode {
    let Arguments { command } = Arguments::parse();
    memory::exit_when_exhausted();
    // The parsers recurse on nested code, which needs more stack than the main thread has.
    let worker = std::thread::Builder::new().stack_size(canontra::STACK_BYTES).spawn(|| run(command));
    let result = match worker {
        Ok(worker) => worker.join().unwrap_or(Err(Failure::Bug)),
        Err(error) => Err(Failure::Limit(format!("cannot start a thread: {error}"))),
    };
    ExitCode::from(result.unwrap_or_else(|failure| failure.report()) as u8)
}

fn run(command: Command) -> Result<Outcome, Failure> {
    let must_finish =
        matches!(command, Command::Compare(_) | Command::Diff(_) | Command::Test(_) | Command::Receipts(_));
    let mut out = BufWriter::with_capacity(1 << 16, output::Pipe { out: anstream::stdout().lock(), must_finish });
    let outcome = match command {
        Command::Fp(arguments) => fp::run(&arguments, &mut out),
        Command::Compare(arguments) => compare::run(&arguments, &mut out),
        Command::Repo(arguments) => repo::run(&arguments, &mut out),
        Command::Diff(arguments) => diff::run(&arguments, &mut out),
        Command::Impact(arguments) => impact::run(&arguments, &mut out),
        Command::Key(arguments) => key::run(&arguments, &mut out),
        Command::Graph(arguments) => graph::run(&arguments, &mut out),
        Command::Slice(arguments) => slice::run(&arguments, &mut out),
        Command::Test(arguments) => test::run(&arguments, &mut out),
        Command::Receipts(action) => receipts::run(&action, &mut out),
        Command::Watch(arguments) => watch::run(&arguments, &mut out),
        Command::Cache(arguments) => cache::run(&arguments, &mut out),
        Command::Man => man::run(&mut out),
        Command::Completions { shell } => {
            // The generator panics when a write fails, so it is given memory to write to.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "canontra", &mut script);
            out.write_all(&script)?;
            Ok(Outcome::Done)
        }
    }?;
    out.flush()?;
    Ok(outcome)
}
