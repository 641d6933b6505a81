//! Classes and their members.

use std::mem::replace;

use canontra_ir::{Draft, Kind, Mark, Marks, Text};
use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::Lower;
use super::literal::Key;
use crate::bits::{self, when};
use crate::kinds::*;
use crate::{order, symbols};

/// What `a = 1` and `accessor a = 1` have in common.
struct Field<'a> {
    decorators: &'a [Decorator<'a>],
    key: &'a PropertyKey<'a>,
    computed: bool,
    annotation: Option<&'a TSTypeAnnotation<'a>>,
    value: Option<&'a Expression<'a>>,
    span: Span,
}

impl<'a> Lower<'a, '_> {
    pub(super) fn class(&mut self, class: &'a Class<'a>, span: Span) -> Draft {
        let start = self.start();
        let was_strict = replace(&mut self.strict, true);
        let is_declaration = class.is_declaration();
        let name = match &class.id {
            Some(id) if is_declaration => self.bind_outside(BIND_ITEM, id),
            Some(id) => {
                self.bind(BIND_ITEM, id);
                self.mark_last(Marks::INTERNAL);
                Text::EMPTY
            }
            None => Text::EMPTY,
        };
        self.decorators(&class.decorators);
        self.type_parameters(class.type_parameters.as_deref());
        self.heritage(class);

        let members = self.start();
        for element in &class.body.body {
            self.class_element(element, is_declaration);
        }
        if self.typescript && !self.ambient && !class.declare {
            order::link_overloads(self.builder, members);
        }

        if self.typescript {
            self.facts(class, members);
        }
        self.strict = was_strict;

        let modifiers = when(class.r#abstract, bits::ABSTRACT) | when(class.declare, bits::DECLARE);
        let span = class.decorators.first().map_or(span, |first| span.merge(first.span));
        self.wrap_named(start, if is_declaration { CLASS } else { CLASS_EXPRESSION }, name, modifiers, span)
    }

    /// Decorators run outside what they decorate.
    pub(super) fn decorators(&mut self, decorators: &'a [Decorator<'a>]) {
        for decorator in decorators {
            self.node(DECORATOR, decorator.span, |this| this.expression(&decorator.expression));
            self.mark_last(Marks::OUTER);
        }
    }

    fn heritage(&mut self, class: &'a Class<'a>) {
        if let Some(ClassHeritage { expression, type_arguments }) = &class.heritage {
            let span = type_arguments.as_ref().map_or(expression.span(), |it| it.span.merge(expression.span()));
            self.node(EXTENDS, span, |this| {
                this.expression(expression);
                this.type_arguments(type_arguments.as_deref());
            });
        }
        if let (Some(first), Some(last)) = (class.implements.first(), class.implements.last()) {
            self.node(IMPLEMENTS, first.span.merge(last.span), |this| {
                for it in &class.implements {
                    this.type_reference(&it.expression, it.type_arguments.as_deref(), it.span);
                }
            });
        }
    }

    fn class_element(&mut self, element: &'a ClassElement<'a>, in_declaration: bool) {
        match element {
            ClassElement::MethodDefinition(method) => self.method(method, in_declaration),
            ClassElement::TSIndexSignature(signature) => {
                self.index_signature(signature);
                self.mark_last(Marks::PUBLIC);
            }
            ClassElement::StaticBlock(block) => {
                self.node(STATIC_BLOCK, block.span, |this| this.node(BODY, block.span, |it| it.body(&[], &block.body)));
                self.mark_last(Marks::INTERNAL);
            }
            ClassElement::PropertyDefinition(it) => {
                let modifiers = accessibility_bits(it.accessibility)
                    | when(it.r#type.is_abstract(), bits::ABSTRACT)
                    | when(it.r#static, bits::STATIC)
                    | when(it.declare, bits::DECLARE)
                    | when(it.r#override, bits::OVERRIDE)
                    | when(it.optional, bits::OPTIONAL)
                    | when(it.definite, bits::DEFINITE)
                    | when(it.readonly, bits::READONLY);
                let (annotation, value) = (it.type_annotation.as_deref(), it.value.as_ref());
                let PropertyDefinition { ref decorators, ref key, computed, span, .. } = **it;
                self.field(Field { decorators, key, computed, annotation, value, span }, modifiers);
            }
            ClassElement::AccessorProperty(it) => {
                let modifiers = accessibility_bits(it.accessibility)
                    | when(it.r#type.is_abstract(), bits::ABSTRACT)
                    | when(it.r#static, bits::STATIC)
                    | when(it.r#override, bits::OVERRIDE)
                    | when(it.definite, bits::DEFINITE)
                    | (bits::GETTER | bits::SETTER);
                let (annotation, value) = (it.type_annotation.as_deref(), it.value.as_ref());
                let AccessorProperty { ref decorators, ref key, computed, span, .. } = **it;
                self.field(Field { decorators, key, computed, annotation, value, span }, modifiers);
            }
        }
    }

    fn method(&mut self, method: &'a MethodDefinition<'a>, in_declaration: bool) {
        let start = self.start();
        self.decorators(&method.decorators);
        let key = self.key(&method.key, method.computed);
        self.mark_outer(start);
        let modifiers = self.function_parts(&method.value)
            | accessibility_bits(method.accessibility)
            | when(method.r#type.is_abstract(), bits::ABSTRACT)
            | when(method.r#static, bits::STATIC)
            | when(method.r#override, bits::OVERRIDE)
            | when(method.optional, bits::OPTIONAL)
            | match method.kind {
                MethodDefinitionKind::Constructor | MethodDefinitionKind::Method => 0,
                MethodDefinitionKind::Get => bits::GETTER,
                MethodDefinitionKind::Set => bits::SETTER,
            };
        let kind = match (in_declaration, method.value.body.is_some()) {
            (true, true) => METHOD,
            (true, false) => METHOD_SIGNATURE,
            (false, true) => ANONYMOUS_METHOD,
            (false, false) => ANONYMOUS_SIGNATURE,
        };
        self.finish_member(start, kind, key, modifiers, method.span);

        let FormalParameters { items: parameters, rest, .. } = &*method.value.params;
        // Even a private constructor's parameters may declare public fields.
        if parameters.iter().any(|it| it.has_modifier() && it.accessibility != Some(TSAccessibility::Private)) {
            self.mark_last(Marks::PUBLIC);
        }
        let decorated = !method.decorators.is_empty()
            || parameters.iter().any(|parameter| !parameter.decorators.is_empty())
            || rest.as_ref().is_some_and(|rest| !rest.decorators.is_empty());
        if !decorated && !method.computed {
            self.mark_last(Marks::MOVABLE);
        }
    }

    fn field(&mut self, field: Field<'a>, modifiers: u32) {
        let start = self.start();
        self.decorators(field.decorators);
        let key = self.key(field.key, field.computed);
        self.annotation(field.annotation);
        match field.value {
            // A function's signature is the field's type.
            Some(value) if value.get_inner_expression().is_function() => _ = self.expression(value),
            Some(value) if modifiers & bits::STATIC != 0 || value.is_literal() => self.marked(value, Marks::INTERNAL),
            Some(value) => {
                self.node(INITIALIZER, value.span(), |this| this.expression(value));
                self.mark_last(Marks::INTERNAL);
            }
            None => {}
        }
        let quoted = self.typescript && !field.computed && matches!(field.key, PropertyKey::StringLiteral(_));
        self.finish_member(start, FIELD, key, modifiers | when(quoted, bits::QUOTED_KEY), field.span);
    }

    fn finish_member(&mut self, start: Mark, kind: Kind, key: Key, modifiers: u32, span: Span) {
        if modifiers & bits::PUBLIC != 0 {
            symbols::keyword(self.builder, bits::PUBLIC);
        }
        let bits = key.bits | modifiers & !bits::PUBLIC;
        let node = self.wrap_named(start, kind, key.name, bits, span);
        if bits & (bits::PRIVATE | bits::HASH_KEY) == 0 {
            self.builder.mark(node, Marks::PUBLIC);
        }
        // A computed key may turn out to be any method's name.
        if bits & bits::COMPUTED_KEY != 0 {
            self.builder.mark(node, Marks::BARRIER);
        }
    }

    /// What the type checker lets a client see of the private members, which are pending since `members`.
    fn facts(&mut self, class: &Class, members: Mark) {
        let constructors = class.body.body.iter().filter_map(|element| match element {
            ClassElement::MethodDefinition(method) if method.kind.is_constructor() => Some(method),
            _ => None,
        });
        let is_private = |accessibility| accessibility == Some(TSAccessibility::Private);
        let private_member = self.builder.pending(members).iter().any(|&member| {
            let bits = self.builder.bits(member);
            bits & (bits::PRIVATE | bits::HASH_KEY) != 0
                && bits & bits::STATIC == 0
                && self.builder.bytes(member) != b"constructor"
        });
        let mut parameters = constructors.clone().flat_map(|constructor| &constructor.value.params.items);
        if private_member || parameters.any(|parameter| is_private(parameter.accessibility)) {
            self.leaf(SEALED, Span::empty(class.span.end));
        }
        if constructors.clone().any(|constructor| is_private(constructor.accessibility)) {
            self.leaf(NOT_CONSTRUCTIBLE, Span::empty(class.span.end));
        }
    }
}

pub(super) fn accessibility_bits(accessibility: Option<TSAccessibility>) -> u32 {
    match accessibility {
        None => 0,
        Some(TSAccessibility::Private) => bits::PRIVATE,
        Some(TSAccessibility::Protected) => bits::PROTECTED,
        Some(TSAccessibility::Public) => bits::PUBLIC,
    }
}
