//! The kinds of Rust's nodes, and their modifier bits.
//!
//! An item, field, parameter or `let` holds its attributes as its first children.

#![allow(missing_docs, reason = "most kinds are explained by their name and role")]

use canontra_ir::{Access, Api, Bind, Class, Flow, Item, Link, Order, Role, Scope, Space, kinds};

const PLAIN: Role = Role::PLAIN;
const VALUE_OR_TYPE: Space = Space::VALUE.union(Space::TYPE);
const EXHAUSTIVE: Flow = Flow::Branch { falls_through: false, breakable: false, exhaustive: true };

const fn declares(item: Item) -> Role {
    PLAIN.api(Api::Declares(item))
}

const fn names_item(space: Space) -> Role {
    Role::binds(space, Bind::Block, Class::Item, Access::None)
}

kinds! {
    /// The bits count how many editions back the file had to be read.
    FILE = PLAIN.scope(Scope::Module).order(Order::Free),
    /// A shebang or a script's frontmatter.
    HEADER,

    // Names that refer.
    NAME = Role::READ,
    ASSIGNED = Role::refers(Space::VALUE, Access::Write),
    UPDATED = Role::refers(Space::VALUE, Access::Update),
    TYPE_NAME = Role::refers(Space::TYPE, Access::None),
    LIFETIME = Role::refers(Space::TYPE, Access::None),
    MACRO_NAME = Role::refers(Space::MACRO, Access::None),
    TARGET = Role::refers(Space::LABEL, Access::None),
    SELF_TYPE = PLAIN.link(Link::This),
    /// An identifier or lifetime among a macro's tokens.
    MENTION = Role::refers(VALUE_OR_TYPE.union(Space::LABEL), Access::Read),
    /// A name that a macro may take from the string before it.
    CAPTURE = Role::READ,

    // Names that bind.
    VARIABLE = Role::binds(Space::VALUE, Bind::Shadow, Class::Variable, Access::Write),
    UNINITIALIZED = Role::binds(Space::VALUE, Bind::Shadow, Class::Variable, Access::None),
    ARGUMENT = Role::binds(Space::VALUE, Bind::Reuse, Class::Parameter, Access::Write),
    LABEL = Role::binds(Space::LABEL, Bind::Shadow, Class::Label, Access::None),
    GENERIC_NAME = Role::binds(VALUE_OR_TYPE, Bind::Block, Class::TypeParameter, Access::None),
    DEFINES_VALUE = names_item(Space::VALUE),
    DEFINES_TYPE = names_item(Space::TYPE),
    DEFINES_STRUCT = names_item(VALUE_OR_TYPE),
    DEFINES_MACRO = Role::binds(Space::MACRO, Bind::Shadow, Class::Item, Access::None),
    ALIAS = names_item(VALUE_OR_TYPE.union(Space::MACRO)),

    // Items.
    FUNCTION = declares(Item::Function).scope(Scope::Function).flow(Flow::Function),
    METHOD = declares(Item::Method).scope(Scope::Function).flow(Flow::Function),
    STRUCT = declares(Item::Type).scope(Scope::Generic),
    UNION = declares(Item::Type).scope(Scope::Generic),
    ENUM = declares(Item::Type).scope(Scope::Generic),
    TRAIT = declares(Item::Type).scope(Scope::Generic),
    TYPE_ALIAS = declares(Item::Type).scope(Scope::Generic),
    /// A `const` or a `static`, as the bits say.
    GLOBAL = declares(Item::Variable).scope(Scope::Generic),
    IMPL = declares(Item::Block).scope(Scope::Generic),
    EXTERN_BLOCK = declares(Item::Block),
    MODULE = declares(Item::Module),
    MODULE_ITEMS = PLAIN.scope(Scope::Module).order(Order::Free),
    /// What `mod name;` loads: `self::name`.
    MODULE_FILE = PLAIN.link(Link::Import),
    MEMBERS = PLAIN.order(Order::Free),
    BODY = PLAIN.api(Api::Body),
    INITIALIZER,
    PARAMETER,
    SELF_PARAMETER,
    /// The `mut` of the parameter after it, which callers do not see.
    MUTABLE,
    RETURNS,
    ABI,
    RESTRICTION,
    NAMED_FIELDS,
    NUMBERED_FIELDS,
    FIELD = PLAIN.api(Api::Field),
    VARIANT = PLAIN.api(Api::Field),
    DISCRIMINANT = PLAIN.api(Api::Default),
    /// A private field stops clients from building the struct or matching all of it.
    NOT_CONSTRUCTIBLE = PLAIN.api(Api::Fact),

    // Imports.
    /// One leaf of a `use` tree, or an `extern crate`.
    USE,
    REEXPORT = declares(Item::Export),
    IMPORT = PLAIN.link(Link::Import),
    IMPORTED = PLAIN.link(Link::Imported),

    // Attributes.
    ATTRIBUTE = PLAIN.flow(Flow::Inert),
    /// The condition's tokens, then the attributes that it turns on.
    CFG_ATTRIBUTE = PLAIN.flow(Flow::Inert),
    DERIVE = PLAIN.flow(Flow::Inert).api(Api::Unordered),
    DERIVED,
    DOC,
    /// Attributes, then the expression that they are on.
    ATTRIBUTED,

    // Paths and types.
    PATH = PLAIN.link(Link::Member),
    /// What a leading `::` starts from.
    ROOT,
    /// `<T>` or `<T as Trait>`.
    QUALIFIED = PLAIN.link(Link::Through),
    /// A path or method, then its generic arguments.
    APPLIED = PLAIN.link(Link::Through),
    /// `Item = T` or `Item: Bound`.
    CONSTRAINT,
    /// The `(A, B)` of `Fn(A, B)`.
    INPUTS,
    GENERICS,
    TYPE_PARAMETER,
    WHERE = PLAIN.api(Api::Unordered),
    PREDICATE = PLAIN.scope(Scope::Generic),
    BOUNDS = PLAIN.api(Api::Unordered),
    /// A bound with a modifier or a `for<…>`.
    BOUND = PLAIN.scope(Scope::Generic),
    CAPTURES = PLAIN.api(Api::Unordered),
    FOR_ALL = PLAIN.scope(Scope::Generic),
    TUPLE_TYPE,
    ARRAY_TYPE,
    SLICE_TYPE,
    REFERENCE_TYPE,
    POINTER_TYPE,
    FUNCTION_TYPE,
    DYN_TYPE,
    IMPL_TYPE,
    NEVER_TYPE,
    INFERRED_TYPE,

    // Literals. A number's bits are its suffix.
    BOOLEAN,
    INTEGER,
    FLOAT,
    CHAR,
    BYTE,
    STRING,
    BYTE_STRING,
    C_STRING,
    /// A literal whose spelling a macro can see.
    SPELLED,

    // Expressions. An operator's bits are its ASCII bytes.
    UNARY,
    BINARY,
    AND = PLAIN.flow(Flow::And),
    OR = PLAIN.flow(Flow::Or),
    /// The value, then the place.
    ASSIGN,
    BORROW,
    CAST,
    RANGE,
    CALL = PLAIN.link(Link::Call),
    DOT_METHOD = PLAIN.link(Link::Member),
    DOT_FIELD = PLAIN.link(Link::Member),
    INDEX,
    AWAIT,
    TUPLE,
    ARRAY,
    RECORD = PLAIN.link(Link::Call),
    /// `name: value` in a struct's literal or pattern, shorthand spelled out.
    ENTRY,
    PLACEHOLDER,
    /// Parentheses that a macro can see.
    PARENTHESES = PLAIN.api(Api::Transparent),
    CLOSURE = PLAIN.scope(Scope::Function).flow(Flow::Function),

    // Statements and control flow.
    BLOCK = PLAIN.scope(Scope::Block).order(Order::Runs),
    /// An `async` or `gen` block.
    COROUTINE = PLAIN.flow(Flow::Function),
    TRY_BLOCK,
    /// A statement with no `;` to discard its value.
    TAIL,
    /// The type, the value, then the pattern. The bits say which are there.
    LET,
    /// As `LET`, with an `OTHERWISE` and then a `MATCHED` in the pattern's place.
    LET_ELSE = PLAIN.flow(EXHAUSTIVE),
    OTHERWISE = PLAIN.flow(Flow::Case),
    MATCHED = PLAIN.flow(Flow::Case),
    /// A `let` in a condition: the value, then the pattern.
    LET_TEST,
    IF = PLAIN.flow(Flow::IF),
    MATCH = PLAIN.flow(EXHAUSTIVE),
    ARM = PLAIN.scope(Scope::Block).flow(Flow::Case),
    LOOP = PLAIN.flow(Flow::Loop),
    WHILE = PLAIN.scope(Scope::Block).flow(Flow::Loop),
    FOR = PLAIN.scope(Scope::Block).flow(Flow::Loop),
    NEXT = PLAIN.flow(Flow::Next),
    LABELED = PLAIN.scope(Scope::Block).flow(Flow::Labeled),
    BREAK = PLAIN.flow(Flow::Break),
    CONTINUE = PLAIN.flow(Flow::Continue),
    RETURN = PLAIN.flow(Flow::Return),
    BECOME = PLAIN.flow(Flow::Return),
    YEET = PLAIN.flow(Flow::Return),
    YIELD,
    PROPAGATE = PLAIN.flow(Flow::Propagate),

    // Patterns.
    WILDCARD,
    REST,
    LITERAL_PATTERN,
    RANGE_PATTERN,
    TUPLE_PATTERN,
    SLICE_PATTERN,
    TUPLE_STRUCT_PATTERN,
    RECORD_PATTERN,
    REFERENCE_PATTERN,
    BOX_PATTERN,
    NOT_PATTERN,
    CONST_PATTERN,
    AT_PATTERN,
    ALTERNATIVES = PLAIN.flow(Flow::Or),

    // Macros.
    MACRO_RULES = declares(Item::Macro).flow(Flow::Inert),
    /// A `macro` item.
    MACRO = declares(Item::Macro).flow(Flow::Inert),
    RULE,
    MATCHER,
    /// A rule's body, as code or as one `GROUP`.
    TEMPLATE = PLAIN.api(Api::Body).scope(Scope::Function).flow(Flow::Function).order(Order::Runs),
    /// The macro's path, then its arguments: code, or one `GROUP`.
    MACRO_CALL = PLAIN.link(Link::Call),
    /// A macro call in an item's place. The text is the macro's name and `!`.
    MACRO_ITEM = declares(Item::Macro),
    PANIC = PLAIN.flow(Flow::Throw),
    ASSERT = PLAIN.flow(Flow::Assert),
    /// The two sides of `assert_eq!` or `assert_ne!`.
    COMPARED,
    /// A format string with the byte 0xFF for each name that it captures. The names are its children.
    FORMAT,
    NAMED_ARGUMENT,
    /// Delimited tokens. The bits are the opening delimiter's byte, or none where that has no meaning.
    GROUP,
    /// A keyword, or a name that refers to nothing.
    WORD,
    /// The bits are the token's ASCII bytes.
    PUNCTUATION,
}

