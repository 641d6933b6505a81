//! Who supplies the values of each type, going by where the old API uses it.
//!
//! A type's variance is the same question, asked of its type parameters for a value that the library supplies.
//! Both grow together until nothing changes.

use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use canontra_graph::{FileId, Node, split};
use canontra_ir::Kind;
use canontra_lang_javascript::bits;
use canontra_lang_javascript::kinds::*;
use foldhash::{HashMap, HashSet};

use super::difference::Supplier;
use super::evaluate::{Evaluator, copied};
use super::generics::variables;
use super::platform::{is_among, is_view};
use super::relate::origin;
use super::shapes::{STATIC_PREFIX, Shape, Slot};
use super::signatures::Signature;
use super::types::{Declared, Type, best_typed};
use super::values;
use crate::compat::Api;
use crate::compat::side::Definition;

/// The platform's generic types whose arguments the compiler treats as covariant.
const COVARIANT_TYPES: &str = "Promise PromiseLike Awaited Set ReadonlySet Map ReadonlyMap WeakRef ArrayLike Iterable \
    Iterator IterableIterator IteratorResult Generator AsyncIterable AsyncIterator AsyncIterableIterator \
    AsyncGenerator ReadableStream Partial Required Readonly NonNullable ReturnType InstanceType react.PropsWithChildren";

/// Those that consume their first argument.
const CONTRAVARIANT_TYPES: &str =
    "WritableStream react.FC react.ComponentType react.ForwardRefExoticComponent react.Dispatch";

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Suppliers {
    pub library: bool,
    pub client: bool,
}

pub(super) const COVARIANT: Suppliers = Suppliers { library: true, client: false };
pub(super) const CONTRAVARIANT: Suppliers = Suppliers { library: false, client: true };
pub(super) const BOTH: Suppliers = Suppliers { library: true, client: true };

impl Suppliers {
    pub fn only(supplier: Supplier) -> Suppliers {
        if supplier == Supplier::Library { COVARIANT } else { CONTRAVARIANT }
    }

    pub fn each(self) -> impl Iterator<Item = Supplier> {
        self.library.then_some(Supplier::Library).into_iter().chain(self.client.then_some(Supplier::Client))
    }

    /// Who supplies a part with some variance, when these supply the whole.
    pub fn through(self, variance: Suppliers) -> Suppliers {
        Suppliers {
            library: (self.library && variance.library) || (self.client && variance.client),
            client: (self.library && variance.client) || (self.client && variance.library),
        }
    }

    /// Returns whether that added any.
    fn add(&mut self, other: Suppliers) -> bool {
        let sum = Suppliers { library: self.library || other.library, client: self.client || other.client };
        std::mem::replace(self, sum) != sum
    }
}

pub(super) fn outside_variance(name: &str, place: usize) -> Suppliers {
    match (name, place) {
        ("Generator" | "AsyncGenerator" | "Iterator" | "AsyncIterator", 2) => CONTRAVARIANT,
        ("Record", 1) | ("Pick" | "Omit" | "Exclude" | "Extract", 0) => COVARIANT,
        _ if is_among(COVARIANT_TYPES, name) || is_view(name) => COVARIANT,
        _ if is_among(CONTRAVARIANT_TYPES, name) => CONTRAVARIANT,
        _ => BOTH,
    }
}

/// A conditional type follows its branches, and a mapped type its values. Any other operand must stay the same.
pub(super) fn operand_variance(operator: Kind, operands: &[Type], place: usize) -> Suppliers {
    match (operator, &operands[place]) {
        (CONDITIONAL_TYPE | INFER_SCOPE, _) if place > 0 => COVARIANT,
        (MAPPED_TYPE, Type::Operator(ANNOTATION, ..)) | (ANNOTATION, _) => COVARIANT,
        _ => BOTH,
    }
}

#[derive(Default)]
pub(in crate::compat) struct Usage {
    /// By the old symbol of an export: its new ones. Overloads share one list.
    pairs: HashMap<Node, Vec<Arc<[Node]>>>,
    /// Those symbols, each with whether it is old.
    exported: HashSet<(Node, bool)>,
    suppliers: HashMap<Node, Suppliers>,
    /// By type and the place of its parameter.
    variances: HashMap<(Node, usize), Suppliers>,
}

