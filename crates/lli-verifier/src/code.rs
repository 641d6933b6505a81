//! The one pass over the code.
//!
//! It carries what each register holds. At a label it takes that from the facts, having checked that every
//! jump there, and the line before, provide it. So it needs no fixed point, and trusts no live range.

use std::collections::HashMap;

use lli_image::{Descriptor, Held, Join, Program, Routine, Value};
use lli_isa::{Instruction, Op, REGISTERS, Shape};

use crate::memory::{end, overlap};
use crate::{Access, Base, Checked, Refusal, require, shapes};

pub(crate) fn check(program: &Program, named_lines: u32) -> Result<Vec<Checked>, Refusal> {
    let (routines, finished, labels, targets) = (program.routines(), HashMap::new(), HashMap::new(), Vec::new());
    let mut pass = Pass { program, named_lines, routines, finished, current: None, state: None, labels, targets };
    let (mut code, mut uses, mut instructions) = (&*program.code, &*program.uses, Vec::new());
    while !code.is_empty() {
        let (address, position) = (program.code.len() - code.len(), 2 * instructions.len() as u32);
        let checked = (Instruction::decode(&mut code).ok_or_else(|| "this is no instruction".to_owned()))
            .and_then(|instruction| Checked::new(program, address, instruction, &mut uses))
            .and_then(|checked| pass.step(&checked, position).map(|()| checked));
        instructions.push(checked.map_err(|message| Refusal::Code(address, message))?);
    }
    pass.finish(uses).map_err(Refusal::Tables)?;
    Ok(instructions)
}

struct Signature {
    parameters: Vec<Shape>,
    results: Vec<Shape>,
}

struct Pass<'p> {
    program: &'p Program,
    named_lines: u32,
    /// The routines that the descriptors claim, by address.
    routines: HashMap<usize, Routine>,
    /// Those that have been checked to their end.
    finished: HashMap<Routine, Signature>,
    current: Option<(Routine, Signature)>,
    /// What each register holds, unless no path leads here.
    state: Option<[Held; REGISTERS]>,
    /// The routine's labels so far, as the join at each address, and those that it has jumped to.
    labels: HashMap<u32, u32>,
    targets: Vec<(u32, u32)>,
}

