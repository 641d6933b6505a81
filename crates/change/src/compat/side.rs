//! One version of a tree, with its files parsed as the rules ask for them.

use std::iter::successors;
use std::sync::{Arc, OnceLock};

use canontra_engine::Item;
use canontra_graph::links::{FILE, Import, Meaning, Scope};
use canontra_graph::{FileId, Graph, Node, Reach, Sources, Use};
use canontra_identity::SymbolId;
use canontra_ir::{Kind, Link, Marks, Node as TreeNode, Tree};
use foldhash::{HashMap, HashSet};

use super::Differences;
use super::memo::Memo;
use crate::FileDiff;
use crate::parsed::Parsed;
use crate::symbols::View;

/// A file, once it has been asked for.
type Slot = Arc<OnceLock<Option<Box<Parsed>>>>;

pub(super) struct Side<'s> {
    pub graph: &'s Graph<'s>,
    pub is_old: bool,
    files: Vec<Slot>,
    /// The files that differ and have been parsed already.
    viewed: HashMap<FileId, &'s Parsed>,
    /// Its classes and types, sorted by name.
    types: OnceLock<Vec<Node>>,
    /// What JavaScript's modules pass on from outside the tree.
    passed_on: OnceLock<HashMap<(FileId, String), String>>,
    /// By a file and a kind: its statements of that kind, sorted by subject.
    statements: Memo<(FileId, u8), Arc<[TreeNode]>>,
}

impl<'s> Side<'s> {
    /// The old and the new version. A file whose bytes do not differ is parsed once for both.
    pub fn pair([old, new]: [&'s Graph<'s>; 2], Differences { files, views }: Differences<'s>) -> [Side<'s>; 2] {
        let differing: HashSet<&str> = files.iter().flat_map(FileDiff::paths).collect();
        let olds: Vec<Slot> = old.sources.ids().map(|_| Slot::default()).collect();
        let twin = |path: &str| old.sources.find(path).filter(|_| !differing.contains(path));
        let news = new
            .sources
            .ids()
            .map(|file| twin(new.sources.path(file)).map_or_else(Slot::default, |twin| olds[twin as usize].clone()))
            .collect();
        [Side::new(old, true, olds, views), Side::new(new, false, news, views)]
    }

