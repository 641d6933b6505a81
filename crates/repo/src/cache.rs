//! The cache, `.canontra/cache.bin`: records by key.
//!
//! It only saves time. Whatever is missing, damaged, forged or from another build is a miss.

mod pages;
mod seal;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use canontra_engine::{Dialect, Digest};
use foldhash::HashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::disk::{self, Stat, Time, if_present};
use pages::{Contents, Record};
use seal::Seal;

/// The name of the cache's folder, in the root.
pub const FOLDER: &str = ".canontra";
const FILE: &str = "cache.bin";
const SCRATCH: &str = "cache.bin.tmp";
const IGNORE_FILE: &str = ".gitignore";

/// A record is dropped once this many writes have passed without a use of it. Until then it serves other
/// branches and revisions.
const MOST_AGE: u8 = 20;
/// Every run pays for reading a large record, so one ages by a write more for each so many bytes.
const BYTES_BY_AGE: usize = 128 << 10;

/// Whether a path is one of a cache's files. Anything else in its folder is part of the tree.
pub(crate) fn owns(path: &[u8]) -> bool {
    let mut parts = path.rsplit(|&byte| byte == b'/');
    parts.next().is_some_and(is_own_name) && parts.next() == Some(FOLDER.as_bytes())
}

fn is_own_name(name: &[u8]) -> bool {
    name == FILE.as_bytes()
        || name == IGNORE_FILE.as_bytes()
        || (name.starts_with(SCRATCH.as_bytes()) && Dialect::for_name(name).is_none())
}

/// What a record is found by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key([u8; 32]);

impl Key {
    /// What a path held when it had some stat.
    pub fn path(path: &[u8]) -> Key {
        Key::of(&[b"path ", path])
    }

    /// What a git blob holds.
    pub fn blob(id: &str) -> Key {
        Key::of(&[b"blob ", id.as_bytes()])
    }

    /// What some bytes are in a dialect.
    pub fn summary(f0: Digest, dialect: Dialect) -> Key {
        Key::of(&[b"summary ", &f0.0, dialect.name().as_bytes()])
    }

    /// Something that is worked out from all the files of a tree.
    pub fn about(topic: &str, files: Digest) -> Key {
        Key::of(&[b"tree ", &files.0, topic.as_bytes()])
    }

    /// The paths of the last work tree whose tiers were stored.
    pub fn last_paths() -> Key {
        Key::of(&[b"paths"])
    }

    fn of(parts: &[&[u8]]) -> Key {
        Key(Digest::of(&parts.concat()).0)
    }
}

/// The state of a cache's file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Health {
    /// Its size.
    pub bytes: u64,
    /// The records that can be read.
    pub records: usize,
    /// Its pages, a cut one included.
    pub pages: usize,
    /// Pages whose checksum fails, and one more if the header or the directory is wrong.
    pub damaged: usize,
    /// Whole pages that another user or another build wrote.
    pub foreign: usize,
}

#[derive(Debug, Default)]
struct Loaded {
    contents: Contents,
    /// Each record's position, and whether this run has used it.
    index: HashMap<Key, (usize, AtomicBool)>,
}

/// The cache of one tree.
#[derive(Debug)]
pub struct Cache {
    folder: PathBuf,
    seal: Seal,
    loaded: OnceLock<Loaded>,
    added: Mutex<Vec<(Key, Vec<u8>)>>,
    now: OnceLock<Option<Time>>,
}

impl Cache {
    /// `None` if the user has no key and none can be made, or if a link or a file has the folder's name.
    pub(crate) fn open(root: &Path) -> Option<Cache> {
        let folder = root.join(FOLDER);
        let is_usable = if_present(folder.symlink_metadata()).ok()?.is_none_or(|found| found.is_dir());
        let (loaded, added, now) = Default::default();
        Some(Cache { seal: is_usable.then(Seal::of_user)??, folder, loaded, added, now })
    }

    /// Where its file is.
    pub fn path(&self) -> PathBuf {
        self.folder.join(FILE)
    }

    /// Reads every page, on the current thread pool. Reading a tree does so, unless it has been done ahead.
    pub fn load(&self) {
        if self.loaded.get().is_none() {
            let contents = pages::decode(disk::read(&self.path(), u32::MAX.into()).unwrap_or_default(), &self.seal);
            let index = contents.records.iter().enumerate().map(|(place, record)| (record.key, (place, false.into())));
            let _ = self.loaded.set(Loaded { index: index.collect(), contents });
        }
    }

