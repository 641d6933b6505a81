//! TypeScript's types.

use canontra_ir::{Draft, Kind};
use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::Lower;
use crate::bits::{self, when};
use crate::kinds::*;

impl<'a> Lower<'a, '_> {
    pub(super) fn ty(&mut self, ty: &'a TSType<'a>) -> Draft {
        let start = self.start();
        let mut modifiers = 0;
        let kind = match ty {
            TSType::TSAnyKeyword(_) => ANY_TYPE,
            TSType::TSBigIntKeyword(_) => BIGINT_TYPE,
            TSType::TSBooleanKeyword(_) => BOOLEAN_TYPE,
            TSType::TSIntrinsicKeyword(_) => INTRINSIC_TYPE,
            TSType::TSNeverKeyword(_) => NEVER_TYPE,
            TSType::TSNullKeyword(_) => NULL_TYPE,
            TSType::TSNumberKeyword(_) => NUMBER_TYPE,
            TSType::TSObjectKeyword(_) => OBJECT_TYPE,
            TSType::TSStringKeyword(_) => STRING_TYPE,
            TSType::TSSymbolKeyword(_) => SYMBOL_TYPE,
            TSType::TSThisType(_) => THIS_TYPE,
            TSType::TSUndefinedKeyword(_) => UNDEFINED_TYPE,
            TSType::TSUnknownKeyword(_) => UNKNOWN_TYPE,
            TSType::TSVoidKeyword(_) => VOID_TYPE,
            TSType::JSDocUnknownType(_) => JSDOC_UNKNOWN_TYPE,

            TSType::TSTypeReference(it) => {
                return self.type_reference(&it.type_name, it.type_arguments.as_deref(), it.span);
            }
            TSType::TSParenthesizedType(it) => return self.ty(&it.type_annotation),
            TSType::TSUnionType(it) => return self.combination(UNION_TYPE, &it.types, it.span),
            TSType::TSIntersectionType(it) => return self.combination(INTERSECTION_TYPE, &it.types, it.span),
            TSType::TSLiteralType(it) => return self.literal_type(&it.literal),
            TSType::TSTemplateLiteralType(it) => return self.template(&it.quasis, &it.types, Self::ty, it.span),
            TSType::TSNamedTupleMember(it) => return self.named_element(it),
            TSType::TSImportType(it) => return self.import_type(it),
            TSType::TSMappedType(it) => return self.mapped_type(it),
            TSType::TSTypeQuery(it) => return self.type_query(it),
            TSType::TSTypePredicate(it) => return self.predicate(it),

            TSType::TSArrayType(it) => {
                self.ty(&it.element_type);
                ARRAY_TYPE
            }
            TSType::TSTupleType(it) => {
                it.element_types.iter().for_each(|element| self.tuple_element(element));
                TUPLE_TYPE
            }
            TSType::TSTypeLiteral(it) => {
                self.type_members(&it.members, ANONYMOUS_SIGNATURE);
                TYPE_LITERAL
            }
            TSType::TSFunctionType(it) => {
                let TSFunctionType { type_parameters, this_param, params, return_type, .. } = &**it;
                self.signature(type_parameters.as_deref(), this_param.as_deref(), params, Some(return_type));
                FUNCTION_TYPE
            }
            TSType::TSConstructorType(it) => {
                self.signature(it.type_parameters.as_deref(), None, &it.params, Some(&it.return_type));
                modifiers = when(it.r#abstract, bits::ABSTRACT);
                CONSTRUCTOR_TYPE
            }
            TSType::TSConditionalType(it) => {
                self.ty(&it.check_type);
                self.node(INFER_SCOPE, it.extends_type.span().merge(it.true_type.span()), |this| {
                    this.ty(&it.extends_type);
                    this.ty(&it.true_type)
                });
                self.ty(&it.false_type);
                CONDITIONAL_TYPE
            }
            TSType::TSInferType(it) => {
                self.type_parameter(&it.type_parameter, BIND_INFERRED);
                INFER_TYPE
            }
            TSType::TSIndexedAccessType(it) => {
                self.ty(&it.object_type);
                self.ty(&it.index_type);
                INDEXED_TYPE
            }
            TSType::TSTypeOperatorType(it) => {
                self.ty(&it.type_annotation);
                match it.operator {
                    TSTypeOperatorOperator::Keyof => KEYOF_TYPE,
                    TSTypeOperatorOperator::Unique => UNIQUE_TYPE,
                    TSTypeOperatorOperator::Readonly => READONLY_TYPE,
                }
            }
            TSType::JSDocNullableType(it) => {
                self.ty(&it.type_annotation);
                modifiers = when(it.postfix, bits::OTHER_FORM);
                JSDOC_NULLABLE_TYPE
            }
            TSType::JSDocNonNullableType(it) => {
                self.ty(&it.type_annotation);
                modifiers = when(it.postfix, bits::OTHER_FORM);
                JSDOC_NON_NULL_TYPE
            }
        };
        self.wrap_bits(start, kind, modifiers, ty.span())
    }

    #[inline]
    pub(super) fn annotation(&mut self, annotation: Option<&'a TSTypeAnnotation<'a>>) {
        self.optional_type(ANNOTATION, annotation.map(|it| &it.type_annotation));
    }

    /// Lowers a type, if there is one, under a node that says what it is for.
    #[inline]
    fn optional_type(&mut self, kind: Kind, ty: Option<&'a TSType<'a>>) {
        if let Some(ty) = ty {
            self.node(kind, ty.span(), |this| this.ty(ty));
        }
    }

    #[inline]
    pub(super) fn type_arguments(&mut self, arguments: Option<&'a TSTypeParameterInstantiation<'a>>) {
        if let Some(arguments) = arguments {
            self.node(TYPE_ARGUMENTS, arguments.span, |this| arguments.params.iter().for_each(|ty| _ = this.ty(ty)));
        }
    }

    pub(super) fn type_parameters(&mut self, parameters: Option<&'a TSTypeParameterDeclaration<'a>>) {
        for parameter in parameters.iter().flat_map(|it| &it.params) {
            self.type_parameter(parameter, BIND_TYPE_PARAMETER);
        }
    }

    fn type_parameter(&mut self, parameter: &'a TSTypeParameter<'a>, name: Kind) {
        let start = self.start();
        self.bind(name, &parameter.name);
        self.optional_type(CONSTRAINT, parameter.constraint.as_ref());
        self.optional_type(TYPE_DEFAULT, parameter.default.as_ref());
        let modifiers =
            when(parameter.r#in, bits::IN) | when(parameter.out, bits::OUT) | when(parameter.r#const, bits::CONST);
        self.wrap_bits(start, TYPE_PARAMETER, modifiers, parameter.span);
    }

    pub(super) fn type_reference(
        &mut self,
        name: &TSTypeName,
        arguments: Option<&'a TSTypeParameterInstantiation<'a>>,
        span: Span,
    ) -> Draft {
        let start = self.start();
        let node = self.type_name(name, TYPE_NAME);
        self.type_arguments(arguments);
        if arguments.is_some() { self.wrap(start, GENERIC_TYPE, span) } else { node }
    }

    /// A dotted name whose first part is of the kind `root`.
    fn type_name(&mut self, name: &TSTypeName, root: Kind) -> Draft {
        match name {
            TSTypeName::IdentifierReference(it) => self.word(root, it.name.as_str(), it.span),
            TSTypeName::ThisExpression(it) => self.leaf(THIS, it.span),
            TSTypeName::QualifiedName(it) => self.qualified_name(it, root),
        }
    }

    pub(super) fn qualified_name(&mut self, name: &TSQualifiedName, root: Kind) -> Draft {
        let start = self.start();
        self.type_name(&name.left, root);
        self.wrap_word(start, MEMBER, name.right.name.as_str(), name.span)
    }

    /// A union or intersection, however it is grouped. With a leading operator it may have one member.
    fn combination(&mut self, kind: Kind, members: &'a [TSType<'a>], span: Span) -> Draft {
        if let [member] = members {
            return self.ty(member);
        }
        self.node(kind, span, |this| this.combined_members(kind, members))
    }

    fn combined_members(&mut self, kind: Kind, members: &'a [TSType<'a>]) {
        for member in members {
            match member {
                TSType::TSUnionType(it) if kind == UNION_TYPE || it.types.len() == 1 => {
                    self.combined_members(kind, &it.types);
                }
                TSType::TSIntersectionType(it) if kind == INTERSECTION_TYPE || it.types.len() == 1 => {
                    self.combined_members(kind, &it.types);
                }
                _ => _ = self.ty(member),
            }
        }
    }

    fn literal_type(&mut self, literal: &'a TSLiteral<'a>) -> Draft {
        match literal {
            TSLiteral::BooleanLiteral(it) => self.boolean(it),
            TSLiteral::NumericLiteral(it) => self.number(it),
            TSLiteral::BigIntLiteral(it) => self.bigint(it),
            TSLiteral::StringLiteral(it) => self.string(STRING, it),
            TSLiteral::TemplateLiteral(it) => self.template(&it.quasis, &it.expressions, Self::expression, it.span),
            TSLiteral::UnaryExpression(it) => self.unary(it),
        }
    }

    fn tuple_element(&mut self, element: &'a TSTupleElement<'a>) {
        match element {
            TSTupleElement::TSOptionalType(it) => self.node(OPTIONAL_ELEMENT, it.span, |l| l.ty(&it.type_annotation)),
            TSTupleElement::TSRestType(it) => self.node(SPREAD, it.span, |this| this.ty(&it.type_annotation)),
            match_ts_type!(TSTupleElement) => self.ty(element.to_ts_type()),
        };
    }

    fn named_element(&mut self, element: &'a TSNamedTupleMember<'a>) -> Draft {
        let start = self.start();
        self.tuple_element(&element.element_type);
        let label = self.builder.texts.intern(element.label.name.as_bytes());
        self.wrap_named(start, NAMED_ELEMENT, label, when(element.optional, bits::OPTIONAL), element.span)
    }

    fn mapped_type(&mut self, mapped: &'a TSMappedType<'a>) -> Draft {
        let start = self.start();
        self.bind(BIND_TYPE_PARAMETER, &mapped.key);
        self.optional_type(CONSTRAINT, Some(&mapped.constraint));
        self.optional_type(KEY_REMAPPING, mapped.name_type.as_ref());
        self.optional_type(ANNOTATION, mapped.type_annotation.as_ref());
        for (operator, modifier) in [(mapped.readonly, bits::READONLY), (mapped.optional, bits::OPTIONAL)] {
            let (kind, bits) = match operator {
                None => continue,
                Some(TSMappedTypeModifierOperator::True) => (ADDED_MODIFIER, modifier),
                Some(TSMappedTypeModifierOperator::Plus) => (ADDED_MODIFIER, modifier | bits::OTHER_FORM),
                Some(TSMappedTypeModifierOperator::Minus) => (REMOVED_MODIFIER, modifier),
            };
            self.wrap_bits(self.start(), kind, bits, Span::empty(mapped.span.start));
        }
        self.wrap(start, MAPPED_TYPE, mapped.span)
    }

    fn type_query(&mut self, query: &'a TSTypeQuery<'a>) -> Draft {
        let start = self.start();
        match &query.expr_name {
            TSTypeQueryExprName::TSImportType(import) => self.import_type(import),
            name @ match_ts_type_name!(TSTypeQueryExprName) => self.type_name(name.to_ts_type_name(), QUERIED_NAME),
        };
        self.type_arguments(query.type_arguments.as_deref());
        self.wrap(start, TYPEOF_TYPE, query.span)
    }

    fn predicate(&mut self, predicate: &'a TSTypePredicate<'a>) -> Draft {
        let start = self.start();
        match &predicate.parameter_name {
            TSTypePredicateName::Identifier(it) => self.word(QUERIED_NAME, it.name.as_str(), it.span),
            TSTypePredicateName::This(it) => self.leaf(THIS_TYPE, it.span),
        };
        self.annotation(predicate.type_annotation.as_deref());
        self.wrap_bits(start, TYPE_PREDICATE, when(predicate.asserts, bits::OTHER_FORM), predicate.span)
    }

    fn import_type(&mut self, import: &'a TSImportType<'a>) -> Draft {
        let start = self.start();
        self.string(MODULE_NAME, &import.source);
        if let Some(options) = &import.options {
            self.object(options);
        }
        self.type_arguments(import.type_arguments.as_deref());
        let path = self.compose(|out| import.qualifier.iter().for_each(|qualifier| push_path(qualifier, out)));
        self.wrap_named(start, IMPORT_TYPE, path, 0, import.span)
    }
}

fn push_path(qualifier: &TSImportTypeQualifier, out: &mut Vec<u8>) {
    let last = match qualifier {
        TSImportTypeQualifier::Identifier(name) => name,
        TSImportTypeQualifier::QualifiedName(path) => {
            push_path(&path.left, out);
            out.push(b'.');
            &path.right
        }
    };
    out.extend_from_slice(last.name.as_bytes());
}
