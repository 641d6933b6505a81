//! Control flow and data flow: a graph of maximal basic blocks for each function, and its SSA form.
//!
//! `build` walks a function's tree into raw blocks, `cfg` merges them, `loops` finds the cycles, `ssa`
//! links each use to its definition, and `encode` writes F_CF and F_DF.

mod build;
mod cfg;
mod dump;
mod encode;
mod loops;
mod raw;
mod ssa;
mod verify;

use canontra_ir::{Dialect, Node, Tree};

pub use cfg::{Action, Block, BlockId, Cfg, Edge, EdgeKind, Event};
pub use ssa::{Phi, Ssa, Value};

use crate::encode::Domain;
use crate::{Bindings, Digest, Outline, SymbolId};

/// The graphs of one function, or of a file's own code.
#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    /// The tree that it is part of.
    pub tree: &'a Tree,
    /// That tree's bindings.
    pub bindings: &'a Bindings,
    /// Its node, or the root.
    pub node: Node,
    /// The qualified name of the symbol that holds it.
    pub owner: &'a [u8],
    /// Its blocks and edges.
    pub cfg: &'a Cfg,
    /// Its definitions and uses.
    pub ssa: &'a Ssa,
}

#[derive(Debug, Default)]
struct Graphs {
    build: build::Buffers,
    cfg: Cfg,
    loops: loops::Buffers,
    ssa: Ssa,
    ssa_buffers: ssa::Buffers,
}

impl Graphs {
    fn of<'a>(
        &'a mut self,
        tree: &'a Tree,
        outline: &'a Outline,
        bindings: &'a Bindings,
        (node, owner): (Node, SymbolId),
    ) -> Function<'a> {
        build::build(tree, bindings, node, &mut self.build).finish(&mut self.cfg);
        loops::find(&mut self.cfg, &mut self.loops);
        ssa::build(&self.cfg, &mut self.ssa_buffers, &mut self.ssa);
        Function { tree, bindings, node, owner: outline.name(owner), cfg: &self.cfg, ssa: &self.ssa }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Buffers {
    graphs: Graphs,
    writer: encode::Writer,
}

impl Buffers {
    /// F_CF and F_DF.
    pub fn digests(
        &mut self,
        tree: &Tree,
        outline: &Outline,
        bindings: &Bindings,
        dialect: &Dialect,
    ) -> (Digest, Digest) {
        let Buffers { graphs, writer } = self;
        writer.control.restart(Domain::ControlFlow, dialect);
        writer.data.restart(Domain::DataFlow, dialect);
        for &function in &outline.functions {
            writer.write(graphs.of(tree, outline, bindings, function));
        }
        (writer.control.digest(), writer.data.digest())
    }

    /// Gives each function's symbol, and its part of F_CF and of F_DF.
    pub fn each_digest(
        &mut self,
        tree: &Tree,
        outline: &Outline,
        bindings: &Bindings,
        mut visit: impl FnMut(SymbolId, &[u8], &[u8]),
    ) {
        let Buffers { graphs, writer } = self;
        for &function in &outline.functions {
            writer.control.bytes.clear();
            writer.data.bytes.clear();
            writer.write(Function { owner: b"", ..graphs.of(tree, outline, bindings, function) });
            visit(function.1, &writer.control.bytes, &writer.data.bytes);
        }
    }
}

pub(crate) fn each_function(tree: &Tree, outline: &Outline, bindings: &Bindings, mut visit: impl FnMut(Function<'_>)) {
    let mut functions = outline.functions.clone();
    functions.sort_by_key(|&(node, _)| (node != Node::ROOT, tree.span(node).start));
    let mut graphs = Graphs::default();
    graphs.build.notes_runs = true;
    for function in functions {
        visit(graphs.of(tree, outline, bindings, function));
    }
}
