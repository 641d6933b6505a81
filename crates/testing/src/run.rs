//! Runs some items of a survey, and works out what may be recorded of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use canontra_reach::Command;

use crate::runners::{self, Job, Ran, real};
use crate::survey::Group;
use crate::{Error, Item, Survey};

/// What became of an item. Where it ran in several commands, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// The command finds no test in it, as under another feature or build tag.
    LeftOut,
    /// Each of its tests chose not to run, which may be otherwise next time.
    Skipped,
    /// The runner reports that it ran and passed.
    Passed,
    /// The runner does not report that all of it ran.
    Unreported,
    /// It failed, or its command did with nothing else to blame.
    Failed,
}

/// What a run came to.
#[derive(Debug, Default)]
pub struct Results {
    /// By position among the survey's items.
    pub fates: BTreeMap<usize, Fate>,
    /// Whether any command failed.
    pub has_failed: bool,
    /// The commands that could not be started.
    pub errors: Vec<Error>,
    /// The paths of the files that a command did not compile.
    pub left_out: BTreeSet<String>,
    /// By group: why its passes do not hold.
    doubts: BTreeMap<usize, String>,
}

/// Runs the items at some positions. `announce` is told each command before it starts.
pub fn run(survey: &Survey, due: &[usize], announce: &mut dyn FnMut(&Command)) -> Results {
    let mut groups: BTreeMap<(bool, usize), Vec<usize>> = BTreeMap::new();
    for &number in due {
        let Item { is_check, group, .. } = survey.items[number];
        groups.entry((is_check, group)).or_default().push(number);
    }
    let mut running = Running { survey, announce, results: Results::default() };
    groups.values().for_each(|numbers| running.together(numbers));
    running.results
}

struct Running<'a> {
    survey: &'a Survey,
    announce: &'a mut dyn FnMut(&Command),
    results: Results,
}

impl Running<'_> {
    /// Runs items of one group in as few commands as will do.
    fn together(&mut self, numbers: &[usize]) {
        let items = &self.survey.items;
        for command in canontra_reach::commands(numbers.iter().map(|&number| &items[number].test)) {
            let selection = &command.argv[items[numbers[0]].test.suite.argv.len()..];
            let is_selected =
                |arguments: &Vec<String>| selection.windows(arguments.len()).any(|some| some == arguments);
            let mut covered = numbers.to_vec();
            covered.retain(|&number| items[number].test.arguments.iter().any(is_selected));
            (self.announce)(&command);
            if let Err(error) = self.command(&covered, selection) {
                self.results.errors.push(error);
                covered.iter().for_each(|&number| self.note(number, Fate::Unreported));
            }
        }
    }

    fn command(&mut self, numbers: &[usize], selection: &[String]) -> crate::Result<()> {
        let Survey { items, groups, files, .. } = self.survey;
        let Item { is_check, group, .. } = items[numbers[0]];
        let own: Vec<_> =
            numbers.iter().flat_map(|&number| &items[number].files).map(|&file| &files[file as usize]).collect();
        let places: Vec<PathBuf> = own.iter().map(|(_, place, _)| place.clone()).collect();
        let is_young = |&file: &u32| files[file as usize].2.is_some_and(|stamp| !stamp.is_settled());
        let has_young_files = groups[group].files.iter().any(is_young);
        let job = Job { launcher: &groups[group].launcher, selection, files: &places, has_young_files };
        let ran = if is_check { runners::check(&job) } else { runners::test(&job) }?;

        self.results.has_failed |= !ran.is_success || ran.fates.contains(&Fate::Failed);
        // A shell or `npx` turns a signal into a code over 128.
        let is_killed = ran.status.code().is_none_or(|code| code > 128);
        if is_killed {
            self.results.doubts.insert(group, format!("the runner was stopped ({})", ran.status));
            numbers.iter().for_each(|&number| self.note(number, Fate::Unreported));
        } else if !is_check {
            self.results.doubts.extend(doubt(&groups[group], &ran).map(|doubt| (group, doubt)));
            numbers.iter().zip(&ran.fates).for_each(|(&number, &fate)| self.note(number, fate));
        } else if ran.is_success || numbers.len() == 1 {
            let left_out = own.iter().zip(&ran.fates).filter(|(_, fate)| **fate == Fate::LeftOut);
            self.results.left_out.extend(left_out.map(|((path, ..), _)| path.clone()));
            numbers
                .iter()
                .for_each(|&number| self.note(number, if ran.is_success { Fate::Passed } else { Fate::Failed }));
        } else {
            // An exit code does not say which check failed.
            numbers.chunks(numbers.len().div_ceil(2)).for_each(|half| self.together(half));
        }
        Ok(())
    }

    fn note(&mut self, number: usize, fate: Fate) {
        let worst = self.results.fates.entry(number).or_insert(fate);
        *worst = fate.max(*worst);
    }
}

