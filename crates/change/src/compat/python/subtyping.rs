//! Which annotated types fit which.

use std::cell::RefCell;

use canontra_graph::Node;
use canontra_lang_python::kinds::*;
use foldhash::{HashMap, HashSet};

use super::classes::Class;
use super::generics::Arguments;
use super::namesakes::{self, Origin};
use super::{MOST_DEPTH, Variable, keyword, last_name};
use crate::compat::Check;
use crate::compat::side::Definition;
use crate::compat::types::Type;
use crate::kinds::{self, Kind};

/// The standard types' direct bases, and the numbers' promotions.
const BASES: [(&str, &[&str]); 45] = [
    ("bool", &["int"]),
    ("int", &["float"]),
    ("float", &["complex"]),
    ("list", &["MutableSequence"]),
    ("deque", &["MutableSequence"]),
    ("bytearray", &["MutableSequence"]),
    ("tuple", &["Sequence"]),
    ("str", &["Sequence"]),
    ("bytes", &["Sequence"]),
    ("MutableSequence", &["Sequence"]),
    ("Sequence", &["Collection", "Reversible"]),
    ("Collection", &["Iterable", "Container", "Sized"]),
    ("set", &["MutableSet"]),
    ("frozenset", &["AbstractSet"]),
    ("MutableSet", &["AbstractSet"]),
    ("AbstractSet", &["Collection"]),
    ("defaultdict", &["dict"]),
    ("OrderedDict", &["dict"]),
    ("dict", &["MutableMapping"]),
    ("MutableMapping", &["Mapping"]),
    ("Mapping", &["Collection"]),
    ("Generator", &["Iterator"]),
    ("Iterator", &["Iterable"]),
    ("AsyncGenerator", &["AsyncIterator"]),
    ("AsyncIterator", &["AsyncIterable"]),
    ("Coroutine", &["Awaitable"]),
    ("Path", &["PurePath"]),
    ("PurePath", &["PathLike"]),
    ("KeyError", &["LookupError"]),
    ("IndexError", &["LookupError"]),
    ("LookupError", &["Exception"]),
    ("ValueError", &["Exception"]),
    ("TypeError", &["Exception"]),
    ("RuntimeError", &["Exception"]),
    ("OSError", &["Exception"]),
    ("AttributeError", &["Exception"]),
    ("NotImplementedError", &["RuntimeError"]),
    ("Exception", &["BaseException"]),
    ("IntEnum", &["Enum", "int"]),
    ("StrEnum", &["Enum", "str"]),
    ("BytesIO", &["BinaryIO"]),
    ("StringIO", &["TextIO"]),
    ("BinaryIO", &["IO"]),
    ("TextIO", &["IO"]),
    ("datetime", &["date"]),
];

/// Generic types that only give out their items.
const COVARIANT: [&str; 18] = [
    "ContextManager",
    "AsyncContextManager",
    "Sequence",
    "Collection",
    "Reversible",
    "Iterable",
    "Iterator",
    "Container",
    "AbstractSet",
    "frozenset",
    "tuple",
    "type",
    "Mapping",
    "Awaitable",
    "AsyncIterable",
    "AsyncIterator",
    "Generator",
    "AsyncGenerator",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Variance {
    /// Clients receive the value.
    Covariant,
    /// Clients supply it.
    Contravariant,
    Invariant,
}

/// Reads types, and remembers the bases of the tree's classes that they name.
#[derive(Default)]
pub(super) struct Types<'s> {
    classes: RefCell<HashMap<String, Vec<&'s str>>>,
    /// Those classes, each with whether it is old.
    learned: RefCell<HashSet<(bool, Node)>>,
    /// What the type variables of a class's bases stand for in it.
    arguments: Arguments<'s>,
    /// Where the classes come from that the type being read names.
    origins: RefCell<Vec<Origin<'s>>>,
}

