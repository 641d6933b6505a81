//! What a Rust file's links hold beyond the common parts.
//!
//! Besides these facts, some names in its paths are marked: `a::b!` is a macro's call, `.b` a method that a
//! trait in scope may give, `::b` a path's start with a leading `::`, and the member `*` all of a module.

/// On a module: it binds this name with a plain `pub`. A glob's name is its path and `::*`.
pub const PUBLIC: u8 = 0;
/// Likewise, with `pub(…)` or where no client can see it.
pub const RESTRICTED: u8 = 1;
/// On a module: a `cfg` or a macro may leave out this name, which then hides no other.
pub const CONDITIONAL: u8 = 2;
/// On a module: an `extern crate` binds this name.
pub const EXTERN_CRATE: u8 = 3;
/// One place for the file of a `mod name;`, as [`ModuleFile`] writes it.
pub const MODULE_FILE: u8 = 4;
/// On a module: the pattern of an `include!` among its items.
pub const INCLUDE: u8 = 5;
/// The pattern of an `include_str!` or `include_bytes!`.
pub const EMBED: u8 = 6;
/// The symbol defines a macro of this name.
pub const MACRO: u8 = 7;
/// Likewise, and the macro is a member of the crate's root.
pub const EXPORTED_MACRO: u8 = 8;
/// The symbol is a macro's call, with this path, or a type that a foreign macro reads, with none. It may
/// declare names that it does not show.
pub const GENERATOR: u8 = 9;
/// The symbol is or holds an `impl` for the type at this path.
pub const IMPL_TYPE: u8 = 10;
/// The symbol is or holds an `impl` of the trait at this path.
pub const IMPL_TRAIT: u8 = 11;
/// Another path in an `impl`'s header, or among a macro's arguments.
pub const IMPL_ARGUMENT: u8 = 12;
/// The symbol is or holds a trait with methods that only a macro's expansion would show.
pub const OPEN_TRAIT: u8 = 13;
/// The symbol is an alias, and this path is in the type that it stands for.
pub const ALIAS_OF: u8 = 14;
/// The macros of a module stay in scope after it. The value is its name, or empty for the file itself.
pub const MACRO_USE: u8 = 15;
/// In the place of [`PUBLIC`], for a name that `#[doc(hidden)]` keeps out of the API.
pub const HIDDEN: u8 = 16;
/// The symbol itself is `#[doc(hidden)]`.
pub const HIDDEN_ITEM: u8 = 17;
/// On a module: its child of this name is a `pub mod`.
pub const PUBLIC_MODULE: u8 = 18;
/// The symbol is a macro whose body declares a public item of this name. In the place of a name that it is given,
/// `$A` stands for a type's or a constant's, and `$a` for a function's.
pub const TEMPLATE: u8 = 19;
/// The symbol is a macro's call that is given this bare name, which a [`TEMPLATE`] may declare. Each call
/// that is not hidden has the empty name.
pub const BARE_ARGUMENT: u8 = 20;
/// The symbol is hidden because it is deprecated, and so is still API.
pub const RETIRED_ITEM: u8 = 21;

/// Where a module's file may be.
pub struct ModuleFile<'a> {
    pub name: &'a str,
    /// How many of the inline modules round it are no symbols, as in a macro's call.
    pub depth: usize,
    /// Whether `path` is a file's, from an attribute. If not, `.rs` or `/mod.rs` completes it.
    pub is_exact: bool,
    /// From the declaring file's folder. It may start with [`OWN_FOLDER`].
    pub path: &'a str,
}

/// Stands for `a/` in `a.rs`, and for nothing in a file that owns the folder that it is in.
pub const OWN_FOLDER: &str = "\0";

impl<'a> ModuleFile<'a> {
    pub fn write(&self) -> String {
        format!("{} {} {} {}", self.name, self.depth, self.is_exact, self.path)
    }

    pub fn read(fact: &'a str) -> Option<ModuleFile<'a>> {
        let mut parts = fact.splitn(4, ' ');
        let (name, depth, is_exact) = (parts.next()?, parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(ModuleFile { name, depth, is_exact, path: parts.next()? })
    }
}
