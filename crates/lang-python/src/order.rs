//! Which function definitions may change places.
//!
//! A definition moves within an unbroken run of definitions that run no code. One that may not move
//! breaks the run, so it keeps its order with every other.

use canontra_ir::{Builder, Draft, Mark, Marks, Text};

use crate::kinds::*;
use crate::lower::Lowerer;

impl Lowerer<'_> {
    /// Marks the movable definitions among the statements of a module or class, pending since `start`.
    pub fn mark_movable(&mut self, start: Mark) {
        // The names that the run's definitions bind, and those that their annotations read.
        let mut run: Vec<(Text, Draft)> = Vec::new();
        let mut reads: Vec<(Text, Draft)> = Vec::new();
        let count = self.tree.pending(start).len();
        for index in 0..=count {
            let statement = self.tree.pending(start).get(index).copied();
            match statement.and_then(|node| Some((self.quiet_definition(node, &mut reads)?, node))) {
                Some(definition) => run.push(definition),
                None => close_run(self.tree, &mut run, &mut reads),
            }
        }
    }

    /// The name that a statement binds, if it defines a function, runs no code, and has no other reason
    /// to keep its place. Adds the names that its annotations read.
    fn quiet_definition(&mut self, function: Draft, reads: &mut Vec<(Text, Draft)>) -> Option<Text> {
        let tree = &*self.tree;
        if !matches!(tree.kind(function), FUNCTION | METHOD | GENERIC_FUNCTION | GENERIC_METHOD) {
            return None;
        }
        // Tests run in source order, and `_Box__get` is also the name of `__get` in the class `Box`.
        let name = tree.bytes(function);
        let after_class = name.strip_prefix(b"_").and_then(|name| name.strip_prefix(self.scope.class.as_bytes()));
        if name.starts_with(b"test") || after_class.is_some_and(|rest| rest.starts_with(b"__")) {
            return None;
        }

        let mut bound = None;
        let mut is_quiet = true;
        self.drafts.extend(tree.children(function));
        while is_quiet && let Some(node) = self.drafts.pop() {
            match tree.kind(node) {
                ITEM_NAME => bound = Some(tree.text(node)),
                BODY | PARAMETER_NAME | TYPE_PARAMETER => {}
                NAME => reads.push((tree.text(node), function)),
                DEFAULT => is_quiet = tree.children(node).all(|value| is_literal(tree, value)),
                PARAMETER | FUNCTION_SCOPE | ANNOTATION | RETURNS => self.drafts.extend(tree.children(node)),
                _ if is_type_syntax(tree, node) => self.drafts.extend(tree.children(node)),
                _ => is_quiet = false,
            }
        }
        self.drafts.clear();
        bound.filter(|_| is_quiet)
    }
}

fn close_run(tree: &mut Builder, run: &mut Vec<(Text, Draft)>, reads: &mut Vec<(Text, Draft)>) {
    for &(_, function) in &*run {
        tree.mark(function, Marks::MOVABLE);
    }
    if !reads.is_empty() {
        run.sort_unstable_by_key(|(name, _)| name.index());
    }
    for (name, function) in reads.drain(..) {
        if run.binary_search_by_key(&name.index(), |(name, _)| name.index()).is_ok() {
            tree.unmark(function, Marks::MOVABLE);
        }
    }
    run.clear();
}

fn is_literal(tree: &Builder, node: Draft) -> bool {
    match tree.kind(node) {
        STRING | BYTES | INTEGER | FLOAT | IMAGINARY | TRUE | FALSE | NONE | ELLIPSIS => true,
        UNARY | TUPLE | LIST | SET | DICT => tree.children(node).all(|child| is_literal(tree, child)),
        _ => false,
    }
}

/// Whether a node, leaving its children aside, is of a form that types are written in.
pub fn is_type_syntax(tree: &Builder, node: Draft) -> bool {
    match tree.kind(node) {
        NAME | ATTRIBUTE | SUBSCRIPT | TUPLE | LIST | STARRED | UNARY => true,
        STRING | BYTES | INTEGER | FLOAT | TRUE | FALSE | NONE | ELLIPSIS => true,
        BINARY => tree.bits(node) == bits::operator(ruff_python_ast::Operator::BitOr),
        _ => false,
    }
}
