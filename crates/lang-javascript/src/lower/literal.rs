//! Literals and property keys, by value.

use canontra_ir::{Draft, Kind, Text, number};
use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::Lower;
use crate::bits::{self, when};
use crate::kinds::*;

/// A property's name, and the bits that say how it is written where that matters.
#[derive(Clone, Copy)]
pub(super) struct Key {
    pub name: Text,
    pub bits: u32,
}

impl<'a> Lower<'a, '_> {
    pub(super) fn boolean(&mut self, literal: &BooleanLiteral) -> Draft {
        self.wrap_bits(self.start(), BOOLEAN, literal.value.into(), literal.span)
    }

    pub(super) fn number(&mut self, literal: &NumericLiteral) -> Draft {
        let node = self.word(NUMBER, number::double(value_of(literal)), literal.span);
        let has_leading_zero = literal.raw.is_some_and(|raw| matches!(raw.as_bytes(), [b'0', b'0'..=b'9', ..]));
        self.builder.set_bits(node, when(self.strict && has_leading_zero, bits::OTHER_FORM));
        node
    }

    pub(super) fn bigint(&mut self, literal: &BigIntLiteral) -> Draft {
        // The parser gives the value in base ten.
        self.word(BIGINT, literal.value.as_str(), literal.span)
    }

    pub(super) fn string(&mut self, kind: Kind, literal: &StringLiteral) -> Draft {
        let text = self.string_text(literal);
        let has_escape = literal.value.len() + 2 != literal.span.size() as usize;
        let refused = has_escape && self.strict && literal.raw.is_some_and(|raw| has_octal_escape(&raw));
        self.wrap_named(self.start(), kind, text, when(refused, bits::OTHER_FORM), literal.span)
    }

    pub(super) fn string_text(&mut self, literal: &StringLiteral) -> Text {
        self.cooked(&literal.value, literal.lone_surrogates)
    }

    fn cooked(&mut self, value: &str, lone_surrogates: bool) -> Text {
        if lone_surrogates {
            self.compose(|out| push_cooked(value, true, out))
        } else {
            self.builder.texts.intern(value.as_bytes())
        }
    }

    pub(super) fn template_text(&mut self, quasi: &TemplateElement) -> Text {
        self.cooked(quasi.value.cooked.as_ref().unwrap_or(&quasi.value.raw), quasi.lone_surrogates)
    }

    /// An untagged template, of expressions or of types. With no substitution it is a string.
    pub(super) fn template<T>(
        &mut self,
        quasis: &[TemplateElement],
        substitutions: &'a [T],
        lower: fn(&mut Self, &'a T) -> Draft,
        span: Span,
    ) -> Draft {
        let start = self.start();
        for (index, quasi) in quasis.iter().enumerate() {
            let text = self.template_text(quasi);
            if substitutions.is_empty() {
                return self.wrap_named(start, STRING, text, 0, span);
            }
            if text != Text::EMPTY {
                self.wrap_named(self.start(), TEMPLATE_TEXT, text, 0, quasi.span);
            }
            if let Some(substitution) = substitutions.get(index) {
                lower(self, substitution);
            }
        }
        self.wrap(start, TEMPLATE, span)
    }

    /// The parts of a tagged template. The tag sees the text as written.
    pub(super) fn raw_template(&mut self, template: &'a TemplateLiteral<'a>) {
        for (index, quasi) in template.quasis.iter().enumerate() {
            self.word(TEMPLATE_TEXT, quasi.value.raw.as_str(), quasi.span);
            if let Some(expression) = template.expressions.get(index) {
                self.expression(expression);
            }
        }
    }

    /// Names a key. A computed one is also lowered, and left pending.
    pub(super) fn key(&mut self, key: &'a PropertyKey<'a>, computed: bool) -> Key {
        let numeric = when(self.typescript, bits::NUMERIC_KEY);
        let (name, bits) = match key {
            PropertyKey::StaticIdentifier(name) => (self.builder.texts.intern(name.name.as_bytes()), 0),
            PropertyKey::PrivateIdentifier(name) => (self.private_name(name), bits::HASH_KEY),
            PropertyKey::StringLiteral(string) if !computed => (self.string_text(string), 0),
            PropertyKey::NumericLiteral(number) if !computed => {
                (self.builder.texts.intern(number_to_string(value_of(number)).as_bytes()), numeric)
            }
            PropertyKey::BigIntLiteral(number) if !computed => (
                self.builder.texts.intern(number.value.as_bytes()),
                when(self.typescript, bits::NUMERIC_KEY | bits::OTHER_FORM),
            ),
            match_expression!(PropertyKey) => (self.computed_key(key.to_expression()), bits::COMPUTED_KEY),
        };
        Key { name, bits }
    }

    /// The name is for reports. It holds no more of the expression, since that may mention a local.
    fn computed_key(&mut self, key: &'a Expression<'a>) -> Text {
        self.node(KEY_EXPRESSION, key.span(), |this| this.expression(key));
        match key {
            Expression::StaticMemberExpression(member) if member.object.is_specific_id("Symbol") => {
                self.compose(|out| out.extend(["[Symbol.", &member.property.name, "]"].iter().flat_map(|s| s.bytes())))
            }
            _ => self.builder.texts.intern(b"[]"),
        }
    }

    pub(super) fn private_name(&mut self, name: &PrivateIdentifier) -> Text {
        self.compose(|out| {
            out.push(b'#');
            out.extend_from_slice(name.name.as_bytes());
        })
    }
}

