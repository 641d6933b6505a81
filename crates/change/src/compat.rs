//! Whether a change breaks the clients of an API.
//!
//! Each ecosystem lists the names that clients can import, in both versions. A name in only one is added or
//! removed. For a name in both, the language's rules compare its definitions, if the change can reach them.
//!
//! The rules must be sound: a difference that they cannot show to be compatible is reported as breaking.

mod check;
mod comparison;
mod go;
mod homonyms;
mod javascript;
mod lli;
mod memo;
mod python;
mod reached;
mod rust;
mod side;
mod types;

use canontra_graph::{Clients, Export, Graph, Sources};
use foldhash::HashSet;

use crate::parsed::Parsed;
use crate::symbols::View;
use crate::{Change, FileDiff, Level, kinds};
use check::{Api, Check};
use comparison::Comparison;
use reached::Reached;
pub(crate) use reached::{Spellings, by_name::is_python};
use side::{Definition, Side};

/// A change to the API, and the file to report it in.
pub(crate) struct Finding {
    pub path: String,
    pub change: Change,
}

/// Whether the rules may tell two versions of a symbol apart. `None` if only its signature can say.
pub(crate) fn shows_change(path: &str, versions: [(&Parsed, canontra_ir::Node); 2]) -> Option<bool> {
    python::shows_change(path, versions).or_else(|| javascript::shows_change(path, versions))
}

/// Says that a list has another length.
fn recounted(noun: &str, before: usize, after: usize) -> String {
    format!("has {after} {noun}{}, where it had {before}", if after == 1 { "" } else { "s" })
}

/// Ranks the findings of a trial: the fewest that break come first, then the fewest of all.
fn badness(findings: &[Finding]) -> (usize, usize) {
    (findings.iter().filter(|finding| finding.change.kind.level == Level::Breaking).count(), findings.len())
}

/// Compares one export's definitions. There are several under conditions, or as overloads, and none for
/// what comes from outside the tree.
type Rules = fn(&mut Check, &[Definition], &[Definition]);

/// A language of each ecosystem, and its rules.
const ECOSYSTEMS: &[(&str, Rules)] =
    &[("go", go::compare), ("javascript", javascript::compare), ("lli", lli::compare), ("python", python::compare)];

/// The files that differ, and both versions of those that were looked into.
#[derive(Clone, Copy)]
pub(crate) struct Differences<'a> {
    pub files: &'a [FileDiff],
    pub views: &'a [[Option<View>; 2]],
}

impl<'a> Differences<'a> {
    /// The paths of those that differ in more than layout.
    fn changed(self) -> HashSet<&'a str> {
        self.files.iter().filter(|file| file.level > Level::Cosmetic).flat_map(FileDiff::paths).collect()
    }
}

/// Compares two graphs that are resolved in full.
pub(crate) fn check(graphs: [&Graph; 2], differences: Differences, clients: Clients) -> Vec<Finding> {
    let [old, new] = Side::pair(graphs, differences);
    compare([&old, &new], differences, Reached::of([&old, &new], &differences.changed()), clients)
}

/// Compares two trees whose changed source files are all Python, and reads little else of them. `None` if only
/// [`check`] can tell.
pub(crate) fn check_by_name(
    versions: [&Sources; 2],
    spellings: &Spellings,
    differences: Differences,
) -> Option<Vec<Finding>> {
    let (old, new) =
        rayon::join(|| Graph::of_python_on_demand(versions[0]), || Graph::of_python_on_demand(versions[1]));
    let [old, new] = Side::pair([&old, &new], differences);
    let paths = differences.files.iter().flat_map(FileDiff::paths);
    let reached = reached::by_name::search([&old, &new], spellings, paths)?;
    Some(compare([&old, &new], differences, reached, Clients::OfTree))
}

fn compare([old, new]: [&Side; 2], differences: Differences, reached: Reached, clients: Clients) -> Vec<Finding> {
    let changed = differences.changed();
    let comparison = Comparison { old, new, changed: &changed, reached, clients };
    let mut findings = Vec::new();
    for &(language, rules) in ECOSYSTEMS {
        let (before, after) = comparison.surfaces(language);
        if language == "javascript" {
            findings.extend(javascript::check_variants(&comparison, &before, &after));
        }
        findings.extend(comparison.run(&before, &after, &|check, olds, news| {
            let meaning =
                |exports: &[&Export]| exports.iter().flat_map(|export| export.meaning.clone()).collect::<Vec<_>>();
            rules(check, &old.definitions(&meaning(olds)), &new.definitions(&meaning(news)))
        }));
    }
    findings.extend(go::check_packages(&comparison));
    // Rust's rules need each version's whole surface, to tell which types and traits clients can name.
    findings.extend(rust::check(&comparison));
    without_repeats(findings, differences.files)
}

/// One definition may be exported under several names, and a member inherited by several types. Of such findings, the
/// one stays that names the symbol which changed, or else the type that holds it.
fn without_repeats(mut findings: Vec<Finding>, files: &[FileDiff]) -> Vec<Finding> {
    let changed: HashSet<(&str, &str)> =
        files.iter().flat_map(|file| file.changes.iter().map(|change| (&*file.path, &*change.symbol))).collect();
    findings.sort_by_cached_key(|Finding { path, change }| {
        let holder = change.symbol.rsplit_once('.').map(|(holder, _)| holder);
        [Some(&*change.symbol), holder].map(|name| name.is_none_or(|name| !changed.contains(&(&**path, name))))
    });
    let mut seen = HashSet::default();
    findings.retain(|Finding { path, change }| {
        let is_export = [&kinds::EXPORT_ADDED, &kinds::EXPORT_REMOVED].contains(&change.kind);
        let own_name = change.symbol.rsplit('.').next().filter(|_| !is_export).unwrap_or(&change.symbol);
        seen.insert((path.clone(), change.line, change.kind.id, own_name.to_owned(), change.message.clone()))
    });
    findings
}
