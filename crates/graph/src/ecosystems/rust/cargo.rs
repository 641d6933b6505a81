//! Cargo's packages, their dependencies, and their targets, each of which is a crate.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use toml::{Table, Value};

use crate::sources::{ancestors, join, split};
use crate::{FileId, Sources};

/// A position in [`Cargo::packages`].
pub type PackageIndex = usize;
/// A position in [`Cargo::crates`].
pub type CrateIndex = usize;

#[derive(Debug, Default)]
pub struct Package<'a> {
    pub name: String,
    /// The folder of its manifest.
    pub folder: &'a str,
    pub is_edition_2015: bool,
    /// Its code may name crates that it does not list: its manifest is broken, or it writes other crates' code.
    pub is_open: bool,
    pub is_published: bool,
    /// Each feature that clients may ask for, as `features.name`, and each that is on by default, as `default.name`.
    /// Each that turns on another is there as `name enables other` too.
    pub features: Vec<String>,
    pub library: Option<CrateIndex>,
    pub build_script: Option<CrateIndex>,
    /// Its own library and its dependencies of every kind, by their names in code. Empty if not in the tree.
    pub externs: HashMap<String, Vec<CrateIndex>>,
}

/// A kind of Cargo target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "these are Cargo's own words")]
pub enum Kind {
    Library,
    Binary,
    Test,
    Example,
    Bench,
    BuildScript,
    /// A file that no target reaches.
    Loose,
}

#[derive(Debug)]
pub struct Crate {
    pub kind: Kind,
    pub name: String,
    pub root: FileId,
    pub package: Option<PackageIndex>,
}

/// The kinds that a package may have many of: each one's table, the key that stops discovery, and its folder.
const LISTED: [(Kind, &str, &str, &str); 4] = [
    (Kind::Binary, "bin", "autobins", "src/bin"),
    (Kind::Test, "test", "autotests", "tests"),
    (Kind::Example, "example", "autoexamples", "examples"),
    (Kind::Bench, "bench", "autobenches", "benches"),
];

const DEPENDENCY_TABLES: [&str; 5] =
    ["dependencies", "dev-dependencies", "dev_dependencies", "build-dependencies", "build_dependencies"];

#[derive(Debug, Default)]
pub struct Cargo<'a> {
    pub packages: Vec<Package<'a>>,
    pub crates: Vec<Crate>,
    by_folder: HashMap<&'a str, PackageIndex>,
    by_name: HashMap<String, Vec<PackageIndex>>,
    libraries: HashMap<String, Vec<CrateIndex>>,
}

