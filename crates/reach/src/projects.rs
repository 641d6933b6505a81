//! The projects of a tree: the folders of its manifests.

use std::sync::OnceLock;

use canontra_graph::{FileId, Sources, ancestors, join, split};
use canontra_repo::Settings;
use foldhash::{HashMap, HashSet};

use crate::roles::{self, Family, MANIFESTS};
use crate::vertex::ProjectId;

/// One project. The root is always one, and the first.
pub(crate) struct Project<'a> {
    pub folder: &'a str,
    pub parent: Option<ProjectId>,
    /// Its files, but not those of the projects in it.
    pub files: Vec<FileId>,
    /// The name and the text of each of its manifests.
    pub manifests: Vec<(&'a str, String)>,
    names: OnceLock<Vec<String>>,
}

pub(crate) struct Projects<'a> {
    pub all: Vec<Project<'a>>,
    /// By file.
    owners: Vec<ProjectId>,
}

impl<'a> Projects<'a> {
    pub fn new(sources: &Sources<'a>, settings: &Settings) -> Projects<'a> {
        // A manifest among a test's files is that test's data.
        let is_manifest = |&file: &FileId| {
            let path = sources.path(file);
            MANIFESTS.contains(&split(path).1) && !roles::is_in_test_folder(path) && !settings.is_data(path.as_bytes())
        };
        let manifests: Vec<FileId> = sources.ids().filter(is_manifest).collect();
        let mut folders: Vec<&str> = manifests.iter().map(|&file| sources.folder(file)).chain([""]).collect();
        folders.sort_unstable();
        folders.dedup();
        let by_folder: HashMap<&str, ProjectId> = folders.iter().copied().zip(0..).collect();
        let nearest = |folder| ancestors(folder).find_map(|outer| by_folder.get(outer).copied()).unwrap_or_default();
        let project = |&folder: &&'a str| Project {
            folder,
            parent: (!folder.is_empty()).then(|| nearest(split(folder).0)),
            files: Vec::new(),
            manifests: Vec::new(),
            names: OnceLock::new(),
        };
        let mut all: Vec<Project> = folders.iter().map(project).collect();
        let owners: Vec<ProjectId> = sources.ids().map(|file| nearest(sources.folder(file))).collect();
        for (file, &owner) in (0..).zip(&owners) {
            all[owner as usize].files.push(file);
        }
        for file in manifests {
            let manifest = (split(sources.path(file)).1, sources.text(file).unwrap_or_default());
            all[owners[file as usize] as usize].manifests.push(manifest);
        }
        Projects { all, owners }
    }

    pub fn of(&self, file: FileId) -> ProjectId {
        self.owners[file as usize]
    }

    pub fn get(&self, project: ProjectId) -> &Project<'a> {
        &self.all[project as usize]
    }

    /// A project and each one round it.
    pub fn outward(&self, project: ProjectId) -> impl Iterator<Item = &Project<'a>> {
        std::iter::successors(Some(self.get(project)), |inner| Some(self.get(inner.parent?)))
    }

    /// The projects whose manifests give them a name.
    pub fn called(&self, name: &str) -> impl Iterator<Item = ProjectId> {
        let name = plain(name);
        (0..).zip(&self.all).filter(move |(_, project)| project.names().contains(&name)).map(|(id, _)| id)
    }

    /// The projects that a project holds, and those that its manifests name.
    pub fn needed_by(&self, id: ProjectId) -> Vec<ProjectId> {
        let project = self.get(id);
        let lines = project.manifests.iter().flat_map(|(_, text)| text.lines());
        let words: HashSet<&str> = lines.filter(|line| !is_prose(line)).flat_map(roles::words).collect();
        let spelled: HashSet<String> = words.iter().map(|word| plain(word.trim_end_matches(".workspace"))).collect();
        let folders: HashSet<String> = words.iter().filter_map(|word| join(project.folder, word)).collect();
        let is_needed = |other: &Project| {
            other.parent == Some(id)
                || (!other.folder.is_empty() && folders.contains(other.folder))
                || other.names().iter().any(|name| spelled.contains(name))
        };
        (0..)
            .zip(&self.all)
            .filter(|&(other, project)| other != id && is_needed(project))
            .map(|(other, _)| other)
            .collect()
    }
}

/// Whether a line of a manifest is a comment, or only describes its package to people.
fn is_prose(line: &str) -> bool {
    let line = line.trim_start();
    let key = line.split(['=', ':']).next().unwrap_or_default().trim_matches([' ', '"']);
    line.starts_with('#')
        || (["description", "keywords", "categories"].contains(&key) && line.matches("\":").count() <= 1)
}

/// Registries take `My_Name` and `my-name` for one.
fn plain(name: &str) -> String {
    name.to_lowercase().replace('_', "-")
}

impl Project<'_> {
    pub fn manifest(&self, name: &str) -> Option<&str> {
        self.manifests.iter().find(|manifest| manifest.0 == name).map(|(_, text)| &text[..])
    }

    pub fn has_manifest_of(&self, family: Family) -> bool {
        self.manifests.iter().any(|(name, _)| family.manifests().contains(name))
    }

    /// What other projects may call it: the word after each `name` in its manifests, or after Go's `module`.
    fn names(&self) -> &[String] {
        let names = self.manifests.iter().flat_map(|(manifest, text)| {
            let wanted = if *manifest == "go.mod" { "module" } else { "name" };
            let pairs = roles::words(text).zip(roles::words(text).skip(1));
            pairs.filter(move |&(key, _)| key == wanted).map(|(_, name)| plain(name))
        });
        self.names.get_or_init(|| names.collect())
    }
}

/// The nearest folder round a file that has a file of one of some names, or else the root.
pub(crate) fn nearest_with<'a>(sources: &Sources<'a>, file: FileId, names: &[&str]) -> &'a str {
    let has = |folder: &&str| names.iter().any(|name| find_in(sources, folder, name).is_some());
    ancestors(sources.folder(file)).find(has).unwrap_or_default()
}

/// The file at a path, as seen from a folder.
pub(crate) fn find_in(sources: &Sources, folder: &str, relative: &str) -> Option<FileId> {
    sources.find(&join(folder, relative)?)
}