impl Usage {
    /// Only exports that the change reaches are read, but those include every user of a type that it reaches.
    pub fn of(api: &Api) -> Usage {
        let mut walk = Walk::default();
        let mut types = Vec::new();
        let mut exported_values = Vec::new();
        for kept in &api.kept {
            let [olds, news] = kept.meanings.each_ref().map(|meaning| meaning.iter().map(|used| used.node));
            let successors: Arc<[Node]> = news.clone().collect();
            olds.clone().for_each(|old| walk.usage.pairs.entry(old).or_default().push(successors.clone()));
            walk.usage.exported.extend(olds.map(|old| (old, true)).chain(news.map(|new| (new, false))));
            if kept.is_reached {
                let parts = best_typed(api.old.definitions(&kept.meanings[0]));
                let declared = Declared::of(&parts);
                exported_values.extend(match &declared {
                    Some(class) if class.is_class() => Some(Type::Declared(class.clone())),
                    _ => values::declared(&parts, 0).map(|slot| slot.ty),
                });
                types.extend(declared);
            }
        }
        types.iter().for_each(|declared| walk.meet(declared, Suppliers::default()));
        walk.settle(&exported_values);
        // Clients may do anything with a type that the API itself does not use.
        let is_unused = |declared: &&Declared| declared.kind() != ENUM && walk.usage.suppliers(declared).is_none();
        let unused: Vec<&Declared> = types.iter().filter(is_unused).collect();
        unused.into_iter().for_each(|declared| walk.meet(declared, BOTH));
        walk.settle(&exported_values);
        walk.usage
    }

    pub(super) fn suppliers(&self, declared: &Declared) -> Option<Suppliers> {
        self.suppliers.get(&declared.parts[0].symbol()).copied().filter(|&it| it != Suppliers::default())
    }

    pub(super) fn variance(&self, old: &Declared, place: usize) -> Suppliers {
        match self.variances.get(&(old.parts[0].symbol(), place)) {
            Some(&unused) if unused == Suppliers::default() => COVARIANT,
            known => known.copied().unwrap_or(BOTH),
        }
    }

    pub(super) fn is_one_export(&self, old: &Declared, new: &Declared) -> bool {
        // A package may ship one declaration twice, in its source and in a `.d.ts`.
        let (symbol, sources) = (new.parts[0].symbol(), new.parts[0].side.graph.sources);
        let title = |node: Node| {
            (split(sources.path(node.file)).1.split('.').next(), sources.links(node.file).name(node.symbol))
        };
        let is_twin = |other: Node| {
            old.parts[0].side.is_old
                && !new.parts[0].side.is_old
                && sources.path(other.file).contains(".d.") != new.parts[0].path().contains(".d.")
                && title(other) == title(symbol)
        };
        let mut news = self.pairs.get(&old.parts[0].symbol()).into_iter().flatten().flat_map(|list| list.iter());
        news.any(|&it| it == symbol || is_twin(it))
    }

    pub(super) fn is_exported(&self, ty: &Type) -> bool {
        matches!(ty, Type::Declared(it) if self.exported.contains(&(it.parts[0].symbol(), it.parts[0].side.is_old)))
    }
}

#[derive(Default)]
struct Walk<'s> {
    usage: Usage,
    /// Every declared type that has been met.
    types: Vec<Declared<'s>>,
    has_grown: bool,
    /// The type whose body is being walked, and who supplies it.
    owner: Option<Node>,
    outer: Suppliers,
    seen: HashSet<(FileId, canontra_ir::Node, Discriminant<Type<'s>>, Suppliers)>,
}

