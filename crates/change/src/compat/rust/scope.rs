//! Reads a written type as a [`Type`], with aliases, `Self` and generic parameters worked out.

use canontra_lang_rust::kinds::*;

use super::api::Api;
use super::bounds::Bounds;
use super::conditions::{Condition, SIXTEEN_BITS};
use super::outside::{imported_path, outside_name};
use super::syntax::{arguments, default, first_segment, head, parameters, written_path, written_type};
use super::types::{applied, is, node, parts, reference, unit};
use super::{attributes, lifetimes};
use crate::compat::side::Definition;
use crate::compat::types::Type;

/// Aliases, defaults and constants are followed this far, which also ends a cycle.
const MOST_DEPTH: u32 = 6;

/// Nor are they followed if that could make more parts than this. Each may name the next many times.
const MOST_PARTS: usize = 20_000;

/// Traits whose one argument is `Self` when it is left out.
const BINARY_TRAITS: [&str; 12] =
    ["PartialEq", "PartialOrd", "Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];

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
    /// When the path that led here can be written.
    pub way: Condition,
    /// The configurations to read in. With none, an alias that has a definition for each of several goes by its name.
    pub platform: Option<Condition>,
    depth: u32,
    /// How many names may be followed at this depth, for one that is written.
    breadth: usize,
}

