//! What test selection needs beyond names: what runs when a file is loaded, and what code may reach through
//! a string, a computed import or another process.

mod go;
mod javascript;
mod python;
mod rust;

use canontra_engine::{Dialect, Item};
use canontra_identity::{Part, PartHasher, SymbolId};
use canontra_ir::{Access, Api, Flow, Link, Marks, Node, Order, Role, Text, Tree};
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::{Extraction, FILE, Import, Meaning, Path, Scope, SymbolIndex, Word};

/// How much of a symbol takes effect when its file is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Loading {
    /// Nothing: it is a plain definition or a literal constant.
    Inert,
    /// Its outline can make loading fail.
    Outline,
    /// Its own code runs, though not its members'.
    OwnCode,
    /// It runs, or is handed to code that may run it.
    Whole,
}

/// Something in a symbol's code that matters to test selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Hint {
    /// The innermost symbol round it.
    pub symbol: SymbolIndex,
    /// What it is.
    pub kind: HintKind,
    /// Its text, if its kind has one.
    pub value: Word,
}

/// A kind of [`Hint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum HintKind {
    /// A string that may name a file, a folder or a pattern of files.
    Path,
    /// A string that names a module to mock, resolve or load.
    Module,
    /// An import of a computed name. The value is its fixed start as a path, and may be empty.
    ComputedImport,
    /// It may run anything in the project: a subprocess, a bundler, a scan of packages.
    Anything,
    /// The file has code that runs only when it is the main program. The value is a name that only that code uses.
    MainOnly,
    /// The module's outline leaves out the names that it takes from this module, or some of them.
    NamesLeftOut,
    /// Loading may leave the symbol unbound. Of a file, it may leave any.
    MayBeUnbound,
    /// The file changes where Python looks for modules.
    SearchPath,
    /// It lists a folder.
    ListsFolder,
    /// It may use any name of its own module.
    OwnModule,
    /// The name of an environment variable.
    Variable,
    /// The symbol is a class, and this dotted name is a base that may act on its subclasses.
    Base,
    /// The symbol is a class that acts on its subclasses.
    SubclassHook,
    /// The symbol is a descriptor's class, and may keep the class that holds it.
    KeepsOwner,
    /// Defining the symbol calls this dotted name, and is inert only if that is a [`HintKind::Wrapper`]. The value
    /// ends in `()` if the result is called in turn.
    WrappedBy,
    /// The symbol is a function that only makes and returns a function. With the value `()`, so does its result.
    Wrapper,
    /// Defining the symbol rests on the value of this dotted name, as a default or a superclass does.
    Evaluated,
    /// Defining the symbol hashes the value of this dotted name, as a key or a dataclass's default does.
    Hashed,
    /// The symbol is a variable whose value holds a list, a set or a dictionary.
    Unhashable,
    /// Something that may stop the file from loading or compiling, such as a name that is used before it is defined.
    Suspect,
    /// It reads the documentation or the source text of what it names.
    ReadsSource,
    /// It reads the docstring of a value that one of its locals holds.
    ReadsDocstrings,
    /// The symbol is another name for a type, so its methods are that type's.
    Alias,
    /// The symbol is a pytest fixture of this name, which runs only where it is requested.
    Fixture,
    /// The file gives its tests an argument of this name, by a fixture or by `parametrize`.
    Provides,
    /// It requests the fixture of this name. With no name, it may request any.
    Requests,
    /// The symbol is or holds a test.
    Test,
    /// The file adds a hook outside any suite, which mocha runs for the tests of every file.
    RootHook,
    /// The symbol is compiled only for tests.
    TestOnly,
    /// Its documentation holds a test.
    Doctest,
    /// The file is compiled only under some conditions.
    Constrained,
    /// A comment, a name or a line break may break the build: the file denies a lint, or excuses a line's type errors.
    ChecksLayout,
}

/// A word that gives a hint wherever it is a name or a member, in a file that has the other text too. With
/// no word, the names that the file imports from that module do.
type Trigger = (&'static str, &'static str, HintKind);

/// What differs between languages.
struct Rules {
    is_compiled: bool,
    triggers: &'static [Trigger],
    /// The names of the functions that list a folder.
    listers: &'static str,
    /// Looks at each node.
    visit: fn(&mut Extraction),
    /// How much of a symbol takes effect on loading. It is asked of members before their holders.
    loading: fn(&mut Extraction, SymbolId) -> Loading,
    /// The parts of a module's own code that cannot change what loading it does, sorted.
    left_out: fn(&mut Extraction) -> Vec<Node>,
}

