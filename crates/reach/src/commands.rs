//! The commands that run some tests.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::{Runner, Suite, Test};

/// More bytes of arguments than this go to another command. Windows allows 32,767.
const MOST_BYTES: usize = 30_000;

/// A program with its arguments. No shell reads it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Command {
    /// The folder that it runs in, from the root.
    pub cwd: String,
    /// The program and its arguments.
    pub argv: Vec<String>,
}

/// As few commands as run all the tests. `go test` and `cargo test` run their neighbours too.
pub fn commands<'t>(tests: impl IntoIterator<Item = &'t Test>) -> Vec<Command> {
    let mut groups: BTreeMap<(&Suite, bool), BTreeSet<&[String]>> = BTreeMap::new();
    for test in tests {
        for arguments in &test.arguments {
            // Cargo takes `--doc` with no other target.
            let is_apart = test.suite.runner == Runner::Cargo && arguments[0] == "--doc";
            groups.entry((&test.suite, is_apart)).or_default().insert(arguments);
        }
    }
    let mut commands: Vec<Command> = Vec::new();
    for ((suite, _), group) in groups {
        let mut bytes = MOST_BYTES;
        for arguments in group {
            if bytes >= MOST_BYTES {
                commands.push(Command { cwd: suite.cwd.clone(), argv: suite.argv.clone() });
                bytes = 0;
            }
            bytes += arguments.iter().map(|argument| argument.len() + 1).sum::<usize>();
            commands.last_mut().expect("one was pushed").argv.extend_from_slice(arguments);
        }
    }
    commands
}
