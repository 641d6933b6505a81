//! Checks that a front end built a tree that its roles allow.

use canontra_ir::{Api, Flow, Link, Marks, Node, Scope, Space, Tree};

/// The first node that breaks a rule, and the rule.
pub(crate) fn check(tree: &Tree) -> Result<(), (Node, &'static str)> {
    if tree.role(Node::ROOT).scope != Some(Scope::Module) {
        return Err((Node::ROOT, "the root must be a module scope"));
    }
    tree.subtree(Node::ROOT).try_for_each(|node| broken_rule(tree, node).map_or(Ok(()), |rule| Err((node, rule))))
}

fn broken_rule(tree: &Tree, node: Node) -> Option<&'static str> {
    let (role, parent) = (tree.role(node), tree.role(tree.parent(node)));
    let first = tree.children(node).next().map(|child| tree.role(child));
    let starts_with_label = first.and_then(|role| role.name).is_some_and(|name| name.space == Space::LABEL);
    let parent_fits = match role.flow {
        Flow::Case => matches!(parent.flow, Flow::Branch { .. }),
        Flow::Next => parent.flow == Flow::Loop,
        Flow::Else => matches!(parent.flow, Flow::Loop | Flow::Try),
        Flow::Handler | Flow::Finally => parent.flow == Flow::Try,
        _ => role.link != Link::Imported || parent.link == Link::Import,
    };
    let rules = [
        (parent_fits, "it stands under the wrong parent"),
        (role.name.is_none() || first.is_none(), "a name has no children"),
        (role.name.is_none() || role.scope.is_none(), "a name opens no scope"),
        (role.name.is_none() || !matches!(role.api, Api::Declares(_)), "a declaration is not itself a name"),
        (!matches!(role.link, Link::Call | Link::Member | Link::Through) || first.is_some(), "it needs a child"),
        (!matches!(role.flow, Flow::Labeled | Flow::Goto) || starts_with_label, "its first child must be a label"),
        (
            !tree.has(node, Marks::TEST)
                || matches!(parent.flow, Flow::Case | Flow::Loop | Flow::Handler | Flow::Assert),
            "a test belongs to a case, loop or handler",
        ),
        (!tree.has(node, Marks::SETUP | Marks::STEP) || parent.flow == Flow::Loop, "setup and steps belong to a loop"),
        (tree.span(node).start <= tree.span(node).end, "its span runs backwards"),
    ];
    rules.into_iter().find_map(|(holds, rule)| (!holds).then_some(rule))
}
