//! F3: the set of imports.

use canontra_ir::{Link, Node, Tree};

use crate::encode::Encoder;
use crate::{Digest, Outline, SymbolId};

/// One thing that a file takes from a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Import<'a> {
    /// The module, as written.
    pub module: &'a [u8],
    /// The name taken: empty for the module itself, `*` for every name.
    pub name: &'a [u8],
    /// The name that it is known by, if any.
    pub alias: &'a [u8],
}

impl Import<'_> {
    pub(crate) fn digest(self) -> Digest {
        Digest::of(&[self.module, self.name, self.alias].join(&0))
    }
}

pub(crate) fn write(tree: &Tree, outline: &Outline, out: &mut Encoder) {
    for Import { module, name, alias } in collect(tree, &outline.imports) {
        out.string(module);
        out.string(name);
        out.string(alias);
    }
}

pub(crate) fn collect<'a>(tree: &'a Tree, nodes: &[(Node, SymbolId)]) -> Vec<Import<'a>> {
    let alias = |imported: Node| tree.children(imported).find(|&child| tree.role(child).name.is_some());
    let mut imports = Vec::new();
    for &(import, _) in nodes {
        let (module, before) = (tree.bytes(import), imports.len());
        for imported in tree.children(import).filter(|&child| tree.role(child).link == Link::Imported) {
            let alias = alias(imported).map_or(&[][..], |alias| tree.bytes(alias));
            imports.push(Import { module, name: tree.bytes(imported), alias });
        }
        if imports.len() == before {
            imports.push(Import { module, name: b"", alias: b"" });
        }
    }
    imports.sort_unstable();
    imports.dedup();
    imports
}
