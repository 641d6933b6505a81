//! Python's node kinds, their roles and their modifier bits.
//!
//! Each kind's comment lists its children; `?` marks an optional one and `…` any number.

use canontra_ir::{Access, Api, Bind, Class, Flow, Item, Link, Order, Role, Scope, Space, kinds};

const PLAIN: Role = Role::PLAIN;

const fn binds(bind: Bind, class: Class, access: Access) -> Role {
    Role::binds(Space::VALUE, bind, class, access)
}

const fn declares(item: Item) -> Role {
    PLAIN.api(Api::Declares(item))
}

kinds! {
    /// Statements….
    MODULE = PLAIN.scope(Scope::Module).order(Order::Runs),
    /// The first line, if it starts with `#!`.
    SHEBANG,
    /// A `# /// script` block.
    SCRIPT_METADATA,
    /// A `# type:` or `# mypy:` comment, after the statement or clause header that it stands in.
    /// See [`bits::comment`].
    COMMENT,
    /// A docstring that code may read.
    DOCSTRING,

    /// A name that is read. Like every name, its text is mangled as the compiler does it.
    NAME = Role::READ,
    /// A name that is assigned.
    STORE = binds(Bind::Block, Class::Variable, Access::Write),
    /// The name in `name += value` or `del name`.
    UPDATE = binds(Bind::Block, Class::Variable, Access::Update),
    /// The name in an annotation with no value.
    DECLARE = binds(Bind::Block, Class::Variable, Access::None),
    /// The name before `:=`, which binds outside any comprehension.
    WALRUS_NAME = binds(Bind::Hoisted, Class::Variable, Access::Write),
    /// The name that `def`, `class`, `type` or `import` binds.
    ITEM_NAME = binds(Bind::Block, Class::Item, Access::Write),
    /// A parameter's name.
    PARAMETER_NAME = binds(Bind::Block, Class::Parameter, Access::Write),
    /// A type parameter's name, or a name that is assigned a `TypeVar` with no bounds.
    TYPE_PARAMETER_NAME = binds(Bind::Block, Class::TypeParameter, Access::None),
    /// A name in a `global` statement.
    GLOBAL = binds(Bind::Global, Class::Variable, Access::None),
    /// A name in a `nonlocal` statement.
    NONLOCAL = binds(Bind::Nonlocal, Class::Variable, Access::None),

    /// Decorators…, parameters…, returns?, name, body.
    FUNCTION = declares(Item::Function).scope(Scope::Function).flow(Flow::Function),
    /// A function in a class body.
    METHOD = declares(Item::Method).scope(Scope::Function).flow(Flow::Function),
    /// Decorators…, name, type parameters…, function scope.
    GENERIC_FUNCTION = declares(Item::Function).scope(Scope::Generic).flow(Flow::Function),
    /// A generic function in a class body.
    GENERIC_METHOD = declares(Item::Method).scope(Scope::Generic).flow(Flow::Function),
    /// Parameters…, returns?, body.
    FUNCTION_SCOPE = PLAIN.scope(Scope::Function),
    /// Parameters…, body.
    LAMBDA = PLAIN.scope(Scope::Function).flow(Flow::Function),
    /// An expression.
    DECORATOR,
    /// Default?, annotation?, name. See [`bits::parameter`].
    PARAMETER,
    /// An expression.
    DEFAULT = PLAIN.api(Api::Default),
    /// The type of a parameter or variable.
    ANNOTATION = PLAIN.flow(Flow::Inert),
    /// The type after `->`.
    RETURNS = PLAIN.flow(Flow::Inert),
    /// A function's statements….
    BODY = PLAIN.api(Api::Body),
    /// Decorators…, bases…, keywords…, class body, name. A type scope holds the middle three in a generic class.
    CLASS = declares(Item::Class),
    /// Statements….
    CLASS_BODY = PLAIN.scope(Scope::Class).order(Order::Runs),
    /// Type parameters…, then what they are visible in.
    TYPE_SCOPE = PLAIN.scope(Scope::Generic),
    /// Name, bound?, default?. See [`bits::type_parameter`].
    TYPE_PARAMETER = PLAIN.flow(Flow::Inert),
    /// The `type` statement: type scope, name.
    TYPE_STATEMENT = declares(Item::Type),
    /// A module's variable: an assignment to its name alone, or the name as one target among others.
    VARIABLE = declares(Item::Variable),
    /// A variable whose value is a type.
    TYPE_ALIAS = declares(Item::Type),
    /// A class's variable.
    FIELD = PLAIN.api(Api::Field),
    /// A private member that clients must supply, named by the text. See [`bits::required`].
    REQUIRED_MEMBER = PLAIN.api(Api::Fact),

    /// Imported names…, or the name of the package that `import a.b` binds. The text is the module, after
    /// the dots of a relative import.
    IMPORT = PLAIN.link(Link::Import),
    /// The name that it binds, but for `*`.
    IMPORTED = PLAIN.link(Link::Imported),
    /// A public name that the file does not define: source?.
    EXPORT = declares(Item::Export),
    /// Where an export comes from, as `module` or `module:name`.
    EXPORT_SOURCE,

    /// An expression.
    EXPRESSION,
    /// A string that stands as a statement and is no docstring, trimmed as one.
    BARE_STRING,
    /// Value, targets….
    ASSIGN,
    /// Value?, target, annotation.
    ANNOTATED_ASSIGN,
    /// Value, target. The bits are an [`operator`](bits::operator).
    AUGMENTED_ASSIGN,
    /// Targets….
    DELETE,
    /// Value?.
    RETURN = PLAIN.flow(Flow::Return),
    /// Exception?, cause?.
    RAISE = PLAIN.flow(Flow::Throw),
    /// Test, message?.
    ASSERT = PLAIN.flow(Flow::Assert),
    /// `break`.
    BREAK = PLAIN.flow(Flow::Break),
    /// `continue`.
    CONTINUE = PLAIN.flow(Flow::Continue),
    /// Cases….
    IF = PLAIN.flow(Flow::IF),
    /// Subject, cases….
    MATCH = PLAIN.flow(Flow::IF),
    /// Tests…, then statements… or a value.
    CASE = PLAIN.flow(Flow::Case),
    /// Test, statements…, else?.
    WHILE = PLAIN.flow(Flow::Loop),
    /// Iterable, next, statements…, else?. Also a comprehension's clause.
    FOR = PLAIN.flow(Flow::Loop),
    /// A loop's target.
    NEXT = PLAIN.flow(Flow::Next),
    /// Statements….
    ELSE = PLAIN.flow(Flow::Else),
    /// Statements…, handlers…, else?, finally?.
    TRY = PLAIN.flow(Flow::Try),
    /// Class?, name?, statements….
    HANDLER = PLAIN.flow(Flow::Handler),
    /// Statements….
    FINALLY = PLAIN.flow(Flow::Finally),
    /// Items…, block.
    WITH = PLAIN.flow(Flow::With),
    /// Manager, target?.
    WITH_ITEM,
    /// Statements….
    BLOCK,

    /// An expression to compare with.
    VALUE_PATTERN,
    /// Patterns….
    SEQUENCE_PATTERN,
    /// A key and a pattern in turn…, star pattern?.
    MAPPING_PATTERN,
    /// Class, patterns…, keyword patterns….
    CLASS_PATTERN,
    /// A pattern for the attribute that the text names.
    KEYWORD_PATTERN,
    /// Name?.
    STAR_PATTERN,
    /// Pattern?, name?. With neither, it is the wildcard.
    AS_PATTERN,
    /// Patterns….
    OR_PATTERN = PLAIN.flow(Flow::Or),

    /// Operands….
    AND = PLAIN.flow(Flow::And),
    /// Operands….
    OR = PLAIN.flow(Flow::Or),
    /// Cases….
    CONDITIONAL = PLAIN.flow(Flow::IF),
    /// Value, name.
    WALRUS,
    /// Left, right. The bits are an [`operator`](bits::operator).
    BINARY,
    /// Operand. The bits are a [`unary`](bits::unary) operator.
    UNARY,
    /// Left, right. The bits are a [`comparison`](bits::comparison).
    COMPARE,
    /// `a < b < c`: the first operand, links….
    COMPARE_CHAIN,
    /// An operand. The bits are the [`comparison`](bits::comparison) before it.
    COMPARE_LINK,
    /// Operand.
    AWAIT,
    /// Value?.
    YIELD,
    /// Iterable.
    YIELD_FROM,
    /// Callee, arguments…, keywords….
    CALL = PLAIN.link(Link::Call),
    /// The value of the argument that the text names.
    KEYWORD,
    /// `*value`.
    STARRED,
    /// `**value`.
    DOUBLE_STARRED,
    /// The object whose attribute the text names.
    ATTRIBUTE = PLAIN.link(Link::Member),
    /// Object, index.
    SUBSCRIPT,
    /// Lower?, upper?, step?. See [`bits::slice`].
    SLICE,
    /// Elements….
    TUPLE,
    /// Elements….
    LIST,
    /// Elements….
    SET,
    /// A key and a value in turn, or `**value`….
    DICT,
    /// The first `for` clause. Each clause holds the next, and the last one holds the element.
    LIST_COMPREHENSION = PLAIN.scope(Scope::Block),
    /// As a list comprehension.
    SET_COMPREHENSION = PLAIN.scope(Scope::Block),
    /// As a list comprehension, with a key and a value for the element.
    DICT_COMPREHENSION = PLAIN.scope(Scope::Block),
    /// As a list comprehension.
    GENERATOR = PLAIN.scope(Scope::Block),

    /// The text is the value. U+FFFD and each lone surrogate stand as U+FFFD and four hexadecimal digits.
    STRING,
    /// The text is the value.
    BYTES,
    /// Strings and interpolations….
    F_STRING,
    /// Strings and interpolations….
    T_STRING,
    /// Value, format spec?. The text is the source where the program sees it, and the bits are the
    /// conversion's letter.
    INTERPOLATION,
    /// Strings and interpolations….
    FORMAT_SPEC,
    /// The text is the magnitude, big-endian.
    INTEGER,
    /// The text is the IEEE 754 bits.
    FLOAT,
    /// The text is the IEEE 754 bits of the imaginary part.
    IMAGINARY,
    /// `True`.
    TRUE,
    /// `False`.
    FALSE,
    /// `None`.
    NONE = PLAIN.api(Api::Null),
    /// `...`.
    ELLIPSIS,

    /// `A | B` in a type: left, right.
    UNION = PLAIN.api(Api::Union),
    /// `Union[…]`: the name, index.
    NAMED_UNION = PLAIN.api(Api::Union),
    /// `Optional[…]`: the name, index.
    OPTIONAL = PLAIN.api(Api::Optional),
    /// The tuple in `Union[A, B]`.
    UNION_MEMBERS = PLAIN.api(Api::Transparent),
    /// The tuple in `Literal[1, 2]`.
    LITERAL_MEMBERS = PLAIN.api(Api::Unordered),
    /// A type in quotes: the string, the type that it spells.
    QUOTED_TYPE = PLAIN.api(Api::Transparent).flow(Flow::Inert),
}

