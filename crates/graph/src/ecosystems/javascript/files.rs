//! Which files a path means when its extension is left out, or is the one that compiling would give it.

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::{FileId, Sources};

pub(super) type Found = SmallVec<[FileId; 2]>;

/// The longer of two that end alike comes first.
const EXTENSIONS: [&str; 12] =
    [".d.ts", ".d.mts", ".d.cts", ".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json"];

/// Metro and other bundlers try these before the extension.
const PLATFORMS: [&str; 4] = [".ios", ".android", ".native", ".web"];

pub(super) struct Files<'a> {
    sources: &'a Sources<'a>,
    by_stem: HashMap<&'a str, Found>,
}

impl<'a> Files<'a> {
    pub fn new(sources: &'a Sources<'a>) -> Files<'a> {
        let mut by_stem: HashMap<&str, Found> = HashMap::default();
        for file in sources.ids() {
            let (stem, extension) = split_extension(sources.path(file));
            if !extension.is_empty() {
                by_stem.entry(stem).or_default().push(file);
                if let Some(stem) = PLATFORMS.iter().find_map(|platform| stem.strip_suffix(platform)) {
                    by_stem.entry(stem).or_default().push(file);
                }
            }
        }
        Files { sources, by_stem }
    }

    /// The file at a path, those that add an extension to it, and those that compile to it.
    pub fn file(&self, path: &str) -> Found {
        let mut found: Found = self.sources.find(path).into_iter().chain(self.with_stem(path)).collect();
        if found.iter().any(|&file| self.is_script(file)) {
            found.retain(|file| self.sources.path(*file) == path || !self.sources.path(*file).ends_with(".json"));
        }
        let (stem, extension) = split_extension(path);
        let origins: &[&str] = match extension {
            ".js" => &[".ts", ".tsx", ".d.ts", ".jsx"],
            ".jsx" => &[".ts", ".tsx", ".d.ts"],
            ".mjs" => &[".mts", ".d.mts"],
            ".cjs" => &[".cts", ".d.cts"],
            _ => return found,
        };
        found.extend(self.with_stem(stem).filter(|&file| origins.contains(&&self.sources.path(file)[stem.len()..])));
        found
    }

    pub fn with_stem(&self, stem: &str) -> impl Iterator<Item = FileId> + use<'_> {
        self.by_stem.get(stem).into_iter().flatten().copied()
    }

    /// Whether a file is code that runs, and not data or declarations.
    pub fn is_script(&self, file: FileId) -> bool {
        let (_, extension) = split_extension(self.sources.path(file));
        !matches!(extension, "" | ".json") && !extension.starts_with(".d.")
    }
}

/// A path without its extension, and that extension, if it is one that an import may leave out.
pub(super) fn split_extension(path: &str) -> (&str, &str) {
    let extension = EXTENSIONS.iter().find(|extension| path.ends_with(**extension));
    path.split_at(path.len() - extension.map_or(0, |extension| extension.len()))
}
