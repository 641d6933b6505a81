//! Numbers and strings, by their values.

use std::fmt::Write;

use canontra_ir::{Draft, Kind, number};
use ruff_python_ast::*;
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::kinds::*;
use crate::lower::Lowerer;

impl<'a> Lowerer<'a> {
    pub fn number(&mut self, literal: &ExprNumberLiteral) -> Draft {
        let ExprNumberLiteral { node_index: _, range, value } = literal;
        match value {
            Number::Int(value) => match value.as_u64() {
                Some(value) => self.word(INTEGER, &value.to_be_bytes()[value.leading_zeros() as usize / 8..], *range),
                None => self.big_integer(*range),
            },
            Number::Float(value) => self.word(FLOAT, number::double(*value), *range),
            Number::Complex { real: _, imag } => self.word(IMAGINARY, number::double(*imag), *range),
        }
    }

    /// The parser leaves an integer of over 64 bits as text.
    fn big_integer(&mut self, range: TextRange) -> Draft {
        let literal = &self.text[range];
        let (digits, radix) = match literal.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => (digits, 16),
            Some(("0o" | "0O", digits)) => (digits, 8),
            Some(("0b" | "0B", digits)) => (digits, 2),
            _ => (literal, 10),
        };
        if number::integer(digits, radix, &mut self.bytes).is_none() {
            self.fail(range, "invalid digit in an integer");
        }
        self.take_bytes(INTEGER, range)
    }

    pub fn bytes_literal(&mut self, literal: &ExprBytesLiteral) -> Draft {
        let ExprBytesLiteral { node_index: _, range, value } = literal;
        for BytesLiteral { node_index: _, range: _, value, flags: _ } in value {
            self.bytes.extend_from_slice(value);
        }
        self.take_bytes(BYTES, *range)
    }

    pub fn take_bytes(&mut self, kind: Kind, range: TextRange) -> Draft {
        let node = self.tree.word(kind, &self.bytes, self.span(range));
        self.bytes.clear();
        node
    }

    pub fn string_literal(&mut self, literal: &ExprStringLiteral) -> Draft {
        self.push_string(literal);
        self.take_string(literal.range)
    }

    /// Appends a literal's value to the string buffer.
    pub fn push_string(&mut self, literal: &ExprStringLiteral) {
        let ExprStringLiteral { node_index: _, range: _, value } = literal;
        for part in value {
            self.push_part(part);
        }
    }

    fn push_part(&mut self, part: &StringLiteral) {
        let StringLiteral { node_index: _, range, value, flags } = part;
        self.push_text(value, *range, flags.prefix().is_raw());
    }

    #[inline]
    fn push_text(&mut self, value: &str, range: TextRange, is_raw: bool) {
        if value.is_ascii() || !value.contains(char::REPLACEMENT_CHARACTER) {
            self.string.push_str(value);
        } else {
            push_with_surrogates(value, &self.text[range], is_raw, &mut self.string);
        }
    }

    fn take_string(&mut self, range: TextRange) -> Draft {
        self.sightings.note_string(&self.string);
        let node = self.tree.word(STRING, &self.string, self.span(range));
        self.string.clear();
        node
    }

    /// Ends a stretch of text between interpolations.
    fn flush_string(&mut self, range: TextRange) {
        if !self.string.is_empty() {
            self.take_string(range);
        }
    }

    pub fn f_string(&mut self, literal: &'a ExprFString) -> Draft {
        let ExprFString { node_index: _, range, value } = literal;
        let start = self.tree.start();
        for part in value {
            match part {
                FStringPart::Literal(part) => self.push_part(part),
                FStringPart::FString(FString { node_index: _, range, elements, flags }) => {
                    self.elements(F_STRING, elements, flags.prefix().is_raw(), *range);
                }
            }
        }
        // With no interpolation, the prefix is only spelling.
        if self.tree.pending(start).is_empty() && !self.names_are_seen {
            return self.take_string(*range);
        }
        self.flush_string(*range);
        self.wrap(start, F_STRING, *range)
    }

    pub fn t_string(&mut self, literal: &'a ExprTString) -> Draft {
        let ExprTString { node_index: _, range, value } = literal;
        let start = self.tree.start();
        for TString { node_index: _, range, elements, flags } in value {
            self.elements(T_STRING, elements, flags.prefix().is_raw(), *range);
        }
        self.flush_string(*range);
        self.wrap(start, T_STRING, *range)
    }

    /// Lowers text and interpolations. Text at the end stays in the buffer, to join what follows.
    fn elements(&mut self, parent: Kind, elements: &'a [InterpolatedStringElement], is_raw: bool, range: TextRange) {
        for element in elements {
            match element {
                InterpolatedStringElement::Literal(InterpolatedStringLiteralElement {
                    node_index: _,
                    range,
                    value,
                }) => {
                    self.push_text(value, *range, is_raw);
                }
                InterpolatedStringElement::Interpolation(interpolation) => {
                    self.flush_string(range);
                    self.interpolation(parent, interpolation, is_raw);
                }
            }
        }
    }

    fn interpolation(&mut self, parent: Kind, interpolation: &'a InterpolatedElement, is_raw: bool) {
        let InterpolatedElement { node_index: _, range, expression, debug_text, conversion, format_spec } =
            interpolation;
        let start = self.tree.start();
        self.expression(expression);
        if let Some(InterpolatedStringFormatSpec { node_index: _, range, elements }) = format_spec.as_deref() {
            let spec = self.tree.start();
            self.elements(FORMAT_SPEC, elements, is_raw, *range);
            self.flush_string(*range);
            self.wrap(spec, FORMAT_SPEC, *range);
        }
        // `{x=}` prints its source, and a template hands it to whatever processes the template.
        let source = match debug_text {
            Some(text) => text.as_str(),
            None if parent == T_STRING => {
                let end = format_spec.as_ref().map_or(range.end(), |spec| spec.start());
                let delimiter = TextSize::new(1);
                self.text[TextRange::new(range.start() + delimiter, end - delimiter)].trim_end()
            }
            None => "",
        };
        let node = self.wrap_word(start, INTERPOLATION, source, *range);
        self.tree.set_bits(node, conversion.to_byte().map_or(0, u32::from));
    }
}

