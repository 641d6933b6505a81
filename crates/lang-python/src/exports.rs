//! Which of a module's names are public.

use std::collections::BTreeMap;

use memchr::memmem;
use ruff_python_ast::token::{Token, TokenKind};
use ruff_python_ast::{CmpOp, ExceptHandler, Expr, Operator, Stmt};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::names::is_dunder;

const ALL: &str = "__all__";

/// Who sees the module-level statements that are being lowered.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Audience {
    #[default]
    Importers,
    /// They are under `if TYPE_CHECKING:`.
    TypeCheckers,
    /// They are under `if __name__ == "__main__":`.
    Nobody,
}

impl Audience {
    pub fn under(test: &Expr) -> Audience {
        match test {
            Expr::Name(name) if name.id == "TYPE_CHECKING" => Audience::TypeCheckers,
            Expr::Attribute(attribute) if attribute.attr.id == "TYPE_CHECKING" => Audience::TypeCheckers,
            Expr::Compare(compare) if is_name(&compare.left, "__name__") && *compare.ops == [CmpOp::Eq] => {
                if string(&compare.comparators[0]) == Some("__main__") { Audience::Nobody } else { Audience::Importers }
            }
            _ => Audience::Importers,
        }
    }
}

/// What a module says about its public names.
#[derive(Default)]
pub struct Exports<'a> {
    pub audience: Audience,
    /// The names that `__all__` is seen to get.
    listed: BTreeMap<&'a str, TextRange>,
    /// Those of them that no declaration has been lowered for.
    pub undeclared: BTreeMap<&'a str, TextRange>,
    is_assigned: bool,
    /// `__all__` may hold other names too.
    is_computed: bool,
    /// How many statements that change `__all__` in place were understood.
    changes: usize,
    /// Where each name is last deleted by a statement that always runs.
    deleted: BTreeMap<&'a str, TextSize>,
}

impl<'a> Exports<'a> {
    pub fn find(body: &'a [Stmt], text: &str, tokens: &[Token]) -> Self {
        let mut exports = Exports::default();
        exports.scan(body, true);
        if exports.is_assigned {
            exports.is_computed |= count_changes(text, tokens) > exports.changes;
        }
        exports.undeclared = exports.listed.clone();
        exports
    }

    /// Whether the module-level name that is bound at an offset is public.
    pub fn is_public(&self, name: &str, is_function: bool, at: TextSize) -> bool {
        let by_spelling = || !name.starts_with('_') || is_function && is_dunder(name);
        let is_literal = self.is_assigned && !self.is_computed;
        self.audience != Audience::Nobody
            && (self.lists(name) || !is_literal && by_spelling())
            && self.deleted.get(name).is_none_or(|&deleted| deleted < at)
    }

    pub fn lists(&self, name: &str) -> bool {
        self.listed.contains_key(name)
    }

    pub fn runs_on_import(&self) -> bool {
        self.audience == Audience::Importers
    }

