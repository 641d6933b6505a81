//! The configurations in which a declaration is there, as the `cfg`s on it and on the way to it say.
//!
//! Those stand on what holds it, in the macros that it is given to, and on `mod` and `pub use` lines. A condition
//! that cannot be read is taken to hold.

use std::sync::Arc;

use canontra_graph::{Export, FileId, Node, ancestors, join, split};
use canontra_lang_rust::kinds::*;
use foldhash::HashMap;

use super::api::{Api, Place, place};
use super::attributes::{self, named};
use super::build_script::{self, Options};
use super::conditions::Condition;
use super::scope::Item;
use crate::compat::Check;
use crate::compat::memo::Memo;
use crate::compat::side::{Definition, Side};
use crate::kinds;

/// So many options are tried as the cause of a loss.
const MOST_CAUSES: usize = 8;

/// What has been worked out of one version.
#[derive(Default)]
pub struct Known {
    holders: Memo<Place, Condition>,
    files: Memo<FileId, Condition>,
    lines: Memo<FileId, Arc<Lines>>,
    /// By the path of a build script.
    options: Memo<String, Arc<Options>>,
}

/// A file's lines, each with the conditions that it is under in that file.
#[derive(Default)]
struct Lines {
    /// By a module and the name that it passes on.
    reexports: HashMap<(Node, String), Vec<Condition>>,
    /// By the path of a file that a `mod` line may load.
    modules: HashMap<String, Vec<Condition>>,
}

/// Reports a name that is there in fewer configurations, or in more.
pub fn compare(check: &mut Check, olds: &[Item], news: &[Item]) {
    let (before, after) = (of_any(olds), of_any(news));
    if before == after {
        return;
    }
    // Where a platform lost its declaration, that is the place to show.
    let stays = |old: &Item| news.iter().any(|new| new.node.path() == old.node.path() && of(old).implies(&of(new)));
    let lost = olds.iter().find(|old| !stays(old) && is_lost(old, &of(old), &after));
    if let Some(old) = lost {
        let heir = news.iter().find(|new| new.node.path() == old.node.path() || news.len() == 1);
        report_loss(check, old, &of(old), &after, heir.unwrap_or(old).node);
    } else if !after.implies(&before) {
        check.report(&kinds::WIDENED, &news[0].node, "is there in more configurations");
    }
}

/// Reports a member that is missing from configurations in which both versions have its owner.
pub fn compare_member(check: &mut Check, olds: &[Item], news: &[Item], owners: [&Item; 2]) {
    let before = of_any(olds).and(of(owners[0])).and(of(owners[1]));
    report_loss(check, &olds[0], &before, &of_any(news), news[0].node);
}

/// Returns whether there was a loss to report.
pub fn report_loss(check: &mut Check, old: &Item, before: &Condition, after: &Condition, at: Definition) -> bool {
    let is_lost = is_lost(old, before, after);
    if is_lost {
        // Of the new options, one that decides it.
        let (known, lost) = (before.options(), before.clone().and(!after.clone()));
        let matters = |option: &&str| {
            let fixed = |value: Condition| lost.map(&|other| (other == *option).then(|| value.clone()));
            [Condition::always(), Condition::never()]
                .into_iter()
                .any(|value| !fixed(value).overlaps(&Condition::always()))
        };
        let added =
            after.options().into_iter().filter(|option| !known.contains(option)).take(MOST_CAUSES).find(matters);
        let cause = added.map(|option| format!(": it now depends on `{option}`")).unwrap_or_default();
        check.report(&kinds::MODIFIER_CHANGED, &at, format!("is missing from some configurations that had it{cause}"));
    }
    is_lost
}

/// Whether a configuration that an old item's crate compiled in meets one condition and not another.
pub fn is_lost(old: &Item, before: &Condition, after: &Condition) -> bool {
    !before.implies(after) && {
        let refused = old.scope.api.refused(old.node.symbol().file);
        refused == Condition::never() || !before.clone().and(!refused).implies(after)
    }
}

pub fn of(item: &Item) -> Condition {
    item.scope.api.presence(item.node).and(item.scope.way.clone())
}

/// When any of some declarations is there.
pub fn of_any(items: &[Item]) -> Condition {
    Condition::any(items.iter().map(of))
}

impl<'a> Api<'a> {
    /// When a declaration is compiled.
    pub fn presence(&'a self, node: Definition<'a>) -> Condition {
        self.of_file(node.symbol().file).and(self.within_file(node))
    }

    /// When the modules and `pub use` lines on the way to an export are compiled.
    pub fn way(&'a self, export: &Export) -> Condition {
        let gates = export.terms.gates.iter().map(|(module, names)| {
            let lines = self.lines(module.file);
            let found = names.iter().map(|name| lines.reexports.get(&(*module, name.clone())).cloned());
            Condition::any(found.map(|found| found.map_or_else(Condition::always, Condition::any)))
        });
        Condition::all(gates.chain([self.of_file(export.file)]))
    }

    /// A condition of a file in plain terms. A feature is also on when one that turns it on is, and an option that
    /// the build script sets stands for the reasons that it does.
    pub fn spelled_out(&self, condition: Condition, file: FileId) -> Condition {
        if condition.options().is_empty() {
            return condition;
        }
        let options = self.script_options(file);
        condition.map(&|option| options.get(option).cloned()).map(&|option| {
            let enablers = self.enablers.get(option)?.iter().map(String::as_str);
            Some(Condition::any(enablers.chain([option]).map(Condition::option)))
        })
    }

