//! `canontra diff`: what a change means.

mod html;
mod json;
mod markdown;
mod sarif;
mod text;
mod wording;

use std::io::Write;
use std::path::{Path, PathBuf};

use canontra::Dialect;
use canontra_change::{FileDiff, Level, Report, Scope, diff};
use canontra_repo::{Pair, Progress, Purpose, Repo, Version, composed};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::failure::{Failure, Outcome};
use crate::output::printable_path;
use crate::tree;

#[derive(Clone, Debug, clap::Args)]
pub struct Arguments {
    /// A file, a folder, a revision, or a range such as `main..topic` or `main...topic` [default: HEAD]
    old: Option<PathBuf>,
    /// Another of the same kind [default: the work tree]
    new: Option<PathBuf>,
    /// Report only on these files and folders
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare from the merge base with this revision
    #[arg(long, value_name = "REV", conflicts_with = "new")]
    base: Option<String>,
    /// Compare with what is staged, and not with the work tree
    #[arg(long, alias = "cached", conflicts_with = "new")]
    staged: bool,
    /// The lowest level that exits 1
    #[arg(long, value_name = "LEVEL", default_value = "internal", value_parser = level_parser())]
    fail_on: Level,
    /// Print JSON
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// List every cosmetic file and every changed line
    #[arg(short, long)]
    verbose: bool,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// For a pull request comment
    Markdown,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// One self-contained page
    Html,
}

