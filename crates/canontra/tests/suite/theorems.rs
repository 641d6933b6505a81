//! The two theorems, on random programs in each language.
//!
//! Invariance: edits that preserve meaning keep every tier but F0. Sensitivity: a mutation changes F1 and F4.

mod print;
mod program;

use canontra::{Dialect, Fingerprinter, Fingerprints, Tier};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use print::{Syntax, print};
use program::{program, style};

fn tiers(syntax: &Syntax, source: &str) -> Fingerprints {
    let mut fingerprinter = Fingerprinter::new();
    let file = fingerprinter.analyze(source, Dialect::named(syntax.language).unwrap());
    let file = file.unwrap_or_else(|error| panic!("{error}\n{source}"));
    file.analysis().verify().unwrap_or_else(|fault| panic!("{fault}\n{source}"));
    file.fingerprints
}

fn runner() -> TestRunner {
    TestRunner::new(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })
}

fn invariance(syntax: &Syntax) {
    let result = runner().run(&(program(), style(), style()), |(program, one, other)| {
        let (a, b) = (print(syntax, &program, &one, None).text, print(syntax, &program, &other, None).text);
        let (old, new) = (tiers(syntax, &a), tiers(syntax, &b));
        for tier in &Tier::ALL[1..] {
            prop_assert_eq!(old.get(*tier), new.get(*tier), "{} moved:\n{}\n{}", tier.key(), a, b);
        }
        Ok(())
    });
    result.unwrap_or_else(|error| panic!("{error}"));
}

fn sensitivity(syntax: &Syntax) {
    let result = runner().run(&(program(), style(), style(), any::<Index>()), |(program, one, other, site)| {
        let original = print(syntax, &program, &one, None);
        let mutant = print(syntax, &program, &other, Some(site.index(original.sites))).text;
        let (old, new) = (tiers(syntax, &original.text), tiers(syntax, &mutant));
        prop_assert!(old.f1 != new.f1 && old.f4 != new.f4, "the mutant survived:\n{}\n{}", original.text, mutant);
        Ok(())
    });
    result.unwrap_or_else(|error| panic!("{error}"));
}

macro_rules! theorems {
    ($($language:ident: $syntax:ident),*) => {$(
        mod $language {
            #[test]
            fn edits_that_preserve_meaning_keep_the_tiers() {
                super::invariance(&super::print::$syntax);
            }

            #[test]
            fn mutations_change_f1_and_f4() {
                super::sensitivity(&super::print::$syntax);
            }
        }
    )*};
}

theorems!(python: PYTHON, javascript: JAVASCRIPT, typescript: TYPESCRIPT, go: GO, rust: RUST);
