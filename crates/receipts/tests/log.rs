//! The log under edits, kills, races and imports.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use canontra_receipts::{Error, Fault, Key, Keys, Log, Receipt, SEGMENT_BYTES, SecretKey, Standing, Verdict};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

struct Machine {
    folder: TempDir,
    keys: Keys,
}

impl Machine {
    fn new() -> Machine {
        let folder = TempDir::new().unwrap();
        Machine { keys: Keys::in_folder(folder.path()).unwrap(), folder }
    }

    /// One with an entry for each of the keys 0 to `count`.
    fn with_passes(count: u32) -> Machine {
        let machine = Machine::new();
        (0..count).for_each(|number| machine.record(number, Verdict::Passed));
        machine
    }

    fn in_team() -> Machine {
        let Machine { folder, keys } = Machine::new();
        Machine { folder, keys: keys.signing_with(SecretKey::parse(&"17".repeat(32)).unwrap()) }
    }

    fn log(&self) -> Log<'_> {
        Log::at(self.folder.path().join("receipts"), &self.keys)
    }

    fn segment(&self, number: u32) -> PathBuf {
        self.log().folder().join(format!("{number:08}.log"))
    }

    fn record(&self, number: u32, verdict: Verdict) {
        self.log().record(vec![receipt(number, verdict)]).unwrap();
    }

    fn standing(&self, number: u32) -> Standing {
        self.log().read().unwrap().standing(&key(number))
    }

    fn export(&self) -> Vec<u8> {
        self.log().export().unwrap().0
    }

    fn import(&self, bytes: &[u8]) -> Result<usize, Fault> {
        self.log().import(Path::new("sent"), bytes).map(|imported| imported.added).map_err(fault)
    }

    /// What is wrong with the log once its lines are edited.
    fn fault_after(&self, edit: impl FnOnce(&mut Vec<String>)) -> Fault {
        let text = fs::read_to_string(self.segment(1)).unwrap();
        let mut lines = text.lines().map(str::to_owned).collect();
        edit(&mut lines);
        fs::write(self.segment(1), lines.join("\n") + "\n").unwrap();
        let found = fault(self.log().read().unwrap_err());
        assert_eq!(fault(self.log().record(vec![receipt(9, Verdict::Passed)]).unwrap_err()), found);
        fs::write(self.segment(1), text).unwrap();
        found
    }
}

fn key(number: u32) -> Key {
    Sha256::digest(number.to_le_bytes()).into()
}

fn receipt(number: u32, verdict: Verdict) -> Receipt {
    Receipt::new(key(number), verdict, format!("subject\n{number}"), "")
}

fn fault(error: Error) -> Fault {
    let Error::Refused { fault, .. } = error else { panic!("{error}") };
    fault
}

#[test]
fn an_edited_moved_or_dropped_entry_is_refused() {
    let machine = Machine::with_passes(4);
    let reword = |line: &mut String| *line = line.replace("passed", "failed");
    assert_eq!(machine.fault_after(|lines| reword(&mut lines[2])), Fault::Broken);
    assert_eq!(machine.fault_after(|lines| reword(&mut lines[4])), Fault::Forged);
    assert_eq!(machine.fault_after(|lines| lines.swap(2, 3)), Fault::Broken);
    assert_eq!(machine.fault_after(|lines| drop(lines.remove(1))), Fault::Broken);
    assert_eq!(machine.fault_after(|lines| drop(lines.remove(2))), Fault::Broken);
    assert_eq!(machine.fault_after(|lines| lines[0] = "canontra-receipts 2".into()), Fault::Version);
    assert_eq!(machine.standing(2), Standing::Passed);
}

#[test]
fn mending_the_hashes_does_not_hide_a_dropped_entry() {
    let drop_and_mend = |lines: &mut Vec<String>| {
        lines.remove(2);
        let mut head = Sha256::new_with_prefix([0; 32]).chain_update(&lines[0]).finalize();
        for line in &mut lines[1..] {
            line.replace_range(..64, &hex::encode(head));
            head = Sha256::new_with_prefix(head).chain_update(&line).finalize();
        }
    };
    assert_eq!(Machine::with_passes(4).fault_after(drop_and_mend), Fault::Forged);
}

