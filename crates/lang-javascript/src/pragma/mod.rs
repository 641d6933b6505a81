//! Comments that are code: which they are, and what of each is kept.

mod attach;
mod jsdoc;

use canontra_ir::{Builder, Draft};
use oxc_ast::ast::{Comment, Program};
use oxc_span::Span;

use crate::bits::when;
use crate::lower::Seen;

/// The bits of a comment's node: what decides whether it works, beside what it governs.
mod place {
    /// No code comes before it.
    pub const HEADER: u32 = 1;
    /// Nor does any comment.
    pub const FIRST: u32 = 1 << 1;
    /// It is a `/* */` comment.
    pub const BLOCK: u32 = 1 << 2;
    /// Other text comes before it on its line.
    pub const MID_LINE: u32 = 1 << 3;
    /// The line that it governs holds no code.
    pub const DETACHED: u32 = 1 << 4;
    /// It is a JSDoc cast.
    pub const CAST: u32 = 1 << 5;
    /// One for each further statement that starts on the line that it governs.
    pub const NEIGHBOUR: u32 = 1 << 8;
}

/// The names that JSX may compile to when no pragma says, as a project's settings usually have them.
const USUAL_FACTORIES: [&str; 4] = ["h", "jsx", "createElement", "Fragment"];

/// What is kept of a comment.
struct Pragma {
    text: String,
    place: u32,
    governs: Governs,
    /// The offset from which to look for what it governs.
    anchor: u32,
    span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Governs {
    File,
    /// The largest node that comes next.
    Node,
    /// The call that comes next, though it be the first operand of something larger.
    Call,
    /// The line that starts at the anchor and ends at this offset.
    Line(u32),
}

/// Adds the comments that are code to the tree, and pins the names that they mention.
pub fn keep(program: &Program, mut seen: Seen, root: Draft, builder: &mut Builder) {
    let source = program.source_text;
    seen.import_calls.sort_unstable();
    let mut pragmas = Vec::new();
    let mut header_end = Some(program.hashbang.as_ref().map_or(0, |hashbang| hashbang.span.end));
    for (index, comment) in program.comments.iter().enumerate() {
        header_end = header_end
            .filter(|&end| source.get(end as usize..comment.span.start as usize).is_some_and(|it| it.trim().is_empty()))
            .map(|_| comment.span.end);
        let place = when(header_end.is_some(), place::HEADER | when(index == 0, place::FIRST));
        read_comment(source, comment, place, &seen.import_calls, &mut pragmas);
    }

    // A factory's name, or a parameter that a type describes, is a use that the tree does not show.
    let mut mentions: Vec<String> =
        pragmas.iter().map(|it| &it.text).filter(|it| it.starts_with("@jsx")).cloned().collect();
    let has = |tag: &str| pragmas.iter().any(|it| it.text.split(' ').next() == Some(tag));
    let (checked, flow, names_factory) = (has("@ts-check"), has("@flow"), has("@jsx"));
    let types = program.comments.iter().filter(|_| checked).filter_map(|comment| jsdoc::types(source, comment));
    let flow_types = program.comments.iter().filter(|_| flow).filter_map(|comment| flow_type(source, comment));
    for pragma in types.chain(flow_types) {
        mentions.push(pragma.text.clone());
        pragmas.push(pragma);
    }
    let mut pinned: Vec<&str> = mentions.iter().flat_map(|text| text.split(|c| !is_word(c))).collect();
    if seen.jsx {
        pinned.push("React");
        pinned.extend(USUAL_FACTORIES.iter().filter(|_| !names_factory));
    }
    for name in pinned {
        let name = builder.texts.intern(name.as_bytes());
        builder.pins.names.push(name);
    }
    attach::attach(pragmas, source, root, builder);
}

fn read_comment(source: &str, comment: &Comment, place: u32, import_calls: &[Span], pragmas: &mut Vec<Pragma>) {
    let text = content(source, comment);
    let mut keep = |text, place, governs| pragmas.push(Pragma::new(text, place, governs, comment));
    if comment.is_line() && text.strip_prefix('/').is_some_and(|rest| rest.trim_start().starts_with('<')) {
        if let Some(directive) = triple_slash(text) {
            return keep(directive, place & place::HEADER, Governs::File);
        }
    } else if is_bundler_hint(text, comment, import_calls) {
        return keep(squeeze(text), 0, Governs::Call);
    }
    let suppression = suppression(source, comment);
    for at in memchr::memchr2_iter(b'@', b'#', text.as_bytes()) {
        // Most are documentation tags, which their first letters rule out.
        if !matches!(text.as_bytes()[at + 1..], [b'_' | b'j' | b'f' | b'n' | b'v' | b'd', ..] | [b't', b's', ..]) {
            continue;
        }
        let (before, tag) = text.split_at(at);
        let form = || when(comment.is_block(), place::BLOCK) | when(!starts_line(before, comment), place::MID_LINE);
        if let Some(annotation) = annotation(tag) {
            keep(annotation.to_owned(), 0, Governs::Call);
        } else if tag.starts_with("@ts-") || tag.starts_with("@deno-types") {
            // The compiler reads these only at the start of a line, so any other is prose.
            if suppression.is_none() && starts_line(before, comment) {
                match tag.split(|c: char| c == ':' || c.is_whitespace()).next() {
                    Some(name @ ("@ts-check" | "@ts-nocheck")) => {
                        keep(name.to_owned(), place & place::HEADER | form(), Governs::File);
                    }
                    _ => keep(with_arguments(tag), form(), Governs::Node),
                }
            }
        } else if is_file_pragma(tag) && !before.ends_with(is_word) {
            // Jest reads only the first comment.
            let place = if tag.starts_with("@jest-") { place } else { place & place::HEADER };
            keep(with_arguments(tag), place | form(), Governs::File);
        }
    }
    pragmas.extend(suppression);
}

/// Whether the text of a comment ends, so far, in the margin of a line.
fn starts_line(text: &str, comment: &Comment) -> bool {
    if comment.is_line() {
        return text.strip_prefix('/').unwrap_or(text).trim_start().is_empty();
    }
    let text = text.trim_end_matches([' ', '\t', '*']);
    text.is_empty() || text.ends_with('\n')
}

impl Pragma {
    fn new(text: String, place: u32, governs: Governs, comment: &Comment) -> Pragma {
        Pragma { text, place, governs, anchor: comment.span.end, span: comment.span }
    }
}

/// A comment without its delimiters. Those of an HTML-like comment are longer, which does no harm.
fn content<'s>(source: &'s str, comment: &Comment) -> &'s str {
    comment.content_span().source_text(source)
}

