//! The modules that a tree's packages publish.

use std::collections::{BTreeMap, BTreeSet};

use super::files::{Found, split_extension};
use super::is_code;
use super::locate::{Locator, is_output_folder};
use super::packages::Package;
use super::tsconfig::below;
use crate::sources::{join, split};
use crate::{FileId, Sources};

/// Folders whose code is not for clients.
const UNPUBLISHED_FOLDERS: &str = "test tests __tests__ __mocks__ __fixtures__ fixtures spec e2e example examples demo \
    bench benchmark benchmarks docs playground scripts node_modules";

/// What ends the stem of a file that is not for clients.
const UNPUBLISHED_SUFFIXES: [&str; 9] =
    [".test", ".spec", "-test", "_test", ".test-d", ".bench", ".stories", ".config", ".conf"];

/// A module that clients can import.
pub(super) struct Entry {
    /// What they write to import it.
    pub module: String,
    /// Its variants, such as an ES module and a CommonJS build.
    pub files: Found,
    /// The JavaScript that runs, where `files` are its declarations.
    pub code: Found,
    /// Whether its package says that `require` can load it.
    pub is_requirable: bool,
    /// Whether it is meant for clients, and is not merely a file that they could reach.
    pub is_promised: bool,
}

impl Entry {
    pub fn new(module: String, files: Found) -> Entry {
        Entry { module, files, code: Found::new(), is_requirable: false, is_promised: true }
    }
}

/// What each package publishes, and every file that belongs to no package.
pub(super) fn entries(sources: &Sources, locator: &Locator) -> Vec<Entry> {
    let packages = published_packages(sources, locator);
    let mut entries: Vec<Entry> = packages.flat_map(|(_, package)| of_package(sources, locator, package)).collect();
    let mut by_stem: BTreeMap<&str, Found> = BTreeMap::new();
    for file in sources.ids().filter(|&file| is_code(sources, file) && is_published(sources.path(file))) {
        if locator.packages.round(sources.folder(file)).all(Package::is_marker) {
            let (stem, _) = split_extension(sources.path(file));
            by_stem.entry(stem.strip_suffix("/index").unwrap_or(stem)).or_default().push(file);
        }
    }
    entries.extend(by_stem.into_iter().map(|(stem, files)| Entry::new(stem.to_owned(), files)));
    entries.iter_mut().for_each(|entry| keep_best_typed(sources, entry));
    entries.retain(|entry| !entry.files.is_empty());
    entries
}

/// The packages that have clients, each with its manifest.
pub(super) fn published_packages<'l, 'a>(
    sources: &'l Sources,
    locator: &'l Locator<'a>,
) -> impl Iterator<Item = (FileId, &'l Package<'a>)> {
    let manifests = sources.named("package.json").filter(|&file| is_published(sources.path(file)));
    let packages = manifests.filter_map(|file| Some((file, locator.packages.at(sources.folder(file))?)));
    packages.filter(|(_, package)| !package.is_private() && !package.is_marker())
}

fn of_package(sources: &Sources, locator: &Locator, package: &Package) -> Vec<Entry> {
    let entry = |subpath: String| Entry {
        is_requirable: package.is_requirable(&subpath),
        ..Entry::new(format!("{}{subpath}", package.name()), locator.published(package, &subpath))
    };
    let mut subpaths = Vec::new();
    // Such a pattern only undoes what `exports` closes, and gives build products such as chunks too.
    let gives_itself = |subpath: String| package.exported(&subpath) == [format!(".{subpath}")];
    let opens = |pattern: &&str| matches!(*pattern, "/*" | "/dist/*") && gives_itself(pattern.replace('*', "any"));
    let (opened, listed): (Vec<&str>, Vec<&str>) = package.subpaths().into_iter().partition(opens);
    for subpath in listed {
        if subpath.contains('*') {
            let files = sources
                .under(package.folder)
                .filter(|&file| is_code(sources, file) && is_published(sources.path(file)));
            subpaths.extend(files.filter_map(|file| fill_pattern(sources, locator, package, subpath, file)));
        } else {
            subpaths.push(subpath.to_owned());
        }
    }
    subpaths.retain(|subpath| !subpath.split('/').any(|part| part == "internal"));
    subpaths.sort_unstable();
    subpaths.dedup();
    let mut deep =
        if package.is_open() || !opened.is_empty() { deep_entries(sources, locator, package) } else { Vec::new() };
    deep.retain(|entry| {
        let subpath = &entry.module[package.name().len()..];
        let is_open =
            package.is_open() || opened.iter().any(|it| format!("{subpath}/").starts_with(it.trim_end_matches('*')));
        is_open && !subpaths.iter().any(|listed| listed == subpath)
    });
    subpaths.into_iter().map(entry).chain(deep).collect()
}

