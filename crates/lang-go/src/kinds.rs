//! Go's kinds, and the meaning of their modifier bits. New kinds go last, as a kind's place is hashed.

#![allow(missing_docs)]

use canontra_ir::{Access, Api, Bind, Class, Flow, Item, Link, Order, Role, Scope, Space, kinds};

const PLAIN: Role = Role::PLAIN;
const BLOCK_SCOPE: Role = PLAIN.scope(Scope::Block);

const fn binds(bind: Bind, class: Class, access: Access) -> Role {
    Role::binds(Space::VALUE, bind, class, access)
}

const fn declares(item: Item) -> Role {
    PLAIN.api(Api::Declares(item))
}

const fn switch(exhaustive: bool) -> Role {
    PLAIN.flow(Flow::Branch { falls_through: false, breakable: true, exhaustive })
}

kinds! {
    FILE = PLAIN.scope(Scope::Module).order(Order::Free),
    /// Holds the `PACKAGE_NAME`, which clients use.
    PACKAGE = declares(Item::Export),
    PACKAGE_NAME,
    IMPORT = PLAIN.link(Link::Import),
    IMPORTED = PLAIN.link(Link::Imported),

    /// The text is the constraint in one spelling. Bit 1: it stands where the toolchain ignores it.
    BUILD_CONSTRAINT,
    /// The bits are those of `comments::place`.
    DIRECTIVE,
    CGO_PREAMBLE,
    /// Bit 1: the lines may come in any order.
    EXAMPLE_OUTPUT,

    FUNCTION_DECLARATION = declares(Item::Function),
    /// The text is `Type.Name`.
    METHOD_DECLARATION = declares(Item::Method),
    /// Bit 1: it is an alias.
    TYPE_DECLARATION = declares(Item::Type),
    /// Its type and its values, if it has them, and then its names.
    VARIABLE_DECLARATION = declares(Item::Variable),
    /// As a variable's, with repeated values spelled out.
    CONSTANT_DECLARATION = declares(Item::Variable),
    /// As the package-level ones, with no text.
    LOCAL_VARIABLES,
    LOCAL_CONSTANTS,
    DECLARED_TYPE = PLAIN.flow(Flow::Inert),
    INITIAL_VALUES,
    /// The bits are one more than `iota`, if that is used.
    CONSTANT_VALUES = PLAIN.api(Api::Default),
    /// The type that a literal gives a declaration with none. The bits are the literal's kind.
    INFERRED_TYPE = PLAIN.api(Api::Fact),

    /// Type parameters, and what they are in scope for.
    GENERIC = PLAIN.scope(Scope::Generic),
    /// A name and its constraint.
    TYPE_PARAMETER = PLAIN.flow(Flow::Inert),
    /// A receiver if it is a method, then `PARAMETERS`, `RESULTS` if any, and `BODY` if any.
    FUNCTION = PLAIN.scope(Scope::Function).flow(Flow::Function),
    RECEIVER,
    PARAMETERS,
    RESULTS,
    /// A name, empty if it has none, and a type.
    PARAMETER,
    VARIADIC,
    /// Bit 1: the results have names.
    BODY = PLAIN.api(Api::Body),

    NAME = Role::READ,
    ASSIGNED_NAME = Role::refers(Space::VALUE, Access::Write),
    UPDATED_NAME = Role::refers(Space::VALUE, Access::Update),
    /// A literal's key that may be a field or a variable.
    KEY_NAME = Role::refers(Space::VALUE, Access::None),
    /// A literal's key that is known to be a field.
    FIELD_KEY,
    BLANK,
    PACKAGE_ITEM = binds(Bind::Block, Class::Item, Access::None),
    PACKAGE_VARIABLE = binds(Bind::Block, Class::Variable, Access::Write),
    LOCAL_TYPE = binds(Bind::Reuse, Class::Item, Access::None),
    LOCAL_VARIABLE = binds(Bind::Reuse, Class::Variable, Access::Write),
    PARAMETER_NAME = binds(Bind::Shadow, Class::Parameter, Access::Write),
    TYPE_PARAMETER_NAME = binds(Bind::Block, Class::TypeParameter, Access::None),
    LABEL = Role::binds(Space::LABEL, Bind::Hoisted, Class::Label, Access::None),
    LABEL_USE = Role::refers(Space::LABEL, Access::None),

    INTEGER,
    FLOAT,
    /// Bit 1: the text is an integer's, not a float's.
    IMAGINARY,
    RUNE,
    STRING,

    SELECTOR = PLAIN.link(Link::Member),
    /// Indexing, or an instance of a generic function or type.
    INDEX = PLAIN.link(Link::Through),
    /// Bits 1, 2 and 4: it has a low bound, a high bound, a capacity.
    SLICE,
    /// Bit 1: the last argument is spread.
    CALL = PLAIN.link(Link::Call),
    /// A call of the builtin `panic`.
    PANIC = PLAIN.link(Link::Call).flow(Flow::Throw),
    TYPE_ASSERTION,
    /// `x.(type)`. Bit 1: the switch declares a variable.
    TYPE_GUARD,
    /// Bit 1: the first child is the type.
    COMPOSITE,
    KEYED,
    /// The bits are the operator's token.
    UNARY,
    BINARY,
    /// `*x`: a pointer type or an indirection.
    STAR,
    AND = PLAIN.flow(Flow::And),
    OR = PLAIN.flow(Flow::Or),

    SLICE_TYPE,
    /// With one child, its length is `...`.
    ARRAY_TYPE,
    MAP_TYPE,
    /// The bits are `SENDS` and `RECEIVES`.
    CHANNEL_TYPE,
    FUNCTION_TYPE = BLOCK_SCOPE.flow(Flow::Inert),
    STRUCT_TYPE = PLAIN.flow(Flow::Inert),
    /// A type, and a tag if it has one.
    FIELD = PLAIN.api(Api::Field),
    EMBEDDED_FIELD = PLAIN.api(Api::Field),
    INTERFACE_TYPE = PLAIN.flow(Flow::Inert).api(Api::Unordered).order(Order::Free),
    INTERFACE_METHOD = declares(Item::Method).scope(Scope::Block),
    UNION = PLAIN.api(Api::Union),
    /// A client cannot list the struct's fields by position.
    HAS_PRIVATE_FIELDS = PLAIN.api(Api::Fact),
    NOT_COMPARABLE = PLAIN.api(Api::Fact),
    /// A client cannot implement the interface.
    SEALED = PLAIN.api(Api::Fact),

    BLOCK = BLOCK_SCOPE,
    /// The initial statement of an `if` or a `switch`, and then that.
    WITH_INITIALIZER = BLOCK_SCOPE,
    /// The values, then the targets. The bits are the operator's token, and above those the number of values.
    ASSIGNMENT,
    /// The bits are the operator's token.
    INCREMENT,
    SEND,
    GO,
    DEFER = PLAIN.flow(Flow::Defer),
    RETURN = PLAIN.flow(Flow::Return),
    /// A `return` with no values, whose children read the named results.
    BARE_RETURN = PLAIN.flow(Flow::Return),
    BREAK = PLAIN.flow(Flow::Break),
    CONTINUE = PLAIN.flow(Flow::Continue),
    GOTO = PLAIN.flow(Flow::Goto),
    FALLTHROUGH = PLAIN.flow(Flow::Fallthrough),
    LABELED = PLAIN.flow(Flow::Labeled),
    IF = PLAIN.flow(Flow::IF),
    SWITCH = switch(false),
    SELECT = switch(true),
    /// Its test if it has one, then its statements.
    CASE = BLOCK_SCOPE.flow(Flow::Case),
    /// The list of `case a, b:`.
    ANY_OF = PLAIN.flow(Flow::Or),
    /// The variable of a type switch, which each clause declares anew.
    CLAUSE_VARIABLE = binds(Bind::Reuse, Class::Variable, Access::Write),
    FOR = BLOCK_SCOPE.flow(Flow::Loop),
    /// The targets of a range clause. The bits are the token, `=` or `:=`.
    RANGE = PLAIN.flow(Flow::Next),
}

/// A bit of `CHANNEL_TYPE`.
pub const SENDS: u32 = 1;
/// A bit of `CHANNEL_TYPE`.
pub const RECEIVES: u32 = 2;
/// The bits of a `UNARY` that receives from a channel.
pub const RECEIVE: u32 = crate::token::Token::Arrow as u32;
/// The bits of a `BINARY` that divides.
pub const DIVISIONS: [u32; 2] = [crate::token::Token::Slash as u32, crate::token::Token::Percent as u32];
