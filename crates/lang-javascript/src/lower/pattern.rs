//! Variable declarations and the patterns that bind names.

use canontra_ir::{Draft, Kind, Marks};
use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::Lower;
use crate::bits::{self, when};
use crate::kinds::*;

impl<'a> Lower<'a, '_> {
    /// `assigned` says that a loop gives the variables their values.
    pub(super) fn variables(&mut self, declaration: &'a VariableDeclaration<'a>, assigned: bool, span: Span) -> Draft {
        let keyword = match declaration.kind {
            VariableDeclarationKind::Var => bits::VAR,
            VariableDeclarationKind::Let => bits::LET,
            VariableDeclarationKind::Const => bits::CONST,
            VariableDeclarationKind::Using => bits::USING,
            VariableDeclarationKind::AwaitUsing => bits::USING | bits::ASYNC,
        };
        let modifiers = keyword | when(declaration.declare, bits::DECLARE);
        if let [declarator] = declaration.declarations.as_slice() {
            return self.declarator(declarator, modifiers, assigned, span);
        }
        self.node(DECLARATORS, span, |this| {
            for declarator in &declaration.declarations {
                this.declarator(declarator, modifiers, assigned, declarator.span);
            }
        })
    }

    fn declarator(&mut self, it: &'a VariableDeclarator<'a>, modifiers: u32, assigned: bool, span: Span) -> Draft {
        let start = self.start();
        let name = match (modifiers & bits::VAR != 0, assigned || it.init.is_some()) {
            (false, _) => BIND_LET,
            (true, true) => BIND_VAR,
            (true, false) => BIND_BARE_VAR,
        };
        self.optional_expression(it.init.as_ref());
        self.pattern(&it.id, name);
        if let Some(value) = &it.init {
            self.pin_last_if_it_names(value);
        }
        self.annotation(it.type_annotation.as_deref());
        self.wrap_bits(start, DECLARATOR, modifiers | when(it.definite, bits::DEFINITE), span)
    }

    /// Lowers a pattern whose names are of the kind `name`.
    pub(super) fn pattern(&mut self, pattern: &'a BindingPattern<'a>, name: Kind) -> Draft {
        let start = self.start();
        match pattern {
            BindingPattern::BindingIdentifier(identifier) => self.bind(name, identifier),
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    let start = self.start();
                    let key = self.key(&property.key, property.computed);
                    self.pattern(&property.value, name);
                    self.wrap_named(start, PATTERN_PROPERTY, key.name, key.bits, property.span);
                }
                self.rest_pattern(object.rest.as_deref(), name);
                self.wrap(start, OBJECT_PATTERN, object.span)
            }
            BindingPattern::ArrayPattern(array) => {
                for element in &array.elements {
                    match element {
                        Some(element) => self.pattern(element, name),
                        None => self.leaf(HOLE, Span::empty(array.span.start)),
                    };
                }
                self.rest_pattern(array.rest.as_deref(), name);
                self.wrap(start, ARRAY_PATTERN, array.span)
            }
            BindingPattern::AssignmentPattern(defaulted) => {
                self.default(&defaulted.right);
                self.pattern(&defaulted.left, name);
                self.pin_last_if_it_names(&defaulted.right);
                self.wrap(start, DEFAULTED, defaulted.span)
            }
        }
    }

    fn rest_pattern(&mut self, rest: Option<&'a BindingRestElement<'a>>, name: Kind) {
        if let Some(rest) = rest {
            self.node(REST_PATTERN, rest.span, |this| this.pattern(&rest.argument, name));
        }
    }

    pub(super) fn bind(&mut self, kind: Kind, identifier: &BindingIdentifier) -> Draft {
        self.word(kind, identifier.name.as_str(), identifier.span)
    }

    pub(super) fn default(&mut self, value: &'a Expression<'a>) {
        self.node(DEFAULT, value.span(), |this| this.expression(value));
    }

    /// Pins the target that was lowered last, if `value` takes its name from it.
    pub(super) fn pin_last_if_it_names(&mut self, value: &Expression) {
        if is_anonymous(value) {
            self.mark_last(Marks::PINNED);
        }
    }
}

/// Whether a value is a function or class with no name of its own, once TypeScript's casts are erased.
#[inline]
pub(super) fn is_anonymous(value: &Expression) -> bool {
    value.get_inner_expression().is_anonymous_function_definition()
}
