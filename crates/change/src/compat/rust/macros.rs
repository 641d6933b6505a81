//! Exported macros, and what can be told of a call that cannot be expanded.

use std::collections::{BTreeMap, BTreeSet};

use canontra_ir::Marks;
use canontra_lang_rust::kinds::*;

use super::attributes::{self, is_mark, spell};
use super::conditions::Condition;
use super::inputs::{attribute_conditions, ends_item, input, range};
use super::presence;
use super::scope::Item;
use crate::compat::Check;
use crate::compat::side::Definition;
use crate::kinds;

pub fn is_procedural(function: Definition) -> bool {
    procedural_kind(function).is_some()
}

fn procedural_kind(function: Definition) -> Option<&'static str> {
    ["proc_macro", "proc_macro_attribute", "proc_macro_derive"].into_iter().find(|name| attributes::has(function, name))
}

/// A macro must keep each of its rules, and a derive its helper attributes. What it expands to may change.
pub fn compare(check: &mut Check, old: Definition, new: Definition) {
    if let [Some(was), Some(is)] = [old, new].map(procedural_kind)
        && was != is
    {
        return check.report(&kinds::KIND_CHANGED, &new, format!("was a `{was}`, and is now a `{is}`"));
    }
    let (before, after) = (forms(old), forms(new));
    match before.iter().find(|(_, was)| !after.iter().any(|(_, is)| keeps(is, was))) {
        Some((was, _)) => {
            check.report(&kinds::PARAMETER_RESTRICTED, &new, format!("cannot be shown to still accept {}", was.quote()))
        }
        None => {
            for (is, _) in after.iter().filter(|(_, is)| !before.iter().any(|(_, was)| was == is)) {
                check.report(&kinds::WIDENED, is, format!("now accepts {}", is.quote()));
            }
        }
    }
}

/// Whether a matcher takes all that another did: it may ask less of a fragment, and end in an optional part.
fn keeps(is: &[String], was: &[String]) -> bool {
    let Some((shared, added)) = is.split_at_checked(was.len()) else { return false };
    let is_as_wide = |(place, (is, was)): (usize, (&String, &String))| {
        let before: Vec<&str> = shared[place.saturating_sub(3)..place].iter().map(String::as_str).collect();
        match (&before[..], &**was, &**is) {
            (["$", "", ":"], "literal", "expr") | (["$", "", ":"], "ident", "expr" | "tt" | "path" | "ty") => true,
            ([.., ")"] | [.., ")", "," | ";"], "+", "*") => true,
            _ => is == was,
        }
    };
    let ends = added.iter().filter(|token| *token == ")").count();
    let is_optional = match added {
        [dollar, .., end, operator] => {
            dollar == "$" && added[1] == "(" && end == ")" && ends == 1 && matches!(&**operator, "?" | "*")
        }
        _ => added.is_empty(),
    };
    is_optional && shared.iter().zip(was).enumerate().all(is_as_wide)
}

/// What a macro accepts: its matchers without their variables' names, or its helper attributes.
fn forms(definition: Definition<'_>) -> Vec<(Definition<'_>, Vec<String>)> {
    let matchers = definition.children().filter_map(|rule| rule.child(MATCHER));
    // By custom, a rule that starts with `@` is for the macro's own use.
    let public = matchers.filter(|matcher| !matcher.children().next().is_some_and(|first| is_mark(first, "@")));
    let rules = public.map(|matcher| {
        let mut tokens = flatten(matcher.children());
        for place in (1..tokens.len()).rev() {
            if tokens[place - 1] == "$" && tokens[place] != "(" {
                tokens[place].clear();
            }
        }
        (matcher, tokens)
    });
    let lists =
        attributes::named(definition, "proc_macro_derive").filter_map(|derive| derive.child(GROUP)?.child(GROUP));
    let helpers = lists.flat_map(attributes::entries).map(|helper| (helper[0], vec![spell(&helper)]));
    rules.chain(helpers).collect()
}

