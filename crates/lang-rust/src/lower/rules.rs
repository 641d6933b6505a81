//! What becomes of each kind of element.

use canontra_ir::Kind;
use ra_ap_parser::SyntaxKind::{self, *};

use super::{Lowering, Open};
use crate::kinds::{self as k, bit};

#[derive(Clone, Copy)]
pub enum Rule<'a> {
    /// A token that says nothing that the shape of the tree does not.
    Drop,
    /// A token that becomes a modifier bit of its parent.
    Flag(u32),
    /// The children stand in the element's place. Their bits, and these, go to its parent.
    Splice(u32),
    /// A node with the element's children.
    Wrap(Kind),
    Method(fn(&mut Lowering<'a>, Open)),
}

/// Names every kind, so that new syntax in the parser stops the build.
#[inline]
pub fn rule<'a>(kind: SyntaxKind) -> Rule<'a> {
    use Rule::*;
    match kind {
        // Delimiters and separators. Where one is an operator, its parent's method takes it first.
        L_PAREN | R_PAREN | L_CURLY | R_CURLY | L_BRACK | R_BRACK | L_ANGLE | R_ANGLE | SEMICOLON | COMMA | COLON
        | COLON2 | DOT | PIPE | PLUS | FAT_ARROW | THIN_ARROW => Drop,
        // Tokens that only announce their parent's kind.
        AS_KW | AWAIT_KW | BECOME_KW | BOX_KW | BREAK_KW | CONTINUE_KW | CRATE_KW | DO_KW | ELSE_KW | ENUM_KW
        | EXTERN_KW | FN_KW | FOR_KW | IF_KW | IMPL_KW | IN_KW | LET_KW | LOOP_KW | MACRO_KW | MACRO_RULES_KW
        | MATCH_KW | MOD_KW | RETURN_KW | STRUCT_KW | TRAIT_KW | TRY_KW | UNION_KW | USE_KW | WHERE_KW | WHILE_KW
        | YEET_KW | YIELD_KW | BIKESHED_KW | AT | STAR | UNDERSCORE => Drop,

        AMP => Flag(bit::BORROWED),
        ASYNC_KW => Flag(bit::ASYNC),
        AUTO_KW => Flag(bit::AUTO),
        BANG => Flag(bit::NEGATIVE),
        CONST_KW => Flag(bit::CONST),
        DEFAULT_KW => Flag(bit::DEFAULT),
        DYN_KW => Flag(bit::DYN),
        EQ => Flag(bit::VALUED),
        GEN_KW => Flag(bit::GEN),
        MOVE_KW => Flag(bit::MOVE),
        MUT_KW => Flag(bit::MUT),
        PUB_KW => Flag(bit::PUB),
        QUESTION => Flag(bit::MAYBE),
        RAW_KW => Flag(bit::RAW),
        REF_KW => Flag(bit::REF),
        SAFE_KW => Flag(bit::SAFE),
        STATIC_KW => Flag(bit::STATIC),
        SUPER_KW => Flag(bit::SUPER),
        TILDE => Flag(bit::CONDITIONAL),
        TYPE_KW => Flag(bit::TYPE),
        UNSAFE_KW => Flag(bit::UNSAFE),

        // Tokens whose place among their siblings matters: `a..` and `..a`, `-1` in a pattern.
        DOT2 | DOT3 | DOT2EQ | MINUS | TOKEN_TREE => Method(Lowering::verbatim),

        // Items.
        FN => Method(Lowering::function),
        STRUCT => Method(Lowering::structure),
        UNION => Method(|this, node| this.simple_item(node, k::UNION, k::DEFINES_TYPE)),
        ENUM => Method(|this, node| this.simple_item(node, k::ENUM, k::DEFINES_TYPE)),
        TYPE_ALIAS => Method(|this, node| this.simple_item(node, k::TYPE_ALIAS, k::DEFINES_TYPE)),
        MACRO_DEF => Method(Lowering::macro_item),
        TRAIT => Method(Lowering::trait_item),
        IMPL => Method(Lowering::implementation),
        CONST | STATIC => Method(Lowering::global),
        MODULE => Method(Lowering::module),
        EXTERN_BLOCK => Method(Lowering::extern_block),
        USE => Method(Lowering::use_item),
        EXTERN_CRATE => Method(Lowering::extern_crate),
        MACRO_RULES => Method(Lowering::macro_rules),
        MACRO_CALL => Method(Lowering::item_macro_call),
        ITEM_LIST => Wrap(k::MODULE_ITEMS),
        ASSOC_ITEM_LIST | EXTERN_ITEM_LIST => Wrap(k::MEMBERS),
        RECORD_FIELD_LIST => Method(|this, node| this.fields(node, k::NAMED_FIELDS)),
        TUPLE_FIELD_LIST => Method(|this, node| this.fields(node, k::NUMBERED_FIELDS)),
        RECORD_FIELD | TUPLE_FIELD => Method(Lowering::field),
        VARIANT => Method(Lowering::variant),
        PARAM => Method(Lowering::parameter),
        SELF_PARAM => Method(Lowering::self_parameter),
        RET_TYPE => Wrap(k::RETURNS),
        ABI => Method(Lowering::abi),
        VISIBILITY | VARIANT_LIST | PARAM_LIST => Splice(0),
        VISIBILITY_INNER => Splice(bit::RESTRICTED),
        IMPL_RESTRICTION | MUT_RESTRICTION => Wrap(k::RESTRICTION),
        ATTR => Method(|this, node| _ = this.attributes(node.id)),

        // Generics, paths and types.
        GENERIC_PARAM_LIST => Method(|this, node| this.close_list(node, k::GENERICS)),
        WHERE_CLAUSE => Method(|this, node| this.close_list(node, k::WHERE)),
        TYPE_BOUND_LIST => Method(|this, node| this.close_list(node, k::BOUNDS)),
        TYPE_PARAM | CONST_PARAM | LIFETIME_PARAM => Method(Lowering::type_parameter),
        TYPE_BOUND => Method(Lowering::bound),
        WHERE_PRED => Wrap(k::PREDICATE),
        USE_BOUND_GENERIC_ARGS => Wrap(k::CAPTURES),
        FOR_BINDER | GENERIC_ARG_LIST | TYPE_ARG | LIFETIME_ARG | CONST_ARG | PATH_TYPE | PATH_PAT => Splice(0),
        ASSOC_TYPE_ARG => Method(Lowering::constraint),
        PARENTHESIZED_ARG_LIST | RETURN_TYPE_SYNTAX => Wrap(k::INPUTS),
        PATH => Method(|this, node| this.path(node.id, k::TYPE_NAME)),
        TYPE_ANCHOR => Wrap(k::QUALIFIED),
        NAME_REF => Method(|this, node| this.path_head(node.id, k::TYPE_NAME)),
        LIFETIME => Method(|this, node| _ = this.name(node.id, k::LIFETIME)),
        TUPLE_TYPE => Wrap(k::TUPLE_TYPE),
        ARRAY_TYPE => Wrap(k::ARRAY_TYPE),
        SLICE_TYPE => Wrap(k::SLICE_TYPE),
        REF_TYPE => Wrap(k::REFERENCE_TYPE),
        PTR_TYPE => Wrap(k::POINTER_TYPE),
        FN_PTR_TYPE => Method(Lowering::function_type),
        FOR_TYPE => Method(|this, node| this.close_or_unwrap(node, k::FOR_ALL)),
        DYN_TRAIT_TYPE => Wrap(k::DYN_TYPE),
        IMPL_TRAIT_TYPE => Wrap(k::IMPL_TYPE),
        NEVER_TYPE => Wrap(k::NEVER_TYPE),
        INFER_TYPE => Wrap(k::INFERRED_TYPE),

        // Expressions.
        PAREN_EXPR | PAREN_TYPE | PAREN_PAT => Method(Lowering::parentheses),
        MACRO_EXPR | MACRO_TYPE | MACRO_PAT => Method(|this, node| this.macro_call(node.next)),
        LITERAL => Method(Lowering::literal),
        PATH_EXPR => Method(|this, node| this.path(node.next, k::NAME)),
        BIN_EXPR | CALL_EXPR | METHOD_CALL_EXPR | FIELD_EXPR | INDEX_EXPR | TRY_EXPR | AWAIT_EXPR | CAST_EXPR => {
            Method(Lowering::chain)
        }
        PREFIX_EXPR => Method(Lowering::unary),
        REF_EXPR => Method(Lowering::borrow),
        RANGE_EXPR => Wrap(k::RANGE),
        TUPLE_EXPR => Wrap(k::TUPLE),
        ARRAY_EXPR => Method(Lowering::array),
        RECORD_EXPR => Wrap(k::RECORD),
        RECORD_EXPR_FIELD | RECORD_PAT_FIELD => Method(Lowering::entry),
        ARG_LIST | RECORD_EXPR_FIELD_LIST | RECORD_PAT_FIELD_LIST | MATCH_ARM_LIST | MATCH_GUARD => Splice(0),
        UNDERSCORE_EXPR => Wrap(k::PLACEHOLDER),
        CLOSURE_EXPR => Method(Lowering::closure),

        // Statements and control flow.
        BLOCK_EXPR | LOOP_EXPR | WHILE_EXPR | FOR_EXPR => Method(Lowering::labeled),
        TRY_BLOCK_MODIFIER => Splice(0),
        LET_STMT => Method(Lowering::let_statement),
        LET_ELSE => Wrap(k::OTHERWISE),
        LET_EXPR => Method(Lowering::let_test),
        IF_EXPR => Method(Lowering::if_chain),
        MATCH_EXPR => Wrap(k::MATCH),
        MATCH_ARM => Method(Lowering::arm),
        BREAK_EXPR => Method(|this, node| this.jump(node, k::BREAK)),
        CONTINUE_EXPR => Method(|this, node| this.jump(node, k::CONTINUE)),
        RETURN_EXPR => Wrap(k::RETURN),
        BECOME_EXPR => Wrap(k::BECOME),
        YEET_EXPR => Wrap(k::YEET),
        YIELD_EXPR => Wrap(k::YIELD),

        // Patterns.
        IDENT_PAT => Method(Lowering::binding),
        OR_PAT => Method(Lowering::alternatives),
        RANGE_PAT => Method(Lowering::range_pattern),
        TUPLE_PAT => Method(Lowering::tuple_pattern),
        WILDCARD_PAT => Wrap(k::WILDCARD),
        REST_PAT => Wrap(k::REST),
        LITERAL_PAT => Wrap(k::LITERAL_PATTERN),
        SLICE_PAT => Wrap(k::SLICE_PATTERN),
        TUPLE_STRUCT_PAT => Wrap(k::TUPLE_STRUCT_PATTERN),
        RECORD_PAT => Wrap(k::RECORD_PATTERN),
        REF_PAT => Wrap(k::REFERENCE_PATTERN),
        BOX_PAT => Wrap(k::BOX_PATTERN),
        NOT_NULL => Wrap(k::NOT_PATTERN),
        CONST_BLOCK_PAT => Wrap(k::CONST_PATTERN),
        DEREF_PAT => Method(Lowering::verbatim),

        // Their parents' methods take these. Should one get here, its tokens are all kept.
        SOURCE_FILE | NAME | PATH_SEGMENT | USE_TREE | USE_TREE_LIST | RENAME | LABEL | STMT_LIST | EXPR_STMT
        | IDENT | LIFETIME_IDENT | SELF_KW | SELF_TYPE_KW | TRUE_KW | FALSE_KW | BYTE | BYTE_STRING | CHAR
        | C_STRING | FLOAT_NUMBER | INT_NUMBER | STRING | SLASH | CARET | PERCENT | EQ2 | NEQ | LTEQ | GTEQ
        | PLUSEQ | MINUSEQ | PIPEEQ | AMPEQ | CARETEQ | SLASHEQ | STAREQ | PERCENTEQ | AMP2 | PIPE2 | SHL | SHR
        | SHLEQ | SHREQ | DOLLAR | POUND | BUILTIN_KW | DEREF_KW => Method(Lowering::verbatim),
        // The parser is fed nothing that gives these: the inside of attributes, other `builtin #` forms, trivia.
        CFG_ATOM | CFG_ATTR_META | CFG_COMPOSITE | CFG_META | KEY_VALUE_META | PATH_META | TOKEN_TREE_META
        | UNSAFE_META | CFG_ATTR_KW | CFG_KW | ASM_CLOBBER_ABI | ASM_CONST | ASM_DIR_SPEC | ASM_EXPR | ASM_LABEL
        | ASM_OPERAND_EXPR | ASM_OPERAND_NAMED | ASM_OPTION | ASM_OPTIONS | ASM_REG_OPERAND | ASM_REG_SPEC
        | ASM_SYM | FORMAT_ARGS_ARG | FORMAT_ARGS_EXPR | INCLUDE_BYTES_EXPR | OFFSET_OF_EXPR | PATTERN_TYPE
        | ASM_KW | ATT_SYNTAX_KW | CLOBBER_ABI_KW | FORMAT_ARGS_KW | GLOBAL_ASM_KW | INCLUDE_BYTES_KW
        | INLATEOUT_KW | INOUT_KW | IS_KW | LABEL_KW | LATEOUT_KW | MAY_UNWIND_KW | NAKED_ASM_KW | NOMEM_KW
        | NORETURN_KW | NOSTACK_KW | NULL_KW | OFFSET_OF_KW | OPTIONS_KW | OUT_KW | PATTERN_TYPE_KW
        | PRESERVES_FLAGS_KW | PURE_KW | READONLY_KW | SYM_KW | ABSTRACT_KW | FINAL_KW | OVERRIDE_KW | PRIV_KW
        | TYPEOF_KW | UNSIZED_KW | VIRTUAL_KW | MACRO_ITEMS | MACRO_STMTS | COMMENT | WHITESPACE | NEWLINE
        | SHEBANG | FRONTMATTER | ERROR | TOMBSTONE | EOF | __LAST => Method(Lowering::verbatim),
    }
}

/// Whether an element's attributes go inside its node. An expression's go beside it.
pub fn holds_attributes(kind: SyntaxKind) -> bool {
    let is_member = matches!(kind, RECORD_FIELD | TUPLE_FIELD | VARIANT | RECORD_EXPR_FIELD | RECORD_PAT_FIELD);
    let is_parameter = matches!(kind, PARAM | SELF_PARAM | TYPE_PARAM | CONST_PARAM | LIFETIME_PARAM);
    is_item(kind) || is_member || is_parameter || matches!(kind, LET_STMT | MATCH_ARM)
}

pub fn is_item(kind: SyntaxKind) -> bool {
    matches!(kind, FN | STRUCT | UNION | ENUM | TYPE_ALIAS | TRAIT | IMPL | CONST | STATIC | MODULE)
        || matches!(kind, EXTERN_BLOCK | USE | EXTERN_CRATE | MACRO_RULES | MACRO_DEF | MACRO_CALL)
}
