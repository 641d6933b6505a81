//! Expressions.
//!
//! Sums, member chains and call chains nest to the left, to any depth. So they are lowered by a loop: down
//! the left operands to the first one, then back up, wrapping what is pending in one [`Link`] at a time.

use canontra_ir::{Draft, Kind, Mark, Marks};
use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::Lower;
use crate::bits::{self, when};
use crate::kinds::*;

/// An expression whose first child is its left operand.
#[derive(Clone, Copy)]
pub(super) enum Link<'a> {
    Member(&'a MemberExpression<'a>),
    Call(&'a CallExpression<'a>),
    Tagged(&'a TaggedTemplateExpression<'a>),
    Binary(&'a BinaryExpression<'a>),
    Cast(Kind, &'a TSType<'a>, Span),
    Instantiation(&'a TSInstantiationExpression<'a>),
    NonNull(Span),
    /// The end of an optional chain.
    Chain(Span),
}

impl Link<'_> {
    fn is_optional(self) -> bool {
        match self {
            Link::Member(member) => member.optional(),
            Link::Call(call) => call.optional,
            _ => false,
        }
    }
}

impl<'a> Lower<'a, '_> {
    pub(super) fn expression(&mut self, mut expression: &'a Expression<'a>) -> Draft {
        let start = self.start();
        let base = self.links.len();
        let mut node = loop {
            let (link, operand) = match expression {
                Expression::Identifier(name) => break self.word(NAME, name.name.as_str(), name.span),
                match_member_expression!(Expression) => {
                    let member = expression.to_member_expression();
                    (Link::Member(member), member.object())
                }
                Expression::CallExpression(call) => (Link::Call(call), &call.callee),
                Expression::TaggedTemplateExpression(tagged) => (Link::Tagged(tagged), &tagged.tag),
                Expression::BinaryExpression(binary) => (Link::Binary(binary), &binary.left),
                Expression::ChainExpression(chain) => self.chain(chain, base),
                Expression::TSNonNullExpression(it) => (Link::NonNull(it.span), &it.expression),
                Expression::TSInstantiationExpression(it) => (Link::Instantiation(it), &it.expression),
                Expression::TSAsExpression(it) => (Link::Cast(AS, &it.type_annotation, it.span), &it.expression),
                Expression::TSSatisfiesExpression(it) => {
                    (Link::Cast(SATISFIES, &it.type_annotation, it.span), &it.expression)
                }
                Expression::TSTypeAssertion(it) => {
                    (Link::Cast(TYPE_ASSERTION, &it.type_annotation, it.span), &it.expression)
                }
                Expression::ParenthesizedExpression(inner) => break self.expression(&inner.expression),

                Expression::NullLiteral(literal) => break self.leaf(NULL, literal.span),
                Expression::BooleanLiteral(literal) => break self.boolean(literal),
                Expression::NumericLiteral(literal) => break self.number(literal),
                Expression::BigIntLiteral(literal) => break self.bigint(literal),
                Expression::StringLiteral(literal) => break self.string(STRING, literal),
                Expression::RegExpLiteral(literal) => break self.regex(literal),
                Expression::TemplateLiteral(it) => {
                    break self.template(&it.quasis, &it.expressions, Self::expression, it.span);
                }
                Expression::ArrayExpression(array) => break self.array(array),
                Expression::ObjectExpression(object) => break self.object(object),
                Expression::ThisExpression(it) => break self.leaf(THIS, it.span),
                Expression::Super(it) => break self.leaf(SUPER, it.span),
                Expression::ImportMeta(it) => break self.leaf(IMPORT_META, it.span),
                Expression::NewTarget(it) => break self.leaf(NEW_TARGET, it.span),
                Expression::FunctionExpression(function) => break self.function_expression(function),
                Expression::ArrowFunctionExpression(arrow) => break self.arrow(arrow),
                Expression::ClassExpression(class) => break self.class(class, class.span),
                Expression::JSXElement(element) => break self.jsx_element(element),
                Expression::JSXFragment(fragment) => break self.jsx_fragment(fragment),
                Expression::AssignmentExpression(assignment) => break self.assignment(assignment),
                Expression::UpdateExpression(update) => break self.increment(update),
                Expression::LogicalExpression(logical) => break self.logical(logical),
                Expression::ConditionalExpression(conditional) => break self.conditional(conditional),
                Expression::ImportExpression(import) => break self.import_call(import),
                Expression::NewExpression(new) => {
                    self.expression(&new.callee);
                    self.type_arguments(new.type_arguments.as_deref());
                    self.arguments(&new.arguments);
                    break self.wrap(start, NEW, new.span);
                }
                Expression::V8IntrinsicExpression(call) => {
                    self.word(STRING, call.name.name.as_str(), call.name.span);
                    self.arguments(&call.arguments);
                    break self.wrap_bits(start, CALL, bits::OTHER_FORM, call.span);
                }
                Expression::SequenceExpression(sequence) => break self.sequence(sequence),
                Expression::UnaryExpression(unary) => break self.unary(unary),
                Expression::AwaitExpression(it) => break self.node(AWAIT, it.span, |l| l.expression(&it.argument)),
                Expression::YieldExpression(it) => {
                    self.optional_expression(it.argument.as_ref());
                    break self.wrap_bits(start, YIELD, when(it.delegate, bits::GENERATOR), it.span);
                }
                Expression::PrivateInExpression(it) => {
                    self.expression(&it.right);
                    break self.wrap_word(start, HAS_PRIVATE, it.left.name.as_str(), it.span);
                }
            };
            self.links.push(link);
            expression = operand;
        };
        while self.links.len() > base
            && let Some(link) = self.links.pop()
        {
            node = self.link(start, link);
        }
        node
    }

    pub(super) fn optional_expression(&mut self, expression: Option<&'a Expression<'a>>) {
        if let Some(expression) = expression {
            self.expression(expression);
        }
    }

    /// Lowers an expression and marks it.
    pub(super) fn marked(&mut self, expression: &'a Expression<'a>, marks: Marks) {
        let node = self.expression(expression);
        self.builder.mark(node, marks);
    }

    /// Opens an optional chain, and returns its last link. Parentheses end a chain, but that shows only if
    /// the next link is not optional: `(a?.b)?.c` is `a?.b?.c`. A final `!` is put outside the chain.
    fn chain(&mut self, chain: &'a ChainExpression<'a>, base: usize) -> (Link<'a>, &'a Expression<'a>) {
        let next = self.links[base..].iter().rfind(|link| !matches!(link, Link::NonNull(_)));
        let ends = !next.is_some_and(|link| link.is_optional());
        let (link, mut operand) = match &chain.expression {
            ChainElement::CallExpression(call) => (Link::Call(call), &call.callee),
            ChainElement::TSNonNullExpression(it) => (Link::NonNull(it.span), &it.expression),
            element @ match_member_expression!(ChainElement) => {
                let member = element.to_member_expression();
                (Link::Member(member), member.object())
            }
        };
        if !ends {
            return (link, operand);
        }
        if let Link::NonNull(_) = link {
            self.links.push(link);
            while let Expression::TSNonNullExpression(it) = operand {
                self.links.push(Link::NonNull(it.span));
                operand = &it.expression;
            }
            return (Link::Chain(operand.span()), operand);
        }
        self.links.push(Link::Chain(chain.span));
        (link, operand)
    }

    /// Finishes a link whose left operand is pending since `start`.
    #[inline]
    fn link(&mut self, start: Mark, link: Link<'a>) -> Draft {
        match link {
            Link::Member(member) => self.member(start, member),
            Link::Call(call) => self.call(start, call),
            Link::Tagged(tagged) => {
                self.type_arguments(tagged.type_arguments.as_deref());
                self.raw_template(&tagged.quasi);
                self.wrap(start, TAGGED_TEMPLATE, tagged.span)
            }
            Link::Binary(binary) => {
                self.expression(&binary.right);
                self.wrap_bits(start, BINARY, binary.operator as u32, binary.span)
            }
            Link::Cast(kind, ty, span) => self.cast(start, kind, ty, span),
            Link::Instantiation(it) => {
                self.type_arguments(Some(&it.type_arguments));
                self.wrap(start, INSTANTIATION, it.span)
            }
            Link::NonNull(span) => self.wrap(start, NON_NULL, span),
            Link::Chain(span) => self.wrap(start, CHAIN, span),
        }
    }

    /// Finishes a member expression whose object is pending since `start`.
    pub(super) fn member(&mut self, start: Mark, member: &'a MemberExpression<'a>) -> Draft {
        if member.optional() {
            self.wrap(start, CHAIN_LINK, member.object().span());
        }
        match member {
            MemberExpression::StaticMemberExpression(it) => {
                self.wrap_word(start, MEMBER, it.property.name.as_str(), it.span)
            }
            MemberExpression::PrivateFieldExpression(it) => {
                let name = self.private_name(&it.field);
                self.wrap_named(start, MEMBER, name, 0, it.span)
            }
            MemberExpression::ComputedMemberExpression(it) => {
                self.expression(&it.expression);
                self.wrap(start, INDEX, it.span)
            }
        }
    }

    /// Finishes a cast whose operand is pending since `start`.
    pub(super) fn cast(&mut self, start: Mark, kind: Kind, ty: &'a TSType<'a>, span: Span) -> Draft {
        self.node(ANNOTATION, ty.span(), |this| this.ty(ty));
        self.wrap(start, kind, span)
    }

    fn call(&mut self, start: Mark, call: &'a CallExpression<'a>) -> Draft {
        if call.optional {
            self.wrap(start, CHAIN_LINK, call.callee.span());
        }
        self.type_arguments(call.type_arguments.as_deref());
        self.arguments(&call.arguments);
        let mut marks = Marks::empty();
        if let Expression::Identifier(callee) = call.callee.get_inner_expression() {
            match callee.name.as_str() {
                // The mark is on the call, since a local of this name may hold the real `eval`.
                "eval" if !call.optional => marks = Marks::EXPOSES,
                "require" if call.arguments.len() == 1 => self.last_names_module(),
                _ => {}
            }
        }
        let node = self.wrap(start, CALL, call.span);
        self.builder.mark(node, marks);
        node
    }

    fn arguments(&mut self, arguments: &'a [Argument<'a>]) {
        for argument in arguments {
            match argument {
                Argument::SpreadElement(spread) => self.spread(spread),
                match_expression!(Argument) => self.expression(argument.to_expression()),
            };
        }
    }

    fn spread(&mut self, spread: &'a SpreadElement<'a>) -> Draft {
        self.node(SPREAD, spread.span, |this| this.expression(&spread.argument))
    }

    pub(super) fn unary(&mut self, unary: &'a UnaryExpression<'a>) -> Draft {
        let start = self.start();
        self.expression(&unary.argument);
        self.wrap_bits(start, UNARY, unary.operator as u32, unary.span)
    }

    fn regex(&mut self, literal: &RegExpLiteral) -> Draft {
        let node = self.word(REGEX, literal.regex.pattern.text.as_str(), literal.span);
        self.builder.set_bits(node, literal.regex.flags.bits().into());
        node
    }

    /// One node for all the operands of an operator, however they are grouped.
    fn logical(&mut self, logical: &'a LogicalExpression<'a>) -> Draft {
        let start = self.start();
        let base = self.operands.len();
        self.operands.extend([&logical.right, &logical.left]);
        while self.operands.len() > base
            && let Some(operand) = self.operands.pop()
        {
            match operand {
                Expression::LogicalExpression(inner) if inner.operator == logical.operator => {
                    self.operands.extend([&inner.right, &inner.left]);
                }
                _ => _ = self.expression(operand),
            }
        }
        let kind = match logical.operator {
            LogicalOperator::And => AND,
            LogicalOperator::Or => OR,
            LogicalOperator::Coalesce => COALESCE,
        };
        self.wrap(start, kind, logical.span)
    }

    /// One node for all the operands of a comma, however they are grouped.
    fn sequence(&mut self, sequence: &'a SequenceExpression<'a>) -> Draft {
        let start = self.start();
        self.sequence_items(sequence);
        self.wrap(start, SEQUENCE, sequence.span)
    }

    fn sequence_items(&mut self, sequence: &'a SequenceExpression<'a>) {
        for item in &sequence.expressions {
            match item {
                Expression::SequenceExpression(inner) => self.sequence_items(inner),
                _ => _ = self.expression(item),
            }
        }
    }

    fn conditional(&mut self, first: &'a ConditionalExpression<'a>) -> Draft {
        let start = self.start();
        let mut current = first;
        loop {
            self.node(CASE, Span::new(current.span.start, current.consequent.span().end), |this| {
                this.marked(&current.test, Marks::TEST);
                this.expression(&current.consequent)
            });
            let Expression::ConditionalExpression(next) = &current.alternate else { break };
            current = next;
        }
        self.node(CASE, current.alternate.span(), |this| this.expression(&current.alternate));
        self.wrap(start, CONDITIONAL, first.span)
    }

    fn array(&mut self, array: &'a ArrayExpression<'a>) -> Draft {
        let start = self.start();
        for element in &array.elements {
            match element {
                ArrayExpressionElement::SpreadElement(spread) => self.spread(spread),
                ArrayExpressionElement::Elision(hole) => self.leaf(HOLE, hole.span),
                match_expression!(ArrayExpressionElement) => self.expression(element.to_expression()),
            };
        }
        self.wrap(start, ARRAY, array.span)
    }

    pub(super) fn object(&mut self, object: &'a ObjectExpression<'a>) -> Draft {
        let start = self.start();
        for property in &object.properties {
            match property {
                ObjectPropertyKind::ObjectProperty(property) => self.property(property),
                ObjectPropertyKind::SpreadProperty(spread) => self.spread(spread),
            };
        }
        self.wrap(start, OBJECT, object.span)
    }

    /// A shorthand is lowered as its long form, so the key stays when the local is renamed.
    fn property(&mut self, property: &'a ObjectProperty<'a>) -> Draft {
        let start = self.start();
        let key = self.key(&property.key, property.computed);
        let accessor = match property.kind {
            PropertyKind::Init => 0,
            PropertyKind::Get => bits::GETTER,
            PropertyKind::Set => bits::SETTER,
        };
        if let Expression::FunctionExpression(function) = &property.value
            && (property.method || accessor != 0)
        {
            self.mark_outer(start);
            let modifiers = self.function_parts(function);
            return self.wrap_named(start, OBJECT_METHOD, key.name, key.bits | accessor | modifiers, property.span);
        }
        self.expression(&property.value);
        let own_proto = property.shorthand && property.value.is_specific_id("__proto__");
        self.wrap_named(start, PROPERTY, key.name, key.bits | when(own_proto, bits::OTHER_FORM), property.span)
    }
}
