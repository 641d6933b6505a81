//! What a file or namespace declares, and which of that is public.
//!
//! This works on lowered statements, since an export may come before or after what it names. A declaration
//! that is exported takes the name that clients know it by, and then stands for the export. So the API is the
//! same for `export function f`, and for `function g` with `export { g as f }`.

use std::collections::HashMap;
use std::iter::successors;

use canontra_ir::{Builder, Draft, Kind, Mark, Marks, Span, Text};

use crate::kinds::*;
use crate::{bits, commonjs};

/// The name of an export that is the module itself: `module.exports = f` and `export = f`.
pub const WHOLE_MODULE: &str = "module.exports";

/// What makes a declaration public.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exports {
    /// `export`.
    Keyword,
    /// `export`, or an assignment to `exports`.
    KeywordAndCommonJs,
    /// Being there, as in a declaration file, unless a statement of its own says what is exported.
    All,
}

/// A place that exports a value under a name.
#[derive(Clone, Copy)]
pub struct Export {
    pub site: Draft,
    pub name: Text,
    pub value: Draft,
}

/// The declarations of each name in a file or namespace. Overloads and merged declarations share one.
pub struct Declarations(HashMap<Text, Vec<Draft>>);

/// Settles the symbols among the statements pending since `start`.
pub fn declare(builder: &mut Builder, start: Mark, rule: Exports) {
    let mut declarations = Vec::new();
    let mut exports = Vec::new();
    let mut code = Vec::new();
    for statement in flattened(builder, start) {
        match builder.kind(statement) {
            DECLARATOR => declare_variables(builder, statement, &mut declarations),
            FUNCTION | FUNCTION_SIGNATURE => {
                builder.mark(statement, Marks::MOVABLE);
                declarations.push(statement);
            }
            CLASS | TYPE_ALIAS | INTERFACE | ENUM | NAMESPACE | PRIVATE_NAMESPACE | IMPORT_ALIAS => {
                declarations.push(statement);
            }
            EXPORT => {
                let value = builder.first_child(statement);
                exports.extend(value.map(|value| Export { site: statement, name: builder.text(statement), value }));
            }
            _ => code.push(statement),
        }
    }
    let is_export = |&statement: &Draft| matches!(builder.kind(statement), EXPORT_LIST | EXPORT | EXPORT_ALL);
    match rule {
        Exports::Keyword => {}
        Exports::All if builder.pending(start).iter().any(is_export) => {}
        Exports::KeywordAndCommonJs => commonjs::find_exports(builder, &code, &declarations, &mut exports),
        Exports::All => declarations.iter().for_each(|&node| publish(builder, node)),
    }
    if exports.is_empty() && !code.iter().any(|&statement| builder.kind(statement) == ASSIGN) {
        return;
    }
    let declarations = Declarations::new(builder, &declarations);
    let exports = commonjs::expand_objects(builder, exports, &declarations);
    settle(builder, exports, &declarations);
    let members = commonjs::find_members(builder, &code, &declarations);
    settle(builder, members, &declarations);
}

/// The statements, with each list of declarators or exports replaced by its items.
fn flattened(builder: &Builder, start: Mark) -> Vec<Draft> {
    let mut statements = Vec::with_capacity(builder.pending(start).len());
    for &statement in builder.pending(start) {
        match builder.kind(statement) {
            DECLARATORS | EXPORT_LIST => statements.extend(builder.children(statement)),
            _ => statements.push(statement),
        }
    }
    statements
}

