//! The first walk: the scopes, and the declarations that are visible in the whole of each.

use canontra_ir::{Bind, Marks, Node, Role, Scope, Tree};

pub(super) type ScopeId = u32;

#[derive(Debug)]
pub(super) struct ScopeEntry {
    pub node: Node,
    pub kind: Scope,
    /// The root is its own parent.
    pub parent: ScopeId,
    /// The nearest scope, this one included, that stops hoisting.
    hoist_target: ScopeId,
}

#[derive(Debug, Default)]
pub(super) struct Scopes {
    /// In the order of the tree.
    pub all: Vec<ScopeEntry>,
    /// Sorted by scope, and within one with `global` and `nonlocal` first, as those overrule the rest.
    pub hoisted: Vec<(ScopeId, Node)>,
}

impl Scopes {
    pub fn fill(&mut self, tree: &Tree) {
        self.all.clear();
        self.hoisted.clear();
        self.all.push(ScopeEntry { node: Node::ROOT, kind: Scope::Module, parent: 0, hoist_target: 0 });
        let mut redirected = Vec::new();
        let mut outer: Vec<(ScopeId, Node)> = Vec::new();
        let (mut scope, mut end) = (0, tree.end(Node::ROOT));
        let matters = |_, role: &Role| role.scope.is_some() || role.name.is_some_and(|name| name.binds.is_some());
        for node in tree.nodes_marked_or(Marks::OUTER, matters).filter(|&node| node != Node::ROOT) {
            while node >= end
                && let Some(saved) = outer.pop()
            {
                (scope, end) = saved;
            }
            if tree.has(node, Marks::OUTER) {
                outer.push((scope, end));
                (scope, end) = (self.all[scope as usize].parent, tree.end(node));
            }
            let role = tree.role(node);
            if let Some(kind) = role.scope {
                outer.push((scope, end));
                let id = self.all.len() as ScopeId;
                let hoists_through = matches!(kind, Scope::Block | Scope::Generic);
                let hoist_target = if hoists_through { self.all[scope as usize].hoist_target } else { id };
                self.all.push(ScopeEntry { node, kind, parent: scope, hoist_target });
                (scope, end) = (id, tree.end(node));
            } else if let Some((bind, _)) = role.name.and_then(|name| name.binds) {
                match bind {
                    Bind::Block => self.hoisted.push((scope, node)),
                    Bind::Hoisted => self.hoisted.push((self.all[scope as usize].hoist_target, node)),
                    // At the top of a file, `global` changes nothing.
                    Bind::Global | Bind::Nonlocal if scope != 0 => redirected.push((scope, node)),
                    Bind::Global | Bind::Nonlocal | Bind::Shadow | Bind::Reuse => {}
                }
            }
        }
        self.hoisted.splice(..0, redirected);
        self.hoisted.sort_by_key(|&(scope, _)| scope);
    }
}
