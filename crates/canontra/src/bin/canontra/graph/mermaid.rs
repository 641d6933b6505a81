//! Mermaid's flowcharts.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::drawing::{Drawing, Look};

pub fn write(drawing: &Drawing, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "flowchart {}", if drawing.is_upright() { "TD" } else { "LR" })?;
    let mut classes = BTreeMap::new();
    for (title, nodes) in drawing.runs() {
        if let Some(title) = &title {
            writeln!(out, "  subgraph g{} [\"{}\"]", nodes[0].id, escape(title))?;
        }
        for node in nodes {
            let ((title, rest), class) = (node.text(), format!("{:?}", node.kind));
            let label = title.iter().chain(&rest).map(|line| escape(line)).collect::<Vec<_>>().join("<br>");
            let (open, close) = if node.kind.look().is_round { ("([", "])") } else { ("[", "]") };
            // An empty label is a syntax error.
            writeln!(out, "  n{}{open}\"{label:1}\"{close}:::{class}", node.id)?;
            classes.insert(class, node.kind.look());
        }
        if title.is_some() {
            writeln!(out, "  end")?;
        }
    }
    for edge in &drawing.edges {
        let arrow = if edge.is_dashed() {
            "-.->"
        } else if edge.cycle {
            "==>"
        } else {
            "-->"
        };
        let label = if edge.label.is_empty() { String::new() } else { format!("|\"{}\"|", escape(&edge.text())) };
        writeln!(out, "  n{} {arrow}{label} n{}", edge.from, edge.to)?;
    }
    for (class, Look { fill, stroke, .. }) in classes {
        writeln!(out, "  classDef {class} fill:{fill},stroke:{stroke},color:#1c2430")?;
    }
    Ok(())
}

/// Mermaid reads HTML, Markdown, icons, maths and directives in a label, so all their signs become entities.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        // Markdown leaves an underscore inside a word alone.
        let is_inside_word =
            || text[..at].ends_with(char::is_alphanumeric) && text[at + 1..].starts_with(char::is_alphanumeric);
        let is_plain = match c {
            '_' => is_inside_word(),
            '-' | '+' | '=' => at > 0,
            '.' | ')' => text[..at].parse::<u32>().is_err(),
            ':' => text[at + 1..].starts_with(' '),
            _ => !c.is_ascii_punctuation() || "(,/?'".contains(c),
        };
        if is_plain { escaped.push(c) } else { escaped += &format!("#{};", u32::from(c)) }
    }
    escaped
}
