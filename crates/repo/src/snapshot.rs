//! One version of a tree, read.

use std::mem::discriminant;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use bstr::ByteSlice;
use canontra_engine::{Dialect, Digest, Fingerprinter, Fingerprints, SyntaxError};
use canontra_graph::{FileId, Graph, GraphTiers, Links, Resolution, Source, Sources, manifest_fault};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::listing::Entry;
use crate::{Result, Settings, merkle};

/// Every file of one version of a tree.
#[derive(Debug)]
pub struct Snapshot {
    /// The settings that it was read under.
    pub settings: Settings,
    /// The files, sorted by path. A file's position is its [`FileId`].
    pub files: Vec<File>,
    /// Whether its links have what test selection needs.
    pub has_hints: bool,
    pub(crate) root: PathBuf,
    /// Whether the same listing is sure to mean the same content.
    pub(crate) is_settled: bool,
    pub(crate) kept: Mutex<Kept>,
}

/// By F0 and dialect: a file's bytes, and the fingerprinter that has analysed them.
pub(crate) type Kept = HashMap<(Digest, &'static str), (Vec<u8>, Fingerprinter)>;

/// One file of a tree.
#[derive(Clone, Debug)]
pub struct File {
    pub(crate) entry: Entry,
    /// The digest of its bytes. For a link that is its target's text, and for what git has only an id of, that id.
    pub f0: Digest,
    /// What it is.
    pub content: Content,
}

/// What a file is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Content {
    /// Source code.
    Parsed(Arc<(Fingerprints, Links)>),
    /// Source code with a syntax error.
    Unparsed(SyntaxError),
    /// Source code that is too large to parse.
    TooLarge,
    /// A file whose content a partial clone has not fetched.
    NotFetched,
    /// Any other file.
    Opaque,
    /// A symbolic link.
    Link,
    /// A submodule that is not checked out.
    Submodule,
}

/// A file that counts by less than its meaning.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// Its path.
    pub path: Vec<u8>,
    /// The line and column, if the problem has a place.
    pub place: Option<(u32, u32)>,
    /// What is wrong.
    pub message: String,
}

/// The four tiers of a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TreeTiers {
    /// The module dependency graph, with its cycles condensed.
    pub f_r: Digest,
    /// The call graph across files.
    pub f_wcg: Digest,
    /// The data flow across files.
    pub f_wdf: Digest,
    /// The Merkle root of every file, with the other three. Equal F_W4 means equal behaviour.
    pub f_w4: Digest,
}

impl TreeTiers {
    /// The key and the name of each tier.
    pub const NAMES: [(&'static str, &'static str); 4] =
        [("f_r", "modules"), ("f_wcg", "call graph"), ("f_wdf", "data flow"), ("f_w4", "root")];

    /// The digests, in the order of [`TreeTiers::NAMES`].
    pub fn digests(&self) -> [Digest; 4] {
        [self.f_r, self.f_wcg, self.f_wdf, self.f_w4]
    }
}

impl Content {
    pub(crate) fn links(&self) -> Option<&Links> {
        if let Content::Parsed(parsed) = self { Some(&parsed.1) } else { None }
    }
}

impl File {
    /// Its path from the root, with `/`, in NFC.
    pub fn path(&self) -> &[u8] {
        &self.entry.path
    }

    /// Its dialect, if it is source code.
    pub fn dialect(&self) -> Option<Dialect> {
        Dialect::for_name(self.path()).filter(|_| !matches!(self.content, Content::Link | Content::Submodule))
    }

    /// Its nine tiers, if it was parsed.
    pub fn fingerprints(&self) -> Option<&Fingerprints> {
        if let Content::Parsed(parsed) = &self.content { Some(&parsed.0) } else { None }
    }

    pub(crate) fn source(&self) -> Source<'_> {
        Source { path: self.path().to_str_lossy(), dialect: self.dialect(), links: self.content.links() }
    }

    /// The word for it in output: `parsed`, `unparsed`, `skipped` or `opaque`.
    pub fn status(&self) -> &'static str {
        match self.content {
            Content::Parsed(_) => "parsed",
            Content::Unparsed(_) => "unparsed",
            Content::TooLarge | Content::NotFetched => "skipped",
            Content::Opaque | Content::Link | Content::Submodule => "opaque",
        }
    }

    /// Why it counts by less than its meaning, if it does.
    pub fn problem(&self) -> Option<Problem> {
        let (place, message) = match &self.content {
            Content::Unparsed(error) => (Some((error.line, error.column)), error.message.as_str()),
            Content::TooLarge => (None, "it is larger than 50 MiB, so it is not parsed"),
            Content::NotFetched => (None, "this clone lacks its content, so it counts by its object id"),
            Content::Parsed(_) | Content::Opaque | Content::Link | Content::Submodule => return None,
        };
        Some(Problem { path: self.path().to_vec(), place, message: message.to_owned() })
    }
}

