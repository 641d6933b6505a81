//! How much code `@ts-ignore` and `@ts-expect-error` govern. That is one line, so it depends on the layout.

use canontra_graph::FileId;
use canontra_ir::{Node, Span};
use canontra_repo::{Result, Snapshot};
use foldhash::HashMap;

use crate::parsed::Parsed;

/// For each line that a file suppresses errors on, how many nodes start or end there. Sorted, as declarations
/// may change places.
pub(crate) fn extents(snapshot: &Snapshot, file: FileId) -> Result<Vec<usize>> {
    let is_checked = |language| matches!(language, "javascript" | "typescript");
    let dialect = snapshot.files[file as usize].dialect().filter(|dialect| is_checked(dialect.language()));
    let Some(dialect) = dialect else { return Ok(Vec::new()) };
    let bytes = snapshot.bytes(file)?.filter(|bytes| has_tag(&String::from_utf8_lossy(bytes)));
    let Some(parsed) = bytes.and_then(|bytes| Parsed::new(&bytes, dialect)) else { return Ok(Vec::new()) };
    let tree = parsed.tree();
    let mut counts: HashMap<u32, usize> = governed_lines(&parsed).map(|line| (line, 0)).collect();
    for Span { start, end } in tree.subtree(Node::ROOT).skip(1).map(|node| tree.span(node)) {
        for line in [start, end].map(|offset| tree.line(offset)) {
            counts.entry(line).and_modify(|count| *count += 1);
        }
    }
    let mut extents: Vec<usize> = counts.into_values().collect();
    extents.sort_unstable();
    Ok(extents)
}

fn has_tag(text: &str) -> bool {
    text.contains("@ts-ignore") || text.contains("@ts-expect-error")
}

/// After each tag, the next line that is neither blank nor a `//` comment.
fn governed_lines(file: &Parsed) -> impl Iterator<Item = u32> {
    let mut is_due = false;
    (1..).zip(file.text.lines().map(str::trim_start)).filter_map(move |(number, line)| {
        let is_governed = is_due && !line.is_empty() && !line.starts_with("//");
        is_due = (is_due && !is_governed) || has_tag(line);
        is_governed.then_some(number)
    })
}
