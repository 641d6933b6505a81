//! Python's rules: every call that worked must still bind the same way, and annotated types must still fit.

mod attributes;
mod class_rules;
mod classes;
mod enums;
mod fitting;
mod generics;
mod namesakes;
mod overloads;
mod private;
mod readings;
mod records;
mod shown;
mod signatures;
mod standard;
mod subtyping;
mod written;

use canontra_graph::links::{FILE as WHOLE_FILE, Meaning, Scope};
use canontra_ir::Api;
use canontra_lang_python::kinds::*;

use super::Check;
use super::side::Definition;
use crate::kinds;
pub(super) use private::{PrivateClasses, compare as compare_private, is_public_class};
pub(super) use shown::{INITIALIZERS, guarded_names, keeps_members, shows_change};
use subtyping::Types;

/// So many variables are followed to find what one stands for.
const MOST_ALIASES: usize = 64;

/// A stub is compared with a stub, and code with code, where both versions have them.
pub(super) fn compare(check: &mut Check, olds: &[Definition], news: &[Definition]) {
    let [was_bound, is_bound] = [olds, news].map(|all| all.iter().any(|&it| !is_stub(it) && !is_for_checkers(it)));
    if let (true, false, Some(new)) = (was_bound, is_bound, news.iter().find(|&&new| !is_stub(new)))
        && new.side.named_in([new.symbol().file], "__getattr__").is_empty()
    {
        check.report(&kinds::EXPORT_REMOVED, new, "is now defined only under `TYPE_CHECKING`");
    }
    let [olds, news] = [olds, news].map(|all| all.iter().flat_map(|&one| unaliased(one)).collect::<Vec<_>>());
    let types = Types::default();
    for stubs in [false, true] {
        let [before, after] =
            [&olds, &news].map(|all| all.iter().copied().filter(|&one| is_stub(one) == stubs).collect::<Vec<_>>());
        definitions(check, &types, &before, if after.is_empty() { &news } else { &after });
    }
    check.api.python.note(&types);
}

/// Whether a name is defined under `if TYPE_CHECKING:`, with no statement that may bind it when its module runs.
fn is_for_checkers(definition: Definition) -> bool {
    let links = definition.side.graph.sources.links(definition.symbol().file);
    let bindings = |name| links.meanings(Scope::Symbol(WHOLE_FILE), name);
    definition.outward().any(|outer| shown::is_guard(outer.tree(), outer.node))
        && bindings(definition.text()).all(|meaning| matches!(meaning, Meaning::Symbol(_)))
        && links.star_imports().next().is_none()
}

/// What `name = other` stands for, if that is a function or a class of the tree.
fn unaliased(definition: Definition<'_>) -> Vec<Definition<'_>> {
    let (mut targets, mut followed, mut pending) = (Vec::new(), Vec::new(), vec![definition]);
    while let Some(next) = pending.pop() {
        match Variable::of(next).map(|variable| variable.value) {
            None => targets.push(next),
            Some(Some(lambda)) if lambda.kind() == LAMBDA && next.kind() == VARIABLE => targets.push(lambda),
            Some(Some(value)) if followed.len() < MOST_ALIASES && !followed.contains(&(next.symbol(), next.node)) => {
                followed.push((next.symbol(), next.node));
                pending.extend(value.resolve().into_iter().rev());
            }
            Some(_) if next.node != definition.node || next.symbol() != definition.symbol() => targets.push(next),
            Some(_) => {}
        }
    }
    if targets.iter().any(|&target| Variable::of(target).is_none()) { targets } else { vec![definition] }
}

/// What a name is to those who use it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Nature {
    Function,
    Class,
    Attribute,
}

fn nature(definition: Definition) -> Nature {
    match definition.kind() {
        CLASS => Nature::Class,
        FUNCTION | METHOD | GENERIC_FUNCTION | GENERIC_METHOD | LAMBDA if !is_property(definition) => Nature::Function,
        _ => Nature::Attribute,
    }
}

