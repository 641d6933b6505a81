//! The Rust files that a change to another file may compile under other conditions, or not at all.

use canontra_graph::{FileId, Node};
use canontra_ir::Marks;
use canontra_lang_rust::kinds::*;
use foldhash::HashSet;

use crate::compat::side::{Definition, Side};

/// Those of one version, for a changed file of it.
pub(super) fn regated(side: &Side, other: &Side, file: FileId) -> Vec<FileId> {
    let sources = side.graph.sources;
    let twin = other.graph.sources.find(sources.path(file)).filter(|_| sources.language(file) == Some("rust"));
    let roots = twin.and_then(|twin| side.definition(Node::file(file)).zip(other.definition(Node::file(twin))));
    let Some((own, twin)) = roots else { return Vec::new() };
    let names: HashSet<Option<&str>> = gates(own).symmetric_difference(&gates(twin)).map(|&(name, _)| name).collect();
    if names.is_empty() {
        return Vec::new();
    }
    let is_gated = |&inner: &FileId| {
        names.contains(&None) || sources.path(inner).split(['/', '.']).any(|part| names.contains(&Some(part)))
    };
    let tops = side.graph.roots(file).iter().copied().chain([file]);
    tops.flat_map(|top| sources.under(sources.folder(top))).filter(is_gated).collect()
}

/// The source of all in a file that may declare a module or put a condition on one, with its name if that is plain.
fn gates<'s>(root: Definition<'s>) -> HashSet<(Option<&'s str>, &'s str)> {
    let spells = |item: Definition, word: &str| item.subtree().any(|part| part.text() == word);
    let gate = |item: Definition<'s>| {
        let is_inner_attribute =
            || item.tree().parent(item.node) == root.node && !item.tree().has(item.node, Marks::INTERNAL);
        let name = match item.kind() {
            MODULE if item.subtree().any(|part| part.kind() == MODULE_FILE) => Some(item.text()),
            MACRO_ITEM | MACRO_RULES if spells(item, "mod") => None,
            MACRO_RULES if spells(item, "cfg") => None,
            ATTRIBUTE | CFG_ATTRIBUTE if is_inner_attribute() => None,
            _ => return None,
        };
        Some((name, item.file.slice(item.tree().span(item.node))))
    };
    root.subtree().filter_map(gate).collect()
}
