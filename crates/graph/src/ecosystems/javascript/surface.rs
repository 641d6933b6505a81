//! The names that clients can import. A member of an exported namespace goes by its dotted name.

use std::collections::{BTreeMap, BTreeSet};

use canontra_engine::Item;
use canontra_lang_javascript::WHOLE_MODULE;
use smallvec::smallvec;

use super::describe::fact;
use super::entries::{Entry, entries, published_packages, type_detail};
use super::{JavaScript, definitions, is_code};
use crate::links::{FILE, Import, Meaning, Path, PathIndex, Scope};
use crate::resolve::{Resolver, Target, Targets};
use crate::{Clients, Export, FileId, Node, Terms};

/// A name is traced through this many re-exports, which also ends a cycle.
const MOST_STEPS: usize = 32;

/// Namespaces are listed to this depth, as they may hold each other.
const MOST_NESTING: usize = 4;

pub(super) fn surface<'a>(
    ecosystem: &JavaScript<'a>,
    resolver: &mut Resolver<'a, '_>,
    clients: Clients,
) -> Vec<Export<Targets>> {
    let entries = match clients {
        Clients::OfTree => entries(ecosystem.sources, &ecosystem.locator),
        Clients::OfFile => {
            vec![Entry::new(String::new(), smallvec![0])]
        }
    };
    let mut lister = Lister { ecosystem, resolver, module: String::new(), file: 0, exports: Vec::new() };
    for entry in &entries {
        lister.entry(entry, clients);
    }
    if clients == Clients::OfTree {
        lister.commands();
    }
    let promised = entries.iter().filter(|entry| entry.is_promised);
    let loaded = ecosystem.closure(promised.flat_map(|entry| entry.files.clone()).collect(), |file, next| {
        next.extend(ecosystem.loaded(file));
    });
    loaded.into_iter().filter(|&file| is_code(ecosystem.sources, file)).for_each(|file| lister.augmentations(file));
    lister.exports
}

struct Lister<'l, 'a, 'e> {
    ecosystem: &'l JavaScript<'a>,
    resolver: &'l mut Resolver<'a, 'e>,
    /// The module that is being listed, and its file.
    module: String,
    file: FileId,
    exports: Vec<Export<Targets>>,
}

impl<'a> Lister<'_, 'a, '_> {
    fn entry(&mut self, entry: &Entry, clients: Clients) {
        self.module.clone_from(&entry.module);
        if !entry.is_promised {
            self.file = entry.files[0];
            return self.add(Export::UNLISTED.to_owned(), Targets::new(), Terms::default(), false);
        }
        let first = self.exports.len();
        for &file in &entry.files {
            self.file = file;
            self.members("", &mut vec![Target::Module(file)]);
        }
        self.withhold_unimplemented(&entry.code, first);
        // A module with no names is still loaded for its effects or its data.
        let is_bare = self.exports.len() == first;
        if clients == Clients::OfTree {
            self.add("(module)".to_owned(), Targets::new(), Terms::default(), is_bare);
        }
        if entry.is_requirable {
            self.add("(CommonJS build)".to_owned(), Targets::new(), Terms::default(), true);
        }
    }

    /// The programs that each package installs.
    fn commands(&mut self) {
        for (manifest, package) in published_packages(self.ecosystem.sources, &self.ecosystem.locator) {
            (self.module, self.file) = (package.name().to_owned(), manifest);
            for command in package.commands() {
                self.add(format!("(bin {command})"), Targets::new(), Terms::default(), true);
            }
        }
    }

    /// Makes each of the latest exports only a type if no code beside its declaration gives it.
    fn withhold_unimplemented(&mut self, code: &[FileId], first: usize) {
        let ecosystem = self.ecosystem;
        let is_given = |export: &Export<Targets>| code.iter().any(|&file| ecosystem.gives(file, &export.name));
        let shows_all = |&file: &FileId| {
            let starred = ecosystem.starred(file);
            !ecosystem.is_open(file) && starred.open.is_empty() && !starred.has_external
        };
        let exports = &mut self.exports[first..];
        if code.iter().all(shows_all) && exports.iter().any(is_given) {
            let missing = exports.iter_mut().filter(|it| !it.name.contains(['.', ' ']) && !is_given(it));
            missing.for_each(|export| export.terms.is_type_only = true);
        }
    }

    /// What `declare global` and `declare module` add to other modules.
    fn augmentations(&mut self, file: FileId) {
        let links = self.ecosystem.sources.links(file);
        let globals = links.facts(fact::GLOBAL).filter(|&(symbol, _)| symbol != FILE).map(|(it, _)| (it, "globalThis"));
        for (_, name) in links.facts(fact::GLOBAL_NAME) {
            (self.module, self.file) = ("globalThis".to_owned(), file);
            self.add(name.to_owned(), Targets::new(), Terms::default(), true);
        }
        // What is added to a file of the tree counts as that file's.
        let ambient =
            links.facts(fact::AMBIENT).filter(|(_, module)| self.ecosystem.augmented(file, module).is_empty());
        for (symbol, module) in globals.chain(ambient.collect::<Vec<_>>()) {
            (self.module, self.file) = (module.to_owned(), file);
            self.members("", &mut vec![Target::Symbol(Node { file, symbol })]);
        }
    }

