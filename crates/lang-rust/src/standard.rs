//! The standard library's macros, derives and attributes, and whether a file's names mean them.

use std::collections::HashSet;
use std::ops::Range;

use ra_ap_parser::SyntaxKind::*;

use crate::lexer::Tokens;

/// How a standard macro reads its tokens. Those that show their tokens as a value are not here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Macro {
    /// Expressions.
    Plain,
    /// So many expressions, then a format string and its arguments.
    Format(usize),
    /// A format string. With `lone_is_text`, one with no arguments is plain text before edition 2021.
    Panic {
        lone_is_text: bool,
    },
    /// A condition, then what `panic!` takes.
    Assert,
    /// Two expressions, then a format string.
    AssertPair,
    /// `dbg!` prints the names in its arguments.
    Debug,
    /// The code that `include!` brings in sees every local.
    Include,
    /// An expression that may return early.
    Propagate,
    Matches,
    Items,
    /// Literals and predicates, as a built-in attribute takes.
    Meta,
}

/// A standard macro, and whether it is in scope without an import.
fn standard_macro(name: &str) -> Option<(Macro, bool)> {
    let in_prelude = match name {
        "vec" | "env" | "option_env" | "include_str" | "include_bytes" | "compile_error" => Macro::Plain,
        "format" | "format_args" | "print" | "println" | "eprint" | "eprintln" => Macro::Format(0),
        "write" | "writeln" => Macro::Format(1),
        "panic" | "unreachable" => Macro::Panic { lone_is_text: true },
        "todo" | "unimplemented" => Macro::Panic { lone_is_text: false },
        "assert" | "debug_assert" => Macro::Assert,
        "assert_eq" | "assert_ne" | "debug_assert_eq" | "debug_assert_ne" => Macro::AssertPair,
        "dbg" => Macro::Debug,
        "include" => Macro::Include,
        "try" => Macro::Propagate,
        "matches" => Macro::Matches,
        "thread_local" => Macro::Items,
        "cfg" | "concat" => Macro::Meta,
        "pin" | "addr_of" | "addr_of_mut" => return Some((Macro::Plain, false)),
        "ready" => return Some((Macro::Propagate, false)),
        _ => return None,
    };
    Some((in_prelude, true))
}

/// Whether a call of this bare name is read as code, unless its own file shows that it means another macro.
pub fn is_prelude_macro(name: &str) -> bool {
    standard_macro(name).is_some_and(|(_, in_prelude)| in_prelude)
}

fn is_derive(name: &str) -> bool {
    matches!(name, "Clone" | "Copy" | "Debug" | "Default" | "Eq" | "Hash" | "Ord" | "PartialEq" | "PartialOrd")
}

/// Attributes that are macros of the prelude, which an import can therefore hide.
fn is_prelude_attribute(name: &str) -> bool {
    matches!(name, "derive" | "test" | "bench" | "global_allocator")
}

/// Attributes that only linters and formatters read. A tool's are paths that start with its name.
pub fn is_lint(name: &str) -> bool {
    matches!(name, "allow" | "warn" | "deny" | "forbid" | "expect" | "rustfmt" | "clippy" | "rust_analyzer")
}

/// Attributes that the compiler reads itself, sorted.
#[rustfmt::skip]
const BUILT_IN_ATTRIBUTES: &[&str] = &[
    "automatically_derived", "cfg", "cfg_attr", "cold", "collapse_debuginfo", "coverage", "crate_name", "crate_type",
    "debugger_visualizer", "default", "deprecated", "diagnostic", "doc", "export_name", "feature", "fundamental",
    "ignore", "inline", "instruction_set", "lang", "link", "link_name", "link_ordinal", "link_section", "linkage",
    "macro_escape", "macro_export", "macro_use", "may_dangle", "must_use", "naked", "no_builtins",
    "no_implicit_prelude", "no_link", "no_main", "no_mangle", "no_std", "non_exhaustive", "optimize", "panic_handler",
    "path", "proc_macro", "proc_macro_attribute", "proc_macro_derive", "recursion_limit", "repr", "should_panic",
    "stable", "target_feature", "thread_local", "track_caller", "type_length_limit", "unstable", "used",
    "windows_subsystem",
];

fn is_crate(name: &str) -> bool {
    matches!(name, "std" | "core" | "alloc")
}

/// Whether it matters to us what a file means by this name.
fn is_watched(name: &str) -> bool {
    standard_macro(name).is_some()
        || is_derive(name)
        || is_prelude_attribute(name)
        || is_crate(name)
        || matches!(name, "task" | "ptr" | "fmt" | "hash" | "cmp")
}

/// What a file's definitions and imports, at any depth and inside macros too, do to the standard names.
#[derive(Default)]
pub struct Survey<'a> {
    /// Names that the file gives another meaning somewhere.
    hidden: HashSet<&'a str>,
    /// Names imported from the standard library, each with the crate that it was taken from.
    imported: Vec<(&'a str, &'a str)>,
    /// The file's macros that hand some of their input to `stringify!`.
    stringifiers: HashSet<&'a str>,
}

impl<'a> Survey<'a> {
    pub fn new(tokens: Tokens<'a>) -> Self {
        let mut survey = Survey::default();
        for (at, token) in (0..).zip(tokens.list) {
            match token.kind {
                USE_KW if tokens.kind(at + 1) != L_ANGLE => survey.read_use(tokens, at + 1),
                MACRO_KW if tokens.kind(at + 1) == IDENT => survey.hide(tokens.word(at + 1)),
                MOD_KW if is_crate(tokens.word(at + 1)) => survey.hide(tokens.word(at + 1)),
                // `extern crate core as std` only trades one part of the library for another.
                AS_KW if is_crate(tokens.word(at + 1)) && !is_crate(tokens.word(at.saturating_sub(1))) => {
                    survey.hide(tokens.word(at + 1))
                }
                BANG if tokens.opens(at + 2) && at > 0 && tokens.spelling(at - 1) == "macro_rules" => {
                    survey.hide(tokens.word(at + 1));
                    if stringifies_input(tokens, tokens.inside(at + 2)) {
                        survey.stringifiers.insert(tokens.word(at + 1));
                    }
                }
                _ => {}
            }
        }
        survey
    }

