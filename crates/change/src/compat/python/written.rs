//! Reads a written type. It sees through aliases, qualifiers and the several spellings of the standard types.

use std::cell::{Cell, RefCell};

use canontra_lang_python::kinds::*;

use super::generics::{self, Solution, TypeVariable, substitute, variable};
use super::namesakes::Origin;
use super::readings::{Place, place};
use super::subtyping::{Types, applied};
use super::{holders, last_name, standard, subscripts, value_of};
use crate::compat::side::Definition;
use crate::compat::types::Type;

/// So many names are followed for one type. Aliases that each name the next several times would take for ever.
const MOST_STEPS: u32 = 2000;

/// An alias is not given its arguments if that could make more parts than this. Each use may double a type.
const MOST_PARTS: usize = 10_000;

/// A type, and where the classes come from that it names.
pub(super) fn read<'s>(types: &Types<'s>, written: Definition<'s>) -> (Type, Vec<Origin<'s>>) {
    let reader = Reader { types, open: RefCell::default(), steps: Cell::new(0), origins: RefCell::default() };
    (reader.read(written), reader.origins.into_inner())
}

struct Reader<'t, 's> {
    types: &'t Types<'s>,
    /// What is being followed. A type that names itself there goes by its name.
    open: RefCell<Vec<Place>>,
    steps: Cell<u32>,
    origins: RefCell<Vec<Origin<'s>>>,
}

pub(super) fn named(name: &str) -> Type {
    Type::Named(name.to_owned())
}

impl<'s> Reader<'_, 's> {
    fn read(&self, written: Definition<'s>) -> Type {
        Type::read(written, &|part| self.rewrite(written.at(part.node)))
    }

    /// Reads what a name stands for, which is written elsewhere.
    fn follow(&self, written: Definition<'s>) -> Option<Type> {
        let place = place(written);
        if self.steps.get() > MOST_STEPS || self.open.borrow().contains(&place) {
            return None;
        }
        self.steps.set(self.steps.get() + 1);
        self.open.borrow_mut().push(place);
        let found = self.read(written);
        self.open.borrow_mut().pop();
        Some(found)
    }

    fn rewrite(&self, node: Definition<'s>) -> Option<Type> {
        if node.kind() == SUBSCRIPT {
            return self.subscript(node.children().next()?, subscripts(node));
        }
        // The value of a variable, or what stands in a function's body, is not known to be a type where it stands.
        if node.kind() == BINARY {
            return Some(Type::union(terms(node).into_iter().map(|term| self.read(term))));
        }
        if node.kind() == STRING && node.text().chars().all(char::is_alphanumeric) {
            return Some(named(&standard::name(node.text())));
        }
        if let Some(argument) = self.types.arguments.get(node) {
            return Some(argument.and_then(|written| self.follow(written)).unwrap_or_else(|| named("Any")));
        }
        if let Some(declared) = TypeVariable::named(node) {
            return Some(self.variable(node, &declared));
        }
        if node.kind() == ATTRIBUTE && node.children().next().and_then(TypeVariable::named).is_some() {
            return Some(named(node.text()));
        }
        let imported = node.imported_name()?;
        // `None` may stand in for an import that failed.
        let is_stand_in = |target| imported.contains('.') && value_of(target).is_some_and(|it| it.kind() == NONE);
        let Some(target) = node.resolve().into_iter().rfind(|&target| !is_stand_in(target)) else {
            let Type::Named(_) = Type::of(node) else { return None };
            self.origins.borrow_mut().extend(Origin::outside(node, &imported));
            return Some(match &*standard::name(&imported) {
                "Self" if let Some(own) = self.own_class(node) => own,
                "StrPath" => Type::union(["str", "PathLike"].map(named)),
                name => named(name),
            });
        };
        if target.kind() == CLASS {
            self.types.learn(target);
            self.origins.borrow_mut().push(Origin::Tree(target));
            return None;
        }
        self.alias(target, &[])
    }

    fn subscript(&self, base: Definition<'s>, arguments: Vec<Definition<'s>>) -> Option<Type> {
        let read = arguments.iter().map(|&argument| self.read(argument));
        let imported = base.imported_name().unwrap_or_default();
        Some(match imported.rsplit('.').next().unwrap_or_default() {
            "Annotated" | "Final" | "ClassVar" | "Required" | "NotRequired" | "ReadOnly" => {
                self.read(*arguments.first()?)
            }
            // After a star import, one file cannot be sure of these, and leaves them as subscripts.
            name @ ("Optional" | "Union") if base.resolve().is_empty() => {
                Type::union(read.chain((name == "Optional").then_some(Type::Null)))
            }
            "Literal" => Type::union(arguments.iter().map(|&member| self.literal(member))),
            name if name != "tuple" && arguments.iter().all(|&it| last_name(it) == "Any") => self.read(base),
            name => self.generic(base, name, read.collect()),
        })
    }

    fn generic(&self, base: Definition<'s>, name: &str, arguments: Vec<Type>) -> Type {
        let count = match name {
            _ if let Some(found) = base.resolve().pop().and_then(|alias| self.alias(alias, &arguments)) => {
                return found;
            }
            // What a generator is sent and what it returns are `None` unless they are written.
            "Generator" => 3,
            "AsyncGenerator" => 2,
            _ => arguments.len(),
        };
        applied(self.read(base), arguments.into_iter().chain([Type::Null, Type::Null]).take(count))
    }

    /// A member of `Literal[…]`, which may be another such type.
    fn literal(&self, member: Definition<'s>) -> Type {
        if matches!(member.kind(), NAME | SUBSCRIPT) { self.read(member) } else { Type::of(member) }
    }

    /// What an alias stands for with some arguments. One that is left out is `Any`.
    fn alias(&self, alias: Definition<'s>, arguments: &[Type]) -> Option<Type> {
        let value = value_of(alias).filter(|value| value.kind() != CALL)?;
        let variables = generics::variables(alias);
        if variables.is_empty() && !arguments.is_empty() {
            return None;
        }
        let pattern = self.follow(value)?;
        if arguments.iter().any(|argument| argument.size() * pattern.size() > MOST_PARTS) {
            return Some(applied(named("TypeAlias"), [pattern].into_iter().chain(arguments.iter().cloned())));
        }
        let given = arguments.iter().cloned().chain(std::iter::repeat(named("Any")));
        let values: Solution = variables.iter().map(|it| it.name.to_owned()).zip(given).collect();
        Some(substitute(&pattern, &values))
    }

    fn variable(&self, written: Definition<'s>, declared: &TypeVariable<'s>) -> Type {
        let own = generics::is_receiver_type(written).then(|| self.own_class(written));
        own.flatten().unwrap_or_else(|| {
            let limits = declared.limits.iter().map(|&limit| self.follow(limit).unwrap_or_else(|| named("Any")));
            variable(declared.name, if declared.limits.is_empty() { named("object") } else { Type::union(limits) })
        })
    }

    /// `Self`, where it is written.
    fn own_class(&self, written: Definition<'s>) -> Option<Type> {
        let class = holders(written).find(|outer| outer.kind() == CLASS)?;
        self.types.learn(class);
        Some(variable(generics::OWN_CLASS, named(class.text())))
    }
}

/// The operands of `a | b | c`.
fn terms(chain: Definition<'_>) -> Vec<Definition<'_>> {
    let (mut terms, mut pending) = (Vec::new(), vec![chain]);
    while let Some(part) = pending.pop() {
        if part.kind() == BINARY { pending.extend(part.children()) } else { terms.push(part) }
    }
    terms
}
