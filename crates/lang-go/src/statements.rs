//! Statements.

use canontra_ir::{Draft, Kind, Marks};

use crate::kinds::*;
use crate::parser::{Parser, Result, Start};
use crate::token::Token;

/// Where a simple statement stands, which decides what else it may be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Plain,
    MayBeLabel,
    MayBeRange,
}

/// What a simple statement turned out to be.
#[derive(Clone, Copy)]
enum Simple {
    Expression(Draft),
    /// An assignment, a send, an increment.
    Other(Draft),
    /// A labelled statement, which has taken its own semicolon.
    Labeled,
    /// A range clause, as two pending nodes.
    Range,
}

impl Parser<'_> {
    /// Parses `{ … }`, and leaves its statements pending.
    pub fn braced_statements(&mut self) -> Result<()> {
        self.expect(Token::OpenBrace, "`{`")?;
        self.statements()?;
        self.expect(Token::CloseBrace, "`}`")
    }

    fn statements(&mut self) -> Result<()> {
        self.bracketed(|parser| {
            loop {
                parser.directives();
                if matches!(parser.token(), Token::Case | Token::Default | Token::CloseBrace | Token::End) {
                    return Ok(());
                }
                parser.statement()?;
            }
        })
    }

    fn block(&mut self) -> Result {
        let start = self.start();
        self.braced_statements().map(|()| self.finish(start, BLOCK))
    }

    /// Parses a statement with its semicolon. An empty one leaves no node.
    fn statement(&mut self) -> Result<()> {
        let start = self.start();
        match self.token() {
            Token::Semicolon | Token::CloseBrace => {}
            Token::Const | Token::Var | Token::Type => self.general_declaration(false)?,
            Token::OpenBrace => drop(self.block()?),
            Token::Tilde => return self.expected("a statement"),
            Token::If => self.if_statement()?,
            Token::For => self.for_statement()?,
            Token::Switch => self.switch_statement()?,
            Token::Select => self.select_statement()?,
            Token::Return => self.return_statement(start)?,
            Token::Go => self.call_statement(start, GO)?,
            Token::Defer => self.call_statement(start, DEFER)?,
            Token::Break => self.jump(start, BREAK)?,
            Token::Continue => self.jump(start, CONTINUE)?,
            Token::Goto => self.jump(start, GOTO)?,
            Token::Fallthrough => self.jump(start, FALLTHROUGH)?,
            _ => {
                if let Simple::Labeled = self.simple_statement(Position::MayBeLabel)? {
                    return Ok(());
                }
            }
        }
        self.end_of_statement()
    }

    fn simple_statement(&mut self, position: Position) -> Result<Simple> {
        let start = self.start();
        let count = self.expressions()?;
        let first = self.tree.pending(start.mark)[0];
        let token = self.token();
        match token {
            Token::Assign | Token::Define | Token::OperateAssign => self.assignment(start, count, position),
            _ if count > 1 => self.expected("`=` or `:=`"),
            Token::Colon if position == Position::MayBeLabel && self.is_bare_name(first, start) => {
                self.tree.set_kind(first, LABEL);
                self.lexer.advance();
                self.nested(Self::statement)?;
                self.finish(start, LABELED);
                Ok(Simple::Labeled)
            }
            Token::Arrow => {
                self.lexer.advance();
                self.expression().map(|_| Simple::Other(self.finish(start, SEND)))
            }
            Token::Increment | Token::Decrement => {
                self.lexer.advance();
                self.make_target(first, token);
                Ok(Simple::Other(self.finish_with(start, INCREMENT, token as u32)))
            }
            _ => Ok(Simple::Expression(first)),
        }
    }

    fn is_bare_name(&self, node: Draft, start: Start) -> bool {
        self.tree.kind(node) == NAME && self.tree.span(node).start == start.at
    }

    fn assignment(&mut self, start: Start, targets: usize, position: Position) -> Result<Simple> {
        let operator = if self.at(Token::OperateAssign) { self.lexer.operator } else { self.token() };
        if operator == Token::Define
            && self.parenthesized.is_some_and(|node| self.tree.pending(start.mark).contains(&node))
        {
            return self.fail(start.at, "only names can stand before `:=`");
        }
        for place in 0..targets {
            self.make_target(self.tree.pending(start.mark)[place], operator);
        }
        self.lexer.advance();
        if position == Position::MayBeRange
            && matches!(operator, Token::Assign | Token::Define)
            && self.at(Token::Range)
        {
            return self.range_clause(start, operator as u32);
        }
        let values = self.expressions()?;
        self.tree.pending_mut(start.mark).rotate_left(targets);
        Ok(Simple::Other(self.finish_with(start, ASSIGNMENT, operator as u32 | (values as u32) << 7)))
    }

    fn make_target(&mut self, target: Draft, operator: Token) {
        match operator {
            _ if self.tree.kind(target) != NAME => {}
            _ if self.tree.bytes(target) == b"_" => self.tree.set_kind(target, BLANK),
            Token::Define => self.declare(target, LOCAL_VARIABLE),
            Token::Assign => self.tree.set_kind(target, ASSIGNED_NAME),
            _ => self.tree.set_kind(target, UPDATED_NAME),
        }
    }

    /// Parses `range x`, after the targets that are pending since `start`.
    fn range_clause(&mut self, start: Start, operator: u32) -> Result<Simple> {
        if self.tree.pending(start.mark).len() > 2 {
            return self.fail(start.at, "a range clause has at most two targets");
        }
        self.finish_with(start, RANGE, operator);
        self.lexer.advance();
        let source = self.expression()?;
        self.tree.mark(source, Marks::SETUP);
        self.tree.pending_mut(start.mark).reverse();
        Ok(Simple::Range)
    }

    fn return_statement(&mut self, start: Start) -> Result<()> {
        let span = self.lexer.span;
        self.lexer.advance();
        if matches!(self.token(), Token::Semicolon | Token::CloseBrace) {
            for &result in &self.results {
                let name = self.tree.leaf(NAME, span);
                self.tree.set_text(name, result);
            }
            self.finish(start, BARE_RETURN);
        } else {
            self.expressions()?;
            self.finish(start, RETURN);
        }
        Ok(())
    }

    fn call_statement(&mut self, start: Start, kind: Kind) -> Result<()> {
        self.lexer.advance();
        let call = self.expression()?;
        if self.tree.kind(call) != CALL || self.parenthesized == Some(call) {
            return self.fail(self.tree.span(call).start, "`go` and `defer` take a call, with no parentheses round it");
        }
        // It does not panic here.
        self.panics.pop_if(|last| *last == call);
        self.finish(start, kind);
        Ok(())
    }

    fn jump(&mut self, start: Start, kind: Kind) -> Result<()> {
        self.lexer.advance();
        if kind == GOTO || (kind != FALLTHROUGH && self.at(Token::Name)) {
            self.name(LABEL_USE)?;
        }
        self.finish(start, kind);
        Ok(())
    }

    /// Parses a simple statement in the header of `if`, `for` or `switch`, unless the place is empty.
    fn header_part(&mut self, position: Position) -> Result<Option<Simple>> {
        if matches!(self.token(), Token::Semicolon | Token::OpenBrace) {
            return Ok(None);
        }
        let outer = std::mem::replace(&mut self.in_header, true);
        let part = match position {
            Position::MayBeRange if self.at(Token::Range) => self.range_clause(self.start(), 0),
            _ => self.simple_statement(position),
        };
        self.in_header = outer;
        part.map(Some)
    }

    /// Parses `[initializer;] [subject]`. Leaves the initializer pending, and returns the subject off the stack.
    fn header(&mut self) -> Result<Option<Simple>> {
        self.lexer.advance();
        let mut subject = self.header_part(Position::Plain)?;
        if self.eat(Token::Semicolon) {
            subject = self.header_part(Position::Plain)?;
        }
        if subject.is_some() {
            self.tree.pop();
        }
        Ok(subject)
    }

    fn test(&mut self, condition: Option<Simple>, at: u32) -> Result {
        match condition {
            Some(Simple::Expression(condition)) => Ok(self.marked(condition, Marks::TEST)),
            _ => self.fail(at, "expected a condition"),
        }
    }

    /// A chain of `else if` is one branch. An initializer opens a scope for the rest, and so a new branch.
    fn if_statement(&mut self) -> Result<()> {
        let mut open: Vec<(Start, Kind)> = Vec::new();
        loop {
            let header = self.start();
            let condition = self.header()?;
            let has_initializer = !self.tree.pending(header.mark).is_empty();
            let case = Start { mark: self.tree.start(), at: header.at };
            if has_initializer {
                open.extend((!open.is_empty()).then_some((header, CASE)));
                open.push((header, WITH_INITIALIZER));
            }
            if has_initializer || open.is_empty() {
                open.push((case, IF));
            }
            let condition = self.test(condition, header.at)?;
            self.tree.push(condition);
            self.braced_statements()?;
            self.finish(case, CASE);
            if !self.eat(Token::Else) {
                break;
            }
            if !self.at(Token::If) {
                let otherwise = self.start();
                self.braced_statements()?;
                self.finish(otherwise, CASE);
                break;
            }
        }
        for (start, kind) in open.into_iter().rev() {
            self.finish(start, kind);
        }
        Ok(())
    }

    fn for_statement(&mut self) -> Result<()> {
        let start = self.start();
        self.lexer.advance();
        let first = self.header_part(Position::MayBeRange)?;
        let (mut condition, mut step) = (first, None);
        if let Some(Simple::Range) = first {
            condition = None;
        } else if self.eat(Token::Semicolon) {
            if let Some(Simple::Expression(setup) | Simple::Other(setup)) = first {
                self.tree.mark(setup, Marks::SETUP);
            }
            condition = self.header_part(Position::Plain)?;
            self.expect(Token::Semicolon, "`;`")?;
            step = self.header_part(Position::Plain)?.and_then(|_| self.tree.pop());
        }
        if condition.is_some() {
            self.test(condition, start.at)?;
        }
        self.block()?;
        if let Some(step) = step {
            self.tree.mark(step, Marks::STEP);
            self.tree.push(step);
        }
        self.finish(start, FOR);
        Ok(())
    }

    fn switch_statement(&mut self) -> Result<()> {
        let header = self.start();
        let subject = self.header()?;
        let has_initializer = !self.tree.pending(header.mark).is_empty();
        let switch = Start { mark: self.tree.start(), at: header.at };
        let variable = match subject {
            Some(Simple::Expression(subject)) => self.share(subject, 0).map(|_| None)?,
            Some(Simple::Other(statement)) => Some(self.type_guard(statement)?),
            _ => None,
        };
        self.clauses(|parser, has_test| {
            let start = parser.start();
            if has_test {
                if parser.expressions()? > 1 {
                    parser.finish(start, ANY_OF);
                }
                parser.tree.mark(parser.tree.pending(start.mark)[0], Marks::TEST);
            }
            variable.map_or(Ok(()), |variable| parser.copy(variable).map(drop))
        })?;
        self.finish(switch, SWITCH);
        if has_initializer {
            self.finish(header, WITH_INITIALIZER);
        }
        Ok(())
    }

    /// Takes `v := x.(type)` apart: makes the guard pending, and returns the variable.
    fn type_guard(&mut self, statement: Draft) -> Result {
        let parts: Vec<Draft> = self.tree.children(statement).collect();
        let is_definition =
            self.tree.kind(statement) == ASSIGNMENT && self.tree.bits(statement) & 0x7F == Token::Define as u32;
        match parts[..] {
            [guard, variable] if is_definition && self.tree.kind(guard) == TYPE_GUARD => {
                self.tree.set_bits(guard, 1);
                self.tree.push(guard);
                if self.tree.kind(variable) == LOCAL_VARIABLE {
                    self.tree.set_kind(variable, CLAUSE_VARIABLE);
                }
                Ok(variable)
            }
            _ => self.fail(self.tree.span(statement).start, "expected an expression or `name := x.(type)`"),
        }
    }

    fn select_statement(&mut self) -> Result<()> {
        let start = self.start();
        self.lexer.advance();
        self.clauses(|parser, has_test| {
            if has_test
                && let Simple::Expression(test) | Simple::Other(test) = parser.simple_statement(Position::Plain)?
            {
                let is_receive =
                    |operator: u32| [Token::Assign, Token::Define].iter().any(|&t| operator == t as u32 | 1 << 7);
                match parser.tree.kind(test) {
                    ASSIGNMENT if is_receive(parser.tree.bits(test)) && parser.tree.children(test).count() <= 3 => {}
                    ASSIGNMENT | INCREMENT => {
                        return parser.fail(parser.tree.span(test).start, "expected a send or a receive");
                    }
                    _ => {}
                }
                parser.tree.mark(test, Marks::TEST);
            }
            Ok(())
        })?;
        self.finish(start, SELECT);
        Ok(())
    }

    /// Parses the braces of a `switch` or `select`. `head` parses what follows `case` or `default`.
    fn clauses(&mut self, mut head: impl FnMut(&mut Self, bool) -> Result<()>) -> Result<()> {
        self.expect(Token::OpenBrace, "`{`")?;
        while !self.eat(Token::CloseBrace) {
            let start = self.start();
            let has_test = self.eat(Token::Case);
            if !has_test {
                self.expect(Token::Default, "`case`, `default` or `}`")?;
            }
            head(self, has_test)?;
            self.expect(Token::Colon, "`:`")?;
            self.statements()?;
            self.finish(start, CASE);
        }
        Ok(())
    }
}
