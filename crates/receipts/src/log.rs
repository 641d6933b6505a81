//! The log on disk: a folder of numbered segments, and a lock.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::chain::{Chain, Check, End};
use crate::{Batch, Error, Fault, Keys, Ledger, Receipt, Result};

/// A segment is sealed once it is this long.
pub const SEGMENT_BYTES: usize = 16 << 20;

/// A log. Each call takes its lock for as long as it needs, so any number of processes may share it.
#[derive(Debug)]
pub struct Log<'k> {
    folder: PathBuf,
    keys: &'k Keys,
}

/// How many receipts an import met, notes aside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Imported {
    /// Those that are new to the log.
    pub added: usize,
    /// Those that it already had.
    pub known: usize,
    /// Those of either kind that its sender passed on from a signer who is not trusted here.
    pub untrusted: usize,
}

/// A log that is locked and read.
struct Open {
    _lock: File,
    chain: Chain,
    /// The number of the segment that is not sealed, and how it ends. It may not exist yet.
    segment: usize,
    end: End,
}

impl<'k> Log<'k> {
    /// The log in a folder, which is made on first use.
    pub fn at(folder: PathBuf, keys: &'k Keys) -> Log<'k> {
        Log { folder, keys }
    }

    /// The log in the user's own folder.
    pub fn of_user(folder: &Path, keys: &'k Keys) -> Log<'k> {
        Log::at(folder.join("receipts"), keys)
    }

    /// Its folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Reads it, checking the whole chain and as few signatures as that takes.
    pub fn read(&self) -> Result<Ledger> {
        Ok(self.ledger(&mut self.open(File::lock_shared, Check::Last)?))
    }

    /// Reads it, checking every signature.
    pub fn verify(&self) -> Result<Ledger> {
        Ok(self.ledger(&mut self.open(File::lock_shared, Check::All)?))
    }

    /// Signs some receipts and appends them: all, or none if the process is killed.
    pub fn record(&self, mut receipts: Vec<Receipt>) -> Result<()> {
        if receipts.is_empty() {
            return Ok(());
        }
        let mut open = self.open(File::lock, Check::Last)?;
        let ledger = self.ledger(&mut open);
        for receipt in &mut receipts {
            receipt.after = ledger.last_failure(&receipt.key);
        }
        let now = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64);
        self.append(open, &[Batch::sign(self.keys.signer(), now, receipts)])
    }

    /// All its receipts as one sealed file, and their number.
    pub fn export(&self) -> Result<(Vec<u8>, usize)> {
        let batches = self.open(File::lock_shared, Check::Last)?.chain.batches;
        let (mut chain, mut out) = (Chain::default(), Vec::new());
        chain.start(&mut out);
        for batch in &batches {
            chain.add(batch, self.keys.signer(), &mut out);
        }
        chain.seal(self.keys.signer(), &mut out);
        Ok((out, batches.iter().map(Batch::verdicts).sum()))
    }

    /// Adds what is new in an exported file. Nothing is added unless the file is whole and its sender trusted.
    pub fn import(&self, file: &Path, bytes: &[u8]) -> Result<Imported> {
        let mut sent = Chain::default();
        require_sealed(file, sent.read(file, bytes, self.keys, Check::Last)?)?;
        let open = self.open(File::lock, Check::Last)?;
        let mut known: HashSet<_> = open.chain.batches.iter().map(|batch| batch.signature).collect();
        let (mut imported, mut new, trusted) = (Imported::default(), Vec::new(), self.keys.trusted());
        for (line, batch) in (2..).zip(sent.batches) {
            if !trusted.contains(&batch.signer) {
                imported.untrusted += batch.verdicts();
            }
            if !known.insert(batch.signature) {
                imported.known += batch.verdicts();
            } else if batch.is_genuine() {
                imported.added += batch.verdicts();
                new.push(batch);
            } else {
                return Err(Error::Refused { file: file.to_owned(), line, fault: Fault::Forged });
            }
        }
        self.append(open, &new).map(|()| imported)
    }

    fn ledger(&self, open: &mut Open) -> Ledger {
        Ledger::new(std::mem::take(&mut open.chain.batches), self.keys.trusted())
    }

    fn open(&self, take_lock: fn(&File) -> io::Result<()>, check: Check) -> Result<Open> {
        let path = self.folder.join("lock");
        let lock = fs::create_dir_all(&self.folder).and_then(|()| open_to_append(&path));
        let lock = lock.and_then(|lock| take_lock(&lock).map(|()| lock)).map_err(Error::at(&path))?;
        let mut open = Open { _lock: lock, chain: Chain::default(), segment: 1, end: End::default() };
        let segments = self.segments().map_err(Error::at(&self.folder))?;
        for (index, path) in segments.iter().enumerate() {
            if *path != self.segment(open.segment) {
                return Err(Error::Refused { file: path.clone(), line: 1, fault: Fault::Broken });
            }
            open.end = open.chain.read(path, &fs::read(path).map_err(Error::at(path))?, self.keys, check)?;
            if index + 1 < segments.len() {
                require_sealed(path, open.end)?;
            }
            if open.end.is_sealed {
                (open.segment, open.end) = (open.segment + 1, End::default());
            }
        }
        Ok(open)
    }

    fn append(&self, mut open: Open, mut batches: &[Batch]) -> Result<()> {
        let keeper = self.keys.keeper();
        while !batches.is_empty() {
            let (kept, mut out) = (open.end.length, Vec::new());
            if kept == 0 {
                open.chain.start(&mut out);
            }
            while kept + out.len() < SEGMENT_BYTES
                && let Some(batch) = batches.split_off_first()
            {
                open.chain.add(batch, keeper, &mut out);
            }
            let is_full = kept + out.len() >= SEGMENT_BYTES;
            if is_full {
                open.chain.seal(keeper, &mut out);
            }
            let path = self.segment(open.segment);
            write_after(&path, kept, &out, is_full).map_err(Error::at(&path))?;
            (open.segment, open.end) = (open.segment + 1, End::default());
        }
        Ok(())
    }

    fn segment(&self, number: usize) -> PathBuf {
        self.folder.join(format!("{number:08}.log"))
    }

    fn segments(&self) -> io::Result<Vec<PathBuf>> {
        let mut paths = self.folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        let is_number = |stem: &std::ffi::OsStr| stem.as_encoded_bytes().iter().all(u8::is_ascii_digit);
        paths
            .retain(|path| path.extension().is_some_and(|end| end == "log") && path.file_stem().is_some_and(is_number));
        paths.sort();
        Ok(paths)
    }
}

fn require_sealed(file: &Path, end: End) -> Result<()> {
    let cut_short = || Error::Refused { file: file.to_owned(), line: end.lines + 1, fault: Fault::CutShort };
    end.is_sealed.then_some(()).ok_or_else(cut_short)
}

fn open_to_append(path: &Path) -> io::Result<File> {
    File::options().create(true).read(true).append(true).open(path)
}

/// Appends to a segment's whole lines, dropping what a killed writer left after them.
fn write_after(path: &Path, kept: usize, bytes: &[u8], is_sealed: bool) -> io::Result<()> {
    let mut file = open_to_append(path)?;
    if file.metadata()?.len() > kept as u64 {
        File::options().write(true).open(path)?.set_len(kept as u64)?;
    }
    file.write_all(bytes)?;
    file.sync_all()?;
    if is_sealed {
        let mut permissions = file.metadata()?.permissions();
        permissions.set_readonly(true);
        fs::set_permissions(path, permissions)?;
    }
    Ok(())
}
