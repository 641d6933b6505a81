//! When a build script sets each of its `cfg` options, as far as its tests of the target and the features show.
//!
//! The script is never run. Any other test may go either way, so each option gets a lower and an upper bound.

use std::ops::Not;

use canontra_ir::Marks;
use canontra_lang_rust::kinds::*;
use foldhash::{HashMap, HashSet};

use super::attributes;
use super::conditions::{Condition, SINGLE_VALUED};
use crate::compat::side::Definition;

/// A script with more nodes is not read, and a test or an option with more parts is not understood.
const MOST_NODES: usize = 20_000;
const MOST_PARTS: usize = 500;

/// Methods that give the text of a variable of the environment as it is.
const UNWRAPPERS: [&str; 7] = ["unwrap", "expect", "unwrap_or_default", "as_str", "as_ref", "clone", "to_owned"];

/// What each option stands for.
pub type Options = HashMap<String, Condition>;

/// The options of a script, given its other version. Both must be understood for a difference between them to count.
pub fn options(script: Option<Definition>, other_version: Option<Definition>) -> Options {
    let [own, other] = [script, other_version].map(|script| script.map(read).unwrap_or_default());
    let is_comparable = |(name, bounds): &(&String, &Truth)| {
        other.get(*name).is_none_or(|other| other == *bounds || (other.is_exact() && bounds.is_exact()))
    };
    let meaning = |(name, bounds): (&String, &Truth)| {
        let unknown = bounds.possibly.clone().and(Condition::option(name));
        (name.clone(), if bounds.is_exact() { bounds.surely.clone() } else { bounds.surely.clone().or(unknown) })
    };
    own.iter().filter(is_comparable).map(meaning).collect()
}

pub fn is_of_features(condition: &Condition) -> bool {
    condition.options().iter().all(|option| option.starts_with("feature="))
}

/// When a test is sure to pass, and when it may.
#[derive(Clone, PartialEq)]
struct Truth {
    surely: Condition,
    possibly: Condition,
}

impl Truth {
    fn exact(condition: Condition) -> Truth {
        Truth { surely: condition.clone(), possibly: condition }.bounded()
    }

    fn unknown() -> Truth {
        Truth { surely: Condition::never(), possibly: Condition::always() }
    }

    /// A `cfg` in a script is about the host, but for the features.
    fn of_cfg(condition: Condition) -> Truth {
        if is_of_features(&condition) { Truth::exact(condition) } else { Truth::unknown() }
    }

    fn is_exact(&self) -> bool {
        self.surely == self.possibly
    }

    fn and(self, other: Truth) -> Truth {
        Truth { surely: self.surely.and(other.surely), possibly: self.possibly.and(other.possibly) }.bounded()
    }

    fn or(self, other: Truth) -> Truth {
        Truth { surely: self.surely.or(other.surely), possibly: self.possibly.or(other.possibly) }.bounded()
    }

    fn bounded(self) -> Truth {
        if self.surely.parts().chain(self.possibly.parts()).nth(2 * MOST_PARTS).is_some() {
            Truth::unknown()
        } else {
            self
        }
    }
}

impl Not for Truth {
    type Output = Truth;

    fn not(self) -> Truth {
        Truth { surely: !self.possibly, possibly: !self.surely }
    }
}

fn read(script: Definition) -> HashMap<String, Truth> {
    if script.tree().count() > MOST_NODES {
        return HashMap::default();
    }
    // A function whose last statement prints its one parameter as an option.
    let is_setter = |function: &Definition| {
        let last = function.child(BODY).and_then(|body| body.child(BLOCK)?.children().last());
        let call = last.map(|last| last.child(MACRO_CALL).filter(|_| last.kind() == TAIL).unwrap_or(last));
        let format = call.filter(|call| call.kind() == MACRO_CALL).and_then(|call| call.child(FORMAT));
        format.and_then(printed_option).is_some_and(|option| matches!(option, b"{}" | b"{\xff}"))
            && function.children().filter(|part| part.kind() == PARAMETER).count() == 1
            && function.subtree().all(|part| !matches!(part.kind(), RETURN | LET))
    };
    let setters = script.children().filter(is_setter).map(|function| function.text()).collect();
    let returned = Truth::exact(Condition::never());
    let mut reader =
        Reader { setters, returned, values: HashMap::default(), set: HashMap::default(), named: HashSet::default() };
    for item in script.children() {
        reader.returned = Truth::exact(Condition::never());
        reader.walk(item, &if item.text() == "main" { Truth::exact(Condition::always()) } else { Truth::unknown() });
    }
    for (_, truth) in reader.set.iter_mut().filter(|(option, _)| reader.named.contains(option.as_str())) {
        truth.possibly = Condition::always();
    }
    reader.set
}

