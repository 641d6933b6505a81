//! What a save changed in each file, as far as the tiers tell.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, Write};

use canontra::{Digest, Tier};
use canontra_graph::Links;
use canontra_repo::{Change, Content, File, Snapshot};
use serde::Serialize;
use serde_json::json;

use crate::output::{BAD, GOOD, QUIET, WARNING, printable, write_json};

/// A line of text names at most this many symbols.
const MOST_SYMBOLS: usize = 12;

pub struct Reporter {
    json: bool,
    /// The files that count by their bytes even if they parse.
    data: HashSet<Vec<u8>>,
    /// What each file that no longer parses was when it last did. Its repair is compared with that.
    last_parsed: HashMap<Vec<u8>, File>,
}

#[derive(Serialize)]
struct FileReport {
    path: String,
    level: &'static str,
    tiers: Vec<&'static str>,
    symbols: Vec<SymbolReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize)]
struct SymbolReport {
    name: String,
    change: &'static str,
    line: u32,
}

impl Reporter {
    pub fn new(snapshot: &Snapshot, json: bool) -> Reporter {
        Reporter { json, data: data_paths(snapshot), last_parsed: HashMap::new() }
    }

    pub fn report(&mut self, changes: Vec<Change>, snapshot: &Snapshot, out: &mut impl Write) -> io::Result<()> {
        let changes = changes.into_iter().filter(|change| !is_editor_scratch(&change.path));
        let files: Vec<FileReport> = changes.map(|change| self.describe(change, snapshot)).collect();
        if files.is_empty() {
            return Ok(());
        }
        if self.json {
            write_json(out, json!({"files": files}))?;
        } else {
            files.iter().try_for_each(|file| file.print(out))?;
        }
        out.flush()?;
        // Finding embedded files takes the whole graph, so it waits until the answer is out.
        if files.iter().any(|file| file.level != "cosmetic") {
            self.data = data_paths(snapshot);
        }
        Ok(())
    }

    fn describe(&mut self, Change { path, old, new }: Change, snapshot: &Snapshot) -> FileReport {
        let old = self.last_parsed.remove(&path).or(old);
        let new = new.map(|new| &snapshot.files[new]);
        let error = new.and_then(File::problem).map(|problem| match problem.place {
            Some((line, column)) => format!("{line}:{column}: {}", problem.message),
            None => problem.message,
        });
        let (mut tiers, mut symbols) = (vec![Tier::Source], Vec::new());
        let level = match (old.as_ref().map(|old| &old.content), new.map(|new| &new.content)) {
            (None, _) => "added",
            (_, None) => "removed",
            (_, Some(Content::Unparsed(_))) => "unparsed",
            (Some(Content::Parsed(old)), Some(Content::Parsed(new))) => {
                tiers = Tier::ALL.into_iter().filter(|&tier| old.0.get(tier) != new.0.get(tier)).collect();
                symbols = moved_symbols(&old.1, &new.1);
                let is_data = self.data.contains(&path) || snapshot.settings.is_data(&path);
                match (old.0.f2, old.0.f_t) == (new.0.f2, new.0.f_t) {
                    _ if tiers.is_empty() => "none",
                    false => "api",
                    true if is_data || old.0.f4 != new.0.f4 => "internal",
                    true => "cosmetic",
                }
            }
            // Code that was not parsed on one side has an API that cannot be compared.
            (Some(Content::Parsed(_)), _) | (_, Some(Content::Parsed(_))) => "api",
            _ => "internal",
        };
        if let Some(old) = old.filter(|old| level == "unparsed" && old.fingerprints().is_some()) {
            self.last_parsed.insert(path.clone(), old);
        }
        let tiers = tiers.into_iter().map(Tier::key).collect();
        FileReport { path: String::from_utf8_lossy(&path).into_owned(), level, tiers, symbols, error }
    }
}

fn data_paths(snapshot: &Snapshot) -> HashSet<Vec<u8>> {
    let files = snapshot.files.iter().zip(snapshot.with_graph(|graph| snapshot.data_files(graph)));
    files.filter(|&(_, is_data)| is_data).map(|(file, _)| file.path().to_vec()).collect()
}

/// Swap files, backups and locks of Vim, Emacs and JetBrains editors.
fn is_editor_scratch(path: &[u8]) -> bool {
    let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    matches!(name, [.., b'~'] | [b'.', b'#', ..] | [b'#', .., b'#'] | [b'.', .., b'.', b's', b'w', _])
        || name.ends_with(b"___")
}

/// The symbols that came, went or changed. A class is not named beside its own members.
fn moved_symbols(old: &Links, new: &Links) -> Vec<SymbolReport> {
    fn by_name(links: &Links) -> BTreeMap<&str, (u32, Vec<Digest>)> {
        let mut symbols = BTreeMap::new();
        for symbol in &links.symbols[1..] {
            symbols.entry(links.word(symbol.name)).or_insert((symbol.line, Vec::new())).1.push(symbol.digest);
        }
        symbols
    }
    let (old, new) = (by_name(old), by_name(new));
    let mut moved = BTreeMap::new();
    for (&name, &(line, _)) in old.iter().chain(&new) {
        let change = match (old.get(name), new.get(name)) {
            (None, _) => "added",
            (_, None) => "removed",
            (Some(old), Some(new)) if old.1 != new.1 => "changed",
            _ => continue,
        };
        moved.insert(name, SymbolReport { name: name.to_owned(), change, line });
    }
    let owners: Vec<&str> = moved.keys().filter_map(|name| Some(name.rsplit_once('.')?.0)).collect();
    for owner in owners {
        moved.extract_if(owner..=owner, |_, symbol| symbol.change == "changed").for_each(drop);
    }
    let mut moved: Vec<SymbolReport> = moved.into_values().collect();
    moved.sort_by_key(|symbol| symbol.line);
    moved
}

impl FileReport {
    fn print(&self, out: &mut impl Write) -> io::Result<()> {
        let FileReport { path, level, tiers, symbols, error } = self;
        let style = match *level {
            "none" | "cosmetic" => GOOD,
            "internal" | "added" => WARNING,
            _ => BAD,
        };
        write!(out, "{style}{level:<8}{style:#}  {}", printable(path))?;
        if let Some(error) = error {
            write!(out, "  {}", printable(error))?;
        }
        for (place, SymbolReport { name, change, .. }) in symbols.iter().take(MOST_SYMBOLS).enumerate() {
            let sign = match *change {
                "added" => "+",
                "removed" => "-",
                _ => "",
            };
            write!(out, "{} {sign}{}", if place == 0 { " " } else { "," }, printable(name))?;
        }
        if symbols.len() > MOST_SYMBOLS {
            write!(out, " and {} more", symbols.len() - MOST_SYMBOLS)?;
        }
        if tiers.len() > 1 {
            write!(out, "  {QUIET}({}){QUIET:#}", tiers.join(" "))?;
        }
        writeln!(out)
    }
}