/// Tokens as text, without documentation and the bodies of functions.
fn flatten<'a>(tokens: impl Iterator<Item = Definition<'a>>) -> Vec<String> {
    let shown = tokens.filter(|token| token.kind() != DOC && !token.tree().has(token.node, Marks::INTERNAL));
    let spelled = shown.flat_map(|token| match token.kind() {
        GROUP => {
            [vec![char::from(token.bits() as u8).to_string()], flatten(token.children()), vec![")".to_owned()]].concat()
        }
        _ => vec![spell(&[token])],
    });
    spelled.collect()
}

/// Compares the calls that declare a name, where their input does not read as items.
pub fn generated(check: &mut Check, was: &Item, is: &Item) {
    let (old, new) = (was.node, is.node);
    for member in expanded_members(old).difference(&expanded_members(new)) {
        check.report(&kinds::MEMBER_REMOVED, &new, format!("no longer gets `{member}` from `{}`", new.text()));
    }
    if old.file.text.get(range(old)) == new.file.text.get(range(new)) {
        return;
    }
    let name = check.symbol.rsplit('.').next().unwrap_or_default();
    let [mut before, mut after] = [old, new].map(|call| {
        let tokens: Vec<Definition> = input(call).into_iter().flat_map(|group| group.children()).collect();
        let names_it = |item: &&[Definition]| flatten(item.iter().copied()).iter().any(|token| token == name);
        tokens.split_inclusive(ends_item).filter(names_it).flatten().copied().collect::<Vec<_>>()
    });
    let is_flags = new.text() == "bitflags!";
    if is_flags {
        flags(check, &[(was, take_bodies(&mut before)), (is, take_bodies(&mut after))]);
    }
    let [before, after] = [before, after].map(|tokens| flatten(tokens.into_iter()));
    let mut rest = after.iter();
    if before == after {
        return;
    }
    if is_flags && before.iter().all(|token| rest.any(|other| other == token)) {
        check.report(&kinds::WIDENED, &new, "has more attributes or derives");
    } else {
        check.report(
            &kinds::TYPE_CHANGED,
            &new,
            format!("is made by `{}` from other input, which cannot be shown compatible", new.text()),
        );
    }
}

/// Takes out the tokens in braces.
fn take_bodies<'a>(tokens: &mut Vec<Definition<'a>>) -> Vec<Definition<'a>> {
    tokens.extract_if(.., |token| ends_item(token)).flat_map(|body| body.children()).collect()
}

/// Compares the `const NAME = value;` entries of `bitflags!`. A value is free to change.
fn flags(check: &mut Check, sides @ [(old, _), (new, _)]: &[(&Item, Vec<Definition>); 2]) {
    let [before, after] = sides.each_ref().map(|(call, tokens)| {
        let mut flags: BTreeMap<&str, (Definition, Condition)> = BTreeMap::new();
        for entry in tokens.split(|&token| is_mark(token, ";")) {
            let Some(&name) = entry.iter().skip_while(|token| token.text() != "const").nth(1) else { continue };
            let when = call.scope.api.spelled_out(Condition::all(attribute_conditions(entry)), name.symbol().file);
            let known = &mut flags.entry(name.text()).or_insert((name, Condition::never())).1;
            *known = known.clone().or(when);
        }
        flags.retain(|name, _| !matches!(*name, "" | "_"));
        flags
    });
    for (name, (was, when)) in &before {
        let check = &mut check.member(name);
        let when = when.clone().and(presence::of(old)).and(presence::of(new));
        match after.get(name) {
            Some((is, now)) => _ = presence::report_loss(check, old, &when, now, *is),
            None => check.report(&kinds::MEMBER_REMOVED, was, "is no longer a flag"),
        }
    }
    for (name, (is, _)) in after.iter().filter(|(name, _)| !before.contains_key(*name)) {
        check.member(name).report(&kinds::MEMBER_ADDED, is, "was added");
    }
}

/// The public methods and the impls of traits that the macros of the tree write for a call, as their bodies show.
fn expanded_members(call: Definition<'_>) -> BTreeSet<&str> {
    expanded_lines(call).filter_map(member_on).filter(|name| name.starts_with(char::is_alphabetic)).collect()
}

