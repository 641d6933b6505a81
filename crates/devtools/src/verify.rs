//! Runs the verifiers over real code.

use std::path::PathBuf;

use canontra_engine::{Dialect, Fingerprinter};

use crate::Result;

pub fn run(files: &[(PathBuf, Dialect)]) -> Result {
    let mut fingerprinter = Fingerprinter::new();
    let (mut refused, mut faulty, mut functions, mut phis, mut nodes) = (0, 0, 0, 0, 0);
    for (path, dialect) in files {
        match fingerprinter.analyze(std::fs::read(path)?, *dialect) {
            Ok(file) => {
                nodes += file.analysis().tree().count();
                file.analysis().each_function(|function| {
                    functions += 1;
                    phis += function.ssa.phis.len();
                });
                if let Err(fault) = file.analysis().verify() {
                    faulty += 1;
                    println!("fault: {}:{fault}", path.display());
                }
            }
            Err(error) => {
                refused += 1;
                println!("not parsed: {}:{error}", path.display());
            }
        }
    }
    println!(
        "{} files: {refused} not parsed, {faulty} with a fault; {nodes} nodes, {functions} functions, {phis} phis",
        files.len()
    );
    if refused + faulty > 0 { Err("verification failed".into()) } else { Ok(()) }
}
