//! `diff` compares only what a change reaches, and finds all that comparing every export does.

use std::collections::{BTreeMap, BTreeSet};

use canontra_change::{Level, Scope, diff};
use canontra_repo::{Pair, Repo};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::Folder;

const TREES: usize = 100;
const EDITS_OF_EACH_TREE: usize = 8;

const FILES: [&str; 8] = [
    "shop/__init__.py",
    "shop/cart.py",
    "shop/tax.py",
    "shop/tax.pyi",
    "shop/_core.py",
    "shop/_route.py",
    "shop/pay/__init__.py",
    "shop/pay/card.py",
];

/// `M` is a module, `X` and `Y` are names, and `Z` is a type.
const STATEMENTS: [&str; 27] = [
    "from M import X",
    "from M import X",
    "from M import X as Y",
    "from M import *",
    "import M as Y",
    "from shop import cart, _core",
    "__all__ = ['X', 'Y']",
    "X = Y",
    "X = Z",
    "X = list[Z]",
    "X: Z = 1",
    "def X(): pass",
    "def X(a: Z, b=1) -> Z: pass",
    "def X(a: Y): pass",
    "class X(Z): pass",
    "class X(Y):\n    def run(self, a: Z): pass",
    "class X:\n    def run(self): pass\n    size: Z",
    "class X:\n    from M import Y\n    class Inner(Y): pass",
    "class X(Protocol):\n    def run(self, a: Z): pass",
    "class X(TypedDict):\n    size: Z",
    "class X:\n    def __init__(self, a: Y):\n        self.size: Z = a",
    "@Y\ndef X(a=Y) -> Y: pass",
    "X = Y()",
    "def X(): yield",
    "if C:\n    def X(): pass",
    "class X:\n    def run(self): yield\n    size: Z",
    "def __getattr__(name): pass",
];

type Tree = BTreeMap<&'static str, Vec<String>>;

fn statement() -> impl Strategy<Value = String> {
    let name = || select(&["one", "two", "three", "_four", "card"][..]);
    let modules = &["shop", "shop.cart", "shop.tax", "shop._core", "._core", "._route", "shop.pay.card", ".", "lib"];
    let types = &["int", "str", "one", "two", "_four", "cart.one", "_core.two", "three.one"];
    (select(&STATEMENTS[..]), select(&modules[..]), name(), name(), select(&types[..])).prop_map(
        |(text, m, x, y, t)| {
            let m = if text.starts_with("import") && m.starts_with('.') { "shop._route" } else { m };
            text.replace('M', m).replace('X', x).replace('Y', y).replace('Z', t).replace("if C", "if TYPE_CHECKING")
        },
    )
}

fn tree() -> impl Strategy<Value = Tree> {
    let file = prop::option::weighted(0.85, prop::collection::vec(statement(), 1..5));
    prop::collection::vec(file, FILES.len())
        .prop_map(|texts| FILES.into_iter().zip(texts).filter_map(|(path, text)| Some((path, text?))).collect())
}

