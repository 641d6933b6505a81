//! The second walk: resolves each name, and pins the bindings whose spelling can be seen.

use canontra_ir::{Api, Bind, Class, Flow, Link, Marks, Name, Node, Role, Scope, Space, Text, Tree};

use super::scopes::{ScopeId, Scopes};
use super::{Binding, BindingId, Bindings};
use crate::{Outline, SymbolId};

const NO_ENTRY: u32 = u32::MAX;

/// A name that is visible in an open scope.
#[derive(Clone, Copy, Debug)]
struct Entry {
    name: Text,
    space: Space,
    scope: ScopeId,
    /// `NONE` where `global` names what the file's top level does not declare.
    binding: BindingId,
    /// The entry of the same text that this one hides.
    hides: u32,
    /// The spaces in which it and all that it hides are pinned already.
    pinned_in: Space,
}

/// Where the walk is. It is saved on entering a scope, function, symbol or `OUTER` subtree.
#[derive(Clone, Copy, Debug, Default)]
struct Place {
    /// The node at which the walk returns to the place saved before this one.
    end: Node,
    scope: ScopeId,
    function: Node,
    symbol: SymbolId,
    /// The height of the entry stack to return to, if this place opened a scope.
    entries: Option<usize>,
    /// The scope that this place stepped out of.
    left: Option<ScopeId>,
}

#[derive(Clone, Copy, Debug, Default)]
struct ScopeState {
    /// The walk is in an `OUTER` subtree of it.
    left: bool,
    exposed: bool,
    /// The function round its node.
    outer_function: Node,
    parameters: u32,
    type_parameters: u32,
}

/// The buffers of the walk.
#[derive(Debug, Default)]
pub(crate) struct Binder {
    scopes: Scopes,
    states: Vec<ScopeState>,
    entries: Vec<Entry>,
    /// By text: its innermost entry.
    innermost: Vec<u32>,
    saved: Vec<Place>,
    /// By binding: its scope, and the symbol round that scope.
    homes: Vec<(ScopeId, SymbolId)>,
}

impl Binder {
    pub fn resolve(&mut self, tree: &Tree, outline: &Outline, bindings: &mut Bindings) {
        self.scopes.fill(tree);
        self.states.clear();
        self.entries.clear();
        self.saved.clear();
        self.homes.clear();
        self.innermost.clear();
        self.innermost.resize(tree.texts.count(), NO_ENTRY);
        bindings.all.clear();
        bindings.by_node.clear();
        bindings.by_node.resize(tree.count(), BindingId::NONE);
        let place = Place { end: tree.end(Node::ROOT), ..Place::default() };
        Walk { tree, binder: self, bindings, place, next_hoisted: 0 }.run(outline);
        self.pin_wholesale(tree, outline, bindings);
    }

    /// Applies the pins that cover a scope, the file or an import.
    fn pin_wholesale(&self, tree: &Tree, outline: &Outline, bindings: &mut Bindings) {
        let mut pinned = vec![false; if tree.pins.names.is_empty() { 0 } else { tree.texts.count() }];
        for name in &tree.pins.names {
            pinned[name.index()] = true;
        }
        for (binding, &(scope, _)) in bindings.all.iter_mut().zip(&self.homes) {
            let by_name = pinned.get(binding.name.index()) == Some(&true);
            binding.renamed &= !(tree.pins.all || by_name || self.states[scope as usize].exposed);
        }
        for &(import, _) in &outline.imports {
            for imported in tree.children(import).filter(|&child| tree.role(child).link == Link::Imported) {
                tree.children(imported).for_each(|alias| bindings.pin(alias));
            }
        }
    }
}

struct Walk<'a> {
    tree: &'a Tree,
    binder: &'a mut Binder,
    bindings: &'a mut Bindings,
    place: Place,
    next_hoisted: usize,
}

