//! How a program can see the names of its locals, and its docstrings.

use canontra_ir::{Builder, Draft, Marks};
use ruff_python_ast::{Expr, ExprName};

use crate::kinds::*;
use crate::lower::Lowerer;
use crate::names::ScopeKind;
use crate::origins::Imported;

/// The builtins that read the locals of whichever function calls them.
const EXPOSERS: &[&str] = &["locals", "vars", "dir", "eval", "exec"];

/// Names that lead to frames or code objects, and so to any function's locals. A namespace from
/// `__prepare__` is asked for the locals that a class body reads, and `annotationlib` gives annotations as text.
const FRAME_READERS: &[&str] = &[
    "_getframe",
    "_current_frames",
    "currentframe",
    "f_locals",
    "f_back",
    "tb_frame",
    "gi_frame",
    "cr_frame",
    "ag_frame",
    "__closure__",
    "co_varnames",
    "co_cellvars",
    "co_freevars",
    "getargvalues",
    "getclosurevars",
    "getgeneratorlocals",
    "getcoroutinelocals",
    "getasyncgenlocals",
    "capture_locals",
    "__prepare__",
    "annotationlib",
    "__annotate__",
];

/// Names that lead to the names of parameters, even those that no caller can use.
const SIGNATURE_READERS: &[&str] =
    &["__annotations__", "get_annotations", "get_type_hints", "getfullargspec", "getcallargs"];

/// Names that lead to any docstring of the file.
const DOCSTRING_READERS: &[&str] = &["__doc__", "getdoc"];

/// Names by which a class can pass its subclasses on.
const SUBCLASS_HOOKS: &[&str] = &["__init_subclass__", "__subclasses__", "__class_getitem__"];

/// Which of [`EXPOSERS`] a scope binds and uses, as sets of bits.
#[derive(Clone, Copy, Default)]
pub struct Exposers {
    bound: u8,
    global: u8,
    /// Read but not called: any function may then call it under another name.
    handed_on: u8,
}

impl Exposers {
    #[inline]
    pub fn bind(&mut self, name: &str, as_global: bool) {
        *(if as_global { &mut self.global } else { &mut self.bound }) |= exposer_bit(name);
    }

    /// Takes over the uses that a scope just inside this one did not resolve.
    pub fn inherit(&mut self, inner: Exposers, kind: ScopeKind) {
        // A class body falls back on the builtin until it has bound the name.
        let hidden = if kind == ScopeKind::Local { inner.bound & !inner.global } else { 0 };
        self.handed_on |= inner.handed_on & !hidden;
    }
}

#[inline]
fn exposer_bit(name: &str) -> u8 {
    EXPOSERS.iter().position(|&exposer| exposer == name).map_or(0, |index| 1 << index)
}

/// Signs of reflection that the walk has met.
#[derive(Default)]
pub struct Sightings {
    /// Any docstring may be read.
    pub reads_docstrings: bool,
    /// A class of this file may pass its subclasses on.
    pub has_subclass_hooks: bool,
    /// The file imports a library whose queries name the caller's locals, in any string.
    queries_locals: bool,
    /// A string holds `@name`, which is a local to pandas.
    has_at_name: bool,
    /// Calls that may evaluate a string among the caller's locals.
    queries: Vec<Draft>,
    /// Calls of `stack` and `trace`, which give frames if they are those of `inspect`.
    stack_walks: Vec<Draft>,
}

impl Sightings {
    #[inline]
    pub fn note_call(&mut self, callee: &Expr, call: Draft) {
        let name = match callee {
            Expr::Attribute(attribute) => attribute.attr.as_str(),
            Expr::Name(name) => name.id.as_str(),
            _ => return,
        };
        match name {
            "query" | "eval" | "evaluate" => self.queries.push(call),
            "stack" | "trace" => self.stack_walks.push(call),
            "help" => self.reads_docstrings |= callee.is_name_expr(),
            _ => {}
        }
    }

    #[inline]
    pub fn note_string(&mut self, value: &str) {
        // As in `"{0.__doc__}".format(f)`.
        self.reads_docstrings |= value.len() > "__doc__".len() && value.contains("__doc__");
        self.has_at_name |= has_at_name(value.as_bytes());
    }