/// Puts a statement in, takes one out, does both, gives methods a parameter, or removes the file.
fn edited(tree: &Tree, (path, at, statement, how): (&'static str, Index, String, u8)) -> Tree {
    let mut tree = tree.clone();
    let statements = tree.entry(path).or_default();
    let at = at.index(statements.len().max(1));
    match how {
        _ if statements.is_empty() => statements.push(statement),
        0..2 => statements.insert(at, statement),
        2..4 => _ = statements.remove(at),
        4..7 => statements[at] = statement,
        7..9 => statements.iter_mut().for_each(|text| *text = text.replace("(self", "(self, more")),
        _ => _ = tree.remove(path),
    }
    tree
}

fn folder(tree: &Tree, last_line: &str) -> Folder {
    Folder::with(tree.iter().map(|(path, statements)| (path, format!("{}\n{last_line}", statements.join("\n")))))
}

fn findings(old: &Folder, new: &Folder) -> BTreeSet<String> {
    let [old, new] = [old, new].map(|folder| Repo::open(folder.path()).unwrap());
    let report = diff(&mut Pair::of_folders(&old, &new, &|_, _| {}).unwrap(), Scope::Trees(None), &|_, _| {}).unwrap();
    let changes = report.files.iter().flat_map(|file| &file.changes).filter(|it| it.kind.level > Level::Internal);
    changes.map(|change| format!("{} {}", change.symbol, change.message)).collect()
}

#[test]
fn both_searches_find_what_comparing_everything_does() {
    let mut runner = TestRunner::deterministic();
    let (mut some, mut none) = (0, 0);
    for _ in 0..TREES {
        let before = tree().new_tree(&mut runner).unwrap().current();
        let old = folder(&before, "");
        for _ in 0..EDITS_OF_EACH_TREE {
            let edit = (select(&FILES[..]), any::<Index>(), statement(), 0..10u8).new_tree(&mut runner).unwrap();
            let after = edited(&before, edit.current());
            // New code at the top level of a file reaches all its symbols, and a manifest rules out a search by name.
            let (new, everywhere) = (folder(&after, ""), folder(&after, "print()\n"));
            let by_name = findings(&old, &new);
            new.write("package.json", "{}");
            everywhere.write("package.json", "{}");
            let expected = findings(&old, &everywhere);
            assert_eq!(by_name, expected, "by name, {before:#?} and {:?}", edit.current());
            assert_eq!(findings(&old, &new), expected, "in full, {before:#?} and {:?}", edit.current());
            *(if expected.is_empty() { &mut none } else { &mut some }) += 1;
        }
    }
    assert!(some > 200 && none > 200, "{some} edits changed the API and {none} did not");
}

#[test]
fn files_that_are_read_on_demand_give_the_fresh_answer() {
    let mut runner = TestRunner::deterministic();
    let mut changed = 0;
    for _ in 0..TREES / 20 {
        let before = tree().new_tree(&mut runner).unwrap().current();
        let repository = folder(&before, "");
        repository.git(&["init", "-qb", "main"]);
        repository.commit();
        for round in 0..2 * EDITS_OF_EACH_TREE {
            let edit = (select(&FILES[..]), any::<Index>(), statement(), 0..9u8).new_tree(&mut runner).unwrap();
            let (path, ..) = edit.current();
            repository.write(path, edited(&before, edit.current())[path].join("\n"));
            let arguments = [&["diff", "--json"][..], &["diff", "--json", "--staged"]][round % 2];
            repository.git(&["add", path]);
            let fresh = repository.run(&[arguments, &["--no-cache"]].concat());
            assert_eq!(repository.run(arguments).json(), fresh.json(), "{before:#?} and {:?}", edit.current());
            changed += usize::from(fresh.out.contains("export-"));
            repository.git(&["reset", "-q", "--hard"]);
        }
    }
    assert!(changed > 10, "only {changed} edits changed an export");
}

#[test]
fn what_was_remembered_of_one_commit_is_not_taken_for_another() {
    let repository = Folder::with([
        ("shop/__init__.py", ""),
        ("shop/_base.py", "class Base:\n    def total(self): pass\n"),
        ("shop/cart.py", "class Cart: pass\n"),
    ]);
    let level_without_method = || {
        repository.write("shop/_base.py", "class Base: pass\n");
        let levels = [(); 3].map(|()| repository.run(&["diff", "--json"]).json()["level"].clone());
        repository.git(&["checkout", "-q", "shop/_base.py"]);
        levels
    };
    repository.git(&["init", "-qb", "main"]);
    repository.commit();
    assert_eq!(level_without_method(), ["internal"; 3]);
    repository.write("shop/cart.py", "from ._base import Base\nclass Cart(Base): pass\n");
    repository.commit();
    assert_eq!(level_without_method(), ["breaking"; 3]);
}