    fn new(graph: &'s Graph<'s>, is_old: bool, files: Vec<Slot>, views: &'s [[Option<View>; 2]]) -> Side<'s> {
        let views = views.iter().flat_map(|both| &both[usize::from(!is_old)]);
        Side {
            graph,
            is_old,
            files,
            viewed: views.filter_map(|view| Some((graph.sources.find(&view.path)?, &view.file))).collect(),
            types: OnceLock::new(),
            passed_on: OnceLock::new(),
            statements: Memo::default(),
        }
    }

    /// Whether a file is source code that does not parse. A module may also be data.
    pub fn is_broken(&self, file: FileId) -> bool {
        self.graph.sources.language(file).is_some() && !self.graph.sources.is_parsed(file)
    }

    fn file(&self, file: FileId) -> Option<&Parsed> {
        let sources: &Sources = self.graph.sources;
        let parse = || Parsed::new(&sources.bytes(file)?, sources.dialect(file)?).map(Box::new);
        self.viewed.get(&file).copied().or_else(|| self.files[file as usize].get_or_init(parse).as_deref())
    }

    /// The declarations of the symbols among some meanings.
    pub fn definitions<'u>(&'s self, meaning: impl IntoIterator<Item = &'u Use>) -> Vec<Definition<'s>> {
        meaning
            .into_iter()
            .filter(|used| used.reach == Reach::Exact)
            .filter_map(|used| self.definition(used.node))
            .collect()
    }

    /// The classes and types with one qualified name, in the files whose paths pass a test.
    pub fn types_named(&'s self, name: &str, is_place: impl Fn(&str) -> bool) -> Vec<Definition<'s>> {
        let sources = self.graph.sources;
        let name_of = |node: &Node| sources.links(node.file).name(node.symbol);
        let types = self.types.get_or_init(|| {
            let is_type =
                |node: &Node| matches!(sources.links(node.file).symbol(node.symbol).item, Item::Class | Item::Type);
            let mut types: Vec<Node> = self.graph.nodes().filter(is_type).collect();
            types.sort_by_key(name_of);
            types
        });
        let named =
            types[types.partition_point(|node| name_of(node) < name)..].iter().take_while(|node| name_of(node) == name);
        named.filter(|node| is_place(sources.path(node.file))).filter_map(|&node| self.definition(node)).collect()
    }

    /// The top-level symbols with one name in some files.
    pub fn named_in(&'s self, files: impl IntoIterator<Item = FileId>, name: &str) -> Vec<Definition<'s>> {
        let declared = |file| {
            self.graph.sources.links(file).meanings(Scope::Symbol(FILE), name).filter_map(move |meaning| {
                if let Meaning::Symbol(symbol) = meaning { self.definition(Node { file, symbol }) } else { None }
            })
        };
        files.into_iter().flat_map(declared).collect()
    }

    /// The files that are other programs than in the other version.
    pub fn changed_files(&self) -> impl Iterator<Item = FileId> {
        self.viewed.keys().copied()
    }

    /// A symbol's declaration.
    pub fn definition(&'s self, symbol: Node) -> Option<Definition<'s>> {
        let file = self.file(symbol.file)?;
        let outline = file.analysis.outline();
        // The file may have been written to since its links were read.
        let node =
            ((symbol.symbol as usize) < outline.count()).then(|| outline.symbol(SymbolId(symbol.symbol)).node)?;
        Some(Definition { side: self, file, id: symbol.file, host: None, node })
    }
}

/// A node of one version's trees: a declaration, or any part of one.
#[derive(Clone, Copy)]
pub(super) struct Definition<'s> {
    pub side: &'s Side<'s>,
    pub file: &'s Parsed,
    id: FileId,
    /// The symbol whose source `file` is made from, if that is not the file itself.
    host: Option<Node>,
    pub node: TreeNode,
}

impl<'s> Definition<'s> {
    pub fn tree(&self) -> &'s Tree {
        self.file.tree()
    }

    /// Another node of the same file.
    pub fn at(&self, node: TreeNode) -> Definition<'s> {
        Definition { node, ..*self }
    }

    /// The root of a tree that was parsed from part of its source, such as a macro's input.
    pub fn reparsed(&self, file: &'s Parsed) -> Definition<'s> {
        Definition { file, host: Some(self.symbol()), node: TreeNode::ROOT, ..*self }
    }

    pub fn parent(&self) -> Option<Definition<'s>> {
        (self.node != TreeNode::ROOT).then(|| self.at(self.tree().parent(self.node)))
    }

    /// It and all that are round it, innermost first.
    pub fn outward(&self) -> impl Iterator<Item = Definition<'s>> + use<'s> {
        successors(Some(*self), Definition::parent)
    }

    /// It and all that is under it, in preorder.
    pub fn subtree(&self) -> impl Iterator<Item = Definition<'s>> + use<'s> {
        let root = *self;
        self.tree().subtree(self.node).map(move |node| root.at(node))
    }

    pub fn kind(&self) -> Kind {
        self.tree().kind(self.node)
    }

    pub fn bits(&self) -> u32 {
        self.tree().bits(self.node)
    }

    pub fn text(&self) -> &'s str {
        self.file.word(self.node)
    }

    pub fn is_public(&self) -> bool {
        self.tree().has(self.node, Marks::PUBLIC)
    }

    pub fn children(&self) -> impl Iterator<Item = Definition<'s>> + use<'s> {
        let parent = *self;
        self.tree().children(self.node).map(move |node| parent.at(node))
    }

