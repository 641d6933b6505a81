//! Follows names through scopes, imports and re-exports, for any ecosystem.
//!
//! Re-exports may form cycles. A look-up that meets itself gives nothing there, and whatever rested on
//! that is remembered only until the outermost look-up ends. So no answer depends on the order of
//! look-ups, or on which thread made them.

use canontra_engine::Item;
use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

use crate::ecosystems::Ecosystem;
use crate::links::{Meaning, Path, PathIndex, Scope};
use crate::{FileId, Node, Sources};

/// A chain of re-exports that is longer than this is taken to lead outside the tree.
const MOST_DEPTH: u32 = 2000;

/// Beyond so many, answers outgrow the processor's cache and cost more than they save.
const MOST_ANSWERS: usize = 6000;

/// A module, in its ecosystem's numbering.
pub(crate) type ModuleId = u32;

/// One thing that a name may mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Target {
    Symbol(Node),
    /// Something that a symbol holds or computes: a field, an inherited member, a loop's variable.
    Within(Node),
    Module(ModuleId),
    /// Something outside the tree.
    External,
}

/// All that a name may mean. With none, it is not defined.
pub(crate) type Targets = SmallVec<[Target; 2]>;

/// Members that are declared apart from their types.
#[derive(Debug, Default)]
pub(crate) struct Attachments {
    /// By type or trait.
    pub members: HashMap<Node, Vec<Node>>,
    /// By member.
    pub owners: HashMap<Node, SmallVec<[Node; 2]>>,
}

