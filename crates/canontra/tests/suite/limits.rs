//! Deep code is refused and long code is read, by every command, in a capped address space.
//!
//! A case is a pattern: `«…»` is repeated, `§` in it counts the repeats, and `¤` is the name that an edit changes.

use canontra::{Dialect, fingerprint};
use serde::Deserialize;

use crate::support::{Folder, Run, cases};

/// How often long code repeats. An unoptimized build gets less, to keep the tests quick.
const LONG: usize = if cfg!(debug_assertions) { 300 } else { 100_000 };

#[derive(Deserialize)]
struct Case {
    file: String,
    /// Code that nests.
    deep: Vec<String>,
    /// Flat code.
    long: Vec<String>,
    /// Flat code of which a tenth as much is asked: `else if`s, and single declarations that `diff` compares part
    /// with part.
    wide: Vec<String>,
}

fn expand(pattern: &str, count: usize, name: &str) -> String {
    let pattern = pattern.replace('¤', name);
    let part = |(place, part): (usize, &str)| match place % 2 {
        0 => part.to_owned(),
        _ if part.contains('§') => (0..count).map(|index| part.replace('§', &index.to_string())).collect(),
        _ => part.repeat(count),
    };
    pattern.split(['«', '»']).enumerate().map(part).collect()
}

fn read(case: &Case, pattern: &str, count: usize) -> Result<(), String> {
    let result = fingerprint(expand(pattern, count, "a"), Dialect::for_path(&case.file).unwrap());
    result.map(drop).map_err(|error| error.message)
}

/// Runs the command with many threads asked for and, on Linux, 2 GB of address space.
fn run_capped(folder: &Folder, arguments: &[&str]) -> Run {
    let capped = [&["-c", r#"ulimit -v 2000000 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_canontra")], arguments];
    let mut command =
        if cfg!(target_os = "linux") { folder.program("sh", &capped.concat()) } else { folder.command(arguments) };
    Run::of(command.env("RAYON_NUM_THREADS", "64"))
}

#[test]
fn deep_code_is_refused_and_code_within_the_limit_is_read() {
    for case in cases::<Case>("limits", "") {
        for pattern in &case.deep {
            assert_eq!(read(&case, pattern, 60_000), Err(canontra_ir::TOO_DEEP.to_owned()), "{pattern}");
            assert_eq!(read(&case, pattern, 300), Ok(()), "{pattern}");
        }
    }
}

#[test]
fn the_most_that_a_parser_is_given_fits_the_stack() {
    for case in cases::<Case>("limits", "") {
        for pattern in &case.deep {
            let result = read(&case, pattern, canontra_ir::MOST_LEVELS - 10);
            assert!(result.err().is_none_or(|message| message == canontra_ir::TOO_DEEP), "{pattern}");
        }
    }
}

#[test]
fn a_tree_goes_on_past_deep_files() {
    let folder = Folder::with([("plain.py", "x = 1\n")]);
    for case in cases::<Case>("limits", "").into_iter().filter(|case| !case.deep.is_empty()) {
        folder.write(&case.file, expand(&case.deep[0], 2_000_000, "a"));
        run_capped(&folder, &["fp", &case.file]).assert_fails(3, "nested more than 1,000 deep");
    }
    let run = run_capped(&folder, &["repo", "--json"]);
    assert_eq!((run.code, run.err.matches("nested").count(), run.out.matches("\"parsed\"").count()), (0, 5, 1));
}

#[test]
fn long_code_goes_through_every_command() {
    for case in cases::<Case>("limits", "") {
        let (file, folder) = (&*case.file, Folder::committed([("notes.txt", "")]));
        let sizes = case.long.iter().map(|it| (it, LONG)).chain(case.wide.iter().map(|it| (it, LONG / 10)));
        for (pattern, count) in sizes {
            folder.write(file, expand(pattern, count, "p"));
            folder.commit();
            folder.write(file, expand(pattern, count, "q"));
            for (arguments, code) in [
                (&["fp", "--symbols", file][..], 0),
                (&["diff"], 1),
                (&["impact"], 0),
                (&["graph", file, "--kind", "dfg"], 0),
                (&["slice", file], 0),
            ] {
                let run = run_capped(&folder, arguments);
                assert!(run.code == code && !run.err.contains("nested"), "{pattern}: {arguments:?}: {}", run.err);
            }
        }
    }
}

#[test]
fn ten_thousand_branches_and_a_chain_of_a_hundred_thousand_are_ordinary() {
    for (language, pattern, count) in [
        ("js", "function f(a) { «if (a == §) { return § } else »{ return ¤ } }", 10_000),
        ("js", "function f(a) { return ¤«?.a» }", 100_000),
        ("ts", "function f(a) { return ¤« && !a» }", 100_000),
        ("jsx", "«x = <a b='('>it's ({/[(]/.test(`(${¤}`)}</a>\n»", 10_000),
        ("tsx", "«let a: <T>(b: T) => A<T> = <T,>(b: T) => ¤ < b\n»", 10_000),
        ("rust", "fn f() { ¤«.a().await?» }", 100_000),
    ] {
        let result = fingerprint(expand(pattern, count, "a"), Dialect::named(language).unwrap());
        assert_eq!(result.map(drop).map_err(|error| error.message), Ok(()), "{pattern}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_is_an_error_and_not_a_signal() {
    let folder = Folder::with([("big.go", expand("package p; var x = []int{«1,»}", 20_000_000, ""))]);
    let script = format!(r#"ulimit -v {} && exec "$0" fp big.go"#, (canontra::STACK_BYTES >> 10) + 250_000);
    Run::of(&mut folder.program("sh", &["-c", &script, env!("CARGO_BIN_EXE_canontra")])).assert_fails(4, "memory");
}