fn level_parser() -> impl TypedValueParser<Value = Level> {
    let levels = &Level::ALL[1..];
    PossibleValuesParser::new(levels.iter().map(|level| level.name()))
        .try_map(|name| levels.iter().copied().find(|level| level.name() == name).ok_or("no such level"))
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<Outcome, Failure> {
    let is_file = |path: &Path| path.exists() && !path.is_dir();
    let is_revision = |name: &Path| {
        Repo::open(Path::new(".")).and_then(|repo| repo.has_revision(&name.to_string_lossy())).unwrap_or(false)
    };
    let report = tree::with_progress(|progress| match (&arguments.old, &arguments.new) {
        _ if !arguments.paths.is_empty() => revisions(arguments.clone(), progress),
        (Some(old), Some(new)) if old.is_dir() && new.is_dir() => folders(old, new, progress),
        (Some(old), Some(new)) if is_file(old) || (is_file(new) && !is_revision(old)) => files(old, new),
        _ => revisions(arguments.clone(), progress),
    })?;
    match if arguments.json { Format::Json } else { arguments.format } {
        Format::Text => text::write(&report, arguments.verbose, out),
        Format::Json => json::write(&report, out),
        Format::Markdown => markdown::write(&report, out),
        Format::Sarif => sarif::write(&report, out),
        Format::Html => html::write(&report, out),
    }?;
    Ok(if report.level() >= arguments.fail_on { Outcome::Changed } else { Outcome::Done })
}

fn folders(old: &Path, new: &Path, progress: Progress) -> Result<Report, Failure> {
    let mut pair = Pair::of_folders(&tree::open(old, false)?, &tree::open(new, false)?, progress)?;
    let report = diff(&mut pair, Scope::Trees(None), progress)?;
    tree::discard(pair);
    Ok(report)
}

fn files(old: &Path, new: &Path) -> Result<Report, Failure> {
    if let Some(folder) = [old, new].into_iter().find(|path| path.is_dir()) {
        return Err(Failure::Usage(format!("{} is a folder; give two files or two folders", printable_path(folder))));
    }
    tree::start_threads()?;
    // A side with no extension, such as a pipe, is in the language of the other.
    let name = |path, other| {
        if Dialect::for_path(path).is_none() && Dialect::for_path(other).is_some() { other } else { path }
    };
    let read = |path: &Path| std::fs::read(path).map_err(Failure::reading(path));
    let mut pair = Pair::of_files((name(old, new), read(old)?), (name(new, old), read(new)?))?;
    let mut report = diff(&mut pair, Scope::Files, &|_, _| {})?;
    for file in &mut report.files {
        (file.path, file.old_path) = (new.to_string_lossy().into_owned(), Some(old.to_string_lossy().into_owned()));
    }
    Ok(report)
}

/// As with `git diff`, the whole repository is compared, from whichever of its folders, and a path that is no
/// revision needs no `--` before it.
fn revisions(mut arguments: Arguments, progress: Progress) -> Result<Report, Failure> {
    let mut repo = tree::open_enclosing(!arguments.no_cache)?;
    let last = if arguments.new.is_some() { &mut arguments.new } else { &mut arguments.old };
    let is_path = |name: &mut PathBuf| name.exists() && !repo.has_revision(&name.to_string_lossy()).unwrap_or(true);
    arguments.paths.extend(last.take_if(is_path));
    let (old, new) = versions(&arguments, &repo)?;
    let mut pair = match Pair::of_versions(&repo, &old, &new, Purpose::Identity, progress) {
        Err(canontra_repo::Error::UnknownRevision(_)) if arguments.old.is_none() && arguments.base.is_none() => {
            Pair::of_versions(&repo, &Version::Empty, &new, Purpose::Identity, progress)
        }
        pair => pair,
    }?;
    let mut report = diff(&mut pair, Scope::Trees(Some(&repo)), progress)?;
    repo.save();
    tree::discard(pair);
    keep_within(&arguments.paths, &repo, &mut report)?;
    Ok(report)
}

/// Drops the files that are in none of the paths. A path that names nothing is an error, so that a slip
/// cannot pass for "no file differs".
fn keep_within(paths: &[PathBuf], repo: &Repo, report: &mut Report) -> Result<(), Failure> {
    let is_in = |file: &FileDiff, path: &str| {
        path.is_empty() || file.paths().any(|name| tree::is_within(name.as_bytes(), path.as_bytes()))
    };
    let here = Path::new(".").canonicalize().map_err(Failure::reading(Path::new(".")))?;
    let name = |path: &PathBuf| {
        // A file that was removed is no longer on the disk, so its folder cannot be looked up.
        let location = path.canonicalize().unwrap_or_else(|_| here.join(path));
        let found = location.starts_with(repo.root()).then(|| repo.path_of(&location).unwrap_or_default());
        let name = found.and_then(|found| canontra_graph::join("", &String::from_utf8_lossy(&composed(&found))));
        name.filter(|name| path.exists() || report.files.iter().any(|file| is_in(file, name)))
            .ok_or_else(|| Failure::Usage(format!("{} is no file or folder of this repository", printable_path(path))))
    };
    let names = paths.iter().map(name).collect::<Result<Vec<_>, _>>()?;
    report.files.retain(|file| names.is_empty() || names.iter().any(|name| is_in(file, name)));
    Ok(())
}

fn versions(Arguments { old, new, base, staged, .. }: &Arguments, repo: &Repo) -> Result<(Version, Version), Failure> {
    let [old, new] = [old, new].map(|name| name.as_ref().map(|name| name.to_string_lossy().into_owned()));
    let or_head = |name: &str| if name.is_empty() { "HEAD" } else { name }.to_owned();
    let range =
        |dots: &str| old.as_ref().filter(|_| new.is_none())?.split_once(dots).map(|(a, b)| (or_head(a), or_head(b)));
    let (old, new) = match (base, range("..."), range("..")) {
        (Some(base), ..) => (repo.merge_base(base, old.as_deref().unwrap_or("HEAD"))?, old),
        (_, Some((a, b)), _) => (repo.merge_base(&a, &b)?, Some(b)),
        (_, _, Some((a, b))) => (a, Some(b)),
        _ => (old.unwrap_or_else(|| "HEAD".to_owned()), new),
    };
    let uncommitted = if *staged { Version::Index } else { Version::WorkTree };
    Ok((Version::Revision(old), new.map_or(uncommitted, Version::Revision)))
}
