//! Both versions of a tree with all their paths, where a file that they share is read only if it is asked for.

use std::borrow::Cow;
use std::sync::OnceLock;

use bstr::ByteSlice;
use canontra_engine::Dialect;
use canontra_graph::{FileId, Links, Reader, Source, Sources};

use super::Pair;
use crate::cache::Cache;
use crate::git::Mode;
use crate::listing::changes::Untouched;
use crate::listing::{self, Entry, Origin};
use crate::{Content, Error, Repo, Result, Snapshot, composed, read};

/// A file that both versions have, and that has not been read.
struct Shared<'a> {
    path: Cow<'a, [u8]>,
    dialect: Option<Dialect>,
    listed: Listed<'a>,
    content: OnceLock<Option<Content>>,
}

enum Listed<'a> {
    Entry(&'a Entry),
    /// Only git has listed it, by this text.
    Row(&'a Untouched, &'a [u8]),
}

/// The files of one version.
struct Files<'a> {
    snapshot: &'a Snapshot,
    /// By file.
    places: Vec<Place<'a>>,
    /// The new version, whose tree a shared file is read from.
    new: &'a Snapshot,
    cache: Option<&'a Cache>,
    failure: &'a OnceLock<Error>,
}

#[derive(Clone, Copy)]
enum Place<'a> {
    /// Its position in the snapshot.
    Read(FileId),
    Shared(&'a Shared<'a>),
}

impl Pair {
    /// Gives `work` the old and the new version. It fails if a file that was asked for could not be read.
    pub fn with_sources<T>(&self, repo: Option<&Repo>, work: impl FnOnce([&Sources; 2]) -> T) -> Result<T> {
        let (shared, failure) = (self.unread(), OnceLock::new());
        let files = [&self.old, &self.new].map(|snapshot| {
            let read = (0..snapshot.files.len() as FileId).map(Place::Read);
            let mut places: Vec<Place> = shared.iter().map(Place::Shared).chain(read).collect();
            places.sort_by_key(|&place| match place {
                Place::Read(file) => snapshot.files[file as usize].path(),
                Place::Shared(shared) => &shared.path,
            });
            Files { snapshot, places, new: &self.new, cache: repo.and_then(Repo::cache), failure: &failure }
        });
        let [old, new] = files.each_ref().map(Files::sources);
        let value = work([&Sources::new(&old, &files[0]), &Sources::new(&new, &files[1])]);
        failure.into_inner().map_or(Ok(value), Err)
    }

    fn unread(&self) -> Vec<Shared<'_>> {
        let mut all = Vec::new();
        for entry in &self.shared {
            let is_file =
                !matches!(entry.origin, Origin::Link(_) | Origin::Submodule(_) | Origin::Blob { is_link: true, .. });
            all.push(Shared::new(Cow::Borrowed(&entry.path), is_file, Listed::Entry(entry)));
        }
        if let Some(untouched) = &self.untouched {
            for (row, text) in untouched.rows() {
                let path = if row.path.is_ascii() { Cow::Borrowed(row.path) } else { Cow::Owned(composed(row.path)) };
                all.push(Shared::new(path, matches!(row.stored, Some((Mode::File, _))), Listed::Row(untouched, text)));
            }
        }
        all.retain(|shared| listing::counts(&shared.path, &self.new.settings));
        all
    }
}

impl<'a> Shared<'a> {
    fn new(path: Cow<'a, [u8]>, is_file: bool, listed: Listed<'a>) -> Shared<'a> {
        Shared { dialect: Dialect::for_name(&path).filter(|_| is_file), path, listed, content: OnceLock::new() }
    }
}

impl<'a> Files<'a> {
    fn sources(&self) -> Vec<Source<'a>> {
        let source = |&place: &Place<'a>| match place {
            Place::Read(file) => self.snapshot.files[file as usize].source(),
            Place::Shared(shared) => Source { path: shared.path.to_str_lossy(), dialect: shared.dialect, links: None },
        };
        self.places.iter().map(source).collect()
    }

    /// What `read` gives for a shared file, unless that has gone or it fails.
    fn read<T>(&self, shared: &Shared, read: impl FnOnce(&Entry) -> Result<Option<T>>) -> Option<T> {
        let found = match shared.listed {
            Listed::Entry(entry) => read(entry),
            Listed::Row(untouched, row) => untouched
                .list_one(&self.new.root, &self.new.settings, row)
                .and_then(|entry| entry.as_ref().map_or(Ok(None), read)),
        };
        found.map_err(|error| self.failure.set(error)).ok()?
    }
}

impl Reader for Files<'_> {
    fn bytes(&self, file: FileId) -> Option<Vec<u8>> {
        match self.places[file as usize] {
            Place::Read(file) => self.snapshot.bytes(file).ok()?,
            Place::Shared(shared) => self.read(shared, |entry| entry.bytes(&self.new.root)),
        }
    }

    fn links(&self, file: FileId) -> Option<&Links> {
        let Place::Shared(shared @ Shared { dialect: Some(_), .. }) = self.places[file as usize] else { return None };
        let read = || self.read(shared, |entry| read::read_one(&self.new.root, entry, self.cache));
        shared.content.get_or_init(read).as_ref()?.links()
    }
}
