//! Runs the parser, and reports what it refuses.

use std::cell::RefCell;

use canontra_ir::source::{self, LoneCr};
use canontra_ir::{Builder, SyntaxError};
use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

use crate::lower::lower;

thread_local! {
    /// The parser's arena, whose memory is reused from file to file.
    static ARENA: RefCell<Allocator> = RefCell::default();
}

pub fn parse_and_lower(source: &[u8], dialect: SourceType, builder: &mut Builder) -> Result<(), SyntaxError> {
    let text = source::decode(source, LoneCr::EndsLine)?;
    builder.index_lines(&text);
    ARENA.with_borrow_mut(|arena| {
        arena.reset();
        let program = parse_any_goal(arena, &text, dialect)?;
        lower(&program, source::shebang(source), dialect, builder);
        Ok(())
    })
}

/// Where the suffix leaves it open, a file is a module if it has `import` or `export`, and else a script.
/// One with neither may still parse only as a module (`for await`) or only as CommonJS (`new.target`).
fn parse_any_goal<'a>(arena: &'a Allocator, text: &'a str, dialect: SourceType) -> Result<Program<'a>, SyntaxError> {
    parse(arena, text, dialect).or_else(|error| {
        if !dialect.is_unambiguous() {
            return Err(error);
        }
        parse(arena, text, dialect.with_module(true))
            .or_else(|_| parse(arena, text, dialect.with_commonjs(true)))
            .map_err(|_| with_cause(error, arena, text, dialect))
    })
}

fn parse<'a>(arena: &'a Allocator, text: &'a str, goal: SourceType) -> Result<Program<'a>, SyntaxError> {
    let options = ParseOptions {
        allow_return_outside_function: !goal.is_module(),
        preserve_parens: false,
        enable_ident_hashes: false,
        ..ParseOptions::default()
    };
    let parsed = Parser::new(arena, text, goal).with_options(options).parse();
    let placed = parsed.diagnostics.errors().map(|error| {
        let label = error.labels.iter().find(|label| label.primary()).or(error.labels.first());
        (label.map_or(0, |label| label.offset() as usize), &error.message)
    });
    match placed.min_by_key(|&(offset, _)| offset) {
        Some((offset, _)) if parsed.is_flow_language => {
            Err(SyntaxError::at(text, offset, "the file has Flow types, which are not supported"))
        }
        Some((offset, message)) => Err(SyntaxError::at(text, offset, message.as_ref())),
        None => Ok(parsed.program),
    }
}

/// Says so when the file would parse under another suffix.
#[cold]
fn with_cause(mut error: SyntaxError, arena: &Allocator, text: &str, dialect: SourceType) -> SyntaxError {
    if parse(arena, text, SourceType::tsx()).is_ok() {
        error.message += if dialect.is_typescript() {
            " (JSX needs a .tsx file)"
        } else {
            " (the file has TypeScript or Flow types, which JavaScript does not allow)"
        };
    }
    error
}
