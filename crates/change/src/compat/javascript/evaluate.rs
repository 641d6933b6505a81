//! What aliases, enums, utility types and the simple operators stand for.

use std::collections::BTreeMap;
use std::rc::Rc;

use canontra_lang_javascript::bits;
use canontra_lang_javascript::kinds::*;

use super::shapes::{CALL_KEY, INDEX_KEYS, Member, PROTOTYPE_KEY, Shape, Slot};
use super::signatures::Signature;
use super::types::{COPY, Declared, Element, Type, holders, lookup, operands};
use super::{infer, values};
use crate::compat::side::Definition;

/// One evaluation opens this many types at most, which also ends a cycle.
const MOST_STEPS: u32 = 400;

/// Evaluates types within a budget. What is left when that runs out stays as it is written.
pub(super) struct Evaluator {
    steps: u32,
}

impl Evaluator {
    pub fn new() -> Evaluator {
        Evaluator { steps: MOST_STEPS }
    }

    /// What a cycle has cost: all the steps if they ran out, and else none.
    pub fn waste(&self) -> u32 {
        if self.steps == 0 { MOST_STEPS } else { 0 }
    }

    pub fn give_up(&mut self) {
        self.steps = 0;
    }

    pub fn may_step(&mut self) -> bool {
        self.steps = self.steps.saturating_sub(1);
        self.steps > 0
    }

