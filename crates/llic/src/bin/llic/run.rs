//! `llic run`: verifies an image, gives it its inputs, and shows what it writes.

use std::collections::BTreeSet;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use canontra_terminal::{printable, warn};
use lli_machine::Machine;
use llic::{Result, text, values};

use crate::arguments::Run;
use crate::destination::Destination;

pub fn run(arguments: &Run, out: &mut (impl Write + Send)) -> Result<()> {
    let Run { trusted, input, output, prompt, tokens, steps, time } = arguments;
    let inputs = [&trusted.image].into_iter().chain(input).map(PathBuf::as_path);
    let destination = output.as_ref().map(|path| Destination::new(path, inputs)).transpose()?;
    let launched = Instant::now();
    let verified = crate::images::load(trusted)?;
    let (image, mut machine) = (verified.image(), Machine::load(&verified)?);
    let mut given = input.as_ref().map_or(Ok(BTreeSet::new()), |path| values::read_inputs(path, &mut machine))?;
    let mut reader = prompt.as_ref().map(|prompt| text::prompt(image, &mut machine, prompt, *tokens)).transpose()?;
    given.extend(prompt.iter().flat_map(|_| text::INPUTS).map(str::to_owned));
    values::require_inputs(&image.program, &given)?;

    let (started, mut first_word, mut shown) = (Instant::now(), None, Ok(()));
    let taken = machine.run(*steps, &mut |word| {
        first_word.get_or_insert_with(Instant::now);
        if let Some(reader) = &mut reader {
            shown = reader.read(word).and_then(|text| stream(&text, out));
        }
        if shown.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    let ended = Instant::now();
    shown?;

    if let Some(reader) = &reader {
        stream("\n", out)?;
        if machine.log().len() == reader.room && reader.room < *tokens as usize {
            warn("the model's context is full; import it with a larger --context to go further");
        }
    }
    let taken = taken.inspect_err(|_| {
        let log = machine.log();
        if reader.is_none() && !log.is_empty() {
            warn(format_args!("before the trap, the log ended with {:?}", &log[log.len().saturating_sub(16)..]));
        }
    })?;
    let outputs = || values::write_outputs(output.as_deref(), &machine);
    match destination {
        Some(destination) => destination.write([&*outputs()])?,
        None if reader.is_none() => out.write_all(&outputs())?,
        None => {}
    }
    if *time {
        let rate = first_word.map(|first| rate(machine.log().len() - 1, ended - first)).unwrap_or_default();
        let (loading, running) = (started - launched, ended - started);
        writeln!(anstream::stderr(), "verified and loaded in {loading:.1?}; {taken} steps in {running:.1?}{rate}")?;
    }
    Ok(())
}

/// A model's text may have lines and tabs, but nothing else that a terminal obeys.
fn stream(text: &str, out: &mut impl Write) -> Result<()> {
    for piece in text.split_inclusive(['\n', '\t']) {
        let plain = piece.trim_end_matches(['\n', '\t']);
        write!(out, "{}{}", printable(plain), &piece[plain.len()..])?;
    }
    Ok(out.flush()?)
}

fn rate(tokens: usize, time: Duration) -> String {
    format!("; {tokens} tokens after the first, at {:.1} a second", tokens as f64 / time.as_secs_f64())
}
