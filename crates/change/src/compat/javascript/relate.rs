//! Whether the values of one version's type fit the other's.

use std::rc::Rc;

use canontra_graph::FileId;
use canontra_ir::Node;
use canontra_lang_javascript::kinds::*;
use foldhash::HashMap;

use super::difference::{BROKEN, Fit, Supplier};
use super::evaluate::Evaluator;
use super::shapes::{CALL_KEY, ERRORS, Shape};
use super::types::{Declared, Element, Type};
use super::usage::{self, Suppliers, Usage};
use crate::compat::side::Definition;

/// The comparison of two types gives up after this many pairs of their parts, or at this depth.
const MOST_STEPS: u32 = 50_000;
const MOST_DEPTH: u32 = 150;

/// A generic type that keeps unfolding into itself is taken to go on as it began, as the compiler takes it.
const MOST_UNFOLDINGS: usize = 3;

/// Each of the platform's types that fits another, with its type arguments unchanged.
const SUBTYPES: &str = "Promise:PromiseLike Set:ReadonlySet Set:Iterable ReadonlySet:Iterable Map:ReadonlyMap \
    IterableIterator:Iterable IterableIterator:Iterator Generator:IterableIterator Generator:Iterable \
    Generator:Iterator AsyncIterableIterator:AsyncIterable AsyncGenerator:AsyncIterableIterator \
    AsyncGenerator:AsyncIterable Buffer:Uint8Array ArrayBuffer:ArrayBufferLike \
    Element:Node Node:EventTarget Element:EventTarget";

