//! Functions: how calls bind, and the types of their parameters and results.

use canontra_ir::{Flow, Marks, Node, Tree};
use canontra_lang_python::kinds::bits::parameter::{
    KEYWORD_ONLY, ORDINARY, POSITIONAL_ONLY, VAR_KEYWORD, VAR_POSITIONAL,
};
use canontra_lang_python::kinds::*;
use foldhash::HashMap;

use super::subtyping::{Types, Variance};
use super::{Variable, decorators, has_decorator, is_stub, last_name, meanings, subscripts};
use crate::compat::Check;
use crate::compat::side::Definition;
use crate::compat::types::Type;
use crate::kinds;

/// Constants that name others are followed this far, which also ends a cycle.
const MOST_DEPTH: usize = 3;

/// The special methods whose callers may name their arguments.
const TAKE_KEYWORDS: [&str; 7] = ["init", "new", "call", "init_subclass", "prepare", "array", "dlpack"];
const MANAGERS: [&str; 2] = ["contextmanager", "asynccontextmanager"];

#[derive(Clone, Copy)]
pub(super) struct Parameter<'s> {
    pub name: &'s str,
    /// How it is passed: one of `bits::parameter`.
    pub mode: u32,
    /// It is `at` for a key that may be left out, and then has no value.
    pub default: Option<Definition<'s>>,
    pub annotation: Option<Definition<'s>>,
    pub at: Definition<'s>,
}

impl Parameter<'_> {
    pub fn by_position(&self) -> bool {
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
        // Its text is mangled in a class. Two underscores are the older way to write `/`.
        let name = name.file.slice(name.tree().span(name.node));
        let is_nameless = is_operator || (name.starts_with("__") && !name.ends_with("__"));
        Some(Parameter {
            name,
            mode: if at.bits() == ORDINARY && is_nameless { POSITIONAL_ONLY } else { at.bits() },
            default: inner(DEFAULT),
            annotation: inner(ANNOTATION),
            at,
        })
    };
    scope(function).children().filter(|child| child.kind() == PARAMETER).filter_map(read).collect()
}

/// Compares the calls of `old` that pass some of its parameters.
pub(super) fn compare<'s>(
    check: &mut Check,
    types: &Types<'s>,
    (old, olds): (Definition<'s>, &[Parameter<'s>]),
    new: Definition<'s>,
) {
    modifiers(check, old, new);
    let results = returns(old).zip(returns(new)).map(|(before, after)| {
        // Callers get a manager of what the generator yields, and never the generator.
        let yielded = |function, written| subscripts(written).first().copied().filter(|_| is_manager(function));
        yielded(old, before).zip(yielded(new, after)).unwrap_or((before, after))
    });
    compare_parameters(check, types, olds, &parameters(new), new, results);
}

fn is_manager(function: Definition) -> bool {
    MANAGERS.iter().any(|name| has_decorator(function, name))
}

/// The nodes of a function, less those of the functions inside it.
fn own_nodes(tree: &Tree, function: Node) -> impl Iterator<Item = Node> {
    let next = move |&node: &Node| {
        let is_inner = node != function && tree.role(node).flow == Flow::Function;
        Some(if is_inner { tree.end(node) } else { node.next() }).filter(|&next| next < tree.end(function))
    };
    std::iter::successors(Some(function), next)
}

pub(super) fn yields(tree: &Tree, function: Node) -> bool {
    own_nodes(tree, function).any(|node| matches!(tree.kind(node), YIELD | YIELD_FROM))
}

fn is_generator(function: Definition) -> bool {
    yields(function.tree(), function.node)
}

/// Whether a function that is no generator is seen to give no iterator either.
fn gives_no_iterator(function: Definition) -> bool {
    let own = own_nodes(function.tree(), function.node).map(|node| function.at(node));
    let mut values = own.filter(|part| part.kind() == RETURN).filter_map(|statement| statement.children().next());
    function.bits() & bits::ASYNC != 0
        || values.any(|value| match value.kind() {
            CALL => matches!(last_name(value), "list" | "sorted" | "tuple"),
            kind => kind != GENERATOR,
        })
}

