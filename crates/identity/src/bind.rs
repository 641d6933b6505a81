//! Scopes: which binding each name means, and which bindings are locals.
//!
//! One walk lists the declarations that are visible in a whole scope. A second opens each scope with
//! those, and resolves each name against a stack of the visible bindings of its text.

mod resolve;
mod scopes;

use canontra_ir::{Class, Node, Scope, Text};

use crate::SymbolId;

pub(crate) use resolve::Binder;

/// A binding of [`Bindings`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BindingId(u32);

impl BindingId {
    const NONE: BindingId = BindingId(u32::MAX);

    /// The position, for side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A declared name.
#[derive(Debug)]
pub struct Binding {
    /// The name.
    pub name: Text,
    /// What it names.
    pub class: Class,
    /// The first node that declares it.
    pub declaration: Node,
    /// The node of its scope.
    pub scope: Node,
    /// The kind of that scope.
    pub scope_kind: Scope,
    /// The function that it lives in, or the root.
    pub function: Node,
    /// The symbol round its first declaration.
    pub symbol: SymbolId,
    /// For a parameter, its place in its function. For a type parameter, its place among all in scope.
    pub position: u32,
    /// It is a method's receiver.
    pub receiver: bool,
    /// Another function uses it, or its address is taken.
    pub escapes: bool,
    /// Its name cannot be seen, so it is hashed by index.
    pub renamed: bool,
}

impl Binding {
    /// Whether it belongs to a function or a block, and not to a module or a class.
    #[inline]
    pub fn is_inner(&self) -> bool {
        !matches!(self.scope_kind, Scope::Module | Scope::Class)
    }

    /// Whether it holds a value that code can change.
    #[inline]
    pub fn is_variable(&self) -> bool {
        matches!(self.class, Class::Variable | Class::Parameter)
    }
}

/// A file's bindings, and the one that each name means.
#[derive(Debug, Default)]
pub struct Bindings {
    all: Vec<Binding>,
    by_node: Vec<BindingId>,
}

impl Bindings {
    /// The binding that a node declares or refers to. `None` if it is no name, or is not declared in the file.
    #[inline]
    pub fn of(&self, node: Node) -> Option<BindingId> {
        Some(self.by_node[node.index()]).filter(|&id| id != BindingId::NONE)
    }

    /// The binding of a node, if that is hashed by index.
    #[inline]
    pub fn renamed(&self, node: Node) -> Option<BindingId> {
        self.of(node).filter(|&id| self[id].renamed)
    }

    /// Every binding, in the order in which their scopes and declarations are met.
    pub fn all(&self) -> &[Binding] {
        &self.all
    }

    /// Keeps the spelling of a node's binding.
    pub(crate) fn pin(&mut self, node: Node) {
        if let Some(id) = self.of(node) {
            self.all[id.index()].renamed = false;
        }
    }
}

impl std::ops::Index<BindingId> for Bindings {
    type Output = Binding;

    #[inline]
    fn index(&self, id: BindingId) -> &Binding {
        &self.all[id.index()]
    }
}
