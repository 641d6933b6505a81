//! Puts the definitions whose order does not matter into one order.

use std::cmp::Ordering;

use canontra_ir::{Api, Builder, Draft, Item, KindInfo, Marks, Order};

/// Sorts the movable children of every node. Children are made before their parents, so a list is
/// sorted before anything compares it.
pub(crate) fn sort_movable(builder: &mut Builder, kinds: &[KindInfo]) {
    let mut children = Vec::new();
    for parent in builder.drafts() {
        let order = kinds[builder.kind(parent).0 as usize].role.order;
        if order == Order::Fixed || !builder.children(parent).any(|child| is_movable(builder, child)) {
            continue;
        }
        children.clear();
        children.extend(builder.children(parent));
        let declares = |builder: &Builder, node: Draft| {
            // A block is named after its type, and its place never picks a winner.
            let api = kinds[builder.kind(node).0 as usize].role.api;
            matches!(api, Api::Declares(_) | Api::Field) && api != Api::Declares(Item::Block)
        };
        fix_namesakes(builder, children.iter().copied().filter(|&child| declares(builder, child)).collect());

        let is_barrier = |&node: &Draft| match order {
            Order::Runs => !is_movable(builder, node),
            _ => builder.marks(node).contains(Marks::BARRIER),
        };
        for run in children.split_mut(is_barrier) {
            // The sort is stable, so what is not movable keeps its order, ahead of what is.
            run.sort_by(|&a, &b| match (is_movable(builder, a), is_movable(builder, b)) {
                (true, true) => compare(builder, a, b),
                (a, b) => a.cmp(&b),
            });
        }
        builder.set_children(parent, &children);
    }
}

fn is_movable(builder: &Builder, node: Draft) -> bool {
    builder.marks(node).contains(Marks::MOVABLE)
}

/// Among declarations of one name, order picks the winner or the overload.
fn fix_namesakes(builder: &mut Builder, declarations: Vec<Draft>) {
    let mut named: Vec<_> = declarations.into_iter().map(|node| (builder.text(node).index(), node)).collect();
    named.sort_unstable_by_key(|&(name, _)| name);
    for namesakes in named.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1) {
        for &(_, node) in namesakes {
            builder.unmark(node, Marks::MOVABLE);
        }
    }
}

/// Compares two subtrees by content. Distinct names decide at the root.
fn compare(builder: &Builder, a: Draft, b: Draft) -> Ordering {
    let head = |node: Draft| (builder.bytes(node), builder.kind(node).0, builder.bits(node));
    head(a).cmp(&head(b)).then_with(|| {
        let mut pairs = vec![(builder.first_child(a), builder.first_child(b))];
        while let Some((a, b)) = pairs.pop() {
            let ordering = a.map(head).cmp(&b.map(head));
            match (a, b) {
                (Some(a), Some(b)) if ordering.is_eq() => {
                    pairs.push((builder.next_sibling(a), builder.next_sibling(b)));
                    pairs.push((builder.first_child(a), builder.first_child(b)));
                }
                (None, None) => {}
                _ => return ordering,
            }
        }
        Ordering::Equal
    })
}