fn printed_option(format: Definition<'_>) -> Option<&[u8]> {
    let line = format.tree().bytes(format.node);
    line.strip_prefix(b"cargo:rustc-cfg=").or(line.strip_prefix(b"cargo::rustc-cfg="))
}

struct Reader<'s> {
    setters: HashSet<&'s str>,
    /// Whether the function has returned before the place being read.
    returned: Truth,
    /// By the name in a `let` with no `mut`: what it holds.
    values: HashMap<canontra_ir::Node, Value>,
    set: HashMap<String, Truth>,
    /// The other strings. Each may be an option on its way to being printed.
    named: HashSet<&'s str>,
}

#[derive(Clone)]
enum Value {
    Test(Truth),
    /// That of an option such as `target_os`.
    Setting(String),
}

impl<'s> Reader<'s> {
    fn walk(&mut self, node: Definition<'s>, reached: &Truth) {
        let reached = &reached.clone().and(Truth::of_cfg(attributes::condition(node)));
        let parts: Vec<Definition> = node.children().collect();
        let running = reached.clone().and(!self.returned.clone());
        match (node.kind(), &parts[..]) {
            (FORMAT, _) if let Some(option) = printed_option(node) => {
                add(&mut self.set, &String::from_utf8_lossy(option), running)
            }
            (CALL, [callee, option]) if self.setters.contains(callee.text()) && option.kind() == STRING => {
                add(&mut self.set, option.text(), running)
            }
            (STRING, _) => _ = self.named.insert(node.text()),
            (RETURN, _) => self.returned = self.returned.clone().or(reached.clone()),
            (MACRO_CALL, [.., input]) if parts[0].text() == "cfg_aliases" => self.aliases(*input, running),
            (IF | MATCH, _) => {
                parts.iter().filter(|part| part.kind() != ARM).for_each(|&subject| self.walk(subject, reached));
                for (arm, taken) in self.arms(node) {
                    let (inside, beside) = (reached.clone().and(taken), reached.clone().and(Truth::unknown()));
                    arm.children().for_each(|part| self.walk(part, if is_test(&part) { &beside } else { &inside }));
                }
            }
            (FUNCTION | BODY | BLOCK | TAIL | ATTRIBUTED | MACRO_CALL | LET, _) => {
                parts.iter().for_each(|&part| self.walk(part, reached));
                if let (LET, [.., value, name]) = (node.kind(), &parts[..])
                    && name.kind() == VARIABLE
                    && name.bits() == 0
                    && node.child(ATTRIBUTE).is_none()
                {
                    self.values.insert(name.node, self.value(*value));
                }
            }
            _ => {
                let perhaps = reached.clone().and(Truth::unknown());
                parts.iter().for_each(|&part| self.walk(part, &perhaps))
            }
        }
    }

    /// Reads the `name: { condition }` entries of the `cfg_aliases` crate's macro.
    fn aliases(&mut self, input: Definition, running: Truth) {
        for entry in attributes::entries(input) {
            let [name, _, condition] = entry[..] else { continue };
            let earlier = |option: &str| Some(self.set.get(option).filter(|it| it.is_exact())?.surely.clone());
            let truth = running.clone().and(Truth::exact(Condition::read(condition).map(&earlier)));
            add(&mut self.set, name.text(), truth);
        }
    }

