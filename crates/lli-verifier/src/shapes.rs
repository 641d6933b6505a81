//! Checks one instruction's shapes. The compiler works a result out; here it is given, and only compared.

use lli_isa::Shape;
use lli_isa::rules::{self, Condition, Leading, Rule, Sort};

use crate::{Access, Checked, require};

pub(crate) fn check_rules(instruction: &Checked) -> Result<(), String> {
    let Checked { op, operands, results, .. } = instruction;
    if rules::of(*op).any(|rule| is_instance(rule, instruction)) {
        return Ok(());
    }
    let writes = rules::of(*op).any(|rule| rule.operands.first().is_some_and(|first| first.sort == Sort::Place));
    require!(
        !writes || operands.first().is_none_or(|first| first.sort() == Sort::Place),
        "`{op}` writes to what is read-only"
    );
    Err(format!("no rule lets `{op}` take ({}) and give ({})", list(operands), list(results)))
}

/// Checks what a call passes or a routine returns against the shapes that were declared.
pub(crate) fn check_declared(given: &[Access], declared: &[Shape]) -> Result<(), String> {
    let fits = |(access, &shape): (&Access, &Shape)| match shape {
        Shape::INTEGER => access.is_integer(),
        _ => access.is_data() && access.shape == shape,
    };
    require!(
        given.len() == declared.len() && given.iter().zip(declared).all(fits),
        "({}) is not what the routine declares",
        list(given)
    );
    Ok(())
}

fn is_instance(rule: &Rule, Checked { operands, results, .. }: &Checked) -> bool {
    if operands.len() != rule.operands.len() || results.len() != rule.result.iter().count() {
        return false;
    }
    // Every occurrence of a letter is listed with its size. `.` stands for the leading dimensions.
    let mut sizes: Vec<(u8, &[u32])> = Vec::new();
    for (pattern, access) in rule.operands.iter().chain(&rule.result).zip(operands.iter().chain(results)) {
        let has_sort = if pattern.sort == Sort::Data { access.is_data() } else { access.sort() == pattern.sort };
        let mut dims = access.shape.dims();
        for &letter in pattern.dims.iter().rev() {
            let Some(size) = dims.split_off_last() else { return false };
            sizes.push((letter, std::slice::from_ref(size)));
        }
        match pattern.leading {
            _ if !has_sort || !pattern.elements.contains(&access.shape.element) => return false,
            Leading::Nothing if !dims.is_empty() => return false,
            Leading::Shared => sizes.push((b'.', dims)),
            Leading::Nothing | Leading::Any => {}
        }
    }
    let first = |letter: u8| sizes.iter().find(|&&(other, _)| other == letter).map_or(&[1][..], |&(_, size)| size);
    sizes.iter().all(|&(letter, size)| first(letter) == size)
        && match rule.condition {
            Condition::Nothing => true,
            Condition::Groups => first(b'h')[0] % first(b'g')[0] == 0,
            Condition::Pairs => first(b'k')[0] % 2 == 0,
            Condition::SameCount => operands[0].shape.count() == operands[1].shape.count(),
        }
}

fn list(accesses: &[Access]) -> String {
    accesses.iter().map(|access| access.shape.to_string()).collect::<Vec<_>>().join(", ")
}