    fn hide(&mut self, name: &'a str) {
        if is_watched(name) {
            self.hidden.insert(name);
        }
    }

    /// Notes the leaves of a `use` tree.
    fn read_use(&mut self, tokens: Tokens<'a>, start: u32) {
        // The first segment of the path being read, and how many braces were open when it was met.
        let mut root: Option<(&str, u32)> = None;
        let mut depth = 0;
        for at in start.. {
            match tokens.kind(at) {
                L_CURLY => depth += 1,
                R_CURLY if depth > 0 => depth -= 1,
                COMMA => root = root.filter(|&(_, met)| met < depth),
                SEMICOLON | R_CURLY | USE_KW | EOF => return,
                COLON | STAR | AS_KW | COMMENT => {}
                _ => {
                    let name = tokens.word(at);
                    let (from, _) = *root.get_or_insert((name, depth));
                    let takes_self = || {
                        tokens.kind(at + 3) == L_CURLY
                            && tokens.trees(tokens.inside(at + 3)).any(|at| tokens.kind(at) == SELF_KW)
                    };
                    let is_leaf = !matches!(tokens.kind(at + 1), COLON | AS_KW);
                    if !is_watched(name) || !(is_leaf || takes_self()) {
                        continue;
                    }
                    let renamed = tokens.kind_before(at) == AS_KW && tokens.word(at - 2) != name;
                    if is_crate(from) && !renamed {
                        if !self.imported.contains(&(name, from)) {
                            self.imported.push((name, from));
                        }
                    } else if is_leaf {
                        self.hidden.insert(name);
                    }
                }
            }
        }
    }

    /// Whether a path that starts with this name is in the standard library.
    pub fn is_standard_crate(&self, name: &str) -> bool {
        is_crate(name) && !self.hidden.contains(name)
    }

    fn is_hidden(&self, name: &str) -> bool {
        self.hidden.contains(name) || self.sources(name).any(|from| !self.is_standard_crate(from))
    }

    fn sources(&self, name: &str) -> impl Iterator<Item = &'a str> {
        self.imported.iter().filter(move |(imported, _)| *imported == name).map(|&(_, from)| from)
    }

    /// Whether a path, given by its first and last tokens, names something of the standard library.
    fn is_standard(&self, tokens: Tokens, first: u32, last: u32, in_prelude: bool) -> bool {
        let head = if tokens.is_path_separator(first) { first + 2 } else { first }.min(last);
        let name = tokens.word(head);
        let is_visible = if first == last { in_prelude } else { is_crate(name) };
        let is_variable = [first, last].iter().any(|&at| tokens.kind_before(at) == DOLLAR);
        !is_variable && !self.is_hidden(name) && (is_visible || self.sources(name).next().is_some())
    }

    pub fn standard_macro(&self, tokens: Tokens, first: u32, last: u32) -> Option<Macro> {
        let (shape, in_prelude) = standard_macro(tokens.word(last))?;
        self.is_standard(tokens, first, last, in_prelude).then_some(shape)
    }

    pub fn is_standard_derive(&self, tokens: Tokens, path: Range<u32>) -> bool {
        !path.is_empty()
            && is_derive(tokens.word(path.end - 1))
            && self.is_standard(tokens, path.start, path.end - 1, true)
    }

    /// Whether an attribute whose path starts with this name runs no macro but the standard library's.
    pub fn is_standard_attribute(&self, name: &str) -> bool {
        is_lint(name)
            || BUILT_IN_ATTRIBUTES.binary_search(&name).is_ok()
            || (is_prelude_attribute(name) && !self.is_hidden(name))
    }

    /// Whether a macro turns its input into text, which shows the spaces in it.
    pub fn stringifies(&self, name: &str) -> bool {
        name == "stringify" || self.stringifiers.contains(name)
    }
}

/// Whether a macro's rules call `stringify!` on a variable that can match more than one token.
fn stringifies_input(tokens: Tokens, rules: Range<u32>) -> bool {
    let calls = rules.clone().filter(|&at| tokens.kind(at) == BANG && tokens.spelling(at - 1) == "stringify");
    let shown: HashSet<&str> = calls
        .flat_map(|bang| tokens.inside(bang + 1))
        .filter(|&at| tokens.kind_before(at) == DOLLAR)
        .map(|at| tokens.word(at))
        .collect();
    !shown.is_empty()
        && variables(tokens, rules)
            .any(|(name, fragment)| shown.contains(name) && !matches!(fragment, "ident" | "lifetime" | "literal"))
}

/// The name and fragment of each `$name:fragment` in a range.
pub fn variables<'a>(tokens: Tokens<'a>, range: Range<u32>) -> impl Iterator<Item = (&'a str, &'a str)> {
    range
        .filter(move |&at| tokens.kind(at) == DOLLAR && tokens.kind(at + 2) == COLON && tokens.kind(at + 3) == IDENT)
        .map(move |at| (tokens.word(at + 1), tokens.word(at + 3)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn built_in_attributes_are_sorted() {
        assert!(super::BUILT_IN_ATTRIBUTES.is_sorted());
    }
}
