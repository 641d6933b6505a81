//! Runs the parser, and reports what it refuses.

use std::borrow::Cow;
use std::cell::RefCell;

use canontra_ir::source::{self, LoneCr};
use canontra_ir::{Builder, SyntaxError, TOO_DEEP};
use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

use crate::depth;
use crate::lower::lower;

thread_local! {
    /// The parser's arena, whose memory is reused from file to file.
    static ARENA: RefCell<Allocator> = RefCell::default();
}

pub fn parse_and_lower(source: &[u8], dialect: SourceType, builder: &mut Builder) -> Result<(), SyntaxError> {
    let text = decode(source)?;
    if let Some(offset) = depth::too_deep(&text, dialect) {
        return Err(SyntaxError::at(&text, offset, TOO_DEEP));
    }
    builder.index_lines(&text);
    ARENA.with_borrow_mut(|arena| {
        arena.reset();
        let program = parse_any_goal(arena, &text, dialect).map_err(|fault| explain(fault, arena, &text, dialect))?;
        lower(&program, source::shebang(source), dialect, builder);
        Ok(())
    })
}

/// The first thing that the parser refused.
struct Fault {
    offset: usize,
    message: Cow<'static, str>,
    is_flow: bool,
}

/// Where the suffix leaves it open, a file is a module if it has `import` or `export`, and else a script.
/// One with neither may still parse only as a module (`for await`) or only as CommonJS (`new.target`).
fn parse_any_goal<'a>(arena: &'a Allocator, text: &'a str, dialect: SourceType) -> Result<Program<'a>, Fault> {
    parse_repaired(arena, text, dialect).or_else(|fault| {
        let goals = [dialect.with_module(true), dialect.with_commonjs(true)];
        goals
            .into_iter()
            .filter(|_| dialect.is_unambiguous())
            .find_map(|goal| parse(arena, text, goal).ok())
            .ok_or(fault)
    })
}

/// The parser takes the type `{}` for the start of a mapped type when the next member is called `in` and no
/// semicolon comes between them. So where it stops at such a type, it gets a copy that has the semicolon.
fn parse_repaired<'a>(arena: &'a Allocator, text: &'a str, goal: SourceType) -> Result<Program<'a>, Fault> {
    /// Each repair costs a parse.
    const MOST_REPAIRS: usize = 32;
    let mut result = parse(arena, text, goal);
    let mut repaired = Cow::Borrowed(text);
    for _ in 0..MOST_REPAIRS {
        let Err(Fault { offset, .. }) = result else { break };
        if !goal.is_typescript() || !is_empty_type_at_line_end(&repaired, offset) {
            break;
        }
        // It takes the place of a space, so that no offset changes.
        repaired.to_mut().replace_range(offset + 1..offset + 2, ";");
        result = parse(arena, arena.alloc_str(&repaired), goal);
    }
    result.map(|mut program| {
        program.source_text = text;
        program
    })
}

fn is_empty_type_at_line_end(text: &str, offset: usize) -> bool {
    let Some((before, after)) = text.split_at_checked(offset) else { return false };
    before.trim_end().ends_with('{') && ["}\n", "} \n", "} //"].iter().any(|end| after.starts_with(end))
}

fn parse<'a>(arena: &'a Allocator, text: &'a str, goal: SourceType) -> Result<Program<'a>, Fault> {
    let options = ParseOptions {
        allow_return_outside_function: !goal.is_module(),
        preserve_parens: false,
        enable_ident_hashes: false,
        ..ParseOptions::default()
    };
    let parsed = Parser::new(arena, text, goal).with_options(options).parse();
    let faults = parsed.diagnostics.errors().map(|error| {
        let label = error.labels.iter().find(|label| label.primary()).or(error.labels.first());
        let offset = label.map_or(0, |label| label.offset() as usize);
        Fault { offset, message: error.message.clone(), is_flow: parsed.is_flow_language }
    });
    match faults.min_by_key(|fault| fault.offset) {
        Some(fault) => Err(fault),
        None => Ok(parsed.program),
    }
}

/// Names the cause, where the file is in a neighbouring language.
#[cold]
fn explain(
    Fault { offset, message, is_flow }: Fault,
    arena: &Allocator,
    text: &str,
    dialect: SourceType,
) -> SyntaxError {
    let message = if is_flow {
        "the file has Flow syntax, which is not supported".to_owned()
    } else if dialect.is_typescript_definition() {
        message.into_owned()
    } else if parse(arena, text, SourceType::tsx()).is_err() {
        let starts_type = |rest: &str| rest.starts_with(':') || rest.starts_with("typeof ");
        match dialect.is_javascript() && text.get(offset..).is_some_and(starts_type) {
            true => format!("{message} (Flow types are not supported)"),
            false => message.into_owned(),
        }
    } else if dialect.is_javascript() && parse(arena, text, SourceType::unambiguous().with_jsx(true)).is_err() {
        format!("{message} (the file has TypeScript or Flow types, which JavaScript does not allow)")
    } else if dialect.is_typescript() && parse(arena, text, SourceType::ts()).is_err() {
        format!("{message} (JSX needs a .tsx file)")
    } else {
        message.into_owned()
    };
    SyntaxError::at(text, offset, message)
}

pub fn decode(source: &[u8]) -> Result<std::borrow::Cow<'_, str>, SyntaxError> {
    source::decode(source, LoneCr::EndsLine)
}