/// Appends a value in which the parser has turned each lone surrogate into U+FFFD. Every U+FFFD gets
/// the code point that the source wrote there after it, so that different values stay different.
#[cold]
fn push_with_surrogates(value: &str, mut source: &str, is_raw: bool, out: &mut String) {
    for character in value.chars() {
        out.push(character);
        if character == char::REPLACEMENT_CHARACTER {
            let _ = write!(out, "{:04X}", next_replaced(&mut source, is_raw));
        }
    }
}

/// Skips past the next thing in a literal's source that the parser reads as U+FFFD, and returns its code point.
fn next_replaced(source: &mut &str, is_raw: bool) -> u32 {
    const REPLACEMENT: u32 = char::REPLACEMENT_CHARACTER as u32;
    while let Some(character) = source.chars().next() {
        *source = &source[character.len_utf8()..];
        let hexadecimal = |digits: usize| u32::from_str_radix(source.get(1..=digits)?, 16).ok();
        let code = match (character, source.as_bytes().first()) {
            ('\\', _) if is_raw => None,
            ('\\', Some(b'\\')) => {
                *source = &source[1..];
                None
            }
            ('\\', Some(b'u')) => hexadecimal(4),
            ('\\', Some(b'U')) => hexadecimal(8),
            ('\\', Some(b'N')) => {
                let name = source.split_inclusive('}').next().unwrap_or_default();
                let escape = ruff_python_parser::parse_expression(&format!("'\\{name}'")).ok();
                escape.and_then(|parsed| parsed.expr().as_string_literal_expr()?.value.chars().next()).map(u32::from)
            }
            _ => Some(character.into()),
        };
        if let Some(code @ (0xD800..=0xDFFF | REPLACEMENT)) = code {
            return code;
        }
    }
    REPLACEMENT
}
