//! The cache's reader. Only the build that wrote a cache believes it, so an input is a list of edits to a real
//! one. No edit may change an answer.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use canontra_repo::{Overview, Repo, Version};
use tempfile::TempDir;

const FILE: &str = ".canontra/cache.bin";
const FIRST_PAGE: usize = 1040;
const PAGE: usize = 4096;

/// A tree, its cache, and the right answer.
static GENUINE: LazyLock<(TempDir, Vec<u8>, Overview)> = LazyLock::new(|| {
    canontra_fuzz::use_one_thread();
    let folder = canontra_fuzz::project();
    std::fs::write(folder.path().join("long.py"), (0..80).map(|n| format!("a{n} = 1\n")).collect::<String>()).unwrap();
    // A file is remembered only once it is older than the run.
    std::thread::sleep(std::time::Duration::from_millis(50));
    let (mut repo, answer) = read(folder.path());
    repo.save();
    let cache = std::fs::read(folder.path().join(FILE)).unwrap();
    (folder, cache, answer)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (folder, genuine, answer) = &*GENUINE;
    let mut cache = genuine.clone();
    input.as_chunks().0.iter().for_each(|&step| edit(&mut cache, step));
    std::fs::write(folder.path().join(FILE), &cache).unwrap();
    let (repo, found) = read(folder.path());
    assert_eq!(found, *answer);
    let health = repo.cache().unwrap().health();
    assert!(cache == *genuine || cache.is_empty() || health.damaged + health.foreign > 0, "an edit is noticed");
});

fn read(root: &Path) -> (Repo, Overview) {
    let repo = Repo::open(root).unwrap().with_cache();
    let overview = repo.overview(&Version::WorkTree, &|_, _| {}).unwrap();
    // The snapshot is freed by the pool, which is this thread.
    rayon::yield_now();
    (repo, overview)
}

fn edit(cache: &mut Vec<u8>, [action, high, low, value]: [u8; 4]) {
    let Some(at) = usize::from(u16::from_be_bytes([high, low])).checked_rem(cache.len()) else { return };
    match action % 8 {
        0 => cache.truncate(at),
        1 => cache.insert(at, value),
        2 => cache.extend_from_within(at..cache.len().min(at + PAGE)),
        // Mends the checksums, so that the seal is what must notice.
        3 => cache.get_mut(FIRST_PAGE..).unwrap_or_default().chunks_exact_mut(PAGE).for_each(|page| {
            let checksum = crc32fast::hash(&page[4..]);
            page[..4].copy_from_slice(&checksum.to_be_bytes());
        }),
        _ => cache[at] = value,
    }
}