pub(super) fn add(dialect: Dialect, file: &mut Extraction, hasher: &mut PartHasher) {
    let rules = match dialect.language() {
        "python" => &python::RULES,
        "go" => &go::RULES,
        "rust" => &rust::RULES,
        "javascript" | "typescript" => &javascript::RULES,
        // No test runner loads the other languages.
        _ => return,
    };
    let tree = file.tree;
    let triggers = triggered_texts(file, rules);
    (rules.visit)(file);
    let is_use = |_, role: &Role| role.link == Link::Member || role.name.is_some_and(|name| name.binds.is_none());
    for node in tree.nodes_where(is_use).take_while(|_| !triggers.is_empty()) {
        for &(_, kind) in triggers.iter().filter(|&&(text, _)| text == tree.text(node)) {
            if file.bindings.renamed(node).is_none() {
                file.hint(node, kind, b"");
            }
        }
    }
    for id in (1..file.outline.count() as u32).rev().map(SymbolId) {
        file.links.symbols[id.index()].loading = (rules.loading)(file, id);
    }
    add_outlines(file, rules, hasher);
    let reads_environment = ["environ", "getenv", "env", "Getenv", "LookupEnv", "var", "var_os", "option_env"];
    if !reads_environment.iter().any(|word| tree.texts.find(word.as_bytes()).is_some()) {
        file.links.hints.retain(|hint| hint.kind != HintKind::Variable);
    }
    file.links.hints.sort_unstable();
    file.links.hints.dedup();
}

impl Extraction<'_> {
    fn each_node(&mut self, visit: impl Fn(&mut Extraction, Node)) {
        self.tree.subtree(Node::ROOT).for_each(|node| visit(self, node));
    }

    fn hint(&mut self, node: Node, kind: HintKind, value: &[u8]) {
        let hint = Hint { symbol: self.owner(node), kind, value: self.word(value) };
        self.links.hints.push(hint);
    }

    /// Notes each name that loading reads before the file defines it. `may_be_early` is given the use and the
    /// declaration.
    fn early_uses(&mut self, may_be_early: impl Fn(Node, Node) -> bool) {
        let tree = self.tree;
        let is_read = |&node: &Node| tree.role(node).name.is_some_and(|name| name.access == Access::Read);
        for node in outside_bodies(tree, Node::ROOT).filter(is_read) {
            let Some(declaration) = self.bindings.of(node).map(|id| self.bindings[id].declaration) else { continue };
            let is_early = tree.span(node).end <= tree.span(declaration).start && self.bindings.renamed(node).is_none();
            if is_early && !may_be_early(node, declaration) {
                self.hint(node, HintKind::Suspect, tree.bytes(node));
            }
        }
    }

    /// The top-level imports of a name that keeps its spelling, is bound once, and may be from the tree.
    /// Whether loading can fail for one is known only when it is resolved.
    fn imported_names(&mut self, may_be_own: impl Fn(&Extraction, Node, &Import) -> bool) -> Vec<Node> {
        let mut counts: HashMap<(Scope, Word), u32> = HashMap::default();
        self.links.definitions.iter().for_each(|it| *counts.entry((it.scope, it.name)).or_default() += 1);
        let is_single = |name| {
            [Scope::Symbol(FILE), Scope::Exports].iter().all(|&scope| counts.get(&(scope, name)).is_none_or(|&n| n < 2))
        };
        let mut nodes = Vec::new();
        for (import, &node) in self.links.imports.iter().zip(&self.import_nodes) {
            let Some(name) = import.name.filter(|&name| import.symbol == FILE && name != Word::STAR) else { continue };
            if is_single(name) && may_be_own(self, node, import) {
                nodes.push((node, import.module));
            }
        }
        let hints = nodes.iter().map(|&(_, value)| Hint { symbol: FILE, kind: HintKind::NamesLeftOut, value });
        self.links.hints.extend(hints);
        nodes.into_iter().map(|(node, _)| node).collect()
    }

    /// Notes a `break` or a `continue` that has nowhere to go, which parsers leave to the compiler.
    fn jump(&mut self, node: Node) {
        let mut flows = outward(self.tree, node).map(|outer| self.tree.role(outer).flow);
        let is_target = |flow| matches!(flow, Flow::Loop | Flow::Labeled | Flow::Branch { breakable: true, .. });
        if !flows.find(|&flow| matches!(flow, Flow::Function) || is_target(flow)).is_some_and(is_target) {
            self.hint(node, HintKind::Suspect, b"jump");
        }
    }

    /// Notes a parameter's name if its function has it already.
    fn repeated_parameter(&mut self, name: Node) {
        let tree = self.tree;
        let binding = self.bindings.of(name).filter(|_| tree.role(name).name.is_some_and(|name| name.binds.is_some()));
        let first = binding.map(|id| self.bindings[id].declaration);
        if first.is_some_and(|first| first != name && tree.kind(first) == tree.kind(name)) {
            self.hint(name, HintKind::Suspect, b"parameter");
        }
    }

    /// Notes a string literal, if it could be a path or a variable's name.
    fn string(&mut self, node: Node, text: &[u8]) {
        let is_in_path =
            |byte: &u8| byte.is_ascii_alphanumeric() || b"_-./*@+{},%$[]".contains(byte) || !byte.is_ascii();
        let is_in_variable = |byte: &u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || *byte == b'_';
        // A name with spaces is taken only with an extension, which prose rarely ends in.
        let has_extension = || {
            text.rsplit(|&byte| byte == b'.')
                .next()
                .is_some_and(|end| (1..5).contains(&end.len()) && end.len() < text.len())
        };
        if ((2..200).contains(&text.len()) || matches!(text, [b'a'..=b'z']))
            && text.iter().all(|byte| is_in_path(byte) || (*byte == b' ' && has_extension()))
        {
            self.hint(node, HintKind::Path, text);
            if text[0].is_ascii_uppercase() && text.iter().all(is_in_variable) {
                self.hint(node, HintKind::Variable, text);
            }
        }
    }
}

