//! What a program's host can see of it.

use std::collections::HashSet;

use lli_syntax::{Kind, Role, Syntax};

/// The names of its inputs, outputs and weights, and of the constants and shapes that give their shapes.
pub(crate) fn public_names<'t>(syntax: &Syntax<'t>) -> HashSet<&'t str> {
    let mut names = HashSet::new();
    // A declaration uses only those above it, so one pass from the end finds all.
    for statement in syntax.statements.iter().rev() {
        let fields = syntax.fields(statement);
        let is_public = match statement.kind {
            Kind::Input | Kind::Output | Kind::Weight => true,
            Kind::Dim | Kind::Const | Kind::Shape => names.contains(fields[0].text),
            _ => false,
        };
        if is_public {
            names.extend(fields.iter().filter(|field| field.role != Role::Key).map(|field| field.text));
        }
    }
    names
}
