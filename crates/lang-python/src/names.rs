//! Scopes, and the names that bind and refer in them.

use std::borrow::Cow;

use canontra_ir::{Draft, Kind, Mark, Marks};
use ruff_python_ast::Identifier;
use ruff_text_size::TextRange;

use crate::kinds::*;
use crate::lower::{Lowerer, flag};
use crate::origins::Origin;
use crate::reflection::Exposers;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ScopeKind {
    #[default]
    Module,
    Class,
    /// A function, lambda or comprehension.
    Local,
}

/// The innermost scope of the walk.
#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    pub kind: ScopeKind,
    /// It is a local scope, or is inside one.
    pub in_function: bool,
    /// The innermost class's name without its leading underscores, which private names are mangled with.
    pub class: &'a str,
    /// The innermost function or class, or the module, as an index of [`Lowerer::documented`].
    pub owner: usize,
    /// It is the body of a dataclass.
    pub is_dataclass: bool,
    pub exposers: Exposers,
}

impl<'a> Lowerer<'a> {
    /// Opens a scope, and returns the one to go back to.
    pub fn enter(&mut self, kind: ScopeKind) -> Scope<'a> {
        let outer = self.scope;
        let in_function = outer.in_function || kind == ScopeKind::Local;
        self.scope = Scope { kind, in_function, is_dataclass: false, exposers: Exposers::default(), ..outer };
        outer
    }

    pub fn leave(&mut self, outer: Scope<'a>) {
        let inner = std::mem::replace(&mut self.scope, outer);
        self.scope.exposers.inherit(inner.exposers, inner.kind);
    }

    /// Adds a name, and records no binding.
    #[inline]
    pub fn name(&mut self, kind: Kind, name: &str, range: TextRange) -> Draft {
        if name.starts_with("__") || self.names_are_seen {
            self.special_name(kind, name, range)
        } else {
            self.word(kind, name, range)
        }
    }

    fn special_name(&mut self, kind: Kind, name: &str, range: TextRange) -> Draft {
        let mangled = mangle(self.scope.class, name);
        let node = self.word(kind, &*mangled, range);
        // The compiler and tools give meaning to such locals as `__class__` and `__tracebackhide__`.
        if self.names_are_seen || is_dunder(name) {
            self.tree.mark(node, Marks::PINNED);
            self.tree.set_bits(node, flag(mangled != name, bits::MANGLED));
        }
        node
    }

    /// Adds a name that binds a value of which nothing is known.
    #[inline]
    pub fn bind(&mut self, kind: Kind, name: &str, range: TextRange) -> Draft {
        self.bind_to(Origin::Unknown, kind, name, range)
    }

    pub fn bind_identifier(&mut self, kind: Kind, identifier: &Identifier) -> Draft {
        let Identifier { node_index: _, id, range } = identifier;
        self.bind(kind, id, *range)
    }

    pub fn bind_to(&mut self, origin: Origin, kind: Kind, name: &str, range: TextRange) -> Draft {
        let node = self.name(kind, name, range);
        let is_local = self.scope.in_function && kind != GLOBAL;
        self.origins.record(self.tree.text(node), origin, is_local);
        self.scope.exposers.bind(name, kind == GLOBAL);
        node
    }

    /// Wraps the pending nodes as the declaration of a variable, if the scope is a module or a class.
    pub fn declare_variable(&mut self, start: Mark, name: &str, range: TextRange) -> Option<Draft> {
        let kind = match self.scope.kind {
            ScopeKind::Module => VARIABLE,
            ScopeKind::Class => FIELD,
            ScopeKind::Local => return None,
        };
        Some(self.declare(start, kind, name, range))
    }

    /// Wraps the pending nodes as a declaration, which is public if its name is.
    pub fn declare(&mut self, start: Mark, kind: Kind, name: &str, range: TextRange) -> Draft {
        let node = self.wrap_word(start, kind, name, range);
        let is_public = match self.scope.kind {
            ScopeKind::Module => {
                self.exports.is_public(name, matches!(kind, FUNCTION | GENERIC_FUNCTION), range.start())
            }
            ScopeKind::Class => !name.starts_with('_') || is_dunder(name),
            ScopeKind::Local => false,
        };
        if is_public {
            self.tree.mark(node, Marks::PUBLIC);
            if self.scope.kind == ScopeKind::Class {
                self.public_members += 1;
            } else {
                self.exports.undeclared.remove(name);
            }
        }
        node
    }
}

pub fn is_dunder(name: &str) -> bool {
    name.len() > 4 && name.starts_with("__") && name.ends_with("__")
}

/// Whether a class body mangles the name.
pub fn is_class_private(name: &str) -> bool {
    name.starts_with("__") && !name.ends_with("__")
}

fn mangle<'a>(class: &str, name: &'a str) -> Cow<'a, str> {
    if class.is_empty() || !is_class_private(name) {
        Cow::Borrowed(name)
    } else {
        Cow::Owned(format!("_{class}{name}"))
    }
}
