//! The cache's file format. Integers are big-endian.
//!
//! | bytes | |
//! | --- | --- |
//! | 16 | `CNTR\x05`, a 3-byte version, and 8 random bytes that tell one write from another |
//! | 1,024 | for each high byte of a key, the offset of the page where those records start |
//! | 4,096 each | pages |
//!
//! A page is a CRC-32 of the rest of it, its tag, the number of records that start in it, the number of
//! bytes that go on from the page before, and its share of the records. A record is its key, its age, the
//! length of its value, and the value. Records are sorted by key and run on across pages.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use rayon::prelude::*;

use super::seal::{Seal, TAG_BYTES};
use super::{Health, Key};

const MAGIC: &[u8; 8] = b"CNTR\x05\0\0\x01";
const HEADER: usize = 16;
const FIRST_PAGE: usize = HEADER + 256 * 4;
const PAGE: usize = 4096;
const TAG_AT: usize = 4;
const COUNTS_AT: usize = TAG_AT + TAG_BYTES;
const SHARE_AT: usize = COUNTS_AT + 4;
const SHARE: usize = PAGE - SHARE_AT;
const RECORD_HEAD: usize = 32 + 1 + 4;

#[derive(Debug)]
pub(super) struct Record {
    pub key: Key,
    /// The number of writes since it was last used.
    pub age: u8,
    value: Range<usize>,
}

/// The records of the pages that could be read.
#[derive(Debug, Default)]
pub(super) struct Contents {
    stream: Vec<u8>,
    pub records: Vec<Record>,
    pub health: Health,
}

impl Contents {
    pub fn value(&self, record: &Record) -> &[u8] {
        &self.stream[record.value.clone()]
    }
}

/// `records` must be sorted by key.
pub(super) fn encode(records: &[(Key, u8, &[u8])], seal: &Seal) -> io::Result<Vec<u8>> {
    let mut stream = Vec::with_capacity(records.iter().map(|record| RECORD_HEAD + record.2.len()).sum());
    let mut starts = Vec::with_capacity(records.len());
    for &(key, age, value) in records {
        starts.push(stream.len());
        stream.extend_from_slice(&key.0);
        stream.push(age);
        stream.extend_from_slice(&(value.len() as u32).to_be_bytes());
        stream.extend_from_slice(value);
    }
    let size = FIRST_PAGE + stream.len().div_ceil(SHARE) * PAGE;
    u32::try_from(size).map_err(|_| io::ErrorKind::FileTooLarge)?;
    let mut file = vec![0; size];
    let (head, pages) = file.split_at_mut(FIRST_PAGE);
    head[..MAGIC.len()].copy_from_slice(MAGIC);
    getrandom::fill(&mut head[MAGIC.len()..HEADER]).map_err(|error| io::Error::other(error.to_string()))?;
    head[HEADER..].copy_from_slice(&directory(records.iter().map(|record| record.0).zip(starts.iter().copied()), size));

    pages.par_chunks_mut(PAGE).zip(stream.par_chunks(SHARE)).enumerate().for_each(|(index, (page, share))| {
        let first = starts.partition_point(|&start| start < index * SHARE);
        let own = &starts[first..starts.partition_point(|&start| start < (index + 1) * SHARE)];
        let continued = own.first().map_or(share.len(), |start| start - index * SHARE);
        page[COUNTS_AT..SHARE_AT]
            .copy_from_slice([own.len(), continued].map(|n| (n as u16).to_be_bytes()).as_flattened());
        page[SHARE_AT..][..share.len()].copy_from_slice(share);
        let tag = tag(seal, &head[..HEADER], index, page);
        page[TAG_AT..COUNTS_AT].copy_from_slice(&tag);
        let checksum = crc32fast::hash(&page[TAG_AT..]);
        page[..TAG_AT].copy_from_slice(&checksum.to_be_bytes());
    });
    Ok(file)
}

/// From each record's key and its start in the stream. A high byte with no record points where the next does.
fn directory(records: impl Iterator<Item = (Key, usize)>, file_size: usize) -> Vec<u8> {
    let mut offsets = Vec::with_capacity(256);
    for (key, start) in records {
        offsets.resize(offsets.len().max(usize::from(key.0[0]) + 1), FIRST_PAGE + start / SHARE * PAGE);
    }
    offsets.resize(256, file_size);
    offsets.into_iter().flat_map(|offset| (offset as u32).to_be_bytes()).collect()
}

