//! LLI's kinds. New kinds go last, as a kind's place is hashed.

#![allow(missing_docs)]

use canontra_ir::{Access, Api, Bind, Class, Flow, Item, Link, Role, Scope, Space, kinds};

const PLAIN: Role = Role::PLAIN;

kinds! {
    FILE = PLAIN.scope(Scope::Module),
    /// A clause of the contract, or the layout. The bits are the statement's kind.
    CLAUSE = PLAIN.flow(Flow::Inert),
    /// A word of a clause. The bits are its role.
    WORD,
    /// A constant, a shape, or memory. The bits are the statement's kind.
    DECLARATION = PLAIN.api(Api::Declares(Item::Variable)),
    ROUTINE = PLAIN.api(Api::Declares(Item::Function)),
    DECLARED_NAME = Role::binds(Space::VALUE, Bind::Block, Class::Item, Access::None),
    KEY,

    FUNCTION = PLAIN.scope(Scope::Function).flow(Flow::Function),
    PARAMETER,
    PARAMETER_NAME = Role::binds(Space::VALUE, Bind::Block, Class::Parameter, Access::Write),
    RETURNED = PLAIN.flow(Flow::Inert),
    BODY = PLAIN.api(Api::Body),

    /// What an op or a call gives, and then the names that take it.
    ASSIGNMENT,
    ASSIGNED_NAME = Role::binds(Space::VALUE, Bind::Block, Class::Variable, Access::Write),
    /// The bits of these three are the opcode.
    OPERATION,
    STOP = PLAIN.flow(Flow::Return),
    GOTO = PLAIN.flow(Flow::Goto),
    CALL = PLAIN.link(Link::Call),
    /// A conditional jump: one `CASE`, of an `OPERATION` and a `GOTO`.
    BRANCH = PLAIN.flow(Flow::IF),
    CASE = PLAIN.flow(Flow::Case),
    LABELED = PLAIN.flow(Flow::Labeled),
    LABEL = Role::binds(Space::LABEL, Bind::Hoisted, Class::Label, Access::None),
    LABEL_USE = Role::refers(Space::LABEL, Access::None),

    NAME = Role::READ,
    /// A name, and what stands in brackets after it.
    INDEXED,
    INTEGER,
    FLOAT,
}
