//! What is carried over an edit is what working it out afresh gives: the resolution, and the tests that are reached.

use std::collections::BTreeMap;

use canontra::{Dialect, Fingerprinter};
use canontra_graph::{Extractor, FileId, Graph, Links, Source, Sources};
use canontra_reach::{Baseline, Plan};
use canontra_repo::{Repo, Snapshot, Version};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde::Deserialize;

use crate::support::{Folder, cases};

const EDITS_OF_EACH_TREE: usize = 60;

#[derive(Deserialize)]
struct Case {
    #[serde(default, alias = "before")]
    files: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
enum Edit {
    /// Adds a function before a line or at the end. With no word of the tree for it, its name is new.
    Add {
        line: Option<Index>,
        name: Option<Index>,
        calls: Index,
        is_public: bool,
    },
    /// Adds a digit to a number, which mostly changes only a body.
    Count {
        digit: Index,
    },
    Rename {
        word: Index,
        to: Index,
    },
    Remove {
        line: Index,
    },
    Repeat {
        line: Index,
        at: Index,
    },
}

fn edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        any::<(Option<Index>, Option<Index>, Index, bool)>().prop_map(|(line, name, calls, is_public)| Edit::Add {
            line,
            name,
            calls,
            is_public
        }),
        any::<Index>().prop_map(|digit| Edit::Count { digit }),
        any::<(Index, Index)>().prop_map(|(word, to)| Edit::Rename { word, to }),
        any::<Index>().prop_map(|line| Edit::Remove { line }),
        any::<(Index, Index)>().prop_map(|(line, at)| Edit::Repeat { line, at }),
    ]
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

impl Edit {
    fn apply(&self, path: &str, text: &str, all_words: &[&str]) -> String {
        let mut lines: Vec<String> = text.lines().chain([""]).map(str::to_owned).collect();
        let count = lines.len();
        match *self {
            Edit::Add { line, name, calls, is_public } => {
                let new = if is_public { "Brand_new" } else { "brand_new" };
                let (name, callee) = (name.map_or(new, |name| *name.get(all_words)), calls.get(all_words));
                let function = match (Dialect::for_path(path).map(Dialect::language), is_public) {
                    (Some("python"), _) => format!("def {name}(): return {callee}()"),
                    (Some("go"), _) => format!("func {name}() {{ {callee}() }}"),
                    (Some("rust"), false) => format!("fn {name}() {{ {callee}() }}"),
                    (Some("rust"), true) => format!("pub fn {name}() {{ {callee}() }}"),
                    (_, false) => format!("function {name}() {{ {callee}() }}"),
                    (_, true) => format!("export function {name}() {{ {callee}() }}"),
                };
                lines.insert(line.map_or(count, |line| line.index(count)), function);
            }
            Edit::Count { digit } => {
                let places = text.match_indices(|c: char| c.is_ascii_digit()).map(|(at, _)| at).chain([text.len()]);
                let (before, after) = text.split_at(*digit.get(&Vec::from_iter(places)));
                return format!("{before}7{after}");
            }
            Edit::Rename { word, to } => {
                let word = *word.get(&Vec::from_iter(words(text).chain([&text[..0]])));
                let start = word.as_ptr().addr() - text.as_ptr().addr();
                return [&text[..start], *to.get(all_words), &text[start + word.len()..]].concat();
            }
            Edit::Remove { line } => _ = lines.remove(line.index(count)),
            Edit::Repeat { line, at } => lines.insert(at.index(count), line.get(&lines).clone()),
        }
        lines.join("\n")
    }
}

/// A file's path, its text, and its links if it parses.
type File<'a> = (&'a str, String, Option<Links>);

fn parse(path: &str, text: String) -> File<'_> {
    let links = Dialect::for_path(path).and_then(|dialect| {
        Some(Extractor::default().extract(Fingerprinter::new().analyze(&text, dialect).ok()?, dialect))
    });
    (path, text, links)
}

