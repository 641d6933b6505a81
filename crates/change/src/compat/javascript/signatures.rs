//! Compares functions. Whoever does not supply a function supplies its arguments.

use std::collections::BTreeMap;

use canontra_lang_javascript::bits;
use canontra_lang_javascript::kinds::*;

use super::difference::{Difference, Fit, Supplier};
use super::evaluate::{Evaluator, spread};
use super::optional::is_tolerated;
use super::relate::Comparer;
use super::shapes::Slot;
use super::types::{Element, Type, Written, is_binding, is_untyped, operands};
use super::{infer, values};
use crate::compat::side::Definition;
use crate::compat::types::Type as Syntax;
use crate::kinds;

pub(super) struct Signature<'s> {
    at: Definition<'s>,
    pub this: Slot<'s>,
    pub parameters: Vec<Parameter<'s>>,
    pub result: Slot<'s>,
}

pub(super) struct Parameter<'s> {
    at: Definition<'s>,
    /// Of one argument, even for a rest parameter.
    pub slot: Slot<'s>,
    is_optional: bool,
    is_rest: bool,
}

impl<'s> Signature<'s> {
    /// Reads a function whose type parameters have their arguments.
    pub fn of(function: &Written<'s>) -> Signature<'s> {
        let at = function.at;
        let written = at.children().filter(|child| child.kind() == PARAMETER);
        let mut parameters: Vec<Parameter> = written.flat_map(|parameter| Parameter::of(function, parameter)).collect();
        // One with a default must still be passed if a later one must, as only a compiler can demand.
        let required =
            parameters.iter().rposition(|it| !it.is_optional).filter(|_| !is_untyped(at)).map_or(0, |last| last + 1);
        for parameter in parameters[..required].iter_mut().filter(|it| it.is_optional && !it.is_rest) {
            (parameter.slot.ty, parameter.is_optional) = (parameter.slot.ty.or_undefined(), false);
        }
        let this = at.child(THIS_PARAMETER).and_then(|this| Slot::annotated(function, this));
        let is_constructor =
            at.text() == "constructor" || at.child(BODY).is_none() && at.child(EXPRESSION_BODY).is_none();
        let inferred = || Slot::inferred(if is_constructor { Type::Inferred } else { infer::result(function) });
        Signature {
            at,
            this: this.unwrap_or(Slot::inferred(Type::Keyword(UNKNOWN_TYPE))),
            parameters,
            result: Slot::annotated(function, at).unwrap_or_else(inferred),
        }
    }

    /// Its parameters as a tuple.
    pub fn arguments(&self) -> Type<'s> {
        let element = |it: &Parameter<'s>| Element {
            ty: it.slot.ty.clone(),
            is_optional: it.is_optional && !it.is_rest,
            is_rest: it.is_rest,
        };
        Type::List { is_readonly: false, elements: self.parameters.iter().map(element).collect() }
    }

    /// The parameter that an argument goes to.
    fn taker(&self, place: usize) -> Option<&Parameter<'s>> {
        self.parameters.get(place).or(self.parameters.last().filter(|last| last.is_rest))
    }

    /// Whether it reads arguments that it does not declare.
    fn reads_arguments(&self) -> bool {
        let mut code = self.at.child(BODY).filter(|&body| is_untyped(body)).into_iter().flat_map(infer::own_code);
        code.any(|node| node.kind() == NAME && node.text() == "arguments")
    }
}

impl<'s> Parameter<'s> {
    /// A rest parameter whose type is a tuple is several.
    fn of(function: &Written<'s>, at: Definition<'s>) -> Vec<Parameter<'s>> {
        let slot =
            Slot::annotated(function, at).unwrap_or_else(|| match (at.child(OBJECT_PATTERN), at.child(DEFAULT)) {
                (Some(pattern), _) => {
                    Slot { ty: Type::Object(function.to(pattern)), at: Some(pattern), is_written: false }
                }
                (_, Some(default)) if !is_untyped(at) => {
                    Slot { ty: infer::infer(function, default, false), at: Some(default), is_written: false }
                }
                _ => Slot::inferred(Type::Inferred),
            });
        if at.bits() & bits::REST == 0 {
            let is_optional = at.bits() & bits::OPTIONAL != 0 || at.child(DEFAULT).is_some();
            return vec![Parameter { at, slot, is_optional, is_rest: false }];
        }
        let elements = spread(Evaluator::new().evaluate(&slot.ty)).into_iter();
        let parameter = |element: Element<'s>| Parameter {
            at,
            slot: Slot { ty: element.ty, ..slot.clone() },
            is_optional: element.is_optional || element.is_rest,
            is_rest: element.is_rest,
        };
        elements.map(parameter).collect()
    }

    fn name(&self) -> Option<&'s str> {
        self.at.children().find(is_binding).map(|name| name.text())
    }

    fn label(&self, place: usize) -> String {
        self.name().map_or_else(|| format!("parameter {}", place + 1), |name| format!("`{name}`"))
    }
}

