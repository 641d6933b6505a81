//! The readers of the receipt log and of exported receipts. They may accept only what was signed.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use canontra_receipts::{Keys, Log, PublicKey};
use tempfile::TempDir;

const GENUINE: &str = include_str!("../../crates/receipts/tests/version-1.receipts");

/// A user who trusts the signer of the genuine file.
static USER: LazyLock<(TempDir, Keys)> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap();
    let mut keys = Keys::in_folder(folder.path()).unwrap();
    let signer = GENUINE.lines().last().and_then(|line| PublicKey::parse(line.split(' ').nth(1)?));
    keys.set_trust(signer.unwrap(), true).unwrap();
    (folder, keys)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (folder, keys) = &*USER;
    let imported = Log::at(folder.path().join("imports"), keys).import(Path::new("sent"), input);
    assert_eq!(imported.is_ok(), input == GENUINE.as_bytes());

    let log = Log::at(folder.path().join("log"), keys);
    std::fs::create_dir_all(log.folder()).unwrap();
    std::fs::write(log.folder().join("00000001.log"), input).unwrap();
    // A log may end with an append that was cut off.
    let whole_lines = &input[..input.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1)];
    for ledger in [log.read(), log.verify()] {
        assert!(ledger.is_err() || GENUINE.as_bytes().starts_with(whole_lines));
    }
});