/// Without `exports`, clients can import any file. Those that the README shows them are promised.
fn deep_entries(sources: &Sources, locator: &Locator, package: &Package) -> Vec<Entry> {
    let readmes = ["README.md", "readme.md", "Readme.md"].into_iter();
    let readme: String = readmes.filter_map(|name| sources.text(sources.find(&join(package.folder, name)?)?)).collect();
    let module = |path: &str| {
        let (stem, _) = split_extension(path);
        format!("{}/{}", package.name(), stem.strip_suffix("/index").unwrap_or(stem))
    };
    let quoted = readme.split(['"', '\'']).filter_map(|text| text.strip_prefix(package.name())?.strip_prefix('/'));
    let shown: BTreeSet<String> = quoted.map(module).collect();
    let mut modules: BTreeMap<String, Found> = BTreeMap::new();
    for file in sources.under(package.folder).filter(|&file| is_code(sources, file) && is_published(sources.path(file)))
    {
        let owner = locator.packages.round(sources.folder(file)).find(|inner| !inner.is_marker());
        if let Some(path) =
            below(package.folder, sources.path(file)).filter(|_| owner.is_some_and(|it| it.folder == package.folder))
        {
            modules.entry(module(path)).or_default().push(file);
        }
    }
    let entry =
        |(module, files): (String, _)| Entry { is_promised: shown.contains(&module), ..Entry::new(module, files) };
    modules.into_iter().map(entry).collect()
}

/// The subpath by which a pattern gives a file. The file may be the source of the one that the pattern names, so
/// each tail of its path is tried as the star.
fn fill_pattern(
    sources: &Sources,
    locator: &Locator,
    package: &Package,
    pattern: &str,
    file: FileId,
) -> Option<String> {
    let (stem, _) = split_extension(below(package.folder, sources.path(file))?);
    let mut stars = [stem]
        .into_iter()
        .chain(stem.strip_suffix("/index"))
        .flat_map(|stem| stem.rmatch_indices('/').map(move |(slash, _)| &stem[slash + 1..]).chain([stem]));
    let may_be_file = |target: &String| {
        let target = target.trim_start_matches("./");
        let output = target.split('/').next().filter(|it| is_output_folder(it)).and_then(|it| join(package.folder, it));
        split_extension(target).0 == stem || output.is_some_and(|output| sources.under(&output).is_empty())
    };
    let gives_file = |subpath: &String| {
        package.exported(subpath).iter().any(may_be_file) && locator.published(package, subpath).contains(&file)
    };
    stars.find_map(|star| Some(pattern.replace('*', star)).filter(gives_file))
}

fn is_published(path: &str) -> bool {
    let (folder, name) = split(path);
    let (stem, _) = split_extension(name);
    let is_unpublished = |part: &str| part.starts_with('.') || UNPUBLISHED_FOLDERS.split(' ').any(|it| it == part);
    !(folder.split('/').any(is_unpublished)
        || UNPUBLISHED_SUFFIXES.iter().any(|suffix| stem.ends_with(suffix))
        || stem.starts_with('.')
        || stem.starts_with("test-")
        || stem == "test")
}

fn keep_best_typed(sources: &Sources, Entry { files, code, .. }: &mut Entry) {
    let best = files.iter().map(|&file| type_detail(sources, file)).max();
    code.extend(files.iter().copied().filter(|&file| best == Some(3) && type_detail(sources, file) == 1));
    files.retain(|file| Some(type_detail(sources, *file)) == best);
    files.sort_unstable();
    files.dedup();
}

/// How much a file says of types. Where several give one module, the compiler reads the one that says most.
pub fn type_detail(sources: &Sources, file: FileId) -> u8 {
    match sources.language(file) {
        Some("typescript") if split_extension(sources.path(file)).1.starts_with(".d.") => 3,
        Some("typescript") => 2,
        Some(_) => 1,
        None => 0,
    }
}
