//! What resolution found in a tree, as text.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use canontra_engine::STACK_BYTES;
use canontra_graph::{FileId, Graph};
use canontra_repo::{Repo, Version};

use crate::Result;

pub fn show(root: &Path, describe: fn(&Graph) -> String) -> Result {
    rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global()?;
    let repo = Repo::open(root)?;
    let snapshot = repo.read(repo.list(&Version::WorkTree, None)?, &|_, _| {})?;
    Ok(std::io::stdout().write_all(snapshot.with_graph(describe).as_bytes())?)
}

pub fn uses(graph: &Graph) -> String {
    let imports = edges(graph).into_iter().map(|(path, units)| format!("{path} imports {}\n", units.join(", ")));
    let uses = graph.nodes().map(|node| {
        let used: Vec<String> = graph.uses(node).into_iter().map(|used| graph.label(used)).collect();
        format!("{} uses {}\n", graph.label(node), used.join(", "))
    });
    imports.chain(uses).collect()
}

pub fn imports(graph: &Graph) -> String {
    format!("{}\n", serde_json::json!(edges(graph)))
}

pub fn crates(graph: &Graph) -> String {
    let mut crates: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for file in graph.sources.ids() {
        for &root in graph.roots(file) {
            let files = std::iter::once(&file).chain(graph.embeds(file));
            crates.entry(graph.sources.path(root)).or_default().extend(files.map(|&file| graph.sources.path(file)));
        }
    }
    format!("{}\n", serde_json::json!(crates))
}

fn edges<'a>(graph: &Graph<'a>) -> BTreeMap<&'a str, Vec<&'a str>> {
    let units = |file: FileId| graph.loads(file).iter().map(|&loaded| graph.unit(loaded).1).collect();
    let parsed = graph.sources.ids().filter(|&file| graph.sources.is_parsed(file));
    parsed.map(|file| (graph.sources.path(file), units(file))).collect()
}
