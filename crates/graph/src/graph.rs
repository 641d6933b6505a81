//! The resolved graph of a tree: which files import which, and which symbols use which.

use canontra_engine::Item;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::ecosystems::{self, BuildTarget, Ecosystem};
use crate::links::{FILE, PathIndex, SymbolIndex};
use crate::on_demand::OnDemand;
use crate::resolve::{Attachments, Resolver, Target, Targets};
use crate::{Edits, FileId, Sources};

/// Neighbouring files ask much the same, so a resolver takes this many at a time.
const RUN: usize = 8;

/// A symbol of a file, or the file's own code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Node {
    /// The file.
    pub file: FileId,
    /// The symbol.
    pub symbol: SymbolIndex,
}

impl Node {
    /// A file's own code.
    pub fn file(file: FileId) -> Node {
        Node { file, symbol: FILE }
    }
}

/// How much of a node a path means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reach {
    /// The symbol itself.
    Exact,
    /// Something that it holds or computes.
    Within,
    /// A module as a value, and so every member of it.
    Module,
}

/// One thing in the tree that a path may mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Use {
    /// The node.
    pub node: Node,
    /// How much of it.
    pub reach: Reach,
}

/// What resolving one file gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Resolved {
    loads: Vec<FileId>,
    embeds: Vec<FileId>,
    roots: Vec<FileId>,
    /// By path: where its uses end.
    ends: Vec<u32>,
    /// By path: whether it means nothing at all, in the tree or outside it.
    is_dangling: Vec<bool>,
    pub uses: Vec<Use>,
    /// The imports that give nothing of the tree.
    outside: Vec<u32>,
}

/// What resolving a tree gives, in a form that can be stored. [`Graph::after_edits`] starts from it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resolution {
    pub(crate) files: Vec<Resolved>,
    /// Each member that is declared apart from its type, with that type.
    pub(crate) attached: Vec<(Node, Node)>,
    /// The files whose bytes were read, sorted.
    pub(crate) manifests: Vec<FileId>,
}

impl Resolution {
    pub(crate) fn empty(sources: &Sources) -> Resolution {
        Resolution { files: vec![Resolved::default(); sources.ids().len()], ..Resolution::default() }
    }
}

/// A tree with its imports and names resolved.
pub struct Graph<'a> {
    /// Its files.
    pub sources: &'a Sources<'a>,
    /// What they resolve to.
    pub resolution: Resolution,
    /// By file.
    units: Vec<(FileId, &'a str)>,
    pub(crate) attachments: Attachments,
    /// The crates of its Cargo packages.
    pub targets: Vec<BuildTarget<'a>>,
    /// How it differs from an earlier tree, if it was resolved from that one's.
    pub edits: Option<Edits>,
    pub(crate) on_demand: Option<Box<dyn OnDemand + 'a>>,
}

