//! Which symbols were added, removed, renamed, moved or changed, across all the files of a diff.

mod lines;
mod matching;
mod reasons;
mod view;

use canontra_engine::{Item, Tier};
use canontra_graph::layout::is_test_file;
use canontra_identity::SymbolTiers;
use rayon::prelude::*;

use crate::compat::shows_change;
use crate::{Change, kinds};
use matching::{At, Matching, NEW, OLD};
use view::Symbol;
pub(crate) use view::View;

/// The changes of each file, and whether any may be seen from another file.
pub(crate) struct Changes {
    pub by_file: Vec<Vec<Change>>,
    pub touch_signatures: bool,
}

/// `views` has the old and the new version of each file, where there is one to look into.
pub(crate) fn compare(views: &[[Option<View>; 2]]) -> Changes {
    let matching = Matching::of(views);
    let of_file = |file: usize| {
        let (mut changes, mut touch_signatures) = (Vec::new(), false);
        for at in matching.symbols(file, OLD).filter(|&at| matching.partner(at).is_none()) {
            touch_signatures = true;
            changes.extend(gone_or_new(&matching, at));
        }
        for new in matching.symbols(file, NEW) {
            let old = matching.partner(new);
            let signature = |at: At| (at.file, &matching.symbol(at).name, matching.symbol(at).tiers.declaration);
            touch_signatures |= old.map_or_else(
                || !is_new_helper(&views[file], matching.symbol(new)),
                |old| signature(old) != signature(new),
            );
            let symbol = matching.symbol(new);
            let change = old.map_or_else(|| gone_or_new(&matching, new), |old| kept(&matching, old, new));
            // A variable may be a default or a length, and a type's private fields decide what it can do.
            // In Rust a macro's input may be items, and in Go a build constraint decides who gets them.
            let (path, code) = (&matching.view(new).path, |at: At| (&matching.view(at).file, matching.symbol(at).node));
            let is_shown = !matches!(symbol.item, Item::Function | Item::Method)
                && (symbol.item != Item::Module || path.ends_with(".rs") || path.ends_with(".go"));
            touch_signatures |=
                change.is_some() && old.and_then(|old| shows_change(path, [code(old), code(new)])).unwrap_or(is_shown);
            changes.extend(change);
        }
        // The tiers say that something differs, so the report must too.
        if changes.is_empty() && views[file].iter().all(Option::is_some) && !matching.has_departures(file) {
            changes.push(Change::new("", &kinds::CHANGED, 1, "changed in a way that no one line shows"));
        }
        (changes, touch_signatures)
    };
    let (by_file, touches): (_, Vec<bool>) = (0..views.len()).into_par_iter().map(of_file).unzip();
    Changes { by_file, touch_signatures: touches.contains(&true) }
}

/// Whether a new symbol is a private function that no old name can have come to mean, and that hides no public name.
fn is_new_helper([old, new]: &[Option<View>; 2], symbol: &Symbol) -> bool {
    let is_unspelled = |view: &View| view.tree().texts.find(symbol.own_name().as_bytes()).is_none();
    (symbol.item, symbol.public, symbol.parent) == (Item::Function, false, 0)
        && old.as_ref().is_some_and(is_unspelled)
        && !new.as_ref().is_some_and(|view| view.has_public_glob)
}

/// The members of a class go with it, and a module or block only groups its own.
fn gone_or_new(matching: &Matching, at: At) -> Option<Change> {
    let (symbol, parent) = (matching.symbol(at), matching.parent(at)?);
    let is_covered = matching.partner(parent).is_none() && !matching.symbol(parent).item.is_group();
    let is_test = at.side == OLD
        && matches!(symbol.item, Item::Function | Item::Method | Item::Class)
        && is_test_symbol(&matching.view(at).path, &symbol.name);
    if is_covered || (symbol.item.is_group() && symbol.has_members) {
        return None;
    }
    let (kind, message) = match at.side {
        _ if is_test => (&kinds::TEST_REMOVED, "is a test that was removed"),
        OLD => (&kinds::REMOVED, "was removed"),
        _ => (&kinds::ADDED, "was added"),
    };
    Some(Change { is_old_line: at.side == OLD, ..Change::new(&symbol.name, kind, symbol.line, message) })
}

fn kept(matching: &Matching, old: At, new: At) -> Option<Change> {
    let (before, after) = (matching.symbol(old), matching.symbol(new));
    let follows_parent = matching.parent(old).and_then(|parent| matching.partner(parent)) == matching.parent(new);
    let is_moved = !follows_parent && (old.file != new.file || before.name != after.name);
    let is_renamed = before.own_name() != after.own_name();
    let renamed_with_parent = before.name != after.name && follows_parent;
    let difference = match before.digest == after.digest || is_renamed || renamed_with_parent {
        true => lines::Difference::default(),
        false => lines::compare(matching, old, new),
    };
    let origin = match old.file == new.file {
        true => format!("`{}`", before.name),
        false if is_renamed => format!("`{}` in `{}`", before.name, matching.view(old).path),
        false => format!("`{}`", matching.view(old).path),
    };
    let (kind, message) = match (is_renamed, is_moved, difference.is_empty()) {
        (true, ..) => (&kinds::RENAMED, format!("was renamed from {origin}")),
        (_, true, true) => (&kinds::MOVED, format!("was moved from {origin}")),
        (_, true, false) => (&kinds::MOVED, format!("was moved from {origin}, and changed")),
        (_, false, false) => (&kinds::CHANGED, "changed".to_owned()),
        (_, false, true) => return None,
    };
    let (old_view, new_view) = (matching.view(old), matching.view(new));
    let (old_lines, new_lines) = (old_view.lines(&difference.old), new_view.lines(&difference.new));
    let line = new_lines.first().map_or(after.line, |first| first.line);
    let tiers = moved_tiers(&before.tiers, &after.tiers, [before.public, after.public]);
    Some(Change {
        reason: reasons::explain(old_view, new_view, &difference),
        tiers: if difference.is_empty() { Vec::new() } else { tiers },
        old_lines,
        new_lines,
        ..Change::new(&after.name, kind, line, message)
    })
}

fn moved_tiers(old: &SymbolTiers, new: &SymbolTiers, public: [bool; 2]) -> Vec<Tier> {
    let shows = |differs: bool| public[0] != public[1] || (public[0] && differs);
    let moved = [
        (Tier::Structure, true),
        (Tier::Declarations, shows(old.declaration != new.declaration)),
        (Tier::Dependencies, old.imports != new.imports),
        (Tier::CallGraph, old.calls != new.calls),
        (Tier::ControlFlow, old.control != new.control),
        (Tier::DataFlow, old.data != new.data),
        (Tier::TypeContract, shows(old.contract != new.contract)),
    ];
    moved.into_iter().filter_map(|(tier, moved)| moved.then_some(tier)).collect()
}

/// Whether a function or method is a test, going by its qualified name and its file.
fn is_test_symbol(path: &str, name: &str) -> bool {
    let own = name.rsplit('.').next().unwrap_or(name);
    match path.to_ascii_lowercase().ends_with(".rs") {
        true => is_test_file(path) || name.split('.').any(|part| part == "tests" || part == "test"),
        false => is_test_file(path) && ["test", "Test", "Example", "Fuzz"].iter().any(|prefix| own.starts_with(prefix)),
    }
}