/// What starts the names of the DOM's events.
const EVENTS: &str = "Animation Clipboard Close Composition Custom Drag Error Focus Input Keyboard Message Mouse Pointer \
    Progress Storage Submit Touch Transition UI Wheel";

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
            (Type::Outside(a, sources), Type::Outside(b, targets)) if a == b => {
                let is_inferred = |arguments: &[Type]| matches!(arguments, [Type::Inferred]);
                let is_even = sources.len() == targets.len() || is_inferred(sources) || is_inferred(targets);
                let fit = self.arguments(by.orient(sources, targets), by, |place| usage::outside_variance(a, place));
                Some(if is_even { fit } else { BROKEN })
            }
            (Type::Operator(a, x, sources), Type::Operator(b, y, targets))
                if a == b && x == y && sources.len() == targets.len() =>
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

    /// Each member of the source must fit one of the target. Those that pair off by name are not opened.
    fn unions(&mut self, source: &Type<'s>, target: &Type<'s>, by: Supplier) -> Fit {
        let (mut fit, mut left) = (Fit::Same, Vec::new());
        let mut is_met = vec![false; target.members().len()];
        let targets = target.members();
        let mut namesakes: HashMap<_, Vec<usize>> = HashMap::default();
        let heads = targets.iter().zip(0..).filter_map(|(target, place)| Some((head(target)?, place)));
        heads.for_each(|(head, place)| namesakes.entry(head).or_default().push(place));
        let declared: Vec<usize> =
            (0..targets.len()).filter(|&place| matches!(targets[place], Type::Declared(_))).collect();
        for member in source.members() {
            // A type of the tree may have been renamed behind its export.
            let renamed = || declared.iter().copied().filter(|_| matches!(member, Type::Declared(_))).collect();
            let mut places = head(member).and_then(|head| namesakes.get(&head)).cloned().unwrap_or_else(renamed);
            places.sort_by_key(|&place| is_met[place]);
            let mut best = None;
            for place in places {
                match self.by_name(member, &targets[place], by) {
                    Some(Fit::Same) => {
                        best = Some((Fit::Same, place));
                        break;
                    }
                    Some(Fit::Loose) => best = best.or(Some((Fit::Loose, place))),
                    _ => {}
                }
            }
            match best {
                Some((paired, place)) => (is_met[place], fit) = (true, fit.max(paired)),
                None => left.extend(Evaluator::new().alternatives(member)),
            }
        }
        if left.is_empty() && !is_met.contains(&false) {
            return fit;
        }
        let opened = |(member, is_met)| Evaluator::new().alternatives(member).into_iter().map(move |it| (it, is_met));
        let mut targets: Vec<(Type, bool)> = targets.iter().zip(is_met).flat_map(opened).collect();
        let mut next = 0;
        for member in &left {
            fit = fit.max(self.best_fit(member, &mut targets, &mut next, by).unwrap_or_else(|| match member {
                Type::Variable(_, Some(bound)) => self.fits(bound, target, by).max(Fit::Loose),
                Type::Keyword(ANY_TYPE) => Fit::loose_if(by == Supplier::Library),
                _ => BROKEN,
            }));
            if !fit.holds() {
                return fit;
            }
        }
        let (met, spare): (Vec<_>, Vec<_>) = targets.iter().partition(|(_, is_met)| *is_met);
        let mut is_repeat = |ty| met.iter().any(|(other, _)| self.by_name(ty, other, by) == Some(Fit::Same));
        if spare.iter().all(|(ty, _)| is_repeat(ty)) { fit } else { fit.max(Fit::Loose) }
    }

    /// Marks the target that a type fits best, if it fits one.
    fn best_fit(
        &mut self,
        source: &Type<'s>,
        targets: &mut [(Type<'s>, bool)],
        next: &mut usize,
        by: Supplier,
    ) -> Option<Fit> {
        let mut best = None;
        let is_unit = matches!(source, Type::Literal(..));
        // Where nothing moved, the next that is not yet met is the one.
        let first = (*next..targets.len()).find(|&place| !targets[place].1).unwrap_or(0);
        for place in (first..targets.len()).chain(0..first) {
            let (target, _) = &targets[place];
            let fit = match target {
                Type::Literal(..) if is_unit => self.by_name(source, target, by).unwrap_or(BROKEN),
                _ => self.fits(source, target, by),
            };
            if fit.holds() && (best.is_none() || fit == Fit::Same) {
                best = Some((place, fit));
            }
            if matches!(best, Some((_, Fit::Same))) {
                break;
            }
        }
        let (place, fit) = best?;
        (targets[place].1, *next) = (true, place + 1);
        Some(fit)
    }

    /// Compares two types, neither of which is a union or short for another.
    fn simple(&mut self, source: &Type<'s>, target: &Type<'s>, by: Supplier) -> Fit {
        match (source, target) {
            // A result may become more exact, but clients passed whatever they liked.
            (Type::Keyword(ANY_TYPE), _) => Fit::loose_if(by == Supplier::Library),
            (Type::Keyword(UNDEFINED_TYPE), Type::Keyword(VOID_TYPE)) => Fit::Loose,
            (Type::Variable(_, Some(bound)), _) => self.fits(bound, target, by).max(Fit::Loose),
            (Type::Literal(wider, _), Type::Keyword(keyword)) => Fit::loose_if(wider == keyword),
            (Type::Operator(TEMPLATE, ..), Type::Keyword(STRING_TYPE))
            | (Type::Operator(UNIQUE_TYPE, ..), Type::Keyword(SYMBOL_TYPE)) => Fit::Loose,
            (Type::List { .. } | Type::Outside(..), Type::Keyword(OBJECT_TYPE)) => Fit::Loose,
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
            _ if source.is_object() || target.is_object() => self.objects(source, target, by),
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

/// Whether one of the platform's types extends another.
fn is_subtype(name: &str, base: &str) -> bool {
    let is_among = |names: &str, name: &str| names.split(' ').any(|it| it == name);
    let is_element = |family: &str| name.starts_with(family) && name.ends_with("Element");
    match base {
        "Error" => is_among(ERRORS, name),
        "Event" => name.strip_suffix("Event").is_some_and(|start| is_among(EVENTS, start)),
        "HTMLElement" => is_element("HTML"),
        "Element" | "Node" | "EventTarget" if is_element("HTML") || is_element("SVG") => true,
        _ => is_among(SUBTYPES, &format!("{name}:{base}")),
    }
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

/// What tells most members of a union from the others. One with none has no name to pair off by.
fn head<'t>(ty: &'t Type) -> Option<(Option<u8>, &'t str)> {
    match ty {
        Type::Literal(kind, text) | Type::Operator(kind, text, _) => Some((Some(kind.0), text)),
        Type::Keyword(kind) => Some((Some(kind.0), "")),
        Type::Variable(..) | Type::Declared(_) | Type::Outside(..) => Some((None, ty.name())),
        _ => None,
    }
}
