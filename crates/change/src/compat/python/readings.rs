//! Reads each annotation and default at most once. Each overload is compared with each other, and so asked about often.

use std::rc::Rc;

use canontra_graph::{Node, Reach, Use};
use canontra_lang_python::kinds::*;
use foldhash::HashMap;

use super::generics::{self, TypeVariable};
use super::namesakes::Origin;
use super::subtyping::Types;
use super::{is_public_class, signatures, written};
use crate::compat::side::Definition;
use crate::compat::types::Type;

/// Whether a node is old, the symbol round it, and the node.
pub(super) type Place = (bool, Node, canontra_ir::Node);

/// A type, and where the classes come from that it names.
type Reading<'s> = Rc<(Type, Vec<Origin<'s>>)>;

#[derive(Default)]
pub(super) struct Readings<'s> {
    types: HashMap<Place, Reading<'s>>,
    untouched: HashMap<[Place; 2], bool>,
    same_values: HashMap<[Place; 2], bool>,
}

impl<'s> Types<'s> {
    pub fn read(&self, written: Definition<'s>) -> Type {
        self.reading(written).0.clone()
    }

    pub fn reading(&self, written: Definition<'s>) -> Reading<'s> {
        let read = || Rc::new(written::read(self, written));
        self.readings.borrow_mut().types.entry(place(written)).or_insert_with(read).clone()
    }

    pub fn is_same_value(&self, old: Definition, new: Definition) -> bool {
        let compare = || signatures::value(old, 0) == signatures::value(new, 0);
        *self.readings.borrow_mut().same_values.entry([old, new].map(place)).or_insert_with(compare)
    }

    /// Whether two types are the same without being read, which would parse the file of each class that they name.
    pub fn is_untouched(&self, old: Definition<'s>, new: Definition<'s>) -> bool {
        let is_same = |(was, is): (Definition, Definition)| {
            (was.kind(), was.text(), was.bits()) == (is.kind(), is.text(), is.bits())
                && (!is_whole_path(was) || plain_meaning(was).is_some_and(|meaning| plain_meaning(is) == Some(meaning)))
        };
        let source = |written: Definition<'s>| written.file.slice(written.tree().span(written.node));
        let compare = || {
            source(old) == source(new)
                && old.subtree().count() == new.subtree().count()
                && old.subtree().zip(new.subtree()).all(is_same)
        };
        *self.readings.borrow_mut().untouched.entry([old, new].map(place)).or_insert_with(compare)
    }
}

pub(super) fn place(written: Definition) -> Place {
    (written.side.is_old, written.symbol(), written.node)
}

fn is_whole_path(node: Definition) -> bool {
    matches!(node.kind(), NAME | ATTRIBUTE) && node.parent().is_none_or(|outer| outer.kind() != ATTRIBUTE)
}

/// The file and the name of the public class that a path means, or no file and what it imports from outside the tree.
fn plain_meaning<'s>(path: Definition<'s>) -> Option<(Option<&'s str>, String)> {
    let sources = path.side.graph.sources;
    match path.meaning() {
        [] if path.text() == generics::OWN_CLASS || path.subtree().any(|it| TypeVariable::named(it).is_some()) => None,
        [] => Some((None, path.imported_name()?)),
        &[Use { node, reach: Reach::Exact }] if is_public_class(sources, node) => {
            Some((Some(sources.path(node.file)), sources.links(node.file).name(node.symbol).to_owned()))
        }
        _ => None,
    }
}
