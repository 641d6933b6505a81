//! Imports and exports.

use canontra_ir::{Draft, Kind, Mark, Marks, Text};
use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::Lower;
use crate::bits::{self, when};
use crate::kinds::*;
use crate::symbols::{self, WHOLE_MODULE};

impl<'a> Lower<'a, '_> {
    pub(super) fn module_declaration(&mut self, declaration: &'a ModuleDeclaration<'a>) -> Draft {
        let start = self.start();
        match declaration {
            ModuleDeclaration::ImportDeclaration(import) => self.import(import),
            ModuleDeclaration::ExportDefaultDeclaration(export) => self.export_default(export),
            ModuleDeclaration::ExportFromDeclaration(export) => self.export_from(export),
            ModuleDeclaration::ExportAllDeclaration(export) => self.export_all(export),
            ModuleDeclaration::ExportDeclaration(export) => {
                let mut node = self.declaration(&export.declaration, export.span);
                // An import takes no part in the API, so one that is exported needs a node that does.
                if let Declaration::TSImportEqualsDeclaration(import) = &export.declaration
                    && self.builder.kind(node) == IMPORT_REQUIRE
                {
                    node = self.wrap_word(start, EXPORT, import.id.name.as_str(), export.span);
                }
                symbols::export_declaration(self.builder, node);
                node
            }
            ModuleDeclaration::ExportNamedDeclaration(export) => {
                for specifier in &export.specifiers {
                    let start = self.start();
                    self.word(ANY_NAME, specifier.local.name().as_str(), specifier.local.span());
                    self.finish_specifier(start, specifier, export.export_kind);
                }
                self.wrap_bits(start, EXPORT_LIST, type_only(export.export_kind), export.span)
            }
            ModuleDeclaration::TSExportAssignment(export) => {
                self.export_value(WHOLE_MODULE, &export.expression, export.span)
            }
            ModuleDeclaration::TSNamespaceExportDeclaration(export) => {
                let name = self.builder.texts.intern(export.id.name.as_bytes());
                self.finish_export(start, EXPORT_GLOBAL, name, 0, export.span)
            }
        }
    }

    fn import(&mut self, import: &'a ImportDeclaration<'a>) -> Draft {
        let start = self.start();
        for specifier in import.specifiers.iter().flatten() {
            let start = self.start();
            self.bind(BIND_ITEM, specifier.local());
            match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(it) => {
                    let name = self.export_name(&it.imported);
                    self.wrap_named(start, IMPORT_NAMED, name, type_only(it.import_kind), it.span)
                }
                ImportDeclarationSpecifier::ImportDefaultSpecifier(it) => {
                    self.wrap_word(start, IMPORT_DEFAULT, "default", it.span)
                }
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(it) => self.wrap(start, IMPORT_NAMESPACE, it.span),
            };
        }
        self.phase(import.phase, import.span);
        self.attributes(import.with_clause.as_deref());
        let empty_braces = import.specifiers.as_ref().is_some_and(|specifiers| specifiers.is_empty());
        let bits = type_only(import.import_kind) | when(empty_braces, bits::OTHER_FORM);
        let module = self.string_text(&import.source);
        self.wrap_named(start, IMPORT, module, bits, import.span)
    }

    pub(super) fn import_call(&mut self, import: &'a ImportExpression<'a>) -> Draft {
        self.seen.import_calls.push(import.span);
        self.node(IMPORT_CALL, import.span, |this| {
            this.expression(&import.source);
            this.last_names_module();
            this.optional_expression(import.options.as_ref());
            this.phase(import.phase, import.span);
        })
    }

    /// Makes the expression that was lowered last a dependency, if it is a literal.
    pub(super) fn last_names_module(&mut self) {
        if let Some(argument) = self.builder.last()
            && self.builder.kind(argument) == STRING
        {
            self.builder.set_kind(argument, MODULE_NAME);
        }
    }

    pub(super) fn import_equals(&mut self, import: &'a TSImportEqualsDeclaration<'a>, span: Span) -> Draft {
        let start = self.start();
        let bits = type_only(import.import_kind);
        let name = self.bind(BIND_ITEM, &import.id);
        match &import.module_reference {
            TSModuleReference::ExternalModuleReference(reference) => {
                self.wrap(start, IMPORT_NAMESPACE, import.id.span);
                let module = self.string_text(&reference.expression);
                return self.wrap_named(start, IMPORT_REQUIRE, module, bits, span);
            }
            TSModuleReference::IdentifierReference(it) => self.word(ANY_NAME, it.name.as_str(), it.span),
            TSModuleReference::QualifiedName(it) => self.qualified_name(it, ANY_NAME),
        };
        self.wrap_named(start, IMPORT_ALIAS, self.builder.text(name), bits, span)
    }

    fn phase(&mut self, phase: Option<ImportPhase>, import: Span) {
        if let Some(phase) = phase {
            self.word(IMPORT_PHASE, phase.as_str(), Span::empty(import.start));
        }
    }

    fn attributes(&mut self, clause: Option<&WithClause>) {
        let Some(clause) = clause else { return };
        let start = self.start();
        for attribute in &clause.with_entries {
            let start = self.start();
            let key = match &attribute.key {
                ImportAttributeKey::Identifier(key) => self.builder.texts.intern(key.name.as_bytes()),
                ImportAttributeKey::StringLiteral(key) => self.string_text(key),
            };
            self.string(STRING, &attribute.value);
            self.wrap_named(start, PROPERTY, key, 0, attribute.span);
        }
        let bits = match clause.keyword {
            WithClauseKeyword::With => 0,
            WithClauseKeyword::Assert => bits::OTHER_FORM,
        };
        self.wrap_bits(start, IMPORT_ATTRIBUTES, bits, clause.span);
    }

    fn export_default(&mut self, export: &'a ExportDefaultDeclaration<'a>) -> Draft {
        let node = match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(it) => self.function_declaration(it, export.span),
            ExportDefaultDeclarationKind::ClassDeclaration(it) => self.class(it, export.span),
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(it) => self.interface(it, export.span),
            value @ match_expression!(ExportDefaultDeclarationKind) => {
                return self.export_value("default", value.to_expression(), export.span);
            }
        };
        let name = self.builder.texts.intern(b"default");
        symbols::publish_as(self.builder, node, name);
        symbols::export_declaration(self.builder, node);
        node
    }

    fn export_value(&mut self, name: &str, value: &'a Expression<'a>, span: Span) -> Draft {
        let start = self.start();
        let node = self.expression(value);
        if self.builder.kind(node) == NAME {
            self.builder.set_kind(node, ANY_NAME);
        }
        let name = self.builder.texts.intern(name.as_bytes());
        self.finish_export(start, EXPORT, name, 0, span)
    }

    /// Each name has an import of its own, so that its entry in the API says where it comes from.
    fn export_from(&mut self, export: &'a ExportFromDeclaration<'a>) -> Draft {
        let start = self.start();
        let module = self.string_text(&export.source);
        for specifier in &export.specifiers {
            let start = self.start();
            let taken = self.export_name(&specifier.local);
            self.wrap_named(start, IMPORT_NAMED, taken, 0, specifier.span);
            self.wrap_named(start, IMPORT, module, 0, specifier.span);
            self.finish_specifier(start, specifier, export.export_kind);
        }
        if export.specifiers.is_empty() {
            self.wrap_named(start, IMPORT, module, 0, export.source.span);
        }
        self.attributes(export.with_clause.as_deref());
        self.wrap_bits(start, EXPORT_LIST, type_only(export.export_kind), export.span)
    }

    fn export_all(&mut self, export: &'a ExportAllDeclaration<'a>) -> Draft {
        let start = self.start();
        let module = self.string_text(&export.source);
        let (kind, name, taken) = match &export.exported {
            Some(name) => (EXPORT, self.export_name(name), Text::EMPTY),
            None => {
                // The API sorts by name, so each of these needs its own.
                let name = self.builder.texts.intern(format!("* from {}", export.source.value).as_bytes());
                (EXPORT_ALL, name, self.builder.texts.intern(b"*"))
            }
        };
        self.wrap_named(start, IMPORT_NAMESPACE, taken, 0, export.source.span);
        self.attributes(export.with_clause.as_deref());
        self.wrap_named(start, IMPORT, module, 0, export.span);
        self.finish_export(start, kind, name, type_only(export.export_kind), export.span)
    }

    fn finish_specifier(&mut self, start: Mark, specifier: &ExportSpecifier, list: ImportOrExportKind) {
        let name = self.export_name(&specifier.exported);
        self.finish_export(start, EXPORT, name, type_only(list) | type_only(specifier.export_kind), specifier.span);
    }

    fn finish_export(&mut self, start: Mark, kind: Kind, name: Text, bits: u32, span: Span) -> Draft {
        let node = self.wrap_named(start, kind, name, bits, span);
        self.builder.mark(node, Marks::PUBLIC);
        node
    }

    fn export_name(&mut self, name: &ModuleExportName) -> Text {
        match name {
            ModuleExportName::IdentifierName(it) => self.builder.texts.intern(it.name.as_bytes()),
            ModuleExportName::IdentifierReference(it) => self.builder.texts.intern(it.name.as_bytes()),
            ModuleExportName::StringLiteral(it) => self.string_text(it),
        }
    }
}

fn type_only(kind: ImportOrExportKind) -> u32 {
    match kind {
        ImportOrExportKind::Value => 0,
        ImportOrExportKind::Type => bits::TYPE_ONLY,
    }
}
