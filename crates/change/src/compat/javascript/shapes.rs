//! The members of object types, inherited ones included.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use canontra_ir::Kind;
use canontra_lang_javascript::bits;
use canontra_lang_javascript::kinds::*;

use super::assigned::{assigned_members, assigned_prototypes, helper};
use super::evaluate::{Evaluator, enum_members};
use super::types::{Declared, Type, Written, is_binding, is_untyped, operands};
use super::{infer, platform, values};
use crate::compat::side::Definition;

/// The names that signatures go by among members.
pub(super) const CALL_KEY: &str = "()";
pub(super) const NEW_KEY: &str = "new()";
pub(super) const INDEX_KEYS: [(Kind, &str); 3] =
    [(STRING_TYPE, "[string]"), (NUMBER_TYPE, "[number]"), (SYMBOL_TYPE, "[symbol]")];

/// What starts the names of a class's own members, as against those of its instances.
pub(super) const STATIC_PREFIX: &str = "static ";
pub(super) const CONSTRUCTOR_KEY: &str = "static constructor";

/// The member of a class's object that has the type of its instances.
pub(super) const PROTOTYPE_KEY: &str = "prototype";

/// A type with a longer line of bases than this is taken to be its own base.
const MOST_ANCESTORS: u32 = 32;

/// A type in its place.
#[derive(Clone)]
pub(super) struct Slot<'s> {
    pub ty: Type<'s>,
    /// What a message quotes.
    pub at: Option<Definition<'s>>,
    pub is_written: bool,
}

impl<'s> Slot<'s> {
    pub fn written(ty: Type<'s>, at: Definition<'s>) -> Slot<'s> {
        Slot { ty, at: Some(at), is_written: true }
    }

    pub fn inferred(ty: Type<'s>) -> Slot<'s> {
        Slot { ty, at: None, is_written: false }
    }

    /// The type in a node's annotation.
    pub fn annotated(scope: &Written<'s>, node: Definition<'s>) -> Option<Slot<'s>> {
        let at = operands(node.child(ANNOTATION)?).next()?;
        Some(Slot::written(scope.read(at), at))
    }
}

#[derive(Clone)]
pub(super) struct Member<'s> {
    /// Its declaration, unless a utility type made it.
    pub at: Option<Definition<'s>>,
    /// What reading it gives.
    pub slot: Slot<'s>,
    /// What may be assigned to it, if it is a class's field or setter.
    pub accepts: Option<Slot<'s>>,
    pub bits: u32,
}

impl<'s> Member<'s> {
    pub fn new(slot: Slot<'s>, bits: u32) -> Member<'s> {
        Member { at: slot.at, slot, accepts: None, bits }
    }

    pub fn is(&self, bit: u32) -> bool {
        self.bits & bit != 0
    }

    /// Whether the comment just before it says `@internal`. One that a declaration file still has was published.
    pub fn is_internal(&self) -> bool {
        let source = self.at.filter(|at| !at.path().contains(".d."));
        let before = source.and_then(|at| at.file.text.get(..at.tree().span(at.node).start as usize));
        let before = before.unwrap_or_default().trim_end();
        match before.strip_suffix("*/").and_then(|it| it.rsplit_once("/*")) {
            Some((_, comment)) => comment.contains("@internal"),
            None => before
                .lines()
                .rev()
                .take_while(|it| it.trim_start().starts_with("//"))
                .any(|it| it.contains("@internal")),
        }
    }

    pub fn ty(&self) -> Type<'s> {
        if self.is(bits::OPTIONAL) { self.slot.ty.or_undefined() } else { self.slot.ty.clone() }
    }
}

#[derive(Clone, Default)]
pub(super) struct Shape<'s> {
    pub members: BTreeMap<String, Member<'s>>,
    /// The types that it extends or is an intersection of.
    pub bases: Vec<Type<'s>>,
    /// Those of them whose members are not known.
    pub opaque: Vec<Type<'s>>,
}

