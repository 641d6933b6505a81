//! Whether the values of one version's type fit the other's.

use std::rc::Rc;

use canontra_graph::FileId;
use canontra_ir::Node;
use canontra_lang_javascript::kinds::*;
use foldhash::HashMap;

use super::difference::{BROKEN, Fit, Supplier};
use super::evaluate::Evaluator;
use super::platform::{self, is_subtype};
use super::shapes::{CALL_KEY, Shape};
use super::signatures::Signature;
use super::types::{Declared, Element, Type};
use super::usage::{self, Suppliers, Usage};
use crate::compat::side::Definition;

/// The comparison of two types gives up after this many pairs of their parts, or at this depth.
const MOST_STEPS: u32 = 50_000;
const MOST_DEPTH: u32 = 150;

/// A generic type that keeps unfolding into itself is taken to go on as it began, as the compiler takes it.
const MOST_UNFOLDINGS: usize = 3;

/// The nodes that a source and a target are written at.
type Key = ([Option<(FileId, Node)>; 2], Supplier);

pub(super) struct Comparer<'s> {
    pub usage: &'s Usage,
    /// The export, which is the place of whatever has none of its own.
    pub at: Definition<'s>,
    /// Pairs that are settled, or that are taken to be the same while they are being compared.
    known: HashMap<Key, Fit>,
    /// Those that hold, in order, since each may rest on one before it that then fails.
    assumed: Vec<Key>,
    /// The generic and anonymous pairs that are being compared.
    open: Vec<Key>,
    variables: u32,
    steps: u32,
    depth: u32,
}