    /// Lists the members of the last of some nested holders.
    fn members(&mut self, prefix: &str, holders: &mut Vec<Target>) {
        let Some(&holder) = holders.last() else { return };
        let names = self.givers(holder);
        for (&name, &holder) in &names {
            let meaning = self.meaning(holder, name);
            let terms = match holder {
                Target::Module(file) => self.ecosystem.terms(file, name),
                _ => Terms::default(),
            };
            let is_whole = name == WHOLE_MODULE || name == "*";
            let (first, inner) =
                (self.exports.len(), if is_whole { prefix.to_owned() } else { format!("{prefix}{name}.") });
            for &target in &meaning {
                if (is_whole || self.is_namespace(target)) && !holders.contains(&target) && holders.len() < MOST_NESTING
                {
                    holders.push(target);
                    self.members(&inner, holders);
                    holders.pop();
                }
            }
            // A plain object that is the module is only its members, however it is put together.
            let has_members = self.exports.len() > first || names.len() > 1;
            let is_object = is_whole && has_members && meaning.iter().all(|&target| self.is_plain_object(target));
            let is_promised = !is_object || terms.outside.is_some();
            let meaning = meaning.into_iter().filter(|target| !matches!(target, Target::Module(_))).collect();
            let holder_name = prefix.strip_suffix('.').filter(|_| name == WHOLE_MODULE);
            self.add(holder_name.map_or_else(|| format!("{prefix}{name}"), str::to_owned), meaning, terms, is_promised);
        }
        if let Target::Module(file) = holder {
            for specifier in self.ecosystem.outside_stars(file) {
                self.add(format!("{prefix}* from {specifier}"), Targets::new(), Terms::default(), true);
            }
        }
    }

    /// A holder's names, each with what gives it: the holder, or a module whose exports it copies when it loads.
    fn givers(&self, holder: Target) -> BTreeMap<&'a str, Target> {
        let mut givers: BTreeMap<&str, Target> = self.names(holder).into_iter().map(|name| (name, holder)).collect();
        let Target::Module(module) = holder else { return givers };
        let JavaScript { sources, locator, .. } = self.ecosystem;
        let copied = self.ecosystem.closure(vec![module], |file, next| {
            next.extend(sources.links(file).facts(fact::COMPILED_STAR).flat_map(|(_, it)| locator.find(file, it)));
        });
        for giver in copied.into_iter().skip(1).map(Target::Module) {
            for name in self.names(giver).into_iter().filter(|name| !matches!(*name, "default" | WHOLE_MODULE)) {
                givers.entry(name).or_insert(giver);
            }
        }
        givers
    }

    fn names(&self, holder: Target) -> BTreeSet<&'a str> {
        let sources = self.ecosystem.sources;
        let defined = |file, scope| {
            let links = sources.links(file);
            definitions(links, scope).iter().map(move |definition| (links.word(definition.name), definition.meaning))
        };
        let mut names: BTreeSet<&str> = match holder {
            Target::Module(file) if is_code(sources, file) => {
                let starred = self.ecosystem.starred(file).names.keys().copied();
                let starred = starred.filter(|&name| name != "default" && name != WHOLE_MODULE);
                let blocks = self.ecosystem.augmenting.get(&file).into_iter().flatten();
                let added = blocks.flat_map(|&block| self.names(block));
                defined(file, Scope::Exports).map(|(name, _)| name).chain(starred).chain(added).collect()
            }
            Target::Symbol(node) if self.is_namespace(holder) || self.is_plain_object(holder) => {
                let links = sources.links(node.file);
                let is_public = |meaning| match meaning {
                    Meaning::Symbol(symbol) => {
                        links.symbol(symbol).public || links.facts(fact::IN_NAMESPACE).any(|(it, _)| it == symbol)
                    }
                    _ => true,
                };
                let members = defined(node.file, Scope::Symbol(node.symbol));
                members.filter(|&(_, meaning)| is_public(meaning)).map(|(name, _)| name).collect()
            }
            _ => BTreeSet::new(),
        };
        // `A.f` and `A.prototype.m` are compared as members of `A`.
        let all = names.clone();
        names.retain(|name| !name.match_indices('.').any(|(dot, _)| all.contains(&name[..dot])));
        names
    }

    fn meaning(&mut self, holder: Target, name: &'a str) -> Targets {
        let mut targets = match holder {
            Target::Module(file) => self.resolver.defined(file, Scope::Exports, name),
            _ => Targets::new(),
        };
        if targets.is_empty() {
            targets = self.resolver.members(&[holder], name);
        }
        let detail = |target: &Target| match *target {
            Target::Symbol(Node { file, .. }) | Target::Within(Node { file, .. }) | Target::Module(file) => {
                type_detail(self.ecosystem.sources, file)
            }
            Target::External => 0,
        };
        let best = targets.iter().map(detail).max();
        targets.retain(|target| Some(detail(target)) == best);
        targets.sort_unstable();
        targets.dedup();
        targets
    }

    fn is_namespace(&self, target: Target) -> bool {
        let holds_members = |node: Node| {
            let links = self.ecosystem.sources.links(node.file);
            links.facts(fact::IN_NAMESPACE).any(|(member, _)| links.symbol(member).parent == node.symbol)
        };
        self.item(target) == Some(Item::Module) || matches!(target, Target::Symbol(node) if holds_members(node))
    }

    fn is_plain_object(&self, target: Target) -> bool {
        let is_untyped = |node: Node| self.ecosystem.sources.language(node.file) == Some("javascript");
        match target {
            Target::Symbol(node) => self.item(target) == Some(Item::Variable) && is_untyped(node),
            _ => true,
        }
    }

    fn item(&self, target: Target) -> Option<Item> {
        match target {
            Target::Module(_) => Some(Item::Module),
            Target::Symbol(node) => Some(self.ecosystem.sources.links(node.file).symbol(node.symbol).item),
            Target::Within(_) | Target::External => None,
        }
    }

    fn add(&mut self, name: String, meaning: Targets, terms: Terms, is_promised: bool) {
        self.exports.push(Export { module: self.module.clone(), name, file: self.file, is_promised, meaning, terms });
    }
}

