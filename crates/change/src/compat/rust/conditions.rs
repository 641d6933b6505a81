//! Formulas over `cfg` options, and whether one implies another.

use std::collections::BTreeSet;
use std::ops::Not;
use std::sync::Arc;

use canontra_lang_rust::kinds::*;

use super::attributes::{entries, spell};
use crate::compat::side::Definition;

/// The search for a configuration gives up after this many choices.
const MOST_CHOICES: u32 = 4000;

/// Options that have one value in each build.
pub const SINGLE_VALUED: [&str; 7] =
    ["target_os", "target_arch", "target_env", "target_abi", "target_vendor", "target_endian", "target_pointer_width"];
const UNIXES: &str = "aix android cygwin dragonfly emscripten espidf freebsd fuchsia haiku hurd illumos ios l4re linux \
    lynxos178 macos managarm netbsd nto nuttx openbsd qurt redox rtems solaris tvos visionos vita vxworks watchos";
const NOT_UNIXES: &str = "amdhsa cuda helenos hermit motor none psp psx solid_asp3 teeos trusty uefi unknown wasi xous";
const APPLE_SYSTEMS: [&str; 5] = ["ios", "macos", "tvos", "visionos", "watchos"];

/// The values of `target_env` that only one system has.
const ENVIRONMENTS: [(&str, &str); 8] = [
    ("msvc", "windows"),
    ("ohos", "linux"),
    ("p1", "wasi"),
    ("p2", "wasi"),
    ("p3", "wasi"),
    ("relibc", "redox"),
    ("sgx", "unknown"),
    ("wasi", "wasi"),
];

/// The systems of `UNIXES` that have each C library. Other targets may have any.
const LIBRARIES: [(&str, &str); 4] =
    [("gnu", "hurd linux vxworks"), ("musl", "linux"), ("newlib", NEWLIB_SYSTEMS), ("uclibc", "l4re linux")];

const NEWLIB_SYSTEMS: &str = "espidf rtems vita";

/// The processors whose pointers always have 64 bits, and those whose never do.
const WIDE_PROCESSORS: &str = "arm64ec bpf loongarch64 mips64 mips64r6 nvptx64 powerpc64 riscv64 s390x sparc64 wasm64";
const NARROW_PROCESSORS: &str =
    "arm csky hexagon loongarch32 m68k mips mips32r6 powerpc riscv32 sparc wasm32 x86 xtensa";

/// Only bare processors have this.
pub const SIXTEEN_BITS: &str = "target_pointer_width=\"16\"";

/// Options that are off in a client's build.
const NEVER: [&str; 7] = ["test", "doc", "doctest", "docsrs", "miri", "loom", "false"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    Option(Arc<str>),
    Not(Arc<Condition>),
    All(Arc<[Condition]>),
    Any(Arc<[Condition]>),
}

impl Condition {
    pub fn always() -> Condition {
        Condition::All(Arc::default())
    }

    pub fn never() -> Condition {
        Condition::Any(Arc::default())
    }

    /// An option as `cfg` spells it. One that others settle is put in terms of those.
    pub fn option(spelled: &str) -> Condition {
        let plain = |spelled: &str| Condition::Option(spelled.into());
        let system = |name: &str| Condition::option(&format!("target_os={name:?}"));
        match spelled {
            _ if NEVER.contains(&spelled) => Condition::never(),
            "true" => Condition::always(),
            r#"target_family="unix""# => plain("unix"),
            r#"target_family="windows""# | r#"target_os="windows""# => plain("windows"),
            r#"target_endian="little""# => !plain(r#"target_endian="big""#),
            r#"target_pointer_width="32""# => !plain(r#"target_pointer_width="64""#).or(plain(SIXTEEN_BITS)),
            r#"target_vendor="apple""# => Condition::any(APPLE_SYSTEMS.map(system)),
            _ => {
                let environment = spelled.strip_prefix("target_env=").map(|value| value.trim_matches('"'));
                let only = ENVIRONMENTS.iter().find(|(name, _)| Some(*name) == environment);
                Condition::all(only.map(|&(_, name)| system(name)).into_iter().chain([plain(spelled)]))
            }
        }
    }

    pub fn all(parts: impl IntoIterator<Item = Condition>) -> Condition {
        let mut flat = Vec::new();
        for part in parts {
            if let Condition::All(inner) = &part { flat.extend_from_slice(inner) } else { flat.push(part) }
        }
        if flat.len() == 1 { flat.remove(0) } else { Condition::All(flat.into()) }
    }

    pub fn any(parts: impl IntoIterator<Item = Condition>) -> Condition {
        let mut flat = Vec::new();
        for part in parts {
            if let Condition::Any(inner) = &part { flat.extend_from_slice(inner) } else { flat.push(part) }
        }
        if flat.len() == 1 { flat.remove(0) } else { Condition::Any(flat.into()) }
    }

    pub fn and(self, other: Condition) -> Condition {
        Condition::all([self, other])
    }

    pub fn or(self, other: Condition) -> Condition {
        Condition::any([self, other])
    }

