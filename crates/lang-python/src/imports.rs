//! Imports, and the re-exports that they make.

use canontra_ir::{Mark, Marks, Text};
use ruff_python_ast::{Alias, Stmt, StmtImport, StmtImportFrom};
use ruff_text_size::{Ranged, TextRange};

use crate::kinds::*;
use crate::lower::{FileKind, Lowerer, flag};
use crate::names::ScopeKind;
use crate::origins::Origin;

impl<'a> Lowerer<'a> {
    pub fn import(&mut self, import: &'a StmtImport) {
        let StmtImport { node_index: _, range, names, is_lazy } = import;
        for alias in names {
            let Alias { node_index: _, range: _, name: module, asname } = alias;
            // `import a.b` binds `a`, and `import a.b as c` binds `a.b`.
            let package = module.split('.').next().unwrap_or_default();
            let (value, bound, at) = match asname {
                Some(asname) => (module.as_str(), asname.as_str(), asname.range),
                None => (package, package, module.range),
            };
            let origin = Origin::Import { module: self.standard_module(value), name: Text::EMPTY };
            let start = self.tree.start();
            self.bind_to(origin, ITEM_NAME, bound, at);
            if asname.is_some() {
                self.imported(start, "", alias);
            }
            self.import_node(start, module, *is_lazy, *range);
            if self.is_reexport(bound, alias, false) {
                self.export(bound, &[value], alias.range);
            }
        }
    }

    pub fn import_from(&mut self, import: &'a StmtImportFrom) {
        let StmtImportFrom { node_index: _, range, module, names, level, is_lazy } = import;
        let absolute = module.as_ref().map_or("", |module| module.as_str());
        let relative = (*level > 0).then(|| ".".repeat(*level as usize) + absolute);
        let module = relative.as_deref().unwrap_or(absolute);
        if module == "__future__" && range.end() > self.future_imports_end {
            self.fail(*range, "a `__future__` import must come before every other statement");
        }

        let start = self.tree.start();
        let source = (*level == 0).then(|| self.standard_module(module));
        for alias in names {
            let Alias { node_index: _, range: _, name, asname } = alias;
            let alias_start = self.tree.start();
            if name.id == "*" {
                self.origins.record_star(module);
            } else {
                let bound = asname.as_ref().unwrap_or(name);
                let name = self.tree.texts.intern(name.as_bytes());
                let origin = source.map_or(Origin::Unknown, |module| Origin::Import { module, name });
                self.bind_to(origin, ITEM_NAME, bound, bound.range);
            }
            self.imported(alias_start, name, alias);
        }
        self.import_node(start, module, *is_lazy, *range);

        // What these modules hold serves the file's own annotations.
        let may_export = !matches!(module, "__future__" | "typing" | "typing_extensions" | "collections.abc");
        for alias in names {
            let bound = alias.asname.as_ref().unwrap_or(&alias.name);
            if self.is_reexport(bound, alias, may_export) {
                self.export(bound, &[module, &alias.name], alias.range);
            }
        }
    }

    fn imported(&mut self, start: Mark, name: &str, alias: &Alias) {
        self.sightings.note_import(name);
        let node = self.wrap_word(start, IMPORTED, name, alias.range);
        self.tree.set_bits(node, flag(alias.asname.is_some(), bits::ALIASED));
    }

    fn import_node(&mut self, start: Mark, module: &str, is_lazy: bool, range: TextRange) {
        module.split('.').for_each(|part| self.sightings.note_import(part));
        let node = self.wrap_word(start, IMPORT, module, range);
        self.tree.set_bits(node, flag(is_lazy, bits::LAZY));
    }

    /// A module's name, with `typing_extensions` read as the `typing` that it stands in for.
    fn standard_module(&mut self, module: &str) -> Text {
        self.tree.texts.intern(if module == "typing_extensions" { b"typing" } else { module.as_bytes() })
    }

    /// Whether an import makes a public name. `__all__`, `*` and `import a as a` say so outright.
    /// Otherwise it does if `by_default` and the statement runs when the module is imported.
    fn is_reexport(&self, bound: &str, alias: &Alias, by_default: bool) -> bool {
        if self.scope.kind != ScopeKind::Module || !self.exports.is_public(bound, false, alias.start()) {
            return false;
        }
        self.exports.lists(bound)
            || alias.asname.as_ref().is_some_and(|asname| asname.id == alias.name.id)
            || by_default && (bound == "*" || self.file_kind == FileKind::Program && self.exports.runs_on_import())
    }

    fn export(&mut self, name: &str, source: &[&str], range: TextRange) {
        let start = self.tree.start();
        for (index, part) in source.iter().enumerate() {
            self.string.push_str(if index > 0 { ":" } else { "" });
            self.string.push_str(part);
        }
        self.tree.word(EXPORT_SOURCE, &self.string, self.span(range));
        self.string.clear();
        self.declare(start, EXPORT, name, range);
    }

    /// Declares the names in `__all__` that the module does not bind itself: submodules, and what a
    /// star import or `__getattr__` supplies.
    pub fn undefined_exports(&mut self) {
        for (name, range) in std::mem::take(&mut self.exports.undeclared) {
            let node = self.word(EXPORT, name, range);
            self.tree.mark(node, Marks::PUBLIC);
        }
    }
}

/// The `__future__` imports at the top of a module, where alone they are allowed.
pub fn future_imports(body: &[Stmt]) -> impl Iterator<Item = &StmtImportFrom> {
    let docstring = usize::from(crate::docstring::docstring(body).is_some());
    body[docstring..]
        .iter()
        .map_while(Stmt::as_import_from_stmt)
        .take_while(|import| import.level == 0 && import.module.as_deref() == Some("__future__"))
}
