//! JavaScript's and TypeScript's hints.

mod dynamic;

use canontra_engine::Item;
use canontra_identity::SymbolId;
use canontra_ir::{Api, Flow, Link, Node, Tree};
use canontra_lang_javascript::kinds::*;
use foldhash::HashSet;

use super::HintKind::{self, Anything, OwnModule};
use super::{Loading, Rules, outside_bodies, outward};
use crate::links::{Extraction, FILE};

pub(super) static RULES: Rules = Rules {
    is_compiled: false,
    triggers: &[
        ("child_process", "", Anything),
        ("cluster", "", Anything),
        ("execa", "", Anything),
        ("cross-spawn", "", Anything),
        ("tinyexec", "", Anything),
        ("shelljs", "", Anything),
        ("zx", "", Anything),
        ("esbuild", "", Anything),
        ("webpack", "", Anything),
        ("rollup", "", Anything),
        ("vite", "build", Anything),
        ("vite", "createServer", Anything),
        ("child_process", "child_process", Anything),
        ("", "spawnSync", Anything),
        ("", "execSync", Anything),
        ("", "execFileSync", Anything),
        // These load the modules of a folder, or those that their options name.
        ("require-all", "", Anything),
        ("require-dir", "", Anything),
        ("require-directory", "", Anything),
        ("@fastify/autoload", "", Anything),
        ("jiti", "", Anything),
        ("awilix", "loadModules", Anything),
        ("knex", "migrate", Anything),
        ("", "eval", OwnModule),
    ],
    listers: "fg glob globSync globby globbySync opendir opendirSync readdir readdirSync",
    visit: |file| file.each_node(visit),
    loading,
    left_out: |file| {
        let mut nodes = exported_functions(file);
        nodes.extend(imported_names(file));
        nodes.sort_unstable();
        nodes
    },
};

/// Names that every engine has, and that definitions often hold.
const GLOBALS: &str = "undefined NaN Infinity Array Boolean Error Map Number Object RangeError Set String TypeError";

#[inline]
fn visit(file: &mut Extraction, node: Node) {
    let tree = file.tree;
    if matches!(tree.kind(node), CLASS | CLASS_EXPRESSION) && classes_round(tree, node).nth(1).is_none() {
        private_names(file, node);
    }
    match tree.kind(node) {
        MODULE => names_on_loading(file),
        // The parser leaves these errors to the engine, which refuses the whole file.
        DECLARATOR | VARIABLE | FUNCTION_VARIABLE | FUNCTION | CLASS => {
            let is_second = |&name: &Node| {
                let binding =
                    file.bindings.of(name).filter(|_| matches!(tree.kind(name), BIND_LET | BIND_VALUE | BIND_ITEM));
                let first = binding.map(|id| file.bindings[id].declaration).filter(|&first| first != name);
                // An overload, an interface or a type may share a value's name.
                first.is_some_and(|first| tree.role(tree.parent(first)).flow != Flow::Inert)
            };
            if let Some(name) = tree.children(node).find(is_second) {
                file.hint(node, HintKind::Suspect, tree.bytes(name));
            }
        }
        BREAK | CONTINUE if tree.end(node) > node.next() && file.bindings.of(node.next()).is_none() => {
            file.hint(node, HintKind::Suspect, b"label")
        }
        BREAK | CONTINUE => file.jump(node),
        PARAMETER => tree.children(node).for_each(|name| file.repeated_parameter(name)),
        SUPER if tree.kind(tree.parent(node)) == CALL && !is_in_derived_constructor(tree, node) => {
            file.hint(node, HintKind::Suspect, b"super")
        }
        COMMENT if tree.bytes(node).starts_with(b"@ts-") => file.hint(node, HintKind::ChecksLayout, b""),
        REGEX if !is_well_formed(tree.bytes(node)) => file.hint(node, HintKind::Suspect, tree.bytes(node)),
        EXTENDS => {
            let mut names: Vec<&[u8]> = tree.subtree(node.next()).map(|part| tree.bytes(part)).collect();
            names.reverse();
            file.hint(node, HintKind::Evaluated, &names.join(&b'.'));
        }
        COMMENT if tree.bytes(node).starts_with(b"@jest-env") || tree.bytes(node).starts_with(b"@vitest-env") => {
            tree.bytes(node).split(|&byte| byte == b' ').skip(1).for_each(|name| file.string(node, name))
        }
        STRING | TEMPLATE_TEXT => file.string(node, tree.bytes(node)),
        MEMBER if tree.kind(node.next()) == MEMBER && tree.bytes(node.next()) == b"env" => {
            file.hint(node, HintKind::Variable, tree.bytes(node));
        }
        PATTERN_PROPERTY if tree.bytes(node).first().is_some_and(u8::is_ascii_uppercase) => {
            file.hint(node, HintKind::Variable, tree.bytes(node))
        }
        MEMBER if tree.kind(node.next()) == IMPORT_META && tree.bytes(node) == b"vitest" => {
            file.hint(node, HintKind::Test, b"")
        }
        CALL if tree.parent(node) == Node::ROOT && declares_tests(tree, node) => file.hint(node, HintKind::Test, b""),
        CALL if tree.parent(node) == Node::ROOT && is_hook(file, node.next()) => {
            file.hint(node, HintKind::RootHook, b"")
        }
        CALL | NEW | IMPORT_CALL => dynamic::call(file, node),
        _ => {}
    }
}