/// Modifier bits.
pub mod bits {
    use ruff_python_ast::{CmpOp, Operator, UnaryOp};

    /// On a function, `for` or `with`.
    pub const ASYNC: u32 = 1;
    /// On a `try` whose handlers are `except*`.
    pub const STAR: u32 = 1;
    /// On an import that is `lazy`.
    pub const LAZY: u32 = 1;
    /// On an imported name that has an `as`.
    pub const ALIASED: u32 = 1;
    /// On an annotated assignment whose target is not a bare name, so that the annotation is not recorded.
    pub const COMPLEX_TARGET: u32 = 1;
    /// On a name whose spelling is seen, if mangling changed that.
    pub const MANGLED: u32 = 1;
    /// On `COMPARE`: `==`.
    pub const EQUAL: u32 = 1;
    /// On `BINARY`: `+`.
    pub const ADD: u32 = 1;
    /// On `BINARY`: `-`.
    pub const SUBTRACT: u32 = 2;
    /// On `BINARY`: `*`.
    pub const MULTIPLY: u32 = 3;
    /// On `BINARY`: `@`.
    pub const MATRIX_MULTIPLY: u32 = 4;

    /// The bits of a parameter: how it is passed.
    pub mod parameter {
        /// By position or by name.
        pub const ORDINARY: u32 = 0;
        /// It stands before `/`.
        pub const POSITIONAL_ONLY: u32 = 1;
        /// It stands after `*`.
        pub const KEYWORD_ONLY: u32 = 2;
        /// `*args`.
        pub const VAR_POSITIONAL: u32 = 3;
        /// `**kwargs`.
        pub const VAR_KEYWORD: u32 = 4;
    }

