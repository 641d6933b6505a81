//! The lines of a routine.

use lli_image::{Descriptor, Routine};
use lli_isa::{Op, Part, Shape};
use lli_syntax::{Field, Kind, Role, Syntax, groups};

use super::operands::Operand;
use super::{Extractor, Local, Need, Requirement, Signature, Target, matching};
use crate::{Error, Fault};

impl<'t> Extractor<'t> {
    /// A routine's header, which is statement `at`.
    pub(super) fn routine(&mut self, syntax: &Syntax<'t>, at: usize) -> Result<(), Error> {
        let fields = syntax.fields(&syntax.statements[at]);
        if Op::in_source(fields[0].text).is_some() {
            return Err(self.error_at(&fields[0], Fault::Name, format!("`{}` is the name of an op", fields[0].text)));
        }
        let name = self.tables.name(fields[0].text);
        self.routine = self.tables.add(Descriptor::Routine(Routine { name, address: 0, level: 0, frame: 0, lines: 0 }));
        self.declare(&fields[0], Target::Descriptor(self.routine))?;
        let parameters = self.value_shapes(fields, Role::Operand)?;
        let results = self.value_shapes(fields, Role::Returned)?;
        if fields[0].text == "main" {
            if fields.len() > 1 {
                return Err(self.error(Fault::Shape, "`main` takes and returns nothing; use an input or an output"));
            }
            self.tables.plan.entry = self.routine;
        }

        let start = self.leave_room_for_results(fields);
        for &shape in &results {
            self.need(Part::Operand, Target::Descriptor(shape));
        }
        self.assign(fields, start, &parameters)?;
        self.require(Op::Enter, start);
        self.signatures.insert(self.routine, Signature { parameters, results });
        self.declare_labels(syntax, at + 1);
        Ok(())
    }

    fn value_shapes(&mut self, fields: &[Field], role: Role) -> Result<Vec<u32>, Error> {
        let shape = |group: &[Field]| match self.shape(group)? {
            shape if self.tables.shape(shape).is_value() => Ok(shape),
            _ => Err(self.error_at(&group[0], Fault::Shape, "a value is a u32, or has elements of f32".to_owned())),
        };
        groups(fields, role).map(shape).collect()
    }

    /// Labels alone may be named above their line. A second of one name is left for its line to refuse.
    fn declare_labels(&mut self, syntax: &Syntax<'t>, from: usize) {
        self.labels = Default::default();
        let body = syntax.statements[from..].iter().take_while(|statement| statement.kind != Kind::End);
        for (instruction, statement) in (self.requirements.instructions.len()..).zip(body) {
            let name = syntax.fields(statement)[0].text;
            if statement.kind == Kind::Label && !self.labels.contains_key(name) {
                let join = self.requirements.labels.len() as u32;
                self.requirements.labels.push(instruction);
                let label = self.tables.add(Descriptor::Label { address: 0, join });
                self.labels.insert(name, label);
            }
        }
    }

    pub(super) fn label(&mut self, fields: &[Field]) -> Result<(), Error> {
        let (label, start) = (self.labels[fields[0].text], self.requirements.needs.len());
        if self.requirements.labels[self.tables.join(label)] != self.requirements.instructions.len() {
            return Err(self.redeclared(&fields[0]));
        }
        self.need(Part::Operand, Target::Descriptor(label));
        self.require(Op::Label, start);
        Ok(())
    }

    fn destination(&mut self, field: &Field) -> Result<Operand, Error> {
        let unknown = || self.error_at(field, Fault::Name, format!("this routine has no label `{}`", field.text));
        let label = self.labels.get(field.text).copied().ok_or_else(unknown)?;
        Ok(self.need(Part::Operand, Target::Descriptor(label)))
    }

    pub(super) fn end(&mut self) {
        self.require(Op::End, self.requirements.needs.len());
        for name in self.own_names.drain(..) {
            self.meanings.remove(name);
        }
    }