    fn within_file(&'a self, node: Definition<'a>) -> Condition {
        // The root of a macro's input stands in its call.
        let call = || self.side.definition(node.symbol()).filter(|call| !std::ptr::eq(call.file, node.file));
        let outer = node.parent().or_else(call);
        let outer = outer.map(|outer| self.known.holders.get_or(place(outer), || self.within_file(outer)));
        let own = attributes::condition(node).and(self.wrapped(node));
        Condition::all(outer.into_iter().chain([self.spelled_out(own, node.symbol().file)]))
    }

    /// When a `mod` line loads a file. Such a line is looked for in the modules of the folders above it.
    fn of_file(&'a self, file: FileId) -> Condition {
        let (graph, sources) = (self.side.graph, self.side.graph.sources);
        self.known.files.get_or(file, || {
            let path = sources.path(file);
            let owners = ancestors(sources.folder(file))
                .flat_map(|folder| [join(folder, "mod.rs"), Some(format!("{folder}.rs"))]);
            // Each is higher than the file, so this ends.
            let rank = |file| {
                (
                    graph.roots(file) != [file],
                    sources.path(file).trim_end_matches("/mod.rs").trim_end_matches(".rs").len(),
                )
            };
            let owners =
                owners.flatten().filter_map(|owner| sources.find(&owner)).chain(graph.roots(file).iter().copied());
            let loaders = owners.filter(|&owner| rank(owner) < rank(file) && graph.loads(owner).contains(&file));
            let ways: Vec<Condition> = loaders
                .filter_map(|loader| {
                    Some(self.of_file(loader).and(Condition::any(self.lines(loader).modules.get(path)?.clone())))
                })
                .collect();
            if ways.is_empty() { Condition::always() } else { Condition::any(ways) }
        })
    }

    fn lines(&'a self, file: FileId) -> Arc<Lines> {
        self.known.lines.get_or(file, || {
            let (mut lines, path) = (Lines::default(), self.side.graph.sources.path(file));
            let (folder, name) = split(path);
            let owns_folder = name == "mod.rs" || self.side.graph.roots(file).contains(&file);
            let own = if owns_folder { folder } else { path.trim_end_matches(".rs") };
            self.side
                .definition(Node::file(file))
                .into_iter()
                .for_each(|root| self.add_lines(root, [own, folder], &mut lines));
            Arc::new(lines)
        })
    }

    /// `folders` are where a `mod` line's name leads from, and where its `#[path]` does.
    fn add_lines(&'a self, holder: Definition<'a>, folders @ [by_name, by_path]: [&str; 2], lines: &mut Lines) {
        for item in holder.children() {
            match (item.kind(), item.child(MODULE_ITEMS)) {
                (USE, _) => self.add_lines(item, folders, lines),
                (MACRO_ITEM, _) => self.input(item).into_iter().for_each(|root| self.add_lines(root, folders, lines)),
                (REEXPORT, _) => {
                    let Node { file, symbol } = item.symbol();
                    let module = Node { file, symbol: self.side.graph.sources.links(file).module_of(symbol) };
                    lines.reexports.entry((module, item.text().to_owned())).or_default().push(self.within_file(item));
                }
                (MODULE, Some(items)) => {
                    let inner = join(by_name, item.text()).unwrap_or_default();
                    self.add_lines(items, [&inner, &inner], lines);
                }
                (MODULE, None) => {
                    let (mut files, mut unclaimed) = (Vec::new(), Condition::always());
                    for attribute in named(item, "path") {
                        let when = self.spelled_out(attributes::applies(attribute), item.symbol().file);
                        unclaimed = unclaimed.and(!when.clone());
                        files.push((attribute.child(STRING).and_then(|path| join(by_path, path.text())), when));
                    }
                    files.extend(
                        [".rs", "/mod.rs"].map(|end| (join(by_name, &[item.text(), end].concat()), unclaimed.clone())),
                    );
                    for (path, when) in files {
                        lines
                            .modules
                            .entry(path.unwrap_or_default())
                            .or_default()
                            .push(self.within_file(item).and(when));
                    }
                }
                _ => {}
            }
        }
    }

    /// When a `compile_error!` at the top of a file's crate or build script stops the build.
    fn refused(&'a self, file: FileId) -> Condition {
        let roots =
            self.side.graph.roots(file).iter().take(1).filter_map(|&root| self.side.definition(Node::file(root)));
        let errors = |root: Definition<'a>| {
            root.children().filter(|item| item.kind() == MACRO_ITEM && item.text() == "compile_error!")
        };
        let in_crate = roots.flat_map(errors).map(attributes::condition);
        // A script is compiled for the host, so only its features are the crate's.
        let in_script = self.script_path(file).and_then(|path| root_at(self.side, &path)).into_iter().flat_map(errors);
        let in_script = in_script.map(attributes::condition).filter(build_script::is_of_features);
        self.spelled_out(Condition::any(in_crate.chain(in_script)), file)
    }

    fn script_path(&self, file: FileId) -> Option<String> {
        let sources = self.side.graph.sources;
        let is_package = |folder: &&str| join(folder, "Cargo.toml").is_some_and(|path| sources.find(&path).is_some());
        join(ancestors(sources.folder(file)).find(is_package)?, "build.rs")
    }

    fn script_options(&self, file: FileId) -> Arc<Options> {
        let Some(path) = self.script_path(file) else { return Arc::default() };
        self.known.options.get_or(path.clone(), || {
            let [own, other] = [self.side, self.other].map(|side| root_at(side, &path));
            Arc::new(build_script::options(own, other))
        })
    }
}

fn root_at<'s>(side: &'s Side<'s>, path: &str) -> Option<Definition<'s>> {
    side.definition(Node::file(side.graph.sources.find(path)?))
}