/// Notes the names that loading reads too early, or that the file does not declare.
fn names_on_loading(file: &mut Extraction) {
    let tree = file.tree;
    // A long sum is as deep as it is long, so the search stops. A name that is not found to run later only adds a hint.
    let is_later = |name| outward(tree, name).take(200).any(|outer| matches!(tree.kind(outer), INITIALIZER | DEFAULT));
    file.early_uses(|name, declaration| {
        let is_hoisted = tree.kind(declaration) == BIND_VALUE
            || outward(tree, declaration).any(|outer| tree.role(outer).link == Link::Import);
        is_hoisted || is_later(name)
    });
    for name in outside_bodies(tree, Node::ROOT).filter(|&node| matches!(tree.kind(node), NAME | ANY_NAME)) {
        let is_everywhere = || GLOBALS.split(' ').any(|global| global.as_bytes() == tree.bytes(name));
        if file.bindings.of(name).is_none() && !is_everywhere() && !is_later(name) {
            file.hint(name, HintKind::Suspect, tree.bytes(name));
        }
    }
}

fn classes_round(tree: &Tree, node: Node) -> impl Iterator<Item = Node> {
    outward(tree, node).filter(|&outer| matches!(tree.kind(outer), CLASS | CLASS_EXPRESSION))
}

/// Notes each `#name` in an outermost class that no class round it declares.
fn private_names(file: &mut Extraction, outermost: Node) {
    let tree = file.tree;
    let (mut declared, mut used) = (HashSet::default(), Vec::new());
    for node in tree.subtree(outermost) {
        match (tree.kind(node), tree.bytes(node).strip_prefix(b"#")) {
            (HAS_PRIVATE, _) => used.push((node, tree.bytes(node))),
            (MEMBER, Some(name)) => used.push((node, name)),
            (_, Some(name)) => _ = declared.insert((tree.parent(node), name)),
            _ => {}
        }
    }
    for (node, name) in used {
        if !classes_round(tree, node).any(|class| declared.contains(&(class, name))) {
            file.hint(node, HintKind::Suspect, name);
        }
    }
}

fn is_in_derived_constructor(tree: &Tree, node: Node) -> bool {
    let is_method = |&outer: &Node| tree.role(outer).flow == Flow::Function && tree.kind(outer) != ARROW;
    outward(tree, node).find(is_method).is_some_and(|method| tree.bytes(method) == b"constructor")
        && classes_round(tree, node).take(1).any(|class| tree.children(class).any(|part| tree.kind(part) == EXTENDS))
}

/// Whether a regular expression's groups match up, its ranges ascend, and each repeat has something to repeat.
fn is_well_formed(pattern: &[u8]) -> bool {
    let (mut depth, mut in_class, mut last, mut bytes) = (0, false, b'|', pattern.iter().copied().peekable());
    while let Some(byte) = bytes.next() {
        let is_reversed = |&end: &u8| last.is_ascii_alphanumeric() && end.is_ascii_alphanumeric() && end < last;
        match byte {
            b'\\' if bytes.next().is_none() => return false,
            b'[' | b']' => in_class = byte == b'[',
            b'-' if in_class && bytes.peek().is_some_and(is_reversed) => return false,
            _ if in_class => {}
            b'(' => depth += 1,
            b')' if depth == 0 => return false,
            b')' => depth -= 1,
            b'*' | b'+' if b"(|*+?^".contains(&last) => return false,
            _ => {}
        }
        last = byte;
    }
    depth == 0
}

