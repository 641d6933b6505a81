//! Builds, takes apart and matches the [`Type`]s that a scope reads.

use canontra_ir::Kind;
use canontra_lang_rust::kinds::*;
use foldhash::HashMap;

use crate::compat::types::Type;

/// Stands for an argument that is left out. It is taken to meet the bounds that an impl puts on it.
pub static DEFAULT: Type = Type::Union(Vec::new());

/// What the variables of a pattern stand for.
pub type Substitution = HashMap<u32, Type>;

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
