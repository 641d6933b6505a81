//! The Python modules that can be imported once code has added their folder to `sys.path`.

use canontra_graph::links::{FILE, HintKind};
use canontra_graph::{FileId, Sources, ancestors, split};
use foldhash::{HashMap, HashSet};

use crate::projects::Projects;
use crate::roles;
use crate::vertex::ProjectId;

/// By the project whose code adds the folder, and by name: the path of each such module or package.
pub(crate) type AddedModules<'a> = HashMap<(ProjectId, &'a str), Vec<&'a str>>;

/// The folder is computed, so it may be any round the file that adds it, or any that one of its strings names.
pub(crate) fn added_modules<'a>(sources: &Sources<'a>, projects: &Projects) -> AddedModules<'a> {
    let files = || sources.ids().filter(|&file| sources.language(file) == Some("python"));
    let adds = |&file: &FileId| sources.links(file).hints_of(FILE).iter().any(|it| it.kind == HintKind::SearchPath);
    let mut added: HashMap<ProjectId, [HashSet<&str>; 2]> = HashMap::default();
    for file in files().filter(adds) {
        let [folders, names] = added.entry(projects.of(file)).or_default();
        folders.extend(ancestors(sources.folder(file)));
        names.extend(sources.links(file).hinted(HintKind::Path).map(|(_, path)| split(path.trim_end_matches('/')).1));
    }
    let (mut modules, mut seen) = (AddedModules::default(), HashSet::default());
    for file in files().take_while(|_| !added.is_empty()) {
        for path in ancestors(sources.path(file)).take_while(|&path| seen.insert(path)) {
            let (folder, name) = (split(path).0, roles::stem_and_extension(path).0);
            let is_added =
                |[folders, names]: &[HashSet<&str>; 2]| folders.contains(folder) || names.contains(split(folder).1);
            for (&project, _) in added.iter().filter(|(_, places)| is_added(places)) {
                if !name.is_empty() && !canontra_graph::is_python_standard(name) {
                    modules.entry((project, name)).or_default().push(path);
                }
            }
        }
    }
    modules
}
