//! The configurations in which a declaration is there, as its `cfg`s and those round it say.

use std::collections::BTreeSet;
use std::ops::Not;

use canontra_lang_rust::kinds::*;

use super::api::Api;
use super::attributes::{entries, named, spell};
use super::scope::Item;
use super::syntax::ancestors;
use crate::compat::Check;
use crate::compat::side::Definition;
use crate::kinds;

/// The search for a configuration gives up after this many choices.
const MOST_CHOICES: u32 = 4000;

/// Options that have one value in each build.
const SINGLE_VALUED: [&str; 6] =
    ["target_os", "target_arch", "target_env", "target_vendor", "target_endian", "target_pointer_width"];
const UNIXES: [&str; 10] =
    ["linux", "android", "macos", "ios", "freebsd", "netbsd", "openbsd", "dragonfly", "solaris", "illumos"];

/// `mod` lines are followed up through so many files.
const MOST_FILES: usize = 16;

/// Options that are off in a client's build.
const NEVER: [&str; 7] = ["test", "doc", "doctest", "docsrs", "miri", "loom", "false"];

#[derive(Clone, PartialEq, Eq)]
pub enum Condition {
    Option(String),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

/// Reports a declaration that is there in fewer configurations, or in more.
pub fn compare(check: &mut Check, old: &Condition, new: &Condition, at: Definition) {
    if !old.implies(new) {
        let (mut options, mut known) = (BTreeSet::new(), BTreeSet::new());
        new.add_options(&mut options);
        old.add_options(&mut known);
        let cause = options
            .difference(&known)
            .next()
            .map(|option| format!(": it now depends on `{option}`"))
            .unwrap_or_default();
        check.report(&kinds::MODIFIER_CHANGED, &at, format!("is missing from some configurations that had it{cause}"));
    } else if !new.implies(old) {
        check.report(&kinds::WIDENED, &at, "is there in more configurations");
    }
}

/// Reports a member that is missing from configurations which still have its owner.
pub fn compare_member(check: &mut Check, olds: &[Item], news: &[Item], new_owner: &Condition) {
    let (before, after) = (Condition::of_any(olds).and(new_owner.clone()), Condition::of_any(news));
    if let Some(is) = news.first().filter(|_| !before.implies(&after)) {
        compare(check, &before, &after, is.node);
    }
}

impl Condition {
    pub const ALWAYS: Condition = Condition::All(Vec::new());

    pub fn of(item: &Item) -> Condition {
        let api = item.scope.api;
        // An item in a macro's input is also under the conditions of the call.
        let call = api.side.definition(item.node.symbol()).filter(|call| !std::ptr::eq(call.file, item.node.file));
        let line_of = |inner: &Definition| {
            let mut lines = api.module_lines(inner.symbol().file);
            lines.next().filter(|_| lines.next().is_none())
        };
        let lines = std::iter::successors(line_of(&item.node), line_of).take(MOST_FILES);
        let holders = [item.node].into_iter().chain(call).chain(lines).flat_map(ancestors);
        let attributes = holders
            .flat_map(|holder| named(holder, "cfg"))
            .filter(|cfg| cfg.parent().is_some_and(|outer| outer.kind() != CFG_ATTRIBUTE));
        Condition::All(attributes.filter_map(|cfg| cfg.child(GROUP)).map(Condition::read_all).collect())
            .with_enablers(api)
    }

    /// When any of some declarations is there.
    pub fn of_any(items: &[Item]) -> Condition {
        Condition::Any(items.iter().map(Condition::of).collect())
    }

    /// Reads the tokens in a `cfg`, or those at the start of a `cfg_attr`.
    pub fn read_all(group: Definition) -> Condition {
        Condition::All(Condition::read_each(group))
    }

    fn read_each(group: Definition) -> Vec<Condition> {
        let read = |entry: Vec<Definition>| match (entry[0].text(), entry.get(1).filter(|inner| inner.kind() == GROUP))
        {
            ("all", Some(&inner)) => Condition::read_all(inner),
            ("any", Some(&inner)) => Condition::Any(Condition::read_each(inner)),
            ("not", Some(&inner)) => !Condition::read_all(inner),
            (name, _) if NEVER.contains(&name) => Condition::Any(Vec::new()),
            _ => Condition::Option(spell(&entry)),
        };
        entries(group).into_iter().map(read).collect()
    }

