//! JavaScript and TypeScript: ES modules, CommonJS, and the globals of scripts.
//!
//! A module is a file, and has the file's id. Tools differ over which file a specifier means, so it means
//! every one that a common tool would pick: `./a.js` is both `a.js` and `a.d.ts`.

mod describe;
mod entries;
mod files;
mod inferred;
mod jsx;
mod locate;
mod packages;
mod surface;
mod tsconfig;

use std::sync::OnceLock;

use canontra_engine::Item;
use canontra_lang_javascript::WHOLE_MODULE;
use foldhash::{HashMap, HashSet};
use smallvec::smallvec;

use super::Ecosystem;
use crate::links::{Definition, FILE, Import, Links, Meaning, Path, PathIndex, Scope, Word};
use crate::resolve::{ModuleId, Resolver, Target, Targets};
use crate::sources::join;
use crate::{Clients, Export, FileId, Node, Sources, Touched};
pub(super) use describe::describe;
use describe::fact;
pub use entries::type_detail;
use files::Found;
use jsx::Jsx;
use locate::Locator;

/// How a [`Path::Text`] starts that is a module's specifier.
const SPECIFIER: &str = "import ";

pub(super) struct JavaScript<'a> {
    sources: &'a Sources<'a>,
    locator: Locator<'a>,
    /// By file.
    modules: Vec<Module<'a>>,
    /// What scripts and `declare global` declare.
    globals: HashMap<&'a str, Targets>,
    /// Each `declare module "name"`, by that name.
    ambient: HashMap<&'a str, Targets>,
    /// By file: each `declare module "./path"` that adds to it.
    augmenting: HashMap<FileId, Targets>,
    jsx: OnceLock<Jsx>,
}

#[derive(Default)]
struct Module<'a> {
    /// The files that each of its specifiers means.
    specifiers: OnceLock<HashMap<Word, Found>>,
    starred: OnceLock<Box<Starred<'a>>>,
}

/// What a module's `export *` lines give, however many barrels they lead through.
#[derive(Default)]
struct Starred<'a> {
    /// The files that export each name.
    names: HashMap<&'a str, Found>,
    /// The files that may export more than they show.
    open: Vec<FileId>,
    has_external: bool,
}

