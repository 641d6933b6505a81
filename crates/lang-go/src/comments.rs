//! Comments that are code: directives, the cgo preamble, and an example's expected output.

use canontra_ir::{Kind, Marks, Span};

use crate::kinds::{CGO_PREAMBLE, DIRECTIVE, EXAMPLE_OUTPUT};
use crate::lexer::Comment;
use crate::parser::{Parser, Start};

/// The bits of a directive: what about its place decides whether it works. Above these is the number of
/// names between it and the statement or declaration that it is listed before.
mod place {
    /// Only blanks precede it on its line.
    pub const OWN_LINE: u32 = 1;
    /// Nothing does. Noted for `//go:generate`.
    pub const FIRST_COLUMN: u32 = 2;
    /// It is in the doc comment of what follows. Noted for `//export`.
    pub const IN_DOC: u32 = 4;
    pub const SHIFT: u32 = 3;
}

impl<'a> Parser<'a> {
    pub fn comment_text(&self, comment: &Comment) -> &'a str {
        &self.text[comment.span.start as usize..comment.span.end as usize]
    }

    /// What precedes an offset on its line.
    pub fn line_before(&self, at: u32) -> &'a str {
        let before = &self.text[..at as usize];
        &before[before.rfind('\n').map_or(0, |newline| newline + 1)..]
    }

    /// Makes a node pending for each directive that the lexer has passed since the last call.
    #[inline]
    pub fn directives(&mut self) {
        while let Some(&comment) = self.lexer.comments.get(self.next_comment) {
            self.next_comment += 1;
            self.directive(comment);
        }
    }

    /// Starts a declaration, with the directives that govern it as its first children. Those that govern
    /// the file stay outside, so that they do not move with it.
    pub fn governed_start(&mut self) -> Start {
        let mark = self.tree.start();
        self.directives();
        let (governing, free): (Vec<_>, Vec<_>) = self.take(mark).into_iter().partition(|&directive| {
            let is = |prefix: &str| self.tree.bytes(directive).starts_with(prefix.as_bytes());
            !(is("//go:generate") || is("//go:cgo_") || is("//go:build"))
        });
        free.into_iter().for_each(|directive| self.tree.push(directive));
        let start = self.start();
        governing.into_iter().for_each(|directive| self.tree.push(directive));
        start
    }

    pub fn directive(&mut self, comment: Comment) {
        let text = self.comment_text(&comment);
        let is_line = text.starts_with("/*line ")
            || (text.starts_with("//line ") && self.line_before(comment.span.start).is_empty());
        let is_export = text.starts_with("//export ") || text.starts_with("//extern ");
        // `go generate` reads lines, and does not know that one lies in a block comment.
        let hides_one = text.starts_with("/*") && text.contains("\n//go:generate");
        if !(is_line || is_export || hides_one || text.starts_with("//go:")) {
            return;
        }
        self.has_line_directive |= is_line;
        let before = self.line_before(comment.span.start);
        let in_doc =
            || self.doc_comment(self.lexer.span.start).first().is_some_and(|c| c.span.start <= comment.span.start);
        let bits = (u32::from(!is_line && before.trim().is_empty()) * place::OWN_LINE)
            | (u32::from(before.is_empty() && text.starts_with("//go:generate")) * place::FIRST_COLUMN)
            | (u32::from(is_export && in_doc()) * place::IN_DOC)
            | (self.lexer.names_before - comment.names_before) << place::SHIFT;
        // Spacing counts in a file name and in a quoted argument.
        let spelling = match is_line || text.contains(['"', '`']) {
            true => text.trim_end_matches(|c| !is_line && matches!(c, ' ' | '\t')).to_owned(),
            false => {
                text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").trim_end().to_owned()
            }
        };
        self.kept_comment(DIRECTIVE, &spelling, bits, comment.span);
    }

    pub fn kept_comment(&mut self, kind: Kind, text: &str, bits: u32, span: Span) {
        let node = self.tree.word(kind, text, span);
        self.tree.set_bits(node, bits);
        self.tree.mark(node, Marks::INTERNAL);
    }

    /// The last group of comments before an offset. As in `go/parser`, a blank line or a token ends a
    /// group, and one that starts after a token ends with its line.
    fn last_group(&self, before: u32) -> &[Comment] {
        let comments =
            &self.lexer.comments[..self.lexer.comments.partition_point(|comment| comment.span.end <= before)];
        let line_ends = |pair: &[Comment]| self.line_ends_between(pair[0].span.end, pair[1].span.start);
        let adjacent =
            comments.windows(2).rev().take_while(|pair| line_ends(pair).is_some_and(|count| count <= 1)).count();
        let group = &comments[comments.len().saturating_sub(adjacent + 1)..];
        let follows_token = group.first().is_some_and(|first| !self.line_before(first.span.start).trim().is_empty());
        match group.windows(2).position(|pair| line_ends(pair) == Some(1)) {
            Some(last_on_line) if follows_token => &group[last_on_line + 1..],
            _ => group,
        }
    }

    /// The number of line ends between two offsets, if there is only white space.
    pub fn line_ends_between(&self, start: u32, end: u32) -> Option<usize> {
        let gap = &self.text[start as usize..end as usize];
        gap.trim_start().is_empty().then(|| gap.matches('\n').count())
    }

    /// The group of comments that ends on the line above a token.
    fn doc_comment(&self, token: u32) -> &[Comment] {
        let group = self.last_group(token);
        let is_above = group.last().is_some_and(|last| self.line_ends_between(last.span.end, token) == Some(1));
        if is_above && self.line_before(group[0].span.start).trim().is_empty() { group } else { &[] }
    }

    /// Makes the C source above a token pending, and returns whether there is any.
    pub fn cgo_preamble(&mut self, token: u32) -> bool {
        let group = self.doc_comment(token);
        let (Some(first), Some(last)) = (group.first(), group.last()) else { return false };
        let span = Span::new(first.span.start, last.span.end);
        let source =
            group.iter().map(|comment| without_markers(self.comment_text(comment))).collect::<Vec<_>>().join("\n");
        // gofmt indents the lines anew. C sees indentation only in a literal that goes on past its line.
        let mut is_continued = false;
        let has_raw_string = source.contains("R\"");
        let lines = source.lines().map(|line| {
            let keeps_indent = std::mem::replace(&mut is_continued, line.trim_end().ends_with('\\'));
            match (has_raw_string, keeps_indent) {
                (true, _) => line,
                (false, true) => line.trim_end(),
                (false, false) => line.trim(),
            }
        });
        self.kept_comment(CGO_PREAMBLE, lines.collect::<Vec<_>>().join("\n").trim(), 0, span);
        true
    }

    /// Makes an example's expected output pending: its last comment, if that starts with `Output:`.
    pub fn example_output(&mut self, body: Span) {
        let group = self.last_group(body.end);
        let Some(first) = group.first().filter(|first| first.span.start > body.start) else { return };
        let span = Span::new(first.span.start, body.end);
        let mut lines = Vec::new();
        for text in group.iter().map(|comment| self.comment_text(comment)).filter(|text| !is_tool_comment(text)) {
            let inner = text.strip_prefix("// ").unwrap_or(without_markers(text));
            lines.extend(inner.split('\n').map(|line| line.trim_end_matches([' ', '\t', '\r'])));
        }
        lines.dedup_by(|line, previous| line.is_empty() && previous.is_empty());
        let text = lines.join("\n");
        let text = text.trim_start();
        for (prefix, bits) in [("output:", 0), ("unordered output:", 1)] {
            if text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix)) {
                self.kept_comment(EXAMPLE_OUTPUT, text[prefix.len()..].trim(), bits, span);
            }
        }
    }
}

fn without_markers(comment: &str) -> &str {
    comment.strip_prefix("//").unwrap_or_else(|| &comment[2..comment.len() - 2])
}

/// Whether `go/ast` leaves a comment out of its group's text, as it does `//line …` and `//tool:option`.
fn is_tool_comment(comment: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    let is_option = |(tool, option): (&str, &str)| {
        !tool.is_empty() && tool.bytes().all(is_plain) && option.bytes().next().is_some_and(is_plain)
    };
    comment.strip_prefix("//").is_some_and(|text| {
        ["line ", "extern ", "export "].iter().any(|word| text.starts_with(word))
            || text.split_once(':').is_some_and(is_option)
    })
}