impl<'s> Comparer<'s> {
    /// Each overload that callers rely on must have one in the other version that serves them.
    pub fn overloads(&mut self, olds: &[Written<'s>], news: &[Written<'s>], by: Supplier) -> Vec<Difference<'s>> {
        if let ([old], [new]) = (olds, news) {
            return self.signatures(old, new, by);
        }
        let (offered, needed) = by.orient(olds, news);
        let mut is_used = vec![false; offered.len()];
        let mut differences = Vec::new();
        for (place, wanted) in needed.iter().enumerate() {
            let Some((chosen, found)) = self.best_overload(offered, wanted, place, by) else { continue };
            // A call goes to the first overload that takes it.
            let earlier = (0..chosen).filter(|&earlier| !is_used[earlier]);
            let takers = earlier.map(|earlier| self.offer(&offered[earlier], wanted, by)).collect::<Vec<_>>();
            let taker = takers.into_iter().find(|found| {
                !Fit::of(found).holds() && found.iter().all(|it| !it.breaks() || it.kind == &kinds::RETURN_TYPE_CHANGED)
            });
            let is_taken = std::mem::replace(&mut is_used[chosen], true);
            match taker.unwrap_or(found) {
                found if Fit::of(&found).holds() || (!is_taken && olds.len() > 1 && olds.len() <= news.len()) => {
                    differences.extend(found)
                }
                _ => differences.push(Difference::new(
                    &kinds::PARAMETER_TYPE_CHANGED,
                    wanted.at,
                    format!("has no overload that can be shown to serve {}", wanted.at.quote()),
                )),
            }
        }
        for (unused, _) in offered.iter().zip(is_used).filter(|(_, is_used)| !is_used) {
            let verb = if by == Supplier::Library { "has the new overload" } else { "no longer needs the overload" };
            differences.push(Difference::new(&kinds::WIDENED, unused.at, format!("{verb} {}", unused.at.quote())));
        }
        differences
    }

    /// The overload that differs least from one, looking first at that in the same place.
    fn best_overload(
        &mut self,
        offered: &[Written<'s>],
        wanted: &Written<'s>,
        place: usize,
        by: Supplier,
    ) -> Option<(usize, Vec<Difference<'s>>)> {
        let mut candidates = Vec::new();
        for chosen in (place..offered.len()).chain(0..place.min(offered.len())) {
            let found = self.offer(&offered[chosen], wanted, by);
            if found.is_empty() {
                return Some((chosen, found));
            }
            candidates.push((chosen, found));
        }
        candidates.into_iter().min_by_key(|(_, found)| (found.iter().filter(|it| it.breaks()).count(), found.len()))
    }

    fn offer(&mut self, offered: &Written<'s>, wanted: &Written<'s>, by: Supplier) -> Vec<Difference<'s>> {
        let (old, new) = by.orient(offered, wanted);
        self.signatures(old, new, by)
    }

    fn signatures(&mut self, old: &Written<'s>, new: &Written<'s>, by: Supplier) -> Vec<Difference<'s>> {
        let ([before, after], mut differences) = self.generics(old, new, by);
        let (old, new) = (Signature::of(&old.apply(&before)), Signature::of(&new.apply(&after)));
        let subject = (&kinds::PARAMETER_TYPE_CHANGED, "takes for `this`");
        differences.extend(self.slots([&old.this, &new.this], new.at, by.other(), subject));
        for place in 0..old.parameters.len().max(new.parameters.len()) {
            differences.extend(self.parameter(&old, &new, place, by));
        }
        differences.extend(self.results(&old, &new, by));
        let (source, target) = by.orient(old.at, new.at);
        if target.kind() == CONSTRUCTOR_TYPE && source.bits() & !target.bits() & bits::ABSTRACT != 0 {
            differences.push(Difference::new(&kinds::MODIFIER_CHANGED, new.at, "differs in being abstract"));
        }
        differences
    }

    fn parameter(
        &mut self,
        old: &Signature<'s>,
        new: &Signature<'s>,
        place: usize,
        by: Supplier,
    ) -> Vec<Difference<'s>> {
        let is_library = by == Supplier::Library;
        let (was, is) = match (old.taker(place), new.taker(place)) {
            (Some(was), Some(is)) if !was.is_rest || new.parameters.iter().any(|it| it.is_rest) || !is_library => {
                (was, is)
            }
            (Some(was), _) if !new.reads_arguments() => {
                let kind = if is_library || !was.is_optional { &kinds::PARAMETER_REMOVED } else { &kinds::WIDENED };
                return vec![Difference::new(kind, new.at, format!("no longer takes {}", was.at.quote()))];
            }
            (None, Some(is)) if !old.reads_arguments() => {
                let (kind, adjective) = match (is.is_optional || is_tolerated(is.at), is_library) {
                    (false, true) => (&kinds::PARAMETER_ADDED, "required"),
                    (false, false) => (&kinds::WIDENED, "new"),
                    (true, _) => (&kinds::OPTIONAL_PARAMETER_ADDED, "optional"),
                };
                return vec![Difference::new(
                    kind,
                    is.at,
                    format!("takes the {adjective} parameter {}", is.at.quote()),
                )];
            }
            _ => return Vec::new(),
        };
        let label = is.label(place);
        let moved_to = || new.parameters.iter().position(|it| it.name().is_some() && it.name() == was.name());
        // A name that gives way to a new one, as in a change of spelling, says nothing. One that goes elsewhere does.
        if is_library
            && is.name() != was.name()
            && !was.is_rest
            && let Some(moved_to) = moved_to()
        {
            let message = format!("takes {} as parameter {}, which was {}", was.label(place), moved_to + 1, place + 1);
            return vec![Difference::new(&kinds::PARAMETER_MOVED, is.at, message)];
        }

        let mut differences = Vec::new();
        if was.is_optional != is.is_optional || was.is_rest != is.is_rest {
            let breaks =
                was.is_optional != is.is_optional && is.is_optional != is_library && !by.orient(was, is).0.is_rest;
            let change = match (is.is_rest, is.is_optional) {
                (true, _) => "takes any number for",
                (_, true) => "no longer requires",
                _ => "now requires",
            };
            let kind = if breaks { &kinds::PARAMETER_RESTRICTED } else { &kinds::WIDENED };
            differences.push(Difference::new(kind, is.at, format!("{change} {label}")));
        }
        if let [Some(before), Some(after)] = [was, is].map(|it| operands(it.at.child(DEFAULT)?).next())
            && !is_same_value(before, after)
        {
            let message = format!("has {} as the default of {label}, which was {}", after.quote(), before.quote());
            differences.push(Difference::new(&kinds::DEFAULT_CHANGED, is.at, message));
        }
        let mut defaults = destructured_defaults(is.at);
        for (key, before) in destructured_defaults(was.at) {
            if let Some(after) = defaults.remove(key).filter(|&after| !is_same_value(before, after)) {
                let message = format!("has {} as the default of `{key}`, which was {}", after.quote(), before.quote());
                differences.push(Difference::new(&kinds::DEFAULT_CHANGED, after, message));
            }
        }
        let may_be_undefined = [was, is].iter().any(|it| it.is_optional && !it.is_rest);
        let [before, after] = [was, is].map(|Parameter { slot, .. }| match may_be_undefined {
            true => Slot { ty: slot.ty.or_undefined(), ..slot.clone() },
            false => slot.clone(),
        });
        let subject = format!("takes {label} as");
        differences.extend(self.slots(
            [&before, &after],
            is.at,
            by.other(),
            (&kinds::PARAMETER_TYPE_CHANGED, &subject),
        ));
        differences
    }

    fn results(&mut self, old: &Signature<'s>, new: &Signature<'s>, by: Supplier) -> Option<Difference<'s>> {
        let (source, target) = by.orient(&old.result.ty, &new.result.ty);
        let is_unknown = [source, target].iter().any(|ty| matches!(ty, Type::Inferred));
        for (bit, word) in [(bits::ASYNC, "async"), (bits::GENERATOR, "a generator")] {
            if is_unknown && !old.result.is_written && (old.at.bits() ^ new.at.bits()) & bit != 0 {
                let message =
                    if new.at.bits() & bit == 0 { format!("is no longer {word}") } else { format!("is {word} now") };
                return Some(Difference::new(&kinds::MODIFIER_CHANGED, new.at, message));
            }
        }
        // Nobody looks at a `void` result, but a caller must wait for a promise.
        let is_ignored = target.keyword() == Some(VOID_TYPE) && !(by == Supplier::Library && source.is_promise());
        let difference =
            self.slots([&old.result, &new.result], new.at, by, (&kinds::RETURN_TYPE_CHANGED, "returns"))?;
        match is_ignored {
            true if !old.result.is_written && !new.result.is_written => None,
            true => Some(Difference::new(&kinds::WIDENED, new.at, "has another result, where `void` was expected")),
            false => Some(difference),
        }
    }
}

/// The defaults in a parameter's pattern, by key.
fn destructured_defaults(parameter: Definition<'_>) -> BTreeMap<&str, Definition<'_>> {
    let properties = parameter.child(OBJECT_PATTERN).into_iter().flat_map(operands);
    properties.filter_map(|it| Some((it.text(), operands(it.child(DEFAULTED)?.child(DEFAULT)?).next()?))).collect()
}

/// Whether two defaults are the same expression, or name constants that are the same literal.
fn is_same_value(old: Definition, new: Definition) -> bool {
    let [before, after] = [old, new].map(|value| {
        let literal = values::literal(value).or_else(|| values::queried(&Written::new(value), value));
        if let Some(Type::Literal(keyword, text)) = literal { Some((keyword, text)) } else { None }
    });
    if before.is_some() && after.is_some() {
        return before == after;
    }
    Syntax::of(old) == Syntax::of(new) || values::inlined(old) == values::inlined(new)
}
