//! The `llic` command.

mod arguments;
mod destination;
mod images;
mod run;

use std::io::{self, Write};
use std::process::ExitCode;

use canontra_receipts::Error as ReceiptError;
use canontra_terminal::{Pipe, complain, printable_path, warn};
use clap::Parser;
use lli_compiler::Fault;
use lli_machine::{Cause, Trap};
use llic::{Error, Result, llama};

use arguments::{Arguments, Command, Import, Run};
use destination::Destination;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let must_finish =
        matches!(arguments.command, Command::Bootstrap { .. } | Command::Run(Run { output: Some(_), .. }));
    let Err(error) = dispatch(arguments, &mut io::BufWriter::new(Pipe { out: io::stdout(), must_finish })) else {
        return ExitCode::SUCCESS;
    };
    let code = match &error {
        // The reader has all that it wants.
        Error::System(error) if error.kind() == io::ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
        Error::Source { fault: Fault::Syntax, .. } | Error::Format(..) => 3,
        Error::Usage(_) | Error::Receipts(ReceiptError::BadKey(_) | ReceiptError::Homeless) => 2,
        Error::Trap(Trap { cause: Cause::Steps(_) | Cause::LogFull, .. }) => 4,
        Error::File(..) | Error::System(_) | Error::Receipts(_) => 4,
        Error::Source { .. } | Error::Refused(_) | Error::Unverified(_) | Error::Trap(_) => 1,
    };
    complain(&error, if let Error::Source { place, .. } = &error { Some(place) } else { None });
    ExitCode::from(code)
}

fn dispatch(Arguments { command, threads }: Arguments, out: &mut (impl Write + Send)) -> Result<()> {
    if let Some(threads) = threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global().map_err(io::Error::other)?;
    }
    match command {
        Command::Check { file } => images::check(&file, out),
        Command::Build(arguments) => images::build(&arguments, out),
        Command::Verify(arguments) => images::verify(&arguments, out),
        Command::Disasm { image } => images::disasm(&image, out),
        Command::Run(arguments) => run::run(&arguments, out),
        Command::Import(arguments) => import(&arguments, out),
        Command::Bootstrap { file, tables } => images::bootstrap(file.as_deref(), tables.as_deref(), out),
    }?;
    Ok(out.flush()?)
}

fn import(&Import { ref folder, ref output, context, greedy }: &Import, out: &mut impl Write) -> Result<()> {
    let text = llama::import(folder, llama::Options { context, greedy })?;
    Destination::new(output, [&**folder])?.write([text.as_bytes()])?;
    if !text.contains(llic::text::TOKENIZER) {
        warn("the folder has no tokenizer.json, so the model will take tokens with --input, and no --prompt");
    }
    let (output, folder) = (printable_path(output), printable_path(folder));
    Ok(writeln!(out, "{output}: {} lines; build it with --weights {folder}", text.lines().count())?)
}
