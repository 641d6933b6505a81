//! `watch`, driven as an editor would.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStderr, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::Value;

use crate::folders::SHOP;
use crate::support::Folder;

struct Watching {
    child: Child,
    errors: BufReader<ChildStderr>,
    /// Each file that is reported, as its level, its path and its symbols.
    reports: Receiver<String>,
}

impl Watching {
    fn start(folder: &Folder) -> Watching {
        let mut child =
            folder.command(&["watch", "--json"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, reports)) = (BufReader::new(child.stdout.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || {
            let text = |value: &Value, keys: [&str; 2]| keys.map(|key| value[key].as_str().unwrap()).join(" ");
            for line in lines.map_while(Result::ok) {
                for file in serde_json::from_str::<Value>(&line).unwrap()["files"].as_array().unwrap() {
                    let symbols =
                        file["symbols"].as_array().unwrap().iter().map(|symbol| text(symbol, ["change", "name"]));
                    let words: Vec<String> = [text(file, ["level", "path"])].into_iter().chain(symbols).collect();
                    let _ = sender.send(words.join(", "));
                }
            }
        });
        let mut watching = Watching { errors: BufReader::new(child.stderr.take().unwrap()), child, reports };
        watching.expect_message("watching");
        watching
    }

    #[track_caller]
    fn expect(&self, wanted: &[&str]) {
        let mut found: Vec<String> =
            wanted.iter().map(|_| self.reports.recv_timeout(Duration::from_secs(30)).unwrap()).collect();
        found.sort();
        assert_eq!(found, wanted);
    }

    #[track_caller]
    fn expect_message(&mut self, wanted: &str) {
        let mut line = String::new();
        self.errors.read_line(&mut line).unwrap();
        assert!(line.contains(wanted), "{line}");
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// Saves by rename, so that the file is never seen half written.
fn save(folder: &Folder, path: &str, text: &str) {
    folder.write("../saved", text);
    folder.rename("../saved", path);
}

#[test]
fn each_save_is_reported_with_its_level_and_symbols() {
    let folder = Folder::committed(SHOP);
    let (watching, (path, cart)) = (Watching::start(&folder), SHOP[2]);
    let waived = cart.replace("add", "waive");
    for (path, text, wanted) in [
        (path, &*format!("# A cart.\n{cart}"), "cosmetic shop/cart.py"),
        (path, "def f(:\n", "unparsed shop/cart.py"),
        (path, &waived, "internal shop/cart.py, changed Cart.total"),
        (path, &waived.replace("total", "sum"), "api shop/cart.py, added Cart.sum, removed Cart.total"),
        ("tests/fixtures/input.py", "x=1\n", "internal tests/fixtures/input.py"),
        ("uv.lock", "version = 2\n", "internal uv.lock"),
    ] {
        save(&folder, path, text);
        watching.expect(&[wanted]);
    }
    File::options().append(true).open(folder.path().join("shop/tax.py")).unwrap().write_all(b"\n").unwrap();
    watching.expect(&["cosmetic shop/tax.py"]);
}

#[test]
fn folders_come_and_go_and_ignored_ones_are_silent() {
    let files = [(".gitignore", "build\n*.log\n"), ("build/a.py", ""), ("logs/a.log", "")];
    for folder in [Folder::committed(files), Folder::with(files)] {
        let watching = Watching::start(&folder);
        for path in ["build/b.py", "b.log", ".a.py.swp", ".canontra/cache.bin", "new/deep/a.py", "logs/a.py"] {
            folder.write(path, "");
        }
        watching.expect(&["added logs/a.py", "added new/deep/a.py"]);
        folder.rename("new", "moved");
        watching.expect(&["added moved/deep/a.py", "removed new/deep/a.py"]);
        save(&folder, "moved/deep/a.py", "\n");
        watching.expect(&["cosmetic moved/deep/a.py"]);

        folder.rename("moved", "../gone");
        folder.write("moved/deep/b.py", "");
        watching.expect(&["added moved/deep/b.py", "removed moved/deep/a.py"]);
        folder.remove("moved/deep/b.py");
        watching.expect(&["removed moved/deep/b.py"]);

        save(&folder, ".gitignore", "*.log\n");
        watching.expect(&["added build/a.py", "added build/b.py", "internal .gitignore"]);
        folder.remove("build/a.py");
        watching.expect(&["removed build/a.py"]);
    }
}

#[test]
fn bad_settings_are_survived_and_a_deleted_root_ends_the_run() {
    let folder = Folder::with([("a.py", ""), ("b.py", "")]);
    let mut watching = Watching::start(&folder);
    save(&folder, "canontra.toml", "exclude = [");
    watching.expect_message("canontra.toml: line 1");
    save(&folder, "canontra.toml", "exclude = [\"b.py\"]");
    watching.expect(&["added canontra.toml", "removed b.py"]);
    std::fs::remove_dir_all(folder.path()).unwrap();
    assert_eq!(watching.child.wait().unwrap().code(), Some(4));
}