/// The tag binds a page to its place in one write of the file.
fn tag(seal: &Seal, header: &[u8], index: usize, page: &[u8]) -> [u8; TAG_BYTES] {
    seal.tag([header, &(index as u32).to_be_bytes(), &page[COUNTS_AT..]])
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Good,
    Damaged,
    Foreign,
}

fn state(seal: &Seal, header: &[u8], index: usize, page: &[u8]) -> State {
    if page.len() != PAGE || page[..TAG_AT] != crc32fast::hash(&page[TAG_AT..]).to_be_bytes() {
        State::Damaged
    } else if page[TAG_AT..COUNTS_AT] != tag(seal, header, index, page) {
        State::Foreign
    } else {
        State::Good
    }
}

/// Reads a whole file. A bad page costs the records that have a byte in it.
pub(super) fn decode(file: Vec<u8>, seal: &Seal) -> Contents {
    let (head, pages) = file.split_at(file.len().min(FIRST_PAGE));
    let (size, head) = (file.len(), head.to_vec());
    let header = &head[..head.len().min(HEADER)];
    let states: Vec<State> =
        pages.par_chunks(PAGE).enumerate().map(|(index, page)| state(seal, header, index, page)).collect();
    let started: usize = pages.chunks_exact(PAGE).map(|page| counts(page).0).sum();
    let mut contents = gather(file, FIRST_PAGE, &states);
    let count = |wanted: State| states.iter().filter(|&&state| state == wanted).count();
    let (mut damaged, foreign) = (count(State::Damaged), count(State::Foreign));
    if damaged + foreign == 0 && size > 0 {
        let starts = contents.records.iter().map(|record| (record.key, record.value.start - RECORD_HEAD));
        let is_whole = started == contents.records.len() && head.get(HEADER..) == Some(&directory(starts, size));
        damaged += usize::from(!head.starts_with(MAGIC) || !is_whole);
    }
    contents.health =
        Health { bytes: size as u64, records: contents.records.len(), pages: states.len(), damaged, foreign };
    contents
}

/// Reads only the pages where the records with a key's high byte are.
pub(super) fn find(file: &mut (impl Read + Seek), seal: &Seal, key: Key) -> Option<Vec<u8>> {
    let mut head = [0; FIRST_PAGE];
    file.read_exact(&mut head).ok()?;
    let mut offsets =
        head[HEADER..].as_chunks().0[usize::from(key.0[0])..].iter().map(|&offset| u32::from_be_bytes(offset) as usize);
    let (start, next) = (offsets.next()?, offsets.next().unwrap_or(u32::MAX as usize));
    let first = start.checked_sub(FIRST_PAGE)? / PAGE;
    let mut pages = Vec::new();
    file.seek(SeekFrom::Start(start as u64)).ok()?;
    file.take(next.checked_sub(start)? as u64 + PAGE as u64).read_to_end(&mut pages).ok()?;
    let states: Vec<State> =
        pages.chunks(PAGE).zip(first..).map(|(page, index)| state(seal, &head[..HEADER], index, page)).collect();
    let contents = gather(pages, 0, &states);
    contents.records.iter().find(|record| record.key == key).map(|record| contents.value(record).to_vec())
}

/// The number of records that start in a page, and of the bytes before the first.
fn counts(page: &[u8]) -> (usize, usize) {
    let number = |at: usize| usize::from(u16::from_be_bytes([page[at], page[at + 1]]));
    (number(COUNTS_AT), number(COUNTS_AT + 2))
}

