//! The symbols whose signatures a change can reach. No other is compared.

pub(super) mod by_name;
mod modules;
mod rebound;
mod spellings;

use std::cell::RefCell;

use canontra_engine::{Digest, Item};
use canontra_graph::links::{FILE, Path, PathIndex, SymbolIndex};
use canontra_graph::{FileId, Graph, Links, Node, Touched, Use, split};
use canontra_identity::reversed::Reversed;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::python::INITIALIZERS;
use super::side::Side;
pub(crate) use spellings::Spellings;

/// A path with more meanings than this is wide. In a crate that is made of macro calls, one may have thousands.
const FEW_MEANINGS: usize = 64;

/// What a change reaches in the old version and in the new.
pub(super) struct Reached<'s> {
    pub symbols: [HashSet<Node>; 2],
    /// By file: whether it is touched. With `None`, any may be.
    files: Option<[Vec<bool>; 2]>,
    /// The names that are touched. With `None`, any may be.
    names: Option<HashSet<&'s str>>,
}

impl Reached<'_> {
    /// Searches two graphs that are resolved in full.
    pub fn of(sides: [&Side; 2], changed: &HashSet<&str>) -> Reached<'static> {
        let graphs = sides.map(|side| side.graph);
        let relinked = relinked(graphs, changed);
        let of_side = |side: usize| {
            symbols(sides[side], sides[1 - side], changed, relinked.iter().map(|nodes| nodes[side]).collect())
        };
        let symbols: [_; 2] = rayon::join(|| of_side(0), || of_side(1)).into();
        let [old, new] = graphs.map(|graph| graph.sources.ids().map(|file| graph.sources.path(file)));
        let files = old.eq(new).then(|| files(graphs, &symbols, changed));
        Reached { symbols, files: files.map(|files| [files.clone(), files]), names: None }
    }

    pub fn touched(&self, side: usize) -> Touched<'_> {
        match (&self.files, &self.names) {
            (None, _) => Touched::All,
            (Some(files), None) => Touched::These(&files[side]),
            (Some(files), Some(names)) => Touched::Named(&files[side], names),
        }
    }
}

/// The symbols of unchanged files whose signatures name something else now, as when a re-export is pointed elsewhere.
fn relinked(graphs: [&Graph; 2], changed: &HashSet<&str>) -> Vec<[Node; 2]> {
    let [old, new] = graphs.map(|graph| graph.sources);
    // No other file can see such edits.
    if graphs[1].edits.is_some() {
        return Vec::new();
    }
    let unchanged = old.ids().into_par_iter().filter(|&file| !changed.contains(old.path(file)));
    let twins = unchanged.filter_map(|file| Some([file, new.find(old.path(file))?]));
    let of_file = |files: [FileId; 2]| {
        let links = old.links(files[0]);
        let mut known = vec![None; links.paths.len()];
        let mut differs = move |path| {
            *known[path as usize].get_or_insert_with(|| is_relinked(graphs, files.map(|file| (file, path))))
        };
        let symbols = 0..links.symbols.len() as SymbolIndex;
        let symbols = symbols.filter(move |&symbol| shown(links, symbol, false).any(&mut differs));
        symbols.map(move |symbol| files.map(|file| Node { file, symbol }))
    };
    twins.flat_map_iter(of_file).collect()
}

/// Whether two versions of a path lead to different definitions.
fn is_relinked(graphs: [&Graph; 2], versions: [(FileId, PathIndex); 2]) -> bool {
    let [old, new] = [0, 1].map(|side| {
        let (sources, (file, path)) = (graphs[side].sources, versions[side]);
        let label = move |&Use { node, reach }: &Use| {
            (sources.path(node.file), sources.links(node.file).name(node.symbol), reach)
        };
        graphs[side].meaning(file, path).iter().map(label)
    });
    old.ne(new)
}

/// The symbols of one version that differ from the `other`'s or are `pending`, and all whose signatures lead to one.
fn symbols(side: &Side, other: &Side, changed: &HashSet<&str>, mut pending: Vec<Node>) -> HashSet<Node> {
    let (graph, sources, others) = (side.graph, side.graph.sources, other.graph.sources);
    let changed: HashSet<FileId> = changed.iter().filter_map(|path| sources.find(path)).collect();
    let of_file = |file| sources.nodes(file);
    for &file in &changed {
        let twin = others.find(sources.path(file)).map(|twin| others.links(twin));
        match twin.filter(|_| sources.is_parsed(file)).and_then(|twin| differing(sources.links(file), twin)) {
            Some(symbols) => pending.extend(symbols.into_iter().map(|symbol| Node { file, symbol })),
            None => pending.extend(of_file(file)),
        }
    }
    let regated: HashSet<FileId> = changed.iter().flat_map(|&file| modules::regated(side, other, file)).collect();
    pending.extend(resting_on(graph, &changed).into_iter().chain(regated).flat_map(of_file));
    let mut reached = HashSet::default();
    if pending.is_empty() {
        return reached;
    }
    let nodes: Vec<Node> = sources.ids().flat_map(of_file).collect();
    // By a path with many meanings: its users. Listing each under each meaning would take their product.
    let wide: RefCell<HashMap<(FileId, PathIndex), Vec<Node>>> = RefCell::default();
    let users = Reversed::of(nodes.len() as u32, |number| {
        let (node, wide) = (nodes[number as usize], &wide);
        let mentioned = shown(sources.links(node.file), node.symbol, changed.contains(&node.file)).flat_map(
            move |path| match graph.meaning(node.file, path) {
                few if few.len() <= FEW_MEANINGS => few,
                _ => {
                    wide.borrow_mut().entry((node.file, path)).or_default().push(node);
                    &[]
                }
            },
        );
        mentioned
            .map(|used| used.node)
            .chain(graph.attached(node).iter().copied())
            .map(|used| sources.number(used) as u32)
    });
    let mut wide = wide.take();
    while !pending.is_empty() {
        while let Some(node) = pending.pop() {
            if reached.insert(node) {
                pending.extend(users.predecessors(sources.number(node) as u32).map(|user| nodes[user as usize]));
                let links = sources.links(node.file);
                let parent = links.symbol(node.symbol).parent;
                pending.extend((links.symbol(parent).item != Item::Module).then_some(Node { symbol: parent, ..node }));
            }
        }
        let met = wide
            .extract_if(|&(file, path), _| graph.meaning(file, path).iter().any(|used| reached.contains(&used.node)));
        pending.extend(met.flat_map(|(_, users)| users));
    }
    reached
}

