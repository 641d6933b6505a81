//! Puts each kept comment with the node that it governs.
//!
//! A comment becomes the last child of that node, so that it moves with it. Where one more child would change
//! a node's meaning, as for a name or a branch, the nearest ancestor that can take it does, and the comment's
//! text ends with the path from there.

use std::fmt::Write;

use canontra_ir::{Builder, Draft, Flow, Kind, Marks};

use super::{Governs, Pragma, place};
use crate::kinds::*;
use crate::lower::convert;
use crate::symbols::adopt;

/// A node on the path from the root to the current comment.
struct Level {
    node: Draft,
    /// Its place among its parent's children, not counting those that sorting may move.
    position: u32,
    /// Its children in the order of the source, each with its position.
    children: Vec<(Draft, u32)>,
    comments: Vec<Draft>,
}

struct Cursor<'b> {
    builder: &'b mut Builder,
    source: &'b str,
    levels: Vec<Level>,
}

pub(super) fn attach(mut pragmas: Vec<Pragma>, source: &str, root: Draft, builder: &mut Builder) {
    if pragmas.is_empty() {
        return;
    }
    // In this order the cursor never goes back, so the work is linear.
    pragmas.sort_by_key(|pragma| if pragma.governs == Governs::File { 0 } else { pragma.anchor });
    let mut cursor = Cursor { builder, source, levels: Vec::new() };
    cursor.enter((root, 0));
    for mut pragma in pragmas {
        if pragma.governs != Governs::File {
            cursor.seek(&mut pragma);
        }
        cursor.add(pragma);
    }
    while !cursor.levels.is_empty() {
        cursor.leave();
    }
}

impl Cursor<'_> {
    /// Moves to the node that a comment governs, or to the one at whose end it stands.
    fn seek(&mut self, pragma: &mut Pragma) {
        let anchor = pragma.anchor;
        while let [_, .., level] = &self.levels[..]
            && let span = self.builder.span(level.node)
            && !(span.start < anchor && anchor < span.end)
        {
            self.leave();
        }
        while let Some(level) = self.levels.last() {
            let next = level.children.partition_point(|&(child, _)| self.builder.span(child).end <= anchor);
            let Some(&(child, position)) = level.children.get(next) else {
                pragma.text.push_str("\nend");
                return;
            };
            let start = self.builder.span(child).start;
            // The parenthesis after a type tag may open an arrow's parameters, and then makes no cast.
            let types_arrow = pragma.place == place::CAST && self.builder.kind(child) == ARROW && start + 1 == anchor;
            if types_arrow {
                pragma.place = 0;
            }
            let governed = start >= anchor || types_arrow;
            if let Governs::Line(end) = pragma.governs
                && governed
                && matches!(self.builder.kind(level.node), MODULE | NAMESPACE_BODY | BODY | BLOCK | CATCH)
            {
                let on_line = level.children[next + 1..].partition_point(|it| self.builder.span(it.0).start < end);
                pragma.place |= (on_line as u32).saturating_mul(place::NEIGHBOUR);
            }
            self.enter((child, position));
            if governed {
                return self.enter_first_operands(pragma.governs);
            }
        }
    }

    /// Goes down to what starts with the same token, so that parentheses round it make no difference.
    fn enter_first_operands(&mut self, governs: Governs) {
        while let Some(level) = self.levels.last()
            && let Some(&first) = level.children.first()
            && passes_to_first_operand(governs, self.builder.kind(level.node))
            && let [from, to] = [level.node, first.0].map(|node| self.builder.span(node).start as usize)
            && self.source.get(from..to).is_some_and(|gap| gap.chars().all(|c| c.is_whitespace() || "(|&".contains(c)))
        {
            self.enter(first);
        }
    }

    fn add(&mut self, Pragma { mut text, place, span, .. }: Pragma) {
        let host = self.levels.iter().rposition(|level| takes_comments(self.builder.kind(level.node))).unwrap_or(0);
        for level in &self.levels[host + 1..] {
            let _ = write!(text, "\n{}", level.position);
        }
        let comment = self.builder.word(COMMENT, text, convert(span));
        self.builder.pop();
        self.builder.set_bits(comment, place);
        self.builder.mark(comment, Marks::INTERNAL);
        self.levels[host].comments.push(comment);
    }

    fn enter(&mut self, (node, position): (Draft, u32)) {
        let builder = &*self.builder;
        let mut children = Vec::new();
        let mut fixed = 0;
        for child in builder.children(node) {
            let span = builder.span(child);
            if span.start < span.end && builder.kind(child) != COMMENT {
                children.push((child, fixed));
            }
            fixed += u32::from(!builder.marks(child).contains(Marks::MOVABLE));
        }
        children.sort_by_key(|&(child, _)| builder.span(child).start);
        self.levels.push(Level { node, position, children, comments: Vec::new() });
    }

    fn leave(&mut self) {
        if let Some(Level { node, comments, .. }) = self.levels.pop().filter(|level| !level.comments.is_empty()) {
            let start = self.builder.start();
            comments.into_iter().for_each(|comment| self.builder.push(comment));
            adopt(self.builder, node, start);
        }
    }
}

fn passes_to_first_operand(governs: Governs, kind: Kind) -> bool {
    match governs {
        Governs::File | Governs::Node => false,
        Governs::Call => matches!(kind, BINARY | AND | OR | COALESCE | CONDITIONAL | CASE | SEQUENCE | AS | SATISFIES),
        Governs::Line(_) => true,
    }
}

fn takes_comments(kind: Kind) -> bool {
    let role = &KINDS[usize::from(kind.0)].role;
    role.name.is_none() && matches!(role.flow, Flow::Plain | Flow::Inert | Flow::Function | Flow::Case | Flow::Return)
}