    /// The members of the union that a type comes to.
    pub fn alternatives<'s>(&mut self, ty: &Type<'s>) -> Vec<Type<'s>> {
        let expand = |member: &Type<'s>| match self.step(member) {
            Some(expanded) => self.alternatives(&expanded),
            None => vec![member.clone()],
        };
        ty.members().iter().flat_map(expand).collect()
    }

    /// What a type comes to, at its outermost level.
    pub fn evaluate<'s>(&mut self, ty: &Type<'s>) -> Type<'s> {
        self.step(ty).map_or_else(|| ty.clone(), |expanded| self.evaluate(&expanded))
    }

    /// What a type stands for, if it is short for another.
    pub fn step<'s>(&mut self, ty: &Type<'s>) -> Option<Type<'s>> {
        match ty {
            Type::Keyword(BOOLEAN_TYPE) => {
                Some(Type::union(["false", "true"].map(|value| Type::Literal(BOOLEAN_TYPE, value.into()))))
            }
            Type::Declared(alias) if alias.kind() == TYPE_ALIAS && self.may_step() => {
                Some(alias.open(alias.parts[0]).read(operands(alias.parts[0]).last()?))
            }
            Type::Declared(declared) if declared.kind() == ENUM => {
                Some(Type::union(enum_members(&declared.parts).values().map(|member| member.ty(declared))))
            }
            Type::Outside(name, arguments) if self.may_step() => self.utility(name, arguments),
            Type::Operator(KEYOF_TYPE, _, operands) if self.may_step() => {
                let shape = self.whole_shape(operands.first()?)?;
                let names = shape.members.keys().filter(|name| !name.ends_with("()"));
                Some(Type::union(names.map(|name| match INDEX_KEYS.iter().find(|(_, key)| key == name) {
                    Some(&(kind, _)) => Type::Keyword(kind),
                    None => Type::Literal(STRING_TYPE, name.as_str().into()),
                })))
            }
            Type::Operator(MAPPED_TYPE, ..) if let Some(copied) = copied(ty) => {
                match self.may_step().then(|| self.whole_shape(&copied))? {
                    Some(mut shape) if shape.members.keys().any(|key| key.ends_with(CALL_KEY)) => {
                        shape.members.retain(|key, _| !key.ends_with(CALL_KEY));
                        Some(Type::Computed(Rc::new(shape)))
                    }
                    _ => Some(copied),
                }
            }
            Type::Operator(INDEXED_TYPE, _, operands) if self.may_step() => {
                self.indexed(operands.first()?, operands.last()?)
            }
            _ => None,
        }
    }

    /// `(A | B) & C` as `A & C | B & C`.
    pub fn distributed<'s>(&mut self, ty: &Type<'s>) -> Option<Type<'s>> {
        let Type::Intersection(parts) = ty else { return None };
        let mut alternatives = parts.iter().map(|part| self.alternatives(part)).enumerate();
        let (place, members) = alternatives.find(|(_, members)| members.len() > 1)?;
        let with = |member| Type::Intersection([&parts[..place], &[member], &parts[place + 1..]].concat().into());
        Some(Type::union(members.into_iter().map(with)))
    }

    fn utility<'s>(&mut self, name: &str, arguments: &[Type<'s>]) -> Option<Type<'s>> {
        let computed = |shape: Shape<'s>| Some(Type::Computed(Rc::new(shape)));
        match (name, arguments) {
            ("Readonly", [ty]) if let Type::List { elements, .. } = self.evaluate(ty) => {
                Some(Type::List { is_readonly: true, elements })
            }
            ("Partial" | "Required" | "Readonly", [ty]) => {
                let mut shape = self.whole_shape(ty)?;
                for member in shape.members.values_mut() {
                    member.bits = match name {
                        "Partial" => member.bits | bits::OPTIONAL,
                        "Required" => member.bits & !bits::OPTIONAL,
                        _ => member.bits | bits::READONLY,
                    };
                }
                computed(shape)
            }
            ("Awaited", [ty]) => match self.evaluate(ty) {
                Type::Outside(outer, inner) if &*outer == "Promise" => Some(Type::Outside(name.into(), inner)),
                plain @ (Type::Inferred | Type::Keyword(_) | Type::Literal(..) | Type::List { .. }) => Some(plain),
                other => self.whole_shape(&other).filter(|it| !it.members.contains_key("then")).map(|_| other),
            },
            ("react.PropsWithChildren", [props]) => {
                let children = Slot::inferred(Type::Outside("react.ReactNode".into(), [].into()));
                let members = [("children".to_owned(), Member::new(children, bits::OPTIONAL))].into();
                Some(Type::Intersection([props.clone(), computed(Shape { members, ..Shape::default() })?].into()))
            }
            ("PropertyKey", []) => Some(Type::union(INDEX_KEYS.map(|(keyword, _)| Type::Keyword(keyword)))),
            ("InstanceType", [ty]) => Some(self.shape(ty).members.remove(PROTOTYPE_KEY)?.slot.ty),
            ("Pick" | "Omit", [ty, keys]) => {
                let (mut shape, keys) = (self.whole_shape(ty)?, self.keys(keys)?);
                shape.members.retain(|key, _| keys.contains(key) == (name == "Pick"));
                computed(shape)
            }
            ("Record", [keys, ty]) => {
                let member = |key| (key, Member::new(Slot { ty: ty.clone(), at: None, is_written: true }, 0));
                computed(Shape { members: self.keys(keys)?.into_iter().map(member).collect(), ..Shape::default() })
            }
            ("NonNullable", [ty]) => {
                let members = self.alternatives(ty);
                let is_known = !members.iter().any(|it| matches!(it, Type::Variable(..) | Type::Operator(..)));
                let kept = members.into_iter().filter(|it| !matches!(it.keyword(), Some(NULL_TYPE | UNDEFINED_TYPE)));
                is_known.then(|| Type::union(kept))
            }
            ("Exclude" | "Extract", [ty, keys]) => {
                let (all, keys) = (self.keys(ty)?, self.keys(keys)?);
                let is_plain = !all.iter().chain(&keys).any(|key| key.starts_with('['));
                let members = self.alternatives(ty).into_iter().zip(all);
                let kept = members.filter(|(_, key)| keys.contains(key) == (name == "Extract"));
                is_plain.then(|| Type::union(kept.map(|(member, _)| member)))
            }
            ("ReturnType" | "Parameters", [ty]) => {
                let Type::Function(overloads) = self.shape(ty).members.remove(CALL_KEY)?.slot.ty else { return None };
                let last = overloads.last()?;
                // The compiler puts in the constraint of each type parameter.
                let constraint =
                    |parameter| last.apply(&[]).under(parameter, CONSTRAINT).unwrap_or(Type::Keyword(UNKNOWN_TYPE));
                let signature =
                    Signature::of(&last.apply(&last.type_parameters().into_iter().map(constraint).collect::<Vec<_>>()));
                Some(if name == "ReturnType" { signature.result.ty } else { signature.arguments() })
            }
            _ => None,
        }
    }

    /// The members of a type's values, if they are all known.
    fn whole_shape<'s>(&mut self, ty: &Type<'s>) -> Option<Shape<'s>> {
        let Shape { members, opaque, .. } = self.shape(ty).instance();
        opaque.is_empty().then(|| Shape { members, ..Shape::default() })
    }

    /// The names of the members that a type of keys stands for.
    pub fn keys(&mut self, ty: &Type) -> Option<Vec<String>> {
        let name = |key: &Type| match key {
            Type::Literal(_, value) => Some(value.to_string()),
            _ => INDEX_KEYS.iter().find(|(kind, _)| Some(*kind) == key.keyword()).map(|(_, name)| (*name).to_owned()),
        };
        self.alternatives(ty).iter().map(name).collect()
    }

    fn indexed<'s>(&mut self, object: &Type<'s>, index: &Type<'s>) -> Option<Type<'s>> {
        let object = self.evaluate(object);
        if let (Type::List { elements, .. }, Some(NUMBER_TYPE)) = (&object, index.keyword()) {
            return Some(Type::union(elements.iter().map(|element| element.ty.clone())));
        }
        if let (Type::List { elements, .. }, Type::Literal(NUMBER_TYPE, place)) = (&object, index) {
            let fixed = elements.iter().take_while(|element| !element.is_rest).nth(place.parse().ok()?)?;
            return Some(if fixed.is_optional { fixed.ty.or_undefined() } else { fixed.ty.clone() });
        }
        // Each member of a large interface may be looked up in turn, so its whole shape is made only if need be.
        if let (Type::Declared(owner), Type::Literal(STRING_TYPE, name)) = (&object, index)
            && owner.kind() == INTERFACE
            && let Some(own) = infer::member_of(object.clone(), name, 0)
        {
            return Some(own);
        }
        let shape = self.shape(&object);
        let member = |key: &String| shape.members.get(key).map(Member::ty);
        Some(Type::union(self.keys(index)?.iter().map(member).collect::<Option<Vec<_>>>()?))
    }
}