/// The names that give hints. An import that binds none at the top level gives its hint where it stands.
fn triggered_texts(
    file: &mut Extraction,
    &Rules { triggers, listers, is_compiled, .. }: &Rules,
) -> Vec<(Text, HintKind)> {
    let tree = file.tree;
    let find = |word: &str| tree.texts.find(word.as_bytes());
    let mut texts: Vec<_> = listers.split(' ').filter_map(find).map(|text| (text, HintKind::ListsFolder)).collect();
    for &(_, word, kind) in
        triggers.iter().filter(|(other, word, _)| !word.is_empty() && (other.is_empty() || find(other).is_some()))
    {
        texts.extend(find(word).map(|text| (text, kind)));
    }
    let mut unnamed = Vec::new();
    for (index, import) in (0..).zip(&file.links.imports) {
        let module = file.links.word(import.module).trim_start_matches("node:");
        let is_from = |name: &str| {
            module.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/', ':']))
        };
        for &(_, _, kind) in triggers.iter().filter(|(name, word, _)| word.is_empty() && is_from(name)) {
            let links = &file.links;
            let bound = links.definitions.iter().filter(|it| {
                it.scope == Scope::Symbol(FILE)
                    && matches!(it.meaning, Meaning::Path(path) if links.first_step(path) == Path::Import(index))
            });
            let mut names: Vec<&str> = bound.map(|it| links.word(it.name)).collect();
            // Go and Rust name a package by its path, and there an import does nothing by itself.
            unnamed.extend((names.is_empty() && !is_compiled).then(|| (file.import_nodes[index as usize], kind)));
            names.extend([links.word(import.alias), crate::split(module).1]);
            texts.extend(names.into_iter().filter_map(find).map(|text| (text, kind)));
        }
    }
    unnamed.into_iter().for_each(|(node, kind)| file.hint(node, kind, b""));
    texts
}

/// The nodes of a subtree that run where it stands: not those in the bodies of functions.
fn outside_bodies(tree: &Tree, root: Node) -> impl Iterator<Item = Node> {
    let is_later = |node: Node| tree.role(node).api == Api::Body;
    let step = move |&node: &Node| if is_later(node) { tree.end(node) } else { node.next() };
    std::iter::successors(Some(root), move |node| Some(step(node)).filter(|&next| next < tree.end(root)))
}

/// A node, and each one round it.
fn outward(tree: &Tree, node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(Some(node), |&inner| (inner != Node::ROOT).then(|| tree.parent(inner)))
}