fn doubt(group: &Group, ran: &Ran) -> Option<String> {
    if let Some(narrowing) = group.launcher.narrowing().or(ran.narrowing) {
        return Some(format!("the run was narrowed by {narrowing}"));
    }
    let (asked, used) = (group.interpreter.as_ref()?, real(ran.interpreter.as_ref()?));
    let advice = "start it as `python -m pytest`";
    (*asked != used).then(|| format!("pytest ran in {}, and not in {}; {advice}", used.display(), asked.display()))
}

impl Results {
    /// The fates that may be recorded, and why any others may not. `after` is a survey made once the run was over.
    pub fn settle<'s>(&self, before: &'s Survey, after: Option<&Survey>) -> (Vec<(&'s Item, Fate)>, BTreeSet<String>) {
        let (mut fates, mut doubts) = (Vec::new(), BTreeSet::from_iter(self.doubts.values().cloned()));
        let changes = after.map(|after| Changes::between(before, after));
        for (&number, &fate) in &self.fates {
            let item = &before.items[number];
            // A failure only revokes, which is safe under any doubt.
            if fate == Fate::Failed {
                fates.push((item, fate));
            } else if matches!(fate, Fate::Passed | Fate::LeftOut) && !self.doubts.contains_key(&item.group) {
                match changes.as_ref().map_or(Some("the tree"), |changes| changes.to(item)) {
                    Some(input) => drop(doubts.insert(format!("{input} changed during the run"))),
                    None => fates.push((item, fate)),
                }
            }
        }
        (fates, doubts)
    }
}

/// How the inputs differ between two surveys.
struct Changes<'a> {
    later: HashMap<&'a str, &'a Item>,
    /// By group: a file that it reaches and that was written, even if it was put back as it was.
    written: Vec<Option<&'a str>>,
    /// A new file that a test reaches.
    added: Option<&'a str>,
}

impl<'a> Changes<'a> {
    fn between(before: &'a Survey, after: &'a Survey) -> Changes<'a> {
        let first_unlike = |survey: &'a Survey, group: &Group, other: &Survey| {
            let stamps: HashMap<_, _> = other.files.iter().map(|(path, _, stamp)| (path, stamp)).collect();
            let mut files = group.files.iter().map(|&file| &survey.files[file as usize]);
            files.find(|(path, _, stamp)| stamps.get(path) != Some(&stamp)).map(|(path, ..)| path.as_str())
        };
        Changes {
            later: after.items.iter().map(|item| (item.subject.as_str(), item)).collect(),
            written: before.groups.iter().map(|group| first_unlike(before, group, after)).collect(),
            added: after.groups.iter().find_map(|group| first_unlike(after, group, before)),
        }
    }

    /// One of an item's inputs that changed.
    fn to(&self, item: &Item) -> Option<&'a str> {
        self.written[item.group].or(match self.later.get(&*item.subject) {
            Some(later) if later.key() == item.key() => None,
            Some(later) if later.reach == item.reach => Some("a dependency or ignored file"),
            _ => self.added.or(Some("the tree")),
        })
    }
}