impl<'a> Scope<'a> {
    pub fn new(api: &'a Api<'a>) -> Scope<'a> {
        Scope {
            api,
            names: Vec::new(),
            anonymous: Vec::new(),
            bounds: Bounds::new(),
            header: None,
            way: Condition::always(),
            platform: None,
            depth: 0,
            breadth: 1,
        }
    }

    pub fn item(&self, node: Definition<'a>) -> Item<'a> {
        Item { node, scope: self.clone() }
    }

    pub fn named(&self, name: &str) -> Option<Type> {
        self.names.iter().rev().find(|(known, _)| *known == name).map(|(_, meaning)| meaning.clone())
    }

    /// Reads a type that clients are handed.
    pub fn output(&self, written: Definition) -> Type {
        self.hand_out(written);
        self.read(written)
    }

    /// Notes that clients are handed the types that stand under a node.
    pub fn hand_out(&self, written: Definition) {
        let paths = written.subtree().filter(|part| matches!(part.kind(), TYPE_NAME | PATH));
        paths.flat_map(|path| self.api.resolve(path)).for_each(|item| self.api.hand_out(item));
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
            MACRO_CALL => return self.in_tree(part, Vec::new()).ok(),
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
            BINARY | BLOCK | CAST => Type::Named(self.number(part)?.to_string()),
            _ => return None,
        })
    }

    fn path(&self, written: Definition) -> Option<Type> {
        let path = head(written);
        let mut given = without_unit(arguments(written).map(|argument| self.read(argument)));
        let Some(first) = first_segment(path) else {
            return Some(Type::Named(written.file.slice(written.tree().span(written.node)).to_owned()));
        };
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
        self.in_tree(path, given).map(Some).unwrap_or_else(|given| match self.number(path) {
            Some(value) => Some(Type::Named(value.to_string())),
            None => Some(self.outside(&imported_path(self.api, path, &written_path(path)?), given)),
        })
    }

    /// The type or trait of the tree that a path means. If there is none, gives back the arguments.
    fn in_tree(&self, path: Definition, given: Vec<Type>) -> Result<Type, Vec<Type>> {
        match &self.api.resolve(path)[..] {
            [] => Err(given),
            // Where a stand-in is not compiled, its name is that of an import.
            [only] if self.platform.as_ref().is_some_and(|it| !it.overlaps(&self.api.presence(*only))) => Err(given),
            [first, others @ ..]
                if others.is_empty() || [first].into_iter().chain(others).all(|it| it.kind() != TYPE_ALIAS) =>
            {
                Ok(self.declared(*first, given))
            }
            [first, ..] => Ok(self.varying(path, *first, given)),
        }
    }

    fn declared(&self, item: Definition<'a>, given: Vec<Type>) -> Type {
        let (inner, kept) = self.apply(item, given);
        match aliased(item) {
            Some(aliased) if inner.is_in_reach() => return inner.output(aliased),
            // It goes by its name, and so must be compared in its own right.
            Some(_) if !self.api.is_kept(item) => self.api.add_unnamed(item),
            _ => {}
        }
        applied(self.api.identity(item), kept)
    }

    /// An empty scope for what is written elsewhere, and is given some arguments.
    fn deeper<'d>(&self, followed: impl Iterator<Item = Definition<'d>>, given: &[Type]) -> Scope<'a> {
        let names = followed.flat_map(|it| it.subtree()).filter(|part| matches!(part.kind(), TYPE_NAME | NAME));
        let breadth = self.breadth.saturating_mul(names.count().max(1));
        let is_too_wide = breadth.saturating_mul(given.iter().map(Type::size).max().unwrap_or(1)) > MOST_PARTS;
        let depth = self.depth + if is_too_wide { MOST_DEPTH + 1 } else { 1 };
        Scope { depth, breadth, platform: self.platform.clone(), ..Scope::new(self.api) }
    }

    fn is_in_reach(&self) -> bool {
        self.depth <= MOST_DEPTH
    }

    /// An alias with several definitions. Where it goes by its name, each is compared in its own right.
    fn varying(&self, path: Definition, first: Definition<'a>, given: Vec<Type>) -> Type {
        let (all, is_kept) = (|| self.api.meanings(path, usize::MAX).into_iter(), self.api.is_kept(first));
        let mut cases = Vec::new();
        for (platform, item) in self.platform.iter().flat_map(|platform| all().map(move |item| (platform, item))) {
            let when = self.api.presence(item);
            if when.overlaps(platform) {
                let narrowed = Scope { platform: Some(platform.clone().and(when.clone())), ..self.clone() };
                cases.push(node(CFG_ATTRIBUTE, &format!("{when:?}"), vec![narrowed.declared(item, given.clone())]));
            }
        }
        cases.sort();
        match &cases[..] {
            [one, others @ ..] if others.iter().all(|other| parts(other) == parts(one)) => {
                return parts(one)[0].clone();
            }
            [_, ..] if !is_kept => return node(ALTERNATIVES, "", cases),
            _ if !is_kept => all().for_each(|item| self.api.add_unnamed(item)),
            _ => {}
        }
        applied(self.api.identity(first), self.apply(first, given).1)
    }

    /// A type or trait from outside the tree.
    pub fn outside(&self, path: &str, mut given: Vec<Type>) -> Type {
        let name = self.api.passed_on.get(path).cloned().unwrap_or_else(|| outside_name(path));
        let error = |name: &str| Type::Named(name.to_owned());
        match &*name {
            _ if let Some(identity) = self.api.adopted.get(&name) => applied(identity.clone(), given),
            "io::Result" => applied("Result".to_owned(), given.into_iter().chain([error("io::Error")]).collect()),
            "c_int" | "c_uint"
                if self.platform.as_ref().is_some_and(|it| !it.overlaps(&Condition::option(SIXTEEN_BITS))) =>
            {
                Type::Named(if name == "c_int" { "i32" } else { "u32" }.to_owned())
            }
            "fmt::Result" => applied("Result".to_owned(), vec![unit(), error("fmt::Error")]),
            _ => {
                let is_own = |(first, own): (&Type, Type)| lifetimes::split(first).0 == lifetimes::split(&own).0;
                if is_binary(&name) && given.first().zip(self.named("Self")).is_some_and(is_own) {
                    given.remove(0);
                }
                applied(name, given)
            }
        }
    }

    /// The scope inside a declaration that is given some arguments, and those arguments in normal form: every
    /// lifetime is there, and the last types are not if they are the defaults.
    pub fn apply(&self, item: Definition<'a>, given: Vec<Type>) -> (Scope<'a>, Vec<Type>) {
        let defaults = parameters(item).filter_map(|(_, parameter)| default(parameter));
        let mut inner = self.deeper(defaults.chain(aliased(item)), &given);
        inner.names.extend(self.named("Self").filter(|_| item.kind() == TRAIT).map(|meaning| ("Self", meaning)));
        let (mut constraints, given): (Vec<Type>, Vec<Type>) = given.into_iter().partition(|part| is(part, CONSTRAINT));
        let (lifetimes, types): (Vec<Type>, Vec<Type>) = given.into_iter().partition(lifetimes::is_lifetime);
        let (mut lifetimes, mut types, mut needed) = (lifetimes.into_iter(), types.into_iter(), 0);
        let mut kept = Vec::new();
        for (name, parameter) in parameters(item) {
            let default = default(parameter).filter(|_| inner.is_in_reach()).map(|default| inner.read(default));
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
            // No cast to these changes such a value.
            (CAST, _)
                if matches!(
                    expression.children().last()?.text(),
                    "usize" | "isize" | "u32" | "i32" | "u64" | "i64"
                ) =>
            {
                operands.next()?.filter(|value| (0..=i32::MAX.into()).contains(value))
            }
            (UNARY, Some(b"\0-")) => operands.next()??.checked_neg(),
            (BINARY, Some(operator)) => {
                let (left, right) = (operands.next()??, operands.next()??);
                match operator {
                    b"\0+" => left.checked_add(right),
                    b"\0-" => left.checked_sub(right),
                    b"\0*" => left.checked_mul(right),
                    b"\0/" => left.checked_div(right),
                    b"\0|" => Some(left | right),
                    b"<<" => left.checked_shl(right.try_into().ok()?),
                    _ => None,
                }
            }
            (NAME | TYPE_NAME | PATH, _) => {
                let value = expression.resolve().first()?.child(INITIALIZER)?;
                Some(self.deeper([value].into_iter(), &[])).filter(Scope::is_in_reach)?.number(value)
            }
            _ => None,
        }
    }
}

fn aliased(item: Definition<'_>) -> Option<Definition<'_>> {
    (item.kind() == TYPE_ALIAS).then(|| written_type(item))?
}

pub fn is_binary(implemented: &str) -> bool {
    BINARY_TRAITS.contains(&implemented.trim_end_matches("Assign"))
}

fn integer(spelling: &str) -> Option<i128> {
    let digits = spelling.split(['i', 'u']).next()?.replace('_', "");
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find(|(prefix, _)| digits.starts_with(prefix));
    let (prefix, radix) = prefixed.unwrap_or(("", 10));
    i128::from_str_radix(&digits[prefix.len()..], radix).ok()
}

/// `-> ()` says nothing.
fn without_unit(parts: impl Iterator<Item = Type>) -> Vec<Type> {
    parts.filter(|part| *part != node(RETURNS, "", vec![unit()])).collect()
}