#[test]
fn every_byte_of_a_log_counts() {
    let machine = Machine::with_passes(2);
    let bytes = fs::read(machine.segment(1)).unwrap();
    for place in 0..bytes.len() {
        let mut edited = bytes.clone();
        edited[place] ^= 0x20;
        fs::write(machine.segment(1), edited).unwrap();
        assert!(machine.log().read().is_err(), "byte {place}");
    }
}

#[test]
fn an_append_cut_off_anywhere_loses_nothing_earlier() {
    let machine = Machine::with_passes(2);
    let bytes = fs::read(machine.segment(1)).unwrap();
    let ends: Vec<usize> = (1..=bytes.len()).filter(|&end| bytes[end - 1] == b'\n').collect();
    for length in (0..bytes.len()).step_by(37).chain(ends.iter().flat_map(|&end| [end - 1, end])) {
        fs::write(machine.segment(1), &bytes[..length]).unwrap();
        machine.record(7, Verdict::Passed);
        let ledger = machine.log().verify().unwrap();
        let passed = [0, 1, 7].map(|number| ledger.standing(&key(number)) == Standing::Passed);
        assert_eq!(passed, [length >= ends[1], length >= ends[2], true], "cut at {length}");
    }
}

/// Starts this program again twice, as writers that say what they have recorded, and kills them.
#[test]
fn writers_that_race_and_are_killed_lose_no_receipt() {
    if let (Some(folder), Ok(first)) = (std::env::var_os("WRITER_FOLDER"), std::env::var("WRITER_FIRST")) {
        let keys = Keys::in_folder(Path::new(&folder)).unwrap();
        for number in (first.parse().unwrap()..).take(100) {
            let log = Log::at(Path::new(&folder).join("receipts"), &keys);
            log.record(vec![receipt(number, Verdict::Passed)]).unwrap();
            println!("\nrecorded {number}");
        }
        return;
    }
    let folder = TempDir::new().unwrap();
    let write_until_killed = |first: u32| -> Vec<u32> {
        let mut writer = Command::new(std::env::current_exe().unwrap());
        writer.args(["writers_that_race", "--nocapture"]).stdout(Stdio::piped());
        let mut writer =
            writer.env("WRITER_FOLDER", folder.path()).env("WRITER_FIRST", first.to_string()).spawn().unwrap();
        let mut lines = BufReader::new(writer.stdout.take().unwrap()).lines();
        let recorded = lines.by_ref().filter_map(|line| line.ok()?.strip_prefix("recorded ")?.parse().ok());
        let recorded = recorded.take(8).collect();
        writer.kill().and_then(|()| writer.wait()).unwrap();
        recorded
    };
    let recorded = std::thread::scope(|scope| {
        let writers = [0, 1000].map(|first| scope.spawn(move || [first, first + 500].map(write_until_killed).concat()));
        writers.map(|writer| writer.join().unwrap()).concat()
    });
    assert_eq!(recorded.len(), 32);
    let keys = Keys::in_folder(folder.path()).unwrap();
    let ledger = Log::at(folder.path().join("receipts"), &keys).verify().unwrap();
    assert!(recorded.iter().all(|&number| ledger.standing(&key(number)) == Standing::Passed));
}

#[test]
fn a_full_segment_is_sealed_and_the_next_chains_to_it() {
    let machine = Machine::with_passes(1);
    machine.log().record(vec![Receipt::new(key(1), Verdict::Note, "", "x".repeat(SEGMENT_BYTES))]).unwrap();
    machine.record(2, Verdict::Passed);
    let sealed = fs::read_to_string(machine.segment(1)).unwrap();
    assert!(sealed.ends_with(" sealed\n") && machine.segment(1).metadata().unwrap().permissions().readonly());
    let ledger = machine.log().read().unwrap();
    assert_eq!([0, 2].map(|number| ledger.standing(&key(number))), [Standing::Passed; 2]);

    fs::remove_file(machine.segment(1)).unwrap();
    assert_eq!(fault(machine.log().read().unwrap_err()), Fault::Broken);
    fs::write(machine.segment(1), sealed.split_inclusive('\n').take(2).collect::<String>()).unwrap();
    assert_eq!(fault(machine.log().read().unwrap_err()), Fault::CutShort);
    fs::rename(machine.segment(2), machine.segment(1)).unwrap();
    assert_eq!(fault(machine.log().read().unwrap_err()), Fault::Broken);
}