/// Whether those are all that a call writes: some, none named by an argument, and none by a further call.
fn is_all_shown(call: Definition) -> bool {
    let is_plain = |line: &str| match member_on(line) {
        Some(name) => name.starts_with(char::is_alphabetic),
        None => {
            !["impl", "unsafe impl", "pub ", "$"].iter().any(|start| line.starts_with(start))
                && (line.starts_with("macro_rules") || !line.contains('!'))
        }
    };
    !expanded_members(call).is_empty() && expanded_lines(call).all(is_plain)
}

/// Only some bodies parse, so they are read as text. Formatted code has each header on a line of its own.
fn expanded_lines(call: Definition<'_>) -> impl Iterator<Item = &str> {
    let used = call.side.graph.uses(call.symbol()).into_iter().filter_map(move |node| call.side.definition(node));
    let bodies = used.filter(|it| it.kind() == MACRO_RULES).filter_map(|rules| rules.file.text.get(range(rules)));
    bodies.flat_map(str::lines).map(str::trim_start)
}

/// The name of the public function, or of the trait of the impl, that a line starts.
fn member_on(line: &str) -> Option<&str> {
    let rest = if let Some(rest) = line.strip_prefix("pub ") {
        rest.split_once("fn ").filter(|(modifiers, _)| !modifiers.contains(':'))?.1
    } else {
        let header = line.trim_start_matches("unsafe ").strip_prefix("impl")?.split_once(" for ")?.0;
        let mut depth = 0;
        let is_outside = |&(_, c): &(usize, char)| {
            depth += i32::from(c == '<') - i32::from(c == '>');
            depth == 0 && matches!(c, ' ' | ':')
        };
        &header[header.char_indices().filter(is_outside).last()?.0 + 1..]
    };
    rest.split(['<', '(']).next()
}

/// A call such as `impl_display!(Meters)` may give a type anything, so one that goes may take anything. `written` are the
/// names of the new version's own methods and traits.
pub fn compare_attached<'a>(check: &mut Check, old: &Item<'a>, new: &Item<'a>, written: &[&str]) {
    let [before, after] = [old, new].map(opaque_calls);
    let is_argument = |call: &Definition| call.subtree().any(|token| token.text() == old.node.text());
    let is_among = |call: &Definition, others: &[Definition]| others.iter().any(|other| other.text() == call.text());
    let kept: BTreeSet<&str> =
        after.iter().flat_map(|&is| expanded_members(is)).chain(written.iter().copied()).collect();
    for was in before.iter().filter(|was| is_argument(was) && (is_among(was, &after) || is_all_shown(**was))) {
        for member in expanded_members(*was).difference(&kept) {
            check.report(&kinds::MEMBER_REMOVED, was, format!("no longer gets `{member}` from `{}`", was.text()));
        }
    }
    // Another macro may have taken its place.
    if after.iter().all(|is| is_among(is, &before)) {
        for was in before.iter().filter(|was| is_argument(was) && !is_among(was, &after) && !is_all_shown(**was)) {
            let message = format!("is no longer given to `{}`, whose impls cannot be shown to remain", was.text());
            check.report(&kinds::BASE_REMOVED, was, message);
        }
    }
}

/// Whether a macro's call for a type names a trait that none did, and so may have taken over its impl.
pub fn may_implement<'a>(old: &Item<'a>, new: &Item<'a>, implemented: &str) -> bool {
    let names_it =
        |owner| opaque_calls(owner).iter().flat_map(Definition::subtree).any(|token| token.text() == implemented);
    names_it(new) && !names_it(old)
}

/// The calls that may hold impls for a type, and whose input does not read as items.
fn opaque_calls<'a>(owner: &Item<'a>) -> Vec<Definition<'a>> {
    let is_opaque = |&call: &Definition<'a>| call.kind() == MACRO_ITEM && owner.scope.api.input(call).is_none();
    let is_built = |&call: &Definition| !call.outward().any(attributes::is_for_tests);
    let api = owner.scope.api;
    api.attached(owner.node)
        .into_iter()
        .filter_map(|node| api.side.definition(node))
        .filter(is_opaque)
        .filter(is_built)
        .collect()
}