impl<'s> Comparer<'s> {
    pub fn new(usage: &'s Usage, at: Definition<'s>) -> Comparer<'s> {
        Comparer {
            usage,
            at,
            known: HashMap::default(),
            assumed: Vec::new(),
            open: Vec::new(),
            variables: 0,
            steps: 0,
            depth: 0,
        }
    }

    /// A number that no type variable has yet.
    pub fn fresh_variable(&mut self) -> u32 {
        self.variables += 1;
        self.variables
    }

    /// Whether only the verdict is wanted, and not every difference.
    pub fn is_nested(&self) -> bool {
        self.depth > 0
    }

    pub fn compare(&mut self, old: &Type<'s>, new: &Type<'s>, by: Supplier) -> Fit {
        let (source, target) = by.orient(old, new);
        self.fits(source, target, by)
    }

    pub fn fits(&mut self, source: &Type<'s>, target: &Type<'s>, by: Supplier) -> Fit {
        self.steps = if self.depth == 0 { 0 } else { self.steps.saturating_add(1) };
        if self.steps > MOST_STEPS || self.depth > MOST_DEPTH {
            // A type that holds itself leads this deep on every path, so few such paths are tried.
            self.steps = self.steps.saturating_add(MOST_STEPS / 100);
            return Fit::Broken(Some("it is too complex to compare".into()));
        }
        self.depth += 1;
        let fit = match self.by_name(source, target, by) {
            Some(fit) if fit.holds() || is_final(source) => fit,
            _ => self.guarded([source, target], by, |comparer| comparer.by_structure(source, target, by)),
        };
        self.depth -= 1;
        fit
    }

    /// Compares two types that have the same head, by their arguments.
    pub fn by_name(&mut self, source: &Type<'s>, target: &Type<'s>, by: Supplier) -> Option<Fit> {
        match (source, target) {
            (Type::Inferred, _) | (_, Type::Inferred) => Some(Fit::Same),
            (Type::Keyword(a), Type::Keyword(b)) => (a == b).then_some(Fit::Same),
            (Type::Literal(a, x), Type::Literal(b, y)) => (a == b && x == y).then_some(Fit::Same),
            (Type::Variable(a, _), Type::Variable(b, _)) => (a == b).then_some(Fit::Same),
            (Type::Declared(source), Type::Declared(target)) => {
                let (old, new) = by.orient(source, target);
                self.namesakes(old, new, by)
            }
            // What `declare global` adds to one of the platform's types is an export of its own.
            (Type::Declared(added), Type::Outside(name, _)) | (Type::Outside(name, _), Type::Declared(added)) => {
                let holder = added.parts[0].parent().and_then(|body| body.parent());
                (added.name() == &**name && added.arguments.is_empty() && holder?.kind() == GLOBAL).then_some(Fit::Same)
            }
            (Type::Outside(a, sources), Type::Outside(b, targets)) if a == b => {
                let is_inferred = |arguments: &[Type]| matches!(arguments, [Type::Inferred]);
                let is_open = is_inferred(sources) || is_inferred(targets);
                let [sources, targets] = [sources, targets]
                    .map(|written| if is_open { written.clone() } else { platform::with_defaults(a, written) });
                // A result may gain members.
                let variance = |place| match (&**a, place, by) {
                    ("Pick", 1, Supplier::Library) => usage::CONTRAVARIANT,
                    ("Omit", 1, Supplier::Library) => usage::COVARIANT,
                    _ => usage::outside_variance(a, place),
                };
                let fit = self.arguments(by.orient(&sources, &targets), by, variance);
                Some(if is_open || sources.len() == targets.len() { fit } else { BROKEN })
            }
            (Type::Operator(INDEXED_TYPE, _, sources), Type::Operator(INDEXED_TYPE, _, targets))
                if let Some(fit) = self.for_each_key(sources, targets, by) =>
            {
                Some(fit)
            }
            (Type::Operator(a, x, sources), Type::Operator(b, y, targets))
                if a == b && (x == y || *a == MAPPED_TYPE) && sources.len() == targets.len() =>
            {
                let mut fit = Fit::Same;
                for (place, (source, target)) in sources.iter().zip(targets.iter()).enumerate() {
                    fit = fit.max(match self.fits(source, target, by) {
                        // Types that fit each other may still have other keys, and pass other tests.
                        Fit::Loose if usage::operand_variance(*a, sources, place) == usage::BOTH => BROKEN,
                        operand => operand,
                    });
                    if !fit.holds() {
                        break;
                    }
                }
                Some(fit)
            }
            _ => None,
        }
    }

    /// Compares `Map[K]` for each key that the old `K` may be, if those are known and the maps differ.
    fn for_each_key(&mut self, sources: &[Type<'s>], targets: &[Type<'s>], by: Supplier) -> Option<Fit> {
        let ([old, Type::Variable(a, Some(keys))], [new, Type::Variable(b, _)]) = by.orient(sources, targets) else {
            return None;
        };
        let mut evaluator = Evaluator::new();
        let keys = evaluator.keys(keys).filter(|_| a == b)?;
        if self.compare(old, new, by) == Fit::Same {
            return Some(Fit::Same);
        }
        let [before, after] = [old, new].map(|map| evaluator.shape(map).members);
        keys.iter().try_fold(Fit::Same, |fit, key| {
            Some(fit.max(self.compare(&before.get(key)?.ty(), &after.get(key)?.ty(), by)))
        })
    }

    /// A change to an exported type is its own finding. Any other is compared once, whatever its arguments.
    fn namesakes(&mut self, old: &Declared<'s>, new: &Declared<'s>, by: Supplier) -> Option<Fit> {
        let body = if self.usage.is_one_export(old, new) {
            Fit::Same
        } else if old.name() == new.name() && old.kind() != ENUM {
            let by = if old.is_class() && new.is_class() { Supplier::Library } else { by };
            // The nodes of the names keep this apart from the same pair with its arguments.
            let key = ([old, new].map(|side| Some((side.parts[0].symbol().file, side.parts[0].node.next()))), by);
            self.remember(key, |comparer| Fit::of(&comparer.declarations(old, new, by)))
        } else {
            return None;
        };
        let mut before = old.header().apply(&old.arguments).arguments();
        let after = new.header().apply(&new.arguments).arguments();
        if new.arguments.len() > before.len() {
            before = new.header().apply(&before).arguments();
        }
        let usage = self.usage;
        Some(body.max(self.arguments((&before.into(), &after.into()), by, |place| usage.variance(old, place))))
    }

    fn arguments(
        &mut self,
        (olds, news): (&Rc<[Type<'s>]>, &Rc<[Type<'s>]>),
        by: Supplier,
        variance: impl Fn(usize) -> Suppliers,
    ) -> Fit {
        let mut fit = Fit::Same;
        for (place, (old, new)) in olds.iter().zip(news.iter()).enumerate() {
            for by in Suppliers::only(by).through(variance(place)).each() {
                let one_way = self.compare(old, new, by);
                // What is the same one way is the same the other.
                if one_way == Fit::Same {
                    break;
                }
                if !one_way.holds() {
                    return one_way;
                }
                fit = fit.max(one_way);
            }
        }
        fit
    }

    /// Ends the recursion of types that hold themselves.
    fn guarded(&mut self, pair: [&Type<'s>; 2], by: Supplier, compare: impl FnOnce(&mut Self) -> Fit) -> Fit {
        let key = (pair.map(|ty| origin(ty).map(|at| (at.symbol().file, at.node))), by);
        if pair.iter().all(|ty| matches!(ty, Type::Declared(declared) if declared.arguments.is_empty())) {
            return self.remember(key, compare);
        }
        if key.0.contains(&None) {
            return compare(self);
        }
        if self.open.iter().filter(|&open| *open == key).count() == MOST_UNFOLDINGS {
            return Fit::Same;
        }
        self.open.push(key);
        let fit = compare(self);
        self.open.pop();
        fit
    }

    fn remember(&mut self, key: Key, compare: impl FnOnce(&mut Self) -> Fit) -> Fit {
        if let Some(fit) = self.known.get(&key) {
            return fit.clone();
        }
        let first = self.assumed.len();
        self.known.insert(key, Fit::Same);
        let fit = compare(self);
        if fit.holds() {
            self.assumed.push(key);
        } else {
            self.assumed.drain(first..).for_each(|key| _ = self.known.remove(&key));
        }
        self.known.insert(key, fit.clone());
        fit
    }

    fn by_structure(&mut self, source: &Type<'s>, target: &Type<'s>, by: Supplier) -> Fit {
        let mut evaluator = Evaluator::new();
        match (source, target) {
            (Type::Keyword(UNKNOWN_TYPE), Type::Keyword(ANY_TYPE)) => Fit::loose_if(by == Supplier::Client),
            (_, Type::Keyword(ANY_TYPE | UNKNOWN_TYPE)) if evaluator.step(source).is_none() => Fit::Loose,
            (Type::Operator(TYPE_PREDICATE, asserts, _), Type::Keyword(BOOLEAN_TYPE)) => {
                Fit::loose_if(&**asserts == "0")
            }
            (Type::Intersection(sources), Type::Intersection(targets))
                if sources.len() == targets.len()
                    && sources.iter().zip(targets.iter()).all(|(a, b)| self.fits(a, b, by) == Fit::Same) =>
            {
                Fit::Same
            }
            (Type::Union(_), _) | (_, Type::Union(_)) => self.unions(source, target, by),
            _ => {
                let opened = (evaluator.step(source), evaluator.step(target));
                self.steps = self.steps.saturating_add(evaluator.waste());
                match opened {
                    (None, None) => self.simple(source, target, by),
                    (a, b) => self.fits(a.as_ref().unwrap_or(source), b.as_ref().unwrap_or(target), by),
                }
            }
        }
    }

    /// Compares two types, neither of which is a union or short for another.
    fn simple(&mut self, source: &Type<'s>, target: &Type<'s>, by: Supplier) -> Fit {
        match (source, target) {
            // A result may become more exact, but clients passed whatever they liked.
            (Type::Keyword(ANY_TYPE), _) => Fit::loose_if(by == Supplier::Library),
            (Type::Keyword(UNDEFINED_TYPE), Type::Keyword(VOID_TYPE)) => Fit::Loose,
            (_, Type::Outside(name, inner)) if let ("Readonly" | "Partial", [inner]) = (&**name, &**inner) => {
                self.fits(source, inner, by).max(Fit::Loose)
            }
            (Type::Outside(name, inner), _) if let ("Required" | "NonNullable", [inner]) = (&**name, &**inner) => {
                self.fits(inner, target, by).max(Fit::Loose)
            }
            (Type::Literal(STRING_TYPE, text), Type::Operator(TEMPLATE, _, parts)) => {
                Fit::loose_if(matches_template(text, parts))
            }
            _ if [source, target].iter().any(|ty| ty.name() == "react.FC")
                && let (Some(a), Some(b)) = (props(source), props(target)) =>
            {
                self.fits(&b, &a, by.other())
            }
            (Type::Outside(..), _) | (_, Type::Outside(..)) if [source, target].into_iter().all(is_void_function) => {
                Fit::Same
            }
            (Type::Variable(_, Some(bound)), _) => self.fits(bound, target, by).max(Fit::Loose),
            (Type::Literal(wider, _), Type::Keyword(keyword)) => Fit::loose_if(wider == keyword),
            (Type::Operator(TEMPLATE, ..), Type::Keyword(STRING_TYPE))
            | (Type::Operator(UNIQUE_TYPE, ..), Type::Keyword(SYMBOL_TYPE)) => Fit::Loose,
            (Type::List { .. } | Type::Outside(..), Type::Keyword(OBJECT_TYPE)) => Fit::Loose,
            // `{}` takes in strings and numbers.
            (Type::Object(empty), Type::Keyword(OBJECT_TYPE)) if empty.at.kind() == TYPE_LITERAL => {
                Fit::loose_if(empty.at.children().next().is_some())
            }
            (_, Type::Keyword(OBJECT_TYPE)) => Fit::loose_if(source.is_object()),
            (Type::List { is_readonly: a, elements: sources }, Type::List { is_readonly: b, elements: targets }) => {
                let access = if a == b { Fit::Same } else { Fit::loose_if(*b) };
                access.max(self.elements(sources, targets, by))
            }
            (Type::List { .. }, Type::Outside(name, arguments))
                if let ("Iterable" | "ArrayLike", [element]) = (&**name, &**arguments) =>
            {
                self.fits(source, &Type::array(element.clone(), true), by).max(Fit::Loose)
            }
            (Type::Outside(a, sources), Type::Outside(b, targets)) => Fit::loose_if(
                is_subtype(a, b) && self.arguments(by.orient(sources, targets), by, |_| usage::COVARIANT).holds(),
            ),
            (_, Type::Outside(name, _)) if &**name == "Function" => {
                Fit::loose_if(Shape::of(source).members.contains_key(CALL_KEY))
            }
            _ if source.is_object() || target.is_object() => {
                let fit = self.objects(source, target, by);
                match [source, target].map(|ty| (!fit.holds()).then(|| Evaluator::new().distributed(ty))?) {
                    [None, None] => fit,
                    [a, b] => Some(self.fits(a.as_ref().unwrap_or(source), b.as_ref().unwrap_or(target), by))
                        .filter(Fit::holds)
                        .unwrap_or(fit),
                }
            }
            _ => BROKEN,
        }
    }

    fn elements(&mut self, sources: &[Element<'s>], targets: &[Element<'s>], by: Supplier) -> Fit {
        let form = |element: &Element| (element.is_optional, element.is_rest);
        let is_alike = sources.iter().map(form).eq(targets.iter().map(form));
        let is_plain = |list: &[Element]| !list.iter().rev().skip(1).any(|element| element.is_rest);
        let required = |list: &[Element]| list.iter().filter(|it| !it.is_optional && !it.is_rest).count();
        if !is_alike && (!is_plain(sources) || !is_plain(targets) || required(sources) < required(targets)) {
            return BROKEN;
        }
        let mut fit = if is_alike { Fit::Same } else { Fit::Loose };
        for place in 0..sources.len().max(targets.len()) {
            let at = |list: &'_ [Element<'s>]| list.get(place).or(list.last().filter(|last| last.is_rest)).cloned();
            fit = fit.max(match (at(sources), at(targets)) {
                (Some(source), _) if source.is_rest && !targets.iter().any(|target| target.is_rest) => BROKEN,
                (Some(source), Some(target)) => self.fits(&source.ty, &target.ty, by),
                (Some(_), None) => BROKEN,
                // Clients may read an element that was optional.
                (None, target) => Fit::loose_if(by == Supplier::Client || target.is_some_and(|it| it.is_rest)),
            });
        }
        fit
    }
}

