//! A source file with its tree, for the few files that a diff must look into.

use canontra_engine::{Dialect, Fingerprinter};
use canontra_identity::Analysis;
use canontra_ir::{Node, Span, Tree};

/// A file's tree, and the text that its spans are offsets into.
#[derive(Debug)]
pub(crate) struct Parsed {
    pub analysis: Analysis,
    pub text: String,
}

impl Parsed {
    /// `None` if it does not parse.
    pub fn new(bytes: &[u8], dialect: Dialect) -> Option<Parsed> {
        let mut fingerprinter = Fingerprinter::new();
        fingerprinter.analyze(bytes, dialect).ok()?;
        Parsed::of(fingerprinter, bytes, dialect)
    }

    /// From the fingerprinter that has just analysed the bytes.
    pub fn of(fingerprinter: Fingerprinter, bytes: &[u8], dialect: Dialect) -> Option<Parsed> {
        Some(Parsed { analysis: fingerprinter.into_analysis(), text: dialect.decode(bytes).ok()?.into_owned() })
    }

    pub fn tree(&self) -> &Tree {
        self.analysis.tree()
    }

    /// A node's text, such as its name.
    pub fn word(&self, node: Node) -> &str {
        str::from_utf8(self.tree().bytes(node)).unwrap_or_default()
    }

    /// The line that a node starts on.
    pub fn line(&self, node: Node) -> u32 {
        self.tree().line(self.tree().span(node).start)
    }

    pub fn slice(&self, Span { start, end }: Span) -> &str {
        self.text.get(start as usize..end as usize).unwrap_or_default()
    }

    /// A node's source for a message: on one line, not too long, in backticks.
    pub fn quote(&self, node: Node) -> String {
        const MOST: usize = 70;
        let words: Vec<&str> = self.slice(self.tree().span(node)).split_whitespace().take(MOST).collect();
        let source = words.join(" ").replace('`', "'");
        format!("`{source:.MOST$}{}`", if source.chars().count() > MOST { "…" } else { "" })
    }
}
