//! What attributes say. One under a `cfg_attr` counts as there.

use std::collections::BTreeSet;

use canontra_lang_rust::kinds::*;

use super::conditions::Condition;
use crate::compat::Check;
use crate::compat::side::Definition;
use crate::kinds;

/// Reports the attributes that give clients a warning.
pub fn compare(check: &mut Check, old: Definition, new: Definition) {
    for name in ["deprecated", "must_use"].into_iter().filter(|name| has(new, name) && !has(old, name)) {
        check.report(&kinds::WARNING_ADDED, &new, format!("is now `#[{name}]`"));
    }
}

/// Reports what changes a function's symbol, or the processors that can run it.
pub fn compare_linking(check: &mut Check, old: Definition, new: Definition) {
    let symbol = |function: Definition| {
        let given =
            named(function, "export_name").find_map(|attribute| Some(attribute.subtree().last()?.text().to_owned()));
        given.or(has(function, "no_mangle").then(|| function.text().to_owned()))
    };
    if let Some(name) = symbol(old).filter(|name| symbol(new).as_ref() != Some(name)) {
        check.report(&kinds::MODIFIER_CHANGED, &new, format!("is no longer linked as `{name}`"));
    }
    let [before, after] = [old, new].map(|function| {
        let strings = named(function, "target_feature")
            .flat_map(|attribute| attribute.subtree())
            .filter(|token| token.kind() == STRING);
        strings.flat_map(|list| list.text().split(',').map(str::to_owned).collect::<Vec<_>>()).collect::<BTreeSet<_>>()
    });
    for feature in after.difference(&before) {
        check.report(&kinds::MODIFIER_CHANGED, &new, format!("now needs the target feature `{feature}`"));
    }
}

/// An item's attributes of one name.
pub fn named<'a>(item: Definition<'a>, name: &str) -> impl Iterator<Item = Definition<'a>> {
    // They stand before any variants or fields, each of which asks for them.
    let header = item.children().take_while(|part| !matches!(part.kind(), VARIANT | FIELD));
    let holders = header.filter(|part| matches!(part.kind(), ATTRIBUTE | CFG_ATTRIBUTE));
    holders.flat_map(|holder| holder.subtree()).filter(move |attribute| {
        let first = attribute.children().next().filter(|_| attribute.kind() == ATTRIBUTE).map(|word| word.text());
        first == Some(name) || (first == Some("unsafe") && attribute.subtree().any(|word| word.text() == name))
    })
}

/// When an attribute is on.
pub fn applies(attribute: Definition) -> Condition {
    Condition::all(attribute.outward().skip(1).take_while(|outer| outer.kind() == CFG_ATTRIBUTE).map(Condition::read))
}

/// What an item's own `cfg`s ask for.
pub fn condition(item: Definition) -> Condition {
    let tests = named(item, "cfg").filter_map(|cfg| Some((applies(cfg), Condition::read(cfg.child(GROUP)?))));
    Condition::all(tests.map(|(applies, test)| (!applies).or(test)))
}

pub fn has(item: Definition, name: &str) -> bool {
    named(item, name).next().is_some()
}

/// What stands between the commas in a group.
pub fn entries(group: Definition<'_>) -> Vec<Vec<Definition<'_>>> {
    let tokens: Vec<Definition> =
        group.children().filter(|token| !matches!(token.kind(), ATTRIBUTE | CFG_ATTRIBUTE)).collect();
    tokens.split(|&token| is_mark(token, ",")).filter(|entry| !entry.is_empty()).map(<[_]>::to_vec).collect()
}

/// The entries in the parentheses of an item's attributes of one name, as text.
pub fn listed(item: Definition, name: &str) -> BTreeSet<String> {
    named(item, name)
        .filter_map(|attribute| attribute.child(GROUP))
        .flat_map(entries)
        .map(|entry| spell(&entry))
        .collect()
}

/// Tokens as text, with no spaces.
pub fn spell(tokens: &[Definition]) -> String {
    let spelled = tokens.iter().map(|token| match token.kind() {
        GROUP => format!("({})", spell(&token.children().collect::<Vec<_>>())),
        PUNCTUATION => {
            token.bits().to_be_bytes()[1..].iter().filter(|&&byte| byte != 0).map(|&byte| char::from(byte)).collect()
        }
        STRING => format!("{:?}", token.text()),
        INTEGER => token.quote().replace('`', ""),
        _ => token.text().to_owned(),
    });
    spelled.collect()
}

pub fn is_mark(token: Definition, mark: &str) -> bool {
    token.kind() == PUNCTUATION && spell(&[token]) == mark
}

/// What is hidden because it is deprecated is still API.
pub fn is_hidden(item: Definition) -> bool {
    let is_doc_hidden = item.kind() != MODULE && listed(item, "doc").contains("hidden") && !has(item, "deprecated");
    is_doc_hidden || is_for_tests(item)
}

pub fn is_for_tests(item: Definition) -> bool {
    listed(item, "cfg").contains("test")
}

pub fn representation(item: Definition) -> BTreeSet<String> {
    let hints = listed(item, "repr").into_iter().filter(|hint| hint != "Rust");
    hints.map(|hint| if hint == "packed(1)" { "packed".to_owned() } else { hint }).collect()
}

/// The path of each trait that a type derives, and when it does.
pub fn derives(item: Definition) -> Vec<(String, Condition)> {
    let plain = item.children().filter(|part| part.kind() == DERIVE).flat_map(|list| list.children());
    let mut found: Vec<_> =
        plain.map(|path| (spell(&path.children().collect::<Vec<_>>()), Condition::always())).collect();
    for attribute in named(item, "derive") {
        let condition = applies(attribute);
        let paths =
            attribute.child(GROUP).into_iter().flat_map(entries).filter(|_| condition.overlaps(&Condition::always()));
        found.extend(paths.map(|path| (spell(&path), condition.clone())));
    }
    found
}
