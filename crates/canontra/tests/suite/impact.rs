//! Which tests a change reaches, and keys for other caches. The cases are model-labelled.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{Folder, cases};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    name: String,
    why: String,
    must: Vec<String>,
    must_not: Vec<String>,
    before: BTreeMap<String, String>,
    after: BTreeMap<String, String>,
    delete: Vec<String>,
}

impl Case {
    fn fault(&self) -> Option<String> {
        let folder = Folder::committed(self.before.iter().map(|(path, text)| (&**path, &**text)));
        self.after.iter().for_each(|(path, text)| folder.write(path, text));
        self.delete.iter().for_each(|path| folder.remove(path));
        let selected = selected(&folder, &[]);
        let missed: Vec<_> = self.must.iter().filter(|test| !selected.contains(test)).collect();
        let extra: Vec<_> = self.must_not.iter().filter(|test| selected.contains(test)).collect();
        (missed.len() + extra.len() > 0)
            .then(|| format!("{}: misses {missed:?}, selects {extra:?} ({})", self.name, self.why))
    }
}

fn report(folder: &Folder, arguments: &[&str]) -> Value {
    folder.run(&[&["impact", "--json"], arguments].concat()).json()
}

fn selected(folder: &Folder, arguments: &[&str]) -> Vec<String> {
    let report = report(folder, arguments);
    report["tests"].as_array().unwrap().iter().map(|test| test["path"].as_str().unwrap().to_owned()).collect()
}

