//! The faults that can be put in a tree, in a seeded order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use canontra_engine::{Dialect, Digest, Fingerprinter};
use canontra_graph::{FileId, split};
use canontra_ir::{Api, Node, Tree};
use canontra_reach::{Plan, Runner};
use canontra_repo::Snapshot;

use crate::Result;

/// Where a fault is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Function,
    /// A literal or an operator outside any function's body.
    Constant,
    Import,
    Data,
    Deletion,
}

/// The kinds take turns.
const TURNS: [Kind; 8] = {
    use Kind::*;
    [Function, Constant, Function, Import, Function, Data, Constant, Deletion]
};
/// Either word of a pair stands for the other.
const SWAPS: [(&str, &str); 11] = [
    ("==", "!="),
    ("===", "!=="),
    ("<", ">="),
    (">", "<="),
    ("+", "-"),
    ("*", "/"),
    ("&&", "||"),
    ("and", "or"),
    ("in", "not in"),
    ("true", "false"),
    ("True", "False"),
];
/// A fault in these folders would only waste a run.
const UNTESTED: [&str; 8] = ["docs", "doc", "examples", "example", "scripts", "bench", "benches", "benchmarks"];
const DATA_EXTENSIONS: [&str; 10] = ["json", "txt", "csv", "xml", "yaml", "yml", "toml", "html", "snap", "golden"];

pub struct Fault {
    pub kind: Kind,
    pub file: FileId,
    /// It tells the fault from all others in the tree.
    pub name: String,
    path: String,
    /// The file's new text, unless it is deleted.
    text: Option<String>,
}

impl Fault {
    pub fn apply(&self, root: &Path) -> Result {
        let path = root.join(&self.path);
        Ok(self.text.as_ref().map_or_else(|| std::fs::remove_file(&path), |text| std::fs::write(&path, text))?)
    }
}

/// A part of a file, and what takes its place.
type Edit = (Range<usize>, String);

/// The faults that are left.
pub struct Faults {
    seed: u64,
    draws: u64,
    turn: usize,
    /// The path and the text of each file.
    files: BTreeMap<FileId, (String, String)>,
    edits: BTreeMap<Kind, BTreeMap<FileId, Vec<Edit>>>,
}

impl Faults {
    pub fn new(snapshot: &Snapshot, plan: &Plan, seed: u64) -> Result<Faults> {
        let mut faults = Faults { seed, draws: 0, turn: 0, files: BTreeMap::new(), edits: BTreeMap::new() };
        let mut fingerprinter = Fingerprinter::new();
        let paths: Vec<_> = snapshot.files.iter().map(|file| String::from_utf8_lossy(file.path())).collect();
        for (file, path) in (0..).zip(&paths) {
            // A changed test selects itself. Rust keeps tests beside its code.
            let is_test = plan.tests.iter().any(|test| {
                test.path == *path && (test.suite.runner != Runner::Cargo || test.arguments[0][0] == "--test")
            });
            let is_untested = path.split('/').any(|name| name.starts_with('.') || UNTESTED.contains(&name));
            if is_test || is_untested || snapshot.link_target(file).is_some() {
                continue;
            }
            let Some(text) = snapshot.bytes(file)?.and_then(|bytes| String::from_utf8(bytes).ok()) else { continue };
            let mut edits = match Dialect::for_path(Path::new(&**path)) {
                Some(dialect) => {
                    let Ok(analyzed) = fingerprinter.analyze(text.as_bytes(), dialect) else { continue };
                    let mut edits = in_code(analyzed.analysis().tree(), &text);
                    edits.extend(in_imports(&text, &paths).map(|edit| (Kind::Import, edit)));
                    edits
                }
                None if is_data(path) => in_data(&text).map(|edit| (Kind::Data, edit)).collect(),
                None => continue,
            };
            edits.push((Kind::Deletion, (0..0, String::new())));
            for (kind, edit) in edits {
                faults.edits.entry(kind).or_default().entry(file).or_default().push(edit);
            }
            faults.files.insert(file, (path.to_string(), text));
        }
        Ok(faults)
    }

    fn draw(&mut self) -> usize {
        self.draws += 1;
        let digest = Digest::of([self.seed, self.draws].map(u64::to_le_bytes).as_flattened());
        u32::from_le_bytes(std::array::from_fn(|index| digest.0[index])) as usize
    }
}

impl Iterator for Faults {
    type Item = Fault;

