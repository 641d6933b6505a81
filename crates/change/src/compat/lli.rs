//! LLI: a host gives a program its inputs and weights, and reads its outputs, each by name and exact shape.

use std::collections::BTreeMap;

use canontra_lang_lli::Statement;
use canontra_lang_lli::kinds::{DECLARATION, INDEXED, KEY, NAME};

use super::Check;
use super::side::Definition;
use crate::kinds;

/// Constants are followed this far, which also ends a cycle.
const MOST_DEPTH: usize = 1000;

pub(super) fn compare(check: &mut Check, olds: &[Definition], news: &[Definition]) {
    let (olds, news) = (interface(olds), interface(news));
    for (&(class, name), old) in &olds {
        check.symbol = old.text().to_owned();
        match news.get(&(class, name)).map(|new| (new, shape(old), shape(new))) {
            // A tensor that no weight names is passed over.
            None if class == Statement::Weight => {}
            None => check.report(&kinds::MEMBER_REMOVED, old, format!("is no longer an {class}")),
            Some((_, Some(before), Some(after))) if before == after => {}
            Some((new, before, after)) => {
                let [before, after] = [before, after].map(|shape| shape.unwrap_or_else(|| "of no known shape".into()));
                check.report(&kinds::TYPE_CHANGED, new, format!("is {after}, and was {before}"));
            }
        }
    }
    for (&(class, name), new) in news.iter().filter(|(key, _)| !olds.contains_key(key)) {
        check.symbol = new.text().to_owned();
        match class {
            Statement::Output => check.report(&kinds::MEMBER_ADDED, new, "is a new output"),
            _ => check.report(&kinds::REQUIRED_MEMBER_ADDED, new, format!("needs a new {class}, `{name}`")),
        }
    }
}

/// The inputs, outputs and weights, by the names that a host knows them by.
fn interface<'s>(symbols: &[Definition<'s>]) -> BTreeMap<(Statement, &'s str), Definition<'s>> {
    let entry = |symbol: &Definition<'s>| {
        let class = Statement::from_number(symbol.bits()).filter(|_| symbol.kind() == DECLARATION)?;
        let is_seen = matches!(class, Statement::Input | Statement::Output | Statement::Weight);
        is_seen.then(|| ((class, symbol.child(KEY).unwrap_or(*symbol).text()), *symbol))
    };
    symbols.iter().filter_map(entry).collect()
}

/// A declaration's shape, with each constant and alias replaced by what it stands for.
fn shape(declaration: &Definition) -> Option<String> {
    let whole = follow(declaration.children().nth(1)?)?;
    if whole.kind() != INDEXED {
        return Some(whole.text().to_owned());
    }
    let words: Vec<_> = whole.children().map(|word| Some(follow(word)?.text())).collect::<Option<_>>()?;
    Some(format!("{}[{}]", words[0], words[1..].join(", ")))
}

fn follow(mut node: Definition) -> Option<Definition> {
    for _ in 0..MOST_DEPTH {
        match node.resolve().first().filter(|_| node.kind() == NAME) {
            Some(declaration) => node = declaration.children().nth(1)?,
            None => return Some(node),
        }
    }
    None
}
