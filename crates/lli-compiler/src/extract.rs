//! Stage 2: statements to requirements.
//!
//! Each line of a routine becomes a [`Requirement`]: its op, and the shape that each operand must have and
//! each result will have, from the table of rules. A value is taken to have the shape that the nearest
//! assignment above gave it. Whether every path agrees is for `prove` to say.

mod contract;
mod declarations;
mod matching;
mod operands;
mod routines;

use hashbrown::HashMap;
use lli_isa::{Element, Op, Part};
use lli_syntax::{Field, Kind, Syntax};

use crate::{Error, Fault, Tables};

/// What a program requires.
#[derive(Debug, Default)]
pub struct Requirements<'t> {
    /// One for each instruction.
    pub instructions: Vec<Requirement>,
    /// Their atoms, one instruction after another.
    pub needs: Vec<Need>,
    /// The names of values. Each routine has its own.
    pub locals: Vec<Local<'t>>,
    /// For each label, the number of its instruction.
    pub labels: Vec<usize>,
}

/// What one instruction requires.
#[derive(Clone, Debug)]
pub struct Requirement {
    /// Its op.
    pub op: Op,
    /// Its line.
    pub line: u32,
    /// Its part of [`Requirements::needs`].
    pub needs: std::ops::Range<usize>,
    /// The descriptor of the routine that it stands in.
    pub routine: u32,
}

/// A result, operand or index.
#[derive(Clone, Copy, Debug)]
pub struct Need {
    /// Which of them it is.
    pub part: Part,
    /// What it names.
    pub target: Target,
    /// The descriptor of its shape, before any index.
    pub shape: u32,
}

/// What an atom names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// One of [`Requirements::locals`].
    Local(usize),
    /// A descriptor.
    Descriptor(u32),
}

/// A name of values.
#[derive(Clone, Copy, Debug)]
pub struct Local<'t> {
    /// Its spelling, for errors.
    pub name: &'t str,
    /// The instruction that assigns it first.
    pub first: usize,
    /// The one that assigned it last, and the shape that this gave it.
    latest: usize,
    shape: u32,
}

impl Requirements<'_> {
    /// An instruction's atoms that name values: the place of each among the needs, the need, and its local.
    pub fn values(&self, requirement: &Requirement) -> impl Iterator<Item = (usize, Need, usize)> {
        requirement.needs.clone().filter_map(|at| match self.needs[at] {
            need @ Need { target: Target::Local(local), .. } => Some((at, need, local)),
            _ => None,
        })
    }

    /// The descriptor that an instruction's atom names, where its rule says that it is a label or a routine.
    pub fn descriptor(&self, at: usize) -> u32 {
        let Target::Descriptor(number) = self.needs[at].target else { unreachable!("no value is a label or routine") };
        number
    }
}

/// Checks the contract, resolves the names and looks up the rules.
pub fn extract<'t>(syntax: &Syntax<'t>) -> Result<(Requirements<'t>, Tables), Error> {
    let stages = contract::check(syntax)?;
    let mut extractor = Extractor::new();
    for (at, statement) in syntax.statements.iter().enumerate() {
        extractor.line = statement.line;
        let fields = syntax.fields(statement);
        match statement.kind {
            Kind::Forall | Kind::Stage | Kind::Verify => {}
            Kind::Layout => extractor.layout(fields)?,
            Kind::Dim | Kind::Const => extractor.constant(statement.kind, fields)?,
            Kind::Shape => extractor.alias(fields)?,
            Kind::Input | Kind::Weight | Kind::Output | Kind::Cache | Kind::Scratch => {
                extractor.memory(statement.kind, fields)?;
            }
            Kind::Routine => extractor.routine(syntax, at)?,
            Kind::Label => extractor.label(fields)?,
            Kind::Instruction => extractor.instruction(fields)?,
            Kind::End => extractor.end(),
        }
    }
    if !extractor.signatures.is_empty() {
        contract::check_routines(syntax, stages)?;
        if extractor.tables.plan.entry == lli_image::NONE {
            return Err(extractor.error(Fault::Name, "there is no `routine main()` to start at"));
        }
    }
    Ok((extractor.requirements, extractor.tables))
}

/// The descriptors of a routine's shapes.
#[derive(Debug, Default)]
struct Signature {
    parameters: Vec<u32>,
    results: Vec<u32>,
}

struct Extractor<'t> {
    requirements: Requirements<'t>,
    tables: Tables,
    meanings: HashMap<&'t str, Target>,
    /// The names of the routine's values, which end with it.
    own_names: Vec<&'t str>,
    /// Its labels have names of their own, and these descriptors.
    labels: HashMap<&'t str, u32>,
    signatures: HashMap<u32, Signature>,
    /// The descriptor of the routine that is being read.
    routine: u32,
    line: u32,
}

impl<'t> Extractor<'t> {
    fn new() -> Extractor<'t> {
        let scalars = Element::ALL.iter().map(|&element| (element.word(), Target::Descriptor(element as u32)));
        let (requirements, own_names, labels, signatures) = Default::default();
        let (tables, meanings) = (Tables::new(), scalars.collect());
        Extractor { requirements, tables, meanings, own_names, labels, signatures, routine: 0, line: 1 }
    }

    fn declare(&mut self, field: &Field<'t>, meaning: Target) -> Result<(), Error> {
        match self.meanings.insert(field.text, meaning) {
            None => Ok(()),
            Some(_) => Err(self.redeclared(field)),
        }
    }

    fn redeclared(&self, field: &Field) -> Error {
        self.error_at(field, Fault::Name, format!("`{}` is already declared", field.text))
    }

    fn error(&self, fault: Fault, message: impl Into<String>) -> Error {
        Error::new(fault, self.line, message)
    }

    fn error_at(&self, field: &Field, fault: Fault, message: String) -> Error {
        Error { at: Some(field.at as usize), ..self.error(fault, message) }
    }
}
