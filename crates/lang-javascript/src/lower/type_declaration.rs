//! TypeScript's declarations: aliases, interfaces, enums and namespaces.

use std::mem::replace;

use canontra_ir::{Draft, Kind, Marks};
use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::Lower;
use crate::bits::{self, when};
use crate::kinds::*;
use crate::symbols::{self, Exports};

impl<'a> Lower<'a, '_> {
    pub(super) fn type_alias(&mut self, alias: &'a TSTypeAliasDeclaration<'a>, span: Span) -> Draft {
        let start = self.start();
        let name = self.bind_outside(BIND_TYPE, &alias.id);
        self.type_parameters(alias.type_parameters.as_deref());
        self.ty(&alias.type_annotation);
        self.wrap_named(start, TYPE_ALIAS, name, when(alias.declare, bits::DECLARE), span)
    }

    pub(super) fn interface(&mut self, interface: &'a TSInterfaceDeclaration<'a>, span: Span) -> Draft {
        let start = self.start();
        let name = self.bind_outside(BIND_TYPE, &interface.id);
        self.type_parameters(interface.type_parameters.as_deref());
        for base in &interface.extends {
            let arguments = base.type_arguments.as_deref();
            self.node(EXTENDS, base.span, |this| this.type_reference(&base.type_name, arguments, base.span));
        }
        self.type_members(&interface.body.body, METHOD_SIGNATURE);
        self.wrap_named(start, INTERFACE, name, when(interface.declare, bits::DECLARE), span)
    }

    /// The members of an interface or type literal, whose methods are of the kind `method`.
    pub(super) fn type_members(&mut self, members: &'a [TSSignature<'a>], method: Kind) {
        for member in members {
            let start = self.start();
            match member {
                TSSignature::TSIndexSignature(it) => self.index_signature(it),
                TSSignature::TSMethodSignature(it) => self.method_signature(it, method),
                TSSignature::TSPropertySignature(it) => {
                    let key = self.key(&it.key, it.computed);
                    self.annotation(it.type_annotation.as_deref());
                    let bits = key.bits | when(it.optional, bits::OPTIONAL) | when(it.readonly, bits::READONLY);
                    self.wrap_named(start, PROPERTY_SIGNATURE, key.name, bits, it.span)
                }
                TSSignature::TSCallSignatureDeclaration(it) => {
                    let TSCallSignatureDeclaration { type_parameters, this_param, params, return_type, .. } = &**it;
                    self.signature(type_parameters.as_deref(), this_param.as_deref(), params, return_type.as_deref());
                    self.wrap_word(start, CALL_SIGNATURE, "()", it.span)
                }
                TSSignature::TSConstructSignatureDeclaration(it) => {
                    self.signature(it.type_parameters.as_deref(), None, &it.params, it.return_type.as_deref());
                    self.wrap_word(start, CONSTRUCT_SIGNATURE, "new()", it.span)
                }
            };
            self.mark_last(Marks::PUBLIC);
        }
    }

    fn method_signature(&mut self, method: &'a TSMethodSignature<'a>, kind: Kind) -> Draft {
        let TSMethodSignature { type_parameters, this_param, params, return_type, .. } = method;
        let start = self.start();
        let key = self.key(&method.key, method.computed);
        self.mark_outer(start);
        self.signature(type_parameters.as_deref(), this_param.as_deref(), params, return_type.as_deref());
        let accessor = match method.kind {
            TSMethodSignatureKind::Method => 0,
            TSMethodSignatureKind::Get => bits::GETTER,
            TSMethodSignatureKind::Set => bits::SETTER,
        };
        self.wrap_named(start, kind, key.name, key.bits | accessor | when(method.optional, bits::OPTIONAL), method.span)
    }

    pub(super) fn index_signature(&mut self, signature: &'a TSIndexSignature<'a>) -> Draft {
        let start = self.start();
        let key = &signature.parameter;
        self.node(PARAMETER, key.span, |this| {
            this.word(BIND_PARAMETER, key.name.as_str(), Span::new(key.span.start, key.type_annotation.span.start));
            this.annotation(Some(&key.type_annotation));
        });
        self.annotation(Some(&signature.type_annotation));
        let name = self.builder.texts.intern(b"[index]");
        let modifiers = when(signature.readonly, bits::READONLY) | when(signature.r#static, bits::STATIC);
        self.wrap_named(start, INDEX_SIGNATURE, name, modifiers, signature.span)
    }

    pub(super) fn enumeration(&mut self, enumeration: &'a TSEnumDeclaration<'a>, span: Span) -> Draft {
        let start = self.start();
        let name = self.bind_outside(BIND_ITEM, &enumeration.id);
        for member in &enumeration.body.members {
            self.enum_member(member);
        }
        let modifiers = when(enumeration.r#const, bits::CONST) | when(enumeration.declare, bits::DECLARE);
        self.wrap_named(start, ENUM, name, modifiers, span)
    }

    fn enum_member(&mut self, member: &'a TSEnumMember<'a>) {
        let start = self.start();
        let (name, computed) = match &member.id {
            TSEnumMemberName::Identifier(it) => (self.builder.texts.intern(it.name.as_bytes()), false),
            TSEnumMemberName::String(it) => (self.string_text(it), false),
            TSEnumMemberName::ComputedString(it) => (self.string_text(it), true),
            TSEnumMemberName::ComputedTemplateString(it) => {
                (it.quasis.first().map(|quasi| self.template_text(quasi)).unwrap_or_default(), true)
            }
        };
        // Another declaration of the enum sees this member too, in place of any local of its name.
        self.builder.pins.names.push(name);
        self.wrap_named(start, BIND_VALUE, name, 0, member.id.span());
        self.optional_expression(member.initializer.as_ref());
        self.wrap_named(start, ENUM_MEMBER, name, when(computed, bits::COMPUTED_KEY), member.span);
        self.mark_last(Marks::PUBLIC);
    }

    /// The namespace is private until something exports it.
    pub(super) fn namespace(&mut self, namespace: &'a TSNamespaceDeclaration<'a>, form: u32, span: Span) -> Draft {
        let start = self.start();
        let name = self.bind(BIND_ITEM, &namespace.id);
        let ambient = self.ambient || namespace.declare;
        let was_ambient = replace(&mut self.ambient, ambient);
        match &namespace.body {
            TSNamespaceDeclarationBody::TSModuleBlock(block) => self.module_block(block),
            TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => {
                self.node(NAMESPACE_BODY, inner.span, |this| {
                    let inner = this.namespace(inner, bits::DOTTED, inner.span);
                    symbols::publish(this.builder, inner);
                });
            }
        }
        self.ambient = was_ambient;
        let keyword = match namespace.kind {
            TSNamespaceDeclarationKind::Namespace => 0,
            TSNamespaceDeclarationKind::Module => bits::OTHER_FORM,
        };
        let modifiers = form | keyword | when(namespace.declare, bits::DECLARE);
        self.wrap_named(start, PRIVATE_NAMESPACE, self.builder.text(name), modifiers, span)
    }

    pub(super) fn ambient_module(&mut self, module: &'a TSExternalModuleDeclaration<'a>, span: Span) -> Draft {
        let node = self.augmentation(AMBIENT_MODULE, module.body.as_deref(), module.declare, span);
        let name = self.string_text(&module.id);
        self.builder.set_text(node, name);
        node
    }

    pub(super) fn global(&mut self, global: &'a TSGlobalDeclaration<'a>, span: Span) -> Draft {
        let node = self.augmentation(GLOBAL, Some(&global.body), global.declare, span);
        let name = self.builder.texts.intern(b"global");
        self.builder.set_text(node, name);
        node
    }

    /// Declarations that every other file sees, with no export.
    fn augmentation(&mut self, kind: Kind, block: Option<&'a TSModuleBlock<'a>>, declare: bool, span: Span) -> Draft {
        let start = self.start();
        let was_ambient = replace(&mut self.ambient, true);
        if let Some(block) = block {
            self.module_block(block);
        }
        self.ambient = was_ambient;
        let node = self.wrap_bits(start, kind, when(declare, bits::DECLARE), span);
        self.builder.mark(node, Marks::PUBLIC);
        node
    }

    fn module_block(&mut self, block: &'a TSModuleBlock<'a>) {
        let start = self.start();
        self.body(&block.directives, &block.body);
        symbols::declare(self.builder, start, if self.ambient { Exports::All } else { Exports::Keyword });

        self.wrap(start, NAMESPACE_BODY, block.span);
    }
}
