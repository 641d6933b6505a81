//! Functions: how calls bind, and the types of their parameters and results.

use canontra_ir::Marks;
use canontra_lang_python::kinds::bits::parameter::{
    KEYWORD_ONLY, ORDINARY, POSITIONAL_ONLY, VAR_KEYWORD, VAR_POSITIONAL,
};
use canontra_lang_python::kinds::*;
use foldhash::HashMap;

use super::subtyping::{Types, Variance};
use super::{MOST_DEPTH, Variable, has_decorator, last_name};
use crate::compat::side::Definition;
use crate::compat::types::Type;
use crate::compat::{Check, badness};
use crate::kinds;

/// The special methods whose callers may name their arguments.
const TAKE_KEYWORDS: [&str; 7] = ["init", "new", "call", "init_subclass", "prepare", "array", "dlpack"];
const MANAGERS: [&str; 2] = ["contextmanager", "asynccontextmanager"];

#[derive(Clone, Copy)]
pub(super) struct Parameter<'s> {
    pub name: &'s str,
    /// How it is passed: one of `bits::parameter`.
    pub mode: u32,
    pub default: Option<Definition<'s>>,
    pub annotation: Option<Definition<'s>>,
    pub at: Definition<'s>,
}

impl Parameter<'_> {
    fn by_position(&self) -> bool {
        matches!(self.mode, ORDINARY | POSITIONAL_ONLY)
    }

    fn by_name(&self) -> bool {
        matches!(self.mode, ORDINARY | KEYWORD_ONLY)
    }

    pub fn is_variadic(&self) -> bool {
        matches!(self.mode, VAR_POSITIONAL | VAR_KEYWORD)
    }

    /// Its name with its stars, for a message.
    fn label(&self) -> String {
        let stars = ["", "", "", "*", "**"][self.mode as usize];
        format!("`{stars}{}`", self.name)
    }
}

/// What holds a function's parameters.
fn scope(function: Definition<'_>) -> Definition<'_> {
    function.child(FUNCTION_SCOPE).unwrap_or(function)
}

pub(super) fn returns(function: Definition<'_>) -> Option<Definition<'_>> {
    scope(function).child(RETURNS)?.children().next()
}

/// The parameters that a caller supplies, so not `self` or `cls`.
pub(super) fn parameters<'s>(function: Definition<'s>) -> Vec<Parameter<'s>> {
    // The interpreter passes a special method's arguments by position.
    let special = function.text().strip_prefix("__").and_then(|name| name.strip_suffix("__"));
    let is_operator = special.is_some_and(|name| !TAKE_KEYWORDS.contains(&name));
    let read = |at: Definition<'s>| {
        let name = at.child(PARAMETER_NAME).filter(|name| !name.tree().has(name.node, Marks::RECEIVER))?;
        let inner = |kind| at.child(kind).and_then(|wrapper: Definition<'s>| wrapper.children().next());
        Some(Parameter {
            name: name.text(),
            mode: if at.bits() == ORDINARY && is_operator { POSITIONAL_ONLY } else { at.bits() },
            default: inner(DEFAULT),
            annotation: inner(ANNOTATION),
            at,
        })
    };
    scope(function).children().filter(|child| child.kind() == PARAMETER).filter_map(read).collect()
}

