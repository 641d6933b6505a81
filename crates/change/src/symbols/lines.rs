//! Finds the nodes that differ between two versions of one symbol.
//!
//! Lists of children are aligned by the hashes of their subtrees, and what is left by kind. So layout plays
//! no part. Locals are alike at first; then each old one must stand for a single new one throughout.

use std::hash::Hash;
use std::ops::Range;

use canontra_ir::Node;
use foldhash::{HashMap, HashSet};
use imara_diff::{Algorithm, Diff, InternedInput};

use super::matching::{At, Matching, NEW, OLD};
use super::view::View;

/// A subtree that is only wrapped or unwrapped is not shown, if it has this many nodes.
const LEAST_WRAPPED: u32 = 3;

/// The nodes of each version that the other lacks.
#[derive(Debug, Default)]
pub(super) struct Difference {
    pub old: Vec<Node>,
    pub new: Vec<Node>,
}

impl Difference {
    pub fn is_empty(&self) -> bool {
        self.old.is_empty() && self.new.is_empty()
    }
}

/// Members are compared on their own. Here only their places count.
pub(super) fn compare(matching: &Matching, old: At, new: At) -> Difference {
    let sides = [old, new];
    let views = sides.map(|at| matching.view(at));
    let (marked, locals) = Default::default();
    let mut walk =
        Walk { matching, sides, views, marked, locals, to_compare: vec![sides.map(|at| matching.symbol(at).node)] };
    while let Some(pair) = walk.to_compare.pop() {
        walk.compare(pair);
    }
    walk.check_locals();
    let [old, new] = walk.marked;
    Difference { old, new }
}

struct Walk<'a> {
    matching: &'a Matching<'a>,
    sides: [At; 2],
    views: [&'a View; 2],
    marked: [Vec<Node>; 2],
    /// Names of locals that stand in the same place.
    locals: Vec<[Node; 2]>,
    to_compare: Vec<[Node; 2]>,
}

/// A child, as it is aligned.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Code(u64),
    /// A member, by its symbol in the new version.
    Member(usize),
}

