//! Reads the files of a listing, on all cores, taking from the cache whatever it can vouch for.

use std::cmp::Reverse;
use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use canontra_engine::{Dialect, Digest, Fingerprinter, MOST_BYTES, SyntaxError};
use canontra_graph::Extractor;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::cache::{Cache, Key};
use crate::disk::{self, Stat, if_present};
use crate::listing::{Entry, Origin};
use crate::snapshot::Kept;
use crate::{Content, Error, File, Listing, Progress, Result, Snapshot};

/// A listing of fewer files is a change, whose analyses are kept for whoever looks into it.
pub(crate) const FEW_FILES: usize = 16;
/// The analysis of a longer file takes too much memory to keep.
const MOST_KEPT_BYTES: usize = 1 << 20;

/// What a path or a blob held when it was last read.
#[derive(Serialize, Deserialize)]
struct Seen {
    stat: Option<Stat>,
    f0: Digest,
    size: u64,
}

/// What files are read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Anything.
    All,
    /// Tiers and comparisons. What only test selection needs is left out, unless there is a cache to keep it in.
    Identity,
}

pub(crate) fn read(listing: Listing, cache: Option<&Cache>, progress: Progress) -> Result<Snapshot> {
    let [snapshot] = read_together([listing], Purpose::All, cache, progress)?;
    Ok(snapshot)
}

/// Reads one file, without loading the cache. `None` if it has gone since it was listed.
pub(crate) fn read_one(root: &Path, entry: &Entry, cache: Option<&Cache>) -> Result<Option<Content>> {
    let mut worker = Worker { cache, is_settled: &true.into(), kept: None, memory: Memory::default() };
    Ok(worker.read(root, entry)?.map(|(_, content)| content))
}

/// Reads some versions of a tree. Those of one file follow each other on one worker, since a reformatted copy then
/// takes half the work.
pub(crate) fn read_together<const N: usize>(
    listings: [Listing; N],
    purpose: Purpose,
    cache: Option<&Cache>,
    progress: Progress,
) -> Result<[Snapshot; N]> {
    let entry = |&(side, index): &(usize, usize)| &listings[side].entries[index];
    let places =
        listings.iter().enumerate().flat_map(|(side, it)| (0..it.entries.len()).map(move |index| (side, index)));
    let mut places: Vec<(usize, usize)> = places.collect();
    places.sort_by_key(|place| &entry(place).path);
    let mut jobs: Vec<(u64, &[(usize, usize)])> = places
        .chunk_by(|a, b| entry(a).path == entry(b).path)
        .map(|job| (job.iter().map(entry).map(weight).sum(), job))
        .collect();
    // The largest files start first, so that no worker ends alone with one.
    jobs.sort_by_key(|&(weight, _)| Reverse(weight));
    let total = jobs.iter().map(|&(weight, _)| weight).sum();
    let (next, done, is_settled) = (AtomicUsize::new(0), AtomicU64::new(0), AtomicBool::new(true));
    let (mut kept, has_hints) = (Mutex::default(), purpose == Purpose::All || cache.is_some());
    cache.inspect(|cache| cache.load());

    let shares = (0..rayon::current_num_threads().min(jobs.len())).into_par_iter().with_max_len(1).map(|_| {
        let kept = (places.len() < FEW_FILES).then_some(&kept);
        let extractor = if has_hints { Extractor::default() } else { Extractor::without_hints() };
        let mut worker =
            Worker { cache, is_settled: &is_settled, kept, memory: Memory { extractor, ..Memory::default() } };
        let mut share = Vec::new();
        while let Some(&(weight, job)) = jobs.get(next.fetch_add(1, Relaxed)) {
            for place in job {
                let content = worker.read(&listings[place.0].root, entry(place));
                share.push((*place, content.inspect_err(|_| next.store(jobs.len(), Relaxed))?));
            }
            progress(done.fetch_add(weight, Relaxed) + weight, total);
        }
        Ok(share)
    });
    let mut contents: Vec<_> = shares.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    contents.sort_unstable_by_key(|&(place, _)| place);
    let (mut contents, is_settled) = (contents.into_iter(), is_settled.into_inner());
    Ok(listings.map(|Listing { settings, root, entries }| {
        let found = entries.into_iter().zip(&mut contents);
        let files = found.filter_map(|(entry, (_, found))| found.map(|(f0, content)| File { entry, f0, content }));
        Snapshot { settings, root, files: files.collect(), is_settled, has_hints, kept: std::mem::take(&mut kept) }
    }))
}

/// Roughly what a file costs, in bytes. A blob's size is not known until it is read.
fn weight(entry: &Entry) -> u64 {
    if let Origin::Disk { size, .. } = entry.origin { size + 1000 } else { 1000 }
}

#[derive(Default)]
struct Memory {
    fingerprinter: Fingerprinter,
    extractor: Extractor,
    source: Vec<u8>,
}

struct Worker<'a> {
    cache: Option<&'a Cache>,
    /// Cleared if the listing does not vouch for some file's content.
    is_settled: &'a AtomicBool,
    kept: Option<&'a Mutex<Kept>>,
    memory: Memory,
}