impl<'a> JavaScript<'a> {
    pub fn new(sources: &'a Sources<'a>, files: &[FileId]) -> JavaScript<'a> {
        let locator = Locator::new(sources);
        let modules = sources.ids().map(|_| Module::default()).collect();
        let (globals, ambient, augmenting, jsx) = Default::default();
        let mut ecosystem = JavaScript { sources, locator, modules, globals, ambient, augmenting, jsx };
        files.iter().for_each(|&file| ecosystem.add_globals(file));
        ecosystem
    }

    fn add_globals(&mut self, file: FileId) {
        let links = self.sources.links(file);
        for (symbol, name) in links.facts(fact::AMBIENT) {
            self.ambient.entry(name).or_default().push(Target::Symbol(Node { file, symbol }));
            for module in self.augmented(file, name) {
                self.augmenting.entry(module).or_default().push(Target::Symbol(Node { file, symbol }));
            }
        }
        for (scope, _) in links.facts(fact::GLOBAL) {
            for definition in definitions(links, Scope::Symbol(scope)) {
                if let Meaning::Symbol(symbol) = definition.meaning {
                    let target = Target::Symbol(Node { file, symbol });
                    self.globals.entry(links.word(definition.name)).or_default().push(target);
                }
            }
        }
    }

    /// The files that a `declare module` adds to, if it gives a relative path.
    fn augmented(&self, file: FileId, specifier: &str) -> Found {
        if specifier.starts_with('.') { self.locator.find(file, specifier) } else { Found::new() }
    }

    /// The names that a `declare module` declares.
    fn declared_in(&self, Node { file, symbol }: Node) -> impl Iterator<Item = (&'a str, Meaning)> + use<'a> {
        let links = self.sources.links(file);
        definitions(links, Scope::Symbol(symbol))
            .iter()
            .map(|definition| (links.word(definition.name), definition.meaning))
    }

    fn imported(&self, file: FileId, import: &Import) -> &[FileId] {
        &self.specifiers(file)[&import.module]
    }

    fn specifiers(&self, file: FileId) -> &HashMap<Word, Found> {
        self.modules[file as usize].specifiers.get_or_init(|| {
            let (links, mut specifiers) = (self.sources.links(file), HashMap::default());
            for import in links.imports.iter().filter(|_| is_code(self.sources, file)) {
                specifiers.entry(import.module).or_insert_with(|| self.locator.find(file, links.word(import.module)));
            }
            specifiers
        })
    }

    fn loaded(&self, file: FileId) -> Vec<FileId> {
        let references = self.sources.links(file).facts(fact::REFERENCE);
        let paths = references.filter_map(|(_, path)| join(self.sources.folder(file), path));
        let imported = self.specifiers(file).values().flatten().copied();
        imported.chain(paths.flat_map(|path| self.locator.files.file(&path))).collect()
    }

    fn jsx(&self) -> &Jsx {
        self.jsx.get_or_init(|| Jsx::read(self.sources, &self.locator.configs))
    }

    /// What the settings make a file's elements call.
    fn factories(&self, resolver: &mut Resolver<'a, '_>, file: FileId) -> Targets {
        let (links, Jsx { factories, runtimes }) = (self.sources.links(file), self.jsx());
        let mut targets: Targets = smallvec![Target::External];
        for factory in factories {
            let own = definitions(links, Scope::Symbol(FILE)).iter().map(|definition| links.word(definition.name));
            let mut names = own.chain(self.globals.get_key_value(&**factory).map(|(&name, _)| name));
            if let Some(name) = names.find(|name| name == factory) {
                targets.extend(self.name(resolver, Node::file(file), name));
            }
        }
        targets.extend(runtimes.iter().flat_map(|runtime| self.locator.find(file, runtime)).map(Target::Module));
        targets
    }

    /// Whether a file may export names that its links do not show.
    fn is_open(&self, file: FileId) -> bool {
        !is_code(self.sources, file)
            || !self.sources.is_parsed(file)
            || self.sources.links(file).facts(fact::ES_MODULE).next().is_none()
            || self.sources.links(file).facts(fact::COMMONJS).next().is_some()
    }

    /// What `require` gives: the one value that a module is, or else the module.
    fn whole(&self, resolver: &mut Resolver<'a, '_>, module: FileId) -> Targets {
        let links = self.sources.links(module);
        let is_value = |export: &Definition| {
            links
                .word(export.name)
                .strip_prefix(WHOLE_MODULE)
                .is_some_and(|rest| rest.is_empty() || matches!(export.meaning, Meaning::Symbol(_)))
        };
        let mut targets = Targets::new();
        if definitions(links, Scope::Exports).iter().all(is_value) {
            targets = resolver.defined(module, Scope::Exports, WHOLE_MODULE);
        }
        if targets.is_empty() { smallvec![Target::Module(module)] } else { targets }
    }

    /// What a file exports under a name, leaving `export *` aside.
    fn own_export(&self, resolver: &mut Resolver<'a, '_>, file: FileId, name: &'a str) -> Targets {
        if !is_code(self.sources, file) {
            return smallvec![Target::Within(Node::file(file))];
        }
        let mut targets = resolver.defined(file, Scope::Exports, name);
        if targets.is_empty() {
            // The module may be one value, or have spread others into its object.
            for holder in [WHOLE_MODULE, "*"] {
                let holders = resolver.defined(file, Scope::Exports, holder);
                targets.extend(resolver.members(&holders, name));
            }
        }
        if targets.is_empty() && self.is_open(file) { smallvec![Target::Within(Node::file(file))] } else { targets }
    }

    fn starred(&self, barrel: FileId) -> &Starred<'a> {
        self.modules[barrel as usize].starred.get_or_init(|| {
            let mut starred = Box::<Starred>::default();
            let stars = |file: FileId| self.sources.links(file).star_imports().filter(|(_, star)| star.symbol == FILE);
            let reached = self.closure(vec![barrel], |file, next| {
                for (_, star) in stars(file) {
                    starred.has_external |= self.imported(file, star).is_empty();
                    next.extend(self.imported(file, star));
                }
            });
            for &file in &reached[1..] {
                let links = self.sources.links(file);
                for export in definitions(links, Scope::Exports) {
                    starred.names.entry(links.word(export.name)).or_default().push(file);
                }
                starred.open.extend(self.is_open(file).then_some(file));
            }
            starred
        })
    }

    /// Some files, and all that `step` leads to from them. Only this ecosystem's files lead on.
    fn closure(&self, mut next: Vec<FileId>, mut step: impl FnMut(FileId, &mut Vec<FileId>)) -> Vec<FileId> {
        let (mut reached, mut seen) = (Vec::new(), HashSet::default());
        while let Some(file) = next.pop() {
            if seen.insert(file) {
                reached.push(file);
                if is_code(self.sources, file) {
                    step(file, &mut next);
                }
            }
        }
        reached
    }

    /// Adds the files that a path takes its value from.
    fn add_origins(&self, file: FileId, path: PathIndex, origins: &mut Vec<FileId>) {
        let links = self.sources.links(file);
        match links.paths[path as usize] {
            Path::Import(import) => origins.extend(self.imported(file, &links.imports[import as usize])),
            Path::Member(prefix, _) => self.add_origins(file, prefix, origins),
            Path::Name(Scope::Exports, _) | Path::Receiver(_) | Path::Text(_) => {}
            // A name stands only for a path that starts at an import, so this ends.
            Path::Name(scope, name) => {
                for meaning in links.meanings(scope, links.word(name)) {
                    if let Meaning::Path(path) = meaning {
                        self.add_origins(file, path, origins);
                    }
                }
            }
        }
    }
}

