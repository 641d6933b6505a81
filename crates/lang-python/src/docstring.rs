//! Docstrings. Most are dropped; one stays if code may read it.

use std::collections::HashSet;

use canontra_ir::{Draft, Kind, Marks, Text};
use ruff_python_ast::{ExprStringLiteral, Stmt};
use ruff_text_size::Ranged;

use crate::kinds::*;
use crate::lower::Lowerer;
use crate::names::ScopeKind;
use crate::origins::{Imported, Origin, is_builtin_class};

/// The module, a function or a class.
pub struct Documented<'a> {
    /// The definition round it, as an index of [`Lowerer::documented`].
    parent: Option<usize>,
    in_function: bool,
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
        let documented = std::mem::take(&mut self.documented);
        let mut handed = Handed::default();

        for item in &documented {
            // What receives a class receives its members, as `cmd.Cmd` does its `do_…` methods.
            let is_handed = item.parent.is_some_and(|parent| {
                handed.to_other_code[parent]
                    && documented[parent].definition.is_some_and(|node| self.tree.kind(node) == CLASS)
            }) || self.is_handed_on(item, &mut handed);
            handed.to_other_code.push(is_handed);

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

    /// Whether a decorator, base or metaclass of a definition is not known to be inert.
    fn is_handed_on(&self, item: &Documented, handed: &mut Handed) -> bool {
        let tree = &*self.tree;
        let Some(definition) = item.definition else { return false };
        let property = (item.parent, tree.text(definition));
        let mut is_property = false;
        let mut is_inert = true;
        for decorator in tree.children(definition).filter(|&child| tree.kind(child) == DECORATOR) {
            let Some(value) = tree.first_child(decorator) else { continue };
            let is_accessor = tree.kind(value) == ATTRIBUTE
                && matches!(tree.bytes(value), b"getter" | b"setter" | b"deleter")
                && tree.first_child(value).is_some_and(|object| {
                    tree.kind(object) == NAME && handed.properties.contains(&(item.parent, tree.text(object)))
                });
            let callee = if tree.kind(value) == CALL { tree.first_child(value).unwrap_or(value) } else { value };
            let imported = self.resolve(callee, item.in_function);
            is_property |= is_accessor || imported.as_ref().is_some_and(|imported| imported.name == b"property");
            is_inert &= is_accessor || imported.is_some_and(|imported| is_inert_decorator(imported, callee != value));
        }
        if is_property && is_inert {
            handed.properties.insert(property);
        } else if !handed.properties.is_empty() {
            handed.properties.remove(&property);
        }
        if tree.kind(definition) == CLASS {
            let header = tree.children(definition).find(|&child| tree.kind(child) == TYPE_SCOPE).unwrap_or(definition);
            is_inert &= tree.children(header).all(|child| self.is_inert_in_header(child, item.in_function, handed));
        }
        !is_inert
    }

    fn is_inert_in_header(&self, node: Draft, in_function: bool, handed: &Handed) -> bool {
        let tree = &*self.tree;
        let class = match tree.kind(node) {
            DECORATOR | COMMENT | TYPE_PARAMETER | CLASS_BODY | ITEM_NAME => return true,
            KEYWORD if tree.bytes(node) == b"metaclass" => {
                let metaclass = tree.first_child(node).and_then(|value| self.resolve(value, in_function));
                return metaclass.is_some_and(is_inert_base);
            }
            // Any other keyword goes to a base or the metaclass, which are judged by themselves.
            KEYWORD => return true,
            SUBSCRIPT => tree.first_child(node).unwrap_or(node),
            _ => node,
        };
        match (tree.kind(class), self.origins.of(tree.text(class), in_function)) {
            (NAME, Origin::Class(index)) => {
                !self.sightings.has_subclass_hooks && handed.to_other_code.get(index as usize) == Some(&false)
            }
            _ => self.resolve(class, in_function).is_some_and(is_inert_base),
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

/// What is known of the definitions that have been judged so far.
#[derive(Default)]
struct Handed {
    /// For each definition, whether other code receives it.
    to_other_code: Vec<bool>,
    /// The names that are standard properties, each with the index of its class.
    properties: HashSet<(Option<usize>, Text)>,
}

fn has_doctest(docstring: &[u8]) -> bool {
    memchr::memchr_iter(b'>', docstring).any(|at| docstring[at..].starts_with(b">>>"))
}

/// Whether a standard decorator is known to leave docstrings alone. `is_called` is for `@name(…)`.
fn is_inert_decorator(Imported { package, name }: Imported, is_called: bool) -> bool {
    match (package, name) {
        (b"dataclasses", b"dataclass") | (b"functools", b"lru_cache") => true,
        (b"functools", b"wraps")
        | (b"enum", b"verify")
        | (b"typing", b"dataclass_transform")
        | (b"typing" | b"warnings", b"deprecated") => is_called,
        (b"builtins", b"property" | b"staticmethod" | b"classmethod")
        | (b"abc", b"abstractmethod" | b"abstractproperty" | b"abstractclassmethod" | b"abstractstaticmethod")
        | (b"functools", b"cache" | b"cached_property" | b"total_ordering")
        | (b"functools", b"singledispatch" | b"singledispatchmethod")
        | (b"contextlib", b"contextmanager" | b"asynccontextmanager")
        | (b"enum", b"unique" | b"member" | b"nonmember" | b"property")
        | (b"typing", b"overload" | b"final" | b"override" | b"runtime_checkable")
        | (b"typing", b"no_type_check" | b"type_check_only") => !is_called,
        _ => false,
    }
}

fn is_inert_base(Imported { package, name }: Imported) -> bool {
    match package {
        b"builtins" => is_builtin_class(name),
        // As a base, `Annotated[Base, …]` is `Base`.
        b"typing" => name != b"Annotated",
        b"abc" | b"collections" | b"contextlib" | b"enum" => true,
        _ => false,
    }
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
