//! The Python modules that can be imported once code has added their folder to `sys.path`.

use canontra_graph::links::{FILE, HintKind};
use canontra_graph::{FileId, Sources, ancestors, split};
use foldhash::{HashMap, HashSet};

use crate::projects::Projects;
use crate::roles;
use crate::vertex::ProjectId;

/// By the project whose code adds the folder, and by name: the files of each such module or package.
pub(crate) type AddedModules<'a> = HashMap<(ProjectId, &'a str), Vec<FileId>>;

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
    let mut modules = AddedModules::default();
    for (project, [folders, names]) in added {
        for file in files() {
            let path = sources.path(file);
            for inner in ancestors(path).filter(|inner| !inner.is_empty()) {
                let (folder, name) = (split(inner).0, roles::stem_and_extension(inner).0);
                if !name.is_empty() && (folders.contains(folder) || names.contains(split(folder).1)) {
                    modules.entry((project, name)).or_default().push(file);
                }
            }
        }
    }
    modules
}
