//! `canontra test`: runs what has no receipt, and records what passes.

mod report;

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

use canontra_receipts::{Ledger, User};
use canontra_repo::{Pair, Purpose, Repo, Snapshot, Version};
use canontra_testing::{Error, Fate, History, Item, Reason, Results, Status, Survey};

use crate::failure::{Failure, Outcome};
use crate::output::warn;
use crate::{impact, tree};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Also skip what no change has reached since the work tree left this revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Say what would run, and why
    #[arg(long)]
    dry_run: bool,
    /// Run everything
    #[arg(long)]
    force: bool,
    /// Run everything, and report each failure that would have been skipped
    #[arg(long)]
    audit: bool,
    /// Use receipts, but sign none
    #[arg(long)]
    no_record: bool,
    /// Name every file, also those that are skipped
    #[arg(short, long)]
    verbose: bool,
    /// Print a dry run as JSON
    #[arg(long, requires = "dry_run")]
    json: bool,
    /// The runner's command, in place of the usual one. The selected tests are added to it
    #[arg(last = true, value_name = "RUNNER")]
    runner: Vec<String>,
}

/// What is done with an item, unless everything is run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Choice {
    Known(Status),
    Unreached,
}

impl Choice {
    fn is_due(&self) -> bool {
        matches!(self, Choice::Known(Status::Due(_)))
    }
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<Outcome, Failure> {
    let mut repo = tree::open_enclosing(true)?;
    let user = load_user(repo.root())?;
    let command = with_absolute_program(&arguments.runner);
    let take_survey =
        |repo: &Repo, snapshot: &Snapshot| Survey::of(repo.root(), snapshot, &command, &user.folder).map_err(failure);
    let snapshot = tree::read(&mut repo, &Version::WorkTree, None)?;
    let mut survey = take_survey(&repo, &snapshot)?;
    let survey_again = |repo: &Repo| take_survey(repo, &repo.read(repo.list(&Version::WorkTree, None)?, &|_, _| {})?);
    if !arguments.dry_run && survey.prepare() {
        survey = survey_again(&repo)?;
    }

    let (log, no_receipts) = (user.log(), Ledger::default());
    let ledger = log.read().inspect_err(|error| {
        warn(format_args!("no receipt is used or recorded: {error}"));
        warn(format_args!("to start a new log, move {} aside", log.folder().display()));
    });
    let history = History::new(ledger.as_ref().unwrap_or(&no_receipts), user.keys.signer(), &survey);
    let reached = arguments.base.as_deref().map(|base| reached_since(&mut repo, base)).transpose()?;
    let choices: Vec<Choice> = survey.items.iter().map(|item| choose(item, &history, reached.as_ref())).collect();
    if arguments.dry_run {
        report::plan(arguments, &survey, &choices, out)?;
        return Ok(Outcome::Done);
    }

    // The exit code must tell of the tests even if nobody reads the output, so failures to write are let pass.
    let _ = report::plan(arguments, &survey, &choices, out);
    let due = Vec::from_iter((0..choices.len()).filter(|&number| arguments.runs_all() || choices[number].is_due()));
    let results = canontra_testing::run(&survey, &due, &mut |command| drop(report::command(command, out)));
    warn_of_left_out(&results, &repo, arguments.base.as_deref());
    if !due.is_empty() && !arguments.no_record && ledger.is_ok() {
        let (fates, doubts) = results.settle(&survey, survey_again(&repo).ok().as_ref());
        doubts.iter().for_each(|doubt| warn(format_args!("some passes are not recorded: {doubt}")));
        log.record(history.receipts(fates)).unwrap_or_else(|error| warn(format_args!("nothing is recorded: {error}")));
    }
    let _ = report::results(arguments, &survey, &choices, &results, out);
    let has_failed = results.has_failed || results.fates.values().any(|&fate| fate == Fate::Failed);
    let outcome = if has_failed { Outcome::Changed } else { Outcome::Done };
    Ok(results.errors.into_iter().map(|error| failure(error).report()).fold(outcome, Outcome::max))
}

impl Arguments {
    fn runs_all(&self) -> bool {
        self.force || self.audit
    }
}

/// A checkout must not be able to bring its own keys or trust.
fn load_user(root: &Path) -> Result<User, Failure> {
    let folder = canontra_home::user_folder().unwrap_or_default();
    if folder.ancestors().find_map(|outer| outer.canonicalize().ok()).is_some_and(|real| real.starts_with(root)) {
        let folder = folder.display();
        return Err(Failure::Usage(format!(
            "{folder} is inside the checkout; set CANONTRA_HOME to a folder outside it"
        )));
    }
    Ok(User::load()?)
}

/// The runner starts in its project's folder, which may not be where the user is.
fn with_absolute_program(command: &[String]) -> Vec<String> {
    let mut command = command.to_vec();
    if let Some(program) = command.first_mut().filter(|word| word.contains('/') && Path::new(word).exists())
        && let Ok(path) = std::path::absolute(&*program)
    {
        *program = path.to_string_lossy().into_owned();
    }
    command
}

/// The paths of the tests, and the folders of the checks, that the changes since a revision reach.
fn reached_since(repo: &mut Repo, base: &str) -> Result<HashSet<String>, Failure> {
    let (impact, _) = impact::since(repo, base)?;
    Ok(impact
        .tests
        .into_iter()
        .map(|it| it.test.path)
        .chain(impact.checks.into_iter().map(|check| check.folder))
        .collect())
}

/// A base vouches only for what the receipts have nothing against.
fn choose(item: &Item, history: &History, reached: Option<&HashSet<String>>) -> Choice {
    match history.status(item) {
        Status::Due(Reason::NoReceipt | Reason::Code(None) | Reason::Untrusted(_) | Reason::Unknowable(_))
            if !item.test.always && reached.is_some_and(|reached| !reached.contains(&item.test.path)) =>
        {
            Choice::Unreached
        }
        status => Choice::Known(status),
    }
}

fn warn_of_left_out(results: &Results, repo: &Repo, base: Option<&str>) {
    if results.left_out.is_empty() {
        return;
    }
    let old = base.map_or(Ok("HEAD".to_owned()), |base| repo.merge_base(base, "HEAD"));
    let pair = old.and_then(|old| {
        Pair::of_versions(repo, &Version::Revision(old), &Version::WorkTree, Purpose::Identity, &|_, _| {})
    });
    // With nothing to compare with, any file may have changed.
    let has_changed = |path: &&String| pair.as_ref().map_or(true, |pair| pair.new.find(path.as_bytes()).is_some());
    for path in results.left_out.iter().filter(has_changed) {
        warn(format_args!(
            "the runner's command leaves out {path}, which changed; does it need a feature or a build tag?"
        ));
    }
}

fn failure(error: Error) -> Failure {
    match error {
        Error::File(path, error) => Failure::Read(path, error),
        Error::Program(..) => Failure::Limit(error.to_string()),
        Error::Command(message) => Failure::Usage(message),
    }
}
