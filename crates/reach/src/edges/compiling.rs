//! What compiling a Go package or a Rust crate depends on.

use std::collections::BTreeSet;

use canontra_engine::Item;
use canontra_graph::links::{FILE, HintKind, Loading, Meaning, Path, Scope, Symbol};
use canontra_graph::{FileId, Node};
use foldhash::HashSet;

use super::Reader;
use super::loading::dangling_imports;
use crate::roles::Family;
use crate::tree::{Role, Tree};
use crate::vertex::Vertex;

/// Common standard packages whose `init` changes nothing that other packages see.
const INERT_GO_PACKAGES: &str = "bufio bytes cmp container/heap container/list context embed encoding \
    encoding/base64 encoding/binary encoding/csv encoding/hex encoding/json encoding/xml errors fmt io io/fs \
    io/ioutil iter log log/slog maps math math/big math/bits math/rand math/rand/v2 net/url os os/exec path \
    path/filepath reflect regexp runtime slices sort strconv strings sync sync/atomic testing text/template time \
    unicode unicode/utf16 unicode/utf8 unsafe";
/// The functions of Rust's prelude.
const PRELUDE: [&str; 5] = ["drop", "size_of", "size_of_val", "align_of", "align_of_val"];

impl Reader<'_, '_> {
    /// A file that is compiled with others.
    pub(super) fn compile(&mut self, file: FileId, family: Family) {
        let (tree, links) = (self.tree, self.tree.sources.links(file));
        self.digest(links.header);
        let mut outlines = Vec::new();
        let mut dangling: Vec<_> = dangling_imports(tree, file).collect();
        for (index, symbol) in (0..).zip(&links.symbols) {
            let node = Node { file, symbol: index };
            if family == Family::Rust && tree.is_test_code(node) {
                continue;
            }
            // A method or an impl may be needed though nothing names it.
            let is_needed = matches!(symbol.item, Item::Method | Item::Block) || symbol.loading != Loading::Inert;
            if symbol.loading == Loading::Whole {
                self.digest(symbol.digest);
                self.to(self.part(node));
            } else if index != FILE && (is_needed || tree.is_mentioned(node)) {
                outlines.extend(symbol.outline);
            }
            let paths = links.mentions_of(index).iter().map(|mention| mention.path);
            dangling.extend(paths.filter(|&path| {
                tree.graph.is_dangling(file, path) && (family == Family::Go || self.is_from_module(file, path))
            }));
        }
        if family == Family::Rust && links.star_imports().next().is_none() {
            // A bare name that is called must be declared, unless it is a macro's, a type's or the prelude's.
            let is_function = |name: &str| {
                name.bytes().all(|it| it == b'_' || it.is_ascii_lowercase() || it.is_ascii_digit())
                    && !PRELUDE.contains(&name)
                    && links.imports.iter().all(|import| links.word(import.alias) != name)
            };
            let is_unknown =
                |path| matches!(links.paths[path as usize], Path::Name(_, it) if is_function(links.word(it)));
            let calls = links
                .calls
                .iter()
                .filter(|call| tree.graph.meaning(file, call.path).is_empty() && is_unknown(call.path));
            dangling.extend(calls.filter(|it| !tree.is_test_code(Node { file, symbol: it.symbol })).map(|it| it.path));
        }
        self.suspects(file, |symbol| match family {
            Family::Go => links.symbol(symbol).item != Item::Variable || tree.is_mentioned(Node { file, symbol }),
            _ => !tree.is_test_code(Node { file, symbol }),
        });
        outlines.sort_unstable();
        outlines.into_iter().for_each(|outline| self.digest(outline));
        self.paths(file, dangling);
        let aliases = links.hinted(HintKind::Alias).map(|(symbol, _)| Node { file, symbol });
        self.all(aliases.flat_map(|alias| tree.graph.attached(alias)).map(|&method| Vertex::Symbol(method)));
        // A file that is embedded must exist, though its content matters only to the code that reads it.
        tree.graph.embeds(file).iter().for_each(|&embedded| self.text(tree.sources.path(embedded)));
        if family == Family::Go {
            let packages = tree.graph.loads(file).iter().copied().chain([tree.graph.unit(file).0]);
            self.all(packages.map(Vertex::Unit));
        } else {
            let roots = tree.graph.roots(file);
            // A module that several test programs share does not join them.
            self.all(roots.iter().filter(|_| roots.len() == 1).map(|&root| Vertex::Unit(root)));
        }
    }

    /// Hashes what may make the compiler refuse some of a file's symbols.
    fn suspects(&mut self, file: FileId, counts: impl Fn(u32) -> bool) {
        let links = self.tree.sources.links(file);
        let suspects = links.hinted(HintKind::Suspect).filter(|&(symbol, _)| counts(symbol));
        let mut suspects: Vec<&str> = suspects.map(|(_, text)| text).collect();
        suspects.sort_unstable();
        suspects.into_iter().for_each(|text| self.text(text));
    }