    pub(super) fn instruction(&mut self, fields: &[Field<'t>]) -> Result<(), Error> {
        let start = self.leave_room_for_results(fields);
        let results = self.requirements.needs.len() - start;
        let head = &fields[results];
        let mut written: Vec<_> = groups(fields, Role::Operand).collect();
        let op = Op::in_source(head.text).unwrap_or_else(|| {
            written.insert(0, std::slice::from_ref(head));
            Op::Call
        });
        if op == Op::Call && written.first().is_none_or(|callee| !self.may_call(&callee[0])) {
            let name = written.first().map_or(head, |callee| &callee[0]);
            let hint = if written.len() == 1 && results == 1 { "; a value is copied with `load`" } else { "" };
            let message = format!("`{}` is neither an op, nor a routine that ends above this line{hint}", name.text);
            return Err(self.error_at(name, Fault::Name, message));
        }
        let operand = |(number, group): (usize, &&[Field])| match group {
            [last] if op.jumps() && number == written.len() && last.literal.is_none() => self.destination(last),
            _ => self.operand(group),
        };
        let operands: Vec<_> = (1..).zip(&written).map(operand).collect::<Result<_, _>>()?;
        let shapes = match op {
            Op::Call => {
                let callee = &self.signatures[&self.requirements.descriptor(start + results)];
                self.check_shapes(&written[0][0], &written[1..], &operands[1..], &callee.parameters)?;
                callee.results.clone()
            }
            Op::Ret => {
                self.check_shapes(head, &written, &operands, &self.signatures[&self.routine].results)?;
                Vec::new()
            }
            _ => match matching::apply(op, results, &operands) {
                Ok(Some((element, dims))) => vec![self.intern_shape(element, &dims)?],
                Ok(None) => Vec::new(),
                Err(miss) => {
                    let field = miss.operand.map_or(head, |at| &written[at][0]);
                    return Err(self.error_at(field, Fault::Shape, miss.message));
                }
            },
        };
        if shapes.len() != results {
            let message = format!("this gives {}, but the line has {}", self.list(&shapes), counted(results, "name"));
            return Err(self.error_at(head, Fault::Shape, message));
        }
        self.assign(fields, start, &shapes)?;
        self.require(op, start);
        Ok(())
    }

    /// A routine calls only those above it, so none recurses.
    fn may_call(&self, name: &Field) -> bool {
        matches!(self.meanings.get(name.text), Some(&Target::Descriptor(number))
            if name.literal.is_none() && number != self.routine && self.signatures.contains_key(&number))
    }

    /// Checks a call's arguments, or what a routine returns, against the shapes that were declared.
    fn check_shapes(
        &self,
        head: &Field,
        written: &[&[Field]],
        operands: &[Operand],
        shapes: &[u32],
    ) -> Result<(), Error> {
        if operands.len() != shapes.len() {
            let (needed, found) = (self.list(shapes), counted(operands.len(), "operand"));
            return Err(self.error_at(
                head,
                Fault::Shape,
                format!("`{}` needs {needed}, but found {found}", head.text),
            ));
        }
        for ((group, found), &shape) in written.iter().zip(operands).zip(shapes) {
            let needed = self.tables.shape(shape);
            if !(found.is_data() && found.shape == needed || found.is_integer() && needed == Shape::INTEGER) {
                let message = format!("`{}` needs {needed} here, but found {found}", head.text);
                return Err(self.error_at(&group[0], Fault::Shape, message));
            }
        }
        Ok(())
    }

    fn list(&self, shapes: &[u32]) -> String {
        let shapes: Vec<_> = shapes.iter().map(|&shape| self.tables.shape(shape).to_string()).collect();
        if shapes.is_empty() { "nothing".to_owned() } else { format!("({})", shapes.join(", ")) }
    }

    /// Results come first in an instruction, but are assigned after its operands are read.
    fn leave_room_for_results(&mut self, fields: &[Field]) -> usize {
        let (start, blank) =
            (self.requirements.needs.len(), Need { part: Part::Result, target: Target::Local(0), shape: 0 });
        self.requirements.needs.extend(groups(fields, Role::Result).map(|_| blank));
        start
    }

    fn assign(&mut self, fields: &[Field<'t>], start: usize, shapes: &[u32]) -> Result<(), Error> {
        let here = self.requirements.instructions.len();
        for ((at, group), &shape) in (start..).zip(groups(fields, Role::Result)).zip(shapes) {
            let (field, locals) = (&group[0], &mut self.requirements.locals);
            let target = *self.meanings.entry(field.text).or_insert_with(|| {
                self.own_names.push(field.text);
                locals.push(Local { name: field.text, first: here, latest: usize::MAX, shape });
                Target::Local(locals.len() - 1)
            });
            let message = match target {
                Target::Local(local) if locals[local].latest != here => {
                    (locals[local].latest, locals[local].shape) = (here, shape);
                    self.requirements.needs[at] = Need { part: Part::Result, target, shape };
                    continue;
                }
                Target::Local(_) => "is assigned twice on this line",
                Target::Descriptor(number) => match self.tables.get(number) {
                    Descriptor::Memory(_) => "is memory, which only `store` writes",
                    _ => "is already declared, and is not a value",
                },
            };
            return Err(self.error_at(field, Fault::Name, format!("`{}` {message}", field.text)));
        }
        Ok(())
    }

    fn require(&mut self, op: Op, start: usize) {
        let needs = start..self.requirements.needs.len();
        self.requirements.instructions.push(Requirement { op, line: self.line, needs, routine: self.routine });
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
