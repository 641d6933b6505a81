//! The `match` statement and its patterns.

use canontra_ir::{Draft, Marks};
use ruff_python_ast::*;
use ruff_text_size::Ranged;

use crate::kinds::*;
use crate::lower::Lowerer;

impl<'a> Lowerer<'a> {
    pub fn match_statement(&mut self, statement: &'a StmtMatch) {
        let StmtMatch { node_index: _, range, subject, cases } = statement;
        let start = self.tree.start();
        self.expression(subject);
        if let Some(first) = cases.first() {
            self.comments_before(first.start());
        }
        for (index, MatchCase { node_index: _, range, pattern, guard, body }) in cases.iter().enumerate() {
            let case = self.tree.start();
            let test = self.pattern(pattern);
            let takes_the_rest = index + 1 == cases.len() && guard.is_none() && pattern.is_irrefutable();
            if !takes_the_rest {
                self.tree.mark(test, Marks::TEST);
            }
            if let Some(guard) = guard {
                self.marked(guard, Marks::TEST);
            }
            self.suite(body);
            self.wrap(case, CASE, *range);
        }
        self.wrap(start, MATCH, *range);
    }

    fn pattern(&mut self, pattern: &'a Pattern) -> Draft {
        let start = self.tree.start();
        match pattern {
            Pattern::MatchValue(PatternMatchValue { node_index: _, range, value }) => {
                self.node(VALUE_PATTERN, [&**value], *range)
            }
            Pattern::MatchSingleton(PatternMatchSingleton { node_index: _, range, value }) => {
                let kind = match value {
                    Singleton::None => NONE,
                    Singleton::True => TRUE,
                    Singleton::False => FALSE,
                };
                self.leaf(kind, *range);
                self.wrap(start, VALUE_PATTERN, *range)
            }
            Pattern::MatchSequence(PatternMatchSequence { node_index: _, range, patterns }) => {
                self.patterns(patterns);
                self.wrap(start, SEQUENCE_PATTERN, *range)
            }
            Pattern::MatchMapping(PatternMatchMapping { node_index: _, range, keys, patterns, rest }) => {
                for (key, pattern) in keys.iter().zip(patterns) {
                    self.expression(key);
                    self.pattern(pattern);
                }
                if let Some(rest) = rest {
                    let star = self.tree.start();
                    self.bind_identifier(STORE, rest);
                    self.wrap(star, STAR_PATTERN, rest.range);
                }
                self.wrap(start, MAPPING_PATTERN, *range)
            }
            Pattern::MatchClass(PatternMatchClass { node_index: _, range, cls, arguments }) => {
                let PatternArguments { node_index: _, range: _, patterns, keywords } = arguments;
                self.expression(cls);
                self.patterns(patterns);
                for PatternKeyword { node_index: _, range, attr, pattern } in keywords {
                    let keyword = self.tree.start();
                    self.pattern(pattern);
                    self.wrap_word(keyword, KEYWORD_PATTERN, attr, *range);
                }
                self.wrap(start, CLASS_PATTERN, *range)
            }
            Pattern::MatchStar(PatternMatchStar { node_index: _, range, name }) => {
                self.capture(name.as_ref());
                self.wrap(start, STAR_PATTERN, *range)
            }
            Pattern::MatchAs(PatternMatchAs { node_index: _, range, pattern, name }) => {
                self.patterns(pattern.as_deref());
                self.capture(name.as_ref());
                self.wrap(start, AS_PATTERN, *range)
            }
            Pattern::MatchOr(PatternMatchOr { node_index: _, range, patterns }) => {
                self.patterns(patterns);
                self.wrap(start, OR_PATTERN, *range)
            }
        }
    }

    fn patterns(&mut self, patterns: impl IntoIterator<Item = &'a Pattern>) {
        for pattern in patterns {
            self.pattern(pattern);
        }
    }

    /// Binds the name after `as` or `*`, if there is one.
    pub fn capture(&mut self, name: Option<&Identifier>) {
        if let Some(name) = name {
            self.bind_identifier(STORE, name);
        }
    }
}