#[test]
fn only_a_trusted_signer_counts() {
    let (stranger, mut user) = (Machine::with_passes(1), Machine::new());
    let signer = stranger.keys.signer().public();
    assert_eq!(user.import(&stranger.export()), Err(Fault::Untrusted(signer)));
    fs::create_dir_all(user.log().folder()).unwrap();
    fs::copy(stranger.segment(1), user.segment(1)).unwrap();
    assert_eq!(fault(user.log().read().unwrap_err()), Fault::Untrusted(signer));
    fs::remove_file(user.segment(1)).unwrap();

    user.keys.set_trust(signer, true).unwrap();
    assert_eq!((user.import(&stranger.export()), user.standing(0)), (Ok(1), Standing::Passed));
    user.keys.set_trust(signer, false).unwrap();
    assert_eq!(user.standing(0), Standing::Untrusted(signer));

    // Trust is not passed on with the receipts.
    let mut third = Machine::new();
    third.keys.set_trust(user.keys.signer().public(), true).unwrap();
    assert_eq!((third.import(&user.export()), third.standing(0)), (Ok(1), Standing::Untrusted(signer)));
}

#[test]
fn an_untrusted_pass_does_not_hide_a_failure() {
    let (mut stranger, mut user) = (Machine::new(), Machine::new());
    let signer = stranger.keys.signer().public();
    user.record(0, Verdict::Failed);
    stranger.keys.set_trust(user.keys.signer().public(), true).unwrap();
    stranger.import(&user.export()).unwrap();
    stranger.record(0, Verdict::Passed);
    user.keys.set_trust(signer, true).unwrap();
    assert_eq!((user.import(&stranger.export()), user.standing(0)), (Ok(1), Standing::Passed));
    user.keys.set_trust(signer, false).unwrap();
    assert_eq!(user.standing(0), Standing::Failed);
}

#[test]
fn a_failure_revokes_until_the_next_pass() {
    let machine = Machine::new();
    for (verdict, standing) in [(Verdict::Passed, Standing::Passed), (Verdict::Failed, Standing::Failed)].repeat(3) {
        machine.record(0, verdict);
        assert_eq!(machine.standing(0), standing);
    }
}

#[test]
fn imports_merge_in_any_order_and_repeatedly() {
    let [a, b, c] = [(); 3].map(|()| Machine::in_team());
    b.record(0, Verdict::Failed);
    b.record(1, Verdict::Failed);
    a.record(0, Verdict::Passed);
    a.record(2, Verdict::Passed);
    c.import(&b.export()).unwrap();
    c.record(1, Verdict::Passed);
    let files = [a.export(), b.export(), c.export()];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let merged = Machine::in_team();
        let import_all = || order.iter().map(|&file| merged.import(&files[file]).unwrap()).sum::<usize>();
        assert_eq!([import_all(), import_all()], [5, 0]);
        assert_eq!([0, 1, 2].map(|key| merged.standing(key)), [Standing::Failed, Standing::Passed, Standing::Passed]);
    }
}

#[test]
fn an_export_that_lost_its_end_is_refused() {
    let (sender, receiver) = (Machine::in_team(), Machine::in_team());
    sender.record(0, Verdict::Passed);
    sender.record(0, Verdict::Failed);
    let text = String::from_utf8(sender.export()).unwrap();
    assert_eq!(
        receiver.import(text.split_inclusive('\n').take(2).collect::<String>().as_bytes()),
        Err(Fault::CutShort)
    );
    assert_eq!(receiver.import(b"PK\x03\x04"), Err(Fault::NotReceipts));
    assert_eq!(receiver.standing(0), Standing::Unknown);
}

#[test]
fn a_file_in_version_1_of_the_format_is_read() {
    let machine = Machine::in_team();
    assert_eq!(machine.import(include_bytes!("version-1.receipts")), Ok(3));
    assert_eq!([0, 1].map(|key| machine.standing(key)), [Standing::Passed, Standing::Failed]);
}

#[cfg(unix)]
#[test]
fn the_private_key_is_made_once_for_the_user_alone() {
    use std::os::unix::fs::PermissionsExt;
    let Machine { folder, keys } = Machine::new();
    assert_eq!(folder.path().join("signing.key").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(Keys::in_folder(folder.path()).unwrap().signer().public(), keys.signer().public());
}
