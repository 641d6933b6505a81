//! Canontra's language-neutral analyses and the nine fingerprints.
//!
//! [`Analysis::run`] is the whole pipeline for one file. Each pass reads only the roles and marks of
//! `canontra_ir`, and none knows which language it reads.

mod api;
mod bind;
mod calls;
mod digest;
mod encode;
pub mod flow;
mod imports;
mod nesting;
mod order;
mod outline;
mod part;
pub mod reversed;
pub mod scc;
mod shape;
mod structure;

use canontra_ir::{Builder, Dialect, Item, SyntaxError, TOO_DEEP, Tree};

pub use bind::{Binding, BindingId, Bindings};
pub use calls::CallEdge;
pub use digest::{Digest, Fingerprints, Tier};
pub use imports::Import;
pub use outline::{Outline, SymbolId};
pub use part::{Part, PartHasher};

use encode::{Domain, Encoder};

/// The version of the normalization rules and the encoding. It is hashed into every tier after F0.
pub const IDENTITY_VERSION: u32 = 1;

/// A top-level symbol or a method.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// The qualified name, such as `Cart.total`.
    pub name: String,
    /// What it is.
    pub kind: Item,
    /// Whether it is part of the file's API.
    pub public: bool,
    /// Its first line, from 1.
    pub line: u32,
    /// Its last line.
    pub end_line: u32,
    /// The hash of its normalized tree, members included.
    pub digest: Digest,
}

/// One symbol's share of each tier but F1, to tell which of them a change to it moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SymbolTiers {
    /// Its signature as written, whether or not it is public.
    pub declaration: Digest,
    /// Its signature as a type.
    pub contract: Digest,
    /// The imports in it.
    pub imports: Digest,
    /// Its calls.
    pub calls: Digest,
    /// The control flow of its functions.
    pub control: Digest,
    /// Their data flow.
    pub data: Digest,
}

/// Analyses one file at a time, and keeps its memory from one to the next.
#[derive(Debug, Default)]
pub struct Analysis {
    builder: Builder,
    tree: Tree,
    outline: Outline,
    binder: bind::Binder,
    bindings: Bindings,
    api: api::Buffers,
    structure: structure::Structure,
    calls: calls::CallGraph,
    flow: flow::Buffers,
    out: Encoder,
    /// The dialect and the tiers of the tree, while all the rest describes it.
    last: Option<(&'static str, Fingerprints)>,
}

impl Analysis {
    /// Parses a file and computes its nine tiers. The other methods then describe that file.
    pub fn run(&mut self, dialect: &Dialect, source: &[u8]) -> Result<Fingerprints, SyntaxError> {
        let Analysis { builder, tree, outline, binder, bindings, api, structure, calls, flow, out, last } = self;
        let earlier = last.take().filter(|&(name, _)| name == dialect.name);
        builder.clear();
        (dialect.lower)(source, builder)?;
        order::sort_movable(builder, dialect.language.kinds);
        // No pass reads a span, so the file before has done the work for a reformatted copy of it.
        if let (true, Some((name, tiers))) = (tree.refill(builder, dialect.language.kinds), earlier) {
            return Ok(last.insert((name, Fingerprints { f0: Digest::of(source), ..tiers })).1);
        }
        if let Some(node) = nesting::too_deep(tree) {
            let text = (dialect.language.decode)(source)?;
            return Err(SyntaxError::at(&text, tree.span(node).start as usize, TOO_DEEP));
        }
        outline.fill(tree);
        binder.resolve(tree, outline, bindings);

        let mut tier = |domain: Domain, write: &mut dyn FnMut(&mut Encoder)| {
            out.restart(domain, dialect);
            write(out);
            out.digest()
        };
        // F2 comes first, as it pins the names that public signatures show.
        let f2 = tier(Domain::Declarations, &mut |out| api.write_declarations(tree, bindings, out));
        let f1 = tier(Domain::Structure, &mut |out| structure.write(tree, outline, bindings, dialect, out));
        let f3 = tier(Domain::Dependencies, &mut |out| imports::write(tree, outline, out));
        let f_cg = tier(Domain::Calls, &mut |out| calls.write(tree, outline, bindings, out));
        let f_t = tier(Domain::Contract, &mut |out| api.write_contract(tree, bindings, out));
        let (f_cf, f_df) = flow.digests(tree, outline, bindings, dialect);
        let f4 = Digest::of([f1, f2, f3, f_cg, f_cf, f_df, f_t].map(|digest| digest.0).as_flattened());
        let tiers = Fingerprints { f0: Digest::of(source), f1, f2, f3, f_cg, f_cf, f_df, f_t, f4 };
        Ok(last.insert((dialect.name, tiers)).1)
    }