/// By symbol: whether its place among a module's statements counts. It does if defining it has an effect, reads a
/// name that changes, or is under a condition, and if an import or code that runs on loading names it.
fn places(file: &Extraction, left_out: &[Node]) -> Vec<bool> {
    let Extraction { tree, outline, ref links, .. } = *file;
    let text = |word: Word| tree.texts.find(links.word(word).as_bytes());
    let mut named: HashSet<Text> = links.imports.iter().filter_map(|import| text(import.alias)).collect();
    let written = links.mentions.iter().filter(|it| it.writes).map(|it| links.paths[it.path as usize]);
    let mut changing: HashSet<Text> =
        written.filter_map(|path| if let Path::Name(_, name) = path { text(name) } else { None }).collect();
    let (mut bound, mut reads) = (HashSet::default(), Vec::new());
    let mut left_out = left_out.iter().peekable();
    for node in outside_bodies(tree, Node::ROOT) {
        let Some(name) = tree.role(node).name else { continue };
        while left_out.next_if(|&&root| tree.end(root) <= node).is_some() {}
        let counts = left_out.peek().is_none_or(|&&root| node < root);
        if counts && (name.binds.is_none() || name.access == Access::Update) {
            named.insert(tree.text(node));
            reads.push(node);
        }
        let is_global = || file.bindings.of(node).is_some_and(|id| file.bindings[id].scope == Node::ROOT);
        if name.binds.is_some() && is_global() && !bound.insert(tree.text(node)) {
            changing.insert(tree.text(node));
        }
    }
    let has_place = |id: SymbolId| {
        let (node, mut outer) = (outline.symbol(id).node, outward(tree, tree.parent(outline.symbol(id).node)));
        !matches!(tree.role(node).api, Api::Declares(Item::Type))
            && (links.symbol(id.0).loading != Loading::Inert
                || named.contains(&tree.text(node))
                || outer.any(|outer| tree.role(outer).flow != Flow::Plain))
    };
    let mut places: Vec<bool> = std::iter::once(false).chain(outline.symbols().map(has_place)).collect();
    let readers = reads.into_iter().filter(|&node| changing.contains(&tree.text(node))).map(|node| file.owner(node));
    for symbol in readers.chain(links.imports.iter().map(|import| import.symbol)) {
        places[symbol as usize] |= links.symbol(symbol).item == Item::Variable;
    }
    places
}

fn add_outlines(file: &mut Extraction, rules: &Rules, hasher: &mut PartHasher) {
    let (is_compiled, left_out) = (rules.is_compiled, (rules.left_out)(file));
    let Extraction { tree, outline, bindings, .. } = *file;
    let is_symbol = |node: Node| {
        matches!(tree.role(node).api, Api::Declares(item) if item != Item::Export)
            && outline.symbol(outline.owner(node)).node == node
    };
    let places = (!is_compiled).then(|| places(file, &left_out));
    let has_place = |node: Node| places.as_ref().is_some_and(|places| places[outline.owner(node).index()]);
    let own_code = |node: Node| match tree.role(node) {
        _ if is_symbol(node) => {
            if has_place(node) {
                Part::Head
            } else {
                Part::Nothing
            }
        }
        _ if left_out.binary_search(&node).is_ok() => Part::Nothing,
        role if role.order == Order::Runs && role.scope.is_none() => Part::Children,
        _ => Part::Whole,
    };
    for id in std::iter::once(SymbolId::FILE).chain(outline.symbols()) {
        let (node, item) = (outline.symbol(id).node, outline.symbol(id).item);
        let without_values = |node: Node| match tree.role(node).api {
            _ if is_symbol(node) => Part::Nothing,
            Api::Body => Part::Head,
            Api::Default if is_compiled || item == Item::Class => Part::Head,
            // A lone literal cannot fail.
            Api::Default if tree.end(node) == node.next().next() && tree.role(node.next()).name.is_none() => Part::Head,
            _ if is_compiled && tree.has(node, Marks::INTERNAL) => Part::Nothing,
            _ => Part::Whole,
        };
        let symbol = &mut file.links.symbols[id.index()];
        symbol.outline = match item {
            Item::Module => Some(hasher.digest(tree, bindings, node, own_code)),
            _ if symbol.loading == Loading::OwnCode => Some(
                hasher.digest(tree, bindings, node, |node| if is_symbol(node) { Part::Nothing } else { Part::Whole }),
            ),
            _ if is_compiled || symbol.loading == Loading::Outline => {
                Some(hasher.digest(tree, bindings, node, without_values))
            }
            _ => None,
        };
    }
    if is_compiled {
        let is_import = |node: Node| {
            tree.parent(node) == Node::ROOT && tree.has(node, Marks::MOVABLE) && !tree.has(node, Marks::PUBLIC)
        };
        file.links.header = hasher
            .digest(tree, bindings, Node::ROOT, |node| if is_import(node) { Part::Nothing } else { own_code(node) });
    }
}
