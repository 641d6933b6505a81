//! Whether a change breaks the clients of an API.
//!
//! Each ecosystem lists the names that clients can import, in both versions. A name in only one is added or
//! removed. For a name in both, the language's rules compare its definitions, if the change can reach them.
//!
//! The rules must be sound: a difference that they cannot show to be compatible is reported as breaking.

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

use std::sync::OnceLock;

use canontra_graph::links::{FILE, Scope};
use canontra_graph::{Clients, Export, FileId, Graph, Node, Reach, Sources, Use};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::kinds::{self, Kind};
use crate::parsed::Parsed;
use crate::symbols::View;
use crate::{Change, FileDiff, Level};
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

/// What the rules work with while they compare one export.
struct Check<'c> {
    /// The name that clients know it by, or that of the member which is being compared.
    symbol: String,
    findings: &'c mut Vec<Finding>,
    api: &'c Api<'c>,
}

/// One ecosystem's whole API, for rules that depend on how the rest of it uses a type.
struct Api<'s> {
    old: &'s Side<'s>,
    new: &'s Side<'s>,
    kept: Vec<Kept>,
    javascript: OnceLock<javascript::Usage>,
    python: python::PrivateClasses,
}

/// A name that both versions export.
struct Kept {
    /// The old meaning, then the new.
    meanings: [Vec<Use>; 2],
    /// Whether the change may have touched it.
    is_reached: bool,
}

impl Check<'_> {
    /// Reports a change at a place of either version. The message follows the symbol's name.
    fn report(&mut self, kind: &'static Kind, at: &Definition, message: impl Into<String>) {
        let change = Change { is_old_line: at.side.is_old, ..Change::new(&self.symbol, kind, at.line(), message) };
        self.findings.push(Finding { path: at.path().to_owned(), change });
    }

    /// What some rules would report, without reporting it.
    fn trial(&self, rules: impl FnOnce(&mut Check)) -> Vec<Finding> {
        let mut findings = Vec::new();
        rules(&mut Check { symbol: self.symbol.clone(), findings: &mut findings, api: self.api });
        findings
    }

    /// The same check, for a member of the symbol.
    fn member(&mut self, name: &str) -> Check<'_> {
        Check { symbol: format!("{}.{name}", self.symbol), findings: self.findings, api: self.api }
    }
}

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
        findings.extend(comparison.run(&before, &after, &|check, olds, news| {
            let meaning =
                |exports: &[&Export]| exports.iter().flat_map(|export| export.meaning.clone()).collect::<Vec<_>>();
            rules(check, &old.definitions(&meaning(olds)), &new.definitions(&meaning(news)))
        }));
    }
    findings.extend(go::check_packages(&comparison));
    // Rust's rules need each version's whole surface, to tell which types and traits clients can name.
    findings.extend(rust::check(&comparison));
    // One definition may be exported under several names, and a member inherited by several types.
    let mut seen = HashSet::default();
    findings.retain(|Finding { path, change }| {
        let is_export = [&kinds::EXPORT_ADDED, &kinds::EXPORT_REMOVED].contains(&change.kind);
        let own_name = change.symbol.rsplit('.').next().filter(|_| !is_export).unwrap_or(&change.symbol);
        seen.insert((path.clone(), change.line, change.kind.id, own_name.to_owned(), change.message.clone()))
    });
    findings
}

struct Comparison<'s> {
    old: &'s Side<'s>,
    new: &'s Side<'s>,
    changed: &'s HashSet<&'s str>,
    reached: Reached<'s>,
    clients: Clients,
}

/// Compares what one name is exported as.
type ExportRules<'r> = &'r (dyn Fn(&mut Check, &[&Export], &[&Export]) + Sync);