    /// The bits of a type parameter.
    pub mod type_parameter {
        /// `*Ts`.
        pub const TUPLE: u32 = 1;
        /// `**P`.
        pub const PARAMETERS: u32 = 1 << 1;
        /// It has a bound or constraints.
        pub const BOUND: u32 = 1 << 2;
    }

    /// The bits of a required member.
    pub mod required {
        /// A subclass must define it.
        pub const ABSTRACT: u32 = 1;
        /// The constructor takes it.
        pub const ARGUMENT: u32 = 2;
    }

    /// The bits of a slice: which parts it has.
    pub mod slice {
        /// The start.
        pub const LOWER: u32 = 1;
        /// The stop.
        pub const UPPER: u32 = 1 << 1;
        /// The step.
        pub const STEP: u32 = 1 << 2;
    }

    /// The bits of a comment: where it stands.
    pub mod comment {
        /// No code is before it on its line.
        pub const OWN_LINE: u32 = 1;
        /// It governs the file: a `# mypy:` that starts a line, or a `# type:` before even the docstring.
        pub const WHOLE_FILE: u32 = 1 << 1;
        /// It follows a docstring or a `pass`, which the tree does not show.
        pub const AFTER_ERASED: u32 = 1 << 2;
        /// Another comment is before it on its line.
        pub const SECOND: u32 = 1 << 3;
        /// The bits from here up count the tokens of its statement that follow it.
        pub const DISTANCE_SHIFT: u32 = 4;
    }

