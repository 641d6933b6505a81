//! What `tsconfig.json` and `jsconfig.json` say about where modules are.

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value;

use super::packages::{Packages, look_up, read_json};
use crate::sources::{ancestors, join, split};
use crate::{FileId, Sources};

/// A longer chain of `extends` is cut short.
const MOST_BASES: u32 = 64;

/// One option, with the folder of the file that sets it, which its paths are relative to.
type Setting<'a> = Option<(&'a str, Arc<Value>)>;

/// The options of one file, with those that it inherits.
#[derive(Clone, Default)]
pub(super) struct Config<'a> {
    folder: &'a str,
    /// In the order of `OPTIONS`.
    settings: [Setting<'a>; 8],
}

const OPTIONS: [&str; 8] =
    ["baseUrl", "paths", "rootDirs", "jsxFactory", "jsxFragmentFactory", "jsxImportSource", "rootDir", "outDir"];

pub(super) struct Configs<'a> {
    by_folder: HashMap<&'a str, Vec<Config<'a>>>,
}

impl<'a> Configs<'a> {
    /// Each file with a config's name applies to its folder, whichever files it includes. So does one that it
    /// refers to, unless that has a project of its own.
    pub fn new(sources: &Sources<'a>, packages: &Packages<'a>) -> Configs<'a> {
        let mut reader = Reader { sources, packages, known: HashMap::default() };
        let mut by_folder: HashMap<&str, Vec<Config>> = HashMap::default();
        for file in sources.ids().filter(|&file| sources.path(file).ends_with(".json")) {
            let (folder, name) = split(sources.path(file));
            if !name.starts_with("tsconfig") && !name.starts_with("jsconfig") {
                continue;
            }
            let (config, references) = reader.read(file, 0);
            let configs = by_folder.entry(folder).or_default();
            configs.push(config);
            for reference in references {
                let (other_folder, name) = split(sources.path(reference));
                if name != "tsconfig.json" && !(other_folder == folder && name.starts_with("tsconfig")) {
                    configs.push(reader.read(reference, 0).0);
                }
            }
        }
        Configs { by_folder }
    }

    /// The JSX factories that any config names, and the packages of JSX runtimes.
    pub fn jsx(&self) -> (Vec<String>, Vec<String>) {
        let values = |options: std::ops::Range<usize>| {
            let settings = self.by_folder.values().flatten().flat_map(|config| &config.settings[options.clone()]);
            settings.flatten().filter_map(|(_, value)| Some(value.as_str()?.to_owned())).collect()
        };
        (values(3..5), values(5..6))
    }

    /// The configs of each folder round one, innermost first.
    pub fn round(&self, folder: &str) -> impl Iterator<Item = &[Config<'a>]> {
        ancestors(folder).filter_map(|folder| self.by_folder.get(folder).map(Vec::as_slice))
    }
}

impl Config<'_> {
    /// The paths that a bare specifier may mean, in the order that they are tried.
    pub fn candidates(&self, specifier: &str) -> Vec<String> {
        let [base_url, paths, ..] = &self.settings;
        let base = self.folder_in(base_url);
        let mut candidates = Vec::new();
        if let Some((folder, paths)) = paths {
            look_up(paths, specifier, &mut candidates);
            let base = base.as_deref().unwrap_or(folder);
            candidates = candidates.iter().filter_map(|target| self.locate(base, target)).collect();
        }
        candidates.extend(base.and_then(|base| join(&base, specifier)));
        candidates
    }

    /// A path as it would be under each of `rootDirs`, which count as one folder.
    pub fn merged(&self, path: &str) -> Vec<String> {
        let [_, _, Some((folder, roots)), ..] = &self.settings else { return Vec::new() };
        let roots = roots.as_array().into_iter().flatten().filter_map(|root| self.locate(folder, root.as_str()?));
        let rest = roots.clone().filter_map(|root| below(&root, path)).min_by_key(|rest| rest.len());
        roots.filter_map(|root| join(&root, rest?)).collect()
    }

    /// The path under `rootDir` that compiles to one under `outDir`.
    pub fn origin(&self, path: &str) -> Option<String> {
        let [.., root, out] = &self.settings;
        join(&self.folder_in(root)?, below(&self.folder_in(out)?, path)?)
    }

    fn folder_in(&self, setting: &Setting) -> Option<String> {
        let (folder, value) = setting.as_ref()?;
        self.locate(folder, value.as_str()?)
    }

    fn locate(&self, base: &str, path: &str) -> Option<String> {
        match path.strip_prefix("${configDir}") {
            Some(rest) => join(self.folder, rest.trim_start_matches('/')),
            None => join(base, path),
        }
    }
}

/// The part of a path that is below a folder.
pub(super) fn below<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

struct Reader<'a, 'r> {
    sources: &'r Sources<'a>,
    packages: &'r Packages<'a>,
    /// A file that is still being read has no options yet, so a cycle ends.
    known: HashMap<FileId, (Config<'a>, Vec<FileId>)>,
}

impl<'a> Reader<'a, '_> {
    /// A file's options, and the configs that it refers to.
    fn read(&mut self, file: FileId, depth: u32) -> (Config<'a>, Vec<FileId>) {
        if let Some(known) = self.known.get(&file) {
            return known.clone();
        }
        self.known.insert(file, Default::default());
        let (folder, mut json) = (self.sources.folder(file), read_json(self.sources, file));
        let mut config = Config { folder, ..Config::default() };
        let extends = &json["extends"];
        let bases = extends.as_array().map_or(std::slice::from_ref(extends), Vec::as_slice);
        for base in bases.iter().filter_map(Value::as_str).filter(|_| depth < MOST_BASES) {
            let Some(base) = self.base(folder, base) else { continue };
            for (setting, inherited) in config.settings.iter_mut().zip(self.read(base, depth + 1).0.settings) {
                *setting = inherited.or(setting.take());
            }
        }
        for (setting, option) in config.settings.iter_mut().zip(OPTIONS) {
            if let Some(value) = json.get_mut("compilerOptions").and_then(|options| options.get_mut(option)) {
                *setting = Some((folder, Arc::new(value.take())));
            }
        }
        let references = json["references"].as_array().into_iter().flatten();
        let references = references.filter_map(|it| self.config_at(folder, it["path"].as_str()?)).collect();
        self.known.insert(file, (config, references));
        self.known[&file].clone()
    }

    /// The file that `extends` names, by a path or through a package.
    fn base(&self, folder: &str, name: &str) -> Option<FileId> {
        if name.starts_with('.') {
            return self.config_at(folder, name);
        }
        let (package, subpath) = self.packages.find(folder, name)?;
        let targets = package.exported(subpath).into_iter().chain([format!(".{subpath}")]);
        targets.into_iter().find_map(|target| self.config_at(package.folder, &target))
    }

    fn config_at(&self, folder: &str, path: &str) -> Option<FileId> {
        ["", ".json", "/tsconfig.json"]
            .iter()
            .find_map(|end| self.sources.find(&join(folder, &format!("{path}{end}"))?))
    }
}