/// `/// <reference … />` and its kin, with no spacing outside quotes.
fn triple_slash(text: &str) -> Option<String> {
    let element = text[1..].trim();
    let (name, attributes) = element.split_once(char::is_whitespace)?;
    let is_directive = name.eq_ignore_ascii_case("<reference") || name.to_ascii_lowercase().starts_with("<amd-");
    is_directive.then(|| format!("{name} {}", respace(attributes, "")))
}

/// A known bundler's option, or anything in `import()` that looks like an option.
fn is_bundler_hint(text: &str, comment: &Comment, import_calls: &[Span]) -> bool {
    let text = text.trim_ascii_start();
    let option = ["webpack", "turbopack", "rspack"].iter().find_map(|bundler| text.strip_prefix(bundler));
    let call = import_calls[..import_calls.partition_point(|call| call.start < comment.span.start)].last();
    option.is_some_and(|rest| rest.trim_start_matches(is_word).trim_start().starts_with(':'))
        || text.starts_with("@vite-ignore")
        || call.is_some_and(|call| comment.span.end < call.end)
            && text.contains([':', '@'])
            && !text.starts_with("@ts-")
}

/// The `#__NAME__` or `@__NAME__` that a text starts with.
fn annotation(tag: &str) -> Option<&str> {
    let name = tag[1..].strip_prefix("__")?.split(|c| !is_word(c)).next()?;
    (name.len() > 2 && name.ends_with("__")).then(|| &tag[..name.len() + 3])
}

