//! The comments that are code: the shebang, script metadata, and comments for type checkers.
//!
//! A `# type:` comment becomes a node after the statement or clause header that it stands in. Its place
//! inside that is counted in tokens, so it survives re-wrapping but cannot pass to another argument.

use canontra_ir::source;
use ruff_python_ast::Stmt;
use ruff_python_ast::token::{Token, TokenKind};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::kinds::bits::comment::*;
use crate::kinds::{COMMENT, SCRIPT_METADATA, SHEBANG};
use crate::lower::{Lowerer, flag};

/// The comments for type checkers that the walk has yet to reach.
#[derive(Default)]
pub struct Comments {
    /// Last first.
    waiting: Vec<Comment>,
    /// The last statement left no node.
    pub after_erased: bool,
}

#[derive(Clone, Copy)]
struct Comment {
    /// Its index among the tokens.
    token: usize,
    /// From the `#` before its keyword.
    range: TextRange,
}

impl Lowerer<'_> {
    /// Finds the kept comments, and adds those that govern the whole file.
    pub fn file_comments(&mut self, source: &[u8], body: &[Stmt]) {
        let text = self.text;
        if let Some(line) = source::shebang(source) {
            let length = line.iter().rposition(|byte| !b" \t".contains(byte)).map_or(0, |last| last + 1);
            let range = TextRange::up_to(TextSize::of(text.lines().next().unwrap_or_default()));
            self.internal_word(SHEBANG, &line[..length], range);
        }

        let head_end = body.first().map_or(TextSize::of(text), Ranged::start);
        let mut done = 0;
        for at in memchr::memchr_iter(b'#', text.as_bytes()) {
            if at < done {
                continue;
            }
            let starts_line = at == 0 || text.as_bytes()[at - 1] == b'\n';
            let rest = text[at + 1..].trim_start_matches([' ', '\t', '\u{A0}']);
            if starts_line && rest.starts_with("/// ") {
                done = self.script_metadata(at);
            } else if (rest.starts_with("type:") || rest.starts_with("mypy:"))
                && let Some(comment) = self.comment_at(at)
            {
                done = at + directive(&text[comment.range]).len();
                // mypy takes its settings from any line that starts with them.
                let is_setting = rest.starts_with("mypy:");
                let governs_file = if is_setting { starts_line } else { comment.range.start() < head_end };
                if governs_file {
                    self.comment(comment, OWN_LINE | WHOLE_FILE);
                } else {
                    self.comments.waiting.push(comment);
                }
            }
        }
        self.comments.waiting.reverse();
    }

    /// Adds the `# /// name` block at an offset, and returns where it ends. Tools find such a block by
    /// its lines, even inside a string.
    fn script_metadata(&mut self, start: usize) -> usize {
        let mut lines = self.text[start..].split_inclusive('\n').take_while(|line| line.starts_with('#'));
        let opening = lines.next().unwrap_or_default();
        let name = opening.strip_prefix("# /// ").unwrap_or_default().trim_end();
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return start;
        }
        let (mut end, mut closed_at) = (start + opening.len(), None);
        for line in lines {
            end += line.len();
            if line.trim_end() == "# ///" {
                closed_at = Some(end);
            }
        }
        // A block that is never closed is an error to a script runner, so it counts too.
        let end = closed_at.unwrap_or(end);
        // Trailing space stops a line from opening or closing the block, and is nothing elsewhere.
        let lines =
            self.text[start..end].lines().map(|line| if line.starts_with("# ///") { line } else { line.trim_end() });
        let range = TextRange::new(TextSize::new(start as u32), TextSize::new(end as u32));
        self.internal_word(SCRIPT_METADATA, lines.collect::<Vec<_>>().join("\n"), range);
        end
    }

    /// The rest of the comment that holds an offset, if that is in a comment.
    fn comment_at(&self, offset: usize) -> Option<Comment> {
        let offset = TextSize::new(offset as u32);
        let token = self.tokens.partition_point(|token| token.end() <= offset);
        let found = self.tokens.get(token).filter(|token| token.kind().is_comment() && token.start() <= offset)?;
        Some(Comment { token, range: TextRange::new(offset, found.end()) })
    }

    /// Adds the comments that start before an offset.
    #[inline]
    pub fn comments_before(&mut self, limit: TextSize) {
        while let Some(comment) = self.comments.waiting.pop_if(|comment| comment.range.start() < limit) {
            self.comment_in_code(comment, limit);
        }
    }

    /// Adds the comments up to the end of the line on which a suite's last statement ends.
    #[inline]
    pub fn comments_to_line_end(&mut self, end: TextSize) {
        if !self.comments.waiting.is_empty() {
            let rest = &self.text.as_bytes()[end.to_usize()..];
            let length = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
            self.comments_before(end + TextSize::new(length as u32));
        }
        self.comments.after_erased = false;
    }

    fn comment_in_code(&mut self, comment: Comment, limit: TextSize) {
        let (before, after) = (&self.tokens[..comment.token], &self.tokens[comment.token + 1..]);
        let previous = before.last().map(Token::kind);
        let is_own_line = previous.is_none_or(|kind| kind.is_any_newline() || kind == TokenKind::Dedent);
        // Counting only up to the next comment fixes each one's place too, in linear time.
        let limit = self.comments.waiting.last().map_or(limit, |next| limit.min(next.range.start()));
        let opens_group = matches!(previous, Some(TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace));
        let distance = count_tokens(if opens_group { after_group(after) } else { after }, limit);
        let place = flag(is_own_line, OWN_LINE) | flag(self.comments.after_erased, AFTER_ERASED);
        self.comment(comment, place | distance << DISTANCE_SHIFT);
    }

    fn comment(&mut self, comment: Comment, place: u32) {
        let node = self.internal_word(COMMENT, without_spacing(directive(&self.text[comment.range])), comment.range);
        self.tree.set_bits(node, place | flag(self.tokens[comment.token].range() != comment.range, SECOND));
    }
}