impl Comparison<'_> {
    fn surfaces(&self, language: &str) -> (Vec<Export>, Vec<Export>) {
        let surface = |side: &Side, place| side.graph.surface(language, self.clients, self.reached.touched(place));
        let (mut before, mut after) = rayon::join(|| surface(self.old, 0), || surface(self.new, 1));
        if language == "python" {
            homonyms::tell_apart([(self.old.graph.sources, &mut before), (self.new.graph.sources, &mut after)]);
        }
        (before, after)
    }

    fn run(&self, before: &[Export], after: &[Export], rules: ExportRules) -> Vec<Finding> {
        let mut by_name: HashMap<(&str, &str), [Vec<&Export>; 2]> = HashMap::default();
        let unlisted = before.iter().chain(after).filter(|export| export.name == Export::UNLISTED);
        let unlisted: HashSet<&str> = unlisted.map(|export| &*export.module).collect();
        for (side, exports) in [before, after].into_iter().enumerate() {
            for export in exports.iter().filter(|export| !unlisted.contains(&*export.module)) {
                by_name.entry((&export.module, &export.name)).or_default()[side].push(export);
            }
        }
        let mut names: Vec<_> = by_name.into_iter().collect();
        names.sort_unstable_by_key(|&(name, _)| name);
        let kept = names.iter().filter(|(_, sides)| sides.iter().all(|side| !side.is_empty())).map(|(_, sides)| Kept {
            meanings: sides.each_ref().map(|side| side.iter().flat_map(|export| &export.meaning).copied().collect()),
            is_reached: self.differs(&sides[0], &sides[1]),
        });
        let api = Api {
            old: self.old,
            new: self.new,
            kept: kept.collect(),
            javascript: OnceLock::new(),
            python: Default::default(),
        };
        let findings = names.par_iter().flat_map_iter(|(_, [olds, news])| {
            let mut findings = Vec::new();
            match (olds.iter().find(|old| old.is_promised), news.iter().find(|new| new.is_promised)) {
                (Some(old), _) if news.is_empty() => findings.extend(self.removed(old)),
                (Some(old), _) if let Some(finding) = self.changed_terms(old, news[0]) => findings.push(finding),
                (Some(_), _) if self.differs(olds, news) => self.compare(olds, news, rules, &api, &mut findings),
                (None, Some(new)) if olds.is_empty() => findings.extend(self.added(new)),
                _ => {}
            }
            findings
        });
        let mut findings = findings.collect();
        python::compare_private(&api, &mut findings);
        findings
    }

    fn differs(&self, olds: &[&Export], news: &[&Export]) -> bool {
        fn labels<'s>(side: &Side<'s>, exports: &[&Export]) -> impl Iterator<Item = (&'s str, &'s str)> {
            let sources = side.graph.sources;
            nodes(exports).map(|Node { file, symbol }| (sources.path(file), sources.links(file).name(symbol)))
        }
        nodes(olds).any(|node| self.reached.symbols[0].contains(&node))
            || nodes(news).any(|node| self.reached.symbols[1].contains(&node))
            || labels(self.old, olds).ne(labels(self.new, news))
    }

    fn compare(&self, olds: &[&Export], news: &[&Export], rules: ExportRules, api: &Api, findings: &mut Vec<Finding>) {
        let mut broken = nodes(news).map(|node| node.file).filter(|&file| self.new.is_broken(file));
        if let Some(finding) = broken.find_map(|file| self.unparsed(file)) {
            return findings.push(finding);
        }
        rules(&mut Check { symbol: olds[0].name.clone(), findings, api }, olds, news);
    }

    /// A change on the way to a name's definitions.
    fn changed_terms(&self, old: &Export, new: &Export) -> Option<Finding> {
        let source =
            |export: &Export| export.terms.outside.as_ref().map_or("defined here".into(), |it| format!("`{it}`"));
        let has_value = || self.old.definitions(&old.meaning).iter().any(javascript::is_value);
        let (kind, message) = match (old.terms.is_type_only, new.terms.is_type_only) {
            _ if old.terms.outside != new.terms.outside => (
                &kinds::TYPE_CHANGED,
                format!("is {}, which cannot be shown to fit: it was {}", source(new), source(old)),
            ),
            (false, true) if has_value() => {
                (&kinds::KIND_CHANGED, "is only a type now, so its value is gone".to_owned())
            }
            (true, false) if has_value() => (&kinds::WIDENED, "is now a value as well as a type".to_owned()),
            _ => return None,
        };
        let path = self.new.graph.sources.path(new.file).to_owned();
        Some(Finding { path, change: Change::new(&new.name, kind, 1, message) })
    }

    fn removed(&self, export: &Export) -> Option<Finding> {
        let in_new = |file: FileId| {
            self.new
                .graph
                .sources
                .find(self.old.graph.sources.path(file))
                .or((self.clients == Clients::OfFile).then_some(0))
        };
        let files = export.meaning.iter().map(|used| used.node.file).chain([export.file]).filter_map(in_new);
        if let Some(finding) = files.filter(|&file| self.new.is_broken(file)).find_map(|file| self.unparsed(file)) {
            return Some(finding);
        }
        let (path, line) = self.place(self.old, export);
        let sources = self.new.graph.sources;
        let is_still_bound = in_new(export.file).is_some_and(|file| {
            let mut meanings = sources.links(file).meanings(Scope::Symbol(FILE), &export.name);
            sources.language(file) == Some("python") && meanings.next().is_some()
        });
        let loss = match &*export.name {
            "__getattr__" => "no longer gives names",
            _ if is_still_bound => "is no longer among the public names to import",
            _ => "can no longer be imported",
        };
        let change = Change::new(&export.name, &kinds::EXPORT_REMOVED, line, format!("{loss}{}", self.origin(export)));
        Some(Finding { path, change: change.in_old_version() })
    }

    /// Nothing is known to be new in a file whose old version did not parse.
    fn added(&self, export: &Export) -> Option<Finding> {
        let (path, line) = self.place(self.new, export);
        let change = Change::new(
            &export.name,
            &kinds::EXPORT_ADDED,
            line,
            format!("can now be imported{}", self.origin(export)),
        );
        (!self.was_broken(&path)).then_some(Finding { path, change })
    }

    /// For a file that does not parse, unless it did not before.
    fn unparsed(&self, file: FileId) -> Option<Finding> {
        let path = self.new.graph.sources.path(file).to_owned();
        let change = Change::new("", &kinds::MODULE_UNPARSED, 1, "is public, and no longer parses");
        (!self.was_broken(&path)).then_some(Finding { path, change })
    }

    fn was_broken(&self, path: &str) -> bool {
        let before = self.old.graph.sources.find(path).or((self.clients == Clients::OfFile).then_some(0));
        before.is_some_and(|file| self.old.is_broken(file))
    }

    fn origin(&self, export: &Export) -> String {
        if self.clients == Clients::OfFile { String::new() } else { format!(" from `{}`", export.module) }
    }

    /// Where an export is defined if that file changed, and else the file that gives it.
    fn place(&self, side: &Side, export: &Export) -> (String, u32) {
        let sources = side.graph.sources;
        let is_changed = |node: &Node| node.file == export.file || self.changed.contains(sources.path(node.file));
        let defined =
            export.meaning.iter().filter(|used| used.reach == Reach::Exact).map(|used| used.node).find(is_changed);
        let node = defined.unwrap_or(Node::file(export.file));
        (sources.path(node.file).to_owned(), sources.links(node.file).symbol(node.symbol).line)
    }
}

fn nodes(exports: &[&Export]) -> impl Iterator<Item = Node> {
    exports.iter().flat_map(|export| &export.meaning).map(|used| used.node)
}
