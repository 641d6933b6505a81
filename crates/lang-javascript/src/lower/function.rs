//! Functions and their signatures.

use canontra_ir::{Draft, Kind, Mark, Marks, Text};
use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::Lower;
use super::class::accessibility_bits;
use crate::bits::{self, when};
use crate::kinds::*;

impl<'a> Lower<'a, '_> {
    pub(super) fn function_declaration(&mut self, function: &'a Function<'a>, span: Span) -> Draft {
        let start = self.start();
        let name = function.id.as_ref().map_or(Text::EMPTY, |id| self.bind_outside(BIND_VALUE, id));
        let modifiers = self.function_parts(function);
        let kind = if function.body.is_some() { FUNCTION } else { FUNCTION_SIGNATURE };
        self.wrap_named(start, kind, name, modifiers, span)
    }

    pub(super) fn function_expression(&mut self, function: &'a Function<'a>) -> Draft {
        let outer = self.start();
        if let Some(id) = &function.id {
            self.bind(BIND_VALUE, id);
            self.mark_last(Marks::INTERNAL);
        }
        let start = self.start();
        let modifiers = self.function_parts(function);
        match &function.id {
            None => self.wrap_bits(start, FUNCTION_EXPRESSION, modifiers, function.span),
            Some(id) => {
                self.wrap_bits(start, FUNCTION_EXPRESSION, modifiers, Span::new(id.span.end, function.span.end));
                self.wrap(outer, NAMED_FUNCTION, function.span)
            }
        }
    }

    pub(super) fn arrow(&mut self, arrow: &'a ArrowFunctionExpression<'a>) -> Draft {
        let start = self.start();
        self.signature(arrow.type_parameters.as_deref(), None, &arrow.params, arrow.return_type.as_deref());
        match &arrow.body {
            ArrowFunctionBody::FunctionBody(body) => self.function_body(body),
            body @ match_expression!(ArrowFunctionBody) => {
                self.node(EXPRESSION_BODY, body.span(), |this| this.expression(body.to_expression()))
            }
        };
        self.wrap_bits(start, ARROW, when(arrow.r#async, bits::ASYNC), arrow.span)
    }

    /// Lowers all of a function but its name, and returns its modifiers.
    pub(super) fn function_parts(&mut self, function: &'a Function<'a>) -> u32 {
        let Function { type_parameters, this_param, params, return_type, body, .. } = function;
        self.signature(type_parameters.as_deref(), this_param.as_deref(), params, return_type.as_deref());
        if let Some(body) = body {
            self.function_body(body);
        }
        when(function.r#async, bits::ASYNC)
            | when(function.generator, bits::GENERATOR)
            | when(function.declare, bits::DECLARE)
    }

    fn function_body(&mut self, body: &'a FunctionBody<'a>) -> Draft {
        self.node(BODY, body.span, |this| this.body(&body.directives, &body.statements))
    }

    pub(super) fn signature(
        &mut self,
        type_parameters: Option<&'a TSTypeParameterDeclaration<'a>>,
        this_parameter: Option<&'a TSThisParameter<'a>>,
        parameters: &'a FormalParameters<'a>,
        result: Option<&'a TSTypeAnnotation<'a>>,
    ) {
        self.type_parameters(type_parameters);
        if let Some(parameter) = this_parameter {
            self.node(THIS_PARAMETER, parameter.span, |this| this.annotation(parameter.type_annotation.as_deref()));
        }
        for parameter in &parameters.items {
            self.parameter(parameter);
        }
        if let Some(rest) = &parameters.rest {
            let start = self.start();
            self.decorators(&rest.decorators);
            self.pattern(&rest.rest.argument, BIND_PARAMETER);
            self.annotation(rest.type_annotation.as_deref());
            self.wrap_bits(start, PARAMETER, bits::REST, rest.span);
        }
        self.annotation(result);
    }

    fn parameter(&mut self, parameter: &'a FormalParameter<'a>) {
        let start = self.start();
        self.decorators(&parameter.decorators);
        if let Some(value) = &parameter.initializer {
            self.default(value);
        }
        self.pattern(&parameter.pattern, BIND_PARAMETER);
        if let Some(value) = &parameter.initializer {
            self.pin_last_if_it_names(value);
        }
        let field = accessibility_bits(parameter.accessibility)
            | when(parameter.readonly, bits::READONLY)
            | when(parameter.r#override, bits::OVERRIDE);
        if field != 0 {
            self.mark_last(Marks::PINNED);
        }
        self.annotation(parameter.type_annotation.as_deref());
        self.wrap_bits(start, PARAMETER, field | when(parameter.optional, bits::OPTIONAL), parameter.span);
    }

    /// Binds a declaration's name outside the scope that the declaration opens, and returns it.
    pub(super) fn bind_outside(&mut self, kind: Kind, identifier: &BindingIdentifier) -> Text {
        let name = self.bind(kind, identifier);
        self.builder.mark(name, Marks::OUTER);
        self.builder.text(name)
    }

    /// Puts the nodes pending since `start` outside the scope of the method that will hold them.
    pub(super) fn mark_outer(&mut self, start: Mark) {
        for index in 0..self.builder.pending(start).len() {
            self.builder.mark(self.builder.pending(start)[index], Marks::OUTER);
        }
    }
}
