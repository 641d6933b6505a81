//! Finds the rule that fits an instruction, or says how the nearest one does not.

use lli_isa::rules::{self, Condition, Leading, Pattern, Rule, Sort};
use lli_isa::{Element, Op};

use super::operands::Operand;

/// Why a rule does not fit.
pub(super) struct Miss {
    /// How many operands have the right element type, and how many did fit.
    progress: (usize, usize),
    /// The operand at fault, if it is one.
    pub operand: Option<usize>,
    pub message: String,
}

/// The element type and dimensions of the result, if the op has one.
pub(super) fn apply(op: Op, results: usize, operands: &[Operand]) -> Result<Option<(Element, Vec<u32>)>, Miss> {
    let has_counts = |rule: &&Rule| rule.operands.len() == operands.len() && rule.result.iter().count() == results;
    let candidates = rules::of(op).filter(has_counts);
    if let Some(result) = candidates.clone().find_map(|rule| Sizes::default().apply(rule, operands).ok()) {
        return Ok(result);
    }
    let misses = candidates.filter_map(|rule| {
        let mut sizes = Sizes::default();
        sizes.apply(rule, operands).err().map(|at| sizes.explain(rule, operands, at))
    });
    Err(misses.reduce(|best, miss| if miss.progress > best.progress { miss } else { best }).unwrap_or_else(|| {
        let forms: Vec<_> = rules::of(op).map(|rule| format!("`{rule}`")).collect();
        Miss { progress: (0, 0), operand: None, message: format!("`{op}` is written {}", forms.join(" or ")) }
    }))
}

/// What a rule's letters have been found to stand for.
#[derive(Clone, Copy, Default)]
struct Sizes<'o> {
    leading: Option<&'o [u32]>,
    letters: [Option<u32>; 26],
}

impl<'o> Sizes<'o> {
    /// Fails with the number of operands that fit.
    fn apply(&mut self, rule: &Rule, operands: &'o [Operand]) -> Result<Option<(Element, Vec<u32>)>, usize> {
        for (at, (pattern, operand)) in rule.operands.iter().zip(operands).enumerate() {
            *self = self.with(pattern, operand).ok_or(at)?;
        }
        let size = |letter| self.letter(letter).expect("an operand has each letter of its rule");
        let holds = match rule.condition {
            Condition::Nothing => true,
            Condition::Groups => size(b'h').is_multiple_of(size(b'g')),
            Condition::Pairs => size(b'k').is_multiple_of(2),
            Condition::SameCount => operands[0].shape.count() == operands[1].shape.count(),
        };
        let result = |pattern: Pattern| {
            let leading = self.leading.filter(|_| pattern.leading == Leading::Shared).unwrap_or_default();
            (pattern.elements[0], leading.iter().copied().chain(pattern.dims.iter().copied().map(size)).collect())
        };
        holds.then(|| rule.result.map(result)).ok_or(operands.len())
    }

    fn with(mut self, pattern: &Pattern, operand: &'o Operand) -> Option<Sizes<'o>> {
        let dims = operand.shape.dims();
        let (leading, named) = dims.split_at(dims.len().checked_sub(pattern.dims.len())?);
        let fits = has_sort(operand, pattern.sort)
            && pattern.elements.contains(&operand.shape.element)
            && match pattern.leading {
                Leading::Nothing => leading.is_empty(),
                Leading::Shared => *self.leading.get_or_insert(leading) == leading,
                Leading::Any => true,
            }
            && (pattern.dims.iter().zip(named))
                .all(|(letter, &size)| *self.letters[usize::from(letter - b'a')].get_or_insert(size) == size);
        fits.then_some(self)
    }

    fn letter(&self, letter: u8) -> Option<u32> {
        self.letters[usize::from(letter - b'a')]
    }

    fn explain(&self, rule: &Rule, operands: &[Operand], at: usize) -> Miss {
        let (op, size) = (rule.op, |letter| self.letter(letter).unwrap_or_default());
        let has_element = |(pattern, it): &(&Pattern, &Operand)| pattern.elements.contains(&it.shape.element);
        let progress = (rule.operands.iter().zip(operands).filter(has_element).count(), at);
        let Some((pattern, found)) = rule.operands.get(at).zip(operands.get(at)) else {
            let message = match rule.condition {
                Condition::Groups => format!("`{op}` cannot share {} key heads among {} heads", size(b'g'), size(b'h')),
                Condition::Pairs => format!("`{op}` needs an even last dimension, but found {}", operands[0]),
                _ => format!("`{op}` cannot make {} of {}: their sizes differ", operands[1].shape, operands[0]),
            };
            return Miss { progress, operand: None, message };
        };
        let needed = pattern.describe(self.leading, |letter| self.letter(letter));
        let message = match (pattern.sort, found.sort) {
            (Sort::Place, Sort::Data) => format!("`{op}` writes only to an output, a cache or scratch memory"),
            _ if found.is_integer() && pattern.elements.contains(&Element::F32) => {
                format!("`{op}` needs {needed} here, but found {found}; a float has a point, and `float` makes one")
            }
            _ => format!("`{op}` needs {needed} here, but found {found}"),
        };
        Miss { progress, operand: Some(at), message }
    }
}

fn has_sort(operand: &Operand, sort: Sort) -> bool {
    operand.sort as u8 & sort as u8 == sort as u8
}