impl<'a> Ecosystem<'a> for JavaScript<'a> {
    fn import(&self, resolver: &mut Resolver<'a, '_>, file: FileId, import: &'a Import) -> Targets {
        let links = self.sources.links(file);
        let name = import.name.map(|name| links.word(name)).filter(|name| !matches!(*name, "" | "*"));
        let mut targets = Targets::new();
        for &module in self.imported(file, import) {
            targets.extend(match name {
                _ if !is_code(self.sources, module) => smallvec![Target::Within(Node::file(module))],
                Some(name) => resolver.member(module, name),
                None => self.whole(resolver, module),
            });
        }
        if self.imported(file, import).is_empty() {
            targets.push(Target::External);
            if let Some(declared) = self.ambient.get(links.word(import.module)) {
                targets.extend(name.map_or_else(|| declared.clone(), |name| resolver.members(declared, name)));
            }
        }
        targets
    }

    fn name(&self, resolver: &mut Resolver<'a, '_>, Node { file, mut symbol }: Node, name: &'a str) -> Targets {
        let links = self.sources.links(file);
        loop {
            let mut targets = resolver.defined(file, Scope::Symbol(symbol), name);
            if symbol == FILE && targets.is_empty() {
                return self.globals.get(name).cloned().unwrap_or(smallvec![Target::External]);
            }
            let parent = links.symbol(symbol).parent;
            if targets.is_empty() {
                // The other parts of a namespace share what they export.
                for part in links.meanings(Scope::Symbol(parent), links.own_name(symbol)) {
                    if let Meaning::Symbol(part) = part {
                        targets.extend(resolver.defined(file, Scope::Symbol(part), name));
                    }
                }
            }
            if !targets.is_empty() {
                return targets;
            }
            symbol = parent;
        }
    }

    fn member(&self, resolver: &mut Resolver<'a, '_>, module: ModuleId, name: &'a str) -> Targets {
        if name == "default" {
            // Node gives all of a CommonJS module, where a compiler's interop gives its `default`.
            let mut targets = resolver.defined(module, Scope::Exports, name);
            if self.is_open(module) || self.sources.links(module).meanings(Scope::Exports, WHOLE_MODULE).count() > 0 {
                targets.extend(self.whole(resolver, module));
            }
            return targets;
        }
        let mut targets = self.own_export(resolver, module, name);
        if targets.iter().all(|&target| target == Target::Within(Node::file(module))) {
            let starred = self.starred(module);
            for &file in starred.names.get(name).map_or(&starred.open[..], |files| files) {
                targets.extend(self.own_export(resolver, file, name));
            }
            if let Some(blocks) = self.augmenting.get(&module).filter(|_| targets.is_empty()) {
                targets.extend(resolver.members(blocks, name).into_iter().filter(|it| matches!(it, Target::Symbol(_))));
            }
            if targets.is_empty() && starred.has_external {
                targets.push(Target::External);
            }
        }
        targets
    }

    /// A re-export is no symbol, so a module that is used whole brings in the files that it re-exports from.
    fn parts(&self, module: ModuleId) -> Vec<Node> {
        let files = self.closure(vec![module], |file, next| {
            let links = self.sources.links(file);
            links.star_imports().for_each(|(_, star)| next.extend(self.imported(file, star)));
            for export in definitions(links, Scope::Exports) {
                if let Meaning::Path(path) = export.meaning {
                    self.add_origins(file, path, next);
                }
            }
        });
        files.into_iter().map(Node::file).collect()
    }

    fn loads(&self, _: &mut Resolver<'a, '_>, file: FileId) -> Vec<FileId> {
        self.loaded(file)
    }

    fn surface(&self, resolver: &mut Resolver<'a, '_>, clients: Clients, _: Touched) -> Vec<Export<Targets>> {
        surface::surface(self, resolver, clients)
    }

    fn passed_on(&self, file: FileId, import: &'a Import) -> Option<String> {
        self.outside_origin(file, import)
    }

    /// A file mentions a module by its specifier, the JSX factory, or its own `exports`.
    fn text(&self, resolver: &mut Resolver<'a, '_>, file: FileId, text: &'a str) -> Targets {
        match text.strip_prefix(SPECIFIER) {
            Some(specifier) => {
                let found = self.locator.find(file, specifier).into_iter();
                found.map(Target::Module).chain([Target::External]).collect()
            }
            None if text == jsx::FACTORY => self.factories(resolver, file),
            None => smallvec![Target::Module(file)],
        }
    }

    /// `A.prototype.m` and `A.f` belong to `A`, and all other exports to a value that is the whole module.
    fn attachments(&self, resolver: &mut Resolver<'a, '_>, file: FileId) -> Vec<(Node, Node)> {
        let links = self.sources.links(file);
        let mut attached = Vec::new();
        for export in definitions(links, Scope::Exports) {
            let (name, Meaning::Symbol(symbol)) = (links.word(export.name), export.meaning) else { continue };
            let owner = match name.split_once('.') {
                _ if name == WHOLE_MODULE || links.symbol(symbol).item == Item::Module => continue,
                Some((owner, _)) if !name.starts_with(WHOLE_MODULE) => owner,
                _ => WHOLE_MODULE,
            };
            for owner in links.meanings(Scope::Exports, owner) {
                if let Meaning::Symbol(owner) = owner {
                    attached.push((Node { file, symbol }, Node { file, symbol: owner }));
                }
            }
        }
        // An interface in `declare module "./path"` is a part of that module's.
        for (symbol, specifier) in links.facts(fact::AMBIENT) {
            for module in self.augmented(file, specifier).into_iter().filter(|&module| is_code(self.sources, module)) {
                for (name, meaning) in self.declared_in(Node { file, symbol }) {
                    let Meaning::Symbol(symbol) = meaning else { continue };
                    let part = Node { file, symbol };
                    attached.extend(resolver.member(module, name).into_iter().filter_map(|owner| match owner {
                        Target::Symbol(owner) if owner != part => Some((part, owner)),
                        _ => None,
                    }));
                }
            }
        }
        attached
    }

    /// Bundlers give the text of a file for `./a.js?raw`. A file whose local may be its JSX factory counts by its own.
    fn embeds(&self, file: FileId) -> Vec<FileId> {
        let links = self.sources.links(file);
        let raw = links.imports.iter().filter(|import| links.word(import.module).ends_with("?raw"));
        let mut locals = links.facts(fact::JSX).flat_map(|(_, names)| names.split(' '));
        let hides_factory = locals.any(|local| self.jsx().factories.iter().any(|factory| factory == local));
        raw.flat_map(|import| self.imported(file, import)).copied().chain(hides_factory.then_some(file)).collect()
    }
}

fn is_code(sources: &Sources, file: FileId) -> bool {
    matches!(sources.language(file), Some("javascript" | "typescript"))
}

/// The definitions of one scope.
fn definitions(links: &Links, scope: Scope) -> &[Definition] {
    let rest = &links.definitions[links.definitions.partition_point(|definition| definition.scope < scope)..];
    &rest[..rest.partition_point(|definition| definition.scope == scope)]
}