    /// The normalized tree.
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// Where the tree's symbols, functions, calls and imports are.
    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// What each name refers to.
    pub fn bindings(&self) -> &Bindings {
        &self.bindings
    }

    /// The top-level symbols and methods, in source order.
    pub fn symbols(&self) -> Vec<Symbol> {
        let Analysis { tree, outline, structure, .. } = self;
        let mut ids: Vec<SymbolId> = outline.symbols().collect();
        ids.sort_by_key(|&id| tree.span(outline.symbol(id).node).start);
        let describe = |id: SymbolId| {
            let symbol = outline.symbol(id);
            let span = tree.span(symbol.node);
            Symbol {
                name: String::from_utf8_lossy(outline.name(id)).into_owned(),
                kind: symbol.item,
                public: symbol.public,
                line: tree.line(span.start),
                end_line: tree.line(span.end.saturating_sub(1).max(span.start)),
                digest: structure.digest(id),
            }
        };
        ids.into_iter().map(describe).collect()
    }

    /// The hash of one symbol's normalized tree. The file's own is F1, and is not given here.
    pub fn digest(&self, symbol: SymbolId) -> Digest {
        self.structure.digest(symbol)
    }

    /// The shares of the tiers, by [`SymbolId`]. This pins the names in private signatures too, so call it last.
    pub fn symbol_tiers(&mut self) -> Vec<SymbolTiers> {
        let Analysis { tree, outline, bindings, api, calls, flow, last, .. } = self;
        *last = None;
        let mut tiers = vec![SymbolTiers::default(); outline.count()];
        flow.each_digest(tree, outline, bindings, |owner, control, data| {
            let share = &mut tiers[owner.index()];
            share.control.absorb(control);
            share.data.absorb(data);
        });
        calls.each_digest(|caller, edge| tiers[caller.index()].calls.absorb(edge));
        for imports in outline.imports.chunk_by(|a, b| a.1 == b.1) {
            imports::collect(tree, imports)
                .into_iter()
                .for_each(|import| tiers[imports[0].1.index()].imports.include(import.digest()));
        }
        for id in outline.symbols() {
            let share = &mut tiers[id.index()];
            [share.contract, share.declaration] = api.digests(tree, bindings, outline.symbol(id).node);
        }
        tiers
    }

    /// The sorted set of imports, as F3 holds it.
    pub fn imports(&self) -> Vec<Import<'_>> {
        imports::collect(&self.tree, &self.outline.imports)
    }

    /// The edges of the call graph, as F_CG holds them.
    pub fn calls(&self) -> impl Iterator<Item = CallEdge<'_>> {
        self.calls.edges(&self.outline)
    }

    /// Builds the control flow graph and SSA form of each function in turn, the file's own code first.
    pub fn each_function(&self, visit: impl FnMut(flow::Function<'_>)) {
        flow::each_function(&self.tree, &self.outline, &self.bindings, visit);
    }

    /// Checks the tree against its roles, and each function's graphs. A fault is a bug in Canontra.
    pub fn verify(&self) -> Result<(), String> {
        let tree = &self.tree;
        let place = |node| format!("{}: {}", tree.line(tree.span(node).start), tree.kind_name(node));
        shape::check(tree).map_err(|(node, rule)| format!("{}: {rule}", place(node)))?;
        let mut result = Ok(());
        self.each_function(|function| {
            if let Err(fault) = function.verify() {
                result = Err(format!("{}: {fault}", place(function.node)));
            }
        });
        result
    }
}