    /// Reads the tokens in a `cfg`, or those at the start of a `cfg_attr`.
    pub fn read(group: Definition) -> Condition {
        Condition::all(Condition::read_each(group))
    }

    fn read_each(group: Definition) -> Vec<Condition> {
        let read = |entry: Vec<Definition>| match (entry[0].text(), entry.get(1).filter(|inner| inner.kind() == GROUP))
        {
            ("all", Some(&inner)) => Condition::read(inner),
            ("any", Some(&inner)) => Condition::any(Condition::read_each(inner)),
            ("not", Some(&inner)) => !Condition::read(inner),
            _ => Condition::option(&spell(&entry)),
        };
        entries(group).into_iter().map(read).collect()
    }

    /// The same, with each option replaced for which `replace` gives a condition.
    pub fn map(&self, replace: &dyn Fn(&str) -> Option<Condition>) -> Condition {
        match self {
            Condition::Option(option) => replace(option).unwrap_or_else(|| self.clone()),
            Condition::Not(inner) => !inner.map(replace),
            Condition::All(parts) => Condition::all(parts.iter().map(|part| part.map(replace))),
            Condition::Any(parts) => Condition::any(parts.iter().map(|part| part.map(replace))),
        }
    }

    /// It and all its parts.
    pub fn parts(&self) -> impl Iterator<Item = &Condition> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            match next {
                Condition::Option(_) => {}
                Condition::Not(inner) => pending.push(inner),
                Condition::All(parts) | Condition::Any(parts) => pending.extend(parts.iter()),
            }
            Some(next)
        })
    }

    pub fn options(&self) -> BTreeSet<&str> {
        self.parts()
            .filter_map(|part| if let Condition::Option(option) = part { Some(&**option) } else { None })
            .collect()
    }

    pub fn implies(&self, other: &Condition) -> bool {
        match (self, other) {
            _ if self == other => true,
            // These shortcuts serve where there are too many options to try.
            (_, Condition::Any(parts)) if parts.contains(self) => true,
            (Condition::Any(parts), _) => parts.iter().all(|part| part.implies(other)),
            (Condition::All(parts), _) if parts.contains(other) => true,
            (Condition::All(parts), Condition::Any(wider)) if parts.iter().any(|part| part.is_among(wider)) => true,
            (_, Condition::All(parts)) => parts.iter().all(|part| self.implies(part)),
            _ => !self.overlaps(&!other.clone()),
        }
    }

    /// Whether each of its alternatives is one of some others.
    fn is_among(&self, others: &[Condition]) -> bool {
        matches!(self, Condition::Any(own) if own.iter().all(|part| others.contains(part)))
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
            Condition::Option(option) => set.iter().find(|it| it.0 == &**option).map(|it| it.1).ok_or(option),
            Condition::Not(inner) => inner.value(set).map(|value| !value),
            Condition::All(parts) | Condition::Any(parts) => {
                let decisive = matches!(self, Condition::Any(_));
                let mut result = Ok(!decisive);
                for part in parts.iter() {
                    match part.value(set) {
                        Ok(value) if value == decisive => return Ok(value),
                        value => result = result.and(value),
                    }
                }
                result
            }
        }
    }
}

/// Whether the first option, if it is on, rules out a value of the second.
fn conflict((first, is_on): (&str, bool), second: (&str, bool)) -> bool {
    if !is_on {
        return false;
    }
    let (key, value) = first.split_once('=').map_or((first, ""), |(key, value)| (key, value.trim_matches('"')));
    let is_among = |systems: &str| key == "target_os" && systems.split(' ').any(|system| system == value);
    match second {
        ("unix", false) => is_among(UNIXES),
        ("unix", true) => is_among(NOT_UNIXES),
        (other, true)
            if let Some(library) = other.strip_prefix("target_env=")
                && is_among(UNIXES) =>
        {
            LIBRARIES.iter().any(|(name, systems)| *name == library.trim_matches('"') && !is_among(systems))
        }
        (r#"target_env="newlib""#, false) => is_among(NEWLIB_SYSTEMS),
        (r#"target_pointer_width="64""#, is_wide) if key == "target_arch" => {
            if is_wide { NARROW_PROCESSORS } else { WIDE_PROCESSORS }.split(' ').any(|processor| processor == value)
        }
        ("windows", true) => first == "unix" || key == "target_os",
        (SIXTEEN_BITS, true) if matches!(first, "unix" | "windows") || (key == "target_os" && value != "none") => true,
        (other, is_on) => is_on && other.split_once('=').is_some_and(|it| it.0 == key) && SINGLE_VALUED.contains(&key),
    }
}

impl Not for Condition {
    type Output = Condition;

    fn not(self) -> Condition {
        match self {
            Condition::Not(inner) => Condition::clone(&inner),
            Condition::All(parts) if parts.is_empty() => Condition::never(),
            Condition::Any(parts) if parts.is_empty() => Condition::always(),
            _ => Condition::Not(Arc::new(self)),
        }
    }
}
