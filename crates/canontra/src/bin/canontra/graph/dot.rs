//! Graphviz's DOT.

use std::io::{self, Write};

use super::drawing::{Drawing, Look};

pub fn write(drawing: &Drawing, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "digraph {{")?;
    writeln!(out, "  graph [rankdir={}, fontname=monospace];", if drawing.is_upright() { "TB" } else { "LR" })?;
    writeln!(out, "  node [shape=box, fontname=monospace, fontsize=11];\n  edge [fontname=monospace, fontsize=10];")?;
    for (title, nodes) in drawing.runs() {
        if let Some(title) = &title {
            writeln!(out, "  subgraph cluster_{} {{\n  label=\"{}\"; color=\"#d5dae1\";", nodes[0].id, escape(title))?;
        }
        for node in nodes {
            let (Look { fill, stroke, is_round }, (title, rest)) = (node.kind.look(), node.text());
            let mut label =
                title.map(|title| escape(&title) + if rest.is_empty() { "" } else { "\\n" }).unwrap_or_default();
            label.extend(rest.iter().map(|line| escape(line) + "\\l"));
            let style = if is_round { "filled,rounded" } else { "filled" };
            writeln!(
                out,
                r#"  n{} [label="{label}", style="{style}", fillcolor="{fill}", color="{stroke}"];"#,
                node.id
            )?;
        }
        if title.is_some() {
            writeln!(out, "  }}")?;
        }
    }
    for edge in &drawing.edges {
        let label = if edge.label.is_empty() { String::new() } else { format!(", label=\"{}\"", escape(&edge.text())) };
        let style = if edge.is_dashed() { ", style=dashed" } else { "" };
        writeln!(out, "  n{} -> n{} [color=\"{}\"{label}{style}];", edge.from, edge.to, edge.colour())?;
    }
    writeln!(out, "}}")
}

/// Graphviz reads `\N` and the like in a label, and HTML's entities too.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
