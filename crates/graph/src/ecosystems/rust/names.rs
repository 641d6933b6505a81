//! What names mean in a module: its own items and imports, then its globs, then other crates.

use canontra_engine::Item;
use foldhash::{HashMap, HashSet};
use smallvec::smallvec;

use super::cargo::{CrateIndex, Kind};
use super::modules::ModuleIndex;
use super::{Rust, View, as_module, as_node, as_target, facts};
use crate::links::{Import, Meaning, Path, Scope, SymbolIndex};
use crate::resolve::{Resolver, Target, Targets, append};
use crate::{FileId, Links, Node};

/// Looked up as a name, so that it follows globs: the traits in scope.
pub const TRAITS: &str = " traits";
/// Likewise: whatever may declare names that cannot be seen.
pub const GENERATORS: &str = " generators";

/// One file's facts and imports, indexed.
#[derive(Default)]
pub struct FileNames<'a> {
    /// The facts about names, by module and name, as a bit for each key.
    marks: HashMap<(SymbolIndex, &'a str), u32>,
    /// By module: its globs, those in its functions too, and whether each is private.
    pub globs: HashMap<SymbolIndex, Vec<(u32, bool)>>,
    /// By module: its other imports.
    pub imports: HashMap<SymbolIndex, Vec<u32>>,
    /// By symbol and alias: the imports that do not stand straight in a module.
    local: HashMap<(SymbolIndex, &'a str), Vec<u32>>,
    /// By module: each generator, and the path of the macro that it calls.
    pub generators: HashMap<SymbolIndex, Vec<(SymbolIndex, &'a str)>>,
    /// The keys and values of the other facts.
    pub by_symbol: HashMap<SymbolIndex, Vec<(u8, &'a str)>>,
    pub extern_crates: Vec<&'a str>,
}

impl<'a> FileNames<'a> {
    pub fn new(links: &'a Links) -> FileNames<'a> {
        let mut names = FileNames::default();
        for fact in &links.facts {
            let (symbol, value) = (fact.symbol, links.word(fact.value));
            match fact.key {
                facts::PUBLIC | facts::HIDDEN | facts::RESTRICTED | facts::CONDITIONAL => {
                    *names.marks.entry((symbol, value)).or_default() |= 1 << fact.key
                }
                facts::EXTERN_CRATE => names.extern_crates.push(value),
                _ => names.by_symbol.entry(symbol).or_default().push((fact.key, value)),
            }
            if fact.key == facts::GENERATOR {
                names.generators.entry(links.module_of(symbol)).or_default().push((symbol, value));
            }
        }
        for facts in names.by_symbol.values_mut() {
            facts.sort_unstable();
            facts.dedup();
        }
        for (index, import) in (0..).zip(&links.imports) {
            let module = links.module_of(import.symbol);
            match import.name.map(|name| links.word(name)) {
                None => {}
                Some("*") => {
                    let is_private = !names.is_shared(module, &format!("{}::*", links.word(import.module)));
                    names.globs.entry(module).or_default().push((index, is_private));
                }
                Some(_) => {
                    names.imports.entry(module).or_default().push(index);
                    if import.symbol != module {
                        names.local.entry((import.symbol, links.word(import.alias))).or_default().push(index);
                    }
                }
            }
        }
        names
    }

    /// Whether a module binds a name for others than itself and the modules in it.
    pub fn is_shared(&self, module: SymbolIndex, name: &str) -> bool {
        self.is_marked(module, name, &[facts::PUBLIC, facts::HIDDEN, facts::RESTRICTED])
    }

    pub fn is_marked(&self, module: SymbolIndex, name: &str, keys: &[u8]) -> bool {
        self.marks.get(&(module, name)).is_some_and(|marks| keys.iter().any(|key| marks & 1 << key != 0))
    }
}

impl<'a> Rust<'a> {
    /// What an import gives. `visit` sees what each segment of its path means.
    pub(super) fn follow_import(
        &self,
        resolver: &mut Resolver<'a, '_>,
        file: FileId,
        import: &'a Import,
        mut visit: impl FnMut(&[Target]),
    ) -> Targets {
        let links = self.sources.links(file);
        let taken = import.name.map(|name| links.word(name));
        let last = taken.filter(|name| !matches!(*name, "" | "*"));
        let mut path = segments(links.word(import.module));
        let first = path.next().unwrap_or_default();
        let scope = Node { file, symbol: import.symbol };
        let mut targets = self.import_start(resolver, scope, first, import);
        if taken == Some("") && !first.starts_with("::") {
            targets.extend(self.textual_macros(resolver, file, first));
        }
        if targets.is_empty() {
            targets = self.undeclared(resolver, self.modules.round(scope), first);
        }
        visit(&targets);
        for name in path {
            let mut next = Targets::new();
            for target in targets {
                let own = as_module(target).map(|module| self.own(resolver, module, name, Some(import)));
                next.extend(own.filter(|own| self.has_type(own)).unwrap_or_else(|| resolver.members(&[target], name)));
            }
            next.sort_unstable();
            next.dedup();
            targets = next;
            visit(&targets);
        }
        if let Some(name) = last {
            // Only a module or an enum has members to import, and a function may share its name.
            let is_value = |target: &Target| self.item(*target).is_some_and(|item| item != Item::Type);
            targets.retain(|target| !is_value(target));
            targets = resolver.members(&targets, name);
            visit(&targets);
        }
        targets
    }

    /// Globs come last here, since the compiler lets none hide a crate from an import.
    fn import_start(&self, resolver: &mut Resolver<'a, '_>, scope: Node, name: &'a str, import: &Import) -> Targets {
        let module = self.modules.round(scope);
        if let Some(targets) = self.keyword(module, name) {
            return targets;
        }
        if let Some(name) = name.strip_prefix("::") {
            return self.absolute(resolver, scope.file, name, Some(import));
        }
        if self.packages(scope.file).any(|package| package.is_edition_2015) {
            let targets = self.absolute(resolver, scope.file, name, Some(import));
            if !targets.is_empty() {
                return targets;
            }
        }
        let mut targets = self.local(resolver, scope, name, Some(import));
        targets.extend(self.own(resolver, module, name, Some(import)));
        if !self.has_type(&targets) {
            let crates = self.extern_crates(resolver, scope.file, name, Some(import));
            let is_crate = !crates.is_empty();
            targets.extend(if is_crate { crates } else { self.globbed(resolver, View::Inside.of(module), name) });
        }
        if targets.is_empty() { self.absolute(resolver, scope.file, name, Some(import)) } else { targets }
    }

    /// What the imports in a function bind a name to.
    pub(super) fn local(
        &self,
        resolver: &mut Resolver<'a, '_>,
        Node { file, symbol }: Node,
        name: &'a str,
        except: Option<&Import>,
    ) -> Targets {
        let imports = self.names[&file].local.get(&(symbol, name)).into_iter().flatten();
        imports.flat_map(|&import| self.other_import(resolver, file, import, except)).collect()
    }

    /// An import plays no part in finding its own path, as in `use report::report`.
    fn other_import(
        &self,
        resolver: &mut Resolver<'a, '_>,
        file: FileId,
        index: u32,
        except: Option<&Import>,
    ) -> Targets {
        let import = &self.sources.links(file).imports[index as usize];
        if except.is_some_and(|except| std::ptr::eq(except, import)) {
            Targets::new()
        } else {
            resolver.import(file, index)
        }
    }

    /// What the first segment of a path means in a module, as far as can be seen.
    pub(super) fn visible(&self, resolver: &mut Resolver<'a, '_>, module: ModuleIndex, name: &'a str) -> Targets {
        let file = self.modules[module].scope.file;
        if let Some(name) = name.strip_prefix("::") {
            return self.absolute(resolver, file, name, None);
        }
        self.keyword(module, name).unwrap_or_else(|| {
            let mut targets = resolver.member(View::Inside.of(module), name);
            if !self.has_type(&targets) {
                append(&mut targets, self.extern_crates(resolver, file, name, None));
            }
            targets
        })
    }

    pub(super) fn keyword(&self, module: ModuleIndex, name: &str) -> Option<Targets> {
        match name {
            "self" => Some(smallvec![as_target(module)]),
            "super" => Some(self.modules[module].parents.iter().copied().map(as_target).collect()),
            "crate" | "$crate" => Some(self.root_modules(self.modules[module].scope.file).map(as_target).collect()),
            _ => None,
        }
    }

    /// The root module of each crate that compiles a file.
    pub(super) fn root_modules(&self, file: FileId) -> impl Iterator<Item = ModuleIndex> {
        self.modules.file(file).crates.iter().map(|&index| self.root(index))
    }

    fn root(&self, index: CrateIndex) -> ModuleIndex {
        self.modules.round(Node::file(self.cargo.crates[index].root))
    }

    /// `::name` is a crate, or in edition 2015 any member of the root.
    fn absolute(
        &self,
        resolver: &mut Resolver<'a, '_>,
        file: FileId,
        name: &'a str,
        except: Option<&Import>,
    ) -> Targets {
        let mut targets = self.extern_crates(resolver, file, name, except);
        if targets.is_empty() || self.packages(file).any(|package| package.is_edition_2015) {
            for root in self.root_modules(file) {
                targets.extend(self.own(resolver, root, name, except));
                if targets.is_empty() {
                    targets = self.globbed(resolver, View::Inside.of(root), name);
                }
            }
        }
        targets
    }

    /// The crates that a file knows by a name.
    fn extern_crates(
        &self,
        resolver: &mut Resolver<'a, '_>,
        file: FileId,
        name: &'a str,
        except: Option<&Import>,
    ) -> Targets {
        let mut targets = Targets::new();
        for root in self.root_modules(file) {
            if self.names[&self.modules[root].scope.file].extern_crates.contains(&name) {
                targets.extend(self.own(resolver, root, name, except));
            }
        }
        for found in self.packages(file).filter_map(|package| package.externs.get(name)) {
            targets.extend(found.iter().map(|&index| as_target(self.root(index))));
            targets.extend(found.is_empty().then_some(Target::External));
        }
        if targets.is_empty() && matches!(name, "std" | "core" | "alloc" | "proc_macro") {
            targets.push(Target::External);
        }
        let is_loose = |&index: &CrateIndex| self.cargo.crates[index].kind == Kind::Loose;
        if targets.is_empty()
            && (self.modules.file(file).crates.iter().any(is_loose)
                || self.packages(file).any(|package| package.is_open))
        {
            targets.extend(self.cargo.libraries(name).iter().map(|&index| as_target(self.root(index))));
        }
        targets
    }

    /// What a module binds a name to, globs included.
    pub(super) fn bound(
        &self,
        resolver: &mut Resolver<'a, '_>,
        module: ModuleIndex,
        view: View,
        name: &'a str,
    ) -> Targets {
        let scope = self.modules[module].scope;
        let module = self.modules.round(scope);
        let mut targets = self.declared(resolver, module, view, name);
        let mut globbed = self.globbed(resolver, view.of(module), name);
        if !globbed.is_empty() && !targets.is_empty() && !name.starts_with([' ', '_']) && self.hides_globs(scope, name)
        {
            let space = |target: Target| {
                self.item(target).map(|item| if item == Item::Variable { Item::Function } else { item })
            };
            globbed
                .retain(|&mut other| space(other).is_none() || targets.iter().all(|&own| space(own) != space(other)));
        }
        append(&mut targets, globbed);
        targets
    }

    /// What a module binds a name to without its globs, if that shows in a view.
    pub(super) fn declared(
        &self,
        resolver: &mut Resolver<'a, '_>,
        module: ModuleIndex,
        view: View,
        name: &'a str,
    ) -> Targets {
        let scope = self.modules[module].scope;
        let is_shared = || self.names[&scope.file].is_shared(scope.symbol, name) || self.is_unlisted(module, name);
        match name {
            TRAITS => self.own_traits(resolver, module, view),
            GENERATORS => self.own_generators(scope),
            _ if view == View::Inside || is_shared() => self.own(resolver, module, name, None),
            _ => Targets::new(),
        }
    }

    /// Whether a module has a member that it does not itself declare, and so has no visibility for.
    fn is_unlisted(&self, module: ModuleIndex, name: &'a str) -> bool {
        let Node { file, symbol } = self.modules[module].scope;
        self.exported_macros(module, name).next().is_some()
            || (!self.modules.children(module, name).is_empty()
                && self.sources.links(file).meanings(Scope::Symbol(symbol), name).next().is_none())
    }

    /// A module's own name hides its globs', unless it may be left out or a glob stands in a function.
    pub(super) fn hides_globs(&self, Node { file, symbol }: Node, name: &str) -> bool {
        let (names, imports) = (&self.names[&file], &self.sources.links(file).imports);
        let mut globs = names.globs.get(&symbol).into_iter().flatten();
        !names.is_marked(symbol, name, &[facts::CONDITIONAL])
            && globs.all(|&(glob, _)| imports[glob as usize].symbol == symbol)
    }

    /// What a module's own items and named imports bind a name to.
    fn own(
        &self,
        resolver: &mut Resolver<'a, '_>,
        module: ModuleIndex,
        name: &'a str,
        except: Option<&Import>,
    ) -> Targets {
        let Node { file, symbol } = self.modules[module].scope;
        let (links, children) = (self.sources.links(file), self.modules.children(module, name));
        let mut targets = Targets::new();
        children.iter().for_each(|&child| targets.push(as_target(child)));
        for meaning in links.meanings(Scope::Symbol(symbol), name) {
            match meaning {
                // With its file missing, a `mod` line stands for all that would be in it.
                Meaning::Symbol(symbol) if links.symbol(symbol).item == Item::Module => {
                    targets.extend(children.is_empty().then_some(Target::Within(Node { file, symbol })));
                }
                Meaning::Symbol(symbol) => targets.push(Target::Symbol(Node { file, symbol })),
                Meaning::Within(symbol) => targets.push(Target::Within(Node { file, symbol })),
                Meaning::Path(path) => match links.paths[path as usize] {
                    Path::Import(import) => append(&mut targets, self.other_import(resolver, file, import, except)),
                    _ => append(&mut targets, resolver.path(file, path)),
                },
            }
        }
        self.exported_macros(module, name).for_each(|node| targets.push(Target::Symbol(node)));
        targets
    }

    fn own_generators(&self, Node { file, symbol }: Node) -> Targets {
        let generators = self.names[&file].generators.get(&symbol).into_iter().flatten();
        let broken = (!self.sources.is_parsed(file)).then_some(symbol);
        generators.map(|found| found.0).chain(broken).map(|symbol| Target::Within(Node { file, symbol })).collect()
    }

    /// What may declare a name that a module does not seem to have.
    pub(super) fn generated(&self, resolver: &mut Resolver<'a, '_>, module: ModuleIndex, name: &str) -> Targets {
        let mut targets = resolver.member(View::Inside.of(module), GENERATORS);
        // What a derive adds is a type.
        let is_type = |node: Node| self.item(Target::Symbol(node)) == Some(Item::Type);
        targets.retain(|target| name.starts_with(char::is_uppercase) || !as_node(*target).is_some_and(is_type));
        targets
    }

    /// What a path's first segment means when nothing is seen to bind it.
    pub(super) fn undeclared(&self, resolver: &mut Resolver<'a, '_>, module: ModuleIndex, name: &str) -> Targets {
        let is_known = name.starts_with(['$', ':', '\'']) || is_in_prelude(name);
        let targets = if is_known { Targets::new() } else { self.generated(resolver, module, name) };
        if targets.is_empty() { smallvec![Target::External] } else { targets }
    }

    /// What a target declares, where that is known.
    pub(super) fn item(&self, target: Target) -> Option<Item> {
        if let Target::Symbol(node) = target {
            Some(self.sources.links(node.file).symbol(node.symbol).item)
        } else {
            None
        }
    }

    /// Whether a path could go on from one of some targets.
    fn has_type(&self, targets: &[Target]) -> bool {
        targets.iter().any(|&target| as_module(target).is_some() || self.item(target) == Some(Item::Type))
    }
}

/// A path's segments. The first keeps a leading `::`.
pub fn segments(path: &str) -> impl Iterator<Item = &str> {
    let start = if path.starts_with("::") { 2 } else { 0 };
    let (first, rest) = path.split_at(path[start..].find(':').map_or(path.len(), |end| start + end));
    std::iter::once(first).chain(rest.split(':').filter(|name| !name.is_empty()))
}

pub fn is_in_prelude(name: &str) -> bool {
    static NAMES: std::sync::LazyLock<HashSet<&str>> =
        std::sync::LazyLock::new(|| include_str!("prelude.txt").split_whitespace().collect());
    NAMES.contains(name)
}
