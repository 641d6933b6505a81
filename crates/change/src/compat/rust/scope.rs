//! Reads a written type as a [`Type`], with aliases, `Self` and generic parameters worked out.

use canontra_ir::Kind;
use canontra_lang_rust::kinds::*;

use super::api::{Api, imported_path, outside_name, written_path};
use super::bounds::Bounds;
use super::{Substitution, attributes, lifetimes};
use crate::compat::side::Definition;
use crate::compat::types::Type;

/// Aliases, defaults and constants are followed this far, which also ends a cycle.
const MOST_DEPTH: u32 = 6;

/// Traits whose one argument is `Self` when it is left out.
const BINARY_TRAITS: [&str; 12] =
    ["PartialEq", "PartialOrd", "Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];

/// Stands for an argument that is left out. It is taken to meet the bounds that an impl puts on it.
pub static DEFAULT: Type = Type::Union(Vec::new());

/// A declaration and the scope that it stands in.
#[derive(Clone)]
pub struct Item<'a> {
    pub node: Definition<'a>,
    pub scope: Scope<'a>,
}

impl<'a> Item<'a> {
    /// Another declaration of the same scope.
    pub fn at(&self, node: Definition<'a>) -> Item<'a> {
        self.scope.item(node)
    }

    /// The members of a trait or an impl, those in a macro's input too.
    pub fn members(&self) -> Vec<Item<'a>> {
        let listed = self.node.child(MEMBERS).into_iter().flat_map(|members| members.children());
        let all = listed
            .flat_map(|member| self.scope.api.input(member).map_or(vec![member], |root| root.children().collect()));
        let is_member = |member: &Definition| matches!(member.kind(), METHOD | FUNCTION | GLOBAL | TYPE_ALIAS);
        all.filter(|member| is_member(member) && !attributes::is_for_tests(*member))
            .map(|member| self.at(member))
            .collect()
    }
}

/// What names mean inside a declaration.
#[derive(Clone)]
pub struct Scope<'a> {
    pub api: &'a Api<'a>,
    /// Generic parameters, lifetimes and `Self`. A later one hides an earlier.
    pub names: Vec<(&'a str, Type)>,
    /// The `impl Trait`s among a function's parameters, which are type parameters with no name.
    pub anonymous: Vec<(canontra_ir::Node, Type)>,
    /// The bounds of the impl round it.
    pub bounds: Bounds,
    /// The header of the impl round it.
    pub header: Option<Type>,
    depth: u32,
}

