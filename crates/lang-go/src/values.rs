//! Declarations of variables and constants.
//!
//! Grouping is erased: each constant holds the values that it repeats and its own `iota`, and in the
//! package block each name is a declaration of its own wherever it has a value of its own.

use canontra_ir::{Draft, Kind, Marks};

use crate::kinds::*;
use crate::lexer::is_exported;
use crate::parser::{Parser, Result, Start};
use crate::token::Token;

/// What follows the names, off the stack.
#[derive(Clone, Default)]
pub struct Definition {
    declared_type: Option<Draft>,
    values: Vec<Draft>,
    /// Its nodes are in the tree already, so each further use takes copies.
    is_used: bool,
}

impl Parser<'_> {
    pub fn variable_specification(&mut self, start: Start, is_top: bool) -> Result<()> {
        let names = self.declared_names(is_top)?;
        let definition = self.definition(!self.at(Token::Assign))?;
        self.specification(start, &names, &definition, is_top, None)
    }

    pub fn constant_specification(
        &mut self,
        start: Start,
        is_top: bool,
        iota: u32,
        last: &mut Definition,
    ) -> Result<()> {
        let names = self.declared_names(is_top)?;
        if !matches!(self.token(), Token::Semicolon | Token::CloseParen) {
            *last = self.definition(self.token().starts_type())?;
        }
        self.specification(start, &names, last, is_top, Some(iota))?;
        last.is_used = true;
        Ok(())
    }

    fn declared_names(&mut self, is_top: bool) -> Result<Vec<Draft>> {
        let mark = self.tree.start();
        while self.tree.pending(mark).is_empty() || self.eat(Token::Comma) {
            let name = self.name(BLANK)?;
            if self.tree.bytes(name) != b"_" {
                self.declare(name, if is_top { PACKAGE_VARIABLE } else { LOCAL_VARIABLE });
            }
        }
        Ok(self.take(mark))
    }

    fn definition(&mut self, has_type: bool) -> Result<Definition> {
        let declared_type = if has_type { self.parse_type().map(|_| self.tree.pop())? } else { None };
        let mark = self.tree.start();
        if self.eat(Token::Assign) {
            self.expressions()?;
        }
        Ok(Definition { declared_type, values: self.take(mark), is_used: false })
    }

    /// Builds the nodes of one specification. `iota` is given for constants.
    fn specification(
        &mut self,
        mut start: Start,
        names: &[Draft],
        Definition { declared_type, values, is_used }: &Definition,
        is_top: bool,
        iota: Option<u32>,
    ) -> Result<()> {
        let splits = is_top && (values.is_empty() || values.len() == names.len());
        for (place, names) in names.chunks(if splits { 1 } else { names.len() }).enumerate() {
            let values = if splits { values.get(place..=place).unwrap_or_default() } else { values };
            if let Some(declared_type) = *declared_type {
                self.shared_under(DECLARED_TYPE, &[declared_type], place + usize::from(*is_used))?;
            } else if let [value] = *values
                && is_top
                && matches!(self.tree.kind(value), INTEGER | FLOAT | IMAGINARY | RUNE | STRING)
            {
                let fact = self.tree.leaf(INFERRED_TYPE, self.tree.span(value));
                self.tree.set_bits(fact, self.tree.kind(value).0.into());
            }
            if !values.is_empty() {
                let kind = if iota.is_some() { CONSTANT_VALUES } else { INITIAL_VALUES };
                let node = self.shared_under(kind, values, usize::from(*is_used))?;
                match iota {
                    Some(iota) if self.mentions_iota(node) => self.tree.set_bits(node, iota + 1),
                    Some(_) => {}
                    None => self.tree.mark(node, Marks::INTERNAL),
                }
            }
            names.iter().for_each(|&name| self.tree.push(name));
            let kinds =
                if is_top { [VARIABLE_DECLARATION, CONSTANT_DECLARATION] } else { [LOCAL_VARIABLES, LOCAL_CONSTANTS] };
            let declaration = self.finish(start, kinds[usize::from(iota.is_some())]);
            if is_top {
                self.name_values(declaration, names);
            }
            start.mark = self.tree.start();
        }
        Ok(())
    }

    fn shared_under(&mut self, kind: Kind, nodes: &[Draft], place: usize) -> Result {
        let start = Start { mark: self.tree.start(), at: self.tree.span(nodes[0]).start };
        nodes.iter().try_for_each(|&node| self.share(node, place).map(drop))?;
        Ok(self.finish(start, kind))
    }

    /// Names that share one call are one declaration, named `a, b`.
    fn name_values(&mut self, declaration: Draft, names: &[Draft]) {
        if let [name] = *names {
            return self.name_declaration(declaration, self.tree.text(name));
        }
        let spellings: Vec<&[u8]> = names.iter().map(|&name| self.tree.bytes(name)).collect();
        let (is_public, joined) = (spellings.iter().any(|name| is_exported(name)), spellings.join(&b", "[..]));
        let joined = self.tree.texts.intern(&joined);
        self.tree.set_text(declaration, joined);
        if is_public {
            self.tree.mark(declaration, Marks::PUBLIC);
        }
    }

    fn mentions_iota(&self, values: Draft) -> bool {
        let mut parts = vec![values];
        while let Some(part) = parts.pop() {
            if self.tree.bytes(part) == b"iota" && self.tree.kind(part) != STRING {
                return true;
            }
            parts.extend(self.tree.children(part));
        }
        false
    }
}