    /// A feature is also on when one that turns it on is.
    pub fn with_enablers(self, api: &Api) -> Condition {
        let each = |parts: Vec<Condition>| parts.into_iter().map(|part| part.with_enablers(api)).collect();
        match self {
            Condition::Option(option) => {
                let enablers = api.enablers.get(&option).into_iter().flatten().cloned();
                Condition::Any(enablers.chain([option]).map(Condition::Option).collect())
            }
            Condition::Not(inner) => !inner.with_enablers(api),
            Condition::All(parts) => Condition::All(each(parts)),
            Condition::Any(parts) => Condition::Any(each(parts)),
        }
    }

    pub fn and(self, other: Condition) -> Condition {
        Condition::All(vec![self, other])
    }

    pub fn or(self, other: Condition) -> Condition {
        Condition::Any(vec![self, other])
    }

    pub fn implies(&self, other: &Condition) -> bool {
        match (self, other) {
            _ if self == other => true,
            // These shortcuts serve where there are too many options to try.
            (Condition::Any(parts), _) => parts.iter().all(|part| part.implies(other)),
            (_, Condition::Any(parts)) if parts.contains(self) => true,
            (Condition::All(parts), _) if parts.contains(other) => true,
            (_, Condition::All(parts)) => parts.iter().all(|part| self.implies(part)),
            _ => !self.overlaps(&!other.clone()),
        }
    }

    /// Whether both may hold at once.
    pub fn overlaps(&self, other: &Condition) -> bool {
        let mut choices = MOST_CHOICES;
        Condition::may_hold([self, other], &mut Vec::new(), &mut choices)
    }

    /// Searches the configurations that have some options set.
    fn may_hold<'c>(both: [&'c Condition; 2], set: &mut Vec<(&'c str, bool)>, choices: &mut u32) -> bool {
        let option = match both.map(|condition| condition.value(set)) {
            [Ok(false), _] | [_, Ok(false)] => return false,
            [Err(option), _] | [_, Err(option)] if *choices > 0 => option,
            _ => return true,
        };
        *choices -= 1;
        [true, false].into_iter().any(|value| {
            if set.iter().any(|&other| conflict(other, (option, value)) || conflict((option, value), other)) {
                return false;
            }
            set.push((option, value));
            let may_hold = Condition::may_hold(both, set, choices);
            set.pop();
            may_hold
        })
    }

    /// Whether it holds when some options are set, or else an option that is still needed.
    fn value(&self, set: &[(&str, bool)]) -> Result<bool, &str> {
        match self {
            Condition::Option(option) => set.iter().find(|it| it.0 == option).map(|it| it.1).ok_or(option),
            Condition::Not(inner) => inner.value(set).map(|value| !value),
            Condition::All(parts) | Condition::Any(parts) => {
                let decisive = matches!(self, Condition::Any(_));
                let mut result = Ok(!decisive);
                for part in parts {
                    match part.value(set) {
                        Ok(value) if value == decisive => return Ok(value),
                        value => result = result.and(value),
                    }
                }
                result
            }
        }
    }

    fn add_options<'c>(&'c self, options: &mut BTreeSet<&'c str>) {
        match self {
            Condition::Option(option) => _ = options.insert(option),
            Condition::Not(inner) => inner.add_options(options),
            Condition::All(parts) | Condition::Any(parts) => parts.iter().for_each(|part| part.add_options(options)),
        }
    }
}

/// Whether the first option, if it is on, rules out a value of the second.
fn conflict((first, is_on): (&str, bool), second: (&str, bool)) -> bool {
    let (key, value) = first.split_once('=').map_or((first, ""), |(key, value)| (key, value.trim_matches('"')));
    let is_unix = first == "unix" || (key == "target_os" && UNIXES.contains(&value));
    let is_windows = first == "windows" || (key == "target_os" && value == "windows");
    is_on
        && match second {
            ("unix", false) | ("windows" | "target_os=\"windows\"", true) if is_unix => true,
            ("windows" | "target_os=\"windows\"", false) => is_windows,
            (other, is_on) => is_on && SINGLE_VALUED.contains(&key) && other.split('=').next() == Some(key),
        }
}

impl Not for Condition {
    type Output = Condition;

    fn not(self) -> Condition {
        Condition::Not(Box::new(self))
    }
}