/// Whether one function is an asynchronous generator, and the other is a plain one that returns the like.
fn both_give_streams(old: Definition, new: Definition) -> bool {
    [old, new].into_iter().all(|function| match function.bits() & bits::ASYNC {
        0 => returns(function)
            .is_some_and(|it| matches!(last_name(it), "AsyncIterator" | "AsyncIterable" | "AsyncGenerator")),
        _ => is_generator(function),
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
    // A written result says it better, and a decorator may drive the generator itself.
    let is_async = old.bits() & new.bits() & bits::ASYNC != 0;
    let is_plain = |side| decorators(side).all(|it| matches!(last_name(it), "staticmethod" | "classmethod"));
    let is_untyped = is_async || returns(old).zip(returns(new)).is_none();
    if is_untyped && is_plain(old) && is_plain(new) && !is_stub(old) && !is_stub(new) {
        match [old, new].map(is_generator) {
            [false, true] if gives_no_iterator(old) => {
                check.report(&kinds::MODIFIER_CHANGED, &new, "is now a generator")
            }
            [true, false] if is_async => check.report(&kinds::MODIFIER_CHANGED, &new, "is no longer a generator"),
            _ => {}
        }
    }
}

/// Each old parameter must still be passable in each way that it was. `at` is where the new ones stand.
/// The written results are compared too, as they share type variables with the parameters.
pub(super) fn compare_parameters<'s>(
    check: &mut Check,
    types: &Types<'s>,
    olds: &[Parameter<'s>],
    news: &[Parameter<'s>],
    at: Definition<'s>,
    results: Option<(Definition<'s>, Definition<'s>)>,
) {
    let heirs = heirs(olds, news);
    let annotations = olds.iter().zip(&heirs).filter_map(|(old, &heir)| old.annotation.zip(news[heir?].annotation));
    let (types, is_more_general) = &types.solving(annotations.chain(results));
    if *is_more_general {
        check.report(&kinds::WIDENED, &at, "is now generic over more types");
    }
    if let Some((before, after)) = results {
        types.compare(check, &kinds::RETURN_TYPE_CHANGED, "returns", Variance::Covariant, before, after);
    }
    let has = |list: &[Parameter], mode: u32| list.iter().any(|parameter| parameter.mode == mode);
    let mut is_matched = vec![false; news.len()];
    for (place, (old, found)) in olds.iter().zip(heirs).enumerate() {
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

/// For each old parameter, the place of the new one that takes its arguments.
fn heirs(olds: &[Parameter], news: &[Parameter]) -> Vec<Option<usize>> {
    let [old_places, new_places] = [olds, news].map(|list| {
        let named = list.iter().zip(0..).filter(|(parameter, _)| !parameter.is_variadic());
        named.map(|(parameter, place)| (parameter.name, place)).collect::<HashMap<&str, usize>>()
    });
    let heir = |(place, old): (usize, &Parameter)| {
        if old.is_variadic() {
            return news.iter().position(|new| new.mode == old.mode);
        }
        let is_spare = |new: &Parameter| old.mode == POSITIONAL_ONLY || !old_places.contains_key(new.name);
        let is_in_place = news.get(place).is_some_and(|new| old.by_position() && new.by_position() && is_spare(new));
        new_places.get(old.name).copied().or(is_in_place.then_some(place))
    };
    olds.iter().enumerate().map(heir).collect()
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
        (None, Some(is)) if is.node == at.node => {
            check.report(&kinds::TYPE_CHANGED, at, format!("may now lack `{name}`, which its readers count on"))
        }
        (Some(_), Some(is)) if is.node == at.node => {}
        (None, Some(_)) => check.report(&kinds::WIDENED, at, format!("no longer requires `{name}`")),
        // A stub writes `...` for any default.
        (Some(was), Some(is)) if !types.is_same_value(was, is) && was.kind() != ELLIPSIS && is.kind() != ELLIPSIS => {
            check.report(&kinds::DEFAULT_CHANGED, at, format!("gives `{name}` the default {}", is.in_place_of(&was)));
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

/// An expression, with the names of constants replaced by their values.
pub(super) fn value(expression: Definition, depth: usize) -> Type {
    Type::read(expression, &|part| {
        let [constant] = meanings(part)[..] else { return None };
        // A release is bound to have another number.
        if constant.text().starts_with("__version") {
            return None;
        }
        let written = Variable::of(constant)?.value.filter(|_| depth < MOST_DEPTH)?;
        // Each sentinel is a value of its own, so a public one goes by its name. So does a member of an enum.
        let is_sentinel = written.kind() == CALL && (written.children().count() == 1 || constant.kind() == FIELD);
        if is_sentinel && !constant.text().starts_with('_') {
            return None;
        }
        Some(value(written, depth + 1))
    })
}