impl Snapshot {
    /// The problems of its files, and of its manifests.
    pub fn problems(&self) -> Vec<Problem> {
        let of_manifest = |file: &File| {
            let read = || file.entry.bytes(&self.root).ok().flatten().filter(|_| !self.settings.is_data(file.path()));
            let SyntaxError { message, line, column, .. } = manifest_fault(str::from_utf8(file.path()).ok()?, read)?;
            Some(Problem { path: file.path().to_vec(), place: Some((line, column)), message })
        };
        self.files.iter().filter_map(|file| file.problem().or_else(|| of_manifest(file))).collect()
    }

    /// A digest of its files' paths and bytes.
    pub(crate) fn digest(&self) -> Digest {
        let files: Vec<_> = self.files.iter().map(|file| (file.path(), file.status(), file.f0)).collect();
        Digest::of(&postcard::to_stdvec(&files).expect("plain data can be encoded"))
    }

    /// The file at a path.
    pub fn find(&self, path: &[u8]) -> Option<FileId> {
        self.files.binary_search_by(|file| file.path().cmp(path)).ok().map(|index| index as FileId)
    }

    /// Reads a file again. `None` unless it is a regular file within the size limit.
    pub fn bytes(&self, file: FileId) -> Result<Option<Vec<u8>>> {
        self.files[file as usize].entry.bytes(&self.root)
    }

    /// A source file's bytes, and a fingerprinter that has just analysed them. `None` if it does not parse.
    pub fn analyze(&self, id: FileId) -> Result<Option<(Vec<u8>, Fingerprinter)>> {
        let file = &self.files[id as usize];
        let Some(dialect) = file.dialect() else { return Ok(None) };
        if let Some(kept) = self.kept.lock().ok().and_then(|mut kept| kept.remove(&(file.f0, dialect.name()))) {
            return Ok(Some(kept));
        }
        let mut fingerprinter = Fingerprinter::new();
        let bytes = self.bytes(id)?.filter(|bytes| fingerprinter.analyze(bytes, dialect).is_ok());
        Ok(bytes.map(|bytes| (bytes, fingerprinter)))
    }

    /// Where a file points, if it is a symbolic link.
    pub fn link_target(&self, file: FileId) -> Option<String> {
        self.files[file as usize].entry.link_target(&self.root)
    }

    /// Resolves the tree's imports and names, for as long as `work` runs.
    pub fn with_graph<T>(&self, work: impl FnOnce(&Graph<'_>) -> T) -> T {
        self.with_sources(|sources| work(&Graph::resolve(sources)))
    }

    /// As [`Snapshot::with_graph`], and sooner if no other file can see how this tree differs from an earlier one.
    pub fn with_graph_after<T>(&self, earlier: &Snapshot, its: Resolution, work: impl FnOnce(&Graph<'_>) -> T) -> T {
        self.with_sources(|sources| {
            let carry =
                |edited: Vec<_>| earlier.with_sources(|earlier| Graph::after_edits(sources, earlier, its, &edited));
            work(&self.edited_since(earlier).and_then(carry).unwrap_or_else(|| Graph::resolve(sources)))
        })
    }

    /// The files whose bytes differ from an earlier tree's, if nothing else does.
    pub(crate) fn edited_since(&self, earlier: &Snapshot) -> Option<Vec<FileId>> {
        let pairs = || self.files.iter().zip(&earlier.files);
        let is_like =
            |(a, b): (&File, &File)| a.path() == b.path() && discriminant(&a.content) == discriminant(&b.content);
        (self.files.len() == earlier.files.len() && pairs().all(is_like))
            .then(|| (0..).zip(pairs()).filter(|(_, (a, b))| a.f0 != b.f0).map(|(file, _)| file).collect())
    }

    pub(crate) fn with_sources<T>(&self, work: impl FnOnce(&Sources<'_>) -> T) -> T {
        let files: Vec<Source> = self.files.iter().map(File::source).collect();
        work(&Sources::new(&files, &|file| self.bytes(file).ok().flatten()))
    }

    /// For each file, whether it is used as data, and so counts by its bytes even if it is source code.
    pub fn data_files(&self, graph: &Graph<'_>) -> Vec<bool> {
        let mut is_data: Vec<bool> = self.files.iter().map(|file| self.settings.is_data(file.path())).collect();
        for &embedded in graph.sources.ids().flat_map(|file| graph.embeds(file)) {
            is_data[embedded as usize] = true;
        }
        is_data
    }

    /// The four tiers.
    pub fn tiers(&self) -> TreeTiers {
        self.with_graph(|graph| self.tiers_of(graph))
    }

    /// The four tiers, from a graph that is at hand.
    pub fn tiers_of(&self, graph: &Graph<'_>) -> TreeTiers {
        let (GraphTiers { f_r, f_wcg, f_wdf }, root) =
            rayon::join(|| graph.tiers(), || merkle::root(&self.files, &self.data_files(graph)));
        TreeTiers {
            f_r,
            f_wcg,
            f_wdf,
            f_w4: Digest::of([root, f_r, f_wcg, f_wdf].map(|digest| digest.0).as_flattened()),
        }
    }
}
