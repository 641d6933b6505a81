//! The modifier bits of nodes.
//!
//! A bit means the same on every kind that has it. The exceptions are the kinds whose bits are a value:
//! operators (the parser's discriminant), regular expressions (its flags), booleans and comments.

macro_rules! bits {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($name),* }
        $($(#[$doc])* pub const $name: u32 = 1 << Position::$name as u32;)*
    };
}

bits! {
    /// `async`, and the `await` of `for await` and `await using`.
    ASYNC,
    /// `function*` and `yield*`.
    GENERATOR,
    /// `static`.
    STATIC,
    /// `readonly`.
    READONLY,
    /// `?` after a name.
    OPTIONAL,
    /// `!` after a name.
    DEFINITE,
    /// `declare`.
    DECLARE,
    /// `abstract`.
    ABSTRACT,
    /// `override`.
    OVERRIDE,
    /// `private`.
    PRIVATE,
    /// `protected`.
    PROTECTED,
    /// `public`.
    PUBLIC,
    /// `get`; an `accessor` field has this and [`SETTER`].
    GETTER,
    /// `set`.
    SETTER,
    /// `...` before a parameter.
    REST,
    /// `var`.
    VAR,
    /// `let`.
    LET,
    /// `const`, on a variable, an enum or a type parameter.
    CONST,
    /// `using`.
    USING,
    /// `export`.
    EXPORT,
    /// `type` in an import or export.
    TYPE_ONLY,
    /// `in` on a type parameter.
    IN,
    /// `out` on a type parameter.
    OUT,
    /// A key in brackets.
    COMPUTED_KEY,
    /// A `#` name.
    HASH_KEY,
    /// In TypeScript, a key that is a number, as `keyof` sees it.
    NUMERIC_KEY,
    /// In TypeScript, a class field in quotes, which needs no initializer.
    QUOTED_KEY,
    /// An overload signature that is directly followed by another of its name, as it must be.
    CONTINUED,
    /// An assignment whose target is a member, and so is its first child.
    TARGET_FIRST,
    /// A target in parentheses, which gives the function assigned to it no name.
    PARENTHESIZED,
    /// The second of a construct's two forms. Each kind that has it says which that is.
    OTHER_FORM,
    /// A namespace that is written after a dot.
    DOTTED,
}

/// `bits` if the condition holds, and else none.
#[inline]
pub(crate) const fn when(condition: bool, bits: u32) -> u32 {
    if condition { bits } else { 0 }
}