impl<'s> Walk<'s> {
    fn settle(&mut self, exported_values: &[Type<'s>]) {
        self.has_grown = true;
        while std::mem::take(&mut self.has_grown) {
            (self.owner, self.outer) = (None, COVARIANT);
            self.seen.clear();
            exported_values.iter().for_each(|value| self.walk(value, COVARIANT));
            let mut next = 0;
            while let Some(declared) = self.types.get(next).cloned() {
                self.body(&declared);
                next += 1;
            }
        }
    }

    /// Instances of a class come from the library, wherever they then go.
    fn meet(&mut self, declared: &Declared<'s>, suppliers: Suppliers) {
        let symbol = declared.parts[0].symbol();
        if !self.usage.suppliers.contains_key(&symbol) {
            self.types.push(declared.clone());
            let places = 0..declared.header().type_parameters().len();
            self.usage.variances.extend(places.map(|place| ((symbol, place), Suppliers::default())));
        }
        let suppliers = if declared.is_class() { COVARIANT } else { suppliers };
        self.has_grown |= self.usage.suppliers.entry(symbol).or_default().add(suppliers);
    }

    /// Walks a type's own body, with each parameter as the variable that has its place for a number.
    fn body(&mut self, declared: &Declared<'s>) {
        let header = declared.header();
        let places: Vec<u32> = (0..header.type_parameters().len() as u32).collect();
        let arguments = variables(&header, &places);
        (self.owner, self.outer) = (None, self.usage.suppliers(declared).unwrap_or_default());
        self.seen.clear();
        self.constraints(&arguments, CONTRAVARIANT);
        self.owner = Some(declared.parts[0].symbol());
        let ty = Type::Declared(declared.with(arguments));
        match Evaluator::new().step(&ty) {
            Some(aliased) => self.walk(&aliased, COVARIANT),
            None => self.members(&ty, COVARIANT),
        }
    }

    fn walk(&mut self, ty: &Type<'s>, way: Suppliers) {
        let is_anonymous = ty.is_anonymous_object();
        // A function with members is declared where its own signature is.
        let place = |at: Definition| (at.symbol().file, at.node, discriminant(ty), way);
        if origin(ty).is_some_and(|at| is_anonymous && !self.seen.insert(place(at))) {
            return;
        }
        match ty {
            Type::Inferred | Type::Keyword(_) | Type::Literal(..) => {}
            Type::Variable(place, _) => {
                let variance = self.owner.and_then(|owner| self.usage.variances.get_mut(&(owner, *place as usize)));
                self.has_grown |= variance.is_some_and(|variance| variance.add(way));
            }
            Type::Union(parts) | Type::Intersection(parts) | Type::Operator(INDEXED_TYPE | SPREAD, _, parts) => {
                parts.iter().for_each(|part| self.walk(part, way));
            }
            // A test for a type gives clients values of it.
            Type::Operator(TYPE_PREDICATE, _, parts) => parts.iter().for_each(|part| self.walk(part, way)),
            // Clients that only pass a type's keys supply none of its values.
            Type::Operator(KEYOF_TYPE, _, parts)
                if let [Type::Declared(map)] = &**parts
                    && map.arguments.is_empty()
                    && self.outer.through(way) == CONTRAVARIANT =>
            {
                self.meet(map, COVARIANT)
            }
            _ if let Some(copied) = copied(ty) => self.walk(&copied, way),
            Type::Operator(operator, _, parts) => {
                for (place, part) in parts.iter().enumerate() {
                    self.walk(part, way.through(operand_variance(*operator, parts, place)));
                }
            }
            Type::List { elements, .. } => elements.iter().for_each(|element| self.walk(&element.ty, way)),
            Type::Outside(name, arguments) => {
                for (place, argument) in arguments.iter().enumerate() {
                    self.walk(argument, way.through(outside_variance(name, place)));
                }
            }
            Type::Declared(declared) => {
                self.meet(declared, self.outer.through(way));
                for (place, argument) in declared.header().apply(&declared.arguments).arguments().iter().enumerate() {
                    let variance = self.usage.variances.get(&(declared.parts[0].symbol(), place)).copied();
                    // A default may name the type itself, so only what is written is followed to any depth.
                    let is_default = place >= declared.arguments.len();
                    match argument {
                        Type::Declared(default) if is_default => {
                            self.meet(default, self.outer.through(way.through(variance.unwrap_or(BOTH))))
                        }
                        _ if is_default => {}
                        _ => self.walk(argument, way.through(variance.unwrap_or(BOTH))),
                    }
                }
            }
            Type::Function(overloads) => {
                for overload in overloads.iter() {
                    let arguments = variables(overload, &vec![u32::MAX; overload.type_parameters().len()]);
                    self.constraints(&arguments, way.through(CONTRAVARIANT));
                    let Signature { this, parameters, result, .. } = Signature::of(&overload.apply(&arguments));
                    let inputs = parameters.iter().map(|parameter| &parameter.slot).chain([&this]);
                    inputs.for_each(|input| self.walk(&input.ty, way.through(CONTRAVARIANT)));
                    self.walk(&result.ty, way);
                }
            }
            Type::Object(_) | Type::Value(_) | Type::Computed(_) => self.members(ty, way),
        }
    }

    fn constraints(&mut self, variables: &[Type<'s>], way: Suppliers) {
        for variable in variables {
            if let Type::Variable(_, Some(constraint)) = variable {
                self.walk(constraint, way);
            }
        }
    }

    fn members(&mut self, ty: &Type<'s>, way: Suppliers) {
        let Shape { members, bases, .. } = Shape::own(ty);
        bases.iter().for_each(|base| self.walk(base, way));
        for (name, member) in members.iter().filter(|(_, member)| !member.is(bits::PRIVATE)) {
            // What builds an instance is no part of its variance.
            let owner = self.owner.take_if(|_| name.starts_with(STATIC_PREFIX));
            self.walk(&member.slot.ty, if member.is(bits::ABSTRACT) { way.through(BOTH) } else { way });
            // A setter may take another type than its getter gives.
            let written = |slot: &Slot| slot.at.map(|at| at.quote());
            if let Some(accepted) = member.accepts.as_ref().filter(|&it| written(it) != written(&member.slot)) {
                self.walk(&accepted.ty, way.through(CONTRAVARIANT));
            }
            self.owner = self.owner.or(owner);
        }
    }
}
