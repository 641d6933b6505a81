//! Pins every digest of one sample in each language, so that no change to a rule or to the encoding passes
//! unnoticed. After a release, such a change must raise `IDENTITY_VERSION`.

use std::fmt::Write;
use std::path::Path;

use canontra::{Dialect, Fingerprinter, IDENTITY_VERSION, Tier};

use crate::support::Folder;

#[test]
fn digests_are_as_pinned() {
    let mut samples: Vec<_> = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/pinned").read_dir().unwrap().collect();
    samples.sort_by_key(|entry| entry.as_ref().unwrap().file_name());
    let tree = Folder::with([("notes.txt", "Not source.\n")]);
    let mut text = format!("identity version {IDENTITY_VERSION}\n");
    let mut fingerprinter = Fingerprinter::new();
    for sample in samples.into_iter().map(Result::unwrap) {
        let Some(dialect) = Dialect::for_path(sample.path()) else { continue };
        let source = std::fs::read_to_string(sample.path()).unwrap().replace("\r\n", "\n");
        tree.write(sample.file_name(), &source);
        let file = fingerprinter.analyze(&source, dialect).unwrap();
        writeln!(text, "{}", sample.file_name().display()).unwrap();
        Tier::ALL.iter().for_each(|&tier| writeln!(text, "  {} {}", file.fingerprints.get(tier), tier.key()).unwrap());
        file.symbols().iter().for_each(|symbol| writeln!(text, "  {} {}", symbol.digest, symbol.name).unwrap());
    }
    writeln!(text, "{:#}", tree.run(&["repo", "--json"]).json()["fingerprints"]).unwrap();
    insta::with_settings!({snapshot_path => "../pinned", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("digests", text);
    });
}