/// Compares the implementations, and finds a new overload for each old one.
pub(super) fn compare_all<'s>(check: &mut Check, types: &Types<'s>, olds: &[Definition<'s>], news: &[Definition<'s>]) {
    let split =
        |all: &[Definition<'s>]| -> (Vec<_>, Vec<_>) { all.iter().partition(|&&one| has_decorator(one, "overload")) };
    let ((old_overloads, old_plain), (new_overloads, new_plain)) = (split(olds), split(news));
    if let Some((&old, &new)) = old_plain.last().zip(new_plain.last()) {
        let mut found = check.trial(|check| compare(check, types, old, new));
        // Overloads that split a signature serve its calls together, as the implementation shows.
        if old_overloads.is_empty() && (new_overloads.is_empty() || badness(&found).0 == 0) {
            return check.findings.extend(found);
        }
        // Calls bind to the implementation, and have the overloads' types.
        let typed = [&kinds::PARAMETER_TYPE_CHANGED, &kinds::RETURN_TYPE_CHANGED];
        found.retain(|finding| !typed.contains(&finding.change.kind));
        check.findings.extend(found);
    }
    let [olds, news] = [(old_overloads, old_plain), (new_overloads, new_plain)]
        .map(|(overloads, plain)| if overloads.is_empty() { plain } else { overloads });
    for &old in &olds {
        let trials = news.iter().map(|&new| check.trial(|check| compare(check, types, old, new)));
        let closest = trials.min_by_key(|found| badness(found));
        check.findings.extend(closest.unwrap_or_default());
    }
    if news.len() > olds.len() {
        check.report(&kinds::WIDENED, &news[0], "has more overloads");
    }
}

fn compare<'s>(check: &mut Check, types: &Types<'s>, old: Definition<'s>, new: Definition<'s>) {
    modifiers(check, old, new);
    compare_parameters(check, types, &parameters(old), &parameters(new), new);
    if let Some((before, after)) = returns(old).zip(returns(new)) {
        // Callers get a manager of what the generator yields, and never the generator.
        let yielded = |function, written: Definition<'s>| {
            let is_manager = MANAGERS.iter().any(|name| has_decorator(function, name));
            let index = written.children().last().filter(|_| is_manager && written.kind() == SUBSCRIPT)?;
            if index.kind() == TUPLE { index.children().next() } else { Some(index) }
        };
        let (before, after) = yielded(old, before).zip(yielded(new, after)).unwrap_or((before, after));
        types.compare(check, &kinds::RETURN_TYPE_CHANGED, "returns", Variance::Covariant, before, after);
    }
}

/// Whether one function is an asynchronous generator, and the other is a plain one that returns the like.
fn both_give_streams(old: Definition, new: Definition) -> bool {
    [old, new].into_iter().all(|function| match function.bits() & bits::ASYNC {
        0 => returns(function).is_some_and(|written| {
            let spelled = written.children().last().filter(|_| written.kind() == QUOTED_TYPE).unwrap_or(written);
            matches!(last_name(spelled), "AsyncIterator" | "AsyncIterable" | "AsyncGenerator")
        }),
        _ => function.subtree().any(|part| part.kind() == YIELD),
    })
}

fn modifiers(check: &mut Check, old: Definition, new: Definition) {
    let mut compare = |[was, is]: [bool; 2], gained: (bool, &str), lost: (bool, &str)| {
        let (breaks, message) = if is { gained } else { lost };
        if was != is {
            check.report(if breaks { &kinds::MODIFIER_CHANGED } else { &kinds::WIDENED }, &new, message);
        }
    };
    let has = |names: &[&str]| [old, new].map(|side| names.iter().any(|name| has_decorator(side, name)));
    compare(
        [old, new].map(|side| side.bits() & bits::ASYNC != 0 && !both_give_streams(old, new)),
        (true, "is now `async`"),
        (true, "is no longer `async`"),
    );
    compare(
        has(&["staticmethod", "classmethod"]),
        (false, "can now be called on the class"),
        (true, "now needs an instance"),
    );
    compare(has(&["abstractmethod"]), (true, "is now abstract"), (false, "is no longer abstract"));
    compare(has(&["final"]), (true, "can no longer be overridden"), (false, "can now be overridden"));
    compare(has(&MANAGERS), (true, "now gives a context manager"), (true, "no longer gives a context manager"));
}

