//! Types as values that can be compared across versions, read off any language's tree by its roles.
//!
//! This is the algebra of F_T, with names resolved: a type of the tree goes by its own name wherever it is
//! declared and however it is imported, so moving it changes nothing.

use canontra_graph::Reach;
use canontra_ir::{Api, Class, Marks};

use super::side::Definition;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Type {
    Null,
    /// Two or more members, sorted, none of them a union.
    Union(Vec<Type>),
    /// A type parameter, by position.
    Parameter(u32),
    /// The qualified name of a symbol of the tree, or the imported path of something outside.
    Named(String),
    /// A parameter's name, which is no part of a type.
    Placeholder,
    /// Any other syntax, with the children that show.
    Node {
        kind: u8,
        text: Vec<u8>,
        bits: u32,
        parts: Vec<Type>,
    },
}

impl Type {
    /// Reads a type as it is written.
    pub fn of(node: Definition) -> Type {
        Type::read(node, &|_| None)
    }

    /// Reads a type. Where `rewrite` gives a type for a node, such as an alias's target, that stands instead.
    pub fn read(node: Definition, rewrite: &dyn Fn(Definition) -> Option<Type>) -> Type {
        if let Some(rewritten) = rewrite(node) {
            return rewritten;
        }
        let parts = || shown(node).into_iter().map(|part| Type::read(part, rewrite));
        match node.tree().role(node.node).api {
            Api::Null => Type::Null,
            Api::Union => Type::union(terms(node).into_iter().map(|term| Type::read(term, rewrite))),
            Api::Optional => Type::union(parts().chain([Type::Null])),
            Api::Transparent if shown(node).len() == 1 => Type::union(parts()),
            api => Type::name(node).unwrap_or_else(|| {
                let mut parts: Vec<Type> = if api == Api::Default { Vec::new() } else { parts().collect() };
                if api == Api::Unordered {
                    parts.sort();
                }
                Type::Node {
                    kind: node.kind().0,
                    text: node.tree().bytes(node.node).to_vec(),
                    bits: node.bits(),
                    parts,
                }
            }),
        }
    }

    fn name(node: Definition) -> Option<Type> {
        let (names, first) = node.dotted()?;
        let bindings = node.file.analysis.bindings();
        match bindings.of(first).map(|id| &bindings[id]) {
            Some(binding) if binding.is_inner() && names.len() > 1 && binding.class != Class::Item => return None,
            Some(binding) if binding.class == Class::TypeParameter && binding.is_inner() => {
                return Some(Type::Parameter(binding.position));
            }
            Some(binding) if binding.class == Class::Parameter && !node.tree().has(first, Marks::KEYWORD) => {
                return Some(Type::Placeholder);
            }
            _ => {}
        }
        let declared = node.meaning().iter().find(|used| used.reach == Reach::Exact).map(|used| {
            let links = node.side.graph.sources.links(used.node.file);
            let module = links.name(links.module_of(used.node.symbol));
            links.name(used.node.symbol)[module.len()..].trim_start_matches('.').to_owned()
        });
        declared.or_else(|| node.imported_name()).map(Type::Named)
    }

    /// The union of some types, in normal form.
    pub fn union(members: impl IntoIterator<Item = Type>) -> Type {
        let mut flat: Vec<Type> = members.into_iter().flat_map(|member| member.members().to_vec()).collect();
        flat.sort();
        flat.dedup();
        if flat.len() == 1 { flat.remove(0) } else { Type::Union(flat) }
    }

    /// How many parts it has at any depth, with itself.
    pub fn size(&self) -> usize {
        match self {
            Type::Union(parts) | Type::Node { parts, .. } => 1 + parts.iter().map(Type::size).sum::<usize>(),
            _ => 1,
        }
    }

    /// The members of a union, or the type alone.
    pub fn members(&self) -> &[Type] {
        if let Type::Union(members) = self { members } else { std::slice::from_ref(self) }
    }
}

/// The members of a union. One that is written as a chain is as deep as it is long.
fn terms(union: Definition<'_>) -> Vec<Definition<'_>> {
    let (mut terms, mut pending) = (Vec::new(), vec![union]);
    while let Some(part) = pending.pop() {
        if part.kind() == union.kind() { pending.extend(shown(part).into_iter().rev()) } else { terms.push(part) }
    }
    terms
}

/// The children of a node that are part of its type.
fn shown(node: Definition<'_>) -> Vec<Definition<'_>> {
    let mut parts = Vec::new();
    for child in node.children().filter(|child| !child.tree().has(child.node, Marks::INTERNAL)) {
        match child.tree().role(child.node).api {
            Api::Body => {}
            Api::Transparent => parts.extend(shown(child)),
            _ => parts.push(child),
        }
    }
    parts
}