fn declare_variables(builder: &mut Builder, declarator: Draft, declarations: &mut Vec<Draft>) {
    if let Some(name) = bound_name(builder, declarator) {
        let value = builder.first_child(declarator).filter(|&first| first != name);
        let kind = value.map_or(VARIABLE, |value| expose_signature(builder, value));
        builder.set_kind(declarator, kind);
        builder.set_text(declarator, builder.text(name));
        declarations.push(declarator);
        return;
    }
    // Destructuring runs code, so the value stays with the module's own, and each name alone is a symbol.
    let public = builder.marks(declarator).contains(Marks::PUBLIC);
    builder.unmark(declarator, Marks::PUBLIC);
    let mut parts: Vec<Draft> = builder.children(declarator).skip(1).collect();
    while let Some(part) = parts.pop() {
        match builder.kind(part) {
            OBJECT_PATTERN | ARRAY_PATTERN | PATTERN_PROPERTY | REST_PATTERN | DEFAULTED => {
                parts.extend(builder.children(part));
            }
            kind @ (BIND_LET | BIND_VAR) => {
                let name = builder.leaf(kind, builder.span(part));
                builder.pop();
                builder.set_text(name, builder.text(part));
                builder.set_children(part, &[name]);
                builder.set_kind(part, VARIABLE);
                builder.set_bits(part, builder.bits(declarator));
                if public {
                    publish(builder, part);
                }
                declarations.push(part);
            }
            _ => {}
        }
    }
}

/// Lets a declaration stand for each export that names one, and makes symbols of the other exports.
fn settle(builder: &mut Builder, mut exports: Vec<Export>, declarations: &Declarations) {
    // Of several names, a declaration takes its own.
    exports.sort_by_key(|export| builder.text(export.value) != export.name);
    for Export { site, name, value } in exports {
        let core = core_value(builder, value);
        let claimed = declarations.claim(builder, core, name) && core == value;
        // `export type { A }` withholds the value of a class, which the declaration cannot say.
        let narrowed = builder.bits(site) & bits::TYPE_ONLY != 0
            && declarations.of(builder, core).iter().any(|&it| !matches!(builder.kind(it), TYPE_ALIAS | INTERFACE));
        match builder.kind(site) {
            EXPORT if claimed && !narrowed => yield_to_symbols(builder, site),
            EXPORT if matches!(builder.kind(value), ANY_NAME | IMPORT | IMPORT_REQUIRE) => {}
            // The name is no longer a use of the value, only a record of where it is exported.
            _ if claimed && builder.kind(value) == NAME => builder.set_kind(value, ANY_NAME),
            _ if claimed => {}
            kind => {
                let symbol = if is_alias(builder, value) { EXPORT } else { expose_signature(builder, value) };
                if kind == ASSIGN {
                    builder.first_child(site).into_iter().for_each(|target| builder.mark(target, Marks::INTERNAL));
                    builder.set_bits(site, 0);
                }
                builder.set_kind(site, symbol);
                builder.set_text(site, name);
                builder.mark(site, Marks::PUBLIC);
            }
        }
    }
}

/// Takes an `export` out of the API, where symbols now stand for it.
pub fn yield_to_symbols(builder: &mut Builder, export: Draft) {
    builder.set_kind(export, EXPORT_OF_SYMBOL);
    builder.unmark(export, Marks::PUBLIC);
}

/// Whether a value is only a path to something defined elsewhere: `a`, `a.b` or `require("a").b`.
fn is_alias(builder: &Builder, mut value: Draft) -> bool {
    while builder.kind(value) == MEMBER
        && let Some(object) = builder.first_child(value)
    {
        value = object;
    }
    builder.kind(value) == NAME && builder.bytes(value) != b"undefined"
        || builder.kind(value) == CALL && builder.children(value).any(|child| builder.kind(child) == MODULE_NAME)
}

/// Leaves in the API what a value shows of its type: a function's signature, a class or a cast. Returns the
/// kind of the symbol that it defines.
fn expose_signature(builder: &mut Builder, value: Draft) -> Kind {
    let core = core_value(builder, value);
    match builder.kind(core) {
        ARROW | FUNCTION_EXPRESSION | NAMED_FUNCTION => FUNCTION_VARIABLE,
        CLASS_EXPRESSION => {
            for member in builder.children(core).collect::<Vec<_>>() {
                match builder.kind(member) {
                    ANONYMOUS_METHOD => builder.set_kind(member, METHOD),
                    ANONYMOUS_SIGNATURE => builder.set_kind(member, METHOD_SIGNATURE),
                    _ => {}
                }
            }
            CLASS_VARIABLE
        }
        _ => {
            let hidden = layers(builder, value).find(|&it| !matches!(builder.kind(it), AS | TYPE_ASSERTION | ASSIGN));
            builder.mark(hidden.unwrap_or(core), Marks::INTERNAL);
            VARIABLE
        }
    }
}

