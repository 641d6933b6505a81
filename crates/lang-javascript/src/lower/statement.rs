//! Statements.

use canontra_ir::{Draft, Kind, Marks};
use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::Lower;
use crate::bits::{self, when};
use crate::kinds::*;
use crate::order;

impl<'a> Lower<'a, '_> {
    /// The contents of a file, function or namespace.
    pub(super) fn body(&mut self, directives: &[Directive], statements: &'a [Statement<'a>]) {
        let was_strict = self.strict;
        for directive in directives {
            // The raw text: one with an escape has no effect.
            self.word(DIRECTIVE, directive.directive.as_str(), directive.span);
            self.strict |= directive.is_use_strict();
        }
        let start = self.start();
        for statement in statements {
            self.statement(statement);
        }
        if self.typescript && !self.ambient {
            order::link_overloads(self.builder, start);
        }
        self.strict = was_strict;
    }

    fn statement(&mut self, statement: &'a Statement<'a>) {
        let start = self.start();
        match statement {
            Statement::EmptyStatement(_) => return,
            Statement::ExpressionStatement(it) => self.expression(&it.expression),
            match_declaration!(Statement) => self.declaration(statement.to_declaration(), statement.span()),
            match_module_declaration!(Statement) => self.module_declaration(statement.to_module_declaration()),
            Statement::BlockStatement(block) => self.block(block),
            Statement::DebuggerStatement(it) => self.leaf(DEBUGGER, it.span),
            Statement::IfStatement(it) => self.if_statement(it),
            Statement::SwitchStatement(it) => self.switch(it),
            Statement::TryStatement(it) => self.try_statement(it),
            Statement::ForStatement(it) => self.for_statement(it),
            Statement::BreakStatement(it) => self.jump(BREAK, it.label.as_ref(), it.span),
            Statement::ContinueStatement(it) => self.jump(CONTINUE, it.label.as_ref(), it.span),
            Statement::ThrowStatement(it) => self.node(THROW, it.span, |this| this.expression(&it.argument)),
            Statement::ReturnStatement(it) => {
                self.optional_expression(it.argument.as_ref());
                self.wrap(start, RETURN, it.span)
            }
            Statement::WhileStatement(it) => {
                self.marked(&it.test, Marks::TEST);
                self.substatement(&it.body);
                self.wrap(start, WHILE, it.span)
            }
            Statement::DoWhileStatement(it) => {
                self.substatement(&it.body);
                self.marked(&it.test, Marks::STEP | Marks::TEST);
                self.wrap(start, DO_WHILE, it.span)
            }
            Statement::ForInStatement(it) => {
                self.iteration(&it.left, &it.right, &it.body);
                self.wrap(start, FOR_IN, it.span)
            }
            Statement::ForOfStatement(it) => {
                self.iteration(&it.left, &it.right, &it.body);
                self.wrap_bits(start, FOR_OF, when(it.r#await, bits::ASYNC), it.span)
            }
            Statement::LabeledStatement(it) => self.labeled(it),
            Statement::WithStatement(it) => {
                self.expression(&it.object);
                self.substatement(&it.body);
                let node = self.wrap(start, WITH, it.span);
                self.builder.mark(node, Marks::EXPOSES);
                node
            }
        };
    }

    /// `span` includes any `export` before the declaration.
    pub(super) fn declaration(&mut self, declaration: &'a Declaration<'a>, span: Span) -> Draft {
        match declaration {
            Declaration::VariableDeclaration(it) => self.variables(it, false, span),
            Declaration::FunctionDeclaration(it) => self.function_declaration(it, span),
            Declaration::ClassDeclaration(it) => self.class(it, span),
            Declaration::TSTypeAliasDeclaration(it) => self.type_alias(it, span),
            Declaration::TSInterfaceDeclaration(it) => self.interface(it, span),
            Declaration::TSEnumDeclaration(it) => self.enumeration(it, span),
            Declaration::TSExternalModuleDeclaration(it) => self.ambient_module(it, span),
            Declaration::TSNamespaceDeclaration(it) => self.namespace(it, 0, span),
            Declaration::TSGlobalDeclaration(it) => self.global(it, span),
            Declaration::TSImportEqualsDeclaration(it) => self.import_equals(it, span),
        }
    }

    /// A statement that is not directly in a file or function. In sloppy code a function declared here is
    /// also a variable of the enclosing function, unless another binding of its name is in the way.
    fn nested_statement(&mut self, statement: &'a Statement<'a>) {
        self.statement(statement);
        if !self.strict
            && matches!(statement, Statement::FunctionDeclaration(_))
            && let Some(name) = self.builder.last().and_then(|function| self.builder.first_child(function))
        {
            self.builder.mark(name, Marks::PINS_HIDDEN);
        }
    }

    fn nested_statements(&mut self, statements: &'a [Statement<'a>]) {
        statements.iter().for_each(|statement| self.nested_statement(statement));
    }

    fn block(&mut self, block: &'a BlockStatement<'a>) -> Draft {
        self.node(BLOCK, block.span, |this| this.nested_statements(&block.body))
    }

    /// The body of a branch or loop, where `;` is an empty block.
    fn substatement(&mut self, statement: &'a Statement<'a>) {
        match statement {
            Statement::EmptyStatement(it) => _ = self.leaf(BLOCK, it.span),
            _ => self.nested_statement(statement),
        }
    }

    fn if_statement(&mut self, first: &'a IfStatement<'a>) -> Draft {
        let start = self.start();
        let mut current = first;
        loop {
            self.node(CASE, Span::new(current.span.start, current.consequent.span().end), |this| {
                this.marked(&current.test, Marks::TEST);
                this.substatement(&current.consequent);
            });
            let Some(Statement::IfStatement(next)) = &current.alternate else { break };
            current = next;
        }
        if let Some(last) = &current.alternate {
            self.node(CASE, last.span(), |this| this.substatement(last));
        }
        self.wrap(start, IF, first.span)
    }

    fn switch(&mut self, switch: &'a SwitchStatement<'a>) -> Draft {
        let start = self.start();
        self.marked(&switch.discriminant, Marks::OUTER);
        for case in &switch.cases {
            self.node(CASE, case.span, |this| {
                if let Some(test) = &case.test {
                    this.marked(test, Marks::TEST);
                }
                this.nested_statements(&case.consequent);
            });
        }
        self.wrap(start, SWITCH, switch.span)
    }

    fn try_statement(&mut self, statement: &'a TryStatement<'a>) -> Draft {
        let start = self.start();
        self.block(&statement.block);
        if let Some(handler) = &statement.handler {
            self.node(CATCH, handler.span, |this| this.handler(handler));
        }
        if let Some(finalizer) = &statement.finalizer {
            self.node(FINALLY, finalizer.span, |this| this.block(finalizer));
        }
        self.wrap(start, TRY, statement.span)
    }

    fn handler(&mut self, handler: &'a CatchClause<'a>) {
        if let Some(parameter) = &handler.param {
            self.pattern(&parameter.pattern, BIND_LET);
            self.annotation(parameter.type_annotation.as_deref());
        }
        // The body may not declare the parameter again, so they share a scope, unless a default could see into it.
        if handler.param.as_ref().is_none_or(|parameter| parameter.pattern.is_binding_identifier()) {
            self.nested_statements(&handler.body.body);
        } else {
            self.block(&handler.body);
        }
    }

    fn for_statement(&mut self, statement: &'a ForStatement<'a>) -> Draft {
        let start = self.start();
        if let Some(init) = &statement.init {
            match init {
                ForStatementInit::VariableDeclaration(it) => self.variables(it, false, it.span),
                match_expression!(ForStatementInit) => self.expression(init.to_expression()),
            };
            self.mark_last(Marks::SETUP);
        }
        if let Some(test) = &statement.test {
            self.marked(test, Marks::TEST);
        }
        self.substatement(&statement.body);
        if let Some(update) = &statement.update {
            self.marked(update, Marks::STEP);
        }
        self.wrap(start, FOR, statement.span)
    }

    fn iteration(&mut self, left: &'a ForStatementLeft<'a>, subject: &'a Expression<'a>, body: &'a Statement<'a>) {
        self.marked(subject, Marks::SETUP);
        self.node(NEXT, left.span(), |this| match left {
            ForStatementLeft::VariableDeclaration(it) => this.variables(it, true, it.span),
            match_assignment_target!(ForStatementLeft) => this.target(left.to_assignment_target(), WRITTEN_NAME),
        });
        self.substatement(body);
    }

    fn labeled(&mut self, labeled: &'a LabeledStatement<'a>) -> Draft {
        let start = self.start();
        let label = self.word(BIND_LABEL, labeled.label.name.as_str(), labeled.label.span);
        let name = self.builder.text(label);
        // A label that hides another is an error, which renaming would hide.
        if self.labels.contains(&name) {
            self.builder.mark(label, Marks::PINNED);
        }
        self.labels.push(name);
        self.substatement(&labeled.body);
        self.labels.pop();
        let node = self.wrap(start, LABELED, labeled.span);
        // A labelled function may redefine one that stands beside the label.
        if matches!(labeled.body, Statement::FunctionDeclaration(_) | Statement::LabeledStatement(_)) {
            self.builder.mark(node, Marks::BARRIER);
        }
        node
    }

    fn jump(&mut self, kind: Kind, label: Option<&LabelIdentifier>, span: Span) -> Draft {
        self.node(kind, span, |this| label.map(|label| this.word(LABEL_NAME, label.name.as_str(), label.span)))
    }
}
