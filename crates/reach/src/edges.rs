//! What each vertex hashes, and what it leads to.

mod compiling;
mod imports;
mod loading;
mod strings;
mod stylesheets;

use std::collections::BTreeSet;

use canontra_engine::{Digest, Item};
use canontra_graph::links::{FILE, HintKind, Links, Path, PathIndex, Word};
use canontra_graph::{FileId, Node, Reach, Use, join, split};

use crate::roles::{self, Family};
use crate::tree::{Role, Tree};
use crate::vertex::{ProjectId, Vertex};

/// An edge: the hash of the words that make it, and its target.
pub(crate) type Edge = (u64, Vertex);

/// In a crate that is made of macro calls, a name may come from any of thousands.
const MOST_MEANINGS: usize = 32;

/// Reads one vertex off a tree.
pub(crate) struct Reader<'t, 'a> {
    tree: &'t Tree<'a>,
    /// Its name and its own content.
    bytes: Vec<u8>,
    pub edges: Vec<Edge>,
}

impl<'t, 'a> Reader<'t, 'a> {
    pub fn new(tree: &'t Tree<'a>) -> Self {
        Reader { tree, bytes: Vec::with_capacity(256), edges: Vec::with_capacity(512) }
    }

    /// Appends a vertex's edges, and gives the hash of its name and its own content.
    pub fn read(&mut self, vertex: Vertex) -> Digest {
        let tree = self.tree;
        self.bytes.clear();
        self.bytes.push(vertex.tag());
        match vertex {
            // A Go package is the same one when a new file becomes its first.
            Vertex::Unit(file) | Vertex::Clashes(file, _) if tree.family(file) == Some(Family::Go) => {
                self.text(tree.sources.folder(file))
            }
            _ => vertex.file().into_iter().for_each(|file| self.text(tree.sources.path(file))),
        }
        match vertex {
            Vertex::Symbol(node) => self.symbol(node),
            Vertex::Scope(node) => self.scope(node),
            Vertex::Module(node) => self.module(node),
            Vertex::Meanings(file, path) => {
                self.text(&tree.sources.links(file).spell(path));
                self.meanings(file, path, 0);
            }
            Vertex::Load(file) => self.load(file),
            Vertex::TestCode(file) => self.test_code(file),
            Vertex::Unit(first) => self.unit(first),
            Vertex::Clashes(first, with_tests) => self.clashes(first, with_tests),
            Vertex::Whole(file) => self.whole(file),
            Vertex::Package(start, end) => {
                self.all((start..end).filter(|&file| tree.family(file) == Some(Family::Python)).map(Vertex::module))
            }
            Vertex::Bytes(file) => self.file_bytes(file),
            Vertex::Data(project) => self.data(project),
            Vertex::Project(project) => self.project(project),
            Vertex::Group(group) => {
                let (name, edges) = &tree.found.groups[group as usize];
                self.text(name);
                self.all(edges.iter().copied());
            }
            Vertex::Test(test) => {
                let test = &tree.found.tests[test as usize];
                self.text(tree.sources.path(test.file));
                self.all(test.edges.iter().copied());
                self.to(Vertex::Data(tree.projects.of(test.file)));
            }
            Vertex::Build(check) => {
                let check = &tree.found.checks[check as usize];
                self.text(&check.folder);
                self.all(check.files.iter().map(|&file| Vertex::Whole(file)));
                self.all(check.edges.iter().copied());
            }
        }
        Digest::of(&self.bytes)
    }

    fn text(&mut self, text: &str) {
        self.bytes.extend(text.as_bytes());
        self.bytes.push(0xFF);
    }

    fn digest(&mut self, digest: Digest) {
        self.bytes.extend(digest.0);
    }

    fn to(&mut self, vertex: Vertex) {
        self.edges.push((0, vertex));
    }

    fn all(&mut self, vertices: impl IntoIterator<Item = Vertex>) {
        self.edges.extend(vertices.into_iter().map(|vertex| (0, vertex)));
    }

    /// A symbol, or all of it if it is a module.
    fn part(&self, node: Node) -> Vertex {
        if self.tree.is_module(node) { Vertex::Module(node) } else { Vertex::Symbol(node) }
    }