impl<'a> Scope<'a> {
    pub fn new(api: &'a Api<'a>) -> Scope<'a> {
        Scope { api, names: Vec::new(), anonymous: Vec::new(), bounds: Bounds::new(), header: None, depth: 0 }
    }

    pub fn item(&self, node: Definition<'a>) -> Item<'a> {
        Item { node, scope: self.clone() }
    }

    pub fn named(&self, name: &str) -> Option<Type> {
        self.names.iter().rev().find(|(known, _)| *known == name).map(|(_, meaning)| meaning.clone())
    }

    /// Reads a type that clients are handed.
    pub fn output(&self, written: Definition) -> Type {
        let paths = written.subtree().filter(|part| matches!(part.kind(), TYPE_NAME | PATH));
        paths.flat_map(|path| self.api.resolve(path)).for_each(|item| self.api.hand_out(item));
        self.read(written)
    }

    pub fn read(&self, written: Definition) -> Type {
        Type::read(written, &|part| self.rewrite(part))
    }

    fn rewrite(&self, part: Definition) -> Option<Type> {
        let parts = || part.children().map(|child| self.read(child));
        let is_lifetime = |child: &Definition| child.kind() == LIFETIME;
        Some(match part.kind() {
            // One that nothing here declares is a `for<…>`'s.
            LIFETIME if part.text() != lifetimes::STATIC => self.named(part.text()).unwrap_or_else(lifetimes::elided),
            LIFETIME => Type::Named(part.text().to_owned()),
            SELF_TYPE => self.named("Self")?,
            TYPE_NAME | NAME | PATH | APPLIED => return self.path(part),
            IMPL_TYPE => self.anonymous.iter().find(|(node, _)| *node == part.node)?.1.clone(),
            REFERENCE_TYPE => {
                let lifetime =
                    part.children().find(is_lifetime).map_or_else(lifetimes::elided, |found| self.read(found));
                reference(part.bits(), lifetime, parts().last()?)
            }
            DYN_TYPE => node(DYN_TYPE, "", parts().collect()),
            BOUND if part.bits() == 0 => parts().last()?,
            FOR_ALL => parts().last()?,
            PARAMETER => parts().last()?,
            FUNCTION_TYPE => {
                Type::Node { kind: FUNCTION_TYPE.0, text: Vec::new(), bits: part.bits(), parts: without_unit(parts()) }
            }
            INTEGER | SPELLED if let Some(value) = self.number(part) => Type::Named(value.to_string()),
            BINARY | BLOCK => Type::Named(self.number(part)?.to_string()),
            _ => return None,
        })
    }

    fn path(&self, written: Definition) -> Option<Type> {
        let path = head(written);
        let mut given = without_unit(arguments(written).map(|argument| self.read(argument)));
        let first = path.subtree().find(|part| part.kind() != PATH)?;
        if path.kind() == PATH
            && (first.kind() != TYPE_NAME || self.named(first.text()).is_some())
            && first.kind() != ROOT
        {
            // `T::Item` and `<T as Iterator>::Item` are one type.
            let owner = path.children().next()?;
            given.insert(0, self.read(owner.children().next().filter(|_| owner.kind() == QUALIFIED).unwrap_or(owner)));
            return Some(node(PATH, path.text(), given));
        }
        if let Some(meaning) = self.named(path.text()).filter(|_| path.kind() != PATH) {
            return Some(meaning);
        }
        if given.is_empty() && self.api.platform_aliases.contains(path.text()) {
            return Some(Type::Named(path.text().to_owned()));
        }
        let Some(&item) = self.api.resolve(path).first() else {
            if let Some(value) = self.number(path) {
                return Some(Type::Named(value.to_string()));
            }
            return Some(self.outside(&imported_path(path, &written_path(path)?), given));
        };
        let (inner, kept) = self.apply(item, given);
        match written_type(item).filter(|_| item.kind() == TYPE_ALIAS && self.depth < MOST_DEPTH) {
            Some(aliased) => Some(inner.output(aliased)),
            None => Some(applied(self.api.identity(item), kept)),
        }
    }

    /// A type or trait from outside the tree.
    pub fn outside(&self, path: &str, mut given: Vec<Type>) -> Type {
        let name = outside_name(path);
        let error = |name: &str| Type::Named(name.to_owned());
        match &*name {
            _ if let Some(identity) = self.api.adopted.get(&name) => applied(identity.clone(), given),
            "io::Result" => applied("Result".to_owned(), given.into_iter().chain([error("io::Error")]).collect()),
            "fmt::Result" => applied("Result".to_owned(), vec![unit(), error("fmt::Error")]),
            _ => {
                if BINARY_TRAITS.contains(&name.trim_end_matches("Assign"))
                    && given.first() == self.named("Self").as_ref()
                {
                    given.drain(..given.len().min(1));
                }
                applied(name, given)
            }
        }
    }

    /// The scope inside a declaration that is given some arguments, and those arguments in normal form: every
    /// lifetime is there, and the last types are not if they are the defaults.
    pub fn apply(&self, item: Definition<'a>, given: Vec<Type>) -> (Scope<'a>, Vec<Type>) {
        let mut inner = Scope { depth: self.depth + 1, ..Scope::new(self.api) };
        inner.names.extend(self.named("Self").filter(|_| item.kind() == TRAIT).map(|meaning| ("Self", meaning)));
        let (mut constraints, given): (Vec<Type>, Vec<Type>) = given.into_iter().partition(|part| is(part, CONSTRAINT));
        let (lifetimes, types): (Vec<Type>, Vec<Type>) = given.into_iter().partition(lifetimes::is_lifetime);
        let (mut lifetimes, mut types, mut needed) = (lifetimes.into_iter(), types.into_iter(), 0);
        let mut kept = Vec::new();
        for (name, parameter) in parameters(item) {
            let default = default(parameter).filter(|_| self.depth < MOST_DEPTH).map(|default| inner.read(default));
            let argument = match name.starts_with('\'') {
                true => lifetimes.next().unwrap_or_else(lifetimes::elided),
                false => types.next().or(default.clone()).unwrap_or(Type::Placeholder),
            };
            needed = if default.as_ref() == Some(&argument) { needed } else { kept.len() + 1 };
            kept.push(argument.clone());
            inner.names.push((name, argument));
        }
        kept.truncate(needed);
        kept.extend(types);
        kept.append(&mut constraints);
        (inner, kept)
    }

    /// The value of a constant expression, as far as simple arithmetic gives it.
    pub fn number(&self, expression: Definition) -> Option<i128> {
        let mut operands = expression.children().map(|operand| self.number(operand));
        let operator = expression.bits().to_be_bytes();
        match (expression.kind(), operator.strip_prefix(&[0, 0])) {
            (INTEGER | SPELLED | BYTE, _) => integer(expression.file.slice(expression.tree().span(expression.node))),
            (BLOCK | TAIL | DISCRIMINANT | INITIALIZER | PARENTHESES, _) if expression.children().count() == 1 => {
                operands.next()?
            }
            (UNARY, Some(b"\0-")) => operands.next()??.checked_neg(),
            (BINARY, Some(operator)) => {
                let (left, right) = (operands.next()??, operands.next()??);
                match operator {
                    b"\0+" => left.checked_add(right),
                    b"\0-" => left.checked_sub(right),
                    b"\0*" => left.checked_mul(right),
                    b"\0|" => Some(left | right),
                    b"<<" => left.checked_shl(right.try_into().ok()?),
                    _ => None,
                }
            }
            (NAME | TYPE_NAME | PATH, _) if self.depth < MOST_DEPTH => {
                let value = expression.resolve().first()?.child(INITIALIZER)?;
                Scope { depth: self.depth + 1, ..Scope::new(self.api) }.number(value)
            }
            _ => None,
        }
    }
}

