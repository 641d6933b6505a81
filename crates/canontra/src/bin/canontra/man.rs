//! `canontra man`: one man page for all the commands, from the definitions that `--help` has.

use std::io::{self, Write};

use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::arguments::Arguments;
use crate::failure::{Failure, Outcome};

pub fn run(out: &mut impl Write) -> Result<Outcome, Failure> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let man = Man::new(command.clone());
    man.render_title(out)?;
    man.render_name_section(out)?;
    write_command(&command, "SYNOPSIS", out)?;
    Ok(Outcome::Done)
}

fn write_command(command: &Command, heading: &str, out: &mut impl Write) -> io::Result<()> {
    let (man, mut parts) = (Man::new(command.clone()), Vec::new());
    man.render_synopsis_section(&mut parts)?;
    man.render_description_section(&mut parts)?;
    man.render_options_section(&mut parts)?;
    Roff::new().control("SH", [heading]).to_writer(out)?;
    // The generator gives each part a section, and here they are paragraphs of one.
    for line in String::from_utf8_lossy(&parts).lines() {
        writeln!(out, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
    }
    let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    Roff::new().control("PP", []).control("nf", []).text([roman(examples)]).control("fi", []).to_writer(out)?;
    command
        .get_subcommands()
        .try_for_each(|inner| write_command(inner, &inner.get_bin_name().unwrap_or_default().to_uppercase(), out))
}
