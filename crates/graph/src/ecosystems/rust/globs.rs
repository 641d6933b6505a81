//! What each module takes every name from: its globs, and the files that `include!` makes one with it.
//!
//! A glob's path may lead through other globs, so they are all resolved first, in rounds, until none gives
//! more. Modules that take from each other are then read together, so that no look-up meets itself.

use canontra_identity::scc::Components;
use foldhash::HashMap;
use rayon::prelude::*;

use super::modules::ModuleIndex;
use super::names::GENERATORS;
use super::{Rust, View, as_module};
use crate::links::Scope;
use crate::resolve::{Attachments, ModuleId, Resolver, Target, Targets};
use crate::{FileId, Node};

/// Each resolver takes so many modules, since neighbours ask much the same.
const RUN: usize = 64;

#[derive(Default)]
pub struct Globs {
    /// By a module's inside or outside: the views of modules and the enums that it takes names from.
    origins: HashMap<ModuleId, Targets>,
    cycles: Vec<Vec<ModuleId>>,
    cycle_of: HashMap<ModuleId, u32>,
}

impl Globs {
    fn new(origins: HashMap<ModuleId, Targets>) -> Globs {
        let mut takers: Vec<ModuleId> = origins.keys().copied().collect();
        takers.sort_unstable();
        let vertex = |origin: &Target| match origin {
            Target::Module(id) => takers.binary_search(id).ok().map(|place| place as u32),
            _ => None,
        };
        let mut found = Components::default();
        let count = found.find(takers.len(), |taker| origins[&takers[taker as usize]].iter().filter_map(vertex));
        let mut cycles = vec![Vec::new(); count as usize];
        takers.iter().zip(found.component).for_each(|(&taker, component)| cycles[component as usize].push(taker));
        cycles.retain(|members| members.len() > 1);
        let members = cycles.iter().zip(0..).flat_map(|(members, cycle)| members.iter().map(move |&id| (id, cycle)));
        Globs { cycle_of: members.collect(), origins, cycles }
    }

    fn origins(&self, id: ModuleId) -> &[Target] {
        self.origins.get(&id).map_or(&[], |origins| origins)
    }
}

impl<'a> Rust<'a> {
    pub(super) fn resolve_globs(&mut self, files: &[FileId]) {
        let scopes =
            files.iter().flat_map(|&file| self.names[&file].globs.keys().map(move |&symbol| Node { file, symbol }));
        let mut takers: Vec<ModuleIndex> = scopes.map(|scope| self.modules.round(scope)).collect();
        takers.extend(self.modules.indices().filter(|&module| !self.modules[module].merged.is_empty()));
        takers.sort_unstable();
        takers.dedup();
        // Guesses are made afresh in each round. What is certain only grows, so the rounds end.
        let count_certain =
            |globs: &Globs| globs.origins.values().flatten().filter(|origin| is_certain(origin)).count();
        loop {
            let (this, attachments) = (&*self, &Attachments::default());
            let origins = takers.par_chunks(RUN).flat_map_iter(|run| {
                let mut resolver = Resolver::new(this.sources, this, attachments);
                let views = run.iter().flat_map(|&module| [(module, View::Inside), (module, View::Outside)]);
                views.map(move |(module, view)| (view.of(module), this.find_origins(&mut resolver, module, view)))
            });
            let globs = Globs::new(origins.collect());
            if count_certain(&std::mem::replace(&mut self.globs, globs)) == count_certain(&self.globs) {
                return;
            }
        }
    }

    fn find_origins(&self, resolver: &mut Resolver<'a, '_>, module: ModuleIndex, view: View) -> Targets {
        let Node { file, symbol } = self.modules[module].scope;
        let mut origins: Targets = self.globs.origins(view.of(module)).iter().copied().filter(is_certain).collect();
        origins.extend(self.modules[module].merged.iter().map(|&merged| Target::Module(view.of(merged))));
        let globs = self.names[&file].globs.get(&symbol).into_iter().flatten();
        for &(glob, _) in globs.filter(|&&(_, is_private)| view == View::Inside || !is_private) {
            origins.extend(resolver.import(file, glob).into_iter().map(|origin| match as_module(origin) {
                Some(other) => {
                    let view = if self.modules.is_inside(module, other) { View::Inside } else { View::Outside };
                    Target::Module(view.of(self.modules.round(self.modules[other].scope)))
                }
                None => origin,
            }));
        }
        origins.retain(|origin| *origin != Target::Module(view.of(module)));
        origins.sort_unstable();
        origins.dedup();
        origins
    }

    /// What a module's globs and included files bind a name to.
    pub(super) fn globbed(&self, resolver: &mut Resolver<'a, '_>, id: ModuleId, name: &'a str) -> Targets {
        match self.globs.cycle_of.get(&id) {
            Some(&cycle) => resolver.member(View::Cycle.of(cycle), name),
            None => self.globs.origins(id).iter().flat_map(|&origin| self.taken(resolver, origin, name)).collect(),
        }
    }

    /// What any module of a cycle binds a name to.
    pub(super) fn in_cycle(&self, resolver: &mut Resolver<'a, '_>, cycle: u32, name: &'a str) -> Targets {
        let is_member =
            |origin: &Target| matches!(origin, Target::Module(id) if self.globs.cycle_of.get(id) == Some(&cycle));
        let mut targets = Targets::new();
        for &id in &self.globs.cycles[cycle as usize] {
            let (module, view) = View::split(id);
            targets.extend(self.declared(resolver, module, view, name));
            for &origin in self.globs.origins(id).iter().filter(|origin| !is_member(origin)) {
                targets.extend(self.taken(resolver, origin, name));
            }
        }
        targets
    }

    fn taken(&self, resolver: &mut Resolver<'a, '_>, origin: Target, name: &'a str) -> Targets {
        match origin {
            Target::Module(id) => resolver.member(id, name),
            // An alias shows no variants.
            Target::Symbol(node) if name == GENERATORS => {
                Targets::from_iter(self.is_alias(node).then_some(Target::Within(node)))
            }
            Target::Symbol(node) => resolver.defined(node.file, Scope::Symbol(node.symbol), name),
            Target::Within(_) | Target::External => Targets::from_iter((name == GENERATORS).then_some(origin)),
        }
    }
}

fn is_certain(origin: &Target) -> bool {
    matches!(origin, Target::Module(_) | Target::Symbol(_))
}
