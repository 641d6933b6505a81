//! Finds code blocks in documentation, which `cargo test` runs. It errs toward finding one.

/// Reads Markdown a line at a time.
pub struct CodeFinder {
    fenced: bool,
    /// The last line was text, which an indented line only continues.
    in_paragraph: bool,
    /// The indentation that all lines share and rustdoc removes.
    margin: usize,
    /// The deepest indentation of a line that could start a block.
    deepest: usize,
}

impl Default for CodeFinder {
    fn default() -> Self {
        CodeFinder { fenced: false, in_paragraph: false, margin: usize::MAX, deepest: 0 }
    }
}

impl CodeFinder {
    pub fn found(&self) -> bool {
        self.fenced || self.deepest.saturating_sub(self.margin) >= 4
    }

    pub fn read_comment(&mut self, comment: &str) {
        let text = &comment.as_bytes()[3..];
        if comment.starts_with("//") {
            self.margin = self.margin.min(1);
            return self.read_line(text);
        }
        let lines = text.strip_suffix(b"*/").unwrap_or(text).split(|&byte| byte == b'\n');
        let starred = lines.clone().skip(1).all(|line| matches!(line.trim_ascii_start(), [] | [b'*', ..]));
        for line in lines {
            self.read_line(line.trim_ascii_start().strip_prefix(b"*").filter(|_| starred).unwrap_or(line));
        }
    }

    /// Reads the value of `#[doc = "…"]`.
    pub fn read_attribute(&mut self, text: &[u8]) {
        self.margin = 0;
        text.split(|&byte| byte == b'\n').for_each(|line| self.read_line(line));
    }

    fn read_line(&mut self, line: &[u8]) {
        let text = line.trim_ascii_start();
        let Some(&first) = text.first() else {
            self.in_paragraph = false;
            return;
        };
        let indentation = width(&line[..line.len() - text.len()]);
        self.margin = self.margin.min(indentation);
        if !self.in_paragraph {
            self.deepest = self.deepest.max(indentation);
        }
        // A block can also start after the marks of a quotation, a list or a footnote.
        let marks = text.iter().take_while(|byte| b" \t>-+*.)0123456789".contains(byte)).count();
        let (marks, words) = text.split_at(marks);
        let is_fence = |text: &[u8]| text.starts_with(b"```") || text.starts_with(b"~~~");
        self.fenced |= is_fence(words) || marks.contains(&b'\t') || marks.windows(4).any(|gap| gap == b"    ");
        self.fenced |= first == b'[' && (0..text.len()).any(|at| is_fence(&text[at..]));
        let is_link_target = first == b'[' && text.windows(2).any(|pair| pair == b"]:");
        self.in_paragraph = !is_link_target && !matches!(words.first(), None | Some(b'#' | b'<' | b'=' | b'_' | b'|'));
    }
}

fn width(indentation: &[u8]) -> usize {
    indentation.iter().map(|&byte| if byte == b'\t' { 5 } else { 1 }).sum()
}

/// Appends a kept comment. Unless a macro reads it, that is without what rustfmt rewrites: the space at
/// the end of a line and the margin of a block comment.
pub fn append(comment: &str, exact: bool, out: &mut Vec<u8>) {
    if exact {
        return out.extend_from_slice(comment.as_bytes());
    }
    if comment.starts_with("//") {
        // After an odd number of quotes, the space may be part of a string.
        let trimmed = comment.trim_ascii_end();
        let in_string = trimmed.len() < comment.len() && comment.matches('"').count() % 2 == 1;
        return out.extend_from_slice(if in_string { comment } else { trimmed }.as_bytes());
    }
    let indentation = |line: &str| line.len() - line.trim_ascii_start().len();
    let (first, rest) = comment.split_once('\n').unwrap_or((comment, ""));
    let lines = rest.lines().map(str::trim_ascii_end);
    let margin = lines.clone().filter(|line| !line.is_empty()).map(indentation).min().unwrap_or(0);
    out.extend_from_slice(first.trim_ascii_end().as_bytes());
    for line in lines {
        out.push(b'\n');
        out.extend_from_slice(line.get(margin..).unwrap_or_default().as_bytes());
    }
}
