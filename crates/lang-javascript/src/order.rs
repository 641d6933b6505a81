//! Which definitions may trade places.
//!
//! Function declarations are hoisted, and a class defines its methods before it runs any initializer. So
//! both move freely, unless their order decides which of two definitions wins.

use canontra_ir::{Builder, Draft, Mark, Marks, Span};

use crate::bits;
use crate::kinds::*;
use crate::symbols::layers;

/// Nothing may stand between overloads. Sorting would take an intruder away, so each signature pending since
/// `start` records whether the next declaration continues it.
pub fn link_overloads(builder: &mut Builder, start: Mark) {
    for index in 1..builder.pending(start).len() {
        let (node, next) = (builder.pending(start)[index - 1], builder.pending(start)[index]);
        if matches!(builder.kind(node), FUNCTION_SIGNATURE | METHOD_SIGNATURE | ANONYMOUS_SIGNATURE)
            && builder.text(node) == builder.text(next)
        {
            builder.set_bits(node, builder.bits(node) | bits::CONTINUED);
        }
    }
}

/// `const f = () => …` runs no code but is not hoisted, so it may move only within a run of its like. Makes
/// a node of each such run at the top of the file. Function declarations do not break a run.
pub fn group_definitions(builder: &mut Builder, root: Draft) {
    if builder.children(root).filter(|&node| is_constant_function(builder, node)).nth(1).is_none() {
        return;
    }
    let statements: Vec<Draft> = builder.children(root).collect();
    let start = builder.start();
    let mut run = Vec::new();
    for statement in statements {
        if is_constant_function(builder, statement) {
            run.push(statement);
            continue;
        }
        if !builder.marks(statement).contains(Marks::MOVABLE) {
            push_run(builder, &mut run);
        }
        builder.push(statement);
    }
    push_run(builder, &mut run);
    let grouped = builder.pending(start).to_vec();
    builder.discard(start);
    builder.set_children(root, &grouped);
}

fn is_constant_function(builder: &Builder, node: Draft) -> bool {
    builder.kind(node) == FUNCTION_VARIABLE
        && builder.bits(node) & bits::CONST != 0
        && builder.first_child(node).is_some_and(|value| layers(builder, value).all(|it| builder.kind(it) != ASSIGN))
}

fn push_run(builder: &mut Builder, run: &mut Vec<Draft>) {
    let start = builder.start();
    run.iter().for_each(|&node| builder.push(node));
    if let [first, .., last] = run[..] {
        run.iter().for_each(|&node| builder.mark(node, Marks::MOVABLE));
        builder.wrap(start, DEFINITIONS, Span::new(builder.span(first).start, builder.span(last).end));
    }
    run.clear();
}
