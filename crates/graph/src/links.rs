//! What one file defines, imports and mentions, in a form that can be stored.

mod extract;
mod face;
mod flows;
mod hints;
mod index;
mod mentions;

use std::sync::{LazyLock, OnceLock};

use canontra_engine::{Digest, Item};
use serde::{Deserialize, Serialize};

pub(crate) use extract::Extraction;
pub use extract::Extractor;
pub(crate) use face::Face;
pub use hints::{Hint, HintKind, Loading};
use index::Index;
use mentions::Spelled;

/// A string of a file's [`Links`]. The first is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Word(u32);

impl Word {
    /// The second is `*`.
    const STAR: Word = Word(1);
}

/// A position in [`Links::symbols`].
pub type SymbolIndex = u32;
/// A position in [`Links::paths`].
pub type PathIndex = u32;

/// The symbol that stands for the file itself: its load-time code, and the scope of its top-level names.
pub const FILE: SymbolIndex = 0;

/// The links of one file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Links {
    text: String,
    word_ends: Vec<u32>,
    /// The file itself, then its top-level symbols and methods, each before its members.
    pub symbols: Vec<Symbol>,
    /// Each name that it imports, or the module where it takes none.
    pub imports: Vec<Import>,
    /// What names mean in its scopes, sorted by scope and name.
    pub definitions: Vec<Definition>,
    /// The distinct dotted paths that it mentions, each after its prefix.
    pub paths: Vec<Path>,
    /// Which symbol mentions which path, sorted.
    pub mentions: Vec<Mention>,
    /// Its call sites, sorted by symbol.
    pub calls: Vec<Call>,
    /// What only its ecosystem knows the meaning of.
    pub facts: Vec<Fact>,
    /// What its code may reach that no name shows, sorted by symbol.
    pub hints: Vec<Hint>,
    /// In a compiled language, the hash of the file's own code less its private imports.
    pub header: Digest,
    /// By symbol, and once more for the end.
    starts: Vec<Starts>,
    #[serde(skip)]
    index: OnceLock<Index>,
    #[serde(skip)]
    spelled: OnceLock<Spelled>,
}

/// Where a symbol's mentions and hints start.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Starts {
    mentions: u32,
    hints: u32,
}

/// A top-level symbol, a method, or the file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Symbol {
    /// Its qualified name.
    pub name: Word,
    /// The symbol that it is a member of.
    pub parent: SymbolIndex,
    /// What it is.
    pub item: Item,
    /// Whether clients see it.
    pub public: bool,
    /// Its first line.
    pub line: u32,
    /// The hash of its normalized tree, members included.
    pub digest: Digest,
    /// The hash of a module's own code, of a class without its methods, and in a compiled language of any
    /// other symbol without its body.
    pub outline: Option<Digest>,
    /// How much of it takes effect when its file is loaded.
    pub loading: Loading,
}

/// One name taken from a module.
#[derive(Debug, Serialize, Deserialize)]
pub struct Import {
    /// The symbol that holds the import.
    pub symbol: SymbolIndex,
    /// The module, as written.
    pub module: Word,
    /// The name taken: empty for the module itself, `*` for every name. `None` if the import lists nothing.
    pub name: Option<Word>,
    /// The name that it binds, or nothing.
    pub alias: Word,
}

/// Where a name is defined or looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Scope {
    /// The file, or a module or class in it.
    Symbol(SymbolIndex),
    /// One binding in a function, by its number. Only those that stand for an import are defined.
    Binding(u32),
    /// The names that other files import, where a language keeps those apart.
    Exports,
}

/// One meaning of a name. A name may have several: under conditions, or as a type and as a value.
#[derive(Debug, Serialize, Deserialize)]
pub struct Definition {
    /// Its scope.
    pub scope: Scope,
    /// The name.
    pub name: Word,
    /// What it means.
    pub meaning: Meaning,
}

/// What a defined name means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Meaning {
    /// A symbol of the file.
    Symbol(SymbolIndex),
    /// A value that a symbol's code assigns, and that is no symbol itself.
    Within(SymbolIndex),
    /// Whatever a path does.
    Path(PathIndex),
}

/// The last step of a dotted path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Path {
    /// A name, with the scope that declares it, or else the module that it stands in.
    Name(Scope, Word),
    /// What an import gives, by its position.
    Import(u32),
    /// The receiver of a method, or of the methods of a symbol.
    Receiver(SymbolIndex),
    /// Text that the ecosystem resolves by itself, such as a dotted name in a string.
    Text(Word),
    /// A member of another path.
    Member(PathIndex, Word),
}

/// A symbol's use of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mention {
    /// The innermost symbol round it.
    pub symbol: SymbolIndex,
    /// The whole path: `a.b.c` does not also mention `a.b`.
    pub path: PathIndex,
    /// Whether it is assigned to.
    pub writes: bool,
    /// Whether it stands in the symbol's signature, and not in a body or an initializer.
    pub in_signature: bool,
}

/// A call of a path.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Call {
    /// The innermost symbol round it.
    pub symbol: SymbolIndex,
    /// The callee.
    pub path: PathIndex,
    /// Where each argument comes from and where the result goes, such as `(p0, limit=v2) → RETURN`.
    pub flow: Word,
}

