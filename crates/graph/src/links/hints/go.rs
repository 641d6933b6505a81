//! Go's hints.

use canontra_identity::SymbolId;
use canontra_ir::{Link, Node, Tree};
use canontra_lang_go::kinds::*;

use super::HintKind::{Alias, Anything, Constrained, Suspect};
use super::{Loading, Rules, outside_bodies, outward};
use crate::links::{Extraction, Path};

pub(super) static RULES: Rules = Rules {
    is_compiled: true,
    triggers: &[
        ("os/exec", "", Anything),
        ("plugin", "", Anything),
        ("go/build", "", Anything),
        ("golang.org/x/tools/go/packages", "", Anything),
        ("github.com/rogpeppe/go-internal/testscript", "", Anything),
        ("os", "StartProcess", Anything),
        ("go/parser", "ParseDir", Anything),
    ],
    listers: "Glob ReadDir Readdir Walk WalkDir",
    visit: |file| file.each_node(visit),
    loading,
    left_out: |file| file.tree.children(Node::ROOT).filter(|&node| is_plain_import(file.tree, node)).collect(),
};

/// Standard packages that register nothing. No two have the same name, so a name that is imported says which it is.
const PLAIN_PACKAGES: &str = "bufio bytes cmp context encoding/json errors fmt io log maps math os path/filepath \
    reflect regexp slices sort strconv strings sync time unicode unicode/utf8";

fn is_plain_import(tree: &Tree, node: Node) -> bool {
    tree.kind(node) == IMPORT
        && tree.end(node) == node.next()
        && PLAIN_PACKAGES.split(' ').any(|path| path.as_bytes() == tree.bytes(node))
}

#[inline]
fn visit(file: &mut Extraction, node: Node) {
    let tree = file.tree;
    match tree.kind(node) {
        FILE => {
            unused_imports(file);
            unused_variables(file);
        }
        STRING => file.string(node, file.tree.bytes(node)),
        TYPE_DECLARATION if file.tree.bits(node) & 1 == 1 => file.hint(node, Alias, b""),
        INITIAL_VALUES if tree.kind(tree.parent(node)) == VARIABLE_DECLARATION => inferred_types(file, node),
        BUILD_CONSTRAINT => file.hint(node, Constrained, b""),
        // The other end of the link is named only in the directive.
        DIRECTIVE if file.tree.bytes(node).starts_with(b"//go:linkname") => file.hint(node, Anything, b""),
        _ => {}
    }
}

/// The type of a composite literal is part of the signature of the variable that it initializes.
fn inferred_types(file: &mut Extraction, values: Node) {
    let tree = file.tree;
    for value in tree.children(values) {
        let literal = if tree.kind(value) == UNARY { value.next() } else { value };
        if tree.kind(literal) == COMPOSITE {
            let parts = (value.0..tree.end(literal.next()).0).map(Node);
            let words: Vec<&[u8]> = parts.flat_map(|it| [tree.kind_name(it).as_bytes(), tree.bytes(it)]).collect();
            file.hint(values, Suspect, &[tree.bytes(tree.parent(values)), &words.join(&b' ')].concat());
        }
    }
}

/// The compiler refuses an import that nothing uses. A package's name is nearly always near the end of its path.
fn unused_imports(file: &mut Extraction) {
    let links = &file.links;
    let qualifier = |path: &Path| match *path {
        Path::Member(prefix, _) if let Path::Name(_, name) = links.paths[prefix as usize] => Some(name),
        _ => None,
    };
    let mut qualifiers: Vec<_> = links.paths.iter().filter_map(qualifier).collect();
    qualifiers.sort_unstable();
    qualifiers.dedup();
    let is_unused = |import: &&crate::links::Import| {
        let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
        let is_its_name = |name: &str| {
            let parts = || links.word(import.module).rsplit('/');
            // `v2` may be the package's name, or its module's version.
            let last = parts().take(1).chain(parts().find(|part| !is_version(part)));
            last.flat_map(|part| part.split(['.', '-'])).any(|word| word == name)
        };
        match import.name {
            None => !qualifiers.iter().any(|&name| is_its_name(links.word(name))),
            Some(_) => !matches!(links.word(import.alias), "" | "_") && !qualifiers.contains(&import.alias),
        }
    };
    let unused: Vec<String> = links.imports.iter().filter(is_unused).map(|it| links.word(it.module).into()).collect();
    unused.iter().for_each(|module| file.hint(Node::ROOT, Suspect, module.as_bytes()));
}

/// It refuses a local variable that nothing reads, too.
fn unused_variables(file: &mut Extraction) {
    let (tree, bindings) = (file.tree, file.bindings);
    let mut is_read = vec![false; bindings.all().len()];
    for id in tree.nodes_where(|kind, _| matches!(kind, NAME | KEY_NAME)).filter_map(|name| bindings.of(name)) {
        is_read[id.index()] = true;
    }
    for (binding, is_read) in bindings.all().iter().zip(is_read) {
        if !is_read && tree.kind(binding.declaration) == LOCAL_VARIABLE {
            file.hint(binding.declaration, Suspect, b"unused");
        }
    }
}

fn loading(file: &mut Extraction, id: SymbolId) -> Loading {
    let (tree, node) = (file.tree, file.outline.symbol(id).node);
    let is_called_from_outside = |directive: Node| {
        tree.kind(directive) == DIRECTIVE
            && [&b"//export"[..], b"//go:linkname"].iter().any(|name| tree.bytes(directive).starts_with(name))
    };
    let can_panic = |part: Node| {
        let is_computed = || outward(tree, part).any(|outer| tree.kind(outer) == INITIAL_VALUES);
        match tree.kind(part) {
            INDEX | SLICE | TYPE_ASSERTION => is_computed(),
            BINARY => DIVISIONS.contains(&tree.bits(part)) && is_computed(),
            UNARY => tree.bits(part) == RECEIVE,
            STAR => matches!(tree.kind(tree.parent(part)), INITIAL_VALUES | BINARY),
            _ => tree.role(part).link == Link::Call,
        }
    };
    // `var _ I = (*T)(nil)` only asks the compiler whether a type fits.
    let assertion = [CALL, STAR, NAME, NAME, BLANK];
    let values = tree.children(node).find(|&part| tree.kind(part) == INITIAL_VALUES);
    let rest = values.into_iter().flat_map(|values| values.next().0..tree.end(node).0).map(Node);
    if rest.map(|part| tree.kind(part)).eq(assertion) && tree.bytes(Node(tree.end(node).0 - 2)) == b"nil" {
        return Loading::OwnCode;
    }
    let runs = match tree.kind(node) {
        FUNCTION_DECLARATION => {
            matches!(tree.bytes(node), b"init" | b"TestMain") || tree.children(node).any(is_called_from_outside)
        }
        VARIABLE_DECLARATION => outside_bodies(tree, node).any(can_panic),
        _ => false,
    };
    match runs {
        true => Loading::Whole,
        false if tree.kind(node) == VARIABLE_DECLARATION && tree.bytes(node) == b"_" => Loading::OwnCode,
        false => Loading::Inert,
    }
}