    /// Reads module-level statements. One that may not run can add names, but takes none away.
    fn scan(&mut self, body: &'a [Stmt], always_runs: bool) {
        for statement in body {
            match statement {
                Stmt::Assign(assign) if assign.targets.iter().any(|target| is_name(target, ALL)) => {
                    self.assign(&assign.value, always_runs);
                }
                Stmt::AnnAssign(assign) if is_name(&assign.target, ALL) => {
                    assign.value.iter().for_each(|value| self.assign(value, always_runs));
                }
                Stmt::AugAssign(assign) if is_name(&assign.target, ALL) => {
                    self.changes += usize::from(assign.op == Operator::Add);
                    self.is_computed |= assign.op != Operator::Add;
                    self.extend(&assign.value);
                }
                Stmt::Expr(statement) => self.call(&statement.value, always_runs),
                Stmt::ImportFrom(import) => {
                    self.is_computed |= import.names.iter().any(|alias| alias.name.id == ALL);
                }
                Stmt::Delete(delete) if always_runs => {
                    let targets = delete.targets.iter().flat_map(|target| match target {
                        Expr::Tuple(tuple) => &tuple.elts[..],
                        Expr::List(list) => &list.elts[..],
                        _ => std::slice::from_ref(target),
                    });
                    let names = targets.filter_map(Expr::as_name_expr);
                    self.deleted.extend(names.map(|name| (name.id.as_str(), name.start())));
                }
                Stmt::If(statement) => {
                    self.scan(&statement.body, false);
                    statement.elif_else_clauses.iter().for_each(|clause| self.scan(&clause.body, false));
                }
                Stmt::Try(statement) => {
                    let handlers = statement.handlers.iter().map(|ExceptHandler::ExceptHandler(handler)| &handler.body);
                    let suites = [&statement.body, &statement.orelse, &statement.finalbody].into_iter().chain(handlers);
                    suites.for_each(|suite| self.scan(suite, false));
                }
                Stmt::With(statement) => self.scan(&statement.body, false),
                Stmt::For(statement) => self.scan(&statement.body, false),
                Stmt::While(statement) => self.scan(&statement.body, false),
                Stmt::Match(statement) => statement.cases.iter().for_each(|case| self.scan(&case.body, false)),
                _ => {}
            }
        }
    }

    fn assign(&mut self, value: &'a Expr, always_runs: bool) {
        if always_runs && (value.is_list_expr() || value.is_tuple_expr()) && !unpacks(value) {
            self.listed.clear();
        }
        self.is_assigned = true;
        self.extend(value);
    }

    fn call(&mut self, expression: &'a Expr, always_runs: bool) {
        let Expr::Call(call) = expression else { return };
        let (Expr::Attribute(method), [argument]) = (&*call.func, &*call.arguments.args) else { return };
        if !is_name(&method.value, ALL) {
            return;
        }
        match (method.attr.as_str(), string(argument)) {
            ("extend", _) => self.extend(argument),
            ("append", _) => self.append(argument),
            ("remove", Some(name)) if always_runs => drop(self.listed.remove(name)),
            ("remove", _) => {}
            _ => return,
        }
        self.changes += 1;
    }

    /// Adds the names of a list or tuple, or of a sum of them.
    fn extend(&mut self, value: &'a Expr) {
        let mut terms = vec![value];
        while let Some(term) = terms.pop() {
            match term {
                Expr::List(list) => list.elts.iter().for_each(|element| self.append(element)),
                Expr::Tuple(tuple) => tuple.elts.iter().for_each(|element| self.append(element)),
                Expr::BinOp(sum) if sum.op == Operator::Add => terms.extend([&*sum.left, &*sum.right]),
                _ => self.is_computed |= !is_name(term, ALL),
            }
        }
    }

    fn append(&mut self, element: &'a Expr) {
        match string(element) {
            Some(name) => drop(self.listed.insert(name, element.range())),
            None => self.is_computed = true,
        }
    }
}

/// How often the file has `__all__.`, `__all__[` or `__all__ +=`, in functions too.
fn count_changes(text: &str, tokens: &[Token]) -> usize {
    let is_change = |&at: &usize| {
        let Ok(index) = tokens.binary_search_by_key(&at, |token| token.start().to_usize()) else { return false };
        let next = tokens[index + 1..].iter().map(Token::kind).find(|kind| !kind.is_trivia());
        &text[tokens[index].range()] == ALL
            && matches!(next, Some(TokenKind::Dot | TokenKind::Lsqb | TokenKind::PlusEqual))
    };
    memmem::find_iter(text.as_bytes(), ALL).filter(is_change).count()
}

fn unpacks(sequence: &Expr) -> bool {
    let list = sequence.as_list_expr().map(|list| &list.elts);
    list.or(sequence.as_tuple_expr().map(|tuple| &tuple.elts)).is_some_and(|all| all.iter().any(Expr::is_starred_expr))
}

fn is_name(expression: &Expr, name: &str) -> bool {
    expression.as_name_expr().is_some_and(|found| found.id == name)
}

fn string(expression: &Expr) -> Option<&str> {
    expression.as_string_literal_expr().map(|literal| literal.value.to_str())
}
