//! The contract: the `∀` sentence that a file may open with.

use hashbrown::{HashMap, HashSet};
use lli_syntax::{Field, Kind, Role, Statement, Syntax, groups};

use crate::{Error, Fault};

/// Checks that each stage has its arguments, and that `verify` comes last. Returns the stages.
pub(super) fn check<'s>(syntax: &'s Syntax) -> Result<Vec<&'s Statement>, Error> {
    let is_clause = |statement: &&Statement| matches!(statement.kind, Kind::Forall | Kind::Stage | Kind::Verify);
    let clauses: Vec<_> = syntax.statements.iter().take_while(is_clause).collect();
    let (mut known, mut stages) = (HashSet::new(), HashSet::new());
    for clause in &clauses {
        for field in syntax.fields(clause) {
            let name = field.text;
            let message = match field.role {
                Role::Declared if !stages.insert(name) => format!("the contract has two stages called `{name}`"),
                Role::Op if !stages.contains(name) => format!("the contract has no stage `{name}` to verify"),
                Role::Operand if !known.contains(name) => format!("nothing before this binds or produces `{name}`"),
                role => {
                    known.extend((role == Role::Result).then_some(name));
                    continue;
                }
            };
            return Err(Error { at: Some(field.at as usize), ..Error::new(Fault::Contract, clause.line, message) });
        }
    }
    match clauses.last() {
        Some(last) if last.kind != Kind::Verify => {
            Err(Error::new(Fault::Contract, last.line, "the contract must end in `⇒ verify(…) = ⊤`"))
        }
        _ => Ok(clauses.into_iter().filter(|clause| clause.kind == Kind::Stage).collect()),
    }
}

/// Checks that each stage is a routine, whose header names the very shapes that the stage does.
pub(super) fn check_routines(syntax: &Syntax, stages: Vec<&Statement>) -> Result<(), Error> {
    let headers = syntax.statements.iter().filter(|statement| statement.kind == Kind::Routine);
    let headers: HashMap<_, _> = headers.map(|header| syntax.fields(header)).map(|it| (it[0].text, it)).collect();
    for stage in stages {
        let fields = syntax.fields(stage);
        let (name, needed) = (fields[0].text, signature(fields, Role::Result));
        let message = match headers.get(name).map(|header| signature(header, Role::Returned)) {
            Some(found) if found == needed => continue,
            Some(found) => format!("the contract needs `{name}` to be {needed}, but the routine is {found}"),
            None => format!("the contract needs a routine `{name}` of the shape {needed}"),
        };
        return Err(Error::new(Fault::Contract, stage.line, message));
    }
    Ok(())
}

fn signature(fields: &[Field], results: Role) -> String {
    let list = |role| {
        let shown = |group: &[Field]| format!("{}{}", group[0].text, if group.len() > 1 { "[…]" } else { "" });
        groups(fields, role).map(shown).collect::<Vec<_>>().join(", ")
    };
    format!("({}) -> ({})", list(Role::Operand), list(results))
}