/// Each old parameter must still be passable in each way that it was. `at` is where the new ones stand.
pub(super) fn compare_parameters<'s>(
    check: &mut Check,
    types: &Types<'s>,
    olds: &[Parameter<'s>],
    news: &[Parameter<'s>],
    at: Definition<'s>,
) {
    let has = |list: &[Parameter], mode: u32| list.iter().any(|parameter| parameter.mode == mode);
    let mut is_matched = vec![false; news.len()];
    let [old_places, new_places] = [olds, news].map(|list| {
        let named = list.iter().zip(0..).filter(|(parameter, _)| !parameter.is_variadic());
        named.map(|(parameter, place)| (parameter.name, place)).collect::<HashMap<&str, usize>>()
    });
    for (place, old) in olds.iter().enumerate() {
        let by_name = new_places.get(old.name).copied();
        let is_spare = |new: &Parameter| old.mode == POSITIONAL_ONLY || !old_places.contains_key(new.name);
        let by_place =
            news.get(place).filter(|new| old.by_position() && new.by_position() && is_spare(new)).map(|_| place);
        let found = match old.mode {
            VAR_POSITIONAL | VAR_KEYWORD => news.iter().position(|new| new.mode == old.mode),
            _ => by_name.or(by_place),
        };
        let Some(found) = found else {
            let is_absorbed = !old.is_variadic()
                && (!old.by_name() || has(news, VAR_KEYWORD))
                && (!old.by_position()
                    || (has(news, VAR_POSITIONAL) && news.iter().filter(|new| new.by_position()).count() <= place));
            if !is_absorbed {
                check.report(&kinds::PARAMETER_REMOVED, &at, format!("no longer takes {}", old.label()));
            }
            continue;
        };
        is_matched[found] = true;
        parameter(check, types, old, &news[found], place == found);
    }
    for (new, _) in news.iter().zip(is_matched).filter(|(_, is_matched)| !is_matched) {
        if new.default.is_none() && !new.is_variadic() {
            check.report(&kinds::PARAMETER_ADDED, &new.at, format!("now requires `{}`", new.name));
        } else if new.by_position() && has(olds, VAR_POSITIONAL) && !has(olds, VAR_KEYWORD) {
            check.report(
                &kinds::PARAMETER_MOVED,
                &new.at,
                format!("takes `{}` from what went to its `*` parameter", new.name),
            );
        } else {
            check.report(&kinds::OPTIONAL_PARAMETER_ADDED, &new.at, format!("now also takes {}", new.label()));
        }
    }
}

fn parameter<'s>(check: &mut Check, types: &Types<'s>, old: &Parameter<'s>, new: &Parameter<'s>, keeps_place: bool) {
    let (name, at) = (old.name, &new.at);
    if old.by_name() && old.name != new.name {
        check.report(&kinds::PARAMETER_RENAMED, at, format!("has `{}` in the place of `{name}`", new.name));
    } else if old.by_name() && !new.by_name() {
        check.report(&kinds::PARAMETER_RESTRICTED, at, format!("now takes `{name}` by position only"));
    } else if old.by_position() && !new.by_position() {
        check.report(&kinds::PARAMETER_RESTRICTED, at, format!("now takes `{name}` by keyword only"));
    } else if old.by_position() && !keeps_place {
        check.report(&kinds::PARAMETER_MOVED, at, format!("takes `{name}` in another position"));
    } else if old.mode != new.mode {
        check.report(&kinds::WIDENED, at, format!("now takes `{}` by position or by keyword", new.name));
    }
    match (old.default, new.default) {
        (Some(_), None) => check.report(&kinds::PARAMETER_RESTRICTED, at, format!("now requires `{name}`")),
        (None, Some(_)) => check.report(&kinds::WIDENED, at, format!("no longer requires `{name}`")),
        // A stub writes `...` for any default.
        (Some(was), Some(is)) if value(was, 0) != value(is, 0) && was.kind() != ELLIPSIS && is.kind() != ELLIPSIS => {
            check.report(
                &kinds::DEFAULT_CHANGED,
                at,
                format!("has for the default of `{name}` {}", is.in_place_of(&was)),
            );
        }
        _ => {}
    }
    if let Some((before, after)) = old.annotation.zip(new.annotation) {
        types.compare(
            check,
            &kinds::PARAMETER_TYPE_CHANGED,
            &format!("takes `{name}` as"),
            Variance::Contravariant,
            before,
            after,
        );
    }
}

/// An expression, with the names of the module's literal constants replaced by their values.
pub(super) fn value(expression: Definition, depth: usize) -> Type {
    Type::read(expression, &|part| {
        let [constant] = part.resolve()[..] else { return None };
        // A release is bound to have another number.
        if constant.text().starts_with("__version") {
            return None;
        }
        let written = Variable::of(constant)?.value.filter(|written| written.kind() != CALL && depth < MOST_DEPTH)?;
        Some(value(written, depth + MOST_DEPTH / 3))
    })
}
