//! What every language's rules are given, and how they report.

use std::sync::OnceLock;

use canontra_graph::Use;

use super::side::{Definition, Side};
use super::{Finding, javascript, python};
use crate::Change;
use crate::kinds::Kind;

/// What the rules work with while they compare one export.
pub(super) struct Check<'c> {
    /// The name that clients know it by, or that of the member which is being compared.
    pub symbol: String,
    pub findings: &'c mut Vec<Finding>,
    pub api: &'c Api<'c>,
}

/// One ecosystem's whole API, for rules that depend on how the rest of it uses a type.
pub(super) struct Api<'s> {
    pub old: &'s Side<'s>,
    pub new: &'s Side<'s>,
    pub kept: Vec<Kept>,
    pub javascript: OnceLock<javascript::Usage>,
    pub python: python::PrivateClasses,
}

/// A name that both versions export.
pub(super) struct Kept {
    /// The old meaning, then the new.
    pub meanings: [Vec<Use>; 2],
    /// Whether the change may have touched it.
    pub is_reached: bool,
}

impl<'s> Api<'s> {
    pub fn new(old: &'s Side<'s>, new: &'s Side<'s>, kept: Vec<Kept>) -> Api<'s> {
        Api { old, new, kept, javascript: OnceLock::new(), python: Default::default() }
    }
}

impl Check<'_> {
    /// Reports a change at a place of either version. The message follows the symbol's name.
    pub fn report(&mut self, kind: &'static Kind, at: &Definition, message: impl Into<String>) {
        let change = Change { is_old_line: at.side.is_old, ..Change::new(&self.symbol, kind, at.line(), message) };
        self.findings.push(Finding { path: at.path().to_owned(), change });
    }

    /// What some rules would report, without reporting it.
    pub fn trial(&self, rules: impl FnOnce(&mut Check)) -> Vec<Finding> {
        let mut findings = Vec::new();
        rules(&mut Check { symbol: self.symbol.clone(), findings: &mut findings, api: self.api });
        findings
    }

    /// The same check, for a member of the symbol.
    pub fn member(&mut self, name: &str) -> Check<'_> {
        Check { symbol: format!("{}.{name}", self.symbol), findings: self.findings, api: self.api }
    }
}
