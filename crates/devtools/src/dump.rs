//! What the passes found in a file, as text.

use std::fmt::Write as _;
use std::io::Write;
use std::path::PathBuf;

use canontra_engine::{Analyzed, Dialect, Fingerprinter};
use canontra_identity::{CallEdge, Import};
use canontra_ir::Node;
use canontra_ir::source::{LoneCr, decode};
use serde_json::json;

use crate::Result;

/// `#3` marks a name of binding 3, and `local` one that is hashed by index.
pub fn tree(file: Analyzed, _: &[u8]) -> String {
    let bindings = file.analysis().bindings();
    file.analysis().tree().dump(|node| match bindings.of(node) {
        Some(id) => format!(" #{}{}", id.index(), if bindings[id].renamed { " local" } else { "" }),
        None => String::new(),
    })
}

pub fn flow(file: Analyzed, source: &[u8]) -> String {
    let text = decode(source, LoneCr::Stays).unwrap_or_default();
    let mut out = String::new();
    file.analysis().each_function(|function| out += &function.dump(&text));
    out
}

pub fn api(file: Analyzed, _: &[u8]) -> String {
    let mut out = String::new();
    for symbol in file.symbols() {
        let visibility = if symbol.public { "public" } else { "private" };
        let _ = writeln!(out, "{visibility} {} {}, line {}", symbol.kind.name(), symbol.name, symbol.line);
    }
    for Import { module, name, alias } in file.analysis().imports() {
        let [module, name, alias] = [module, name, alias].map(String::from_utf8_lossy);
        let _ = writeln!(out, "import {module:?} name {name:?} as {alias:?}");
    }
    for CallEdge { caller, callee, count, recursive } in file.analysis().calls() {
        let [caller, callee] = [caller, callee].map(String::from_utf8_lossy);
        let _ = writeln!(out, "call {caller:?} → {callee} ×{count}{}", if recursive { ", recursive" } else { "" });
    }
    out
}

/// Offsets are into the decoded text. A name that the file does not declare has a null binding.
pub fn bindings(files: &[(PathBuf, Dialect)]) -> Result {
    let mut fingerprinter = Fingerprinter::new();
    let mut out = std::io::stdout().lock();
    for (path, dialect) in files {
        let document = match fingerprinter.analyze(std::fs::read(path)?, *dialect) {
            Ok(file) => json!({"path": path, "names": names(file)}),
            Err(error) => json!({"path": path, "error": error.to_string()}),
        };
        out.write_all(format!("{document}\n").as_bytes())?;
    }
    Ok(())
}

fn names(file: Analyzed) -> Vec<serde_json::Value> {
    let (tree, bindings) = (file.analysis().tree(), file.analysis().bindings());
    let describe = |node: Node| {
        let name = tree.role(node).name?;
        let binding = bindings.of(node).map(|id| {
            let binding = &bindings[id];
            json!({
                "id": id.index(),
                "offset": tree.span(binding.declaration).start,
                "class": format!("{:?}", binding.class),
                "scope": format!("{:?}", binding.scope_kind),
                "scope_offset": tree.span(binding.scope).start,
                "scope_end": tree.span(binding.scope).end,
                "renamed": binding.renamed,
            })
        });
        Some(json!({
            "name": String::from_utf8_lossy(tree.bytes(node)),
            "kind": tree.kind_name(node),
            "offset": tree.span(node).start,
            "end": tree.span(node).end,
            "declares": name.binds.is_some(),
            "binding": binding,
        }))
    };
    tree.subtree(Node::ROOT).filter_map(describe).collect()
}
