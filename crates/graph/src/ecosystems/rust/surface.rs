//! What clients can name in a tree's published libraries: their items by every public path, and their features.

use std::collections::{BTreeMap, VecDeque};

use canontra_engine::Item;
use foldhash::{HashMap, HashSet};

use super::cargo::Kind;
use super::modules::ModuleIndex;
use super::names::{is_in_prelude, segments};
use super::{Rust, View, as_module, as_node, facts};
use crate::links::{FILE, Import, Meaning, Path, Scope};
use crate::resolve::{Resolver, Target, Targets};
use crate::sources::{join, split};
use crate::{Clients, Export, FileId, Links, Node, Terms};

/// Modules that re-export each other have very many paths. Only so many of the shortest are listed.
const MOST_PATHS: u32 = 16;

/// A chain of re-exports is followed this far, which also ends a cycle.
const MOST_HOPS: usize = 16;

/// Where globs gather the names of more modules than this, each is looked up where it is declared. Following every
/// glob for every name would take their product.
const MOST_GLOBS: usize = 48;

/// Names, each with whether the documentation shows it.
type Names<'a> = BTreeMap<&'a str, bool>;

/// The public names of a module and its globs.
#[derive(Default)]
struct Gathered<'a> {
    names: Names<'a>,
    /// By name: the modules that offer it.
    origins: HashMap<&'a str, Vec<ModuleIndex>>,
    seen: HashSet<(ModuleIndex, bool)>,
    /// Each module that takes every name from another, and that other.
    globs: Vec<[ModuleIndex; 2]>,
}

impl Gathered<'_> {
    /// Whether every chain of globs from a module to one of some origins leads through another module.
    fn all_lead_through(&self, between: ModuleIndex, start: ModuleIndex, origins: &[ModuleIndex]) -> bool {
        let (mut pending, mut seen) = (Vec::from_iter((start != between).then_some(start)), HashSet::default());
        while let Some(module) = pending.pop() {
            let next = self.globs.iter().filter(|[taker, _]| *taker == module).map(|&[_, origin]| origin);
            pending.extend(next.filter(|&origin| origin != between && seen.insert(origin)));
        }
        start == between || (!origins.is_empty() && origins.iter().all(|it| *it != start && !seen.contains(it)))
    }
}