/// The nearest double. The parser rounds a long binary, octal or hexadecimal number at every digit.
#[inline]
fn value_of(literal: &NumericLiteral) -> f64 {
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    if literal.value < EXACT { literal.value } else { rounded_once(literal).unwrap_or(literal.value) }
}

#[cold]
fn rounded_once(literal: &NumericLiteral) -> Option<f64> {
    let radix = match literal.base {
        NumberBase::Float | NumberBase::Decimal => return None,
        NumberBase::Binary => 2,
        NumberBase::Octal => 8,
        NumberBase::Hex => 16,
    };
    let digits = &literal.raw.as_ref()?[1..];
    let mut bytes = Vec::new();
    number::integer(digits.strip_prefix(['b', 'B', 'o', 'O', 'x', 'X']).unwrap_or(digits), radix, &mut bytes)?;
    let (high, low) = bytes.split_at(bytes.len().min(8));
    // The low bytes only break a tie, so one bit can stand for them all.
    let sticky = u64::from(low.iter().any(|&byte| byte != 0));
    let high = high.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)) | sticky;
    Some(low.iter().fold(high as f64, |value, _| value * 256.0))
}

/// Whether a literal has an escape such as `\1` or `\08`.
fn has_octal_escape(mut raw: &str) -> bool {
    while let Some((_, escape)) = raw.split_once('\\') {
        if matches!(escape.as_bytes(), [b'1'..=b'9', ..] | [b'0', b'0'..=b'9', ..]) {
            return true;
        }
        raw = escape.strip_prefix('\\').unwrap_or(escape);
    }
    false
}

/// What `String(value)` gives for a number that is not negative.
fn number_to_string(value: f64) -> String {
    if value.is_infinite() {
        "Infinity".to_owned()
    } else if value >= 1e21 {
        format!("{value:e}").replace('e', "e+")
    } else if value != 0.0 && value < 1e-6 {
        format!("{value:e}")
    } else {
        value.to_string()
    }
}

/// Appends a string's value in WTF-8. Where there are lone surrogates, the parser writes each of them, and
/// each real U+FFFD, as U+FFFD and four hexadecimal digits.
pub(super) fn push_cooked(value: &str, lone_surrogates: bool, out: &mut Vec<u8>) {
    if !lone_surrogates {
        return out.extend_from_slice(value.as_bytes());
    }
    let mut pieces = value.split(char::REPLACEMENT_CHARACTER);
    let mut units: Vec<u16> = pieces.next().unwrap_or_default().encode_utf16().collect();
    for piece in pieces {
        let escape = piece.split_at_checked(4).and_then(|(hex, rest)| Some((u16::from_str_radix(hex, 16).ok()?, rest)));
        let (unit, rest) = escape.unwrap_or((0xFFFD, piece));
        units.push(unit);
        units.extend(rest.encode_utf16());
    }
    // Halves that were escaped apart, as in "\u{D83D}\u{DE00}", join here.
    for decoded in char::decode_utf16(units) {
        match decoded.map_err(|error| error.unpaired_surrogate()) {
            Ok(character) => push_char(character, out),
            Err(unit) => out.extend([0xED, 0x80 | (unit >> 6 & 0x3F) as u8, 0x80 | (unit & 0x3F) as u8]),
        }
    }
}

pub(super) fn push_char(character: char, out: &mut Vec<u8>) {
    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}