fn check(language: &str) {
    let faults: Vec<String> = cases("impact", language).iter().filter_map(Case::fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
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
fn go() {
    check("go");
}

#[test]
fn rust() {
    check("rust");
}

const CART: &str = "class Cart:\n    def total(self):\n        return 1\ndef other():\n    return 2\n";
const MIXED: [(&str, &str); 15] = [
    ("README.md", "Words.\n"),
    ("api/pyproject.toml", "[project]\nname = 'api'\n"),
    ("api/cart.py", CART),
    ("api/tests/test_cart.py", "from cart import Cart\ndef test_total():\n    assert Cart().total()\n"),
    ("api/tests/test_other.py", "from cart import other\ndef test_other():\n    assert other()\n"),
    ("web/package.json", r#"{"name": "web", "scripts": {"test": "vitest"}}"#),
    ("web/sum.ts", "export const sum = (a: number) => a + 1\n"),
    ("web/sum it's.test.ts", "import { sum } from './sum'\ntest('sum', () => sum(1))\n"),
    ("job/go.mod", "module example.com/job\n"),
    ("job/run/run.go", "package run\nfunc Run() int { return 1 }\nfunc unused() int { return 2 }\n"),
    ("job/run/a_test.go", "package run\nimport \"testing\"\nfunc TestA(t *testing.T) { Run() }\n"),
    ("job/run/b_test.go", "package run\nimport \"testing\"\nfunc TestB(t *testing.T) { Run() }\n"),
    ("core/Cargo.toml", "[package]\nname = 'kernel'\nedition = '2021'\n"),
    ("core/src/lib.rs", "pub fn one() -> u8 { 1 }\nfn unused() -> u8 { 2 }\n"),
    ("core/tests/one.rs", "#[test]\nfn one() { kernel::one(); }\n"),
];

#[test]
fn a_chain_leads_to_the_changed_method_and_the_cache_changes_nothing() {
    let folder = Folder::committed(MIXED);
    assert_eq!(report(&folder, &[])["commands"], json!([]));
    folder.write("api/cart.py", CART.replace("1", "3"));
    let via = ["api/tests/test_cart.py:test_total", "api/cart.py:Cart.total"];
    for arguments in [&[][..], &[], &["--no-cache"]] {
        let report = report(&folder, arguments);
        assert_eq!(report["tests"], json!([{"path": "api/tests/test_cart.py", "via": via}]));
        assert_eq!(report["commands"], json!([{"cwd": "api", "argv": ["pytest", "tests/test_cart.py"]}]));
        assert_eq!(report["total"], 6);
    }
}

#[test]
fn a_missing_base_selects_everything_with_each_project_s_command() {
    let folder = Folder::committed(MIXED);
    let report = report(&folder, &["--base", "origin/main"]);
    assert!(report["fallback"].as_str().unwrap().contains("origin/main"));
    let commands = json!([
        {"cwd": "api", "argv": ["pytest", "tests/test_cart.py", "tests/test_other.py"]},
        {"cwd": "core", "argv": ["cargo", "test", "--test", "one"]},
        {"cwd": "job", "argv": ["go", "test", "./run"]},
        {"cwd": "web", "argv": ["npx", "--no-install", "vitest", "run", "sum it's.test.ts"]},
    ]);
    assert_eq!(report["commands"].as_array().unwrap()[..4], commands.as_array().unwrap()[..]);
    assert!(folder.run(&["impact", "--base", "origin/main"]).out.contains(r#"vitest run "sum it's.test.ts")"#));
    assert_eq!(selected(&Folder::with(MIXED), &[]).len(), 6);
}

#[test]
fn code_that_no_test_reaches_gets_its_build_check() {
    let folder = Folder::committed(MIXED);
    for (path, text) in [MIXED[9], MIXED[13]] {
        folder.write(path, text.replace('2', "\"two\""));
    }
    let report = report(&folder, &[]);
    assert_eq!(report["tests"], json!([]));
    let programs: Vec<_> = report["commands"].as_array().unwrap().iter().map(|it| &it["argv"][0]).collect();
    assert_eq!(programs, ["go", "cargo"]);
}

#[test]
fn shards_hold_each_test_once_and_keep_a_package_together() {
    let folder = Folder::committed(MIXED);
    folder.write("tool.sh", "true\n");
    let shards = ["1/3", "2/3", "3/3"].map(|shard| selected(&folder, &["--shard", shard]));
    let mut all = shards.concat();
    all.sort();
    assert_eq!((all.len(), &all), (6, &selected(&folder, &[])));
    assert!(shards.iter().all(|shard| shard.iter().filter(|path| path.ends_with(".go")).count() != 1));
    folder.run(&["impact", "--shard", "0/3"]).assert_fails(2, "counting from 1");
}

#[test]
fn the_old_settings_apply_and_a_lost_test_is_reported() {
    let settings = "always = ['test_other.py']\ninert = ['*.sh']\n[[depends]]\nfiles = ['/core/tests']\non = ['/web/sum.ts']\n\
                    [[runners]]\nfiles = ['/api']\ncommand = ['uv', 'run', 'pytest']\n";
    let folder = Folder::committed(MIXED.into_iter().chain([("canontra.toml", settings)]));
    folder.write("tool.sh", "true\n");
    folder.remove("job/run/b_test.go");
    let found = report(&folder, &[]);
    assert_eq!(found["vanished"], json!(["job/run/b_test.go"]));
    assert_eq!(found["commands"][0]["argv"], json!(["uv", "run", "pytest", "tests/test_other.py"]));
    folder.commit();
    folder.write("web/sum.ts", format!("{}// Words.\n", MIXED[6].1));
    assert_eq!(selected(&folder, &[]), ["api/tests/test_other.py", "core/tests/one.rs"]);
    folder.write("canontra.toml", "inert = ['*']\ntests = ['!*']\n");
    assert_eq!(selected(&folder, &[]).len(), 5);
}

#[cfg(unix)]
#[test]
fn a_change_behind_a_link_counts() {
    let folder = Folder::with(MIXED);
    folder.write("web/rates.json", "1");
    std::os::unix::fs::symlink("../web/rates.json", folder.path().join("api/rates.json")).unwrap();
    std::os::unix::fs::symlink("../../web/sum.ts", folder.path().join("core/src/sum.ts")).unwrap();
    folder.git(&["init"]);
    folder.commit();
    folder.write("web/sum.ts", "export const sum = () => 2\n");
    assert_eq!(selected(&folder, &[]), ["core/tests/one.rs", "web/sum it's.test.ts"]);
    folder.write("web/rates.json", "2");
    assert!(selected(&folder, &[]).contains(&"api/tests/test_other.py".to_owned()));
}

#[test]
fn a_replay_counts_each_commit_and_names_what_forced_a_full_run() {
    let folder = Folder::committed(MIXED);
    for (path, text) in [("README.md", "More."), ("api/cart.py", &CART.replace("1", "3")), ("versions.lock", "2")] {
        folder.write(path, text);
        folder.commit();
    }
    let replay = report(&folder, &["--replay", "10"]);
    let counts: Vec<_> = replay["commits"].as_array().unwrap().iter().map(|commit| &commit["selected"]).collect();
    assert_eq!(counts, [6, 1, 0]);
    assert_eq!(replay["full_runs"], json!({"versions.lock": 1}));
}

#[test]
fn a_key_follows_meaning_and_an_exact_key_follows_bytes() {
    let folder = Folder::committed(MIXED);
    let keys = || {
        [&["key"][..], &["key", "--exact"]].map(|key| folder.run(&[key, &["api/tests/test_cart.py"]].concat()).digest())
    };
    let first = keys();
    folder.write("web/sum.ts", "export const sum = 1\n");
    assert_eq!(keys(), first);
    folder.write("api/cart.py", format!("# Words.\n{CART}"));
    assert_eq!([keys()[0] == first[0], keys()[1] == first[1]], [true, false]);
    folder.write("api/cart.py", CART.replace("1", "3"));
    assert_ne!(keys()[0], first[0]);
}

#[test]
fn a_key_that_fails_never_repeats() {
    let folder = Folder::committed([(".gitignore", "built"), ("built/a.js", "")]);
    for (path, code) in [("absent", 4), ("built", 2), ("..", 2)] {
        let [a, b] = [(); 2].map(|()| folder.run(&["key", path]));
        assert!(a.code == code && a.err.contains(path) && a.out != b.out, "{a:?}");
    }
}
