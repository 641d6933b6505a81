//! All of one file's links that resolving another file can read.

use canontra_engine::Item;

use super::{Definition, Fact, Import, Links, Meaning, Path, PathIndex, Scope, Symbol, SymbolIndex};

/// A file's symbols, imports, definitions and facts, and what its macros mention. It is written without the
/// numbers of words and paths, which an edit to a body shifts.
#[derive(PartialEq, Eq)]
pub(crate) struct Face<'a>(Vec<Entry<'a>>);

#[derive(PartialEq, Eq)]
enum Entry<'a> {
    Symbol { name: &'a str, parent: SymbolIndex, item: Item, public: bool },
    Import { symbol: SymbolIndex, module: &'a str, name: Option<&'a str>, alias: &'a str },
    Definition { scope: Scope, name: &'a str, meaning: Vec<Step<'a>> },
    Fact { symbol: SymbolIndex, key: u8, value: &'a str },
    Macro { mentions: Vec<Vec<Step<'a>>> },
}

/// A [`Meaning`], or one step of a [`Path`].
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Step<'a> {
    Symbol(SymbolIndex),
    Within(SymbolIndex),
    Name(Scope, &'a str),
    Import(u32),
    Receiver(SymbolIndex),
    Text(&'a str),
    Member(&'a str),
}

impl<'a> Face<'a> {
    /// The face that a file would have without some functions, which are sorted. `None` if one of them is no plain
    /// function or shows by more than its name, or if the face depends on a function's locals.
    pub fn of(links: &'a Links, left_out: &[SymbolIndex]) -> Option<Face<'a>> {
        // Every field is named, so that a new one breaks the build here.
        let Links {
            symbols,
            imports,
            definitions,
            facts,
            paths: _,
            mentions: _,
            text: _,
            word_ends: _,
            calls: _,
            hints: _,
            header: _,
            starts: _,
            index: _,
            spelled: _,
        } = links;
        let (writer, mut entries) = (Writer { links, left_out }, Vec::new());
        for (index, entry) in (0..).zip(symbols) {
            let &Symbol { name, parent, item, public, line: _, digest: _, outline: _, loading: _ } = entry;
            if writer.symbol(index).is_none() {
                (item == Item::Function && links.symbol(parent).item == Item::Module).then_some(())?;
                continue;
            }
            entries.push(Entry::Symbol { name: links.word(name), parent: writer.symbol(parent)?, item, public });
            if item == Item::Macro {
                let mentions = links.mentions_of(index).iter().map(|mention| writer.path(mention.path));
                let mut mentions: Vec<_> = mentions.collect::<Option<_>>()?;
                mentions.sort_unstable();
                entries.push(Entry::Macro { mentions });
            }
        }
        for &Import { symbol, module, name, alias } in imports {
            let (module, name, alias) = (links.word(module), name.map(|name| links.word(name)), links.word(alias));
            entries.push(Entry::Import { symbol: writer.symbol(symbol)?, module, name, alias });
        }
        for &Definition { scope, name, meaning } in definitions {
            let name = links.word(name);
            match scope {
                Scope::Binding(_) => {}
                Scope::Symbol(module) if writer.left_out(module, name).any(|it| meaning == Meaning::Symbol(it)) => {}
                _ => entries.push(Entry::Definition {
                    scope: writer.scope(scope)?,
                    name,
                    meaning: writer.meaning(meaning)?,
                }),
            }
        }
        for &Fact { symbol, key, value } in facts {
            // A module's fact about a name says who can see it.
            if writer.left_out(symbol, links.word(value)).next().is_none() {
                entries.push(Entry::Fact { symbol: writer.symbol(symbol)?, key, value: links.word(value) });
            }
        }
        Some(Face(entries))
    }
}

/// Writes the parts of a face. Each is `None` if it refers to a function that is left out, or to a local.
struct Writer<'a, 'l> {
    links: &'a Links,
    left_out: &'l [SymbolIndex],
}

impl<'a> Writer<'a, '_> {
    /// The functions of one module and name that are left out.
    fn left_out(&self, module: SymbolIndex, name: &str) -> impl Iterator<Item = SymbolIndex> {
        let is_it =
            move |&symbol: &_| self.links.symbol(symbol).parent == module && self.links.own_name(symbol) == name;
        self.left_out.iter().copied().filter(is_it)
    }

    fn symbol(&self, symbol: SymbolIndex) -> Option<SymbolIndex> {
        self.left_out.binary_search(&symbol).err().map(|before| symbol - before as SymbolIndex)
    }

    fn scope(&self, scope: Scope) -> Option<Scope> {
        match scope {
            Scope::Symbol(symbol) => self.symbol(symbol).map(Scope::Symbol),
            Scope::Binding(_) => None,
            Scope::Exports => Some(scope),
        }
    }

    fn meaning(&self, meaning: Meaning) -> Option<Vec<Step<'a>>> {
        match meaning {
            Meaning::Symbol(symbol) => Some(vec![Step::Symbol(self.symbol(symbol)?)]),
            Meaning::Within(symbol) => Some(vec![Step::Within(self.symbol(symbol)?)]),
            Meaning::Path(path) => self.path(path),
        }
    }

    fn path(&self, path: PathIndex) -> Option<Vec<Step<'a>>> {
        let links = self.links;
        let (mut steps, last) = match links.paths[path as usize] {
            Path::Name(scope, name) => (Vec::new(), Step::Name(self.scope(scope)?, links.word(name))),
            Path::Import(import) => (Vec::new(), Step::Import(import)),
            Path::Receiver(symbol) => (Vec::new(), Step::Receiver(self.symbol(symbol)?)),
            Path::Text(text) => (Vec::new(), Step::Text(links.word(text))),
            Path::Member(prefix, member) => (self.path(prefix)?, Step::Member(links.word(member))),
        };
        steps.push(last);
        Some(steps)
    }
}
