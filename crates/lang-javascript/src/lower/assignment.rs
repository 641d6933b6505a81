//! Assignments and their targets.

use canontra_ir::{Draft, Kind, Marks};
use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::Lower;
use super::pattern::is_anonymous;
use crate::bits::{self, when};
use crate::kinds::*;

impl<'a> Lower<'a, '_> {
    pub(super) fn assignment(&mut self, assignment: &'a AssignmentExpression<'a>) -> Draft {
        let AssignmentExpression { span, operator, left, right, .. } = assignment;
        if let Some(logical) = operator.to_logical_operator() {
            return self.logical_assignment(assignment, logical);
        }
        let start = self.start();
        let plain = *operator == AssignmentOperator::Assign;
        // A member's object is evaluated before the value, and a variable is written after it.
        if left.is_member_expression() {
            self.target(left, WRITTEN_NAME);
            self.expression(right);
            let (kind, bits) = if plain { (ASSIGN, bits::TARGET_FIRST) } else { (UPDATE_MEMBER, *operator as u32) };
            return self.wrap_bits(start, kind, bits, *span);
        }
        self.expression(right);
        let (kind, bits) = if plain {
            (ASSIGN, self.target_of(right, left, *span))
        } else {
            self.target(left, UPDATED_NAME);
            (UPDATE, *operator as u32)
        };
        self.wrap_bits(start, kind, bits, *span)
    }

    fn logical_assignment(&mut self, assignment: &'a AssignmentExpression<'a>, operator: LogicalOperator) -> Draft {
        let AssignmentExpression { span, left, right, .. } = assignment;
        let start = self.start();
        self.target(left, NAME);
        let store = self.start();
        self.expression(right);
        let is_variable = match left.as_simple_assignment_target().and_then(|target| target.get_expression()) {
            Some(operand) => operand.get_inner_expression().is_identifier_reference(),
            None => !left.is_member_expression(),
        };
        if is_variable {
            let bits = self.target_of(right, left, *span);
            self.wrap_bits(store, ASSIGN, bits, right.span());
        }
        let kind = match operator {
            LogicalOperator::And => AND_ASSIGN,
            LogicalOperator::Or => OR_ASSIGN,
            LogicalOperator::Coalesce => COALESCE_ASSIGN,
        };
        self.wrap(start, kind, *span)
    }

    pub(super) fn increment(&mut self, update: &'a UpdateExpression<'a>) -> Draft {
        let start = self.start();
        self.simple_target(&update.argument, UPDATED_NAME);
        self.wrap_bits(start, if update.prefix { PREFIX } else { POSTFIX }, update.operator as u32, update.span)
    }

    /// Lowers the target that `value` is written to, and returns the bits for their parent, which spans
    /// `whole`. An anonymous function takes the name of a variable, unless that is in parentheses.
    fn target_of(&mut self, value: &Expression, target: &'a AssignmentTarget<'a>, whole: Span) -> u32 {
        let mut node = self.target(target, WRITTEN_NAME);
        if !is_anonymous(value) {
            return 0;
        }
        while matches!(self.builder.kind(node), AS | SATISFIES | TYPE_ASSERTION | NON_NULL)
            && let Some(operand) = self.builder.first_child(node)
        {
            node = operand;
        }
        if self.builder.kind(node) != WRITTEN_NAME {
            return 0;
        }
        self.builder.mark(node, Marks::PINNED);
        when(target.span().start != whole.start, bits::PARENTHESIZED)
    }

    /// Lowers a target. `name` is its kind if it is a variable.
    pub(super) fn target(&mut self, target: &'a AssignmentTarget<'a>, name: Kind) -> Draft {
        let start = self.start();
        match target {
            match_simple_assignment_target!(AssignmentTarget) => {
                self.simple_target(target.to_simple_assignment_target(), name)
            }
            AssignmentTarget::ArrayAssignmentTarget(array) => {
                for element in &array.elements {
                    match element {
                        Some(element) => self.defaulted_target(element),
                        None => self.leaf(HOLE, Span::empty(array.span.start)),
                    };
                }
                self.rest_target(array.rest.as_deref());
                self.wrap(start, ARRAY_PATTERN, array.span)
            }
            AssignmentTarget::ObjectAssignmentTarget(object) => {
                for property in &object.properties {
                    self.target_property(property);
                }
                self.rest_target(object.rest.as_deref());
                self.wrap(start, OBJECT_PATTERN, object.span)
            }
        }
    }

    fn simple_target(&mut self, target: &'a SimpleAssignmentTarget<'a>, name: Kind) -> Draft {
        let start = self.start();
        let (kind, operand, ty) = match target {
            SimpleAssignmentTarget::AssignmentTargetIdentifier(it) => {
                return self.word(name, it.name.as_str(), it.span);
            }
            match_member_expression!(SimpleAssignmentTarget) => {
                let member = target.to_member_expression();
                self.expression(member.object());
                return self.member(start, member);
            }
            SimpleAssignmentTarget::TSAsExpression(it) => (AS, &it.expression, Some(&it.type_annotation)),
            SimpleAssignmentTarget::TSSatisfiesExpression(it) => (SATISFIES, &it.expression, Some(&it.type_annotation)),
            SimpleAssignmentTarget::TSTypeAssertion(it) => (TYPE_ASSERTION, &it.expression, Some(&it.type_annotation)),
            SimpleAssignmentTarget::TSNonNullExpression(it) => (NON_NULL, &it.expression, None),
        };
        // The parser leaves what is under a cast as an expression.
        let mut inner = self.expression(operand);
        if operand.get_inner_expression().is_identifier_reference() {
            while let Some(child) = self.builder.first_child(inner) {
                inner = child;
            }
            self.builder.set_kind(inner, name);
        }
        match ty {
            Some(ty) => self.cast(start, kind, ty, target.span()),
            None => self.wrap(start, kind, target.span()),
        }
    }

    fn defaulted_target(&mut self, target: &'a AssignmentTargetMaybeDefault<'a>) -> Draft {
        match target {
            AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(it) => {
                let start = self.start();
                self.default(&it.init);
                let bits = self.target_of(&it.init, &it.binding, it.span);
                self.wrap_bits(start, DEFAULTED, bits, it.span)
            }
            match_assignment_target!(AssignmentTargetMaybeDefault) => {
                self.target(target.to_assignment_target(), WRITTEN_NAME)
            }
        }
    }

    fn target_property(&mut self, property: &'a AssignmentTargetProperty<'a>) -> Draft {
        let start = self.start();
        match property {
            AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(it) => {
                if let Some(value) = &it.init {
                    self.default(value);
                }
                self.word(WRITTEN_NAME, it.binding.name.as_str(), it.binding.span);
                if let Some(value) = &it.init {
                    self.pin_last_if_it_names(value);
                    self.wrap(start, DEFAULTED, it.span);
                }
                self.wrap_word(start, PATTERN_PROPERTY, it.binding.name.as_str(), it.span)
            }
            AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) => {
                let key = self.key(&it.name, it.computed);
                self.defaulted_target(&it.binding);
                self.wrap_named(start, PATTERN_PROPERTY, key.name, key.bits, it.span)
            }
        }
    }

    fn rest_target(&mut self, rest: Option<&'a AssignmentTargetRest<'a>>) {
        if let Some(rest) = rest {
            self.node(REST_PATTERN, rest.span, |this| this.target(&rest.target, WRITTEN_NAME));
        }
    }
}
