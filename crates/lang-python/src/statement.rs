//! Statements.

use canontra_ir::{Api, Draft, Kind, Marks};
use ruff_python_ast::*;
use ruff_text_size::{Ranged, TextRange};

use crate::exports::Audience;
use crate::kinds::*;
use crate::lower::{Lowerer, flag};
use crate::names::ScopeKind;

impl<'a> Lowerer<'a> {
    /// Lowers statements, with the kept comments among them.
    pub fn suite(&mut self, statements: &'a [Stmt]) {
        for statement in statements {
            self.comments_before(statement.start());
            self.comments.after_erased = statement.is_pass_stmt();
            if self.scope.kind == ScopeKind::Class {
                self.class_statement(statement);
            } else {
                self.statement(statement);
            }
        }
        if let Some(last) = statements.last() {
            self.comments_to_line_end(last.end());
        }
    }

    /// A statement in a class body is part of the class's signature only if it declares something public.
    fn class_statement(&mut self, statement: &'a Stmt) {
        let (start, public_members) = (self.tree.start(), self.public_members);
        self.statement(statement);
        if self.public_members == public_members {
            for index in 0..self.tree.pending(start).len() {
                let node = self.tree.pending(start)[index];
                if KINDS[usize::from(self.tree.kind(node).0)].role.api == Api::Plain {
                    self.tree.mark(node, Marks::INTERNAL);
                }
            }
        }
    }

    fn statement(&mut self, statement: &'a Stmt) {
        let start = self.tree.start();
        match statement {
            Stmt::FunctionDef(function) => self.function(function),
            Stmt::ClassDef(class) => self.class(class),
            Stmt::TypeAlias(alias) => self.type_statement(alias),
            Stmt::Import(import) => self.import(import),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Assign(assignment) => self.assignment(assignment),
            Stmt::AnnAssign(assignment) => self.annotated_assignment(assignment),
            Stmt::If(statement) => self.if_statement(statement),
            Stmt::Match(statement) => self.match_statement(statement),
            Stmt::Try(statement) => self.try_statement(statement),
            Stmt::Expr(StmtExpr { node_index: _, range, value }) => {
                match value.as_string_literal_expr() {
                    // Formatters indent such a string as they do a docstring.
                    Some(string) => self.trimmed_string(BARE_STRING, string),
                    None => self.node(EXPRESSION, [&**value], *range),
                };
            }
            Stmt::AugAssign(StmtAugAssign { node_index: _, range, target, op, value }) => {
                self.expression(value);
                self.target_as(UPDATE, target);
                self.wrap_bits(start, AUGMENTED_ASSIGN, bits::operator(*op), *range);
            }
            Stmt::Delete(StmtDelete { node_index: _, range, targets }) => {
                self.deleted(targets);
                self.wrap(start, DELETE, *range);
            }
            Stmt::Return(StmtReturn { node_index: _, range, value }) => {
                self.node(RETURN, value.as_deref(), *range);
            }
            Stmt::Raise(StmtRaise { node_index: _, range, exc, cause }) => {
                self.node(RAISE, exc.as_deref().into_iter().chain(cause.as_deref()), *range);
            }
            Stmt::Assert(StmtAssert { node_index: _, range, test, msg }) => {
                self.node(ASSERT, [&**test].into_iter().chain(msg.as_deref()), *range);
            }
            Stmt::While(StmtWhile { node_index: _, range, test, body, orelse }) => {
                self.marked(test, Marks::TEST);
                self.suite(body);
                self.clause(ELSE, orelse);
                self.wrap(start, WHILE, *range);
            }
            Stmt::For(StmtFor { node_index: _, range, is_async, target, iter, body, orelse }) => {
                self.marked(iter, Marks::SETUP);
                self.node(NEXT, [&**target], target.range());
                self.suite(body);
                self.clause(ELSE, orelse);
                self.wrap_bits(start, FOR, flag(*is_async, bits::ASYNC), *range);
            }
            Stmt::With(StmtWith { node_index: _, range, is_async, items, body }) => {
                for WithItem { node_index: _, range, context_expr, optional_vars } in items {
                    self.node(WITH_ITEM, [context_expr].into_iter().chain(optional_vars.as_deref()), *range);
                }
                self.clause(BLOCK, body);
                self.wrap_bits(start, WITH, flag(*is_async, bits::ASYNC), *range);
            }
            Stmt::Global(StmtGlobal { node_index: _, range: _, names }) => self.redirect(GLOBAL, names),
            Stmt::Nonlocal(StmtNonlocal { node_index: _, range: _, names }) => self.redirect(NONLOCAL, names),
            Stmt::Break(StmtBreak { node_index: _, range }) => {
                self.leaf(BREAK, *range);
            }
            Stmt::Continue(StmtContinue { node_index: _, range }) => {
                self.leaf(CONTINUE, *range);
            }
            Stmt::Pass(StmtPass { node_index: _, range: _ }) => {}
            Stmt::IpyEscapeCommand(StmtIpyEscapeCommand { node_index: _, range, kind: _, value: _ }) => {
                self.fail(*range, "an IPython command is not Python");
            }
        }
    }

