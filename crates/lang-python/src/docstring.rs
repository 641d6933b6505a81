//! Docstrings. Most are dropped; one stays if code may read it.

use canontra_ir::{Draft, Kind, Marks};
use ruff_python_ast::{ExprStringLiteral, Stmt};
use ruff_text_size::Ranged;

use crate::kinds::*;
use crate::lower::Lowerer;
use crate::names::ScopeKind;

/// The module, a function or a class.
pub struct Documented<'a> {
    /// The definition round it, as an index of [`Lowerer::documented`].
    pub parent: Option<usize>,
    pub in_function: bool,
    docstring: Option<&'a ExprStringLiteral>,
    has_doctest: bool,
    /// Its `def` or `class` node.
    pub definition: Option<Draft>,
    /// The node that holds its statements.
    pub body: Option<Draft>,
}

/// The docstring of a module, function or class.
pub fn docstring(body: &[Stmt]) -> Option<&ExprStringLiteral> {
    body.first()?.as_expr_stmt()?.value.as_string_literal_expr()
}

impl<'a> Lowerer<'a> {
    /// Starts the record of a definition, and returns its index.
    pub fn open_documented(&mut self, parent: Option<usize>) -> usize {
        let in_function = self.scope.in_function;
        self.documented.push(Documented {
            parent,
            in_function,
            docstring: None,
            has_doctest: false,
            definition: None,
            body: None,
        });
        self.documented.len() - 1
    }

    /// Lowers the statements of the scope's owner, and sets its docstring aside.
    pub fn documented_suite(&mut self, mut statements: &'a [Stmt]) {
        let start = self.tree.start();
        if let Some(docstring) = docstring(statements) {
            let (owner, value) = (&mut self.documented[self.scope.owner], docstring.value.to_str());
            owner.docstring = Some(docstring);
            owner.has_doctest = has_doctest(value.as_bytes());
            if owner.has_doctest {
                self.sightings.note_doctest(value);
            }
            self.comments_before(statements[0].start());
            self.comments.after_erased = true;
            if let [only] = statements {
                self.comments_to_line_end(only.end());
            }
            statements = &statements[1..];
        }
        self.suite(statements);
        if self.scope.kind != ScopeKind::Local {
            self.mark_movable(start);
        }
    }

    /// Puts back the docstrings that code may read.
    pub fn settle_docstrings(&mut self) {
        let handed = self.handed_to_other_code();
        for (item, is_handed) in std::mem::take(&mut self.documented).into_iter().zip(handed) {
            let (Some(docstring), Some(body)) = (item.docstring, item.body) else { continue };
            if is_handed || self.sightings.reads_docstrings || item.has_doctest {
                let node = self.trimmed_string(DOCSTRING, docstring);
                self.tree.pop();
                self.drafts.push(node);
                self.drafts.extend(self.tree.children(body));
                self.tree.set_children(body, &self.drafts);
                self.drafts.clear();
            }
        }
    }

    /// Adds a string without the white space that formatters change in a docstring.
    pub fn trimmed_string(&mut self, kind: Kind, literal: &ExprStringLiteral) -> Draft {
        self.push_string(literal);
        if !literal.value.is_implicit_concatenated() {
            hide_escaped_line_feeds(&mut self.string, &self.text[literal.range]);
        }
        trim(&self.string, &mut self.bytes);
        self.string.clear();
        let node = self.take_bytes(kind, literal.range);
        self.tree.mark(node, Marks::INTERNAL);
        node
    }
}

fn has_doctest(docstring: &[u8]) -> bool {
    memchr::memchr_iter(b'>', docstring).any(|at| docstring[at..].starts_with(b">>>"))
}

/// Hides the line feeds that a literal of several lines writes as `\n`. No margin follows those, so
/// they must not start lines. They stand as U+FFFD and their code point, as lone surrogates do.
fn hide_escaped_line_feeds(value: &mut String, source: &str) {
    if !source.contains("\\n") || !source.contains('\n') {
        return;
    }
    let mut is_escaped = Vec::new();
    let mut bytes = source.bytes();
    while let Some(byte) = bytes.next() {
        if byte == b'\n' || byte == b'\\' && bytes.next() == Some(b'n') {
            is_escaped.push(byte == b'\\');
        }
    }
    // The counts differ if the literal is raw, or spells a line feed in yet another way.
    if is_escaped.len() == value.matches('\n').count() {
        let ends = is_escaped.iter().map(|&is_escaped| if is_escaped { "\u{FFFD}000A" } else { "\n" }).chain([""]);
        *value = value.split('\n').zip(ends).flat_map(|(line, end)| [line, end]).collect();
    }
}

/// Writes a docstring without its common margin, the space round it and the space at the ends of lines.
/// The output that a doctest expects keeps its trailing space, since that decides whether the test passes.
fn trim(docstring: &str, out: &mut Vec<u8>) {
    let mut lines = docstring.trim_end().split('\n');
    let first = lines.next().unwrap_or_default().trim();
    let margin = lines.clone().map(split_indent).filter(|(_, rest)| !rest.is_empty()).map(|(width, _)| width).min();
    out.extend_from_slice(first.as_bytes());
    let mut in_example = first.starts_with(">>>");
    for line in lines {
        let (width, rest) = split_indent(line);
        in_example = !rest.is_empty() && (in_example || rest.starts_with(">>>"));
        out.push(b'\n');
        if !rest.is_empty() {
            let is_output = in_example && !rest.starts_with(">>>") && !rest.starts_with("...");
            out.resize(out.len() + width - margin.unwrap_or(0), b' ');
            out.extend_from_slice(if is_output { rest } else { rest.trim_end() }.as_bytes());
        }
    }
}

/// The width of a line's indent, with tab stops as `inspect.cleandoc` has them, and the rest of the line.
fn split_indent(line: &str) -> (usize, &str) {
    let rest = line.trim_start();
    let indent = &line[..line.len() - rest.len()];
    (indent.chars().fold(0, |width, space| if space == '\t' { width / 8 * 8 + 8 } else { width + 1 }), rest)
}
