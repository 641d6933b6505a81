//! Compares two versions of a tree.
//!
//! The work follows the change. Only files that differ are read, and only those whose F4 differs are
//! looked into.

mod across;

use canontra_engine::{Digest, Tier};
use canontra_graph::FileId;
use canontra_graph::layout::is_test_file;
use canontra_repo::{Content, File, Pair, Progress, Repo, Result, Snapshot};
use foldhash::HashMap;
use rayon::prelude::*;

use crate::parsed::Parsed;
use crate::symbols::{self, View};
use crate::{Change, FileDiff, Level, Report, Status, kinds, suppressions};

/// What is being compared.
#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    /// Two trees. The repository is the new one's, if it has a cache to use.
    Trees(Option<&'a Repo>),
    /// Two files, which are versions of each other whatever their names.
    Files,
}

/// One file in both versions, or in one.
#[derive(Clone, Copy)]
struct Match<'a> {
    old: Option<(FileId, &'a File)>,
    new: Option<(FileId, &'a File)>,
}

/// Says what the difference between two versions means.
pub fn diff(pair: &mut Pair, scope: Scope, progress: Progress) -> Result<Report> {
    let matches = match_files(&pair.old, &pair.new, scope);
    let mut files: Vec<FileDiff> = matches.iter().map(|found| describe(found, &pair.old, scope)).collect();
    let views = matches.par_iter().map(|found| found.views(pair)).collect::<Result<Vec<_>>>()?;
    let symbols::Changes { by_file, touch_signatures } = symbols::compare(&views);
    for ((file, changes), [_, new]) in files.iter_mut().zip(by_file).zip(&views) {
        file.line_count = new.as_ref().map(View::line_count);
        file.changes.extend(changes);
    }

    if matches!(scope, Scope::Trees(_)) {
        let cosmetic = files.par_iter_mut().zip(&matches).filter(|(file, _)| file.level == Level::Cosmetic);
        cosmetic.try_for_each(|(file, found)| count_rewrapped(file, found, pair))?;
    }

    let touches_api = touch_signatures || matches.iter().any(Match::may_change_api);
    across::check(pair, scope, progress, &mut files, &views, touches_api)?;

    for file in &mut files {
        file.changes.sort_by_key(|change| (std::cmp::Reverse(change.kind.level), change.line));
        file.level = file.changes.iter().map(|change| change.kind.level).fold(file.level, Level::max);
    }
    // Within a level, changed symbols come before changed bytes.
    let rank =
        |file: &FileDiff| (std::cmp::Reverse(file.level), file.changes.iter().all(|change| change.symbol.is_empty()));
    files.sort_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| a.path.cmp(&b.path)));
    Ok(Report { files })
}

/// Pairs files by path, and then a removed file with the one added file that is the same program.
fn match_files<'a>(old: &'a Snapshot, new: &'a Snapshot, scope: Scope) -> Vec<Match<'a>> {
    let (mut olds, mut news) = ((0..).zip(&old.files).peekable(), (0..).zip(&new.files).peekable());
    let mut matches = Vec::new();
    while olds.peek().is_some() || news.peek().is_some() {
        let order = match (olds.peek(), news.peek(), scope) {
            (Some(_), Some(_), Scope::Files) => std::cmp::Ordering::Equal,
            (Some(a), Some(b), _) => a.1.path().cmp(b.1.path()),
            (a, b, _) => b.is_some().cmp(&a.is_some()),
        };
        matches.push(Match { old: olds.next_if(|_| order.is_le()), new: news.next_if(|_| order.is_ge()) });
    }
    matches.retain(|found| !found.has_same_bytes());

    let mut alone: HashMap<Digest, Vec<usize>> = HashMap::default();
    for (place, found) in matches.iter().enumerate() {
        if let Some((_, file)) = found.old.xor(found.new) {
            alone.entry(file.fingerprints().map_or(file.f0, |tiers| tiers.f4)).or_default().push(place);
        }
    }
    for places in alone.into_values() {
        if let [a, b] = places[..]
            && matches[a].old.is_some() != matches[b].old.is_some()
        {
            matches[a] = Match { old: matches[a].old.or(matches[b].old), new: matches[a].new.or(matches[b].new) };
            matches[b] = Match { old: None, new: None };
        }
    }
    matches.retain(|found| found.old.or(found.new).is_some());
    matches
}

