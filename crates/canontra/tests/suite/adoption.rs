//! What a newcomer meets first: the README's examples, and the GitHub Action.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use crate::examples::blocks;
use crate::manual::root;
use crate::support::{Folder, Run, cases};

#[derive(Deserialize)]
struct Example {
    before: BTreeMap<String, String>,
    after: BTreeMap<String, String>,
}

/// The README's project, committed. `before_edit` runs on it, and then the change is made.
fn example(before_edit: impl FnOnce(&Folder)) -> Folder {
    let Example { before, after } = cases("readme", "").remove(0);
    let folder = Folder::committed(before.iter().map(|(path, text)| (&**path, &**text)));
    before_edit(&folder);
    after.iter().for_each(|(path, text)| folder.write(path, text));
    folder
}

/// A shell with the command on its path, whose two outputs are one, as on a terminal.
fn shell(folder: &Folder, line: &str) -> Run {
    let programs = Path::new(env!("CARGO_BIN_EXE_canontra")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    Run::of(folder.program("bash", &["-c", &format!("exec 2>&1; {line}")]).env("PATH", path))
}

#[test]
#[ignore = "needs python with pytest"]
fn the_readme_shows_what_the_commands_print() {
    let folder = example(|folder| assert_eq!(shell(folder, "canontra test").code, 0));
    let page = std::fs::read_to_string(root().join("README.md")).unwrap();
    let sessions: String = blocks(&page).into_iter().filter(|block| block.1 == "console").map(|it| it.2).collect();
    let mut ran = Vec::new();
    for (command, shown) in sessions.split("$ canontra ").filter_map(|step| step.split_once('\n')) {
        let printed = shell(&folder, &format!("canontra {command}")).out;
        // `…` stands for the runner's own lines.
        let (start, end) = shown.split_once("…\n").unwrap_or((shown, shown));
        assert!(printed.starts_with(start) && printed.ends_with(end), "{command}:\n{printed}");
        ran.push(command);
    }
    assert!(ran.contains(&"diff") && ran.contains(&"test"), "{ran:?}");
}

#[test]
fn the_action_writes_the_summary_the_findings_and_the_level() {
    let folder = example(|_| {});
    let action = |inputs: &str| {
        let files = "GITHUB_STEP_SUMMARY=../summary GITHUB_OUTPUT=../outputs SARIF_FILE=../found.sarif";
        shell(&folder, &format!("{files} {inputs} bash '{}/packaging/action'", root().display()))
    };
    let read = |name: &str| std::fs::read_to_string(folder.path().with_file_name(name)).unwrap();
    assert_eq!(action("BASE=HEAD FAIL_ON=breaking").code, 1);
    assert_eq!(read("outputs"), "level=breaking\nsarif-file=../found.sarif\n");
    assert_eq!(read("summary"), folder.run(&["diff", "--format", "markdown"]).out);
    assert_eq!(read("found.sarif"), folder.run(&["diff", "--format", "sarif"]).out);
    assert_eq!(action("BASE=HEAD FAIL_ON=never").code, 0);
    let lost = action("BASE=missing FAIL_ON=never");
    assert!(lost.code != 0 && lost.out.contains("`missing` is no revision"), "{lost:?}");
}