    /// Hashes the names that a folder declares twice, and how many packages it has. Either is an error, unless
    /// build constraints keep the files apart.
    pub(super) fn clashes(&mut self, first: FileId, with_tests: bool) {
        let (tree, sources) = (self.tree, self.tree.sources);
        let is_go = |&file: &FileId| tree.family(file) == Some(Family::Go);
        let files: Vec<FileId> = tree.directly_in(sources.folder(first)).filter(is_go).collect();
        let (mut names, mut packages, mut repeated) = (HashSet::default(), BTreeSet::new(), Vec::new());
        names.reserve(files.iter().map(|&file| sources.links(file).symbols.len()).sum());
        for file in files {
            let (links, is_test) = (sources.links(file), sources.path(file).ends_with("_test.go"));
            packages.extend((!is_test).then(|| tree.graph.unit(file).0));
            let declared = links
                .definitions
                .iter()
                .filter(|it| it.scope == Scope::Symbol(FILE) && matches!(it.meaning, Meaning::Symbol(_)));
            let declared = declared.take_while(|_| with_tests || !is_test).map(|it| links.word(it.name));
            repeated.extend(declared.filter(|&name| name != "init" && !names.insert(name)));
        }
        repeated.sort_unstable();
        repeated.into_iter().for_each(|name| self.text(name));
        self.text(&packages.len().to_string());
    }

    /// Whether a Rust path leads through a module. A bare name that nothing declares is mostly the prelude's.
    fn is_from_module(&self, file: FileId, path: u32) -> bool {
        let links = self.tree.sources.links(file);
        matches!(links.paths[path as usize], Path::Member(..)) && !links.spell(path).contains(['!', '$', '*', '#'])
    }

    pub(super) fn unit(&mut self, first: FileId) {
        let tree = self.tree;
        let is_go = tree.family(first) == Some(Family::Go);
        let files = tree.unit(first).iter().filter(|&&file| !is_go || !is_silent(tree, file, first));
        self.all(files.map(|&file| Vertex::Load(file)));
        if is_go {
            self.digest(tree.sources.links(first).header);
            self.to(Vertex::Data(tree.projects.of(first)));
            self.to(Vertex::Clashes(first, false));
            // A package from outside may not exist, or may register something when it is linked.
            let imports = tree.unit(first).iter().flat_map(|&file| tree.graph.outside_imports(file));
            let mut imports: BTreeSet<&str> = imports.collect();
            INERT_GO_PACKAGES.split(' ').for_each(|path| _ = imports.remove(path));
            imports.into_iter().for_each(|path| self.text(path));
        }
        for target in tree.graph.targets.iter().filter(|target| target.root == first) {
            self.all(target.links.iter().map(|&library| Vertex::Unit(library)));
            let programs = target.built_by.iter().flat_map(|&root| tree.unit(root));
            self.all(programs.map(|&file| Vertex::Whole(file)));
        }
    }

    pub(super) fn test_code(&mut self, file: FileId) {
        let (tree, links) = (self.tree, self.tree.sources.links(file));
        let is_whole = tree.role(file) != Role::Test || !tree.has_hint(file, HintKind::TestOnly);
        let mentions =
            links.mentions.iter().filter(|it| is_whole || tree.is_test_code(Node { file, symbol: it.symbol }));
        // Tests repeat themselves, and a macro's call may mean hundreds of symbols.
        let paths: HashSet<u32> = mentions.map(|mention| mention.path).collect();
        let uses = paths.iter().flat_map(|&path| tree.graph.meaning(file, path)).map(|used| used.node);
        let own: HashSet<Node> = uses.filter(|&node| node.symbol != FILE && !tree.is_mentioned(node)).collect();
        let mut outlines: Vec<_> =
            own.iter().filter_map(|node| tree.sources.links(node.file).symbol(node.symbol).outline).collect();
        let dangling = paths.into_iter().filter(|&path| tree.graph.is_dangling(file, path)).collect();
        outlines.sort_unstable();
        outlines.dedup();
        outlines.into_iter().for_each(|outline| self.digest(outline));
        self.paths(file, dangling);
        self.suspects(file, |_| true);
        self.to(Vertex::Load(file));
    }
}

/// Whether a Go file only declares what no other code names, so that its package would build and start without it.
fn is_silent(tree: &Tree, file: FileId, first: FileId) -> bool {
    let (graph, links) = (tree.graph, tree.sources.links(file));
    let is_plain = |(symbol, entry): (u32, &Symbol)| {
        entry.loading == Loading::Inert && entry.item != Item::Method && !tree.is_mentioned(Node { file, symbol })
    };
    (0..).zip(&links.symbols).all(is_plain)
        && tree.sources.is_parsed(file)
        && links.header == tree.sources.links(first).header
        && graph.loads(file).is_empty()
        && graph.embeds(file).is_empty()
        && !links.hints.iter().any(|hint| matches!(hint.kind, HintKind::Suspect | HintKind::Alias))
        && !links.mentions.iter().any(|mention| graph.is_dangling(file, mention.path))
        && !tree.is_data(file)
        && tree.snapshot.settings.depends.is_empty()
}