    /// Until the cache is loaded, it reads only the pages that may hold the record.
    pub(crate) fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let Some(Loaded { contents, index }) = self.loaded.get() else {
            let (mut file, _) = disk::open(&self.path()).ok()?;
            return postcard::from_bytes(&pages::find(&mut file, &self.seal, key)?).ok();
        };
        let (place, used) = index.get(&key)?;
        used.store(true, Relaxed);
        postcard::from_bytes(contents.value(&contents.records[*place])).ok()
    }

    pub(crate) fn put(&self, key: Key, value: &impl Serialize) {
        if let (Ok(bytes), Ok(mut added)) = (postcard::to_stdvec(value), self.added.lock()) {
            added.push((key, bytes));
        }
    }

    /// The time of the first call, by the clock of the tree's own file system. `None` if that is read-only.
    pub(crate) fn now(&self) -> Option<Time> {
        *self.now.get_or_init(|| Some(Stat::of(&self.scratch_file().ok()?.as_file().metadata().ok()?)?.changed))
    }

    /// Checks every page.
    pub fn health(&self) -> Health {
        self.load();
        self.loaded.get().map(|loaded| loaded.contents.health).unwrap_or_default()
    }

    /// Writes the file again, if anything was added or it was found damaged.
    pub(crate) fn save(&mut self) -> io::Result<()> {
        let has_news = self.added.get_mut().is_ok_and(|added| !added.is_empty());
        let is_damaged = self.loaded.get().is_some_and(|loaded| loaded.contents.health.damaged > 0);
        let result = if has_news || is_damaged { self.write(MOST_AGE) } else { Ok(()) };
        self.now.take();
        result
    }

    /// Keeps only the records that this run has used or added.
    pub(crate) fn prune(&mut self) -> io::Result<()> {
        self.write(0)
    }

    /// The file is written beside itself and renamed, so a reader sees all of one version or all of another.
    fn write(&mut self, most_age: u8) -> io::Result<()> {
        self.load();
        let Loaded { contents, index } = self.loaded.take().unwrap_or_default();
        let added = self.added.get_mut().map(std::mem::take).unwrap_or_default();
        let old = index.into_values().map(|(place, used)| {
            let record @ &Record { key, age, .. } = &contents.records[place];
            let value = contents.value(record);
            let step = u8::try_from(1 + value.len() / BYTES_BY_AGE).unwrap_or(u8::MAX);
            (key, if used.into_inner() { 0 } else { age.saturating_add(step) }, value)
        });
        let new = added.iter().rev().map(|(key, value)| (*key, 0, &value[..]));
        let mut records: Vec<_> = new.chain(old.filter(|&(_, age, _)| age <= most_age)).collect();
        records.sort_by_key(|&(key, ..)| key);
        records.dedup_by_key(|&mut (key, ..)| key);

        let mut scratch = self.scratch_file()?;
        scratch.write_all(&pages::encode(&records, &self.seal)?)?;
        scratch.persist(self.path())?;
        // A writer that was killed leaves its scratch file behind.
        let is_stale = |file: &std::fs::DirEntry| {
            let age =
                file.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
            file.file_name().as_encoded_bytes().starts_with(SCRATCH.as_bytes()) && age > Some(Duration::from_secs(600))
        };
        remove_own_files(&self.folder, is_stale)
    }

    fn scratch_file(&self) -> io::Result<tempfile::NamedTempFile> {
        // Each fails if anything has the name, a link too.
        let _ = std::fs::create_dir(&self.folder);
        if !self.folder.symlink_metadata()?.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        if let Ok(mut file) = std::fs::File::create_new(self.folder.join(IGNORE_FILE)) {
            file.write_all(b"*\n")?;
        }
        tempfile::Builder::new().prefix(SCRATCH).tempfile_in(&self.folder)
    }
}

/// Removes a tree's cache, and its folder if that is then empty. A link in the folder's place is left alone.
pub fn clean(root: &Path) -> io::Result<()> {
    let folder = root.join(FOLDER);
    if if_present(folder.symlink_metadata())?.is_some_and(|found| found.is_dir()) {
        remove_own_files(&folder, |_| true)?;
        let _ = std::fs::remove_dir(folder);
    }
    Ok(())
}

fn remove_own_files(folder: &Path, is_due: impl Fn(&std::fs::DirEntry) -> bool) -> io::Result<()> {
    for file in folder.read_dir()? {
        let file = file?;
        if is_own_name(file.file_name().as_encoded_bytes()) && is_due(&file) {
            if_present(std::fs::remove_file(file.path()))?;
        }
    }
    Ok(())
}
