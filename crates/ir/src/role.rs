//! What a node means to the shared passes.
//!
//! A [`Role`] is what holds for every node of a kind; [`Marks`] are what holds for one node.

mod api;
mod flow;
mod names;

pub use api::{Api, Item};
pub use flow::Flow;
pub use names::{Access, Bind, Class, Name, Scope, Space};

/// A language's one-byte tag for a construct. It is hashed, so a table's order is part of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind(pub u8);

/// One row of a language's table of kinds.
#[derive(Clone, Copy, Debug)]
pub struct KindInfo {
    /// The kind's name, for dumps.
    pub name: &'static str,
    /// What the kind means to the shared passes.
    pub role: Role,
}

/// Declares a language's kinds: a constant for each, and the table `KINDS`.
///
/// ```
/// use canontra_ir::{Flow, Role, Scope, kinds};
///
/// kinds! {
///     MODULE = Role::PLAIN.scope(Scope::Module),
///     RETURN = Role::PLAIN.flow(Flow::Return),
///     BINARY,
/// }
/// assert_eq!(KINDS[RETURN.0 as usize].name, "RETURN");
/// ```
#[macro_export]
macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident $(= $role:expr)?),* $(,)?) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        #[repr(u8)]
        enum Tag { $($name),* }
        $($(#[$doc])* pub const $name: $crate::Kind = $crate::Kind(Tag::$name as u8);)*
        /// The name and role of each kind, by tag.
        pub static KINDS: &[$crate::KindInfo] =
            &[$($crate::KindInfo { name: stringify!($name), role: $crate::kinds!(@role $($role)?) }),*];
    };
    (@role) => { $crate::Role::PLAIN };
    (@role $role:expr) => { $role };
}

/// What a kind means to each shared pass. The columns are independent: a lambda is both a scope and
/// a unit of control flow.
#[derive(Clone, Copy, Debug)]
pub struct Role {
    /// The node opens a scope round its children.
    pub scope: Option<Scope>,
    /// The node's text is a name that binds or refers. Such a node has no children.
    pub name: Option<Name>,
    /// How control passes through the node.
    pub flow: Flow,
    /// Its part in declarations and types.
    pub api: Api,
    /// Its part in calls and imports.
    pub link: Link,
    /// Which of its children may be reordered.
    pub order: Order,
}

impl Role {
    /// A node that is only hashed, and whose children run in order.
    pub const PLAIN: Role =
        Role { scope: None, name: None, flow: Flow::Plain, api: Api::Plain, link: Link::None, order: Order::Fixed };

    /// A name that reads a value.
    pub const READ: Role = Role::refers(Space::VALUE, Access::Read);

    /// A name that refers to whichever binding is visible in one of the spaces.
    pub const fn refers(space: Space, access: Access) -> Role {
        Role { name: Some(Name { space, access, binds: None }), ..Role::PLAIN }
    }

    /// A name that declares a binding in all of the spaces.
    pub const fn binds(space: Space, bind: Bind, class: Class, access: Access) -> Role {
        Role { name: Some(Name { space, access, binds: Some((bind, class)) }), ..Role::PLAIN }
    }

    /// Sets [`Role::scope`](#structfield.scope).
    pub const fn scope(self, scope: Scope) -> Role {
        Role { scope: Some(scope), ..self }
    }

    /// Sets [`Role::flow`](#structfield.flow).
    pub const fn flow(self, flow: Flow) -> Role {
        Role { flow, ..self }
    }

    /// Sets [`Role::api`](#structfield.api).
    pub const fn api(self, api: Api) -> Role {
        Role { api, ..self }
    }

    /// Sets [`Role::link`](#structfield.link).
    pub const fn link(self, link: Link) -> Role {
        Role { link, ..self }
    }

    /// Sets [`Role::order`](#structfield.order).
    pub const fn order(self, order: Order) -> Role {
        Role { order, ..self }
    }
}

/// A node's part in calls and imports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// No part.
    None,
    /// A call, construction or macro invocation. The first child is the callee.
    Call,
    /// `a.b` or `a::b`. The text is the member's name and the first child is what it is taken from.
    Member,
    /// Stands for its first child when a path is read: `f::<T>`, `a!`, `a?.`.
    Through,
    /// A keyword for the receiver or its type, such as `this` or `Self`.
    This,
    /// Loads the module that the text names, as written (`..pkg.mod`, `./a.js`, `std::mem`). With no
    /// [`Link::Imported`] child it takes no name.
    Import,
    /// A child of an import. The text is the name taken: empty for the module itself, `*` for every
    /// name. A child with a [`Name`] role, if there is one, is the alias that it is known by.
    Imported,
}

/// Which children of a node may be reordered.
///
/// Children marked [`Marks::MOVABLE`] are sorted, declarations by name and others by content. A
/// declaration that shares its name with a sibling declaration does not move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// None, whatever their marks.
    Fixed,
    /// Movable children, within each unbroken run of them.
    Runs,
    /// Movable children, past any sibling that is not a [`Marks::BARRIER`].
    Free,
}

bitflags::bitflags! {
    /// What a front end knows about one node.
    ///
    /// Marks are hashed, except [`Marks::HINTS`], which act only through the names that they keep
    /// and the order that they give. So equal trees have equal graphs and equal contracts.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u16 {
        /// On a child of a [`Flow::Case`], [`Flow::Loop`] or [`Flow::Handler`]: its outcome picks the path.
        const TEST = 1;
        /// On a declaration or field: clients see it, if they see what contains it.
        const PUBLIC = 1 << 1;
        /// The subtree is no part of any signature: an initializer, a kept comment, a docstring.
        const INTERNAL = 1 << 2;
        /// The subtree is resolved as if it stood just outside the innermost scope, as Python's defaults
        /// are. In a function, before its [`Api::Body`], it also runs where the function is defined.
        const OUTER = 1 << 3;
        /// On a name: the variable's address is taken, so it stays out of SSA.
        const ESCAPES = 1 << 4;
        /// On a parameter's name: it is the method's receiver.
        const RECEIVER = 1 << 5;
        /// On a parameter's name: callers can pass it by name. The name is kept, in the type contract too.
        const KEYWORD = 1 << 6;
        /// On a child of a [`Flow::Loop`]: it runs once, before the loop.
        const SETUP = 1 << 7;
        /// On a child of a [`Flow::Loop`]: `continue` resumes here.
        const STEP = 1 << 8;

        /// On a name: the binding that it declares or resolves to keeps its spelling.
        const PINNED = 1 << 11;
        /// On a name: so does every visible binding of that name, hidden ones included.
        const PINS_HIDDEN = 1 << 12;
        /// Every binding of every scope round this node keeps its spelling, as under `eval`. On a name
        /// it has no effect if that resolves to a local, since then it is not the builtin.
        const EXPOSES = 1 << 13;
        /// The node may be reordered among its siblings: see [`Order`].
        const MOVABLE = 1 << 14;
        /// No sibling moves past the node.
        const BARRIER = 1 << 15;
    }
}

impl Marks {
    /// The marks that are not hashed.
    pub const HINTS: Marks =
        Marks::PINNED.union(Marks::PINS_HIDDEN).union(Marks::EXPOSES).union(Marks::MOVABLE).union(Marks::BARRIER);
}