/// The records that lie wholly in runs of good pages, which start at `first_page`. Their shares are joined in place.
fn gather(mut stream: Vec<u8>, first_page: usize, states: &[State]) -> Contents {
    let (mut records, mut end) = (Vec::new(), 0);
    let pages: Vec<(usize, State)> = (first_page..).step_by(PAGE).zip(states.iter().copied()).collect();
    for run in pages.split(|&(_, state)| state != State::Good) {
        let (mut at, mut count) = (end, 0);
        for &(page, _) in run {
            let (started, continued) = counts(&stream[page..]);
            at += if count == 0 { continued } else { 0 };
            count += started;
            stream.copy_within(page + SHARE_AT..page + PAGE, end);
            end += SHARE;
        }
        let in_run = std::iter::from_fn(|| {
            let (key, rest) = stream.get(at..end)?.split_first_chunk()?;
            let (&[age], rest) = rest.split_first_chunk()?;
            let (length, rest) = rest.split_first_chunk()?;
            let start = at + RECORD_HEAD;
            at = start + rest.get(..u32::from_be_bytes(*length) as usize)?.len();
            Some(Record { key: Key(*key), age, value: start..at })
        });
        records.extend(in_run.take(count));
    }
    Contents { stream, records, health: Health::default() }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    type Records = Vec<(Key, Vec<u8>)>;

    /// Records of many sizes, some longer than a page, and the file that holds them.
    fn sample() -> (Records, Vec<u8>, Seal) {
        let value = |n: usize| vec![n as u8; if n.is_multiple_of(50) { 9000 } else { n * 7 % 300 }];
        let mut records: Vec<_> = (0..600usize).map(|n| (Key::path(&n.to_be_bytes()), value(n))).collect();
        records.sort();
        let seal = Seal::new(b"key").unwrap();
        let file =
            encode(&records.iter().map(|(key, value)| (*key, 0, &value[..])).collect::<Vec<_>>(), &seal).unwrap();
        (records, file, seal)
    }

    fn read(file: &[u8], seal: &Seal) -> Records {
        let contents = decode(file.to_vec(), seal);
        contents.records.iter().map(|record| (record.key, contents.value(record).to_vec())).collect()
    }

    #[test]
    fn every_record_is_read_back_either_way() {
        let (records, file, seal) = sample();
        assert_eq!(read(&file, &seal), records);
        assert_eq!(decode(file.clone(), &seal).health.damaged, 0);
        for (key, value) in &records {
            assert_eq!(find(&mut Cursor::new(&file), &seal, *key).as_ref(), Some(value));
        }
        assert_eq!(find(&mut Cursor::new(&file), &seal, Key::path(b"other")), None);
    }

    #[test]
    fn a_bad_page_costs_only_its_own_records() {
        let (records, file, seal) = sample();
        for page in 0..(file.len() - FIRST_PAGE) / PAGE {
            let mut start = 0;
            let untouched = records.iter().filter(|(_, value)| {
                let first = start / SHARE;
                start += RECORD_HEAD + value.len();
                !(first..=(start - 1) / SHARE).contains(&page)
            });
            let expected: Vec<_> = untouched.cloned().collect();
            for within in [0, TAG_AT, COUNTS_AT + 1, COUNTS_AT + 3, SHARE_AT, PAGE - 1] {
                let mut damaged = file.clone();
                damaged[FIRST_PAGE + page * PAGE + within] ^= 0x10;
                assert_eq!(read(&damaged, &seal), expected, "page {page}, byte {within}");
            }
        }
    }

    #[test]
    fn a_wrong_directory_or_a_cut_is_noticed_and_gives_no_wrong_value() {
        let (records, file, seal) = sample();
        let flipped = (0..FIRST_PAGE).step_by(13).map(|at| {
            let mut damaged = file.clone();
            damaged[at] ^= 0x10;
            damaged
        });
        let cut =
            [3, 500, FIRST_PAGE, FIRST_PAGE + PAGE, file.len() / 2, file.len() - PAGE].map(|end| file[..end].to_vec());
        for damaged in flipped.chain(cut) {
            let Health { damaged: bad, foreign, .. } = decode(damaged.clone(), &seal).health;
            assert!(bad + foreign > 0);
            assert!(read(&damaged, &seal).iter().all(|record| records.binary_search(record).is_ok()));
            for (key, value) in records.iter().step_by(40) {
                assert!(find(&mut Cursor::new(&damaged), &seal, *key).is_none_or(|found| found == *value));
            }
        }
    }

    #[test]
    fn pages_of_another_key_write_or_place_are_not_believed() {
        let (_, file, seal) = sample();
        assert!(read(&file, &Seal::new(b"another key").unwrap()).is_empty());

        let mut spliced = file.clone();
        spliced[FIRST_PAGE..][..PAGE].copy_from_slice(&sample().1[FIRST_PAGE..][..PAGE]);
        spliced.copy_within(FIRST_PAGE + PAGE..FIRST_PAGE + 2 * PAGE, FIRST_PAGE + 2 * PAGE);
        assert_eq!(decode(spliced, &seal).health.foreign, 2);
    }
}