impl Walk<'_> {
    fn run(&mut self, outline: &Outline) {
        let tree = self.tree;
        let mut symbols = outline.symbols().map(|id| (outline.symbol(id).node, id));
        let mut next_symbol = symbols.next();
        self.open_scope(Node::ROOT);
        let matters = |_, role: &Role| {
            role.scope.is_some()
                || role.name.is_some()
                || role.flow == Flow::Function
                || matches!(role.api, Api::Declares(_))
        };
        for node in tree.nodes_marked_or(Marks::OUTER | Marks::EXPOSES, matters).filter(|&node| node != Node::ROOT) {
            while node >= self.place.end {
                self.restore();
            }
            let (role, marks) = (tree.role(node), tree.marks(node));
            if marks.contains(Marks::OUTER) {
                self.step_out(node);
            }
            if let Some((start, id)) = next_symbol
                && start == node
            {
                self.save(node);
                self.place.symbol = id;
                next_symbol = symbols.next();
            }
            let mut exposes = marks.contains(Marks::EXPOSES);
            if role.scope.is_some() {
                self.open_scope(node);
            } else if let Some(name) = role.name {
                self.name(node, name, marks);
                exposes = exposes && !self.bindings.of(node).is_some_and(|id| self.bindings[id].is_inner());
            } else if role.flow == Flow::Function {
                self.save(node);
                self.place.function = node;
            }
            if exposes {
                self.expose();
            }
        }
    }

    fn save(&mut self, node: Node) {
        self.binder.saved.push(self.place);
        self.place = Place { end: self.tree.end(node), entries: None, left: None, ..self.place };
    }

    fn restore(&mut self) {
        let Binder { entries, innermost, states, saved, .. } = &mut *self.binder;
        if let Some(height) = self.place.entries {
            for entry in entries.drain(height..).rev() {
                innermost[entry.name.index()] = entry.hides;
            }
        }
        if let Some(scope) = self.place.left {
            states[scope as usize].left = false;
        }
        self.place = saved.pop().expect("the root's place ends after the last node");
    }

    fn step_out(&mut self, node: Node) {
        self.save(node);
        let scope = self.place.scope;
        if scope != 0 {
            let state = &mut self.binder.states[scope as usize];
            state.left = true;
            self.place.left = Some(scope);
            self.place.function = state.outer_function;
            self.place.scope = self.binder.scopes.all[scope as usize].parent;
        }
    }

    fn open_scope(&mut self, node: Node) {
        self.save(node);
        let scope = self.binder.states.len() as ScopeId;
        let type_parameters = self.binder.states.get(self.place.scope as usize).map_or(0, |s| s.type_parameters);
        let outer_function = self.place.function;
        self.binder.states.push(ScopeState { outer_function, type_parameters, ..ScopeState::default() });
        self.place.scope = scope;
        self.place.entries = Some(self.binder.entries.len());
        if self.tree.role(node).flow == Flow::Function {
            self.place.function = node;
        }
        while let Some(&(home, declaration)) = self.binder.scopes.hoisted.get(self.next_hoisted)
            && home == scope
        {
            self.next_hoisted += 1;
            if let Some(Name { space, binds: Some((bind, class)), .. }) = self.tree.role(declaration).name {
                self.bindings.by_node[declaration.index()] = self.declare(declaration, space, bind, class);
            }
        }
    }

    /// Makes a name visible in the current scope, and returns its binding.
    fn declare(&mut self, node: Node, space: Space, bind: Bind, class: Class) -> BindingId {
        let (name, scope) = (self.tree.text(node), self.place.scope);
        let here = &self.binder.scopes.all[scope as usize];
        let visible = self.visible(name, space).next();
        let binding = match (bind, visible) {
            (Bind::Shadow, _) => None,
            (_, Some(entry)) if entry.scope == scope && entry.space.contains(space) => return entry.binding,
            (_, Some(entry)) if entry.scope == scope => Some(entry.binding),
            (_, Some(entry)) if here.kind == Scope::Body && entry.scope == here.parent => Some(entry.binding),
            (Bind::Nonlocal, entry) => Some(entry.map_or(BindingId::NONE, |entry| entry.binding)),
            (Bind::Global, _) => {
                let top = self.visible(name, space).find(|entry| entry.scope == 0);
                Some(top.map_or(BindingId::NONE, |entry| entry.binding))
            }
            _ => None,
        };
        let binding = binding.unwrap_or_else(|| self.add_binding(node, class));
        let innermost = &mut self.binder.innermost[name.index()];
        let hides = std::mem::replace(innermost, self.binder.entries.len() as u32);
        self.binder.entries.push(Entry { name, space, scope, binding, hides, pinned_in: Space::empty() });
        binding
    }

    fn add_binding(&mut self, declaration: Node, class: Class) -> BindingId {
        let scope = &self.binder.scopes.all[self.place.scope as usize];
        let state = &mut self.binder.states[self.place.scope as usize];
        let counter = match class {
            Class::Parameter => &mut state.parameters,
            Class::TypeParameter if scope.kind != Scope::Module => &mut state.type_parameters,
            _ => &mut 0,
        };
        let mut binding = Binding {
            name: self.tree.text(declaration),
            class,
            declaration,
            scope: scope.node,
            scope_kind: scope.kind,
            function: self.place.function,
            symbol: self.place.symbol,
            position: *counter,
            receiver: self.tree.has(declaration, Marks::RECEIVER),
            escapes: false,
            renamed: false,
        };
        *counter += 1;
        binding.renamed = binding.is_inner();
        self.bindings.all.push(binding);
        self.binder.homes.push((self.place.scope, self.place.symbol));
        BindingId(self.bindings.all.len() as u32 - 1)
    }

    /// The entries that a name can mean here, innermost first.
    #[inline]
    fn visible(&self, name: Text, space: Space) -> impl Iterator<Item = Entry> {
        let Binder { entries, innermost, states, scopes, .. } = &*self.binder;
        let entry = |index: u32| entries.get(index as usize).copied();
        std::iter::successors(entry(innermost[name.index()]), move |found| entry(found.hides)).filter(move |found| {
            found.space.intersects(space)
                && !states[found.scope as usize].left
                && (scopes.all[found.scope as usize].kind != Scope::Class || self.is_directly_in(found.scope))
        })
    }

    fn is_directly_in(&self, class: ScopeId) -> bool {
        let mut scope = self.place.scope;
        while self.binder.scopes.all[scope as usize].kind == Scope::Generic {
            scope = self.binder.scopes.all[scope as usize].parent;
        }
        scope == class
    }

    #[inline]
    fn name(&mut self, node: Node, Name { space, binds, .. }: Name, marks: Marks) {
        let text = self.tree.text(node);
        let declared = self.bindings.by_node[node.index()];
        let id = match binds {
            Some((bind @ (Bind::Shadow | Bind::Reuse), class)) => self.declare(node, space, bind, class),
            Some((Bind::Block, _)) => declared,
            _ => self.visible(text, space).next().map_or(BindingId::NONE, |entry| entry.binding),
        };
        self.bindings.by_node[node.index()] = id;
        let hoists_past_namesake = matches!(binds, Some((Bind::Hoisted, _))) && id != declared;
        if hoists_past_namesake || marks.contains(Marks::PINS_HIDDEN) {
            self.pin_visible(text, space);
        }
        let Some(binding) = self.bindings.all.get_mut(id.index()) else { return };
        if binding.declaration == node {
            binding.symbol = self.place.symbol;
        }
        binding.escapes |= binding.function != self.place.function || marks.contains(Marks::ESCAPES);
        // Each symbol numbers its own locals, so one that two symbols share must go by its name.
        let shared = self.binder.homes[id.index()].1 != self.place.symbol;
        let keeps_name = matches!(binds, Some((_, Class::Item | Class::TypeParameter)));
        binding.renamed &= !(shared || keeps_name || marks.intersects(Marks::PINNED | Marks::KEYWORD));
    }

    /// Pins every binding of a name in the open scopes. Each entry is passed once, so the cost is linear.
    fn pin_visible(&mut self, name: Text, space: Space) {
        let mut next = self.binder.innermost[name.index()];
        while let Some(entry) =
            self.binder.entries.get_mut(next as usize).filter(|entry| !entry.pinned_in.contains(space))
        {
            entry.pinned_in |= space;
            next = entry.hides;
            if let Some(binding) = self.bindings.all.get_mut(entry.binding.index()) {
                binding.renamed &= !entry.space.intersects(space);
            }
        }
    }

    fn expose(&mut self) {
        let mut scope = self.place.scope as usize;
        while !std::mem::replace(&mut self.binder.states[scope].exposed, true) {
            scope = self.binder.scopes.all[scope].parent as usize;
        }
    }
}
