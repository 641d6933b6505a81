//! The vertices of the reach graph.

use canontra_graph::links::PathIndex;
use canontra_graph::{Edits, FileId, Node, Sources};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// A position among a tree's projects.
pub(crate) type ProjectId = u32;

/// One thing that a test may depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Vertex {
    /// A symbol with its members.
    Symbol(Node),
    /// A module's own code: its imports and its top-level statements.
    Scope(Node),
    /// A module as a value: all that can be taken from it.
    Module(Node),
    /// All that one of a file's paths may mean, where that is too much to list at each mention.
    Meanings(FileId, PathIndex),
    /// What loading or compiling a file does, and whether it can succeed.
    Load(FileId),
    /// Whether a file's test code still compiles against what it names.
    TestCode(FileId),
    /// All that is compiled together: a Go package by its first file, or a Rust crate by its root.
    Unit(FileId),
    /// What clashes among the Go files of a folder, by the first of them. With `true`, its tests count too.
    Clashes(FileId, bool),
    /// Every symbol of a file, and its loading.
    Whole(FileId),
    /// The Python modules among a range of files, as values. Many files may import one large package.
    Package(FileId, FileId),
    /// A file's bytes.
    Bytes(FileId),
    /// What all of a project's tests depend on: manifests, runner settings, data that nothing claims.
    Data(ProjectId),
    /// All of a project, and of the projects that it holds or depends on.
    Project(ProjectId),
    /// What a runner loads for several tests, by its position among the tree's groups.
    Group(u32),
    /// A test file, by its position among the tree's tests.
    Test(u32),
    /// A build check, by its position among the tree's checks.
    Build(u32),
}

impl Vertex {
    /// The number of its kind, which is part of its hash.
    pub fn tag(self) -> u8 {
        match self {
            Vertex::Symbol(_) => 0,
            Vertex::Scope(_) => 1,
            Vertex::Module(_) => 2,
            Vertex::Load(_) => 3,
            Vertex::TestCode(_) => 4,
            Vertex::Unit(_) => 5,
            Vertex::Whole(_) => 6,
            Vertex::Bytes(_) => 7,
            Vertex::Data(_) => 8,
            Vertex::Project(_) => 9,
            Vertex::Test(_) => 10,
            Vertex::Build(_) => 11,
            Vertex::Group(_) => 12,
            Vertex::Meanings(..) => 13,
            Vertex::Clashes(..) => 14,
            Vertex::Package(..) => 15,
        }
    }

    /// The file that it is about, if it is about one.
    pub fn file(self) -> Option<FileId> {
        match self {
            Vertex::Symbol(node) | Vertex::Scope(node) | Vertex::Module(node) => Some(node.file),
            Vertex::Load(file)
            | Vertex::Meanings(file, _)
            | Vertex::TestCode(file)
            | Vertex::Unit(file)
            | Vertex::Clashes(file, _)
            | Vertex::Whole(file)
            | Vertex::Bytes(file) => Some(file),
            Vertex::Package(..)
            | Vertex::Data(_)
            | Vertex::Project(_)
            | Vertex::Group(_)
            | Vertex::Test(_)
            | Vertex::Build(_) => None,
        }
    }

    /// Whether all that it reads of other files is their paths, their roles, and what names resolve to. An edit that
    /// keeps those cannot change it, unless it is to its own file.
    pub fn reads_only_its_file(self) -> bool {
        use Vertex::*;
        match self {
            Symbol(_) | Scope(_) | Module(_) | Meanings(..) | Whole(_) | Package(..) | Bytes(_) => true,
            Load(_) | TestCode(_) | Unit(_) | Clashes(..) | Data(_) | Project(_) | Group(_) | Test(_) | Build(_) => {
                false
            }
        }
    }

    /// The same vertex after some edits. `None` if that is not known.
    pub fn after(self, edits: &Edits) -> Option<Vertex> {
        Some(match self {
            Vertex::Symbol(node) => Vertex::Symbol(edits.renumber(node)),
            Vertex::Scope(node) => Vertex::Scope(edits.renumber(node)),
            Vertex::Module(node) => Vertex::Module(edits.renumber(node)),
            Vertex::Meanings(file, _) if edits.touch(file) => return None,
            other => other,
        })
    }

    /// A whole file as a value.
    pub fn module(file: FileId) -> Vertex {
        Vertex::Module(Node::file(file))
    }
}

/// Numbers vertices in the order in which they are met.
pub(crate) struct Numbers<'a> {
    sources: &'a Sources<'a>,
    pub vertices: Vec<Vertex>,
    /// By node. Most edges lead to a symbol, and a table is faster than a map.
    symbols: Vec<Option<u32>>,
    others: HashMap<Vertex, Option<u32>>,
}

impl<'a> Numbers<'a> {
    pub fn new(sources: &'a Sources<'a>) -> Numbers<'a> {
        Numbers { sources, vertices: Vec::new(), symbols: vec![None; sources.node_count()], others: HashMap::default() }
    }

    #[inline]
    pub fn of(&mut self, vertex: Vertex) -> u32 {
        let number = match vertex {
            Vertex::Symbol(node) => &mut self.symbols[self.sources.number(node)],
            _ => self.others.entry(vertex).or_default(),
        };
        *number.get_or_insert_with(|| {
            self.vertices.push(vertex);
            self.vertices.len() as u32 - 1
        })
    }

    /// A vertex's number, if it has been met.
    pub fn find(&self, vertex: Vertex) -> Option<u32> {
        match vertex {
            Vertex::Symbol(node) => self.symbols[self.sources.number(node)],
            _ => *self.others.get(&vertex)?,
        }
    }
}