impl Worker<'_> {
    /// A file's F0 and what it is. `None` if it has gone since it was listed.
    fn read(&mut self, root: &Path, entry: &Entry) -> Result<Option<(Digest, Content)>> {
        let dialect = Dialect::for_name(&entry.path);
        match &entry.origin {
            Origin::Link(target) => Ok(Some((*target, Content::Link))),
            Origin::Submodule(id) => Ok(Some((Digest::of(id.as_bytes()), Content::Submodule))),
            Origin::Memory(bytes) => {
                let taken = self.take(bytes.len() as u64, &mut &bytes[..], dialect).map_err(Error::reading(root))?;
                Ok(Some(self.finish(None, None, taken, dialect)))
            }
            Origin::Disk { size, stat } => {
                let key = self.cache.and(*stat).map(|_| Key::path(entry.stored_path()));
                if let Some(found) = key.and_then(|key| self.recall(key, *stat, dialect)) {
                    return Ok(Some(found));
                }
                // The clock is read before the file is, so any later write shows in its change time.
                let now = self.cache.and_then(Cache::now);
                let location = entry.location(root);
                let taken = if_present(disk::open(&location))
                    .and_then(|opened| opened.map(|(mut file, _)| self.take(*size, &mut file, dialect)).transpose());
                let taken = taken.map_err(Error::reading(&location))?;
                let is_settled = taken.is_some() && stat.zip(now).is_some_and(|(stat, now)| stat.is_settled(now));
                self.is_settled.fetch_and(is_settled, Relaxed);
                Ok(taken.map(|taken| self.finish(key.filter(|_| is_settled), *stat, taken, dialect)))
            }
            Origin::Blob { objects, id, is_link } => {
                let (key, dialect) = (Key::blob(id), dialect.filter(|_| !is_link));
                let found = match self.recall(key, None, dialect) {
                    None => objects
                        .blob(id, |size, content| self.take(size, content, dialect))?
                        .map(|taken| self.finish(Some(key), None, taken, dialect)),
                    found => found,
                };
                self.is_settled.fetch_and(found.is_some(), Relaxed);
                let (f0, content) = found.unwrap_or_else(|| (Digest::of(id.as_bytes()), Content::NotFetched));
                Ok(Some((f0, if *is_link && matches!(content, Content::Opaque) { Content::Link } else { content })))
            }
        }
    }

    fn recall(&self, key: Key, stat: Option<Stat>, dialect: Option<Dialect>) -> Option<(Digest, Content)> {
        let cache = self.cache?;
        let Seen { f0, size, .. } = cache.get(key).filter(|seen: &Seen| seen.stat == stat)?;
        let content = match dialect {
            None => Content::Opaque,
            Some(_) if size > MOST_BYTES => Content::TooLarge,
            Some(dialect) => cache.get(Key::summary(f0, dialect))?,
        };
        Some((f0, content))
    }

    /// Keeps source code in memory, and streams anything else into its digest. Returns the size, and the
    /// digest of what was streamed.
    fn take(
        &mut self,
        size: u64,
        content: &mut dyn Read,
        dialect: Option<Dialect>,
    ) -> io::Result<(u64, Option<Digest>)> {
        let source = &mut self.memory.source;
        source.clear();
        if dialect.is_some() && size <= MOST_BYTES {
            source.reserve(size as usize + 1);
            content.take(MOST_BYTES + 1).read_to_end(source)?;
            if source.len() as u64 <= MOST_BYTES {
                return Ok((source.len() as u64, None));
            }
        }
        Ok((size.max(source.len() as u64), Some(Digest::of_reader(source.chain(content))?)))
    }

    fn finish(
        &mut self,
        key: Option<Key>,
        stat: Option<Stat>,
        (size, streamed): (u64, Option<Digest>),
        dialect: Option<Dialect>,
    ) -> (Digest, Content) {
        let (f0, content) = match (streamed, dialect) {
            (None, Some(dialect)) => self.summarize(dialect),
            (f0, _) => (f0.unwrap_or_default(), if dialect.is_some() { Content::TooLarge } else { Content::Opaque }),
        };
        if let Some((cache, key)) = self.cache.zip(key) {
            cache.put(key, &Seen { stat, f0, size });
        }
        (f0, content)
    }

    /// A summary depends only on the content, so a file that was touched, moved or checked out again is a hit.
    fn summarize(&mut self, dialect: Dialect) -> (Digest, Content) {
        let Some(cache) = self.cache else { return self.analyze(dialect) };
        let f0 = Digest::of(&self.memory.source);
        let key = Key::summary(f0, dialect);
        let content = cache.get(key).unwrap_or_else(|| {
            let (_, content) = self.analyze(dialect);
            cache.put(key, &content);
            content
        });
        (f0, content)
    }

    fn analyze(&mut self, dialect: Dialect) -> (Digest, Content) {
        let (f0, content) = self.memory.analyze(dialect);
        if let (Content::Parsed(_), ..=MOST_KEPT_BYTES) = (&content, self.memory.source.len())
            && let Some(Ok(mut kept)) = self.kept.map(Mutex::lock)
        {
            let Memory { fingerprinter, source, .. } = &mut self.memory;
            kept.insert((f0, dialect.name()), (std::mem::take(source), std::mem::take(fingerprinter)));
        }
        (f0, content)
    }
}

impl Memory {
    fn analyze(&mut self, dialect: Dialect) -> (Digest, Content) {
        let Memory { fingerprinter, extractor, source } = self;
        // A bug that one file trips must not cost the answer for the tree.
        let result = catch_unwind(AssertUnwindSafe(|| {
            let file = fingerprinter.analyze(&source, dialect)?;
            Ok((file.fingerprints, extractor.extract(file, dialect)))
        }));
        let result = result.unwrap_or_else(|_| {
            (*fingerprinter, *extractor) = Default::default();
            Err(SyntaxError::at("", 0, "Canontra failed on this file, which is a bug"))
        });
        match result {
            Ok((tiers, links)) => (tiers.f0, Content::Parsed(Arc::new((tiers, links)))),
            Err(error) => (Digest::of(source), Content::Unparsed(error)),
        }
    }
}
