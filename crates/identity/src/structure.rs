//! F1: the whole normalized tree, in which each symbol stands as its own digest.

use canontra_ir::{Dialect, Node, Tree};

use crate::encode::{Domain, Encoder, Numbering, Spelling};
use crate::{Bindings, Digest, Outline, SymbolId};

#[derive(Debug, Default)]
pub(crate) struct Structure {
    /// By symbol.
    digests: Vec<Digest>,
    locals: Numbering,
}

/// A symbol that is being written.
struct Open {
    id: SymbolId,
    end: Node,
    first_byte: usize,
    first_local: u32,
}

impl Structure {
    pub fn write(&mut self, tree: &Tree, outline: &Outline, bindings: &Bindings, dialect: &Dialect, out: &mut Encoder) {
        self.digests.clear();
        self.digests.resize(outline.count(), Digest::default());
        self.locals.truncate(0);
        let mut open: Vec<Open> = Vec::new();
        let mut symbols = outline.symbols().map(|id| (outline.symbol(id).node, id)).peekable();
        let (mut node, end) = (Node::ROOT, tree.end(Node::ROOT));
        while node < end {
            if let Some((_, id)) = symbols.next_if(|&(start, _)| start == node) {
                let (first_byte, first_local) = (out.bytes.len(), self.locals.count());
                open.push(Open { id, end: tree.end(node), first_byte, first_local });
                out.header(Domain::Symbol, dialect);
            }
            let (stop, first_local) = open.last().map_or((end, 0), |symbol| (symbol.end, symbol.first_local));
            let stop = symbols.peek().map_or(stop, |&(start, _)| stop.min(start));
            for node in (node.0..stop.0).map(Node) {
                let spelling = match bindings.renamed(node) {
                    Some(id) => Spelling::Local(self.locals.number(id) - first_local),
                    None => Spelling::Text,
                };
                out.node(tree, node, spelling, tree.child_count(node));
            }
            node = stop;
            while let Some(symbol) = open.pop_if(|symbol| symbol.end == node) {
                self.digests[symbol.id.index()] = out.fold(symbol.first_byte);
                self.locals.truncate(symbol.first_local);
            }
        }
    }

    pub fn digest(&self, id: SymbolId) -> Digest {
        self.digests[id.index()]
    }
}