    fn symbol(&mut self, node: Node) {
        let (tree, graph, links) = (self.tree, self.tree.graph, self.tree.sources.links(node.file));
        let symbol = links.symbol(node.symbol);
        self.text(links.name(node.symbol));
        self.digest(symbol.digest);
        self.code(node);
        // What another file adds to a TypeScript type never runs, and the build check sees it.
        let is_seen = |other: &Node| match tree.family(node.file) {
            Some(Family::JavaScript) => other.file == node.file,
            _ => !tree.is_unseen_from(node.file, other.file),
        };
        let attached = graph.attached(node).iter().copied().filter(is_seen);
        for member in graph.members(node).chain(attached) {
            self.to(self.part(member));
        }
        // A method may use anything of its class through its receiver.
        let parent = Node { symbol: symbol.parent, ..node };
        self.to(if links.symbol(parent.symbol).item == Item::Module {
            Vertex::Scope(parent)
        } else {
            Vertex::Symbol(parent)
        });
    }

    fn scope(&mut self, node: Node) {
        let (tree, links) = (self.tree, self.tree.sources.links(node.file));
        self.text(links.name(node.symbol));
        self.digest(links.symbol(node.symbol).outline.unwrap_or_default());
        self.code(node);
        if node.symbol != FILE {
            return self.to(Vertex::Scope(Node { symbol: links.symbol(node.symbol).parent, ..node }));
        }
        self.to(Vertex::Load(node.file));
        self.all(tree.graph.embeds(node.file).iter().map(|&file| Vertex::Bytes(file)));
        if tree.family(node.file) == Some(Family::Rust) {
            // What another module imports from outside the tree may come here through it.
            let through = tree
                .graph
                .outside_imports(node.file)
                .any(|module| !matches!(module.split("::").next(), Some("std" | "core" | "alloc")));
            if through || links.star_imports().next().is_some() {
                self.all(tree.graph.loads(node.file).iter().map(|&file| Vertex::Scope(Node::file(file))));
            }
        }
    }

    /// The edges of a symbol's own code.
    fn code(&mut self, node: Node) {
        let links = self.tree.sources.links(node.file);
        let hints = if node.symbol == FILE { links.hints_of(FILE) } else { &[] };
        let main_only: Vec<Word> = hints.iter().filter(|it| it.kind == HintKind::MainOnly).map(|it| it.value).collect();
        for mention in links.mentions_of(node.symbol) {
            // Whatever runs a file as a program depends on the whole file.
            if main_only.is_empty()
                || !matches!(links.first_step(mention.path), Path::Name(_, it) if main_only.contains(&it))
            {
                self.path(node.file, mention.path);
            }
        }
        self.hints(node);
    }

    fn path(&mut self, file: FileId, path: PathIndex) {
        let uses = self.tree.graph.meaning(file, path);
        // A name may lose an import that its file's scope does not hash.
        let is_dangling = uses.is_empty() && self.tree.graph.is_dangling(file, path);
        if uses.is_empty() && !is_dangling {
            return;
        }
        let words = spelling(self.tree.sources.links(file), path);
        match uses.len() {
            0 => self.edges.push((words, Vertex::Load(file))),
            1..=MOST_MEANINGS => self.meanings(file, path, words),
            _ => self.edges.push((words, Vertex::Meanings(file, path))),
        }
    }

    fn meanings(&mut self, file: FileId, path: PathIndex, words: u64) {
        // Of several definitions of a name, the last may win, so each has its place.
        for (place, &Use { node, reach }) in (0..).zip(self.tree.graph.meaning(file, path)) {
            let target = match self.part(node) {
                Vertex::Module(_) if reach != Reach::Module && node.file == file => Vertex::Scope(node),
                other => other,
            };
            self.edges.push((words.wrapping_add(place), target));
        }
    }

