//! Functions with several definitions: overloads, and alternatives under conditions.

use canontra_lang_python::kinds::bits::parameter::{KEYWORD_ONLY, ORDINARY};
use canontra_lang_python::kinds::*;

use super::has_decorator;
use super::signatures::{self, Parameter, parameters};
use super::subtyping::Types;
use crate::compat::side::Definition;
use crate::compat::{Check, Finding, badness};
use crate::{Level, kinds};

/// Compares the implementations, and finds new overloads for the calls of each old one.
pub(super) fn compare<'s>(check: &mut Check, types: &Types<'s>, olds: &[Definition<'s>], news: &[Definition<'s>]) {
    let [(old_overloads, old_plain), (new_overloads, new_plain)]: [(Vec<_>, Vec<_>); 2] =
        [olds, news].map(|all| all.iter().partition(|&&one| has_decorator(one, "overload")));
    // Alternatives are taken to stand under the same conditions, if there are as many as before.
    let count = if old_plain.len() == new_plain.len() { old_plain.len() } else { 1 };
    let implementations = old_plain.iter().rev().zip(new_plain.iter().rev()).take(count);
    let mut found = check.trial(|check| {
        implementations.for_each(|(&old, &new)| signatures::compare(check, types, (old, &parameters(old)), new))
    });
    // Overloads that split a signature serve its calls together, as the implementation shows.
    if old_overloads.is_empty() && (new_overloads.is_empty() || (!new_plain.is_empty() && badness(&found).0 == 0)) {
        return check.findings.extend(found);
    }
    // Calls bind to the implementation, and have the overloads' types.
    let typed = [&kinds::PARAMETER_TYPE_CHANGED, &kinds::RETURN_TYPE_CHANGED];
    found.retain(|finding| !typed.contains(&finding.change.kind));
    let of_implementation: Vec<String> = found.iter().map(|finding| finding.change.message.clone()).collect();
    check.findings.extend(found);
    let [olds, news] = [(old_overloads, old_plain), (new_overloads, new_plain)]
        .map(|(overloads, plain)| if overloads.is_empty() { plain } else { overloads });
    for &old in &olds {
        let mut found = serve(check, types, old, &news);
        found.retain(|finding| !of_implementation.contains(&finding.change.message));
        for Finding { change, .. } in found.iter_mut().filter(|it| it.change.kind.level == Level::Breaking) {
            if news.len() > 1 {
                change.message = format!("has no overload for some old calls: the closest {}", change.message);
            }
        }
        check.findings.extend(found);
    }
    if news.len() > olds.len() {
        check.report(&kinds::WIDENED, &news[0], "has more overloads");
    }
}

/// Compares an old signature with the overload that is closest to it, or each part of its calls with one.
fn serve<'s>(check: &Check, types: &Types<'s>, old: Definition<'s>, news: &[Definition<'s>]) -> Vec<Finding> {
    let closest = |olds: &[Parameter<'s>]| {
        let trials = news.iter().map(|&new| check.trial(|check| signatures::compare(check, types, (old, olds), new)));
        trials.min_by_key(|found| distance(found)).unwrap_or_default()
    };
    let olds = parameters(old);
    let whole = closest(&olds);
    if badness(&whole).0 == 0 || news.len() == 1 {
        return whole;
    }
    // Splitting a parameter cannot choose between overloads that all write it alike.
    let lists: Vec<_> = news.iter().map(|&new| parameters(new)).collect();
    let tells_apart = |&place: &usize| {
        let mut written = lists.iter().map(|list| {
            let at = list.get(place).filter(|new| new.name == olds[place].name).map(|new| new.at)?;
            Some((at.bits(), at.file.slice(at.tree().span(at.node))))
        });
        written.next().flatten().is_none_or(|first| written.any(|other| other != Some(first)))
    };
    let splits =
        (0..olds.len()).filter(tells_apart).flat_map(|place| [by_type(&olds, place), by_presence(&olds, place)]);
    let trials = splits.filter(|cases| cases.len() > 1).map(|cases| cases.iter().flat_map(|it| closest(it)).collect());
    trials.fold(whole, |best, found| std::cmp::min_by_key(best, found, |found| distance(found)))
}

/// An overload that takes the arguments is the one that a call would get, whatever it returns.
fn distance(found: &[Finding]) -> (usize, (usize, usize)) {
    let results = found.iter().filter(|finding| *finding.change.kind == kinds::RETURN_TYPE_CHANGED).count();
    (badness(found).0 - results, badness(found))
}

/// The calls for each member of a parameter's union.
fn by_type<'s>(all: &[Parameter<'s>], place: usize) -> Vec<Vec<Parameter<'s>>> {
    let (mut cases, mut pending) = (Vec::new(), Vec::from_iter(all[place].annotation));
    while let Some(part) = pending.pop() {
        match part.kind() {
            UNION | UNION_MEMBERS => pending.extend(part.children()),
            NAMED_UNION | QUOTED_TYPE => pending.extend(part.children().last()),
            _ => {
                let mut case = all.to_vec();
                case[place].annotation = Some(part);
                // Only the member that a default is can be left out.
                case[place].default.take_if(|default| default.kind() == NONE && part.kind() != NONE);
                cases.push(case);
            }
        }
    }
    let keeps_default = cases.iter().any(|case| case[place].default.is_some() == all[place].default.is_some());
    if keeps_default { cases } else { Vec::new() }
}

/// The calls that pass an optional parameter, and those that do not.
fn by_presence<'s>(all: &[Parameter<'s>], place: usize) -> Vec<Vec<Parameter<'s>>> {
    let (mut with, mut without) = (all.to_vec(), all.to_vec());
    if with[place].default.take().is_none() {
        return Vec::new();
    }
    without.remove(place);
    without[place..].iter_mut().filter(|later| later.mode == ORDINARY).for_each(|later| later.mode = KEYWORD_ONLY);
    vec![with, without]
}
