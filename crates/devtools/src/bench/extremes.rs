//! Inputs of unusual size: single files, long functions, and a long log of receipts.

use std::fs;
use std::path::{Path, PathBuf};

use canontra_engine::Digest;
use canontra_receipts::{Keys, Log, Receipt, Verdict};

use super::timer::{Timer, milliseconds};
use super::{Row, trees};
use crate::Result;

pub const FILES: &str = "file | KB | `fp` | peak memory";
pub const RECEIPTS: &str = "receipts in the log | `test`, with nothing to run";

const BRANCHES: usize = 10_000;
/// A file's name, what starts its function, a branch in which `#` is a number, and what ends the function.
const LONG_FUNCTIONS: [[&str; 4]; 4] = [
    ["branches.py", "def f(x, y):\n", "    if x == #:\n        y += #\n", "    return y\n"],
    ["branches.js", "function f(x, y) {\n", "if (x == #) { y += # }\n", "return y }\n"],
    ["branches.go", "package p\nfunc f(x, y int) int {\n", "if x == # { y += # }\n", "return y }\n"],
    ["branches.rs", "fn f(x: u32, mut y: u32) -> u32 {\n", "if x == # { y += # }\n", "y }\n"],
];

const RUNS_IN_LOG: usize = 50;
const RECEIPTS_OF_RUN: usize = 2000;

pub fn files(timer: &Timer, given: &[PathBuf]) -> Result<Vec<Row>> {
    let (folder, mut paths) = (timer.folder()?, given.to_vec());
    for [name, start, branch, end] in LONG_FUNCTIONS {
        let branches: String = (0..BRANCHES).map(|number| branch.replace('#', &number.to_string())).collect();
        fs::write(folder.join(name), [start, &branches, end].concat())?;
        paths.push(folder.join(name));
    }
    let row = |path: &PathBuf| {
        let (here, arguments) = (Path::new("."), ["fp", &path.to_string_lossy()]);
        let size = format!("{:.0}", path.metadata()?.len() as f64 / 1e3);
        let cells = vec![size, milliseconds(timer.time(timer.ours(here, &arguments))?), timer.peak(here, &arguments)?];
        Ok((path.file_name().unwrap_or_default().display().to_string(), cells))
    };
    paths.iter().map(row).collect()
}

pub fn receipts(timer: &Timer) -> Result<Vec<Row>> {
    let root = timer.folder()?;
    fs::write(root.join("package.json"), r#"{"scripts": {"test": "node --test"}}"#)?;
    fs::write(root.join("a.test.js"), "require('node:test')('passes', () => {});\n")?;
    trees::commit(&root)?;
    let row = |count: usize| -> Result<Row> {
        Ok((count.to_string(), vec![milliseconds(timer.time(timer.ours(&root, &["test"]))?)]))
    };
    let with_its_own = row(1)?;

    let keys = Keys::of_user(&timer.home())?;
    let log = Log::at(timer.home().join("receipts"), &keys);
    for run in 0..RUNS_IN_LOG {
        let receipt = |test: usize| {
            let key = Digest::of(format!("{run} {test}").as_bytes());
            Receipt::new(key.0, Verdict::Passed, format!("tests/{test}.test.js"), format!("{key:.16} {key:.8} {key}"))
        };
        log.record((0..RECEIPTS_OF_RUN).map(receipt).collect())?;
    }
    Ok(vec![with_its_own, row(RUNS_IN_LOG * RECEIPTS_OF_RUN)?])
}
