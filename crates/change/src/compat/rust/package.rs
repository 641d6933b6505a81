//! What a library promises as a whole: its features, and that it builds without `std`.

use std::collections::BTreeMap;

use canontra_graph::{Export, Node};
use canontra_lang_rust::kinds::*;
use foldhash::HashSet;

use super::attributes;
use super::conditions::Condition;
use crate::compat::side::Definition;
use crate::compat::{Comparison, Finding};
use crate::{Change, Level, kinds};

/// A feature is exported by a manifest, and is not imported.
pub fn reword_feature(Finding { path, change }: &mut Finding) {
    if path.ends_with("Cargo.toml") {
        let tense = if change.kind.level == Level::Breaking { "no longer" } else { "now" };
        let what = if change.symbol.starts_with("default.") { "on by default" } else { "a feature" };
        change.message = format!("is {tense} {what}");
    }
}

/// The features that both versions have, and that no longer turn on another which both have, and which
/// the code tests for. Otherwise that only gives the crate a dependency.
pub fn untied_features(comparison: &Comparison, before: &[Export], after: &[Export]) -> Vec<Finding> {
    let now: HashSet<(&str, &str)> = after.iter().map(|export| (&*export.module, &*export.name)).collect();
    let finding = |export: &Export| {
        let (feature, enabled) = export.name.split_once(" enables ")?;
        let is_tested = || {
            let (sources, quoted) = (comparison.old.graph.sources, format!("{enabled:?}"));
            let files =
                sources.under(sources.folder(export.file)).filter(|&file| sources.language(file) == Some("rust"));
            files.filter_map(|file| sources.bytes(file)).any(|bytes| String::from_utf8_lossy(&bytes).contains(&quoted))
        };
        let [feature, other] = [feature, enabled].map(|name| format!("features.{name}"));
        let has = |name: &str| now.contains(&(&*export.module, name));
        (has(&feature) && has(&other) && !has(&export.name) && is_tested()).then(|| Finding {
            path: comparison.old.graph.sources.path(export.file).to_owned(),
            change: Change::new(&feature, &kinds::CAPABILITY_LOST, 1, format!("no longer turns on `{enabled}`")),
        })
    };
    before.iter().filter_map(finding).collect()
}

/// The libraries that could be built without `std`, and no longer can.
pub fn needing_std(comparison: &Comparison, before: &[Export], after: &[Export]) -> Vec<Finding> {
    let [olds, news] = [(comparison.old, before), (comparison.new, after)].map(|(side, exports)| {
        let is_root =
            |export: &&Export| !export.module.contains(':') && side.graph.roots(export.file).contains(&export.file);
        let roots: BTreeMap<_, _> =
            exports.iter().filter(is_root).map(|export| (&export.module, export.file)).collect();
        roots
            .into_iter()
            .filter_map(|(name, file)| Some((name, side.definition(Node::file(file))?)))
            .collect::<BTreeMap<_, _>>()
    });
    let finding = |(name, old): (&String, Definition)| {
        let new = *news.get(name).filter(|&&new| can_do_without_std(old) && !can_do_without_std(new))?;
        let change = Change::new(name, &kinds::CAPABILITY_LOST, 1, "now needs `std`, and could be built without it");
        Some(Finding { path: new.path().to_owned(), change })
    };
    olds.into_iter().filter_map(finding).collect()
}

fn can_do_without_std(root: Definition) -> bool {
    let links_std = |item: &Definition| {
        item.kind() == USE && item.file.slice(item.tree().span(item.node)).contains("extern crate std")
    };
    let linked = Condition::any(root.children().filter(links_std).map(attributes::condition));
    Condition::any(attributes::named(root, "no_std").map(attributes::applies)).overlaps(&!linked)
}
