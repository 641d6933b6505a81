//! `go.mod` and `go.work`: which folder an import path means.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::Sources;
use crate::sources::{ancestors, join};

pub(super) struct GoModules<'a> {
    /// By the folder of a `go.mod`: each module path that its code finds in the tree, longest first, with
    /// that module's folder.
    visible: HashMap<&'a str, Vec<(String, String)>>,
    has_vendor: bool,
}

/// What a `go.mod` or a `go.work` says, with its folders made relative to the root.
#[derive(Default)]
struct Manifest {
    module: String,
    uses: Vec<String>,
    replacements: Vec<(String, String)>,
}

impl<'a> GoModules<'a> {
    pub fn new(sources: &Sources<'a>) -> GoModules<'a> {
        let read = |name: &str| -> HashMap<&'a str, Manifest> {
            let parse = |file| Manifest::parse(sources.folder(file), &sources.text(file).unwrap_or_default());
            sources.named(name).map(|file| (sources.folder(file), parse(file))).collect()
        };
        let (modules, workspaces) = (read("go.mod"), read("go.work"));
        let visible = modules.keys().map(|&folder| {
            let workspace = ancestors(folder).find_map(|outer| workspaces.get(outer));
            let workspace = workspace.filter(|workspace| workspace.uses.iter().any(|used| used == folder));
            let mut visible = workspace.map(|workspace| workspace.replacements.clone()).unwrap_or_default();
            let members =
                workspace.map_or(vec![folder], |workspace| workspace.uses.iter().map(String::as_str).collect());
            for (member, manifest) in members.into_iter().filter_map(|member| modules.get_key_value(member)) {
                // The standard library's packages have no prefix.
                let path = if manifest.module == "std" { "" } else { &manifest.module };
                visible.insert(0, (path.to_owned(), (*member).to_owned()));
                visible.extend_from_slice(&manifest.replacements);
            }
            visible.sort_by_key(|(path, _)| Reverse(path.len()));
            (folder, visible)
        });
        let has_vendor = sources.ids().any(|file| sources.path(file).contains("vendor/"));
        GoModules { visible: visible.collect(), has_vendor }
    }

    /// The folders that an import path may mean for code in a folder, best first.
    pub fn folders(&self, importer: &str, path: &str) -> impl Iterator<Item = String> {
        let (root, visible) = self.module_of(importer).unwrap_or(("", &[]));
        let relative = path.starts_with('.').then(|| join(importer, path)).flatten();
        let in_modules = visible.iter().filter_map(move |(module, folder)| {
            let rest = path.strip_prefix(module.as_str())?;
            let rest = if module.is_empty() || rest.is_empty() { rest } else { rest.strip_prefix('/')? };
            // A folder with a `go.mod` of its own is no part of the module round it.
            join(folder, rest)
                .filter(|found| self.module_of(found).is_none_or(|(owner, _)| owner.len() <= folder.len()))
        });
        let vendored = ancestors(root)
            .take_while(|_| self.has_vendor)
            .filter_map(move |outer| join(outer, &format!("vendor/{path}")));
        relative.into_iter().chain(in_modules).chain(vendored)
    }

    fn module_of(&self, folder: &str) -> Option<(&'a str, &[(String, String)])> {
        ancestors(folder)
            .find_map(|outer| self.visible.get_key_value(outer))
            .map(|(&root, visible)| (root, &visible[..]))
    }
}

/// The module path that a `go.mod` declares.
pub fn go_module_path(text: &str) -> String {
    Manifest::parse("", text).module
}

impl Manifest {
    fn parse(folder: &str, text: &str) -> Manifest {
        let mut manifest = Manifest::default();
        let mut block = None;
        for line in text.lines() {
            let code = line.split_once("//").map_or(line, |(code, _)| code).replace('(', " ( ");
            let line: Vec<&str> = block.as_deref().into_iter().chain(words(&code)).collect();
            match line[..] {
                [keyword, "("] => block = Some(keyword.to_owned()),
                [_, ")"] => block = None,
                ["module", path] => manifest.module = path.to_owned(),
                ["use", relative] => manifest.uses.extend(join(folder, relative)),
                ["replace", path, .., "=>", relative] if relative.starts_with('.') => {
                    manifest.replacements.extend(join(folder, relative).map(|folder| (path.to_owned(), folder)));
                }
                _ => {}
            }
        }
        manifest
    }
}

/// Splits a line at spaces, keeping what is in quotes together.
pub(super) fn words(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        line = line.trim_start();
        let word;
        (word, line) = match line.chars().next()? {
            quote @ ('"' | '`') => line[1..].split_once(quote).unwrap_or((&line[1..], "")),
            _ => line.split_once(char::is_whitespace).unwrap_or((line, "")),
        };
        Some(word)
    })
}
