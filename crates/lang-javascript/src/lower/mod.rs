//! The one walk over the parser's AST.
//!
//! Each method leaves its construct pending in the builder. Every `match` over the AST is exhaustive. The
//! parser's structs are `non_exhaustive`, so a new field cannot break the build; its version is pinned.

mod assignment;
mod class;
mod expression;
mod function;
mod jsx;
mod literal;
mod module;
mod pattern;
mod statement;
mod type_declaration;
mod types;

use canontra_ir::{Builder, Draft, Kind, Mark, Marks, Text};
use oxc_ast::ast::{Expression, Program};
use oxc_span::{SourceType, Span};

use crate::kinds::{MODULE, SHEBANG};
use crate::symbols::{self, Exports};
use crate::{order, pragma};

/// Names that a local cannot take or give up freely. `arguments` starts as the arguments object, and strict
/// code refuses them all.
const SPECIAL_NAMES: [&str; 12] = [
    "arguments",
    "await",
    "eval",
    "implements",
    "interface",
    "let",
    "package",
    "private",
    "protected",
    "public",
    "static",
    "yield",
];

pub fn lower(program: &Program, shebang: Option<&[u8]>, dialect: SourceType, builder: &mut Builder) {
    let mut lower = Lower {
        builder,
        typescript: dialect.is_typescript(),
        ambient: dialect.is_typescript_definition(),
        strict: program.source_type.is_module(),
        links: Vec::with_capacity(64),
        operands: Vec::new(),
        labels: Vec::new(),
        scratch: Vec::new(),
        seen: Seen::default(),
    };
    for name in SPECIAL_NAMES {
        let name = lower.builder.texts.intern(name.as_bytes());
        lower.builder.pins.names.push(name);
    }

    let start = lower.start();
    if let Some(line) = shebang {
        lower.word(SHEBANG, line, program.hashbang.as_ref().map_or(Span::default(), |hashbang| hashbang.span));
    }
    lower.body(&program.directives, &program.body);
    let exports = match (lower.ambient, dialect.is_module()) {
        (true, _) => Exports::All,
        (false, true) => Exports::Keyword,
        (false, false) => Exports::KeywordAndCommonJs,
    };
    symbols::declare(lower.builder, start, exports);
    let root = lower.wrap(start, MODULE, Span::new(0, program.source_text.len() as u32));
    pragma::keep(program, lower.seen, root, builder);
    order::group_definitions(builder, root);
}

/// What the walk met that gives comments a meaning.
#[derive(Default)]
pub struct Seen {
    pub jsx: bool,
    pub import_calls: Vec<Span>,
}

struct Lower<'a, 'b> {
    builder: &'b mut Builder,
    typescript: bool,
    /// In a declaration file, or under `declare`.
    ambient: bool,
    /// The code here is certainly strict.
    strict: bool,
    /// The unfinished links of the operator and member chains that are being lowered.
    links: Vec<expression::Link<'a>>,
    /// The operands of `&&`, `||` and `??` that are still to be lowered.
    operands: Vec<&'a Expression<'a>>,
    /// The labels round the statement that is being lowered.
    labels: Vec<Text>,
    scratch: Vec<u8>,
    seen: Seen,
}

impl Lower<'_, '_> {
    #[inline]
    fn start(&self) -> Mark {
        self.builder.start()
    }

    #[inline]
    fn leaf(&mut self, kind: Kind, span: Span) -> Draft {
        self.builder.leaf(kind, convert(span))
    }

    fn word(&mut self, kind: Kind, text: impl AsRef<[u8]>, span: Span) -> Draft {
        self.builder.word(kind, text, convert(span))
    }

    #[inline]
    fn wrap(&mut self, start: Mark, kind: Kind, span: Span) -> Draft {
        self.builder.wrap(start, kind, convert(span))
    }

    fn wrap_word(&mut self, start: Mark, kind: Kind, text: impl AsRef<[u8]>, span: Span) -> Draft {
        self.builder.wrap_word(start, kind, text, convert(span))
    }

    #[inline]
    fn wrap_bits(&mut self, start: Mark, kind: Kind, bits: u32, span: Span) -> Draft {
        self.wrap_named(start, kind, Text::EMPTY, bits, span)
    }

    #[inline]
    fn wrap_named(&mut self, start: Mark, kind: Kind, name: Text, bits: u32, span: Span) -> Draft {
        let node = self.wrap(start, kind, span);
        self.builder.set_text(node, name);
        self.builder.set_bits(node, bits);
        node
    }

    /// A node whose children are what `children` lowers.
    #[inline]
    fn node<T>(&mut self, kind: Kind, span: Span, children: impl FnOnce(&mut Self) -> T) -> Draft {
        let start = self.start();
        children(self);
        self.wrap(start, kind, span)
    }

    /// Marks the node that was lowered last.
    #[inline]
    fn mark_last(&mut self, marks: Marks) {
        if let Some(node) = self.builder.last() {
            self.builder.mark(node, marks);
        }
    }

    /// Interns the bytes that `write` appends to an empty buffer.
    fn compose(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Text {
        self.scratch.clear();
        write(&mut self.scratch);
        self.builder.texts.intern(&self.scratch)
    }
}

#[inline]
pub fn convert(span: Span) -> canontra_ir::Span {
    canontra_ir::Span::new(span.start, span.end)
}
