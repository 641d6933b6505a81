//! The flat syntax tree that Canontra's front ends build and its analyses read.
//!
//! A front end parses one language and lowers it through a [`Builder`]. Every node has a [`Kind`],
//! which belongs to the language and indexes its table of [`Role`]s, an optional [`Text`], modifier
//! bits, [`Marks`] and children. All of these are hashed; spans are not. The analyses read only
//! roles and marks, so they never ask which language they read.
//!
//! A front end keeps three rules:
//!
//! 1. **Lose nothing.** Two programs may share a tree only under a documented normalization rule.
//!    Where a child is optional, the kind or the modifier bits say which children are present.
//! 2. **Leak nothing.** No text or bit depends on layout or on the spelling of a local. A local's
//!    name appears only as the text of a node with a [`Name`] role.
//! 3. **Emit children in evaluation order**: the value before the target that it is assigned to.
//!    Sequential scopes and data flow both follow the order of the tree.

mod builder;
mod frontend;
pub mod number;
mod role;
pub mod source;
mod text;
mod tree;

pub use builder::{Builder, Draft, Mark};
pub use frontend::{Dialect, Language, MOST_DEPTH, MOST_LEVELS, SyntaxError, TOO_DEEP};
pub use role::{Access, Api, Bind, Class, Flow, Item, Kind, KindInfo, Link, Marks, Name, Order, Role, Scope, Space};
pub use text::{Interner, Text};
pub use tree::{Children, Node, Pins, Span, Tree};