/// Compares all the definitions of one name. Where they are alternatives, the last of a nature stands for it.
fn definitions<'s>(check: &mut Check, types: &Types<'s>, olds: &[Definition<'s>], news: &[Definition<'s>]) {
    let (Some(&old), Some(&last)) =
        (olds.iter().rfind(|&&old| nature(old) != Nature::Attribute).or(olds.last()), news.last())
    else {
        return;
    };
    let [olds, news] =
        [olds, news].map(|all| all.iter().copied().filter(|&one| nature(one) == nature(old)).collect::<Vec<_>>());
    match (nature(old), news.last()) {
        (Nature::Function, Some(_)) => overloads::compare(check, types, &olds, &news),
        (Nature::Class, Some(&new)) => class_rules::compare(check, types, old, new),
        (Nature::Attribute, Some(&new)) if let Some((was, is)) = same_wrapping(old, new) => {
            definitions(check, types, &[was], &[is])
        }
        (Nature::Attribute, Some(_)) => attributes::compare(check, types, &olds, &news),
        (Nature::Function | Nature::Class, None)
            if let Some(call) = value_of(last).filter(|it| it.kind() == CALL && !is_property(last)) =>
        {
            match wrapped(call).filter(|&inner| nature(inner) == nature(old)) {
                // Whether a function takes the `self` of a method cannot be told.
                Some(inner) if is_method(inner) != is_method(old) => {}
                Some(inner) => definitions(check, types, &olds, &[inner]),
                None => {
                    let message = format!("is {}, which cannot be shown to fit: it was {}", call.quote(), noun(old));
                    check.report(&kinds::KIND_CHANGED, &last, message)
                }
            }
        }
        // What a call gave is not known, and a name may stand for a function or a class from outside the tree.
        _ if is_computed(old) || is_computed(last) => {}
        _ => check.report(&kinds::KIND_CHANGED, &last, format!("is {}, and was {}", noun(last), noun(old))),
    }
}

fn noun(definition: Definition) -> &'static str {
    ["a function", "a class", "an attribute"][nature(definition) as usize]
}

fn is_stub(definition: Definition) -> bool {
    definition.path().ends_with('i')
}

/// Whether a method is one whose body declares attributes.
fn is_initializer(method: Definition) -> bool {
    is_method(method) && INITIALIZERS.contains(&method.text())
}

fn is_method(definition: Definition) -> bool {
    matches!(definition.kind(), METHOD | GENERIC_METHOD)
}

