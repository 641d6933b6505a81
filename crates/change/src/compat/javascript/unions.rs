//! Compares two types of which at least one is a union.

use canontra_lang_javascript::kinds::*;
use foldhash::HashMap;

use super::difference::{BROKEN, Fit, Supplier};
use super::evaluate::Evaluator;
use super::relate::Comparer;
use super::types::Type;

impl<'s> Comparer<'s> {
    /// Each member of the source must fit one of the target. Those that pair off by name are not opened.
    pub fn unions(&mut self, source: &Type<'s>, target: &Type<'s>, by: Supplier) -> Fit {
        let (mut fit, mut left, mut cause) = (Fit::Same, Vec::new(), None);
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
                    Some(Fit::Broken(inner)) => cause = cause.or(inner),
                    None => {}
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
                _ => Fit::Broken(cause.clone()),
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
