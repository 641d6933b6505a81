//! The calls and imports of one file, seen alone.

use std::collections::BTreeSet;

use canontra::Item;
use canontra_identity::{Analysis, CallEdge};

use super::drawing::{Drawing, Node, NodeKind, times};
use crate::failure::Failure;
use crate::lookup::{self, Candidate};
use crate::output::TOP_LEVEL;

/// The edges of F_CG. A function that neither calls nor is called is still shown.
pub fn calls(analysis: &Analysis, path: &str, query: Option<&str>, drawing: &mut Drawing) -> Result<(), Failure> {
    let edges: Vec<CallEdge> = analysis.calls().collect();
    let joined: BTreeSet<&[u8]> = edges.iter().flat_map(|edge| [edge.caller, edge.callee]).collect();
    let symbols = analysis.symbols();
    let mut candidates = Vec::new();
    for symbol in &symbols {
        if matches!(symbol.kind, Item::Function | Item::Method) || joined.contains(symbol.name.as_bytes()) {
            let id = drawing.node(Node { line: Some(symbol.line), ..Node::new(NodeKind::Symbol, &symbol.name) });
            candidates.push(Candidate { path, name: &symbol.name, value: id });
        }
    }
    for CallEdge { caller, callee, count, .. } in edges {
        let caller = if caller.is_empty() { TOP_LEVEL.into() } else { String::from_utf8_lossy(caller) };
        let from = drawing.node(Node::new(NodeKind::Symbol, caller));
        let to = drawing.node(Node::new(NodeKind::External, String::from_utf8_lossy(callee)));
        drawing.edge(from, to, "call", times(count));
    }
    if let Some(query) = query {
        drawing.focus(&lookup::find(candidates, query, "function")?);
    }
    drawing.mark_cycles();
    Ok(())
}

/// With no tree round a file, all that it imports is external.
pub fn imports(analysis: &Analysis, path: &str, drawing: &mut Drawing) {
    let from = drawing.add(Node::new(NodeKind::Module, path));
    let imports = analysis.imports().into_iter();
    let modules: BTreeSet<&[u8]> =
        imports.map(|import| if import.module.is_empty() { import.name } else { import.module }).collect();
    for module in modules {
        let to = drawing.add(Node::new(NodeKind::External, String::from_utf8_lossy(module)));
        drawing.edge(from, to, "import", "");
    }
}