fn is_file_pragma(tag: &str) -> bool {
    let is_exactly = |name| tag.strip_prefix(name).is_some_and(|rest| !rest.starts_with(is_word));
    ["@jsx", "@jest-", "@vitest-"].iter().any(|prefix| tag.starts_with(prefix))
        || is_exactly("@flow")
        || is_exactly("@noflow")
}

/// A pragma and its arguments. Options may run over several lines, up to the next tag.
fn with_arguments(tag: &str) -> String {
    let mut lines = tag.lines().map(jsdoc::without_margin);
    let first = lines.next().unwrap_or_default();

    let rest = lines.take_while(|line| !line.is_empty() && !line.starts_with('@'));
    squeeze(&std::iter::once(first).chain(rest).collect::<Vec<_>>().join("\n"))
}

/// `@ts-ignore` or `@ts-expect-error`, read as the compiler does: at the start of a comment's last line. It
/// governs the next line that is neither blank nor a `//` comment.
fn suppression(source: &str, comment: &Comment) -> Option<Pragma> {
    let text = content(source, comment);
    let last_line = if comment.is_multiline_block() { text.rsplit('\n').next()? } else { text };
    let tag = last_line.trim_ascii_start().trim_start_matches(['/', '*']).trim_ascii_start();
    let name = ["@ts-ignore", "@ts-expect-error"].into_iter().find(|name| tag.starts_with(name))?;
    if comment.is_line() && !starts_line(&text[..text.len() - tag.len()], comment) {
        return None;
    }

    let mut rest = &source[comment.span.end as usize..];
    let line = loop {
        rest = rest.split_once('\n').map_or("", |(_, rest)| rest).trim_start();
        if !rest.starts_with("//") {
            break rest.lines().next().unwrap_or_default();
        }
    };
    let anchor = (source.len() - rest.len()) as u32;
    let place = when(!has_code(line), place::DETACHED);
    Some(Pragma { anchor, ..Pragma::new(name.to_owned(), place, Governs::Line(anchor + line.len() as u32), comment) })
}

/// Whether a line has more than comments and semicolons.
fn has_code(mut line: &str) -> bool {
    loop {
        line = line.trim_start_matches(|c: char| c == ';' || c.is_whitespace());
        match line.strip_prefix("/*") {
            Some(comment) => line = comment.split_once("*/").map_or("", |(_, rest)| rest),
            None => return !line.is_empty() && !line.starts_with("//"),
        }
    }
}

/// Flow's types in comments: `/*: T */`, `/*:: type T = U */` and `/* flow-include … */`.
fn flow_type(source: &str, comment: &Comment) -> Option<Pragma> {
    let text = content(source, comment).trim_start();
    (comment.is_block() && (text.starts_with(':') || text.starts_with("flow-include")))
        .then(|| Pragma::new(squeeze(text), 0, Governs::Node, comment))
}

/// Trims a text, and leaves one space for each run of whitespace outside quotes.
fn squeeze(text: &str) -> String {
    respace(text, " ")
}

fn respace(text: &str, space: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let (mut quote, mut after_space) = (None, false);
    for character in text.trim().chars() {
        // A quote that its line leaves open was an apostrophe.
        quote = quote.filter(|_| character != '\n');
        let is_space = quote.is_none() && character.is_whitespace();
        if !is_space {
            out.push(character);
        } else if !after_space {
            out.push_str(space);
        }
        after_space = is_space;
        if matches!(character, '"' | '\'' | '`') {
            quote = if quote == Some(character) { None } else { quote.or(Some(character)) };
        }
    }
    out
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}
