//! What the tests of whole trees share.

use crate::support::{Folder, Run};

/// A small project with calls across files, a lock file and a fixture.
pub const SHOP: [(&str, &str); 6] = [
    ("shop/__init__.py", ""),
    ("shop/tax.py", "RATE = 20\ndef add(n):\n    return n + n * RATE\ndef waive(n):\n    return n\n"),
    ("shop/cart.py", "from shop import tax\nclass Cart:\n    def total(self, n):\n        return tax.add(n)\n"),
    ("tests/test_cart.py", "import json\nfrom shop.cart import Cart\ndef test():\n    assert Cart().total(1)\n"),
    ("tests/fixtures/input.py", "x = 1\n"),
    ("uv.lock", "version = 1\n"),
];

impl Folder {
    /// A repository with one commit of some files.
    pub fn committed<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Folder {
        let folder = Folder::with(files);
        folder.git(&["init"]);
        folder.commit();
        folder
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let settings = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"];
        let run = Run::of(&mut self.program("git", &[&settings, arguments].concat()));
        assert_eq!(run.code, 0, "git {arguments:?}: {run:?}");
        run.out
    }

    pub fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--message", "change"]);
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.path().display())
    }

    pub fn remove(&self, path: &str) {
        let path = self.path().join(path);
        std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path)).unwrap();
    }

    pub fn rename(&self, from: &str, to: &str) {
        std::fs::rename(self.path().join(from), self.path().join(to)).unwrap();
    }

    /// F_W4, from `repo --hash` with some more arguments.
    pub fn root(&self, arguments: &[&str]) -> String {
        Run::of(&mut self.command(&[&["repo", "--hash"], arguments].concat())).digest()
    }

    /// The paths that `repo` lists.
    pub fn listed(&self, arguments: &[&str]) -> Vec<String> {
        let document = self.run(&[&["repo", "--json"], arguments].concat()).json();
        document["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap().to_owned()).collect()
    }
}

impl Run {
    /// The one digest that a run which went well printed.
    pub fn digest(self) -> String {
        assert!(self.code == 0 && self.out.len() == 65, "{self:?}");
        self.out
    }

    #[track_caller]
    pub fn assert_fails(&self, code: i32, message: &str) {
        assert!(self.code == code && self.out.is_empty() && self.err.contains(message), "{self:?}");
    }
}