/// The files whose signatures may rest on a changed file without naming anything in it: on the `cfg`s of a Rust build
/// script, or on a module that passes on names from outside the tree.
fn resting_on(graph: &Graph, changed: &HashSet<FileId>) -> Vec<FileId> {
    let sources = graph.sources;
    let scripts = changed.iter().filter(|&&file| split(sources.path(file)).1 == "build.rs");
    let built = scripts
        .flat_map(|&script| sources.under(sources.folder(script)))
        .filter(|&file| sources.language(file) == Some("rust"));
    let passes_on = |&file: &FileId| graph.outside_imports(file).next().is_some();
    let passing: HashSet<FileId> = changed.iter().copied().filter(passes_on).collect();
    let takes = |&file: &FileId| {
        graph.loads(file).iter().any(|loaded| passing.contains(loaded))
            && graph
                .outside_imports(file)
                .any(|module| module == "crate" || module.starts_with("./") || module.starts_with("../"))
    };
    built.chain(sources.ids().filter(takes)).collect()
}

/// By file, of two versions with the same paths: whether it changed, holds a symbol that is reached, or imports
/// something that differs.
fn files(graphs: [&Graph; 2], reached: &[HashSet<Node>; 2], changed: &HashSet<&str>) -> Vec<bool> {
    let sources = graphs[1].sources;
    let mut is_touched: Vec<bool> = sources.ids().map(|file| changed.contains(sources.path(file))).collect();
    reached.iter().flatten().for_each(|node| is_touched[node.file as usize] = true);
    let differs = |file: FileId, path: PathIndex| {
        let [old, new] = graphs.map(|graph| graph.meaning(file, path));
        let is_same = |(a, b): (&Use, &Use)| match is_touched[a.node.file as usize] {
            true => {
                graphs[0].label(a.node) == graphs[1].label(b.node)
                    && !reached[0].contains(&a.node)
                    && !reached[1].contains(&b.node)
            }
            false => a == b,
        };
        old.len() != new.len() || !old.iter().zip(new).all(is_same)
    };
    let imports_differ = |file: FileId| {
        (0..)
            .zip(&sources.links(file).paths)
            .any(|(index, path)| matches!(path, Path::Import(_)) && differs(file, index))
    };
    sources.ids().map(|file| is_touched[file as usize] || imports_differ(file)).collect()
}

/// The functions and classes of a file that its other version lacks, with their members. `None` if more than
/// those differs, since an import or a macro can change what any symbol means.
fn differing(own: &Links, other: &Links) -> Option<Vec<SymbolIndex>> {
    let [file, other_file] = [own, other].map(|links| links.symbol(FILE));
    (file.digest == other_file.digest || file.outline? == other_file.outline?).then_some(())?;
    // An outline leaves out the imports that do nothing on loading.
    imports(own).eq(imports(other)).then_some(())?;
    let [mine, theirs] = [own, other].map(top_level);
    let differs = |name: &str| mine.get(name) != theirs.get(name);
    let differing = |links| top_symbols(links).filter(move |&symbol| differs(Links::name(links, symbol)));
    let is_plain = |links| {
        differing(links).all(|symbol| matches!(Links::symbol(links, symbol).item, Item::Function | Item::Class))
    };
    (is_plain(own) && is_plain(other))
        .then(|| differing(own).flat_map(|symbol| own.members(symbol).chain([symbol])).collect())
}

fn imports(links: &Links) -> impl Iterator<Item = [Option<&str>; 3]> {
    let at_top = links.imports.iter().filter(|import| import.symbol == FILE);
    at_top.map(|import| [Some(import.module), import.name, Some(import.alias)].map(|word| Some(links.word(word?))))
}

fn top_symbols(links: &Links) -> impl Iterator<Item = SymbolIndex> {
    (1..links.symbols.len() as SymbolIndex).filter(|&symbol| links.symbol(symbol).parent == FILE)
}

/// By name: each definition's digest, and whether it is public.
fn top_level(links: &Links) -> HashMap<&str, Vec<(Digest, bool)>> {
    let mut by_name: HashMap<&str, Vec<_>> = HashMap::default();
    for symbol in top_symbols(links) {
        by_name.entry(links.name(symbol)).or_default().push((links.symbol(symbol).digest, links.symbol(symbol).public));
    }
    by_name
}

/// The paths in a symbol's signature. A variable's type may be that of its value, and a type's private fields decide
/// what it can do. A Python constructor declares attributes. In a changed file, a function's result may be inferred
/// from its neighbours'.
fn shown(links: &Links, symbol: SymbolIndex, is_changed: bool) -> impl Iterator<Item = PathIndex> {
    let shows_all = is_changed
        || matches!(links.symbol(symbol).item, Item::Variable | Item::Type)
        || INITIALIZERS.contains(&links.own_name(symbol));
    let mentions = links.mentions_of(symbol).iter().filter(move |mention| mention.in_signature || shows_all);
    mentions.map(|mention| mention.path)
}
