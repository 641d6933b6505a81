//! The values of an enum's members.

use canontra_lang_python::kinds::*;
use foldhash::HashMap;

use super::classes::{Class, members};
use super::{last_name, signatures, value_of};
use crate::compat::Check;
use crate::compat::side::Definition;
use crate::compat::types::Type;
use crate::kinds;

#[derive(PartialEq)]
enum Value {
    Number(u64),
    Written(Type),
}

pub(super) fn compare(check: &mut Check, before: &Class, after: &Class) {
    let news: HashMap<&str, _> = values(after).into_iter().map(|new| (new.0.text(), new)).collect();
    for (old, was) in values(before).into_iter().filter(|(old, _)| old.is_public()) {
        let Some((new, is)) = news.get(old.text()).filter(|(_, is)| *is != was) else { continue };
        let [was, is] = [(old, &was), (*new, is)].map(|(member, value)| match value {
            Value::Number(number) => format!("`{number}`"),
            Value::Written(_) => value_of(member).unwrap_or(member).quote(),
        });
        check.member(old.text()).report(&kinds::VALUE_CHANGED, new, format!("is {is}, and was {was}"));
    }
}

/// Each member with its value. `auto()` counts on from the highest number before it.
fn values<'s>(class: &Class<'s>) -> Vec<(Definition<'s>, Value)> {
    let counts = !class.derives(&["StrEnum"]) && !class.has_member("_generate_next_value_");
    let is_flag = class.derives(&["Flag", "IntFlag"]);
    let mut highest: u64 = 0;
    let read = |member| {
        let written = value_of(member)?;
        let value = signatures::value(written, 0);
        let number = match &value {
            Type::Node { kind, text, .. } if *kind == INTEGER.0 && text.len() < 8 => {
                text.iter().fold(0, |high, &low| high << 8 | u64::from(low))
            }
            _ if !counts || written.kind() != CALL || last_name(written) != "auto" => {
                return Some((member, Value::Written(value)));
            }
            _ if is_flag => highest.saturating_add(1).checked_next_power_of_two().unwrap_or(u64::MAX),
            _ => highest.saturating_add(1),
        };
        highest = highest.max(number);
        Some((member, Value::Number(number)))
    };
    members(class.definition()).into_iter().filter_map(read).collect()
}
