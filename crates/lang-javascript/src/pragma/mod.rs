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
pub fn keep(program: &Program, Seen { jsx, mut import_calls }: Seen, root: Draft, builder: &mut Builder) {
    let source = program.source_text;
    import_calls.sort_unstable();
    let mut reader = Reader { source, import_calls, governed_line: Span::default(), pragmas: Vec::new() };
    let mut header_end = Some(program.hashbang.as_ref().map_or(0, |hashbang| hashbang.span.end));
    for (index, comment) in program.comments.iter().enumerate() {
        header_end = header_end
            .filter(|&end| source.get(end as usize..comment.span.start as usize).is_some_and(|it| it.trim().is_empty()))
            .map(|_| comment.span.end);
        reader.read(comment, when(header_end.is_some(), place::HEADER | when(index == 0, place::FIRST)));
    }
    let mut pragmas = reader.pragmas;

    let has = |tag: &str| pragmas.iter().any(|it| it.text.split(' ').any(|word| word == tag));
    let mut types = Vec::new();
    if has("@ts-check") {
        types.extend(program.comments.iter().filter_map(|comment| jsdoc::types(source, comment)));
    }
    if has("@flow") {
        types.extend(program.comments.iter().filter_map(|comment| flow_type(source, comment)));
    }

    // A factory's name, or a parameter that a type describes, is a use that the tree does not show.
    let mentions = pragmas.iter().filter(|it| it.text.contains("@jsx")).chain(&types);
    let mut pinned: Vec<&str> = mentions.flat_map(|it| it.text.split(|c| !is_word(c))).collect();
    if jsx {
        pinned.push("React");
        if !has("@jsx") {
            pinned.extend(USUAL_FACTORIES);
        }
    }
    for name in pinned {
        let name = builder.texts.intern(name.as_bytes());
        builder.pins.names.push(name);
    }
    pragmas.append(&mut types);
    attach::attach(pragmas, source, root, builder);
}

/// Reads a file's comments in order.
struct Reader<'s> {
    source: &'s str,
    /// The spans of `import()`, sorted.
    import_calls: Vec<Span>,
    /// The line that the last suppression governs, which those stacked under it share.
    governed_line: Span,
    pragmas: Vec<Pragma>,
}

impl Reader<'_> {
    /// `place` says whether the comment is in the header.
    fn read(&mut self, comment: &Comment, place: u32) {
        let text = content(self.source, comment);
        if let Some(directive) = text.strip_prefix('/').filter(|_| comment.is_line()).and_then(triple_slash) {
            self.pragmas.push(Pragma::new(directive, place & place::HEADER, Governs::File, comment));
        } else if is_bundler_hint(text, comment, &self.import_calls) {
            self.pragmas.push(Pragma::new(squeeze(text), 0, Governs::Call, comment));
        } else {
            self.read_tags(comment, text, place);
        }
    }

    fn read_tags(&mut self, comment: &Comment, text: &str, place: u32) {
        let mut kept_until = 0;
        for at in memchr::memchr2_iter(b'@', b'#', text.as_bytes()) {
            // Most are documentation tags, which their first letters rule out.
            if !matches!(text.as_bytes()[at + 1..], [b'_' | b'j' | b'f' | b'n' | b'v' | b'd', ..] | [b't', b's', ..]) {
                continue;
            }
            let (before, tag) = text.split_at(at);
            if let Some(annotation) = annotation(tag) {
                self.pragmas.push(Pragma::new(annotation.to_owned(), 0, Governs::Call, comment));
                continue;
            }
            let first_on_line = starts_line(before, comment);
            let form = when(comment.is_block(), place::BLOCK) | when(!first_on_line, place::MID_LINE);
            // The compiler reads its tags only at the start of a line, so any other is prose.
            let is_compilers = first_on_line && (tag.starts_with("@ts-") || tag.starts_with("@deno-types"));
            let name = &tag[..tag[1..].find(|c| c != '-' && !is_word(c)).map_or(tag.len(), |end| end + 1)];
            let pragma = match name {
                "@ts-check" | "@ts-nocheck" if is_compilers => {
                    Pragma::new(name.to_owned(), place & place::HEADER | form, Governs::File, comment)
                }
                // These work only on a comment's last line.
                "@ts-ignore" | "@ts-expect-error" if is_compilers && !tag.contains('\n') => {
                    self.suppression(name, comment)
                }
                _ if at >= kept_until && (is_compilers || is_file_pragma(name) && !before.ends_with(is_word)) => {
                    let tag = with_arguments(tag);
                    kept_until = at + tag.len();
                    let text = squeeze(&jsdoc::without_margins(tag));
                    match name {
                        _ if is_compilers => Pragma::new(text, form, Governs::Node, comment),
                        // Jest reads only the first comment.
                        _ if name.starts_with("@jest-") => Pragma::new(text, place | form, Governs::File, comment),
                        _ => Pragma::new(text, place & place::HEADER | form, Governs::File, comment),
                    }
                }
                _ => continue,
            };
            self.pragmas.push(pragma);
        }
    }

    /// `@ts-ignore` or `@ts-expect-error`, which governs the next line that is neither blank nor a `//` comment.
    fn suppression(&mut self, name: &str, comment: &Comment) -> Pragma {
        if self.governed_line.start < comment.span.end {
            let mut rest = &self.source[comment.span.end as usize..];
            let line = loop {
                rest = rest.split_once('\n').map_or("", |(_, rest)| rest).trim_start();
                if !rest.starts_with("//") {
                    break rest.lines().next().unwrap_or_default();
                }
            };
            self.governed_line = Span::sized((self.source.len() - rest.len()) as u32, line.len() as u32);
        }
        let line = self.governed_line;
        let place = when(!has_code(line.source_text(self.source)), place::DETACHED);
        Pragma { anchor: line.start, ..Pragma::new(name.to_owned(), place, Governs::Line(line.end), comment) }
    }
}

/// Whether the text of a comment ends, so far, in the margin of a line.
fn starts_line(text: &str, comment: &Comment) -> bool {
    if comment.is_line() {
        return text.strip_prefix('/').unwrap_or(text).trim_start().is_empty();
    }
    let text = text.trim_end_matches([' ', '\t', '*', '/']);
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
    let element = Some(text.trim_start()).filter(|element| element.starts_with('<'))?;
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

fn is_file_pragma(name: &str) -> bool {
    matches!(name, "@flow" | "@noflow") || ["@jsx", "@jest-", "@vitest-"].iter().any(|prefix| name.starts_with(prefix))
}

/// The pragma that a text starts with. Its arguments may run on, up to a blank line or the next tag.
fn with_arguments(text: &str) -> &str {
    let mut lines = text.split_inclusive('\n');
    let first = lines.next().map_or(0, str::len);
    let rest = lines.take_while(|line| jsdoc::without_margin(line).starts_with(|c| c != '@'));
    &text[..first + rest.map(str::len).sum::<usize>()]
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