impl<'a> Graph<'a> {
    /// Resolves every file, on the current thread pool.
    pub fn resolve(sources: &'a Sources<'a>) -> Graph<'a> {
        let mut graph = Graph::starting_from(sources, Resolution::empty(sources));
        for (ecosystem, files) in ecosystems::of(sources, None) {
            let attached = graph.each(&*ecosystem, &files, |resolver, file| ecosystem.attachments(resolver, file));
            for (_, attached) in attached {
                graph.attachments.add(&attached);
                graph.resolution.attached.extend(attached);
            }
            graph.add(&*ecosystem, &files, &files);
        }
        graph
    }

    pub(crate) fn starting_from(sources: &'a Sources<'a>, resolution: Resolution) -> Graph<'a> {
        let units = sources.ids().map(|file| (file, sources.path(file))).collect();
        let mut attachments = Attachments::default();
        attachments.add(&resolution.attached);
        Graph { sources, resolution, units, attachments, targets: Vec::new(), edits: None, on_demand: None }
    }

    /// Takes in an ecosystem with its `files`, and resolves those that are `due`.
    pub(crate) fn add(&mut self, ecosystem: &dyn Ecosystem<'a>, files: &[FileId], due: &[FileId]) {
        self.targets.extend(ecosystem.targets());
        for (file, unit) in files.iter().filter_map(|&file| Some((file, ecosystem.unit(file)?))) {
            self.units[file as usize] = unit;
        }
        for (file, resolved) in self.each(ecosystem, due, |resolver, file| resolve_file(ecosystem, resolver, file)) {
            self.resolution.files[file as usize] = resolved;
        }
        let manifests = &mut self.resolution.manifests;
        manifests.extend(self.sources.files_read());
        manifests.sort_unstable();
        manifests.dedup();
    }

    /// Works on each file, with one resolver for each thread. The results are in the order of the files.
    fn each<T: Send>(
        &self,
        ecosystem: &dyn Ecosystem<'a>,
        files: &[FileId],
        work: impl Fn(&mut Resolver<'a, '_>, FileId) -> T + Sync,
    ) -> Vec<(FileId, T)> {
        let resolver = || Resolver::new(self.sources, ecosystem, &self.attachments);
        let runs = files.chunks(RUN).par_bridge().map_init(resolver, |resolver, files| {
            resolver.trim();
            files.iter().map(|&file| (file, work(resolver, file))).collect::<Vec<_>>()
        });
        let mut runs: Vec<_> = runs.collect();
        runs.sort_unstable_by_key(|run| run[0].0);
        runs.into_iter().flatten().collect()
    }

    /// The files that a file imports directly, sorted. A unit stands as its first file.
    pub fn loads(&self, file: FileId) -> &[FileId] {
        &self.resolution.files[file as usize].loads
    }

    /// The files whose bytes a file embeds.
    pub fn embeds(&self, file: FileId) -> &[FileId] {
        &self.resolution.files[file as usize].embeds
    }

    /// The root files of the Rust crates that compile a file.
    pub fn roots(&self, file: FileId) -> &[FileId] {
        &self.resolution.files[file as usize].roots
    }

    /// The first file and the name of what a file is imported as: its package in Go, and else itself.
    pub fn unit(&self, file: FileId) -> (FileId, &'a str) {
        self.units[file as usize]
    }

    /// The edges between units, each by its first file, sorted.
    pub fn dependencies(&self) -> Vec<(FileId, FileId)> {
        let edges = self.sources.ids().flat_map(|file| self.loads(file).iter().map(move |&to| (self.unit(file).0, to)));
        let mut edges: Vec<_> = edges.filter(|(from, to)| from != to).collect();
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    /// What one of a file's paths means in the tree. Nothing, if it leads outside or is not defined.
    #[inline]
    pub fn meaning(&self, file: FileId, path: PathIndex) -> &[Use] {
        let Resolved { ends, uses, .. } = &self.resolution.files[file as usize];
        let Some(&end) = ends.get(path as usize) else {
            return self.on_demand.as_ref().map_or(&[], |answers| answers.meaning(file, path));
        };
        &uses[path.checked_sub(1).map_or(0, |before| ends[before as usize]) as usize..end as usize]
    }

    /// Whether a path is known to mean nothing: a name that its module or package lacks.
    #[inline]
    pub fn is_dangling(&self, file: FileId, path: PathIndex) -> bool {
        self.resolution.files[file as usize].is_dangling.get(path as usize) == Some(&true)
    }

    /// The modules that a file imports and the tree does not have, as they are written.
    pub fn outside_imports(&self, file: FileId) -> impl Iterator<Item = &'a str> {
        let links = self.sources.links(file);
        let outside = (0..).zip(&links.imports).filter(move |&(import, _)| self.is_outside(file, import));
        outside.map(|(_, import)| links.word(import.module))
    }

    /// Whether one of a file's imports gives nothing of the tree.
    pub fn is_outside(&self, file: FileId, import: u32) -> bool {
        match &self.on_demand {
            Some(answers) => answers.is_outside(file, import),
            None => self.resolution.files[file as usize].outside.binary_search(&import).is_ok(),
        }
    }

    /// The nodes that a node uses directly, sorted: all that it mentions, every member of a module that
    /// it takes as a value, and its own members, in whichever file.
    pub fn uses(&self, node: Node) -> Vec<Node> {
        let links = self.sources.links(node.file);
        let mut used = Vec::new();
        for mention in links.mentions_of(node.symbol) {
            for &Use { node: target, reach } in self.meaning(node.file, mention.path) {
                used.push(target);
                if reach == Reach::Module {
                    used.extend(self.members(target));
                }
            }
        }
        if links.symbol(node.symbol).item != Item::Module {
            used.extend(self.members(node));
        }
        used.extend(self.attached(node));
        used.extend(self.embeds(node.file).iter().filter(|_| node.symbol == FILE).map(|&file| Node::file(file)));
        used.retain(|&other| other != node);
        used.sort_unstable();
        used.dedup();
        used
    }

    /// The symbols that belong to a type or trait and are declared apart from it: Go's methods, Rust's impls.
    pub fn attached(&self, node: Node) -> &[Node] {
        self.attachments.members.get(&node).map_or(&[], |members| members)
    }

    /// What a dotted path that a node mentions means, such as `["shapes", "Circle"]`.
    pub fn mentioned(&self, node: Node, names: &[&str]) -> &[Use] {
        let path = self.sources.links(node.file).mentioned(node.symbol, names);
        path.map_or(&[], |path| self.meaning(node.file, path))
    }

    /// A node's direct members in its own file.
    pub fn members(&self, Node { file, symbol }: Node) -> impl Iterator<Item = Node> {
        let links = self.sources.links(file);
        links
            .members(symbol)
            .filter(move |&member| links.symbol(member).parent == symbol)
            .map(move |symbol| Node { file, symbol })
    }

    /// Every node of every source file.
    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        let files = self.sources.ids().filter(|&file| self.sources.language(file).is_some());
        files.flat_map(|file| self.sources.nodes(file))
    }

    /// A node as `path:Symbol`, or as the path alone for a file's own code.
    pub fn label(&self, Node { file, symbol }: Node) -> String {
        let path = self.sources.path(file);
        if symbol == FILE { path.to_owned() } else { format!("{path}:{}", self.sources.links(file).name(symbol)) }
    }
}

