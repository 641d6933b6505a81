//! Finds the files of the tree that a specifier means.

use super::files::{Files, Found, split_extension};
use super::packages::{Package, Packages};
use super::tsconfig::{Configs, below};
use crate::sources::join;
use crate::{FileId, Sources};

/// The folders of a package that usually hold its source.
const SOURCE_FOLDERS: [&str; 4] = ["src", "source", "lib", "."];

/// Those that a build usually writes to.
const OUTPUT_FOLDERS: [&str; 8] = ["dist", "build", "out", "lib", "es", "esm", "cjs", "types"];

pub(super) struct Locator<'a> {
    sources: &'a Sources<'a>,
    pub files: Files<'a>,
    pub packages: Packages<'a>,
    pub configs: Configs<'a>,
}

impl<'a> Locator<'a> {
    pub fn new(sources: &'a Sources<'a>) -> Locator<'a> {
        let packages = Packages::new(sources);
        Locator { sources, files: Files::new(sources), configs: Configs::new(sources, &packages), packages }
    }

    /// Nothing, if the specifier leads outside the tree.
    pub fn find(&self, importer: FileId, specifier: &str) -> Found {
        let folder = self.sources.folder(importer);
        // Bundlers take options after a `?`.
        let specifier = specifier.split('?').next().unwrap_or(specifier);
        let mut found = if matches!(specifier.split('/').next(), Some("." | "..")) {
            self.relative(folder, specifier)
        } else {
            self.mapped(folder, specifier)
                .or_else(|| self.internal(folder, specifier))
                .or_else(|| self.in_package(folder, specifier))
                .or_else(|| self.conventional(folder, specifier))
        }
        .unwrap_or_default();
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The files that a package gives its clients for a subpath.
    pub fn published(&self, package: &Package, subpath: &str) -> Found {
        let targets = package.exported(subpath);
        let found = if targets.is_empty() && subpath.is_empty() {
            let declarations = join(package.folder, "index.d.ts").and_then(|path| self.sources.find(&path));
            let declarations = declarations.filter(|_| package.types().is_none()).into_iter().collect();
            all(self.folder(package.folder).into_iter().chain([declarations]))
        } else {
            let types = package.types().filter(|_| subpath.is_empty());
            all(targets.iter().map(String::as_str).chain(types).filter_map(|target| self.entry(package, target)))
        };
        found.or_else(|| self.main_source(package).filter(|_| subpath.is_empty())).unwrap_or_default()
    }

    fn relative(&self, folder: &str, specifier: &str) -> Option<Found> {
        let path = join(folder, specifier)?;
        let names_folder = matches!(specifier.rsplit('/').next(), Some("" | "." | ".."));
        if names_folder { self.folder(&path) } else { self.load(&path) }.or_else(|| {
            let mut merged = self.configs.round(folder).flatten().flat_map(|config| config.merged(&path));
            merged.find_map(|path| self.load(&path)).or_else(|| self.unbuilt_import(&path))
        })
    }

    /// Through the `paths` and `baseUrl` of the nearest configs that give a file.
    fn mapped(&self, folder: &str, specifier: &str) -> Option<Found> {
        self.configs.round(folder).find_map(|configs| {
            all(configs.iter().filter_map(|config| config.candidates(specifier).iter().find_map(|it| self.load(it))))
        })
    }

    /// A `#name`, through the `imports` of the importer's package.
    fn internal(&self, folder: &str, specifier: &str) -> Option<Found> {
        let package = self.packages.round(folder).next().filter(|_| specifier.starts_with('#'))?;
        all(package.imported(specifier).iter().filter_map(|target| {
            if target.starts_with("./") { self.entry(package, target) } else { self.in_package(folder, target) }
        }))
    }

    fn in_package(&self, folder: &str, specifier: &str) -> Option<Found> {
        let (package, subpath) = self.packages.find(folder, specifier)?;
        let exported = all(package.exported(subpath).iter().filter_map(|target| self.entry(package, target)));
        // Older tools ignore `exports`, so a path that it does not give is still tried.
        exported.or_else(|| match subpath {
            "" => self.folder(package.folder).or_else(|| self.all_source(package)),
            _ => self.entry(package, &subpath[1..]),
        })
    }

    /// `@/a`, `~/a`, `/a` and SvelteKit's `$lib/a`, which a bundler's settings usually point at the package or its source.
    fn conventional(&self, folder: &str, specifier: &str) -> Option<Found> {
        let in_lib = specifier.strip_prefix('$').filter(|rest| rest.split('/').next() == Some("lib"));
        let rest = in_lib.or_else(|| specifier.strip_prefix(['@', '~']).unwrap_or(specifier).strip_prefix('/'))?;
        let root = self.packages.round(folder).next().map_or("", |package| package.folder);
        all(["src", "."].iter().filter_map(|base| self.load(&join(root, &format!("{base}/{rest}"))?)))
    }

    /// A path as a file, or else as a folder. Data and declarations do not hide a folder from every tool.
    fn load(&self, path: &str) -> Option<Found> {
        let found = self.files.file(path);
        if found.iter().any(|&file| self.files.is_script(file)) {
            return Some(found);
        }
        all([found].into_iter().chain(self.folder(path)))
    }

    /// What a folder's manifest names, or else its index.
    fn folder(&self, folder: &str) -> Option<Found> {
        let package = self.packages.at(folder);
        let entries = package.into_iter().flat_map(|package| {
            package.entries().filter_map(move |entry| {
                let path = join(package.folder, entry)?;
                self.file_or_index(&path).or_else(|| self.unbuilt(package, &path).or_else(|| self.main_source(package)))
            })
        });
        let found = all(entries).unwrap_or_default();
        if found.iter().any(|&file| self.files.is_script(file)) {
            return Some(found);
        }
        all([found].into_iter().chain(self.index(folder))).or_else(|| self.main_source(package?))
    }

    fn file_or_index(&self, path: &str) -> Option<Found> {
        all([self.files.file(path)]).or_else(|| self.index(path))
    }

    fn index(&self, folder: &str) -> Option<Found> {
        all([self.files.file(&if folder.is_empty() { "index".to_owned() } else { format!("{folder}/index") })])
    }

    /// A path that a package's manifest gives, or its source if it has not been built.
    fn entry(&self, package: &Package, target: &str) -> Option<Found> {
        let path = join(package.folder, target)?;
        self.load(&path).or_else(|| self.unbuilt(package, &path))
    }

    /// An import of `../dist/a.js`, where the tree has no `dist`.
    fn unbuilt_import(&self, path: &str) -> Option<Found> {
        let package = self.packages.round(path).next()?;
        let output = below(package.folder, path)?.split('/').next()?;
        if !OUTPUT_FOLDERS.contains(&output) || !self.sources.under(&join(package.folder, output)?).is_empty() {
            return None;
        }
        self.unbuilt(package, path).or_else(|| self.main_source(package))
    }

    /// The source of a file that a build would write. Failing a config that says where that is, `dist/esm/a.js`
    /// is looked for as `src/esm/a` and then as `src/a`.
    fn unbuilt(&self, package: &Package, path: &str) -> Option<Found> {
        let (stem, _) = split_extension(path);
        let mut configured = self.configs.round(package.folder).flatten().filter_map(|config| config.origin(stem));
        configured.find_map(|origin| self.file_or_index(&origin)).or_else(|| {
            let mut tails = std::iter::successors(below(package.folder, stem), |tail| {
                tail.split_once('/').filter(|(first, _)| is_output_folder(first)).map(|(_, rest)| rest)
            });
            tails.find_map(|tail| {
                // A build may add to the name, as in `a.esm.js`.
                let mut names = [tail].into_iter().chain(tail.rsplit_once('.').map(|(name, _)| name));
                names.find_map(|name| self.in_source(package, name))
            })
        })
    }

    fn in_source(&self, package: &Package, path: &str) -> Option<Found> {
        SOURCE_FOLDERS.iter().find_map(|folder| self.file_or_index(&join(package.folder, &format!("{folder}/{path}"))?))
    }

    fn main_source(&self, package: &Package) -> Option<Found> {
        ["index", "main"].iter().find_map(|name| self.in_source(package, name))
    }

    /// With no telling which file a package is built from, it is built from them all.
    fn all_source(&self, package: &Package) -> Option<Found> {
        all([self.sources.under(&join(package.folder, "src")?).filter(|&file| self.files.is_script(file)).collect()])
    }
}

/// A usual output folder, or one for a format inside it: `dist-node`, `commonjs`, `es2015`.
pub(super) fn is_output_folder(name: &str) -> bool {
    OUTPUT_FOLDERS.iter().chain(&["commonjs", "module", "mjs", "umd", "src"]).any(|prefix| name.starts_with(prefix))
}

/// The files of several answers together, unless there are none.
fn all(answers: impl IntoIterator<Item = Found>) -> Option<Found> {
    Some(answers.into_iter().flatten().collect::<Found>()).filter(|found| !found.is_empty())
}
