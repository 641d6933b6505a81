//! Compares type parameters, and chooses the type arguments to compare the rest with.

use std::rc::Rc;

use canontra_lang_javascript::bits;
use canontra_lang_javascript::kinds::*;

use super::difference::{Difference, Supplier};
use super::relate::Comparer;
use super::shapes::Slot;
use super::signatures::Signature;
use super::types::{Type, Written, operands};
use crate::compat::side::Definition;
use crate::kinds;

impl<'s> Comparer<'s> {
    /// Returns the arguments for each version. A parameter that both have is the same variable in both.
    pub fn generics(
        &mut self,
        old: &Written<'s>,
        new: &Written<'s>,
        by: Supplier,
    ) -> ([Vec<Type<'s>>; 2], Vec<Difference<'s>>) {
        let (olds, news) = (old.type_parameters(), new.type_parameters());
        let numbers: Vec<u32> = olds.iter().map(|_| self.fresh_variable()).collect();
        let [before, mut after] = [old, new].map(|side| variables(side, &numbers));
        let is_function = !matches!(new.at.kind(), CLASS | CLASS_EXPRESSION | INTERFACE | TYPE_ALIAS);
        if is_function {
            after = inferred_arguments(&old.apply(&before), new, after);
        }
        let (old, new) = (old.apply(&before), new.apply(&after));

        let mut differences = Vec::new();
        for (&was, &is) in olds.iter().zip(&news) {
            let [before, after] = [(&old, was), (&new, is)].map(|(scope, parameter)| constraint(scope, parameter));
            let subject = format!("constrains `{}` to", name(is));
            differences.extend(self.slots([&before, &after], is, by.other(), (&kinds::GENERICS_CHANGED, &subject)));
            // With `const`, calls infer literals and read-only tuples, which neither take nor give what they did.
            if (was.bits() ^ is.bits()) & bits::CONST != 0 {
                let verb = if is.bits() & bits::CONST == 0 { "no longer infers" } else { "now infers" };
                let message = format!("{verb} `{}` as `const`", name(is));
                differences.push(Difference::new(&kinds::GENERICS_CHANGED, is, message));
            }
            differences.extend(self.type_default([(&old, was), (&new, is)]));
        }
        for &was in olds.iter().skip(news.len()) {
            differences.push(Difference::new(
                &kinds::GENERICS_CHANGED,
                new.at,
                format!("has lost the type parameter `{}`", name(was)),
            ));
        }
        for (place, &is) in news.iter().enumerate().skip(olds.len()) {
            // A call that gave no type arguments has them inferred.
            let may_omit = is.child(TYPE_DEFAULT).is_some() || (is_function && olds.is_empty());
            let admits =
                after.get(place).is_none_or(|it| self.compare(it, &constraint(&new, is).ty, Supplier::Client).holds());
            let kind = if may_omit && admits { &kinds::WIDENED } else { &kinds::GENERICS_CHANGED };
            differences.push(Difference::new(kind, is, format!("has the new type parameter {}", is.quote())));
        }
        ([before, after], differences)
    }

    /// Clients that leave an argument out get its default, so that must stay the same.
    fn type_default(&mut self, [(old, was), (new, is)]: [(&Written<'s>, Definition<'s>); 2]) -> Option<Difference<'s>> {
        match (part(old, was, TYPE_DEFAULT), part(new, is, TYPE_DEFAULT)) {
            (None, None) => None,
            (None, Some(_)) => {
                Some(Difference::new(&kinds::WIDENED, is, format!("has a default for `{}` now", name(is))))
            }
            (Some(_), None) => {
                Some(Difference::new(&kinds::GENERICS_CHANGED, is, format!("has lost the default for `{}`", name(is))))
            }
            (Some(before), Some(after)) => {
                let subject = format!("defaults `{}` to", name(is));
                let ways = [Supplier::Library, Supplier::Client].into_iter();
                let found =
                    ways.filter_map(|by| self.slots([&before, &after], is, by, (&kinds::GENERICS_CHANGED, &subject)));
                found.max_by_key(Difference::breaks)
            }
        }
    }
}

/// A variable for each of the first type parameters, with its constraint.
pub(super) fn variables<'s>(owner: &Written<'s>, numbers: &[u32]) -> Vec<Type<'s>> {
    let scope = owner.apply(&numbers.iter().map(|&number| Type::Variable(number, None)).collect::<Vec<_>>());
    let variable = |(parameter, &number)| Type::Variable(number, scope.under(parameter, CONSTRAINT).map(Rc::new));
    owner.type_parameters().into_iter().zip(numbers).map(variable).collect()
}

/// Adds an argument for each new type parameter of a function: what old calls pass in its place, else its
/// default, else its constraint.
fn inferred_arguments<'s>(old: &Written<'s>, new: &Written<'s>, mut arguments: Vec<Type<'s>>) -> Vec<Type<'s>> {
    const SOUGHT: u32 = 0;
    for parameter in new.type_parameters().into_iter().skip(arguments.len()) {
        let marked = new.apply(&[&arguments[..], &[Type::Variable(SOUGHT, None)]].concat());
        let mut pairs = Signature::of(old).parameters.into_iter().zip(Signature::of(&marked).parameters);
        let passed = pairs.find_map(|(was, is)| match (&was.slot.ty, &is.slot.ty) {
            (passed, Type::Variable(SOUGHT, _)) => Some(passed.clone()),
            (Type::List { elements: passed, .. }, Type::List { elements: wanted, .. })
                if let ([passed], [wanted]) = (&**passed, &**wanted) =>
            {
                matches!(wanted.ty, Type::Variable(SOUGHT, _)).then(|| passed.ty.clone())
            }
            _ => None,
        });
        let scope = new.apply(&arguments);
        arguments.push(
            passed.or_else(|| scope.under(parameter, TYPE_DEFAULT)).unwrap_or_else(|| constraint(&scope, parameter).ty),
        );
    }
    arguments
}

fn constraint<'s>(scope: &Written<'s>, parameter: Definition<'s>) -> Slot<'s> {
    part(scope, parameter, CONSTRAINT).unwrap_or(Slot::inferred(Type::Keyword(UNKNOWN_TYPE)))
}

fn part<'s>(scope: &Written<'s>, parameter: Definition<'s>, kind: canontra_ir::Kind) -> Option<Slot<'s>> {
    operands(parameter.child(kind)?).next().map(|at| Slot::written(scope.read(at), at))
}

fn name<'s>(parameter: Definition<'s>) -> &'s str {
    parameter.at(parameter.node.next()).text()
}