fn resolve_file<'a>(ecosystem: &dyn Ecosystem<'a>, resolver: &mut Resolver<'a, '_>, file: FileId) -> Resolved {
    let mut loads = ecosystem.loads(resolver, file);
    loads.retain(|&other| other != file);
    loads.sort_unstable();
    loads.dedup();
    let (embeds, roots) = (ecosystem.embeds(file), ecosystem.roots(file));
    let mut resolved = Resolved { loads, embeds, roots, ..Resolved::default() };

    // Most modules are only the prefix of a path, and a package may have hundreds of parts.
    let links = resolver.sources.links(file);
    let mut is_whole: SmallVec<[bool; 256]> = smallvec::smallvec![false; links.paths.len()];
    links.mentions.iter().for_each(|mention| is_whole[mention.path as usize] = true);
    let meanings = resolver.paths(file);
    resolved.is_dangling = meanings.iter().map(Targets::is_empty).collect();
    resolved.ends.reserve_exact(meanings.len());
    resolved.uses.reserve_exact(meanings.iter().flatten().filter(|&&target| target != Target::External).count());
    for (targets, is_whole) in meanings.iter().zip(is_whole) {
        for &target in targets {
            if is_whole || !matches!(target, Target::Module(_)) {
                add_uses(ecosystem, target, &mut resolved.uses);
            }
        }
        resolved.ends.push(resolved.uses.len() as u32);
    }
    resolved.outside = (0..links.imports.len() as u32).filter(|&import| resolver.is_outside(file, import)).collect();
    resolved
}

pub(crate) fn add_uses(ecosystem: &dyn Ecosystem<'_>, target: Target, uses: &mut Vec<Use>) {
    match target {
        Target::Symbol(node) => uses.push(Use { node, reach: Reach::Exact }),
        Target::Within(node) => uses.push(Use { node, reach: Reach::Within }),
        Target::Module(module) => {
            uses.extend(ecosystem.parts(module).into_iter().map(|node| Use { node, reach: Reach::Module }))
        }
        Target::External => {}
    }
}