impl<'s> Types<'s> {
    /// For the members of two versions of a class.
    pub fn within(classes: [&Class<'s>; 2]) -> Types<'s> {
        Types { arguments: Arguments::of(classes), ..Types::default() }
    }

    /// Reports how two written types differ. The message starts with `phrase`.
    pub fn compare(
        &self,
        check: &mut Check,
        broken: &'static Kind,
        phrase: &str,
        variance: Variance,
        old: Definition<'s>,
        new: Definition<'s>,
    ) {
        let [(before, olds), (after, news)] = [old, new].map(|written| (self.read(written, 0), self.origins.take()));
        let olds: Vec<Origin> = olds.into_iter().filter_map(|origin| origin.in_version(new.side)).collect();
        // A class that only the old type names may have gained the base that the new one names.
        let changed = if before == after { &[] } else { before.members() };
        for member in changed.iter().filter(|member| self.classes.borrow().contains_key(head(member).0)) {
            // One that has moved is in a changed file.
            let moved = new.side.named_in(new.side.changed_files(), head(member).0);
            let stayed = olds.iter().filter_map(|old| if let Origin::Tree(class) = old { Some(*class) } else { None });
            stayed.chain(moved).filter(|found| found.kind() == CLASS).for_each(|class| self.learn(class));
        }
        let accepted = match head(&after) {
            ("TypeVar", [bound]) if variance == Variance::Contravariant => bound,
            _ => &after,
        };
        let is_narrower = self.fits(&after, &before) || (variance == Variance::Covariant && head(&after).0 == "Any");
        let is_wider = self.fits(&before, &after) || self.fits(&before, accepted);
        let message = format!("{phrase} {}", new.in_place_of(&old));
        match (is_narrower && namesakes::fit(&news, &olds), is_wider && namesakes::fit(&olds, &news), variance) {
            (true, true, _) => {}
            (true, _, Variance::Covariant) | (_, true, Variance::Contravariant) => {
                check.report(&kinds::WIDENED, &new, message)
            }
            _ => check.report(broken, &new, format!("{message}, and cannot be shown compatible")),
        }
    }

    fn read(&self, node: Definition<'s>, depth: usize) -> Type {
        Type::read(node, &|part| self.rewrite(node.at(part.node), depth))
    }

    /// Sees through aliases, qualifiers and the several spellings of the standard types.
    fn rewrite(&self, node: Definition<'s>, depth: usize) -> Option<Type> {
        let read = |inner: Definition<'s>| self.read(inner, depth);
        if node.kind() == SUBSCRIPT {
            let (base, index) = (node.children().next()?, node.children().last()?);
            let arguments: Vec<_> =
                if matches!(index.kind(), TUPLE | LITERAL_MEMBERS) { index.children().collect() } else { vec![index] };
            return Some(match last_name(base) {
                "Annotated" | "Final" | "ClassVar" | "Required" | "NotRequired" | "ReadOnly" => {
                    read(*arguments.first()?)
                }
                // After a star import, one file cannot be sure of these, and leaves them as subscripts.
                name @ ("Optional" | "Union") if base.resolve().is_empty() => {
                    Type::union(arguments.into_iter().map(read).chain((name == "Optional").then_some(Type::Null)))
                }
                "Literal" => Type::union(arguments.into_iter().map(Type::of)),
                _ if arguments.iter().all(|&argument| last_name(argument) == "Any") && last_name(base) != "tuple" => {
                    read(base)
                }
                // What a generator is sent and what it returns are `None` unless they are written.
                name @ ("Generator" | "AsyncGenerator") => {
                    let all = arguments.into_iter().map(read).chain([Type::Null, Type::Null]);
                    applied(read(base), all.take(if name == "Generator" { 3 } else { 2 }))
                }
                _ => applied(read(base), arguments.into_iter().map(read)),
            });
        }
        if let Some(argument) = self.arguments.get(node).filter(|_| depth < MOST_DEPTH) {
            return Some(
                argument.map_or_else(|| Type::Named("Any".to_owned()), |written| self.read(written, depth + 1)),
            );
        }
        let name = node.imported_name()?;
        let Some(&target) = node.resolve().last() else {
            let Type::Named(_) = Type::of(node) else { return None };
            self.origins.borrow_mut().extend(Origin::outside(node, &name));
            let class = || std::iter::successors(Some(node), Definition::parent).find(|outer| outer.kind() == CLASS);
            let name = standard_name(&name);
            return Some(match (&*name, (name == "Self").then(class).flatten()) {
                ("Self", Some(class)) => {
                    self.learn(class);
                    applied(Type::Named("TypeVar".to_owned()), [Type::Named(class.text().to_owned())])
                }
                ("StrPath", _) => Type::union(["str", "PathLike"].map(|name| Type::Named(name.to_owned()))),
                (name, _) => Type::Named(name.to_owned()),
            });
        };
        if target.kind() == CLASS {
            self.learn(target);
            self.origins.borrow_mut().push(Origin::Tree(target));
            return None;
        }
        let value = Variable::of(target)?.value.filter(|_| depth < MOST_DEPTH)?;
        match (value.kind(), last_name(value)) {
            // A type variable goes by its bound, as its name means nothing to a client.
            (CALL, "TypeVar") => {
                let limits =
                    value.children().skip(2).filter(|limit| limit.kind() != KEYWORD).chain(keyword(value, "bound"));
                let limits: Vec<Type> = limits.map(|limit| self.read(limit, depth + 4)).collect();
                (!limits.is_empty()).then(|| applied(Type::Named("TypeVar".to_owned()), [Type::union(limits)]))
            }
            (CALL, _) => None,
            (BINARY, _) => Some(Type::union(value.children().map(|term| self.read(term, depth + 1)))),
            _ => Some(self.read(value, depth + 4)),
        }
    }

    fn learn(&self, class: Definition<'s>) {
        if self.learned.borrow_mut().insert((class.side.is_old, class.symbol())) {
            let mut classes = self.classes.borrow_mut();
            classes.entry(class.text().to_owned()).or_default().extend(Class::without_members(class).ancestors());
        }
    }

    /// Whether a value of one type may stand wherever another is wanted.
    fn fits(&self, given: &Type, wanted: &Type) -> bool {
        let wanted = wanted.members();
        given.members().iter().all(|given| {
            wanted.binary_search(given).is_ok() || wanted.iter().any(|wanted| self.fits_member(given, wanted))
        })
    }

    fn fits_member(&self, given: &Type, wanted: &Type) -> bool {
        let ((name, arguments), (base, limits)) = (head(given), head(wanted));
        // `Any` takes everything. Where it was given, a narrower type is a new demand.
        if given == wanted || matches!(base, "Any" | "object") || matches!(name, "Never" | "NoReturn") {
            return true;
        }
        if let Some(literal) = literal_class(given) {
            return self.is_base(literal, base) && limits.is_empty();
        }
        match (name, arguments) {
            ("", _) => return false,
            ("TypeVar", [bound]) if base != "TypeVar" => return self.fits(bound, wanted),
            _ if !self.is_base(name, base) => return false,
            _ => {}
        }
        let is_open = |list: &[Type]| list.iter().all(|item| head(item).0 == "Any");
        let is_ellipsis = |item: &Type| matches!(item, Type::Node { kind, .. } if *kind == ELLIPSIS.0);
        match (base, arguments, limits) {
            _ if is_open(limits) || (arguments.is_empty() && name == base) => true,
            ("Callable", [takes, gives], [given_arguments, result]) => {
                let takes_them = match (takes, given_arguments) {
                    (Type::Node { parts: takes, .. }, Type::Node { parts: given, .. })
                        if takes.len() == given.len() =>
                    {
                        given.iter().zip(takes).all(|(given, taken)| self.fits(given, taken))
                    }
                    _ => takes == given_arguments,
                };
                (takes_them || is_ellipsis(takes) || is_ellipsis(given_arguments)) && self.fits(gives, result)
            }
            (_, items, [item] | [item, _])
                if name == "tuple" && (base != "tuple" || limits.last().is_some_and(is_ellipsis)) =>
            {
                items.iter().all(|own| is_ellipsis(own) || self.fits(own, item))
            }
            (_, [], [item]) if name == "str" => self.fits(given, item),
            ("IO", [], [item]) if name != "IO" => {
                head(item).0 == if self.is_base(name, "TextIO") { "str" } else { "bytes" }
            }
            // A collection with no arguments holds `Any`.
            (_, [], _) if matches!(name, "list" | "set" | "frozenset" | "dict" | "deque") => true,
            _ if arguments.len() < limits.len() || (name == base && arguments.len() != limits.len()) => false,
            _ => arguments.iter().zip(limits).all(|(own, limit)| {
                let either_is_any = head(own).0 == "Any" || head(limit).0 == "Any";
                either_is_any
                    || (self.fits(own, limit)
                        && (COVARIANT.contains(&base) || base == "TypeVar" || self.fits(limit, own)))
            }),
        }
    }

    /// Whether one class is another or derives from it, by name.
    pub fn is_base(&self, name: &str, base: &str) -> bool {
        fn is_standard(name: &str, base: &str) -> bool {
            let direct = BASES.iter().find(|(own, _)| *own == name).map_or(&[][..], |(_, bases)| bases);
            name == base || direct.iter().any(|next| is_standard(next, base))
        }
        let classes = self.classes.borrow();
        let ancestors = classes.get(name).into_iter().flatten().map(|ancestor| standard_name(ancestor));
        is_standard(name, base) || ancestors.into_iter().any(|ancestor| is_standard(&ancestor, base))
    }
}

/// One name for each standard type, however it is imported.
pub(super) fn standard_name(imported: &str) -> String {
    let (module, name) = imported.rsplit_once('.').unwrap_or(("", imported));
    match (module, name) {
        ("collections.abc", "Set") => "AbstractSet".to_owned(),
        (_, "List" | "Dict" | "Set" | "FrozenSet" | "Tuple" | "Type" | "Deque" | "DefaultDict") => name.to_lowercase(),
        (_, "Text" | "LiteralString") => "str".to_owned(),
        (_, "AbstractContextManager" | "AbstractAsyncContextManager") => name["Abstract".len()..].to_owned(),
        ("_typeshed.wsgi" | "wsgiref.types", "WSGIEnvironment") => "dict".to_owned(),
        ("_typeshed.wsgi" | "wsgiref.types", "StartResponse" | "WSGIApplication") => "Callable".to_owned(),
        _ => name.to_owned(),
    }
}

fn applied(base: Type, arguments: impl IntoIterator<Item = Type>) -> Type {
    Type::Node { kind: SUBSCRIPT.0, text: Vec::new(), bits: 0, parts: [base].into_iter().chain(arguments).collect() }
}

/// A type's class and its arguments. The name is empty if it has none.
fn head(written: &Type) -> (&str, &[Type]) {
    match written {
        Type::Named(name) => (name, &[]),
        Type::Node { kind, parts, .. } if *kind == SUBSCRIPT.0 => (head(&parts[0]).0, &parts[1..]),
        _ => ("", &[]),
    }
}

fn literal_class(written: &Type) -> Option<&'static str> {
    let Type::Node { kind, .. } = written else { return None };
    let classes =
        [(STRING, "str"), (BYTES, "bytes"), (INTEGER, "int"), (UNARY, "int"), (TRUE, "bool"), (FALSE, "bool")];
    classes.into_iter().find(|(literal, _)| literal.0 == *kind).map(|(_, class)| class)
}
