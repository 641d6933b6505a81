//! The file: its package clause, its imports, and the order of the rest.

use canontra_ir::{Draft, Marks};

use crate::kinds::*;
use crate::parser::{Parser, Result, Start};
use crate::token::Token;

impl Parser<'_> {
    pub fn file(&mut self) -> Result<()> {
        let start = Start { at: 0, ..self.start() };
        self.file_header();
        let clause = self.start();
        self.expect(Token::Package, "`package`")?;
        self.name(PACKAGE_NAME)?;
        let package = self.finish(clause, PACKAGE);
        self.tree.mark(package, Marks::PUBLIC);
        self.end_of_statement()?;
        while self.at(Token::Import) {
            self.imports(start)?;
            self.end_of_statement()?;
        }
        let declarations = self.tree.start();
        while !self.at(Token::End) {
            match self.token() {
                Token::Func => self.function_declaration()?,
                Token::Const | Token::Var | Token::Type => self.general_declaration(true)?,
                Token::Import => return self.fail(self.lexer.span.start, "imports come before all other declarations"),
                _ => return self.expected("a declaration"),
            }
            self.end_of_statement()?;
        }
        self.directives();

        // A line directive renames the file for whatever follows it.
        if self.has_line_directive {
            for declaration in self.tree.pending(declarations).to_vec() {
                self.tree.unmark(declaration, Marks::MOVABLE);
            }
        }
        if !self.declares_panic {
            self.panics.iter().for_each(|&call| self.tree.set_kind(call, PANIC));
        }
        self.settle_structs();
        self.finish(start, FILE);
        Ok(())
    }

    fn imports(&mut self, file: Start) -> Result<()> {
        let (keyword, mut cgo, mut count) = (self.lexer.span.start, None, 0);
        self.group(|parser, start, _| {
            count += 1;
            let own_start = parser.lexer.span.start;
            let import = parser.import(start)?;
            if parser.tree.bytes(import) == b"C" {
                // Preambles are joined in order, so these imports stay where they are.
                cgo = (!parser.cgo_preamble(own_start)).then_some(import);
            } else if parser.repeats_blank_import(file, import) {
                parser.tree.pop();
            } else {
                parser.tree.mark(import, Marks::MOVABLE);
            }
            Ok(())
        })?;
        if cgo.is_some() && count == 1 {
            self.cgo_preamble(keyword);
        }
        Ok(())
    }

    fn import(&mut self, start: Start) -> Result {
        let imported = self.start();
        if self.at(Token::Name) {
            self.name(PACKAGE_ITEM)?;
            self.finish(imported, IMPORTED);
        } else if self.eat(Token::Dot) {
            self.tree.word(IMPORTED, "*", self.span_from(imported));
        }
        if !self.at(Token::String) {
            return self.expected("an import path");
        }
        let path = self.literal()?;
        self.tree.pop();
        let import = self.finish(start, IMPORT);
        self.tree.set_text(import, self.tree.text(path));
        Ok(import)
    }

    /// gofmt drops a repeated import. Only a blank one compiles, so only that one is the same as none.
    fn repeats_blank_import(&self, file: Start, import: Draft) -> bool {
        let tree = &*self.tree;
        let is_blank = |node: Draft| {
            let only = tree.first_child(node).filter(|&child| tree.kind(child) == IMPORTED);
            only.and_then(|imported| tree.first_child(imported)).is_some_and(|alias| tree.bytes(alias) == b"_")
        };
        let is_twin = |&other: &Draft| other != import && tree.text(other) == tree.text(import) && is_blank(other);
        is_blank(import) && tree.pending(file.mark).iter().any(is_twin)
    }
}