/// The props of a React component, or of a function that may serve as one.
fn props<'s>(component: &Type<'s>) -> Option<Type<'s>> {
    match component {
        Type::Outside(name, arguments) if &**name == "react.FC" => arguments.first().cloned(),
        Type::Function(overloads) if let [only] = &**overloads => {
            Some(Signature::of(&only.apply(&[])).parameters.first()?.slot.ty.clone())
        }
        _ => None,
    }
}

/// Whether a type is the DOM's `VoidFunction`, or what that stands for.
fn is_void_function(ty: &Type) -> bool {
    let is_plain = |it: Signature| it.parameters.is_empty() && it.result.ty.keyword() == Some(VOID_TYPE);
    match ty {
        Type::Function(overloads) => matches!(&**overloads, [only] if is_plain(Signature::of(only))),
        _ => ty.name() == "VoidFunction",
    }
}

/// Whether a string is one of a template's, if that has only text and `${string}`.
fn matches_template(text: &str, parts: &[Type]) -> bool {
    let (mut rest, mut is_open) = (text, false);
    for (place, part) in parts.iter().enumerate() {
        let after = match part {
            Type::Keyword(STRING_TYPE) => Some(rest),
            // An operator's mark starts with its bits.
            Type::Operator(TEMPLATE_TEXT, mark, _) if !is_open => rest.strip_prefix(&mark[1..]),
            Type::Operator(TEMPLATE_TEXT, mark, _) if place + 1 == parts.len() => return rest.ends_with(&mark[1..]),
            Type::Operator(TEMPLATE_TEXT, mark, _) => rest.split_once(&mark[1..]).map(|(_, after)| after),
            _ => None,
        };
        let Some(after) = after else { return false };
        (rest, is_open) = (after, part.keyword().is_some());
    }
    is_open || rest.is_empty()
}

/// Whether opening a type could show no more than its name and arguments did.
fn is_final(ty: &Type) -> bool {
    matches!(ty, Type::Declared(declared) if declared.arguments.is_empty() || declared.is_class())
        || (matches!(ty, Type::Outside(..) | Type::Operator(..)) && Evaluator::new().step(ty).is_none())
}

/// Where a type that may hold itself is written.
pub(super) fn origin<'s>(ty: &Type<'s>) -> Option<Definition<'s>> {
    match ty {
        Type::Declared(Declared { parts, .. }) | Type::Value(parts) => parts.first().copied(),
        Type::Object(object) => Some(object.at),
        Type::Function(overloads) => overloads.first().map(|first| first.at),
        _ => None,
    }
}