/// Something that an ecosystem notes about a file, to use when it resolves names.
#[derive(Debug, Serialize, Deserialize)]
pub struct Fact {
    /// The symbol that it is about.
    pub symbol: SymbolIndex,
    /// Which fact it is, in the ecosystem's own numbering.
    pub key: u8,
    /// Its value.
    pub value: Word,
}

impl Links {
    /// The links of a file that was not parsed: it is one symbol, and mentions nothing.
    pub(crate) fn empty() -> &'static Links {
        static EMPTY: LazyLock<Links> = LazyLock::new(|| {
            let (name, digest) = Default::default();
            let file = Symbol {
                name,
                parent: FILE,
                item: Item::Module,
                public: false,
                line: 1,
                digest,
                outline: None,
                loading: Loading::Inert,
            };
            Links { word_ends: vec![0], symbols: vec![file], starts: vec![Starts::default(); 2], ..Links::default() }
        });
        &EMPTY
    }

    /// The text of a word.
    #[inline]
    pub fn word(&self, Word(index): Word) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.word_ends[before as usize]);
        &self.text[start as usize..self.word_ends[index as usize] as usize]
    }

    /// Whether any word is a name, or a path with that name in it.
    pub(crate) fn spells(&self, name: &str) -> bool {
        let words = || (0..self.word_ends.len() as u32).map(|index| self.word(Word(index)));
        let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '_';
        let has_part = |part: &str| words().any(|word| word.split(is_separator).any(|own| own == part));
        memchr::memmem::find(self.text.as_bytes(), name.as_bytes()).is_some() && name.split(is_separator).all(has_part)
    }

    /// One symbol.
    #[inline]
    pub fn symbol(&self, symbol: SymbolIndex) -> &Symbol {
        &self.symbols[symbol as usize]
    }

    /// A symbol's qualified name.
    #[inline]
    pub fn name(&self, symbol: SymbolIndex) -> &str {
        self.word(self.symbol(symbol).name)
    }

    /// The last part of a symbol's name.
    pub fn own_name(&self, symbol: SymbolIndex) -> &str {
        self.name(symbol).rsplit('.').next().unwrap_or_default()
    }

    /// A symbol's members, at any depth.
    pub fn members(&self, symbol: SymbolIndex) -> impl Iterator<Item = SymbolIndex> {
        (symbol + 1..self.symbols.len() as u32).take_while(move |&member| self.symbol(member).parent >= symbol)
    }

    /// The innermost module round a symbol, or the symbol itself if it is one.
    pub fn module_of(&self, mut symbol: SymbolIndex) -> SymbolIndex {
        while self.symbol(symbol).item != Item::Module {
            symbol = self.symbol(symbol).parent;
        }
        symbol
    }

    /// What a name means in one scope.
    pub fn meanings(&self, scope: Scope, name: &str) -> impl Iterator<Item = Meaning> {
        self.index.get_or_init(|| Index::of(self)).find(self, scope, name).iter().map(|found| found.meaning)
    }

    /// The facts with one key, each with its symbol.
    pub fn facts(&self, key: u8) -> impl Iterator<Item = (SymbolIndex, &str)> {
        self.facts.iter().filter(move |fact| fact.key == key).map(|fact| (fact.symbol, self.word(fact.value)))
    }

    /// The hints in one symbol's own code.
    #[inline]
    pub fn hints_of(&self, symbol: SymbolIndex) -> &[Hint] {
        let [start, end] = [symbol, symbol + 1].map(|symbol| self.starts[symbol as usize].hints as usize);
        &self.hints[start..end]
    }

    /// The values of the file's hints of one kind, each with its symbol.
    pub fn hinted(&self, kind: HintKind) -> impl Iterator<Item = (SymbolIndex, &str)> {
        self.hints.iter().filter(move |hint| hint.kind == kind).map(|hint| (hint.symbol, self.word(hint.value)))
    }

    /// The imports that take every name, each with its position.
    pub fn star_imports(&self) -> impl Iterator<Item = (u32, &Import)> {
        (0..).zip(&self.imports).filter(|(_, import)| import.name == Some(Word::STAR))
    }

    /// The mentions in one symbol's own code.
    #[inline]
    pub fn mentions_of(&self, symbol: SymbolIndex) -> &[Mention] {
        let [start, end] = [symbol, symbol + 1].map(|symbol| self.starts[symbol as usize].mentions as usize);
        &self.mentions[start..end]
    }

    /// The steps of a path, last first.
    pub fn steps(&self, path: PathIndex) -> impl Iterator<Item = Path> {
        std::iter::successors(Some(self.paths[path as usize]), |&step| match step {
            Path::Member(prefix, _) => Some(self.paths[prefix as usize]),
            _ => None,
        })
    }

    /// Where a path starts.
    pub fn first_step(&self, path: PathIndex) -> Path {
        match self.paths[path as usize] {
            Path::Member(prefix, _) => self.first_step(prefix),
            first => first,
        }
    }

    /// A path as text.
    pub fn spell(&self, path: PathIndex) -> String {
        match self.paths[path as usize] {
            Path::Name(_, word) | Path::Text(word) => self.word(word).to_owned(),
            Path::Import(import) => self.word(self.imports[import as usize].module).to_owned(),
            Path::Receiver(_) => "self".to_owned(),
            Path::Member(prefix, member) => format!("{}.{}", self.spell(prefix), self.word(member)),
        }
    }
}
