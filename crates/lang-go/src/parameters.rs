//! Parameters, results and type parameters.
//!
//! In `(a, b)` the names are types and in `(a, b int)` they are parameters, so a list is read first and
//! given its meaning afterwards. Each parameter gets a node of its own, with a copy of a shared type.

use canontra_ir::{Draft, Marks, Span, Text};

use crate::kinds::*;
use crate::parser::{Parser, Result, Start};
use crate::token::Token;

/// What stands between two commas.
#[derive(Clone, Copy)]
pub enum Entry {
    /// A parameter's name, or a type's.
    Word(Draft),
    Type(Draft),
    Both(Draft, Draft),
}

impl Parser<'_> {
    /// Parses the parameters and results. Returns the names of the results, if they have any.
    pub fn signature(&mut self) -> Result<Vec<Text>> {
        let start = self.start();
        let mut names = self.parameter_list(true)?;
        self.finish(start, PARAMETERS);

        let start = self.start();
        let mut results = Vec::new();
        if self.at(Token::OpenParen) {
            results = self.parameter_list(false)?;
        } else if self.token().starts_type() {
            let result = self.parse_type()?;
            self.tree.pop();
            self.parameter(None, result, 0)?;
        }
        if !self.tree.pending(start.mark).is_empty() {
            self.finish(start, RESULTS);
        }
        names.extend(&results);
        self.pin_repeats(&mut names);
        Ok(results.into_iter().map(|name| self.tree.text(name)).collect())
    }

    /// A repeated name does not compile, so it must not look like two distinct ones.
    pub fn pin_repeats(&mut self, names: &mut [Draft]) {
        names.sort_unstable_by_key(|&name| self.tree.text(name).index());
        for pair in names.windows(2) {
            if self.tree.text(pair[0]) == self.tree.text(pair[1]) && self.tree.bytes(pair[0]) != b"_" {
                self.tree.mark(pair[0], Marks::PINNED);
            }
        }
    }

    /// Parses a list in parentheses, and leaves a node pending for each parameter. Returns their names.
    pub fn parameter_list(&mut self, may_be_variadic: bool) -> Result<Vec<Draft>> {
        self.expect(Token::OpenParen, "`(`")?;
        let mut entries = Vec::new();
        self.list(Token::CloseParen, |parser| parser.entry().map(|entry| entries.push(entry)))?;
        let pairs = match entries.iter().any(|entry| matches!(entry, Entry::Both(..))) {
            true => self.pair_with_types(&entries)?,
            false => {
                entries.iter().map(|&(Entry::Word(n) | Entry::Type(n) | Entry::Both(_, n))| (None, n, 0)).collect()
            }
        };
        for (place, &(name, parameter_type, shares)) in pairs.iter().enumerate() {
            if self.tree.kind(parameter_type) == VARIADIC && (!may_be_variadic || place + 1 < pairs.len()) {
                return self.fail(self.tree.span(parameter_type).start, "only the last parameter can take `...`");
            }
            self.parameter(name, parameter_type, shares)?;
        }
        Ok(pairs.into_iter().filter_map(|(name, ..)| name).collect())
    }

    fn entry(&mut self) -> Result<Entry> {
        let start = self.start();
        if !self.at(Token::Name) {
            let entry = Entry::Type(self.parameter_type()?);
            self.tree.pop();
            return Ok(entry);
        }
        let word = self.name(NAME)?;
        match self.token() {
            Token::Dot => drop(self.type_name(start, word)?),
            Token::OpenBracket => drop(self.array_or_instance(start)?),
            token if token == Token::Ellipsis || token.starts_type() => drop(self.parameter_type()?),
            _ => {}
        }
        let entry = match *self.tree.pending(start.mark) {
            [name, parameter_type] => Entry::Both(name, parameter_type),
            [only] if only != word => Entry::Type(only),
            _ => Entry::Word(word),
        };
        self.tree.discard(start.mark);
        Ok(entry)
    }

    fn parameter_type(&mut self) -> Result {
        let start = self.start();
        let is_variadic = self.eat(Token::Ellipsis);
        let element = self.parse_type()?;
        Ok(if is_variadic { self.finish(start, VARIADIC) } else { element })
    }

    /// Gives each name the next type in the list, and its place among those that share it.
    fn pair_with_types(&self, entries: &[Entry]) -> Result<Vec<(Option<Draft>, Draft, usize)>> {
        let mut pairs = Vec::with_capacity(entries.len());
        for group in entries.split_inclusive(|entry| !matches!(entry, Entry::Word(_))) {
            let shared = match group[group.len() - 1] {
                Entry::Both(_, shared) => shared,
                Entry::Word(name) => return self.fail(self.tree.span(name).start, "this parameter has no type"),
                Entry::Type(node) => return self.fail(self.tree.span(node).start, "this parameter has no name"),
            };
            let names = group.iter().map(|&(Entry::Word(name) | Entry::Type(name) | Entry::Both(name, _))| name);
            pairs.extend(names.enumerate().map(|(place, name)| (Some(name), shared, place)));
        }
        Ok(pairs)
    }

    fn parameter(&mut self, name: Option<Draft>, parameter_type: Draft, place: usize) -> Result {
        let (start, type_span) = (self.tree.start(), self.tree.span(parameter_type));
        let name = match name {
            Some(name) => self.share(name, 0)?,
            None => self.tree.leaf(PARAMETER_NAME, Span::new(type_span.start, type_span.start)),
        };
        self.declare(name, PARAMETER_NAME);
        // Parameters are in scope only in the body, so `path path.Matcher` names the package.
        let parameter_type = self.share(parameter_type, place)?;
        self.tree.mark(parameter_type, Marks::OUTER);
        Ok(self.tree.wrap(start, PARAMETER, Span::new(self.tree.span(name).start, type_span.end)))
    }

    /// Parses type parameters up to the `]`, after a first entry that has already been read.
    pub fn type_parameters(&mut self, first: Entry) -> Result<()> {
        let mut entries = vec![first];
        if self.eat(Token::Comma) {
            self.list(Token::CloseBracket, |parser| {
                let name = parser.name(NAME)?;
                parser.type_parameter_entry(name).map(|entry| entries.push(entry))
            })?;
        } else {
            self.expect(Token::CloseBracket, "`,` or `]`")?;
        }
        for (name, constraint, place) in self.pair_with_types(&entries)? {
            let start = Start { mark: self.tree.start(), at: self.tree.span(name.unwrap_or(constraint)).start };
            if let Some(name) = name {
                self.tree.push(name);
                self.declare_type(name, TYPE_PARAMETER_NAME);
            }
            self.share(constraint, place)?;
            self.finish(start, TYPE_PARAMETER);
        }
        Ok(())
    }

    /// Parses the constraint, if any, that follows a pending name, and takes both off the stack.
    pub fn type_parameter_entry(&mut self, name: Draft) -> Result<Entry> {
        self.tree.pop();
        if matches!(self.token(), Token::Comma | Token::CloseBracket) {
            return Ok(Entry::Word(name));
        }
        let constraint = self.constraint()?;
        self.tree.pop();
        Ok(Entry::Both(name, constraint))
    }

    /// Declares a type that may hide one of the package's.
    pub fn declare_type(&mut self, name: Draft, kind: canontra_ir::Kind) {
        self.structs.hiding.insert(self.tree.text(name));
        self.declare(name, kind);
    }
}