    /// The first child of a kind.
    pub fn child(&self, kind: Kind) -> Option<Definition<'s>> {
        self.children().find(|child| child.kind() == kind)
    }

    /// The statements of its file that are of a kind and whose subjects start in some way. A kind has one `subject`.
    pub fn statements(&self, kind: Kind, subject: fn(Definition<'s>) -> &'s str, start: &str) -> Vec<Definition<'s>> {
        let subject_of = |&statement: &TreeNode| subject(self.at(statement));
        let sorted = self.side.statements.get_or((self.id, kind.0), || {
            let mut all: Vec<TreeNode> =
                self.tree().children(TreeNode::ROOT).filter(|&it| self.tree().kind(it) == kind).collect();
            all.sort_by_key(subject_of);
            all.into()
        });
        let rest = &sorted[sorted.partition_point(|statement| subject_of(statement) < start)..];
        rest.iter().take_while(|it| subject_of(it).starts_with(start)).map(|&statement| self.at(statement)).collect()
    }

    pub fn path(&self) -> &'s str {
        self.side.graph.sources.path(self.id)
    }

    pub fn line(&self) -> u32 {
        self.file.line(self.node)
    }

    /// Its source, for a message.
    pub fn quote(&self) -> String {
        self.file.quote(self.node)
    }

    /// Its source and the source that it replaces, for a message.
    pub fn in_place_of(&self, old: &Definition) -> String {
        let (is, was) = (self.quote(), old.quote());
        if is == was { format!("{is}, which means something else now") } else { format!("{is}, which was {was}") }
    }

    /// The innermost symbol round it.
    pub fn symbol(&self) -> Node {
        let symbol = || self.file.analysis.outline().owner(self.node).0;
        self.host.unwrap_or_else(|| Node { file: self.id, symbol: symbol() })
    }

    /// The methods or impl blocks of its symbol that are declared apart from it.
    pub fn attached(&self) -> Vec<Definition<'s>> {
        self.side.graph.attached(self.symbol()).iter().filter_map(|&node| self.side.definition(node)).collect()
    }

    /// The names of the dotted path that it is, if it is one, and the node of the first.
    pub fn dotted(&self) -> Option<(Vec<&'s str>, TreeNode)> {
        let (tree, mut node, mut names) = (self.tree(), self.node, Vec::new());
        while tree.role(node).link == Link::Member {
            names.push(self.file.word(node));
            node = node.next();
        }
        names.push(self.file.word(node));
        names.reverse();
        tree.role(node).name.map(|_| (names, node))
    }

    /// What it means in the tree, if it is a dotted path.
    pub fn meaning(&self) -> &'s [Use] {
        self.dotted().map_or(&[], |(names, _)| self.side.graph.mentioned(self.symbol(), &names))
    }

    /// The declarations that it names, if it is a dotted path that leads into the tree.
    pub fn resolve(&self) -> Vec<Definition<'s>> {
        self.side.definitions(self.meaning())
    }

    /// The path outside the tree that it stands for, if it is a dotted path that a JavaScript module passes on.
    pub fn passed_on(&self) -> Option<String> {
        let (graph, (names, _)) = (self.side.graph, self.dotted()?);
        let links = graph.sources.links(self.id);
        links.imports.iter().find(|import| links.word(import.alias) == names[0])?;
        let all = self.side.passed_on.get_or_init(|| graph.passed_on("javascript"));
        Some([&[all.get(&(self.id, names[0].to_owned()))?.as_str()], &names[1..]].concat().join("."))
    }

    /// The dotted path that it is, with an import's alias replaced by what was imported.
    pub fn imported_name(&self) -> Option<String> {
        let (names, _) = self.dotted()?;
        let links = self.side.graph.sources.links(self.id);
        // An import in a symbol round it wins over one further out, and no other is in scope.
        let outward = |&symbol: &_| (symbol != FILE).then(|| links.symbol(symbol).parent);
        let distance = |&Import { symbol, .. }: &Import| {
            let is_scope = !matches!(links.symbol(symbol).item, Item::Variable | Item::Macro | Item::Block);
            let scope = if is_scope { symbol } else { links.module_of(symbol) };
            successors(Some(self.symbol().symbol), outward).position(|outer| outer == scope)
        };
        let namesakes = links.imports.iter().filter(|import| links.word(import.alias) == names[0]);
        let in_scope = namesakes.filter_map(|import| Some((distance(import)?, import)));
        let import = in_scope.min_by_key(|&(distance, _)| distance).map(|(_, import)| import);
        let origin = import.and_then(|import| Some([links.word(import.module), links.word(import.name?)]));
        let start = origin.unwrap_or([names[0], ""]).into_iter().filter(|part| !matches!(*part, "" | "*"));
        Some(start.chain(names[1..].iter().copied()).collect::<Vec<_>>().join(".").replace("::", "."))
    }
}