impl Evaluator {
    /// All the members and bases of a type. One that is no object is its own opaque base.
    pub fn shape<'s>(&mut self, ty: &Type<'s>) -> Shape<'s> {
        self.shape_within(ty, MOST_ANCESTORS)
    }

    fn shape_within<'s>(&mut self, ty: &Type<'s>, ancestors: u32) -> Shape<'s> {
        if ancestors == 0 {
            self.give_up();
        }
        let ty = self.evaluate(ty);
        if !ty.is_object() || !self.may_step() {
            return Shape { members: platform_members(&ty), opaque: vec![ty], ..Shape::default() };
        }
        let mut shape = Shape::own(&ty);
        for base in shape.bases.clone() {
            let Shape { members, bases, opaque } = self.shape_within(&base, ancestors - 1);
            shape.bases.extend(bases);
            shape.opaque.extend(opaque);
            for (name, member) in members {
                match (shape.members.entry(name), &ty) {
                    (Entry::Vacant(entry), _) => _ = entry.insert(member),
                    (Entry::Occupied(entry), Type::Intersection(_)) => intersect(entry.into_mut(), member),
                    (Entry::Occupied(_), _) => {}
                }
            }
        }
        // A class with no constructor anywhere has one that takes nothing.
        if let Type::Declared(class) = &ty
            && class.is_class()
            && !shape.members.contains_key(CONSTRUCTOR_KEY)
        {
            let header = class.header();
            let implicit = Type::Function([header.to(header.at.children().next().unwrap_or(header.at))].into());
            let ty = if shape.opaque.is_empty() { implicit } else { Type::Inferred };
            shape.members.insert(CONSTRUCTOR_KEY.to_owned(), Member::new(Slot::inferred(ty), 0));
        }
        shape
    }
}

/// What is known of the members of a type from outside the tree.
fn platform_members<'s>(ty: &Type<'s>) -> BTreeMap<String, Member<'s>> {
    let is_error = matches!(ty, Type::Outside(name, _) if platform::is_error(name));
    let members = [
        ("name", STRING_TYPE, 0),
        ("message", STRING_TYPE, 0),
        ("stack", STRING_TYPE, bits::OPTIONAL),
        ("cause", UNKNOWN_TYPE, bits::OPTIONAL),
    ];
    let member = |(name, keyword, bits): (&str, Kind, u32)| {
        (name.to_owned(), Member::new(Slot::inferred(Type::Keyword(keyword)), bits))
    };
    members.into_iter().filter(|_| is_error).map(member).collect()
}

fn intersect<'s>(member: &mut Member<'s>, other: Member<'s>) {
    member.bits &= other.bits;
    member.slot.ty = match (&member.slot.ty, &other.slot.ty) {
        (Type::Function(first), Type::Function(rest)) => Type::Function([&first[..], rest].concat().into()),
        _ => Type::Intersection([member.slot.ty.clone(), other.slot.ty].into()),
    };
}

impl<'s> Shape<'s> {
    pub fn of(ty: &Type<'s>) -> Shape<'s> {
        Evaluator::new().shape(ty)
    }

    /// What code outside a class sees of its instances.
    pub fn instance(mut self) -> Shape<'s> {
        self.members.retain(|name, member| !name.starts_with(STATIC_PREFIX) && !member.is(bits::PROTECTED));
        self
    }

