//! Pairs the exports of two versions by name, and reports those that only one has.

use canontra_graph::links::{FILE, Scope};
use canontra_graph::{Clients, Export, FileId, Node, Reach};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::check::{Api, Check, Kept};
use super::reached::Reached;
use super::side::Side;
use super::{Finding, homonyms, javascript, python};
use crate::{Change, kinds};

pub(super) struct Comparison<'s> {
    pub old: &'s Side<'s>,
    pub new: &'s Side<'s>,
    pub changed: &'s HashSet<&'s str>,
    pub reached: Reached<'s>,
    pub clients: Clients,
}

/// Compares what one name is exported as.
pub(super) type ExportRules<'r> = &'r (dyn Fn(&mut Check, &[&Export], &[&Export]) + Sync);

impl Comparison<'_> {
    pub fn surfaces(&self, language: &str) -> (Vec<Export>, Vec<Export>) {
        let surface = |side: &Side, place| side.graph.surface(language, self.clients, self.reached.touched(place));
        let (mut before, mut after) = rayon::join(|| surface(self.old, 0), || surface(self.new, 1));
        if language == "python" {
            homonyms::tell_apart([(self.old.graph.sources, &mut before), (self.new.graph.sources, &mut after)]);
        }
        (before, after)
    }

    pub fn run(&self, before: &[Export], after: &[Export], rules: ExportRules) -> Vec<Finding> {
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
        let api = Api::new(self.old, self.new, kept.collect());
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
            name if name.starts_with("(bin ") => "can no longer be run",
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

    pub fn origin(&self, export: &Export) -> String {
        if self.clients == Clients::OfFile { String::new() } else { format!(" from `{}`", export.module) }
    }

    /// Where an export is defined if that file changed, and else the file that gives it.
    pub fn place(&self, side: &Side, export: &Export) -> (String, u32) {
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
