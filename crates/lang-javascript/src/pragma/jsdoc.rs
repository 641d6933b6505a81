//! The JSDoc tags that TypeScript reads in a file with `@ts-check`, less their prose.

use oxc_ast::ast::Comment;

use super::{Governs, Pragma, content, is_word, place, squeeze};

pub(super) fn types(source: &str, comment: &Comment) -> Option<Pragma> {
    let text = content(source, comment).strip_prefix('*').filter(|_| comment.is_block())?;
    let text = without_margins(text);
    let kept: Vec<String> = tags(&text).into_iter().filter_map(typed_part).map(squeeze).collect();
    if kept.is_empty() {
        return None;
    }
    let mut pragma = Pragma::new(kept.join(" "), 0, Governs::Node, comment);
    // A cast applies to what the parentheses hold, so they are more than grouping.
    let rest = source[comment.span.end as usize..].trim_start();
    let casts = kept.iter().any(|tag| matches!(name_of(tag), "type" | "satisfies"));
    if casts && rest.starts_with('(') {
        pragma.anchor = (source.len() - rest.len()) as u32 + 1;
        pragma.place = place::CAST;
    }
    Some(pragma)
}

pub(super) fn without_margins(text: &str) -> String {
    text.lines().map(without_margin).collect::<Vec<_>>().join("\n")
}

/// A line of a block comment, without the indentation and star that start it.
pub(super) fn without_margin(line: &str) -> &str {
    let line = line.trim();
    line.strip_prefix('*').map_or(line, str::trim_start)
}

/// Each tag, from its `@` up to the next.
fn tags(text: &str) -> Vec<&str> {
    let starts_tag = |&at: &usize| text[..at].chars().next_back().is_none_or(|c| c.is_whitespace() || c == '}');
    let starts: Vec<usize> = text.match_indices('@').map(|(at, _)| at).filter(starts_tag).chain([text.len()]).collect();
    starts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
}

fn name_of(tag: &str) -> &str {
    tag[1..].split(|c| !is_word(c)).next().unwrap_or_default()
}

/// What the checker reads of a tag. One in an unusual form is kept whole.
fn typed_part(tag: &str) -> Option<&str> {
    let name = name_of(tag);
    let arguments = &tag[name.len() + 1..];
    let prose = match name {
        "type" | "satisfies" | "returns" | "return" | "this" | "enum" | "extends" | "augments" | "implements"
        | "throws" | "exception" => after_group(arguments, '{', '}'),
        "param" | "arg" | "argument" | "property" | "prop" | "typedef" => {
            after_group(arguments, '{', '}').map(|rest| after_group(rest, '[', ']').unwrap_or_else(|| after_word(rest)))
        }
        "callback" => Some(after_word(arguments)),
        "template" | "import" => None,
        "overload" | "readonly" | "private" | "protected" | "public" | "override" | "class" | "constructor" => {
            Some(arguments)
        }
        _ => return None,
    };
    Some(&tag[..tag.len() - prose.map_or(0, str::len)])
}

/// What follows the balanced group that a text starts with.
fn after_group(text: &str, open: char, close: char) -> Option<&str> {
    let inside = text.trim_start().strip_prefix(open)?;
    let mut depth = 1;
    let (end, _) = inside.char_indices().find(|&(_, character)| {
        depth += i32::from(character == open) - i32::from(character == close);
        depth == 0
    })?;
    // A bracket in quotes may have ended the group early.
    let unquoted = ['"', '\'', '`'].iter().all(|&quote| inside[..end].matches(quote).count() % 2 == 0);
    unquoted.then(|| &inside[end + 1..])
}

fn after_word(text: &str) -> &str {
    text.trim_start().trim_start_matches(|c: char| !c.is_whitespace())
}