    /// A file is drawn first, so that one large table does not get most of the faults.
    fn next(&mut self) -> Option<Fault> {
        self.edits.retain(|_, files| !files.is_empty());
        self.turn =
            (self.turn..self.turn + TURNS.len()).find(|turn| self.edits.contains_key(&TURNS[turn % TURNS.len()]))? + 1;
        let (kind, draws) = (TURNS[(self.turn - 1) % TURNS.len()], [self.draw(), self.draw()]);
        let files = self.edits.get_mut(&kind)?;
        let index = draws[0] % files.len();
        let (&file, edits) = files.iter_mut().nth(index)?;
        let (range, new) = edits.swap_remove(draws[1] % edits.len());
        files.retain(|_, edits| !edits.is_empty());
        let (path, text) = self.files[&file].clone();
        if kind == Kind::Deletion {
            return Some(Fault { kind, file, name: format!("{kind:?} {path}"), path, text: None });
        }
        let before = &text[..range.start];
        let (line, column) = (before.split('\n').count(), before.len() - before.rfind('\n').map_or(0, |at| at + 1));
        let name = format!("{kind:?} {path}:{line}:{} {:?} to {new:?}", column + 1, &text[range.clone()]);
        Some(Fault { kind, file, name, path, text: Some([before, &new, &text[range.end..]].concat()) })
    }
}

/// A swapped operator, a number that is off by one, or a string with another letter.
fn in_code(tree: &Tree, text: &str) -> Vec<(Kind, Edit)> {
    let range = |node: Node| tree.span(node).start as usize..tree.span(node).end as usize;
    let swap = |range: Range<usize>| {
        let word = text.get(range.clone())?.trim();
        let mut pairs = SWAPS.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        pairs.find(|pair| pair.0 == word).map(|(_, new)| (range.clone(), text[range].replace(word, new)))
    };
    let literal = |range: Range<usize>| {
        let word = text.get(range.clone())?;
        let is_string = word.len() > 2 && word.ends_with(['"', '\'']) && !word.ends_with("\"\"\"");
        match word.parse::<u32>() {
            Ok(number) => Some((range, (number ^ 1).to_string())),
            Err(_) if is_string => Some((range.end - 1..range.end - 1, "Z".to_owned())),
            Err(_) => swap(range),
        }
    };
    let mut edits = Vec::new();
    for node in tree.subtree(Node::ROOT).skip(1) {
        let edit = match tree.children(node).take(3).collect::<Vec<_>>()[..] {
            [] => literal(range(node)),
            // With no space round it, `<` starts a list of types.
            [left, right] => swap(range(left).end..range(right).start).filter(|(_, new)| new != ">="),
            _ => None,
        };
        let Some(edit) = edit else { continue };
        let mut outward = std::iter::successors(Some(node), |&inner| (inner != Node::ROOT).then(|| tree.parent(inner)));
        let line = text[text[..edit.0.start].rfind('\n').map_or(0, |at| at + 1)..].lines().next().unwrap_or_default();
        let kind = if outward.any(|outer| tree.role(outer).api == Api::Body) { Kind::Function } else { Kind::Constant };
        edits.push((if is_import(line) { Kind::Import } else { kind }, edit));
    }
    edits
}

fn is_import(line: &str) -> bool {
    let line = line.trim_start();
    let is_go_path = line.starts_with('"') && line.ends_with('"') && line.matches(['"', ' ']).count() == 2;
    is_go_path
        || ["import ", "use ", "pub use ", "_ \""].iter().any(|start| line.starts_with(start))
        || (line.starts_with("from ") && line.contains(" import "))
        || (line.starts_with("export ") && line.contains(" from "))
        || line.contains("= require(")
}

/// An import that is dropped, or that leads to the file after the right one.
fn in_imports<'t>(text: &'t str, paths: &'t [impl AsRef<str>]) -> impl Iterator<Item = Edit> + 't {
    let stem = |path: &'t str| split(path).1.split('.').next().unwrap_or_default();
    let lines = lines(text).filter(|(_, line)| is_import(line) && !line.ends_with(['(', '{', ',']));
    lines.flat_map(move |(start, line)| {
        let words: Vec<&str> = line.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let redirected = paths.windows(2).find_map(|pair| {
            let [old, new] = [&pair[0], &pair[1]].map(|path| stem(path.as_ref()));
            let is_named = !old.is_empty() && old != new && words.contains(&old);
            let at = start + is_named.then(|| line.rfind(old))??;
            Some((at..at + old.len(), new.to_owned()))
        });
        redirected.into_iter().chain([(start..start + line.len(), String::new())])
    })
}

/// Files at the root are mostly manifests and tools' settings.
fn is_data(path: &str) -> bool {
    path.contains('/') && path.rsplit_once('.').is_some_and(|(_, extension)| DATA_EXTENSIONS.contains(&extension))
}

/// Another letter or digit at the end of a line.
fn in_data(text: &str) -> impl Iterator<Item = Edit> {
    lines(text).filter_map(|(start, line)| {
        let at = line.rfind(|c: char| c.is_ascii_alphanumeric())?;
        let pair = if line.as_bytes()[at].is_ascii_digit() { ["7", "3"] } else { ["q", "z"] };
        Some((start + at..start + at + 1, pair[usize::from(line[at..].starts_with(pair[0]))].to_owned()))
    })
}

/// Each line, with its offset.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len(), line.trim_end()))
    })
}
