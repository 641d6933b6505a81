//! Tells apart Python modules with one dotted name, such as `app.models` in each service of a repository.

use canontra_graph::{Export, Sources};
use foldhash::{HashMap, HashSet};

/// Gives each such module that both versions have its path for a name. One that has moved keeps the dotted name.
pub(super) fn tell_apart(versions: [(&Sources, &mut Vec<Export>); 2]) {
    let place = |sources: &Sources, export: &Export| {
        let path = sources.path(export.file);
        path.rsplit_once('.').map_or(path, |(stem, _)| stem).trim_end_matches("/__init__").to_owned()
    };
    let mut places: HashMap<String, [HashSet<String>; 2]> = HashMap::default();
    for (side, (sources, exports)) in versions.iter().enumerate() {
        for run in exports.chunk_by(|a, b| a.file == b.file) {
            places.entry(run[0].module.clone()).or_default()[side].insert(place(sources, &run[0]));
        }
    }
    places.retain(|_, sides| sides.iter().any(|side| side.len() > 1));
    for (sources, exports) in versions {
        for export in exports {
            let Some(sides) = places.get(&export.module) else { continue };
            let place = place(sources, export);
            if sides.iter().all(|side| side.contains(&place)) {
                export.module = place;
            }
        }
    }
}
