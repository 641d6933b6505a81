//! The names of types and traits from other crates.

use canontra_graph::{FileId, Graph, Node};

use super::api::Api;
use crate::compat::side::Definition;

/// Imports in the root are followed this far, which also ends a cycle.
const MOST_HOPS: usize = 4;

/// Names that several modules of the standard library use.
const AMBIGUOUS: [&str; 13] = [
    "Error", "Result", "Write", "Iter", "IterMut", "IntoIter", "Entry", "Drain", "Ordering", "Keys", "Values", "Bytes",
    "Weak",
];

/// The types of C that are the same on every target.
fn c_type(name: &str) -> Option<&'static str> {
    Some(match name {
        "c_schar" => "i8",
        "c_uchar" => "u8",
        "c_short" => "i16",
        "c_ushort" => "u16",
        "c_longlong" => "i64",
        "c_ulonglong" => "u64",
        "c_float" => "f32",
        "size_t" | "uintptr_t" => "usize",
        "ssize_t" | "intptr_t" | "ptrdiff_t" => "isize",
        _ => return None,
    })
}

/// A path with its first name replaced by what its file imports under that name, and then by what the crate's root does.
pub fn imported_path(api: &Api, place: Definition, path: &str) -> String {
    let (graph, (first, rest)) = (place.side.graph, split_first(path));
    let in_expansion = api.read_input(place.symbol()).and_then(|input| input.imports.get(first));
    let start =
        in_expansion.map_or_else(|| imported_in(graph, place.symbol(), path), |origin| format!("{origin}{rest}"));
    let through_root = |path: &String| {
        let (rest, &root) = path.strip_prefix("crate::").zip(graph.roots(place.symbol().file).first())?;
        Some(imported_in(graph, Node::file(root), rest))
            .filter(|imported| imported != rest || rest.contains(':') && is_crate(graph, root, rest))
    };
    let steps = std::iter::successors(Some(start), through_root);
    steps.take(MOST_HOPS).last().unwrap_or_default()
}

/// Whether a file imports the first name of a path as it stands, as `pub use http;` does.
fn is_crate(graph: &Graph, file: FileId, path: &str) -> bool {
    graph.outside_imports(file).any(|module| path.split(':').next() == Some(module.trim_start_matches(':')))
}

fn split_first(path: &str) -> (&str, &str) {
    path.split_at(path.find(':').unwrap_or(path.len()))
}

fn imported_in(graph: &Graph, Node { file, symbol }: Node, path: &str) -> String {
    let links = graph.sources.links(file);
    let (first, rest) = split_first(path);
    let namesakes = links.imports.iter().filter(|import| import.name.is_some() && links.word(import.alias) == first);
    let nearest = namesakes.min_by_key(|import| import.symbol != links.module_of(symbol));
    match nearest
        .filter(|_| !first.is_empty())
        .map(|import| (links.word(import.module), import.name.map_or("", |name| links.word(name))))
    {
        Some((module, "")) => format!("{module}{rest}"),
        Some((module, name)) => format!("{module}::{name}{rest}"),
        None => {
            let globs = links.imports.iter().filter(|it| {
                it.symbol == links.module_of(symbol) && it.name.is_some_and(|name| links.word(name) == "*")
            });
            let origin = globs.map(|glob| links.word(glob.module)).find(|module| gives_ambiguous(module, first));
            origin.map_or_else(|| path.to_owned(), |module| format!("{module}::{path}"))
        }
    }
}

/// Whether a glob of the standard library gives a name that others of its modules have too.
fn gives_ambiguous(module: &str, name: &str) -> bool {
    matches!(
        (module, name),
        ("std::io" | "std::fmt" | "core::fmt", "Write" | "Error" | "Result") | ("std::io::prelude", "Write")
    )
}

/// The modules on a path into a crate other than the standard ones, less a prelude.
pub fn modules(path: &str) -> Vec<String> {
    let names: Vec<&str> = path.trim_start_matches(':').split("::").collect();
    match &names[..] {
        ["std" | "core" | "alloc" | "crate" | "self" | "super", ..] => Vec::new(),
        [_, modules @ .., _] if !modules.contains(&"prelude") => modules.iter().map(|&it| it.to_owned()).collect(),
        _ => Vec::new(),
    }
}

/// What something outside the tree goes by. Its modules are left out, as a crate may offer it through several.
pub fn outside_name(path: &str) -> String {
    let names: Vec<&str> = path.trim_start_matches(':').split("::").collect();
    match names[..] {
        ["std", "io", "prelude", "Write"] => "io::Write".to_owned(),
        ["std" | "core" | "libc" | "crate" | "self" | "super", .., name] | [name] if let Some(fixed) = c_type(name) => {
            fixed.to_owned()
        }
        ["libc", name] if name.starts_with("c_") => name.to_owned(),
        ["std" | "core" | "alloc", .., module, name] if AMBIGUOUS.contains(&name) && module != "result" => {
            format!("{module}::{name}")
        }
        ["std" | "core" | "alloc" | "crate" | "self" | "super", .., name] => name.to_owned(),
        // By custom, a crate and its `_util` crate re-export its `_core` crate, in their top modules.
        [library, name] | [library, _, name] if let Some(main) = library.strip_suffix("_util") => {
            format!("{main}::{name}")
        }
        [library, .., name] => format!("{}::{name}", library.trim_end_matches("_core")),
        _ => path.to_owned(),
    }
}
