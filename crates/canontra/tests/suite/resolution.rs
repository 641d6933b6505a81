//! Small trees, and what their imports and names resolve to. The cases are model-labelled.

use std::collections::BTreeMap;

use canontra_graph::{Graph, Node};
use canontra_repo::{Repo, Version};
use serde::Deserialize;

use crate::support::{Folder, cases};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    files: BTreeMap<String, String>,
    /// By file: all that it imports. A Go package is named by its folder.
    #[serde(default)]
    imports: BTreeMap<String, Vec<String>>,
    /// By `path:Symbol`, or by path for a file's own code: all that it uses directly.
    #[serde(default)]
    uses: BTreeMap<String, Vec<String>>,
    /// The source files that count by their bytes.
    #[serde(default)]
    data: Vec<String>,
}

#[test]
fn imports_and_names_resolve() {
    let cases: Vec<Case> = cases("resolution", "");
    let faults: Vec<String> = cases.iter().flat_map(faults).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn faults(case: &Case) -> Vec<String> {
    assert!(case.imports.len() + case.uses.len() + case.data.len() > 0, "{} asserts nothing", case.name);
    let folder = Folder::with(&case.files);
    let repo = Repo::open(folder.path()).unwrap();
    let snapshot = repo.read(repo.list(&Version::WorkTree, None).unwrap(), &|_, _| {}).unwrap();
    snapshot.with_graph(|graph| {
        let mut faults = Vec::new();
        let mut check = |what: String, mut found: Vec<String>, wanted: &[String]| {
            let mut wanted = wanted.to_vec();
            wanted.sort();
            found.sort();
            found.dedup();
            faults.extend((found != wanted).then(|| format!("{}: {what} {found:?}, not {wanted:?}", case.name)));
        };
        for (path, wanted) in &case.imports {
            let loads = graph.loads(graph.sources.find(path).expect(path));
            check(format!("{path} imports"), loads.iter().map(|&file| graph.unit(file).1.to_owned()).collect(), wanted);
        }
        for (label, wanted) in &case.uses {
            let used = nodes(graph, label).into_iter().flat_map(|node| graph.uses(node));
            check(format!("{label} uses"), used.map(|node| graph.label(node)).collect(), wanted);
        }
        let data =
            snapshot.files.iter().zip(snapshot.data_files(graph)).filter(|(file, is)| *is && file.dialect().is_some());
        check(
            "data is".to_owned(),
            data.map(|(file, _)| String::from_utf8_lossy(file.path()).into()).collect(),
            &case.data,
        );
        faults
    })
}

fn nodes(graph: &Graph, label: &str) -> Vec<Node> {
    let found: Vec<Node> = graph.nodes().filter(|&node| graph.label(node) == label).collect();
    assert!(!found.is_empty(), "no symbol is {label}");
    found
}
