//! The state of the walk, and the module at its top.

use canontra_ir::{Builder, Draft, Kind, Mark, Marks, Span, SyntaxError};
use ruff_python_ast::token::Token;
use ruff_python_ast::{Expr, ModModule};
use ruff_text_size::{TextRange, TextSize};

use crate::comments::Comments;
use crate::docstring::Documented;
use crate::exports::Exports;
use crate::imports::future_imports;
use crate::kinds::MODULE;
use crate::names::Scope;
use crate::origins::Origins;
use crate::reflection::Sightings;

/// Whether a file is code to run or a stub for type checkers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Program,
    Stub,
}

/// Lowers one file. Its methods are spread over the modules of this crate, by topic.
pub struct Lowerer<'a> {
    pub text: &'a str,
    pub tokens: &'a [Token],
    pub file_kind: FileKind,
    pub tree: &'a mut Builder,
    /// The span of every node, when the text is not the file's but that of a type in quotes.
    pub fixed_span: Option<Span>,
    /// The first fault that the parser does not report.
    pub error: Option<SyntaxError>,

    pub scope: Scope<'a>,
    /// The names being lowered are stored as text, as in a postponed annotation.
    pub names_are_seen: bool,
    /// Where the `__future__` imports at the top of the file end.
    pub future_imports_end: TextSize,
    /// Annotations are postponed, and so stored as text.
    pub annotations_are_text: bool,
    /// How many public members of classes have been declared so far.
    pub public_members: usize,
    /// The links of the chains that are being lowered, innermost last.
    pub chain: Vec<&'a Expr>,
    /// The most links that were open at once.
    pub longest_chain: usize,
    /// Where each open comprehension clause starts, and where its conditions do.
    pub open_clauses: Vec<(Mark, Mark)>,

    pub comments: Comments,
    pub exports: Exports<'a>,
    pub origins: Origins,
    pub sightings: Sightings,
    /// The module and each function and class, in source order.
    pub documented: Vec<Documented<'a>>,
    /// Expressions that are types.
    pub types: Vec<Draft>,
    /// The module's variables that have a value, which may be a type.
    pub variables: Vec<Draft>,

    /// Buffers that are reused. Each is empty between uses.
    pub string: String,
    pub bytes: Vec<u8>,
    pub drafts: Vec<Draft>,
}

impl<'a> Lowerer<'a> {
    pub fn new(text: &'a str, tokens: &'a [Token], file_kind: FileKind, tree: &'a mut Builder) -> Self {
        Lowerer {
            text,
            tokens,
            file_kind,
            tree,
            fixed_span: None,
            error: None,
            scope: Scope::default(),
            names_are_seen: false,
            future_imports_end: TextSize::default(),
            annotations_are_text: false,
            public_members: 0,
            chain: Vec::new(),
            longest_chain: 0,
            open_clauses: Vec::new(),
            comments: Comments::default(),
            exports: Exports::default(),
            origins: Origins::default(),
            sightings: Sightings::default(),
            documented: Vec::new(),
            types: Vec::new(),
            variables: Vec::new(),
            string: String::new(),
            bytes: Vec::new(),
            drafts: Vec::new(),
        }
    }

    /// Lowers the file, and leaves its root pending.
    pub fn module(&mut self, source: &[u8], module: &'a ModModule) {
        let ModModule { node_index: _, range: _, body } = module;
        let end = TextSize::of(self.text);
        self.exports = Exports::find(body, self.text, self.tokens);
        for import in future_imports(body) {
            self.future_imports_end = import.range.end();
            self.annotations_are_text |= import.names.iter().any(|alias| alias.name.id == "annotations");
        }

        let start = self.tree.start();
        self.file_comments(source, body);
        self.scope.owner = self.open_documented(None);
        self.documented_suite(body);
        self.comments_before(end);
        self.undefined_exports();
        let root = self.wrap(start, MODULE, TextRange::up_to(end));
        self.documented[self.scope.owner].body = Some(root);

        self.settle_types();
        self.settle_reflection();
        self.settle_docstrings();
    }

    #[inline]
    pub fn span(&self, range: TextRange) -> Span {
        self.fixed_span.unwrap_or(Span::new(range.start().into(), range.end().into()))
    }

    #[inline]
    pub fn leaf(&mut self, kind: Kind, range: TextRange) -> Draft {
        self.tree.leaf(kind, self.span(range))
    }

    #[inline]
    pub fn word(&mut self, kind: Kind, text: impl AsRef<[u8]>, range: TextRange) -> Draft {
        self.tree.word(kind, text, self.span(range))
    }

    #[inline]
    pub fn wrap(&mut self, start: Mark, kind: Kind, range: TextRange) -> Draft {
        self.tree.wrap(start, kind, self.span(range))
    }

    #[inline]
    pub fn wrap_word(&mut self, start: Mark, kind: Kind, text: &str, range: TextRange) -> Draft {
        self.tree.wrap_word(start, kind, text, self.span(range))
    }

    #[inline]
    pub fn wrap_bits(&mut self, start: Mark, kind: Kind, bits: u32, range: TextRange) -> Draft {
        let node = self.wrap(start, kind, range);
        self.tree.set_bits(node, bits);
        node
    }

    /// Adds a node that is no part of any signature and has only text.
    pub fn internal_word(&mut self, kind: Kind, text: impl AsRef<[u8]>, range: TextRange) -> Draft {
        let node = self.word(kind, text, range);
        self.tree.mark(node, Marks::INTERNAL);
        node
    }

    /// Records a syntax error, unless there is an earlier one.
    #[cold]
    pub fn fail(&mut self, range: TextRange, message: &str) {
        self.error.get_or_insert_with(|| SyntaxError::at(self.text, range.start().to_usize(), message));
    }
}

/// The bits if the condition holds, or else none.
#[inline]
pub fn flag(condition: bool, bits: u32) -> u32 {
    if condition { bits } else { 0 }
}
