//! Classes that are written from a list of fields: by a decorator, by a base or by a call.

use canontra_lang_python::kinds::bits::parameter::{KEYWORD_ONLY, ORDINARY};
use canontra_lang_python::kinds::*;

use super::classes::{members, scope};
use super::signatures::Parameter;
use super::subtyping::{Types, Variance};
use super::{Variable, decorators, has_decorator, is_given, keyword, last_name};
use crate::compat::Check;
use crate::compat::side::Definition;
use crate::kinds;

pub(super) const ORDERINGS: [&str; 4] = ["__lt__", "__le__", "__gt__", "__ge__"];

/// How a record's constructor takes its fields.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// In order, as a dataclass or a named tuple does.
    Data,
    /// The public ones by keyword, as pydantic does.
    Model,
    /// As the keys of a typed dict.
    Dictionary,
}

/// The decorator of `dataclasses` or `attrs` that a class has.
pub(super) fn decorator(class: Definition<'_>) -> Option<Definition<'_>> {
    decorators(class).find(|&it| matches!(last_name(it), "dataclass" | "define" | "frozen" | "mutable" | "s" | "attrs"))
}

/// Whether a class's decorators write a method for it that compares instances.
pub(super) fn writes(class: Definition, method: &str) -> bool {
    match (decorator(class), method) {
        (Some(record), "__eq__") => !is_given(record, "eq", false) && !is_given(record, "cmp", false),
        (record, _) if ORDERINGS.contains(&method) => {
            has_decorator(class, "total_ordering") || record.is_some_and(|record| is_given(record, "order", true))
        }
        _ => false,
    }
}

/// Adds a record's fields as parameters. One that a base has too keeps the base's place.
pub(super) fn add_fields<'s>(class: Definition<'s>, form: Form, all: &mut Vec<Parameter<'s>>) {
    let mut by_keyword = form != Form::Data || decorator(class).is_some_and(|it| is_given(it, "kw_only", true));
    // The first form of `attrs` takes only what its own function declares.
    let reads_annotations =
        decorator(class).is_none_or(|it| !matches!(last_name(it), "s" | "attrs") || is_given(it, "auto_attribs", true));
    for at in members(class) {
        let Some(Variable { annotation, value }) = Variable::of(at) else { continue };
        let is_options = |call: &Definition| matches!(last_name(*call), "field" | "Field" | "ib" | "attrib");
        let options = value.filter(|value| value.kind() == CALL).filter(is_options);
        let (qualifier, is_option) = (annotation.map_or("", last_name), |name, value| {
            options.is_some_and(|options| is_given(options, name, value))
        });
        by_keyword |= qualifier == "KW_ONLY";
        if (options.is_none() && !(annotation.is_some() && reads_annotations))
            || matches!(qualifier, "ClassVar" | "KW_ONLY")
            || is_option("init", false)
            || (form == Form::Model && !at.is_public())
        {
            continue;
        }
        let default = match (options, qualifier) {
            (Some(options), _) => ["default", "default_factory", "factory"]
                .iter()
                .find_map(|name| keyword(options, name))
                .or_else(|| options.children().nth(1).filter(|first| first.kind() != KEYWORD))
                .filter(|default| default.kind() != ELLIPSIS),
            (_, "Required") => None,
            _ => value.or((qualifier == "NotRequired" || is_given(scope(class), "total", false)).then_some(at)),
        };
        let alias = options.and_then(|options| keyword(options, "alias")).filter(|alias| alias.kind() == STRING);
        let mode = if by_keyword || is_option("kw_only", true) { KEYWORD_ONLY } else { ORDINARY };
        // Its type is compared as a member's.
        let field = Parameter { name: alias.unwrap_or(at).text(), mode, default, annotation: None, at };
        match all.iter_mut().find(|known| known.at.text() == at.text()) {
            Some(known) => *known = field,
            None => all.push(field),
        }
    }
}

/// Whether an expression makes a class from the names that it is given.
pub(super) fn is_made(call: Definition) -> bool {
    let makers = ["namedtuple", "NamedTuple", "TypedDict", "Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"];
    call.kind() == CALL && makers.contains(&last_name(call))
}

/// Compares two calls, if they make a class, as `namedtuple("Point", "x y")` and `NewType("Id", int)` do.
pub(super) fn compare_made<'s>(check: &mut Check, types: &Types<'s>, old: Definition<'s>, new: Definition<'s>) {
    let Some((was, is)) = old.children().nth(2).zip(new.children().nth(2)) else { return };
    if [old, new].map(last_name) == ["NewType"; 2] {
        types.compare(check, &kinds::TYPE_CHANGED, "is made from", Variance::Invariant, was, is);
    }
    let [before, mut after] = [was, is].map(entries);
    if !is_made(old) || !is_made(new) || after.is_empty() {
        return;
    }
    let is_dictionary = last_name(new) == "TypedDict";
    if is_dictionary {
        // Its keys have no order.
        after.sort_by_cached_key(|(name, _)| before.iter().position(|(known, _)| known == name).unwrap_or(usize::MAX));
    }
    let added = after.split_off(before.len().min(after.len()));
    let is_optional = |(_, written): &Entry| match last_name(new) {
        // A longer tuple unpacks into more names.
        "namedtuple" | "NamedTuple" => false,
        _ => !is_dictionary || is_given(new, "total", false) || written.map(last_name) == Some("NotRequired"),
    };
    if before.iter().map(|it| it.0).ne(after.iter().map(|it| it.0)) || !added.iter().all(is_optional) {
        return check.report(&kinds::TYPE_CHANGED, &is, "is made from other members");
    }
    for ((name, was), (_, is)) in before.into_iter().zip(after) {
        let Some((was, is)) = was.zip(is) else { continue };
        types.compare(&mut check.member(name), &kinds::TYPE_CHANGED, "has type", Variance::Invariant, was, is);
    }
    added.iter().for_each(|(name, _)| check.member(name).report(&kinds::MEMBER_ADDED, &is, "was added"));
}

/// A member's name, and its type or its value.
type Entry<'s> = (&'s str, Option<Definition<'s>>);

/// Reads `"x y"`, `["x", "y"]`, `[("x", int)]` or `{"x": int}`.
fn entries(listed: Definition<'_>) -> Vec<Entry<'_>> {
    let parts: Vec<Definition> = listed.children().collect();
    match listed.kind() {
        STRING => listed.text().split([' ', ',', '\n']).filter(|it| !it.is_empty()).map(|name| (name, None)).collect(),
        DICT => parts.chunks(2).map(|pair| (pair[0].text(), pair.get(1).copied())).collect(),
        LIST | TUPLE => {
            parts.iter().map(|it| (it.children().next().unwrap_or(*it).text(), it.children().nth(1))).collect()
        }
        _ => Vec::new(),
    }
}