impl Pass<'_> {
    fn step(&mut self, instruction: &Checked, position: u32) -> Result<(), String> {
        if instruction.op == Op::Enter {
            self.enter(instruction)?;
        }
        let (routine, signature) = self.current.as_ref().ok_or("this is outside any routine")?;
        let routine = *routine;
        match instruction.op {
            Op::Enter => {}
            Op::Call => self.call(instruction, routine)?,
            Op::Ret | Op::End => {
                require!(instruction.results.is_empty(), "`{}` gives nothing", instruction.op);
                require!(instruction.op == Op::Ret || instruction.operands.is_empty(), "`end` takes nothing");
                // An `end` that is reached is a `ret` of nothing.
                let is_idle = instruction.op == Op::End && self.state.is_none();
                shapes::check_declared(&instruction.operands, if is_idle { &[] } else { &signature.results })?;
            }
            _ => shapes::check_rules(instruction)?,
        }
        for (register, held) in instruction.reads() {
            self.value(register, held, position, routine)?;
            let is_there = self.state.is_none_or(|state| state[register] == held);
            require!(is_there, "r{register} does not hold value {} with the shape that is claimed", held.value);
        }
        for (register, held) in instruction.results.iter().filter_map(Access::register) {
            let value = self.value(register, held, position + 1, routine)?;
            self.write(register, held, &value);
        }
        self.leave(instruction)
    }

    fn enter(&mut self, Checked { address, results, operands, .. }: &Checked) -> Result<(), String> {
        require!(self.current.is_none(), "a routine starts inside another");
        let routine = *self.routines.get(address).ok_or("no descriptor names this routine")?;
        require!(routine.frame >= self.named_lines, "the routine's frame lies in named memory");
        let is_shape =
            |access: &Access| matches!(access.base, Base::Descriptor(Descriptor::Shape(it)) if it.is_value());
        require!(operands.iter().all(is_shape), "the routine declares a result that no value can be");
        let shapes = |accesses: &[Access]| accesses.iter().map(|access| access.shape).collect();
        self.current = Some((routine, Signature { parameters: shapes(results), results: shapes(operands) }));
        self.state = Some([Held::NOTHING; REGISTERS]);
        Ok(())
    }

    fn call(&self, Checked { results, operands, .. }: &Checked, caller: Routine) -> Result<(), String> {
        let Some((Access { base: Base::Descriptor(Descriptor::Routine(callee)), .. }, arguments)) =
            operands.split_first()
        else {
            return Err("a call names no routine".to_owned());
        };
        let signature = self.finished.get(callee).ok_or("a call goes to no routine that ends before it")?;
        let is_below = callee.level < caller.level && callee.frame + callee.lines <= caller.frame;
        require!(is_below, "the callee's registers or frame may overlap the caller's");
        shapes::check_declared(arguments, &signature.parameters)?;
        shapes::check_declared(results, &signature.results)
    }

    /// The value that a fact names, if the allocation facts agree with it.
    fn value(&self, register: usize, held: Held, position: u32, routine: Routine) -> Result<Value, String> {
        let number = held.value;
        let value = *self.program.values.get(number as usize).ok_or_else(|| format!("there is no value {number}"))?;
        let shape = self.program.shape(held.shape).filter(|&shape| shape != Shape::INTEGER);
        require!(value.register as usize == register, "value {number} does not live in r{register}");
        require!((value.first..=value.last).contains(&position), "value {number} is not live here");
        require!(shape.is_none_or(|shape| shape.lines() <= value.lines), "value {number} does not fit its buffer");
        require!(end(&value) <= routine.lines.into(), "value {number} lies outside its frame");
        Ok(value)
    }

    fn write(&mut self, register: usize, held: Held, value: &Value) {
        let Some(state) = &mut self.state else { return };
        for other in state.iter_mut() {
            if self.program.values.get(other.value as usize).is_some_and(|other| overlap(other, value)) {
                *other = Held::NOTHING;
            }
        }
        state[register] = held;
    }

    /// Follows control out of an instruction.
    fn leave(&mut self, instruction: &Checked) -> Result<(), String> {
        let last = instruction.operands.last().map(|operand| operand.base);
        if let Some(Base::Descriptor(Descriptor::Label { address, join })) = last {
            let fact = self.provide(join)?;
            if instruction.op == Op::Label {
                require!(address as usize == instruction.address, "the label's descriptor has another address");
                self.labels.insert(address, join);
                self.state = (fact.is_reached != 0).then_some(fact.held);
            } else {
                self.targets.push((address, join));
            }
        }
        if instruction.op == Op::End {
            let labels = std::mem::take(&mut self.labels);
            let stray = self.targets.drain(..).find(|(address, join)| labels.get(address) != Some(join));
            if let Some((address, _)) = stray {
                return Err(format!("this routine jumps to word {address}, which is not one of its labels"));
            }
            self.finished.extend(self.current.take());
        }
        self.state = self.state.filter(|_| instruction.op.continues());
        Ok(())
    }

    /// Checks that all which a label's fact claims is true on the path that leads there from here.
    fn provide(&self, join: u32) -> Result<Join, String> {
        let fact = *self.program.joins.get(join as usize).ok_or("a label has no fact")?;
        if let Some(state) = self.state {
            require!(fact.is_reached != 0, "this reaches a label that is said to be unreachable");
            let differs = |&register: &usize| ![Held::NOTHING, state[register]].contains(&fact.held[register]);
            if let Some(register) = (0..REGISTERS).find(differs) {
                return Err(format!("r{register} does not hold what the label's fact says"));
            }
        }
        Ok(fact)
    }

    fn finish(&self, unused: &[Held]) -> Result<(), String> {
        require!(self.current.is_none(), "the last routine has no end");
        require!(unused.is_empty(), "there are facts about no instruction");
        let entry = match self.program.descriptor(self.program.plan.entry) {
            Some(Descriptor::Routine(routine)) => self.finished.get(&routine),
            _ => None,
        };
        let is_bare = |signature: &Signature| signature.parameters.is_empty() && signature.results.is_empty();
        require!(entry.is_some_and(is_bare), "the entry is not a routine that takes and returns nothing");
        Ok(())
    }
}
