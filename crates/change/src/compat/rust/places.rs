//! Finds the line for a finding about a name that no symbol of its file declares.

use canontra_graph::{Export, Node};
use canontra_lang_rust::kinds::*;
use foldhash::HashMap;

use super::api::Api;
use crate::compat::Finding;

/// Moves those findings from the top of their files to the name's macro call, `pub use` or line in a manifest.
pub fn refine<'a>(findings: &mut [Finding], versions: [(&'a Api<'a>, &[Export]); 2]) {
    for (api, exports) in versions {
        let is_vague = |it: &&mut Finding| it.change.line <= 1 && it.change.is_old_line == api.side.is_old;
        let mut vague: HashMap<(String, String), Vec<&mut Finding>> = HashMap::default();
        for finding in findings.iter_mut().filter(is_vague) {
            vague.entry((finding.path.clone(), finding.change.symbol.clone())).or_default().push(finding);
        }
        if vague.is_empty() {
            continue;
        }
        for export in exports {
            let path = api.side.graph.sources.path(export.file);
            let Some(found) = vague.remove(&(path.to_owned(), export.name.clone())) else { continue };
            let line = if path.ends_with("Cargo.toml") { in_manifest(api, export) } else { in_module(api, export) };
            found.into_iter().for_each(|finding| finding.change.line = line.unwrap_or(1));
        }
    }
}

fn in_module<'a>(api: &'a Api<'a>, export: &Export) -> Option<u32> {
    let root = api.side.definition(Node::file(export.file))?;
    let declared = api.exported(export).into_iter().find(|item| item.symbol().file == export.file);
    let passed_on = || root.subtree().find(|part| part.kind() == REEXPORT && part.text() == export.name);
    declared.filter(|item| item.kind() != FILE).or_else(passed_on).map(|place| place.line())
}

/// The export is `features.name`, or `default.name`. An optional dependency is a feature with no entry.
fn in_manifest(api: &Api, export: &Export) -> Option<u32> {
    let (list, feature) = export.name.split_once('.')?;
    let wanted = if list == "default" { list } else { feature };
    let bytes = api.side.graph.sources.bytes(export.file)?;
    let text = String::from_utf8_lossy(&bytes);
    let table = text.lines().zip(1..).skip_while(|(line, _)| line.trim() != "[features]").skip(1);
    let mut entries = table.take_while(|(line, _)| !line.starts_with('['));
    let is_wanted = |line: &str| line.split_once('=').is_some_and(|(key, _)| key.trim().trim_matches('"') == wanted);
    entries.find(|(line, _)| is_wanted(line)).map(|(_, number)| number)
}