    /// A doctest is code of this file too.
    pub fn note_doctest(&mut self, docstring: &str) {
        self.reads_docstrings |= DOCSTRING_READERS.iter().chain(&["help("]).any(|reader| docstring.contains(reader));
    }

    /// Notes an imported name, or one part of a module's name, so that a vendored copy counts too.
    pub fn note_import(&mut self, name: &str) {
        self.reads_docstrings |=
            matches!(name, "ply" | "docopt" | "fire" | "argh" | "clize" | "defopt" | "plac" | "typer" | "pydoc");
        self.queries_locals |= name == "duckdb";
    }
}

impl Lowerer<'_> {
    #[inline]
    pub fn note_read(&mut self, name: &ExprName, node: Draft) {
        let bit = exposer_bit(&name.id);
        if bit != 0 {
            self.tree.mark(node, Marks::EXPOSES);
            let callee = self.chain.last().and_then(|link| link.as_call_expr()?.func.as_name_expr());
            if !callee.is_some_and(|callee| std::ptr::eq(callee, name)) {
                self.scope.exposers.handed_on |= bit;
            }
        }
    }

    /// Pins the names that the file can see, and settles whether it reads docstrings.
    pub fn settle_reflection(&mut self) {
        // Every name, attribute and string of the tree is interned by now, and no comment or docstring
        // that is dropped. So the file mentions a word if interning it adds nothing.
        let known = self.tree.texts.count();
        let mut mentions =
            |words: &[&str]| words.iter().any(|word| self.tree.texts.intern(word.as_bytes()).index() < known);
        let reads_frames = mentions(FRAME_READERS);
        let renames_builtins = mentions(&["builtins", "__builtins__"]) && mentions(EXPOSERS);
        let reads_signatures = mentions(SIGNATURE_READERS) || mentions(&["inspect"]) && mentions(&["signature"]);
        self.sightings.reads_docstrings |= mentions(DOCSTRING_READERS);
        self.sightings.has_subclass_hooks = mentions(SUBCLASS_HOOKS);

        let walks_stack =
            self.sightings.stack_walks.iter().any(|&call| self.package_of_callee(call) == Some(b"inspect"));
        let hands_on_exposer = self.scope.exposers.handed_on != 0;
        self.tree.pins.all |=
            reads_frames || walks_stack || renames_builtins || hands_on_exposer || self.sightings.queries_locals;
        if reads_signatures {
            for node in self.tree.drafts() {
                if self.tree.kind(node) == PARAMETER_NAME {
                    self.tree.mark(node, Marks::PINNED);
                }
            }
        }
        for call in std::mem::take(&mut self.sightings.queries) {
            // `pandas.eval` and `numexpr.evaluate` find locals with no `@`.
            let needs_no_at = matches!(self.package_of_callee(call), Some(b"pandas" | b"numexpr"));
            if needs_no_at || self.sightings.has_at_name && may_take_at_name(self.tree, call) {
                self.tree.mark(call, Marks::EXPOSES);
            }
        }
    }

    fn package_of_callee(&self, call: Draft) -> Option<&[u8]> {
        let callee = self.tree.first_child(call)?;
        let imported = self.resolve(callee, true).or_else(|| self.resolve(callee, false));
        imported.map(|Imported { package, name: _ }| package)
    }
}

/// Whether a call has an argument that is, or may be, a string with `@name`.
fn may_take_at_name(tree: &Builder, call: Draft) -> bool {
    tree.children(call).skip(1).any(|argument| {
        let value =
            if tree.kind(argument) == KEYWORD { tree.first_child(argument).unwrap_or(argument) } else { argument };
        match tree.kind(value) {
            STRING => has_at_name(tree.bytes(value)),
            INTEGER | TRUE | FALSE | NONE => false,
            _ => true,
        }
    })
}

/// Whether a string has an `@` that starts an operand, as that of an e-mail address does not.
#[inline]
fn has_at_name(value: &[u8]) -> bool {
    memchr::memchr_iter(b'@', value).any(|at| {
        let word_before = value[..at].rsplit(|byte| !byte.is_ascii_alphanumeric()).next().unwrap_or_default();
        matches!(word_before, b"" | b"in" | b"and" | b"or" | b"not")
    })
}