impl<'a> Cargo<'a> {
    pub fn new(sources: &'a Sources<'a>) -> Cargo<'a> {
        let files: Vec<FileId> = sources.named("Cargo.toml").collect();
        let manifests = Manifests::read(sources, &files);
        let mut cargo = Cargo::default();
        for file in files {
            cargo.add_package(sources, &manifests, sources.folder(file));
        }
        for package in 0..cargo.packages.len() {
            cargo.packages[package].externs = cargo.externs(&manifests, &cargo.packages[package]);
        }
        cargo
    }

    /// Makes a crate of a file that no target reaches.
    pub fn add_loose(&mut self, sources: &Sources<'a>, root: FileId) {
        let package = self.package_round(sources.folder(root));
        self.crates.push(Crate { kind: Kind::Loose, name: String::new(), root, package });
    }

    /// The package of the nearest manifest.
    pub fn package_round(&self, folder: &str) -> Option<PackageIndex> {
        ancestors(folder).find_map(|folder| self.by_folder.get(folder).copied())
    }

    /// Every library of the tree with a name.
    pub fn libraries(&self, name: &str) -> &[CrateIndex] {
        self.libraries.get(name).map_or(&[], |found| found)
    }

    fn add_package(&mut self, sources: &Sources<'a>, manifests: &Manifests, folder: &'a str) {
        let manifest = &manifests.by_folder[folder];
        let about = manifest.get("package").or(manifest.get("project"));
        if about.is_none() && manifest.get("workspace").is_some() {
            return;
        }
        let inherited = |key| match at(about, &[key]) {
            Some(Value::Table(_)) => at(Some(manifests.workspace(folder).1), &["workspace", "package", key]),
            own => own,
        };
        let edition = inherited("edition");
        let forbids =
            |publish: &Value| publish.as_bool() == Some(false) || publish.as_array().is_some_and(Vec::is_empty);
        let is_macro = ["proc-macro", "proc_macro"].iter().any(|key| flag(manifest.get("lib"), key) == Some(true));
        let mut package = Package {
            name: string(about, "name").unwrap_or(split(folder).1).to_owned(),
            folder,
            is_edition_2015: about.is_some() && edition.is_none_or(|edition| edition.as_str() == Some("2015")),
            is_open: about.is_none() || is_macro,
            is_published: !inherited("publish").is_some_and(forbids),
            features: features(manifest),
            ..Package::default()
        };
        let (index, mut seen) = (self.packages.len(), HashSet::default());
        for (kind, name, path) in targets(sources, manifest, &package) {
            let root = join(folder, &path).and_then(|path| sources.find(&path));
            let Some(root) = root.filter(|&root| sources.language(root) == Some("rust")) else { continue };
            match kind {
                _ if !seen.insert((kind as u8, root)) => continue,
                Kind::Library => {
                    package.library = Some(self.crates.len());
                    self.libraries.entry(name.clone()).or_default().push(self.crates.len());
                }
                Kind::BuildScript => package.build_script = Some(self.crates.len()),
                _ => {}
            }
            self.crates.push(Crate { kind, name, root, package: Some(index) });
        }
        self.by_folder.insert(folder, index);
        self.by_name.entry(package.name.clone()).or_default().push(index);
        self.packages.push(package);
    }

    fn externs(&self, manifests: &Manifests, package: &Package) -> HashMap<String, Vec<CrateIndex>> {
        let mut externs: HashMap<String, Vec<CrateIndex>> = HashMap::default();
        let manifest = &manifests.by_folder[package.folder];
        let (workspace_folder, workspace) = manifests.workspace(package.folder);
        let platforms = entries(manifest.get("target")).map(|(_, platform)| platform).chain([manifest]);
        for (key, entry) in platforms.flat_map(|table| DEPENDENCY_TABLES.map(|name| table.get(name))).flat_map(entries)
        {
            let (base, entry) = match flag(Some(entry), "workspace") {
                Some(true) => (workspace_folder, at(Some(workspace), &["workspace", "dependencies", key])),
                _ => (package.folder, Some(entry)),
            };
            let renamed = string(entry, "package");
            let name = renamed.unwrap_or(key);
            let found: Vec<PackageIndex> = match string(entry, "path") {
                Some(path) => Vec::from_iter(join(base, path).and_then(|path| self.by_folder.get(&*path).copied())),
                None => {
                    let may_be_local = |_: &&_| entry.is_none() || manifests.overrides(package.folder, name);
                    self.by_name.get(name).filter(may_be_local).cloned().unwrap_or_default()
                }
            };
            for library in found.iter().filter_map(|&found| self.packages[found].library) {
                let name = if renamed.is_some() { identifier(key) } else { self.crates[library].name.clone() };
                externs.entry(name).or_default().push(library);
            }
            if found.is_empty() {
                externs.entry(identifier(key)).or_default();
            }
        }
        if let Some(library) = package.library {
            externs.entry(self.crates[library].name.clone()).or_default().push(library);
        }
        externs
    }
}

/// An optional dependency is a feature unless one names it with `dep:`. Some names say that a feature is no promise.
fn features(manifest: &Value) -> Vec<String> {
    let table = manifest.get("features");
    let enabled_by =
        |name: &str| at(table, &[name]).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    let mut names: Vec<&str> = entries(table).map(|(name, _)| name.as_str()).collect();
    let claimed: HashSet<&str> =
        names.iter().flat_map(|name| enabled_by(name)).filter_map(|item| item.strip_prefix("dep:")).collect();
    let platforms = entries(manifest.get("target")).map(|(_, platform)| platform).chain([manifest]);
    let dependencies = platforms.flat_map(|platform| entries(platform.get("dependencies")));
    let optional = dependencies.filter(|(_, entry)| flag(Some(entry), "optional") == Some(true));
    names.extend(optional.map(|(name, _)| name.as_str()).filter(|name| !claimed.contains(name)));
    let is_private =
        |name: &str| ["_", "unstable", "nightly", "rustc-dep-of-std"].iter().any(|start| name.starts_with(start));
    let mut found = Vec::new();
    for &feature in &names {
        let (mut enabled, mut next) = (vec![feature], 0);
        while let Some(&name) = enabled.get(next) {
            // `serde/std` turns on `serde` too, and `serde?/std` does not.
            let more: Vec<&str> = enabled_by(name)
                .filter_map(|item| item.split('/').next())
                .filter(|name| names.contains(name) && !enabled.contains(name))
                .collect();
            enabled.extend(more);
            next += 1;
        }
        if feature == "default" {
            found.extend(enabled[1..].iter().filter(|name| !is_private(name)).map(|name| format!("default.{name}")));
        } else {
            found.extend((!is_private(feature)).then(|| format!("features.{feature}")));
            found.extend(enabled[1..].iter().map(|name| format!("{feature} enables {name}")));
        }
    }
    found
}