impl Walk<'_> {
    fn compare(&mut self, pair @ [old, new]: [Node; 2]) {
        if self.views[OLD].head(old) != self.views[NEW].head(new) {
            self.mark_both(pair);
        } else if self.views[OLD].locals[old.index()].is_some() {
            self.locals.push(pair);
        }
        let lists = [OLD, NEW].map(|side| self.children(side, pair[side]));
        let (equal, hunks) = align(lists.each_ref().map(|list| list.iter().map(|&(_, key)| key)));
        for [a, b] in equal {
            if let Key::Code(_) = lists[OLD][a].1 {
                self.pair_locals([lists[OLD][a].0, lists[NEW][b].0]);
            }
        }
        // What only changed places is shown as that, and not as a change to whatever is in its place now.
        let unmatched = [OLD, NEW].map(|side| {
            hunks.iter().flat_map(|hunk| &lists[side][hunk[side].clone()]).map(|&(_, key)| key).collect::<HashSet<_>>()
        });
        for hunk in hunks {
            let rest = [OLD, NEW].map(|side| {
                let (moved, rest): (Vec<_>, Vec<_>) =
                    lists[side][hunk[side].clone()].iter().partition(|(_, key)| unmatched[1 - side].contains(key));
                moved.into_iter().for_each(|(node, _)| self.mark_subtree(side, node, &HashSet::default()));
                rest.into_iter().map(|(node, _)| node).collect::<Vec<_>>()
            });
            self.compare_rest(rest);
        }
    }

    /// A node's children, less members that the other version does not have here.
    fn children(&self, side: usize, parent: Node) -> Vec<(Node, Key)> {
        let view = self.views[side];
        let key = |child: Node| {
            let Some(symbol) = view.symbol_at(child) else { return Some(Key::Code(view.hashes[child.index()])) };
            let own = At { symbol, ..self.sides[side] };
            let partner = self
                .matching
                .partner(own)
                .filter(|&other| self.matching.parent(other) == Some(self.sides[1 - side]))?;
            // A new name sorts elsewhere.
            let is_named_alike = self.matching.symbol(partner).own_name() == self.matching.symbol(own).own_name();
            is_named_alike.then_some(Key::Member(if side == NEW { symbol } else { partner.symbol }))
        };
        view.children(parent).filter_map(|child| Some((child, key(child)?))).collect()
    }

    /// Compares children that differ: with one of their own kind where there is one, and else as wholes.
    fn compare_rest(&mut self, lists: [Vec<Node>; 2]) {
        let views = self.views;
        let kind = |side: usize, node: Node| {
            (views[side].tree().kind(node), views[side].symbol_at(node).map(|_| (side, node)))
        };
        let (alike, hunks) = align([OLD, NEW].map(|side| lists[side].iter().map(move |&node| kind(side, node))));
        self.to_compare.extend(alike.into_iter().map(|[a, b]| [lists[OLD][a], lists[NEW][b]]));
        for hunk in hunks {
            let nodes = [OLD, NEW].map(|side| &lists[side][hunk[side].clone()]);
            let is_large = |side: usize, node: Node| views[side].tree().end(node).0 - node.0 >= LEAST_WRAPPED;
            let inner = |side: usize| {
                nodes[side]
                    .iter()
                    .flat_map(move |&node| views[side].tree().subtree(node))
                    .filter(move |&node| is_large(side, node))
            };
            let hashes =
                [OLD, NEW].map(|side| inner(side).map(|node| views[side].hashes[node.index()]).collect::<HashSet<_>>());
            let before = self.marked.each_ref().map(Vec::len);
            for side in [OLD, NEW] {
                nodes[side].iter().for_each(|&node| self.mark_subtree(side, node, &hashes[1 - side]));
            }
            if self.marked.each_ref().map(Vec::len) == before {
                self.marked[OLD].extend(nodes[OLD]);
                self.marked[NEW].extend(nodes[NEW]);
            }
        }
    }

    /// Marks a subtree, but for the insides of members and for subtrees with one of some hashes.
    fn mark_subtree(&mut self, side: usize, root: Node, spared: &HashSet<u64>) {
        let view = self.views[side];
        let mut nodes = vec![root];
        while let Some(node) = nodes.pop() {
            let is_member = view.symbol_at(node).is_some();
            if !spared.contains(&view.hashes[node.index()]) && (!is_member || node == root) {
                self.marked[side].push(node);
                nodes.extend(view.children(node).filter(|_| !is_member));
            }
        }
    }

    fn mark_both(&mut self, [old, new]: [Node; 2]) {
        self.marked[OLD].push(old);
        self.marked[NEW].push(new);
    }

    fn pair_locals(&mut self, roots: [Node; 2]) {
        let [old, new] = [OLD, NEW].map(|side| {
            let view = self.views[side];
            view.tree().subtree(roots[side]).filter(move |node| view.locals[node.index()].is_some())
        });
        self.locals.extend(old.zip(new).map(<[Node; 2]>::from));
    }

    /// The first place where two locals meet, usually their declarations, says that they are one.
    fn check_locals(&mut self) {
        let mut pairs = std::mem::take(&mut self.locals);
        pairs.sort_unstable();
        let mut partners: [HashMap<Option<u32>, Option<u32>>; 2] = Default::default();
        for pair in pairs {
            let ids = [OLD, NEW].map(|side| self.views[side].locals[pair[side].index()]);
            let known = [OLD, NEW].map(|side| partners[side].get(&ids[side]).copied());
            if known == [None, None] {
                partners[OLD].insert(ids[OLD], ids[NEW]);
                partners[NEW].insert(ids[NEW], ids[OLD]);
            } else if known[OLD] != Some(ids[NEW]) {
                self.mark_both(pair);
            }
        }
    }
}

/// The positions that are equal in two lists, and the ranges between them that are not.
fn align<K: Eq + Hash>([old, new]: [impl Iterator<Item = K>; 2]) -> (Vec<[usize; 2]>, Vec<[Range<usize>; 2]>) {
    let mut input = InternedInput { before: Vec::new(), after: Vec::new(), interner: imara_diff::Interner::new(0) };
    input.update_before(old);
    input.update_after(new);
    let diff = Diff::compute(Algorithm::Myers, &input);
    let kept = (0..input.before.len()).filter(|&place| !diff.is_removed(place as u32));
    let equal = kept.zip((0..input.after.len()).filter(|&place| !diff.is_added(place as u32))).map(<[usize; 2]>::from);
    let hunks =
        diff.hunks().map(|hunk| [hunk.before, hunk.after].map(|range| range.start as usize..range.end as usize));
    (equal.collect(), hunks.collect())
}