    /// Each arm of an `if` or a `match`, and when it is taken.
    fn arms(&self, choice: Definition<'s>) -> Vec<(Definition<'s>, Truth)> {
        let subject = choice.children().next().filter(|_| choice.kind() == MATCH).map(|subject| self.value(subject));
        let mut left = Truth::exact(Condition::always());
        let taken = choice.children().filter(|part| part.kind() == ARM).map(|arm| {
            let tests = arm.children().filter(is_test).enumerate().map(|(place, test)| match &subject {
                Some(subject) if place == 0 => matches(subject, test),
                _ => self.truth(test),
            });
            let passes = tests.fold(Truth::of_cfg(attributes::condition(arm)), Truth::and);
            let taken = left.clone().and(passes.clone());
            left = left.clone().and(!passes);
            (arm, taken)
        });
        taken.collect()
    }

    fn truth(&self, test: Definition<'s>) -> Truth {
        if let Value::Test(truth) = self.value(test) { truth } else { Truth::unknown() }
    }

    fn value(&self, node: Definition<'s>) -> Value {
        let parts: Vec<Definition> = node.children().collect();
        let operator = node.bits().to_be_bytes();
        Value::Test(match (node.kind(), &operator[2..], &parts[..]) {
            (NAME, ..) => {
                let bindings = node.file.analysis.bindings();
                let known = bindings.of(node.node).and_then(|id| self.values.get(&bindings[id].declaration));
                return known.cloned().unwrap_or(Value::Test(Truth::unknown()));
            }
            (BORROW | PROPAGATE | PARENTHESES, _, [inner]) | (UNARY, b"\0*", [inner]) => return self.value(*inner),
            (CALL, _, [method, ..]) if method.kind() == DOT_METHOD && UNWRAPPERS.contains(&method.text()) => {
                return self.value(method.at(method.node.next()));
            }
            (CALL, _, [callee, key])
                if callee.text() == "var"
                    && let Some(key) = setting(key.text()) =>
            {
                return Value::Setting(key);
            }
            (UNARY, b"\0!", [inner]) => !self.truth(*inner),
            (AND, ..) => parts.iter().fold(Truth::exact(Condition::always()), |all, &part| all.and(self.truth(part))),
            (OR, ..) => parts.iter().fold(Truth::exact(Condition::never()), |any, &part| any.or(self.truth(part))),
            (BINARY, b"==", [left, right]) => matches(&self.value(*left), *right),
            (BINARY, b"!=", [left, right]) => !matches(&self.value(*left), *right),
            (MACRO_CALL, _, [name, input]) if name.text() == "cfg" => Truth::of_cfg(Condition::read(*input)),
            (MACRO_CALL, _, [name, choice]) if name.text() == "matches" && choice.kind() == MATCH => {
                self.arms(*choice).into_iter().next().map_or_else(Truth::unknown, |(_, taken)| taken)
            }
            _ => Truth::unknown(),
        })
    }
}

fn is_test(part: &Definition) -> bool {
    part.tree().has(part.node, Marks::TEST)
}

/// The option that a variable of the environment has the value of.
fn setting(variable: &str) -> Option<String> {
    Some(variable.strip_prefix("CARGO_CFG_")?.to_lowercase()).filter(|key| SINGLE_VALUED.contains(&&**key))
}

/// Whether a value equals a string, or matches a pattern of strings.
fn matches(value: &Value, pattern: Definition) -> Truth {
    match (value, pattern.kind()) {
        (_, WILDCARD) => Truth::exact(Condition::always()),
        (Value::Setting(key), STRING) => Truth::exact(Condition::option(&format!("{key}={:?}", pattern.text()))),
        (_, ALTERNATIVES | LITERAL_PATTERN) => {
            pattern.children().fold(Truth::exact(Condition::never()), |any, part| any.or(matches(value, part)))
        }
        _ => Truth::unknown(),
    }
}

fn add(truths: &mut HashMap<String, Truth>, option: &str, truth: Truth) {
    let sum = truths.remove(option).into_iter().fold(truth, Truth::or);
    truths.insert(option.to_owned(), sum);
}