/// Each target's kind, name and path from its package. Not every path need exist.
fn targets(sources: &Sources, manifest: &Value, package: &Package) -> Vec<(Kind, String, String)> {
    let (about, library) = (manifest.get("package"), manifest.get("lib"));
    let mut found = Vec::new();
    let mut add = |kind, name: &str, path: &str| found.push((kind, name.to_owned(), path.to_owned()));
    if library.is_some() || flag(about, "autolib") != Some(false) {
        let name = identifier(string(library, "name").unwrap_or(&package.name));
        add(Kind::Library, &name, string(library, "path").unwrap_or("src/lib.rs"));
    }
    if flag(about, "build") != Some(false) {
        add(Kind::BuildScript, "build-script-build", string(about, "build").unwrap_or("build.rs"));
    }
    for (kind, table, switch, folder) in LISTED {
        let mut on_disk = discover(sources, package.folder, folder);
        on_disk.extend((kind == Kind::Binary).then_some((&*package.name, "src/main.rs")));
        let listed = manifest.get(table).and_then(Value::as_array).map_or(&[][..], |listed| listed);
        let mut paths = HashMap::default();
        for entry in listed {
            let (name, path) = (string(Some(entry), "name").unwrap_or_default(), string(Some(entry), "path"));
            paths.insert(name, path);
            path.into_iter().for_each(|path| add(kind, name, path));
        }
        let discovers = flag(about, switch).unwrap_or(listed.is_empty() || !package.is_edition_2015);
        for (name, path) in on_disk {
            if paths.get(name).map_or(discovers, Option::is_none) {
                add(kind, name, path);
            }
        }
    }
    found
}

/// The name and path of each `name.rs` and `name/main.rs` in one of a package's folders.
fn discover<'a>(sources: &Sources<'a>, package: &str, folder: &str) -> Vec<(&'a str, &'a str)> {
    let whole = join(package, folder).unwrap_or_default();
    let paths = sources.under(&whole).map(|file| &sources.path(file)[whole.len() - folder.len()..]);
    let named = paths.filter_map(|path| {
        let rest = &path[folder.len() + 1..];
        Some((rest.strip_suffix("/main.rs").or(rest.strip_suffix(".rs"))?, path))
    });
    named.filter(|(name, _)| !name.contains('/') && !name.starts_with('.')).collect()
}

struct Manifests<'a> {
    /// One that does not parse is empty.
    by_folder: HashMap<&'a str, Value>,
    /// The folders whose `.cargo/config.toml` may put local packages in place of a registry's.
    redirected: HashSet<&'a str>,
}

impl<'a> Manifests<'a> {
    fn read(sources: &'a Sources<'a>, files: &[FileId]) -> Manifests<'a> {
        let parse =
            |file| Value::Table(sources.text(file).and_then(|text| text.parse::<Table>().ok()).unwrap_or_default());
        let parsed: Vec<_> = files.par_iter().map(|&file| (sources.folder(file), parse(file))).collect();
        let settings = sources.named(".cargo/config.toml").chain(sources.named(".cargo/config"));
        let redirects = |&file: &FileId| {
            let settings = parse(file);
            ["patch", "paths", "source"].iter().any(|key| settings.get(key).is_some())
        };
        let redirected = settings.filter(redirects).map(|file| split(sources.folder(file)).0).collect();
        Manifests { by_folder: parsed.into_iter().collect(), redirected }
    }

    /// The folder and manifest of a package's workspace, which may be its own.
    fn workspace(&self, package: &str) -> (&'a str, &Value) {
        let find = |folder: &str| self.by_folder.get_key_value(folder).map(|(&folder, manifest)| (folder, manifest));
        let own = find(package).expect("a package has its manifest");
        let named = string(own.1.get("package"), "workspace").and_then(|path| find(&join(package, path)?));
        let nearest = || ancestors(package).filter_map(find).find(|(_, manifest)| manifest.get("workspace").is_some());
        named.or_else(nearest).unwrap_or(own)
    }

    /// Whether a package's dependency from a registry or a repository may be replaced by a local one.
    fn overrides(&self, package: &str, name: &str) -> bool {
        let workspace = self.workspace(package).1;
        let mut patches = entries(workspace.get("patch")).flat_map(|(_, registry)| entries(Some(registry)));
        patches.any(|(key, patch)| string(Some(patch), "package").unwrap_or(key) == name)
            || entries(workspace.get("replace")).any(|(key, _)| key.contains(name))
            || ancestors(package).any(|folder| self.redirected.contains(folder))
    }
}

fn identifier(name: &str) -> String {
    name.replace('-', "_")
}

fn at<'v>(table: Option<&'v Value>, keys: &[&str]) -> Option<&'v Value> {
    keys.iter().try_fold(table?, |table, key| table.get(key))
}

fn string<'v>(table: Option<&'v Value>, key: &str) -> Option<&'v str> {
    at(table, &[key])?.as_str()
}

fn flag(table: Option<&Value>, key: &str) -> Option<bool> {
    at(table, &[key])?.as_bool()
}

fn entries(table: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    table.and_then(Value::as_table).into_iter().flatten()
}