/// What a mapped type copies, under the utility types that its modifiers amount to. Only call signatures are lost.
pub(super) fn copied<'s>(mapped: &Type<'s>) -> Option<Type<'s>> {
    let Type::Operator(MAPPED_TYPE, mark, parts) = mapped else { return None };
    let (COPY, [_, _, Type::Operator(_, _, value), modifiers @ ..]) = (&**mark, &**parts) else { return None };
    let Type::Operator(INDEXED_TYPE, _, indexed) = value.first()? else { return None };
    modifiers.iter().try_fold(indexed.first()?.clone(), |ty, modifier| {
        let Type::Operator(kind, bits, _) = modifier else { return None };
        let utility = match (*kind, bits.parse().ok()?) {
            (ADDED_MODIFIER, bits::OPTIONAL) => "Partial",
            (ADDED_MODIFIER, bits::READONLY) => "Readonly",
            (REMOVED_MODIFIER, bits::OPTIONAL) => "Required",
            _ => return None,
        };
        Some(Type::Outside(utility.into(), [ty].into()))
    })
}

/// The elements that `...` makes of a type. A named one is not opened, since it may hold itself.
pub(super) fn spread(ty: Type) -> Vec<Element> {
    let rest = |ty| vec![Element { ty, is_optional: false, is_rest: true }];
    match ty {
        Type::List { elements, .. } => elements.to_vec(),
        Type::Inferred | Type::Keyword(ANY_TYPE) => rest(ty),
        _ => rest(Type::Operator(SPREAD, "".into(), [ty].into())),
    }
}

pub(super) struct EnumMember<'s> {
    pub at: Definition<'s>,
    /// As a message shows it.
    pub value: String,
}

impl EnumMember<'_> {
    pub fn ty<'s>(&self, owner: &Declared) -> Type<'s> {
        let keyword = if self.value.starts_with('"') { STRING_TYPE } else { NUMBER_TYPE };
        Type::Literal(keyword, format!("{}.{} = {}", owner.name(), self.at.text(), self.value).into())
    }
}

/// An enum's members. One with no value follows the one before.
pub(super) fn enum_members<'s>(parts: &[Definition<'s>]) -> BTreeMap<&'s str, EnumMember<'s>> {
    let mut members = BTreeMap::new();
    for part in parts {
        let mut next = "0".to_owned();
        for at in part.children().filter(|child| child.kind() == ENUM_MEMBER) {
            let value = operands(at).nth(1).map_or(next, |written| {
                match values::literal(written).or_else(|| values::constant(&lookup(written))) {
                    Some(Type::Literal(STRING_TYPE, text)) => format!("{text:?}"),
                    Some(Type::Literal(_, number)) => number.to_string(),
                    _ => written.quote().replace(' ', ""),
                }
            });
            next = value.parse::<f64>().map_or_else(|_| format!("{value}+1"), |number| (number + 1.0).to_string());
            members.insert(at.text(), EnumMember { at, value });
        }
    }
    members
}

/// The type of the enum member that a dotted path names, if it names one.
pub(super) fn enum_member(path: Definition) -> Option<Type> {
    let owner = Declared::of(&holders(path))?;
    Some(enum_members(&owner.parts).get(path.text())?.ty(&owner))
}
