//! Exports that are made by running code: CommonJS, and members assigned to what is exported.
//!
//! Only code outside functions counts, since inside one `exports` may be any object.

use canontra_ir::{Builder, Draft, Kind, Marks, Text};

use crate::bits;
use crate::kinds::*;
use crate::symbols::{Declarations, Export, WHOLE_MODULE, bound_name, core_value, layers, yield_to_symbols};

/// Adds the exports that `code` and the values of `declarations` make.
pub fn find_exports(builder: &mut Builder, code: &[Draft], declarations: &[Draft], exports: &mut Vec<Export>) {
    let mut statements: Vec<Draft> = code.iter().rev().copied().collect();
    while let Some(statement) = statements.pop() {
        match builder.kind(statement) {
            ASSIGN => exports.extend(assigned_export(builder, statement)),
            CALL => _ = called_exports(builder, statement, exports),
            IF | CONDITIONAL | CASE | BLOCK | TRY | CATCH | FINALLY | SEQUENCE | AND | OR => {
                let first = statements.len();
                statements.extend(builder.children(statement));
                statements[first..].reverse();
            }
            _ => {}
        }
    }
    // In `var app = module.exports = …` the variable is the export.
    for &variable in declarations {
        if let Some(value) = builder.first_child(variable)
            && let Some(export) = assigned_export(builder, value)
            && let Some(own_name) = bound_name(builder, variable)
        {
            exports.push(Export { value: own_name, ..export });
        }
    }
}

/// The first assignment of a chain whose target is an export.
fn assigned_export(builder: &mut Builder, chain: Draft) -> Option<Export> {
    let (site, name, value) = layers(builder, chain).find_map(|site| {
        let (target, value) = member_assignment(builder, site)?;
        let name = match exported_path(&path(builder, target)?)? {
            [] => WHOLE_MODULE.into(),
            [name] => name.to_vec(),
            names if is_function(builder, value) => names.join(&b'.'),
            _ => return None,
        };
        Some((site, name, value))
    })?;
    Some(Export { site, name: builder.texts.intern(&name), value })
}

/// `Object.defineProperty(exports, …)` and `Object.assign(exports, …)`.
fn called_exports(builder: &mut Builder, call: Draft, exports: &mut Vec<Export>) -> Option<()> {
    let parts: Vec<Draft> = builder.children(call).collect();
    let [callee, object, ref arguments @ ..] = parts[..] else { return None };
    exported_path(&path(builder, object)?).filter(|path| path.is_empty())?;
    match (&path(builder, callee)?[..], arguments) {
        ([b"Object", b"assign"], _) => arguments.iter().for_each(|&it| object_exports(builder, it, b"", exports)),
        ([b"Object", b"defineProperty"], &[key, descriptor])
            if builder.kind(key) == STRING && builder.bytes(key) != b"__esModule" =>
        {
            let is_value = |&it: &Draft| builder.kind(it) == PROPERTY && builder.bytes(it) == b"value";
            let value = builder.children(descriptor).find(is_value);
            match value {
                Some(site) => exports.push(Export { site, name: builder.text(key), value: builder.first_child(site)? }),
                None => {
                    builder.set_kind(key, EXPORT);
                    builder.mark(key, Marks::PUBLIC);
                }
            }
        }
        _ => {}
    }
    Some(())
}

/// Where the whole module is an object literal, replaces that export with one for each property.
pub fn expand_objects(builder: &mut Builder, exports: Vec<Export>, declarations: &Declarations) -> Vec<Export> {
    let mut expanded = Vec::with_capacity(exports.len());
    for export in exports {
        if builder.texts.get(export.name) != WHOLE_MODULE.as_bytes() {
            expanded.push(export);
        } else if let Some(object) = object_literal(builder, export.value) {
            if builder.kind(export.site) == EXPORT {
                yield_to_symbols(builder, export.site);
            }
            object_exports(builder, object, b"", &mut expanded);
        } else {
            expanded.push(export);
            if let [variable] = *declarations.of(builder, core_value(builder, export.value))
                && builder.kind(variable) == VARIABLE
                && let Some(value) = builder.first_child(variable)
            {
                object_exports(builder, core_value(builder, value), b"", &mut expanded);
            }
        }
    }
    expanded
}