/// Modifier bits. Most stand for the keyword of the same name.
pub mod bit {
    pub const PUB: u32 = 1;
    /// `pub(…)`. The path is a child.
    pub const RESTRICTED: u32 = 1 << 1;
    pub const MUT: u32 = 1 << 2;
    pub const REF: u32 = 1 << 3;
    /// `&`
    pub const BORROWED: u32 = 1 << 4;
    pub const CONST: u32 = 1 << 5;
    pub const STATIC: u32 = 1 << 6;
    pub const ASYNC: u32 = 1 << 7;
    pub const GEN: u32 = 1 << 8;
    pub const MOVE: u32 = 1 << 9;
    pub const UNSAFE: u32 = 1 << 10;
    pub const SAFE: u32 = 1 << 11;
    pub const AUTO: u32 = 1 << 12;
    pub const DEFAULT: u32 = 1 << 13;
    pub const DYN: u32 = 1 << 14;
    pub const SUPER: u32 = 1 << 15;
    pub const TYPE: u32 = 1 << 16;
    /// `!`
    pub const NEGATIVE: u32 = 1 << 17;
    /// `?Sized`
    pub const MAYBE: u32 = 1 << 18;
    /// `~const` or `[const]`
    pub const CONDITIONAL: u32 = 1 << 19;
    /// There is an `=` and a value, or a trait's method has a body.
    pub const VALUED: u32 = 1 << 20;
    /// A `let` has a type.
    pub const TYPED: u32 = 1 << 21;
    /// `[value; count]`
    pub const REPEAT: u32 = 1 << 22;
    /// `#![…]`
    pub const INNER: u32 = 1 << 23;

    // These leave the low three bytes to a token's ASCII.
    /// `&raw`, or `r#` on a macro's token.
    pub const RAW: u32 = 1 << 24;
    /// A piece of `0.1` in `x.0.1`, which a macro sees as one token with the next piece.
    pub const FUSED: u32 = 1 << 25;
    /// `stringify!` puts a space after the token.
    pub const SPACED: u32 = 1 << 26;
    /// `use a::b::{self}`, which takes no function or macro named `b`.
    pub const SELF_ONLY: u32 = 1 << 27;
    /// `extern crate`
    pub const EXTERN: u32 = 1 << 28;
}
