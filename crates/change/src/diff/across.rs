//! What a change means to the rest of its tree, which is read only if a signature changed or a file may be embedded.

use canontra_engine::Dialect;
use canontra_graph::{Clients, Graph, split};
use canontra_repo::{File, Pair, Progress, Result};
use foldhash::{HashMap, HashSet};

use super::{Scope, count_by_bytes};
use crate::compat::{self, Differences, Finding, Spellings, is_python};
use crate::symbols::View;
use crate::{FileDiff, Level, Status};

/// Manifests that say what a package offers, or where its modules are.
const MANIFESTS: [&str; 6] = ["package.json", "tsconfig.json", "Cargo.toml", "build.rs", "pyproject.toml", "go.mod"];

/// A change to more files than this is likely to reach much of its tree.
const FEW_FILES: usize = 64;

/// Adds the changes to the API, and counts embedded files by their bytes.
pub(super) fn check(
    pair: &mut Pair,
    scope: Scope,
    progress: Progress,
    files: &mut Vec<FileDiff>,
    views: &[[Option<View>; 2]],
    touches_api: bool,
) -> Result<()> {
    let (may_change_api, may_be_embedded) = (touches_api || files.iter().any(is_manifest), may_embed(pair, files));
    if !may_change_api && !may_be_embedded {
        return Ok(());
    }
    let (repo, clients) = match scope {
        Scope::Trees(repo) => (repo, Clients::OfTree),
        Scope::Files => (None, Clients::OfFile),
    };
    if clients == Clients::OfTree && !may_be_embedded && is_small_and_python(files) {
        let spellings = pair.remembered_of_old("spellings", repo, progress, Spellings::of)?;
        let differences = Differences { files, views };
        let findings = pair.with_sources(repo, |versions| compat::check_by_name(versions, &spellings, differences))?;
        if let Some(findings) = findings {
            add_findings(files, findings);
            return Ok(());
        }
    }
    pair.complete(repo, progress)?;
    let findings = pair.with_graphs(repo, |old, new| {
        // A local may be the JSX factory under its old name alone.
        [old, new].into_iter().for_each(|graph| count_embedded(files, graph));
        if may_change_api { compat::check([old, new], Differences { files, views }, clients) } else { Vec::new() }
    });
    add_findings(files, findings);
    Ok(())
}

fn is_manifest(file: &FileDiff) -> bool {
    MANIFESTS.contains(&split(&file.path).1)
}

/// Whether few files differ, and only Python's API can.
fn is_small_and_python(files: &[FileDiff]) -> bool {
    let is_plain = |path: &str| is_python(path) || Dialect::for_name(path.as_bytes()).is_none();
    files.len() <= FEW_FILES && files.iter().all(|file| !is_manifest(file) && file.paths().all(is_plain))
}

fn count_embedded(files: &mut [FileDiff], graph: &Graph) {
    let sources = graph.sources;
    let embedded: HashSet<&str> =
        sources.ids().flat_map(|file| graph.embeds(file)).map(|&file| sources.path(file)).collect();
    for file in files.iter_mut().filter(|file| file.level == Level::Cosmetic && embedded.contains(&*file.path)) {
        count_by_bytes(file, "another file embeds it, or gives meaning to its spelling".to_owned());
    }
}

/// Whether a cosmetic file may be taken in by its bytes. Go and Rust can compile any file in, and so can the
/// bundler of a JavaScript package.
fn may_embed(pair: &Pair, files: &[FileDiff]) -> bool {
    let is_in = |path: &[u8], languages: [&str; 2]| {
        Dialect::for_name(path).is_some_and(|it| languages.contains(&it.language()))
    };
    let mut cosmetic = files.iter().filter(|file| file.level == Level::Cosmetic).peekable();
    let mut paths = pair.unread_paths().chain(pair.new.files.iter().map(File::path));
    cosmetic.peek().is_some()
        && (cosmetic.any(|file| is_in(file.path.as_bytes(), ["javascript", "typescript"]))
            || paths.any(|path| path.ends_with(b"package.json") || is_in(path, ["go", "rust"])))
}

fn add_findings(files: &mut Vec<FileDiff>, findings: Vec<Finding>) {
    let paths =
        files.iter().enumerate().flat_map(|(place, file)| file.paths().map(move |path| (path.to_owned(), place)));
    let mut places: HashMap<String, usize> = paths.collect();
    for Finding { path, change } in findings {
        let place = *places.entry(path).or_insert_with_key(|path| {
            let (path, status, level) = (path.clone(), Status::Unchanged, Level::None);
            files.push(FileDiff {
                path,
                old_path: None,
                status,
                level,
                tiers: Vec::new(),
                note: None,
                line_count: None,
                changes: Vec::new(),
            });
            files.len() - 1
        });
        files[place].changes.push(change);
    }
}