/// The members that `code` assigns to public declarations: `A.prototype.m = …`, `A.prototype = { … }`,
/// `A.f = function …`, and any `A.x = …` where `A` is the whole module.
pub fn find_members(builder: &mut Builder, code: &[Draft], declarations: &Declarations) -> Vec<Export> {
    let mut members = Vec::new();
    for &site in code {
        let Some((name, value)) = assigned_member(builder, site, declarations) else { continue };
        match object_literal(builder, value) {
            Some(object) if name.ends_with(b".prototype") => {
                object_exports(builder, object, &[&name[..], b"."].concat(), &mut members);
            }
            _ => members.push(Export { site, name: builder.texts.intern(&name), value }),
        }
    }
    members
}

fn assigned_member(builder: &Builder, site: Draft, declarations: &Declarations) -> Option<(Vec<u8>, Draft)> {
    let (target, value) = member_assignment(builder, site)?;
    let root = std::iter::successors(Some(target), |&node| builder.first_child(node)).last()?;
    let owner = declarations.of(builder, root).iter().find(|&&it| builder.marks(it).contains(Marks::PUBLIC))?;
    let mut path = path(builder, target)?;
    path[0] = builder.bytes(*owner);
    let is_module = path[0] == WHOLE_MODULE.as_bytes();
    let name = match path[1..] {
        [b"prototype"] | [b"prototype", _] => path.join(&b'.'),
        [name] if is_module => name.to_vec(),
        [_] if is_function(builder, value) => path.join(&b'.'),
        _ => return None,
    };
    Some((name, value))
}

/// Adds an export for each property of an object literal, with `prefix` before its name.
fn object_exports(builder: &mut Builder, object: Draft, prefix: &[u8], exports: &mut Vec<Export>) {
    if builder.kind(object) != OBJECT {
        return;
    }
    for site in builder.children(object).collect::<Vec<_>>() {
        let name = [prefix, builder.bytes(site)].concat();
        let name = builder.texts.intern(&name);
        match (builder.kind(site), builder.children(site).last()) {
            (PROPERTY, Some(value)) => exports.push(Export { site, name, value }),
            (OBJECT_METHOD, _) => make_public(builder, site, FUNCTION, name),
            (SPREAD, _) => {
                let name = builder.texts.intern(&[prefix, b"*"].concat());
                make_public(builder, site, EXPORT_ALL, name);
            }
            _ => {}
        }
    }
}

fn make_public(builder: &mut Builder, node: Draft, kind: Kind, name: Text) {
    builder.set_kind(node, kind);
    builder.set_text(node, name);
    builder.mark(node, Marks::PUBLIC);
}

/// The object literal that a value is, frozen or not.
fn object_literal(builder: &Builder, value: Draft) -> Option<Draft> {
    let mut core = core_value(builder, value);
    if builder.kind(core) == CALL && matches!(path(builder, builder.first_child(core)?)?[..], [b"Object", b"freeze"]) {
        core = builder.children(core).nth(1)?;
    }
    (builder.kind(core) == OBJECT).then_some(core)
}

fn is_function(builder: &Builder, value: Draft) -> bool {
    matches!(builder.kind(core_value(builder, value)), ARROW | FUNCTION_EXPRESSION | NAMED_FUNCTION | CLASS_EXPRESSION)
}

/// The target and value of `a.b = c`.
fn member_assignment(builder: &Builder, node: Draft) -> Option<(Draft, Draft)> {
    let is_one = builder.kind(node) == ASSIGN && builder.bits(node) & bits::TARGET_FIRST != 0;
    let target = builder.first_child(node).filter(|_| is_one)?;
    Some((target, builder.next_sibling(target)?))
}

/// The names in `a.b["c"]`.
fn path(builder: &Builder, mut node: Draft) -> Option<Vec<&[u8]>> {
    let mut names = Vec::new();
    while builder.kind(node) != NAME {
        let name = match builder.kind(node) {
            MEMBER => node,
            INDEX => builder.children(node).nth(1).filter(|&key| builder.kind(key) == STRING)?,
            _ => return None,
        };
        names.push(builder.bytes(name));
        node = builder.first_child(node)?;
    }
    names.push(builder.bytes(node));
    names.reverse();
    Some(names)
}

/// What follows `exports` or `module.exports` in a path.
fn exported_path<'p, 'n>(path: &'p [&'n [u8]]) -> Option<&'p [&'n [u8]]> {
    match path {
        [b"exports", rest @ ..] | [b"module", b"exports", rest @ ..] => Some(rest),
        _ => None,
    }
}