    /// The bits of a binary operator.
    pub const fn operator(operator: Operator) -> u32 {
        match operator {
            Operator::Add => ADD,
            Operator::Sub => SUBTRACT,
            Operator::Mult => MULTIPLY,
            Operator::MatMult => MATRIX_MULTIPLY,
            Operator::Div => 5,
            Operator::FloorDiv => 6,
            Operator::Mod => 7,
            Operator::Pow => 8,
            Operator::LShift => 9,
            Operator::RShift => 10,
            Operator::BitOr => 11,
            Operator::BitXor => 12,
            Operator::BitAnd => 13,
        }
    }

    /// The bits of a unary operator.
    pub const fn unary(operator: UnaryOp) -> u32 {
        match operator {
            UnaryOp::Not => 1,
            UnaryOp::Invert => 2,
            UnaryOp::UAdd => 3,
            UnaryOp::USub => 4,
        }
    }

    /// The bits of a comparison.
    pub const fn comparison(operator: CmpOp) -> u32 {
        match operator {
            CmpOp::Eq => EQUAL,
            CmpOp::NotEq => 2,
            CmpOp::Lt => 3,
            CmpOp::LtE => 4,
            CmpOp::Gt => 5,
            CmpOp::GtE => 6,
            CmpOp::Is => 7,
            CmpOp::IsNot => 8,
            CmpOp::In => 9,
            CmpOp::NotIn => 10,
        }
    }
}
