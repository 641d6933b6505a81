//! Pairs of files, and the tiers that must be equal or differ. The cases are model-labelled.

use canontra::{Dialect, Fingerprinter, Fingerprints, Tier};
use serde::Deserialize;

use crate::support::cases;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    pub file: String,
    pub why: String,
    #[serde(default)]
    pub same: Vec<String>,
    #[serde(default)]
    pub differ: Vec<String>,
    pub a: String,
    pub b: String,
}

impl Case {
    /// What is wrong, if anything.
    pub fn fault(&self) -> Option<String> {
        assert!(!self.same.is_empty() || !self.differ.is_empty(), "{} asserts nothing", self.name);
        let faults = match (self.fingerprints(&self.a), self.fingerprints(&self.b)) {
            (Ok(a), Ok(b)) => {
                let is_same = |key: &&String| Tier::from_key(key).map(|tier| a.get(tier) == b.get(tier)).expect(key);
                let equal = self.differ.iter().filter(is_same).map(|key| format!("UNSAFE: {key} is equal"));
                let moved = self.same.iter().filter(|key| !is_same(key)).map(|key| format!("{key} differs"));
                equal.chain(moved).collect()
            }
            (Err(error), _) | (_, Err(error)) => vec![error],
        };
        (!faults.is_empty()).then(|| format!("{}: {} ({})", self.name, faults.join("; "), self.why))
    }

    fn fingerprints(&self, source: &str) -> Result<Fingerprints, String> {
        let dialect = Dialect::for_path(&self.file).ok_or("unknown language")?;
        let mut fingerprinter = Fingerprinter::new();
        let file = fingerprinter.analyze(source, dialect).map_err(|error| error.to_string())?;
        file.analysis().verify()?;
        Ok(file.fingerprints)
    }
}

fn check(language: &str) {
    let cases: Vec<Case> = cases("pairs", language);
    let faults: Vec<String> = cases.iter().filter_map(Case::fault).collect();
    assert!(faults.is_empty(), "{} of {}:\n{}", faults.len(), cases.len(), faults.join("\n"));
}

#[test]
fn the_file_before_changes_no_digest() {
    let mut used = Fingerprinter::new();
    for case in cases::<Case>("pairs", "") {
        let dialect = Dialect::for_path(&case.file).unwrap();
        for source in [&case.a, &case.b, "(", &case.b, &format!("{}\n\n", case.b), &case.a] {
            let describe = |file: canontra::Analyzed| (file.fingerprints, file.symbols());
            let fresh = Fingerprinter::new().analyze(source, dialect).map(describe).ok();
            assert_eq!(used.analyze(source, dialect).map(describe).ok(), fresh, "{}", case.name);
        }
    }
}

#[test]
fn python() {
    check("python");
}

#[test]
fn javascript() {
    check("javascript");
}

#[test]
fn typescript() {
    check("typescript");
}

#[test]
fn go() {
    check("go");
}

#[test]
fn rust() {
    check("rust");
}

#[test]
fn lli() {
    check("lli");
}