/// A value, then each cast or assignment's operand that it passes on.
pub fn layers(builder: &Builder, value: Draft) -> impl Iterator<Item = Draft> {
    successors(Some(value), |&node| match builder.kind(node) {
        ASSIGN if builder.bits(node) & bits::TARGET_FIRST != 0 => builder.children(node).nth(1),
        ASSIGN | AS | SATISFIES | TYPE_ASSERTION | NON_NULL => builder.first_child(node),
        _ => None,
    })
}

/// What a value is, under its casts and chained assignments.
pub fn core_value(builder: &Builder, value: Draft) -> Draft {
    layers(builder, value).last().unwrap_or(value)
}

impl Declarations {
    fn new(builder: &Builder, nodes: &[Draft]) -> Declarations {
        let mut by_name: HashMap<Text, Vec<Draft>> = HashMap::with_capacity(nodes.len());
        for &node in nodes {
            if let Some(name) = bound_name(builder, node) {
                by_name.entry(builder.text(name)).or_default().push(node);
            }
        }
        Declarations(by_name)
    }

    /// The declarations that a node names, if it is a name.
    pub fn of(&self, builder: &Builder, node: Draft) -> &[Draft] {
        let is_name = KINDS[usize::from(builder.kind(node).0)].role.name.is_some();
        self.0.get(&builder.text(node)).filter(|_| is_name).map_or(&[], Vec::as_slice)
    }

    /// Makes the declarations that `value` names public as `name`, unless they are so under another.
    fn claim(&self, builder: &mut Builder, value: Draft, name: Text) -> bool {
        let nodes = self.of(builder, value);
        if let Some(&public) = nodes.iter().find(|&&node| builder.marks(node).contains(Marks::PUBLIC)) {
            return builder.text(public) == name;
        }
        nodes.iter().for_each(|&node| publish_as(builder, node, name));
        !nodes.is_empty()
    }
}

/// The child that binds a declaration's name.
pub fn bound_name(builder: &Builder, declaration: Draft) -> Option<Draft> {
    // It follows a variable's value, and is first in any other declaration.
    builder.children(declaration).take(2).find(|&child| {
        matches!(builder.kind(child), BIND_LET | BIND_VAR | BIND_BARE_VAR | BIND_VALUE | BIND_TYPE | BIND_ITEM)
    })
}

/// Makes a declaration public. Its text names it in the API, so the name that it binds does not show.
pub fn publish(builder: &mut Builder, declaration: Draft) {
    builder.mark(declaration, Marks::PUBLIC);
    if let Some(name) = bound_name(builder, declaration) {
        builder.mark(name, Marks::INTERNAL);
    }
    if builder.kind(declaration) == PRIVATE_NAMESPACE {
        builder.set_kind(declaration, NAMESPACE);
    }
}

/// Makes a declaration public under a name that may not be its own.
pub fn publish_as(builder: &mut Builder, declaration: Draft, name: Text) {
    publish(builder, declaration);
    builder.set_text(declaration, name);
}

/// Applies the `export` that stands before a declaration.
pub fn export_declaration(builder: &mut Builder, declaration: Draft) {
    if builder.kind(declaration) == DECLARATORS {
        builder.children(declaration).collect::<Vec<_>>().into_iter().for_each(|it| export_declaration(builder, it));
        return;
    }
    publish(builder, declaration);
    let start = builder.start();
    keyword(builder, bits::EXPORT);
    adopt(builder, declaration, start);
}

/// Adds a keyword that is in the tree but not in the API.
pub fn keyword(builder: &mut Builder, bits: u32) {
    let keyword = builder.leaf(KEYWORD, Span::default());
    builder.set_bits(keyword, bits);
    builder.mark(keyword, Marks::INTERNAL);
}

/// Makes the nodes pending since `start` the last children of `parent`.
pub fn adopt(builder: &mut Builder, parent: Draft, start: Mark) {
    let children: Vec<Draft> = builder.children(parent).chain(builder.pending(start).iter().copied()).collect();
    builder.discard(start);
    builder.set_children(parent, &children);
}