    /// Adds a node for a clause's statements, if the clause is there.
    fn clause(&mut self, kind: Kind, statements: &'a [Stmt]) {
        if let Some(range) = range_of(statements) {
            let start = self.tree.start();
            self.suite(statements);
            self.wrap(start, kind, range);
        }
    }

    fn redirect(&mut self, kind: Kind, names: &[Identifier]) {
        for name in names {
            self.bind_identifier(kind, name);
        }
    }

    /// Brackets in a `del` only group.
    fn deleted(&mut self, targets: &'a [Expr]) {
        for target in targets {
            match target {
                Expr::Tuple(ExprTuple { elts, .. }) | Expr::List(ExprList { elts, .. }) => self.deleted(elts),
                _ => drop(self.expression(target)),
            }
        }
    }

    fn assignment(&mut self, assignment: &'a StmtAssign) {
        let StmtAssign { node_index: _, range, targets, value } = assignment;
        let start = self.tree.start();
        self.initializer(value);
        if let [target @ Expr::Name(name)] = &targets[..] {
            self.target_as(STORE, target);
            self.wrap(start, ASSIGN, *range);
            let variable = self.declare_variable(start, &name.id, *range);
            self.variables.extend(variable.filter(|_| self.scope.kind == ScopeKind::Module));
        } else {
            self.expressions(targets);
            self.wrap(start, ASSIGN, *range);
        }
    }

    fn annotated_assignment(&mut self, assignment: &'a StmtAnnAssign) {
        let StmtAnnAssign { node_index: _, range, target, annotation, value, simple } = assignment;
        let start = self.tree.start();
        match value {
            Some(value) => {
                self.initializer(value);
                self.target_as(STORE, target)
            }
            None if *simple => self.target_as(DECLARE, target),
            // `(x): int` binds nothing.
            None => match target.as_name_expr() {
                Some(name) => self.name(NAME, &name.id, name.range),
                None => self.expression(target),
            },
        };
        if self.scope.kind == ScopeKind::Local {
            // A local's annotation is neither evaluated nor stored.
            self.node(ANNOTATION, [&**annotation], annotation.range());
        } else {
            self.annotation(ANNOTATION, annotation);
        }
        self.wrap_bits(start, ANNOTATED_ASSIGN, flag(!simple, bits::COMPLEX_TARGET), *range);

        let Some(name) = target.as_name_expr() else { return };
        let variable = self.declare_variable(start, &name.id, *range);
        if value.is_some() {
            self.variables.extend(variable.filter(|_| self.scope.kind == ScopeKind::Module));
        } else if let Some(field) = variable.filter(|_| self.scope.is_dataclass) {
            self.require_if_private(field, bits::required::ARGUMENT);
        }
    }

    /// The value of a class's variable is a default, and that of a module's is no part of its signature.
    fn initializer(&mut self, value: &'a Expr) -> Draft {
        match self.scope.kind {
            ScopeKind::Module => self.marked(value, Marks::INTERNAL),
            ScopeKind::Class => self.node(DEFAULT, [value], value.range()),
            ScopeKind::Local => self.expression(value),
        }
    }

    fn if_statement(&mut self, statement: &'a StmtIf) {
        let StmtIf { node_index: _, range, test, body, elif_else_clauses } = statement;
        let start = self.tree.start();
        self.case(Some(test), body, TextRange::new(range.start(), range_of(body).unwrap_or(*range).end()));
        for ElifElseClause { node_index: _, range, test, body } in elif_else_clauses {
            self.case(test.as_ref(), body, *range);
        }
        self.wrap(start, IF, *range);
    }

    fn case(&mut self, test: Option<&'a Expr>, body: &'a [Stmt], range: TextRange) {
        let start = self.tree.start();
        let audience = self.exports.audience;
        if let Some(test) = test {
            self.marked(test, Marks::TEST);
            if self.scope.kind == ScopeKind::Module {
                self.exports.audience = audience.max(Audience::under(test));
            }
        }
        self.suite(body);
        self.exports.audience = audience;
        self.wrap(start, CASE, range);
    }

    fn try_statement(&mut self, statement: &'a StmtTry) {
        let StmtTry { node_index: _, range, body, handlers, orelse, finalbody, is_star } = statement;
        let start = self.tree.start();
        self.suite(body);
        for ExceptHandler::ExceptHandler(handler) in handlers {
            let ExceptHandlerExceptHandler { node_index: _, range, type_, name, body } = handler;
            let handler = self.tree.start();
            if let Some(class) = type_ {
                self.marked(class, Marks::TEST);
            }
            self.capture(name.as_ref());
            self.suite(body);
            self.wrap(handler, HANDLER, *range);
        }
        self.clause(ELSE, orelse);
        self.clause(FINALLY, finalbody);
        self.wrap_bits(start, TRY, flag(*is_star, bits::STAR), *range);
    }
}

/// From the first statement to the last.
pub fn range_of(statements: &[Stmt]) -> Option<TextRange> {
    Some(TextRange::new(statements.first()?.start(), statements.last()?.end()))
}
