//! Times Canontra beside its peers, in the same run.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::{Result, sources};

#[derive(clap::Args)]
pub struct Options {
    /// The trees to time
    #[arg(required = true)]
    trees: Vec<PathBuf>,
    /// The binary to time
    #[arg(long, default_value = "target/release/canontra")]
    canontra: PathBuf,
    /// The peer, which only parses and matches
    #[arg(long, default_value = "ast-grep")]
    ast_grep: PathBuf,
    /// Timed runs of each command, after one to warm up
    #[arg(long, default_value_t = 11, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

pub fn run(options: &Options) -> Result {
    println!("| tree | source files | MB | cold | ast-grep | ratio | 500-line file |");
    println!("| --- | ---: | ---: | ---: | ---: | ---: | ---: |");
    for tree in &options.trees {
        let files = sources(std::slice::from_ref(tree))?;
        let bytes = files.iter().map(|(path, _)| Ok(path.metadata()?.len())).sum::<Result<u64>>()?;
        let mut ours = command(&options.canontra, &["repo", "--hash", "--no-cache"], tree);
        let mut peer = command(&options.ast_grep, &["run", "-p", "f($A)"], tree);
        let (cold, ast_grep, ratio) = race(&mut ours, &mut peer, options.runs)?;
        let small = library_time(&files)?.map_or("none".to_owned(), |time| format!("{:.2} ms", time * 1e3));
        let name = tree.file_name().unwrap_or(tree.as_os_str()).display();
        let (count, megabytes) = (files.len(), bytes as f64 / 1e6);
        println!(
            "| {name} | {count} | {megabytes:.1} | {:.0} ms | {:.0} ms | {ratio:.2} | {small} |",
            cold * 1e3,
            ast_grep * 1e3
        );
    }
    Ok(())
}

fn command(program: &Path, arguments: &[&str], tree: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).arg(tree).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// The median seconds of each command and the median ratio, over alternating runs.
fn race(ours: &mut Command, peer: &mut Command, runs: u32) -> Result<(f64, f64, f64)> {
    // ast-grep exits 1 when nothing matches.
    let times = (0..=runs).map(|_| Ok((seconds(ours, 0)?, seconds(peer, 1)?))).collect::<Result<Vec<_>>>()?;
    let column = |value: fn(&(f64, f64)) -> f64| median(times[1..].iter().map(value).collect()).unwrap_or_default();
    Ok((column(|run| run.0), column(|run| run.1), column(|run| run.0 / run.1)))
}

fn seconds(command: &mut Command, highest_exit: i32) -> Result<f64> {
    let start = Instant::now();
    let status =
        command.status().map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))?;
    match status.code() {
        Some(code) if code <= highest_exit => Ok(start.elapsed().as_secs_f64()),
        _ => Err(format!("{command:?} ended with {status}").into()),
    }
}

/// The median seconds of one library call, over the files of 450 to 550 lines.
fn library_time(files: &[(PathBuf, canontra_engine::Dialect)]) -> Result<Option<f64>> {
    let mut times = Vec::new();
    for (path, dialect) in files {
        let source = std::fs::read(path)?;
        if (450..=550).contains(&source.iter().filter(|&&byte| byte == b'\n').count()) {
            let start = Instant::now();
            let parsed = canontra_engine::fingerprint(&source, *dialect).is_ok();
            times.extend(parsed.then(|| Duration::as_secs_f64(&start.elapsed())));
        }
    }
    Ok(median(times))
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