/// Each `a` in `import { a } from` and in `export { a } from`.
fn imported_names(file: &mut Extraction) -> Vec<Node> {
    let tree = file.tree;
    let holder = |name: Node| tree.parent(tree.parent(name));
    let names = file.imported_names(|_, name, import| {
        let is_whole_name = match tree.kind(holder(name)) {
            MODULE => import.name == Some(import.alias),
            EXPORT => tree.text(holder(name)) == tree.text(name) && tree.bits(holder(name)) == 0,
            _ => false,
        };
        tree.kind(name) == IMPORT_NAMED && is_whole_name && tree.bits(name) == 0 && tree.bits(tree.parent(name)) == 0
    });
    names.into_iter().map(|name| if holder(name) == Node::ROOT { name } else { holder(name) }).collect()
}

/// The names in a file's one `module.exports = { a, b }` that stand for its own functions and classes.
fn exported_functions(file: &Extraction) -> Vec<Node> {
    let tree = file.tree;
    let Some(exports) = tree.texts.find(b"exports") else { return Vec::new() };
    let mut uses = tree.nodes_where(|kind, _| matches!(kind, NAME | MEMBER)).filter(|&it| tree.text(it) == exports);
    let (Some(target), None) = (uses.next(), uses.next()) else { return Vec::new() };
    let assignment = Some(tree.parent(target)).filter(|&it| tree.kind(it) == ASSIGN && tree.parent(it) == Node::ROOT);
    let object = assignment.and_then(|it| tree.children(it).nth(1)).filter(|&it| tree.kind(it) == OBJECT);
    let properties = || object.into_iter().flat_map(|object| tree.children(object));
    let is_shorthand = |it: Node| tree.kind(it) == PROPERTY && tree.text(it) == tree.text(it.next());
    let is_defined =
        |it: Node| tree.kind(it) == FUNCTION || (matches!(tree.kind(it), FUNCTION_VARIABLE | CLASS) && it < target);
    let is_function = |&property: &Node| {
        let declared = file.bindings.of(property.next()).map(|id| tree.parent(file.bindings[id].declaration));
        tree.kind(property.next()) == ANY_NAME && declared.is_some_and(is_defined)
    };
    // With a spread or a repeated key, their order would count.
    if properties().all(is_shorthand) { properties().filter(is_function).collect() } else { Vec::new() }
}

/// Whether a call is `test(…)` or its like, with any of the usual modifiers: `describe.each(…)(…)`.
fn declares_tests(tree: &Tree, call: Node) -> bool {
    let is_modifier = |part: Node| {
        let modifiers = "concurrent each fails for only runIf sequential serial skip skipIf";
        tree.kind(part) == MEMBER && modifiers.split(' ').any(|name| name.as_bytes() == tree.bytes(part))
    };
    let first =
        tree.subtree(call).find(|&part| !matches!(tree.kind(part), CALL | TAGGED_TEMPLATE) && !is_modifier(part));
    first.is_some_and(|it| tree.kind(it) == NAME && matches!(tree.bytes(it), b"test" | b"it" | b"describe" | b"suite"))
        && tree.children(call).count() > 2
}

fn is_hook(file: &Extraction, callee: Node) -> bool {
    let (tree, links) = (file.tree, &file.links);
    let hooks = "after afterEach before beforeEach setup suiteSetup suiteTeardown teardown";
    tree.kind(callee) == NAME
        && hooks.split(' ').any(|name| name.as_bytes() == tree.bytes(callee))
        && (file.bindings.of(callee).is_none() || links.imports.iter().any(|it| links.word(it.module) == "mocha"))
}

