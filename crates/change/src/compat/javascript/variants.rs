//! The names that one variant of a module loses and another keeps, as its builds for `import` and `require` may.

use std::collections::{BTreeMap, BTreeSet};

use canontra_graph::Export;

use crate::compat::side::Side;
use crate::compat::{Comparison, Finding};
use crate::{Change, kinds};

/// The names that each file of a module gives, by its path.
type Variants<'e> = BTreeMap<&'e str, BTreeSet<&'e str>>;

/// Only a file that gives the module in both versions is judged. Which clients get a new one is not known.
pub fn check_variants(comparison: &Comparison, before: &[Export], after: &[Export]) -> Vec<Finding> {
    let olds = by_module(comparison.old, before);
    let mut findings = Vec::new();
    for (module, news) in by_module(comparison.new, after) {
        for (&path, names) in &news {
            // A build that shows none of its old names has them in some form that is not read.
            let had = olds.get(module).and_then(|olds| olds.get(path)).filter(|had| !had.is_disjoint(names));
            let lost = had.into_iter().flat_map(|had| had.difference(names));
            for &name in lost.filter(|name| news.values().any(|other| other.contains(*name))) {
                let message = format!("can no longer be imported from `{module}` by the clients that get this file");
                let change = Change::new(name, &kinds::EXPORT_REMOVED, 1, message);
                findings.push(Finding { path: path.to_owned(), change });
            }
        }
    }
    findings
}

fn by_module<'e>(side: &'e Side, exports: &'e [Export]) -> BTreeMap<&'e str, Variants<'e>> {
    let mut modules: BTreeMap<&str, Variants> = BTreeMap::new();
    // What stands in parentheses is said of the module as a whole.
    for export in exports.iter().filter(|export| export.is_promised && !export.name.starts_with('(')) {
        let variants = modules.entry(&export.module).or_default();
        variants.entry(side.graph.sources.path(export.file)).or_default().insert(&export.name);
    }
    modules
}