    /// The members that an object type declares itself, and its direct bases.
    pub fn own(ty: &Type<'s>) -> Shape<'s> {
        let mut shape = Shape::default();
        match ty {
            Type::Computed(computed) => return Shape::clone(computed),
            Type::Intersection(parts) => shape.bases = parts.to_vec(),
            Type::Function(overloads) => shape.add_function(CALL_KEY, overloads.to_vec(), 0),
            Type::Object(object) if object.at.kind() == CONSTRUCTOR_TYPE => {
                shape.add_function(NEW_KEY, vec![object.clone()], 0)
            }
            Type::Object(object) => shape.add_body(object),
            Type::Declared(declared) => declared.parts.iter().for_each(|&part| shape.add_part(declared, part)),
            Type::Value(parts) => shape.add_value(parts),
            _ => {}
        }
        shape
    }

    fn add_part(&mut self, declared: &Declared<'s>, part: Definition<'s>) {
        let body = declared.open(part);
        if matches!(body.at.kind(), FUNCTION | FUNCTION_EXPRESSION) {
            self.add_function(CONSTRUCTOR_KEY, vec![body.clone()], 0);
            self.add_constructed(&body);
        } else {
            self.add_body(&body);
        }
        self.bases.extend(assigned_prototypes(part).map(|source| match source.parent().map(helper) {
            Some("inherits") if source.dotted().is_some() => body.reference(source, source),
            _ => infer::infer(&body, source, false),
        }));
        for (path, at) in assigned_members(part) {
            match path.strip_prefix(PROTOTYPE_KEY) {
                Some("") => self.bases.push(Type::Inferred),
                Some(".constructor") => {}
                Some(name) => self.add_assigned(name.trim_start_matches('.').to_owned(), at),
                None => self.add_assigned(format!("{STATIC_PREFIX}{path}"), at),
            }
        }
    }

    /// The object that a class, an enum, a namespace or a function is.
    fn add_value(&mut self, parts: &[Definition<'s>]) {
        match Declared::of(parts) {
            Some(class) if class.is_class() => {
                let instance = Type::Declared(class);
                self.members.insert(PROTOTYPE_KEY.to_owned(), Member::new(Slot::inferred(instance.clone()), 0));
                for (name, member) in Shape::of(&instance).members {
                    let name = if name == CONSTRUCTOR_KEY { Some(NEW_KEY) } else { name.strip_prefix(STATIC_PREFIX) };
                    self.members.extend(name.map(|name| (name.to_owned(), member)));
                }
            }
            Some(owner) if owner.kind() == ENUM => {
                for (name, member) in enum_members(&owner.parts) {
                    self.members.insert(name.to_owned(), Member::new(Slot::written(member.ty(&owner), member.at), 0));
                }
            }
            _ => {
                self.bases.extend(values::bare(parts, 1).map(|slot| slot.ty));
                let assigned = parts.iter().flat_map(|&part| assigned_members(part));
                assigned.for_each(|(name, at)| self.add_assigned(name.to_owned(), at));
            }
        }
        let bodies = parts.iter().filter_map(|part| part.child(NAMESPACE_BODY));
        let mut inner: Vec<Definition> =
            bodies.flat_map(|body| body.children()).filter(Definition::is_public).collect();
        inner.sort_by_key(Definition::text);
        for namesakes in inner.chunk_by(|a, b| a.text() == b.text()) {
            self.members
                .extend(values::declared(namesakes, 1).map(|it| (namesakes[0].text().to_owned(), Member::new(it, 0))));
        }
    }

    fn add_assigned(&mut self, name: String, at: Definition<'s>) {
        let slot = match at.kind() {
            ASSIGN => Slot {
                ty: infer::infer(&Written::reached(at, 1), at, false),
                at: values::assigned(at),
                is_written: false,
            },
            _ => values::declared(&[at], 1).unwrap_or(Slot::inferred(Type::Inferred)),
        };
        self.members.insert(name, Member { at: Some(at), ..Member::new(slot, 0) });
    }

    /// The members of a class, an interface, a type literal, an object literal or a pattern.
    fn add_body(&mut self, body: &Written<'s>) {
        let is_class = matches!(body.at.kind(), CLASS | CLASS_EXPRESSION);
        let is_const = body.at.kind() == OBJECT && infer::is_constant(body.at);
        let mut methods: BTreeMap<String, Vec<Written>> = BTreeMap::new();
        for at in operands(body.at) {
            let (member, name, first) = (body.to(at), key(body, at, is_class), operands(at).next().unwrap_or(at));
            if name == CONSTRUCTOR_KEY {
                self.add_constructed(&member);
            }
            match at.kind() {
                EXTENDS if first.kind() == GENERIC_TYPE => self.bases.push(body.read(first)),
                EXTENDS => self.bases.push(body.reference(first, at)),
                SPREAD | EXPORT_ALL => self.bases.push(infer::infer(body, first, false)),
                _ if at.bits() & (bits::PRIVATE | bits::HASH_KEY) != 0 && name != CONSTRUCTOR_KEY => {}
                METHOD | METHOD_SIGNATURE | ANONYMOUS_METHOD | ANONYMOUS_SIGNATURE | OBJECT_METHOD | FUNCTION
                | CALL_SIGNATURE | CONSTRUCT_SIGNATURE => match at.bits() & (bits::GETTER | bits::SETTER) {
                    0 => methods.entry(name).or_default().push(member),
                    _ => self.add_accessor(name, &member),
                },
                FIELD | PROPERTY_SIGNATURE | INDEX_SIGNATURE | PROPERTY | VARIABLE | FUNCTION_VARIABLE
                | CLASS_VARIABLE | EXPORT => self.add_property(name, at, values::holder(&member, is_const), is_class),
                PATTERN_PROPERTY => self.add_property(name, at, Slot::inferred(Type::Inferred), false),
                REST_PATTERN => {
                    self.add_property(INDEX_KEYS[0].1.to_owned(), at, Slot::inferred(Type::Inferred), false)
                }
                _ => {}
            }
        }
        for (name, overloads) in methods {
            let bits = overloads[0].at.bits();
            self.add_function(&name, overloads, bits);
        }
    }

    fn add_function(&mut self, name: &str, mut overloads: Vec<Written<'s>>, bits: u32) {
        // Interfaces that merge share their overloads.
        if let Some(Member { slot: Slot { ty: Type::Function(earlier), .. }, .. }) = self.members.get(name) {
            overloads.extend(earlier.iter().cloned());
        }
        let Some(at) = overloads.first().map(|first| first.at) else { return };
        self.members.insert(name.to_owned(), Member::new(Slot::written(values::overloads(overloads), at), bits));
    }

    fn add_property(&mut self, name: String, at: Definition<'s>, slot: Slot<'s>, is_class: bool) {
        let bits = if at.kind() == PATTERN_PROPERTY { bits::OPTIONAL } else { at.bits() };
        let is_method = !slot.is_written && matches!(slot.ty, Type::Function(_));
        let mut member = Member { at: Some(at), ..Member::new(slot, bits) };
        if is_class && !is_method && !member.is(bits::READONLY) {
            member.accepts = Some(Slot { ty: member.ty(), ..member.slot.clone() });
        }
        self.members.insert(name, member);
    }

    fn add_accessor(&mut self, name: String, accessor: &Written<'s>) {
        let at = accessor.at;
        let unknown = || Slot::inferred(Type::Inferred);
        let new = || Member { at: Some(at), ..Member::new(unknown(), at.bits() | bits::READONLY) };
        let member = self.members.entry(name).or_insert_with(new);
        if let Some(parameter) = at.child(PARAMETER) {
            member.accepts = Slot::annotated(accessor, parameter).or_else(|| Some(member.slot.clone()));
            member.bits &= !bits::READONLY;
            if !member.is(bits::GETTER) || matches!(member.slot.ty, Type::Inferred) {
                member.slot = member.accepts.clone().unwrap_or_else(unknown);
            }
        } else {
            member.bits |= bits::GETTER;
            member.slot = Slot::annotated(accessor, at).unwrap_or_else(|| Slot::inferred(infer::result(accessor)));
        }
    }

    /// The fields that a constructor declares: by its parameters' modifiers, or in JavaScript by assigning them, itself or
    /// in a method that it calls.
    fn add_constructed(&mut self, constructor: &Written<'s>) {
        let is_field = |parameter: &Definition| {
            parameter.bits() & bits::PRIVATE == 0
                && parameter.bits() & (bits::PUBLIC | bits::PROTECTED | bits::READONLY) != 0
        };
        for at in constructor.at.children().filter(|child| child.kind() == PARAMETER).filter(is_field) {
            let name = at.children().find(is_binding).unwrap_or(at).text();
            self.add_property(name.to_owned(), at, values::holder(&constructor.to(at), false), true);
        }
        let code_of = |function: Definition<'s>| {
            function.child(BODY).filter(|&body| is_untyped(body)).into_iter().flat_map(infer::own_code)
        };
        let callees = code_of(constructor.at).filter(|node| node.kind() == CALL).filter_map(|call| call.child(MEMBER));
        let called: Vec<&str> = callees.filter(|it| it.child(THIS).is_some()).map(|it| it.text()).collect();
        let class = constructor.at.parent().filter(|class| matches!(class.kind(), CLASS | CLASS_EXPRESSION));
        let helpers = class.into_iter().flat_map(operands).filter(|method| called.contains(&method.text()));
        let code = [constructor.at].into_iter().chain(helpers).flat_map(code_of);
        for at in code.filter(|node| node.kind() == ASSIGN).filter_map(|assignment| assignment.children().next()) {
            if at.kind() == MEMBER && at.child(THIS).is_some() && !at.text().starts_with(['_', '#']) {
                let member = Member { at: Some(at), ..Member::new(Slot::inferred(Type::Inferred), 0) };
                self.members.entry(at.text().to_owned()).or_insert(member);
            }
        }
    }
}

/// The name that a member goes by in a shape.
fn key<'s>(scope: &Written<'s>, member: Definition<'s>, is_class: bool) -> String {
    let name = match (member.child(KEY_EXPRESSION).and_then(|key| operands(key).next()), member.child(PARAMETER)) {
        (Some(key), _) if key.kind() == STRING => key.text().to_owned(),
        (Some(key), _) => format!("[{}]", key.quote().trim_matches('`')),
        (_, Some(index)) if member.kind() == INDEX_SIGNATURE => {
            let keys = scope.under(index, ANNOTATION).and_then(|keys| keys.keyword());
            let known = INDEX_KEYS.iter().find(|(kind, _)| Some(*kind) == keys).map(|(_, name)| (*name).to_owned());
            known.unwrap_or_else(|| format!("[{}]", index.child(ANNOTATION).unwrap_or(index).quote().trim_matches('`')))
        }
        _ => member.text().to_owned(),
    };
    let is_static = is_class && (member.bits() & bits::STATIC != 0 || name == "constructor");
    if is_static { format!("{STATIC_PREFIX}{name}") } else { name }
}
