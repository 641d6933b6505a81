//! From statements to the flat tree.

use std::collections::HashSet;

use canontra_ir::{Builder, Draft, Kind as Tag, Marks, Span};
use lli_isa::{Element, Flow, Op};
use lli_syntax::{Field, Kind, Literal, Role, Statement, Syntax, groups};

use crate::interface::public_names;
use crate::kinds::*;

pub(crate) fn file(syntax: &Syntax, builder: &mut Builder) {
    let (start, public) = (builder.start(), public_names(syntax));
    let taken = Element::ALL.iter().map(|element| element.word()).collect();
    let mut lowering = Lowering { syntax, builder, taken };
    let mut rest = syntax.statements.as_slice();
    while let Some(statement) = rest.split_off_first() {
        let fields = syntax.fields(statement);
        let node = match statement.kind {
            Kind::Forall | Kind::Stage | Kind::Verify | Kind::Layout => lowering.clause(fields),
            Kind::Routine => {
                let end = rest.iter().position(|statement| statement.kind == Kind::End).unwrap_or(rest.len() - 1);
                lowering.routine(fields, rest.split_off(..=end).unwrap_or_default())
            }
            _ => {
                let node = lowering.declaration(fields);
                lowering
                    .builder
                    .mark(node, if public.contains(fields[0].text) { Marks::PUBLIC } else { Marks::empty() });
                node
            }
        };
        lowering.builder.set_bits(node, statement.kind as u32);
    }
    let last = syntax.statements.last().map_or(0, |statement| span(syntax.fields(statement)).end);
    builder.wrap(start, FILE, Span { start: 0, end: last });
}

struct Lowering<'l, 't> {
    syntax: &'l Syntax<'t>,
    builder: &'l mut Builder,
    /// The names that have been declared so far.
    taken: HashSet<&'t str>,
}

impl<'t> Lowering<'_, 't> {
    fn clause(&mut self, fields: &[Field]) -> Draft {
        let start = self.builder.start();
        for field in fields {
            let word = self.word(WORD, field);
            self.builder.set_bits(word, field.role as u32);
        }
        self.builder.wrap(start, CLAUSE, span(fields))
    }

    fn declaration(&mut self, fields: &[Field<'t>]) -> Draft {
        let start = self.builder.start();
        self.declare(&fields[0]);
        self.operands(fields);
        // A key that is the weight's name says nothing.
        if let Some(key) = fields.last().filter(|key| key.role == Role::Key && key.text != fields[0].text) {
            self.word(KEY, key);
        }
        self.builder.wrap_word(start, DECLARATION, fields[0].text, span(fields))
    }

    /// The body ends in the routine's `end`.
    fn routine(&mut self, header: &[Field<'t>], body: &[Statement]) -> Draft {
        let (syntax, start) = (self.syntax, self.builder.start());
        let lines = || body.iter().map(|statement| syntax.fields(statement));
        let whole = Span { start: header[0].at, end: lines().next_back().map_or(0, |fields| span(fields).end) };

        self.declare(&header[0]);
        let function = self.builder.start();
        for (name, shape) in groups(header, Role::Result).zip(groups(header, Role::Operand)) {
            let parameter = self.builder.start();
            self.operand(shape);
            self.local(PARAMETER_NAME, &name[0]);
            self.builder.wrap(parameter, PARAMETER, Span { end: span(shape).end, ..span(name) });
        }
        for shape in groups(header, Role::Returned) {
            let returned = self.builder.start();
            self.operand(shape);
            self.builder.wrap(returned, RETURNED, span(shape));
        }
        let first_line = self.builder.start();
        for (statement, fields) in body.iter().zip(lines()) {
            let line = self.builder.start();
            match statement.kind {
                Kind::Label => {
                    self.word(LABEL, &fields[0]);
                    self.builder.wrap(line, LABELED, span(fields));
                }
                Kind::Instruction => self.instruction(fields),
                _ => {}
            }
        }
        self.builder.wrap(first_line, BODY, Span { start: span(header).end, ..whole });
        self.builder.wrap(function, FUNCTION, whole);
        self.builder.wrap_word(start, ROUTINE, header[0].text, whole)
    }

    fn instruction(&mut self, fields: &[Field]) {
        let (start, place) = (self.builder.start(), span(fields));
        let (results, rest) = fields.split_at(groups(fields, Role::Result).count());
        let op = Op::in_source(rest[0].text);
        match (op, rest) {
            // `f x` is short for `call f, x`.
            (None, _) | (Some(Op::Call), [_, _, ..]) => {
                if op.is_none() {
                    self.word(NAME, &rest[0]);
                }
                self.operands(rest);
                self.builder.wrap(start, CALL, place);
            }
            (Some(op), [_, tested @ .., label])
                if op.jumps() && label.role == Role::Operand && label.literal.is_none() =>
            {
                self.jump(op, tested, label, place);
            }
            (Some(op), _) => {
                self.operands(rest);
                let node = self.builder.wrap(start, if op.flow() == Flow::Stop { STOP } else { OPERATION }, place);
                self.builder.set_bits(node, op as u32);
            }
        }
        if !results.is_empty() {
            results.iter().for_each(|result| self.local(ASSIGNED_NAME, result));
            self.builder.wrap(start, ASSIGNMENT, place);
        }
    }

    fn jump(&mut self, op: Op, tested: &[Field], label: &Field, place: Span) {
        let start = self.builder.start();
        let is_conditional = op.continues() || !tested.is_empty();
        if is_conditional {
            self.operands(tested);
            let test = self.builder.wrap(start, OPERATION, place);
            self.builder.set_bits(test, op as u32);
            self.builder.mark(test, Marks::TEST);
        }
        let goto = self.builder.start();
        self.word(LABEL_USE, label);
        self.builder.wrap(goto, GOTO, place);
        if is_conditional {
            self.builder.wrap(start, CASE, place);
            self.builder.wrap(start, BRANCH, place);
        }
    }

    fn operands(&mut self, fields: &[Field]) {
        for group in groups(fields, Role::Operand) {
            self.operand(group);
        }
    }

    fn operand(&mut self, group: &[Field]) {
        let start = self.builder.start();
        for field in group {
            self.atom(field);
        }
        if group.len() > 1 {
            self.builder.wrap(start, INDEXED, span(group));
        }
    }

    fn atom(&mut self, field: &Field) -> Draft {
        let (kind, text) = match field.literal {
            None => return self.word(NAME, field),
            Some(Literal::Integer(value)) => (INTEGER, value.to_string()),
            Some(Literal::Float(is_negative, digits, exponent)) => {
                (FLOAT, format!("{}{digits}e{exponent}", if is_negative { "-" } else { "" }))
            }
        };
        self.builder.word(kind, text, span(std::slice::from_ref(field)))
    }

    fn declare(&mut self, name: &Field<'t>) {
        self.taken.insert(name.text);
        self.word(DECLARED_NAME, name);
    }

    /// A name that is taken makes the program wrong, so it is not free to change.
    fn local(&mut self, kind: Tag, name: &Field) {
        let node = self.word(kind, name);
        if self.taken.contains(name.text) {
            self.builder.mark(node, Marks::PINNED);
        }
    }

    fn word(&mut self, kind: Tag, field: &Field) -> Draft {
        self.builder.word(kind, field.text, span(std::slice::from_ref(field)))
    }
}

fn span(fields: &[Field]) -> Span {
    let last = &fields[fields.len() - 1];
    Span { start: fields[0].at, end: last.at + last.text.len() as u32 }
}
