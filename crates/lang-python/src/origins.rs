//! Where a name's value comes from, so that `ABC` is taken for the standard one only when it is.
//!
//! This is coarser than scope resolution, and errs towards "unknown". A name has one origin for all
//! bindings outside functions and one for all inside, and two bindings that disagree make it unknown.

use canontra_ir::{Draft, Text};

use crate::kinds::{ATTRIBUTE, NAME};
use crate::lower::Lowerer;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Origin {
    /// Nothing binds the name.
    #[default]
    Unbound,
    /// An absolute import. The name is empty for the module itself.
    Import {
        module: Text,
        name: Text,
    },
    /// A class statement, as an index of [`Lowerer::documented`].
    Class(u32),
    Unknown,
}

impl Origin {
    fn merge(self, other: Origin) -> Origin {
        match (self, other) {
            (Origin::Unbound, origin) | (origin, Origin::Unbound) => origin,
            _ if self == other => self,
            _ => Origin::Unknown,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Bindings {
    outside_functions: Origin,
    inside_functions: Origin,
}

/// The origins of a file's names.
#[derive(Default)]
pub struct Origins {
    by_text: Vec<Bindings>,
    /// The names outside functions whose origin may be known.
    known: Vec<Text>,
    /// The file has `from typing import *`.
    typing_star: bool,
    /// Another star import may have bound any name.
    other_star: bool,
}

impl Origins {
    #[inline]
    pub fn record(&mut self, name: Text, origin: Origin, in_function: bool) {
        if name.index() >= self.by_text.len() {
            self.by_text.resize((name.index() + 1).next_power_of_two().max(128), Bindings::default());
        }
        let Bindings { outside_functions, inside_functions } = &mut self.by_text[name.index()];
        let known = if in_function { inside_functions } else { outside_functions };
        *known = known.merge(origin);
        if !in_function && origin != Origin::Unknown {
            self.known.push(name);
        }
    }

    /// Notes `from module import *`, which may replace whatever was bound before it.
    pub fn record_star(&mut self, module: &str) {
        if module == "typing" {
            self.typing_star = true;
        } else {
            self.other_star = true;
            for name in self.known.drain(..) {
                self.by_text[name.index()].outside_functions = Origin::Unknown;
            }
        }
    }

    pub fn of(&self, name: Text, in_function: bool) -> Origin {
        let Bindings { outside_functions, inside_functions } =
            self.by_text.get(name.index()).copied().unwrap_or_default();
        if in_function { outside_functions.merge(inside_functions) } else { outside_functions }
    }
}

/// A name in another module, such as `abc` and `ABC`.
pub struct Imported<'a> {
    /// The first part of the module's name.
    pub package: &'a [u8],
    pub name: &'a [u8],
}

impl Lowerer<'_> {
    /// What a name or a dotted path stands for, if it is a builtin or comes from an absolute import.
    /// It is final only once the whole file is lowered.
    pub fn resolve(&self, path: Draft, in_function: bool) -> Option<Imported<'_>> {
        let tree = &*self.tree;
        let is_dotted = tree.kind(path) == ATTRIBUTE;
        let mut root = path;
        while tree.kind(root) == ATTRIBUTE {
            root = tree.first_child(root)?;
        }
        if tree.kind(root) != NAME {
            return None;
        }
        match self.origins.of(tree.text(root), in_function) {
            Origin::Import { module, name } => {
                let package = tree.texts.get(module).split(|&byte| byte == b'.').next()?;
                Some(Imported { package, name: if is_dotted { tree.bytes(path) } else { tree.texts.get(name) } })
            }
            Origin::Unbound if is_dotted || self.origins.other_star => None,
            Origin::Unbound => {
                let name = tree.bytes(path);
                let from_typing = self.origins.typing_star && name[0].is_ascii_uppercase() && !is_builtin_class(name);
                Some(Imported { package: if from_typing { b"typing" } else { b"builtins" }, name })
            }
            Origin::Class(_) | Origin::Unknown => None,
        }
    }
}

/// Whether a builtin's name is that of a class.
pub fn is_builtin_class(name: &[u8]) -> bool {
    const CLASSES: &str = "object type bool int float complex str bytes bytearray list tuple dict set frozenset \
                           property staticmethod classmethod KeyboardInterrupt";
    const EXCEPTION_ENDINGS: &str = "Error Exception ExceptionGroup Warning Exit Iteration";
    CLASSES.split(' ').any(|class| class.as_bytes() == name)
        || EXCEPTION_ENDINGS.split(' ').any(|ending| name.ends_with(ending.as_bytes()))
}
