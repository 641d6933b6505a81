//! The text of documentation: whether it has a code block, which `cargo test` runs, and the form in which it is
//! then kept.

/// Reads Markdown a line at a time, and errs toward finding a code block.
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
        let (indentation, text) = split_indentation(line);
        let Some(&first) = text.first() else {
            self.in_paragraph = false;
            return;
        };

        let indentation = width(indentation);
        self.margin = self.margin.min(indentation);
        if !self.in_paragraph {
            // A tab reaches the fourth column even where the margin takes the first.
            self.deepest = self.deepest.max(indentation + usize::from(line.starts_with(b"\t") && self.margin < 4));
        }
        // A block can also start after the marks of a quotation, a list or a footnote.
        let marks = text.iter().take_while(|byte| b" \t>-+*.)0123456789".contains(byte)).count();
        let (marks, words) = text.split_at(marks);

        self.fenced |= is_fence(words) || marks.contains(&b'\t') || marks.windows(4).any(|gap| gap == b"    ");
        self.fenced |= first == b'[' && (0..text.len()).any(|at| is_fence(&text[at..]));
        let is_link_target = first == b'[' && text.windows(2).any(|pair| pair == b"]:");
        self.in_paragraph = !is_link_target && !matches!(words.first(), None | Some(b'#' | b'<' | b'=' | b'_' | b'|'));
    }
}

fn is_fence(text: &[u8]) -> bool {
    text.starts_with(b"```") || text.starts_with(b"~~~")
}

fn split_indentation(line: &[u8]) -> (&[u8], &[u8]) {
    line.split_at(line.len() - line.trim_ascii_start().len())
}

fn width(indentation: &[u8]) -> usize {
    indentation.iter().map(|&byte| if byte == b'\t' { 4 } else { 1 }).sum()
}

/// Undoes what rustfmt does to the lines of a kept comment, except where they may be inside a string.
#[derive(Default)]
pub struct Tidier {
    /// The string that the last line left open.
    string: Option<Quotes>,
}

#[derive(Clone, Copy)]
enum Quotes {
    Plain,
    Raw { hashes: usize },
}

impl Tidier {
    /// The comment without the space at the ends of its lines. A block comment also loses its margin, and
    /// is indented with spaces.
    pub fn tidy<'a>(&mut self, comment: &'a str, buffer: &'a mut Vec<u8>) -> &'a [u8] {
        let comment = comment.as_bytes();
        if comment.starts_with(b"//") {
            return self.trim_end(comment);
        }
        let lines = comment.split(|&byte| byte == b'\n');
        let filled = lines.clone().skip(1).map(split_indentation).filter(|(_, text)| !text.is_empty());
        let margin = filled.map(|(indentation, _)| width(indentation)).min().unwrap_or(0);
        buffer.clear();
        for line in lines {
            let (indentation, text) = split_indentation(line);
            if self.string.is_some() {
                buffer.extend_from_slice(indentation);
            } else if !text.is_empty() {
                buffer.resize(buffer.len() + width(indentation).saturating_sub(margin), b' ');
            }
            buffer.extend_from_slice(self.trim_end(text));
            buffer.push(b'\n');
        }
        buffer
    }

    fn trim_end<'a>(&mut self, line: &'a [u8]) -> &'a [u8] {
        self.follow_strings(line);
        if self.string.is_some() { line } else { line.trim_ascii_end() }
    }

    fn follow_strings(&mut self, line: &[u8]) {
        // A stray quote in prose opens nothing in the code after it.
        let marks = line.iter().take_while(|byte| b"/!* \t".contains(byte)).count();
        if is_fence(&line[marks..]) {
            self.string = None;
        }
        for at in memchr::memchr_iter(b'"', line) {
            let (before, after) = (&line[..at], &line[at + 1..]);
            let run_before = |byte: u8| before.iter().rev().take_while(|&&other| other == byte).count();
            self.string = match self.string {
                None if before.ends_with(b"\\") || (before.ends_with(b"'") && after.starts_with(b"'")) => None,
                None if before[..at - run_before(b'#')].ends_with(b"r") => {
                    Some(Quotes::Raw { hashes: run_before(b'#') })
                }
                None => Some(Quotes::Plain),
                Some(Quotes::Plain) if run_before(b'\\') % 2 == 0 => None,
                Some(Quotes::Raw { hashes }) if after.iter().take_while(|&&byte| byte == b'#').count() >= hashes => {
                    None
                }
                open => open,
            };
        }
    }
}