impl Match<'_> {
    fn both(&self) -> Option<(&File, &File)> {
        self.old.zip(self.new).map(|((_, old), (_, new))| (old, new))
    }

    fn has_same_bytes(&self) -> bool {
        let nature = |file: &File| (file.f0, std::mem::discriminant(&file.content), file.dialect());
        self.both().is_some_and(|(old, new)| nature(old) == nature(new))
    }

    fn moved_tiers(&self) -> Option<Vec<Tier>> {
        let (old, new) = self.both()?;
        let (old, new) = old.fingerprints().zip(new.fingerprints())?;
        Some(Tier::ALL.into_iter().filter(|&tier| old.get(tier) != new.get(tier)).collect())
    }

    fn may_change_api(&self) -> bool {
        let is_api = |tier: &Tier| matches!(tier, Tier::Declarations | Tier::Dependencies | Tier::TypeContract);
        let is_source = [self.old, self.new].into_iter().flatten().any(|(_, file)| file.dialect().is_some());
        let stays = self.both().is_some_and(|(old, new)| old.path() == new.path());
        is_source
            && (self.moved_tiers().is_none_or(|tiers| tiers.iter().any(is_api)) || (!stays && self.both().is_some()))
    }

    /// The symbols of each side, unless both are the same program or one cannot be read as a program.
    fn views(&self, pair: &Pair) -> Result<[Option<View>; 2]> {
        let is_same = self.moved_tiers().is_some_and(|tiers| !tiers.contains(&Tier::Composite));
        if is_same || [self.old, self.new].into_iter().flatten().any(|(_, file)| file.fingerprints().is_none()) {
            return Ok([None, None]);
        }
        let view = |side: Option<(FileId, &File)>, snapshot: &Snapshot| -> Result<Option<View>> {
            let Some((id, file)) = side else { return Ok(None) };
            let Some(((bytes, analyzed), dialect)) = snapshot.analyze(id)?.zip(file.dialect()) else { return Ok(None) };
            Ok(Parsed::of(analyzed, &bytes, dialect).map(|parsed| View::new(path(file), file.f0, parsed)))
        };
        let (old, new) = rayon::join(|| view(self.old, &pair.old), || view(self.new, &pair.new));
        Ok([old?, new?])
    }
}

fn path(file: &File) -> String {
    String::from_utf8_lossy(file.path()).into_owned()
}

/// What can be said of a file without looking into it.
fn describe(found: &Match, old_tree: &Snapshot, scope: Scope) -> FileDiff {
    let (old, new) = (found.old.map(|(_, file)| file), found.new.map(|(_, file)| file));
    let (old_path, new_path) = (old.map(path), new.map(path));
    let status = match (&old_path, &new_path) {
        (None, _) => Status::Added,
        (_, None) => Status::Removed,
        (old, new) if old != new && matches!(scope, Scope::Trees(_)) => Status::Moved,
        _ => Status::Modified,
    };
    let tiers = found.moved_tiers();
    let is_cosmetic =
        status == Status::Modified && tiers.as_ref().is_some_and(|tiers| !tiers.contains(&Tier::Composite));
    let mut diff = FileDiff {
        path: new_path.or(old_path.clone()).unwrap_or_default(),
        old_path: old_path.filter(|old| new.is_some_and(|new| path(new) != *old)),
        status,
        level: if is_cosmetic { Level::Cosmetic } else { Level::Internal },
        tiers: tiers.unwrap_or_default(),
        note: None,
        line_count: None,
        changes: Vec::new(),
    };
    let problem = |file: Option<&File>, side: &str| {
        let problem = file?.problem()?;
        Some(match problem.place {
            Some((line, column)) => format!("the {side} version does not parse: {line}:{column}: {}", problem.message),
            None => format!("in the {side} version, {}", problem.message),
        })
    };
    let is_opaque = [old, new].into_iter().flatten().any(|file| file.fingerprints().is_none());
    if let Some(note) = problem(new, "new").or_else(|| problem(old, "old")) {
        count_by_bytes(&mut diff, note);
        if let Some(File { content: Content::Unparsed(error), .. }) = new {
            diff.changes[0].line = error.line;
        }
    } else if is_opaque {
        count_by_bytes(&mut diff, "it is not source code".to_owned());
    } else if is_cosmetic && old_tree.settings.is_data(diff.path.as_bytes()) {
        count_by_bytes(&mut diff, "it is used as data".to_owned());
    }
    let was_test = is_test_file(diff.old_path.as_ref().unwrap_or(&diff.path));
    if was_test && (status == Status::Removed || (status == Status::Moved && !is_test_file(&diff.path))) {
        diff.changes
            .push(Change::new("", &kinds::TEST_REMOVED, 1, "is a test file that will no longer run").in_old_version());
    }
    diff
}

fn count_by_bytes(file: &mut FileDiff, note: String) {
    let change = Change::new(
        "",
        &kinds::BYTES_CHANGED,
        1,
        format!("was {}, and counts by its bytes: {note}", file.status.name()),
    );
    file.changes.push(Change { is_old_line: file.status == Status::Removed, ..change });
    (file.level, file.note) = (Level::Internal, Some(note));
}

fn count_rewrapped(file: &mut FileDiff, found: &Match, pair: &Pair) -> Result<()> {
    let Some(((old, _), (new, _))) = found.old.zip(found.new) else { return Ok(()) };
    if suppressions::extents(&pair.old, old)? != suppressions::extents(&pair.new, new)? {
        count_by_bytes(file, "a line under `@ts-ignore` or `@ts-expect-error` is wrapped in another way".to_owned());
    }
    Ok(())
}
