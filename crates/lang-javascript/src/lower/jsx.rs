//! JSX, with its text as compilers read it.

use canontra_ir::{Draft, Text};
use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};
use oxc_syntax::xml_entities::XML_ENTITIES;

use super::Lower;
use super::literal::{push_char, push_cooked};
use crate::kinds::*;

impl<'a> Lower<'a, '_> {
    pub(super) fn jsx_element(&mut self, element: &'a JSXElement<'a>) -> Draft {
        let start = self.start();
        let opening = &element.opening_element;
        let tag = self.jsx_tag(&opening.name);
        self.type_arguments(opening.type_arguments.as_deref());
        for attribute in &opening.attributes {
            match attribute {
                JSXAttributeItem::Attribute(attribute) => self.jsx_attribute(attribute),
                JSXAttributeItem::SpreadAttribute(it) => {
                    self.node(JSX_SPREAD_ATTRIBUTE, it.span, |this| this.expression(&it.argument))
                }
            };
        }
        self.jsx_children(&element.children);
        match tag {
            Some(tag) => self.wrap_named(start, JSX_ELEMENT, tag, 0, element.span),
            None => self.wrap(start, JSX_COMPONENT, element.span),
        }
    }

    pub(super) fn jsx_fragment(&mut self, fragment: &'a JSXFragment<'a>) -> Draft {
        self.node(JSX_FRAGMENT, fragment.span, |this| this.jsx_children(&fragment.children))
    }

    /// Returns a tag that is a string, or lowers one that is an expression.
    fn jsx_tag(&mut self, name: &JSXElementName) -> Option<Text> {
        match name {
            JSXElementName::Identifier(it) => return Some(self.builder.texts.intern(it.name.as_bytes())),
            JSXElementName::NamespacedName(it) => return Some(self.namespaced_name(it)),
            JSXElementName::IdentifierReference(it) => self.word(NAME, it.name.as_str(), it.span),
            JSXElementName::ThisExpression(it) => self.leaf(THIS, it.span),
            JSXElementName::MemberExpression(it) => self.jsx_member(it),
        };
        None
    }

    fn jsx_member(&mut self, member: &JSXMemberExpression) -> Draft {
        let start = self.start();
        match &member.object {
            JSXMemberExpressionObject::IdentifierReference(it) => self.word(NAME, it.name.as_str(), it.span),
            JSXMemberExpressionObject::ThisExpression(it) => self.leaf(THIS, it.span),
            JSXMemberExpressionObject::MemberExpression(it) => self.jsx_member(it),
        };
        self.wrap_word(start, MEMBER, member.property.name.as_str(), member.span)
    }

    fn namespaced_name(&mut self, name: &JSXNamespacedName) -> Text {
        self.builder.texts.intern(format!("{}:{}", name.namespace.name, name.name.name).as_bytes())
    }

    fn jsx_attribute(&mut self, attribute: &'a JSXAttribute<'a>) -> Draft {
        let start = self.start();
        match &attribute.value {
            None => {}
            Some(JSXAttributeValue::StringLiteral(string)) => {
                let text = self.compose(|out| push_decoded(&string.value, out));
                self.wrap_named(start, JSX_TEXT, text, 0, string.span);
            }
            Some(JSXAttributeValue::ExpressionContainer(it)) => self.optional_expression(it.expression.as_expression()),
            Some(JSXAttributeValue::Element(element)) => _ = self.jsx_element(element),
            Some(JSXAttributeValue::Fragment(fragment)) => _ = self.jsx_fragment(fragment),
        }
        let name = match &attribute.name {
            JSXAttributeName::Identifier(it) => self.builder.texts.intern(it.name.as_bytes()),
            JSXAttributeName::NamespacedName(it) => self.namespaced_name(it),
        };
        self.wrap_named(start, JSX_ATTRIBUTE, name, 0, attribute.span)
    }

    /// Adjacent texts and strings become one text, so `{" "}` is a space.
    fn jsx_children(&mut self, mut children: &'a [JSXChild<'a>]) {
        self.seen.jsx = true;
        loop {
            let mut span: Option<Span> = None;
            let text = self.compose(|out| {
                while let [child, rest @ ..] = children
                    && let before = out.len()
                    && push_text(child, out)
                {
                    if out.len() > before {
                        span = Some(span.map_or(child.span(), |span| span.merge(child.span())));
                    }
                    children = rest;
                }
            });
            if let Some(span) = span {
                self.wrap_named(self.start(), JSX_TEXT, text, 0, span);
            }
            match children.split_off_first() {
                None => return,
                Some(JSXChild::Text(_)) => {}
                Some(JSXChild::Element(element)) => _ = self.jsx_element(element),
                Some(JSXChild::Fragment(fragment)) => _ = self.jsx_fragment(fragment),
                Some(JSXChild::ExpressionContainer(it)) => self.optional_expression(it.expression.as_expression()),
                Some(JSXChild::Spread(it)) => _ = self.node(SPREAD, it.span, |this| this.expression(&it.expression)),
            }
        }
    }
}

/// Appends a child's text and returns true, unless the child is more than text.
fn push_text(child: &JSXChild, out: &mut Vec<u8>) -> bool {
    match child {
        JSXChild::Text(text) => push_lines(&text.value, out),
        JSXChild::ExpressionContainer(container) => match &container.expression {
            JSXExpression::EmptyExpression(_) => {}
            // An empty string is a child, where empty text is none.
            JSXExpression::StringLiteral(it) if !it.value.is_empty() => push_cooked(&it.value, it.lone_surrogates, out),
            _ => return false,
        },
        JSXChild::Element(_) | JSXChild::Fragment(_) | JSXChild::Spread(_) => return false,
    }
    true
}

/// Space round a line break is dropped, and the lines that are left are joined by one space.
fn push_lines(text: &str, out: &mut Vec<u8>) {
    const BLANK: [char; 2] = [' ', '\t'];
    let before = out.len();
    let mut rest = Some(text);
    while let Some(text) = rest {
        let line;
        (line, rest) = match text.split_once('\n') {
            Some((line, rest)) => (line.trim_end_matches(BLANK), Some(rest.trim_start_matches(BLANK))),
            None => (text, None),
        };
        if !line.is_empty() {
            if out.len() > before {
                out.push(b' ');
            }
            push_decoded(line, out);
        }
    }
}

/// Replaces entities with their characters. One that is not known stays as it is.
fn push_decoded(text: &str, out: &mut Vec<u8>) {
    let mut pieces = text.split('&');
    out.extend_from_slice(pieces.next().unwrap_or_default().as_bytes());
    for piece in pieces {
        let decoded = piece.split_once(';').and_then(|(name, rest)| Some((entity(name)?, rest)));
        let (character, rest) = decoded.unwrap_or(('&', piece));
        push_char(character, out);
        out.extend_from_slice(rest.as_bytes());
    }
}

fn entity(name: &str) -> Option<char> {
    let Some(number) = name.strip_prefix('#') else { return XML_ENTITIES.get(name).copied() };
    let (digits, radix) = number.strip_prefix('x').map_or((number, 10), |digits| (digits, 16));
    char::from_u32(u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?)
}
