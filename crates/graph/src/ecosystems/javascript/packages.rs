//! What the tree's `package.json` files say.

use foldhash::HashMap;
use serde_json::Value;

use crate::sources::{ancestors, join};
use crate::{FileId, Sources};

pub(super) struct Package<'a> {
    pub folder: &'a str,
    manifest: Value,
}

pub(super) struct Packages<'a> {
    by_folder: HashMap<&'a str, Package<'a>>,
    /// Folders, in path order.
    by_name: HashMap<String, Vec<&'a str>>,
}

impl<'a> Packages<'a> {
    pub fn new(sources: &Sources<'a>) -> Packages<'a> {
        let mut packages = Packages { by_folder: HashMap::default(), by_name: HashMap::default() };
        for file in sources.named("package.json") {
            let (folder, manifest) = (sources.folder(file), read_json(sources, file));
            if let Some(name) = manifest["name"].as_str() {
                packages.by_name.entry(name.to_owned()).or_default().push(folder);
            }
            packages.by_folder.insert(folder, Package { folder, manifest });
        }
        packages
    }

    pub fn at(&self, folder: &str) -> Option<&Package<'a>> {
        self.by_folder.get(folder)
    }

    /// The packages round a folder, innermost first.
    pub fn round(&self, folder: &str) -> impl Iterator<Item = &Package<'a>> {
        ancestors(folder).filter_map(|folder| self.at(folder))
    }

    /// The package that a bare specifier names for code in a folder, and the rest of the specifier.
    ///
    /// A workspace, a `file:` dependency and a package's own name all lead to a package of the tree, so any with
    /// the name will do. Of several, the nearest wins.
    pub fn find<'s>(&self, folder: &str, specifier: &'s str) -> Option<(&Package<'a>, &'s str)> {
        let slash = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
        let (mut name, subpath) = specifier.split_at(slash.map_or(specifier.len(), |(at, _)| at));
        if let Some((owner, version)) = self.round(folder).find_map(|it| Some((it, it.dependency(name)?))) {
            let (protocol, target) = version.split_once(':').unwrap_or(("", version));
            if matches!(protocol, "file" | "link" | "portal") || target.starts_with('.') {
                if let Some(package) = join(owner.folder, target).and_then(|path| self.at(&path)) {
                    return Some((package, subpath));
                }
            } else if matches!(protocol, "workspace" | "npm")
                && let Some((alias, _)) = target.rsplit_once('@').filter(|(alias, _)| !alias.is_empty())
            {
                name = alias;
            }
        }
        let shared = |other: &&&str| other.split('/').zip(folder.split('/')).take_while(|(a, b)| a == b).count();
        let nearest =
            self.by_name.get(name)?.iter().min_by_key(|other| (std::cmp::Reverse(shared(other)), other.len()));
        Some((self.at(nearest?)?, subpath))
    }
}