impl Attachments {
    /// Adds some members, each with its owner.
    pub fn add(&mut self, attached: &[(Node, Node)]) {
        self.owners.reserve(attached.len());
        for &(member, owner) in attached {
            self.members.entry(owner).or_default().push(member);
            self.owners.entry(member).or_default().push(owner);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Query<'a> {
    Path(FileId, PathIndex),
    Import(FileId, u32),
    Member(ModuleId, &'a str),
}

#[derive(Default)]
struct Answer {
    targets: Targets,
    /// The last round in which it holds. One that is under way, or that met one which was, is provisional.
    last_round: u32,
}

pub(crate) struct Resolver<'a, 'e> {
    pub sources: &'a Sources<'a>,
    ecosystem: &'e dyn Ecosystem<'a>,
    attachments: &'e Attachments,
    /// The position of each look-up's answer.
    places: HashMap<Query<'a>, u32>,
    answers: Vec<Answer>,
    /// The answers of outermost look-ups that met a cycle. They hold whenever the look-up is the outermost again.
    outermost: HashMap<Query<'a>, Targets>,
    /// It rises when an outermost look-up ends, which drops every provisional answer.
    round: u32,
    met_provisional: bool,
    depth: u32,
}

impl<'a, 'e> Resolver<'a, 'e> {
    pub fn new(sources: &'a Sources<'a>, ecosystem: &'e dyn Ecosystem<'a>, attachments: &'e Attachments) -> Self {
        let (places, answers, outermost) = Default::default();
        Resolver {
            sources,
            ecosystem,
            attachments,
            places,
            answers,
            outermost,
            round: 1,
            met_provisional: false,
            depth: 0,
        }
    }

    /// Forgets its answers if they have become many. No look-up may be under way.
    pub fn trim(&mut self) {
        if self.answers.len() > MOST_ANSWERS {
            self.places.clear();
            self.answers.clear();
            self.outermost.clear();
        }
    }

    /// What each of a file's paths means.
    pub fn paths(&mut self, file: FileId) -> Vec<Targets> {
        let links = self.sources.links(file);
        let mut all: Vec<Targets> = Vec::with_capacity(links.paths.len());
        for (index, &path) in (0..).zip(&links.paths) {
            all.push(match path {
                Path::Member(prefix, member) => self.members(&all[prefix as usize], links.word(member)),
                _ => self.last_step(file, index),
            });
        }
        all
    }

    /// What [`Resolver::paths`] gives for one path.
    pub fn whole_path(&mut self, file: FileId, path: PathIndex) -> Targets {
        let links = self.sources.links(file);
        let Path::Member(prefix, member) = links.paths[path as usize] else { return self.last_step(file, path) };
        let prefix = self.whole_path(file, prefix);
        self.members(&prefix, links.word(member))
    }

    /// Whether an import gives nothing of the tree.
    pub fn is_outside(&mut self, file: FileId, import: u32) -> bool {
        self.import(file, import).iter().all(|&target| target == Target::External)
    }

    pub fn path(&mut self, file: FileId, path: PathIndex) -> Targets {
        self.remember(Query::Path(file, path), |resolver| resolver.last_step(file, path))
    }

    fn last_step(&mut self, file: FileId, path: PathIndex) -> Targets {
        let links = self.sources.links(file);
        match links.paths[path as usize] {
            Path::Name(Scope::Symbol(symbol), name) => {
                self.ecosystem.name(self, Node { file, symbol }, links.word(name))
            }
            Path::Name(scope, name) => self.defined(file, scope, links.word(name)),
            Path::Import(import) => self.import(file, import),
            Path::Text(text) => self.ecosystem.text(self, file, links.word(text)),
            Path::Receiver(symbol) => match self.attachments.owners.get(&Node { file, symbol }) {
                Some(owners) => owners.iter().map(|&owner| Target::Symbol(owner)).collect(),
                None => smallvec![Target::Symbol(Node { file, symbol })],
            },
            Path::Member(prefix, member) => {
                let prefix = self.path(file, prefix);
                self.members(&prefix, links.word(member))
            }
        }
    }

    /// What an import gives, by its position in its file.
    pub fn import(&mut self, file: FileId, import: u32) -> Targets {
        let entry = &self.sources.links(file).imports[import as usize];
        self.remember(Query::Import(file, import), |resolver| resolver.ecosystem.import(resolver, file, entry))
    }

    /// What one scope of a file defines a name as.
    pub fn defined(&mut self, file: FileId, scope: Scope, name: &'a str) -> Targets {
        let mut targets = Targets::new();
        for meaning in self.sources.links(file).meanings(scope, name) {
            match meaning {
                Meaning::Symbol(symbol) => targets.push(Target::Symbol(Node { file, symbol })),
                Meaning::Within(symbol) => targets.push(Target::Within(Node { file, symbol })),
                Meaning::Path(path) => append(&mut targets, self.path(file, path)),
            }
        }
        targets
    }

    /// What a name means as a member of a module.
    pub fn member(&mut self, module: ModuleId, name: &'a str) -> Targets {
        self.remember(Query::Member(module, name), |resolver| resolver.ecosystem.member(resolver, module, name))
    }

    /// What a name means as a member of any of some targets.
    pub fn members(&mut self, targets: &[Target], name: &'a str) -> Targets {
        let mut found = Targets::new();
        for &target in targets {
            match target {
                Target::Module(module) => append(&mut found, self.member(module, name)),
                Target::Symbol(node) => append(&mut found, self.symbol_member(node, name)),
                Target::Within(_) | Target::External => found.push(target),
            }
        }
        tidy(found)
    }

    fn symbol_member(&mut self, node: Node, name: &'a str) -> Targets {
        let mut found = self.defined(node.file, Scope::Symbol(node.symbol), name);
        for &attached in self.attachments.members.get(&node).into_iter().flatten() {
            let links = self.sources.links(attached.file);
            if links.symbol(attached.symbol).item == Item::Block {
                found.extend(self.defined(attached.file, Scope::Symbol(attached.symbol), name));
            } else if links.name(attached.symbol).strip_suffix(name).is_some_and(|owner| owner.ends_with('.')) {
                found.push(Target::Symbol(attached));
            }
        }
        if found.is_empty() { smallvec![Target::Within(node)] } else { found }
    }

    fn remember(&mut self, query: Query<'a>, answer: impl FnOnce(&mut Self) -> Targets) -> Targets {
        let place = *self.places.entry(query).or_insert_with(|| {
            self.answers.push(Answer::default());
            self.answers.len() as u32 - 1
        }) as usize;
        let Answer { targets, last_round } = &self.answers[place];
        if *last_round >= self.round {
            self.met_provisional |= *last_round == self.round;
            return Targets::from_slice(targets);
        }
        if self.depth == 0
            && let Some(targets) = self.outermost.get(&query)
        {
            return Targets::from_slice(targets);
        }
        if self.depth == MOST_DEPTH {
            self.met_provisional = true;
            return smallvec![Target::External];
        }
        self.answers[place] = Answer { targets: Targets::new(), last_round: self.round };
        let outer = std::mem::take(&mut self.met_provisional);
        self.depth += 1;
        let targets = tidy(answer(self));
        self.depth -= 1;
        let last_round = if self.met_provisional { self.round } else { u32::MAX };
        self.answers[place] = Answer { targets: Targets::from_slice(&targets), last_round };
        self.met_provisional |= outer;
        if self.depth == 0 && std::mem::take(&mut self.met_provisional) {
            self.round += 1;
            self.outermost.insert(query, targets.clone());
        }
        targets
    }
}

/// As `extend`, and much faster for a first answer, which is mostly the only one.
#[inline]
pub(crate) fn append(targets: &mut Targets, more: Targets) {
    if targets.is_empty() { *targets = more } else { more.iter().for_each(|&target| targets.push(target)) }
}

fn tidy(mut targets: Targets) -> Targets {
    if targets.len() > 1 {
        targets.sort_unstable();
        targets.dedup();
    }
    targets
}