fn loading(file: &mut Extraction, id: SymbolId) -> Loading {
    let (tree, entry) = (file.tree, file.outline.symbol(id));
    if entry.item == Item::Module || tree.kind(entry.node) == PRIVATE_NAMESPACE {
        return if entry.item == Item::Module { Loading::OwnCode } else { Loading::Whole };
    }
    // `A.prototype.m = …` and `exports.a = …` change an object that exists already.
    let is_attached = entry.parent.0 == FILE
        && tree.bytes(entry.node).contains(&b'.')
        && !tree.bytes(entry.node).starts_with(b"module.exports");
    let (node, mut callees) = (entry.node, Vec::new());
    if is_attached || runs_code(file, node, &mut callees) {
        return Loading::Whole;
    }
    if entry.item == Item::Function && is_wrapper(tree, node) {
        file.hint(node, HintKind::Wrapper, b"");
    }
    callees.iter().for_each(|&callee| file.hint(node, HintKind::WrappedBy, tree.bytes(callee)));
    if callees.is_empty() { Loading::Inert } else { Loading::Outline }
}

/// Whether a function does nothing but return a new function.
fn is_wrapper(tree: &Tree, symbol: Node) -> bool {
    let mut parts =
        outside_bodies(tree, symbol).filter(|&part| matches!(tree.role(part).api, Api::Body | Api::Default));
    let (Some(body), None) = (parts.next(), parts.next()) else { return false };
    let only_child = |node: Node| tree.children(node).next().filter(|&child| tree.end(child) == tree.end(node));
    let value = match tree.kind(body) {
        BODY => only_child(body).filter(|&statement| tree.kind(statement) == RETURN).and_then(only_child),
        EXPRESSION_BODY => only_child(body),
        _ => None,
    };
    value.is_some_and(|value| matches!(tree.kind(value), ARROW | FUNCTION_EXPRESSION | NAMED_FUNCTION))
}

/// Whether a node is `new Set([…])`, `new Map([[…]])`, one of those with no argument, or `Object.freeze({…})`.
fn makes_collection(file: &Extraction, call: Node) -> bool {
    let (tree, callee) = (file.tree, call.next());
    let is_global = |name: Node| tree.kind(name) == NAME && file.bindings.of(name).is_none();
    let arguments = || tree.children(call).skip(1).filter(|&part| tree.kind(part) != TYPE_ARGUMENTS);
    let is_list = |it: Node| tree.kind(it) == ARRAY;
    match (tree.kind(call), tree.bytes(callee)) {
        (NEW, b"Set") => is_global(callee) && arguments().all(is_list),
        (NEW, b"Map" | b"WeakMap" | b"WeakSet") if arguments().next().is_none() => is_global(callee),
        (NEW, b"Map") => is_global(callee) && arguments().all(|it| is_list(it) && tree.children(it).all(is_list)),
        (CALL, b"freeze") if tree.kind(callee) == MEMBER && tree.bytes(callee.next()) == b"Object" => {
            is_global(callee.next()) && arguments().all(|it| matches!(tree.kind(it), ARRAY | OBJECT))
        }
        _ => false,
    }
}

/// Whether defining a symbol runs code, or rests on another value being of some type. A call of a plain name
/// does not count, and the name is added to `callees`.
fn runs_code(file: &Extraction, symbol: Node, callees: &mut Vec<Node>) -> bool {
    let (tree, mut node) = (file.tree, symbol);
    while node < tree.end(symbol) {
        let (kind, role) = (tree.kind(node), tree.role(node));
        let is_target = || matches!(tree.bytes(node.next()), b"exports" | b"module") && tree.parent(node) == symbol;
        let is_import = || tree.children(node).nth(1).is_some_and(|argument| tree.kind(argument) == MODULE_NAME);
        let runs = match kind {
            DECORATOR | STATIC_BLOCK | AWAIT | SPREAD | ASSIGN | UPDATE | UPDATE_MEMBER | INDEX | OBJECT_PATTERN
            | ARRAY_PATTERN => true,
            NEW | CALL if makes_collection(file, node) => false,
            MEMBER => !is_target() && !makes_collection(file, tree.parent(node)),
            BINARY => tree.children(node).any(|operand| tree.kind(operand) == NAME),
            CALL if tree.kind(node.next()) == NAME && !is_import() => {
                callees.push(node.next());
                false
            }
            _ => role.link == Link::Call && !is_import(),
        };
        if runs {
            return true;
        }
        let runs_later = role.api == Api::Body
            || role.flow == Flow::Inert
            || matches!(kind, INITIALIZER | DEFAULT)
            || kind == MEMBER;
        node = if runs_later { tree.end(node) } else { node.next() };
    }
    false
}
