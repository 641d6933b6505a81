//! Runs the examples in the docs.
//!
//! An example is two code blocks in a row. The first one's info string is a language or an extension,
//! then `same` or `differ` and the tiers that this holds for: F1 and F4 if none is named. Both words may
//! appear, as in `go same f2 differ f4`.

use std::path::Path;

use canontra::Dialect;

use crate::pairs::Case;

#[test]
fn examples_in_the_docs_hold() {
    let mut cases = Vec::new();
    collect(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs")), &mut cases);
    let faults: Vec<String> = cases.iter().filter_map(Case::fault).collect();
    assert!(!cases.is_empty() && faults.is_empty(), "{} of {}:\n{}", faults.len(), cases.len(), faults.join("\n"));
}

fn collect(path: &Path, cases: &mut Vec<Case>) {
    if path.is_dir() {
        return path.read_dir().unwrap().for_each(|entry| collect(&entry.unwrap().path(), cases));
    }
    if path.extension().is_none_or(|extension| extension != "md") {
        return;
    }
    let page = std::fs::read_to_string(path).unwrap();
    for pair in blocks(&page).windows(2) {
        let [(line, info, a), (_, _, b)] = pair else { continue };
        let words: Vec<&str> = info.split_whitespace().collect();
        if !matches!(words.get(1), Some(&("same" | "differ"))) {
            continue;
        }
        cases.push(Case {
            name: format!("{}:{line}", path.file_name().unwrap().display()),
            file: format!("example{}", Dialect::named(words[0]).map_or("", |dialect| dialect.suffixes()[0])),
            why: (*info).to_owned(),
            same: tiers_after("same", &words),
            differ: tiers_after("differ", &words),
            a: a.clone(),
            b: b.clone(),
        });
    }
}

fn tiers_after(verdict: &str, words: &[&str]) -> Vec<String> {
    let Some(place) = words.iter().position(|&word| word == verdict) else { return Vec::new() };
    let tiers: Vec<String> =
        words[place + 1..].iter().take_while(|word| word.starts_with('f')).map(|&w| w.into()).collect();
    if tiers.is_empty() { vec!["f1".to_owned(), "f4".to_owned()] } else { tiers }
}

/// The line, info string and text of each fenced block.
pub fn blocks(page: &str) -> Vec<(usize, &str, String)> {
    let mut found = Vec::new();
    let mut lines = page.lines().enumerate();
    while let Some((number, opening)) = lines.find(|(_, line)| line.starts_with("```")) {
        let info = opening.trim_start_matches('`');
        let fence = &opening[..opening.len() - info.len()];
        let body = lines.by_ref().map(|(_, line)| line).take_while(|&line| line != fence);
        found.push((number + 1, info, body.flat_map(|line| [line, "\n"]).collect()));
    }
    found
}