/// What the modules of a tree declare `pub`.
#[derive(Default)]
struct Offers<'a> {
    names: HashMap<Node, Names<'a>>,
    modules: HashSet<ModuleIndex>,
    /// The `mod` lines, by module and name. They may put a name under a condition.
    lines: HashMap<(Node, &'a str), Targets>,
    /// By module and name: the calls whose expansions declare it.
    expanded: HashMap<(Node, &'a str), Targets>,
}

impl<'a> Rust<'a> {
    pub(super) fn exports(&self, resolver: &mut Resolver<'a, '_>, clients: Clients) -> Vec<Export<Targets>> {
        let (offers, mut exports) = (self.offers(resolver), Vec::new());
        for target in &self.cargo.crates {
            let package = target.package.map(|package| &self.cargo.packages[package]);
            let name = match (target.kind, package) {
                _ if clients == Clients::OfFile => "",
                (Kind::Library, Some(package)) if package.is_published => &target.name,
                (Kind::Loose, None) if split(self.sources.path(target.root)).1 == "lib.rs" => {
                    let folder = self.sources.folder(target.root).trim_end_matches("src").trim_end_matches('/');
                    if folder.is_empty() { "crate" } else { folder }
                }
                _ => continue,
            };
            self.add_items(resolver, &offers, name, self.modules.round(Node::file(target.root)), &mut exports);
            let manifest = package.and_then(|package| self.sources.find(&join(package.folder, "Cargo.toml")?));
            for (file, feature) in manifest
                .zip(package)
                .into_iter()
                .flat_map(|(file, package)| package.features.iter().map(move |feature| (file, feature.clone())))
            {
                let (module, meaning) = (name.to_owned(), Targets::new());
                exports.push(Export {
                    module,
                    is_promised: !feature.contains(' '),
                    name: feature,
                    file,
                    meaning,
                    terms: Terms::default(),
                });
            }
        }
        exports
    }

    fn offers(&self, resolver: &mut Resolver<'a, '_>) -> Offers<'a> {
        let mut offers = Offers::default();
        for &file in self.names.keys() {
            let links = self.sources.links(file);
            for key in [facts::PUBLIC, facts::HIDDEN] {
                for (symbol, name) in links.facts(key).filter(|(_, name)| *name != "_") {
                    *offers.names.entry(Node { file, symbol }).or_default().entry(name).or_default() |=
                        key == facts::PUBLIC;
                }
            }
            for (&module, calls) in &self.names[&file].generators {
                for &(symbol, path) in calls.iter().filter(|(_, path)| !path.is_empty()) {
                    let (scope, call) = (Node { file, symbol: module }, Node { file, symbol });
                    for name in self.expanded_names(resolver, call, path) {
                        offers.names.entry(scope).or_default().entry(name).or_insert(true);
                        offers.expanded.entry((scope, name)).or_default().push(Target::Within(call));
                    }
                }
            }
            for (symbol, name) in links.facts(facts::PUBLIC_MODULE) {
                offers.modules.extend(self.modules.children(self.modules.round(Node { file, symbol }), name));
            }
            for (symbol, name) in links.facts(facts::EXPORTED_MACRO) {
                let is_shown = !self.has_fact(Node { file, symbol }, facts::HIDDEN_ITEM);
                for root in self.root_modules(file) {
                    *offers.names.entry(self.modules[root].scope).or_default().entry(name).or_default() |= is_shown;
                }
            }
            for (symbol, entry) in (0..).zip(&links.symbols).skip(1) {
                if entry.item == Item::Module {
                    let name = links.name(symbol).rsplit('.').next().unwrap_or_default();
                    let lines = offers.lines.entry((Node { file, symbol: entry.parent }, name)).or_default();
                    lines.push(Target::Symbol(Node { file, symbol }));
                }
            }
        }
        offers.modules.extend(self.cargo.crates.iter().map(|target| self.modules.round(Node::file(target.root))));
        offers
    }

    /// The public items that a call of a macro of the tree declares: those that its body names, and those of its
    /// arguments that mean nothing else.
    fn expanded_names(&self, resolver: &mut Resolver<'a, '_>, call: Node, path: &'a str) -> Vec<&'a str> {
        let values = |node: Node, wanted: u8| {
            let all = self.names.get(&node.file).and_then(|names| names.by_symbol.get(&node.symbol));
            all.into_iter().flatten().filter(move |&&(key, _)| key == wanted).map(|&(_, value)| value)
        };
        let module = self.modules.round(call);
        let macros = resolver.member(View::Called.of(module), path);
        let templates: Vec<&str> = self.rules(&macros).flat_map(|rules| values(rules, facts::TEMPLATE)).collect();
        let mut names = Vec::new();
        for argument in values(call, facts::BARE_ARGUMENT).filter(|_| !templates.is_empty()) {
            let wanted = if argument.starts_with(char::is_uppercase) { "$A" } else { "$a" };
            if argument.is_empty() {
                names.extend(templates.iter().filter(|name| !name.starts_with('$')));
            } else if templates.contains(&wanted)
                && !is_in_prelude(argument)
                && self.visible(resolver, module, argument).is_empty()
            {
                names.push(argument);
            }
        }
        names
    }

    /// Lists a crate's modules breadth first, each with those on the way to it.
    fn add_items(
        &self,
        resolver: &mut Resolver<'a, '_>,
        offers: &Offers<'a>,
        library: &str,
        root: ModuleIndex,
        exports: &mut Vec<Export<Targets>>,
    ) {
        let mut pending = VecDeque::from([(library.to_owned(), vec![root], true)]);
        let mut path_counts: HashMap<ModuleIndex, u32> = HashMap::default();
        while let Some((path, way, is_shown)) = pending.pop_front() {
            let module = way[way.len() - 1];
            let scope = self.modules[module].scope;
            let mut gathered = Gathered::default();
            self.add_names(resolver, offers, module, true, &mut gathered);
            let Gathered { names, origins, seen, .. } = &gathered;
            let mut takers: Vec<ModuleIndex> =
                gathered.globs.iter().map(|&[taker, _]| taker).filter(|_| seen.len() <= MOST_GLOBS).collect();
            takers.push(module);
            takers.sort_unstable();
            takers.dedup();
            for (&name, &is_name_shown) in names.iter().filter(|(name, _)| !name.starts_with('$')) {
                let origins = origins.get(name).map_or(&[][..], |origins| origins);
                let mut meaning = match seen.len() > MOST_GLOBS && !origins.is_empty() {
                    true => origins.iter().flat_map(|&it| self.declared(resolver, it, View::Outside, name)).collect(),
                    false => resolver.member(View::Outside.of(module), name),
                };
                let calls = origins.iter().filter_map(|&it| offers.expanded.get(&(self.modules[it].scope, name)));
                meaning.extend(calls.flatten().copied());
                meaning.sort_unstable();
                meaning.dedup();
                let is_on_every_way = |&taker: &ModuleIndex| {
                    !origins.contains(&taker) && gathered.all_lead_through(taker, module, origins)
                };
                let mut hiders = takers.iter().copied().filter(is_on_every_way);
                if hiders.any(|hider| self.hide_privately(resolver, hider, name, &mut meaning)) {
                    continue;
                }
                // A private module often shares its name with a function that it gives.
                meaning.retain(|target| as_module(*target).is_none_or(|inner| offers.modules.contains(&inner)));
                let is_hidden = !meaning.is_empty() && meaning.iter().all(|&target| self.is_hidden(target));
                let is_retired =
                    |target: &Target| as_node(*target).is_some_and(|it| self.has_fact(it, facts::RETIRED_ITEM));
                let is_promised = is_shown && (is_name_shown || meaning.iter().any(is_retired)) && !is_hidden;
                for target in &mut meaning {
                    let Some(inner) = as_module(*target) else { continue };
                    *target = Target::Symbol(self.modules[inner].scope);
                    let count = path_counts.entry(inner).or_default();
                    if !way.contains(&inner) && *count < MOST_PATHS {
                        *count += 1;
                        let path = if path.is_empty() { name.to_owned() } else { format!("{path}::{name}") };
                        pending.push_back((path, [&way[..], &[inner]].concat(), is_promised));
                    }
                }
                let outside =
                    (meaning[..] == [Target::External]).then(|| self.outside_path(resolver, module, name)).flatten();
                let gates = if seen.len() > MOST_GLOBS { Vec::new() } else { self.gates(resolver, module, name) };
                // A change to one of those lines then reaches the name.
                meaning.extend(gates.iter().map(|&(module, _)| Target::Within(module)));
                let terms = Terms { outside, gates, ..Terms::default() };
                meaning.extend(offers.lines.get(&(scope, name)).into_iter().flatten().copied());
                // A lone file has no crate's name to start a module's with.
                let (module, name) = match library {
                    "" if !path.is_empty() => (String::new(), format!("{}.{name}", path.replace("::", "."))),
                    _ => (path.clone(), name.to_owned()),
                };
                exports.push(Export { module, name, file: scope.file, is_promised, meaning, terms });
            }
        }
    }

    /// Takes out of what globs give those that a private name of a module hides. Returns whether that was all.
    fn hide_privately(
        &self,
        resolver: &mut Resolver<'a, '_>,
        module: ModuleIndex,
        name: &'a str,
        meaning: &mut Targets,
    ) -> bool {
        // The namespace: types and modules, or values.
        let is_type = |target: Target| match self.item(target) {
            Some(Item::Function | Item::Variable) => Some(false),
            Some(Item::Type) => Some(true),
            _ if as_module(target).is_some() => Some(true),
            _ => None,
        };
        let is_camel_case = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
        let own = self.declared(resolver, module, View::Inside, name);
        if own.is_empty() || meaning.is_empty() || !self.hides_globs(self.modules[module].scope, name) {
            return false;
        }
        let spaces: Vec<bool> = own
            .iter()
            .filter_map(|&it| is_type(it).or((it == Target::External && is_camel_case).then_some(true)))
            .collect();
        meaning.retain(|target| is_type(*target).is_none_or(|space| !spaces.contains(&space)));
        meaning.is_empty()
    }

    /// Adds a module's public names and those of its public globs. A glob from outside the tree is one name.
    fn add_names(
        &self,
        resolver: &mut Resolver<'a, '_>,
        offers: &Offers<'a>,
        module: ModuleIndex,
        is_shown: bool,
        gathered: &mut Gathered<'a>,
    ) {
        if !gathered.seen.insert((module, is_shown)) {
            return;
        }
        let scope @ Node { file, symbol } = self.modules[module].scope;
        let links = self.sources.links(file);
        for &merged in &self.modules[module].merged {
            gathered.globs.push([module, merged]);
            self.add_names(resolver, offers, merged, is_shown, gathered);
        }
        for (&name, &is_name_shown) in offers.names.get(&scope).into_iter().flatten() {
            let is_shown = is_shown && is_name_shown;
            let Some(path) = name.strip_suffix("::*") else {
                *gathered.names.entry(name).or_default() |= is_shown;
                gathered.origins.entry(name).or_default().push(module);
                continue;
            };
            let globs = self.names[&file].globs.get(&symbol).into_iter().flatten().map(|glob| glob.0);
            for glob in globs.filter(|&glob| links.word(links.imports[glob as usize].module) == path) {
                for origin in resolver.import(file, glob) {
                    match origin {
                        Target::Module(id) => {
                            gathered.globs.push([module, View::split(id).0]);
                            self.add_names(resolver, offers, View::split(id).0, is_shown, gathered)
                        }
                        Target::Symbol(node) => gathered.names.extend(self.variants(node).map(|name| (name, is_shown))),
                        Target::Within(_) | Target::External => *gathered.names.entry(name).or_default() |= is_shown,
                    }
                }
            }
        }
    }

    /// The modules whose every way to a name is under a condition, as far as there is only one way.
    fn gates(
        &self,
        resolver: &mut Resolver<'a, '_>,
        mut module: ModuleIndex,
        mut name: &'a str,
    ) -> Vec<(Node, Vec<String>)> {
        let mut gates = Vec::new();
        for _ in 0..MOST_HOPS {
            let scope @ Node { file, symbol } = self.modules[module].scope;
            let (links, names) = (self.sources.links(file), &self.names[&file]);
            let is_conditional = |line: &str| names.is_marked(symbol, line, &[facts::CONDITIONAL]);
            // Each line's name, and where it takes the name from.
            let mut ways: Vec<(String, Option<(ModuleIndex, &str)>)> = Vec::new();
            for meaning in links.meanings(Scope::Symbol(symbol), name) {
                let Some(import) = as_import(links, meaning) else { return gates };
                ways.push((name.to_owned(), self.origin(resolver, file, import)));
            }
            let is_hiding = !ways.is_empty() && !is_conditional(name);
            for &(glob, _) in names.globs.get(&symbol).into_iter().flatten().filter(|glob| !glob.1 && !is_hiding) {
                let line = format!("{}::*", links.word(links.imports[glob as usize].module));
                // A module's macro may have its name.
                let is_macro = |&it: &Target| matches!(it, Target::Symbol(_)) && self.item(it) == Some(Item::Macro);
                for origin in resolver.import(file, glob).into_iter().filter(|it| !is_macro(it)).map(as_module) {
                    if origin.is_none_or(|origin| !resolver.member(View::Outside.of(origin), name).is_empty()) {
                        ways.push((line.clone(), origin.map(|origin| (origin, name))));
                    }
                }
            }
            if !ways.is_empty() && ways.iter().all(|(line, _)| is_conditional(line)) {
                gates.push((scope, ways.iter().map(|(line, _)| line.clone()).collect()));
            }
            let [(_, Some(next))] = ways[..] else { break };
            (module, name) = next;
        }
        gates
    }

    /// The one module that an import takes a name from, and that name.
    fn origin(
        &self,
        resolver: &mut Resolver<'a, '_>,
        file: FileId,
        import: &'a Import,
    ) -> Option<(ModuleIndex, &'a str)> {
        let mut steps = Vec::new();
        self.follow_import(resolver, file, import, |step| {
            steps.push(step.iter().copied().filter_map(as_module).collect::<Vec<_>>())
        });
        let [origin] = steps.iter().nth_back(1)?[..] else { return None };
        Some((origin, self.sources.links(file).word(import.name?)))
    }

    /// The path by which the last of a chain of re-exports takes a name from outside the tree.
    fn outside_path(&self, resolver: &mut Resolver<'a, '_>, module: ModuleIndex, name: &'a str) -> Option<String> {
        let (mut pending, mut rest) = (vec![(module, name)], String::new());
        for _ in 0..MOST_HOPS {
            let (module, name) = pending.pop()?;
            let Node { file, symbol } = self.modules[module].scope;
            let links = self.sources.links(file);
            let Some(import) = links.meanings(Scope::Symbol(symbol), name).find_map(|it| as_import(links, it)) else {
                let globs = self.names[&file].globs.get(&symbol).into_iter().flatten();
                let origins: Targets = globs.flat_map(|glob| resolver.import(file, glob.0)).collect();
                pending.extend(origins.into_iter().filter_map(as_module).map(|origin| (origin, name)));
                pending.retain(|&(origin, name)| !resolver.member(View::Outside.of(origin), name).is_empty());
                continue;
            };
            let mut steps = Vec::new();
            self.follow_import(resolver, file, import, |step| steps.push(step.iter().copied().find_map(as_module)));
            let taken = import.name.map_or("", |taken| links.word(taken));
            let path: Vec<&str> =
                segments(links.word(import.module)).chain([taken]).filter(|it| !it.is_empty()).collect();
            // The path may leave the tree before its end, as `crate::http::Uri` does after an `extern crate http`.
            let last_module =
                steps.iter().zip(1..path.len()).filter_map(|(step, next)| Some(((*step)?, next))).next_back();
            let Some((origin, next)) = last_module else { return Some(path.join("::") + &rest) };
            rest = path[next + 1..].iter().flat_map(|&segment| ["::", segment]).chain([&*rest]).collect();
            pending.push((origin, path[next]));
        }
        None
    }

    fn variants(&self, Node { file, symbol }: Node) -> impl Iterator<Item = &'a str> {
        let links = self.sources.links(file);
        let own = links.definitions.iter().filter(move |definition| definition.scope == Scope::Symbol(symbol));
        own.map(|definition| links.word(definition.name))
    }

    /// Whether an item, or a module's file, hides itself under any name.
    fn is_hidden(&self, target: Target) -> bool {
        let file = as_module(target).map(|module| self.modules[module].scope).filter(|scope| scope.symbol == FILE);
        let item = as_node(target).filter(|_| self.item(target).is_some());
        file.or(item).is_some_and(|node| self.has_fact(node, facts::HIDDEN_ITEM))
    }
}

fn as_import(links: &Links, meaning: Meaning) -> Option<&Import> {
    let Meaning::Path(path) = meaning else { return None };
    if let Path::Import(import) = links.paths[path as usize] { Some(&links.imports[import as usize]) } else { None }
}
