//! The kinds of node that JavaScript and TypeScript share, and their roles.
//!
//! An expression that is a statement stands directly in its list. Optional children have kinds of their
//! own, so no bits are needed to tell which are present.

#![allow(missing_docs)]

use canontra_ir::{Access, Api, Bind, Class, Flow, Item, Link, Order, Role, Scope, Space, kinds};

const PLAIN: Role = Role::PLAIN;
const INERT: Role = PLAIN.flow(Flow::Inert);
const SCOPED: Role = PLAIN.scope(Scope::Block);
const CALLABLE: Role = PLAIN.scope(Scope::Function).flow(Flow::Function);
/// A function type, or a function with no body. `infer` declares through it, so it must not stop hoisting.
const SIGNATURE: Role = INERT.scope(Scope::Block);
const THROUGH: Role = PLAIN.link(Link::Through);
const EITHER: Space = Space::VALUE.union(Space::TYPE);

const fn item(space: Space) -> Role {
    Role::binds(space, Bind::Block, Class::Item, Access::None)
}

const fn declares(role: Role, item: Item) -> Role {
    role.api(Api::Declares(item))
}

kinds! {
    MODULE = PLAIN.scope(Scope::Module).order(Order::Free),
    /// A run of `const f = () => …`, whose order cannot be observed.
    DEFINITIONS = PLAIN.order(Order::Runs),
    SHEBANG = INERT,
    DIRECTIVE = INERT,
    /// A comment that is code. It is the last child of what it governs, or of an ancestor.
    COMMENT = INERT,
    /// A keyword that says only what the marks already say, such as `export`, and so is no part of the API.
    KEYWORD = INERT,

    // Names that refer
    NAME = Role::READ,
    WRITTEN_NAME = Role::refers(Space::VALUE, Access::Write),
    UPDATED_NAME = Role::refers(Space::VALUE, Access::Update),
    /// A value that a type mentions: `typeof x`, `x is T`.
    QUERIED_NAME = Role::refers(Space::VALUE, Access::None),
    TYPE_NAME = Role::refers(Space::TYPE, Access::None),
    /// A value or a type, in an export or an alias.
    ANY_NAME = Role::refers(EITHER, Access::None),
    LABEL_NAME = Role::refers(Space::LABEL, Access::None),

    // Names that bind
    BIND_LET = Role::binds(Space::VALUE, Bind::Block, Class::Variable, Access::Write),
    BIND_VAR = Role::binds(Space::VALUE, Bind::Hoisted, Class::Variable, Access::Write),
    /// `var x` with no value, which leaves `x` as it was.
    BIND_BARE_VAR = Role::binds(Space::VALUE, Bind::Hoisted, Class::Variable, Access::None),
    BIND_PARAMETER = Role::binds(Space::VALUE, Bind::Block, Class::Parameter, Access::Write),
    BIND_LABEL = Role::binds(Space::LABEL, Bind::Block, Class::Label, Access::None),
    /// A function or an enum member.
    BIND_VALUE = item(Space::VALUE),
    BIND_TYPE = item(Space::TYPE),
    /// A class, enum, namespace or import: a value and a type.
    BIND_ITEM = item(EITHER),
    BIND_TYPE_PARAMETER = Role::binds(Space::TYPE, Bind::Block, Class::TypeParameter, Access::None),
    BIND_INFERRED = Role::binds(Space::TYPE, Bind::Hoisted, Class::TypeParameter, Access::None),

    // Literals
    NULL,
    BOOLEAN,
    /// `OTHER_FORM`: with a leading zero in strict code, which refuses it.
    NUMBER,
    BIGINT,
    /// The text is WTF-8, to hold lone surrogates. `OTHER_FORM`: with an octal escape in strict code.
    STRING,
    REGEX,
    TEMPLATE,
    TEMPLATE_TEXT,
    /// The tag, then raw texts and expressions.
    TAGGED_TEMPLATE = PLAIN.link(Link::Call),
    ARRAY,
    HOLE,
    SPREAD,
    OBJECT,
    /// `OTHER_FORM`: the shorthand `{ __proto__ }`, which sets no prototype.
    PROPERTY,
    OBJECT_METHOD = CALLABLE,
    KEY_EXPRESSION,

    // Expressions
    THIS = PLAIN.link(Link::This),
    SUPER,
    NEW_TARGET,
    IMPORT_META,
    MEMBER = PLAIN.link(Link::Member),
    INDEX,
    CALL = PLAIN.link(Link::Call),
    NEW = PLAIN.link(Link::Call),
    CHAIN = THROUGH.flow(Flow::Chain),
    /// What stands before a `?.`.
    CHAIN_LINK = THROUGH.flow(Flow::ChainLink),
    UNARY,
    /// `++a` and `--a`.
    PREFIX,
    POSTFIX,
    BINARY,
    /// `#a in b`.
    HAS_PRIVATE,
    AND = PLAIN.flow(Flow::And),
    OR = PLAIN.flow(Flow::Or),
    COALESCE = PLAIN.flow(Flow::Coalesce),
    CONDITIONAL = PLAIN.flow(Flow::IF),
    SEQUENCE,
    AWAIT,
    YIELD,
    ASSIGN,
    /// `+=` and the like: the value, then the target.
    UPDATE,
    /// `+=` and the like: the target, which is a member, then the value.
    UPDATE_MEMBER,
    /// `a &&= b` reads `a`, then has the assignment as its second operand.
    AND_ASSIGN = PLAIN.flow(Flow::And),
    OR_ASSIGN = PLAIN.flow(Flow::Or),
    COALESCE_ASSIGN = PLAIN.flow(Flow::Coalesce),
    AS = THROUGH,
    SATISFIES = THROUGH,
    TYPE_ASSERTION = THROUGH,
    NON_NULL = THROUGH,
    INSTANTIATION = THROUGH,

    // Patterns
    ARRAY_PATTERN,
    OBJECT_PATTERN,
    PATTERN_PROPERTY,
    REST_PATTERN,
    /// The default, then its target.
    DEFAULTED,
    DEFAULT = PLAIN.api(Api::Default),

    // Statements
    BLOCK = SCOPED,
    DEBUGGER,
    IF = PLAIN.flow(Flow::IF),
    SWITCH = SCOPED.flow(Flow::Branch { falls_through: true, breakable: true, exhaustive: false }),
    CASE = PLAIN.flow(Flow::Case),
    WHILE = PLAIN.flow(Flow::Loop),
    DO_WHILE = PLAIN.flow(Flow::Loop),
    FOR = SCOPED.flow(Flow::Loop),
    FOR_IN = SCOPED.flow(Flow::Loop),
    FOR_OF = SCOPED.flow(Flow::Loop),
    NEXT = PLAIN.flow(Flow::Next),
    LABELED = SCOPED.flow(Flow::Labeled),
    BREAK = PLAIN.flow(Flow::Break),
    CONTINUE = PLAIN.flow(Flow::Continue),
    RETURN = PLAIN.flow(Flow::Return),
    THROW = PLAIN.flow(Flow::Throw),
    TRY = PLAIN.flow(Flow::Try),
    CATCH = SCOPED.flow(Flow::Handler),
    FINALLY = PLAIN.flow(Flow::Finally),
    WITH,

    // Variables
    /// Two or more declarators in one statement.
    DECLARATORS,
    /// The value, the pattern, then the type.
    DECLARATOR,
    /// A declarator, assignment, property or default export that defines a symbol.
    VARIABLE = declares(PLAIN, Item::Variable),
    /// As `VARIABLE`, when the value is a function.
    FUNCTION_VARIABLE = declares(PLAIN, Item::Function),
    /// As `VARIABLE`, when the value is a class.
    CLASS_VARIABLE = declares(PLAIN, Item::Class),

    // Functions
    FUNCTION = declares(CALLABLE, Item::Function),
    FUNCTION_SIGNATURE = declares(SIGNATURE, Item::Function),
    FUNCTION_EXPRESSION = CALLABLE,
    /// The scope in which a function expression sees its own name.
    NAMED_FUNCTION = SCOPED,
    ARROW = CALLABLE,
    /// Decorators, the default, the pattern, then the type.
    PARAMETER,
    THIS_PARAMETER,
    BODY = PLAIN.scope(Scope::Body).api(Api::Body),
    EXPRESSION_BODY = PLAIN.flow(Flow::Return).api(Api::Body),

    // Classes
    CLASS = declares(SCOPED, Item::Class).order(Order::Free),
    CLASS_EXPRESSION = SCOPED.order(Order::Free),
    DECORATOR,
    EXTENDS,
    IMPLEMENTS = INERT.api(Api::Unordered),
    METHOD = declares(CALLABLE, Item::Method),
    METHOD_SIGNATURE = declares(SIGNATURE, Item::Method),
    /// A method of a class that is no symbol.
    ANONYMOUS_METHOD = CALLABLE.api(Api::Field),
    /// A method signature of a class or type that is no symbol.
    ANONYMOUS_SIGNATURE = SIGNATURE.api(Api::Field),
    FIELD = PLAIN.api(Api::Field),
    /// The value of an instance field, which runs at each construction.
    INITIALIZER = PLAIN.flow(Flow::Function),
    STATIC_BLOCK = CALLABLE,
    /// The class has private instance members, so no other type can stand for it.
    SEALED = INERT.api(Api::Fact),
    NOT_CONSTRUCTIBLE = INERT.api(Api::Fact),

    // Modules
    /// `OTHER_FORM`: `import {} from`, which TypeScript drops, unlike a bare import.
    IMPORT = PLAIN.link(Link::Import),
    IMPORT_NAMED = PLAIN.link(Link::Imported),
    IMPORT_DEFAULT = PLAIN.link(Link::Imported),
    IMPORT_NAMESPACE = PLAIN.link(Link::Imported),
    /// `defer` or `source`.
    IMPORT_PHASE,
    /// `OTHER_FORM`: `assert` for `with`.
    IMPORT_ATTRIBUTES = INERT,
    IMPORT_CALL,
    /// `import a = require("b")`.
    IMPORT_REQUIRE = PLAIN.link(Link::Import),
    /// `import a = b.c`.
    IMPORT_ALIAS = declares(PLAIN, Item::Variable),
    /// A string given to `require` or `import()`.
    MODULE_NAME = PLAIN.link(Link::Import),
    EXPORT_LIST,
    EXPORT = declares(PLAIN, Item::Export),
    EXPORT_ALL = declares(PLAIN, Item::Export),
    /// An export that a declaration in the file stands for, being public under that name.
    EXPORT_OF_SYMBOL,
    /// `export as namespace a`.
    EXPORT_GLOBAL = declares(PLAIN, Item::Export),

    // JSX
    /// The tag, then attributes and children.
    JSX_COMPONENT = PLAIN.link(Link::Call),
    /// An element whose tag is a string, which is its text.
    JSX_ELEMENT,
    JSX_FRAGMENT,
    JSX_ATTRIBUTE,
    JSX_SPREAD_ATTRIBUTE,
    JSX_TEXT,

    // TypeScript's declarations
    TYPE_ALIAS = declares(SIGNATURE, Item::Type),
    INTERFACE = declares(SIGNATURE, Item::Type),
    ENUM = declares(SCOPED, Item::Type),
    ENUM_MEMBER = PLAIN.api(Api::Field),
    /// `OTHER_FORM`: `module` for `namespace`.
    NAMESPACE = declares(PLAIN, Item::Module),
    /// A namespace that is not exported, and so hides what it exports.
    PRIVATE_NAMESPACE = declares(PLAIN, Item::Type),
    /// `declare module "a"`.
    AMBIENT_MODULE = declares(PLAIN, Item::Module),
    GLOBAL = declares(PLAIN, Item::Module),
    NAMESPACE_BODY = PLAIN.scope(Scope::Module).api(Api::Body).order(Order::Free),
    PROPERTY_SIGNATURE = INERT.api(Api::Field),
    CALL_SIGNATURE = SIGNATURE.api(Api::Field),
    CONSTRUCT_SIGNATURE = SIGNATURE.api(Api::Field),
    INDEX_SIGNATURE = SIGNATURE.api(Api::Field),

    // Types. A literal type is its literal.
    ANNOTATION = INERT,
    TYPE_ARGUMENTS = INERT,
    TYPE_PARAMETER = INERT,
    CONSTRAINT,
    TYPE_DEFAULT,
    ANY_TYPE,
    BIGINT_TYPE,
    BOOLEAN_TYPE,
    INTRINSIC_TYPE,
    NEVER_TYPE,
    NULL_TYPE = PLAIN.api(Api::Null),
    NUMBER_TYPE,
    OBJECT_TYPE,
    STRING_TYPE,
    SYMBOL_TYPE,
    THIS_TYPE,
    UNDEFINED_TYPE,
    UNKNOWN_TYPE,
    VOID_TYPE,
    /// A type and its arguments.
    GENERIC_TYPE,
    ARRAY_TYPE,
    TUPLE_TYPE,
    NAMED_ELEMENT,
    OPTIONAL_ELEMENT,
    UNION_TYPE = PLAIN.api(Api::Union),
    INTERSECTION_TYPE,
    FUNCTION_TYPE = SIGNATURE,
    CONSTRUCTOR_TYPE = SIGNATURE,
    TYPE_LITERAL,
    /// The type tested, an `INFER_SCOPE`, then the type if the test fails.
    CONDITIONAL_TYPE,
    /// The pattern of a conditional type and the type if it matches, which see what `infer` declares.
    INFER_SCOPE = PLAIN.scope(Scope::Function),
    INFER_TYPE,
    INDEXED_TYPE,
    MAPPED_TYPE = SCOPED,
    /// `as` in a mapped type.
    KEY_REMAPPING,
    /// The bits are the modifier that a mapped type adds. `OTHER_FORM`: with a `+`.
    ADDED_MODIFIER,
    REMOVED_MODIFIER,
    KEYOF_TYPE,
    UNIQUE_TYPE,
    READONLY_TYPE,
    TYPEOF_TYPE,
    /// `OTHER_FORM`: `asserts`.
    TYPE_PREDICATE,
    IMPORT_TYPE,
    /// `?T`. `OTHER_FORM`: `T?`.
    JSDOC_NULLABLE_TYPE,
    /// `!T`. `OTHER_FORM`: `T!`.
    JSDOC_NON_NULL_TYPE,
    JSDOC_UNKNOWN_TYPE,
}
