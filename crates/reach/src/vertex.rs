//! The vertices of the reach graph.

use canontra_graph::links::PathIndex;
use canontra_graph::{FileId, Node};

/// A position among a tree's projects.
pub(crate) type ProjectId = u32;

/// One thing that a test may depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    /// Every symbol of a file, and its loading.
    Whole(FileId),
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
            | Vertex::Whole(file)
            | Vertex::Bytes(file) => Some(file),
            Vertex::Data(_) | Vertex::Project(_) | Vertex::Group(_) | Vertex::Test(_) | Vertex::Build(_) => None,
        }
    }

    /// A whole file as a value.
    pub fn module(file: FileId) -> Vertex {
        Vertex::Module(Node::file(file))
    }
}
