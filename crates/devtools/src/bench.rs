//! Times Canontra beside its peers, in the same run, and prints the tables of `docs/benchmarks.md`.

mod extremes;
mod phases;
mod timer;
mod trees;

use std::path::PathBuf;

use clap::ValueEnum;

use crate::Result;
use timer::Timer;
use trees::Checkout;

#[derive(clap::Args)]
pub struct Options {
    /// The trees to time. Each is copied, and the copy is edited.
    trees: Vec<PathBuf>,
    /// The tables to print [default: all]
    #[arg(long, value_delimiter = ',')]
    tables: Vec<Table>,
    /// A single file to time `fp` on
    #[arg(long = "file", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A folder that holds a reformatted copy of each tree, under the tree's name
    #[arg(long, value_name = "FOLDER")]
    reformatted: Option<PathBuf>,
    /// The binary to time
    #[arg(long, default_value = "target/release/canontra")]
    canontra: PathBuf,
    /// The peer, which only parses and matches
    #[arg(long, default_value = "ast-grep")]
    ast_grep: PathBuf,
    /// Timed runs of each command, after one to warm up
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Table {
    /// `repo` with no cache, beside ast-grep. Peak memory needs GNU `time`.
    Cold,
    /// The share of each phase in a cold run
    Phases,
    /// `repo` and `impact` with the cache, beside `git status`
    Cached,
    /// `diff` after small edits, beside `git status`
    Diff,
    /// `diff` with the reformatted copy, beside a cold run
    Reformatted,
    /// The other commands, with the cache
    Commands,
    /// `fp` on the single files, and on functions of 10,000 branches
    Files,
    /// `test` with a log of 100,000 receipts. It needs Node.js.
    Receipts,
}

pub fn run(options: &Options) -> Result {
    let timer = Timer::new(&options.canontra, options.runs)?;
    let checkouts: Vec<Checkout> =
        options.trees.iter().map(|tree| Checkout::of(tree, &timer)).collect::<Result<_>>()?;
    for table in if options.tables.is_empty() { Table::value_variants() } else { &options.tables } {
        let each = |columns: &str, row: &dyn Fn(&Checkout) -> Result<Vec<String>>| {
            print_table(&format!("tree | {columns}"), checkouts.iter().map(|it| Ok((it.name.clone(), row(it)?))))
        };
        match table {
            Table::Cold => each(trees::COLD, &|checkout| checkout.cold(&options.ast_grep)),
            Table::Phases => each(phases::COLUMNS, &|checkout| phases::shares(&checkout.root)),
            Table::Cached => each(trees::CACHED, &|checkout| checkout.cached()),
            Table::Diff => each(trees::DIFF, &|checkout| checkout.diff()),
            Table::Reformatted => match &options.reformatted {
                Some(folder) => {
                    each(trees::REFORMATTED, &|checkout| checkout.reformatted(&folder.join(&checkout.name)))
                }
                None => Ok(()),
            },
            Table::Commands => each(trees::COMMANDS, &|checkout| checkout.commands()),
            Table::Files => print_table(extremes::FILES, extremes::files(&timer, &options.files)?.into_iter().map(Ok)),
            Table::Receipts => print_table(extremes::RECEIPTS, extremes::receipts(&timer)?.into_iter().map(Ok)),
        }?;
    }
    Ok(())
}

/// A name, and the other cells.
type Row = (String, Vec<String>);

fn print_table(columns: &str, rows: impl Iterator<Item = Result<Row>>) -> Result {
    println!("| {columns} |\n| --- |{}", " ---: |".repeat(columns.matches('|').count()));
    for row in rows {
        let (name, cells) = row?;
        println!("| {name} | {} |", cells.join(" | "));
    }
    println!();
    Ok(())
}
