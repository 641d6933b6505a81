//! Macro calls and `macro_rules!`.
//!
//! A standard macro's arguments and a rule's body are lowered as code. If they do not parse, or the macro
//! is unknown, the tokens are kept.

use std::collections::HashSet;
use std::ops::Range;

use canontra_ir::{Marks, Span, Text};
use ra_ap_parser::SyntaxKind::*;

use super::attributes::Effects;
use super::items::Owner;
use super::tokens::Fidelity;
use super::{Lowering, Open, format};
use crate::kinds::{self as k, bit};
use crate::literal;
use crate::standard::{self, Macro};
use crate::syntax::{Goal, Id};

/// Stands for a captured name in a format string. No UTF-8 text holds it.
const CAPTURED: u8 = 0xFF;

impl Lowering<'_> {
    pub(super) fn macro_call(&mut self, call: Id) {
        let start = self.out.start();
        let path = self.syntax.child(call, PATH).expect("a macro call that parses has its path");
        let tree = self.syntax.child(call, TOKEN_TREE).expect("a macro call that parses has its tokens");
        let (name, open) = (self.syntax.get(path), self.syntax.get(tree).first);
        let shape = self.survey.standard_macro(self.tokens, name.first, name.last);
        self.path(path, k::MACRO_NAME);
        let bits = shape.and_then(|shape| self.standard_arguments(shape, open)).unwrap_or_else(|| {
            self.token_group(open, self.fidelity_inside(open));
            0
        });
        let span = self.tokens.span(name.first, self.tokens.get(open).close);
        let node = self.out.wrap(start, k::MACRO_CALL, span);
        self.out.set_bits(node, bits);
        match shape {
            Some(Macro::Panic { .. }) => _ = self.out.wrap(start, k::PANIC, span),
            Some(Macro::Propagate) => _ = self.out.wrap(start, k::PROPAGATE, span),
            Some(Macro::Include) => {
                self.out.mark(node, Marks::EXPOSES);
                self.imports.has_unknown_names = true;
            }
            _ => {}
        }
    }

    /// A call in an item's place may declare anything. It counts as API if it says `pub`.
    pub(super) fn item_macro_call(&mut self, mut node: Open) {
        let tokens = self.tokens;
        let tree = self.syntax.child(node.id, TOKEN_TREE).expect("a macro call that parses has its tokens");
        let open = self.syntax.get(tree).first;
        self.macro_call(node.id);
        // Such a call often lists the names of constants.
        for at in tokens.trees(tokens.inside(open)).filter(|&at| tokens.kind(at) == IDENT) {
            let name = self.identifier_at(at);
            self.may_be_constant(name);
        }
        let is_glob =
            |at| tokens.kind(at) == STAR && tokens.kind_before(at) == COLON && tokens.is_path_separator(at - 2);
        self.imports.has_unknown_names |= tokens.inside(open).any(is_glob);
        let name = self.out.texts.intern(format!("{}!", tokens.word(open - 2)).as_bytes());
        node.next = node.end;
        node.effects |= Effects::MACRO_USE;
        let item = self.declare(node, k::MACRO_ITEM, name);
        if tokens.inside(open).any(|at| tokens.kind(at) == PUB_KW && tokens.kind(at + 1) != L_PAREN) {
            self.out.mark(item, Marks::PUBLIC);
        }
    }

    fn parse(&mut self, range: Range<u32>, goal: Goal) -> Option<Id> {
        self.syntax.parse_part(self.tokens, range, goal, self.context.template)
    }

    /// Lowers the arguments and returns the call's bits, or lowers nothing if they do not parse.
    fn standard_arguments(&mut self, shape: Macro, open: u32) -> Option<u32> {
        let inside = self.tokens.inside(open);
        // Where the format string is, and whether it may be plain text when nothing follows it.
        let format = match shape {
            Macro::Matches => return self.matches(inside).map(|()| 0),
            Macro::Meta => {
                self.token_group(open, Fidelity::Meta);
                return Some(0);
            }
            Macro::Items => {
                let items = self.parse(inside, Goal::Items)?;
                self.context.owner = Owner::Block;
                self.rest(&mut self.open(items));
                return Some(0);
            }
            Macro::Debug => {
                self.context.marks |= Marks::PINNED;
                None
            }
            Macro::Plain | Macro::Include | Macro::Propagate => None,
            Macro::Format(position) => Some((position, false)),
            Macro::Panic { lone_is_text } => Some((0, lone_is_text)),
            Macro::Assert => Some((1, true)),
            Macro::AssertPair => Some((2, false)),
        };
        let array = self.parse(inside, Goal::Arguments)?;
        let mut list = self.open(array);
        let span = self.span(array);
        let mut position = 0;
        while let Some(argument) = self.next_argument(&mut list) {
            match format {
                Some((at, lone_is_text)) if at == position => self.format_arguments(argument, &mut list, lone_is_text),
                _ => _ = self.lower(argument),
            }
            position += 1;
            if shape == Macro::AssertPair && position == 2 {
                self.out.wrap(list.start, k::COMPARED, span);
            }
        }
        if matches!(shape, Macro::Assert | Macro::AssertPair) && position > 0 {
            self.out.wrap(list.start, k::ASSERT, span);
        }
        Some(list.bits)
    }

    fn next_argument(&self, list: &mut Open) -> Option<Id> {
        while list.next < list.end {
            let part = self.advance(list);
            match self.syntax.kind(part) {
                SEMICOLON => list.bits |= bit::REPEAT,
                L_BRACK | R_BRACK | COMMA => {}
                _ => return Some(part),
            }
        }
        None
    }

    /// Lowers a format string and all that follows it.
    fn format_arguments(&mut self, string: Id, list: &mut Open, lone_is_text: bool) {
        let start = self.out.start();
        let mut named = HashSet::new();
        while let Some(argument) = self.next_argument(list) {
            let element = self.syntax.get(argument);
            let is_named = element.kind == BIN_EXPR
                && self.syntax.kind(argument + 1) == PATH_EXPR
                && self.syntax.get(argument + 1).last == element.first
                && self.syntax.kind(self.syntax.get(argument + 1).end) == EQ;
            if is_named {
                let name = self.identifier(argument);
                let node = self.lower_under(self.syntax.get(argument + 1).end + 1, k::NAMED_ARGUMENT);
                self.out.set_text(node, name);
                named.insert(name);
            } else {
                self.lower(argument);
            }
        }
        let is_lone = self.out.start() == start;
        let token = self.syntax.get(string).first;
        let is_string = self.syntax.kind(string) == LITERAL && self.tokens.kind(token) == STRING;
        let keeps_names = (is_lone && lone_is_text) || self.context.is_macro_input();
        if !is_string || keeps_names || self.format_string(token, &named).is_none() {
            let start = self.out.start();
            self.lower(string);
            if is_string {
                self.possible_captures(token);
            }
            self.out.wrap(start, k::FORMAT, self.span(string));
        }
        self.out.pending_mut(start).rotate_right(1);
    }

    /// Lowers a format string with its captures as uses of locals. `None` if a name in it is not ASCII.
    fn format_string(&mut self, token: u32, named: &HashSet<Text>) -> Option<()> {
        let spelling = self.tokens.spelling(token);
        let span = self.tokens.get(token).span;
        self.scratch.clear();
        literal::value(STRING, spelling, &mut self.scratch)?;
        let value = str::from_utf8(&self.scratch).ok()?;
        // Where the value starts in the file, if it stands there with no escapes.
        let offset = spelling.find('"').filter(|&quote| spelling[quote + 1..].starts_with(value));
        let start = self.out.start();
        let (mut text, mut done, mut all_ascii) = (Vec::new(), 0, true);
        format::for_names(value, |place| {
            all_ascii &= value[place.clone()].is_ascii();
            let name = self.out.texts.intern(value[place.clone()].as_bytes());
            if !named.contains(&name) {
                text.extend_from_slice(&value.as_bytes()[done..place.start]);
                text.push(CAPTURED);
                done = place.end;
                let at = |index: usize| offset.map(|quote| span.start + (quote + 1 + index) as u32);
                let place = Span::new(at(place.start).unwrap_or(span.start), at(place.end).unwrap_or(span.end));
                let capture = self.out.leaf(k::NAME, place);
                self.out.set_text(capture, name);
                self.out.mark(capture, self.context.marks);
            }
        });
        if !all_ascii {
            self.out.discard(start);
            return None;
        }
        if done > 0 {
            text.extend_from_slice(&value.as_bytes()[done..]);
        }
        self.out.wrap_word(start, k::FORMAT, if done > 0 { &text } else { value.as_bytes() }, span);
        Some(())
    }

    /// `matches!(value, pattern if guard)` is lowered as a `match`.
    fn matches(&mut self, inside: Range<u32>) -> Option<()> {
        let value = self.parse(inside.clone(), Goal::LeadingExpression)?;
        let comma = self.syntax.get(value).last + 1;
        let end = inside.end - u32::from(self.tokens.kind_before(inside.end) == COMMA);
        (comma < end && self.tokens.kind(comma) == COMMA).then_some(())?;
        let stand_in = self.parse(comma + 1..end, Goal::Arm)?;
        let arms = self.syntax.child(stand_in, MATCH_ARM_LIST)?;
        let start = self.out.start();
        self.lower(value);
        self.lower(arms);
        let span = self.tokens.span(inside.start, inside.end - 1);
        self.out.leaf(k::OTHERWISE, span);
        self.out.wrap(start, k::MATCH, span);
        Some(())
    }

    pub(super) fn macro_rules(&mut self, mut node: Open) {
        let tokens = self.tokens;
        let name = self.item_name(&mut node, k::DEFINES_MACRO);
        let tree = self.advance(&mut node);
        let open = self.syntax.get(tree).first;
        let (start, inside) = (self.out.start(), tokens.inside(open));
        let mut matcher = inside.start;
        while matcher < inside.end {
            let arrow = tokens.after(matcher);
            let is_rule = tokens.opens(matcher)
                && (tokens.kind(arrow), tokens.kind(arrow + 1)) == (EQ, R_ANGLE)
                && tokens.get(arrow).joint
                && tokens.opens(arrow + 2)
                && (tokens.after(arrow + 2) == inside.end || tokens.kind(tokens.after(arrow + 2)) == SEMICOLON);
            if !is_rule {
                self.out.discard(start);
                self.token_group(open, Fidelity::Exact);
                break;
            }
            self.macro_rule(matcher, arrow + 2);
            matcher = tokens.after(arrow + 2) + 1;
        }
        node.effects |= Effects::MACRO_USE;
        self.declare(node, k::MACRO_RULES, name);
    }

    fn macro_rule(&mut self, matcher: u32, body: u32) {
        let tokens = self.tokens;
        let start = self.out.start();
        let group = self.token_group(matcher, Fidelity::Exact);
        self.out.set_kind(group, k::MATCHER);

        let (outer, template) = (self.context, self.out.start());
        self.context.template = true;
        self.context.marks |= Marks::PINNED;
        let code =
            self.reads_as_code(matcher, body).then(|| self.parse(tokens.inside(body), Goal::Statements)).flatten();
        match code.and_then(|block| self.syntax.child(block, STMT_LIST)) {
            Some(list) => self.statements(list, false),
            None => _ = self.token_group(body, Fidelity::Exact),
        }
        self.context = outer;
        let close = tokens.get(body).close;
        self.out.wrap(template, k::TEMPLATE, tokens.span(body, close));
        self.out.wrap(start, k::RULE, tokens.span(matcher, close));
    }

    /// A body is not code if it calls a `tt`, which could be an operator: `$op(x,)` would take a tuple.
    fn reads_as_code(&self, matcher: u32, body: u32) -> bool {
        let tokens = self.tokens;
        let variables = standard::variables(tokens, tokens.inside(matcher));
        let trees: HashSet<&str> = variables.filter(|&(_, fragment)| fragment == "tt").map(|(name, _)| name).collect();
        let must_be_name = |at: u32| {
            matches!(tokens.kind_before(at), FN_KW | STRUCT_KW)
                || (tokens.kind_before(at) == DOT && tokens.kind_before(at - 1) != DOT)
                || tokens.is_path_separator(at - 2)
        };
        let calls_tree = |at| {
            (tokens.kind(at), tokens.kind(at + 2)) == (DOLLAR, L_PAREN)
                && trees.contains(tokens.word(at + 1))
                && !must_be_name(at)
        };
        trees.is_empty() || !tokens.inside(body).any(calls_tree)
    }
}