fn integer(spelling: &str) -> Option<i128> {
    let digits = spelling.split(['i', 'u']).next()?.replace('_', "");
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find(|(prefix, _)| digits.starts_with(prefix));
    let (prefix, radix) = prefixed.unwrap_or(("", 10));
    i128::from_str_radix(&digits[prefix.len()..], radix).ok()
}

/// A declaration's generic parameters and lifetimes, each with its name.
pub fn parameters(item: Definition<'_>) -> impl Iterator<Item = (&str, Definition<'_>)> {
    let listed = item.child(GENERICS).into_iter().flat_map(|generics| generics.children());
    listed.filter_map(|parameter| Some((parameter.child(GENERIC_NAME)?.text(), parameter)))
}

pub fn default(parameter: Definition<'_>) -> Option<Definition<'_>> {
    parameter.children().last().filter(|_| parameter.bits() & bit::VALUED != 0)
}

/// The types that stand straight in a node, such as an impl's trait and type.
pub fn written_types(item: Definition<'_>) -> impl Iterator<Item = Definition<'_>> {
    const OTHER_PARTS: [Kind; 13] = [
        ATTRIBUTE,
        CFG_ATTRIBUTE,
        DERIVE,
        DOC,
        RESTRICTION,
        GENERICS,
        GENERIC_NAME,
        BOUNDS,
        WHERE,
        MEMBERS,
        INITIALIZER,
        DEFINES_TYPE,
        DEFINES_VALUE,
    ];
    item.children().filter(|part| !OTHER_PARTS.contains(&part.kind()))
}

/// The type of a field, a parameter, a constant or an alias.
pub fn written_type(item: Definition<'_>) -> Option<Definition<'_>> {
    written_types(item).last()
}

/// A path without its last generic arguments.
pub fn head(written: Definition<'_>) -> Definition<'_> {
    written.children().next().filter(|_| written.kind() == APPLIED).unwrap_or(written)
}

pub fn arguments(written: Definition<'_>) -> impl Iterator<Item = Definition<'_>> {
    written.children().skip(1).filter(move |_| written.kind() == APPLIED)
}

/// `-> ()` says nothing.
fn without_unit(parts: impl Iterator<Item = Type>) -> Vec<Type> {
    parts.filter(|part| *part != node(RETURNS, "", vec![unit()])).collect()
}

pub fn node(kind: Kind, text: &str, parts: Vec<Type>) -> Type {
    Type::Node { kind: kind.0, text: text.into(), bits: 0, parts }
}

pub fn unit() -> Type {
    node(TUPLE_TYPE, "", Vec::new())
}

pub fn reference(bits: u32, lifetime: Type, target: Type) -> Type {
    Type::Node { kind: REFERENCE_TYPE.0, text: Vec::new(), bits: bits & bit::MUT, parts: vec![lifetime, target] }
}

/// A named type or trait. The order of its `Item = T`s has no meaning.
pub fn applied(name: String, mut given: Vec<Type>) -> Type {
    given.sort_by_key(|part| is(part, CONSTRAINT).then(|| part.clone()));
    if given.is_empty() { Type::Named(name) } else { node(APPLIED, &name, given) }
}

pub fn is(found: &Type, wanted: Kind) -> bool {
    matches!(found, Type::Node { kind, .. } if *kind == wanted.0)
}

/// The name of a named type or trait, and else nothing.
pub fn name(found: &Type) -> &str {
    match found {
        Type::Named(name) => name,
        Type::Node { text, .. } if is(found, APPLIED) => str::from_utf8(text).unwrap_or_default(),
        _ => "",
    }
}

pub fn parts(found: &Type) -> &[Type] {
    if let Type::Node { parts, .. } = found { parts } else { &[] }
}

/// A type with each part replaced for which `replace` gives another, outermost first.
pub fn map(found: &Type, replace: &mut dyn FnMut(&Type) -> Option<Type>) -> Type {
    replace(found).unwrap_or_else(|| match found {
        Type::Node { kind, text, bits, parts } => {
            let parts = parts.iter().map(|part| map(part, replace)).collect();
            Type::Node { kind: *kind, text: text.clone(), bits: *bits, parts }
        }
        _ => found.clone(),
    })
}

pub fn contains(found: &Type, wanted: &dyn Fn(&Type) -> bool) -> bool {
    wanted(found) || parts(found).iter().any(|part| contains(part, wanted))
}

pub fn substitute(pattern: &Type, values: &Substitution) -> Type {
    map(pattern, &mut |part| if let Type::Parameter(number) = part { values.get(number).cloned() } else { None })
}

/// Whether a pattern gives a type, for some values of its parameters from `first` up. Adds those to `values`.
pub fn unify(pattern: &Type, found: &Type, first: u32, values: &mut Substitution) -> bool {
    match (pattern, found) {
        (Type::Parameter(number), _) if *number >= first => {
            values.entry(*number).or_insert_with(|| found.clone()) == found
        }
        // The last arguments are left out where they are the defaults.
        _ if is(pattern, APPLIED) && name(pattern) == name(found) && parts(pattern).len() > parts(found).len() => {
            let mut given = parts(found).iter().chain(std::iter::repeat(&DEFAULT));
            parts(pattern).iter().all(|part| given.next().is_some_and(|found| unify(part, found, first, values)))
        }
        (
            Type::Node { kind, text, bits, parts },
            Type::Node { kind: kind2, text: text2, bits: bits2, parts: parts2 },
        ) => {
            (kind, text, bits, parts.len()) == (kind2, text2, bits2, parts2.len())
                && parts.iter().zip(parts2).all(|(pattern, found)| unify(pattern, found, first, values))
        }
        _ => pattern == found,
    }
}
