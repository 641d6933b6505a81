//! Roles for declarations and types.
//!
//! F2 is the public declarations as they stand in the tree, less bodies, subtrees marked `INTERNAL` and
//! members not marked `PUBLIC`. F_T is the same, read through the laws of the type algebra below. So a
//! declaration's node holds its whole signature, decorators and modifiers too.

/// A node's part in declarations and types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// Part of a signature when it stands in one.
    Plain,
    /// Declares an item, and its text is the item's name: qualified (`Cart.total`) only where the
    /// nesting does not already say so. It counts at any depth outside functions; inside one it is
    /// plain. The name is always hashed, so it must not be a local's. It binds nothing by itself:
    /// a child with a name role does.
    Declares(Item),
    /// A field or variant, named by its text. F2 keeps the order of public fields, and F_T sorts them.
    Field,
    /// A function's body: no part of its signature.
    Body,
    /// A default value. F2 holds its hash, and F_T only that there is one.
    Default,
    /// What private members show to a client, such as "not comparable". In F_T, and not in F2.
    Fact,
    /// A union of its children: F_T flattens and sorts them, drops repeats, and ignores the kind.
    Union,
    /// The union of its children and the null type.
    Optional,
    /// The null type.
    Null,
    /// The children are a set, as bounds are: F_T sorts them.
    Unordered,
    /// Spelling that F_T reads through: the children stand in the node's place.
    Transparent,
}

/// What a declaration declares. All but exports are *symbols*, which get a digest of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Item {
    /// A function.
    Function,
    /// A function that belongs to a type.
    Method,
    /// A class. A private one is in F_T when a public signature reaches it.
    Class,
    /// Any other type, likewise.
    Type,
    /// A variable or constant.
    Variable,
    /// A macro.
    Macro,
    /// A module or namespace. It only groups: its public members are API even if it is not marked
    /// public, and are listed one by one under its header, so splitting it changes nothing. The header
    /// is whatever is not a declaration, an import, in a body or marked `INTERNAL`.
    Module,
    /// An `impl` or `extern` block, which only groups too.
    Block,
    /// A name that is exported and is defined elsewhere.
    Export,
}

impl Item {
    /// Whether it only groups its members.
    pub fn is_group(self) -> bool {
        matches!(self, Item::Module | Item::Block)
    }

    /// The word for it in output.
    pub fn name(self) -> &'static str {
        match self {
            Item::Function => "function",
            Item::Method => "method",
            Item::Class => "class",
            Item::Type => "type",
            Item::Variable => "variable",
            Item::Macro => "macro",
            Item::Module => "module",
            Item::Block => "block",
            Item::Export => "export",
        }
    }
}
