//! Stage 5: code to facts.
//!
//! What each register holds flows over the emitted words to a fixed point. Then each register that an
//! instruction reads must hold the value and the shape that its requirement says, on every path.

use lli_image::{Held, Join};
use lli_isa::{Instruction, Op, Part, REGISTERS, Source};

use crate::allocate::Allocation;
use crate::encode::Code;
use crate::extract::Requirements;
use crate::{Error, Fault, Tables};

/// The shape facts.
#[derive(Debug)]
pub struct Facts {
    /// What each register that the code names holds there.
    pub uses: Vec<Held>,
    /// What holds at each label.
    pub joins: Vec<Join>,
}

/// What is known of a register. It only ever moves down this list, so the flow ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Known(Held),
    /// The same value on all paths, but on one with this other shape.
    Torn(Held, u32),
    Unknown,
}

type State = [Content; REGISTERS];

/// Proves each routine in turn.
pub fn prove(
    code: &Code,
    requirements: &Requirements,
    allocation: &Allocation,
    tables: &Tables,
) -> Result<Facts, Error> {
    let decode =
        |&address: &usize| Instruction::decode(&mut &code.words[address..]).expect("this code was just encoded");
    let instructions: Vec<_> = code.addresses.iter().map(decode).collect();
    let joins = vec![None; requirements.labels.len()];
    let mut prover =
        Prover { instructions: &instructions, requirements, allocation, tables, joins, pending: Vec::new() };
    let mut uses = Vec::new();
    for enter in (0..instructions.len()).filter(|&index| instructions[index].op == Op::Enter) {
        prover.flow(enter, [Content::Unknown; REGISTERS]);
        while let Some(label) = prover.pending.pop() {
            prover.flow(requirements.labels[label] + 1, prover.joins[label].expect("a pending label is reached"));
        }
        prover.check(enter, &mut uses)?;
    }
    Ok(Facts { uses, joins: prover.joins.into_iter().map(fact).collect() })
}

fn fact(state: Option<State>) -> Join {
    let held = |content| if let Content::Known(held) = content { held } else { Held::NOTHING };
    let unreached = Join { is_reached: 0, held: [Held { value: 0, shape: 0 }; REGISTERS] };
    state.map_or(unreached, |state| Join { is_reached: 1, held: state.map(held) })
}

struct Prover<'a> {
    instructions: &'a [Instruction],
    requirements: &'a Requirements<'a>,
    allocation: &'a Allocation,
    tables: &'a Tables,
    /// The state at each label that a path has reached.
    joins: Vec<Option<State>>,
    /// The labels whose state has changed.
    pending: Vec<usize>,
}

impl Prover<'_> {
    /// Follows straight code from an instruction, and hands the state to each label that it can go to.
    fn flow(&mut self, from: usize, mut state: State) {
        for index in from.. {
            let op = self.instructions[index].op;
            if op == Op::Label || op.jumps() {
                self.merge(self.label(index), &state);
            }
            if op == Op::Label || !op.continues() {
                return;
            }
            self.write(index, &mut state);
        }
    }

    fn merge(&mut self, label: usize, state: &State) {
        let position = 2 * self.requirements.labels[label] as u32;
        let is_live = |held: Held| {
            let value = self.allocation.values[held.value as usize];
            (value.first..=value.last).contains(&position)
        };
        let before = self.joins[label];
        let merged =
            std::array::from_fn(|register| match (before.as_ref().unwrap_or(state)[register], state[register]) {
                (Content::Unknown, _) | (_, Content::Unknown) => Content::Unknown,
                (Content::Known(a) | Content::Torn(a, _), Content::Known(b) | Content::Torn(b, _))
                    if a.value != b.value || !is_live(a) =>
                {
                    Content::Unknown
                }
                (Content::Known(a), Content::Known(b)) if a.shape != b.shape => Content::Torn(a, b.shape),
                (Content::Known(_), new) => new,
                (torn, _) => torn,
            });
        if before != Some(merged) {
            self.joins[label] = Some(merged);
            self.pending.push(label);
        }
    }

    /// Walks a routine once more, now that each label's state is final.
    fn check(&self, enter: usize, uses: &mut Vec<Held>) -> Result<(), Error> {
        let mut state = Some([Content::Unknown; REGISTERS]);
        for index in enter.. {
            let op = self.instructions[index].op;
            if op == Op::Label {
                state = self.joins[self.label(index)];
            }
            uses.extend(self.registers(index).map(|(_, _, held, _)| held));
            if let Some(state) = &mut state {
                self.read(index, state)?;
                self.write(index, state);
            }
            if op == Op::End {
                let returns = self.instructions[enter].atoms.iter().any(|atom| atom.part == Part::Operand);
                if returns && state.is_some() {
                    return Err(self.error(index, "a path reaches this `end` without a `ret`".to_owned()));
                }
                break;
            }
            state = state.filter(|_| op.continues());
        }
        Ok(())
    }

    fn read(&self, index: usize, state: &State) -> Result<(), Error> {
        for (_, register, needed, local) in self.registers(index).filter(|&(part, ..)| part != Part::Result) {
            let name = self.requirements.locals[local].name;
            let found = match state[register] {
                Content::Known(held) if held == needed => continue,
                Content::Known(held) | Content::Torn(held, _) if held.value == needed.value && held != needed => {
                    held.shape
                }
                Content::Torn(held, other) if held.value == needed.value => other,
                _ => return Err(self.error(index, format!("`{name}` is not assigned on every path to this line"))),
            };
            let (needed, found) = (self.tables.shape(needed.shape), self.tables.shape(found));
            return Err(self.error(index, format!("this needs `{name}` to be {needed}, but on one path it is {found}")));
        }
        Ok(())
    }

    fn write(&self, index: usize, state: &mut State) {
        for (_, register, held, _) in self.registers(index).filter(|&(part, ..)| part == Part::Result) {
            state[register] = Content::Known(held);
        }
    }

    /// Each register that an instruction's words name, with what it is required to hold, and that local.
    fn registers(&self, index: usize) -> impl Iterator<Item = (Part, usize, Held, usize)> {
        let emitted = self.instructions[index].atoms.iter().filter_map(|atom| match atom.source {
            Source::Register(register) => Some((atom.part, usize::from(register))),
            Source::Descriptor(_) => None,
        });
        emitted.zip(self.requirements.values(&self.requirements.instructions[index])).map(
            |((part, register), (at, need, local))| {
                (part, register, Held { value: self.allocation.value_of[at], shape: need.shape }, local)
            },
        )
    }

    /// The label that an instruction is, or jumps to.
    fn label(&self, index: usize) -> usize {
        match self.instructions[index].atoms.last().map(|atom| atom.source) {
            Some(Source::Descriptor(label)) => self.tables.join(label),
            _ => unreachable!("its rule ends in a label"),
        }
    }

    fn error(&self, index: usize, message: String) -> Error {
        Error::new(Fault::Flow, self.requirements.instructions[index].line, message)
    }
}
