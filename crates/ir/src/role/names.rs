//! Roles for scopes and names.
//!
//! A binding is a *local*, and is hashed by index, when its scope does not keep names, its class is a
//! variable, parameter or label, and nothing pins it. The shared passes pin the names that a public
//! signature or an import shows, and those that more than one symbol uses.

/// A kind of scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The file, which is the tree's root, or a namespace inside it. Keeps names and stops hoisting.
    Module,
    /// A class body whose names its nested scopes do not see, as in Python. Keeps names and stops hoisting.
    Class,
    /// A function, with its parameters. Stops hoisting.
    Function,
    /// A function's body, where defaults must not see its variables, as in JavaScript. Stops hoisting.
    /// A name that the scope just outside also binds is one binding with it.
    Body,
    /// A scope of type parameters. It sees the [`Scope::Class`] that it stands in.
    Generic,
    /// Any other.
    Block,
}

/// The role of a node whose text is a name.
#[derive(Clone, Copy, Debug)]
pub struct Name {
    /// The name spaces that it binds or looks in.
    pub space: Space,
    /// What it does to the variable, at this place in the tree.
    pub access: Access,
    /// How and what it declares, if it does.
    pub binds: Option<(Bind, Class)>,
}

bitflags::bitflags! {
    /// Name spaces. A name sees a binding when they have a space in common.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Space: u8 {
        /// Variables and functions, and everything in a language with one space.
        const VALUE = 1;
        /// Types, modules and lifetimes.
        const TYPE = 1 << 1;
        /// Targets of jumps.
        const LABEL = 1 << 2;
        /// Macros.
        const MACRO = 1 << 3;
    }
}

/// What a name does to its variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Nothing: a bare declaration, a type, a label.
    None,
    /// Uses its value.
    Read,
    /// Gives it a value.
    Write,
    /// Uses its value, then gives it another.
    Update,
}

/// Where, and from when, a declared name is visible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bind {
    /// In the whole innermost scope. Declaring it twice there gives one binding.
    Block,
    /// In the whole of the nearest scope that stops hoisting, likewise. If a scope on the way binds the
    /// name too, both bindings are pinned.
    Hoisted,
    /// From this node to the end of the innermost scope, always as a new binding.
    Shadow,
    /// As `Shadow`, unless the innermost scope already has the name; then it is that binding.
    Reuse,
    /// In the whole innermost scope, the name means the file's binding, whatever else declares it there.
    Global,
    /// In the whole innermost scope, the name means the enclosing function's binding, likewise.
    Nonlocal,
}

/// What a binding names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A variable.
    Variable,
    /// A function's parameter.
    Parameter,
    /// The target of a jump.
    Label,
    /// A function, class, type, module or import. It keeps its name.
    Item,
    /// A type, constant or lifetime parameter. It keeps its name, but the type contract numbers it.
    TypeParameter,
}