fn with_sources<T>(files: &[&File], work: impl FnOnce(&Sources) -> T) -> T {
    let sources = files.iter().map(|(path, _, links)| Source {
        path: (*path).into(),
        dialect: Dialect::for_path(path),
        links: links.as_ref(),
    });
    let sources: Vec<Source> = sources.collect();
    work(&Sources::new(&sources, &|file| Some(files[file as usize].1.clone().into_bytes())))
}

#[test]
fn a_resolution_that_is_carried_over_is_the_fresh_one() {
    let mut runner = TestRunner::deterministic();
    let (mut carried, mut refused) = (0, 0);
    for case in ["resolution", "impact"].into_iter().flat_map(|kind| cases::<Case>(kind, "")) {
        let all_words: Vec<&str> = case.files.values().flat_map(|text| words(text)).collect();
        let files: Vec<File> = case.files.iter().map(|(path, text)| parse(path, text.clone())).collect();
        with_sources(&Vec::from_iter(&files), |earlier| {
            let resolution = Graph::resolve(earlier).resolution;
            for _ in 0..EDITS_OF_EACH_TREE {
                let edits = prop::collection::vec((any::<Index>(), edit()), 1..3).new_tree(&mut runner).unwrap();
                let edited = edits.current().into_iter().map(|(file, edit)| {
                    let (path, text, _) = file.get(&files);
                    (file.index(files.len()) as FileId, parse(path, edit.apply(path, text, &all_words)))
                });
                let edited: BTreeMap<FileId, File> = edited.collect();
                let now: Vec<&File> = (0..).zip(&files).map(|(id, file)| edited.get(&id).unwrap_or(file)).collect();
                with_sources(&now, |sources| {
                    let ids = Vec::from_iter(edited.keys().copied());
                    let Some(graph) = Graph::after_edits(sources, earlier, resolution.clone(), &ids) else {
                        return refused += 1;
                    };
                    let texts: Vec<_> = edited.values().map(|(path, text, _)| (path, text)).collect();
                    assert_eq!(graph.resolution, Graph::resolve(sources).resolution, "{texts:?} in {:?}", case.files);
                    carried += 1;
                });
            }
        });
    }
    assert!(carried > 2000 && refused > 2000, "{carried} were carried over and {refused} refused");
}

fn snapshot(folder: &Folder) -> Snapshot {
    let repo = Repo::open(folder.path()).unwrap();
    repo.read(repo.list(&Version::WorkTree, None).unwrap(), &|_, _| {}).unwrap()
}

#[test]
fn the_tests_that_edits_reach_are_those_with_new_keys() {
    let mut runner = TestRunner::deterministic();
    let (mut some, mut none) = (0, 0);
    for Case { files } in cases("impact", "") {
        let all_words: Vec<&str> = files.values().flat_map(|text| words(text)).collect();
        let (before, after, files) = (Folder::with(&files), Folder::with(&files), Vec::from_iter(&files));
        let old = snapshot(&before);
        let (baseline, keys) = (Baseline::of(&old), Plan::of(&old).keys);
        for _ in 0..EDITS_OF_EACH_TREE / 4 {
            let (file, edit) = (any::<Index>(), edit()).new_tree(&mut runner).unwrap().current();
            let (path, text) = file.get(&files);
            if *path == "canontra.toml" {
                continue;
            }
            let edited = edit.apply(path, text, &all_words);
            after.write(path, &edited);
            let new = snapshot(&after);
            let (impact, plan) = (canontra_reach::impact(&old, baseline.clone(), &new), Plan::of(&new));
            let tests = plan.tests.iter().map(|test| (&test.path, test.always));
            let roots = tests.chain(plan.checks.iter().map(|check| (&check.folder, false))).zip(&plan.keys);
            let expected = roots.filter(|((_, always), key)| *always || !keys.contains(key)).map(|((path, _), _)| path);
            let found = impact.tests.iter().map(|it| &it.test.path).chain(impact.checks.iter().map(|it| &it.folder));
            assert_eq!(Vec::from_iter(found), Vec::from_iter(expected), "{path} as {edited:?} in {files:?}");
            *(if impact.tests.is_empty() { &mut none } else { &mut some }) += 1;
            after.write(path, text);
        }
    }
    assert!(some > 500 && none > 200, "{some} edits reached a test and {none} did not");
}