impl Package<'_> {
    /// What clients call it.
    pub fn name(&self) -> &str {
        self.manifest["name"].as_str().unwrap_or(if self.folder.is_empty() { "." } else { self.folder })
    }

    pub fn is_private(&self) -> bool {
        self.manifest["private"] == true
    }

    /// Whether the manifest names no package and no entry, as when it only sets a folder's `type`.
    pub fn is_marker(&self) -> bool {
        ["name", "private", "exports"].iter().all(|key| self.manifest[key].is_null()) && self.entries().next().is_none()
    }

    /// Whether clients can import any of its files.
    pub fn is_open(&self) -> bool {
        self.manifest["exports"].is_null()
    }

    /// The subpaths that it exports, some of which may be patterns.
    pub fn subpaths(&self) -> Vec<&str> {
        let keys = self.manifest["exports"].as_object().into_iter().flat_map(|table| table.keys());
        let subpaths: Vec<&str> = keys.filter_map(|key| key.strip_prefix('.')).collect();
        if subpaths.is_empty() { vec![""] } else { subpaths }
    }

    /// Whether `require` gets CommonJS for a subpath. A subpath that a pattern gives is not judged.
    pub fn is_requirable(&self, subpath: &str) -> bool {
        let exports = &self.manifest["exports"];
        let target = match exports.get(format!(".{subpath}")) {
            Some(target) => target,
            None if !subpath.is_empty() => return false,
            None if exports.is_null() => return self.is_commonjs(self.manifest["main"].as_str().unwrap_or("index.js")),
            None => exports,
        };
        self.gives_commonjs(target)
    }

    fn gives_commonjs(&self, target: &Value) -> bool {
        match target {
            Value::String(path) => self.is_commonjs(path),
            Value::Array(targets) => targets.iter().any(|target| self.gives_commonjs(target)),
            _ => {
                !target["require"].is_null()
                    || ["node", "default"].iter().filter_map(|key| target.get(key)).any(|it| self.gives_commonjs(it))
            }
        }
    }

    fn is_commonjs(&self, path: &str) -> bool {
        path.ends_with(".cjs") || (!path.ends_with(".mjs") && self.manifest["type"] != "module")
    }

    /// The names of the programs in its `bin`. A lone path is named after the package, less its scope.
    pub fn commands(&self) -> Vec<&str> {
        match &self.manifest["bin"] {
            Value::String(_) => self.name().rsplit('/').take(1).collect(),
            table => table.as_object().into_iter().flatten().map(|(name, _)| name.as_str()).collect(),
        }
    }

    pub fn types(&self) -> Option<&str> {
        self.manifest["types"].as_str().or(self.manifest["typings"].as_str())
    }

    fn dependency(&self, name: &str) -> Option<&str> {
        let tables = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];
        tables.iter().find_map(|table| self.manifest[table][name].as_str())
    }

    /// The files that stand for the package where `exports` does not apply.
    pub fn entries(&self) -> impl Iterator<Item = &str> {
        ["main", "module", "browser", "types", "typings", "source"].iter().filter_map(|key| self.manifest[key].as_str())
    }

    /// The targets in `exports` of a subpath, which is empty or starts with `/`, under every condition.
    pub fn exported(&self, subpath: &str) -> Vec<String> {
        let exports = &self.manifest["exports"];
        let mut targets = Vec::new();
        if exports.as_object().is_some_and(|table| table.keys().any(|key| key.starts_with('.'))) {
            look_up(exports, &format!(".{subpath}"), &mut targets);
        } else if subpath.is_empty() {
            add_leaves(exports, "", &mut targets);
        }
        targets
    }

    /// The targets in `imports` of a `#name`, under every condition.
    pub fn imported(&self, specifier: &str) -> Vec<String> {
        let mut targets = Vec::new();
        look_up(&self.manifest["imports"], specifier, &mut targets);
        targets
    }
}

/// Adds the targets that a table of patterns gives for a key. An exact entry wins, then the longest prefix.
pub(super) fn look_up(table: &Value, key: &str, targets: &mut Vec<String>) {
    if let Some(exact) = table.get(key) {
        return add_leaves(exact, "", targets);
    }
    let matches = table.as_object().into_iter().flatten().filter_map(|(pattern, value)| {
        let (prefix, suffix) = pattern.split_once('*')?;
        Some(((prefix.len(), suffix.len()), key.strip_prefix(prefix)?.strip_suffix(suffix)?, value))
    });
    if let Some((_, star, value)) = matches.max_by_key(|&(lengths, _, _)| lengths) {
        add_leaves(value, star, targets);
    }
}

/// The parser limits how deep a value is.
fn add_leaves(value: &Value, star: &str, targets: &mut Vec<String>) {
    match value {
        Value::String(target) => targets.push(target.replace('*', star)),
        Value::Array(values) => values.iter().for_each(|value| add_leaves(value, star, targets)),
        Value::Object(conditions) => conditions.values().for_each(|value| add_leaves(value, star, targets)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// Reads JSON that may have comments and trailing commas. What does not parse says nothing.
pub(super) fn read_json(sources: &Sources, file: FileId) -> Value {
    sources.text(file).and_then(|text| crate::manifests::parse_json(text).ok()).unwrap_or_default()
}