/// The tokens after the bracket that closes an open one. A comment after an opening bracket is about
/// the whole group, and formatters move it to the end when they join the lines.
fn after_group(tokens: &[Token]) -> &[Token] {
    let mut depth = 1;
    let closer = tokens.iter().position(|token| {
        match token.kind() {
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace => depth += 1,
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace => depth -= 1,
            _ => {}
        }
        depth == 0
    });
    closer.map_or(&[], |closer| &tokens[closer + 1..])
}

/// Counts the tokens up to the end of a statement or of a function's parameters, leaving out the
/// punctuation that formatters add and remove. Adjacent strings count as one.
fn count_tokens(tokens: &[Token], limit: TextSize) -> u32 {
    use TokenKind::*;
    let kinds = tokens.iter().take_while(|token| token.start() < limit).map(Token::kind);
    let (mut count, mut after_string) = (0, false);
    for kind in kinds.take_while(|kind| !matches!(kind, Newline | Rarrow)).filter(|kind| !kind.is_trivia()) {
        let is_string = matches!(kind, String | FStringStart | FStringMiddle | FStringEnd);
        let is_punctuation = matches!(kind, Lpar | Rpar | Rsqb | Rbrace | Comma | Colon | Semi | Indent | Dedent);
        count += u32::from(!(is_punctuation || is_string && after_string));
        after_string = is_string;
    }
    count
}

/// A comment up to the next comment on its line.
fn directive(comment: &str) -> &str {
    let end = outside_quotes(comment).skip(1).find(|&(_, character, is_outside)| is_outside && character == '#');
    &comment[..end.map_or(comment.len(), |(at, _, _)| at)]
}

/// A directive with no `#`, and with space only inside quotes and between words.
fn without_spacing(directive: &str) -> String {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut out = String::with_capacity(directive.len());
    let mut after_space = false;
    for (_, character, is_outside) in outside_quotes(directive[1..].trim_end()) {
        let is_space = is_outside && character.is_whitespace();
        if !is_space {
            if after_space && is_word(character) && out.ends_with(is_word) {
                out.push(' ');
            }
            out.push(character);
        }
        after_space = is_space;
    }
    out
}

/// Each character with its offset, and whether it is outside quotes.
fn outside_quotes(text: &str) -> impl Iterator<Item = (usize, char, bool)> {
    let (mut quote, mut is_escaped) = (None, false);
    text.char_indices().map(move |(at, character)| {
        match quote {
            None if matches!(character, '"' | '\'') => quote = Some(character),
            Some(open) if open == character && !is_escaped => quote = None,
            _ => {}
        }
        is_escaped = character == '\\' && !is_escaped;
        (at, character, quote.is_none())
    })
}
