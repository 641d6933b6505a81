//! No command opens a socket, and neither does the git that it starts.
#![cfg(target_os = "linux")]

use crate::folders::SHOP;
use crate::support::{Folder, Run};

/// The network calls of a command and of all that it starts.
fn network_calls(folder: &Folder, command: &[&str]) -> String {
    let strace = ["-f", "-qq", "-e", "trace=%network", "-e", "signal=none", "-o", "../calls"];
    let run = Run::of(&mut folder.program("strace", &[&strace, command].concat()));
    // `timeout` ends a watch with 124.
    assert!(matches!(run.code, 0 | 1 | 124), "{command:?}: {run:?}");
    let calls = std::fs::read_to_string(folder.path().join("../calls")).unwrap();
    // A thread that is in some other call when the process ends is shown as `???`.
    calls.lines().filter(|line| !line.contains("???")).collect()
}

#[test]
#[ignore = "needs strace and python"]
fn no_command_opens_a_socket() {
    let settings = "[[runners]]\nfiles = ['*.py']\ncommand = ['true']\n";
    let origin = Folder::committed(SHOP.into_iter().chain([("canontra.toml", settings)]));
    origin.write("shop/tax.py", "def add(n):\n    return n\n");
    origin.commit();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    // The clone lacks the old blobs, which git would fetch if it were let. Its origin is a folder.
    let folder = Folder::with::<&str, &str>([]);
    folder.git(&["clone", "--filter=blob:none", &origin.url(), "."]);
    folder.write("shop/cart.py", "class Cart: pass\n");

    let traced = [
        "fp shop/cart.py",
        "compare shop/cart.py shop/tax.py",
        "repo --rev HEAD~1",
        "diff HEAD~1 --format html",
        "impact --base HEAD~1",
        "impact --replay 2",
        "key shop",
        "graph . --format svg",
        "slice Cart",
        "test",
        "receipts export ../receipts",
        "receipts import ../receipts",
        "receipts verify",
        "watch",
        "cache verify",
        "completions bash",
        "man",
    ];
    for line in traced {
        let start: &[&str] = match line {
            "watch" => &["timeout", "2"],
            // The runner and its interpreter are the user's own, so they are not followed.
            "test" => &["--detach-on=execve"],
            _ => &[],
        };
        let command = [start, &[env!("CARGO_BIN_EXE_canontra")], &Vec::from_iter(line.split(' '))].concat();
        assert_eq!(network_calls(&folder, &command), "", "{line}");
    }
    assert!(folder.git(&["rev-list", "--objects", "--missing=print", "HEAD"]).contains('?'), "nothing was fetched");
    let opens_one = ["python3", "-c", "import socket; socket.socket()"];
    assert!(network_calls(&folder, &opens_one).contains("socket("), "a socket would be seen");
    for name in crate::manual::subcommands(&folder.run(&["--help"]).out) {
        assert!(traced.iter().any(|line| line.split(' ').next() == Some(name)), "{name} is not traced");
    }
}