impl<'a> JavaScript<'a> {
    /// The packages outside the tree that a module passes on with `export *`, by itself or through barrels.
    fn outside_stars(&self, module: FileId) -> BTreeSet<&'a str> {
        let mut specifiers = BTreeSet::new();
        self.closure(vec![module], |file, next| {
            let links = self.sources.links(file);
            for (_, star) in links.star_imports().filter(|(_, star)| star.symbol == FILE) {
                specifiers.extend(self.imported(file, star).is_empty().then(|| links.word(star.module)));
                next.extend(self.imported(file, star));
            }
        });
        specifiers
    }

    /// Where a name comes from that a file takes from a module of the tree, if that is outside the tree.
    pub(super) fn outside_origin(&self, file: FileId, import: &Import) -> Option<String> {
        let name = self.sources.links(file).word(import.name?);
        let modules = self.imported(file, import).iter().filter(|&&module| is_code(self.sources, module));
        let module = *modules.max_by_key(|&&module| type_detail(self.sources, module))?;
        if self.gives(module, name) {
            return self.terms(module, name).outside;
        }
        let [only] = Vec::from_iter(self.outside_stars(module))[..] else { return None };
        (!matches!(name, "" | "*")).then(|| format!("{only}.{name}"))
    }

    /// Traces a name through its re-exports, to see what they do to it.
    fn terms(&self, mut file: FileId, mut name: &'a str) -> Terms {
        let mut terms = Terms::default();
        for _ in 0..MOST_STEPS {
            let links = self.sources.links(file);
            let is_type_only = |word: &str| links.facts(fact::TYPE_ONLY).any(|(_, it)| it == word);
            terms.is_type_only |= is_type_only(name);
            let import = match links.meanings(Scope::Exports, name).last() {
                Some(Meaning::Path(path)) => self.import_behind(file, path),
                Some(_) => None,
                None => links
                    .star_imports()
                    .map(|(_, star)| (star, vec![name]))
                    .find(|(star, _)| self.imported(file, star).iter().any(|&module| self.gives(module, name))),
            };
            let Some((import, members)) = import else { break };
            let (specifier, taken) = (links.word(import.module), import.name.map_or("", |name| links.word(name)));
            terms.is_type_only |= taken == "*" && is_type_only(&format!("* from {specifier}"));
            let path: Vec<&str> = [taken].into_iter().filter(|it| !matches!(*it, "" | "*")).chain(members).collect();
            let module = self.imported(file, import).iter().max_by_key(|&&module| type_detail(self.sources, module));
            match (module, &path[..]) {
                (Some(&module), &[inner]) if is_code(self.sources, module) => (file, name) = (module, inner),
                (Some(_), _) => break,
                (None, _) => {
                    terms.outside = Some([&[specifier.trim_start_matches("node:")], &path[..]].concat().join("."));
                    break;
                }
            }
        }
        terms
    }

    fn gives(&self, module: FileId, name: &str) -> bool {
        is_code(self.sources, module)
            && (self.sources.links(module).meanings(Scope::Exports, name).next().is_some()
                || self.starred(module).names.contains_key(name))
    }

    /// The import that a path starts at, and the members that it takes from that.
    fn import_behind(&self, file: FileId, path: PathIndex) -> Option<(&'a Import, Vec<&'a str>)> {
        let links = self.sources.links(file);
        match links.paths[path as usize] {
            Path::Import(import) => Some((&links.imports[import as usize], Vec::new())),
            Path::Member(prefix, member) => {
                let (import, mut members) = self.import_behind(file, prefix)?;
                members.push(links.word(member));
                Some((import, members))
            }
            Path::Name(Scope::Exports, _) | Path::Receiver(_) | Path::Text(_) => None,
            // A name stands only for a path that starts at an import, so this ends.
            Path::Name(scope, name) => links.meanings(scope, links.word(name)).find_map(|meaning| match meaning {
                Meaning::Path(path) => self.import_behind(file, path),
                _ => None,
            }),
        }
    }
}
