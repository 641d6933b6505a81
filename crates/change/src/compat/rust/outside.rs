//! The names of types and traits from other crates.

use canontra_graph::Node;

use crate::compat::side::Definition;

/// Names that several modules of the standard library use.
const AMBIGUOUS: [&str; 12] = [
    "Error", "Result", "Write", "Iter", "IterMut", "IntoIter", "Entry", "Drain", "Ordering", "Keys", "Values", "Bytes",
];

/// A path with its first name replaced by what the file imports under that name.
pub fn imported_path(place: Definition, path: &str) -> String {
    let Node { file, symbol } = place.symbol();
    let links = place.side.graph.sources.links(file);
    let (first, rest) = path.split_at(path.find(':').unwrap_or(path.len()));
    let namesakes = links.imports.iter().filter(|import| import.name.is_some() && links.word(import.alias) == first);
    let nearest = namesakes.min_by_key(|import| import.symbol != links.module_of(symbol));
    match nearest
        .filter(|_| !first.is_empty())
        .map(|import| (links.word(import.module), import.name.map_or("", |name| links.word(name))))
    {
        Some((module, "")) => format!("{module}{rest}"),
        Some((module, name)) => format!("{module}::{name}{rest}"),
        None => path.to_owned(),
    }
}

/// What something outside the tree goes by. Its modules are left out, as a crate may offer it through several.
pub fn outside_name(path: &str) -> String {
    let names: Vec<&str> = path.trim_start_matches(':').split("::").collect();
    match names[..] {
        ["std" | "core" | "alloc", .., module, name] if AMBIGUOUS.contains(&name) && module != "result" => {
            format!("{module}::{name}")
        }
        ["std" | "core" | "alloc" | "crate" | "self" | "super", .., name] => name.to_owned(),
        // By custom, a crate re-exports its `_core` crate.
        [library, .., name] => format!("{}::{name}", library.trim_end_matches("_core")),
        _ => path.to_owned(),
    }
}