    fn module(&mut self, node: Node) {
        let (tree, links) = (self.tree, self.tree.sources.links(node.file));
        self.text(links.name(node.symbol));
        self.to(Vertex::Scope(node));
        for member in tree.graph.members(node) {
            self.to(self.part(member));
        }
        // What a module imports can be taken from it too.
        if tree.family(node.file).is_some_and(Family::is_compiled) {
            for (path, _) in (0..).zip(&links.paths).filter(|(_, path)| {
                matches!(path, Path::Import(import) if links.imports[*import as usize].symbol == node.symbol)
            }) {
                self.path(node.file, path);
            }
        } else {
            // The scope leaves out a plain list of exports.
            if tree.family(node.file) == Some(Family::JavaScript) {
                self.digest(links.symbol(node.symbol).digest);
            }
            let names: BTreeSet<[&str; 2]> =
                links.imports.iter().map(|import| [import.alias, import.module].map(|it| links.word(it))).collect();
            names.into_iter().flatten().for_each(|name| self.text(name));
            self.all(tree.graph.loads(node.file).iter().map(|&file| Vertex::module(file)));
            if roles::stem_and_extension(tree.sources.path(node.file)).0 == "__init__" {
                let folder = tree.sources.folder(node.file);
                let is_inner = |&file: &FileId| {
                    let path = tree.sources.path(file);
                    split(path.strip_suffix("/__init__.py").unwrap_or(path)).0 == folder
                };
                let submodules = tree.sources.under(folder).filter(is_inner);
                self.all(submodules.filter(|&file| tree.role(file) == Role::Code).map(Vertex::module));
            }
        }
    }

    fn whole(&mut self, file: FileId) {
        let links = self.tree.sources.links(file);
        // The scope leaves these out.
        if links.hints_of(FILE).iter().any(|hint| matches!(hint.kind, HintKind::MainOnly | HintKind::NamesLeftOut)) {
            self.digest(links.symbol(FILE).digest);
            links.mentions_of(FILE).iter().for_each(|mention| self.path(file, mention.path));
        }
        for (symbol, entry) in (0..).zip(&links.symbols) {
            let node = Node { file, symbol };
            self.to(if entry.item == Item::Module { Vertex::Scope(node) } else { Vertex::Symbol(node) });
        }
    }

    fn file_bytes(&mut self, file: FileId) {
        let tree = self.tree;
        self.digest(tree.snapshot.files[file as usize].f0);
        self.bytes.push(tree.is_link(file).into());
        let Some(target) = tree.snapshot.link_target(file) else { return };
        let Some(target) = join(tree.sources.folder(file), &target) else { return };
        for target in tree.sources.find(&target).into_iter().chain(tree.sources.under(&target)) {
            // No import is resolved through a link, so what the code behind one uses is not known.
            if tree.role(target) == Role::Code {
                self.all([file, target].map(|file| Vertex::Project(tree.projects.of(file))));
            } else {
                self.to(Vertex::Bytes(target));
            }
        }
    }

    fn data(&mut self, id: ProjectId) {
        let (tree, project) = (self.tree, self.tree.projects.get(id));
        self.text(project.folder);
        self.all(project.files.iter().filter(|&&file| tree.role(file) == Role::Data).map(|&file| Vertex::Bytes(file)));
        self.all(project.parent.map(Vertex::Data));
    }

    fn project(&mut self, id: ProjectId) {
        let (tree, project) = (self.tree, self.tree.projects.get(id));
        self.text(project.folder);
        for &file in &project.files {
            match tree.role(file) {
                Role::Code => self.to(Vertex::Whole(file)),
                // Rust keeps tests beside its code.
                Role::Test if tree.family(file) == Some(Family::Rust) => self.to(Vertex::Whole(file)),
                Role::Claimed => self.to(Vertex::Bytes(file)),
                Role::Test | Role::Data | Role::Inert => {}
            }
        }
        self.to(Vertex::Data(id));
        self.all(tree.projects.needed_by(id).into_iter().map(Vertex::Project));
    }
}

/// The FNV-1a hash of a path's words. It only tells apart the mentions of one symbol, whose digest has them all.
fn spelling(links: &Links, path: PathIndex) -> u64 {
    let (start, word) = match links.paths[path as usize] {
        Path::Name(_, word) | Path::Text(word) => (0xCBF2_9CE4_8422_2325, links.word(word)),
        Path::Import(import) => (1, links.word(links.imports[import as usize].alias)),
        Path::Receiver(_) => (2, ""),
        Path::Member(prefix, member) => (spelling(links, prefix), links.word(member)),
    };
    word.bytes().chain(*b".").fold(start, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3))
}
