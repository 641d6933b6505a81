//! Resolves a tree from an earlier version's resolution, when no other file can see its edits.
//!
//! That is so if each edited file keeps its [`Face`], and resolution reads none of them as a manifest. Bodies may
//! then change freely. A function may also be added, if nothing in the earlier tree spells its name: a function is
//! found only by its name, so no look-up of another file's can meet it. Any other change resolves the tree afresh.

use foldhash::HashSet;
use rayon::prelude::*;

use crate::links::{Face, SymbolIndex};
use crate::{FileId, Graph, Links, Node, Resolution, Sources, ecosystems};

/// With more edited files or new names than this, resolving afresh is as quick as showing that it is not needed.
const MOST_CHECKED: usize = 64;

/// Edits that no other file can see.
#[derive(Debug)]
pub struct Edits {
    /// By file, if it was edited: the new position of each of its old symbols.
    kept: Vec<Vec<SymbolIndex>>,
}

impl Edits {
    /// Whether a file was edited.
    pub fn touch(&self, file: FileId) -> bool {
        !self.kept[file as usize].is_empty()
    }

    /// What a node of the earlier tree is now.
    #[inline]
    pub fn renumber(&self, node: Node) -> Node {
        Node { symbol: *self.kept[node.file as usize].get(node.symbol as usize).unwrap_or(&node.symbol), ..node }
    }
}

impl<'a> Graph<'a> {
    /// The graph that [`Graph::resolve`] would give, or `None` if only that can tell. The tree of `earlier` must have
    /// had the same paths and dialects, and have differed only in the bytes of the `edited` files, which are sorted.
    pub fn after_edits(
        sources: &'a Sources<'a>,
        earlier: &Sources,
        mut resolution: Resolution,
        edited: &[FileId],
    ) -> Option<Graph<'a>> {
        let is_unseen = |file: &FileId| {
            resolution.manifests.binary_search(file).is_err() && sources.is_parsed(*file) == earlier.is_parsed(*file)
        };
        if edited.len() > MOST_CHECKED || !edited.iter().all(is_unseen) {
            return None;
        }
        let edit = |&file: &FileId| Edit::between(earlier.links(file), sources.links(file));
        let (mut edits, mut names) = (Edits { kept: vec![Vec::new(); sources.ids().len()] }, Vec::new());
        for (&file, edit) in edited.iter().zip(edited.par_iter().map(edit).collect::<Option<Vec<_>>>()?) {
            edits.kept[file as usize] = edit.kept;
            names.extend(edit.new_names);
        }
        if names.len() > MOST_CHECKED {
            return None;
        }
        let renumber = || {
            let uses = resolution.files.iter_mut().flat_map(|file| &mut file.uses).map(|used| &mut used.node);
            let attached = resolution.attached.iter_mut().flat_map(|(member, owner)| [member, owner]);
            uses.chain(attached).for_each(|node| *node = edits.renumber(*node));
            (!spells_any(earlier, &resolution.manifests, &names)).then(|| Graph::starting_from(sources, resolution))
        };
        let (parts, graph) = rayon::join(|| ecosystems::of(sources, None), renumber);
        let mut graph = graph?;
        for (ecosystem, files) in parts {
            let due: Vec<FileId> = edited.iter().copied().filter(|file| files.binary_search(file).is_ok()).collect();
            graph.add(&*ecosystem, &files, &due);
        }
        graph.edits = Some(edits);
        Some(graph)
    }
}

/// An edit that keeps a file's face.
struct Edit<'a> {
    /// By symbol of the old version: its position in the new one.
    kept: Vec<SymbolIndex>,
    /// The names of the functions that it adds.
    new_names: Vec<&'a str>,
}

impl<'a> Edit<'a> {
    fn between(old: &Links, new: &'a Links) -> Option<Edit<'a>> {
        let all = |links: &Links| 0..links.symbols.len() as SymbolIndex;
        let old_names: HashSet<&str> = all(old).map(|symbol| old.name(symbol)).collect();
        let (kept, added): (Vec<_>, Vec<_>) = all(new).partition(|&symbol| old_names.contains(new.name(symbol)));
        (added.len() <= MOST_CHECKED).then_some(())?;
        let new_names = added.iter().map(|&symbol| new.own_name(symbol)).collect();
        (Face::of(old, &[])? == Face::of(new, &added)?).then_some(Edit { kept, new_names })
    }
}

/// Whether resolving a tree may have looked up one of some names. A language looks up some, such as `__getattr__`.
fn spells_any(sources: &Sources, manifests: &[FileId], names: &[&str]) -> bool {
    let in_manifest =
        |&file: &FileId| sources.text(file).is_none_or(|text| names.iter().any(|name| text.contains(name)));
    let in_code = |name: &&str| {
        name.starts_with("__")
            || sources.ids().into_par_iter().with_min_len(256).any(|file| sources.links(file).spells(name))
    };
    !names.is_empty() && (names.iter().any(in_code) || manifests.iter().any(in_manifest))
}