fn value_of(definition: Definition<'_>) -> Option<Definition<'_>> {
    Variable::of(definition)?.value
}

fn is_computed(definition: Definition) -> bool {
    !is_property(definition)
        && value_of(definition)
            .is_some_and(|value| matches!(value.kind(), CALL | NAME | ATTRIBUTE | LAMBDA | SUBSCRIPT))
}

/// The `f` of `decorator(f)` or of `outer(inner("name", f))`, whose signature that is taken to keep.
fn wrapped(call: Definition<'_>) -> Option<Definition<'_>> {
    let mut arguments = call.children().skip(1).filter(|_| !last_name(call).starts_with("partial"));
    arguments.find(|it| it.kind() != STRING).and_then(|it| if it.kind() == CALL { wrapped(it) } else { named_by(it) })
}

/// The functions that two variables wrap in the same way, as in `name = cache(_name)`.
fn same_wrapping<'s>(old: Definition<'s>, new: Definition<'s>) -> Option<(Definition<'s>, Definition<'s>)> {
    let (was, is) =
        value_of(old).zip(value_of(new)).filter(|(was, is)| was.kind() == CALL && was.quote() == is.quote())?;
    let is_wrapper = matches!(last_name(was), "cache" | "lru_cache" | "partial" | "staticmethod" | "contextmanager");
    named_by(was.children().nth(1)?)
        .zip(named_by(is.children().nth(1)?))
        .filter(|&(was, _)| is_wrapper && nature(was) == Nature::Function)
}

fn named_by(name: Definition<'_>) -> Option<Definition<'_>> {
    meanings(name).into_iter().flat_map(unaliased).last()
}

/// The parts of a variable, a field, a type alias or a `self.name` that is assigned.
#[derive(Clone, Copy)]
struct Variable<'s> {
    annotation: Option<Definition<'s>>,
    value: Option<Definition<'s>>,
}

impl<'s> Variable<'s> {
    fn of(definition: Definition<'s>) -> Option<Variable<'s>> {
        let inner = |wrapper: Definition<'s>| wrapper.children().next();
        match definition.kind() {
            TYPE_STATEMENT => {
                let value = definition.child(TYPE_SCOPE).unwrap_or(definition).child(ANNOTATION).and_then(inner);
                Some(Variable { annotation: None, value })
            }
            ATTRIBUTE => {
                let statement = definition.parent()?;
                let value = inner(statement).filter(|first| statement.kind() != TUPLE && first.node != definition.node);
                // In a function's body, a type in quotes is only a string.
                let is_quoted = |written: &Definition| {
                    let is_in_literal = |part: Definition| {
                        part.outward().any(|it| it.kind() == SUBSCRIPT && last_name(it) == "Literal")
                    };
                    written.subtree().any(|part| part.kind() == STRING && !is_in_literal(part))
                };
                let annotation = statement
                    .child(ANNOTATION)
                    .and_then(inner)
                    .filter(|written| written.outward().any(is_initializer) && !is_quoted(written));
                Some(Variable { annotation, value })
            }
            VARIABLE | TYPE_ALIAS | FIELD => {
                // It may be one of several targets, as in `a = b = value`.
                let shared = || definition.parent().filter(|outer| outer.kind() == ASSIGN);
                let statement = definition.child(ANNOTATED_ASSIGN).or(definition.child(ASSIGN)).or_else(shared);
                let binds =
                    |node: &Definition| node.tree().role(node.node).name.is_some_and(|name| name.binds.is_some());
                let value = statement.and_then(inner).filter(|first| !binds(first));
                let value = value.and_then(|value| {
                    if value.tree().role(value.node).api == Api::Default { inner(value) } else { Some(value) }
                });
                Some(Variable {
                    annotation: statement.and_then(|statement| statement.child(ANNOTATION)).and_then(inner),
                    value,
                })
            }
            _ => None,
        }
    }
}

/// The last name of a path, or of what a call or a subscript applies.
fn last_name(mut node: Definition<'_>) -> &str {
    node = node.children().last().filter(|_| node.kind() == QUOTED_TYPE).unwrap_or(node);
    while let (CALL | SUBSCRIPT, Some(applied)) = (node.kind(), node.children().next()) {
        node = applied;
    }
    if matches!(node.kind(), NAME | ATTRIBUTE) { node.text() } else { "" }
}

fn decorators(definition: Definition<'_>) -> impl Iterator<Item = Definition<'_>> {
    definition.children().filter(|child| child.kind() == DECORATOR).filter_map(|decorator| decorator.children().next())
}

fn has_decorator(definition: Definition, name: &str) -> bool {
    decorators(definition).any(|decorator| last_name(decorator) == name)
}

/// Whether a member is a property, by a decorator or as `name = property(…)`.
fn is_property(member: Definition) -> bool {
    let is_marker = |name: &str| name.ends_with("property") || matches!(name, "setter" | "getter" | "deleter");
    let is_made = |value: Definition| value.kind() == CALL && last_name(value) == "property";
    decorators(member).map(last_name).any(is_marker)
        || (member.kind() == FIELD && value_of(member).is_some_and(is_made))
}

/// The value of a keyword argument of a call or a class.
fn keyword<'s>(call: Definition<'s>, name: &str) -> Option<Definition<'s>> {
    call.children().find(|argument| argument.kind() == KEYWORD && argument.text() == name)?.children().next()
}

/// Whether a call gives a keyword argument as `True` or as `False`.
fn is_given(call: Definition, name: &str, value: bool) -> bool {
    keyword(call, name).is_some_and(|given| given.kind() == if value { TRUE } else { FALSE })
}

/// What stands in the brackets of `Base[…]`.
fn subscripts(written: Definition<'_>) -> Vec<Definition<'_>> {
    match written.children().last().filter(|_| written.kind() == SUBSCRIPT) {
        Some(index) if matches!(index.kind(), TUPLE | LITERAL_MEMBERS) => index.children().collect(),
        index => Vec::from_iter(index),
    }
}

/// What a path means. In the body of a class or the signature of a method, a bare name may mean a member.
fn meanings(name: Definition<'_>) -> Vec<Definition<'_>> {
    let class = holders(name).find(|outer| outer.kind() == CLASS).filter(|_| name.kind() == NAME);
    let members = class.into_iter().flat_map(classes::members);
    let holds_it = |member: &Definition| (member.node..name.tree().end(member.node)).contains(&name.node);
    let is_meant = |member: &Definition| member.text() == name.text() && !holds_it(member);
    let own: Vec<Definition> = members.filter(is_meant).collect();
    if own.is_empty() { name.resolve() } else { own }
}

/// The declarations and type scopes round a node, innermost first. It skips the expression, which may be a long chain.
fn holders(node: Definition<'_>) -> impl Iterator<Item = Definition<'_>> {
    let owner = node.side.definition(node.symbol());
    let scope = owner.filter(|it| matches!(it.kind(), CLASS | TYPE_STATEMENT)).and_then(|it| it.child(TYPE_SCOPE));
    scope.or(owner).into_iter().flat_map(|start| start.outward())
}
