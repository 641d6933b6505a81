//! `go test`.

use std::collections::BTreeMap;

use canontra_graph::layout::is_test_file;
use canontra_graph::links::HintKind;
use canontra_graph::{FileId, split};

use super::{Found, FoundCheck, FoundTest, Runner, Suite, is_test, relative, strings};
use crate::Command;
use crate::projects::nearest_with;
use crate::roles::Family;
use crate::tree::{Tree, or_dot};
use crate::vertex::Vertex;

pub(super) fn find(tree: &Tree, found: &mut Found) {
    let sources = tree.sources;
    let mut packages: BTreeMap<&str, Vec<FileId>> = BTreeMap::new();
    // The go command leaves these out.
    let is_hidden =
        |path: &str| path.split('/').any(|part| part.starts_with(['_', '.']) || ["testdata", "vendor"].contains(&part));
    for file in tree.files_of(Family::Go).filter(|&file| !is_hidden(sources.path(file))) {
        packages.entry(sources.folder(file)).or_default().push(file);
    }
    for (folder, files) in packages {
        let module = nearest_with(sources, files[0], Family::Go.manifests());
        let package =
            format!("./{}", relative(module, folder).trim_start_matches("./")).trim_end_matches('/').to_owned();
        let suite = Suite::new(module, Runner::Go, &["go", "test"]);
        // One program holds all of a folder's tests.
        let together: Vec<FileId> = files.iter().copied().filter(|&file| is_test_file(sources.path(file))).collect();
        let compiled = together.iter().map(|&other| Vertex::TestCode(other)).chain([Vertex::Clashes(files[0], true)]);
        let compiled = found.group(folder, compiled.collect());
        for &file in files.iter().filter(|&&file| is_test(tree, file, || together.contains(&file))) {
            let edges = vec![Vertex::Whole(file), compiled];
            found.tests.push(FoundTest { file, suite: suite.clone(), arguments: vec![vec![package.clone()]], edges });
        }
        // `go test` fails on a folder whose files are all for other platforms, and `go list` with `...` does not.
        let may_be_left_out =
            |&file: &FileId| tree.has_hint(file, HintKind::Constrained) || split(sources.path(file)).1.contains('_');
        let argv = match files.iter().all(may_be_left_out) {
            true => strings(&["go", "list", "-export", "-test", &format!("{package}/...")]),
            false => strings(&["go", "test", "-run=^$", &package]),
        };
        let command = Command { cwd: suite.cwd.clone(), argv };
        found.checks.push(FoundCheck { folder: or_dot(folder).to_owned(), command, files, edges: Vec::new() });
    }
}
